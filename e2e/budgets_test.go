//go:build linux

package e2e

import (
	"crypto/rand"
	"fmt"
	"slices"
	"strings"
	"testing"
)

// wantSmallAndServing checks the most memory that the server has had resident.
func wantSmallAndServing(t *testing.T, p *process) {
	t.Helper()
	p.stillServes()
	_, line, _ := strings.Cut(readFile(t, fmt.Sprintf("/proc/%d/status", p.cmd.Process.Pid)), "VmHWM:")
	var kilobytes int
	_, err := fmt.Sscan(line, &kilobytes)
	must(t, err)
	if t.Logf("peak: %d MB", kilobytes>>10); kilobytes >= 512<<10 {
		t.Error("that is over 512 MB")
	}
}

func register(p *process, arguments object) (reply string) {
	p.write(toolCall("register", "register_allowlist", arguments))
	return fmt.Sprint(at(p.read(), "result.content.0.text"))
}

func TestPatternsHaveABudget(t *testing.T) {
	p := rawServer(t, t.TempDir())
	wantText(t, register(p, entry("cat", slices.Repeat([]string{strings.Repeat("[a-z]{1000}", 93)}, 256)...)), "limit of 2 MiB")
	for _, pattern := range []string{strings.Repeat("[a-z]{1000}", 5), `(\w|-x|é){50}`, strings.Repeat("x", 900)} {
		admitted := 0
		for ; admitted < 256; admitted++ {
			reply := register(p, with(entry("cat", slices.Repeat([]string{pattern}, 16)...), "toolName", fmt.Sprint("cat", admitted)))
			if !strings.Contains(reply, `"registered":true`) {
				wantText(t, reply, "limit of 48 MiB")
				break
			}
		}
		if admitted == 0 || admitted == 256 {
			t.Errorf("%.20s: %d entries were admitted", pattern, admitted)
		}
		for i := range admitted { // which frees their share
			wantText(t, register(p, with(entry("cat"), "toolName", fmt.Sprint("cat", i))), `"registered":true`)
		}
	}
	wantSmallAndServing(t, p)
}

func TestUnreadRepliesHaveABudget(t *testing.T) {
	const calls = 40
	p := rawServer(t, folder(t, map[string]string{"big": strings.Repeat("x", 9<<20)}), "--log", "log")
	register(p, with(entry("bash"), "sandboxProfile", "permissive"))
	marker := rand.Text()
	for id := range calls {
		p.write(toolCall(id, "guard_exec", run("bash", "-c", `for i in {1..9}; do printf %1000000s; printf %1000000s >&2; done`, marker)))
	}
	eventually(t, "all are admitted, and those that have a slot have ended", func() bool {
		return strings.Count(readFile(t, p.cmd.Dir+"/log"), marker) == calls && len(processesWith(marker)) == 0
	})
	for range calls {
		if line := p.readLine(); len(line) < 7<<20 {
			t.Fatalf("a reply is %.300s", line)
		}
	}
	wantSmallAndServing(t, p)
}

func TestQueuedRequestsHaveABudget(t *testing.T) {
	const slots, large = 32, 30
	p := rawServer(t, t.TempDir())
	register(p, with(entry("sleep"), "sandboxProfile", "permissive"))
	const duration = "299.12345"
	for id := range slots {
		p.write(toolCall(id, "guard_exec", run("sleep", duration)))
	}
	eventually(t, "every slot is taken", func() bool { return len(processesWith(duration)) == slots })
	call := fmt.Sprintf(`"method":"tools/call","params":{"name":"guard_exec","arguments":{"toolName":"sleep","command":"sleep","args":[%q]}}}`, strings.Repeat("x", 15<<20))
	for id := range large {
		p.write(fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,%s`, slots+id, call))
	}
	for range large - 1 {
		wantText(t, string(p.readLine()), "no room")
	}
	p.stillServes()
	p.write(cancellation(0))
	reply := p.read()
	want(t, reply, object{"id": slots})
	wantText(t, fmt.Sprint(reply), "argument list too long")
	p.write(fmt.Sprintf(`{"jsonrpc":"2.0","id":"again",%s`, call))
	wantText(t, string(p.readLine()), "argument list too long")
	wantSmallAndServing(t, p)
}
