//go:build linux && (amd64 || arm64)

package sandbox

import (
	"errors"
	"fmt"
	"sync"
	"unsafe"

	"golang.org/x/sys/unix"
)

const (
	// ABI 1 forbids moving a file between folders, which ordinary programs do.
	minLandlockABI = 2

	accessRead  = unix.LANDLOCK_ACCESS_FS_READ_FILE | unix.LANDLOCK_ACCESS_FS_READ_DIR
	accessExec  = accessRead | unix.LANDLOCK_ACCESS_FS_EXECUTE
	accessWrite = accessRead | unix.LANDLOCK_ACCESS_FS_WRITE_FILE | unix.LANDLOCK_ACCESS_FS_TRUNCATE |
		unix.LANDLOCK_ACCESS_FS_REMOVE_DIR | unix.LANDLOCK_ACCESS_FS_REMOVE_FILE | unix.LANDLOCK_ACCESS_FS_REFER |
		unix.LANDLOCK_ACCESS_FS_MAKE_DIR | unix.LANDLOCK_ACCESS_FS_MAKE_REG | unix.LANDLOCK_ACCESS_FS_MAKE_SYM |
		unix.LANDLOCK_ACCESS_FS_MAKE_FIFO
	// fileAccess is all that a rule on something other than a folder may hold.
	fileAccess = unix.LANDLOCK_ACCESS_FS_READ_FILE | unix.LANDLOCK_ACCESS_FS_WRITE_FILE |
		unix.LANDLOCK_ACCESS_FS_TRUNCATE | unix.LANDLOCK_ACCESS_FS_EXECUTE
)

var systemFiles = []string{
	"/etc/ld.so.cache", "/etc/localtime", "/etc/mime.types", "/etc/gitconfig", "/etc/gitattributes",
	"/etc/ssl/openssl.cnf", "/etc/pki/tls/openssl.cnf",
	"/dev/zero", "/dev/random", "/dev/urandom", "/proc/cpuinfo", "/proc/meminfo", "/proc/stat",
}

// networkFiles are for looking up names and checking certificates.
var networkFiles = []string{
	"/etc/resolv.conf", "/etc/hosts", "/etc/host.conf", "/etc/nsswitch.conf", "/etc/gai.conf", "/etc/services",
	"/etc/protocols", "/etc/ssl/certs", "/etc/ssl/cert.pem", "/etc/ssl/ca-bundle.pem", "/etc/ca-certificates",
	"/etc/pki/tls/certs", "/etc/pki/ca-trust",
}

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

func newRuleset(support Support, network bool) (ruleset, error) {
	attr := unix.LandlockRulesetAttr{Handled_access_fs: unix.LANDLOCK_ACCESS_FS_REFER<<1 - 1}
	if support.LandlockABI >= 3 {
		attr.Handled_access_fs |= unix.LANDLOCK_ACCESS_FS_TRUNCATE
	}
	if support.LandlockABI >= 4 && !network {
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

// grant adds the rules, and gives what it opened of the private folder and the write grants, also on failure.
func (r ruleset) grant(grants Grants, private string) (writable descriptors, err error) {
	type group struct {
		paths  []string
		access uint64
		how    unix.OpenHow
		keep   *descriptors
	}
	// A command that may write could swap a granted path or another's private folder for a link, and so widen that run.
	noLinks := unix.OpenHow{Resolve: unix.RESOLVE_NO_SYMLINKS}
	groups := []group{
		{paths: systemFolders(), access: accessRead},
		{paths: systemFiles, access: accessRead & fileAccess},
		{paths: []string{"/dev/null"}, access: accessWrite & fileAccess},
		{paths: []string{private}, access: accessWrite, how: unix.OpenHow{Flags: unix.O_NOFOLLOW | unix.O_DIRECTORY}, keep: &writable},
		{paths: grants.Read, access: accessRead, how: noLinks},
		{paths: grants.Write, access: accessWrite, how: noLinks, keep: &writable},
		{paths: grants.Exec, access: accessExec, how: noLinks},
	}
	if grants.Network {
		groups = append(groups, group{paths: networkFiles, access: accessRead})
	}
	for _, g := range groups {
		for _, path := range g.paths {
			if err := r.allow(path, g.access, g.how, g.keep); err != nil {
				return writable, fmt.Errorf("granting %q: %w", path, err)
			}
		}
	}
	return writable, nil
}

// allow adds a rule, and leaves the path open in keep unless that is nil. A path that this process can't reach needs none.
func (r ruleset) allow(path string, access uint64, how unix.OpenHow, keep *descriptors) error {
	how.Flags |= unix.O_PATH | unix.O_CLOEXEC
	fd, err := unix.Openat2(unix.AT_FDCWD, path, &how)
	switch {
	case errors.Is(err, unix.ENOENT), errors.Is(err, unix.EACCES), errors.Is(err, unix.ENOTDIR):
		return nil
	case errors.Is(err, unix.ELOOP):
		return errors.New("it has become a link since it was granted")
	case err != nil:
		return err
	}
	if keep != nil {
		*keep = append(*keep, fd)
	} else {
		defer unix.Close(fd)
	}
	// Trying is cheaper than asking whether it is a folder.
	if err := r.addRule(fd, access); !errors.Is(err, unix.EINVAL) {
		return err
	}
	return r.addRule(fd, access&fileAccess)
}

func (r ruleset) addRule(fd int, access uint64) error {
	rule := unix.LandlockPathBeneathAttr{Allowed_access: access & r.handled, Parent_fd: int32(fd)}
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
