package sandbox

import "golang.org/x/sys/unix"

const auditArch = unix.AUDIT_ARCH_X86_64

// legacyAllowedCalls are older forms of allowedCalls.
var legacyAllowedCalls = []uint32{
	unix.SYS_READLINK, unix.SYS_GETDENTS, unix.SYS_PIPE, unix.SYS_DUP2, unix.SYS_POLL, unix.SYS_SELECT,
	unix.SYS_EPOLL_CREATE, unix.SYS_EPOLL_WAIT, unix.SYS_EVENTFD, unix.SYS_SIGNALFD, unix.SYS_PAUSE,
	unix.SYS_ALARM, unix.SYS_TIME, unix.SYS_FORK, unix.SYS_VFORK, unix.SYS_GETPGRP, unix.SYS_ARCH_PRCTL,
}

var watcherCalls = []uint32{unix.SYS_INOTIFY_INIT, unix.SYS_INOTIFY_INIT1, unix.SYS_INOTIFY_RM_WATCH}

// creatCalls and nodeCalls give the argument that holds the new file's mode.
var (
	creatCalls = map[uint32]uint32{unix.SYS_CREAT: 1}
	nodeCalls  = map[uint32]uint32{unix.SYS_MKNOD: 1, unix.SYS_MKNODAT: 2}
)

// openCalls gives the argument that holds each call's flags. The mode follows it.
var openCalls = map[uint32]uint32{unix.SYS_OPEN: 1, unix.SYS_OPENAT: 2}
