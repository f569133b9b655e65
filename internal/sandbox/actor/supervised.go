//go:build linux

package main

import (
	"errors"
	"fmt"
	"io"
	"net"
	"net/netip"
	"os"
	"os/exec"
	"strconv"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// supervisedActions make the calls that the supervisor answers.
//
//nolint:unparam // every action has the one signature
var supervisedActions = map[string]func(args []string) error{
	"symlink": func(a []string) error { return os.Symlink(a[0], a[1]) },
	"exchange": func(a []string) error {
		return unix.Renameat2(unix.AT_FDCWD, a[0], unix.AT_FDCWD, a[1], unix.RENAME_EXCHANGE)
	},
	"chdir": func(a []string) error { return os.Chdir(a[0]) },
	"umask": func(a []string) error { unix.Umask(number(a[0])); return nil },
	// pause says so, and waits for a file.
	"pause": func(a []string) error {
		fmt.Println("paused")
		for unix.Access(a[0], unix.F_OK) != nil {
			time.Sleep(5 * time.Millisecond)
		}
		return nil
	},
	// grab holds a file as descriptor 20, without opening it for anything.
	"grab": func(a []string) error {
		fd, err := unix.Open(a[0], unix.O_PATH, 0)
		return errors.Join(err, unix.Dup3(fd, 20, 0))
	},
	"link-grabbed": func(a []string) error {
		return unix.Linkat(unix.AT_FDCWD, "/proc/self/fd/20", unix.AT_FDCWD, a[0], unix.AT_SYMLINK_FOLLOW)
	},
	"append-stderr": func([]string) error {
		file, err := os.OpenFile("/dev/stderr", os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o644)
		if err == nil {
			_, err = file.WriteString("appended")
		}
		return err
	},
	"fifo": func(a []string) error {
		if err := unix.Mkfifo(a[0], 0o600); err != nil {
			return err
		}
		go func() { _ = os.WriteFile(a[0], []byte("through"), 0) }()
		return show(os.ReadFile(a[0]))
	},
	"serve-self": func(a []string) error {
		path := os.ExpandEnv(a[0])
		listener, err := net.Listen("unix", path)
		if err != nil {
			return err
		}
		if listener.Addr().String() != path {
			return fmt.Errorf("the socket is named %s", listener.Addr())
		}
		_, err = net.Dial("unix", path)
		return errors.Join(err, os.Chmod(path, 0o600))
	},
	"send-expanded":  func(a []string) error { return actions["send"]([]string{"unix", os.ExpandEnv(a[0])}) },
	"terminal":       useTerminal,
	"write-terminal": func([]string) error { return os.WriteFile("/dev/tty", []byte("typed"), 0) },
	"resize": func(a []string) error {
		return unix.IoctlSetWinsize(number(a[0]), unix.TIOCSWINSZ, &unix.Winsize{Row: 9, Col: 9})
	},
	// orphan leaves a grandchild that does the rest once its parent is gone, and waits for its output.
	"orphan": func(a []string) error {
		return show(exec.Command(os.Args[0], append([]string{"abandon"}, a...)...).CombinedOutput())
	},
	"abandon": func(a []string) error {
		child := exec.Command(os.Args[0], append([]string{"outlive", strconv.Itoa(os.Getpid()), "then"}, a...)...)
		child.Stdout, child.Stderr = os.Stdout, os.Stderr
		return child.Start()
	},
	"outlive": func(a []string) error {
		for os.Getppid() == number(a[0]) {
			time.Sleep(time.Millisecond)
		}
		return nil
	},
	"watch-change": func(a []string) error {
		fd, err := unix.InotifyInit1(0)
		if err == nil {
			_, err = unix.InotifyAddWatch(fd, a[0], unix.IN_OPEN)
		}
		if err == nil {
			_, _ = os.ReadFile(a[0])
			_, err = unix.Read(fd, make([]byte, 4096))
		}
		return err
	},
	"own-limits": func([]string) error {
		self, cpus := os.Getpid(), new(unix.CPUSet)
		return errors.Join(unix.Prlimit(self, unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: 1 << 30, Max: 1 << 30}, nil),
			unix.Setpriority(unix.PRIO_PROCESS, self, 19), unix.SchedGetaffinity(0, cpus), unix.SchedSetaffinity(unix.Gettid(), cpus))
	},
	"renice":     func(a []string) error { return unix.Setpriority(unix.PRIO_PROCESS, number(a[0]), 19) },
	"join-group": func(a []string) error { return unix.Setpgid(0, number(a[0])) },
	"move-other": func(a []string) error { return unix.Setpgid(number(a[0]), 0) },
	"kill-group": killGroup,
	"hoppers":    startHoppers,
	"hop":        hop,
	"interfaces": func([]string) error { list, err := net.Interfaces(); return show(fmt.Sprint(list), err) },
	"lookup":     func(a []string) error { found, err := net.LookupHost(a[0]); return show(fmt.Sprint(found), err) },
	"fast-open": func(a []string) error {
		fd, err := unix.Socket(unix.AF_INET, unix.SOCK_STREAM, 0)
		if err != nil {
			return err
		}
		to := netip.MustParseAddrPort(a[0])
		return unix.Sendto(fd, []byte("hello"), unix.MSG_FASTOPEN, &unix.SockaddrInet4{Addr: to.Addr().As4(), Port: int(to.Port())})
	},
	"send-datagram": func(a []string) error {
		fd, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM, 0)
		if err != nil {
			return err
		}
		to := netip.MustParseAddrPort(a[0])
		return unix.Sendto(fd, []byte("hello"), 0, &unix.SockaddrInet4{Addr: to.Addr().As4(), Port: int(to.Port())})
	},
	"listen-unbound": func([]string) error {
		fd, err := unix.Socket(unix.AF_INET, unix.SOCK_STREAM, 0)
		if err != nil {
			return err
		}
		return unix.Listen(fd, 1)
	},
	"download": func(a []string) error {
		connection, err := net.Dial("tcp", a[0])
		if err == nil {
			_, err = io.CopyBuffer(struct{ io.Writer }{io.Discard}, struct{ io.Reader }{connection}, make([]byte, 256<<10))
		}
		return err
	},
	"swap-path":    swapPath,
	"swap-address": swapAddress,
}

