//go:build linux && (amd64 || arm64)

package sandbox

import (
	"unsafe"

	"golang.org/x/sys/unix"
)

// signalRequest is the kernel's struct seccomp_notif.
type signalRequest struct {
	id           uint64
	pid, flags   uint32
	number, arch uint32
	instruction  uint64
	args         [6]uint64
}

// signalAnswer is the kernel's struct seccomp_notif_resp.
type signalAnswer struct {
	id    uint64
	value int64
	errno int32
	flags uint32
}

// judgeSignal stands in for Landlock where that doesn't scope signals. The filter hands over each call that sends one to
// a process other than the first, and it goes ahead if the target is in the group. The target is in a register, which
// the sender can't change while it waits.
func (p *process) judgeSignal() {
	var request signalRequest
	if _, _, errno := unix.Syscall(unix.SYS_IOCTL, uintptr(p.listener), unix.SECCOMP_IOCTL_NOTIF_RECV, uintptr(unsafe.Pointer(&request))); errno != 0 {
		return // the sender was interrupted
	}
	answer := signalAnswer{id: request.id, errno: -int32(unix.EPERM)}
	target := int(int32(request.args[0]))
	switch group, err := unix.Getpgid(max(target, -target)); {
	case err != nil, target < 0 && group == p.pid:
		// A member that believes itself a group's leader is none, since setsid has no effect.
		answer.errno = -int32(unix.ESRCH)
	case target > 0 && group == p.pid:
		answer.errno, answer.flags = 0, unix.SECCOMP_USER_NOTIF_FLAG_CONTINUE
	}
	_, _, _ = unix.Syscall(unix.SYS_IOCTL, uintptr(p.listener), unix.SECCOMP_IOCTL_NOTIF_SEND, uintptr(unsafe.Pointer(&answer)))
}
