package report

import (
	"cmp"
	"fmt"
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
type call []audit.Finding

// groupByCall returns the calls that get a block of their own, those with a flow
// first, and the LOW findings of all other calls.
func groupByCall(findings []audit.Finding) (calls []call, low []audit.Finding) {
	ordered := slices.Clone(findings)
	slices.SortStableFunc(ordered, func(a, b audit.Finding) int {
		return cmp.Or(
			trueFirst(len(a.Flows) > 0, len(b.Flows) > 0),
			trueFirst(a.Severity.AtLeast(b.Severity), b.Severity.AtLeast(a.Severity)),
		)
	})
	index := map[string]int{}
	for _, f := range ordered {
		at := position(f.File, f.Line, f.Column)
		switch i, ok := index[at]; {
		case ok:
			calls[i] = append(calls[i], f)
		case f.Severity == audit.Low && len(f.Flows) == 0:
			low = append(low, f)
		default:
			index[at] = len(calls)
			calls = append(calls, call{f})
		}
	}
	return calls, low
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
	for i, f := range c {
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
	return input + " of " + origin + " " + cmp.Or(flowEffects[flow.Kind], "reaches this call")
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