func useTerminal([]string) error {
	master, err := unix.Open("/dev/ptmx", unix.O_RDWR|unix.O_NOCTTY, 0)
	if err != nil {
		return err
	}
	index, err := unix.IoctlGetUint32(master, unix.TIOCGPTN)
	if err := errors.Join(err, unix.IoctlSetPointerInt(master, unix.TIOCSPTLCK, 0)); err != nil {
		return err
	}
	if _, _, errno := unix.Syscall(unix.SYS_IOCTL, uintptr(master), unix.TIOCGPTPEER, unix.O_RDWR|unix.O_NOCTTY); errno != 0 {
		return errno
	}
	peer, err := os.OpenFile("/dev/pts/"+strconv.Itoa(int(index)), os.O_RDWR|unix.O_NOCTTY, 0)
	if err != nil {
		return err
	}
	child := exec.Command(os.Args[0], "write-terminal")
	child.Stdin, child.Stdout, child.SysProcAttr = peer, peer, &syscall.SysProcAttr{Setsid: true, Setctty: true}
	if err := errors.Join(unix.IoctlSetWinsize(master, unix.TIOCSWINSZ, &unix.Winsize{Row: 9, Col: 9}), child.Run()); err != nil {
		return err
	}
	text := make([]byte, 5)
	_, err = unix.Read(master, text)
	return show(text, err)
}

