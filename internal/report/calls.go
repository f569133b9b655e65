package report

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/mcp-shellguard/shellguard/audit"
)

// A shared helper can be reached by every tool of a server, so reports for people show a few and name more.
const (
	maxTraces      = 3
	maxListedTools = 8
	maxListedNames = 4
)

// call holds the findings at one position, the most pressing first.
type call struct {
	findings []audit.Finding
	// copies holds the positions in compiled output that repeat it.
	copies []string
}

// callsOf groups findings: calls with a flow come first, then undecided ones. A copy is shown with its original.
func callsOf(findings []audit.Finding) (calls []call) {
	ordered, copies := withoutCopies(findings)
	slices.SortStableFunc(ordered, pressingFirst)
	index := map[string]int{}
	for _, f := range ordered {
		at := f.Position()
		if _, ok := index[at]; !ok {
			index[at], calls = len(calls), append(calls, call{copies: copies[at]})
		}
		calls[index[at]].findings = append(calls[index[at]].findings, f)
	}
	return calls
}

// withoutCopies also gives the positions of the copies, by their original's.
func withoutCopies(findings []audit.Finding) (originals []audit.Finding, copies map[string][]string) {
	present, copies := map[[2]string]bool{}, map[string][]string{}
	for _, f := range findings {
		present[[2]string{f.Position(), f.ID}] = f.CopyOf == ""
	}
	for _, f := range findings {
		if !present[[2]string{f.CopyOf, f.ID}] {
			originals = append(originals, f)
		} else if !slices.Contains(copies[f.CopyOf], f.Position()) {
			copies[f.CopyOf] = append(copies[f.CopyOf], f.Position())
		}
	}
	return originals, copies
}

func pressingFirst(a, b audit.Finding) int {
	return cmp.Or(
		trueFirst(len(a.Flows) > 0, len(b.Flows) > 0),
		trueFirst(a.Verdict == audit.Undecided, b.Verdict == audit.Undecided),
		severeFirst(a.Severity, b.Severity),
	)
}

func severeFirst(a, b audit.Severity) int { return trueFirst(a.AtLeast(b), b.AtLeast(a)) }

// splitLow parts the calls that get a block of their own from the LOW findings of all others.
func splitLow(all []call) (calls []call, low []audit.Finding) {
	for _, c := range all {
		if first := c.findings[0]; first.Severity == audit.Low && len(first.Flows) == 0 {
			low = append(low, c.findings...)
		} else {
			calls = append(calls, c)
		}
	}
	return calls, low
}

// notes gives the sentences that stand between a call's flows and its fix.
func (c call) notes() (notes []string) {
	if note := verdictNote(c.findings[0]); note != "" {
		notes = append(notes, note)
	}
	if len(c.copies) > 0 {
		notes = append(notes, "compiled to "+firstOf(c.copies, maxListedNames, "other place"))
	}
	return notes
}

// verdictNote is empty where the flows speak for themselves.
func verdictNote(f audit.Finding) string {
	switch {
	case f.Verdict == audit.Undecided:
		return "undecided: " + cmp.Or(f.Why, "the analysis can't tell whether input reaches it")
	case f.Verdict == audit.Clear:
		return "clear: no input reaches it"
	case f.Verdict == audit.Reached && len(f.Flows) == 0:
		return "reached: input gets to it, but another finding has the flow"
	}
	return ""
}

func (c call) whyNoEdit() string {
	for _, f := range c.findings {
		if f.WhyNoEdit != "" {
			return "--fix leaves it alone: " + f.WhyNoEdit
		}
	}
	return ""
}

// lowMessage is all that a LOW finding on its own line says.
func lowMessage(f audit.Finding) string {
	if f.Verdict == "" {
		return f.Message
	}
	return fmt.Sprintf("%s (%s)", f.Message, f.Verdict)
}

var passing = regexp.MustCompile(`^passed to (.+)$`)

