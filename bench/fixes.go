package main

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"

	"github.com/mcp-shellguard/shellguard/audit"
)

var quotedCode = regexp.MustCompile("`[^`]*`")

// fixes runs scan --fix on a copy of each server with labelled shell calls, and counts those by their outcome.
func fixes(shellguard string) error {
	list, err := servers()
	if err != nil {
		return err
	}
	outcomes := map[string]int{}
	for _, s := range list {
		if s.Kind == "shell" {
			if err := countFixes(shellguard, s, outcomes); err != nil {
				return fmt.Errorf("%s: %w", s.ID, err)
			}
		}
	}
	fmt.Println("\n| Labelled shell calls | Outcome |\n|---|---|")
	for _, outcome := range slices.SortedStableFunc(slices.Values(slices.Sorted(maps.Keys(outcomes))), func(a, b string) int { return outcomes[b] - outcomes[a] }) {
		fmt.Printf("| %d | %s |\n", outcomes[outcome], outcome)
	}
	return nil
}

func countFixes(shellguard string, s server, outcomes map[string]int) error {
	tree, err := s.tree(s.Vulnerable)
	if err != nil {
		return err
	}
	dir, err := os.MkdirTemp("", "shellguard-fixes")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	if err := os.CopyFS(dir, os.DirFS(tree)); err != nil {
		return err
	}
	before, changes, err := plan(dir)
	if err != nil {
		return err
	}
	// Findings make it exit 1, so only the report tells whether it ran.
	text, failure := output(dir, shellguard, "scan", "--fix", "--format", "json")
	var after audit.Report
	if json.Unmarshal(text, &after) != nil {
		return failure
	}
	_, again, err := plan(dir)
	if err != nil {
		return err
	}
	if len(again) > 0 || len(after.Errors) > len(before.Errors) {
		return fmt.Errorf("after --fix there are the errors %v, and a second run changes %d files", after.Errors, len(again))
	}
	byPlace, mended := map[string]string{}, 0
	for _, f := range before.Findings {
		place := fmt.Sprintf("%s:%d", f.File, f.Line)
		if len(f.Edits) > 0 && hasShellFlow(f) {
			byPlace[place], mended = "mended", mended+1
		} else if f.WhyNoEdit != "" {
			byPlace[place] = quotedCode.ReplaceAllString(f.WhyNoEdit, "a value")
		}
	}
	if gone := shellCalls(before) - shellCalls(&after); gone != mended {
		return fmt.Errorf("%d calls have edits, but %d lost their shell flows", mended, gone)
	}
	for _, place := range s.Sinks {
		outcomes[cmp.Or(byPlace[place], "not found")]++
	}
	fmt.Printf("%s: %d of %d calls with a shell flow are mended, in %d files\n", s.ID, mended, shellCalls(before), len(changes))
	return nil
}

func plan(dir string) (*audit.Report, []audit.Change, error) {
	opts := audit.Options{Dir: dir, Actionable: true}
	report, err := audit.Scan(context.Background(), nil, opts)
	if err != nil {
		return nil, nil, err
	}
	changes, err := audit.PlanFixes(context.Background(), report, nil, opts, 0)
	return report, changes, err
}

func hasShellFlow(f audit.Finding) bool {
	return slices.ContainsFunc(f.Flows, func(flow audit.Flow) bool { return flow.Kind == "shell" })
}

func shellCalls(report *audit.Report) int {
	return len(slices.DeleteFunc(slices.Clone(report.Findings), func(f audit.Finding) bool { return !hasShellFlow(f) }))
}
