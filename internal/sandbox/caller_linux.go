//go:build linux && (amd64 || arm64)

package sandbox

import (
	"bytes"
	"errors"
	"regexp"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// A fileName is how a system call names a file: by a descriptor, or by a path that starts at one.
type fileName struct {
	descriptor int32
	hasPath    bool
	// path is an address in the caller's memory.
	path  uint64
	flags uint32
}

func byDescriptor(fd uint64) fileName { return fileName{descriptor: int32(fd)} }

func byPathAt(fd, path, flags uint64) fileName { return fileName{int32(fd), true, path, uint32(flags)} }

// byOptionalPathAt is for the calls that set times, where a null path means the descriptor itself.
func byOptionalPathAt(fd, path, flags uint64) fileName {
	return fileName{int32(fd), path != 0, path, uint32(flags)}
}

// A caller is the thread that waits for an answer.
type caller struct {
	// proc is its folder in /proc.
	proc, memory int
	held         descriptors
}

func openCaller(listener int, r *request) (*caller, error) {
	c := &caller{}
	var err error
	if c.proc, err = c.hold(unix.Open("/proc/"+strconv.Itoa(int(r.thread)), unix.O_PATH|unix.O_CLOEXEC, 0)); err == nil {
		c.memory, err = c.hold(unix.Openat(c.proc, "mem", unix.O_RDONLY|unix.O_CLOEXEC, 0))
	}
	// While the request stands, the thread lives, so its id has not become another's.
	if err != nil || !askListener(listener, unix.SECCOMP_IOCTL_NOTIF_ID_VALID, &r.id) {
		c.held.close()
		return nil, unix.EPERM
	}
	return c, nil
}

func (c *caller) hold(fd int, err error) (int, error) {
	if err == nil {
		c.held = append(c.held, fd)
	}
	return fd, err
}

// read gives as much as is mapped at the address.
func (c *caller) read(address uint64, into []byte) []byte {
	n, _ := unix.Pread(c.memory, into, int64(address))
	return into[:max(n, 0)]
}

func (c *caller) readPath(address uint64) (string, error) {
	path, _, ended := bytes.Cut(c.read(address, make([]byte, unix.PathMax)), []byte{0})
	switch {
	case ended:
		return string(path), nil
	case len(path) == unix.PathMax:
		return "", unix.ENAMETOOLONG
	}
	return "", unix.EFAULT
}

// C libraries change a file that they have open through such a path. Followed here, it would lead to this process's.
var descriptorPath = regexp.MustCompile(`^/(?:proc/self|proc/thread-self|dev)/fd/(\d{1,9})(/|$)`)

// open gives an O_PATH descriptor, held by c, of the file that the name means to the caller.
func (c *caller) open(name fileName) (int, error) {
	switch {
	case name.flags&^(unix.AT_SYMLINK_NOFOLLOW|unix.AT_EMPTY_PATH) != 0:
		return -1, unix.EINVAL
	case !name.hasPath && name.descriptor == unix.AT_FDCWD:
		return -1, unix.EBADF
	case !name.hasPath:
		return c.openDescriptor(int(name.descriptor))
	}
	path, err := c.readPath(name.path)
	if err != nil {
		return -1, err
	}
	if path == "" && name.flags&unix.AT_EMPTY_PATH == 0 {
		return -1, unix.ENOENT
	}
	how := &unix.OpenHow{Flags: unix.O_PATH | unix.O_CLOEXEC, Resolve: unix.RESOLVE_NO_MAGICLINKS}
	if name.flags&unix.AT_SYMLINK_NOFOLLOW != 0 {
		how.Flags |= unix.O_NOFOLLOW
	}
	// The command can change neither its root nor its mounts, so an absolute path means the same here.
	start := unix.AT_FDCWD
	if match := descriptorPath.FindStringSubmatch(path); match != nil {
		number, _ := strconv.Atoi(match[1])
		start, err = c.openDescriptor(number)
		path = strings.TrimLeft(path[len(match[0]):], "/")
	} else if !strings.HasPrefix(path, "/") {
		start, err = c.openDescriptor(int(name.descriptor))
	}
	if err != nil || path == "" {
		return start, err
	}
	return c.hold(unix.Openat2(start, path, how))
}

func (c *caller) openDescriptor(number int) (int, error) {
	link := "fd/" + strconv.Itoa(number)
	if number == unix.AT_FDCWD {
		link = "cwd"
	}
	fd, err := c.hold(unix.Openat(c.proc, link, unix.O_PATH|unix.O_CLOEXEC, 0))
	if errors.Is(err, unix.ENOENT) {
		err = unix.EBADF
	}
	return fd, err
}
