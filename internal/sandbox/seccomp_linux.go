//go:build linux && (amd64 || arm64)

package sandbox

import (
	"maps"
	"slices"
	"sync"

	"golang.org/x/sys/unix"
)

const (
	socketTypeMask = 0xf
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
	network bool
	// writes is set for a command with write grants, and changesMetadata where this process can then be asked to
	// change modes and times for it.
	writes, changesMetadata bool
}

func (o filterOptions) needsListener() bool { return o.judgesSignals || o.changesMetadata }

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
	chain                         label
	allow, notPermitted, noAccess label
}

func (b *filterBuilder) on(verdict label, calls ...uint32) {
	if verdict == b.allow {
		b.allowed = append(b.allowed, calls...)
		return
	}
	b.chain = b.ifAmong(calls, verdict, b.chain)
}

func buildFilter(options filterOptions) filter {
	b := &filterBuilder{assembler: assembler{returns: map[uint32]label{}}, allowed: slices.Concat(allowedCalls, legacyAllowedCalls)}
	b.allow, b.notPermitted, b.noAccess = b.finish(unix.SECCOMP_RET_ALLOW), b.refuse(unix.EPERM), b.refuse(unix.EACCES)
	// ENOSYS has a program fall back, as from clone3 to clone and from io_uring to epoll.
	b.chain = b.refuse(unix.ENOSYS)
	b.socketRules(options.network)
	b.processRules()
	leader := b.signalRules(options.Support)
	b.fileRules(options)
	b.openRules(options)

	byNumber := b.load(offsetNumber, b.ifInBitmap(b.allowed, b.allow, b.load(offsetNumber, b.chain)))
	// Another architecture's calls have other numbers.
	b.load(offsetArch, b.branch(unix.BPF_JEQ, auditArch, byNumber, b.finish(unix.SECCOMP_RET_KILL_PROCESS)))
	f := filter{program: b.program()}
	if leader != 0 {
		f.leaderAt = b.index(leader)
	}
	return f
}

func (b *filterBuilder) fileRules(options filterOptions) {
	metadata := b.notPermitted
	if options.changesMetadata {
		metadata = b.finish(unix.SECCOMP_RET_USER_NOTIF)
	}
	b.on(metadata, slices.Collect(maps.Keys(metadataCalls))...)
	b.on(b.refuse(unix.EOPNOTSUPP), attributeCalls...)
	b.on(b.ifArg(1, allBits, harmlessIoctls, b.allow, b.refuse(unix.ENOTTY)), unix.SYS_IOCTL)
	// An owner is sent signals, and a lease stalls others who open the file.
	reachesOthers := []uint32{unix.F_SETOWN, unix.F_SETOWN_EX, unix.F_SETSIG, unix.F_SETLEASE}
	b.on(b.ifArg(1, allBits, reachesOthers, b.notPermitted, b.allow), unix.SYS_FCNTL)
}

func (b *filterBuilder) openRules(options filterOptions) {
	checksTruncation := options.LandlockABI >= 3
	if checksTruncation {
		b.allowed = append(b.allowed, unix.SYS_TRUNCATE)
	} else {
		b.on(b.noAccess, unix.SYS_TRUNCATE)
	}
	// A filter can't see openat2's flags and mode.
	if checksTruncation && !options.writes {
		b.allowed = append(b.allowed, unix.SYS_OPENAT2)
	}
	// Without write grants, a new file is out of others' reach in the private folder, whatever its mode.
	ifPlainMode := func(modeArg uint32) label {
		if !options.writes {
			return b.allow
		}
		return b.loadArg(modeArg, b.branch(unix.BPF_JSET, setIDBits, b.notPermitted, b.allow))
	}
	for call, modeArg := range creatingCalls {
		b.on(ifPlainMode(modeArg), call)
	}
	for call, flagsArg := range openCalls {
		verdict := ifPlainMode(flagsArg + 1)
		if options.writes {
			const creates = unix.O_CREAT | unix.O_TMPFILE&^unix.O_DIRECTORY
			verdict = b.loadArg(flagsArg, b.branch(unix.BPF_JSET, creates, verdict, b.allow))
		}
		if !checksTruncation {
			// What is opened for writing has been checked for that.
			notWriting := []uint32{unix.O_TRUNC | unix.O_RDONLY, unix.O_TRUNC | unix.O_ACCMODE}
			verdict = b.ifArg(flagsArg, unix.O_TRUNC|unix.O_ACCMODE, notWriting, b.noAccess, verdict)
		}
		b.on(verdict, call)
	}
}

