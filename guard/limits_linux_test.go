package guard_test

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/mcp-shellguard/shellguard/guard"
)

func bothModes(t *testing.T, entry guard.Entry, test func(*testing.T, *guard.Guard)) {
	for name, unconfined := range map[string]bool{"confined": false, "unconfined": true} {
		t.Run(name, func(t *testing.T) { test(t, actorGuard(t, entry, guard.Options{Unconfined: unconfined})) })
	}
}

func TestOutputCaps(t *testing.T) {
	guard.StretchTimeout(t, guard.Strict)
	for _, c := range []struct {
		profile guard.Profile
		stream  string
		bytes   int
		code    guard.Code
	}{
		{guard.Strict, "stdout", 1 << 20, guard.CodeStdoutLimit}, {guard.Strict, "stderr", 256 << 10, guard.CodeStderrLimit},
		{guard.Standard, "stdout", 10 << 20, guard.CodeStdoutLimit}, {guard.Standard, "stderr", 1 << 20, guard.CodeStderrLimit},
		{guard.Permissive, "stdout", 100 << 20, guard.CodeStdoutLimit}, {guard.Permissive, "stderr", 10 << 20, guard.CodeStderrLimit},
	} {
		t.Run(string(c.profile)+" "+c.stream, func(t *testing.T) {
			bothModes(t, guard.Entry{Profile: c.profile}, func(t *testing.T, g *guard.Guard) {
				if got := must(g.Exec(t.Context(), act("flood", c.stream, strconv.Itoa(c.bytes)))); len(got.Stdout)+len(got.Stderr) != c.bytes {
					t.Errorf("at the cap, got %d and %d bytes", len(got.Stdout), len(got.Stderr))
				}
				_, err := g.Exec(t.Context(), act("flood", c.stream, strconv.Itoa(c.bytes+1)))
				if kept := wantError(t, err, c.code, c.stream)[c.stream].(string); len(kept) != c.bytes {
					t.Errorf("meta holds %d bytes", len(kept))
				}
			})
		})
	}
}

func TestTimeout(t *testing.T) {
	bothModes(t, guard.Entry{Profile: guard.Strict}, func(t *testing.T, g *guard.Guard) {
		for asked, want := range map[time.Duration]time.Duration{50 * time.Millisecond: 50 * time.Millisecond, time.Hour: 5 * time.Second} {
			call, started := act("sleep"), time.Now()
			call.Timeout = asked
			_, err := g.Exec(t.Context(), call)
			meta := wantError(t, err, guard.CodeTimeout, want.String())
			if took := time.Since(started); took < want || took > want+4*time.Second || meta["timeoutMs"] != want.Milliseconds() {
				t.Errorf("asked for %v: ended after %v with %v", asked, took, meta)
			}
		}
	})
}

func TestTimeoutWhileTheWriterBlocks(t *testing.T) {
	bothModes(t, guard.Entry{}, func(t *testing.T, g *guard.Guard) {
		call := act("sleep")
		call.Timeout = time.Second
		_, err := g.Spawn(t.Context(), call, writerFunc(func(output []byte) error {
			eventually(t, "the command ended", func() bool { return !alive(pidIn(t, string(output))) })
			return nil
		}), nil)
		wantError(t, err, guard.CodeTimeout, "timed out")
	})
}

func TestConfineOpenFiles(t *testing.T) {
	guard.StretchTimeout(t, guard.Strict)
	for _, c := range []struct {
		profile     guard.Profile
		asked, want int
	}{{guard.Strict, 0, 32}, {guard.Strict, 500, 32}, {guard.Standard, 0, 256}, {guard.Standard, 20, 20}, {guard.Permissive, 0, 1024}} {
		call := act("open-files")
		call.FDBudget = c.asked
		var highest strings.Builder
		result := must(actorGuard(t, guard.Entry{Profile: c.profile}, guard.Options{}).Spawn(t.Context(), call, &highest, nil))
		if highest.String() != strconv.Itoa(c.want-1) || result.FDBudget != c.want {
			t.Errorf("%+v: highest descriptor %q, fdBudget %d", c, &highest, result.FDBudget)
		}
	}
}

