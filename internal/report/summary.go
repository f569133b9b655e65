package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/mcp-shellguard/shellguard/audit"
)

const maxListedFolders = 8

// Verdict says in one line what a scan found, and whether it was complete.
func Verdict(r *audit.Report) string {
	var sentences []string
	for _, sentence := range conclusion(r) {
		sentences = append(sentences, sentence.text)
	}
	return strings.Join(sentences, " ")
}

func conclusion(r *audit.Report) (sentences []span) {
	if len(r.Findings) > 0 {
		sentences = append(sentences, span{bold, countFindings(r.Findings)})
	}
	if len(r.Undecided) > 0 {
		sentences = append(sentences, span{yellow, fmt.Sprintf("Input may reach %s, so flows may be missing.", count(len(r.Undecided), "undecided call"))})
	}
	if len(r.Errors) > 0 {
		sentences = append(sentences, span{red, fmt.Sprintf("The scan is incomplete (%s), so findings may be missing.", count(len(r.Errors), "error"))})
	}
	switch {
	case sentences != nil:
		return sentences
	case r.Summary.Baselined > 0:
		return []span{{green, "No new findings."}}
	}
	return []span{{green, "No findings."}}
}

func countFindings(findings []audit.Finding) string {
	bySeverity := map[audit.Severity]int{}
	total, reached, undecided := 0, 0, 0
	calls := callsOf(findings)
	for _, c := range calls {
		for _, f := range c.findings {
			bySeverity[f.Severity]++
			total++
		}
		if first := c.findings[0]; len(first.Flows) > 0 || first.Verdict == audit.Reached {
			reached++
		} else if first.Verdict == audit.Undecided {
			undecided++
		}
	}
	var parts []string
	for _, severity := range []audit.Severity{audit.Critical, audit.High, audit.Medium, audit.Low} {
		if n := bySeverity[severity]; n > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", n, strings.ToLower(string(severity))))
		}
	}
	flows := "None has a flow from input."
	switch {
	case reached > 0 && undecided > 0:
		flows = fmt.Sprintf("Input reaches %d of %s, and may reach %d more.", reached, count(len(calls), "call"), undecided)
	case reached > 0:
		flows = fmt.Sprintf("Input reaches %d of %s.", reached, count(len(calls), "call"))
	case undecided > 0:
		flows = fmt.Sprintf("Input may reach %d of %s.", undecided, count(len(calls), "call"))
	}
	return fmt.Sprintf("%s: %s. %s", count(total, "finding"), strings.Join(parts, ", "), flows)
}

// coverage says, a line for each, what was read and what was left out. The format's own name function spells each scanned name.
func coverage(s audit.Summary, opts Options, name func(string) string) (lines []string) {
	if s.FilesScanned > 0 {
		lines = append(lines, scanned(s))
	}
	if s.Config != "" {
		lines = append(lines, "Settings are from "+name(s.Config)+".")
	}
	var skipped []string
	for _, folder := range s.SkippedFolders {
		skipped = append(skipped, name(folder+"/"))
	}
	// The shallowest say most.
	slices.SortStableFunc(skipped, func(a, b string) int { return strings.Count(a, "/") - strings.Count(b, "/") })
	if skipped != nil {
		lines = append(lines, "Skipped, unless imported: "+firstOf(skipped, maxListedFolders, "other folder")+".")
	}
	if line := filtered(s, opts, name); line != "" {
		lines = append(lines, line)
	}
	return lines
}

// filtered counts the findings that the filters left out, if there are any.
func filtered(s audit.Summary, opts Options, name func(string) string) string {
	switch {
	case s.Filtered == 0:
		return ""
	case opts.ShowAllFlag == "":
		return fmt.Sprintf("Not shown: %s.", count(s.Filtered, "lesser finding"))
	}
	return fmt.Sprintf("Not shown: %s, which %s shows.", count(s.Filtered, "lesser finding"), name(opts.ShowAllFlag))
}

func scanned(s audit.Summary) string {
	text := fmt.Sprintf("Scanned %s with %s", count(s.FilesScanned, "file"), count(s.Handlers, "input handler"))
	if s.DurationMs >= 1000 {
		text += fmt.Sprintf(" in %.1f s", float64(s.DurationMs)/1000)
	} else if s.DurationMs > 0 {
		text += fmt.Sprintf(" in %d ms", s.DurationMs)
	}
	text += fmt.Sprintf(". Calls: %d reached, %d undecided, %d clear.", s.Calls.Reached, s.Calls.Undecided, s.Calls.Clear)
	var leftOut []string
	if s.FilesSkipped > 0 {
		leftOut = append(leftOut, count(s.FilesSkipped, "skipped file"))
	}
	if s.Suppressed > 0 && s.Config != "" {
		leftOut = append(leftOut, count(s.Suppressed, "finding")+" under pragmas or settings")
	} else if s.Suppressed > 0 {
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

// mendable says how many calls have edits, if any have.
func mendable(calls []call) string {
	n := 0
	for _, c := range calls {
		if slices.ContainsFunc(c.findings, func(f audit.Finding) bool { return len(f.Edits) > 0 }) {
			n++
		}
	}
	if n == 0 {
		return ""
	}
	return fmt.Sprintf("`shellguard scan --fix` mends %d of these calls.", n)
}

func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}
