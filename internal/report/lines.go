package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/mcp-shellguard/shellguard/audit"
)

// everyCall gives the calls of a report, the most pressing first, with those that only have LOW findings.
func everyCall(r *audit.Report) []call {
	return callsOf(slices.Concat(r.Findings, r.Undecided))
}

// brief describes a call by its first finding, and names the other rules.
func (c call) brief() string {
	first := c.findings[0]
	text := first.Message
	if first.Why != "" {
		text += "; " + first.Why
	}
	var others []string
	for _, f := range c.findings[1:] {
		others = append(others, f.ID)
	}
	if others != nil {
		text += " (also " + strings.Join(others, ", ") + ")"
	}
	return text
}

func heading(f audit.Finding) string {
	return strings.TrimSpace(fmt.Sprintf("%s[%s] %s", f.Severity, f.ID, f.Verdict))
}

// renderConcise writes the lines that compilers do, which editors and grep can read.
func renderConcise(r *audit.Report, opts Options) string {
	p := &page{Options: opts}
	for _, c := range everyCall(r) {
		first := c.findings[0]
		p.line(span{bold, first.Position() + ": "}, span{severityStyles[first.Severity], heading(first)}, span{plain, ": " + c.brief()})
	}
	for _, failure := range r.Errors {
		p.line(span{red, "error"}, span{plain, ": " + failure.Error()})
	}
	return p.out.String()
}

var (
	annotationLevels = map[audit.Severity]string{audit.Critical: "error", audit.High: "error", audit.Medium: "warning", audit.Low: "notice"}
	// These are the escapes of GitHub's workflow commands. Visible has already spelled out line breaks.
	messageEscaper  = strings.NewReplacer("%", "%25")
	propertyEscaper = strings.NewReplacer("%", "%25", ":", "%3A", ",", "%2C")
)

// renderGitHub writes the workflow commands that make annotations in GitHub Actions.
func renderGitHub(r *audit.Report, opts Options) (string, error) {
	paths, err := newRepositoryPaths(opts.Dir, r.Findings)
	if err != nil {
		return "", err
	}
	out := &strings.Builder{}
	annotate := func(level, file, region, title string, lines ...string) {
		if file != "" {
			name, _ := paths.fromRoot(file)
			file = "file=" + propertyEscaper.Replace(Visible(name)) + ","
		}
		for i, line := range lines {
			lines[i] = messageEscaper.Replace(Visible(line))
		}
		fmt.Fprintf(out, "::%s %s%stitle=%s::%s\n", level, file, region, propertyEscaper.Replace(Visible(title)), strings.Join(lines, "%0A"))
	}
	// GitHub shows only a step's first ten errors, so an incomplete scan says so first.
	for _, failure := range r.Errors {
		annotate("error", failure.File, "", "shellguard", failure.Error())
	}
	for _, c := range everyCall(r) {
		first := c.findings[0]
		// The log shows the message alone.
		lines := []string{first.Position() + ": " + c.brief()}
		for _, fix := range c.fixes() {
			lines = append(lines, "Fix: "+fix.sentence)
		}
		annotate(annotationLevels[first.Severity], first.File, annotationRegion(first), heading(first), lines...)
	}
	for _, warning := range r.Warnings {
		annotate("warning", warning.File, "", "shellguard", warning.Error())
	}
	return out.String(), nil
}

// annotationRegion gives columns only within one line, as GitHub demands.
func annotationRegion(f audit.Finding) string {
	switch {
	case f.EndLine > f.Line:
		return fmt.Sprintf("line=%d,endLine=%d,", f.Line, f.EndLine)
	case f.EndLine == f.Line:
		return fmt.Sprintf("line=%d,col=%d,endColumn=%d,", f.Line, f.Column+1, f.EndColumn)
	}
	return fmt.Sprintf("line=%d,col=%d,", f.Line, f.Column+1)
}