// foldSteps makes one step of each run that only passes the value on, at the place where the run begins.
func foldSteps(steps []audit.Step) (folded []audit.Step) {
	var callees []string
	for _, step := range steps {
		match := passing.FindStringSubmatch(step.Note)
		if match == nil {
			folded, callees = append(folded, step), nil
			continue
		}
		if callees = append(callees, match[1]); len(callees) == 1 {
			folded = append(folded, step)
		} else {
			folded[len(folded)-1].Note = "passed on through " + firstOf(slices.Compact(slices.Clone(callees)), maxListedNames, "other")
		}
	}
	return folded
}

func trueFirst(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return -1
	}
	return 1
}

// fixes returns the fix of the first finding, and of each flow that needs another.
func (c call) fixes() []fix {
	var fixes []fix
	for i, f := range c.findings {
		sentence, code, _ := strings.Cut(f.SuggestedFix, "\n")
		next := fix{sentence, strings.Trim(code, "\n")}
		if (i == 0 || len(f.Flows) > 0) && f.SuggestedFix != "" && !slices.Contains(fixes, next) {
			fixes = append(fixes, next)
		}
	}
	return fixes
}

type fix struct{ sentence, code string }

// position spells a place as editors take it, with the column counted from 1.
func position(file string, line, column int) string {
	return fmt.Sprintf("%s:%d:%d", file, line, column+1)
}

// pickTraces returns the flows to show in full, from as many tools as possible, and the rest.
func pickTraces(flows []audit.Flow) (shown, rest []audit.Flow) {
	picked := map[int]bool{}
	tools := map[string]bool{}
	for _, newToolsOnly := range []bool{true, false} {
		for i, flow := range flows {
			if len(picked) < maxTraces && (!newToolsOnly || !tools[flow.Tool]) {
				picked[i], tools[flow.Tool] = true, true
			}
		}
	}
	for i, flow := range flows {
		if picked[i] {
			shown = append(shown, flow)
		} else {
			rest = append(rest, flow)
		}
	}
	return shown, rest
}

var flowEffects = map[string]string{
	"shell":   "reaches a shell",
	"remote":  "reaches a shell on another host",
	"program": "chooses the program",
	"code":    "is run as code",
	"launch":  "configures a stdio client",
	"option":  "can be read as an option",
	"env":     "controls the environment",
}

// describeFlow gives a clause about a flow. The format's own name function spells each scanned name.
func describeFlow(flow audit.Flow, name func(string) string) string {
	input, origin := "the input", "a handler"
	if flow.Param != "" {
		input = "parameter " + name(flow.Param)
	}
	switch {
	case strings.Contains(flow.Tool, "/"): // a route or a resource's URI
		origin = name(flow.Tool)
	case flow.Tool != "":
		origin = "tool " + name(flow.Tool)
	}
	clause := input + " of " + origin + " " + cmp.Or(flowEffects[flow.Kind], "reaches this call")
	if flow.RunsAnything {
		clause += ": it " + runsAnything
	}
	return clause
}

// listFlows names the tools and parameters of flows that get no trace.
func listFlows(flows []audit.Flow, name func(string) string) string {
	var tools []string
	params := map[string][]string{}
	for _, flow := range flows {
		if params[flow.Tool] == nil {
			tools = append(tools, flow.Tool)
		}
		params[flow.Tool] = append(params[flow.Tool], name(cmp.Or(flow.Param, "*")))
	}
	for i, tool := range tools {
		tools[i] = fmt.Sprintf("%s (%s)", name(cmp.Or(tool, "*")), firstOf(params[tool], maxListedNames, "other"))
	}
	return fmt.Sprintf("%s, from %s. The json format has every trace.",
		count(len(flows), "more flow"), firstOf(tools, maxListedTools, "other tool"))
}

func firstOf(items []string, limit int, noun string) string {
	if len(items) <= limit {
		return strings.Join(items, ", ")
	}
	return strings.Join(items[:limit], ", ") + " and " + count(len(items)-limit, noun)
}
