//go:build amd64 || arm64

package supervisor

import (
	"errors"
	"os/exec"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"
)

func TestAnUnreapedMemberCountsAsGone(t *testing.T) {
	member := exec.Command("sleep", "600")
	member.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err := member.Start(); err != nil {
		t.Skip(err)
	}
	group := member.Process.Pid
	whileRunning := onlyDeadMembers(group)
	_ = member.Process.Kill()
	for err := error(unix.EINTR); errors.Is(err, unix.EINTR); {
		err = unix.Waitid(unix.P_PID, group, new(unix.Siginfo), unix.WEXITED|unix.WNOWAIT, nil)
	}
	unreaped := onlyDeadMembers(group)
	_ = member.Wait()
	if whileRunning || !unreaped {
		t.Errorf("taken for dead while running: %v; when killed: %v", whileRunning, unreaped)
	}
}
