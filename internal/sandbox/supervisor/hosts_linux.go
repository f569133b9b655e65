//go:build linux && (amd64 || arm64)

package supervisor

import (
	"errors"
	"net/netip"
	"time"

	"golang.org/x/sys/unix"

	"github.com/mcp-shellguard/shellguard/internal/sandbox/relay"
)

const (
	dnsPort = 53
	// The caller waits while a name's addresses are tried, so each but the last gets only this long.
	attemptTime = 2 * time.Second
	// The last gets this long where it needs a socket of another family.
	lastAttemptTime = 30 * time.Second
)

// connectToHost connects the command's own socket to the real address, so that no byte passes through this process.
func (c *call) connectToHost(s socket, to netip.AddrPort) error {
	isDatagram := s.family == unix.AF_UNIX
	switch {
	case to.Port() == dnsPort && isDatagram:
		return c.serveOver(s, c.Relay.ServeDatagrams)
	case to.Port() == dnsPort:
		return c.serveOver(s, c.Relay.ServeStream)
	case isDatagram:
		return unix.EACCES
	}
	return c.later(func() error {
		candidates, err := c.Relay.Route(c.stopped, to)
		switch {
		case errors.Is(err, relay.ErrRefused):
			return unix.EACCES
		case err != nil:
			return unix.EHOSTUNREACH
		}
		for i, candidate := range candidates {
			target, last := netip.AddrPortFrom(candidate, to.Port()), i == len(candidates)-1
			if last && fits(s, candidate) {
				return c.interruptibly(s, func() error { return unix.Connect(s.fd, socketAddress(s.family, target)) })
			}
			if err = c.attempt(s, target, last); err == nil {
				c.Relay.Prefer(to.Addr(), candidate)
				break
			}
		}
		return err
	})
}

func fits(s socket, to netip.Addr) bool { return to.Is4() || s.family == unix.AF_INET6 }

func socketAddress(family int, to netip.AddrPort) unix.Sockaddr {
	if family == unix.AF_INET {
		return &unix.SockaddrInet4{Addr: to.Addr().As4(), Port: int(to.Port())}
	}
	return &unix.SockaddrInet6{Addr: to.Addr().As16(), Port: int(to.Port())}
}

// attempt connects and waits for the outcome. After a failure, the socket is ready for another.
func (c *call) attempt(callers socket, to netip.AddrPort, last bool) (err error) {
	s, limit := callers, attemptTime
	if last {
		limit = lastAttemptTime
	}
	if !fits(s, to.Addr()) {
		s.family = unix.AF_INET6
		if s.fd, err = c.hold(unix.Socket(s.family, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)); err != nil {
			return err
		}
	}
	flags, err := unix.FcntlInt(uintptr(s.fd), unix.F_GETFL, 0)
	if err != nil {
		return err
	}
	err = c.interruptibly(s, func() error { return connectWithin(s.fd, socketAddress(s.family, to), limit) })
	_ = unix.SetNonblock(s.fd, flags&unix.O_NONBLOCK != 0)
	switch {
	case errors.Is(err, unix.EISCONN):
		return nil
	case err != nil:
		_ = make(address, unix.SizeofSockaddrInet4).use(unix.SYS_CONNECT, s) // AF_UNSPEC disconnects
		_, _ = unix.GetsockoptInt(s.fd, unix.SOL_SOCKET, unix.SO_ERROR)
	case s != callers:
		return c.replaceSocket(callers, s.fd)
	}
	return err
}

// connectWithin leaves the socket non-blocking.
func connectWithin(fd int, to unix.Sockaddr, limit time.Duration) error {
	if err := unix.SetNonblock(fd, true); err != nil {
		return err
	}
	for deadline := time.Now().Add(limit); time.Now().Before(deadline); {
		// Asked again, connect tells how the first one went.
		err := unix.Connect(fd, to)
		if !errors.Is(err, unix.EINPROGRESS) && !errors.Is(err, unix.EALREADY) {
			return err
		}
		_, _ = unix.Poll([]unix.PollFd{{Fd: int32(fd), Events: unix.POLLOUT}}, int(time.Until(deadline).Milliseconds())+1)
	}
	return unix.ETIMEDOUT
}
