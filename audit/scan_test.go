package audit

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"
)

// execAt returns a finding with a shell flow from each of the tools.
func execAt(line int, snippet string, tools ...string) Finding {
	f := Finding{ID: "exec_dynamic_string", Severity: Critical, File: "src/a.js", Line: line, Snippet: snippet}
	for _, tool := range tools {
		f.Flows = append(f.Flows, Flow{Kind: "shell", Tool: tool, Param: "p"})
	}
	return f
}

func reportOf(opts Options, findings ...Finding) *Report {
	return newReport(analysis{findings: slices.Clone(findings)}, opts)
}

func linesOf(r *Report) string {
	var lines []int
	for _, f := range r.Findings {
		lines = append(lines, f.Line)
	}
	return fmt.Sprint(lines)
}

func mixedFindings() []Finding {
	return []Finding{
		{ID: "z", Severity: Critical, File: "a.js", Line: 1},
		{ID: "a", Severity: Critical, File: "b.js", Line: 2, Flows: []Flow{{Tool: "t"}}},
		{ID: "a", Severity: High, File: "a.js", Line: 3},
		{ID: "a", Severity: High, File: "a.js", Line: 10},
		{ID: "a", Severity: Medium, File: "a.js", Line: 5, Flows: []Flow{{Tool: "t"}}},
		{ID: "b", Severity: Low, File: "a.js", Line: 6},
	}
}

func TestFilters(t *testing.T) {
	for want, opts := range map[string]Options{
		"[1 2 3 10 5 6]": {SeverityFloor: Low},
		"[1 2 3 10]":     {SeverityFloor: High},
		"[2 5]":          {FlowsOnly: true},
		"[2]":            {SeverityFloor: Critical, FlowsOnly: true},
	} {
		if got := linesOf(reportOf(opts, mixedFindings()...)); got != want {
			t.Errorf("%+v: got %s, want %s", opts, got, want)
		}
	}
	got := reportOf(Options{SeverityFloor: Medium}, mixedFindings()...).Summary.BySeverity
	if got != (SeverityCounts{Medium: 1, High: 2, Critical: 2}) {
		t.Errorf("counted %+v", got)
	}
}

func TestReportIsTheSameInAnyOrder(t *testing.T) {
	want := reportOf(Options{}, mixedFindings()...)
	rapid.Check(t, func(t *rapid.T) {
		shuffled := rapid.Permutation(mixedFindings()).Draw(t, "findings")
		if diff := cmp.Diff(want, reportOf(Options{}, shuffled...)); diff != "" {
			t.Fatal(diff)
		}
	})
}

func TestListsAreNeverNull(t *testing.T) {
	for _, report := range []*Report{reportOf(Options{}), reportOf(Options{}, mixedFindings()...)} {
		if data, err := json.Marshal(report); err != nil || strings.Contains(string(data), "null") {
			t.Errorf("got %s, %v", data, err)
		}
	}
}

func TestFingerprints(t *testing.T) {
	before := reportOf(Options{}, execAt(1, "exec(a + b)"), execAt(2, "exec(a + b)")).Findings
	after := reportOf(Options{}, execAt(1, "exec(c)"), execAt(8, "exec(a+b)"), execAt(9, "\texec( a + b )")).Findings
	if before[0].Fingerprint == before[1].Fingerprint {
		t.Error("identical lines share a fingerprint")
	}
	if before[0].Fingerprint != after[1].Fingerprint || before[1].Fingerprint != after[2].Fingerprint {
		t.Error("moving and reformatting changed a fingerprint")
	}
}

