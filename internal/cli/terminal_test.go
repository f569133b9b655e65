//go:build unix

package cli

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/creack/pty"
)

// startInTerminal runs shellguard in dir on a new terminal of 60 columns.
func startInTerminal(t *testing.T, dir string, env []string, args ...string) (*exec.Cmd, *os.File) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "shellguard", args...)
	cmd.Dir, cmd.Env = dir, append([]string{"TERM=xterm", "GOCOVERDIR=" + os.Getenv("GOCOVERDIR")}, env...)
	terminal, err := pty.StartWithSize(cmd, &pty.Winsize{Rows: 24, Cols: 60})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { terminal.Close() })
	return cmd, terminal
}

func TestColourAndWidthFollowTheTerminal(t *testing.T) {
	for setting, wantColour := range map[string]bool{"NO_COLOR=": true, "NO_COLOR=1": false, "TERM=dumb": false} {
		cmd, terminal := startInTerminal(t, t.TempDir(), []string{setting}, "rules", "missing_timeout")
		shown, _ := io.ReadAll(terminal) // Linux ends a terminal's output with an error
		if err := cmd.Wait(); err != nil {
			t.Fatal(err)
		}
		if strings.Contains(string(shown), "\x1b[") != wantColour || !strings.Contains(string(shown), "password,\r\nholds") {
			t.Errorf("with %s: %q", setting, shown)
		}
	}
}

func TestCtrlCEndsALongScan(t *testing.T) {
	dir := t.TempDir()
	first, output := filepath.Join(dir, "a.js"), filepath.Join(dir, "report.txt")
	for file, text := range map[string]string{first: strings.Repeat("a = b + c;\n", 200_000), output: "earlier"} {
		if err := os.WriteFile(file, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	for i := range 2000 {
		if err := os.Link(first, filepath.Join(dir, fmt.Sprint(i, ".js"))); err != nil {
			t.Fatal(err)
		}
	}
	cmd, terminal := startInTerminal(t, dir, nil, "scan", "--output", output)
	screen := bufio.NewReader(terminal)
	if progress, err := screen.ReadString(')'); err != nil || !strings.HasPrefix(progress, eraseLine+"Scanning") {
		t.Fatalf("progress was %q, %v", progress, err)
	}
	if _, err := terminal.WriteString("\x03"); err != nil {
		t.Fatal(err)
	}
	rest, _ := io.ReadAll(screen) // Linux ends a terminal's output with an error
	if err := cmd.Wait(); cmd.ProcessState.ExitCode() != exitInterrupted || !strings.HasSuffix(string(rest), eraseLine+"shellguard: interrupted\r\n") {
		t.Errorf("ended with %v after %q", err, rest)
	}
	if kept, err := os.ReadFile(output); string(kept) != "earlier" {
		t.Errorf("the earlier report is now %q, %v", kept, err)
	}
}
