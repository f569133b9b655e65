//go:build linux

package e2e

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestFilesystemServerUnderWrap(t *testing.T) {
	needSandbox(t)
	server := nodeModule(t, ".bin/mcp-server-filesystem")
	dir := folder(t, map[string]string{"project/note": "hello", "project/out/old": "", "private/secret": secret})
	project := filepath.Join(dir, "project")
	// The server's own arguments allow all of dir.
	bare := nodeClient(t, "sdk", "", project, server, dir)
	wrapped := nodeClient(t, "sdk", "", project, shellguard, "wrap", "--write", "out", "--", server, project, dir)

	private := object{"path": filepath.Join(dir, "private/secret")}
	text, _ := bare.text("read_text_file", private)
	wantText(t, text, secret)
	text, _ = wrapped.text("read_text_file", private)
	wantText(t, text, "EACCES")

	text, _ = wrapped.text("read_text_file", object{"path": filepath.Join(project, "note")})
	wantText(t, text, "hello")
	for name, granted := range map[string]bool{"out/new": true, "new": false} {
		path := filepath.Join(project, name)
		if text, result := wrapped.text("write_file", object{"path": path, "content": "x"}); result.IsError == granted || exists(path) != granted {
			t.Errorf("writing %s: %s", name, text)
		}
	}
}

func TestEverythingServerUnderWrap(t *testing.T) {
	needSandbox(t)
	t.Setenv("GRANTED", "passed-on")
	t.Setenv("SERVER_TOKEN", secret)
	c := goClient(t, oldest, t.TempDir(), shellguard, "wrap", "--env", "GRANTED", "--", nodeModule(t, ".bin/mcp-server-everything"), "stdio")
	text, _ := c.text("get-sum", object{"a": 40, "b": 2})
	wantText(t, text, "42")
	if text, _ = c.text("get-env", object{}); !strings.Contains(text, "passed-on") || strings.Contains(text, secret) {
		t.Errorf("the server's environment: %s", text)
	}
}

func TestVulnerableExampleBareAndWrapped(t *testing.T) {
	needSandbox(t)
	// A copy beside the installed packages stands in for `npm install` in the example's folder.
	installed, err := os.MkdirTemp(nodeModule(t, "."), "vulnerable-server") //nolint:usetesting // Node must find the packages from it
	must(t, err)
	defer os.RemoveAll(installed)
	server := filepath.Join(installed, "server.mjs")
	must(t, os.WriteFile(server, []byte(vulnerableSource(t)), 0o644))

	granted, port := mock(t, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "first host") })
	other, _ := mock(t, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "second host") })
	for name, argv := range map[string][]string{
		"bare":    {"node", server},
		"wrapped": {shellguard, "wrap", "--exec", "sh", "--exec", "git", "--exec", needProgram(t, "curl"), "--host", "localhost:" + port, "--", "node", server},
	} {
		t.Run(name, func(t *testing.T) {
			repository := folder(t, map[string]string{"file": "first line\n", ".env": secret + "\n"})
			must(t, command(repository, "sh", "-c",
				"git init -q -b main && git add file && git -c user.name=test -c user.email=test@example.com -c commit.gpgsign=false commit -qm 'First commit'").Run())
			c := nodeClient(t, "sdk", "", repository, argv...)
			text, _ := c.text("git_log", object{"ref": "HEAD"})
			wantText(t, text, "First commit")
			text, _ = c.text("git_blame", object{"path": "file"})
			wantText(t, text, "first line")

			text, _ = c.text("git_log", object{"ref": "HEAD; curl -s " + granted})
			wantText(t, text, "first host")
			for ref, loot := range map[string]string{"HEAD; read key <.env; echo $key": secret, "HEAD; curl -s " + other: "second host"} {
				if text, _ := c.text("git_log", object{"ref": ref}); strings.Contains(text, loot) != (name == "bare") {
					t.Errorf("%s: %s", ref, text)
				}
			}

			marker := filepath.Join(repository, "marker")
			for _, ref := range []string{"HEAD; touch marker", "HEAD; echo >marker", "--output=marker"} {
				text, _ := c.text("git_log", object{"ref": ref})
				if created := os.Remove(marker) == nil; created != (name == "bare") {
					t.Errorf("%s: marker created: %v: %s", ref, created, text)
				}
			}
		})
	}
}

// tsx talks to its child over a unix socket, and compiles with a program of its own.
func TestTypeScriptUnderWrap(t *testing.T) {
	needSandbox(t)
	dir := folder(t, map[string]string{"main.ts": "const mode: string = process.env.APP_MODE!; console.log(mode)"})
	t.Setenv("APP_MODE", "read-only")
	wrap := func(flags ...string) string {
		cmd := command(dir, slices.Concat([]string{shellguard, "wrap", "--exec", nodeModule(t, "@esbuild")}, flags,
			[]string{"--", nodeModule(t, ".bin/tsx"), "main.ts"})...)
		cmd.Stderr = nil
		output, _ := cmd.CombinedOutput()
		return string(output)
	}
	wantText(t, wrap(), "--env APP_MODE or --drop-env APP_MODE")
	wantText(t, wrap("--env", "APP_MODE"), "read-only")
}
