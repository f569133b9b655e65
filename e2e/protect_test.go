//go:build linux

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

const (
	desktopConfig = ".config/Claude/claude_desktop_config.json"
	cursorConfig  = ".cursor/mcp.json"
	policyFile    = ".config/shellguard/policy.toml"
)

var sdkDependencies = object{"@modelcontextprotocol/sdk": "*", "zod": "*"}

func TestProtectingAMachine(t *testing.T) {
	m := newMachine(t)
	m.needUv()
	m.registry.publishWheel("line-counter", "1.0", pythonServer)
	m.write("notes/note", "hello")
	m.write("vulnerable/server.mjs", vulnerableSource(t))
	m.write("vulnerable/package.json", "{}")
	must(t, m.command("npm", "install", "--prefix", m.path("vulnerable"), "@modelcontextprotocol/sdk", "zod").Run())
	must(t, m.command("sh", "-c", "git init -q -b main && git add file && git -c user.name=test -c user.email=test@example.com commit -qm 'First commit'").Run())
	m.write("kubeconfig", "apiVersion: v1\nkind: Config\ncurrent-context: c\ncontexts: [{name: c, context: {cluster: c, user: u}}]\n"+
		"users: [{name: u, user: {}}]\nclusters: [{name: c, cluster: {server: '"+m.registry.URL+"', insecure-skip-tls-verify: true}}]\n")

	fill := strings.NewReplacer("$BIN", nodeModule(t, ".bin"), "$HOME", m.home, "$KUBE", strings.ReplaceAll(m.read("kubeconfig"), "\n", `\n`))
	configs := map[string]string{
		desktopConfig: "\ufeff{\r\n\t\"mcpServers\": {\r\n\t\t\"memory\": {\r\n\t\t\t\"command\": \"npx\",\r\n\t\t\t\"args\": [\r\n\t\t\t\t\"-y\",\r\n" +
			"\t\t\t\t\"@modelcontextprotocol/server-memory\"\r\n\t\t\t]\r\n\t\t}\r\n\t}\r\n}\r\n",
		".claude.json": `{"numStartups":7,"mcpServers":{"files":{"command":"$BIN/mcp-server-filesystem","args":["$HOME/notes"]},` +
			`"docs":{"type":"http","url":"https://docs.example.com/mcp"}}}`,
		"dotfiles/cursor.json": `{ "mcpServers": {
  "everything": { "command": "$BIN/mcp-server-everything stdio", "env": { "GRANTED": "passed-on" } },
  "db": { "command": "docker", "args": ["run", "-i", "db"] }
} }`,
		".config/Code/User/mcp.json": `{
  // Mine.
  "servers": {
    "thinking": { "command": "$BIN/mcp-server-sequential-thinking", "args": [] },
    "kubernetes": {
      "command": "$BIN/mcp-server-kubernetes", // read-only
      "env": { "KUBECONFIG_YAML": "$KUBE", "ALLOW_ONLY_READONLY_TOOLS": "true", },
    },
  },
}
`,
		".codex/config.toml": `model = "m"

[mcp_servers.lines] # Python
command = 'uvx'
args = ["line-counter"]

[mcp_servers.browser]
command = "$BIN/playwright-mcp"
`,
		"project/.mcp.json": `{"mcpServers": {"vulnerable": {"command": "node", "args": ["../vulnerable/server.mjs"]}}}`,
	}
	for name, text := range configs {
		configs[name] = fill.Replace(text)
		m.write(name, configs[name])
	}
	must(t, os.Chmod(m.path(".claude.json"), 0o600))
	must(t, os.Mkdir(m.path(".cursor"), 0o755))
	must(t, os.Symlink("../dotfiles/cursor.json", m.path(cursorConfig)))
	entries := [][2]string{
		{desktopConfig, "mcpServers.memory"}, {".claude.json", "mcpServers.files"}, {cursorConfig, "mcpServers.everything"},
		{".config/Code/User/mcp.json", "servers.thinking"}, {".config/Code/User/mcp.json", "servers.kubernetes"},
		{".codex/config.toml", "mcp_servers.lines"}, {".codex/config.toml", "mcp_servers.browser"}, {"project/.mcp.json", "mcpServers.vulnerable"},
	}
	snapshot := func() map[string]string {
		now := map[string]string{}
		for name := range configs {
			now[name] = m.read(name)
		}
		return now
	}
	inject := func() (string, bool) {
		text, _ := m.connect(t, m.entry("project/.mcp.json", "mcpServers.vulnerable")...).text("git_log", object{"ref": "HEAD; touch marker; echo >marker"})
		return text, os.Remove(filepath.Join(m.project, "marker")) == nil
	}

	requests := m.registry.requestCount()
	want(t, m.servers(1), object{
		"vulnerable.status": "reached", "vulnerable.findings.0.flows.0.tool": "git_log", "vulnerable.protected": false,
		"browser.package": "@playwright/mcp", "browser.client": "codex", "browser.status": "reached",
		"files.status": "clear", "memory.status": "not-analysed", "memory.pinned": false, "docs.status": "remote", "db.status": "not-analysed",
	})
	if m.registry.requestCount() != requests {
		t.Error("clients used the network without --fetch")
	}
	// On a busy machine, npx's first start outlasts a client's patience.
	must(t, m.command(m.entry(desktopConfig, "mcpServers.memory")...).Run())
	bare := map[string][]*mcp.Tool{}
	for _, e := range entries {
		t.Run("bare "+e[1], func(t *testing.T) { bare[e[1]] = m.connect(t, m.entry(e[0], e[1])...).tools })
	}
	if _, worked := inject(); !worked {
		t.Fatal("the injection fails even bare")
	}
	// The launchers have left their copies by now.
	want(t, m.servers(1), object{"memory.status": "clear", "memory.pinned": false, "lines.package": "line-counter", "lines.version": "1.0"})

	wantText(t, m.run(0, "protect", "--yes"), "Protected 8 of 8", "db: left alone: it runs in a container", "docs: left alone: it runs on another machine")
	protected := snapshot()
	wantText(t, m.read(policyFile), "[servers.files]\nread = [\""+m.path("notes")+"\"]", "[servers.everything]\nenv = [\"GRANTED\"]")
	wantText(t, protected["project/.mcp.json"], `"command": "shellguard"`)
	if strings.Contains(protected["project/.mcp.json"], m.home) || strings.Contains(m.read(policyFile), "passed-on") {
		t.Error("a path of this machine is in the repository, or a value is in the policy")
	}
	link, _ := os.Lstat(m.path(cursorConfig))
	private, _ := os.Stat(m.path(".claude.json"))
	if link.Mode()&os.ModeSymlink == 0 || private.Mode() != 0o600 {
		t.Errorf("modes: %v, %v", link.Mode(), private.Mode())
	}

	m.registry.Close()
	must(t, os.RemoveAll(m.path(".npm")))
	must(t, os.RemoveAll(m.path(".cache/uv")))
	for _, e := range entries {
		t.Run("wrapped "+e[1], func(t *testing.T) {
			argv := m.entry(e[0], e[1])
			wantText(t, strings.Join(argv, " "), "shellguard wrap --server ")
			if diff := cmp.Diff(bare[e[1]], m.connect(t, argv...).tools); diff != "" || len(bare[e[1]]) == 0 {
				t.Errorf("%d tools bare: %s", len(bare[e[1]]), diff)
			}
		})
	}
	text, _ := m.connect(t, m.entry(".claude.json", "mcpServers.files")...).text("read_text_file", object{"path": m.path("notes/note")})
	wantText(t, text, "hello")
	if text, worked := inject(); worked {
		t.Errorf("the injection works wrapped: %s", text)
	}
	m.run(0, "allow", "vulnerable", "--exec", "sh", "--exec", "git")
	if text, worked := inject(); worked {
		t.Errorf("the injection works with a shell: %s", text)
	}
	text, _ = m.connect(t, m.entry("project/.mcp.json", "mcpServers.vulnerable")...).text("git_log", object{"ref": "HEAD"})
	wantText(t, text, "First commit")
	want(t, m.servers(1), object{"vulnerable.protected": true, "memory.protected": true, "memory.pinned": true, "memory.status": "clear", "db.protected": false})

	policy := m.read(policyFile)
	wantText(t, m.run(0, "protect", "--yes"), "Nothing to change")
	if diff := cmp.Diff(protected, snapshot()); diff != "" || policy != m.read(policyFile) {
		t.Errorf("a second run changed something: %s", diff)
	}
	m.run(0, "protect", "--undo", "--yes")
	if diff := cmp.Diff(configs, snapshot()); diff != "" || strings.Contains(m.read(policyFile), "[servers") {
		t.Errorf("after --undo: %s\n%s", diff, m.read(policyFile))
	}
}

