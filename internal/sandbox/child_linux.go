//go:build linux && (amd64 || arm64)

package sandbox

import (
	"errors"
	"fmt"
	"runtime"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// A row is one system call that the child makes between clone and execve. The child shares this process's memory and
// cannot run Go, so it walks a table of them in assembly.
type row struct {
	trap uintptr
	args [5]uintptr
	// result, if not zero, is the address of 32 bits that receive the return value, for a later row to use.
	result uintptr
}

// failure is where the child says which row failed.
type failure struct {
	row   int
	errno syscall.Errno
}

// cloneAndWalk makes the clone or clone3 call. The parent returns once the child has called execve or exited; the child
// never returns. The last row must be one that returns only on failure.
func cloneAndWalk(trap, a1, a2, a3 uintptr, rows *row, failed *failure) (pidOrErrno int)

// A step names a group of rows for an error message.
type step struct {
	name string
	// confines marks a step whose failure means that the machine cannot confine.
	confines bool
}

type table struct {
	rows  []row
	steps []step
	// pinned keeps what the rows point to alive and off the stack, which could move.
	pinned []unsafe.Pointer
	// listener receives the descriptor of the filter's notifications, if it has any. The child then starts out sharing
	// this process's descriptors, so that it is made among them.
	listener *int32
	// opened receives a descriptor that the child opens for itself, and which in that case is this process's to close.
	opened *int32
}

func newTable() *table { return &table{rows: make([]row, 0, 96), steps: make([]step, 0, 96)} }

func (t *table) call(s step, trap uintptr, args ...uintptr) {
	r := row{trap: trap}
	copy(r.args[:], args)
	t.rows, t.steps = append(t.rows, r), append(t.steps, s)
}

// storeResult has the last row leave its return value at an address.
func (t *table) storeResult(at uintptr) { t.rows[len(t.rows)-1].result = at }

func address[T any](t *table, value *T) uintptr {
	t.pinned = append(t.pinned, unsafe.Pointer(value))
	return uintptr(unsafe.Pointer(value))
}

// cloneArgs is the kernel's struct clone_args.
type cloneArgs struct {
	flags, pidfd uint64
	_            [2]uint64
	exitSignal   uint64
	_            [5]uint64
	cgroup       uint64
}

const noCgroup = -1

// start runs the table in a new process, inside the cgroup with that descriptor.
func (t *table) start(cgroup int) (pid, pidfd int, err error) {
	flags := uint64(unix.CLONE_VM | unix.CLONE_VFORK | unix.CLONE_PIDFD)
	if t.listener != nil {
		flags |= unix.CLONE_FILES
	}
	descriptor, failed := new(int32), new(failure)
	// Docker's default profile refuses clone3, so it is used only for what clone lacks.
	trap, args := uintptr(unix.SYS_CLONE), [3]uintptr{uintptr(flags) | uintptr(unix.SIGCHLD), 0, address(t, descriptor)}
	if cgroup != noCgroup {
		extended := &cloneArgs{
			flags: flags | unix.CLONE_INTO_CGROUP, pidfd: uint64(args[2]),
			exitSignal: uint64(unix.SIGCHLD), cgroup: uint64(cgroup),
		}
		trap, args = unix.SYS_CLONE3, [3]uintptr{address(t, extended), unsafe.Sizeof(*extended)}
	}

	// A Go signal handler must not run in the child. It inherits this mask, and lifts it after resetting the handlers.
	var all, previous unix.Sigset_t
	all.Val[0] = ^uint64(0)
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	if err := unix.PthreadSigmask(unix.SIG_SETMASK, &all, &previous); err != nil {
		return 0, 0, fmt.Errorf("blocking signals: %w", err)
	}
	pid = cloneAndWalk(trap, args[0], args[1], args[2], &t.rows[0], failed)
	_ = unix.PthreadSigmask(unix.SIG_SETMASK, &previous, nil)
	runtime.KeepAlive(t)
	if t.listener != nil && t.opened != nil && *t.opened >= 0 {
		unix.Close(int(*t.opened))
	}

	if pid < 0 {
		return 0, 0, fmt.Errorf("making a process: %w", syscall.Errno(-pid))
	}
	if failed.errno == 0 {
		return pid, int(*descriptor), nil
	}
	unix.Close(int(*descriptor))
	t.closeListener()
	_, _ = reap(pid)
	if s := t.steps[failed.row]; s.confines {
		return 0, 0, fmt.Errorf("%w: %s: %w", ErrUnavailable, s.name, failed.errno)
	}
	return 0, 0, fmt.Errorf("%s: %w", t.steps[failed.row].name, failed.errno)
}

func (t *table) closeListener() {
	if t.listener != nil && *t.listener >= 0 {
		unix.Close(int(*t.listener))
	}
}

// try runs the table in a process that then exits.
func (t *table) try(cgroup int) error {
	t.call(step{name: "exit"}, unix.SYS_EXIT_GROUP, 0)
	pid, pidfd, err := t.start(cgroup)
	if err != nil {
		return err
	}
	unix.Close(pidfd)
	t.closeListener()
	status, err := reap(pid)
	if err == nil && status != 0 {
		err = fmt.Errorf("a trial process ended with code %d", exitOf(pid, status).Code)
	}
	return err
}

// reapOrphans returns once the leader has ended, and leaves that one unreaped.
func reapOrphans(leader int) {
	for {
		var info unix.Siginfo
		err := unix.Waitid(unix.P_ALL, 0, &info, unix.WEXITED|unix.WNOWAIT, nil)
		const pidAt = 16 // in siginfo_t
		switch pid := int(*(*int32)(unsafe.Add(unsafe.Pointer(&info), pidAt))); {
		case errors.Is(err, unix.EINTR):
		case err != nil || pid == leader:
			return
		default:
			_, _ = reap(pid)
		}
	}
}

func reap(pid int) (status syscall.WaitStatus, err error) {
	for {
		if _, err = syscall.Wait4(pid, &status, 0, nil); !errors.Is(err, syscall.EINTR) {
			return status, err
		}
	}
}
