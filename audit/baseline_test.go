package audit

import (
	"fmt"
	"maps"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
)

func TestStoredBaselinesHoldTheirProject(t *testing.T) {
	archive, err := txtar.ParseFile("testdata/baselined.txtar")
	if err != nil {
		t.Fatal(err)
	}
	original, baselines := project{}, map[string]*Report{}
	for _, file := range archive.Files {
		if !strings.HasSuffix(file.Name, ".json") {
			original[file.Name] = string(file.Data)
		} else if baselines[file.Name], err = ParseReport(file.Data); err != nil {
			t.Fatal(err)
		}
	}
	for name, c := range map[string]struct{ file, old, new, want string }{
		"unchanged":             {file: "server.js"},
		"timeout":               {"server.js", "execSync(line)", "execSync(line, { timeout: 5000 })", ""},
		"timeout, reformatted":  {"server.js", `execFile("git", ["show", ref], `, "execFile(\n'git',\n['show', ref],\n{ timeout: 1 },\n", ""},
		"timeout in Python":     {"server.py", `{path}", shell=True`, `{path}", shell=True, timeout=5`, ""},
		"timeout in Go":         {"main.go", "Command(", "CommandContext(r.Context(), ", ""},
		"another command":       {"server.py", "du {path}", "rm {path}", "server.py:7 size"},
		"new tool's option":     {"server.js", "\nserver.tool(\"log\"", " server.tool('find', {}, ({ p }) => run(`rg ${quote(p)} .`));\nserver.tool(\"log\"", "server.js:3 find"},
		"option becomes a line": {"server.js", "const quote = (word) => `", "const quote = (word) => word + `", "server.js:5 log"},
	} {
		edited := maps.Clone(original)
		if edited[c.file] = strings.Replace(edited[c.file], c.old, c.new, 1); edited[c.file] == original[c.file] && c.old != "" {
			t.Fatalf("%s changes nothing", name)
		}
		dir := edited.write(t)
		for file, baseline := range baselines {
			report, err := Scan(t.Context(), nil, Options{Dir: dir, Baseline: baseline, Actionable: c.want != ""})
			if err != nil {
				t.Fatal(err)
			}
			var got []string
			for _, f := range report.Findings {
				tool := f.ID
				if len(f.Flows) > 0 {
					tool = f.Flows[0].Tool
				}
				got = append(got, fmt.Sprintf("%s:%d %s", f.File, f.Line, tool))
			}
			if strings.Join(got, ", ") != c.want || report.Summary.Baselined == 0 {
				t.Errorf("%s, under %s: got %q, want %q", name, file, got, c.want)
			}
		}
	}
}

func TestUndecidedCalls(t *testing.T) {
	withVerdict := func(line int, id string, verdict Verdict) Finding {
		return Finding{ID: id, Severity: Critical, File: "a.js", Line: line, Snippet: fmt.Sprint("exec(a", line, ")"), Verdict: verdict}
	}
	findings := []Finding{withVerdict(1, "exec_dynamic_string", Undecided), withVerdict(1, "shell_true_option", Undecided), withVerdict(2, "exec_dynamic_string", Clear)}
	if got := reportOf(Options{Actionable: true}, findings...); linesOf(got) != "[1 1]" || got.Summary.Filtered != 1 {
		t.Errorf("the default gives %+v", got)
	}
	flowsOnly := reportOf(Options{FlowsOnly: true}, findings...)
	if len(flowsOnly.Findings) != 0 || len(flowsOnly.Undecided) != 1 {
		t.Errorf("flows only gives %+v", flowsOnly)
	}
	for _, baseline := range []*Report{flowsOnly, reportOf(Options{}, findings...), reportOf(Options{}, withVerdict(1, "exec_dynamic_string", ""))} {
		if got := reportOf(Options{FlowsOnly: true, Baseline: baseline}, findings...); len(got.Undecided) != 0 {
			t.Errorf("%+v did not settle the call", baseline)
		}
	}
	wasClear := reportOf(Options{}, withVerdict(1, "exec_dynamic_string", Clear))
	if got := reportOf(Options{Actionable: true, Baseline: wasClear}, findings[0]); len(got.Findings) != 1 {
		t.Error("a call that was clear hides that it no longer is")
	}
}

func TestBaselineHoldsAFlowThatChangedKind(t *testing.T) {
	withFlow := func(kind string, verdict Verdict) Finding {
		return Finding{ID: kind + "_injection", Severity: High, File: "a.js", Line: 1, Snippet: "exec(a)", Verdict: verdict, Flows: []Flow{{Kind: kind, Tool: "t", Param: "a"}}}
	}
	for _, c := range []struct {
		stored Finding
		now    string
		held   bool
	}{
		{withFlow("shell", ""), "option", true},
		{withFlow("shell", ""), "remote", true},
		{withFlow("program", Reached), "code", true},
		{withFlow("option", ""), "remote", true},
		{withFlow("option", Reached), "remote", false},
		{withFlow("option", ""), "shell", false},
	} {
		got := reportOf(Options{Baseline: reportOf(Options{}, c.stored)}, withFlow(c.now, Reached))
		if held := len(got.Findings) == 0; held != c.held {
			t.Errorf("%s under a stored %+v: held is %v", c.now, c.stored, held)
		}
	}
}
