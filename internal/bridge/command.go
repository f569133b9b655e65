package bridge

import (
	"context"
	"strconv"
	"sync"
	"syscall"

	"github.com/mcp-shellguard/shellguard/guard"
)

// A command is a call that is under way.
type command struct {
	cancel context.CancelFunc
	// pieces is nil without stdin, and process for a call that is not long-running.
	pieces  chan []byte
	process *longRunning
}

// begin returns once the call is decided. Calls are thus decided in the order in which they were made, each under its
// own working directory and environment, and then run side by side.
func (s *server) begin(ctx context.Context, r *request) error {
	g, err := s.guardFor(r)
	if err != nil {
		return err
	}
	call := r.Call.toGuard()
	if call.BlockOnReplay && r.LastSeenAtMs != nil {
		return refuseReplay(g, call, *r.LastSeenAtMs)
	}
	callCtx, cancel := context.WithCancel(ctx)
	c := &command{cancel: cancel}
	if r.Call.HasStdin {
		c.pieces = make(chan []byte, 1)
		call.Stdin = &input{ctx: callCtx, pieces: c.pieces, want: func() error { return s.frames.send(frameWantsInput, r.ID, nil) }}
	}
	finish := func(result any, outcome *guard.Outcome, err error) {
		cancel()
		s.commands.Delete(r.ID)
		if ctx.Err() != nil {
			// This process is ending. Learning that first, the client sends its next call to a new one.
			return
		}
		if err == nil {
			outcome.IsReplay = r.LastSeenAtMs != nil
		}
		s.frames.reply(r.ID, result, err)
	}

	if r.Op == "start" {
		process, err := g.Start(callCtx, call)
		if err != nil {
			finish(nil, nil, err)
			return nil
		}
		c.process = newLongRunning(process)
		s.commands.Store(r.ID, c)
		_ = s.frames.send(frameStarted, r.ID, []byte(strconv.Itoa(process.PID))) // as for a reply
		s.running.Go(func() {
			outcome, err := c.process.wait(func(kind byte, piece []byte) error { return s.frames.send(kind, r.ID, piece) })
			finish(outcome, outcome, err)
		})
		return nil
	}

	s.commands.Store(r.ID, c)
	decided := make(chan struct{})
	call.OnAdmitted = sync.OnceFunc(func() { close(decided) })
	s.running.Go(func() {
		result, err := g.Spawn(callCtx, call, s.frames.stream(r.Stdout, frameStdout, r.ID), s.frames.stream(r.Stderr, frameStderr, r.ID))
		call.OnAdmitted()
		if err != nil {
			finish(nil, nil, err)
			return
		}
		finish(result, &result.Outcome, nil)
	})
	<-decided
	return nil
}

func refuseReplay(g *guard.Guard, call guard.Call, lastSeenAtMs float64) error {
	plan, err := g.Check(call)
	if err != nil {
		return err
	}
	return &guard.Error{
		Code: guard.CodeDenied, Message: call.ToolName + ": the call is a replay",
		Meta: guard.Meta{"toolName": call.ToolName, "canonicalHash": plan.CanonicalHash, "isReplay": true, "lastSeenAtMs": lastSeenAtMs},
	}
}

// steer takes a request about a command that is under way.
func (c *command) steer(r *request) {
	switch {
	case r.Op == "cancel":
		c.cancel()
	case r.Op == "input":
		offer(c.pieces, r.payload)
	case c.process == nil:
	case r.Op == "kill" && r.Signal == 0:
		go c.process.Kill()
	case r.Op == "kill":
		_ = c.process.Signal(syscall.Signal(r.Signal)) // fails only if the command has ended
	case c.process.outputs[r.Stream] == nil:
	case r.Op == "read":
		offer(c.process.outputs[r.Stream].wanted, struct{}{})
	case r.Op == "close":
		c.process.outputs[r.Stream].close()
	}
}
