//go:build linux && (amd64 || arm64)

package supervisor

import (
	"context"
	"errors"
	"io"
	"os"
	"regexp"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/mcp-shellguard/shellguard/internal/sandbox/access"
)

const (
	setIDBits = unix.S_ISUID | unix.S_ISGID
	unnamed   = unix.O_TMPFILE &^ unix.O_DIRECTORY
	// Writing are the flags by which an open may change something.
	Writing = unix.O_ACCMODE | unix.O_CREAT | unix.O_TRUNC
)

// open lets Landlock decide, unless the file is granted and yet has no rule.
func (c *call) open(name fileName, flagBits, mode uint64) error {
	flags := int(int32(flagBits))
	path, err := c.readPath(name.path)
	if err != nil || flags&unix.O_PATH != 0 || path == os.DevNull {
		return errProceed
	}
	if c.HasHosts && flags&Writing == 0 {
		if text, ok := c.Relay.File(path); ok {
			return c.giveText(text, flags)
		}
	}
	if flags&Writing == 0 && c.ruled.covers(c.thread, name.descriptor, path) {
		return errProceed
	}
	exclusive := flags&(unix.O_CREAT|unix.O_EXCL) == unix.O_CREAT|unix.O_EXCL
	// Another process may make the file in between.
	for range 8 {
		p, locateErr := c.locatePath(int(name.descriptor), path, flags&unix.O_NOFOLLOW == 0 && !exclusive)
		switch {
		case locateErr != nil, p.file < 0 && (flags&unix.O_CREAT == 0 || p.slash != ""), p.file >= 0 && exclusive:
			return errProceed
		case p.file >= 0:
			if flags&Writing == 0 {
				c.noteRuledFolder(name.descriptor, path, p)
			}
			return c.openExisting(p, flags, uint32(mode))
		}
		if err = c.create(p, flags, uint32(mode)); !errors.Is(err, unix.EEXIST) || exclusive {
			break
		}
	}
	return err
}

func (c *call) create(p *place, flags int, mode uint32) error {
	if !c.mayEdit(p) {
		return errProceed
	}
	fd, err := c.hold(unix.Openat(p.folder, p.name, flags|unix.O_EXCL|unix.O_NOFOLLOW|unix.O_CLOEXEC, c.newMode(mode)))
	if err != nil {
		return err
	}
	c.restoreMode(fd, mode)
	return c.give(fd, flags&unix.O_CLOEXEC != 0)
}

// newMode applies the caller's umask. The filter has refused set-id bits.
func (c *call) newMode(mode uint32) uint32 { return mode & 0o1777 &^ c.caller().umask }

// restoreMode gives a new file what this process's own umask has taken.
func (c *call) restoreMode(fd int, mode uint32) {
	var info unix.Stat_t
	if lost := c.newMode(mode) & c.ownUmask(); lost != 0 && unix.Fstat(fd, &info) == nil {
		_ = unix.Chmod(ownDescriptor(fd), info.Mode&0o7777|lost)
	}
}

func (c *call) openExisting(p *place, flags int, mode uint32) error {
	var need access.Rights
	action, isFolder := "read", p.kind() == unix.S_IFDIR
	switch {
	case p.kind() == unix.S_IFLNK, !isFolder && (flags&unix.O_DIRECTORY != 0 || p.slash != ""),
		isFolder && flags&Writing != 0 && flags&unnamed == 0:
		return errProceed // it fails in any case
	case flags&Writing&^unix.O_CREAT != 0:
		need, action = access.Write|access.ReadFiles, "write"
	case isFolder:
		need = access.List
	default:
		need = access.ReadFiles
	}
	if err := c.openSpecial(p, flags); err != nil {
		return err
	}
	switch verdict := c.Paths.Judge(p.path, need); {
	case !verdict.Allowed():
		c.refuseFile(action, p.path, p.path, verdict)
		return errProceed
	case verdict == access.Ruled && !c.redirected || !c.mayActOn(p, need):
		return errProceed
	case p.kind() == unix.S_IFIFO:
		return c.openFIFO(p, flags)
	case !isFolder && p.kind() != unix.S_IFREG:
		return errProceed
	}
	return c.reopen(p, flags, mode)
}

func (c *call) reopen(p *place, flags int, mode uint32) error {
	if flags&unnamed == 0 {
		mode = 0
	} else {
		mode = c.newMode(mode)
	}
	fd, err := c.hold(unix.Open(ownDescriptor(p.file), flags&^(unix.O_CREAT|unix.O_NOFOLLOW)|unix.O_CLOEXEC|unix.O_NOCTTY, mode))
	if err != nil {
		return err
	}
	return c.give(fd, flags&unix.O_CLOEXEC != 0)
}

