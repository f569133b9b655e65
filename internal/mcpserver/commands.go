package mcpserver

import (
	"cmp"
	"context"
	"errors"
	"io"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcp-shellguard/shellguard/guard"
)

type callInput struct {
	ToolName      nonEmpty          `json:"toolName" jsonschema:"The name of the allowlist entry"`
	Args          []string          `json:"args" jsonschema:"The arguments, without the program's name. They must fit the entry's patterns or template"`
	Cwd           string            `json:"cwd,omitempty" jsonschema:"The working directory, inside a root. By default the server's own, or else the first root"`
	Env           map[string]string `json:"env,omitempty" jsonschema:"Variables to set: LANG, LC_ALL, TZ and those that the entry names"`
	TimeoutMs     positive          `json:"timeoutMs,omitempty" jsonschema:"Lowers the profile's timeout, in milliseconds"`
	FDBudget      positive          `json:"fdBudget,omitempty" jsonschema:"Lowers the profile's limit on open files"`
	BlockOnReplay bool              `json:"blockOnReplay,omitempty" jsonschema:"Deny the call if the same one ran within the last hour"`
	Stdin         string            `json:"stdin,omitempty" jsonschema:"The command's standard input, where the entry allows one"`
}

func (in callInput) call(command nonEmpty) guard.Call {
	call := guard.Call{
		ToolName: string(in.ToolName), Command: string(command), Args: in.Args, Cwd: in.Cwd, Env: in.Env, BlockOnReplay: in.BlockOnReplay,
		Timeout:  time.Duration(min(in.TimeoutMs, math.MaxInt32)) * time.Millisecond,
		FDBudget: int(min(in.FDBudget, math.MaxInt32)),
	}
	if in.Stdin != "" {
		call.Stdin = strings.NewReader(in.Stdin)
	}
	return call
}

type execInput struct {
	callInput
	Command  nonEmpty `json:"command" jsonschema:"The entry's executable, as registered or as its absolute path. Not a command line"`
	MaxBytes positive `json:"maxBytes,omitempty" jsonschema:"Return at most this much output: its beginning and its end"`
}

type execOutput struct {
	output
	guard.Outcome
}

func (s *server) exec(ctx context.Context, request *mcp.CallToolRequest, in execInput) (execOutput, error) {
	entry, _ := s.Registry.Lookup(string(in.ToolName))
	return s.runForOutput(ctx, request.Params.Name, in.call(in.Command), cmp.Or(int(min(in.MaxBytes, maxReplyBytes)), outputBytes(entry)))
}

func (s *server) runForOutput(ctx context.Context, tool string, call guard.Call, maxBytes int) (execOutput, error) {
	// Guard.Exec would hold up to 100 MB for each call, of which a reply takes the two ends.
	kept := &capture{budget: budgetFor(maxBytes)}
	result, err := s.run(ctx, tool, call, kept)
	if failure, ok := errors.AsType[*guard.Error](err); ok && failure.Meta["stdoutHash"] != nil {
		soFar := kept.fit()
		failure.Meta["stdout"], failure.Meta["stdoutOmittedBytes"] = soFar.Stdout, soFar.StdoutOmittedBytes
		failure.Meta["stderr"], failure.Meta["stderrOmittedBytes"] = soFar.Stderr, soFar.StderrOmittedBytes
	}
	if err != nil {
		return execOutput{}, err
	}
	return execOutput{kept.fit(), result.Outcome}, nil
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
	result, err := s.run(ctx, request.Params.Name, call, nil)
	if err != nil {
		return guard.SpawnResult{}, err
	}
	return *result, nil
}

// run logs its decision first, so that no command runs that the log doesn't show. With a nil capture, output is dropped.
func (s *server) run(ctx context.Context, tool string, call guard.Call, kept *capture) (*guard.SpawnResult, error) {
	if err := s.decide(ctx, tool, call); err != nil {
		return nil, err
	}
	if err := s.commandSlots.take(ctx); err != nil {
		return nil, err
	}
	// The slot stands for the output too, so it is kept until there is room for the reply.
	defer s.commandSlots.release()
	var stdout, stderr io.Writer
	if kept != nil {
		stdout, stderr = kept.writerFor(&kept.stdout), kept.writerFor(&kept.stderr)
	}
	result, err := s.guard.Spawn(ctx, call, stdout, stderr)
	if errors.Is(err, guard.CodeDenied) { // since the check, a twin has run or the entry has changed
		return nil, s.log.record(decisionOn(tool, call), err)
	}
	if kept != nil {
		err = cmp.Or(s.reserveReply(ctx, kept.replyBytes()), err)
	}
	return result, err
}

func (s *server) decide(ctx context.Context, tool string, call guard.Call) error {
	if err := s.checkSlots.take(ctx); err != nil {
		return err
	}
	defer s.checkSlots.release()
	plan, err := s.guard.Check(call)
	if s.Log == nil {
		return err
	}
	line := decisionOn(tool, call)
	if err == nil {
		line.Executable, line.Args, line.CanonicalHash = cmp.Or(call.Command, plan.Executable), plan.Args, plan.CanonicalHash
	}
	return s.log.record(line, err)
}

func decisionOn(tool string, call guard.Call) decision {
	line := decision{
		Tool: tool, ToolName: call.ToolName, Executable: call.Command, Args: call.Args, Cwd: call.Cwd, Env: slices.Sorted(maps.Keys(call.Env)),
	}
	if call.Command != "" { // a template's own tool has arguments only once it is admitted
		line.CanonicalHash = call.Hash()
	}
	return line
}

type replayInput struct {
	Executable nonEmpty          `json:"executable" jsonschema:"The call's command or file"`
	Args       []string          `json:"args" jsonschema:"The call's arguments"`
	Cwd        string            `json:"cwd,omitempty" jsonschema:"The call's cwd, if it named one"`
	Env        map[string]string `json:"env,omitempty" jsonschema:"The call's env, if it set any"`
	Record     bool              `json:"record,omitempty" jsonschema:"Also remember the call, as if it had run"`
}

func (s *server) replayCheck(_ context.Context, _ *mcp.CallToolRequest, in replayInput) (guard.ReplayStatus, error) {
	call := guard.Call{Command: string(in.Executable), Args: in.Args, Cwd: in.Cwd, Env: in.Env}
	if in.Record {
		return s.guard.Replay().Record(call), nil
	}
	return s.guard.Replay().Check(call), nil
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

func (s *server) sandboxStatus(ctx context.Context, _ *mcp.CallToolRequest, in statusInput) (statusOutput, error) {
	if err := s.reserveReply(ctx, descriptiveReplyBytes); err != nil {
		return statusOutput{}, err
	}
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
