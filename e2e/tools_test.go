//go:build linux

package e2e

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

func TestEveryToolWithEveryClient(t *testing.T) {
	needSandbox(t)
	for _, c := range []struct{ library, protocol string }{
		{"go", oldest}, {"go", newest}, {"client", oldest}, {"client", newest}, {"sdk", "2025-11-25"},
	} {
		t.Run(c.library+"/"+c.protocol, func(t *testing.T) {
			dir := folder(t, map[string]string{"src/server.js": vulnerableSource(t), "note.txt": "a<b>&é\n"})
			var session *client
			if c.library == "go" {
				session = goClient(t, c.protocol, dir, shellguard, "serve")
			} else {
				session = nodeClient(t, c.library, c.protocol, dir, shellguard, "serve")
			}
			if session.protocol != c.protocol {
				t.Fatalf("negotiated %q", session.protocol)
			}
			checkListing(t, session.tools)
			useGuardTools(t, session, dir)
			useAuditTools(t, session)
		})
	}
}

func TestDemoProgramIsServe(t *testing.T) {
	needSandbox(t)
	dir := folder(t, map[string]string{"src/server.js": vulnerableSource(t), "note.txt": "a<b>&é\n"})
	c := goClient(t, newest, "/", demo, "--root", dir)
	useGuardTools(t, c, dir)
	useAuditTools(t, c)
}

func checkListing(t *testing.T, tools []*mcp.Tool) {
	hints := map[string]string{}
	for _, tool := range tools {
		switch a := tool.Annotations; {
		case a.ReadOnlyHint:
			hints[tool.Name] = "read-only"
		case *a.DestructiveHint:
			hints[tool.Name] = "destructive"
		default:
			hints[tool.Name] = "mutating"
		}
		for name, property := range at(tool.InputSchema, "properties").(object) {
			if at(property, "description") == nil {
				t.Errorf("%s: %s has no description", tool.Name, name)
			}
		}
		schemas, err := json.Marshal([]any{tool.InputSchema, tool.OutputSchema})
		must(t, err)
		if tool.OutputSchema == nil || bytes.Contains(schemas, []byte(`"type":[`)) {
			t.Errorf("%s lacks an output schema or has a list of types: %s", tool.Name, schemas)
		}
	}
	if diff := cmp.Diff(map[string]string{
		"guard_exec": "destructive", "guard_spawn": "destructive", "register_allowlist": "mutating", "audit_source": "read-only",
		"audit_report": "read-only", "replay_check": "read-only", "sandbox_status": "read-only", "trust_tier": "read-only",
	}, hints); diff != "" {
		t.Error(diff)
	}
}

func useGuardTools(t *testing.T, c *client, dir string) {
	want(t, c.call("trust_tier", object{"toolName": "cat"}), object{"tier": "LOW"})
	c.fails("guard_exec", run("cat", "note.txt"), "DENIED", "not registered")
	want(t, c.call("register_allowlist", entry("cat", `\w+\.txt`)),
		object{"registered": true, "toolName": "cat", "argsPatternCount": 1, "sandboxProfile": "standard", "derivedTrustTier": "CRITICAL"})
	want(t, c.call("trust_tier", object{"toolName": "cat"}), object{"tier": "CRITICAL", "improvementHints": "[]"})
	want(t, c.call("sandbox_status", object{"toolName": "cat"}),
		object{"profile": "standard", "timeoutMs": 30000, "fdBudget": 256, "confined": true, "roots.0": dir, "entry.argsPatterns.0": `\w+\.txt`})
	want(t, c.call("sandbox_status", object{}), object{"toolNames": "[cat]", "entry": nil})

	replay := object{"executable": "cat", "args": []string{"note.txt"}}
	hash := c.call("replay_check", replay)["canonicalHash"]
	want(t, c.call("guard_exec", with(run("cat", "note.txt"), "timeoutMs", 1e30)),
		object{"stdout": "a<b>&é\n", "stderr": "", "exitCode": 0, "signal": nil, "isReplay": false, "canonicalHash": hash})
	want(t, c.call("replay_check", replay), object{"isReplay": true, "windowSize": 1})
	recorded := object{"executable": "cat", "args": []string{"other.txt"}, "record": true}
	want(t, c.call("replay_check", recorded), object{"isReplay": false, "windowSize": 2})
	c.fails("guard_exec", with(run("cat", "other.txt"), "blockOnReplay", true), "DENIED", "replay")
	c.fails("guard_exec", with(run("cat", "note.txt"), "stdin", "text"), "DENIED", "stdin = true")
	c.fails("guard_exec", with(run("cat", "note.txt"), "blockOnReplay", true), "DENIED", "replay")
	c.fails("guard_exec", run("cat", "note.txt; id"), "DENIED", "matches none")
	want(t, c.call("guard_exec", run("cat", "missing.txt")), object{"exitCode": 1})

	spawn := object{"toolName": "cat", "file": "cat", "args": []string{"note.txt"}, "fdBudget": 16, "shell": false}
	want(t, c.call("guard_spawn", spawn), object{"stdoutHash": fmt.Sprintf("%x", sha256.Sum256([]byte("a<b>&é\n"))), "fdBudget": 16, "stdout": nil})
	c.fails("guard_spawn", with(spawn, "shell", true), "DENIED", "shell")

	c.call("register_allowlist", entry("sh"))
	want(t, c.call("guard_exec", run("sh", "-c", "kill -TERM $$")), object{"signal": "SIGTERM"})
	c.fails("guard_exec", with(run("sh", "-c", "while :; do :; done"), "timeoutMs", 50), "TIMEOUT", "timed out")
}

