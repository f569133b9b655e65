//go:build linux && (amd64 || arm64)

package sandbox

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"
)

// descriptors are closed together.
type descriptors []int

func (d *descriptors) close() {
	for _, fd := range *d {
		unix.Close(fd)
	}
	*d = nil
}

// keep takes a descriptor over. One below 3, which a host that closed its stdio gets, is moved up so that the child's
// redirections can't overwrite it.
func (d *descriptors) keep(fd int) (int, error) {
	if fd < 3 {
		moved, err := unix.FcntlInt(uintptr(fd), unix.F_DUPFD_CLOEXEC, 3)
		unix.Close(fd)
		if err != nil {
			return -1, err
		}
		fd = moved
	}
	*d = append(*d, fd)
	return fd, nil
}

func pipe(readEnd, writeEnd *descriptors) (ends [2]int, err error) {
	if err := unix.Pipe2(ends[:], unix.O_CLOEXEC); err != nil {
		return ends, fmt.Errorf("making a pipe: %w", err)
	}
	var writeErr error
	ends[0], err = readEnd.keep(ends[0])
	ends[1], writeErr = writeEnd.keep(ends[1])
	return ends, errors.Join(err, writeErr)
}

// A process is the leader of a confined process group, which seccomp lets no member leave.
type process struct {
	pid, pidfd int
	// outputs and listener are -1 where there is none.
	outputs  [2]int
	listener int
	cgroup   *cgroup
	held     descriptors
	// writable are the write grants and the private folder, where modes and times may be changed.
	writable descriptors

	mutex sync.Mutex
	// ended is set before the leader is reaped, after which its id may become another's.
	ended bool
}

func runConfined(ctx context.Context, spec *Spec, private string) (Exit, error) {
	p := &process{outputs: [2]int{-1, -1}, listener: -1}
	defer p.held.close()
	defer p.writable.close()
	if spec.Cgroup != nil && spec.Limits.MemoryBytes > 0 {
		var err error
		if p.cgroup, err = spec.Cgroup.create(spec.Limits); err != nil {
			return Exit{}, err
		}
		defer p.cgroup.remove()
	}
	if err := p.start(spec, private); err != nil {
		return Exit{}, err
	}
	defer context.AfterFunc(ctx, func() { p.signal(-p.pid, unix.SIGKILL) })()
	if spec.Started != nil {
		spec.Started(p.pid)
	}
	if spec.Signals != nil {
		done := make(chan struct{})
		defer close(done)
		go p.forward(spec.Signals, done)
	}

	copyErr := p.copyOutput([2]io.Writer{spec.Stdout, spec.Stderr})
	p.end()
	status, err := reap(p.pid)
	if err != nil {
		return Exit{PID: p.pid}, fmt.Errorf("waiting for the command: %w", err)
	}
	awaitGroup(p.pid)
	exit := exitOf(p.pid, status)
	switch {
	case copyErr != nil:
		return exit, copyErr
	case p.cgroup != nil && p.cgroup.ranOutOfMemory():
		return exit, ErrOutOfMemory
	case exit.Signal == unix.SIGKILL:
		return exit, context.Cause(ctx)
	}
	return exit, nil
}

func (p *process) start(spec *Spec, private string) error {
	var childOnly descriptors
	defer childOnly.close()
	support, _ := Probe()
	rules, err := newRuleset(support, spec.Grants.Network)
	if err != nil {
		return err
	}
	childOnly = append(childOnly, rules.fd)
	if p.writable, err = rules.grant(spec.Grants, private); err != nil {
		return err
	}
	options := filterOptions{Support: support, network: spec.Grants.Network, writes: len(spec.Grants.Write) > 0}
	if options.changesMetadata = options.writes && canChangeMetadata(); !options.changesMetadata {
		p.writable.close()
	}
	lifeline, err := pipe(&p.held, &p.held)
	if err != nil {
		return err
	}

	t := newTable()
	// A session costs a scheduler group, but a mere group would be stopped for reading an inherited terminal.
	t.leadGroup(lifeline, spec.InheritStdio)
	t.resetSignals()
	if err := t.changeDirectory(spec.Dir); err != nil {
		return err
	}
	rules.grantOwnProcFiles(t)
	t.confine(rules, options)
	if !spec.InheritStdio {
		stdio, err := p.openStdio(spec.Stdio, &childOnly)
		if err != nil {
			return err
		}
		t.redirect(stdio)
	}
	t.closeOthers()
	t.limit(unix.RLIMIT_CORE, 0)
	if spec.Limits.OpenFiles > 0 {
		t.limit(unix.RLIMIT_NOFILE, uint64(spec.Limits.OpenFiles))
	}
	cgroupFD := noCgroup
	if p.cgroup != nil {
		cgroupFD = p.cgroup.fd
	} else if spec.Limits.MemoryBytes > 0 {
		// RLIMIT_AS would count the address space that Node and Go only reserve.
		t.limit(unix.RLIMIT_DATA, uint64(spec.Limits.MemoryBytes))
	}
	if err := t.execute(spec.argv(), spec.environ(private)); err != nil {
		return err
	}
	if p.pid, p.pidfd, err = t.start(cgroupFD); err != nil {
		return err
	}
	p.held = append(p.held, p.pidfd)
	if t.listener != nil {
		p.listener = int(*t.listener)
		p.held = append(p.held, p.listener)
	}
	return nil
}

