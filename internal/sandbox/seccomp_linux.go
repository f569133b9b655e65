//go:build linux && (amd64 || arm64)

package sandbox

import (
	"slices"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/mcp-shellguard/shellguard/internal/sandbox/supervisor"
)

const (
	socketTypeMask = 0xf
	setIDBits      = unix.S_ISUID | unix.S_ISGID
	// firstExec, in an argument that execve doesn't use, lets it pass unseen. The guard waits for that call, and so can't
	// answer it. A command that copies the trick only goes without the name of a denial.
	firstExec = 0x5e11_6a4d
	// A child may neither enter a namespace nor become a child of the guard.
	forbiddenCloneFlags = unix.CLONE_NEWNS | unix.CLONE_NEWCGROUP | unix.CLONE_NEWUTS | unix.CLONE_NEWIPC |
		unix.CLONE_NEWUSER | unix.CLONE_NEWPID | unix.CLONE_NEWNET | unix.CLONE_PARENT
)

type filter struct {
	program []unix.SockFilter
	// leaderAt is the instruction whose operand the child replaces with its own process id, or 0.
	leaderAt int
}

// filterOptions are all that a filter depends on.
type filterOptions struct {
	Support
	// network allows every address. With relayed, the supervisor decides, and with hosts it may allow some.
	network, relayed, hosts bool
	// writes is set for a command with write grants, and terminal for one that is handed a terminal.
	writes, terminal bool
	// The supervisor sees every open, every change of a folder's entries, every start of a program, and every lookup.
	opens, entries, programs, lookups bool
}

var builtFilters sync.Map

// seccompFilter gives a copy of the filter, for the child to fill in.
func seccompFilter(options filterOptions) filter {
	built, ok := builtFilters.Load(options)
	if !ok {
		built = buildFilter(options)
		builtFilters.Store(options, built)
	}
	f := built.(filter)
	f.program = slices.Clone(f.program)
	return f
}

// A filterBuilder collects the calls that are always allowed, and a chain of tests for the others.
type filterBuilder struct {
	assembler
	allowed []uint32
	// chain expects the call's number in the accumulator.
	chain                              label
	allow, notPermitted, noAccess, ask label
	filterOptions
}

func (b *filterBuilder) on(verdict label, calls ...uint32) {
	if verdict == b.allow {
		b.allowed = append(b.allowed, calls...)
		return
	}
	b.chain = b.ifAmong(calls, verdict, b.chain)
}

// askIf hands a call to the supervisor where that is wanted and there is one.
func (b *filterBuilder) askIf(wanted bool, otherwise label) label {
	if wanted && b.supervised {
		return b.ask
	}
	return otherwise
}

func (b *filterBuilder) ifSet(arg, bits uint32, then, otherwise label) label {
	if then == otherwise {
		return then
	}
	return b.loadArg(arg, b.branch(unix.BPF_JSET, bits, then, otherwise))
}

func buildFilter(options filterOptions) filter {
	b := &filterBuilder{assembler: assembler{returns: map[uint32]label{}}, allowed: slices.Concat(allowedCalls, legacyAllowedCalls), filterOptions: options}
	b.allow, b.notPermitted, b.noAccess = b.finish(unix.SECCOMP_RET_ALLOW), b.refuse(unix.EPERM), b.refuse(unix.EACCES)
	b.ask = b.finish(unix.SECCOMP_RET_USER_NOTIF)
	// ENOSYS has a program fall back, as from clone3 to clone and from io_uring to epoll.
	b.chain = b.refuse(unix.ENOSYS)
	b.socketRules()
	b.processRules()
	leader := b.signalRules()
	b.descriptorRules()
	b.pathRules()
	b.openRules()

	byNumber := b.load(offsetNumber, b.ifInBitmap(b.allowed, b.allow, b.load(offsetNumber, b.chain)))
	// Another architecture's calls have other numbers.
	b.load(offsetArch, b.branch(unix.BPF_JEQ, auditArch, byNumber, b.finish(unix.SECCOMP_RET_KILL_PROCESS)))
	f := filter{program: b.program()}
	if leader != 0 {
		f.leaderAt = b.index(leader)
	}
	return f
}

func (b *filterBuilder) descriptorRules() {
	ioctls, other := harmlessIoctls, b.refuse(unix.ENOTTY)
	asked := []uint32{unix.TIOCGPTPEER}
	if settings := supervisor.TerminalSettings(); b.terminal {
		asked = append(asked, settings...)
	} else {
		ioctls = slices.Concat(ioctls, settings)
	}
	if b.network || b.hosts {
		ioctls = slices.Concat(ioctls, interfaceIoctls)
	}
	if b.takesDescriptors {
		other = b.ifAmong(asked, b.ask, other)
		b.on(b.allow, watcherCalls...)
		b.on(b.ask, unix.SYS_INOTIFY_ADD_WATCH)
	}
	b.on(b.ifArg(1, allBits, ioctls, b.allow, other), unix.SYS_IOCTL)
	// An owner is sent signals, and a lease stalls others who open the file.
	reachesOthers := []uint32{unix.F_SETOWN, unix.F_SETOWN_EX, unix.F_SETSIG, unix.F_SETLEASE}
	b.on(b.ifArg(1, allBits, reachesOthers, b.notPermitted, b.allow), unix.SYS_FCNTL)
}

