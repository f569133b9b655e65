//go:build linux && (amd64 || arm64)

package supervisor

import (
	"maps"
	"slices"

	"golang.org/x/sys/unix"
)

// A Kind is a set of calls that the filter hands over together.
type Kind int

// The kinds.
const (
	// Metadata calls change a file's mode, owner or times.
	Metadata Kind = iota
	// Entries calls create, rename and remove, and Links calls are those of them that a named semaphore needs.
	Entries
	Links
	// Moves calls change what a relative path means.
	Moves
	// Lookups calls only ask about a path.
	Lookups
	// singly are handed over by rules of their own.
	singly
)

type callTable map[uint32]handler

// Calls gives the numbers of a kind's calls.
func Calls(kind Kind) []uint32 {
	return slices.AppendSeq(slices.Collect(maps.Keys(calls[kind])), maps.Keys(legacyCalls[kind]))
}

var handlers = callTable{}

func init() {
	for kind := range singly + 1 {
		maps.Copy(handlers, calls[kind])
		maps.Copy(handlers, legacyCalls[kind])
	}
}

// at is the file that a descriptor and a path name, from the argument with this index on.
func (c *call) at(index int) fileName { return byPathAt(c.args[index], c.args[index+1], 0) }

// path is the file that the argument with this index names.
func (c *call) path(index int) fileName { return byPath(c.args[index], 0) }

func lookUpAt(c *call) error    { return c.lookUp(c.at(0)) }
func aimAtFirst(c *call) error  { return c.aimAt(c.args[0]) }
func aimAtSecond(c *call) error { return c.aimAt(c.args[1]) }

var calls = map[Kind]callTable{
	Metadata: {
		unix.SYS_FCHMOD:    func(c *call) error { return c.change(byDescriptor(c.args[0]), setMode(c.args[1])) },
		unix.SYS_FCHMODAT:  func(c *call) error { return c.change(c.at(0), setMode(c.args[2])) },
		unix.SYS_FCHMODAT2: func(c *call) error { return c.change(byPathAt(c.args[0], c.args[1], c.args[3]), setMode(c.args[2])) },
		unix.SYS_FCHOWN:    func(c *call) error { return c.change(byDescriptor(c.args[0]), keepOwner(c.args[1], c.args[2])) },
		unix.SYS_FCHOWNAT: func(c *call) error {
			return c.change(byPathAt(c.args[0], c.args[1], c.args[4]), keepOwner(c.args[2], c.args[3]))
		},
		unix.SYS_UTIMENSAT: func(c *call) error {
			same := func(t [2]unix.Timespec) [2]unix.Timespec { return t }
			return c.change(byOptionalPathAt(c.args[0], c.args[1], c.args[3]), setTimes(c.args[2], same))
		},
	},
	Entries: {
		unix.SYS_MKDIRAT:   func(c *call) error { return c.makeFolder(c.at(0), c.args[2]) },
		unix.SYS_RENAMEAT:  func(c *call) error { return c.rename(c.at(0), c.at(2), 0) },
		unix.SYS_RENAMEAT2: func(c *call) error { return c.rename(c.at(0), c.at(2), c.args[4]) },
		unix.SYS_SYMLINKAT: func(c *call) error { return c.makeSymlink(c.args[0], c.at(1)) },
	},
	Links: {
		unix.SYS_LINKAT:   func(c *call) error { return c.makeLink(c.at(0), c.at(2), c.args[4]) },
		unix.SYS_UNLINKAT: func(c *call) error { return c.remove(c.at(0), c.args[2]) },
	},
	Moves: {
		unix.SYS_CHDIR:  func(c *call) error { return c.changeDirectory(c.path(0)) },
		unix.SYS_FCHDIR: func(c *call) error { return c.changeDirectory(byDescriptor(c.args[0])) },
	},
	Lookups: {unix.SYS_FACCESSAT: lookUpAt, unix.SYS_FACCESSAT2: lookUpAt},
	singly: {
		unix.SYS_OPENAT:            func(c *call) error { return c.open(c.at(0), c.args[2], c.args[3]) },
		unix.SYS_MKNODAT:           func(c *call) error { return c.makeNode(c.at(0), c.args[2]) },
		unix.SYS_TRUNCATE:          (*call).truncate,
		unix.SYS_NEWFSTATAT:        lookUpAt,
		unix.SYS_STATX:             lookUpAt,
		unix.SYS_EXECVE:            func(c *call) error { return c.execute(c.path(0)) },
		unix.SYS_INOTIFY_ADD_WATCH: (*call).addWatch,
		unix.SYS_IOCTL:             (*call).controlTerminal,

		unix.SYS_SOCKET:  (*call).makeDatagramSocket,
		unix.SYS_CONNECT: (*call).connect,
		unix.SYS_BIND:    (*call).bind,
		unix.SYS_LISTEN:  (*call).listen,

		unix.SYS_SETSID:             func(c *call) error { return c.enterGroup(0, 0) },
		unix.SYS_SETPGID:            func(c *call) error { return c.enterGroup(c.args[0], c.args[1]) },
		unix.SYS_RT_SIGACTION:       (*call).catchChildren,
		unix.SYS_KILL:               (*call).signal,
		unix.SYS_TKILL:              (*call).signal,
		unix.SYS_TGKILL:             (*call).signal,
		unix.SYS_RT_SIGQUEUEINFO:    (*call).signal,
		unix.SYS_RT_TGSIGQUEUEINFO:  (*call).signal,
		unix.SYS_PRLIMIT64:          aimAtFirst,
		unix.SYS_SCHED_SETAFFINITY:  aimAtFirst,
		unix.SYS_SCHED_SETSCHEDULER: aimAtFirst,
		unix.SYS_SCHED_SETPARAM:     aimAtFirst,
		unix.SYS_SCHED_SETATTR:      aimAtFirst,
		unix.SYS_SETPRIORITY:        aimAtSecond,
		unix.SYS_IOPRIO_SET:         aimAtSecond,
	},
}
