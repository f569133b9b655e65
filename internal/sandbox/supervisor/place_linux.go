//go:build linux && (amd64 || arm64)

package supervisor

import (
	"errors"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/mcp-shellguard/shellguard/internal/sandbox/access"
)

// A fileName is how a system call names a file: by a descriptor, or by a path that starts at one.
type fileName struct {
	descriptor int32
	hasPath    bool
	// path is an address in the caller's memory.
	path uint64
	// flags are AT_SYMLINK_NOFOLLOW and AT_EMPTY_PATH.
	flags uint32
}

func byDescriptor(fd uint64) fileName { return fileName{descriptor: int32(fd)} }

func byPathAt(fd, path, flags uint64) fileName { return fileName{int32(fd), true, path, uint32(flags)} }

func byPath(path uint64, flags uint32) fileName { return fileName{unix.AT_FDCWD, true, path, flags} }

// byOptionalPathAt is for the calls that set times, where a null path means the descriptor itself.
func byOptionalPathAt(fd, path, flags uint64) fileName {
	return fileName{int32(fd), path != 0, path, uint32(flags)}
}

// A place is where a name leads. Its descriptors are this process's, so the command can no longer change that.
type place struct {
	// folder and name are the entry. folder is -1 where a file was named by a descriptor, or as "." or "..".
	folder int
	name   string
	// file is opened with O_PATH, and -1 where there is none.
	file int
	info unix.Stat_t
	// path is real, and empty for what has none, as a pipe.
	path string
	// descriptor is the caller's number for the file where that is how it was named, or -1.
	descriptor int
	// slash is "/" where the path ended in one.
	slash string
	// followed is set where the path ended in a link.
	followed bool
}

func (p *place) kind() uint32 { return p.info.Mode & unix.S_IFMT }

// C libraries reach a file that they have open through such a path. Followed here, it would lead to this process's.
var descriptorPath = regexp.MustCompile(`^/(?:proc/self|proc/thread-self|dev)/fd/(\d{1,9})(/|$)`)

func (c *call) locate(name fileName) (*place, error) {
	switch {
	case name.flags&^(unix.AT_SYMLINK_NOFOLLOW|unix.AT_EMPTY_PATH) != 0:
		return nil, unix.EINVAL
	case !name.hasPath && name.descriptor == unix.AT_FDCWD:
		return nil, unix.EBADF
	case !name.hasPath:
		return c.locateDescriptor(int(name.descriptor))
	}
	path, err := c.readPath(name.path)
	if err != nil {
		return nil, err
	}
	if path == "" && name.flags&unix.AT_EMPTY_PATH != 0 {
		return c.locateDescriptor(int(name.descriptor))
	}
	return c.locatePath(int(name.descriptor), path, name.flags&unix.AT_SYMLINK_NOFOLLOW == 0)
}

// locateFile is locate for a file that must exist.
func (c *call) locateFile(name fileName) (*place, error) {
	p, err := c.locate(name)
	switch {
	case err != nil:
		return nil, err
	case p.file < 0:
		return nil, unix.ENOENT
	case p.slash != "" && p.kind() != unix.S_IFDIR:
		return nil, unix.ENOTDIR
	}
	return p, nil
}

func (c *call) locateDescriptor(number int) (*place, error) {
	fd, err := c.openDescriptor(number)
	if err != nil {
		return nil, err
	}
	p := &place{folder: -1, file: fd, path: currentPath(fd), descriptor: number}
	if err := unix.Fstat(fd, &p.info); err != nil {
		return nil, err
	}
	// A file that has lost its name is judged by that name.
	var named unix.Stat_t
	if former, ok := strings.CutSuffix(p.path, " (deleted)"); ok && (unix.Lstat(p.path, &named) != nil || named.Ino != p.info.Ino) {
		p.path = former
	}
	return p, nil
}

