//go:build linux && (amd64 || arm64)

package supervisor

import (
	"bytes"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"
	"unsafe"

	"golang.org/x/sys/unix"
)

// A rule for /dev/pts would open the user's other terminals too. So a command gets the far end of a pseudo-terminal
// only through a master that it holds.

// terminalSettings gives the size of what each request points to, or 0 where its argument is a number.
var terminalSettings = map[uint32]int{
	unix.TCSETS: 36, unix.TCSETSW: 36, unix.TCSETSF: 36, unix.TCSETS2: 44, unix.TCSETSW2: 44, unix.TCSETSF2: 44,
	unix.TIOCSWINSZ: 8, unix.TCSBRK: 0, unix.TCXONC: 0, unix.TCFLSH: 0,
}

// TerminalSettings are the requests that change a terminal. A command may not make them of one of the user's.
func TerminalSettings() []uint32 { return slices.Collect(maps.Keys(terminalSettings)) }

func (c *call) controlTerminal() error {
	terminal, err := c.take(c.args[0])
	if err != nil {
		return err
	}
	request := uint32(c.args[1])
	if request == unix.TIOCGPTPEER {
		return c.givePeer(terminal, int(int32(c.args[2])))
	}
	if device, err := unix.IoctlGetUint32(terminal, unix.TIOCGDEV); err != nil || slices.Contains(c.Terminals, device) {
		return unix.ENOTTY
	}
	settings := make([]byte, terminalSettings[request])
	if err := c.readWhole(c.args[2], settings); err != nil {
		return err
	}
	// Some wait for output to drain.
	return c.later(func() error {
		if len(settings) == 0 {
			return unix.IoctlSetInt(terminal, uint(request), int(c.args[2]))
		}
		if _, _, errno := unix.Syscall(unix.SYS_IOCTL, uintptr(terminal), uintptr(request), uintptr(unsafe.Pointer(&settings[0]))); errno != 0 {
			return errno
		}
		return nil
	})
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

// takeAll gives copies of the caller's descriptors whose paths hold the text.
func (c *call) takeAll(text string) (copies []int) {
	entries, _ := os.ReadDir(c.procPath("fd"))
	for _, entry := range entries {
		if target, _ := os.Readlink(c.procPath("fd/" + entry.Name())); strings.Contains(target, text) {
			number, _ := strconv.ParseUint(entry.Name(), 10, 31)
			if fd, err := c.take(number); err == nil {
				copies = append(copies, fd)
			}
		}
	}
	return copies
}

func (c *call) openTerminalByNumber(number string, flags int) error {
	for _, master := range c.takeAll("/ptmx") {
		if its, err := unix.IoctlGetUint32(master, unix.TIOCGPTN); err == nil && strconv.Itoa(int(its)) == number {
			return c.givePeer(master, flags)
		}
	}
	return errProceed
}

// openControllingTerminal answers for /dev/tty, where the caller has that terminal open already.
func (c *call) openControllingTerminal(flags int) error {
	const terminalAt = 4 // among the fields after the name
	stat, _ := os.ReadFile(c.procPath("stat"))
	fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))
	for _, fd := range c.takeAll("/dev/pts/") {
		var info unix.Stat_t
		if len(fields) > terminalAt && unix.Fstat(fd, &info) == nil && strconv.FormatUint(info.Rdev, 10) == fields[terminalAt] {
			return c.give(fd, flags&unix.O_CLOEXEC != 0)
		}
	}
	return errProceed
}
