package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/mcp-shellguard/shellguard/audit"
)

const (
	overviewTitle = "Tools whose input reaches a call"
	runsAnything  = "runs whatever it is given"
	// maxToolWidth keeps one long name from pushing every row aside.
	maxToolWidth = 32
)

// tool is one row of the overview.
type tool struct {
	name     string
	severity audit.Severity
	calls    map[string]bool
	// params is by the kind of flow, and order lists those kinds.
	params       map[string][]string
	order        []string
	runsAnything bool
}

// overview gives the tools that have a flow: the most severe first, and of those the ones that reach most calls.
func overview(findings []audit.Finding) (tools []*tool) {
	byName := map[string]*tool{}
	for _, f := range findings {
		for _, flow := range f.Flows {
			t := byName[flow.Tool]
			if t == nil {
				t = &tool{name: cmp.Or(flow.Tool, "*"), severity: f.Severity, calls: map[string]bool{}, params: map[string][]string{}}
				byName[flow.Tool], tools = t, append(tools, t)
			}
			t.add(f, flow)
		}
	}
	slices.SortStableFunc(tools, func(a, b *tool) int {
		return cmp.Or(severeFirst(a.severity, b.severity), cmp.Compare(len(b.calls), len(a.calls)), strings.Compare(a.name, b.name))
	})
	return tools
}

func (t *tool) add(f audit.Finding, flow audit.Flow) {
	t.calls[f.Position()], t.runsAnything = true, t.runsAnything || flow.RunsAnything
	if f.Severity.AtLeast(t.severity) {
		t.severity = f.Severity
	}
	if t.params[flow.Kind] == nil {
		t.order = append(t.order, flow.Kind)
	}
	if param := cmp.Or(flow.Param, "*"); !slices.Contains(t.params[flow.Kind], param) {
		t.params[flow.Kind] = append(t.params[flow.Kind], param)
	}
}

// describe lists the parameters by what they can become. The format's own name function spells each scanned name.
func (t *tool) describe(name func(string) string) string {
	var parts []string
	for _, kind := range t.order {
		var params []string
		for _, param := range slices.Sorted(slices.Values(t.params[kind])) {
			params = append(params, name(param))
		}
		if flowEffects[kind] == "" {
			kind = "other"
		}
		parts = append(parts, fmt.Sprintf("%s (%s)", strings.Join(params, ", "), kind))
	}
	if t.runsAnything {
		parts = append(parts, "it "+runsAnything+", so confine it")
	}
	return strings.Join(parts, "; ")
}

func (p *page) overview(tools []*tool) {
	nameWidth, callsWidth := 0, 0
	for _, t := range tools {
		nameWidth, callsWidth = max(nameWidth, min(width(t.name), maxToolWidth)), max(callsWidth, len(count(len(t.calls), "call")))
	}
	p.line(span{bold, overviewTitle + ":"})
	for _, t := range tools {
		lead := []span{
			spaces(2), {severityStyles[t.severity], t.name}, spaces(nameWidth - width(t.name)),
			{plain, fmt.Sprintf("  %-*s  ", callsWidth, count(len(t.calls), "call"))},
		}
		indent := nameWidth + callsWidth + 6
		if p.Width-indent < minWrapWidth {
			indent = 4
		}
		p.paragraph(lead, span{plain, t.describe(func(name string) string { return name })}, indent)
	}
}

func markdownOverview(out *strings.Builder, tools []*tool) {
	fmt.Fprintf(out, "\n## %s\n\n", overviewTitle)
	for _, t := range tools {
		fmt.Fprintf(out, "- %s, %s: %s\n", codeSpan(t.name), count(len(t.calls), "call"), t.describe(codeSpan))
	}
}
