package cli

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"syscall"
	"time"
)

var errClientGone = errors.New("the client is gone")

const (
	clientCheckInterval = 250 * time.Millisecond
	// A server whose client is gone has this long to notice, and as long again after SIGTERM.
	orphanGrace = time.Second
)

// untilClientIsGone ends a server that outstays its client, as one that ignores the end of its input would for ever.
// The end of input alone is no sign: a script may have piped in its requests, and be waiting for the answers.
func untilClientIsGone(ctx context.Context, signals chan<- os.Signal) (context.Context, func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	// Otherwise a denial written to a closed stderr would end this process before it has tidied up.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	pause := func(d time.Duration) bool {
		select {
		case <-ctx.Done():
			return false
		case <-time.After(d):
			return true
		}
	}
	parent := os.Getppid()
	go func() {
		for os.Getppid() == parent && !stdoutHasNoReader() {
			if !pause(clientCheckInterval) {
				return
			}
		}
		pause(orphanGrace)
		select {
		case signals <- syscall.SIGTERM:
		default:
		}
		pause(orphanGrace)
		cancel(errClientGone)
	}()
	return ctx, func() { cancel(nil) }
}
