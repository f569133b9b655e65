//go:build unix

package sandbox

import (
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// SignalName gives a name such as SIGKILL.
func SignalName(signal syscall.Signal) string {
	if name := unix.SignalName(signal); name != "" {
		return name
	}
	return signal.String()
}

// ForwardedSignals are those that a wrapper passes on.
var ForwardedSignals = []os.Signal{
	unix.SIGHUP, unix.SIGINT, unix.SIGQUIT, unix.SIGTERM, unix.SIGUSR1, unix.SIGUSR2, unix.SIGALRM, unix.SIGWINCH,
}

// WorkingDirectory gives its real path, which the kernel knows without a walk along it.
func WorkingDirectory() (string, error) { return syscall.Getwd() }

func platformEnv(private string) map[string]string {
	return map[string]string{"HOME": private, "TMPDIR": private}
}

func systemSearchPath() []string { return []string{"/usr/local/bin", "/usr/bin", "/bin"} }

func ownGroup() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }

func killGroup(leader *os.Process) {
	_ = syscall.Kill(-leader.Pid, syscall.SIGKILL)
	// Within another sandbox, setsid may have made no group.
	_ = leader.Kill()
}

func needsShell(string) bool { return false }
