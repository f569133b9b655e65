//go:build linux && (amd64 || arm64)

package sandbox

import (
	"errors"
	"unsafe"

	"golang.org/x/sys/unix"
)

// A request is a system call that the filter has handed to this process: the kernel's struct seccomp_notif.
type request struct {
	id        uint64
	thread, _ uint32
	number, _ uint32
	_         uint64
	args      [6]uint64
}

// An answer is the kernel's struct seccomp_notif_resp.
type answer struct {
	id    uint64
	_     int64
	errno int32
	flags uint32
}

func askListener[T any](listener int, command uintptr, value *T) bool {
	_, _, errno := unix.Syscall(unix.SYS_IOCTL, uintptr(listener), command, uintptr(unsafe.Pointer(value)))
	return errno == 0
}

// answerRequest takes one request from the listener. Its thread waits until it is answered.
func (p *process) answerRequest() {
	var r request
	if !askListener(p.listener, unix.SECCOMP_IOCTL_NOTIF_RECV, &r) {
		return // the thread was interrupted
	}
	reply := answer{id: r.id}
	var err error
	if decode := metadataCalls[r.number]; decode != nil {
		err = p.changeMetadata(&r, decode(r.args))
	} else if err = p.judgeSignal(int(int32(r.args[0]))); err == nil {
		// The target is in a register, which the sender can't change while it waits.
		reply.flags = unix.SECCOMP_USER_NOTIF_FLAG_CONTINUE
	}
	if err != nil {
		errno := unix.EPERM
		errors.As(err, &errno)
		reply.errno = -int32(errno)
	}
	askListener(p.listener, unix.SECCOMP_IOCTL_NOTIF_SEND, &reply)
}

// judgeSignal stands in for Landlock where that doesn't scope signals. The filter hands over each call that sends one to
// a process other than the first, and it goes ahead if the target is in the group.
func (p *process) judgeSignal(target int) error {
	switch group, err := unix.Getpgid(max(target, -target)); {
	case err != nil, target < 0 && group == p.pid:
		// A member that believes itself a group's leader is none, since setsid has no effect.
		return unix.ESRCH
	case target > 0 && group == p.pid:
		return nil
	}
	return unix.EPERM
}
