//go:build linux && (amd64 || arm64)

package sandbox

import (
	"runtime"
	"strconv"
	"strings"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Landlock doesn't check changes to a file's mode, owner or times, and seccomp can't see a path. So the filter of a
// command with write grants hands those calls to this process, which opens the file, checks where that descriptor lies
// and changes the file through it. The kernel never goes on with the command's own call, whose path or links could have
// been swapped by then.

// A change is a decoded call of one of the metadataCalls.
type change struct {
	file fileName
	edit edit
}

// An edit reads what it needs from the caller's memory and changes an open file.
type edit func(from *caller, fd int, file *unix.Stat_t) error

const setIDBits = unix.S_ISUID | unix.S_ISGID

func (p *process) changeMetadata(r *request, c change) error {
	from, err := openCaller(p.listener, r)
	if err != nil {
		return err
	}
	defer from.held.close()
	return withoutCapabilities(func() error {
		fd, err := from.open(c.file)
		if err != nil {
			return err
		}
		var file unix.Stat_t
		if err := unix.Fstat(fd, &file); err != nil {
			return err
		}
		if !p.mayChange(fd, &file) {
			return unix.EPERM
		}
		return c.edit(from, fd, &file)
	})
}

// mayChange reports whether an open file is, or lies below, one that Landlock lets the command write.
func (p *process) mayChange(fd int, file *unix.Stat_t) bool {
	switch file.Mode & unix.S_IFMT {
	case unix.S_IFREG, unix.S_IFDIR, unix.S_IFLNK, unix.S_IFIFO:
	default:
		return false // the mode of a device or a socket says who may use what is behind it
	}
	path := currentPath(fd)
	for _, writable := range p.writable {
		var granted unix.Stat_t
		if unix.Fstat(writable, &granted) != nil || granted.Nlink == 0 {
			continue
		}
		// As for Landlock, a grant is the folder that was opened at the start, wherever that is now.
		folder := currentPath(writable)
		if folder != "" && (path == folder || strings.HasPrefix(path, strings.TrimSuffix(folder, "/")+"/")) {
			return true
		}
	}
	return false
}

func ownDescriptor(fd int) string { return "/proc/self/fd/" + strconv.Itoa(fd) }

// currentPath is where the kernel says that an open file lies, or "".
func currentPath(fd int) string {
	var path [unix.PathMax]byte
	n, err := unix.Readlink(ownDescriptor(fd), path[:])
	if err != nil || n == len(path) {
		return ""
	}
	return string(path[:n])
}

// withoutCapabilities runs do with the command's privileges, which are this process's ids and no capability.
func withoutCapabilities(do func() error) error {
	header := unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}
	var held [2]unix.CapUserData
	// Capabilities belong to a thread.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	if err := unix.Capget(&header, &held[0]); err != nil {
		return err
	}
	if lowered := held; held[0].Effective|held[1].Effective != 0 {
		lowered[0].Effective, lowered[1].Effective = 0, 0
		if err := unix.Capset(&header, &lowered[0]); err != nil {
			return err
		}
		defer func() {
			if unix.Capset(&header, &held[0]) != nil {
				runtime.LockOSThread() // keeps other goroutines off this thread
			}
		}()
	}
	return do()
}

func setMode(mode uint64) edit {
	return func(_ *caller, fd int, file *unix.Stat_t) error {
		switch kind := file.Mode & unix.S_IFMT; {
		case kind == unix.S_IFLNK:
			return unix.EOPNOTSUPP
		case kind != unix.S_IFDIR && mode&setIDBits != 0:
			return unix.EPERM
		}
		// fchmod takes no O_PATH descriptor, and fchmodat2 needs Linux 6.6.
		return unix.Chmod(ownDescriptor(fd), uint32(mode&0o7777))
	}
}

// keepOwner lets pass what cp -p and tar do to a file that already has the right owner.
func keepOwner(user, group uint64) edit {
	keeps := func(id uint64, current uint32) bool { return int32(id) == -1 || uint32(id) == current }
	return func(_ *caller, _ int, file *unix.Stat_t) error {
		if keeps(user, file.Uid) && keeps(group, file.Gid) {
			return nil
		}
		return unix.EPERM
	}
}

// setTimes takes the address of the two times, or 0 for now, and what turns the call's layout of them into utimensat's.
func setTimes[T any](address uint64, convert func(T) [2]unix.Timespec) edit {
	return func(from *caller, fd int, _ *unix.Stat_t) error {
		times := [2]unix.Timespec{{Nsec: unix.UTIME_NOW}, {Nsec: unix.UTIME_NOW}}
		if address != 0 {
			var given T
			bytes := unsafe.Slice((*byte)(unsafe.Pointer(&given)), unsafe.Sizeof(given))
			if len(from.read(address, bytes)) != len(bytes) {
				return unix.EFAULT
			}
			times = convert(given)
		}
		return unix.UtimesNanoAt(fd, "", times[:], unix.AT_EMPTY_PATH)
	}
}