// killGroup does what timeout does, and survives only if its child's group is a real one.
func killGroup([]string) error {
	for _, attr := range []*syscall.SysProcAttr{{Setsid: true}, {Setpgid: true}} {
		child := exec.Command(os.Args[0], "sleep")
		child.SysProcAttr = attr
		if err := child.Start(); err != nil {
			return err
		}
		group, err := unix.Getpgid(child.Process.Pid)
		if err := errors.Join(err, unix.Kill(-group, unix.SIGKILL)); err != nil {
			return err
		}
		_ = child.Wait()
	}
	return show("survived", nil)
}

// startHoppers leaves children that never stop changing their group, and prints their ids.
func startHoppers(args []string) error {
	for range 4 {
		child := exec.Command(os.Args[0], "hop")
		running, err := child.StdoutPipe()
		if err := errors.Join(err, child.Start()); err != nil {
			return err
		}
		if _, err := running.Read(make([]byte, 1)); err != nil {
			return err
		}
		fmt.Print(child.Process.Pid, " ")
	}
	if fmt.Println(); args[0] == "stay" {
		time.Sleep(10 * time.Minute)
	}
	return nil
}

func hop([]string) error {
	first := unix.Getpgrp()
	if err := unix.Setpgid(0, 0); err != nil {
		return err
	}
	fmt.Println()
	for deadline := time.Now().Add(2 * time.Minute); time.Now().Before(deadline); {
		_, _ = unix.Setpgid(0, first), unix.Setpgid(0, 0)
	}
	return nil
}

// swapping calls try while another thread writes two values by turns into the memory that it is given. It goes on
// until the outcome has changed often.
func swapping(first, second []byte, try func(shared unsafe.Pointer) bool) error {
	shared := make([]byte, 128)
	copy(shared, first)
	go func() {
		for turn := 0; ; turn++ {
			copy(shared, [][]byte{first, second}[turn%2])
			// With one CPU, the other threads run only in between.
			if turn%101 == 0 {
				_, _, _ = unix.RawSyscall(unix.SYS_SCHED_YIELD, 0, 0, 0)
			}
		}
	}()
	changes, last := 0, true
	for deadline := time.Now().Add(5 * time.Second); changes < 200 && (changes < 4 || time.Now().Before(deadline)); {
		if outcome := try(unsafe.Pointer(&shared[0])); outcome != last {
			changes, last = changes+1, outcome
		}
	}
	return nil
}

// swapPath opens for writing whichever of two files it gets, and prints what it has read.
func swapPath(args []string) error {
	seen := map[string]bool{}
	cwd := unix.AT_FDCWD
	err := swapping([]byte(args[0]+"\x00"), []byte(args[1]+"\x00"), func(path unsafe.Pointer) bool {
		fd, _, errno := unix.Syscall(unix.SYS_OPENAT, uintptr(cwd), uintptr(path), unix.O_RDWR)
		if errno != 0 {
			return false
		}
		defer unix.Close(int(fd))
		text := make([]byte, 6)
		n, _ := unix.Read(int(fd), text)
		seen[string(text[:max(n, 0)])] = true
		return string(text) != "secret"
	})
	return show(fmt.Sprint(seen), err)
}

// swapAddress connects to whichever of two addresses or socket paths it gets.
func swapAddress(args []string) error {
	family := unix.AF_UNIX
	encode := func(text string) []byte {
		to, err := netip.ParseAddrPort(text)
		if err != nil {
			return append([]byte{unix.AF_UNIX, 0}, text+"\x00"...)
		}
		family = unix.AF_INET
		return append([]byte{unix.AF_INET, 0, byte(to.Port() >> 8), byte(to.Port())}, to.Addr().AsSlice()...)
	}
	return swapping(encode(args[0]), encode(args[1]), func(address unsafe.Pointer) bool {
		fd, _ := unix.Socket(family, unix.SOCK_STREAM, 0)
		defer unix.Close(fd)
		_, _, errno := unix.Syscall(unix.SYS_CONNECT, uintptr(fd), uintptr(address), unix.SizeofSockaddrUnix)
		return errno == 0
	})
}
