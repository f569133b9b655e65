package report

import (
	"encoding/json"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/santhosh-tekuri/jsonschema/v6"
	"pgregory.net/rapid"

	"github.com/mcp-shellguard/shellguard/audit"
)

func TestSARIFPassesItsSchema(t *testing.T) {
	compiler := jsonschema.NewCompiler()
	compiler.AssertFormat()
	schema, err := compiler.Compile("testdata/sarif-2.1.0-rtm.5.json")
	must(t, err)
	validate := func(document string) error {
		value, err := jsonschema.UnmarshalJSON(strings.NewReader(document))
		must(t, err)
		return schema.Validate(value)
	}
	bare := &audit.Report{Findings: []audit.Finding{{ID: "a", Severity: audit.Low, File: "a.js", Flows: []audit.Flow{{}}}}, Errors: []audit.Error{{Message: "a"}}}
	for _, r := range []*audit.Report{sample(), {}, bare} {
		must(t, validate(render(t, r, SARIF, Options{})))
	}
	rapid.Check(t, func(t *rapid.T) {
		must(t, validate(render(t, hostileReport.Draw(t, "report"), SARIF, Options{})))
	})
	if validate(strings.ReplaceAll(render(t, sample(), SARIF, Options{}), "startLine", "line")) == nil {
		t.Error("the schema passes a broken report")
	}
}

func renderRun(t *testing.T, r *audit.Report, dir string) sarifRun {
	t.Helper()
	var log sarifLog
	must(t, json.Unmarshal([]byte(render(t, r, SARIF, Options{Dir: dir})), &log))
	return log.Runs[0]
}

func TestSARIFSnapshot(t *testing.T) {
	run := renderRun(t, sample(), t.TempDir())
	for _, result := range run.Results {
		if rule := run.Tool.Driver.Rules[*result.RuleIndex]; rule.ID != result.RuleID {
			t.Errorf("%s points at %s", result.RuleID, rule.ID)
		}
	}
	run.Tool.Driver.Rules = run.Tool.Driver.Rules[:1] // docs/rules.md holds the text of the others
	text, err := renderJSON(run)
	must(t, err)
	snapshot(t, "testdata/sample.sarif-run.json", text)
}

func TestSARIFURIsStartAtTheRepository(t *testing.T) {
	top := t.TempDir()
	for _, dir := range []string{"repo/.git", "repo/pkg/sub/.git", "plain"} {
		must(t, os.MkdirAll(filepath.Join(top, dir), 0o755))
	}
	for _, c := range []struct{ dir, file, want string }{
		{"repo/pkg", "src/a.js", "pkg/src/a.js"},
		{"repo/pkg", "../a.js", "a.js"},
		{"repo/pkg", "sub/a.js", "pkg/sub/a.js"},
		{".", "repo/pkg/a.js", "pkg/a.js"},
		{"plain", "src/a.js", "src/a.js"},
		{"repo", "a:b/[é] #1?%.js", "a%3Ab/%5B%C3%A9%5D%20%231%3F%25.js"},
	} {
		run := renderRun(t, &audit.Report{Findings: []audit.Finding{{File: c.file}}}, filepath.Join(top, c.dir))
		got := run.Results[0].Locations[0].PhysicalLocation.ArtifactLocation.URI
		if parsed, err := url.Parse(got); got != c.want || err != nil || parsed.IsAbs() {
			t.Errorf("%s in %s: got %s, want %s", c.file, c.dir, got, c.want)
		}
	}
}

func TestSARIFMessagesHoldNoLink(t *testing.T) {
	if diff := cmp.Diff(`\[a\](1) \\\[b\](2) {{0}}`, sarifText(`[a](1) \[b](2) {0}`).Text); diff != "" {
		t.Error(diff)
	}
}

func TestSARIFKeepsToGitHubsStepLimit(t *testing.T) {
	if got := len(renderRun(t, sharedHelper(200, 5), "").Results[0].CodeFlows); got != maxSARIFSteps/4 {
		t.Errorf("got %d flows of 4 steps", got)
	}
}

func TestSARIFKeepsToGitHubsResultLimit(t *testing.T) {
	r := &audit.Report{}
	for line := range maxSARIFResults + 2 {
		r.Findings = append(r.Findings, audit.Finding{ID: "a", Severity: audit.Critical, File: "a.js", Line: line + 1})
	}
	r.Findings = append(r.Findings, sample().Findings[2])
	run := renderRun(t, r, "")
	if len(run.Results) != maxSARIFResults || run.Results[0].RuleID != "option_injection" {
		t.Errorf("got %d results, the first of %s", len(run.Results), run.Results[0].RuleID)
	}
	if notes := run.Invocations[0].Notifications; len(notes) != 1 || !strings.Contains(notes[0].Message.Text, "leaves out 3 ") {
		t.Errorf("got %+v", notes)
	}
}
