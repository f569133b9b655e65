package audit

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

const (
	jsSink   = "const { exec } = require('child_process');\nexports.run = (ref) => exec('git log ' + ref);\n"
	jsServer = "const { exec } = require('child_process');\nserver.tool('t', {}, ({ p }) => exec('du ' + p));\n"
	pySink   = "import os\ndef run(ref):\n    os.system('git log ' + ref)\n"
	pyServer = "import os\nfrom mcp.server.fastmcp import FastMCP\nmcp = FastMCP('s')\n@mcp.tool()\ndef t(p: str):\n    os.system('du ' + p)\n"
)

func jsCaller(specifier string) string {
	return fmt.Sprintf("const { run } = require(%q);\nserver.tool('t', {}, ({ p }) => run(p));\n", specifier)
}

func pyCaller(module string) string {
	return "from " + module + " import run\n@mcp.tool()\ndef t(p: str):\n    run(p)\n"
}

// writeWithLinks takes a text that begins with "->" for a link's target.
func (p project) writeWithLinks(t *testing.T) string {
	t.Helper()
	dir := p.write(t)
	for name, text := range p {
		if target, isLink := strings.CutPrefix(text, "->"); isLink {
			if err := os.Remove(filepath.Join(dir, name)); err != nil {
				t.Fatal(err)
			}
			if err := os.Symlink(target, filepath.Join(dir, name)); err != nil {
				t.Skipf("this system makes no links: %v", err)
			}
		}
	}
	return dir
}

// filesNamedIn names the file of each finding, warning and error.
func filesNamedIn(r *Report) string {
	var got []string
	for _, f := range r.Findings {
		got = append(got, f.File)
	}
	for _, warning := range r.Warnings {
		got = append(got, "warning:"+warning.File)
	}
	for _, failure := range r.Errors {
		got = append(got, "error:"+failure.File)
	}
	return strings.Join(got, " ")
}