// openFIFO waits for the other end in the background, and becomes that end itself once the command is gone.
func (c *call) openFIFO(p *place, flags int) error {
	return c.later(func() error {
		opened := make(chan struct{})
		released := make(chan struct{})
		disarm := context.AfterFunc(c.stopped, func() {
			defer close(released)
			if fd, err := unix.Open(ownDescriptor(p.file), unix.O_RDWR|unix.O_NONBLOCK|unix.O_CLOEXEC, 0); err == nil {
				<-opened
				unix.Close(fd)
			}
		})
		err := c.reopen(p, flags, 0)
		if close(opened); !disarm() {
			<-released
		}
		return err
	})
}

// ownProcFile matches what a process may read of itself and the command's other processes. The rest would show the
// host's mounts and sockets.
var ownProcFile = regexp.MustCompile(`^/proc/(\d+)(?:/task/\d+)?/(?:stat|statm|status|maps|cmdline|comm|limits|auxv|fd|task)$`)

// openSpecial answers for what a command may open by no grant. It gives nil for all else.
func (c *call) openSpecial(p *place, flags int) error {
	if p.descriptor >= 0 && p.descriptor <= 2 {
		// A terminal, a socket or a log file has no rule, but the command holds it already.
		fd, err := c.take(uint64(p.descriptor))
		if err != nil {
			return errProceed
		}
		held, _ := unix.FcntlInt(uintptr(fd), unix.F_GETFL, 0)
		if mode := held & unix.O_ACCMODE; held&unix.O_PATH == 0 && (mode == unix.O_RDWR || mode == flags&unix.O_ACCMODE) {
			return c.give(fd, flags&unix.O_CLOEXEC != 0)
		}
	}
	if p.path == "" {
		return errProceed
	}
	if number, ok := strings.CutPrefix(p.path, "/dev/pts/"); ok && number != "ptmx" {
		return c.openTerminalByNumber(number, flags)
	}
	if p.path == "/dev/tty" {
		return c.openControllingTerminal(flags)
	}
	if (p.path == "/dev/ptmx" || p.path == "/dev/pts/ptmx") && p.kind() == unix.S_IFCHR && c.stillWaits() {
		return c.reopen(p, flags, 0)
	}
	if original, isPlaceholder := c.Home.placeholder(p.path); isPlaceholder && flags&unnamed == 0 {
		c.refuseFile("read", original, original, c.Paths.Judge(original, access.List))
		return unix.EACCES
	}
	if p.path == "/proc" && flags&Writing == 0 && c.stillWaits() {
		// Chromium insists on it. It lists process ids, which stat shows too.
		return c.reopen(p, flags, 0)
	}
	if !strings.HasPrefix(p.path, "/proc/") {
		return nil
	}
	if match := ownProcFile.FindStringSubmatch(p.path); match != nil && flags&Writing == 0 {
		if pid, _ := strconv.Atoi(match[1]); c.Groups.Holds(pid) && c.stillWaits() {
			return c.reopen(p, flags, 0)
		}
	}
	return errProceed
}

func (c *call) giveText(text string, flags int) error {
	fd, err := unix.MemfdCreate("", unix.MFD_CLOEXEC|unix.MFD_ALLOW_SEALING)
	if err != nil {
		return errProceed
	}
	file := os.NewFile(uintptr(fd), "")
	defer file.Close()
	_, writeErr := file.WriteString(text)
	_, seekErr := file.Seek(0, io.SeekStart)
	// Landlock has no say over such a file, so one that could be written could be started as a program.
	_, sealErr := unix.FcntlInt(uintptr(fd), unix.F_ADD_SEALS, unix.F_SEAL_WRITE|unix.F_SEAL_GROW|unix.F_SEAL_SHRINK|unix.F_SEAL_SEAL)
	if errors.Join(writeErr, seekErr, sealErr) != nil {
		return errProceed
	}
	return c.give(fd, flags&unix.O_CLOEXEC != 0)
}

func (c *call) refuseFile(action, target, grant string, verdict access.Verdict) {
	if !c.WatchFiles || target == "" {
		return
	}
	cause := Ungranted
	switch verdict {
	case access.Protected:
		cause, grant = Protected, target
	case access.Denied:
		cause = Denied
	case access.Granted:
		cause = TooNew
	}
	c.Refused(Refusal{action, target, grant, cause})
}