func (b *filterBuilder) pathRules() {
	b.on(b.refuse(unix.EOPNOTSUPP), attributeCalls...)
	b.on(b.askIf(true, b.notPermitted), supervisor.Calls(supervisor.Metadata)...)
	b.on(b.askIf(b.entries, b.allow), supervisor.Calls(supervisor.Entries)...)
	b.on(b.askIf(true, b.allow), supervisor.Calls(supervisor.Links)...)
	b.on(b.askIf(b.opens, b.allow), supervisor.Calls(supervisor.Moves)...)
	lookup := b.askIf(b.lookups, b.allow)
	b.on(lookup, supervisor.Calls(supervisor.Lookups)...)
	// That flag is how fstat is spelled.
	b.on(b.ifSet(3, unix.AT_EMPTY_PATH, b.allow, lookup), unix.SYS_NEWFSTATAT)
	b.on(b.ifSet(2, unix.AT_EMPTY_PATH, b.allow, lookup), unix.SYS_STATX)
	start := b.allow
	if b.programs {
		start = b.ifArg(3, allBits, []uint32{firstExec}, b.allow, b.ask)
	}
	b.on(start, unix.SYS_EXECVE)
}

func (b *filterBuilder) openRules() {
	checksTruncation := b.LandlockABI >= 3
	if checksTruncation {
		b.on(b.askIf(b.entries, b.allow), unix.SYS_TRUNCATE)
	} else {
		b.on(b.noAccess, unix.SYS_TRUNCATE)
	}
	// A filter can't see openat2's flags and mode.
	if checksTruncation && !b.writes && !b.opens {
		b.on(b.allow, unix.SYS_OPENAT2)
	}
	// Without write grants, a new file is out of others' reach in the private folder, whatever its mode.
	ifPlainMode := func(modeArg uint32, then label) label {
		if !b.writes {
			return then
		}
		return b.ifSet(modeArg, setIDBits, b.notPermitted, then)
	}
	// Opens for writing are few, and among them are /dev/stderr and terminals, which only the supervisor can open.
	writing := b.askIf(true, b.allow)
	for call, modeArg := range creatCalls {
		b.on(ifPlainMode(modeArg, writing), call)
	}
	for call, modeArg := range nodeCalls {
		b.on(ifPlainMode(modeArg, b.askIf(b.entries, b.allow)), call)
	}
	for call, flagsArg := range openCalls {
		verdict := b.ifSet(flagsArg, supervisor.Writing, writing, b.askIf(b.opens, b.allow))
		const creates = unix.O_CREAT | unix.O_TMPFILE&^unix.O_DIRECTORY
		verdict = b.ifSet(flagsArg, creates, ifPlainMode(flagsArg+1, verdict), verdict)
		if !checksTruncation {
			// What is opened for writing has been checked for that.
			notWriting := []uint32{unix.O_TRUNC | unix.O_RDONLY, unix.O_TRUNC | unix.O_ACCMODE}
			verdict = b.ifArg(flagsArg, unix.O_TRUNC|unix.O_ACCMODE, notWriting, b.noAccess, verdict)
		}
		b.on(verdict, call)
	}
}

func (b *filterBuilder) processRules() {
	b.on(b.ifSet(0, forbiddenCloneFlags, b.notPermitted, b.allow), unix.SYS_CLONE)
	// Zero is the caller itself. The supervisor knows which other ids are the command's.
	zero, byID := []uint32{0}, b.askIf(true, b.notPermitted)
	b.on(b.ifArg(0, allBits, zero, b.allow, byID), unix.SYS_PRLIMIT64, unix.SYS_SCHED_SETAFFINITY,
		unix.SYS_SCHED_SETSCHEDULER, unix.SYS_SCHED_SETPARAM, unix.SYS_SCHED_SETATTR)
	process := b.ifArg(1, allBits, zero, b.allow, byID)
	const ioPriorityOfProcess = 1
	b.on(b.ifArg(0, allBits, []uint32{unix.PRIO_PROCESS}, process, b.notPermitted), unix.SYS_SETPRIORITY)
	b.on(b.ifArg(0, allBits, []uint32{ioPriorityOfProcess}, process, b.notPermitted), unix.SYS_IOPRIO_SET)
	if b.opens || b.writes && b.supervised {
		b.on(b.ifArg(0, allBits, []uint32{uint32(unix.SIGCHLD)}, b.ask, b.allow), unix.SYS_RT_SIGACTION)
	} else {
		b.on(b.allow, unix.SYS_RT_SIGACTION)
	}
	// With nobody to keep a record of groups, success with no effect keeps every process in the one that is killed.
	// Failure would break Python's start_new_session and Node's detached.
	b.on(b.askIf(true, b.refuse(0)), unix.SYS_SETSID, unix.SYS_SETPGID)
}

