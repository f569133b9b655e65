//go:build linux

// Package e2e drives the built programs with real MCP clients and servers. The tests that need Node's packages want
// `npm ci` to have run in this folder.
package e2e

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	// So that a change to the programs makes go test run these tests again.
	_ "github.com/mcp-shellguard/shellguard/internal/cli"
	"github.com/mcp-shellguard/shellguard/internal/sandbox"
)

// patience is long, since only a failing test waits it out.
const patience = 90 * time.Second

var shellguard, demo, here string

func TestMain(m *testing.M) {
	if err := buildAndRun(m); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func buildAndRun(m *testing.M) error {
	bin, err := os.MkdirTemp("", "shellguard-e2e")
	if err != nil {
		return err
	}
	defer os.RemoveAll(bin)
	if here, err = os.Getwd(); err != nil {
		return err
	}
	if out, err := exec.Command("go", "build", "-o", bin, "../cmd/shellguard", "../cmd/mcp-stdio-shellguard-demo").CombinedOutput(); err != nil {
		return fmt.Errorf("%w: %s", err, out)
	}
	shellguard, demo = filepath.Join(bin, "shellguard"), filepath.Join(bin, "mcp-stdio-shellguard-demo")
	if err := os.Unsetenv("SHELLGUARD_POLICY"); err != nil {
		return err
	}
	m.Run()
	return nil
}

func skipOutsideCI(t *testing.T, reason string) {
	t.Helper()
	if os.Getenv("CI") != "" {
		t.Fatal(reason)
	}
	t.Skip(reason)
}

// nodeModule gives the path of an installed file.
func nodeModule(t *testing.T, name string) string {
	t.Helper()
	path := filepath.Join(here, "node_modules", name)
	if _, err := os.Stat(path); err != nil {
		skipOutsideCI(t, "run `npm ci` in e2e/ first")
	}
	return path
}

func needSandbox(t *testing.T) {
	t.Helper()
	if _, err := sandbox.Probe(); err != nil {
		skipOutsideCI(t, err.Error())
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// folder makes a real path that holds the files.
func folder(t *testing.T, files map[string]string) string {
	t.Helper()
	dir, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	for name, text := range files {
		path := filepath.Join(dir, name)
		must(t, os.MkdirAll(filepath.Dir(path), 0o755))
		must(t, os.WriteFile(path, []byte(text), 0o755))
	}
	return dir
}

func readFile(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	must(t, err)
	return string(data)
}

func vulnerableSource(t *testing.T) string {
	return readFile(t, filepath.Join(here, "../examples/vulnerable-server/server.js"))
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("still waiting until %s", what)
		}
	}
}

// processesWith lists the living processes whose command line holds a text that only one test uses.
func processesWith(text string) []int {
	var pids []int
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		line, _ := os.ReadFile(filepath.Join("/proc", entry.Name(), "cmdline"))
		if pid, err := strconv.Atoi(entry.Name()); err == nil && bytes.Contains(line, []byte(text)) {
			pids = append(pids, pid)
		}
	}
	return pids
}

func wantText(t *testing.T, got string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(got, part) {
			t.Errorf("%q is missing from: %.2000s", part, got)
		}
	}
}
