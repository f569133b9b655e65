package sandbox

import "golang.org/x/sys/unix"

const auditArch = unix.AUDIT_ARCH_AARCH64

// arm64 never had the older forms of these calls.
var legacyAllowedCalls []uint32

var watcherCalls = []uint32{unix.SYS_INOTIFY_INIT1, unix.SYS_INOTIFY_RM_WATCH}

// creatCalls and nodeCalls give the argument that holds the new file's mode.
var (
	creatCalls map[uint32]uint32
	nodeCalls  = map[uint32]uint32{unix.SYS_MKNODAT: 2}
)

// openCalls gives the argument that holds each call's flags. The mode follows it.
var openCalls = map[uint32]uint32{unix.SYS_OPENAT: 2}
