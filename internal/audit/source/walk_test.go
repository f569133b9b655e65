package source

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"
)

// makeTree creates "name", "name=contents" and "name->target" entries in a new folder.
func makeTree(t *testing.T, entries ...string) string {
	t.Helper()
	dir := t.TempDir()
	for _, entry := range entries {
		name, target, isLink := strings.Cut(entry, "->")
		name, contents, _ := strings.Cut(name, "=")
		file := filepath.Join(dir, name)
		must(t, os.MkdirAll(filepath.Dir(file), 0o755))
		if !isLink {
			must(t, os.WriteFile(file, []byte(contents), 0o644))
		} else if err := os.Symlink(target, file); err != nil {
			t.Skipf("this system makes no links: %v", err)
		}
	}
	return dir
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func walk(t *testing.T, opts Options, paths ...string) *Tree {
	t.Helper()
	tree, err := Walk(t.Context(), paths, opts)
	must(t, err)
	return tree
}

// names marks a dependency with + and a named file with !.
func names(entries []Entry) string {
	var all []string
	for _, entry := range entries {
		if entry.Dependency {
			entry.Name += "+"
		}
		if entry.Named {
			entry.Name += "!"
		}
		all = append(all, entry.Name)
	}
	return strings.Join(all, " ")
}

func TestWalk(t *testing.T) {
	skippedByDefault := []string{
		"a.js", "dist/a.js", "build/a.js", "coverage/a.js", ".git/a.js", "vendor/a.go", "node_modules/p/a.js",
		"node_modules/p/node_modules/q/a.js", "env/pyvenv.cfg", "env/a.py", "conda/conda-meta/history", "conda/a.py",
	}
	ignoredByGit := []string{
		".git/HEAD", ".gitignore=\ufeffdist/\r\n*.gen.js\r\n!keep.gen.js\r\nout/*\r\n", "src/.gitignore=/local.js\n!b.gen.js",
		"dist/a.js", "out/a.js", "a.gen.js", "keep.gen.js", "local.js", "src/local.js", "src/b.gen.js", "src/c.gen.js", "src/x/local.js",
	}
	sources := []string{"a.js", "src/a.ts", "src/a.test.ts", "src/test/b.ts", "test/c.ts"}
	for _, c := range []struct {
		name    string
		entries []string
		opts    Options
		paths   []string
		want    string
		skipped int
		errors  []Error
	}{
		{name: "extensions", entries: strings.Fields("a.ts a.tsx a.mts a.cts a.js a.jsx a.mjs a.cjs a.py a.go a.d.ts a.d.mts a.md B.JS"),
			want: "B.JS a.cjs a.cts a.go a.js a.jsx a.mjs a.mts a.py a.ts a.tsx"},
		{name: "default skips", entries: skippedByDefault, want: "a.js build/a.js dist/a.js"},
		{name: "no-ignore", entries: skippedByDefault, opts: Options{NoIgnore: true},
			want: ".git/a.js a.js build/a.js conda/a.py+ coverage/a.js dist/a.js env/a.py+ node_modules/p/a.js+ node_modules/p/node_modules/q/a.js+ vendor/a.go+"},
		{name: "named node_modules", entries: skippedByDefault, paths: []string{"node_modules"},
			want: "node_modules/p/a.js+ node_modules/p/node_modules/q/a.js+"},
		{name: "named package", entries: skippedByDefault, paths: []string{"node_modules/p"}, want: "node_modules/p/a.js+"},
		{name: "named skipped paths", entries: skippedByDefault, paths: []string{".", "env", "coverage/a.js"},
			want: "a.js build/a.js coverage/a.js! dist/a.js env/a.py+"},
		{name: "project below a vendor folder", entries: []string{"vendor/p/a.js"}, opts: Options{Dir: "vendor/p"}, want: "a.js"},
		{name: "gitignore", entries: ignoredByGit, want: "keep.gen.js local.js src/b.gen.js src/x/local.js", skipped: 4},
		{name: "gitignore from above", entries: ignoredByGit, opts: Options{Dir: "src"}, want: "b.gen.js x/local.js", skipped: 2},
		{name: "gitignore and named paths", entries: ignoredByGit, paths: []string{"dist", "out", "a.gen.js"}, want: "a.gen.js! dist/a.js out/a.js"},
		{name: "gitignore without a work tree", entries: []string{".gitignore=dist", "dist/a.js"}, want: "dist/a.js"},
		{name: "submodule", entries: []string{".git/HEAD", ".gitignore=a.js", "sub/.git=gitdir: x", "sub/.gitignore=b.js", "sub/a.js", "sub/b.js"},
			want: "sub/a.js", skipped: 1},
		{name: "glob at any depth", entries: sources, opts: Options{Ignore: []string{"*.test.ts", "test/"}}, want: "a.js src/a.ts", skipped: 1},
		{name: "anchored glob", entries: sources, opts: Options{Ignore: []string{"./test", "src/*.{ts,js}"}}, want: "a.js src/test/b.ts", skipped: 2},
		{name: "glob with no-ignore", entries: sources, opts: Options{Ignore: []string{"**/src/**"}, NoIgnore: true}, want: "a.js test/c.ts"},
		{name: "glob from the scanned folder", entries: sources, opts: Options{Dir: "test", Ignore: []string{"test/**", "**/src/**", "../src/a.ts"}},
			paths: []string{"../src"}, want: "../src/a.test.ts", skipped: 1},
		{name: "glob and a named file", entries: sources, opts: Options{Ignore: []string{"*.js"}}, paths: []string{"a.js"}, want: "a.js!"},
		{name: "named twice", entries: []string{"src/a.js", "link.js->src/a.js"}, paths: []string{".", "src", "./src/a.js", "link.js"}, want: "src/a.js!"},
		{name: "links out", entries: []string{"in/a.js", "in2/b.js", "in/b.js->../in2/b.js", "in/out->../in2", "in/gone.js->nothing"},
			paths: []string{"in"}, want: "in/a.js", skipped: 2},
		{name: "links within", entries: []string{"z/a.js", "a->z", "z/up->..", "loop->loop", "code.txt", "b.js->code.txt"}, want: "b.js z/a.js"},
		{name: "named link", entries: []string{"real/a.js", "link->real"}, paths: []string{"link"}, want: "link/a.js"},
		{name: "working directory through a link", entries: []string{"deep/cwd/a.js", "deep/b.js", "link->deep/cwd"}, opts: Options{Dir: "link"},
			paths: []string{".", "../b.js"}, want: "../b.js! a.js"},
		{name: "named by other names", entries: []string{"server=#!/usr/bin/env node\n", "notes.md", "a.d.ts"}, paths: []string{"server", "notes.md", "a.d.ts", ""},
			want: "server!", skipped: 1, errors: []Error{{"", "an empty path names nothing"}, {"notes.md", errNotSource.Error()}}},
	} {
		t.Run(c.name, func(t *testing.T) {
			c.opts.Dir = filepath.Join(makeTree(t, c.entries...), c.opts.Dir)
			tree := walk(t, c.opts, c.paths...)
			if got := names(tree.Files); got != c.want || tree.Skipped != c.skipped {
				t.Errorf("got  %s, %d skipped\nwant %s, %d skipped", got, tree.Skipped, c.want, c.skipped)
			}
			if diff := cmp.Diff(c.errors, tree.Errors); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestMissingPathLeavesTheOthers(t *testing.T) {
	tree := walk(t, Options{Dir: makeTree(t, "a.js")}, "gone", "a.js", "gone")
	if len(tree.Files) != 1 || len(tree.Errors) != 1 || tree.Errors[0].Name != "gone" {
		t.Errorf("got %+v", tree)
	}
}

func TestWalkFails(t *testing.T) {
	if _, err := Walk(t.Context(), nil, Options{Ignore: []string{"[a"}}); err == nil {
		t.Error("a bad glob was accepted")
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Walk(ctx, nil, Options{}); !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled walk gave %v", err)
	}
}

func TestManifests(t *testing.T) {
	dir := makeTree(t, "package.json", "repo/.git/HEAD", "repo/go.mod", "repo/p/tsconfig.base.json", "repo/p/src/a.ts",
		"repo/p/src/x/jsconfig.json", "repo/q/package.json", "loose/pyproject.toml", "loose/src/a.py")
	for _, c := range []struct{ dir, path, want string }{
		{"repo/p", "src", "../go.mod src/x/jsconfig.json tsconfig.base.json"},
		{"repo/p", "src/a.ts", "../go.mod tsconfig.base.json"},
		{"loose", "src", "pyproject.toml"},
		{"loose/src", "a.py", "../pyproject.toml"},
		{".", "loose/src", "loose/pyproject.toml package.json"},
		{"repo", "../loose/src", "../loose/pyproject.toml"},
	} {
		if got := names(walk(t, Options{Dir: filepath.Join(dir, c.dir)}, c.path).Manifests); got != c.want {
			t.Errorf("%s in %s: got %s, want %s", c.path, c.dir, got, c.want)
		}
	}
}

func TestOverlay(t *testing.T) {
	dir := makeTree(t, "a.js=saved")
	opts := Options{Dir: dir, Overlay: map[string][]byte{
		filepath.Join(dir, "a.js"):     []byte("edited"),
		filepath.Join(dir, "new/b.js"): []byte("edited"),
	}}
	for want, paths := range map[string][]string{"a.js new/b.js": nil, "new/b.js!": {"new/b.js"}} {
		tree := walk(t, opts, paths...)
		if got := names(tree.Files); got != want || len(tree.Errors) > 0 {
			t.Errorf("got %s and %v, want %s", got, tree.Errors, want)
		}
		for _, file := range tree.Files {
			if text, err := tree.Read(file.Path); text != "edited" || file.Size != 6 {
				t.Errorf("%s: %q of size %d, %v", file.Name, text, file.Size, err)
			}
		}
	}
}

func TestGitignoreAgreesWithGit(t *testing.T) {
	if _, err := exec.LookPath("git"); err != nil {
		t.Skip("git is not installed")
	}
	dir := makeTree(t, strings.Fields("a.js b.js a/a.js a/b.js a/b/a.js a/b/b.js a/b/a/b.js b/a.js b/a/b.js")...)
	must(t, exec.Command("git", "init", "-q", dir).Run())
	line := rapid.StringMatching(`!?/?(a|b|\*|\*\*|[ab]\.js|\*\.js)(/(a|b|\*|\*\*|[ab]\.js)){0,2}/?`)
	rapid.Check(t, func(rt *rapid.T) {
		for _, folder := range []string{".", "a", "a/b"} {
			lines := rapid.SliceOfN(line, 0, 3).Draw(rt, folder)
			must(t, os.WriteFile(filepath.Join(dir, folder, ".gitignore"), []byte(strings.Join(lines, "\n")), 0o644))
		}
		listed, err := exec.Command("git", "-C", dir, "ls-files", "--others", "--exclude-per-directory=.gitignore", "*.js").Output()
		must(t, err)
		want := strings.Join(slices.Sorted(strings.FieldsSeq(string(listed))), " ")
		if got := names(walk(t, Options{Dir: dir}).Files); got != want {
			rt.Fatalf("got %s, git lists %s", got, want)
		}
	})
}
