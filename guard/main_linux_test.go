package guard_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/mcp-shellguard/shellguard/guard"
)

// actor is the path of the tests' child program. A guest, and a test binary started by another, is given a built one.
var actor = os.Getenv(actorVariable)

const (
	actorVariable = "SHELLGUARD_TEST_ACTOR"
	// hostVariable makes the test binary a host program: it runs the actor with its own arguments and prints the status.
	hostVariable = "SHELLGUARD_TEST_HOST"
	nobody       = 65534
)

func TestMain(m *testing.M) {
	if os.Getenv(hostVariable) != "" {
		host(os.Args[1:])
		return
	}
	if folder := os.Getenv(adoptingVariable); folder != "" {
		hostAdopting(folder, os.Args[1:])
		return
	}
	if actor == "" {
		folder, err := os.MkdirTemp("", "actor")
		if err != nil {
			log.Panic(err)
		}
		defer os.RemoveAll(folder)
		actor = filepath.Join(folder, "actor")
		build := exec.Command("go", "build", "-o", actor, "../internal/sandbox/actor")
		build.Env, build.Stderr = append(os.Environ(), "CGO_ENABLED=0"), os.Stderr
		if err := errors.Join(build.Run(), os.Chmod(folder, 0o755), os.Chmod(actor, 0o755)); err != nil {
			log.Panic(err)
		}
	}
	m.Run()
}

func host(args []string) {
	var registry guard.Registry
	if err := registry.Register(guard.Entry{ToolName: "actor", Executable: actor}); err != nil {
		log.Panic(err)
	}
	g, _ := guard.New(&registry, guard.Options{})
	_, err := g.Spawn(context.Background(), act(args...), os.Stdout, os.Stderr)
	status, _ := g.Status("")
	fmt.Println("error:", err, "cgroup:", status.CgroupActive, status.Notes)
}

// testBinary starts a copy of this binary, since other users can't reach the folder that go test builds in.
func testBinary(t *testing.T, args ...string) *exec.Cmd {
	t.Helper()
	folder := t.TempDir()
	path := filepath.Join(folder, "guard.test")
	check(t, errors.Join(os.Chmod(filepath.Dir(folder), 0o755), os.Chmod(folder, 0o755)))
	copyProgram(t, must(os.Executable()), path)
	cmd := exec.Command(path, args...)
	cmd.Dir, cmd.Env, cmd.SysProcAttr = folder, []string{actorVariable + "=" + actor}, &syscall.SysProcAttr{}
	return cmd
}

func copyProgram(t *testing.T, from, to string) {
	t.Helper()
	check(t, errors.Join(os.WriteFile(to, must(os.ReadFile(from)), 0o755), os.Chmod(to, 0o755)))
}

func TestAsNobody(t *testing.T) {
	needSandbox(t)
	if os.Getuid() != 0 {
		t.Skip("only root can become nobody; the other tests already ran as an ordinary user")
	}
	cmd := testBinary(t, "-test.v", "-test.run=^Test(Confine|Matched|MatchDenial)")
	cmd.SysProcAttr.Credential = &syscall.Credential{Uid: nobody, Gid: nobody}
	output, err := cmd.CombinedOutput()
	if err != nil || !strings.Contains(string(output), "--- PASS: TestConfine") {
		t.Fatalf("%v\n%s", err, output)
	}
	t.Logf("\n%s", output)
}

func needSandbox(t testing.TB) *guard.Status {
	t.Helper()
	status := must(must(guard.New(nil, guard.Options{})).Status(""))
	if !status.Confined {
		t.Skip(status.Notes)
	}
	return status
}

// actorGuard registers the actor, with the entry's other settings, as the tool "actor".
func actorGuard(t testing.TB, entry guard.Entry, options guard.Options) *guard.Guard {
	t.Helper()
	if !options.Unconfined {
		needSandbox(t)
	}
	if options.Roots == nil {
		options.Roots = []string{}
	}
	entry.ToolName, entry.Executable = "actor", actor
	return newGuard(t, entry, options)
}

func act(args ...string) guard.Call { return guard.Call{ToolName: "actor", Args: args} }

// succeeds gives the stdout of a call that must exit 0.
func succeeds(t testing.TB, g *guard.Guard, call guard.Call) string {
	t.Helper()
	result, err := g.Exec(t.Context(), call)
	if err != nil || result.ExitCode != 0 {
		t.Fatalf("%q: error %v, result %+v", call.Args, err, result)
	}
	return result.Stdout
}

// refused requires the actor to fail with one of the errnos.
func refused(t *testing.T, g *guard.Guard, call guard.Call, errnos ...string) {
	t.Helper()
	result, err := g.Exec(t.Context(), call)
	check(t, err)
	for _, errno := range errnos {
		if result.ExitCode == 1 && strings.Contains(result.Stderr, "["+errno+"]") {
			return
		}
	}
	t.Fatalf("%q: want %v, got %+v", call.Args, errnos, result)
}

// alive is false for a zombie, which only waits for its new parent.
func alive(pid int) bool {
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	return err == nil && !strings.Contains(string(stat), ") Z ")
}

func pidIn(t *testing.T, output string) (pid int) {
	t.Helper()
	if _, err := fmt.Sscanf(output, "pid %d", &pid); err != nil {
		t.Fatalf("no process id in %q", output)
	}
	return pid
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(30 * time.Second); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("never saw that %s", what)
		}
	}
}

type writerFunc func([]byte) error

func (f writerFunc) Write(data []byte) (int, error) { return len(data), f(data) }
