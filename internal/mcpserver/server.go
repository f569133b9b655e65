// Package mcpserver offers a policy's templates, the guard and the auditor as MCP tools over stdio.
//
// The caller is the party being guarded: nothing that it sends widens what the operator set up.
package mcpserver

import (
	"context"
	"errors"
	"io"
	"slices"
	"sync"
	"syscall"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"golang.org/x/sync/semaphore"

	"github.com/mcp-shellguard/shellguard/guard"
)

// The limits of docs/server.md.
const (
	maxRequestBytes      = 16 << 20
	maxRequestValues     = 500_000
	maxNotificationBytes = 64 << 10
	// maxReplyBytes stays clear of the 10 MiB at which clients give up.
	maxReplyBytes = 8 << 20
	// descriptiveReplyBytes is reserved for a reply that spells out entries.
	descriptiveReplyBytes = 1 << 20
	maxOpenRequests       = 1024
	maxCommands           = 32
	maxScans              = 2
	maxRegistrations      = 256
)

// Config is what the operator decides.
type Config struct {
	// Registry holds the operator's entries, and gains the caller's.
	Registry *guard.Registry
	Guard    guard.Options
	// AllowRegister lets the caller add entries.
	AllowRegister bool
	// BuiltinTools keeps the eight tools where the operator's entries are all templates.
	BuiltinTools bool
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
	operatorEntries          []guard.Entry
	checkSlots, commandSlots slots
	replyRoom                *semaphore.Weighted

	registering sync.Mutex
	// callerTools holds the cost of each of the caller's entries' patterns.
	callerTools map[string]int
}

// Serve answers the requests on in until that or ctx ends. It returns once every process that it started is gone.
func Serve(ctx context.Context, config Config, in io.Reader, out io.Writer) error {
	g, err := guard.New(config.Registry, config.Guard)
	if err != nil {
		return err
	}
	s := &server{
		Config: config, guard: g, log: decisionLog{to: config.Log}, operatorEntries: config.Registry.Entries(),
		commandSlots: make(slots, maxCommands), checkSlots: make(slots, maxCommands),
		replyRoom: semaphore.NewWeighted(replyShare), callerTools: map[string]int{},
	}
	s.BuiltinTools = s.BuiltinTools || s.AllowRegister || len(s.operatorEntries) == 0 ||
		slices.ContainsFunc(s.operatorEntries, func(e guard.Entry) bool { return !e.IsTemplate() })
	// A call waits for its command's end.
	s.operatorEntries = slices.DeleteFunc(s.operatorEntries, func(e guard.Entry) bool { return e.LongRunning })
	if s.scanner, err = newScanner(config, g.Roots()); err != nil {
		return err
	}
	protocol := mcp.NewServer(&mcp.Implementation{Name: "shellguard", Version: config.Version}, &mcp.ServerOptions{
		Instructions: s.instructions(),
		Capabilities: &mcp.ServerCapabilities{Tools: &mcp.ToolCapabilities{}},
		// That revision alone requires batches.
		SupportedProtocolVersions: slices.DeleteFunc(mcp.SupportedProtocolVersions(), func(version string) bool { return version == "2025-03-26" }),
	})
	if err := s.addTools(protocol); err != nil {
		return err
	}
	protocol.AddReceivingMiddleware(s.reserveListing)
	// Given ctx, the SDK would wait for running calls. When the stream ends, it cancels them.
	stream := newStream(ctx, in, out)
	err = protocol.Run(context.WithoutCancel(ctx), stream)
	if failure, failed := stream.failure.Load().(error); failed {
		err = failure
	}
	if errors.Is(err, syscall.EPIPE) { // the client has gone
		return nil
	}
	return err
}

// reserveListing counts the list of tools as a reply, since a large policy makes it long.
func (s *server) reserveListing(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, request mcp.Request) (mcp.Result, error) {
		if method == "tools/list" {
			if err := s.reserveReply(ctx, descriptiveReplyBytes); err != nil {
				return nil, err
			}
		}
		return next(ctx, method, request)
	}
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