func TestConfineMemoryWithoutACgroup(t *testing.T) {
	options := guard.Options{CgroupParent: t.TempDir()}
	guard.StretchTimeout(t, guard.Strict)
	strict, standard := actorGuard(t, guard.Entry{Profile: guard.Strict}, options), actorGuard(t, guard.Entry{}, options)
	for _, call := range []guard.Call{act("hold", "300"), act("hold-in-children", "100", "3")} {
		_, err := strict.Exec(t.Context(), call)
		wantError(t, err, guard.CodeMemoryLimit, "256 MB")
	}
	succeeds(t, strict, act("allocate", "32"))
	succeeds(t, strict, act("reserve", "600"))
	succeeds(t, standard, act("allocate", "300"))
	if status := must(strict.Status("actor")); status.CgroupActive || status.CgroupLimits != nil ||
		slices.Contains(status.Layers, "cgroup") || !strings.Contains(status.Notes[0], "cgroup v2 folder") {
		t.Errorf("status %+v", status)
	}
}

func jsonKeys(value any) string {
	var fields map[string]any
	_ = json.Unmarshal(must(json.Marshal(value)), &fields)
	return strings.Join(slices.Sorted(maps.Keys(fields)), " ")
}

func TestResults(t *testing.T) {
	bothModes(t, guard.Entry{}, func(t *testing.T, g *guard.Guard) {
		exited := must(g.Exec(t.Context(), act("exit", "7")))
		if exited.ExitCode != 7 || exited.Signal != nil || exited.Hint != "" {
			t.Errorf("exit 7 gave %+v", exited)
		}
		if killed := must(g.Exec(t.Context(), act("kill-self"))); killed.ExitCode != 137 || *killed.Signal != "SIGKILL" {
			t.Errorf("a kill gave %+v", killed)
		}
		spawned := must(g.Spawn(t.Context(), act("echo", "hello"), nil, nil))
		if spawned.PID <= 0 || spawned.StdoutHash != fmt.Sprintf("%x", sha256.Sum256([]byte("hello"))) ||
			spawned.StderrHash != fmt.Sprintf("%x", sha256.Sum256(nil)) {
			t.Errorf("spawn gave %+v", spawned)
		}
		_, denial := g.Exec(t.Context(), guard.Call{ToolName: "other"})
		for got, want := range map[string]string{
			jsonKeys(exited):  "canonicalHash durationMs exitCode isReplay signal stderr stdout trustTier",
			jsonKeys(spawned): "canonicalHash durationMs exitCode fdBudget isReplay pid signal stderrHash stdoutHash trustTier",
			jsonKeys(denial):  "code error meta",
		} {
			if got != want {
				t.Errorf("JSON has %q, want %q", got, want)
			}
		}

		full := errors.New("disk full")
		if _, err := g.Spawn(t.Context(), act("sleep"), writerFunc(func([]byte) error { return full }), nil); !errors.Is(err, full) {
			t.Errorf("a failing writer gave %v", err)
		}
		ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
		defer cancel()
		if _, err := g.Exec(ctx, act("sleep")); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("the caller's deadline gave %v", err)
		}
		_, err := g.Exec(t.Context(), act("echo", strings.Repeat("x", 4<<20)))
		wantError(t, err, guard.CodeStartFailed, "too long")
	})
}

func TestHintNamesGrantsAndSettings(t *testing.T) {
	s := newScene(t)
	hint := must(s.guard(t, guard.Entry{}).Exec(t.Context(), act("read", "link"))).Hint
	for _, want := range []string{"read:    " + s.root, "exec:    " + actor, "network: off", "--root", "read, write, exec, network"} {
		if !strings.Contains(hint, want) {
			t.Errorf("the hint lacks %q:\n%s", want, hint)
		}
	}
}

func TestReplay(t *testing.T) {
	g := actorGuard(t, guard.Entry{ArgsPatterns: []string{`\w+`}}, guard.Options{})
	call := act("echo", "once")
	call.Command, call.BlockOnReplay = actor, true
	denied := call
	denied.FDBudget = -1
	_, err := g.Exec(t.Context(), denied)
	wantError(t, err, guard.CodeDenied, "negative")
	if plan := must(g.Check(call)); plan.IsReplay || g.Replay().Check(call).WindowSize != 0 {
		t.Fatal("a denied or a checked call was recorded")
	}

	const racers = 8
	errs := make(chan error)
	for range racers {
		go func() { _, err := g.Exec(t.Context(), call); errs <- err }()
	}
	ran := 0
	for range racers {
		if err := <-errs; err == nil {
			ran++
		} else {
			wantError(t, err, guard.CodeDenied, "replay")
		}
	}
	seen := g.Replay().Check(call)
	if ran != 1 || !seen.IsReplay || seen.WindowSize != 1 || time.Since(time.UnixMilli(seen.LastSeenAtMs)) > time.Minute {
		t.Errorf("%d of %d equal calls ran; window %+v", ran, racers, seen)
	}
	call.BlockOnReplay, call.Command = false, ""
	if again := must(g.Exec(t.Context(), call)); !again.IsReplay || again.CanonicalHash != seen.CanonicalHash {
		t.Errorf("a replay gave %+v", again)
	}
}

