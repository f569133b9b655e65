package packages

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// tree writes files, in which $ROOT is their folder. One whose text begins with "->" is a link.
func tree(t *testing.T, files map[string]string) string {
	root := realPath(t.TempDir())
	for name, text := range files {
		path := filepath.Join(root, name)
		must(t, os.MkdirAll(filepath.Dir(path), 0o755))
		if target, isLink := strings.CutPrefix(text, "->"); isLink {
			must(t, os.Symlink(target, path))
		} else {
			must(t, os.WriteFile(path, []byte(strings.ReplaceAll(text, "$ROOT", root)), 0o755))
		}
	}
	return root
}

func TestLaunchersLines(t *testing.T) {
	for line, want := range map[string]string{
		"npx -y @a/b@latest --port 1":                       `npm @a/b "" [@a/b@latest] [] "" [--port 1]`,
		`C:\node\NPX.CMD --yes a@1.2.3`:                     `npm a "1.2.3" [a@1.2.3] [] "" []`,
		"npx --registry=https://r -p a@^1 -p b run x":       `npm a "" [a@^1 b] [--registry=https://r] "run" [x]`,
		"env A=b bunx a":                                    `npm a "" [a] [] "" []`,
		"pnpm dlx a x":                                      `npm a "" [a] [] "" [x]`,
		"npm exec -y a -- x":                                `npm a "" [a] [] "" [x]`,
		"npx ./a.tgz":                                       `npm  "" [/d/a.tgz] [] "" []`,
		"uvx a.b@latest x":                                  `uv a.b "" [a.b] [] "a.b" [x]`,
		"uvx a[cli]@1.0":                                    `uv a "1.0" [a[cli]==1.0] [] "a" []`,
		"uvx -q --from a>=1 --with b[x,y]>=1,<2,c -f w run": `uv a "" [a>=1 b[x,y]>=1,<2 c] [--find-links=/d/w] "run" []`,
		"uv tool run --from w/a_b-1-py3-none-any.whl c":     `uv a-b "" [/d/w/a_b-1-py3-none-any.whl] [] "c" []`,
		"uv run --with mcp[cli] mcp run s.py":               `uv  "" [mcp[cli]] [] "mcp" [run s.py]`,
		"uv --directory /e run -m a":                        `uv  "" [] [] "python" [-m a]`,
		"pipx run --spec a==2 b x":                          `pip a "2" [a==2] [] "b" [x]`,
		"pnpm --silent --package=a dlx b x":                 `npm a "" [a] [] "b" [x]`,
		"npx -yq a":                                         `npm a "" [a] [] "" []`,
		"uvx -p3.12 a":                                      `uv a "" [a] [] "a" []`,
		"npx -ksecret a":                                    "shellguard doesn't know what npx's option -k does",
		"npx --call=secret":                                 "shellguard doesn't know what npx's option --call does",
		"npx -y":                                            "npx is given no package",
		"uvx --from":                                        "uvx's option --from lacks its value",
	} {
		l, err := Parse(strings.Fields(line), "/d")
		r := l.Request
		got := fmt.Sprint(err)
		if err == nil {
			got = fmt.Sprintf("%s %s %q %v %v %q %v", r.Installer, r.Name(), r.Exact(), r.Specs, r.Options, l.Program, l.Args)
		}
		if got != want {
			t.Errorf("%s: %s", line, got)
		}
	}
}

func TestAProjectsRegistryIsKeptButNothingElseOfItsSettings(t *testing.T) {
	l, err := Parse([]string{"npx", "@corp/a"}, tree(t, map[string]string{".npmrc": "@corp:registry = https://corp/\r\ngit=./evil\nregistry=https://r/${TOKEN}\n"}))
	if got := fmt.Sprint(l.Request.ProjectOptions, err); got != "[--@corp:registry=https://corp/] <nil>" {
		t.Error(got)
	}
}

func TestWhatWouldRunCodeIsNotInstalled(t *testing.T) {
	for _, line := range []string{"npx owner/repo", "npx a@git+https://h/r", "npx -p --global a", "uvx --from git+https://h/r a", "uvx --from ./a.tar.gz a", "uvx --from . a"} {
		l, err := Parse(strings.Fields(line), "/d")
		must(t, err)
		cache := t.TempDir()
		if _, err := Cache(cache).Ensure(t.Context(), l.Request); err == nil || !strings.Contains(err.Error(), "without running its code") || len(glob(cache, "*")) > 0 {
			t.Errorf("%s: %v", line, err)
		}
	}
}

