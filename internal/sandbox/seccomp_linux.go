//go:build linux && (amd64 || arm64)

package sandbox

import (
	"slices"
	"sync"

	"golang.org/x/sys/unix"
)

// allowedCalls act on the process itself, on what it has open, or on paths that Landlock checks.
var allowedCalls = []uint32{
	// Descriptors
	unix.SYS_READ, unix.SYS_WRITE, unix.SYS_READV, unix.SYS_WRITEV, unix.SYS_PREAD64, unix.SYS_PWRITE64,
	unix.SYS_PREADV, unix.SYS_PWRITEV, unix.SYS_PREADV2, unix.SYS_PWRITEV2, unix.SYS_LSEEK, unix.SYS_CLOSE,
	unix.SYS_CLOSE_RANGE, unix.SYS_DUP, unix.SYS_DUP3, unix.SYS_PIPE2, unix.SYS_FLOCK, unix.SYS_FSYNC,
	unix.SYS_FDATASYNC, unix.SYS_SYNC_FILE_RANGE, unix.SYS_FTRUNCATE, unix.SYS_FALLOCATE, unix.SYS_FADVISE64,
	unix.SYS_READAHEAD, unix.SYS_SENDFILE, unix.SYS_SPLICE, unix.SYS_TEE, unix.SYS_COPY_FILE_RANGE,
	unix.SYS_GETDENTS64, unix.SYS_FSTAT, unix.SYS_FSTATFS, unix.SYS_FCHDIR,
	// Paths
	unix.SYS_OPENAT, unix.SYS_OPENAT2, unix.SYS_TRUNCATE, unix.SYS_NEWFSTATAT, unix.SYS_STATX, unix.SYS_STATFS,
	unix.SYS_FACCESSAT, unix.SYS_FACCESSAT2, unix.SYS_READLINKAT, unix.SYS_GETCWD, unix.SYS_CHDIR,
	unix.SYS_MKDIRAT, unix.SYS_MKNODAT, unix.SYS_UNLINKAT, unix.SYS_RENAMEAT, unix.SYS_RENAMEAT2, unix.SYS_LINKAT,
	unix.SYS_SYMLINKAT, unix.SYS_UMASK,
	// Waiting
	unix.SYS_PPOLL, unix.SYS_PSELECT6, unix.SYS_EPOLL_CREATE1, unix.SYS_EPOLL_CTL, unix.SYS_EPOLL_PWAIT,
	unix.SYS_EPOLL_PWAIT2, unix.SYS_EVENTFD2, unix.SYS_SIGNALFD4, unix.SYS_FUTEX, unix.SYS_FUTEX_WAITV,
	unix.SYS_SET_ROBUST_LIST, unix.SYS_RESTART_SYSCALL, unix.SYS_SCHED_YIELD,
	// Memory
	unix.SYS_BRK, unix.SYS_MMAP, unix.SYS_MUNMAP, unix.SYS_MREMAP, unix.SYS_MPROTECT, unix.SYS_MADVISE,
	unix.SYS_MSYNC, unix.SYS_MINCORE, unix.SYS_MLOCK, unix.SYS_MUNLOCK, unix.SYS_MLOCK2, unix.SYS_MLOCKALL,
	unix.SYS_MUNLOCKALL, unix.SYS_MEMBARRIER, unix.SYS_PKEY_MPROTECT, unix.SYS_PKEY_ALLOC, unix.SYS_PKEY_FREE,
	unix.SYS_MSEAL, unix.SYS_MAP_SHADOW_STACK,
	// Time
	unix.SYS_CLOCK_GETTIME, unix.SYS_CLOCK_GETRES, unix.SYS_CLOCK_NANOSLEEP, unix.SYS_NANOSLEEP,
	unix.SYS_GETTIMEOFDAY, unix.SYS_GETITIMER, unix.SYS_SETITIMER, unix.SYS_TIMES, unix.SYS_TIMER_CREATE,
	unix.SYS_TIMER_SETTIME, unix.SYS_TIMER_GETTIME, unix.SYS_TIMER_GETOVERRUN, unix.SYS_TIMER_DELETE,
	unix.SYS_TIMERFD_CREATE, unix.SYS_TIMERFD_SETTIME, unix.SYS_TIMERFD_GETTIME,
	// Receiving signals
	unix.SYS_RT_SIGACTION, unix.SYS_RT_SIGPROCMASK, unix.SYS_RT_SIGRETURN, unix.SYS_RT_SIGPENDING,
	unix.SYS_RT_SIGTIMEDWAIT, unix.SYS_RT_SIGSUSPEND, unix.SYS_SIGALTSTACK,
	// Processes
	unix.SYS_EXECVE, unix.SYS_EXECVEAT, unix.SYS_EXIT, unix.SYS_EXIT_GROUP, unix.SYS_WAIT4, unix.SYS_WAITID,
	unix.SYS_PIDFD_OPEN, unix.SYS_SET_TID_ADDRESS, unix.SYS_RSEQ, unix.SYS_PRCTL, unix.SYS_GETPID,
	unix.SYS_GETPPID, unix.SYS_GETTID, unix.SYS_GETPGID, unix.SYS_GETSID, unix.SYS_GETRLIMIT, unix.SYS_SETRLIMIT,
	unix.SYS_GETRUSAGE, unix.SYS_GETPRIORITY, unix.SYS_GETCPU, unix.SYS_SCHED_GETAFFINITY, unix.SYS_SCHED_GETPARAM,
	unix.SYS_SCHED_GETSCHEDULER, unix.SYS_SCHED_GETATTR, unix.SYS_SCHED_GET_PRIORITY_MAX,
	unix.SYS_SCHED_GET_PRIORITY_MIN, unix.SYS_SCHED_RR_GET_INTERVAL, unix.SYS_UNAME, unix.SYS_SYSINFO,
	unix.SYS_GETRANDOM,
	// Identity, which without capabilities can't be raised
	unix.SYS_GETUID, unix.SYS_GETEUID, unix.SYS_GETGID, unix.SYS_GETEGID, unix.SYS_GETRESUID, unix.SYS_GETRESGID,
	unix.SYS_GETGROUPS, unix.SYS_SETUID, unix.SYS_SETGID, unix.SYS_SETREUID, unix.SYS_SETREGID, unix.SYS_SETRESUID,
	unix.SYS_SETRESGID, unix.SYS_SETFSUID, unix.SYS_SETFSGID, unix.SYS_CAPGET,
	// Sockets that are already open: Node and asyncio talk to their children and threads over socket pairs.
	unix.SYS_SENDTO, unix.SYS_RECVFROM, unix.SYS_SENDMSG, unix.SYS_RECVMSG, unix.SYS_SENDMMSG, unix.SYS_RECVMMSG,
	unix.SYS_SHUTDOWN, unix.SYS_GETSOCKNAME, unix.SYS_GETPEERNAME, unix.SYS_GETSOCKOPT, unix.SYS_SETSOCKOPT,
}

