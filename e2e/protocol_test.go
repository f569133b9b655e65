//go:build linux

package e2e

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"strings"
	"syscall"
	"testing"
)

func TestBadLinesGetAnErrorAndTheServerGoesOn(t *testing.T) {
	p := rawServer(t, t.TempDir())
	huge := `"params":{"name":"trust_tier","arguments":{"toolName":"` + strings.Repeat("x", 30<<20) + `"}}`
	for _, c := range []struct {
		line string
		id   any
		code int
	}{
		{"not json", nil, -32700},
		{`{"jsonrpc":"2.0","id":1,"method":`, nil, -32700},
		{"{\"jsonrpc\":\"2.0\",\"id\":1,\"method\":\"\xff\"}", nil, -32700},
		{strings.Repeat("[", 1<<20), nil, -32700},
		{`[{"jsonrpc":"2.0","id":1,"method":"ping"}]`, nil, -32600},
		{`42`, nil, -32600},
		{`null`, nil, -32600},
		{`{"id":2,"method":"ping"}`, 2, -32600},
		{`{"jsonrpc":"2.0","id":3}`, 3, -32600},
		{`{"jsonrpc":"2.0","id":1.5,"method":"ping"}`, nil, -32600},
		{`{"jsonrpc":"2.0","id":null,"method":"ping"}`, nil, -32600},
		{`{"jsonrpc":"2.0","id":9223372036854775808,"method":"ping"}`, nil, -32600},
		{`{"jsonrpc":"2.0","id":9,"method":"ping","params":{"a":[` + strings.Repeat("0,", 4<<20) + `0]}}`, 9, -32600},
		{`{"jsonrpc":"2.0","method":"notifications/initialized","params":{"a":"` + strings.Repeat("x", 1<<20) + `"}}`, nil, -32600},
		{`{"jsonrpc":"2.0","id":{},"method":"ping"}`, nil, -32600},
		{`{"jsonrpc":"2.0","id":4,"method":"tools/call","params":{"name":"trust_tier","arguments":{"toolName":"a","tool\u004eame":"b"}}}`, 4, -32600},
		{`{"jsonrpc":"2.0","id":5,"method":"nothing"}`, 5, -32601},
		{`{"jsonrpc":"2.0","id":6,"method":"tools/call","params":{"name":"nothing"}}`, 6, -32602},
		{`{"jsonrpc":"2.0","id":7,"method":"tools/call",` + huge + `}`, 7, -32600},
		{`{"method":"tools/call",` + huge + `,"jsonrpc":"2.0","id":"last"}`, "last", -32600},
	} {
		p.write(c.line)
		reply := p.read()
		want(t, reply, object{"id": c.id, "error.code": c.code})
		if _, hasID := reply["id"]; hasID && c.id == nil {
			t.Errorf("%.80s: the error has a null id", c.line)
		}
		p.stillServes()
	}
	for _, arguments := range []any{
		"text", []int{1}, object{}, with(run("echo"), "args", "a b"), with(run("echo"), "args", []any{1}), with(run("echo"), "args", nil),
		with(run("echo"), "timeoutMs", -1), with(run("echo"), "timeoutMs", 1.5), with(run("echo"), "ARGS", nil), with(run("echo"), "command", ""),
		with(run("echo"), "args", strings.Repeat("<", 2<<20)),
	} {
		p.write(toolCall(1, "guard_exec", arguments))
		reply := p.read()
		want(t, reply, object{"result.isError": true})
		wantText(t, fmt.Sprint(at(reply, "result.content.0.text")), "invalid arguments")
	}
	p.write("")
	p.write(`{"jsonrpc":"2.0","error":{"code":-32600,"message":"an error is never answered"}}`)
	p.write(`{"jsonrpc":"2.0","method":"notifications/cancelled","params":7}`)
	p.write("\ufeff" + `{"jsonrpc":"2.0","id":8,"method":"tools/call","params":{"name":"sandbox_status","arguments":{"toolName":null}}}` + "\r")
	want(t, p.read(), object{"id": 8, "result.structuredContent.profile": "standard"})
}

func TestTheRevisionWithBatchesIsNotOffered(t *testing.T) {
	p := start(t, t.TempDir(), shellguard, "serve")
	p.write(request(0, "initialize", object{"protocolVersion": "2025-03-26", "capabilities": object{}, "clientInfo": object{"name": "raw", "version": "1"}}))
	want(t, p.read(), object{"result.protocolVersion": "2025-11-25"})
}

// startFamily runs a command that has a child, both of which wait for ever, and gives the text that marks them.
func startFamily(t *testing.T, p *process, id int) string {
	t.Helper()
	marker := rand.Text()
	p.write(toolCall("register", "register_allowlist", with(entry("bash"), "sandboxProfile", "permissive")))
	want(t, p.read(), object{"result.structuredContent.registered": true})
	p.write(toolCall(id, "guard_exec", run("bash", "-c", `trap '' TERM HUP; coproc { read -r; }; read -r <&"${COPROC[0]}"`, marker)))
	eventually(t, "the command and its child run", func() bool { return len(processesWith(marker)) == 2 })
	return marker
}

func waitUntilGone(t *testing.T, marker string) {
	t.Helper()
	eventually(t, "no process is left", func() bool { return len(processesWith(marker)) == 0 })
}

