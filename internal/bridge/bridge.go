// Package bridge is the guard's side of the npm package: a child process that runs a Node program's calls.
//
// It takes on the client's working directory and environment, so that the guard acts as if it ran inside that program.
// Both sides ship in one release, so the protocol is private and has no version.
package bridge

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/mcp-shellguard/shellguard/guard"
)

type server struct {
	frames  frameWriter
	entries map[uint32]registration

	running sync.WaitGroup
	// cancels holds a context.CancelFunc for the id of each running call.
	cancels sync.Map
}

// Serve answers requests until they end or ctx does. It then ends every running command, and returns once they are gone.
func Serve(ctx context.Context, in io.Reader, out io.Writer) error {
	s := &server{frames: frameWriter{out: out}, entries: map[uint32]registration{}}
	defer s.running.Wait()
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)

	requests := make(chan *request)
	go func() { stop(readRequests(ctx, in, requests)) }()
	for {
		select {
		case r := <-requests:
			s.handle(ctx, r)
		case <-ctx.Done():
			err := context.Cause(ctx)
			if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
				return nil
			}
			return err
		}
	}
}

func readRequests(ctx context.Context, in io.Reader, requests chan<- *request) error {
	decoder := json.NewDecoder(in)
	// A setting that is not understood might be a restriction.
	decoder.DisallowUnknownFields()
	for {
		r := &request{}
		if err := decoder.Decode(r); err != nil {
			return fmt.Errorf("reading a request: %w", err)
		}
		select {
		case requests <- r:
		case <-ctx.Done():
			return nil
		}
	}
}

func (s *server) handle(ctx context.Context, r *request) {
	if r.Environment != nil {
		adoptEnvironment(r.Environment)
	}
	switch r.Op {
	case "entry":
		s.entries[r.ID] = r.Entry.restore()
	case "forget":
		delete(s.entries, r.ID)
	case "cancel":
		if cancel, ok := s.cancels.Load(r.ID); ok {
			cancel.(context.CancelFunc)()
		}
	case "hash":
		s.frames.reply(r.ID, r.Call.Hash(), nil)
	case "run":
		if err := s.start(ctx, r); err != nil {
			s.frames.reply(r.ID, nil, err)
		}
	default:
		result, err := s.describe(r)
		s.frames.reply(r.ID, result, err)
	}
}

// adoptEnvironment never clears a variable that stays, since commands that are starting read TMPDIR.
func adoptEnvironment(environment map[string]string) {
	for _, variable := range os.Environ() {
		name, _, _ := strings.Cut(variable, "=")
		if _, stays := environment[name]; !stays {
			_ = os.Unsetenv(name)
		}
	}
	for name, value := range environment {
		_ = os.Setenv(name, value) // refused only for a name that no entry can pass on
	}
}

func (s *server) guardFor(r *request) (*guard.Guard, error) {
	entry := s.entries[r.EntryID]
	if entry.err != nil {
		return nil, entry.err
	}
	if err := os.Chdir(r.Dir); err != nil {
		return nil, fmt.Errorf("the working directory: %w", err)
	}
	return r.newGuard(entry.registry)
}

func (s *server) describe(r *request) (any, error) {
	g, err := s.guardFor(r)
	switch {
	case err != nil:
		return nil, err
	case r.Op == "check":
		plan, err := g.Check(r.Call.toGuard())
		if err != nil {
			return nil, err
		}
		return plan.CanonicalHash, nil
	case r.Op == "status":
		return g.Status(r.Call.ToolName)
	case r.Op == "trust":
		return g.Trust(r.Call.ToolName), nil
	}
	return nil, fmt.Errorf("unknown operation %q", r.Op)
}

// start returns once the call is decided. Calls are thus decided in the order in which they were made, each under its
// own working directory and environment, and then run side by side.
func (s *server) start(ctx context.Context, r *request) error {
	g, err := s.guardFor(r)
	if err != nil {
		return err
	}
	call := r.Call.toGuard()
	if call.BlockOnReplay && r.LastSeenAtMs != nil {
		return refuseReplay(g, call, *r.LastSeenAtMs)
	}

	callCtx, cancel := context.WithCancel(ctx)
	s.cancels.Store(r.ID, cancel)
	decided := make(chan struct{})
	watched := admissionContext{callCtx, sync.OnceFunc(func() { close(decided) })}
	s.running.Go(func() {
		defer cancel()
		defer s.cancels.Delete(r.ID)
		result, err := g.Spawn(watched, call, s.frames.stream(r.Stdout, frameStdout, r.ID), s.frames.stream(r.Stderr, frameStderr, r.ID))
		watched.decided()
		if ctx.Err() != nil {
			// This process is ending. Learning that first, the client sends its next call to a new one.
			return
		}
		if err == nil {
			result.IsReplay = r.LastSeenAtMs != nil
		}
		s.frames.reply(r.ID, result, err)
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

// An admissionContext tells when the guard has admitted a call: it then starts the command's clock, and a context with
// a timeout asks its parent for a deadline.
type admissionContext struct {
	context.Context
	decided func()
}

func (c admissionContext) Deadline() (time.Time, bool) {
	c.decided()
	return c.Context.Deadline()
}