// metadataCalls change a file's mode, owner or times. Landlock doesn't check them, and seccomp can't see a path.
var metadataCalls = []uint32{
	unix.SYS_FCHMOD, unix.SYS_FCHMODAT, unix.SYS_FCHMODAT2, unix.SYS_FCHOWN, unix.SYS_FCHOWNAT, unix.SYS_UTIMENSAT,
}

// attributeCalls reach extended attributes, access lists among them, which Landlock doesn't check either.
var attributeCalls = []uint32{
	unix.SYS_SETXATTR, unix.SYS_LSETXATTR, unix.SYS_FSETXATTR, unix.SYS_GETXATTR, unix.SYS_LGETXATTR,
	unix.SYS_FGETXATTR, unix.SYS_LISTXATTR, unix.SYS_LLISTXATTR, unix.SYS_FLISTXATTR, unix.SYS_REMOVEXATTR,
	unix.SYS_LREMOVEXATTR, unix.SYS_FREMOVEXATTR,
}

var networkCalls = []uint32{unix.SYS_CONNECT, unix.SYS_BIND, unix.SYS_LISTEN, unix.SYS_ACCEPT, unix.SYS_ACCEPT4}

// harmlessIoctls leave out those that type into a terminal, set a file's flags or choose who gets SIGIO.
var harmlessIoctls = []uint32{
	unix.TCGETS, unix.TCGETS2, unix.TIOCGWINSZ, unix.TIOCGPGRP, unix.TIOCINQ, unix.TIOCOUTQ,
	0x5421, 0x5450, 0x5451, // FIONBIO, FIONCLEX, FIOCLEX
}

const (
	socketTypeMask = 0xf
	// A child may neither enter a namespace nor become a child of the guard.
	forbiddenCloneFlags = unix.CLONE_NEWNS | unix.CLONE_NEWCGROUP | unix.CLONE_NEWUTS | unix.CLONE_NEWIPC |
		unix.CLONE_NEWUSER | unix.CLONE_NEWPID | unix.CLONE_NEWNET | unix.CLONE_PARENT
)

type filterKey struct {
	support Support
	network bool
}

var compiledFilters sync.Map

// seccompFilter gives a copy of the filter, for the child to fill in.
func seccompFilter(support Support, network bool) verdict {
	key := filterKey{support, network}
	filter, ok := compiledFilters.Load(key)
	if !ok {
		// ENOSYS has a program fall back, as from clone3 to clone and from io_uring to epoll.
		filter = compile(verdicts(support, network), refuse(unix.ENOSYS))
		compiledFilters.Store(key, filter)
	}
	return slices.Clone(filter.(verdict))
}

