package guard_test

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/mcp-shellguard/shellguard/guard"
)

// actorProcesses counts the processes that run the actor, and this process's unreaped children.
func actorProcesses() (count int) {
	for _, folder := range must(filepath.Glob("/proc/[0-9]*")) {
		program, _ := os.Readlink(folder + "/exe")
		stat, _ := os.ReadFile(folder + "/stat")
		if program == actor || strings.Contains(string(stat), ") Z "+strconv.Itoa(os.Getpid())+" ") {
			count++
		}
	}
	return count
}

func TestManyCallsLeaveNothingBehind(t *testing.T) {
	calls := int64(10_000)
	if testing.Short() {
		calls = 500
	}
	temp := t.TempDir()
	t.Setenv("TMPDIR", temp)
	guard.StretchTimeout(t, guard.Strict)
	g := actorGuard(t, guard.Entry{Profile: guard.Strict}, guard.Options{})
	writer := actorGuard(t, guard.Entry{Profile: guard.Strict, Write: []string{t.TempDir()}}, guard.Options{})
	succeeds(t, g, act("nothing"))
	descriptors := func() int { return len(must(os.ReadDir("/proc/self/fd"))) }
	descriptorsBefore, goroutinesBefore := descriptors(), runtime.NumGoroutine()

	one := func(i int64) (got, want error) {
		call, ctx, pause := act("echo", strconv.FormatInt(i, 10)), t.Context(), time.Duration(1+i%5000)*time.Microsecond
		g := g
		if i%3 == 0 || i%16 == 8 {
			g = writer
		}
		switch i % 16 {
		case 0, 1:
			call, want = act("daemon", "stay"), guard.CodeTimeout
			call.Timeout = pause
		case 2, 3:
			var cancel func()
			ctx, cancel = context.WithCancel(ctx)
			defer time.AfterFunc(pause, cancel).Stop()
			call, want = act("sleep"), context.Canceled
		case 4:
			call, want = act("flood", "stdout", "9999999"), guard.CodeStdoutLimit
		case 5:
			call, want = act("flood", "stderr", "9999999"), guard.CodeStderrLimit
		case 6:
			call = act("litter")
		case 7:
			call, want = act("echo", strings.Repeat("x", 200<<10)), guard.CodeStartFailed
			if os.Getpagesize() > 4096 { // an argument may be 32 pages long
				want = nil
			}
		case 8:
			call = act("lock-home")
		}
		result, err := g.Exec(ctx, call)
		if err == nil && (result.ExitCode != 0 || call.Args[0] == "echo" && result.Stdout != call.Args[1]) {
			t.Errorf("call %d gave %+v", i, result)
		}
		return err, want
	}
	var next atomic.Int64
	var workers sync.WaitGroup
	for range 32 {
		workers.Go(func() {
			for i := next.Add(1); i <= calls && !t.Failed(); i = next.Add(1) {
				if got, want := one(i); !errors.Is(got, want) {
					t.Errorf("call %d: got %v, want %v", i, got, want)
				}
			}
		})
	}
	workers.Wait()

	if processes, folders := actorProcesses(), must(os.ReadDir(temp)); processes > 0 || len(folders) > 0 || descriptors() > descriptorsBefore {
		t.Errorf("left %d processes, %d folders and %d descriptors", processes, len(folders), descriptors()-descriptorsBefore)
	}
	eventually(t, "the goroutines ended", func() bool { return runtime.NumGoroutine() <= goroutinesBefore })
}

func TestSpawnKeepsMemoryFlat(t *testing.T) {
	bothModes(t, guard.Entry{Profile: guard.Permissive}, func(t *testing.T, g *guard.Guard) {
		var before, after runtime.MemStats
		received := 0
		runtime.ReadMemStats(&before)
		must(g.Spawn(t.Context(), act("flood", "stdout", strconv.Itoa(100<<20)), writerFunc(func(data []byte) error {
			received += len(data)
			return nil
		}), nil))
		runtime.ReadMemStats(&after)
		if allocated := after.TotalAlloc - before.TotalAlloc; received != 100<<20 || allocated > 1<<20 {
			t.Errorf("allocated %d bytes to pass on %d", allocated, received)
		}
	})
}

