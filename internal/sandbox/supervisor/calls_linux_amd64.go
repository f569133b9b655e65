package supervisor

import "golang.org/x/sys/unix"

func seconds(t unix.Utimbuf) [2]unix.Timespec {
	return [2]unix.Timespec{{Sec: t.Actime}, {Sec: t.Modtime}}
}

func microseconds(t [2]unix.Timeval) [2]unix.Timespec {
	return [2]unix.Timespec{{Sec: t[0].Sec, Nsec: t[0].Usec * 1000}, {Sec: t[1].Sec, Nsec: t[1].Usec * 1000}}
}

func lookUpPath(c *call) error { return c.lookUp(c.path(0)) }

// legacyCalls are older forms of calls.
var legacyCalls = map[Kind]callTable{
	Metadata: {
		unix.SYS_CHMOD: func(c *call) error { return c.change(c.path(0), setMode(c.args[1])) },
		unix.SYS_CHOWN: func(c *call) error { return c.change(c.path(0), keepOwner(c.args[1], c.args[2])) },
		unix.SYS_LCHOWN: func(c *call) error {
			return c.change(byPath(c.args[0], unix.AT_SYMLINK_NOFOLLOW), keepOwner(c.args[1], c.args[2]))
		},
		unix.SYS_UTIME:  func(c *call) error { return c.change(c.path(0), setTimes(c.args[1], seconds)) },
		unix.SYS_UTIMES: func(c *call) error { return c.change(c.path(0), setTimes(c.args[1], microseconds)) },
		unix.SYS_FUTIMESAT: func(c *call) error {
			return c.change(byOptionalPathAt(c.args[0], c.args[1], 0), setTimes(c.args[2], microseconds))
		},
	},
	Entries: {
		unix.SYS_MKDIR:   func(c *call) error { return c.makeFolder(c.path(0), c.args[1]) },
		unix.SYS_RMDIR:   func(c *call) error { return c.remove(c.path(0), unix.AT_REMOVEDIR) },
		unix.SYS_RENAME:  func(c *call) error { return c.rename(c.path(0), c.path(1), 0) },
		unix.SYS_SYMLINK: func(c *call) error { return c.makeSymlink(c.args[0], c.path(1)) },
	},
	Links: {
		unix.SYS_LINK:   func(c *call) error { return c.makeLink(c.path(0), c.path(1), 0) },
		unix.SYS_UNLINK: func(c *call) error { return c.remove(c.path(0), 0) },
	},
	Lookups: {unix.SYS_STAT: lookUpPath, unix.SYS_LSTAT: lookUpPath, unix.SYS_ACCESS: lookUpPath},
	singly: {
		unix.SYS_OPEN:  func(c *call) error { return c.open(c.path(0), c.args[1], c.args[2]) },
		unix.SYS_CREAT: func(c *call) error { return c.open(c.path(0), unix.O_CREAT|unix.O_WRONLY|unix.O_TRUNC, c.args[1]) },
		unix.SYS_MKNOD: func(c *call) error { return c.makeNode(c.path(0), c.args[1]) },
	},
}
