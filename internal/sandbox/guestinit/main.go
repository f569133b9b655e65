//go:build linux

// Command guestinit is the first process of the qemu guests that .ci/guests boots. It mounts what the tests need, runs
// the command that follows "--" on the kernel's command line, prints the verdict and powers off.
package main

import (
	"errors"
	"fmt"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

func main() {
	if os.Getpid() != 1 {
		fmt.Fprintln(os.Stderr, "guestinit: runs only as a guest's first process")
		os.Exit(2)
	}
	if err := run(os.Args[1:]); err != nil {
		fmt.Println("guest: failed:", err)
	} else {
		fmt.Println("guest: passed")
	}
	_ = unix.IoctlSetInt(1, unix.TCSBRK, 1) // waits for the console to drain
	_ = unix.Reboot(unix.LINUX_REBOOT_CMD_POWER_OFF)
}

func run(command []string) error {
	for _, mount := range []struct{ kind, path string }{
		{"devtmpfs", "/dev"}, {"proc", "/proc"}, {"sysfs", "/sys"}, {"cgroup2", "/sys/fs/cgroup"}, {"tmpfs", "/tmp"},
		{"devpts", "/dev/pts"},
	} {
		if err := errors.Join(os.MkdirAll(mount.path, 0o755), unix.Mount(mount.kind, mount.path, mount.kind, 0, "")); err != nil {
			return fmt.Errorf("mounting %s: %w", mount.path, err)
		}
	}
	if err := errors.Join(os.Symlink("/proc/self/fd", "/dev/fd"), os.Symlink("/proc/self/fd/2", "/dev/stderr")); err != nil {
		return err
	}
	if err := raiseLoopback(); err != nil {
		return err
	}
	release, err := os.ReadFile("/proc/sys/kernel/osrelease")
	if err != nil {
		return err
	}
	fmt.Printf("guest: kernel %s", release)

	env := []string{"SHELLGUARD_TEST_CGROUP_ROOT=/sys/fs/cgroup", "SHELLGUARD_TEST_ACTOR=/actor"}
	pid, err := syscall.ForkExec(command[0], command, &syscall.ProcAttr{Env: env, Files: []uintptr{0, 1, 2}})
	if err != nil {
		return err
	}
	// Orphans come here, and must be reaped for the tests to see them gone.
	for {
		var status unix.WaitStatus
		if reaped, _ := unix.Wait4(-1, &status, 0, nil); reaped != pid {
			continue
		}
		if status != 0 {
			return fmt.Errorf("wait status %#x", uint32(status))
		}
		return nil
	}
}

func raiseLoopback() error {
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM, 0)
	if err != nil {
		return err
	}
	defer unix.Close(socket)
	request, err := unix.NewIfreq("lo")
	if err != nil {
		return err
	}
	request.SetUint16(unix.IFF_UP)
	return unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, request)
}
