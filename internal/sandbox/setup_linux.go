//go:build linux && (amd64 || arm64)

package sandbox

import (
	"errors"
	"fmt"
	"math"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/mcp-shellguard/shellguard/internal/sandbox/supervisor"
)

// Probe confines a trial process, once, and reports what the kernel offers. Its error wraps ErrUnavailable.
func Probe() (Support, error) { return probe() }

var probe = sync.OnceValues(func() (Support, error) {
	abi, err := landlockABI()
	if err != nil {
		return Support{}, fmt.Errorf("%w: %w", ErrUnavailable, err)
	}
	return probeAt(abi)
})

func probeAt(abi int) (Support, error) {
	support := Support{LandlockABI: abi}
	support.supervised, support.takesDescriptors = supervisor.CanInspect()
	// A process can have only one listener among its filters, and some containers have taken it.
	if support.supervised && tryConfining(filterOptions{Support: support}) == nil {
		return support, nil
	}
	support = Support{LandlockABI: abi}
	err := tryConfining(filterOptions{Support: support})
	if err != nil && !errors.Is(err, ErrUnavailable) {
		err = fmt.Errorf("%w: %w", ErrUnavailable, err)
	}
	return support, err
}

func tryConfining(options filterOptions) error {
	rules, err := newRuleset(options)
	if err != nil {
		return err
	}
	defer unix.Close(rules.fd)
	t := newTable()
	t.confine(rules, options)
	t.closeOthers()
	return t.try(noCgroup)
}

const sigsetSize = 8

// resetSignals gives every signal its default action, also those that this process ignores, and unblocks them.
func (t *table) resetSignals() {
	s := step{name: "resetting signals"}
	zeroes := address(t, new([4]uint64))
	for signal := unix.Signal(1); signal <= 64; signal++ {
		if signal != unix.SIGKILL && signal != unix.SIGSTOP {
			t.call(s, unix.SYS_RT_SIGACTION, uintptr(signal), zeroes, 0, sigsetSize)
		}
	}
	t.call(s, unix.SYS_RT_SIGPROCMASK, unix.SIG_SETMASK, zeroes, 0, sigsetSize)
}

// leadGroup makes the child lead a process group, and ties that group's life to a pipe whose two ends only this
// process holds. When either closes, as when this process is killed, the kernel sends the other's owner SIGKILL. Unlike
// PR_SET_PDEATHSIG, that reaches grandchildren and doesn't depend on the life of a thread.
func (t *table) leadGroup(lifeline [2]int, ownSession bool) {
	s := step{name: "starting a process group"}
	const ownerIsGroup = 2 // F_OWNER_PGRP
	owner := &struct{ kind, id int32 }{kind: ownerIsGroup}
	if ownSession {
		t.call(s, unix.SYS_SETSID)
	} else {
		t.call(s, unix.SYS_SETPGID, 0, 0)
	}
	t.call(s, unix.SYS_GETPID)
	t.storeResult(address(t, &owner.id))
	for _, end := range lifeline {
		t.call(s, unix.SYS_FCNTL, uintptr(end), unix.F_SETOWN_EX, address(t, owner))
		t.call(s, unix.SYS_FCNTL, uintptr(end), unix.F_SETSIG, uintptr(unix.SIGKILL))
		t.call(s, unix.SYS_FCNTL, uintptr(end), unix.F_SETFL, unix.O_ASYNC)
	}
}

func (t *table) changeDirectory(dir string) error {
	path, err := syscall.BytePtrFromString(dir)
	t.call(step{name: fmt.Sprintf("entering %q", dir)}, unix.SYS_CHDIR, address(t, path))
	return err
}

// redirect makes three descriptors, none of them below 3, the child's stdio.
func (t *table) redirect(stdio [3]int) {
	for target, source := range stdio {
		t.call(step{name: "connecting stdio"}, unix.SYS_DUP3, uintptr(source), uintptr(target))
	}
}

// limit lowers a resource's soft and hard limits, but never tries to raise the hard one.
func (t *table) limit(resource int, value uint64) {
	var current unix.Rlimit
	if unix.Getrlimit(resource, &current) == nil {
		value = min(value, current.Max)
	}
	t.call(step{"setting an rlimit", true}, unix.SYS_PRLIMIT64, 0, uintptr(resource), address(t, &unix.Rlimit{Cur: value, Max: value}))
}

func (t *table) closeOthers() {
	t.call(step{"close_range", true}, unix.SYS_CLOSE_RANGE, 3, math.MaxUint32)
}

// confine applies every layer but the limits. Later rows are subject to them.
func (t *table) confine(rules ruleset, options filterOptions) {
	t.call(step{"no_new_privs", true}, unix.SYS_PRCTL, unix.PR_SET_NO_NEW_PRIVS, 1)
	t.call(step{"Landlock", true}, unix.SYS_LANDLOCK_RESTRICT_SELF, uintptr(rules.fd))
	// Under no_new_privs, execve gives root no capability back.
	header := &unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}
	t.call(step{"dropping capabilities", true}, unix.SYS_CAPSET, address(t, header), address(t, new([2]unix.CapUserData)))

	s := step{"seccomp", true}
	f := seccompFilter(options)
	if f.leaderAt != 0 {
		t.call(s, unix.SYS_GETPID)
		t.storeResult(address(t, &f.program[f.leaderAt].K))
	}
	program := &unix.SockFprog{Len: uint16(len(f.program)), Filter: &f.program[0]}
	if !options.supervised {
		t.call(s, unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, 0, address(t, program))
		return
	}
	const flags = unix.SECCOMP_FILTER_FLAG_NEW_LISTENER | unix.SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV
	t.listener = new(int32(-1))
	t.call(s, unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, flags, address(t, program))
	t.storeResult(address(t, t.listener))
	t.call(s, unix.SYS_CLOSE_RANGE, math.MaxUint32, math.MaxUint32, unix.CLOSE_RANGE_UNSHARE)
}

func (t *table) execute(argv, env []string) error {
	argPointers, err := syscall.SlicePtrFromStrings(argv)
	if err != nil {
		return fmt.Errorf("an argument holds NUL: %w", err)
	}
	envPointers, err := syscall.SlicePtrFromStrings(env)
	if err != nil {
		return fmt.Errorf("a variable holds NUL: %w", err)
	}
	t.call(step{name: fmt.Sprintf("starting %q", argv[0])}, unix.SYS_EXECVE,
		address(t, argPointers[0]), address(t, &argPointers[0]), address(t, &envPointers[0]), firstExec)
	return nil
}