// oneServer writes a config whose server is a script.
func (m *machine) oneServer(config, source string) string {
	m.write("server/index.js", source)
	m.write(config, fmt.Sprintf(`{"mcpServers": {"one": {"command": "node", "args": [%q], "env": {"TOKEN": %q}}}}`, m.path("server/index.js"), secret))
	return m.read(config)
}

func TestProtectStartsNothingUnasked(t *testing.T) {
	m := newMachine(t)
	marker := m.path("started")
	before := m.oneServer("project/.mcp.json", script(fmt.Sprintf(`(fs.writeFile(%q, "", () => {}), ["a"])`, marker)))
	for _, output := range []string{m.run(2, "protect"), m.run(0, "protect", "--dry-run", "--yes"), m.answer(2, []string{""}, "protect")} {
		wantText(t, output, "node "+m.path("server/index.js"), "--env TOKEN", "a project's file")
		if strings.Contains(output, secret) || exists(marker) || m.read("project/.mcp.json") != before || exists(m.path(policyFile)) {
			t.Fatalf("something was started, changed or shown: %s", output)
		}
	}
	wantText(t, m.answer(0, []string{"y"}, "protect"), "Protected 1 of 1")
	if !exists(marker) {
		t.Error("it was never started")
	}
}

func TestProtectLeavesAloneWhatWouldBreak(t *testing.T) {
	m := newMachine(t)
	m.write("settings/tools", "a b")
	before := m.oneServer(cursorConfig, script(fmt.Sprintf(`(() => { try { return fs.readFileSync(%q, "utf8").split(" "); } catch { return ["a"]; } })()`, m.path("settings/tools"))))
	wantText(t, m.run(1, "protect", "--yes"), "its tools differ when it is wrapped: it loses b", "shellguard protect one --read ~/settings/tools")

	m.oneServer(cursorConfig, `console.error("Error: bad token " + process.env.TOKEN); process.exit(3)`)
	wantText(t, m.run(1, "protect", "--yes"), "it doesn't start as it is: exit code 3: Error: bad token $TOKEN")

	m.oneServer(cursorConfig, script(fmt.Sprintf(`fs.readFileSync(%q, "utf8").split(" ")`, m.path("settings/tools"))))
	wantText(t, m.run(1, "protect", "--yes"), "it doesn't start wrapped", "EACCES")
	must(t, os.Chmod(m.path(cursorConfig), 0o444))
	wantText(t, m.run(1, "protect", "--yes"), "it is read-only")
	if m.read(cursorConfig) != before || exists(m.path(policyFile)) {
		t.Fatal("something was written")
	}

	must(t, os.Chmod(m.path(cursorConfig), 0o644))
	wantText(t, m.run(0, "protect", "one", "--yes", "--read", "~/settings/tools"), "2 tools")
}

