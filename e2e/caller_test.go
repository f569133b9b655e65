//go:build linux

package e2e

import (
	"encoding/json"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

const secret = "not-for-the-caller"

func TestCallersToolIsConfined(t *testing.T) {
	root, outside := folder(t, map[string]string{"inside": "hello\n"}), folder(t, map[string]string{"secret": secret + "\n"})
	must(t, os.Symlink(outside, filepath.Join(root, "link")))
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	must(t, err)
	defer listener.Close()
	connect := fmt.Sprintf("echo hi >/dev/tcp/127.0.0.1/%d", listener.Addr().(*net.TCPAddr).Port)
	t.Setenv("SERVER_TOKEN", secret)
	c := serve(t, root)
	c.call("register_allowlist", with(entry("bash"), "sandboxProfile", "permissive"))

	want(t, c.call("guard_exec", run("bash", "-c", `read -r line <inside; echo "$line$SERVER_TOKEN"`)), object{"stdout": "hello\n"})
	for _, script := range []string{"read -r line <" + outside + "/secret", "read -r line <link/secret", ": >new", ": >inside", "/bin/cat inside", connect} {
		if result := c.call("guard_exec", run("bash", "-c", script)); result["exitCode"] == 0.0 {
			t.Errorf("%s: succeeded: %v", script, result)
		}
	}
	if exists(filepath.Join(root, "new")) || readFile(t, filepath.Join(root, "inside")) != "hello\n" {
		t.Error("the root was written")
	}
	must(t, listener.SetDeadline(time.Now().Add(50*time.Millisecond)))
	if _, err := listener.Accept(); err == nil {
		t.Error("the command connected")
	}
	must(t, command(root, "bash", "-c", connect).Run()) // so it was the sandbox that stopped it

	c.fails("guard_exec", with(run("bash"), "cwd", outside), "DENIED", "outside the roots")
	c.fails("guard_exec", with(run("bash"), "env", object{"BASH_ENV": "inside"}), "DENIED", "BASH_ENV")
	for grant, value := range (object{"read": []string{outside}, "write": []string{root}, "exec": []string{"cat"}, "network": true, "env": []string{"SERVER_TOKEN"}}) {
		c.fails("register_allowlist", with(entry("bash"), grant, value), "INVALID_REGISTRATION", grant)
	}
}

func TestCallerCannotOpenAnotherProjectThroughItsProgram(t *testing.T) {
	const tool = "#!/bin/sh\necho ran\n"
	files := map[string]string{"bin/tool": tool, "lib/secret": secret, "node_modules/x/tool": tool}
	root, other := folder(t, files), folder(t, files)
	c := serve(t, root)
	for _, program := range []string{"bin/tool", "node_modules/x/tool"} {
		c.fails("register_allowlist", entry(filepath.Join(other, program)), "DENIED", "outside the roots")
		c.call("register_allowlist", entry(filepath.Join(root, program)))
		want(t, c.call("guard_exec", run(filepath.Join(root, program))), object{"stdout": "ran\n"})
	}
	// On PATH, a package's program is offered, and a script of the user's own is not.
	path := os.Getenv("PATH")
	t.Setenv("PATH", path+":"+filepath.Join(other, "bin"))
	serve(t, root).fails("register_allowlist", entry("tool"), "DENIED", "outside the roots")
	t.Setenv("PATH", path+":"+filepath.Join(other, "node_modules/x"))
	serve(t, root).call("register_allowlist", entry("tool"))
}

const echoPolicy = "version = 1\nroots = ['.']\n[tools.echo]\nexecutable = 'echo'\nargs_patterns = ['^hello$']\nenv = ['TOKEN']\n"

func TestOperatorsPolicy(t *testing.T) {
	dir := folder(t, map[string]string{"policy.toml": echoPolicy})
	policy := filepath.Join(dir, "policy.toml")

	closed := serve(t, "/", "--policy", policy)
	for _, tool := range closed.tools {
		if tool.Name == "guard_exec" {
			wantText(t, tool.Description, `toolName "echo"`, "^hello$", "TOKEN", dir)
		}
	}
	want(t, closed.call("guard_exec", run("echo", "hello")), object{"stdout": "hello\n"})
	closed.fails("register_allowlist", entry("cat"), "DENIED", "--allow-register")
	serve(t, dir, "--unconfined").fails("register_allowlist", entry("cat"), "DENIED", "--allow-register")

	open := serve(t, dir, "--policy", policy, "--allow-register")
	open.fails("register_allowlist", entry("echo"), "DENIED", "operator's entry")
	open.fails("guard_exec", run("echo", "other"), "DENIED", "matches none")
	open.fails("register_allowlist", entry("cat", "("), "INVALID_REGISTRATION", "(")
	for i := range 256 {
		open.call("register_allowlist", with(entry("cat"), "toolName", fmt.Sprint("cat", i)))
	}
	open.fails("register_allowlist", entry("cat"), "DENIED", "limit")
	open.call("register_allowlist", with(entry("cat", "x"), "toolName", "cat0"))

	unconfined := serve(t, dir, "--unconfined", "--allow-register")
	want(t, unconfined.call("register_allowlist", entry("cat", "x")), object{"derivedTrustTier": "HIGH"})
	want(t, unconfined.call("sandbox_status", object{}), object{"confined": false})

	t.Setenv("SHELLGUARD_POLICY", policy)
	serve(t, dir).fails("register_allowlist", entry("cat"), "DENIED", "--allow-register")
}

func TestLogHoldsDecisionsButNoValues(t *testing.T) {
	dir := folder(t, map[string]string{"policy.toml": "version = 1\n[tools.printenv]\nexecutable = 'printenv'\nenv = ['TOKEN']\n", "log": "{}\n"})
	c := serve(t, dir, "--policy", "policy.toml", "--log", "log")
	want(t, c.call("guard_exec", with(run("printenv", "TOKEN"), "env", object{"TOKEN": secret})), object{"stdout": secret + "\n"})
	c.fails("guard_exec", with(run("printenv"), "env", object{"OTHER": secret}), "DENIED", "OTHER")
	c.fails("guard_exec", with(run("printenv"), "env", object{"TOKEN": []string{secret}}), "DENIED", "invalid arguments")
	c.fails("register_allowlist", entry("cat"), "DENIED", "off")
	c.fails("audit_source", object{"path": ".."}, "DENIED", "outside")

	log := readFile(t, filepath.Join(dir, "log"))
	if strings.Contains(log, secret) {
		t.Errorf("the log holds a value: %s", log)
	}
	var lines any
	must(t, json.Unmarshal([]byte("["+strings.ReplaceAll(strings.TrimSpace(log), "\n", ",")+"]"), &lines))
	want(t, lines, object{
		"1.decision": "allow", "1.args": "[TOKEN]", "1.env": "[TOKEN]", "2.decision": "deny", "2.code": "SHELLGUARD_DENIED",
		"3.reason": "invalid arguments", "4.tool": "register_allowlist", "5.path": "..", "6": nil,
	})
	serve(t, dir, "--policy", "policy.toml", "--log", "/dev/full").fails("guard_exec", run("printenv"), "DENIED", "could not be logged")
}

func TestAuditStaysInsideTheRoots(t *testing.T) {
	dir := folder(t, map[string]string{
		"root/index.js":     `import { run } from "../outside/run.js"; import "./file.js"; run(process.argv[2]);`,
		"outside/run.js":    "export const run = (code) => eval(code); // " + secret,
		"root-sibling/a.js": "eval(code);",
	})
	root := filepath.Join(dir, "root")
	must(t, os.Symlink("../outside", filepath.Join(root, "link")))
	must(t, os.Symlink("../outside/run.js", filepath.Join(root, "file.js")))
	c := serve(t, root)
	for _, path := range []string{"..", "../outside", "../root-sibling", "link", "link/run.js", "link/..", "file.js", dir, root + "/../outside", "missing"} {
		c.fails("audit_source", object{"path": path}, "DENIED", "outside the roots")
	}
	want(t, c.call("audit_source", object{"path": "."}), object{"findings": "[]", "summary.filesScanned": 1})
	serve(t, "/").fails("audit_source", object{"path": root}, "DENIED", "--root")
}
