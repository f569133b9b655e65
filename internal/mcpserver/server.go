// Package mcpserver offers the guard and the auditor as eight MCP tools over stdio.
//
// The caller is the party being guarded: nothing that it sends widens what the operator set up.
package mcpserver

import (
	"context"
	"errors"
	"io"
	"sync"
	"syscall"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcp-shellguard/shellguard/guard"
)

// The limits of docs/server.md.
const (
	maxRequestBytes = 16 << 20
	// maxReplyBytes stays clear of the 10 MiB at which clients give up.
	maxReplyBytes    = 8 << 20
	maxOpenRequests  = 1024
	maxCommands      = 32
	maxScans         = 2
	maxRegistrations = 256
)

// Config is what the operator decides.
type Config struct {
	// Registry holds the operator's entries, and gains the caller's.
	Registry *guard.Registry
	Guard    guard.Options
	// AllowRegister lets the caller add entries.
	AllowRegister bool
	// Log, if set, gets one JSON line for each decision.
	Log io.Writer
	// ScanCommand is a program and its arguments. Given one more argument, it must hand that to [RunScanJob].
	ScanCommand []string
	Version     string
}

type server struct {
	Config
	guard   *guard.Guard
	scanner *scanner
	log     decisionLog
	// operatorEntries never changes.
	operatorEntries []guard.Entry
	commandSlots    slots

	registering sync.Mutex
	callerTools map[string]bool
}

// Serve answers the requests on in until that or ctx ends. It returns once every process that it started is gone.
func Serve(ctx context.Context, config Config, in io.Reader, out io.Writer) error {
	g, err := guard.New(config.Registry, config.Guard)
	if err != nil {
		return err
	}
	s := &server{
		Config: config, guard: g, log: decisionLog{to: config.Log}, operatorEntries: config.Registry.Entries(),
		commandSlots: make(slots, maxCommands), callerTools: map[string]bool{},
	}
	if s.scanner, err = newScanner(config.ScanCommand, g.Roots()); err != nil {
		return err
	}
	protocol := mcp.NewServer(&mcp.Implementation{Name: "shellguard", Version: config.Version}, &mcp.ServerOptions{
		Instructions: s.instructions(),
		Capabilities: &mcp.ServerCapabilities{Tools: &mcp.ToolCapabilities{}},
	})
	s.addTools(protocol)
	// Given ctx, the SDK would wait for running calls. When the stream ends, it cancels them.
	err = protocol.Run(context.WithoutCancel(ctx), newStream(ctx, in, out))
	if errors.Is(err, syscall.EPIPE) { // the client has gone
		return nil
	}
	return err
}

// slots bounds how many calls run at once.
type slots chan struct{}

func (s slots) take(ctx context.Context) error {
	select {
	case s <- struct{}{}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (s slots) release() { <-s }
