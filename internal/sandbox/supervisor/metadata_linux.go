//go:build linux && (amd64 || arm64)

package supervisor

import (
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/mcp-shellguard/shellguard/internal/sandbox/access"
)

// An edit reads what it needs from the caller's memory and changes an open file.
type edit func(*call, *place) error

// change sets a mode, an owner or times. Landlock doesn't check these, so the command's own call never goes on.
func (c *call) change(name fileName, do edit) error {
	p, err := c.locateFile(name)
	if err != nil {
		return err
	}
	// The mode of a device or of another's socket says who may use what is behind it.
	if !movable(p) && !c.isOwnSocket(p) {
		return unix.EPERM
	}
	if verdict := c.Paths.MayChangeMode(p.path); !verdict.Allowed() {
		c.refuseFile("write", p.path, p.path, verdict)
		return unix.EPERM
	}
	if !c.mayActOn(p, access.Write) {
		return unix.EPERM
	}
	return do(c, p)
}

func setMode(mode uint64) edit {
	return func(c *call, p *place) error {
		switch kind := p.kind(); {
		case kind == unix.S_IFLNK:
			return unix.EOPNOTSUPP
		case kind != unix.S_IFDIR && mode&setIDBits != 0:
			return unix.EPERM
		case p.path == c.Private && mode&0o077 != 0:
			return unix.EPERM // what is in it is out of others' reach, whatever its mode
		}
		// fchmod takes no O_PATH descriptor, and fchmodat2 needs Linux 6.6.
		return unix.Chmod(ownDescriptor(p.file), uint32(mode&0o7777))
	}
}

// keepOwner lets pass what cp -p and tar do to a file that already has the right owner.
func keepOwner(user, group uint64) edit {
	keeps := func(id uint64, current uint32) bool { return int32(id) == -1 || uint32(id) == current }
	return func(_ *call, p *place) error {
		if keeps(user, p.info.Uid) && keeps(group, p.info.Gid) {
			return nil
		}
		return unix.EPERM
	}
}

// setTimes takes the address of the two times, or 0 for now, and what turns the call's layout of them into utimensat's.
func setTimes[T any](address uint64, convert func(T) [2]unix.Timespec) edit {
	return func(c *call, p *place) error {
		times := [2]unix.Timespec{{Nsec: unix.UTIME_NOW}, {Nsec: unix.UTIME_NOW}}
		if address != 0 {
			var given T
			bytes := unsafe.Slice((*byte)(unsafe.Pointer(&given)), unsafe.Sizeof(given))
			if err := c.readWhole(address, bytes); err != nil {
				return err
			}
			times = convert(given)
		}
		return unix.UtimesNanoAt(p.file, "", times[:], unix.AT_EMPTY_PATH)
	}
}
