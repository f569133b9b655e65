package report

import (
	"regexp"
	"strconv"
	"strings"
	"unicode/utf16"

	"github.com/clipperhouse/displaywidth"

	"github.com/mcp-shellguard/shellguard/audit"
)

const ellipsis = "..."

// callee matches what the carets underline: the name that a call begins with.
var callee = regexp.MustCompile(`^(?:new )?[\pL\pN_$]+(?:\??\.[\pL\pN_$]+)*`)

func renderText(r *audit.Report, opts Options) string {
	p := &page{Options: opts}
	calls, low := splitLow(callsOf(r.Findings))
	for _, c := range calls {
		p.call(c)
		p.line()
	}
	start := p.out.Len()
	endSection := func() {
		if p.out.Len() > start {
			p.line()
			start = p.out.Len()
		}
	}
	for _, f := range low {
		p.line(label(f), span{plain, " " + f.Position() + ": " + lowMessage(f)})
	}
	endSection()
	for _, f := range r.Undecided {
		p.line(span{yellow, "undecided"}, span{plain, ": " + f.Position() + ": " + f.Why})
	}
	for _, warning := range r.Warnings {
		p.line(span{yellow, "warning"}, span{plain, ": " + warning.Error()})
	}
	for _, failure := range r.Errors {
		p.line(span{red, "error"}, span{plain, ": " + failure.Error()})
	}
	endSection()

	// A terminal shows the end, so what matters most comes last.
	for _, line := range coverage(r.Summary, opts, func(name string) string { return name }) {
		p.paragraph(nil, span{plain, line}, 0)
	}
	if len(calls) > 0 {
		p.line(span{faint, "More on a rule: shellguard rules " + calls[0].findings[0].ID})
	}
	originals, _ := withoutCopies(r.Findings)
	if tools := overview(originals); len(tools) > 0 {
		endSection()
		p.overview(tools)
		endSection()
	}
	for _, sentence := range conclusion(r) {
		p.paragraph(nil, sentence, 0)
	}
	if text := mendable(calls); text != "" {
		p.paragraph(nil, span{green, text}, 0)
	}
	return p.out.String()
}

func label(f audit.Finding) span {
	return span{severityStyles[f.Severity], string(f.Severity) + "[" + f.ID + "]"}
}

// block writes the lines of one call beside a gutter as wide as its line number.
type block struct {
	*page
	gutter int
}

func (p *page) call(c call) {
	first := c.findings[0]
	b := block{p, len(strconv.Itoa(first.Line))}
	b.paragraph([]span{label(first), {bold, ": "}}, span{bold, first.Message}, b.gutter+1)
	b.line(spaces(b.gutter), span{blue, "--> "}, span{plain, first.Position()})
	b.excerpt(first)
	b.flows(first.Flows)
	for _, f := range c.findings[1:] {
		lead := append(b.key(bold, "also"), label(f), span{plain, ": "})
		if f.Severity == audit.Low {
			b.line(append(lead, span{plain, f.Message})...)
		} else {
			b.paragraph(lead, span{plain, f.Message}, b.hang())
		}
		b.flows(f.Flows)
	}
	for _, note := range c.notes() {
		b.paragraph(b.key(bold, "note"), span{plain, note}, b.hang())
	}
	for _, fix := range c.fixes() {
		b.paragraph(b.key(green, "help"), span{plain, fix.sentence}, b.hang())
		b.code(fix.code, b.hang()+2)
	}
	if why := c.whyNoEdit(); why != "" {
		b.paragraph(b.key(bold, "note"), span{plain, why}, b.hang())
	}
}

// key begins a note. Every name has four letters, so that the notes line up.
func (b block) key(s style, name string) []span {
	return []span{spaces(b.gutter), {blue, " = "}, {s, name}, {plain, ": "}}
}

func (b block) hang() int { return b.gutter + len(" = also: ") }

func (b block) excerpt(f audit.Finding) {
	if f.Snippet == "" {
		return
	}
	before, from := splitAtColumn(f.Snippet, f.Column-f.SnippetColumn)
	before, from = fit(Visible(before), Visible(from), b.Width-b.gutter-len(" | "))
	b.line(spaces(b.gutter), span{blue, " |"})
	b.line(span{blue, strconv.Itoa(f.Line) + " | "}, span{plain, before + from})
	carets := strings.Repeat("^", max(width(callee.FindString(from)), 1))
	b.line(spaces(b.gutter), span{blue, " | "}, spaces(width(before)), span{severityStyles[f.Severity], carets})
	b.line(spaces(b.gutter), span{blue, " |"})
}

// splitAtColumn cuts text after a number of UTF-16 units. A column outside the text cuts at its start.
func splitAtColumn(text string, column int) (before, from string) {
	for i, r := range text {
		if column <= 0 {
			return text[:i], text[i:]
		}
		column -= utf16.RuneLen(r)
	}
	return "", text
}

// fit cuts a source line to room columns, since the terminal's own wrapping would part it from its carets.
func fit(before, from string, room int) (string, string) {
	if room < minWrapWidth || width(before+from) <= room {
		return before, from
	}
	if keep := max(room-width(from), room/4); width(before) > keep {
		drop := width(before) - keep + len(ellipsis)
		for clusters := displaywidth.StringGraphemes(before); drop > 0 && clusters.Next(); drop -= clusters.Width() {
			before = before[len(clusters.Value()):]
		}
		before = ellipsis + before
	}
	return before, displaywidth.TruncateString(from, room-width(before), ellipsis)
}

func (b block) flows(flows []audit.Flow) {
	shown, rest := pickTraces(flows)
	for _, flow := range shown {
		b.paragraph(b.key(yellow, "flow"), span{bold, describeFlow(flow, backticked)}, b.hang())
		b.steps(foldSteps(flow.Steps))
	}
	if len(rest) > 0 {
		b.paragraph(b.key(yellow, "flow"), span{plain, listFlows(rest, backticked)}, b.hang())
	}
}

func backticked(name string) string { return "`" + name + "`" }

func (b block) steps(steps []audit.Step) {
	widest := 0
	for _, step := range steps {
		widest = max(widest, width(position(step.File, step.Line, step.Column)))
	}
	for _, step := range steps {
		at := position(step.File, step.Line, step.Column)
		lead := []span{spaces(b.hang()), {faint, at}, spaces(widest - width(at) + 2)}
		indent := b.hang() + widest + 2
		if b.Width-indent < minWrapWidth {
			indent = b.hang() + 2
		}
		b.paragraph(lead, span{plain, step.Note}, indent)
	}
}
