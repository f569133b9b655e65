//go:build linux && (amd64 || arm64)

package supervisor

import (
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/mcp-shellguard/shellguard/internal/sandbox/access"
)

// These calls create, rename and remove. Landlock has no rule for them in a folder that leads to a protected path, or
// in one that was made there since. Whatever the supervisor doesn't do itself goes on, for Landlock to decide.

// mayEdit reports whether the supervisor is to change these entries: all are granted, and Landlock would refuse one.
func (c *call) mayEdit(entries ...*place) bool {
	return !slices.ContainsFunc(entries, func(p *place) bool { return p.folder < 0 }) && c.mayEditPaths(entries...)
}

// movable leaves out sockets and devices, which Landlock lets no command make anywhere.
func movable(p *place) bool {
	return p.file < 0 || slices.Contains([]uint32{unix.S_IFREG, unix.S_IFDIR, unix.S_IFLNK, unix.S_IFIFO}, p.kind())
}

func (c *call) mayEditPaths(entries ...*place) bool {
	c.ruled.forget()
	worst := access.Ruled
	for _, p := range entries {
		if p.path == "" {
			return false
		}
		verdict := c.Paths.JudgeEntry(p.path)
		if !verdict.Allowed() {
			c.refuseFile("write", p.path, filepath.Dir(p.path), verdict)
			return false
		}
		worst = max(worst, verdict)
	}
	return (worst == access.Granted || c.redirected) && c.mayActOn(entries[0], access.Write)
}

func (c *call) locateEntryOf(name fileName) (*place, error) {
	name.flags = unix.AT_SYMLINK_NOFOLLOW
	return c.locate(name)
}

func (c *call) createEntry(name fileName, create func(*place) error) error {
	p, err := c.locateEntryOf(name)
	if err != nil || p.file >= 0 || !c.mayEdit(p) {
		return errProceed
	}
	return create(p)
}

func (c *call) makeFolder(name fileName, mode uint64) error {
	return c.createEntry(name, func(p *place) error {
		if err := unix.Mkdirat(p.folder, p.name, c.newMode(uint32(mode))); err != nil {
			return err
		}
		if c.newMode(uint32(mode))&c.ownUmask() != 0 {
			// The command may have put another folder there by now, but none that it couldn't change.
			if fd, err := c.hold(unix.Openat(p.folder, p.name, unix.O_PATH|unix.O_DIRECTORY|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)); err == nil {
				c.restoreMode(fd, uint32(mode))
			}
		}
		return nil
	})
}

func (c *call) makeNode(name fileName, mode uint64) error {
	kind := uint32(mode) & unix.S_IFMT
	if kind != 0 && kind != unix.S_IFREG && kind != unix.S_IFIFO {
		return errProceed
	}
	return c.createEntry(name, func(p *place) error {
		return unix.Mknodat(p.folder, p.name+p.slash, kind|c.newMode(uint32(mode)), 0)
	})
}

func (c *call) makeSymlink(target uint64, name fileName) error {
	text, err := c.readPath(target)
	if err != nil {
		return errProceed
	}
	return c.createEntry(name, func(p *place) error { return unix.Symlinkat(text, p.folder, p.name+p.slash) })
}

// makeLink needs the right to change the file where it is, or its new name would be a way round that.
func (c *call) makeLink(from, to fileName, flags uint64) error {
	if uint32(flags)&^unix.AT_SYMLINK_FOLLOW != 0 {
		return errProceed
	}
	if flags&unix.AT_SYMLINK_FOLLOW == 0 {
		from.flags = unix.AT_SYMLINK_NOFOLLOW
	}
	source, err := c.locateFile(from)
	if err != nil {
		return errProceed
	}
	target, err := c.locateEntryOf(to)
	switch {
	case err == nil && target.file >= 0:
		return unix.EEXIST
	case err != nil || target.folder < 0 || !movable(source) || !c.mayEditPaths(source, target):
		return errProceed
	}
	return unix.Linkat(unix.AT_FDCWD, ownDescriptor(source.file), target.folder, target.name+target.slash, unix.AT_SYMLINK_FOLLOW)
}

func (c *call) remove(name fileName, flags uint64) error {
	p, err := c.locateEntryOf(name)
	switch {
	case err != nil || p.file < 0:
		return errProceed
	case c.keepsHome(p):
		return unix.EACCES
	case !c.mayEdit(p):
		return errProceed
	}
	return unix.Unlinkat(p.folder, p.name+p.slash, int(int32(flags)))
}

func (c *call) rename(from, to fileName, flags uint64) error {
	source, err := c.locateEntryOf(from)
	if err != nil || source.file < 0 || uint32(flags)&^(unix.RENAME_NOREPLACE|unix.RENAME_EXCHANGE) != 0 {
		return errProceed
	}
	target, err := c.locateEntryOf(to)
	switch {
	case err != nil || !movable(source) || flags&unix.RENAME_EXCHANGE != 0 && !movable(target):
		return errProceed
	case c.keepsHome(source) || c.keepsHome(target):
		return unix.EACCES
	case !c.mayEdit(source, target):
		// Landlock may say EXDEV, at which mv would copy the tree and then remove what it can of it.
		if source.path != "" && c.Paths.JudgeEntry(source.path) >= access.Protected {
			return unix.EACCES
		}
		return errProceed
	}
	return unix.Renameat2(source.folder, source.name+source.slash, target.folder, target.name+target.slash, uint(uint32(flags)))
}

// keepsHome refuses to replace the link to a file of the real home, which would seem to have saved it.
func (c *call) keepsHome(p *place) bool {
	original, isLink := c.Home.link(p.path)
	if isLink {
		c.refuseFile("write", original, filepath.Dir(original), access.Ungranted)
	}
	return isLink
}

func (c *call) truncate() error {
	p, err := c.locateFile(byPath(c.args[0], 0))
	if err != nil || p.kind() != unix.S_IFREG {
		return errProceed
	}
	verdict := c.Paths.Judge(p.path, access.Write)
	if !verdict.Allowed() {
		c.refuseFile("write", p.path, p.path, verdict)
	}
	if verdict != access.Granted || !c.mayActOn(p, access.Write) {
		return errProceed
	}
	return unix.Truncate(ownDescriptor(p.file), int64(c.args[1]))
}