func (p *process) openStdio(given [3]*os.File, childOnly *descriptors) (stdio [3]int, err error) {
	for i, file := range given {
		var fd int
		switch {
		case file != nil:
			fd, err = unix.FcntlInt(file.Fd(), unix.F_DUPFD_CLOEXEC, 3)
		case i == 0:
			// Not an empty pipe, which rg would search instead of the folder.
			fd, err = unix.Open(os.DevNull, unix.O_RDONLY|unix.O_CLOEXEC, 0)
		default:
			ends, err := pipe(&p.held, childOnly)
			if err != nil {
				return stdio, err
			}
			p.outputs[i-1], stdio[i] = ends[0], ends[1]
			continue
		}
		if err == nil {
			stdio[i], err = childOnly.keep(fd)
		}
		if err != nil {
			return stdio, fmt.Errorf("connecting stdio: %w", err)
		}
	}
	return stdio, nil
}

func (p *process) signal(target int, signal syscall.Signal) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if !p.ended {
		_ = unix.Kill(target, signal)
	}
}

func (p *process) forward(signals <-chan os.Signal, done <-chan struct{}) {
	for {
		select {
		case signal := <-signals:
			p.signal(p.pid, signal.(syscall.Signal))
		case <-done:
			return
		}
	}
}

// end kills whatever is left of the group.
func (p *process) end() {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.ended {
		return
	}
	p.ended = true
	_ = unix.Kill(-p.pid, unix.SIGKILL)
	if p.cgroup != nil {
		p.cgroup.kill()
	}
}

var copyBuffers = sync.Pool{New: func() any { return new([64 << 10]byte) }}

// copyOutput copies until the leader has exited and the pipes are empty. It doesn't wait for their end, which a
// grandchild could put off.
func (p *process) copyOutput(to [2]io.Writer) error {
	buffer := copyBuffers.Get().(*[64 << 10]byte)
	defer copyBuffers.Put(buffer)
	watched := []unix.PollFd{
		{Fd: int32(p.outputs[0]), Events: unix.POLLIN},
		{Fd: int32(p.outputs[1]), Events: unix.POLLIN},
		{Fd: int32(p.pidfd), Events: unix.POLLIN},
		{Fd: int32(p.listener), Events: unix.POLLIN},
	}
	leader, listener, timeout := &watched[2], &watched[3], -1
	for {
		ready, err := unix.Poll(watched, timeout)
		if errors.Is(err, unix.EINTR) {
			continue
		}
		if err != nil || ready == 0 {
			return err
		}
		if listener.Revents&unix.POLLIN != 0 {
			p.answerRequest()
		} else if listener.Revents&unix.POLLHUP != 0 {
			listener.Fd = -1
		}
		if leader.Revents != 0 {
			p.end()
			leader.Fd, listener.Fd, timeout = -1, -1, 0
		}
		for i, writer := range to {
			if watched[i].Revents == unix.POLLHUP {
				watched[i].Fd = -1
			}
			if watched[i].Fd < 0 || watched[i].Revents == 0 {
				continue
			}
			n, err := unix.Read(p.outputs[i], buffer[:])
			switch {
			case n > 0:
				_, err = writer.Write(buffer[:n])
			case n == 0:
				watched[i].Fd = -1
			}
			if err != nil && !errors.Is(err, unix.EINTR) {
				return err
			}
		}
	}
}