func (b *filterBuilder) socketRules() {
	// A datagram socket could send to any named one.
	connected := b.ifArg(1, socketTypeMask, []uint32{unix.SOCK_STREAM, unix.SOCK_SEQPACKET}, b.allow, b.noAccess)
	local := b.ifArg(0, allBits, []uint32{unix.AF_UNIX}, connected, b.noAccess)
	b.on(local, unix.SYS_SOCKETPAIR)

	family := b.noAccess
	switch {
	case b.takesDescriptors:
		family = local
		b.on(b.ask, unix.SYS_CONNECT, unix.SYS_BIND)
		// Listening binds an unbound TCP socket.
		b.on(b.askIf(b.relayed, b.allow), unix.SYS_LISTEN)
	case b.network:
		// There is no unbound unix socket to misuse these on, but for a pair's ends, which are connected for good.
		b.on(b.allow, unix.SYS_CONNECT, unix.SYS_BIND, unix.SYS_LISTEN)
	}
	if b.network || b.hosts {
		routes := b.ifArg(2, allBits, []uint32{unix.NETLINK_ROUTE}, b.allow, b.noAccess)
		family = b.ifArg(0, allBits, []uint32{unix.AF_NETLINK}, routes, family)
	}
	if b.network || b.relayed {
		kind := b.ifArg(1, socketTypeMask, []uint32{unix.SOCK_STREAM}, b.allow,
			b.ifAmong([]uint32{unix.SOCK_DGRAM}, b.askIf(b.relayed, b.allow), b.noAccess))
		protocol := b.ifArg(2, allBits, []uint32{0, unix.IPPROTO_TCP, unix.IPPROTO_UDP}, kind, b.noAccess)
		family = b.ifArg(0, allBits, []uint32{unix.AF_INET, unix.AF_INET6}, protocol, family)
	}
	b.on(family, unix.SYS_SOCKET)

	if !b.relayed {
		b.on(b.allow, unix.SYS_SENDTO, unix.SYS_SENDMSG, unix.SYS_SENDMMSG, unix.SYS_SETSOCKOPT)
		return
	}
	// That flag connects as it sends.
	unsupported := b.refuse(unix.EOPNOTSUPP)
	b.on(b.ifSet(3, unix.MSG_FASTOPEN, unsupported, b.allow), unix.SYS_SENDTO, unix.SYS_SENDMMSG)
	b.on(b.ifSet(2, unix.MSG_FASTOPEN, unsupported, b.allow), unix.SYS_SENDMSG)
	// A source route would send packets to another address first. glibc's resolver insists on RECVERR, which the
	// stand-in for a datagram socket doesn't know.
	option := func(level uint32, refused []uint32, ignored uint32, otherwise label) label {
		name := b.ifArg(2, allBits, refused, b.notPermitted, b.ifAmong([]uint32{ignored}, b.refuse(0), b.allow))
		return b.ifArg(1, allBits, []uint32{level}, name, otherwise)
	}
	v6 := option(unix.SOL_IPV6, []uint32{unix.IPV6_2292RTHDR, unix.IPV6_2292PKTOPTIONS, unix.IPV6_RTHDR}, unix.IPV6_RECVERR, b.allow)
	b.on(option(unix.SOL_IP, []uint32{unix.IP_OPTIONS}, unix.IP_RECVERR, v6), unix.SYS_SETSOCKOPT)
}

// signalRules gives the instruction that loads the first process's id, if it needs one.
func (b *filterBuilder) signalRules() (leader label) {
	directed := []uint32{unix.SYS_TKILL, unix.SYS_TGKILL, unix.SYS_RT_SIGQUEUEINFO, unix.SYS_RT_TGSIGQUEUEINFO}
	if b.scopesSignals() {
		b.allowed = slices.Concat(b.allowed, directed, []uint32{unix.SYS_KILL, unix.SYS_PIDFD_SEND_SIGNAL})
		return 0
	}
	// The first process and its group are the only targets that a filter can know to be inside the sandbox.
	const equalsLeader = unix.BPF_JEQ | unix.BPF_X
	other := b.askIf(true, b.notPermitted)
	group := b.do(unix.BPF_ALU|unix.BPF_NEG, 0, b.branch(equalsLeader, 0, b.allow, other))
	target := b.loadArg(0, b.branch(unix.BPF_JEQ, 0, b.allow, b.branch(equalsLeader, 0, b.allow, group)))
	leader = b.do(unix.BPF_LDX|unix.BPF_IMM, 0, target)
	b.on(leader, directed...)
	// Signal 0 only asks whether a process exists.
	b.on(b.ifArg(1, allBits, []uint32{0}, b.allow, leader), unix.SYS_KILL)
	return leader
}
