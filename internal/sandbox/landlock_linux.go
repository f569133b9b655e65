//go:build linux && (amd64 || arm64)

package sandbox

import (
	"errors"
	"fmt"
	"sync"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/mcp-shellguard/shellguard/internal/sandbox/access"
)

const (
	// ABI 1 forbids moving a file between folders, which ordinary programs do.
	minLandlockABI = 2

	accessWrite = unix.LANDLOCK_ACCESS_FS_WRITE_FILE | unix.LANDLOCK_ACCESS_FS_TRUNCATE |
		unix.LANDLOCK_ACCESS_FS_REMOVE_DIR | unix.LANDLOCK_ACCESS_FS_REMOVE_FILE | unix.LANDLOCK_ACCESS_FS_REFER |
		unix.LANDLOCK_ACCESS_FS_MAKE_DIR | unix.LANDLOCK_ACCESS_FS_MAKE_REG | unix.LANDLOCK_ACCESS_FS_MAKE_SYM |
		unix.LANDLOCK_ACCESS_FS_MAKE_FIFO
	// fileAccess is all that a rule on something other than a folder may hold.
	fileAccess = unix.LANDLOCK_ACCESS_FS_READ_FILE | unix.LANDLOCK_ACCESS_FS_WRITE_FILE |
		unix.LANDLOCK_ACCESS_FS_TRUNCATE | unix.LANDLOCK_ACCESS_FS_EXECUTE | unix.LANDLOCK_ACCESS_FS_IOCTL_DEV
)

func landlockABI() (int, error) {
	abi, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, 0, 0, unix.LANDLOCK_CREATE_RULESET_VERSION)
	switch {
	case errno == unix.EOPNOTSUPP:
		return 0, errors.New("the kernel has Landlock turned off; add it to the lsm= boot parameter")
	case errno != 0:
		return 0, fmt.Errorf("the kernel has no Landlock, or a container's seccomp profile hides it (%w)", errno)
	case abi < minLandlockABI:
		return 0, fmt.Errorf("the kernel has Landlock ABI %d, and %d (Linux 5.19) is needed", abi, minLandlockABI)
	}
	return int(abi), nil
}

type ruleset struct {
	fd      int
	handled uint64
}

func newRuleset(options filterOptions) (ruleset, error) {
	support := options.Support
	attr := unix.LandlockRulesetAttr{Handled_access_fs: unix.LANDLOCK_ACCESS_FS_REFER<<1 - 1}
	if support.LandlockABI >= 3 {
		attr.Handled_access_fs |= unix.LANDLOCK_ACCESS_FS_TRUNCATE
	}
	if support.LandlockABI >= 4 && !options.network {
		attr.Handled_access_net = unix.LANDLOCK_ACCESS_NET_BIND_TCP | unix.LANDLOCK_ACCESS_NET_CONNECT_TCP
	}
	if support.LandlockABI >= 5 {
		attr.Handled_access_fs |= unix.LANDLOCK_ACCESS_FS_IOCTL_DEV
	}
	if support.scopesSignals() {
		attr.Scoped = unix.LANDLOCK_SCOPE_SIGNAL | unix.LANDLOCK_SCOPE_ABSTRACT_UNIX_SOCKET
	}
	if support.LandlockABI >= 9 {
		attr.Handled_access_fs |= unix.LANDLOCK_ACCESS_FS_RESOLVE_UNIX
	}
	fd, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, uintptr(unsafe.Pointer(&attr)), unsafe.Sizeof(attr), 0)
	if errno != 0 {
		return ruleset{}, fmt.Errorf("making a Landlock ruleset: %w", errno)
	}
	return ruleset{int(fd), attr.Handled_access_fs}, nil
}

// add is an access.AddRule.
func (r ruleset) add(fd int, rights access.Rights, origin access.Origin, maybeFolder bool) error {
	var allowed uint64
	for _, right := range [...]struct {
		access.Rights
		landlock uint64
	}{
		{access.ReadFiles, unix.LANDLOCK_ACCESS_FS_READ_FILE}, {access.List, unix.LANDLOCK_ACCESS_FS_READ_DIR},
		{access.Write, accessWrite}, {access.Execute, unix.LANDLOCK_ACCESS_FS_EXECUTE},
	} {
		if rights&right.Rights != 0 {
			allowed |= right.landlock
		}
	}
	if origin == access.System && rights&access.Write != 0 {
		allowed |= unix.LANDLOCK_ACCESS_FS_IOCTL_DEV
	}
	// Trying is cheaper than asking whether it is a folder.
	if maybeFolder {
		if err := r.addRule(fd, allowed); !errors.Is(err, unix.EINVAL) {
			return err
		}
	}
	if allowed&fileAccess == 0 {
		return nil
	}
	return r.addRule(fd, allowed&fileAccess)
}

func (r ruleset) addRule(fd int, allowed uint64) error {
	rule := unix.LandlockPathBeneathAttr{Allowed_access: allowed & r.handled, Parent_fd: int32(fd)}
	_, _, errno := unix.Syscall6(unix.SYS_LANDLOCK_ADD_RULE, uintptr(r.fd), unix.LANDLOCK_RULE_PATH_BENEATH,
		uintptr(unsafe.Pointer(&rule)), 0, 0, 0)
	if errno != 0 {
		return errno
	}
	return nil
}

// Node's process.memoryUsage throws without this file. The rest of /proc/self would show the host's mounts and sockets.
const ownStat = "/proc/self/stat"

var hasProc = sync.OnceValue(func() bool { return exists(ownStat) })

// grantOwnProcFiles has the child add the rule itself, since its entry in /proc doesn't exist before it does.
func (r ruleset) grantOwnProcFiles(t *table) {
	if !hasProc() {
		return
	}
	s := step{name: "granting " + ownStat}
	rule := &unix.LandlockPathBeneathAttr{Allowed_access: unix.LANDLOCK_ACCESS_FS_READ_FILE, Parent_fd: -1}
	path := []byte(ownStat + "\x00")
	t.call(s, unix.SYS_OPENAT, 0, address(t, &path[0]), unix.O_PATH|unix.O_CLOEXEC)
	t.storeResult(address(t, &rule.Parent_fd))
	t.call(s, unix.SYS_LANDLOCK_ADD_RULE, uintptr(r.fd), unix.LANDLOCK_RULE_PATH_BENEATH, address(t, rule))
	t.opened = &rule.Parent_fd
}
