package audit

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/japanese"
	"golang.org/x/text/encoding/unicode"

	"github.com/mcp-shellguard/shellguard/internal/audit/source"
)

const (
	nodeTool = `import { execSync } from "child_process";
import { z } from "zod";
// café
server.tool("t", { a: z.string() }, ({ a }) => ["é", execSync("git commit -m " + a + " | sort")]);
`
	pythonTool = `import subprocess
# café
@mcp.tool()
def t(a: str):
    return "é", subprocess.run(f"git commit -m {a} -m é", shell=True)
`
)

func fixedText(t *testing.T, name, text string) string {
	t.Helper()
	dir := t.TempDir()
	writeTree(t, dir, map[string]string{name: text})
	report, changes := fixTree(t, dir)
	if len(changes) != 1 {
		t.Fatalf("got %d changes: %s", len(changes), shownFor(report, name))
	}
	return string(changes[0].After)
}

// However a file is stored, it comes out as the plain one would if it were stored that way.
func TestFixKeepsHowAFileIsStored(t *testing.T) {
	encode := func(to interface{ String(string) (string, error) }) func(string) string {
		return func(text string) string {
			encoded, err := to.String(text)
			if err != nil {
				t.Fatal(err)
			}
			return encoded
		}
	}
	crlf := func(text string) string { return strings.ReplaceAll(text, "\n", "\r\n") }
	for name, c := range map[string]struct {
		file, text string
		store      func(string) string
	}{
		"CRLF":            {"a.js", nodeTool, crlf},
		"CRLF in Python":  {"a.py", strings.Replace(pythonTool, "é\", shell", "é | sort\", shell", 1), crlf},
		"byte-order mark": {"a.ts", nodeTool, func(text string) string { return "\ufeff" + text }},
		"UTF-16":          {"a.js", nodeTool, encode(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder())},
		"stray bytes":     {"a.js", nodeTool, encode(charmap.Windows1252.NewEncoder())},
		"no extension":    {"tool", "#!/usr/bin/env node\n" + nodeTool, strings.Clone},
		"Latin-1": {"a.py", "# coding: utf-8\n" + pythonTool, func(text string) string {
			return encode(charmap.ISO8859_1.NewEncoder())(strings.Replace(text, "utf-8", "latin-1", 1))
		}},
		"Shift JIS": {"a.py", "# coding: utf-8\n" + strings.ReplaceAll(pythonTool, "é", "表"), func(text string) string {
			return encode(japanese.ShiftJIS.NewEncoder())(strings.Replace(text, "utf-8", "shift_jis", 1))
		}},
	} {
		t.Run(name, func(t *testing.T) {
			if got, want := fixedText(t, c.file, c.store(c.text)), c.store(fixedText(t, c.file, c.text)); got != want {
				t.Errorf("got\n%q\nwant\n%q", got, want)
			}
		})
	}
}

func TestFixMendsImports(t *testing.T) {
	const tool = "server.tool('t', { a: z.string() }, async ({ a }) => { await run(`cat ${a}`); });\n"
	const pythonHead = "@mcp.tool()\ndef t(a: str):\n    "
	for _, c := range []struct{ file, before, wantHead string }{
		{
			"a.js", "import { exec } from 'child_process'\nimport util from 'util'\nconst run = util.promisify(exec)\n" + tool,
			"import { execFile } from 'child_process'\nimport util from 'util'\nconst execFileAsync = util.promisify(execFile)\nserver",
		},
		{
			"a.js", "import { exec } from 'child_process';\nimport { promisify } from 'util';\nexport const run = promisify(exec);\n" + tool,
			"import { exec, execFile } from 'child_process';\nimport { promisify } from 'util';\nconst execFileAsync = promisify(execFile);\nexport const run = promisify(exec);\n",
		},
		{"a.cjs", "const { spawn, execSync: run, execFileSync } = require('child_process');\n" + tool, "const { spawn, execFileSync } = require('child_process');\nserver"},
		{"a.py", "\"\"\"Doc.\"\"\"\nimport os, sys\n" + pythonHead + "os.system('cat ' + a)\n", "\"\"\"Doc.\"\"\"\nimport sys\nimport subprocess\n@mcp"},
		{
			"a.py", "from __future__ import annotations\nimport subprocess\n" + pythonHead + "subprocess.getoutput(f\"echo '{a}'\")\n",
			"from __future__ import annotations\nimport os\nimport re\nimport subprocess\n\n\ndef _escape",
		},
	} {
		if got := fixedText(t, c.file, c.before); !strings.HasPrefix(got, c.wantHead) {
			t.Errorf("got\n%s\nwant it to begin\n%s", got, c.wantHead)
		}
	}
}

func goHandler(function, line string) string {
	return "package tools\n\nimport \"context\"\nimport \"os/exec\"\nimport \"github.com/mark3labs/mcp-go/mcp\"\n\nfunc " + function +
		"(ctx context.Context, request mcp.CallToolRequest) (*mcp.CallToolResult, error) {\n" +
		"\treturn nil, exec.Command(\"sh\", \"-c\", " + line + ").Run()\n}\n"
}

