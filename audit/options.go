package audit

// Options adjusts a scan. The zero value reports everything.
type Options struct {
	// Dir stands in for the working directory.
	Dir string
	// SeverityFloor leaves out findings below it.
	SeverityFloor Severity
	// FlowsOnly leaves out findings without a flow.
	FlowsOnly bool
	// Baseline leaves out what an earlier report holds.
	Baseline *Report
	// Ignore holds globs of files and folders to skip.
	Ignore []string
	// NoIgnore also reads what is skipped by default.
	NoIgnore bool
	// NoPragmas disregards shellguard:ignore comments.
	NoPragmas bool
	// Roots, if set, holds the absolute folders outside which no manifest and no imported file is read.
	Roots []string
	// Overlay maps absolute paths to contents that stand in for those files, which need not exist.
	Overlay map[string][]byte
	// Progress, if set, is told how many files are done. Calls never overlap.
	Progress func(done, total int)
}
