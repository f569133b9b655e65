//go:build linux && (amd64 || arm64)

package supervisor

import (
	"context"
	"encoding/binary"
	"errors"
	"io"
	"net/netip"
	"os"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/mcp-shellguard/shellguard/internal/sandbox/access"
)

// The address of a call to connect, bind or listen could be swapped, and so could the socket behind its descriptor. So
// it goes on only where every address is granted and Landlock refuses unix sockets.

// maxBound is how many of its own sockets, the latest, a command can connect to.
const maxBound = 1 << 16

// A socket is this process's copy of one of the caller's.
type socket struct{ fd, family, kind int }

func (c *call) takeSocket() (s socket, err error) {
	if s.fd, err = c.take(c.args[0]); err != nil {
		return s, err
	}
	if s.family, err = unix.GetsockoptInt(s.fd, unix.SOL_SOCKET, unix.SO_DOMAIN); err != nil {
		return s, err
	}
	s.kind, err = unix.GetsockoptInt(s.fd, unix.SOL_SOCKET, unix.SO_TYPE)
	return s, err
}

// An address is a struct sockaddr.
type address []byte

func (c *call) readAddress() (address, error) {
	length := uint32(c.args[2])
	if length < 2 || length > 128 {
		return nil, unix.EINVAL
	}
	a := make(address, length)
	return a, c.readWhole(c.args[1], a)
}

func (a address) family() int { return int(binary.NativeEndian.Uint16(a)) }

func (a address) internet() (to netip.AddrPort, ok bool) {
	switch {
	case a.family() == unix.AF_INET && len(a) >= unix.SizeofSockaddrInet4:
		return netip.AddrPortFrom(netip.AddrFrom4([4]byte(a[4:])), binary.BigEndian.Uint16(a[2:])), true
	case a.family() == unix.AF_INET6 && len(a) >= 24:
		return netip.AddrPortFrom(netip.AddrFrom16([16]byte(a[8:])).Unmap(), binary.BigEndian.Uint16(a[2:])), true
	}
	return to, false
}

// path is empty for an abstract name, which is nobody's to grant.
func (a address) path() string {
	path, _, _ := strings.Cut(string(a[2:]), "\x00")
	return path
}

func (c *call) refuseAbstract(action string, a address) error {
	c.Refused(Refusal{Action: action, Target: "@" + strings.Trim(string(a[2:]), "\x00"), Cause: Abstract})
	return unix.EACCES
}

func (a address) use(trap uintptr, s socket) error {
	if _, _, errno := unix.Syscall(trap, uintptr(s.fd), uintptr(unsafe.Pointer(&a[0])), uintptr(len(a))); errno != 0 {
		return errno
	}
	return nil
}

// makeDatagramSocket gives a stand-in that leads nowhere, until it is connected to port 53.
func (c *call) makeDatagramSocket() error {
	flags := int(c.args[1])
	fd, err := c.hold(unix.Socket(unix.AF_UNIX, unix.SOCK_SEQPACKET|unix.SOCK_CLOEXEC|flags&unix.SOCK_NONBLOCK, 0))
	if err != nil {
		return err
	}
	return c.give(fd, flags&unix.SOCK_CLOEXEC != 0)
}

func (c *call) connect() error {
	to, err := c.readAddress()
	if c.Network && c.LandlockHoldsSockets && (err != nil || to.family() != unix.AF_UNIX) {
		return errProceed
	}
	if err != nil {
		return err
	}
	s, err := c.takeSocket()
	switch {
	case err != nil:
		return err
	case s.family == unix.AF_UNIX && to.family() == unix.AF_UNIX:
		return c.connectToPath(s, to)
	case s.family == unix.AF_NETLINK:
		return to.use(unix.SYS_CONNECT, s)
	case s.family != unix.AF_UNIX && c.Network:
		return c.later(func() error { return c.interruptibly(s, func() error { return to.use(unix.SYS_CONNECT, s) }) })
	}
	if destination, ok := to.internet(); ok && c.Relay != nil {
		return c.connectToHost(s, destination)
	}
	return unix.EACCES
}

