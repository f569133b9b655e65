//go:build linux && (amd64 || arm64)

package supervisor

import (
	"context"
	"errors"
	"runtime"
	"sync"
	"sync/atomic"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/mcp-shellguard/shellguard/internal/sandbox/access"
	"github.com/mcp-shellguard/shellguard/internal/sandbox/relay"
)

// Config is what one command may do.
type Config struct {
	// Listener is the filter's. It stays open until Stop has returned.
	Listener int
	Groups   *Groups
	Paths    *access.Map
	// Private is the real path of the command's own folder.
	Private string
	// Network allows every address. Otherwise Relay, if there is one, decides.
	Network bool
	Relay   *relay.Relay
	// HasHosts is set where Relay grants any.
	HasHosts bool
	Sockets  []string
	// LandlockHoldsSockets is set where it refuses connections to unix sockets by itself.
	LandlockHoldsSockets bool
	// Terminals are the device numbers of those of the user's that the command has been handed.
	Terminals []uint32
	// Home is nil where the real home folder doesn't show through.
	Home *Home
	// WatchFiles has refused files and programs reported too.
	WatchFiles bool
	// Refused may be called from several goroutines.
	Refused func(Refusal)
}

// A Supervisor serves one command and all that it starts.
type Supervisor struct {
	Config
	start   sync.Once
	serving sync.WaitGroup
	// stopped ends the work in the background, and wake is an eventfd that ends the loop.
	stopped context.Context
	stop    context.CancelFunc
	wake    int

	background atomic.Int32
	// answering keeps Stop from returning while an answer is sent.
	answering sync.RWMutex

	// These belong to the loop.
	ruled    ruledFolders
	bound    []access.Identity
	ownUmask func() uint32
	buffer   [unix.PathMax]byte
}

// New returns a supervisor that is idle until Start. Many commands never need one.
func New(config Config) *Supervisor {
	s := &Supervisor{Config: config, wake: -1}
	s.stopped, s.stop = context.WithCancel(context.Background())
	return s
}

// Start begins to answer. It may be called again, and does nothing after Stop.
func (s *Supervisor) Start() {
	s.start.Do(func() {
		var err error
		if s.wake, err = unix.Eventfd(0, unix.EFD_CLOEXEC); err != nil {
			s.Groups.Kill() // its calls would wait for ever
			return
		}
		s.ruled = ruledFolders{}
		s.ownUmask = sync.OnceValue(func() uint32 { return readStatus("self").umask })
		s.serving.Go(func() {
			if withoutCapabilities(s.serve) != nil {
				s.Groups.Kill()
			}
		})
	})
}

// Stop returns once nothing uses the listener.
func (s *Supervisor) Stop() {
	s.start.Do(func() {})
	s.answering.Lock()
	s.stop()
	s.answering.Unlock()
	if s.wake >= 0 {
		_, _ = unix.Write(s.wake, []byte{7: 1})
		s.serving.Wait()
		unix.Close(s.wake)
	}
}

// A request is the kernel's struct seccomp_notif.
type request struct {
	id        uint64
	thread, _ uint32
	number, _ uint32
	_         uint64
	args      [6]uint64
}

// An answer is the kernel's struct seccomp_notif_resp.
type answer struct {
	id    uint64
	value int64
	errno int32
	flags uint32
}

// An injection is the kernel's struct seccomp_notif_addfd.
type injection struct {
	id                                uint64
	flags, source, target, childFlags uint32
}

// A handler decides on a call. Nil is success, and an errno is the call's.
type handler func(*call) error

var (
	// errProceed has the kernel go on with the command's own call.
	errProceed = errors.New("proceed")
	// errAnswered means that the call has its answer, and errLater that another goroutine will give it.
	errAnswered, errLater = errors.New("answered"), errors.New("later")
)

func ask[T any](listener int, command uintptr, value *T) error {
	for {
		var errno unix.Errno
		// Only this request waits, for the caller, and so needs Go's scheduler to know of it.
		if command == unix.SECCOMP_IOCTL_NOTIF_ADDFD {
			_, _, errno = unix.Syscall(unix.SYS_IOCTL, uintptr(listener), command, uintptr(unsafe.Pointer(value)))
		} else {
			_, _, errno = unix.RawSyscall(unix.SYS_IOCTL, uintptr(listener), command, uintptr(unsafe.Pointer(value)))
		}
		if errno == 0 {
			return nil
		}
		if errno != unix.EINTR {
			return errno
		}
	}
}

// A program that searches a tree makes a call every few microseconds. Telling Go's scheduler of each wait in between
// would cost more than the answers do. So in such a burst the loop keeps its processor, and gives it up at a pause.
const (
	burst      = 64
	burstPause = 5 * time.Millisecond
)

