package guard_test

import (
	"errors"
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mcp-shellguard/shellguard/guard"
)

// The property tests draw the same cases on every run, unless -rapid.seed says otherwise.
var _ = flag.Set("rapid.seed", "1")

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func newGuard(t testing.TB, entry guard.Entry, options guard.Options) *guard.Guard {
	t.Helper()
	var registry guard.Registry
	check(t, registry.Register(entry))
	return must(guard.New(&registry, options))
}

// decider is for tests that only decide: its tool, "tool", is never run.
func decider(t testing.TB, entry guard.Entry, roots ...string) *guard.Guard {
	t.Helper()
	entry.ToolName, entry.Executable = "tool", must(os.Executable())
	return newGuard(t, entry, guard.Options{Roots: append([]string{}, roots...), Unconfined: true})
}

// wantError requires an error with the code whose message holds the text, and gives its details.
func wantError(t testing.TB, err error, code guard.Code, text string) guard.Meta {
	t.Helper()
	typed, ok := errors.AsType[*guard.Error](err)
	if !ok || !errors.Is(err, code) || !strings.Contains(typed.Message, text) {
		t.Fatalf("got %#v, want %s with %q", err, code, text)
	}
	return typed.Meta
}

// realTempDir has no link in its path.
func realTempDir(t testing.TB) string { return must(filepath.EvalSymlinks(t.TempDir())) }

func writeFile(t testing.TB, path, content string) string {
	t.Helper()
	check(t, errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(content), 0o755)))
	return path
}
