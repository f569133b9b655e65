//go:build linux

package e2e

import (
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"testing"
)

// greeter listens, and greets whoever connects.
func greeter(t *testing.T, network, address string) net.Addr {
	listener, err := net.Listen(network, address)
	must(t, err)
	t.Cleanup(func() { listener.Close() })
	go func() {
		for connection, err := listener.Accept(); err == nil; connection, err = listener.Accept() {
			_, _ = io.WriteString(connection, "greetings\n")
			connection.Close()
		}
	}()
	return listener.Addr()
}

func TestAPolicysGrantsAndDenialsReachTheSandbox(t *testing.T) {
	granted, other := greeter(t, "tcp", "127.0.0.1:0").(*net.TCPAddr), greeter(t, "tcp", "127.0.0.1:0").(*net.TCPAddr)
	sockets := t.TempDir()
	greeter(t, "unix", sockets+"/granted")
	greeter(t, "unix", sockets+"/other")
	dir := smallRepository(t)
	for name, text := range map[string]string{
		".env": secret + "\n", "a.pem": secret + "\n", "b.key": "eval(code); // " + secret + "\n", "hidden.js": "eval(code);\n", "Makefile": "\n", "lock": "\n",
		"policy.toml": fmt.Sprintf(`version = 1
tools.bash = { executable = "bash", write = ["."], hosts = [%q], deny_read = ["*.pem"], deny_write = ["./Makefile"] }
tools.inside_git = { executable = "bash", write_in_roots = [".git"] }
tools.python3 = { executable = "python3", sockets = [%q] }
`, granted, sockets+"/granted"),
	} {
		must(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644))
	}
	c := serve(t, dir, "--policy", "policy.toml", "--log", "log", "--deny-read", "*.key", "--deny-read", "hidden.js", "--deny-write", "lock")
	for tool, scripts := range map[string]map[string]bool{
		"bash": {
			": <data.json >>data.json >new": true, ": <Makefile <lock <policy.toml": true, fmt.Sprintf("read -r </dev/tcp/127.0.0.1/%d", granted.Port): true,
			": <.env": false, ": <a.pem": false, ": <b.key": false, ": >>Makefile": false, ": >>lock": false, ": >>policy.toml": false, ": >>log": false,
			fmt.Sprintf("read -r </dev/tcp/127.0.0.1/%d", other.Port): false,
		},
		"inside_git": {": >.git/new": true, ": >>data.json": false, ": >>.git/config": false, ": >.git/hooks/pre-commit": false},
	} {
		for script, works := range scripts {
			if result := c.call("guard_exec", with(run("bash", "-c", script), "toolName", tool)); (result["exitCode"] == 0.0) != works {
				t.Errorf("%s: %s: %v", tool, script, result)
			}
		}
	}
	const connect = "import socket, sys; s = socket.socket(socket.AF_UNIX); s.connect(sys.argv[1]); print(s.recv(9))"
	c.prints("guard_exec", run("python3", "-c", connect, sockets+"/granted"), "greetings")
	wantText(t, fmt.Sprint(c.call("guard_exec", run("python3", "-c", connect, sockets+"/other"))["hint"]), fmt.Sprintf("allow with sockets = [%q]", sockets+"/other"))
	want(t, c.call("audit_source", object{"path": "."}), object{"findings": "[]", "errors.0.file": "hidden.js"})
}
