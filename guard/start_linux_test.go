package guard_test

import (
	"bufio"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"testing/iotest"
	"time"

	"github.com/mcp-shellguard/shellguard/guard"
	"github.com/mcp-shellguard/shellguard/internal/sandbox"
)

func confinedAndNot(t *testing.T, entry guard.Entry, test func(*testing.T, *guard.Guard)) {
	entry.ToolName = "tool"
	for name, unconfined := range map[string]bool{"confined": false, "unconfined": true} {
		t.Run(name, func(t *testing.T) {
			if _, err := sandbox.Probe(); err != nil && !unconfined {
				t.Skip(err)
			}
			test(t, newGuard(t, entry, guard.Options{Roots: []string{}, Unconfined: unconfined}))
		})
	}
}

const hundredMB = 100 << 20

func noise() io.Reader { return io.LimitReader(rand.NewChaCha8([32]byte{}), hundredMB) }

func digestOf(from io.Reader) string {
	hash := sha256.New()
	must(io.Copy(hash, from))
	return fmt.Sprintf("%x", hash.Sum(nil))
}

// wantFlatMemory checks what is allocated, in all, until its result is called.
func wantFlatMemory(t *testing.T) func() {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	return func() {
		runtime.ReadMemStats(&after)
		allocated := (after.TotalAlloc - before.TotalAlloc) >> 10
		if t.Logf("allocated %d KB", allocated); allocated > 4<<10 {
			t.Error("memory is not flat")
		}
	}
}

func TestStdinOfAHundredMegabytes(t *testing.T) {
	want := digestOf(noise())
	confinedAndNot(t, guard.Entry{Executable: "sha256sum", Stdin: true, Profile: guard.Permissive}, func(t *testing.T, g *guard.Guard) {
		defer wantFlatMemory(t)()
		if result := must(g.Exec(t.Context(), guard.Call{ToolName: "tool", Stdin: noise()})); !strings.HasPrefix(result.Stdout, want) {
			t.Errorf("got %+v", result)
		}
	})
}

func TestStdinThatIsNotReadToItsEnd(t *testing.T) {
	confinedAndNot(t, guard.Entry{Executable: "sh", Stdin: true}, func(t *testing.T, g *guard.Guard) {
		run := func(script string, stdin io.Reader) (*guard.ExecResult, error) {
			return g.Exec(t.Context(), guard.Call{ToolName: "tool", Args: []string{"-c", script}, Stdin: stdin})
		}
		silent, writer := io.Pipe()
		defer writer.Close()
		for _, stdin := range []io.Reader{noise(), silent} {
			if result := must(run("exit 3", stdin)); result.ExitCode != 3 {
				t.Errorf("got %+v", result)
			}
		}
		broken := errors.New("broken")
		if result, err := run("read -r line; echo took a part for the whole", io.MultiReader(strings.NewReader("a"), iotest.ErrReader(broken))); !errors.Is(err, broken) {
			t.Errorf("got %+v, %v", result, err)
		}
	})
	_, err := decider(t, guard.Entry{}).Check(guard.Call{ToolName: "tool", Stdin: strings.NewReader("")})
	wantError(t, err, guard.CodeDenied, "stdin = true")
}

func TestLongRunningCommandStreamsPastTheCaps(t *testing.T) {
	want := digestOf(noise())
	confinedAndNot(t, guard.Entry{Executable: "cat", Stdin: true, LongRunning: true, Profile: guard.Strict}, func(t *testing.T, g *guard.Guard) {
		if plan := must(g.Check(guard.Call{ToolName: "tool"})); plan.TimeoutMs != 0 {
			t.Errorf("it has a timeout of %d ms", plan.TimeoutMs)
		}
		defer wantFlatMemory(t)()
		p := must(g.Start(t.Context(), guard.Call{ToolName: "tool"}))
		defer p.Stdout.Close()
		defer p.Stderr.Close()
		go func() {
			_, _ = io.Copy(p.Stdin, noise())
			p.Stdin.Close()
		}()
		if got := digestOf(p.Stdout); got != want || must(p.Wait()).ExitCode != 0 {
			t.Errorf("got %s, %+v", got, must(p.Wait()))
		}
	})
}

func TestEndingALongRunningCommandLeavesNoProcess(t *testing.T) {
	confinedAndNot(t, guard.Entry{Executable: "sh", Exec: []string{"sleep", "yes"}, LongRunning: true}, func(t *testing.T, g *guard.Guard) {
		_, err := g.Exec(t.Context(), guard.Call{ToolName: "tool"})
		wantError(t, err, guard.CodeDenied, "long-running")
		for _, how := range []string{"kill", "signal", "cancel", "timeout"} {
			ctx, cancel := context.WithCancel(t.Context())
			// Nobody reads stdout, which fills up.
			call := guard.Call{ToolName: "tool", Args: []string{"-c", "trap 'exit 7' TERM; sleep 600 & a=$!; yes & echo $$ $a $! >&2; wait"}}
			if how == "timeout" {
				call.Timeout = 2 * time.Second
			}
			p := must(g.Start(ctx, call))
			pids := strings.Fields(must(bufio.NewReader(p.Stderr).ReadString('\n')))
			if len(pids) != 3 || pids[0] != fmt.Sprint(p.PID) || p.Stdin != nil {
				t.Fatalf("%+v printed %q", p, pids)
			}
			switch how {
			case "kill":
				p.Kill()
			case "signal":
				check(t, p.Signal(syscall.SIGTERM))
			case "cancel":
				cancel()
			}
			outcome, err := p.Wait()
			if !map[string]bool{
				"kill": err == nil && outcome.Signal != nil && *outcome.Signal == "SIGKILL", "signal": err == nil && outcome.ExitCode == 7,
				"cancel": errors.Is(err, context.Canceled), "timeout": errors.Is(err, guard.CodeTimeout),
			}[how] || !errors.Is(p.Signal(syscall.SIGTERM), os.ErrProcessDone) {
				t.Errorf("%s gave %+v, %v", how, outcome, err)
			}
			// The pipes end only once every process that held them is gone.
			for _, pipe := range []io.ReadCloser{p.Stderr, p.Stdout} {
				check(t, pipe.(*os.File).SetReadDeadline(time.Now().Add(30*time.Second)))
				must(io.Copy(io.Discard, pipe))
				check(t, pipe.Close())
			}
			cancel()
		}
	})
	_, err := decider(t, guard.Entry{}).Start(t.Context(), guard.Call{ToolName: "tool"})
	wantError(t, err, guard.CodeDenied, "long_running = true")
}
