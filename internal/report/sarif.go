package report

import (
	"cmp"
	"fmt"
	"net/url"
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
	// maxSARIFResults is what GitHub keeps of a run. It refuses a file with five times as many.
	maxSARIFResults = 5000
	// maxStepsInRun keeps a file well below the 10 MB that GitHub takes once it is compressed.
	maxStepsInRun = 200_000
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
	paths, err := newRepositoryPaths(opts.Dir, r.Findings)
	if err != nil {
		return "", err
	}
	findings, _ := withoutCopies(r.Findings)
	invocation := paths.invocation(r)
	if dropped := len(findings) - maxSARIFResults; dropped > 0 {
		slices.SortStableFunc(findings, pressingFirst)
		findings = findings[:maxSARIFResults]
		message := fmt.Sprintf("GitHub keeps %d results, so this leaves out %s. The json format has all.", maxSARIFResults, count(dropped, "lesser finding"))
		invocation.Notifications = append(invocation.Notifications, sarifNotification{Level: "warning", Message: sarifText(message)})
	}
	run := sarifRun{
		Tool:        sarifTool{sarifDriver{Name: "shellguard", Version: opts.Version}},
		Invocations: []sarifInvocation{invocation},
		Properties:  sarifRunProperties{Calls: r.Summary.Calls},
		ColumnKind:  "utf16CodeUnits",
		Results:     []sarifResult{},
	}
	ruleIndex := map[string]*int{}
	for i, rule := range audit.Rules() {
		run.Tool.Driver.Rules = append(run.Tool.Driver.Rules, newSARIFRule(rule))
		ruleIndex[rule.ID] = &i
	}
	for _, f := range findings {
		result := paths.result(f, min(maxSARIFSteps, maxStepsInRun/len(findings)))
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

func (p repositoryPaths) artifact(file string) sarifArtifact {
	name, relative := p.fromRoot(file)
	if !relative {
		return sarifArtifact{URI: (&url.URL{Scheme: "file", Path: "/" + name}).String()}
	}
	// A colon would make the first segment a scheme.
	uri := strings.ReplaceAll((&url.URL{Path: name}).EscapedPath(), ":", "%3A")
	return sarifArtifact{URI: uri, URIBaseID: "%SRCROOT%"}
}

func (p repositoryPaths) location(file string, line, column int) sarifLocation {
	at := sarifPhysicalLocation{ArtifactLocation: p.artifact(file)}
	if line > 0 {
		at.Region = sarifRegion{StartLine: line, StartColumn: max(column+1, 1)}
	}
	return sarifLocation{PhysicalLocation: at}
}

func (p repositoryPaths) invocation(r *audit.Report) sarifInvocation {
	invocation := sarifInvocation{ExecutionSuccessful: len(r.Errors) == 0}
	notify := func(level, message, file string, line, column int) {
		notification := sarifNotification{Level: level, Message: sarifText(message)}
		if file != "" {
			notification.Locations = []sarifLocation{p.location(file, line, column)}
		}
		invocation.Notifications = append(invocation.Notifications, notification)
	}
	for _, failure := range r.Errors {
		notify("error", failure.Error(), failure.File, 0, 0)
	}
	for _, f := range r.Undecided {
		notify("warning", verdictNote(f), f.File, f.Line, f.Column)
	}
	for _, warning := range r.Warnings {
		notify("warning", warning.Error(), warning.File, 0, 0)
	}
	return invocation
}

// callRegion always has an end, since a region otherwise runs to the end of its line, which in a bundle is the whole file.
func callRegion(f audit.Finding) sarifRegion {
	if f.Line <= 0 {
		return sarifRegion{}
	}
	if f.EndLine == 0 {
		_, from := splitAtColumn(f.Snippet, f.Column-f.SnippetColumn)
		f.EndLine, f.EndColumn = f.Line, f.Column+max(len(utf16.Encode([]rune(from))), 1)
	}
	return sarifRegion{StartLine: f.Line, StartColumn: f.Column + 1, EndLine: f.EndLine, EndColumn: f.EndColumn + 1}
}

func (p repositoryPaths) fixes(f audit.Finding) []sarifFix {
	if len(f.Edits) == 0 {
		return nil
	}
	sentence, _, _ := strings.Cut(f.SuggestedFix, "\n")
	fix, index := sarifFix{Description: sarifText(sentence)}, map[string]int{}
	for _, edit := range f.Edits {
		if _, ok := index[edit.File]; !ok {
			index[edit.File], fix.Changes = len(fix.Changes), append(fix.Changes, sarifChange{Artifact: p.artifact(edit.File)})
		}
		change := &fix.Changes[index[edit.File]]
		change.Replacements = append(change.Replacements, sarifReplacement{
			Deleted:  sarifRegion{StartLine: edit.Line, StartColumn: edit.Column + 1, EndLine: edit.EndLine, EndColumn: edit.EndColumn + 1},
			Inserted: sarifContent{edit.Text},
		})
	}
	return []sarifFix{fix}
}

func (p repositoryPaths) result(f audit.Finding, maxSteps int) sarifResult {
	at := sarifLocation{PhysicalLocation: sarifPhysicalLocation{ArtifactLocation: p.artifact(f.File), Region: callRegion(f)}}
	lines := []string{cmp.Or(f.Message, f.ID)}
	if note := verdictNote(f); note != "" {
		lines = append(lines, "The call is "+note)
	}
	if f.SuggestedFix != "" {
		lines = append(lines, strings.Split("Fix: "+f.SuggestedFix, "\n")...)
	}
	result := sarifResult{
		RuleID:     f.ID,
		Level:      sarifSeverities[f.Severity].level,
		Message:    sarifText(lines...),
		Locations:  []sarifLocation{at},
		CodeFlows:  p.codeFlows(f.Flows, maxSteps),
		Fixes:      p.fixes(f),
		Properties: sarifResultProperties{Verdict: f.Verdict, Why: f.Why},
	}
	if f.Fingerprint != "" {
		result.PartialFingerprints = map[string]string{fingerprintKey: f.Fingerprint}
	}
	return result
}

func (p repositoryPaths) codeFlows(flows []audit.Flow, room int) []sarifCodeFlow {
	var codeFlows []sarifCodeFlow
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
