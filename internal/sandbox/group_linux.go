//go:build linux && (amd64 || arm64)

package sandbox

import (
	"os"
	"slices"
	"strconv"
	"time"

	"golang.org/x/sys/unix"
)

const (
	// The killed can run no more code of their own, but one that is stuck in the kernel may take any time to go.
	groupExitWait = 250 * time.Millisecond
	// The dead stay in their group until their new parent reaps them, which some containers' first process never does.
	// After this long it pays to look at each member.
	reapingWait = time.Millisecond
)

// awaitGroup waits for the members of a killed group, whose leader has been reaped.
func awaitGroup(group int) {
	started := time.Now()
	for pause := 50 * time.Microsecond; ; pause *= 2 {
		waited := time.Since(started)
		done := waited > groupExitWait || waited > reapingWait && onlyDeadMembers(group)
		// Orphans come to this process where it is a container's first.
		for reaped := 1; reaped > 0; {
			reaped, _ = unix.Wait4(-group, nil, unix.WNOHANG, nil)
		}
		if done || unix.Kill(-group, 0) != nil {
			return
		}
		time.Sleep(pause)
	}
}

// onlyDeadMembers is false where /proc shows no member at all.
func onlyDeadMembers(group int) bool {
	var members []int
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		if pid, err := strconv.Atoi(entry.Name()); err == nil {
			if its, err := unix.Getpgid(pid); err == nil && its == group {
				members = append(members, pid)
			}
		}
	}
	return len(members) > 0 && !slices.ContainsFunc(members, mayBeRunning)
}

func mayBeRunning(pid int) bool {
	pidfd, err := unix.PidfdOpen(pid, 0)
	if err != nil {
		return true
	}
	defer unix.Close(pidfd)
	exited, _ := unix.Poll([]unix.PollFd{{Fd: int32(pidfd), Events: unix.POLLIN}}, 0)
	return exited != 1
}
