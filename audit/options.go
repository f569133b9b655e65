package audit

import (
	"slices"

	"github.com/mcp-shellguard/shellguard/internal/audit/source"
)

// Options adjusts a scan. The zero value reports everything.
type Options struct {
	// Dir stands in for the working directory.
	Dir string
	// SeverityFloor leaves out findings below it.
	SeverityFloor Severity
	// FlowsOnly leaves out findings without a flow. The report's Undecided then names the undecided calls.
	FlowsOnly bool
	// Actionable keeps only the findings of HIGH and above that have a flow or are undecided,
	// and drops their compiled copies. It is the default of `shellguard scan`.
	Actionable bool
	// Baseline leaves out what an earlier report holds.
	Baseline *Report
	// Ignore holds globs of files and folders to skip.
	Ignore []string
	// NoIgnore also reads what is skipped by default.
	NoIgnore bool
	// NoPragmas disregards shellguard:ignore comments, and any project file but Config.
	NoPragmas bool
	// Config names a project file to use in place of the .shellguard.toml in or above the scanned folder.
	Config string
	// Foreign is for someone else's package, which must not hide anything. It implies NoPragmas, disregards
	// .gitignore files, skips no folder but installed packages, and reports on all that the paths import.
	Foreign bool
	// Dependencies follows imports into the installed packages that serve tools or run commands,
	// apart from the libraries that the auditor knows.
	Dependencies bool
	// MaxFileSize, if set, lowers the size in bytes above which a source file is an error.
	MaxFileSize int
	// Roots, if set, holds the absolute folders outside which no manifest and no imported file is read.
	Roots []string
	// Overlay maps absolute paths to contents that stand in for those files, which need not exist.
	Overlay map[string][]byte
	// Progress, if set, is told how many files are done. Calls never overlap.
	Progress func(done, total int)
}

// reports tells whether f passes the filters.
func (o Options) reports(f Finding) bool {
	hasFlow := len(f.Flows) > 0
	return f.Severity.AtLeast(o.SeverityFloor) && (hasFlow || !o.FlowsOnly) && (!o.Actionable || f.actionable() && f.CopyOf == "")
}

func (f Finding) actionable() bool {
	return f.Severity.AtLeast(High) && (len(f.Flows) > 0 || f.Verdict == Undecided)
}

func (o Options) mayRead(path string) bool {
	return o.Roots == nil || slices.ContainsFunc(o.Roots, func(root string) bool { return source.Within(root, path) })
}