// interruptibly ends a blocking connect once the command is gone.
func (c *call) interruptibly(s socket, connect func() error) error {
	done := make(chan struct{})
	disarm := context.AfterFunc(c.stopped, func() {
		_ = unix.Shutdown(s.fd, unix.SHUT_RDWR)
		close(done)
	})
	err := connect()
	if !disarm() {
		<-done // the descriptor must stay open until then
	}
	return err
}

func (c *call) connectToPath(s socket, to address) error {
	path := to.path()
	if path == "" {
		return c.refuseAbstract("socket", to)
	}
	if path == nameCacheSocket && !slices.Contains(c.Sockets, "/run/nscd/socket") {
		return c.connectToAccounts(s)
	}
	p, err := c.locatePath(unix.AT_FDCWD, path, true)
	switch {
	case err != nil:
		return err
	case p.file < 0:
		return unix.ENOENT
	case p.kind() != unix.S_IFSOCK:
		return unix.ECONNREFUSED
	case !c.isOwnSocket(p) && !slices.Contains(c.Sockets, p.path):
		c.Refused(Refusal{"socket", p.path, p.path, Ungranted})
		return unix.EACCES
	}
	return c.later(func() error { return unix.Connect(s.fd, &unix.SockaddrUnix{Name: ownDescriptor(p.file)}) })
}

// isOwnSocket doesn't go by the path: another's socket could have come into the private folder with its folder.
func (c *call) isOwnSocket(p *place) bool {
	id, ok := access.Identify(p.file)
	return ok && p.kind() == unix.S_IFSOCK && slices.Contains(c.bound, id)
}

// serveOver puts one end of a connection in the place of the caller's socket, and serves the other.
func (c *call) serveOver(s socket, serve func(io.ReadWriter)) error {
	ends, err := connectedPair(s)
	if err != nil {
		return err
	}
	defer unix.Close(ends[0])
	ours := os.NewFile(uintptr(ends[1]), "")
	err = c.inBackground(func() {
		defer ours.Close()
		defer context.AfterFunc(c.stopped, func() { ours.Close() })()
		serve(ours)
	})
	if err != nil {
		ours.Close()
		return err
	}
	return c.replaceSocket(s, ends[0])
}

// connectedPair is over loopback for a TCP socket, whose user may ask it for its address.
func connectedPair(like socket) (ends [2]int, err error) {
	if like.family == unix.AF_UNIX {
		return unix.Socketpair(unix.AF_UNIX, like.kind|unix.SOCK_CLOEXEC|unix.SOCK_NONBLOCK, 0)
	}
	listener, err := unix.Socket(unix.AF_INET, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return ends, err
	}
	defer unix.Close(listener)
	if err := errors.Join(unix.Bind(listener, &unix.SockaddrInet4{Addr: [4]byte{127, 0, 0, 1}}), unix.Listen(listener, 8)); err != nil {
		return ends, err
	}
	at, err := unix.Getsockname(listener)
	if err != nil {
		return ends, err
	}
	if ends[0], err = unix.Socket(unix.AF_INET, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0); err != nil {
		return ends, err
	}
	if err = connectWithin(ends[0], at, attemptTime); err == nil {
		var peer unix.Sockaddr
		ends[1], peer, err = unix.Accept4(listener, unix.SOCK_CLOEXEC|unix.SOCK_NONBLOCK)
		// Any process of the machine could have been quicker.
		if own, _ := unix.Getsockname(ends[0]); err == nil && !reflect.DeepEqual(own, peer) {
			unix.Close(ends[1])
			err = unix.ECONNREFUSED
		}
	}
	if err != nil {
		unix.Close(ends[0])
	}
	return ends, err
}

func (c *call) replaceSocket(s socket, fd int) error {
	flags, err := unix.FcntlInt(uintptr(s.fd), unix.F_GETFL, 0)
	if err != nil {
		return err
	}
	if err := unix.SetNonblock(fd, flags&unix.O_NONBLOCK != 0); err != nil {
		return err
	}
	return c.replace(c.args[0], fd)
}

