//go:build linux && (amd64 || arm64)

package supervisor

import (
	"cmp"
	"encoding/binary"
	"errors"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"
)

// These calls name their targets in registers, which the caller can't change while it waits. So they may go on.

// enterGroup is setpgid, and with zeroes setsid.
func (c *call) enterGroup(processArg, groupArg uint64) error {
	process := cmp.Or(int(int32(processArg)), c.caller().process)
	group := cmp.Or(int(int32(groupArg)), process)
	switch {
	case process < 0 || group < 0:
		return unix.EINVAL
	case !c.Groups.Holds(process) || !c.stillWaits():
		return unix.ESRCH
	case process == c.Groups.leader && group == process:
		// It leads a group only because the guard made it, and the kernel would refuse it for that.
		if c.number == unix.SYS_SETSID {
			c.value = int64(process)
		}
		return nil
	}
	if err := c.Groups.record(process, group); err != nil {
		return err
	}
	return errProceed
}

// aimAt lets a call reach the command's own processes and threads.
func (c *call) aimAt(idArg uint64) error {
	id := int(int32(idArg))
	if c.Groups.Holds(id) {
		return errProceed
	}
	if _, err := unix.Getpgid(id); err != nil {
		return unix.ESRCH
	}
	return unix.EPERM
}

// signal stands in for Landlock where that doesn't scope signals.
func (c *call) signal() error {
	target := int(int32(c.args[0]))
	switch {
	case target > 0:
		return c.aimAt(c.args[0])
	case c.number != unix.SYS_KILL:
		return unix.EINVAL
	case target < -1 && c.Groups.holdsGroup(-target):
		return errProceed
	case errors.Is(unix.Kill(target, 0), unix.ESRCH):
		return unix.ESRCH
	}
	return unix.EPERM
}

// smallShells catch SIGCHLD without SA_RESTART, though they wait for it only in calls that it interrupts regardless.
var smallShells = []string{"dash", "ash", "busybox"}

// catchChildren adds that flag for them. A signal fails a call that is still waiting for the supervisor, so without it
// `job & [ -f file ]` would now and then find no file.
func (c *call) catchChildren() error {
	const flagsAt, restart = 8, 0x10000000 // in struct sigaction
	if program, _ := os.Readlink(c.procPath("exe")); !slices.Contains(smallShells, filepath.Base(program)) {
		return errProceed
	}
	memory, err := os.OpenFile(c.procPath("mem"), os.O_RDWR, 0)
	if err != nil {
		return errProceed
	}
	defer memory.Close()
	var flags [8]byte
	at := int64(c.args[1] + flagsAt)
	if _, err := memory.ReadAt(flags[:], at); err == nil && c.stillWaits() {
		_, _ = memory.WriteAt(binary.NativeEndian.AppendUint64(nil, binary.NativeEndian.Uint64(flags[:])|restart), at)
	}
	return errProceed
}
