package cli

import "golang.org/x/sys/unix"

func stdoutHasNoReader() bool {
	stdout := []unix.PollFd{{Fd: 1}}
	ready, _ := unix.Poll(stdout, 0)
	return ready > 0 && stdout[0].Revents&(unix.POLLERR|unix.POLLHUP) != 0
}
