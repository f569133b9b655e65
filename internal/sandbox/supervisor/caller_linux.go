//go:build linux && (amd64 || arm64)

package supervisor

import (
	"bytes"
	"errors"
	"os"
	"strconv"
	"strings"
	"unsafe"

	"golang.org/x/sys/unix"
)

// A call is a system call whose thread waits for an answer.
type call struct {
	*Supervisor
	request
	// value is what it returns on success.
	value int64
	// held are closed once it is answered.
	held   []int
	status *status
	// redirected is set once a path has been taken for another. The command's own call would then miss that file.
	redirected bool
}

func (c *call) hold(fd int, err error) (int, error) {
	if err == nil {
		c.held = append(c.held, fd)
	}
	return fd, err
}

func (c *call) release() {
	for _, fd := range c.held {
		unix.Close(fd)
	}
}

// stillWaits is asked after reading the caller and before acting for it. While the request stands, the thread lives,
// so its id has not become another's.
func (c *call) stillWaits() bool {
	return useListener(c.Supervisor, unix.SECCOMP_IOCTL_NOTIF_ID_VALID, &c.id) == nil
}

// CanInspect reports whether this process may read its children's memory, and take copies of their descriptors. Some
// containers' filters refuse either.
func CanInspect() (memory, descriptors bool) {
	self, _ := os.Readlink("/proc/self")
	probe := new([1]byte)
	c := &call{request: request{thread: uint32(os.Getpid())}}
	defer c.release()
	// Requests name threads by their ids in this process's namespace, which /proc must be of.
	if _, err := c.read(uint64(uintptr(unsafe.Pointer(probe))), probe[:]); err != nil || self != strconv.Itoa(os.Getpid()) {
		return false, false
	}
	process, err := c.hold(unix.PidfdOpen(os.Getpid(), 0))
	if err == nil {
		_, err = c.hold(unix.PidfdGetfd(process, process, 0))
	}
	scope, _ := os.ReadFile("/proc/sys/kernel/yama/ptrace_scope")
	if bytes.HasPrefix(scope, []byte("3")) || bytes.HasPrefix(scope, []byte("2")) && os.Geteuid() != 0 {
		return false, false
	}
	return true, err == nil
}

// read gives as much as is mapped at the address.
func (c *call) read(address uint64, into []byte) ([]byte, error) {
	if len(into) == 0 {
		return nil, nil
	}
	local, remote := unix.Iovec{Base: &into[0], Len: uint64(len(into))}, unix.RemoteIovec{Base: uintptr(address), Len: len(into)}
	n, _, errno := unix.RawSyscall6(unix.SYS_PROCESS_VM_READV, uintptr(c.thread), uintptr(unsafe.Pointer(&local)), 1, uintptr(unsafe.Pointer(&remote)), 1, 0)
	if errno != 0 {
		return nil, errno
	}
	return into[:n], nil
}

func (c *call) readWhole(address uint64, into []byte) error {
	got, err := c.read(address, into)
	if err == nil && len(got) < len(into) {
		return unix.EFAULT
	}
	return err
}

func (c *call) readPath(address uint64) (string, error) {
	// Most paths are short, and reading less is quicker.
	for _, size := range [...]int{256, unix.PathMax} {
		got, err := c.read(address, c.buffer[:size])
		if path, _, ended := bytes.Cut(got, []byte{0}); ended || err != nil {
			return string(path), err
		}
		if len(got) < size {
			return "", unix.EFAULT
		}
	}
	return "", unix.ENAMETOOLONG
}

// A status is what /proc says of a thread.
type status struct {
	process int
	umask   uint32
}

func readStatus(id string) status {
	text, _ := os.ReadFile("/proc/" + id + "/status")
	field := func(name string, base int) uint64 {
		_, rest, _ := strings.Cut(string(text), "\n"+name+":\t")
		value, _, _ := strings.Cut(rest, "\n")
		number, _ := strconv.ParseUint(value, base, 32)
		return number
	}
	return status{int(field("Tgid", 10)), uint32(field("Umask", 8))}
}

func (c *call) caller() status {
	if c.status == nil {
		c.status = new(readStatus(strconv.Itoa(int(c.thread))))
	}
	return *c.status
}

func (c *call) procPath(name string) string {
	return "/proc/" + strconv.Itoa(int(c.thread)) + "/" + name
}

// take gives a copy of one of the caller's descriptors, which is then the same file whatever the caller does.
func (c *call) take(number uint64) (int, error) {
	process, err := unix.PidfdOpen(c.caller().process, 0)
	if err != nil {
		return -1, unix.EPERM
	}
	defer unix.Close(process)
	fd, err := c.hold(unix.PidfdGetfd(process, int(int32(number)), 0))
	if err == nil && !c.stillWaits() {
		err = unix.EPERM
	}
	return fd, err
}

// openDescriptor gives an O_PATH descriptor of what one of the caller's stands for.
func (c *call) openDescriptor(number int) (int, error) {
	link := "fd/" + strconv.Itoa(number)
	if number == unix.AT_FDCWD {
		link = "cwd"
	}
	fd, err := c.hold(unix.Open(c.procPath(link), unix.O_PATH|unix.O_CLOEXEC, 0))
	switch {
	case errors.Is(err, unix.ENOENT):
		err = unix.EBADF
	case errors.Is(err, unix.EACCES):
		err = unix.EPERM
	}
	return fd, err
}

func ownDescriptor(fd int) string { return "/proc/self/fd/" + strconv.Itoa(fd) }

// currentPath is where the kernel says that an open file lies, or "".
func currentPath(fd int) string {
	var path [unix.PathMax]byte
	n, err := unix.Readlink(ownDescriptor(fd), path[:])
	if err != nil || n == len(path) || path[0] != '/' {
		return ""
	}
	return string(path[:n])
}
