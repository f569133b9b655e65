package sandbox

import (
	"maps"

	"golang.org/x/sys/unix"
)

const auditArch = unix.AUDIT_ARCH_X86_64

// legacyAllowedCalls are older forms of allowedCalls.
var legacyAllowedCalls = []uint32{
	unix.SYS_STAT, unix.SYS_LSTAT, unix.SYS_ACCESS, unix.SYS_READLINK,
	unix.SYS_GETDENTS, unix.SYS_MKDIR, unix.SYS_RMDIR, unix.SYS_UNLINK, unix.SYS_RENAME,
	unix.SYS_LINK, unix.SYS_SYMLINK, unix.SYS_PIPE, unix.SYS_DUP2, unix.SYS_POLL, unix.SYS_SELECT,
	unix.SYS_EPOLL_CREATE, unix.SYS_EPOLL_WAIT, unix.SYS_EVENTFD, unix.SYS_SIGNALFD, unix.SYS_PAUSE,
	unix.SYS_ALARM, unix.SYS_TIME, unix.SYS_FORK, unix.SYS_VFORK, unix.SYS_GETPGRP, unix.SYS_ARCH_PRCTL,
}

func withLegacyMetadataCalls(calls decoders) decoders {
	byPath := func(path uint64, flags uint32) fileName { return fileName{unix.AT_FDCWD, true, path, flags} }
	seconds := func(t unix.Utimbuf) [2]unix.Timespec { return [2]unix.Timespec{{Sec: t.Actime}, {Sec: t.Modtime}} }
	microseconds := func(t [2]unix.Timeval) [2]unix.Timespec {
		return [2]unix.Timespec{{Sec: t[0].Sec, Nsec: t[0].Usec * 1000}, {Sec: t[1].Sec, Nsec: t[1].Usec * 1000}}
	}
	maps.Copy(calls, decoders{
		unix.SYS_CHMOD:  func(a [6]uint64) change { return change{byPath(a[0], 0), setMode(a[1])} },
		unix.SYS_CHOWN:  func(a [6]uint64) change { return change{byPath(a[0], 0), keepOwner(a[1], a[2])} },
		unix.SYS_LCHOWN: func(a [6]uint64) change { return change{byPath(a[0], unix.AT_SYMLINK_NOFOLLOW), keepOwner(a[1], a[2])} },
		unix.SYS_UTIME:  func(a [6]uint64) change { return change{byPath(a[0], 0), setTimes(a[1], seconds)} },
		unix.SYS_UTIMES: func(a [6]uint64) change { return change{byPath(a[0], 0), setTimes(a[1], microseconds)} },
		unix.SYS_FUTIMESAT: func(a [6]uint64) change {
			return change{byOptionalPathAt(a[0], a[1], 0), setTimes(a[2], microseconds)}
		},
	})
	return calls
}

// creatingCalls gives the argument that holds the new file's mode.
var creatingCalls = map[uint32]uint32{unix.SYS_CREAT: 1, unix.SYS_MKNOD: 1, unix.SYS_MKNODAT: 2}

// openCalls gives the argument that holds each call's flags. The mode follows it.
var openCalls = map[uint32]uint32{unix.SYS_OPEN: 1, unix.SYS_OPENAT: 2}
