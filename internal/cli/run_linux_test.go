package cli

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/mcp-shellguard/shellguard/internal/sandbox"
)

// TestSandboxCommands drives a built program, since doctor confines its own executable and a test binary built with
// -race maps more memory than the strict profile allows.
func TestSandboxCommands(t *testing.T) {
	if _, err := sandbox.Probe(); err != nil {
		t.Skip(err)
	}
	program := filepath.Join(t.TempDir(), "shellguard")
	if output, err := exec.Command("go", "build", "-o", program, "../../cmd/shellguard").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	t.Run("scripts", func(t *testing.T) {
		testscript.Run(t, testscript.Params{
			Dir: "testdata/sandbox", RequireExplicitExec: true,
			Cmds: map[string]func(*testscript.TestScript, bool, []string){"exits": scriptExits},
			Setup: func(env *testscript.Env) error {
				// The scripts' HOME hides a version manager, so its shims are passed over.
				path := filepath.Dir(program)
				if python, err := sandbox.FindProgram("python3"); err == nil {
					path += ":" + filepath.Dir(python.Path)
				}
				env.Setenv("PATH", path+":"+env.Getenv("PATH"))
				return nil
			},
		})
	})
	t.Run("run ends on a signal", func(t *testing.T) { testRunEndsOnSignal(t, program) })
	t.Run("run ends though its reader stalls", func(t *testing.T) { testRunEndsThoughStalled(t, program) })
	t.Run("wrap ends with its client", func(t *testing.T) { testWrapEndsWithItsClient(t, program) })
	t.Run("wrap", func(t *testing.T) { testWrapLifetime(t, program) })
}

// A startedCommand has a temporary folder of its own.
type startedCommand struct {
	*exec.Cmd
	stdin  io.WriteCloser
	stdout io.ReadCloser
	lines  *bufio.Scanner
	temp   string
}

func startCommand(t *testing.T, program string, args ...string) *startedCommand {
	t.Helper()
	c := &startedCommand{Cmd: exec.CommandContext(t.Context(), program, args...), temp: t.TempDir()}
	c.Dir, c.Env, c.Stderr = t.TempDir(), append(os.Environ(), "TMPDIR="+c.temp), t.Output()
	var stdinErr, stdoutErr error
	c.stdin, stdinErr = c.StdinPipe()
	c.stdout, stdoutErr = c.StdoutPipe()
	if err := errors.Join(stdinErr, stdoutErr, c.Start()); err != nil {
		t.Fatal(err)
	}
	c.lines = bufio.NewScanner(c.stdout)
	return c
}

func (c *startedCommand) line() string {
	c.lines.Scan()
	return c.lines.Text()
}

// requireEnd waits for the exit code, and for the processes with these ids to be gone.
func (c *startedCommand) requireEnd(t *testing.T, code int, pids string) {
	t.Helper()
	if _ = c.Wait(); c.ProcessState.ExitCode() != code || pids == "" {
		t.Errorf("ended with %v, want %d; its processes were %q", c.ProcessState, code, pids)
	}
	if left, _ := os.ReadDir(c.temp); len(left) > 0 && code >= 0 {
		t.Errorf("left %v behind", left)
	}
	requireGone(t, pids)
}

func requireGone(t *testing.T, pids string) {
	t.Helper()
	deadline := time.Now().Add(20 * time.Second)
	for pid := range strings.FieldsSeq(pids) {
		for ; ; time.Sleep(10 * time.Millisecond) {
			if stat, err := os.ReadFile(fmt.Sprintf("/proc/%s/stat", pid)); err != nil || strings.Contains(string(stat), ") Z ") {
				break
			}
			if time.Now().After(deadline) {
				t.Fatalf("process %s is still there", pid)
			}
		}
	}
}

func shellPolicy(t *testing.T) string {
	policy := filepath.Join(t.TempDir(), "policy.toml")
	text := "version = 1\ntools.sh = {executable = 'sh', exec = ['sleep', 'yes']}\ntools.long = {executable = 'sh', exec = ['sleep', 'yes'], long_running = true}"
	if err := os.WriteFile(policy, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
	return policy
}

func testRunEndsOnSignal(t *testing.T, program string) {
	for _, tool := range []string{"sh", "long"} {
		for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT, syscall.SIGPIPE} {
			c := startCommand(t, program, "run", "--policy", shellPolicy(t), tool, "--", "-c", "sleep 600 & while echo $$ $!; do sleep 0.05; done")
			pids := c.line()
			if signal == syscall.SIGPIPE {
				c.stdout.Close()
			} else if err := c.Process.Signal(signal); err != nil {
				t.Fatal(err)
			}
			c.requireEnd(t, 128+int(signal), pids)
		}
	}
}

func testRunEndsThoughStalled(t *testing.T, program string) {
	for _, tool := range []string{"sh", "long"} {
		// With stderr in the same pipe, the message about the timeout can't be written either.
		c := startCommand(t, "sh", "-c", `exec "$@" 2>&1`, "sh", program, "run", "--policy", shellPolicy(t), "--timeout", "2s", tool, "--", "-c", "echo $$; exec yes")
		c.requireEnd(t, exitTimedOut, c.line())

		c = startCommand(t, program, "run", "--policy", shellPolicy(t), tool, "--", "-c", "echo $$; exec yes")
		pid := c.line()
		if err := c.Process.Signal(syscall.SIGTERM); err != nil {
			t.Fatal(err)
		}
		c.requireEnd(t, 128+int(syscall.SIGTERM), pid)
	}
}
