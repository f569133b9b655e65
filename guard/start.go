package guard

import (
	"context"
	"errors"
	"io"
	"os"
	"syscall"
)

// A Process is a long-running command that [Guard.Start] has started.
type Process struct {
	PID int
	// Stdin is nil unless the entry allows input and the call brought none. It is closed when the command ends.
	Stdin io.WriteCloser
	// Stdout and Stderr are pipes: the command waits while one is full. Read each to its end, or close it.
	Stdout, Stderr io.ReadCloser

	signals chan os.Signal
	cancel  context.CancelCauseFunc
	done    chan struct{}
	outcome *Outcome
	err     error
}

var errKilled = errors.New("killed")

// Start starts an entry that is LongRunning, and returns once it runs. The command and all that it started end with
// [Process.Kill], with ctx, at the call's Timeout if it has one, or with this process.
func (g *Guard) Start(ctx context.Context, call Call) (*Process, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	a, err := g.admit(call, starting)
	if err != nil {
		return nil, err
	}
	p := &Process{signals: make(chan os.Signal), done: make(chan struct{})}
	ours, theirs, err := a.openPipes()
	if err != nil {
		return nil, a.startFailed(err)
	}
	if p.Stdout, p.Stderr = ours[1], ours[2]; ours[0] != nil {
		p.Stdin = ours[0]
	}
	started := make(chan struct{})
	// Its stderr doesn't pass through here, so only the sandbox can tell what a hint should name.
	a.spec.Stdio, a.spec.Signals, a.spec.WatchFiles = theirs, p.signals, true
	a.spec.Started = func(pid int) {
		p.PID = pid
		// The end from which the command reads stays open, so that a late write raises no SIGPIPE here.
		closeAll(theirs[1:]...)
		close(started)
	}
	killable, cancel := context.WithCancelCause(ctx)
	p.cancel = cancel
	go func() {
		defer close(p.done)
		defer closeAll(ours[0], theirs[0], theirs[1], theirs[2])
		defer cancel(nil)
		if p.outcome, _, p.err = g.launch(killable, a); p.err != nil {
			p.outcome = nil
		}
	}()
	select {
	case <-started:
	case <-p.done:
	}
	if p.PID == 0 {
		closeAll(ours[:]...)
		return nil, p.err
	}
	return p, nil
}

// openPipes gives both ends of the command's three streams. The first are nil where nobody writes to it by hand.
func (a *admission) openPipes() (ours, theirs [3]*os.File, err error) {
	if a.tool.Stdin && a.stdin == nil {
		theirs[0], ours[0], err = os.Pipe()
	}
	for i := 1; i < len(ours) && err == nil; i++ {
		ours[i], theirs[i], err = os.Pipe()
	}
	if err != nil {
		closeAll(append(ours[:], theirs[:]...)...)
	}
	return ours, theirs, err
}

func closeAll(files ...*os.File) {
	for _, file := range files {
		if file != nil {
			file.Close()
		}
	}
}

// Kill ends the command and all that it started, and returns once they are gone.
func (p *Process) Kill() {
	p.cancel(errKilled)
	<-p.done
}

// Signal sends a signal to the command's first process, or gives [os.ErrProcessDone].
func (p *Process) Signal(signal os.Signal) error {
	if _, ok := signal.(syscall.Signal); !ok {
		return errors.New("not a signal of this system")
	}
	select {
	case p.signals <- signal:
		return nil
	case <-p.done:
		return os.ErrProcessDone
	}
}

// Done is closed once the command and all that it started are gone.
func (p *Process) Done() <-chan struct{} { return p.done }

// Wait gives how the command ended, with the errors of [Guard.Exec]. After [Process.Kill] it gives a signal and no
// error. Output that has not been read stays in the pipes.
func (p *Process) Wait() (*Outcome, error) {
	<-p.done
	return p.outcome, p.err
}