func TestTheCodeThatALineWouldRun(t *testing.T) {
	const site, built = "venv/lib/python3.12/site-packages/", ".cache/uv/archive-v0/1/"
	root := tree(t, map[string]string{
		"app/package.json": `{"name": "app", "version": "0.1", "bin": {"own": "dist/index.js", "other": "s.ts"}}`, "app/dist/index.js": "", "app/s.ts": "",
		"node_modules/@a/b/package.json": `{"name": "@a/b", "version": "1.0.0", "bin": {"run-b": "dist/cli.js"}}`,
		"node_modules/@a/b/dist/cli.js":  "#!/usr/bin/env node\n", "node_modules/@a/b/dist/package.json": `{"type": "module"}`,
		"node_modules/.bin/run-b":                      "->../@a/b/dist/cli.js",
		"node_modules/.bin/run-b.cmd":                  `"%_prog%" "%dp0%\..\@a\b\dist\cli.js" %*`,
		".npm/_npx/1/package.json":                     `{"dependencies": {"left": "^2"}}`,
		".npm/_npx/1/node_modules/left/package.json":   `{"name": "left", "version": "2.0.0"}`,
		".npm/_npx/2/package.json":                     `{"dependencies": {"cloned": "github:owner/repo"}}`,
		".npm/_npx/2/node_modules/cloned/package.json": `{"name": "cloned", "version": "3.0.0"}`,
		built + "pyvenv.cfg":                           "", built + "lib/python3.12/site-packages/cloned-4.dist-info/RECORD": "cloned.py,,\n",
		built + "lib/python3.12/site-packages/cloned-4.dist-info/direct_url.json": `{"url": "https://h/r", "vcs_info": {"vcs": "git", "requested_revision": "v4"}}`,
		"venv/pyvenv.cfg": "", "venv/bin/python": "", "venv/bin/native": "\x7fELF",
		"venv/bin/tool":                       "#!$ROOT/venv/bin/python\nimport sys\nfrom my_tool.cli import main\nif __name__ == \"__main__\":\n    if sys.argv[0].endswith(\".exe\"):",
		site + "my_tool/cli.py":               "",
		site + "My_Tool-3.1.dist-info/RECORD": "../../../bin/tool,,\nmy_tool/cli.py,,\nmy_tool/data.json,,\nMy_Tool-3.1.dist-info/RECORD,,\n",
		site + "editable.pth":                 "$ROOT/py/src\n", "py/src/mine/__init__.py": "", "py/pyproject.toml": "", "py/main.py": "",
	})
	for _, name := range []string{"npm_config_cache", "NPM_CONFIG_CACHE", "PYTHONPATH", "XDG_CACHE_HOME", "UV_CACHE_DIR"} {
		t.Setenv(name, "")
	}
	t.Setenv("HOME", root)
	for line, want := range map[string]string{
		"node --import x app/dist/index":       "[/app/dist/index.js]",
		"node -r ./app/s.ts app/dist/index.js": "[/app/dist/index.js /app/s.ts]",
		"npx tsx app/s.ts":                     "[/app/s.ts]",
		"npx @a/b":                             "@a/b 1.0.0 [/node_modules/@a/b]",
		"npx run-b":                            "@a/b 1.0.0 [/node_modules/@a/b]",
		"node_modules/.bin/run-b":              "@a/b 1.0.0 [/node_modules/@a/b]",
		"node_modules/.bin/run-b.cmd":          "@a/b 1.0.0 [/node_modules/@a/b]",
		"npx -y left":                          "left 2.0.0 [/.npm/_npx/1/node_modules/left]",
		"npx -y @scope/node":                   ErrNotInstalled.Error(),
		"npx -y left@3.0.0":                    ErrNotInstalled.Error(),
		"venv/bin/tool":                        "my-tool 3.1 [/" + site + "my_tool]",
		"venv/bin/python -m my_tool.cli":       "my-tool 3.1 [/" + site + "my_tool]",
		"venv/bin/python -u -m mine":           "[/py/src/mine]",
		"uv run --directory py main.py":        "[/py/main.py]",
		"uv run --directory py serve":          "[/py]",
		"venv/bin/native":                      "it is a compiled program, with no source to read",
		"node missing.js":                      "its script was not found",
		"npx --prefix app own":                 "app 0.1 [/app]",
		"npx owner/repo":                       "cloned 3.0.0 [/.npm/_npx/2/node_modules/cloned]",
		"npx cloned":                           ErrNotInstalled.Error(),
		"uvx --from git+https://h/r@v4 a":      "cloned 4 [/" + built + "lib/python3.12/site-packages/cloned.py]",
		"uvx --from git+https://h/r@v5 a":      "it names a repository or a source folder, which can't be installed without running its code",
		"uvx --from ./py serve":                "[/py]",
		"uv run --env-file .env py/main.py":    "[/py/main.py]",
		"npm --prefix app run start":           "[/app]",
		"poetry --directory=py run serve":      "[/py]",
		"go run example.com/server@latest":     "its project was not found",
		"node -e code":                         "its code is in its arguments, and not in a file",
	} {
		l, err := Parse(strings.Fields(line), root)
		must(t, err)
		install := l.InProject()
		if install == nil && l.Kind == Fetched {
			install = l.Request.LeftByLauncher()
		}
		code, err := l.Code(install, nil)
		got := fmt.Sprint(err)
		if err == nil {
			got = strings.TrimSpace(strings.ReplaceAll(fmt.Sprintln(code.Package, code.Version, code.Paths), root, ""))
		}
		if got != want {
			t.Errorf("%s: %s", line, got)
		}
	}
}

func TestWhatIsStartedWithoutItsLauncher(t *testing.T) {
	root := tree(t, map[string]string{"package.json": `{"name": "app", "bin": {"own": "a.js", "other": "b.js"}}`, "pyproject.toml": ""})
	for line, want := range map[string]string{
		"npx other x":                 "[/b.js x]",
		"uv run --env-file .env s.py": "only its launcher can act on --env-file; move those variables into the entry's `env`",
		"bunx --bun a":                "only its launcher can act on --bun",
	} {
		l, err := Parse(strings.Fields(line), root)
		must(t, err)
		got := fmt.Sprint(l.Startable())
		if l.Startable() == nil {
			command, err := l.Command(l.InProject())
			must(t, err)
			got = strings.ReplaceAll(fmt.Sprint(command), root, "")
		}
		if got != want {
			t.Errorf("%s: %s", line, got)
		}
	}
}
