package bridge

import (
	"context"
	"io"
	"sync"
	"time"

	"github.com/mcp-shellguard/shellguard/guard"
)

// All calls share one pipe in each direction, which must never wait for one slow command or one slow reader. So a
// stream moves one piece at a time, and only when its reader has asked for it.

// An input is a command's stdin, read from the client.
type input struct {
	ctx  context.Context
	want func() error
	// pieces has room for the one piece that was asked for. An empty one is the end.
	pieces chan []byte
	unread []byte
	ended  bool
}

func (in *input) Read(into []byte) (int, error) {
	if len(in.unread) == 0 && !in.ended {
		if err := in.want(); err != nil {
			return 0, err
		}
		select {
		case in.unread = <-in.pieces:
			in.ended = len(in.unread) == 0
		case <-in.ctx.Done():
			return 0, in.ctx.Err()
		}
	}
	if in.ended {
		return 0, io.EOF
	}
	n := copy(into, in.unread)
	in.unread = in.unread[n:]
	return n, nil
}

// offer never waits: only a client that sends more than it was asked for finds no room.
func offer[T any](to chan<- T, value T) {
	select {
	case to <- value:
	default:
	}
}

// An output is a long-running command's stdout or stderr, sent to the client.
type output struct {
	pipe   io.ReadCloser
	wanted chan struct{}
}

func (o *output) close() {
	o.pipe.Close()
	offer(o.wanted, struct{}{})
}

const (
	pieceBytes = 64 << 10
	// What a command left in its pipe is sent unasked. An unconfined one may also leave a process that holds the pipe
	// open, so that has an end in size and in time.
	maxLeftBytes = 4 << 20
	maxLeftWait  = time.Second
)

// relay sends the stream in pieces, and then an empty one.
func (o *output) relay(p *guard.Process, send func([]byte) error) {
	defer send(nil) //nolint:errcheck // if the client is gone, the end of its requests tells
	defer o.pipe.Close()
	limitWait := func() {
		if pipe, ok := o.pipe.(interface{ SetReadDeadline(time.Time) error }); ok {
			_ = pipe.SetReadDeadline(time.Now().Add(maxLeftWait)) // Windows has none
		}
	}
	go func() {
		<-p.Done()
		limitWait()
	}()
	piece := make([]byte, pieceBytes)
	for left := maxLeftBytes; left > 0; {
		select {
		case <-o.wanted:
		case <-p.Done():
		}
		ended := isClosed(p.Done())
		if ended {
			limitWait()
		}
		n, err := o.pipe.Read(piece)
		if n > 0 && send(piece[:n]) != nil || err != nil {
			return
		}
		if ended {
			left -= n
		}
	}
}

func isClosed(done <-chan struct{}) bool {
	select {
	case <-done:
		return true
	default:
		return false
	}
}

// A longRunning command is one that the client has a handle on.
type longRunning struct {
	*guard.Process
	// outputs are by their kind of frame.
	outputs map[byte]*output
}

func newLongRunning(p *guard.Process) *longRunning {
	return &longRunning{p, map[byte]*output{
		frameStdout: {p.Stdout, make(chan struct{}, 1)},
		frameStderr: {p.Stderr, make(chan struct{}, 1)},
	}}
}

// wait relays both outputs to their ends, and gives the command's.
func (l *longRunning) wait(send func(kind byte, piece []byte) error) (*guard.Outcome, error) {
	var relays sync.WaitGroup
	for kind, o := range l.outputs {
		relays.Go(func() { o.relay(l.Process, func(piece []byte) error { return send(kind, piece) }) })
	}
	relays.Wait()
	return l.Wait()
}
