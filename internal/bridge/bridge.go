// Package bridge is the guard's side of the npm package: a child process that runs a Node program's calls.
//
// It takes on the client's working directory and environment, so that the guard acts as if it ran inside that program.
// Both sides ship in one release, so the protocol is private and has no version.
package bridge

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"

	"github.com/mcp-shellguard/shellguard/guard"
)

type server struct {
	frames  frameWriter
	entries map[uint32]registration

	running sync.WaitGroup
	// commands holds a *command for the id of each call that is under way.
	commands sync.Map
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
	reader := bufio.NewReader(in)
	for {
		r, err := readRequest(reader)
		if err != nil {
			return fmt.Errorf("reading a request: %w", err)
		}
		select {
		case requests <- r:
		case <-ctx.Done():
			return nil
		}
	}
}

func readRequest(reader *bufio.Reader) (*request, error) {
	line, err := reader.ReadBytes('\n')
	if err != nil {
		return nil, err
	}
	r := &request{}
	if err := decodeStrictly(bytes.NewReader(line), r); err != nil {
		return nil, err
	}
	r.payload = make([]byte, r.PayloadBytes)
	_, err = io.ReadFull(reader, r.payload)
	return r, err
}

func (s *server) handle(ctx context.Context, r *request) {
	if r.Environment != nil {
		adoptEnvironment(r.Environment)
	}
	switch r.Op {
	case "entry":
		s.entries[r.ID] = restore(r.Pin)
	case "forget":
		delete(s.entries, r.ID)
	case "cancel", "input", "kill", "read", "close":
		if c, ok := s.commands.Load(r.ID); ok {
			c.(*command).steer(r)
		}
	case "hash":
		s.frames.reply(r.ID, r.Call.Hash(), nil)
	case "run", "start":
		if err := s.begin(ctx, r); err != nil {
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
	if err := os.Chdir(r.Dir); err != nil {
		return nil, fmt.Errorf("the working directory: %w", err)
	}
	return s.entries[r.EntryID].newGuard(r.settings)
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