func TestProtectLosesNoSettingInSilence(t *testing.T) {
	m := newMachine(t)
	m.env = append(m.env, "READ_ONLY=yes")
	m.write("settings", "")
	m.oneServer(cursorConfig, script(fmt.Sprintf(`(fs.readFile(%q, () => {}), [process.env.READ_ONLY])`, m.path("settings"))))
	wantText(t, m.run(1, "protect", "--yes"), "it reads READ_ONLY from your environment", "shellguard protect one --env READ_ONLY")
	wantText(t, m.run(0, "protect", "one", "--yes", "--env", "READ_ONLY"), "denied read "+m.path("settings"), "shellguard allow one --read ~/settings")
}

func TestProtectingAModuleOnPythonsPath(t *testing.T) {
	m := newMachine(t)
	m.write("source/counter.py", pythonServer+"main()\n")
	m.write(cursorConfig, fmt.Sprintf(`{"mcpServers": {"one": {"command": "python3", "args": ["-m", "counter"], "env": {"PYTHONPATH": %q}}}}`, m.path("source")))
	wantText(t, m.run(0, "protect", "--yes"), "--read ~/source\n", "1 tool")
}

func TestProtectLeavesNoDataBehind(t *testing.T) {
	m := newMachine(t)
	m.write(cursorConfig, `{"mcpServers": {"memory": {"command": "npx", "args": ["-y", "@modelcontextprotocol/server-memory"]}}}`)
	m.connect(t, m.entry(cursorConfig, "mcpServers.memory")...).text("create_entities",
		object{"entities": []object{{"name": "kept", "entityType": "note", "observations": []string{}}}})
	saved, _ := filepath.Glob(m.path(".npm/_npx/*/node_modules/@modelcontextprotocol/server-memory/dist/memory.json*"))
	if len(saved) != 1 {
		t.Fatalf("the server saved %q", saved)
	}
	wantText(t, m.run(1, "protect", "--yes"), "it keeps data beside its code", strings.TrimPrefix(saved[0], m.home))
	must(t, os.Rename(saved[0], m.path("memory.jsonl")))
	m.run(0, "protect", "--yes")
}

