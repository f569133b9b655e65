package guard

import (
	"context"
	"errors"
	"io"
	"os"
	"strings"
	"time"

	"github.com/mcp-shellguard/shellguard/internal/sandbox"
)

// An Outcome is how a command ended.
type Outcome struct {
	// ExitCode is 128 plus the signal's number where a signal ended the command.
	ExitCode int `json:"exitCode"`
	// Signal is a name such as "SIGSEGV", or nil.
	Signal        *string `json:"signal"`
	DurationMs    int64   `json:"durationMs"`
	CanonicalHash string  `json:"canonicalHash"`
	IsReplay      bool    `json:"isReplay"`
	TrustTier     Tier    `json:"trustTier"`
	// Hint is set when the command seems to have failed for want of a grant. It lists the grants and how to add one.
	Hint string `json:"hint,omitempty"`
}

// An ExecResult is the result of [Guard.Exec]. Its output is the command's bytes, which need not be UTF-8.
type ExecResult struct {
	Stdout string `json:"stdout"`
	Stderr string `json:"stderr"`
	Outcome
}

// A SpawnResult is the result of [Guard.Spawn].
type SpawnResult struct {
	PID int `json:"pid"`
	// StdoutHash and StderrHash are SHA-256, in hexadecimal.
	StdoutHash string `json:"stdoutHash"`
	StderrHash string `json:"stderrHash"`
	// FDBudget is the limit on open files that was in force: zero, for none, when unconfined.
	FDBudget int `json:"fdBudget"`
	Outcome
}

// Exec runs a call and returns its output. A non-zero exit is a result. The error is an [*Error], or ctx.Err() if the
// context ended the call.
func (g *Guard) Exec(ctx context.Context, call Call) (*ExecResult, error) {
	var stdout, stderr strings.Builder
	result, err := g.run(ctx, call, &stdout, &stderr, func(meta Meta) {
		meta["stdout"], meta["stderr"] = stdout.String(), stderr.String()
	})
	if err != nil {
		return nil, err
	}
	return &ExecResult{stdout.String(), stderr.String(), result.Outcome}, nil
}

// Spawn is like [Guard.Exec], but streams the output to the writers, either of which may be nil, and keeps only its
// hashes. The writers are never called at the same time, and Spawn does not return while one blocks. An error from one
// ends the command and is returned as it is.
func (g *Guard) Spawn(ctx context.Context, call Call, stdout, stderr io.Writer) (*SpawnResult, error) {
	out, errOut := newHashingWriter(stdout), newHashingWriter(stderr)
	result, err := g.run(ctx, call, out, errOut, func(meta Meta) {
		meta["stdoutHash"], meta["stderrHash"] = out.sum(), errOut.sum()
	})
	if err != nil {
		return nil, err
	}
	result.StdoutHash, result.StderrHash = out.sum(), errOut.sum()
	return result, nil
}

func (g *Guard) run(ctx context.Context, call Call, stdout, stderr io.Writer, addOutput func(Meta)) (*SpawnResult, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	a, err := g.admit(call, running)
	if err != nil {
		return nil, err
	}
	a.stderr.to = stderr
	a.spec.Stdout = &cappedWriter{stdout, a.limits.stdout, CodeStdoutLimit}
	a.spec.Stderr = &cappedWriter{&a.stderr, a.limits.stderr, CodeStderrLimit}
	a.addOutput = addOutput
	outcome, pid, err := g.launch(ctx, a)
	if err != nil {
		return nil, err
	}
	return &SpawnResult{PID: pid, FDBudget: a.limits.OpenFiles, Outcome: *outcome}, nil
}

// launch runs an admitted call whose output is connected.
func (g *Guard) launch(ctx context.Context, a *admission) (outcome *Outcome, pid int, err error) {
	if a.limits.MemoryBytes > 0 {
		a.spec.Cgroup, _ = g.cgroup()
	}
	a.spec.Denied = a.noteDenial
	started := time.Now()
	limited, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	if a.limits.timeout > 0 {
		var release context.CancelFunc
		limited, release = context.WithTimeoutCause(limited, a.limits.timeout, CodeTimeout)
		defer release()
	}
	if a.stdin != nil {
		theirs, ours, err := os.Pipe()
		if err != nil {
			return nil, 0, a.startFailed(err)
		}
		// In this order, so that input which the command leaves unread raises no SIGPIPE here.
		defer closeAll(ours, theirs)
		a.spec.Stdio[0] = theirs
		go feed(ours, a.stdin, stop)
	}
	exit, err := sandbox.Run(limited, a.spec)
	outcome = &Outcome{
		ExitCode: exit.Code, DurationMs: time.Since(started).Milliseconds(),
		CanonicalHash: a.replay.CanonicalHash, IsReplay: a.replay.IsReplay, TrustTier: g.tierOf(a.tool),
	}
	if limit := a.limitError(err); limit != nil {
		limit.Meta["toolName"], limit.Meta["canonicalHash"] = a.tool.ToolName, outcome.CanonicalHash
		limit.Meta["durationMs"] = outcome.DurationMs
		if a.addOutput != nil {
			a.addOutput(limit.Meta)
		}
		return nil, 0, limit
	}
	inputErr, isInputErr := errors.AsType[inputError](err)
	switch {
	case err == nil || errors.Is(err, errKilled):
	case ctx.Err() != nil:
		return nil, 0, ctx.Err()
	case isInputErr:
		return nil, 0, inputErr.error
	case errors.Is(err, sandbox.ErrUnavailable):
		return nil, 0, unavailable(a.tool, err)
	case exit.PID == 0:
		return nil, 0, a.startFailed(err)
	default:
		return nil, 0, err
	}
	if exit.Signal != 0 {
		outcome.Signal = new(sandbox.SignalName(exit.Signal))
	}
	if exit.Code != 0 && !g.unconfined {
		outcome.Hint = a.hint()
	}
	return outcome, exit.PID, nil
}

type inputError struct{ error }

// feed leaves the pipe open where reading fails, so that the command never takes a part of its input for the whole.
func feed(pipe *os.File, input io.Reader, stop context.CancelCauseFunc) {
	// The wrapper keeps io.Copy to plain writes, which closing the pipe interrupts.
	if _, err := io.Copy(struct{ io.Writer }{pipe}, input); err != nil {
		stop(inputError{err})
		return
	}
	pipe.Close()
}

func (a *admission) startFailed(err error) *Error {
	return newError(CodeStartFailed, Meta{"toolName": a.tool.ToolName}, "%s: %v", a.tool.ToolName, err)
}

func (a *admission) limitError(err error) *Error {
	name, l := a.tool.ToolName, a.limits
	switch {
	case errors.Is(err, CodeTimeout):
		return newError(CodeTimeout, Meta{"timeoutMs": l.timeout.Milliseconds()}, "%s: timed out after %v", name, l.timeout)
	case errors.Is(err, CodeStdoutLimit):
		return newError(CodeStdoutLimit, Meta{"limitBytes": l.stdout}, "%s: stdout passed the %s profile's %d bytes", name, a.tool.Profile, l.stdout)
	case errors.Is(err, CodeStderrLimit):
		return newError(CodeStderrLimit, Meta{"limitBytes": l.stderr}, "%s: stderr passed the %s profile's %d bytes", name, a.tool.Profile, l.stderr)
	case errors.Is(err, sandbox.ErrOutOfMemory):
		return newError(CodeMemoryLimit, Meta{"limitBytes": l.MemoryBytes}, "%s: memory passed the %s profile's %d MB", name, a.tool.Profile, l.MemoryBytes>>20)
	}
	return nil
}
