package audit

import "fmt"

// Report is the result of a scan. Its JSON form is the json report format.
type Report struct {
	Findings []Finding `json:"findings"`
	Summary  Summary   `json:"summary"`
	// Errors lists what was not analysed in full. A report with errors is not a clean scan.
	Errors []Error `json:"errors"`
	// Undecided holds a finding for each undecided call that FlowsOnly left out.
	// A report with any is not a clean scan either.
	Undecided []Finding `json:"undecided,omitempty"`
	// Warnings lists the pragmas that are misspelt or suppress nothing, and the ignored calls that input reaches.
	Warnings []Error `json:"warnings,omitempty"`
}

// Verdict says whether input gets to a call.
type Verdict string

// The verdicts.
const (
	// Reached is a call with a flow.
	Reached Verdict = "reached"
	// Undecided is a call with a dynamic part that could be input, where the analysis can't tell.
	Undecided Verdict = "undecided"
	// Clear is a call whose dynamic parts are constants, checked input or the operator's.
	Clear Verdict = "clear"
)

// Finding is one rule that fired on one call.
type Finding struct {
	ID       string   `json:"id"`
	Severity Severity `json:"severity"`
	// Verdict is the call's, so its findings all have the same.
	Verdict Verdict `json:"verdict"`
	// Why names what stopped the analysis of an undecided call, and where.
	Why string `json:"why,omitempty"`
	// File is relative to the working directory, with forward slashes.
	File string `json:"file"`
	// Line counts from 1.
	Line int `json:"line"`
	// Column counts UTF-16 units from 0.
	Column int `json:"column"`
	// EndLine and EndColumn are just past the call's closing bracket, or 0 where that wasn't found.
	EndLine   int `json:"endLine,omitempty"`
	EndColumn int `json:"endColumn,omitempty"`
	// Snippet is the call's source line, cut around the call to at most 200 characters.
	Snippet string `json:"snippet"`
	// SnippetColumn is the column at which Snippet begins.
	SnippetColumn int `json:"snippetColumn"`
	// SuggestedFix is a sentence, which lines of code may follow.
	SuggestedFix string `json:"suggestedFix"`
	Message      string `json:"message"`
	// Fingerprint identifies the finding wherever its line moves.
	Fingerprint string `json:"fingerprint"`
	// CallID stands for the call's file and command, whatever its options and the rest of its line.
	CallID string `json:"callId,omitempty"`
	// CopyOf is the Position of the call in the source that this one, in compiled output, repeats.
	CopyOf string `json:"copyOf,omitempty"`
	Flows  []Flow `json:"flows"`
	// Edits mend the call when they are made together. Only PlanFixes sets them, on the call's first finding.
	Edits []Edit `json:"edits,omitempty"`
	// WhyNoEdit says why PlanFixes left the call alone.
	WhyNoEdit string `json:"whyNoEdit,omitempty"`
}

// Position spells where the call begins as editors take it, with the column counted from 1.
func (f Finding) Position() string { return fmt.Sprintf("%s:%d:%d", f.File, f.Line, f.Column+1) }

// Flow is a traced path from one parameter of one tool to a finding's call.
type Flow struct {
	// Kind is shell, remote, program, code, launch, option or env.
	Kind  string `json:"kind"`
	Tool  string `json:"tool"`
	Param string `json:"param"`
	// RunsAnything is set where the parameter is the command or the code itself, and not a part of a fixed one.
	RunsAnything bool `json:"runsAnything,omitempty"`
	// Steps begins at the handler and ends at the call.
	Steps []Step `json:"steps"`
}

// Step is one place that a flow passes. Its position is counted as a Finding's.
type Step struct {
	File   string `json:"file"`
	Line   int    `json:"line"`
	Column int    `json:"column"`
	Note   string `json:"note"`
}

// Summary counts what a scan read and found.
type Summary struct {
	FilesScanned int `json:"filesScanned"`
	FilesSkipped int `json:"filesSkipped"`
	// SkippedFolders names the folders that were not entered. What is imported from them is still read.
	SkippedFolders []string `json:"skippedFolders,omitempty"`
	// Config names the project file that was used.
	Config string `json:"config,omitempty"`
	// Suppressed counts the findings that pragmas removed.
	Suppressed int `json:"suppressed"`
	// Baselined counts the findings that the baseline already held.
	Baselined int `json:"baselined"`
	// Filtered counts the findings that the severity floor, FlowsOnly and Actionable left out.
	Filtered int `json:"filtered"`
	// Calls counts the calls that start a process or run code, reported or not.
	Calls CallCounts `json:"calls"`
	// Handlers counts the tools, prompts, resources and routes that take input.
	Handlers   int            `json:"handlers"`
	DurationMs int64          `json:"durationMs"`
	BySeverity SeverityCounts `json:"bySeverity"`
}

// CallCounts counts calls by their verdict.
type CallCounts struct {
	Reached   int `json:"reached"`
	Undecided int `json:"undecided"`
	Clear     int `json:"clear"`
}

func (c *CallCounts) add(v Verdict) {
	switch v {
	case Reached:
		c.Reached++
	case Undecided:
		c.Undecided++
	case Clear:
		c.Clear++
	}
}

// SeverityCounts counts a report's findings.
type SeverityCounts struct {
	Low      int `json:"LOW"`
	Medium   int `json:"MEDIUM"`
	High     int `json:"HIGH"`
	Critical int `json:"CRITICAL"`
}

// Error says why a file was not analysed, or not in full.
type Error struct {
	File    string `json:"file"`
	Message string `json:"message"`
}

func (e Error) Error() string {
	if e.File == "" {
		return e.Message
	}
	return e.File + ": " + e.Message
}