func verdicts(support Support, network bool) map[uint32]verdict {
	all := map[uint32]verdict{}
	set := func(v verdict, calls ...uint32) {
		for _, call := range calls {
			all[call] = v
		}
	}
	notPermitted, noAccess, zero := refuse(unix.EPERM), refuse(unix.EACCES), []uint32{0}

	set(allow, slices.Concat(allowedCalls, legacyAllowedCalls)...)
	set(notPermitted, slices.Concat(metadataCalls, legacyMetadataCalls)...)
	set(refuse(unix.EOPNOTSUPP), attributeCalls...)
	set(ifArg(0, forbiddenCloneFlags, zero, allow, notPermitted), unix.SYS_CLONE)
	set(ifArg(1, allBits, harmlessIoctls, allow, refuse(unix.ENOTTY)), unix.SYS_IOCTL)
	// An owner is sent signals, and a lease stalls others who open the file.
	set(ifArg(1, allBits, []uint32{unix.F_SETOWN, unix.F_SETOWN_EX, unix.F_SETSIG, unix.F_SETLEASE}, notPermitted, allow), unix.SYS_FCNTL)
	set(ifArg(0, allBits, zero, allow, notPermitted), unix.SYS_PRLIMIT64, unix.SYS_SCHED_SETAFFINITY)
	set(ifArg(0, allBits, []uint32{unix.PRIO_PROCESS}, ifArg(1, allBits, zero, allow, notPermitted), notPermitted), unix.SYS_SETPRIORITY)
	// Success with no effect keeps every process in the group that is killed. Failure would break Python's
	// start_new_session and Node's detached.
	set(refuse(0), unix.SYS_SETSID, unix.SYS_SETPGID)

	// A datagram pair could still send to any named socket.
	connected := ifArg(1, socketTypeMask, []uint32{unix.SOCK_STREAM, unix.SOCK_SEQPACKET}, allow, noAccess)
	set(ifArg(0, allBits, []uint32{unix.AF_UNIX}, connected, noAccess), unix.SYS_SOCKETPAIR)
	set(noAccess, append([]uint32{unix.SYS_SOCKET}, networkCalls...)...)
	if network {
		set(allow, networkCalls...)
		protocol := ifArg(2, allBits, []uint32{0, unix.IPPROTO_TCP, unix.IPPROTO_UDP}, allow, refuse(unix.EPROTONOSUPPORT))
		kind := ifArg(1, socketTypeMask, []uint32{unix.SOCK_STREAM, unix.SOCK_DGRAM}, protocol, noAccess)
		set(ifArg(0, allBits, []uint32{unix.AF_INET, unix.AF_INET6}, kind, noAccess), unix.SYS_SOCKET)
	}

	signalsByProcess := []uint32{unix.SYS_KILL, unix.SYS_TGKILL, unix.SYS_RT_SIGQUEUEINFO, unix.SYS_RT_TGSIGQUEUEINFO}
	if support.ScopesSignals() {
		set(allow, append(signalsByProcess, unix.SYS_TKILL, unix.SYS_PIDFD_SEND_SIGNAL)...)
	} else {
		set(toLeaderOrGroup(notPermitted), append(signalsByProcess, unix.SYS_TKILL)...)
		set(ifArg(1, allBits, zero, allow, toLeaderOrGroup(notPermitted)), unix.SYS_KILL)
	}

	if support.LandlockABI < 3 {
		// Landlock doesn't check truncation yet. What is opened for writing has been checked for that.
		set(noAccess, unix.SYS_TRUNCATE)
		delete(all, unix.SYS_OPENAT2)
		for call, flagsArg := range openCalls {
			notWriting := []uint32{unix.O_TRUNC | unix.O_RDONLY, unix.O_TRUNC | unix.O_ACCMODE}
			set(ifArg(flagsArg, unix.O_TRUNC|unix.O_ACCMODE, notWriting, noAccess, allow), call)
		}
	}
	return all
}

// toLeaderOrGroup allows a call whose first argument is 0, the first process or its group. Those are the only targets
// that a filter can know to be inside the sandbox.
func toLeaderOrGroup(otherwise verdict) verdict {
	const equalsLeader = unix.BPF_JEQ | unix.BPF_X
	group := slices.Concat(statement(unix.BPF_ALU|unix.BPF_NEG, 0), branch(equalsLeader, 0, allow, otherwise))
	return slices.Concat(statement(loadLeaderPID, 0), loadArg(0), branch(unix.BPF_JEQ, 0, allow, branch(equalsLeader, 0, allow, group)))
}
