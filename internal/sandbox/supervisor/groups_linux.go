//go:build linux && (amd64 || arm64)

package supervisor

import (
	"errors"
	"os"
	"slices"
	"strconv"
	"sync"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Groups are a command's process groups. No process enters one before it is on record, so none outlives the command.
type Groups struct {
	leader int

	mutex sync.Mutex
	moves []move
	// killed is set before the leader is reaped, after which its id may become another's.
	killed bool
}

// A move is a process's step into a group. Each has two kill pipes: when one end of a pipe closes, as when this process
// is killed, the kernel sends SIGKILL to the other end's owner. It knows that owner by more than a number, which could
// be given out again.
//
// The process must die before the group, or it could slip into a group that is already killed. So of the four ends in
// ascending order, the group owns the outer ones: in whichever direction they are closed, the process is first.
type move struct {
	process, group int
	ends           [4]int
}

// An owner is the kernel's struct f_owner_ex.
type owner struct{ kind, id int32 }

const (
	ownerIsProcess = 1
	ownerIsGroup   = 2
	maxMoves       = 512
)

// NewGroups takes the first process, whose own group has a kill pipe already.
func NewGroups(leader int) *Groups { return &Groups{leader: leader} }

func ownerCall(end int, command uintptr, o *owner) error {
	if _, _, errno := unix.Syscall(unix.SYS_FCNTL, uintptr(end), command, uintptr(unsafe.Pointer(o))); errno != 0 {
		return errno
	}
	return nil
}

func ownerLives(end int) bool {
	var o owner
	return ownerCall(end, unix.F_GETOWN_EX, &o) == nil && o.id != 0
}

func (m move) processLives() bool { return ownerLives(m.ends[1]) }
func (m move) groupLives() bool   { return ownerLives(m.ends[0]) }

func (m move) close() {
	for _, end := range m.ends {
		unix.Close(end)
	}
}

func newMove(process, group int) (move, error) {
	var first, second [2]int
	if err := unix.Pipe2(first[:], unix.O_CLOEXEC); err != nil {
		return move{}, err
	}
	if err := unix.Pipe2(second[:], unix.O_CLOEXEC); err != nil {
		unix.Close(first[0])
		unix.Close(first[1])
		return move{}, err
	}
	if second[0] < first[0] {
		first, second = second, first
	}
	m := move{process, group, [4]int{first[0], first[1], second[0], second[1]}}
	var err error
	for i, end := range m.ends {
		o := owner{ownerIsProcess, int32(process)}
		if i == 0 || i == 3 {
			o = owner{ownerIsGroup, int32(group)}
		}
		_, signalErr := unix.FcntlInt(uintptr(end), unix.F_SETSIG, int(unix.SIGKILL))
		err = errors.Join(err, signalErr, ownerCall(end, unix.F_SETOWN_EX, &o))
	}
	for _, end := range m.ends {
		if err == nil {
			_, err = unix.FcntlInt(uintptr(end), unix.F_SETFL, unix.O_ASYNC)
		}
	}
	if err != nil {
		m.close()
	}
	return m, err
}

// has needs the mutex.
func (g *Groups) has(group int) bool {
	return group == g.leader || slices.ContainsFunc(g.moves, func(m move) bool { return m.group == group && m.groupLives() })
}

func (g *Groups) holdsGroup(group int) bool {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	return !g.killed && g.has(group)
}

// Holds reports whether a process or a thread is the command's.
func (g *Groups) Holds(id int) bool {
	group, err := unix.Getpgid(id)
	return id > 0 && err == nil && g.holdsGroup(group)
}

func (g *Groups) record(process, group int) error {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	// The command may share a session with the guard, whose group is not to be joined.
	if g.killed || group != process && !g.has(group) {
		return unix.EPERM
	}
	g.moves = slices.DeleteFunc(g.moves, func(m move) bool {
		over := !m.processLives() && !m.groupLives()
		if !over && m.process != m.group && !m.processLives() {
			over = true
			for _, end := range m.ends {
				_, _ = unix.FcntlInt(uintptr(end), unix.F_SETFL, 0) // the group goes on, under its founder's pipes
			}
		}
		if over {
			m.close()
		}
		return over
	})
	if slices.ContainsFunc(g.moves, func(m move) bool { return m.process == process && m.group == group }) {
		return nil
	}
	if len(g.moves) >= maxMoves {
		return unix.EAGAIN
	}
	m, err := newMove(process, group)
	if err == nil {
		g.moves = append(g.moves, m)
	}
	return err
}

// Signal sends one to the first process.
func (g *Groups) Signal(signal unix.Signal) {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	if !g.killed {
		_ = unix.Kill(g.leader, signal)
	}
}

// Kill ends every process. It must be called before the leader is reaped.
func (g *Groups) Kill() {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	if g.killed {
		return
	}
	g.killed = true
	// The first process must not see its children die, and end by itself.
	_ = unix.Kill(g.leader, unix.SIGKILL)
	// A write signals the owner of the reading end: first the processes, and then the groups.
	for _, end := range []int{3, 1} {
		for _, m := range g.moves {
			_, _ = unix.Write(m.ends[end], []byte{0})
		}
	}
	_ = unix.Kill(-g.leader, unix.SIGKILL)
}

const (
	// The killed can run no more code of their own, but one that is stuck in the kernel may take any time to go.
	groupExitWait = 250 * time.Millisecond
	// The dead stay in their group until their new parent reaps them, which some containers' first process never does.
	// After this long it pays to look at each member.
	reapingWait = time.Millisecond
)

// Await waits for the killed, once the leader has been reaped.
func (g *Groups) Await() {
	started := time.Now()
	awaitGroup(g.leader, started)
	g.mutex.Lock()
	defer g.mutex.Unlock()
	for _, m := range g.moves {
		if m.groupLives() {
			awaitGroup(m.group, started)
		}
		m.close()
	}
	g.moves = nil
}

func awaitGroup(group int, started time.Time) {
	for pause := 50 * time.Microsecond; ; pause *= 2 {
		waited := time.Since(started)
		done := waited > groupExitWait || waited > reapingWait && onlyDeadMembers(group)
		// Orphans come to this process where it is a container's first.
		for reaped := 1; reaped > 0; {
			reaped, _ = unix.Wait4(-group, nil, unix.WNOHANG, nil)
		}
		if done || unix.Kill(-group, 0) != nil {
			return
		}
		time.Sleep(pause)
	}
}

// Members lists the command's processes.
func (g *Groups) Members() []int { return processesOf(g.holdsGroup) }

func processesOf(holds func(group int) bool) (members []int) {
	proc, err := os.Open("/proc")
	if err != nil {
		return nil
	}
	defer proc.Close()
	names, _ := proc.Readdirnames(0)
	for _, name := range names {
		if pid, err := strconv.Atoi(name); err == nil {
			if group, err := unix.Getpgid(pid); err == nil && holds(group) {
				members = append(members, pid)
			}
		}
	}
	return members
}

// onlyDeadMembers is false where /proc shows no member at all.
func onlyDeadMembers(group int) bool {
	members := processesOf(func(its int) bool { return its == group })
	return len(members) > 0 && !slices.ContainsFunc(members, mayBeRunning)
}

func mayBeRunning(pid int) bool {
	pidfd, err := unix.PidfdOpen(pid, 0)
	if err != nil {
		return true
	}
	defer unix.Close(pidfd)
	exited, _ := unix.Poll([]unix.PollFd{{Fd: int32(pidfd), Events: unix.POLLIN}}, 0)
	return exited != 1
}
