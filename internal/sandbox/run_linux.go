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
	"time"

	"golang.org/x/sys/unix"

	"github.com/mcp-shellguard/shellguard/internal/sandbox/supervisor"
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

// A process is the first of a confined command's.
type process struct {
	pid, pidfd int
	// outputs and listener are -1 where there is none.
	outputs  [2]int
	listener int
	cgroup   *cgroup
	held     descriptors
	groups   *supervisor.Groups
	// supervisor is nil where there is no listener.
	supervisor *supervisor.Supervisor
	// memory is nil unless the memory limit is this process's to hold.
	memory    *memoryWatch
	attending *time.Timer
}

// unattended is how long a command may run before the supervisor starts unasked and its memory is measured. Many end
// sooner, and never need a timer or a thread.
const unattended = 5 * time.Millisecond

// attend has both go on whatever this goroutine does next, such as waiting for a writer.
func (p *process) attend() {
	if p.attending != nil || p.supervisor == nil {
		return
	}
	p.attending = time.AfterFunc(unattended, p.supervisor.Start)
	if p.memory != nil {
		p.memory.start(p.groups)
	}
}

func (p *process) stopAttending() {
	if p.attending == nil {
		return
	}
	if p.attending.Stop(); p.memory != nil {
		p.memory.stop()
	}
}

func runConfined(ctx context.Context, spec *Spec, private string) (Exit, error) {
	p := &process{outputs: [2]int{-1, -1}, listener: -1}
	defer p.held.close()
	c, err := newConfinement(spec, private)
	if err != nil {
		return Exit{}, err
	}
	defer c.denials.close()
	if spec.Cgroup != nil && spec.Limits.MemoryBytes > 0 {
		if p.cgroup, err = spec.Cgroup.create(spec.Limits); err != nil {
			return Exit{}, err
		}
		defer p.cgroup.remove()
	}
	if spec.AdoptOrphans {
		_ = unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
	}
	if err := p.start(spec, c); err != nil {
		return Exit{}, err
	}
	if spec.AdoptOrphans {
		go reapOrphans(p.pid)
	}
	p.groups = supervisor.NewGroups(p.pid)
	if p.listener >= 0 {
		c.Listener, c.Groups = p.listener, p.groups
		p.supervisor = supervisor.New(c.Config)
		defer p.supervisor.Stop()
	}
	defer p.stopAttending()
	defer context.AfterFunc(ctx, p.groups.Kill)()
	if spec.Started != nil {
		p.attend()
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
	p.groups.Await()
	if err != nil {
		return Exit{PID: p.pid}, fmt.Errorf("waiting for the command: %w", err)
	}
	exit := exitOf(p.pid, status)
	switch {
	case copyErr != nil:
		return exit, copyErr
	case p.memory != nil && p.memory.exceeded.Load(), p.cgroup != nil && p.cgroup.ranOutOfMemory():
		return exit, ErrOutOfMemory
	case exit.Signal == unix.SIGKILL:
		return exit, context.Cause(ctx)
	}
	return exit, nil
}

func (p *process) start(spec *Spec, c *confinement) error {
	var childOnly descriptors
	defer childOnly.close()
	rules, err := newRuleset(c.filter)
	if err != nil {
		return err
	}
	childOnly = append(childOnly, rules.fd)
	if err := c.Paths.AddRules(rules.add, c.filter.opens); err != nil {
		return err
	}
	lifeline, err := pipe(&p.held, &p.held)
	if err != nil {
		return err
	}

	t := newTable()
	// A session costs a scheduler group, but a mere group would be stopped for reading an inherited terminal.
	t.leadGroup(lifeline, spec.InheritStdio || c.filter.terminal)
	t.resetSignals()
	if err := t.changeDirectory(spec.Dir); err != nil {
		return err
	}
	rules.grantOwnProcFiles(t)
	t.confine(rules, c.filter)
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
	}
	if spec.Limits.MemoryBytes > 0 && (p.cgroup == nil || !spec.Cgroup.Has("memory")) {
		if c.filter.supervised {
			p.memory = &memoryWatch{limit: spec.Limits.MemoryBytes}
		} else {
			// This counts what is only reserved for data, too.
			t.limit(unix.RLIMIT_DATA, uint64(spec.Limits.MemoryBytes))
		}
	}
	if err := t.execute(spec.argv(), spec.environ(c.Private)); err != nil {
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

func (p *process) forward(signals <-chan os.Signal, done <-chan struct{}) {
	for {
		select {
		case signal := <-signals:
			p.groups.Signal(signal.(syscall.Signal))
		case <-done:
			return
		}
	}
}

// end kills whatever is left of the command.
func (p *process) end() {
	p.groups.Kill()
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
	leader, listener, timeout := &watched[2], &watched[3], int(unattended.Milliseconds())
	for {
		ready, err := unix.Poll(watched, timeout)
		interrupted := errors.Is(err, unix.EINTR)
		if timeout > 0 && (interrupted || ready == 0 || (watched[0].Revents|watched[1].Revents|listener.Revents)&unix.POLLIN != 0) {
			p.attend()
			timeout = -1
		}
		if interrupted {
			continue
		}
		if err != nil || ready == 0 && timeout == 0 {
			return err
		}
		if listener.Revents&unix.POLLIN != 0 {
			p.supervisor.Start()
		}
		if listener.Revents != 0 {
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