func TestTiers(t *testing.T) {
	patterns := guard.Entry{ArgsPatterns: []string{"nothing"}}
	for _, c := range []struct {
		entry   guard.Entry
		options guard.Options
		tier    guard.Tier
		hints   int
	}{
		{guard.Entry{}, guard.Options{}, guard.TierMedium, 1},
		{patterns, guard.Options{Unconfined: true}, guard.TierHigh, 1},
		{patterns, guard.Options{NoReplay: true}, guard.TierHigh, 1},
		{patterns, guard.Options{}, guard.TierCritical, 0},
	} {
		g := actorGuard(t, c.entry, c.options)
		trust, result, status := g.Trust("actor"), must(g.Exec(t.Context(), act("nothing"))), must(g.Status("actor"))
		if trust.Tier != c.tier || result.TrustTier != c.tier || len(trust.ImprovementHints) != c.hints || g.Trust("other").Tier != guard.TierLow {
			t.Errorf("%+v: %+v, and the result says %s", c, trust, result.TrustTier)
		}
		if confined := !c.options.Unconfined; status.Confined != confined || slices.Contains(status.Layers, "landlock") != confined || (status.FDBudget > 0) != confined {
			t.Errorf("%+v: status %+v", c, status)
		}
	}
}

// The child must get the very bytes that the patterns saw.
func TestMatchedArgumentsArriveUnchanged(t *testing.T) {
	t.Setenv("SECRET", "expanded")
	g := actorGuard(t, guard.Entry{ArgsPatterns: []string{`(?s).*`, `--?[a-z]+`}}, guard.Options{})
	tricky := rapid.SampledFrom([]string{
		"-", "--", "n", " ", "\n", "\x00", "\xff", "'", `"`, `\`, "$SECRET", "`id`", "*", "~", ";", "\u200b", "\uff0d", "\ufb01", "e\u0301", "\ufeff",
	})
	piece := rapid.OneOf(tricky, rapid.String(), rapid.Map(rapid.SliceOf(rapid.Byte()), func(b []byte) string { return string(b) }))
	argument := rapid.Map(rapid.SliceOfN(piece, 0, 3), func(pieces []string) string { return strings.Join(pieces, "") })
	admitted := 0
	rapid.Check(t, func(rt *rapid.T) {
		args := rapid.SliceOfN(argument, 1, 3).Draw(rt, "args")
		mustDeny := slices.ContainsFunc(args, func(arg string) bool {
			name := strings.TrimPrefix(strings.TrimPrefix(arg, "-"), "-")
			return strings.Contains(arg, "\x00") || name != arg && (name == "" || strings.Trim(name, "abcdefghijklmnopqrstuvwxyz") != "")
		})
		result, err := g.Exec(t.Context(), act(append([]string{"echo"}, args...)...))
		if mustDeny != errors.Is(err, guard.CodeDenied) || !mustDeny && err != nil {
			rt.Fatalf("must deny: %v, got %v", mustDeny, err)
		}
		if !mustDeny {
			admitted++
			if got := strings.Split(result.Stdout, "\x00"); !slices.Equal(got, args) {
				rt.Fatalf("the child got %q", got)
			}
		}
	})
	if admitted == 0 {
		t.Error("no call was admitted")
	}
}

func TestMatchDenialStartsNothing(t *testing.T) {
	s := newScene(t)
	g := s.guard(t, guard.Entry{Write: []string{s.root}, ArgsPatterns: []string{"write", `.+\.txt`}})
	for _, name := range []string{"a.txt.sh", "a.txt\n", "-a.txt", "a.tx\u200bt"} {
		_, err := g.Exec(t.Context(), act("write", name))
		wantError(t, err, guard.CodeDenied, "argument 2")
		if _, err := os.Stat(s.root + "/" + name); err == nil {
			t.Errorf("%q was written", name)
		}
	}
	succeeds(t, g, act("write", "a.txt"))
	must(os.Stat(s.root + "/a.txt"))
}
