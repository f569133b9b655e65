package main

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"unsafe"

	"golang.org/x/sys/unix"
)

// What the calls below set.
const (
	newMode    = 0o604
	newSeconds = 1000
)

var (
	workingDirectory = unix.AT_FDCWD
	newTimes         = [2]unix.Timespec{{Sec: 1}, {Sec: newSeconds}}
)

// call makes a system call. Strings are passed as C's, and pointers as they are.
func call(trap uintptr, args ...any) error {
	var pinner runtime.Pinner
	defer pinner.Unpin()
	var raw [6]uintptr
	for i, arg := range args {
		if text, ok := arg.(string); ok {
			arg = unsafe.Pointer(unsafe.StringData(text + "\x00"))
		}
		switch arg := arg.(type) {
		case unsafe.Pointer:
			pinner.Pin(arg)
			raw[i] = uintptr(arg)
		default:
			raw[i] = uintptr(arg.(int))
		}
	}
	if _, _, errno := unix.Syscall6(trap, raw[0], raw[1], raw[2], raw[3], raw[4], raw[5]); errno != 0 {
		return errno
	}
	return nil
}

func opened(path string, flags int) int {
	fd, err := unix.Open(path, flags, 0)
	if err != nil {
		panic(err)
	}
	return fd
}

// changes are the ways to change a file, each named after what it changes and how it names the file.
var changes = map[string]func(path string) error{
	"mode-path":       func(p string) error { return call(unix.SYS_FCHMODAT, workingDirectory, p, newMode) },
	"mode-folder":     func(p string) error { return call(unix.SYS_FCHMODAT, opened("/", unix.O_PATH), p[1:], newMode) },
	"mode-descriptor": func(p string) error { return call(unix.SYS_FCHMOD, opened(p, unix.O_RDONLY), newMode) },
	"mode-proc":       func(p string) error { return unix.Chmod(fmt.Sprint("/proc/self/fd/", opened(p, unix.O_PATH)), newMode) },
	"time-path": func(p string) error {
		return call(unix.SYS_UTIMENSAT, workingDirectory, p, unsafe.Pointer(&newTimes), 0)
	},
	"time-descriptor": func(p string) error {
		return call(unix.SYS_UTIMENSAT, opened(p, unix.O_RDONLY), 0, unsafe.Pointer(&newTimes), 0)
	},
	"time-empty-path": func(p string) error {
		return call(unix.SYS_UTIMENSAT, opened(p, unix.O_PATH), "", unsafe.Pointer(&newTimes), unix.AT_EMPTY_PATH)
	},
	"owner-path":       func(p string) error { return call(unix.SYS_FCHOWNAT, workingDirectory, p, os.Getuid(), -1, 0) },
	"owner-descriptor": func(p string) error { return call(unix.SYS_FCHOWN, opened(p, unix.O_RDONLY), -1, os.Getgid()) },
}

func octal(text string) int {
	n, err := strconv.ParseInt(text, 8, 32)
	if err != nil {
		panic(err)
	}
	return int(n)
}

var metadataActions = map[string]func(args []string) error{
	"changes": func([]string) error {
		return show(strings.Join(slices.Sorted(maps.Keys(changes)), " "), nil)
	},
	"change": func(a []string) error { return changes[a[0]](a[1]) },
	"chmod":  func(a []string) error { return unix.Chmod(os.ExpandEnv(a[0]), uint32(octal(a[1]))) },
	"lchmod": func(a []string) error {
		return call(unix.SYS_FCHMODAT2, workingDirectory, a[0], newMode, unix.AT_SYMLINK_NOFOLLOW)
	},
	"chown": func(a []string) error { return unix.Chown(a[0], number(a[1]), number(a[2])) },
	"touch": func(a []string) error { return call(unix.SYS_UTIMENSAT, workingDirectory, a[0], 0, 0) },
	"touch-link": func(a []string) error {
		return unix.UtimesNanoAt(unix.AT_FDCWD, a[0], newTimes[:], unix.AT_SYMLINK_NOFOLLOW)
	},
	"create": func(a []string) error {
		return call(unix.SYS_OPENAT, workingDirectory, os.ExpandEnv(a[0]), unix.O_CREAT, octal(a[1]))
	},
	"mknod": func(a []string) error { return unix.Mknod(a[0], uint32(unix.S_IFREG|octal(a[1])), 0) },
	"create-unnamed": func(a []string) error {
		fd, err := unix.Open(a[0], unix.O_TMPFILE|unix.O_WRONLY, uint32(octal(a[1])))
		if err != nil {
			return err
		}
		return unix.Fchmod(fd, newMode)
	},
	"bad-changes": func(a []string) error {
		return show(fmt.Sprintln(
			call(unix.SYS_FCHMODAT, workingDirectory, 8, newMode),
			call(unix.SYS_FCHMODAT, workingDirectory, "", newMode),
			call(unix.SYS_FCHMODAT, workingDirectory, "missing", newMode),
			call(unix.SYS_FCHMODAT, workingDirectory, a[0]+"/", newMode),
			call(unix.SYS_FCHMODAT, workingDirectory, strings.Repeat("./", 4000), newMode),
			call(unix.SYS_FCHMODAT, 99, a[0], newMode),
			call(unix.SYS_FCHMOD, workingDirectory, newMode),
			call(unix.SYS_FCHOWNAT, workingDirectory, a[0], -1, -1, 1),
			call(unix.SYS_UTIMENSAT, workingDirectory, a[0], -8, 0),
			unix.UtimesNanoAt(unix.AT_FDCWD, a[0], []unix.Timespec{{Nsec: -1}, {}}, 0),
		), nil)
	},
	"lock-home": func([]string) error {
		home := os.Getenv("HOME")
		return show(home, errors.Join(os.MkdirAll(home+"/a/b", 0o700), os.Chmod(home+"/a", 0), os.Chmod(home, 0)))
	},
	"chmod-while-swapping": chmodWhileSwapping,
}

// chmodWhileSwapping changes the mode of the first name while it trades places with the second, until both a success
// and a refusal have been seen often.
func chmodWhileSwapping(args []string) error {
	go func() {
		for {
			_ = unix.Renameat2(unix.AT_FDCWD, args[0], unix.AT_FDCWD, args[1], unix.RENAME_EXCHANGE)
		}
	}()
	for seen := map[bool]int{}; min(seen[true], seen[false]) < 100; {
		err := unix.Chmod(args[0], newMode)
		if err != nil && !errors.Is(err, unix.EPERM) {
			return err
		}
		seen[err == nil]++
	}
	return nil
}
