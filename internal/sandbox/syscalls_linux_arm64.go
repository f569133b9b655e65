package sandbox

import "golang.org/x/sys/unix"

const auditArch = unix.AUDIT_ARCH_AARCH64

// arm64 never had the older forms of these calls.
var legacyAllowedCalls, legacyMetadataCalls []uint32

// openCalls gives the argument that holds each call's flags.
var openCalls = map[uint32]uint32{unix.SYS_OPENAT: 2}