func TestFilesThatAreRead(t *testing.T) {
	const site = ".venv/lib/python3.12/site-packages/"
	installed := project{
		"node_modules/s/package.json": `{"name": "s", "imports": {"#run": "./vendor/run.js"}}`, "node_modules/s/bin/cli.js": jsCaller("#run"),
		"node_modules/s/vendor/run.js": jsSink, "node_modules/.bin/s": "->../s/bin/cli.js",
		"node_modules/.bin/shim": "#!/bin/sh\nexec node \"$basedir/../s/bin/cli.js\" \"$@\"\n",
	}
	withDependencies := project{
		"node_modules/s/index.js":                                      "require('tools/mcp');\nrequire('plain');\nrequire('zod');\n" + jsCaller("runner"),
		"node_modules/tools/package.json":                              `{"exports": {"./mcp": {"types": "./a.d.ts", "default": "./lib/a.js"}}}`,
		"node_modules/tools/lib/a.js":                                  "// an McpServer\n" + jsServer,
		"node_modules/runner":                                          "->.pnpm/runner@1/node_modules/runner",
		"node_modules/.pnpm/runner@1/node_modules/runner/package.json": `{"main": "run"}`,
		"node_modules/.pnpm/runner@1/node_modules/runner/run.js":       jsSink + "exports.other = (line) => exec(line);",
		"node_modules/plain/package.json":                              "{}", "node_modules/plain/index.js": "never parsed (",
		"node_modules/zod/package.json": "{}", "node_modules/zod/index.js": "eval( never parsed",
	}
	for name, c := range map[string]struct {
		files project
		opts  Options
		path  string
		want  string
	}{
		"link to a folder":   {files: project{"a.js": jsCaller("./lib/run"), "lib": "->real", "real/run.js": jsSink}, want: "real/run.js"},
		"link to a file":     {files: project{"a.js": jsCaller("./run"), "run.js": "->x/b.js", "x/b.js": "module.exports = require('./c');", "x/c.js": jsSink}, want: "x/c.js"},
		"link in Python":     {files: project{"a.py": pyCaller("lib.run"), "lib": "->deep/real", "deep/real/run.py": pySink}, want: "deep/real/run.py"},
		"link that leaves":   {files: project{"in/a.js": jsCaller("./lib/run"), "in/lib": "->../out", "out/run.js": jsSink}, opts: Options{Dir: "in"}, want: "error:../out/run.js"},
		"named link":         {files: project{"bin/s": "->../p/a.js", "p/a.js": jsCaller("./run"), "p/run.js": jsSink}, path: "bin/s", want: "p/run.js"},
		"program in .bin":    {files: installed, path: "node_modules/.bin/s", want: "node_modules/s/vendor/run.js"},
		"shim in .bin":       {files: installed, path: "node_modules/.bin/shim", want: "node_modules/s/vendor/run.js"},
		"ignored by a glob":  {files: project{"a.js": jsCaller("./lib/run"), "lib/run.js": jsSink}, opts: Options{Ignore: []string{"lib"}}, want: "warning:lib/run.js"},
		"ignored by git":     {files: project{".git/HEAD": "", ".gitignore": "gen", "a.js": jsCaller("./gen/run"), "gen/run.js": jsSink}, want: "gen/run.js"},
		"built program":      {files: project{".git/HEAD": "", ".gitignore": "dist", "package.json": `{"bin": "dist/a.js"}`, "dist/a.js": jsServer, "b.js": ""}, want: "dist/a.js"},
		"stale program":      {files: project{".git/HEAD": "", ".gitignore": "dist", "package.json": `{"bin": "dist/a.js"}`, "dist/a.js": jsServer, "src/a.ts": ""}},
		"broken and skipped": {files: project{"a.js": jsCaller("./vendor/run"), "vendor/run.js": "("}, want: "error:vendor/run.js"},

		"foreign package": {
			files: project{".git/HEAD": "", ".gitignore": "a.js", "a.js": "// shellguard:ignore-file\n" + jsServer, "vendor/b.js": jsServer, "node_modules/c/c.js": jsServer},
			opts:  Options{Foreign: true}, want: "a.js vendor/b.js",
		},
		"dependencies unread": {files: withDependencies, opts: Options{Foreign: true}, path: "node_modules/s"},
		"dependencies": {files: withDependencies, opts: Options{Foreign: true, Dependencies: true}, path: "node_modules/s",
			want: "node_modules/.pnpm/runner@1/node_modules/runner/run.js node_modules/tools/lib/a.js"},
		"Python's dependencies": {
			files: project{
				"a.py": "import tools, plain\n" + pyCaller("runner.sh"), site + "runner/sh.py": pySink, site + "plain/__init__.py": "(",
				site + "tools/__init__.py": "import tools.server", site + "tools/server.py": pyServer, site + "mcp/server/fastmcp.py": "FastMCP(",
			},
			opts: Options{Foreign: true, Dependencies: true}, path: "a.py", want: site + "runner/sh.py " + site + "tools/server.py",
		},
	} {
		c.opts.Dir, c.opts.FlowsOnly = filepath.Join(c.files.writeWithLinks(t), c.opts.Dir), true
		report, err := Scan(t.Context(), strings.Fields(c.path), c.opts)
		if err != nil {
			t.Fatal(err)
		}
		slices.SortFunc(report.Findings, func(a, b Finding) int { return strings.Compare(a.File, b.File) })
		if got := filesNamedIn(report); got != c.want {
			t.Errorf("%s: got %q, want %q; errors: %v", name, got, c.want, report.Errors)
		}
	}
}

func TestSummaryNamesSkippedFolders(t *testing.T) {
	summary := project{
		".git/HEAD": "", ".gitignore": "dist", "dist/a.js": "", "env/pyvenv.cfg": "", "a/node_modules/b/c.js": "",
		"a.js": jsCaller("./vendor/run"), "vendor/run.js": jsSink, "vendor/other.js": "",
	}.scan(t).Summary
	if got := fmt.Sprint(summary.SkippedFolders, summary.FilesScanned); got != "[a/node_modules dist env vendor] 2" {
		t.Errorf("got %s", got)
	}
}