func TestBaseline(t *testing.T) {
	elsewhere := execAt(1, "exec(a)")
	elsewhere.File = "src/b.js"
	for _, c := range []struct {
		name     string
		old, now []Finding
		want     string
	}{
		{"moved", []Finding{execAt(1, "exec(a)", "t")}, []Finding{execAt(7, "exec(a)", "t")}, "[]"},
		{"edited", []Finding{execAt(1, "exec(a)")}, []Finding{execAt(1, "exec(b)")}, "[1]"},
		{"in another file", []Finding{execAt(1, "exec(a)")}, []Finding{elsewhere}, "[1]"},
		{"first flow", []Finding{execAt(1, "exec(a)")}, []Finding{execAt(1, "exec(a)", "t")}, "[1]"},
		{"another flow", []Finding{execAt(1, "exec(a)", "t")}, []Finding{execAt(1, "exec(a)", "t", "u")}, "[1]"},
		{"a flow mended", []Finding{execAt(1, "exec(a)", "t", "u")}, []Finding{execAt(1, "exec(a)", "u")}, "[]"},
		{"copied above", []Finding{execAt(5, "exec(a)")}, []Finding{execAt(2, "exec(a)"), execAt(5, "exec(a)")}, "[2]"},
		{"copied into a new tool", []Finding{execAt(1, "exec(a)", "t")}, []Finding{execAt(1, "exec(a)", "u"), execAt(6, "exec(a)", "t")}, "[1]"},
		{"twins swapped", []Finding{execAt(1, "exec(a)", "t"), execAt(2, "exec(a)")}, []Finding{execAt(1, "exec(a)"), execAt(2, "exec(a)", "t")}, "[]"},
	} {
		report := reportOf(Options{Baseline: reportOf(Options{}, c.old...)}, c.now...)
		if got := linesOf(report); got != c.want || report.Summary.Baselined != len(c.now)-len(report.Findings) {
			t.Errorf("%s: got %s with %d baselined, want %s", c.name, got, report.Summary.Baselined, c.want)
		}
	}
}

// The stored file must never be regenerated: users' baselines are not.
func TestStoredBaselineStillApplies(t *testing.T) {
	data, err := os.ReadFile("testdata/baseline-v1.json")
	if err != nil {
		t.Fatal(err)
	}
	baseline, err := ParseReport(data)
	if err != nil {
		t.Fatal(err)
	}
	report := reportOf(Options{Baseline: baseline}, execAt(20, "exec(command);", "run"), execAt(30, "exec(other);"))
	if got := linesOf(report); got != "[30]" {
		t.Errorf("got %s", got)
	}
}

func TestParseReport(t *testing.T) {
	const list = `[{"id": "exec_dynamic_string", "severity": "critical", "file": "src/a.js", "snippet": "exec(a)", "later": 1}]`
	for _, saved := range []string{list, `{"findings": ` + list + "}\r\n", "\ufeff" + list, "\xff\xfe" + strings.Join(strings.Split(list, ""), "\x00") + "\x00"} {
		baseline, err := ParseReport([]byte(saved))
		if err != nil {
			t.Fatalf("%q: %v", saved, err)
		}
		if baseline.Summary.BySeverity.Critical != 1 || linesOf(reportOf(Options{Baseline: baseline}, execAt(3, "exec(a)"))) != "[]" {
			t.Errorf("%q: got %+v", saved, baseline)
		}
	}
	for saved, want := range map[string]string{
		" \n":                              "it is empty",
		"{\n\"findings\": [,]}":            "line 2",
		`{"version": "2.1.0", "runs": []}`: `no "findings" list`,
		`[{}]`:                             `finding 1 needs an "id"`,
		`[{"id": "a", "file": "b"}]`:       "unknown severity",
	} {
		if _, err := ParseReport([]byte(saved)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", saved, err, want)
		}
	}
}

func TestScanOfNothingIsNotClean(t *testing.T) {
	for want, paths := range map[string][]string{".: no JavaScript": nil, "gone: ": {"gone"}} {
		report, err := Scan(t.Context(), paths, Options{Dir: t.TempDir()})
		if err != nil || len(report.Errors) != 1 || !strings.HasPrefix(report.Errors[0].Error(), want) {
			t.Errorf("got %+v, %v, want the error %q", report, err, want)
		}
	}
}

func TestScanRefusesAnUnknownFloor(t *testing.T) {
	if _, err := Scan(t.Context(), nil, Options{SeverityFloor: "severe"}); err == nil {
		t.Error("got no error")
	}
}
