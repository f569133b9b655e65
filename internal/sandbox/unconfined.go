package sandbox

import (
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"syscall"
	"time"
)

// An unconfined process can leave its group and keep a pipe open. Its output is waited for this long.
const escapedOutputGrace = 500 * time.Millisecond

type chunk struct {
	to   io.Writer
	data []byte // nil at the end of the stream
}

func runUnconfined(ctx context.Context, spec *Spec, private string) (Exit, error) {
	if spec.InheritStdio {
		return Exit{}, errors.New("an unconfined command cannot inherit stdio")
	}
	chunks, stop := make(chan chunk), make(chan struct{})
	defer close(stop)
	var writeEnds [2]*os.File
	for i, to := range []io.Writer{spec.Stdout, spec.Stderr} {
		r, w, err := os.Pipe()
		if err != nil {
			return Exit{}, err
		}
		defer r.Close()
		defer w.Close()
		writeEnds[i] = w
		go readChunks(r, to, chunks, stop)
	}
	// shellguard:ignore-next-line -- running what the allowlist has admitted is the guard's job
	cmd := &exec.Cmd{
		Path: spec.Program.Path, Args: spec.argv(), Env: spec.environ(private), Dir: spec.Dir,
		Stdout: writeEnds[0], Stderr: writeEnds[1], SysProcAttr: ownGroup(),
	}
	if spec.Stdio[0] != nil {
		cmd.Stdin = spec.Stdio[0]
	}
	if spec.Stdio[1] != nil {
		cmd.Stdout = spec.Stdio[1]
	}
	if spec.Stdio[2] != nil {
		cmd.Stderr = spec.Stdio[2]
	}
	if err := cmd.Start(); err != nil {
		return Exit{}, err
	}
	writeEnds[0].Close()
	writeEnds[1].Close()
	if spec.Started != nil {
		spec.Started(cmd.Process.Pid)
	}

	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	disarm := context.AfterFunc(ctx, func() { killGroup(cmd.Process) })
	exited := make(chan struct{})
	var interrupted bool
	var waitErr error
	go func() {
		waitErr = cmd.Wait()
		interrupted = !disarm()
		killGroup(cmd.Process)
		close(exited)
	}()
	go func() {
		for {
			select {
			case signal := <-spec.Signals:
				_ = cmd.Process.Signal(signal)
			case <-exited:
				return
			}
		}
	}()
	err := copyChunks(ctx, chunks, exited)
	if err != nil {
		cancel(err)
	}
	<-exited
	if cmd.ProcessState == nil {
		return Exit{PID: cmd.Process.Pid}, waitErr
	}
	if err == nil && interrupted {
		err = context.Cause(ctx)
	}
	return exitOf(cmd.Process.Pid, cmd.ProcessState.Sys().(syscall.WaitStatus)), err
}

func readChunks(from io.Reader, to io.Writer, chunks chan<- chunk, stop <-chan struct{}) {
	// Two buffers take turns: the receiver is done with one by the time it accepts the other.
	buffers := [2][]byte{make([]byte, 32<<10), make([]byte, 32<<10)}
	for turn := 0; ; turn ^= 1 {
		n, err := from.Read(buffers[turn])
		next := chunk{to, buffers[turn][:n]}
		if err != nil {
			next.data = nil
		}
		select {
		case chunks <- next:
		case <-stop:
			return
		}
		if err != nil {
			return
		}
	}
}

func copyChunks(ctx context.Context, chunks <-chan chunk, exited <-chan struct{}) error {
	var quiet <-chan time.Time
	for open := 2; open > 0; {
		if exited == nil {
			if ctx.Err() != nil {
				return context.Cause(ctx)
			}
			quiet = time.After(escapedOutputGrace)
		}
		select {
		case next := <-chunks:
			if next.data == nil {
				open--
			} else if _, err := next.to.Write(next.data); err != nil {
				return err
			}
		case <-exited:
			exited = nil
		case <-quiet:
			return nil
		}
	}
	return nil
}