func (b *filterBuilder) processRules() {
	zero := []uint32{0}
	b.on(b.loadArg(0, b.branch(unix.BPF_JSET, forbiddenCloneFlags, b.notPermitted, b.allow)), unix.SYS_CLONE)
	b.on(b.ifArg(0, allBits, zero, b.allow, b.notPermitted), unix.SYS_PRLIMIT64, unix.SYS_SCHED_SETAFFINITY)
	itself := b.ifArg(1, allBits, zero, b.allow, b.notPermitted)
	b.on(b.ifArg(0, allBits, []uint32{unix.PRIO_PROCESS}, itself, b.notPermitted), unix.SYS_SETPRIORITY)
	// Success with no effect keeps every process in the group that is killed. Failure would break Python's
	// start_new_session and Node's detached.
	b.on(b.refuse(0), unix.SYS_SETSID, unix.SYS_SETPGID)
}

func (b *filterBuilder) socketRules(network bool) {
	// A datagram pair could still send to any named socket.
	connected := b.ifArg(1, socketTypeMask, []uint32{unix.SOCK_STREAM, unix.SOCK_SEQPACKET}, b.allow, b.noAccess)
	b.on(b.ifArg(0, allBits, []uint32{unix.AF_UNIX}, connected, b.noAccess), unix.SYS_SOCKETPAIR)
	if !network {
		b.on(b.noAccess, unix.SYS_SOCKET)
		return
	}
	b.allowed = append(b.allowed, networkCalls...)
	protocol := b.ifArg(2, allBits, []uint32{0, unix.IPPROTO_TCP, unix.IPPROTO_UDP}, b.allow, b.refuse(unix.EPROTONOSUPPORT))
	kind := b.ifArg(1, socketTypeMask, []uint32{unix.SOCK_STREAM, unix.SOCK_DGRAM}, protocol, b.noAccess)
	b.on(b.ifArg(0, allBits, []uint32{unix.AF_INET, unix.AF_INET6}, kind, b.noAccess), unix.SYS_SOCKET)
}

// signalRules gives the instruction that loads the first process's id, if it needs one.
func (b *filterBuilder) signalRules(support Support) (leader label) {
	directed := []uint32{unix.SYS_TKILL, unix.SYS_TGKILL, unix.SYS_RT_SIGQUEUEINFO, unix.SYS_RT_TGSIGQUEUEINFO}
	if support.scopesSignals() {
		b.allowed = slices.Concat(b.allowed, directed, []uint32{unix.SYS_KILL, unix.SYS_PIDFD_SEND_SIGNAL})
		return 0
	}
	// The first process and its group are the only targets that a filter can know to be inside the sandbox.
	const equalsLeader = unix.BPF_JEQ | unix.BPF_X
	other := b.notPermitted
	if support.judgesSignals {
		other = b.finish(unix.SECCOMP_RET_USER_NOTIF)
	}
	group := b.do(unix.BPF_ALU|unix.BPF_NEG, 0, b.branch(equalsLeader, 0, b.allow, other))
	target := b.loadArg(0, b.branch(unix.BPF_JEQ, 0, b.allow, b.branch(equalsLeader, 0, b.allow, group)))
	leader = b.do(unix.BPF_LDX|unix.BPF_IMM, 0, target)
	b.on(leader, directed...)
	// Signal 0 only asks whether a process exists.
	b.on(b.ifArg(1, allBits, []uint32{0}, b.allow, leader), unix.SYS_KILL)
	return leader
}
