package guard_test

import (
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/mcp-shellguard/shellguard/guard"
)

// newCgroup makes an empty cgroup, and at the end requires that no command's cgroup is left in it.
func newCgroup(t *testing.T) string {
	root := os.Getenv("SHELLGUARD_TEST_CGROUP_ROOT")
	if root == "" {
		t.Skip("needs a cgroup v2 tree of its own; .ci/guests runs this in a virtual machine")
	}
	check(t, os.WriteFile(root+"/cgroup.subtree_control", []byte("+cpu +memory +pids"), 0))
	path := must(os.MkdirTemp(root, "test")) //nolint:usetesting // a cgroup, not a temporary folder
	t.Cleanup(func() {
		if left := must(filepath.Glob(path + "/shellguard-*")); len(left) > 0 {
			t.Errorf("cgroups left behind: %v", left)
		}
	})
	return path
}

// cgroupGuards gives a guard with the strict profile, and as its control one with the standard profile.
func cgroupGuards(t *testing.T) (strict, standard *guard.Guard) {
	options := guard.Options{CgroupParent: newCgroup(t)}
	guard.StretchTimeout(t, guard.Strict)
	guard.StretchTimeout(t, guard.Standard)
	strict = actorGuard(t, guard.Entry{Profile: guard.Strict}, options)
	status := must(strict.Status("actor"))
	if !status.CgroupActive || *status.CgroupLimits != (guard.CgroupLimits{MemoryMaxBytes: 256 << 20, CPUs: 0.5, MaxTasks: 128, CPUMaxQuota: 50_000}) {
		t.Fatalf("status %+v", status)
	}
	return strict, actorGuard(t, guard.Entry{}, options)
}

func TestCgroupMemory(t *testing.T) {
	strict, standard := cgroupGuards(t)
	for _, call := range []guard.Call{act("allocate", "300"), act("run", actor, "allocate", "300")} {
		_, err := strict.Exec(t.Context(), call)
		wantError(t, err, guard.CodeMemoryLimit, "256 MB")
	}
	succeeds(t, strict, act("allocate", "100"))
	succeeds(t, standard, act("allocate", "300"))
	if killed := must(strict.Exec(t.Context(), act("kill-self"))); killed.ExitCode != 137 {
		t.Errorf("a kill that is not for memory gave %+v", killed)
	}
}

func TestCgroupTasks(t *testing.T) {
	strict, standard := cgroupGuards(t)
	refused(t, strict, act("fork", "130"), "EAGAIN")
	succeeds(t, standard, act("fork", "130"))
	refused(t, standard, act("fork", "520"), "EAGAIN")
}

func TestCgroupCPU(t *testing.T) {
	strict, standard := cgroupGuards(t)
	percent := func(g *guard.Guard) int { return must(strconv.Atoi(succeeds(t, g, act("burn-cpu")))) }
	if held, control := percent(strict), percent(standard); held > 62 || control < 75 {
		t.Errorf("got %d%% of a CPU under a quota of half, and %d%% under one of two", held, control)
	}
}

func TestCgroupLeavesNoProcess(t *testing.T) {
	strict, _ := cgroupGuards(t)
	if pid := pidIn(t, succeeds(t, strict, act("daemon", "exit"))); alive(pid) {
		t.Errorf("process %d outlived the call", pid)
	}
}

// The host runs as nobody in a cgroup that is handed over the way systemd does it.
// systemd delegates no cpu controller to a user before version 252.
func TestCgroupWithSomeControllers(t *testing.T) {
	guard.StretchTimeout(t, guard.Strict)
	for controllers, want := range map[string]guard.CgroupLimits{"+memory +pids": {MemoryMaxBytes: 256 << 20, MaxTasks: 128}, "+pids": {MaxTasks: 128}} {
		above := newCgroup(t)
		check(t, errors.Join(os.WriteFile(above+"/cgroup.subtree_control", []byte(controllers), 0), os.Mkdir(above+"/given", 0o755)))
		g := actorGuard(t, guard.Entry{Profile: guard.Strict}, guard.Options{CgroupParent: above + "/given"})
		if status := must(g.Status("actor")); !status.CgroupActive || *status.CgroupLimits != want || !strings.Contains(strings.Join(status.Notes, ""), "CPU has no limit") {
			t.Errorf("%s: status %+v", controllers, status)
		}
		refused(t, g, act("fork", "140"), "EAGAIN")
		_, err := g.Exec(t.Context(), act("hold", "300"))
		wantError(t, err, guard.CodeMemoryLimit, "256 MB")
	}
}

func TestCgroupDelegation(t *testing.T) {
	for _, marked := range []bool{true, false} {
		path := newCgroup(t)
		for _, name := range []string{".", "cgroup.procs", "cgroup.threads", "cgroup.subtree_control"} {
			check(t, os.Chown(filepath.Join(path, name), nobody, nobody))
		}
		want := "is not delegated"
		if marked {
			check(t, unix.Setxattr(path, "user.delegate", []byte("1"), 0))
			want = "[EAGAIN]\nerror: <nil> cgroup: true"
		}
		folder := must(os.Open(path))
		cmd := testBinary(t, "fork", "520")
		// A launcher that stays, as npm's does, shares the cgroup.
		cmd.Path, cmd.Args = actor, append([]string{actor, "launch"}, cmd.Args...)
		cmd.Env = append(cmd.Env, hostVariable+"=1")
		cmd.SysProcAttr = &syscall.SysProcAttr{
			Credential: &syscall.Credential{Uid: nobody, Gid: nobody}, UseCgroupFD: true, CgroupFD: int(folder.Fd()),
		}
		output, err := cmd.CombinedOutput()
		check(t, errors.Join(err, folder.Close()))
		if !strings.Contains(string(output), want) {
			t.Errorf("marked %v: want %q in %s", marked, want, output)
		}
	}
}
