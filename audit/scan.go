// Package audit finds command injection in the source of MCP servers.
//
// To list the calls that a tool's input can reach:
//
//	report, err := audit.Scan(ctx, []string{"src"}, audit.Options{FlowsOnly: true})
//	if err != nil {
//		return err
//	}
//	for _, finding := range report.Findings {
//		fmt.Printf("%s:%d: %s\n", finding.File, finding.Line, finding.Message)
//	}
//
// A scan is clean only if the report holds neither findings nor errors. It reads JavaScript,
// TypeScript, Python and Go, never runs what it reads, and never uses the network.
package audit

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/mcp-shellguard/shellguard/internal/audit/source"
)

// analysis is what the engine found in a tree.
type analysis struct {
	// findings are in any order and lack fingerprints. Pragmas have been applied.
	findings         []Finding
	errors, warnings []Error
	skippedFolders   []string
	calls            CallCounts
	// skipped counts the files of the tree that needed no parsing.
	scanned, skipped, suppressed, handlers int
}

// Scan audits the files and folders at paths, or the working directory if there are none.
//
// It fails only on bad options, on a mistake in the project file, and when ctx ends. A path that is missing, unreadable or
// not valid source goes into the report's Errors, and the other files are still reported.
func Scan(ctx context.Context, paths []string, opts Options) (*Report, error) {
	start := time.Now()
	floor, err := ParseSeverity(string(cmp.Or(opts.SeverityFloor, Low)))
	if err != nil {
		return nil, err
	}
	opts.SeverityFloor, opts.NoPragmas = floor, opts.NoPragmas || opts.Foreign
	opts.Roots = slices.Clone(opts.Roots)
	for i, root := range opts.Roots {
		opts.Roots[i] = source.RealPath(root)
	}
	settings, err := loadConfig(paths, opts)
	if err != nil {
		return nil, err
	}
	tree, err := source.Walk(ctx, paths, source.Options{
		Dir: opts.Dir, Ignore: slices.Concat(opts.Ignore, settings.ignore), NoIgnore: opts.NoIgnore, Foreign: opts.Foreign, MaxFileSize: opts.MaxFileSize, Overlay: opts.Overlay,
	})
	if err != nil {
		return nil, err
	}
	result, err := analyse(ctx, tree, settings, opts)
	if err != nil {
		return nil, err
	}
	result.skipped, result.skippedFolders = result.skipped+tree.Skipped, tree.SkippedFolders
	for _, failure := range tree.Errors {
		result.errors = append(result.errors, Error{File: failure.Name, Message: failure.Message})
	}
	if len(tree.Files) == 0 && len(tree.Errors) == 0 {
		result.errors = append(result.errors, noSource(paths))
	}
	report := newReport(result, opts)
	report.Summary.Config, report.Summary.DurationMs = settings.name, time.Since(start).Milliseconds()
	return report, nil
}

// noSource keeps a scan of the wrong folder from passing as clean.
func noSource(paths []string) Error {
	where := "."
	if len(paths) == 1 {
		where = filepath.ToSlash(paths[0])
	}
	return Error{File: where, Message: "no JavaScript, TypeScript, Python or Go file to scan, unless it is ignored"}
}

func newReport(result analysis, opts Options) *Report {
	findings := result.findings
	// Fingerprints come before the filters, so that no option changes them.
	slices.SortStableFunc(findings, compareFindings)
	addFingerprints(findings)
	report := &Report{
		Errors: inOrder(result.errors), Warnings: inOrder(result.warnings),
		Summary: Summary{
			FilesScanned: result.scanned, FilesSkipped: result.skipped, SkippedFolders: result.skippedFolders,
			Suppressed: result.suppressed, Handlers: result.handlers, Calls: result.calls,
		},
	}
	var kept []Finding
	named := map[string]bool{}
	for _, f := range findings {
		switch {
		case opts.reports(f):
			kept = append(kept, f)
		// A call's first finding is its most severe.
		case opts.FlowsOnly && f.Verdict == Undecided && f.actionable() && f.CopyOf == "" && !named[f.Position()]:
			kept, named[f.Position()] = append(kept, f), true
		default:
			report.Summary.Filtered++
		}
	}
	fresh := withoutBaseline(kept, opts.Baseline)
	report.Summary.Baselined = len(kept) - len(fresh)
	for _, f := range fresh {
		if opts.reports(f) {
			report.Findings = append(report.Findings, f)
		} else {
			report.Undecided = append(report.Undecided, f)
		}
	}
	report.complete()
	return report
}

func inOrder(errors []Error) []Error {
	slices.SortFunc(errors, func(a, b Error) int {
		return cmp.Or(strings.Compare(a.File, b.File), strings.Compare(a.Message, b.Message))
	})
	return slices.Compact(errors)
}

func compareFindings(a, b Finding) int {
	return cmp.Or(
		cmp.Compare(b.Severity.rank(), a.Severity.rank()),
		strings.Compare(a.File, b.File),
		cmp.Compare(a.Line, b.Line),
		cmp.Compare(a.Column, b.Column),
		strings.Compare(a.ID, b.ID),
	)
}

func orderFlows(f *Finding) {
	slices.SortStableFunc(f.Flows, func(a, b Flow) int {
		return cmp.Or(strings.Compare(a.Tool, b.Tool), strings.Compare(a.Param, b.Param), strings.Compare(a.Kind, b.Kind))
	})
}

// complete counts the findings, and gives every list a value so that JSON has no null.
func (r *Report) complete() {
	r.Findings, r.Errors = orEmpty(r.Findings), orEmpty(r.Errors)
	r.Summary.BySeverity = SeverityCounts{}
	for i := range r.Undecided {
		r.Undecided[i].Flows = []Flow{}
	}
	for i := range r.Findings {
		f := &r.Findings[i]
		r.Summary.BySeverity.add(f.Severity)
		f.Flows = orEmpty(f.Flows)
		for j := range f.Flows {
			f.Flows[j].Steps = orEmpty(f.Flows[j].Steps)
		}
	}
}

func orEmpty[T any](list []T) []T {
	if list == nil {
		return []T{}
	}
	return list
}

// WorkTree returns the top of the git work tree that holds the absolute path dir, or "" if none does.
func WorkTree(dir string) string { return source.WorkTree(dir) }

// IsSource reports whether a scan takes a file of this name for source.
func IsSource(path string) bool { return source.LanguageOf(path) != "" }
