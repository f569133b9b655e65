package mcpserver

import (
	"context"
	"errors"
	"io"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcp-shellguard/shellguard/guard"
)

type callInput struct {
	ToolName      nonEmpty          `json:"toolName" jsonschema:"The name of the allowlist entry"`
	Args          []string          `json:"args" jsonschema:"The arguments, without the program's name. Each must match one of the entry's patterns"`
	Cwd           string            `json:"cwd,omitempty" jsonschema:"The working directory, inside a root. By default the server's own, or else the first root"`
	Env           map[string]string `json:"env,omitempty" jsonschema:"Variables to set: LANG, LC_ALL, TZ and those that the entry names"`
	TimeoutMs     positive          `json:"timeoutMs,omitempty" jsonschema:"Lowers the profile's timeout, in milliseconds"`
	FDBudget      positive          `json:"fdBudget,omitempty" jsonschema:"Lowers the profile's limit on open files"`
	BlockOnReplay bool              `json:"blockOnReplay,omitempty" jsonschema:"Deny the call if the same one ran within the last hour"`
}

func (in callInput) call(command nonEmpty) guard.Call {
	return guard.Call{
		ToolName: string(in.ToolName), Command: string(command), Args: in.Args, Cwd: in.Cwd, Env: in.Env, BlockOnReplay: in.BlockOnReplay,
		Timeout:  time.Duration(min(in.TimeoutMs, math.MaxInt32)) * time.Millisecond,
		FDBudget: int(min(in.FDBudget, math.MaxInt32)),
	}
}

type execInput struct {
	callInput
	Command nonEmpty `json:"command" jsonschema:"The entry's executable, as registered or as its absolute path. Not a command line"`
}

type execOutput struct {
	output
	guard.Outcome
}

func (s *server) exec(ctx context.Context, request *mcp.CallToolRequest, in execInput) (execOutput, error) {
	// Guard.Exec would hold up to 100 MB for each call, of which a reply takes the two ends.
	stdout, stderr := &ends{keep: keptOutputBytes}, &ends{keep: keptOutputBytes}
	result, err := s.run(ctx, request.Params.Name, in.call(in.Command), stdout, stderr)
	if failure, ok := errors.AsType[*guard.Error](err); ok && failure.Meta["stdoutHash"] != nil {
		soFar := fitOutput(stdout, stderr)
		failure.Meta["stdout"], failure.Meta["stdoutOmittedBytes"] = soFar.Stdout, soFar.StdoutOmittedBytes
		failure.Meta["stderr"], failure.Meta["stderrOmittedBytes"] = soFar.Stderr, soFar.StderrOmittedBytes
	}
	if err != nil {
		return execOutput{}, err
	}
	return execOutput{fitOutput(stdout, stderr), result.Outcome}, nil
}

type spawnInput struct {
	callInput
	File  nonEmpty `json:"file" jsonschema:"The entry's executable, as registered or as its absolute path"`
	Shell bool     `json:"shell,omitempty" jsonschema:"Leave this out: true is denied"`
}

func (s *server) spawn(ctx context.Context, request *mcp.CallToolRequest, in spawnInput) (guard.SpawnResult, error) {
	call := in.call(in.File)
	if in.Shell {
		denial := newError(guard.CodeDenied, "shell: true is never allowed; pass the program as file and each argument as an item of args")
		denial.Meta["toolName"] = call.ToolName
		return guard.SpawnResult{}, s.log.record(decisionOn(request.Params.Name, call), denial)
	}
	result, err := s.run(ctx, request.Params.Name, call, nil, nil)
	if err != nil {
		return guard.SpawnResult{}, err
	}
	return *result, nil
}

// run logs its decision first, so that no command runs that the log doesn't show.
func (s *server) run(ctx context.Context, tool string, call guard.Call, stdout, stderr io.Writer) (*guard.SpawnResult, error) {
	_, err := s.guard.Check(call)
	if err := s.log.record(decisionOn(tool, call), err); err != nil {
		return nil, err
	}
	if err := s.commandSlots.take(ctx); err != nil {
		return nil, err
	}
	defer s.commandSlots.release()
	result, err := s.guard.Spawn(ctx, call, stdout, stderr)
	if errors.Is(err, guard.CodeDenied) { // since the check, a twin has run or the entry has changed
		return nil, s.log.record(decisionOn(tool, call), err)
	}
	return result, err
}

func decisionOn(tool string, call guard.Call) decision {
	return decision{
		Tool: tool, ToolName: call.ToolName, Executable: call.Command, Args: call.Args, Cwd: call.Cwd,
		Env: slices.Sorted(maps.Keys(call.Env)), CanonicalHash: call.Hash(),
	}
}

type replayInput struct {
	Executable nonEmpty          `json:"executable" jsonschema:"The call's command or file"`
	Args       []string          `json:"args" jsonschema:"The call's arguments"`
	Cwd        string            `json:"cwd,omitempty" jsonschema:"The call's cwd, if it named one"`
	Env        map[string]string `json:"env,omitempty" jsonschema:"The call's env, if it set any"`
}

func (s *server) replayCheck(_ context.Context, _ *mcp.CallToolRequest, in replayInput) (guard.ReplayStatus, error) {
	return s.guard.Replay().Check(guard.Call{Command: string(in.Executable), Args: in.Args, Cwd: in.Cwd, Env: in.Env}), nil
}

type statusInput struct {
	ToolName string `json:"toolName,omitempty" jsonschema:"The entry to report on. By default, the standard profile"`
}

type statusOutput struct {
	guard.Status
	Roots     []string     `json:"roots" jsonschema:"The folders that commands and audits may read"`
	ToolNames []string     `json:"toolNames" jsonschema:"The names of all entries"`
	Entry     *guard.Entry `json:"entry,omitempty"`
}

func (s *server) sandboxStatus(_ context.Context, _ *mcp.CallToolRequest, in statusInput) (statusOutput, error) {
	status, err := s.guard.Status(in.ToolName)
	if err != nil {
		return statusOutput{}, err
	}
	out := statusOutput{Status: *status, Roots: s.guard.Roots(), ToolNames: []string{}}
	for _, entry := range s.Registry.Entries() {
		if out.ToolNames = append(out.ToolNames, entry.ToolName); entry.ToolName == in.ToolName {
			out.Entry = &entry
		}
	}
	return out, nil
}

type trustInput struct {
	ToolName nonEmpty `json:"toolName" jsonschema:"The name of the allowlist entry"`
}

func (s *server) trustTier(_ context.Context, _ *mcp.CallToolRequest, in trustInput) (guard.Trust, error) {
	return s.guard.Trust(string(in.ToolName)), nil
}
