//go:build unix

package sandbox

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestAllowScriptGrantsOnlyTheServersCode(t *testing.T) {
	home, err := RealPath(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	t.Setenv("HOME", home)
	t.Chdir(home)
	for _, file := range []string{
		"package.json", "node_modules/.pnpm/a/node_modules/a/cli.js", "loose.py", "downloads/loose.js", "secret",
		"app/package.json", "app/.env", "app/dist/bin/cli.js", "app/node_modules/b/index.js",
		"flat/pyproject.toml", "flat/server.py", "linked/package.json", "linked/src/server.js",
	} {
		if err := errors.Join(os.MkdirAll(filepath.Dir(file), 0o755), os.WriteFile(file, nil, 0o644)); err != nil {
			t.Fatal(err)
		}
	}
	if err := os.Symlink(home, "linked/node_modules"); err != nil {
		t.Fatal(err)
	}
	for line, want := range map[string]string{
		"node node_modules/.pnpm/a/node_modules/a/cli.js": "node_modules",
		"node -r secret app/dist/bin/cli.js secret":       "app/dist app/dist/bin/cli.js app/node_modules app/package.json",
		"node downloads/loose.js":                         "downloads/loose.js",
		"node linked/src/server.js":                       "linked/package.json linked/src linked/src/server.js",
		"python3.12 -u loose.py":                          "loose.py",
		"python flat/server.py":                           "flat flat/pyproject.toml flat/server.py",
		"python -m module secret":                         "",
		"python -um module secret":                        "",
		"node -e 0 secret":                                "",
		"node .":                                          "",
		"cat secret":                                      "",
	} {
		words := strings.Fields(line)
		var grants Grants
		grants.AllowScript(Program{Path: "/no/such/" + words[0]}, words[1:])
		slices.Sort(grants.Read)
		if got := strings.ReplaceAll(strings.Join(grants.Read, " "), home+"/", ""); got != want {
			t.Errorf("%s: got %q, want %q", line, got, want)
		}
	}
}