// locatePath follows a path as the kernel would for the caller. The command can change neither its root nor its mounts,
// so an absolute path means the same here.
func (c *call) locatePath(at int, path string, follow bool) (p *place, err error) {
	if path == "" {
		return nil, unix.ENOENT
	}
	start := unix.AT_FDCWD
	if path[0] != '/' {
		if start, err = c.openDescriptor(at); err != nil {
			return nil, err
		}
	}
	c.Home.reveal(c.Paths, start, path)
	path = c.keepSemaphorePrivate(path)
	const maxLinks = 40
	for links := range maxLinks {
		if match := descriptorPath.FindStringSubmatch(path); match != nil {
			number, _ := strconv.Atoi(match[1])
			if p, err = c.locateDescriptor(number); err != nil || match[2] == "" {
				return p, err
			}
			start, path = p.file, "./"+path[len(match[0]):]
		} else if rest, ok := strings.CutPrefix(path, "/proc/self/"); ok {
			path = "/proc/" + strconv.Itoa(c.caller().process) + "/" + rest
		}
		if p, err = c.locateEntry(start, path); err != nil {
			return nil, err
		}
		// In /proc, a link's text need not be where it leads.
		if p.followed = links > 0; !follow || p.kind() != unix.S_IFLNK || strings.HasPrefix(p.path, "/proc/") {
			return p, nil
		}
		n, err := unix.Readlinkat(p.file, "", c.buffer[:])
		if err != nil {
			return nil, err
		}
		start, path = p.folder, string(c.buffer[:n])+p.slash
	}
	return nil, unix.ELOOP
}

// keepSemaphorePrivate moves glibc's named semaphores, without which Python has no process pool, out of the folder
// that all programs share.
func (c *call) keepSemaphorePrivate(path string) string {
	name, isSemaphore := strings.CutPrefix(path, "/dev/shm/sem.")
	if !isSemaphore || c.Paths.Judge("/dev/shm", access.Write).Allowed() {
		return path
	}
	c.redirected = true
	return c.Private + "/.sem." + name
}

func (c *call) locateEntry(start int, path string) (p *place, err error) {
	trimmed := strings.TrimRight(path, "/")
	folder, name := filepath.Split(trimmed)
	whole := name == "" || name == "." || name == ".."
	if whole {
		folder = path
	}
	p = &place{folder: start, name: name, file: -1, descriptor: -1}
	if folder != "" {
		how := &unix.OpenHow{Flags: unix.O_PATH | unix.O_DIRECTORY | unix.O_CLOEXEC, Resolve: unix.RESOLVE_NO_MAGICLINKS}
		if p.folder, err = c.hold(unix.Openat2(start, folder, how)); err != nil {
			return nil, err
		}
	}
	if p.path = currentPath(p.folder); whole {
		p.file, p.folder = p.folder, -1
		return p, unix.Fstat(p.file, &p.info)
	}
	if p.path != "" {
		p.path = strings.TrimSuffix(p.path, "/") + "/" + name
	}
	if trimmed != path {
		p.slash = "/"
	}
	file, err := c.hold(unix.Openat(p.folder, name, unix.O_PATH|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0))
	if errors.Is(err, unix.ENOENT) {
		return p, nil
	}
	if err != nil {
		return nil, err
	}
	p.file = file
	return p, unix.Fstat(p.file, &p.info)
}

// kernelFileSystems show and do different things by who opens them, so nothing in them is opened for a command.
var kernelFileSystems = map[int64]bool{
	unix.PROC_SUPER_MAGIC: true, unix.SYSFS_MAGIC: true, unix.DEVPTS_SUPER_MAGIC: true, unix.CGROUP2_SUPER_MAGIC: true,
	unix.CGROUP_SUPER_MAGIC: true, unix.DEBUGFS_MAGIC: true, unix.TRACEFS_MAGIC: true, unix.SECURITYFS_MAGIC: true,
}

// mayActOn is the last check before acting for the command.
func (c *call) mayActOn(p *place, need access.Rights) bool {
	fd := p.file
	if fd < 0 {
		fd = p.folder
	} else if id, ok := access.Identify(fd); !ok || c.Paths.WasMoved(id, p.path, need) {
		return false
	}
	var system unix.Statfs_t
	return unix.Fstatfs(fd, &system) == nil && !kernelFileSystems[system.Type] && c.stillWaits()
}
