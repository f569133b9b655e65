//go:build linux && (amd64 || arm64)

package supervisor

import (
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"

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
	if real, isPlaceholder := c.Home.placeholder(p.path); isPlaceholder && flags&unnamed == 0 {
		c.refuseFile("read", real, real, c.Paths.Judge(real, access.List))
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

// ruledFolders spares a program that reads many files of a folder from having each path followed. A stale entry lets a
// call go on, which is always safe.
type ruledFolders map[uint32]ruledFolder

type ruledFolder struct {
	spelling string
	fd       int
	expires  time.Time
}

const (
	ruledFolderLifetime = 50 * time.Millisecond
	maxRuledFolders     = 32
)

func (r ruledFolders) covers(thread uint32, at int32, path string) bool {
	known, ok := r[thread]
	folder, name := filepath.Split(path)
	if !ok || known.spelling != folder || at != unix.AT_FDCWD || name == ".." || time.Now().After(known.expires) {
		return false
	}
	var text [1]byte
	_, err := unix.Readlinkat(known.fd, name, text[:])
	return err != nil
}

func (r ruledFolders) forget() {
	for thread, known := range r {
		unix.Close(known.fd)
		delete(r, thread)
	}
}

func (c *call) noteRuledFolder(at int32, path string, p *place) {
	// After a link, the place is not in the folder that the path spells.
	if at != unix.AT_FDCWD || p.folder < 0 || p.followed || p.slash != "" || strings.HasPrefix(p.path, c.Private) ||
		strings.HasPrefix(p.path, "/proc/") || c.Paths.Judge(filepath.Dir(p.path), access.Read) != access.Ruled {
		return
	}
	fd, err := unix.FcntlInt(uintptr(p.folder), unix.F_DUPFD_CLOEXEC, 0)
	if err != nil {
		return
	}
	if len(c.ruled) >= maxRuledFolders {
		c.ruled.forget()
	} else if known, ok := c.ruled[c.thread]; ok {
		unix.Close(known.fd)
	}
	folder, _ := filepath.Split(path)
	c.ruled[c.thread] = ruledFolder{folder, fd, time.Now().Add(ruledFolderLifetime)}
}

// execute only names what Landlock will refuse.
func (c *call) execute(name fileName) error {
	p, err := c.locate(name)
	if err != nil || p.file < 0 {
		return c.lookUp(name)
	}
	if p.kind() != unix.S_IFREG || p.info.Mode&0o111 == 0 {
		return errProceed
	}
	// Nothing can be started for the command, so only a rule will do.
	if verdict := c.Paths.Judge(p.path, access.Execute|access.ReadFiles); verdict != access.Ruled {
		// People know /usr/bin/sh by that name, and Python finds its virtual environment by its link.
		if named, err := c.locateEntryOf(name); err == nil && !strings.HasPrefix(named.path, c.Private) {
			p = named
		}
		c.refuseFile("exec", p.path, p.path, verdict)
	}
	return errProceed
}

// lookUp sees a path that is only asked about, so that what the user has doesn't seem to be missing.
func (c *call) lookUp(name fileName) error {
	path, err := c.readPath(name.path)
	if err != nil || !filepath.IsAbs(path) {
		return errProceed
	}
	c.Home.reveal(c.Paths, unix.AT_FDCWD, path)
	// A search of the command's PATH that has come to its last folder has failed.
	if program, ok := strings.CutPrefix(path, "/bin/"); ok && !strings.Contains(program, "/") && unix.Access(path, unix.F_OK) != nil {
		if found, err := exec.LookPath(program); err == nil {
			c.refuseFile("exec", found, found, access.Ungranted)
		}
	}
	return errProceed
}

func (c *call) changeDirectory(name fileName) error {
	c.ruled.forget()
	if name.hasPath && c.Home != nil {
		return c.lookUp(name)
	}
	return errProceed
}

// addWatch watches only what may be read. Landlock would let inotify report every name in any folder.
func (c *call) addWatch() error {
	mask, name := uint32(c.args[2]), byPath(c.args[1], 0)
	if mask&unix.IN_DONT_FOLLOW != 0 {
		name.flags = unix.AT_SYMLINK_NOFOLLOW
	}
	p, err := c.locateFile(name)
	if err != nil {
		return err
	}
	allowed := c.Paths.Judge(p.path, access.List).Allowed()
	if p.kind() != unix.S_IFDIR && p.path != "" {
		// A watcher of a tree would fail at its .env, of which a watch on the folder tells as much.
		allowed = c.Paths.Judge(p.path, access.ReadFiles).Allowed() || c.Paths.Judge(filepath.Dir(p.path), access.List).Allowed()
	}
	// It goes unnamed, since watchers try every folder above the one that they want.
	if !allowed {
		return unix.EACCES
	}
	watcher, err := c.take(c.args[0])
	if err != nil {
		return err
	}
	watch, err := unix.InotifyAddWatch(watcher, ownDescriptor(p.file), mask&^unix.IN_DONT_FOLLOW)
	c.value = int64(watch)
	return err
}