func pollBriefly(watched []unix.PollFd) bool {
	timeout := unix.NsecToTimespec(burstPause.Nanoseconds())
	ready, _, errno := unix.RawSyscall6(unix.SYS_PPOLL, uintptr(unsafe.Pointer(&watched[0])), uintptr(len(watched)), uintptr(unsafe.Pointer(&timeout)), 0, 0, 0)
	return errno == 0 && ready > 0
}

func (s *Supervisor) serve() error {
	defer s.ruled.forget()
	// From Linux 6.6, the caller and this thread then hand one CPU back and forth, which is several times as fast.
	_ = unix.IoctlSetInt(s.Listener, unix.SECCOMP_IOCTL_NOTIF_SET_FLAGS, unix.SECCOMP_USER_NOTIF_FD_SYNC_WAKE_UP)
	watched := []unix.PollFd{{Fd: int32(s.Listener), Events: unix.POLLIN}, {Fd: int32(s.wake), Events: unix.POLLIN}}
	for recent := 0; ; recent++ {
		var err error
		if recent < burst || !pollBriefly(watched) {
			began := time.Now()
			if _, err = unix.Poll(watched, -1); time.Since(began) > burstPause {
				recent = 0
			}
		}
		switch {
		case errors.Is(err, unix.EINTR):
			continue
		case err != nil || watched[1].Revents != 0 || watched[0].Revents&unix.POLLHUP != 0:
			return err
		}
		c := &call{Supervisor: s}
		// It fails if the thread was interrupted.
		if ask(s.Listener, unix.SECCOMP_IOCTL_NOTIF_RECV, &c.request) != nil {
			continue
		}
		err = unix.ENOSYS
		if handle := handlers[c.number]; handle != nil {
			err = handle(c)
		}
		if err != errLater { //nolint:errorlint // never wrapped
			c.finish(err)
		}
	}
}

// useListener makes a request of the listener, unless that may have been closed.
func useListener[T any](s *Supervisor, command uintptr, value *T) error {
	s.answering.RLock()
	defer s.answering.RUnlock()
	if s.stopped.Err() != nil {
		return unix.ENOENT
	}
	return ask(s.Listener, command, value)
}

func (c *call) finish(err error) {
	defer c.release()
	reply := answer{id: c.id, value: c.value}
	switch {
	case err == nil:
	case errors.Is(err, errProceed):
		reply = answer{id: c.id, flags: unix.SECCOMP_USER_NOTIF_FLAG_CONTINUE}
	case errors.Is(err, errAnswered):
		return
	default:
		errno := unix.EPERM
		errors.As(err, &errno)
		reply.errno = -int32(errno)
	}
	_ = useListener(c.Supervisor, unix.SECCOMP_IOCTL_NOTIF_SEND, &reply)
}

// maxBackground bounds the threads and descriptors that a command can tie up in this process.
const maxBackground = 256

func (s *Supervisor) inBackground(work func()) error {
	if s.background.Add(1) > maxBackground {
		s.background.Add(-1)
		return unix.EAGAIN
	}
	go func() {
		defer s.background.Add(-1)
		work()
	}()
	return nil
}

// later finishes a call that may block, while other calls are served.
func (c *call) later(work func() error) error {
	if err := c.inBackground(func() { c.finish(withoutCapabilities(work)) }); err != nil {
		return err
	}
	return errLater
}

// give answers with a copy of a descriptor.
func (c *call) give(fd int, closeOnExec bool) error {
	if err := c.inject(injection{flags: unix.SECCOMP_ADDFD_FLAG_SEND, source: uint32(fd)}, closeOnExec); err != nil {
		return err
	}
	return errAnswered
}

// replace puts a copy of a descriptor in the place of one of the caller's.
func (c *call) replace(number uint64, fd int) error {
	return c.inject(injection{flags: unix.SECCOMP_ADDFD_FLAG_SETFD, source: uint32(fd), target: uint32(number)}, true)
}

func (c *call) inject(i injection, closeOnExec bool) error {
	if i.id = c.id; closeOnExec {
		i.childFlags = unix.O_CLOEXEC
	}
	// A signal that interrupts the wait for the caller would leave its call marked as answered.
	var all, previous unix.Sigset_t
	all.Val[0] = ^uint64(0)
	_ = unix.PthreadSigmask(unix.SIG_SETMASK, &all, &previous)
	defer func() { _ = unix.PthreadSigmask(unix.SIG_SETMASK, &previous, nil) }()
	return useListener(c.Supervisor, unix.SECCOMP_IOCTL_NOTIF_ADDFD, &i)
}

// withoutCapabilities runs do on one thread, with the command's power over files and sockets: this process's ids, and
// no capability but that to look into the command.
func withoutCapabilities(do func() error) error {
	header := unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}
	var held [2]unix.CapUserData
	// Capabilities belong to a thread.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	if err := unix.Capget(&header, &held[0]); err != nil {
		return err
	}
	lowered := held
	lowered[0].Effective, lowered[1].Effective = held[0].Effective&(1<<unix.CAP_SYS_PTRACE), 0
	if lowered != held {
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
