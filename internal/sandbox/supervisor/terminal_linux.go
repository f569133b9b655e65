//go:build linux && (amd64 || arm64)

package supervisor

import (
	"os"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// A rule for /dev/pts would open the user's other terminals too. So a command gets the far end of a pseudo-terminal
// only through a master that it holds.

func (c *call) openPeer() error {
	master, err := c.take(c.args[0])
	if err != nil {
		return err
	}
	return c.givePeer(master, int(int32(c.args[2])))
}

func (c *call) givePeer(master, flags int) error {
	peer, _, errno := unix.Syscall(unix.SYS_IOCTL, uintptr(master), unix.TIOCGPTPEER,
		uintptr(flags&(unix.O_ACCMODE|unix.O_NONBLOCK)|unix.O_NOCTTY|unix.O_CLOEXEC))
	if errno != 0 {
		return errno
	}
	defer unix.Close(int(peer))
	return c.give(int(peer), flags&unix.O_CLOEXEC != 0)
}

func (c *call) openTerminalByNumber(number string, flags int) error {
	entries, _ := os.ReadDir(c.procPath("fd"))
	for _, entry := range entries {
		if target, _ := os.Readlink(c.procPath("fd/" + entry.Name())); !strings.HasSuffix(target, "/ptmx") {
			continue
		}
		descriptor, _ := strconv.ParseUint(entry.Name(), 10, 31)
		master, err := c.take(descriptor)
		if err != nil {
			continue
		}
		if its, err := unix.IoctlGetUint32(master, unix.TIOCGPTN); err == nil && strconv.Itoa(int(its)) == number {
			return c.givePeer(master, flags)
		}
	}
	return errProceed
}