func useAuditTools(t *testing.T, c *client) {
	report := c.call("audit_source", object{"path": "src", "flowsOnly": true, "severityFloor": "HIGH"})
	want(t, report, object{
		"findings.0.file": "src/server.js", "findings.0.severity": "CRITICAL", "findings.0.flows.0.tool": "git_log",
		"findings.0.flows.0.param": "ref", "findings.1": nil, "errors": "[]", "summary.filesScanned": 1,
	})
	want(t, c.call("audit_source", object{"path": ".", "ignoreGlobs": []string{"server.js"}}), object{"findings": "[]", "errors.1": nil, "summary.filesScanned": 0})
	c.fails("audit_source", object{"path": ".", "ignoreGlobs": []string{"["}}, "SCAN_FAILED", "not a valid glob")

	markdown := c.call("audit_report", object{"findings": report["findings"], "format": "markdown"})
	wantText(t, markdown["mimeType"].(string), "text/markdown")
	wantText(t, markdown["report"].(string), "server.js", "CRITICAL")
	quoted, err := json.Marshal(report)
	must(t, err)
	for _, findings := range []any{report, string(quoted)} {
		var sarif object
		must(t, json.Unmarshal([]byte(c.call("audit_report", object{"findings": findings, "format": "sarif"})["report"].(string)), &sarif))
		want(t, sarif, object{"version": "2.1.0", "runs.0.results.0.locations.0.physicalLocation.artifactLocation.uri": "src/server.js"})
	}
	c.fails("audit_report", object{"findings": object{}, "format": "json"}, "DENIED", "findings")
}

func TestInspectorHasNoComplaint(t *testing.T) {
	for _, era := range []string{"legacy", "modern"} {
		var listed mcp.ListToolsResult
		inspect(t, &listed, t.TempDir(), nil, "--method", "tools/list", "--strict", "--protocol-era", era)
		checkListing(t, listed.Tools)
	}
}

// inspect has the Inspector make one request of a server with these flags, and wants no complaint.
func inspect(t *testing.T, reply any, dir string, flags []string, request ...string) {
	t.Helper()
	cmd := command(dir, slices.Concat([]string{nodeModule(t, ".bin/mcp-inspector"), "--cli", shellguard, "serve"}, flags, []string{"--"}, request)...)
	var complaints bytes.Buffer
	cmd.Stderr, cmd.Env = &complaints, append(os.Environ(), "MCP_CATALOG_PATH="+filepath.Join(t.TempDir(), "catalog.json"), "NODE_NO_WARNINGS=1")
	out, err := cmd.Output()
	if err != nil || complaints.Len() > 0 {
		t.Fatalf("%v: %v: %s", request, err, &complaints)
	}
	must(t, json.Unmarshal(out, reply))
}

func TestTenMegabytesOfBinaryOutputReachTheTypeScriptClients(t *testing.T) {
	needSandbox(t)
	noise := make([]byte, 10<<20-len("BEGINEND"))
	_, err := rand.NewChaCha8([32]byte{}).Read(noise)
	must(t, err)
	dir := folder(t, map[string]string{"blob": "BEGIN" + string(noise) + "END"})
	for library, protocol := range map[string]string{"sdk": "", "client": newest} {
		c := nodeClient(t, library, protocol, dir, shellguard, "serve")
		c.call("register_allowlist", entry("cat"))
		result := c.call("guard_exec", run("cat", "blob"))
		stdout := result["stdout"].(string)
		if !strings.HasPrefix(stdout, "BEGIN") || !strings.HasSuffix(stdout, "END") {
			t.Errorf("%s: the output lost an end", library)
		}
		wantText(t, stdout, fmt.Sprintf("[... %.0f bytes omitted ...]", result["stdoutOmittedBytes"]))
		pastLimit := c.fails("guard_exec", run("cat", "blob", "blob"), "STDOUT_LIMIT", "stdout")
		wantText(t, at(pastLimit, "meta.stdout").(string), "BEGIN", "bytes omitted")
	}
}

func TestConcurrentCallsGetTheirOwnAnswers(t *testing.T) {
	c := serve(t, t.TempDir())
	c.call("register_allowlist", entry("echo", `\d+`))
	var calls sync.WaitGroup
	for i := range 200 {
		calls.Go(func() {
			result, err := c.send(&mcp.CallToolParams{Name: "guard_exec", Arguments: run("echo", fmt.Sprint(i))})
			if err != nil {
				t.Error(err)
				return
			}
			want(t, result.StructuredContent, object{"stdout": fmt.Sprintln(i)})
		})
	}
	calls.Wait()
}

func TestAuditReadsPythonAndGo(t *testing.T) {
	c := serve(t, folder(t, map[string]string{
		"server.py": "import os\nfrom mcp.server.fastmcp import FastMCP\n\nmcp = FastMCP('x')\n\n@mcp.tool()\ndef ping(host: str):\n    os.system('ping ' + host)\n",
		"server.go": "package main\n\nimport (\n\t\"net/http\"\n\t\"os/exec\"\n)\n\nfunc main() {\n\thttp.HandleFunc(\"/\", func(w http.ResponseWriter, r *http.Request) {\n" +
			"\t\texec.Command(\"sh\", \"-c\", r.FormValue(\"line\")).Run()\n\t})\n}\n",
	}))
	want(t, c.call("audit_source", object{"path": ".", "flowsOnly": true}), object{
		"findings.0.file": "server.go", "findings.0.flows.0.kind": "shell", "findings.1.file": "server.py", "findings.1.flows.0.param": "host", "errors": "[]",
	})
}
