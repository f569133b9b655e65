//go:build linux

package main

import (
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// kernelActions make system calls that ordinary file handling doesn't.
var kernelActions = map[string]func(args []string) error{
	"truncate": func(a []string) error { return unix.Truncate(a[0], 0) },
	"open-truncating": func(a []string) error {
		_, err := unix.Open(a[0], unix.O_TRUNC|number(a[1]), 0)
		return err
	},
	"openat2-truncating": func(a []string) error {
		_, err := unix.Openat2(unix.AT_FDCWD, a[0], &unix.OpenHow{Flags: unix.O_TRUNC})
		return err
	},
	"acl": func(a []string) error {
		const everyoneMayWrite = "\x02\x00\x00\x00" + "\x01\x00\x06\x00\xff\xff\xff\xff" + "\x04\x00\x06\x00\xff\xff\xff\xff" + "\x20\x00\x06\x00\xff\xff\xff\xff"
		return unix.Setxattr(a[0], "system.posix_acl_access", []byte(everyoneMayWrite), 0)
	},
	"watch": func(a []string) error {
		fd, err := unix.InotifyInit1(0)
		if err == nil {
			_, err = unix.InotifyAddWatch(fd, a[0], unix.IN_ALL_EVENTS)
		}
		return err
	},
	"memfd": func([]string) error { _, err := unix.MemfdCreate("program", 0); return err },
	"send": func(a []string) error {
		connection, err := net.Dial(a[0], a[1])
		if err == nil {
			_, err = connection.Write([]byte("hello"))
		}
		return err
	},
	"listen":        func([]string) error { _, err := net.Listen("tcp", "127.0.0.1:0"); return err },
	"socket":        func(a []string) error { _, err := unix.Socket(number(a[0]), number(a[1]), number(a[2])); return err },
	"pair":          func(a []string) error { _, err := unix.Socketpair(unix.AF_UNIX, number(a[0]), 0); return err },
	"signal":        func(a []string) error { return unix.Kill(number(a[0]), unix.SIGWINCH) },
	"signal-thread": func(a []string) error { return unix.Tgkill(number(a[0]), number(a[0]), unix.SIGWINCH) },
	"signal-pidfd": func(a []string) error {
		fd, err := unix.PidfdOpen(number(a[0]), 0)
		if err == nil {
			err = unix.PidfdSendSignal(fd, unix.SIGWINCH, nil, 0)
		}
		return err
	},
	"signal-own": func([]string) error {
		return errors.Join(unix.Kill(os.Getpid(), unix.SIGWINCH), unix.Kill(0, unix.SIGWINCH), unix.Kill(-os.Getpid(), unix.SIGWINCH))
	},
	"kill-child": func([]string) error {
		child := exec.Command(os.Args[0], "sleep")
		if err := errors.Join(child.Start(), child.Process.Kill()); err != nil {
			return err
		}
		_ = child.Wait()
		return show(child.ProcessState.String(), nil)
	},
	"kill-self":   func([]string) error { return unix.Kill(os.Getpid(), unix.SIGKILL) },
	"own-sigio":   func(a []string) error { _, err := unix.FcntlInt(1, unix.F_SETOWN, number(a[0])); return err },
	"prlimit":     func(a []string) error { return unix.Prlimit(number(a[0]), unix.RLIMIT_CORE, nil, &unix.Rlimit{}) },
	"read-memory": readMemory,
	"new-user-namespace": func([]string) error {
		child := exec.Command(os.Args[0], "nothing")
		child.SysProcAttr = &syscall.SysProcAttr{Cloneflags: unix.CLONE_NEWUSER}
		return child.Run()
	},
	"privileges": func([]string) error {
		var sets [2]unix.CapUserData
		err := unix.Capget(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &sets[0])
		noNewPrivs, _ := unix.PrctlRetInt(unix.PR_GET_NO_NEW_PRIVS, 0, 0, 0, 0)
		return show(fmt.Sprint(sets, noNewPrivs), err)
	},
	"use-fd":     func(a []string) error { _, err := unix.FcntlInt(uintptr(number(a[0])), unix.F_GETFD, 0); return err },
	"open-files": openFiles,
	"allocate": func(a []string) error {
		_, err := unix.Mmap(-1, 0, number(a[0])<<20, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANONYMOUS|unix.MAP_POPULATE)
		return err
	},
	"reserve": func(a []string) error {
		_, err := unix.Mmap(-1, 0, number(a[0])<<20, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANONYMOUS)
		time.Sleep(300 * time.Millisecond)
		return err
	},
	"hold": func(a []string) error {
		err := actions["allocate"](a)
		time.Sleep(time.Minute)
		return err
	},
	"hold-in-children": func(a []string) (err error) {
		for range number(a[1]) {
			child := exec.Command(os.Args[0], "hold", a[0])
			child.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
			err = errors.Join(err, child.Start())
		}
		time.Sleep(time.Minute)
		return err
	},
	"fork":     fork,
	"burn-cpu": burnCPU,
}

// readMemory reads one byte at an address of another process.
func readMemory(args []string) error {
	var into byte
	local := []unix.Iovec{{Base: &into, Len: 1}}
	_, err := unix.ProcessVMReadv(number(args[0]), local, []unix.RemoteIovec{{Base: uintptr(number(args[1])), Len: 1}}, 0)
	return err
}

// openFiles prints the highest descriptor that it can get, having tried to raise its limit.
func openFiles([]string) error {
	_ = unix.Setrlimit(unix.RLIMIT_NOFILE, &unix.Rlimit{Cur: 2000, Max: 2000})
	highest := 0
	for fd, err := unix.Dup(0); err == nil; fd, err = unix.Dup(0) {
		highest = fd
	}
	return show(fmt.Sprint(highest), nil)
}

// fork makes children that exit at once. Unreaped, each still counts as a task.
func fork(args []string) error {
	for range number(args[0]) {
		pid, _, errno := syscall.RawSyscall(unix.SYS_CLONE, uintptr(unix.SIGCHLD), 0, 0)
		if errno != 0 {
			return errno
		}
		if pid == 0 {
			_, _, _ = syscall.RawSyscall(unix.SYS_EXIT_GROUP, 0, 0, 0)
		}
	}
	return nil
}

// burnCPU prints the share of a CPU, in percent, that it gets over two seconds.
func burnCPU([]string) error {
	used := func() int64 {
		var now unix.Timespec
		_ = unix.ClockGettime(unix.CLOCK_PROCESS_CPUTIME_ID, &now)
		return now.Nano()
	}
	started, before := time.Now(), used()
	for time.Since(started) < 2*time.Second {
		used()
	}
	return show(fmt.Sprint(100*(used()-before)/time.Since(started).Nanoseconds()), nil)
}
