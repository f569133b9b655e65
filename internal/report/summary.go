package report

import (
	"fmt"
	"strings"

	"github.com/mcp-shellguard/shellguard/audit"
)

// Verdict says in one line what a scan found, and whether it was complete.
func Verdict(r *audit.Report) string {
	switch {
	case len(r.Findings) > 0 && len(r.Errors) > 0:
		return countFindings(r.Findings) + " " + incomplete(r)
	case len(r.Findings) > 0:
		return countFindings(r.Findings)
	case len(r.Errors) > 0:
		return incomplete(r)
	case r.Summary.Baselined > 0:
		return "No new findings."
	}
	return "No findings."
}

func incomplete(r *audit.Report) string {
	return fmt.Sprintf("The scan is incomplete (%s), so findings may be missing.", count(len(r.Errors), "error"))
}

func countFindings(findings []audit.Finding) string {
	bySeverity := map[audit.Severity]int{}
	calls, reached := map[string]bool{}, map[string]bool{}
	for _, f := range findings {
		bySeverity[f.Severity]++
		at := position(f.File, f.Line, f.Column)
		calls[at] = true
		if len(f.Flows) > 0 {
			reached[at] = true
		}
	}
	var parts []string
	for _, severity := range []audit.Severity{audit.Critical, audit.High, audit.Medium, audit.Low} {
		if n := bySeverity[severity]; n > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", n, strings.ToLower(string(severity))))
		}
	}
	flows := "None has a flow from input."
	if len(reached) > 0 {
		flows = fmt.Sprintf("Input reaches %d of %s.", len(reached), count(len(calls), "call"))
	}
	return fmt.Sprintf("%s: %s. %s", count(len(findings), "finding"), strings.Join(parts, ", "), flows)
}

// coverage says how much was read and left out, or nothing where no file was read.
func coverage(s audit.Summary) string {
	if s.FilesScanned == 0 {
		return ""
	}
	took := fmt.Sprintf("%d ms", s.DurationMs)
	if s.DurationMs >= 1000 {
		took = fmt.Sprintf("%.1f s", float64(s.DurationMs)/1000)
	}
	text := fmt.Sprintf("Scanned %s with %s in %s.", count(s.FilesScanned, "file"), count(s.Handlers, "input handler"), took)
	var leftOut []string
	if s.FilesSkipped > 0 {
		leftOut = append(leftOut, count(s.FilesSkipped, "skipped file"))
	}
	if s.Suppressed > 0 {
		leftOut = append(leftOut, count(s.Suppressed, "finding")+" under pragmas")
	}
	if s.Baselined > 0 {
		leftOut = append(leftOut, count(s.Baselined, "finding")+" in the baseline")
	}
	if len(leftOut) > 0 {
		text += " Left out: " + strings.Join(leftOut, ", ") + "."
	}
	if s.Handlers == 0 {
		text += " Without a handler, no flow can be traced."
	}
	return text
}

func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}
