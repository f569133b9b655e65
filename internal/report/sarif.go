package report

import (
	"cmp"
	"fmt"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf16"

	"github.com/mcp-shellguard/shellguard/audit"
)

const (
	sarifSchema    = "https://json.schemastore.org/sarif-2.1.0.json"
	fingerprintKey = "shellguard/v1"
	// maxSARIFSteps is what GitHub keeps of one result. It refuses a file with ten times as many.
	maxSARIFSteps = 1000
)

// sarifSeverities puts each score inside GitHub's band of the same name.
var sarifSeverities = map[audit.Severity]struct{ level, score string }{
	audit.Critical: {"error", "9.5"},
	audit.High:     {"error", "8.0"},
	audit.Medium:   {"warning", "5.5"},
	audit.Low:      {"note", "2.0"},
}

// In a SARIF message, brackets make a link and braces a placeholder.
var sarifEscaper = strings.NewReplacer(`\`, `\\`, "[", `\[`, "]", `\]`, "{", "{{", "}", "}}")

func renderSARIF(r *audit.Report, opts Options) (string, error) {
	dir, err := filepath.Abs(opts.Dir)
	if err != nil {
		return "", err
	}
	paths := newSARIFPaths(dir, r.Findings)
	run := sarifRun{
		Tool:        sarifTool{sarifDriver{Name: "shellguard", Version: opts.Version}},
		Invocations: []sarifInvocation{paths.invocation(r.Errors)},
		ColumnKind:  "utf16CodeUnits",
		Results:     []sarifResult{},
	}
	ruleIndex := map[string]*int{}
	for i, rule := range audit.Rules() {
		run.Tool.Driver.Rules = append(run.Tool.Driver.Rules, newSARIFRule(rule))
		ruleIndex[rule.ID] = &i
	}
	for _, f := range r.Findings {
		result := paths.result(f)
		result.RuleIndex = ruleIndex[f.ID]
		run.Results = append(run.Results, result)
	}
	return renderJSON(sarifLog{Schema: sarifSchema, Version: "2.1.0", Runs: []sarifRun{run}})
}

func newSARIFRule(rule audit.Rule) sarifRule {
	precision := "medium"
	if rule.Flow {
		precision = "high"
	}
	severity := sarifSeverities[rule.Severity]
	return sarifRule{
		ID:                   rule.ID,
		ShortDescription:     sarifMessage{Text: rule.Title},
		FullDescription:      sarifMessage{Text: rule.Explanation},
		Help:                 sarifMessage{Text: rule.Explanation, Markdown: ruleMarkdown(rule)},
		DefaultConfiguration: sarifConfiguration{severity.level},
		Properties: sarifRuleProperties{
			Tags:             []string{"security", fmt.Sprintf("external/cwe/cwe-%03d", rule.CWE)},
			Precision:        precision,
			SecuritySeverity: severity.score,
		},
	}
}

func sarifText(lines ...string) sarifMessage {
	for i, line := range lines {
		lines[i] = sarifEscaper.Replace(Visible(line))
	}
	return sarifMessage{Text: strings.Join(lines, "\n")}
}

// sarifPaths turns names that are relative to dir into URIs that are relative to root.
type sarifPaths struct{ dir, root string }

// newSARIFPaths takes the working directory's repository as the root, unless the findings all lie in another.
func newSARIFPaths(dir string, findings []audit.Finding) sarifPaths {
	if target, err := filepath.EvalSymlinks(dir); err == nil {
		dir = target
	}
	own := sarifPaths{dir, audit.WorkTree(dir)}
	if len(findings) > 0 && !own.holds(findings) {
		if other := (sarifPaths{dir, audit.WorkTree(filepath.Dir(own.absolute(findings[0].File)))}); other.holds(findings) {
			return other
		}
	}
	return sarifPaths{dir, cmp.Or(own.root, dir)}
}

func (p sarifPaths) holds(findings []audit.Finding) bool {
	return p.root != "" && !slices.ContainsFunc(findings, func(f audit.Finding) bool {
		name, err := filepath.Rel(p.root, p.absolute(f.File))
		return err != nil || !filepath.IsLocal(name)
	})
}

func (p sarifPaths) absolute(file string) string {
	if filepath.IsAbs(file) {
		return file
	}
	return filepath.Join(p.dir, file)
}

func (p sarifPaths) artifact(file string) sarifArtifact {
	name, err := filepath.Rel(p.root, p.absolute(file))
	if err != nil { // on another volume
		return sarifArtifact{URI: (&url.URL{Scheme: "file", Path: "/" + filepath.ToSlash(file)}).String()}
	}
	// A colon would make the first segment a scheme.
	uri := strings.ReplaceAll((&url.URL{Path: filepath.ToSlash(name)}).EscapedPath(), ":", "%3A")
	return sarifArtifact{URI: uri, URIBaseID: "%SRCROOT%"}
}

func (p sarifPaths) location(file string, line, column int) sarifLocation {
	at := sarifPhysicalLocation{ArtifactLocation: p.artifact(file)}
	if line > 0 {
		at.Region = sarifRegion{StartLine: line, StartColumn: max(column+1, 1)}
	}
	return sarifLocation{PhysicalLocation: at}
}

func (p sarifPaths) invocation(failures []audit.Error) sarifInvocation {
	invocation := sarifInvocation{ExecutionSuccessful: len(failures) == 0}
	for _, failure := range failures {
		notification := sarifNotification{Level: "error", Message: sarifText(failure.Error())}
		if failure.File != "" {
			notification.Locations = []sarifLocation{p.location(failure.File, 0, 0)}
		}
		invocation.Notifications = append(invocation.Notifications, notification)
	}
	return invocation
}

func (p sarifPaths) result(f audit.Finding) sarifResult {
	at := p.location(f.File, f.Line, f.Column)
	// Without an end, a region runs to the end of its line, which in a bundle is the whole file.
	_, from := splitAtColumn(f.Snippet, f.Column-f.SnippetColumn)
	if region := &at.PhysicalLocation.Region; region.StartColumn > 0 && from != "" {
		region.EndColumn = region.StartColumn + len(utf16.Encode([]rune(from)))
	}
	lines := []string{cmp.Or(f.Message, f.ID)}
	if f.SuggestedFix != "" {
		lines = append(lines, strings.Split("Fix: "+f.SuggestedFix, "\n")...)
	}
	result := sarifResult{
		RuleID:    f.ID,
		Level:     sarifSeverities[f.Severity].level,
		Message:   sarifText(lines...),
		Locations: []sarifLocation{at},
		CodeFlows: p.codeFlows(f.Flows),
	}
	if f.Fingerprint != "" {
		result.PartialFingerprints = map[string]string{fingerprintKey: f.Fingerprint}
	}
	return result
}

func (p sarifPaths) codeFlows(flows []audit.Flow) []sarifCodeFlow {
	var codeFlows []sarifCodeFlow
	room := maxSARIFSteps
	for _, flow := range flows {
		if len(flow.Steps) == 0 || len(flow.Steps) > room {
			continue
		}
		room -= len(flow.Steps)
		var thread sarifThreadFlow
		for _, step := range flow.Steps {
			at := p.location(step.File, step.Line, step.Column)
			at.Message = sarifText(step.Note)
			thread.Locations = append(thread.Locations, sarifStep{at})
		}
		codeFlows = append(codeFlows, sarifCodeFlow{sarifText(describeFlow(flow, backticked)), []sarifThreadFlow{thread}})
	}
	return codeFlows
}
