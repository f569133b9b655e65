package hook

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mcp-shellguard/shellguard/audit"
	"github.com/mcp-shellguard/shellguard/internal/report"
)

const maxFindingsInReason = 5

// compare denies a new text for the file at path that has a finding which the old text lacks, or that can no longer be
// analysed.
func compare(ctx context.Context, cwd, path, before, after string) error {
	now, err := scanText(ctx, cwd, path, after, nil)
	if err != nil || len(now.Findings) == 0 && len(now.Errors) == 0 {
		return err
	}
	old := &audit.Report{}
	if before != "" {
		if old, err = scanText(ctx, cwd, path, before, nil); err != nil {
			return err
		}
	}
	if len(now.Findings) > 0 && len(old.Findings) > 0 {
		if now, err = scanText(ctx, cwd, path, after, old); err != nil {
			return err
		}
	}
	if len(old.Errors) > 0 {
		// The old findings are unknown. Whoever mends the file doesn't answer for the lines that it had.
		now.Findings = slices.DeleteFunc(now.Findings, func(f audit.Finding) bool {
			return strings.Count(after, f.Snippet) <= strings.Count(before, f.Snippet)
		})
		now.Errors = nil
	}
	switch {
	case len(now.Findings) > 0:
		return denyFindings("this edit adds", now.Findings, func(f audit.Finding) string { return fmt.Sprintf("%s:%d", f.File, f.Line) })
	case len(now.Errors) > 0:
		return invalid{deny("after this edit the file can't be checked: %v. Make the change in one edit that leaves it valid.", now.Errors[0])}
	}
	return nil
}

// checkProgram denies an inline program with a finding. One that holds a guess for a shell expansion need not parse.
func checkProgram(ctx context.Context, cwd, interpreter, extension string, code value) error {
	result, err := scanText(ctx, cwd, filepath.Join(cwd, "shellguard-inline"+extension), code.text, nil)
	switch {
	case err != nil:
		return err
	case len(result.Findings) > 0:
		subject := "the program given to " + report.Visible(interpreter) + " has"
		return denyFindings(subject, result.Findings, func(f audit.Finding) string { return fmt.Sprintf("line %d", f.Line) })
	case len(result.Errors) > 0 && code.known:
		return deny("the program given to %s can't be checked: %s", interpreter, result.Errors[0].Message)
	}
	return nil
}

// scanText scans one file, as if it held text. Pragmas don't count, since the party being checked can write them.
func scanText(ctx context.Context, cwd, path, text string, baseline *audit.Report) (*audit.Report, error) {
	result, err := audit.Scan(ctx, []string{path}, audit.Options{
		Dir: cwd, Overlay: map[string][]byte{path: []byte(text)}, Actionable: true, NoPragmas: true, Baseline: baseline,
	})
	if err != nil {
		return nil, err
	}
	// A broken manifest nearby, or a flaw in an imported file that this one leads no input to, is not this edit's doing.
	edited, _ := os.Stat(path)
	isEdited := func(file string) bool {
		other, err := os.Stat(from(cwd, filepath.FromSlash(file)))
		return err != nil || edited != nil && os.SameFile(edited, other)
	}
	result.Errors = slices.DeleteFunc(result.Errors, func(e audit.Error) bool { return !isEdited(e.File) })
	result.Findings = slices.DeleteFunc(result.Findings, func(f audit.Finding) bool {
		return !isEdited(f.File) && !slices.ContainsFunc(f.Flows, func(flow audit.Flow) bool {
			return slices.ContainsFunc(flow.Steps, func(step audit.Step) bool { return isEdited(step.File) })
		})
	})
	return result, nil
}

func denyFindings(subject string, findings []audit.Finding, place func(audit.Finding) string) error {
	lines := []string{fmt.Sprintf("%s %d finding(s) of HIGH or above that input reaches or may reach. Mend the code; a shellguard:ignore comment doesn't count here.", subject, len(findings))}
	add := func(format string, args ...any) { lines = append(lines, report.Visible(fmt.Sprintf(format, args...))) }
	for _, f := range findings[:min(len(findings), maxFindingsInReason)] {
		add("")
		add("%s: %s %s: %s", place(f), f.Severity, f.ID, f.Message)
		add("    %s", f.Snippet)
		if f.Why != "" {
			add("Input may reach it: %s", f.Why)
		}
		for line := range strings.Lines("Fix: " + f.SuggestedFix) {
			add("%s", strings.TrimSuffix(line, "\n"))
		}
	}
	return denial(strings.Join(lines, "\n"))
}
