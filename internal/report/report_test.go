package report

import (
	"flag"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/mcp-shellguard/shellguard/audit"
)

var (
	update = flag.Bool("update", false, "rewrite the snapshots and docs/rules.md")
	colour = regexp.MustCompile("\x1b\\[[0-9;]+m")
)

// tester is the part of testing.T and rapid.T that helpers need.
type tester interface {
	Helper()
	Fatal(args ...any)
}

func must(t tester, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func render(t tester, r *audit.Report, format Format, opts Options) string {
	t.Helper()
	text, _, err := Render(r, string(format), opts)
	must(t, err)
	return text
}

func snapshot(t *testing.T, file, got string) {
	t.Helper()
	if *update {
		must(t, os.WriteFile(file, []byte(got), 0o644))
	}
	want, err := os.ReadFile(file)
	must(t, err)
	if diff := cmp.Diff(strings.ReplaceAll(string(want), "\r\n", "\n"), got); diff != "" {
		t.Errorf("%s is out of date; -update rewrites it:\n%s", file, diff)
	}
}

func sample() *audit.Report {
	exec := audit.Finding{File: "src/git.ts", Line: 12, Column: 27, EndLine: 12, EndColumn: 54, SnippetColumn: 2, Snippet: "const { stdout } = await execAsync(`git log ${ref}`);"}
	spawn := audit.Finding{File: "src/tools/archive.ts", Line: 108, Column: 11, SnippetColumn: 4, Snippet: `return cp.spawn("tar", ["-czf", target, ...files], { cwd: workspace.root, env: childEnvironment() });`}
	at := func(f audit.Finding, id, message, fix string, flows ...audit.Flow) audit.Finding {
		rule, _ := audit.RuleByID(id)
		f.ID, f.Severity, f.Message, f.SuggestedFix = id, rule.Severity, message, fix
		if f.Verdict == "" {
			f.Verdict = audit.Reached
		}
		f.Fingerprint, f.Flows = fmt.Sprintf("%032x:1", f.Line+len(id)), append([]audit.Flow{}, flows...)
		return f
	}
	undecided := audit.Finding{File: "scripts/build.js", Line: 3, Snippet: "execSync(command);",
		Verdict: audit.Undecided, Why: "build() is exported and never seen called (scripts/build.js:2)"}
	r := &audit.Report{
		Findings: []audit.Finding{
			at(undecided, "exec_sync_dynamic_string",
				"execSync runs a computed command in a shell", "Use execFileSync with a list of arguments."),
			at(exec, "exec_template_literal_with_input", "input reaches a shell unquoted, where `;` and `$(...)` run commands",
				"Pass the arguments as a list, so that no shell reads them:\nexecFile(\"git\", [\"log\", \"--end-of-options\", ref])",
				audit.Flow{Kind: "shell", Tool: "git_log", Param: "ref", Steps: []audit.Step{
					{File: "src/index.ts", Line: 21, Column: 52, Note: "enters the handler"},
					{File: "src/index.ts", Line: 22, Column: 16, Note: "passed to history()"},
					{File: "src/git.ts", Line: 4, Column: 9, Note: "passed to run()"},
					{File: "src/git.ts", Line: 12, Column: 27, Note: "reaches execAsync"},
				}}),
			at(spawn, "option_injection", "input can begin an argument of tar, whose --to-command runs a program", `Put "--" before the file names.`,
				audit.Flow{Kind: "option", Tool: "POST /archive", Param: "body.files", Steps: []audit.Step{
					{File: "src/tools/archive.ts", Line: 108, Column: 11, Note: "reaches cp.spawn"},
				}}),
			at(spawn, "spawn_literal_dynamic_args", "tar is given computed arguments", "Check the arguments."),
			at(exec, "missing_timeout", "no timeout is set", "Set timeout."),
			at(audit.Finding{File: "src/status.ts", Verdict: audit.Clear, Line: 7, Snippet: `execFile("git", ["status"]);`}, "unbounded_buffer", "no maxBuffer is set", "Set maxBuffer."),
		},
		Summary: audit.Summary{FilesScanned: 14, FilesSkipped: 2, Suppressed: 1, Baselined: 3, Handlers: 6, DurationMs: 41,
			Filtered: 4, SkippedFolders: []string{"node_modules"}, Config: ".shellguard.toml", Calls: audit.CallCounts{Reached: 3, Undecided: 1, Clear: 5},
			BySeverity: audit.SeverityCounts{Low: 2, Medium: 1, High: 1, Critical: 2}},
		Errors:   []audit.Error{{File: "src/draft.ts", Message: `line 4: unexpected "}"`}},
		Warnings: []audit.Error{{File: "src/git.ts", Message: "line 2: shellguard:ignore-next-line suppresses nothing"}},
	}
	r.Findings[1].Edits = []audit.Edit{
		{File: "src/git.ts", Line: 1, EndLine: 1, Text: "import { execFile } from \"node:child_process\";\n"},
		{File: "src/git.ts", Line: 12, Column: 27, EndLine: 12, EndColumn: 36, Text: "execFileAsync"},
	}
	r.Findings[2].WhyNoEdit = "files may hold options on purpose"
	compiled := r.Findings[1]
	compiled.File, compiled.CopyOf, compiled.Edits = "dist/git.js", compiled.Position(), nil
	r.Findings = append(r.Findings, compiled, at(audit.Finding{File: "src/run.py", Line: 9, Snippet: "os.system(command)"}, "shell_injection", "input reaches a shell", "Confine it.",
		audit.Flow{Kind: "shell", Tool: "run", Param: "command", RunsAnything: true, Steps: []audit.Step{{File: "src/run.py", Line: 9, Note: "reaches os.system"}}}))
	return r
}

func TestSnapshots(t *testing.T) {
	snapshot(t, "testdata/sample.txt", render(t, sample(), Text, Options{}))
	snapshot(t, "testdata/sample.narrow.txt", render(t, sample(), Text, Options{Width: 60}))
	snapshot(t, "testdata/sample.md", render(t, sample(), Markdown, Options{}))
	snapshot(t, "testdata/sample.concise.txt", render(t, sample(), Concise, Options{}))
	snapshot(t, "testdata/sample.github.txt", render(t, sample(), GitHub, Options{Dir: t.TempDir()}))
	snapshot(t, "testdata/sample.json", render(t, sample(), JSON, Options{}))
}

func TestRulesPage(t *testing.T) {
	page := &strings.Builder{}
	page.WriteString(`# Rules

<!-- Generated from internal/audit/rules by: go test ./internal/report -update -->

A **flow rule** fires where a path is traced from input to a call. Input is everything that a client writes, such as a tool's
arguments, a resource's URI or an HTTP request. The process's own environment, flags and config files are not input.

A **shape rule** looks at the call alone, and fires whether or not input reaches it. A value that is provably made of
constants, numbers, booleans and enum members does not count as computed. Where a call has a CRITICAL shape finding, its
shell and code flows are attached to that finding.

` + "`shellguard rules ID`" + ` prints a rule in the terminal. [Scanning](scan.md) says how to filter and suppress findings.

| Rule | Kind | Severity | Languages | Fires on |
|---|---|---|---|---|
`)
	for _, rule := range audit.Rules() {
		var languages []string
		for _, example := range rule.Examples {
			languages = append(languages, example.Language)
		}
		fmt.Fprintf(page, "| [`%[1]s`](#%[1]s) | %s | %s | %s | %s |\n",
			rule.ID, strings.TrimSuffix(ruleKind(rule), " rule"), rule.Severity, strings.Join(languages, ", "), prose(rule.Title))
	}
	for _, rule := range audit.Rules() {
		fmt.Fprintf(page, "\n## %s\n\n%s", rule.ID, ruleMarkdown(rule))
	}
	snapshot(t, "../../docs/rules.md", page.String())
}

func TestFormats(t *testing.T) {
	for name, want := range map[string]string{"text": "text/plain", "Markdown": "text/markdown", "JSON": "application/json", "sarif": "application/sarif+json"} {
		if _, got, err := Render(sample(), name, Options{}); got != want || err != nil {
			t.Errorf("%s: got %s, %v", name, got, err)
		}
	}
	if _, _, err := Render(sample(), "xml", Options{}); err == nil {
		t.Error("xml was accepted")
	}
}

func TestColourChangesNoText(t *testing.T) {
	coloured, plain := render(t, sample(), Text, Options{Color: true}), render(t, sample(), Text, Options{})
	if coloured == plain || colour.ReplaceAllString(coloured, "") != plain {
		t.Errorf("got\n%s", coloured)
	}
}

func TestCarets(t *testing.T) {
	for _, c := range []struct {
		snippet       string
		column, width int
		want          string
	}{
		{"a;\texec(b)", 3, 0, "1 | a;    exec(b)\n  |       ^^^^\n"},
		{"f('語😀', cp.exec(b))", 9, 0, "1 | f('語😀', cp.exec(b))\n  |           ^^^^^^^\n"},
		{"'e\u0301\u202e'; new Function(b)", 7, 0, "1 | 'e\u0301\\u202e'; new Function(b)\n  |            ^^^^^^^^^^^^\n"},
		{"(0, a.exec)(b)", 0, 0, "1 | (0, a.exec)(b)\n  | ^\n"},
		{"exec(b)", 40, 0, "1 | exec(b)\n  | ^^^^\n"},
		{strings.Repeat("語", 30) + ";exec(" + strings.Repeat("b", 60), 31, 36, "1 | ...語語;exec(bbbbbbbbbbbbbbbb...\n  |         ^^^^\n"},
	} {
		r := &audit.Report{Findings: []audit.Finding{{Severity: audit.High, Line: 1, Column: c.column, Snippet: c.snippet}}}
		if got := render(t, r, Text, Options{Width: c.width}); !strings.Contains(got, c.want) {
			t.Errorf("got\n%s\nwant\n%s", got, c.want)
		}
	}
}

// sharedHelper returns a report on one call that every parameter of every tool reaches.
func sharedHelper(tools, params int) *audit.Report {
	f := sample().Findings[1]
	steps := f.Flows[0].Steps
	f.Flows = nil
	for i := range tools * params {
		f.Flows = append(f.Flows, audit.Flow{Kind: "shell", Tool: fmt.Sprint("tool", i/params), Param: fmt.Sprint("p", i%params), Steps: steps})
	}
	return &audit.Report{Findings: []audit.Finding{f}}
}

func TestManyFlowsTakeOneScreenAndALineForEachTool(t *testing.T) {
	for _, format := range []Format{Text, Markdown} {
		got := render(t, sharedHelper(60, 6), format, Options{Width: 100})
		if strings.Count(got, "\n") > 60+40 || !strings.Contains(got, "tool59") || !strings.Contains(got, "357 more flows") || !strings.Contains(got, "of tool `tool2`") {
			t.Errorf("got\n%s", got)
		}
	}
}

func TestIncompleteScanIsNotCalledClean(t *testing.T) {
	for _, format := range []Format{Text, Markdown} {
		got := render(t, &audit.Report{Errors: sample().Errors}, format, Options{})
		if strings.Contains(got, "No findings") || !strings.Contains(got, "The scan is incomplete") || !strings.Contains(got, "src/draft.ts") {
			t.Errorf("got\n%s", got)
		}
	}
}

func TestUndecidedCallsAreNamedAndNotCalledClean(t *testing.T) {
	r := &audit.Report{Undecided: sample().Findings[:1]}
	for format := range mimeTypes {
		got := render(t, r, format, Options{})
		if strings.Contains(got, "No findings") || !strings.Contains(got, "scripts/build.js") || !strings.Contains(got, "never seen called") {
			t.Errorf("%s: got\n%s", format, got)
		}
	}
}

func TestCopyWithoutItsOriginalIsShown(t *testing.T) {
	r := sample()
	r.Findings = slices.DeleteFunc(r.Findings, func(f audit.Finding) bool { return f.CopyOf == "" })
	if got := render(t, r, Concise, Options{}); !strings.HasPrefix(got, "dist/git.js:12:28: ") {
		t.Errorf("got\n%s", got)
	}
}