// largeRoot has 10,000 files in 100 folders, each of which needs a rule of its own for lying beside the .env.
func largeRoot(b *testing.B) string {
	root := realTempDir(b)
	for i := range 10_000 {
		writeFile(b, fmt.Sprintf("%s/%d/%d.js", root, i/100, i), strings.Repeat("const value = 1;\n", 60))
	}
	writeFile(b, root+"/.env", "TOKEN=secret")
	return root
}

// compare takes the ways in turns, so that a change in load falls on all alike, and reports each one's median and its
// ratio to that of the way named "bare".
func compare(b *testing.B, row int, ways map[string]func()) {
	times := map[string][]time.Duration{}
	for b.Loop() {
		for name, run := range ways {
			// The kernel tidies up after a run in the background. In a row of runs, each way pays for its own.
			for range row {
				started := time.Now()
				run()
				times[name] = append(times[name], time.Since(started))
			}
		}
	}
	median := func(name string) float64 {
		return float64(slices.Sorted(slices.Values(times[name]))[len(times[name])/2])
	}
	b.ReportMetric(0, "ns/op")
	for name := range ways {
		if b.ReportMetric(median(name)/1e3, name+"-µs"); name != "bare" {
			b.ReportMetric(median(name)/median("bare"), name+"/bare")
		}
	}
}

func plain(dir, program string, args ...string) func() {
	return func() {
		cmd := exec.Command(program, args...)
		cmd.Dir, cmd.Env = dir, []string{}
		must(cmd.Output())
	}
}

func BenchmarkStart(b *testing.B) {
	needSandbox(b)
	root := b.TempDir()
	confined := func(root string) func() {
		g := newGuard(b, guard.Entry{ToolName: "true", Executable: "/bin/true"}, guard.Options{Roots: []string{root}})
		return func() { succeeds(b, g, guard.Call{ToolName: "true"}) }
	}
	ways := map[string]func(){"bare": plain("", "/bin/true"), "guard": confined(root), "large": confined(largeRoot(b))}
	if bwrap, err := exec.LookPath("bwrap"); err == nil {
		ways["bwrap"] = plain("", bwrap, "--unshare-all", "--die-with-parent", "--new-session", "--ro-bind", "/usr", "/usr",
			"--symlink", "usr/bin", "/bin", "--symlink", "usr/lib", "/lib", "--symlink", "usr/lib64", "/lib64",
			"--dev", "/dev", "--tmpfs", "/tmp", "--ro-bind", root, root, "/bin/true")
	}
	compare(b, 10, ways)
}

// BenchmarkSearch times whole commands, with shellguard's own start.
func BenchmarkSearch(b *testing.B) {
	needSandbox(b)
	rg, err := exec.LookPath("rg")
	if err != nil {
		b.Skip(err)
	}
	root, shellguard := largeRoot(b), b.TempDir()+"/shellguard"
	build := exec.Command("go", "build", "-o", shellguard, "../cmd/shellguard")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	check(b, build.Run())
	writeFile(b, root+"/0/last.js", "needle")
	policy := writeFile(b, b.TempDir()+"/policy.toml", fmt.Sprintf("version = 1\n[tools.rg]\nexecutable = %q\nargs_patterns = ['needle', '[.]']\n", rg))
	compare(b, 1, map[string]func(){
		"bare": plain(root, rg, "needle", "."),
		"run":  plain(root, shellguard, "run", "--policy", policy, "rg", "--", "needle", "."),
		"wrap": plain(root, shellguard, "wrap", "--", rg, "needle", "."),
	})
}

// BenchmarkDownload fetches 256 MB over loopback.
func BenchmarkDownload(b *testing.B) {
	source := must(net.Listen("tcp", "127.0.0.1:0"))
	defer source.Close()
	go func() {
		block := make([]byte, 1<<20)
		for connection, err := source.Accept(); err == nil; connection, err = source.Accept() {
			for range 256 {
				_, _ = connection.Write(block)
			}
			connection.Close()
		}
	}()
	address := source.Addr().String()
	g := actorGuard(b, guard.Entry{Hosts: []string{address}}, guard.Options{})
	compare(b, 1, map[string]func(){
		"bare": plain("", actor, "download", address),
		"host": func() { succeeds(b, g, act("download", address)) },
	})
}