func (c *call) bind() error {
	to, err := c.readAddress()
	if err != nil {
		return err
	}
	s, err := c.takeSocket()
	switch {
	case err != nil:
		return err
	case s.family == unix.AF_UNIX && to.family() == unix.AF_UNIX:
		return c.bindToPath(s, to)
	case s.family == unix.AF_NETLINK, s.family != unix.AF_UNIX && c.Network:
		return to.use(unix.SYS_BIND, s)
	}
	at, ok := to.internet()
	// This is how Go and urllib3 find out whether the machine has IPv6.
	isProbe := s.family == unix.AF_INET6 && at.Addr().IsLoopback() && at.Port() == 0
	if ok && s.family != unix.AF_UNIX && !isProbe {
		c.Refused(Refusal{Action: "listen", Target: at.String()})
	}
	return unix.EACCES
}

func (c *call) bindToPath(s socket, to address) error {
	path := to.path()
	if path == "" {
		return c.refuseAbstract("listen", to)
	}
	p, err := c.locatePath(unix.AT_FDCWD, path, false)
	switch {
	case err != nil:
		return err
	case p.file >= 0:
		return unix.EADDRINUSE
	case !strings.HasPrefix(p.path, c.Private+"/"):
		c.Refused(Refusal{Action: "listen", Target: p.path, Cause: NotPrivate})
		return unix.EACCES
	}
	// Programs hand out the name that getsockname gives them, so it should be the path itself.
	name := p.path
	if len(name) >= len(unix.RawSockaddrUnix{}.Path) {
		name = ownDescriptor(p.folder) + "/" + p.name
	}
	if err := makingSocketsOnlyIn(c.Private, func() error { return unix.Bind(s.fd, &unix.SockaddrUnix{Name: name}) }); err != nil {
		return err
	}
	// The command can't rename a socket, so one that has appeared there is this one.
	if file, err := c.hold(unix.Openat(p.folder, p.name, unix.O_PATH|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)); err == nil {
		if id, ok := access.Identify(file); ok {
			c.bound = append(c.bound[max(0, len(c.bound)-maxBound):], id)
		}
	}
	return nil
}

// makingSocketsOnlyIn runs do on a thread that Landlock holds to a folder, so that a link which is swapped into the
// path leads nowhere else. The thread ends with it.
func makingSocketsOnlyIn(folder string, do func() error) error {
	attr := unix.LandlockRulesetAttr{Handled_access_fs: unix.LANDLOCK_ACCESS_FS_MAKE_SOCK}
	ruleset, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, uintptr(unsafe.Pointer(&attr)), unsafe.Sizeof(attr), 0)
	if errno != 0 {
		return errno
	}
	defer unix.Close(int(ruleset))
	fd, err := unix.Openat2(unix.AT_FDCWD, folder, &unix.OpenHow{Flags: unix.O_PATH | unix.O_CLOEXEC, Resolve: unix.RESOLVE_NO_SYMLINKS})
	if err != nil {
		return err
	}
	defer unix.Close(fd)
	rule := unix.LandlockPathBeneathAttr{Allowed_access: attr.Handled_access_fs, Parent_fd: int32(fd)}
	if _, _, errno := unix.Syscall6(unix.SYS_LANDLOCK_ADD_RULE, ruleset, unix.LANDLOCK_RULE_PATH_BENEATH, uintptr(unsafe.Pointer(&rule)), 0, 0, 0); errno != 0 {
		return errno
	}
	return onDisposableThread(func() error {
		if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
			return err
		}
		if _, _, errno := unix.Syscall(unix.SYS_LANDLOCK_RESTRICT_SELF, ruleset, 0, 0); errno != 0 {
			return errno
		}
		return withoutCapabilities(do)
	})
}

func onDisposableThread(do func() error) error {
	result := make(chan error)
	go func() {
		runtime.LockOSThread()
		if unix.Gettid() != unix.Getpid() {
			result <- do()
			return
		}
		// The first thread would be kept. While it is held here, the next goroutine gets another.
		defer runtime.UnlockOSThread()
		result <- onDisposableThread(do)
	}()
	return <-result
}

func (c *call) listen() error {
	s, err := c.takeSocket()
	if err != nil {
		return err
	}
	if s.family != unix.AF_UNIX {
		c.Refused(Refusal{Action: "listen", Target: "a TCP port"})
		return unix.EACCES
	}
	return unix.Listen(s.fd, int(int32(c.args[1])))
}