func TestCancellingEndsOnlyThatCall(t *testing.T) {
	p := rawServer(t, t.TempDir())
	cancelled, other := startFamily(t, p, 1), startFamily(t, p, 2)
	p.write(toolCall(1, "sandbox_status", object{}))
	want(t, p.read(), object{"id": nil, "error.code": -32600})
	p.write(cancellation(1))
	waitUntilGone(t, cancelled)
	p.stillServes()
	if len(processesWith(other)) != 2 {
		t.Error("the other call ended too")
	}
}

func TestEndingTheServerLeavesNoProcess(t *testing.T) {
	for name, end := range map[string]func(*process) error{
		"stdin closes": func(p *process) error { return p.stdin.Close() },
		"SIGTERM":      func(p *process) error { return p.cmd.Process.Signal(syscall.SIGTERM) },
		"stdout closes": func(p *process) error {
			defer p.write(request(2, "ping", object{}))
			return p.pipe.Close()
		},
	} {
		t.Run(name, func(t *testing.T) {
			p := rawServer(t, t.TempDir())
			marker := startFamily(t, p, 1)
			must(t, end(p))
			must(t, p.wait())
			if left := processesWith(marker); len(left) > 0 {
				t.Errorf("%v outlived the server", left)
			}
		})
	}
	t.Run("SIGKILL", func(t *testing.T) {
		t.Setenv("TMPDIR", t.TempDir()) // a killed server can't remove the command's private folder
		p := rawServer(t, t.TempDir())
		marker := startFamily(t, p, 1)
		must(t, p.cmd.Process.Kill())
		waitUntilGone(t, marker)
	})
}

func largeProject(t *testing.T) string {
	files := map[string]string{}
	for i := range 200 {
		files[fmt.Sprintf("file%d.ts", i)] = strings.Repeat("{ const parse = (text: string): string[] => text.split(',').map((item) => item.trim()); parse('a,b'); }\n", 100)
	}
	return folder(t, files)
}

func TestAuditReportsProgress(t *testing.T) {
	p := rawServer(t, largeProject(t))
	p.write(request(1, "tools/call", object{"name": "audit_source", "arguments": object{"path": "."}, "_meta": object{"progressToken": "scan"}}))
	done := 0.0
	message := p.read()
	for ; message["method"] == "notifications/progress"; message = p.read() {
		want(t, message, object{"params.progressToken": "scan", "params.total": 200})
		previous := done
		if done = at(message, "params.progress").(float64); done <= previous {
			t.Errorf("progress went from %v to %v", previous, done)
		}
	}
	if done != 200 {
		t.Errorf("progress ended at %v", done)
	}
	want(t, message, object{"id": 1, "result.structuredContent.summary.filesScanned": 200})
}

// startScan gives the process in which the server scans. Only its command line holds the folder's name.
func startScan(t *testing.T, p *process, dir string) (pid int) {
	t.Helper()
	p.write(toolCall(1, "audit_source", object{"path": "."}))
	eventually(t, "the scan runs", func() bool {
		for _, pid = range processesWith(dir) {
			return true
		}
		return false
	})
	return pid
}

func TestAuditIsConfinedAndCanBeCancelled(t *testing.T) {
	dir := largeProject(t)
	p := rawServer(t, dir)
	pid := startScan(t, p, dir)
	must(t, syscall.Kill(pid, syscall.SIGSTOP)) // so that only the cancellation can end it
	wantText(t, readFile(t, fmt.Sprintf("/proc/%d/status", pid)), "NoNewPrivs:\t1", "Seccomp:\t2")
	p.write(cancellation(1))
	waitUntilGone(t, dir)
	p.stillServes()
}

func TestServerOutlivesACrashedScan(t *testing.T) {
	dir := largeProject(t)
	p := rawServer(t, dir)
	must(t, syscall.Kill(startScan(t, p, dir), syscall.SIGABRT))
	reply := p.read()
	want(t, reply, object{"result.isError": true})
	wantText(t, fmt.Sprint(at(reply, "result.content.0.text")), "SHELLGUARD_SCAN_FAILED")
	p.stillServes()
}

func TestSourceThatBreaksTheParserIsAnError(t *testing.T) {
	const depth = 2_000_000
	c := serve(t, folder(t, map[string]string{
		"deep.js": strings.Repeat("(", depth) + "1" + strings.Repeat(")", depth), "invalid.ts": "const = ;", "valid.js": "eval(code);",
	}))
	want(t, c.call("audit_source", object{"path": "."}), object{"errors.0.file": "deep.js", "errors.1.file": "invalid.ts", "findings.0.file": "valid.js"})
}

func TestReportTooLargeForAReplySaysSo(t *testing.T) {
	const calls = 12_000
	p := rawServer(t, folder(t, map[string]string{"many.js": strings.Repeat("eval(code); // "+strings.Repeat("<", 150)+"\n", calls)}))
	p.write(toolCall(1, "audit_source", object{"path": "."}))
	line := p.readLine()
	var reply object
	must(t, json.Unmarshal(line, &reply))
	report := at(reply, "result.structuredContent")
	findings, _ := at(report, "findings").([]any)
	if len(line) >= 8<<20 || len(findings) == 0 {
		t.Fatalf("%d findings in %d bytes: %.300s", len(findings), len(line), line)
	}
	want(t, report, object{"summary.bySeverity.CRITICAL": calls})
	wantText(t, fmt.Sprint(at(report, "errors.0.message")), fmt.Sprintf("the %d least severe findings", calls-len(findings)))
}