func TestGoPackageGetsOneCopyOfAHelper(t *testing.T) {
	const line = `"git commit -m "+request.GetString("a", "")+" | sort"`
	dir := t.TempDir()
	copies := func() (count int) {
		for _, name := range []string{"a.go", "b.go", "c.go"} {
			text, _ := os.ReadFile(filepath.Join(dir, name))
			count += bytes.Count(text, []byte("func quoteForShell"))
		}
		return count
	}
	writeTree(t, dir, map[string]string{"go.mod": "module tools\n", "a.go": goHandler("A", line), "b.go": goHandler("B", line)})
	if _, changes := fixTree(t, dir); len(changes) != 2 || copies() != 1 {
		t.Fatalf("%d files changed, with %d copies", len(changes), copies())
	}
	writeTree(t, dir, map[string]string{"c.go": goHandler("C", line)})
	if _, changes := fixTree(t, dir, "c.go"); len(changes) != 1 || copies() != 1 {
		t.Errorf("later, %d files changed, with %d copies", len(changes), copies())
	}
}

func TestFixLeavesSomeFilesAlone(t *testing.T) {
	caller := "import { run } from './run.js';\nserver.tool('t', { a: z.string() }, ({ a }) => run(a));\n"
	for why, c := range map[string]struct {
		files map[string]string
		paths []string
	}{
		"compiled":         {files: map[string]string{"dist/a.js": nodeTool}},
		"mend its source":  {files: map[string]string{"a.js": nodeTool + "//# sourceMappingURL=a.js.map\n"}},
		"generated":        {files: map[string]string{"a.js": "// Code generated by a tool. DO NOT EDIT.\n" + nodeTool}},
		"build constraint": {files: map[string]string{"a_linux.go": goHandler("A", `"echo "+request.GetString("a", "")`)}},
		"not among the files": {map[string]string{
			"a.js": caller, "run.js": "import { execSync } from 'child_process';\nexport const run = (a) => execSync(`cat ${a}`);\n",
		}, []string{"a.js"}},
	} {
		dir := t.TempDir()
		writeTree(t, dir, c.files)
		report, changes := planFixes(t, dir, c.paths...)
		if len(changes) > 0 || !slices.ContainsFunc(report.Findings, func(f Finding) bool { return strings.Contains(f.WhyNoEdit, why) }) {
			t.Errorf("%s: got %s and %+v", why, changes, report.Findings)
		}
	}
}

// A finding's own edits, which is what SARIF offers, mend its call without the others.
func TestEachFindingsEditsStandAlone(t *testing.T) {
	text := strings.Replace(nodeTool, "execSync(", "execSync(`cat ${a}`), execSync(`wc -l ${a}`), execSync(", 1)
	dir, lines := t.TempDir(), source.NewText(text)
	writeTree(t, dir, map[string]string{"a.js": text})
	report, _ := planFixes(t, dir)
	mended := 0
	for _, f := range report.Findings {
		if len(f.Edits) == 0 {
			continue
		}
		mended++
		edited := text
		for _, e := range slices.Backward(f.Edits) {
			edited = edited[:lines.Offset(e.Line, e.Column)] + e.Text + edited[lines.Offset(e.EndLine, e.EndColumn):]
		}
		after, err := Scan(t.Context(), nil, Options{Dir: dir, Overlay: map[string][]byte{filepath.Join(dir, "a.js"): []byte(edited)}})
		if err != nil || len(after.Errors) > 0 || after.Summary.Calls != (CallCounts{Reached: 2, Clear: 1}) {
			t.Errorf("got %+v, %v for\n%s", after.Summary.Calls, err, edited)
		}
	}
	if mended != 3 {
		t.Errorf("%d findings have edits", mended)
	}
}

func TestFixAcrossFiles(t *testing.T) {
	dir := t.TempDir()
	writeTree(t, dir, map[string]string{
		"run.ts": "import { execSync } from 'child_process';\nexport function run(line: string) { return execSync(line); }\n",
		"a.ts": "import { run } from './run.js';\nimport { db } from 'db';\n" +
			"server.tool('t', { a: z.string() }, ({ a }) => { db.run(`select ${a}`); run(`git commit -m ${a}`); });\n",
	})
	_, changes := fixTree(t, dir)
	if len(changes) != 1 || !bytes.Contains(changes[0].After, []byte("db.run(`select ${a}`); run(`git commit -m ${quoteForShell(a)}`)")) {
		t.Errorf("got %s", changes)
	}
}

func TestFixLimitCountsOnlyThePackagesWithFindings(t *testing.T) {
	dir := t.TempDir()
	writeTree(t, dir, map[string]string{"a/package.json": "{}", "a/a.js": nodeTool, "b/package.json": "{}", "b/b.js": strings.Repeat("f();\n", 1000)})
	for limit, want := range map[int64]error{1000: nil, 100: ErrTooLargeToFix} {
		report, _ := Scan(t.Context(), nil, Options{Dir: dir})
		if changes, err := PlanFixes(t.Context(), report, nil, Options{Dir: dir}, limit); !errors.Is(err, want) || (len(changes) == 1) != (want == nil) {
			t.Errorf("with %d bytes: %d changes, %v", limit, len(changes), err)
		}
	}
}