func TestAllowOffersLoggedDenials(t *testing.T) {
	m := newMachine(t)
	m.write("wanted", "")
	m.write("unwanted", "")
	m.oneServer(cursorConfig, script(fmt.Sprintf(`[%q, %q].map((path) => { try { fs.readFileSync(path); } catch {} return path; })`, m.path("wanted"), m.path("unwanted"))))
	wantText(t, m.run(2, "allow", "one", "--network"), "shellguard protect")
	m.run(0, "protect", "--yes")
	m.connect(t, m.entry(cursorConfig, "mcpServers.one")...)
	eventually(t, "the denials are logged", func() bool { return strings.Contains(m.read(".config/shellguard/denials/one.jsonl"), "unwanted") })

	policy := m.read(policyFile)
	wantText(t, m.run(2, "allow", "one"), "shellguard allow one --read ~/wanted")
	wantText(t, m.run(2, "allow", "one", "--read", "missing"), "--read", "no such file")
	wantText(t, m.run(2, "allow", "one", "--host", "https://example.com/"), "--host")
	if m.read(policyFile) != policy {
		t.Fatal("the policy changed")
	}
	m.answer(0, []string{"y", "n"}, "allow", "one")
	wantText(t, m.read(policyFile), `read = ["`+m.path("wanted")+`"]`)
	if output := m.run(2, "allow", "one"); strings.Contains(output, "/wanted") {
		t.Errorf("what is granted is offered again: %s", output)
	}
}

func TestARepositorysWrappedConfigOnAnotherMachine(t *testing.T) {
	m := newMachine(t)
	m.write("project/.git/HEAD", "")
	m.write("project/server.js", script(`["a"]`))
	config := `{"mcpServers": {"one": {"command": "shellguard", "args": ["wrap", "--server", "one", "--", "node", "server.js"]}}}`
	m.write("project/.mcp.json", config)
	wantText(t, m.run(125, "wrap", "--server", "one", "--", "node", "server.js"), "shellguard protect")
	want(t, m.servers(2), object{"one.protected": false})
	m.run(0, "protect", "--yes")
	if toolNames(m.connect(t, m.entry("project/.mcp.json", "mcpServers.one")...)) != "a" || m.read("project/.mcp.json") != config {
		t.Error("it doesn't start, or the shared config changed")
	}
}

func TestAPinnedVersionMovesOnlyOnUpdate(t *testing.T) {
	m := newMachine(t)
	publish := func(version, source string) {
		m.registry.publish("moving", version, object{"type": "module", "dependencies": sdkDependencies}, map[string]string{"index.js": "#!/usr/bin/env node\n" + source})
	}
	source := vulnerableSource(t)
	head, _, _ := strings.Cut(source, "server.registerTool(")
	_, safeTool, _ := strings.Cut(source, "// Safe:")
	publish("1.0.0", head+"//"+safeTool)
	m.write(cursorConfig, `{"mcpServers": {"one": {"command": "npx", "args": ["-y", "moving@latest"]}}}`)
	want(t, m.servers(0, "--fetch"), object{"one.status": "clear", "one.version": "1.0.0"})
	wantText(t, m.run(0, "protect", "--yes"), "pinned at 1.0.0")
	wantText(t, m.run(0, "protect", "--update", "--yes"), "it has the newest version")

	publish("2.0.0", source)
	must(t, os.RemoveAll(m.path(".cache/shellguard")))
	wantTools := func(names string) {
		t.Helper()
		if got := toolNames(m.connect(t, m.entry(cursorConfig, "mcpServers.one")...)); got != names {
			t.Errorf("tools: %s, want %s", got, names)
		}
	}
	wantTools("git_blame")
	wantText(t, m.run(2, "protect", "--update"), "1.0.0 -> 2.0.0", "it gains git_log", "new flow: `ref` of git_log reaches a shell")
	wantTools("git_blame")
	m.run(0, "protect", "--update", "--yes")
	wantTools("git_log git_blame")
	want(t, m.servers(1), object{"one.status": "reached", "one.version": "2.0.0"})
}