func TestFilesAreReadAsTheirRuntimeWould(t *testing.T) {
	for name, c := range map[string]struct{ file, text, want string }{
		"Latin-1":            {"a.py", "# -*- coding: latin-1 -*-\ncaf\xe9 = 1\n" + pyServer, ""},
		"on the second line": {"a", "#!/usr/bin/python3\r\n# vim: set fileencoding=cp1251 :\r\n\xe8\xec\xff = 1\r\n" + pyServer, ""},
		// The second byte of this character is a backslash, which would hide the quote.
		"Shift JIS":         {"a.py", "# coding: sjis\nx = '\x83\x5c'\n" + pyServer, ""},
		"too late to count": {"a.py", "x = 1\n# coding: utf-7\n" + pyServer, ""},
		"UTF-7":             {"a.py", "# coding: utf-7\n# +AAo-import os\n", "its coding comment names utf-7"},
		"escapes":           {"a.py", "# coding=unicode_escape\n", "its coding comment names unicode_escape"},
		"Flow":              {"a.js", "// @flow\nfunction f(a: ?string) {}\n", "Flow syntax"},
		"types":             {"a.js", "function f(a: string) {}\n", "Flow or TypeScript syntax"},
		"go.mod":            {"go.mod", "modul example.com/a\n", "it names no module"},
		"import map":        {"deno.json", `{"imports": {"a": "./a.js"}`, "not valid JSON"},
	} {
		report := project{c.file: c.text, "b.go": "package b", "b.js": ""}.scan(t)
		if c.want == "" && (len(report.Errors) > 0 || report.Summary.Calls.Reached != 1) ||
			c.want != "" && (len(report.Errors) != 1 || !strings.Contains(report.Errors[0].Message, c.want)) {
			t.Errorf("%s: got %v and %+v", name, report.Errors, report.Summary.Calls)
		}
	}
}

func TestCompiledCopies(t *testing.T) {
	const (
		typed    = "import { exec } from 'child_process';\nserver.tool('t', {}, ({ p }: Args) =>\n  exec(`du ${p as string}`));\n"
		compiled = "const cp = require('child_process');\nserver.tool('t', {}, ({ p: e }) => (0, cp.exec)(`du ${e}`));\n"
	)
	for name, c := range map[string]struct {
		files project
		want  string
	}{
		"dist":            {project{"src/a.ts": typed, "dist/a.js": compiled, "dist/package.json": "{}"}, "src/a.ts"},
		"lib":             {project{"src/a.ts": typed, "lib/a.js": compiled}, "src/a.ts"},
		"beside":          {project{"a.ts": typed, "a.js": compiled}, "a.ts"},
		"bundle":          {project{"src/a.ts": typed, "server.js": compiled + "//# sourceMappingURL=server.js.map\n"}, "src/a.ts"},
		"Python":          {project{"s/a.py": pyServer, "build/lib/s/a.py": pyServer}, "s/a.py"},
		"under a pragma":  {project{"src/a.ts": "// shellguard:ignore-file\n" + typed, "dist/a.js": compiled}, ""},
		"no source":       {project{"dist/a.js": compiled}, "dist/a.js"},
		"another command": {project{"src/a.ts": typed, "dist/a.js": strings.Replace(compiled, "du", "rm", 1)}, "dist/a.js src/a.ts"},
		"another tool":    {project{"src/a.ts": typed, "dist/a.js": strings.Replace(compiled, "'t'", "'u'", 1)}, "dist/a.js src/a.ts"},
		"another package": {project{"a/package.json": "{}", "a/src/a.ts": typed, "b/dist/a.js": compiled}, "a/src/a.ts b/dist/a.js"},
		"written by hand": {project{"src/a.ts": typed, "scripts/a.js": compiled}, "scripts/a.js src/a.ts"},
	} {
		report, err := Scan(t.Context(), nil, Options{Dir: c.files.write(t), Actionable: true})
		if err != nil || filesNamedIn(report) != c.want {
			t.Errorf("%s: got %q, %v, want %q", name, filesNamedIn(report), err, c.want)
		}
	}
	everything := project{"src/a.ts": typed, "dist/a.js": compiled}.scan(t)
	if got := everything.Findings[0]; got.File != "dist/a.js" || got.CopyOf != "src/a.ts:3:3" {
		t.Errorf("without the filter, got %+v", got)
	}
}
