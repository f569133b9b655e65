//go:build linux

package e2e

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/creack/pty"
	"github.com/pelletier/go-toml/v2"
	"github.com/tailscale/hujson"
)

// A machine is a made-up home folder with a project in it, whose npm and uv know only the test's registry.
type machine struct {
	t             *testing.T
	home, project string
	registry      *registry
	env           []string
}

func newMachine(t *testing.T) *machine {
	t.Helper()
	needSandbox(t)
	nodeModule(t, "@modelcontextprotocol/sdk")
	m := &machine{t: t, home: folder(t, map[string]string{"project/file": "first line\n"}), registry: newRegistry(t)}
	m.project = filepath.Join(m.home, "project")
	m.write(".npmrc", "registry="+m.registry.URL+"\nupdate-notifier=false\naudit=false\nfetch-retries=0\n")
	m.write(".config/uv/uv.toml", fmt.Sprintf("index-url = %q\npython-downloads = 'never'\n", m.registry.URL+"/simple"))
	m.write(".config/pip/pip.conf", "[global]\nindex-url = "+m.registry.URL+"/simple\n")
	// A version manager's shims would look for their versions in the made-up home.
	path := []string{filepath.Dir(shellguard)}
	for _, ask := range [][]string{{"node", "-p", "process.execPath"}, {"python3", "-c", "import sys; print(sys.executable)"}} {
		program, err := command("", ask...).Output()
		must(t, err)
		path = append(path, filepath.Dir(strings.TrimSpace(string(program))))
	}
	if uv := os.Getenv("SHELLGUARD_TEST_UV"); uv != "" {
		path = append(path, filepath.Dir(uv))
	}
	m.env = []string{"HOME=" + m.home, "PATH=" + strings.Join(append(path, os.Getenv("PATH")), ":")}
	return m
}

func (m *machine) needUv() {
	if _, err := exec.LookPath(cmp.Or(os.Getenv("SHELLGUARD_TEST_UV"), "uv")); err != nil {
		skipOutsideCI(m.t, "put uv on PATH, or name it in SHELLGUARD_TEST_UV")
	}
}

func (m *machine) path(name string) string { return filepath.Join(m.home, name) }

func (m *machine) write(name, text string) {
	m.t.Helper()
	must(m.t, os.MkdirAll(filepath.Dir(m.path(name)), 0o755))
	must(m.t, os.WriteFile(m.path(name), []byte(text), 0o644))
}

func (m *machine) read(name string) string { return readFile(m.t, m.path(name)) }

func (m *machine) command(argv ...string) *exec.Cmd {
	cmd := exec.Command("env", append(append([]string{"-i"}, m.env...), argv...)...)
	cmd.Dir = m.project
	return cmd
}

func (m *machine) wantExit(code int, err error, output string) {
	m.t.Helper()
	got := 0
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		got = exit.ExitCode()
	} else {
		must(m.t, err)
	}
	if got != code {
		m.t.Fatalf("exit code %d, want %d:\n%s", got, code, output)
	}
}

// run gives all that shellguard prints, with no terminal.
func (m *machine) run(code int, args ...string) string {
	m.t.Helper()
	output, err := m.command(append([]string{"shellguard"}, args...)...).CombinedOutput()
	m.wantExit(code, err, string(output))
	return string(output)
}

// answer runs shellguard on a terminal, and types a line at each question.
func (m *machine) answer(code int, answers []string, args ...string) string {
	m.t.Helper()
	cmd := m.command(append([]string{"NO_COLOR=1", "shellguard"}, args...)...)
	terminal, err := pty.Start(cmd)
	must(m.t, err)
	defer terminal.Close()
	defer time.AfterFunc(patience, func() { _ = cmd.Process.Kill() }).Stop()
	screen, buffer := "", make([]byte, 4096)
	for asked := 0; err == nil; {
		var n int
		n, err = terminal.Read(buffer)
		for screen += string(buffer[:n]); asked < min(strings.Count(screen, "[y/N]"), len(answers)); asked++ {
			fmt.Fprintln(terminal, answers[asked])
		}
	}
	m.wantExit(code, cmd.Wait(), screen)
	return screen
}

// servers gives `clients --json` by each server's name.
func (m *machine) servers(code int, args ...string) object {
	m.t.Helper()
	var report struct{ Servers []object }
	must(m.t, json.Unmarshal([]byte(m.run(code, append([]string{"clients", "--json"}, args...)...)), &report))
	byName := object{}
	for _, server := range report.Servers {
		byName[server["name"].(string)] = server
	}
	return byName
}

// entry reads the command line of a server as a client would, with no help from the code under test.
func (m *machine) entry(config, keys string) []string {
	m.t.Helper()
	var parsed object
	if text := strings.TrimPrefix(m.read(config), "\ufeff"); strings.HasSuffix(config, ".toml") {
		must(m.t, toml.Unmarshal([]byte(text), &parsed))
	} else {
		plain, err := hujson.Standardize([]byte(text))
		must(m.t, err)
		must(m.t, json.Unmarshal(plain, &parsed))
	}
	var argv []string
	env, _ := at(parsed, keys+".env").(object)
	for name, value := range env {
		argv = append(argv, fmt.Sprint(name, "=", value))
	}
	argv = append(argv, strings.Fields(at(parsed, keys+".command").(string))...)
	args, _ := at(parsed, keys+".args").([]any)
	for _, arg := range args {
		argv = append(argv, arg.(string))
	}
	return argv
}

// connect starts a server from the official TypeScript client.
func (m *machine) connect(t *testing.T, argv ...string) *client {
	t.Helper()
	return nodeClient(t, "sdk", "", m.project, m.command(argv...).Args...)
}

// script is a server with no dependency. Its tools are named by a JavaScript expression.
func script(names string) string {
	return `#!/usr/bin/env node
const fs = require("node:fs");
console.log("a banner, which is no message");
const tools = (` + names + `).map((name) => ({ name, inputSchema: { type: "object" } }));
require("node:readline").createInterface({ input: process.stdin }).on("line", (line) => {
  const { id, method, params } = JSON.parse(line);
  const reply = (result) => console.log(JSON.stringify({ jsonrpc: "2.0", id, result }));
  if (method === "initialize") reply({ protocolVersion: params.protocolVersion, capabilities: { tools: {} }, serverInfo: { name: "s", version: "1" } });
  if (method === "tools/list") reply({ tools });
});
`
}

const pythonServer = `import json, subprocess, sys

def main():
    for line in sys.stdin:
        request = json.loads(line)
        method = request.get("method")
        if method == "initialize":
            result = {"protocolVersion": request["params"]["protocolVersion"], "capabilities": {"tools": {}}, "serverInfo": {"name": "s", "version": "1"}}
        elif method == "tools/list":
            result = {"tools": [{"name": "count", "inputSchema": {"type": "object"}}]}
        elif method == "tools/call":
            done = subprocess.run("wc -l " + request["params"]["arguments"]["path"], shell=True, capture_output=True, text=True)
            result = {"content": [{"type": "text", "text": done.stdout}]}
        else:
            continue
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": result}), flush=True)
`

func toolNames(c *client) string {
	var names []string
	for _, tool := range c.tools {
		names = append(names, tool.Name)
	}
	return strings.Join(names, " ")
}
