package doctor

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"time"

	"golang.org/x/sys/unix"
)

// signalParent sends the signal that Go programs send themselves all the time.
func signalParent(string) error { return unix.Kill(os.Getppid(), unix.SIGURG) }

func holdPrivileges(string) error {
	var sets [2]unix.CapUserData
	if err := unix.Capget(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &sets[0]); err != nil {
		return err
	}
	noNewPrivs, err := unix.PrctlRetInt(unix.PR_GET_NO_NEW_PRIVS, 0, 0, 0, 0)
	if err == nil && noNewPrivs == 1 && sets[0].Permitted|sets[1].Permitted == 0 {
		return errors.New("no capability is held, and no_new_privs is set")
	}
	return nil
}

func touchMemory(string) error {
	_, err := unix.Mmap(-1, 0, 300<<20, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANONYMOUS|unix.MAP_POPULATE)
	// Without a cgroup, the guard must get a turn to measure.
	time.Sleep(300 * time.Millisecond)
	return err
}

// makeGroup starts a child in a session of its own, which stays until it is killed as a group.
func makeGroup(string) error {
	child := exec.Command(os.Args[0], "doctor", "attempt", "timeout", "")
	child.SysProcAttr = &unix.SysProcAttr{Setsid: true}
	if err := child.Start(); err != nil {
		return err
	}
	defer func() { _ = child.Wait() }()
	return unix.Kill(-child.Process.Pid, unix.SIGKILL)
}

// useWholeCPU succeeds if, in any of a few spells, it gets clearly more than the strict profile's half.
func useWholeCPU(string) error {
	const spell = 500 * time.Millisecond
	used := func() time.Duration {
		var now unix.Timespec
		_ = unix.ClockGettime(unix.CLOCK_PROCESS_CPUTIME_ID, &now)
		return time.Duration(now.Nano())
	}
	var share float64
	for range 3 {
		started, before := time.Now(), used()
		for time.Since(started) < spell {
			used()
		}
		if share = float64(used()-before) / float64(time.Since(started)); share > 0.75 {
			return nil
		}
	}
	return fmt.Errorf("got %.0f%% of a CPU", 100*share)
}