// The quoting helpers are run as they would be on Windows, where the line is for cmd.exe.
func TestQuotingForCmd(t *testing.T) {
	inputs := []string{"main", `C:\My Files\a.txt`, `C:\dir\`, "a & calc", `"& calc`, "%PATH%", "a\ncalc", `a\\`}
	const want = `main|"C:\My Files\a.txt"|"C:\dir\\"|"a & calc"|refused|refused|refused|refused|`
	_, js, _ := strings.Cut(fixedText(t, "a.js", nodeTool), "\n\n")
	py, _, _ := strings.Cut(fixedText(t, "a.py", strings.Replace(pythonTool, "-m é", "| sort", 1)), "@mcp")
	for program, args := range map[string][]string{
		"node": {"-e", js + `Object.defineProperty(process, "platform", { value: "win32" });
for (const text of process.argv.slice(1)) { let out = "refused"; try { out = quoteForShell(text) } catch {} process.stdout.write(out + "|") }`},
		"python3": {"-c", py + `import sys
os.name = "nt"
for text in sys.argv[1:]:
    try: print(_quote_for_shell(text), end="|")
    except ValueError: print("refused", end="|")`},
	} {
		if got, err := exec.Command(neededProgram(t, program), append(args, inputs...)...).CombinedOutput(); string(got) != want {
			t.Errorf("%s: got %s, %v", program, got, err)
		}
	}
}

// What a schema says of a parameter decides whether it may become one word, wherever that schema is.
func TestFixReadsWhatAParameterIsMeantFor(t *testing.T) {
	const (
		js = "import { execSync } from 'child_process';\nimport { schema } from './schema.js';\n" +
			"server.tool('t', schema, ({ a }) => execSync(`git log ${a}`));\n"
		python = "import subprocess\n@mcp.tool()\ndef t(%s):\n    subprocess.run(f'git log {%s}', shell=True)\n"
	)
	inJS := func(schema string) map[string]string {
		return map[string]string{"a.js": js, "schema.js": "import { z } from 'zod';\nexport const schema = { a: z.string()" + schema + " };\n"}
	}
	inPython := func(head, params, value string) map[string]string {
		return map[string]string{"a.py": head + fmt.Sprintf(python, params, value)}
	}
	inGo := func(option string) map[string]string {
		return map[string]string{
			"a.go": goHandler("A", `"git log "+request.GetString("a", "")`),
			"b.go": "package tools\n\nvar tool = mcp.NewTool(\"t\", mcp.WithString(\"a\",\n\t" + option + "))\n",
		}
	}
	for _, c := range []struct {
		files map[string]string
		want  string
	}{
		{inJS(`.describe("A branch, e.g. 'main' or 'dev'").default("HEAD")`), "execFileSync"},
		{inJS(`.default("--all")`), "meant to hold options"},
		{inJS(`.default("main dev")`), "several words"},
		{inJS(`.default("$BRANCH")`), "syntax for the shell"},
		{inJS(`.default("~/repo")`), "quoteOperand"},
		{inJS(`.describe("Which files, such as \"*.ts\"")`), "pattern for the shell"},
		{inJS(`.describe("What to show, e.g. --all")`), "meant to hold options"},
		{inPython("", `a: str = "HEAD", b: str = "-p"`, "a"), `["git", "log"`},
		{inPython("", `a: str = "-p"`, "a"), "meant to hold options"},
		{inPython("", `a: str = Field(description="Space-separated refs")`, "a"), "several words"},
		{inPython("from pydantic import BaseModel\nclass In(BaseModel):\n    ref: str = 'x y'\n", "given: In", "given.ref"), "several words"},
		{inGo(`mcp.Description("A branch")`), `exec.Command("git"`},
		{inGo(`mcp.DefaultString("--all")`), "meant to hold options"},
	} {
		dir := t.TempDir()
		writeTree(t, dir, c.files)
		report, _ := planFixes(t, dir)
		if got := shownFor(report, report.Findings[0].File); !strings.Contains(got, c.want) {
			t.Errorf("got %swant %q for %q", got, c.want, c.files)
		}
	}
}

func TestFixKeepsWhatAShellDoesForTheCall(t *testing.T) {
	for call, want := range map[string]string{
		"spawn(`cat ${a}`, { shell: true }).on('error', fail)":             "spawn('cat'",
		"spawn(`cat ${a}`, { shell: true })":                               "quoteOperand",
		"execSync(`cat ${a}`, { env: {} })":                                "quoteOperand",
		"execSync(`./build ${a}`)":                                         "quoteOperand",
		"spawn('cat', [`x${a}`], { shell: process.platform === 'win32' })": "only sometimes",
	} {
		dir := t.TempDir()
		writeTree(t, dir, map[string]string{"a.js": "import { execSync, spawn } from 'child_process';\nserver.tool('t', { a: z.string() }, ({ a }) => " + call + ");\n"})
		if report, _ := planFixes(t, dir); !strings.Contains(shownFor(report, "a.js"), want) {
			t.Errorf("%s: got %s", call, shownFor(report, "a.js"))
		}
	}
}
