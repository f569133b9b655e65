package cli

import (
	"fmt"
	"os/exec"
	"syscall"
	"testing"
)

// Each server starts a detached child, prints both ids, echoes lines, exits 3 at the end of its input and 4 on SIGTERM.
var wrappedServers = map[string][]string{
	"node": {"-e", `
const child = require("child_process").spawn(process.execPath, ["-e", "setTimeout(() => {}, 6e5)"], {detached: true, stdio: "inherit"});
process.on("SIGTERM", () => process.exit(4));
console.log(process.pid, child.pid);
process.stdin.on("end", () => process.exit(3)).pipe(process.stdout);`},
	"python3": {"-u", "-c", `
import os, signal, subprocess, sys
child = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(600)"], start_new_session=True)
signal.signal(signal.SIGTERM, lambda *_: os._exit(4))
print(os.getpid(), child.pid)
for line in sys.stdin: print(line, end="")
os._exit(3)`},
}

func testWrapLifetime(t *testing.T, program string) {
	for runtime, args := range wrappedServers {
		for _, end := range []struct {
			signal syscall.Signal
			code   int
		}{{0, 3}, {syscall.SIGTERM, 4}, {syscall.SIGHUP, 129}, {syscall.SIGKILL, -1}} {
			t.Run(fmt.Sprint(runtime, " ", end.signal), func(t *testing.T) {
				if _, err := exec.LookPath(runtime); err != nil {
					t.Skip(err)
				}
				c := startCommand(t, program, append([]string{"wrap", "--", runtime}, args...)...)
				pids := c.line()
				const request = `{"jsonrpc":"2.0","id":1,"method":"ping"}`
				if fmt.Fprintln(c.stdin, request); c.line() != request {
					t.Errorf("the server answered %q", c.lines.Text())
				}
				if end.signal == 0 {
					c.stdin.Close()
				} else if err := c.Process.Signal(end.signal); err != nil {
					t.Fatal(err)
				}
				c.requireEnd(t, end.code, pids)
			})
		}
	}
}

// The server ignores both the end of its input and SIGTERM.
func testWrapEndsWithItsClient(t *testing.T, program string) {
	wrap := []string{program, "wrap", "--exec", "sleep", "--", "sh", "-c", `trap "" TERM; sleep 600 & echo $PPID $$ $!; wait`}
	c := startCommand(t, wrap[0], wrap[1:]...)
	pids := c.line()
	c.stdout.Close()
	c.requireEnd(t, 128+int(syscall.SIGKILL), pids)

	// Here the client's pipes stay open, as when another of its children has inherited them.
	c = startCommand(t, "sh", append([]string{"-c", `"$@" 2>/dev/null & wait`, "sh"}, wrap...)...)
	pids = c.line()
	if err := c.Process.Kill(); err != nil {
		t.Fatal(err)
	}
	requireGone(t, pids)
	c.requireEnd(t, -1, pids)
}
