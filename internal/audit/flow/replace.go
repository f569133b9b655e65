package flow

import (
	"regexp"
	"strings"

	"github.com/mcp-shellguard/shellguard/internal/audit/charset"
	"github.com/mcp-shellguard/shellguard/internal/audit/command"
	"github.com/mcp-shellguard/shellguard/internal/audit/ir"
)

// replacement is one search and replace.
type replacement struct {
	// pattern is nil where it isn't known.
	pattern *pattern
	all     bool
	// with is the new text, in which matchMark stands for what was found.
	with value
	// compute is the function that gives it, if there is one.
	compute value
	pos     ir.Pos
}

const matchMark = "\x00match"

// groupReference matches the ways to name the match or a group: $&, $1, ${1}, \1 and \g<0>.
var groupReference = map[string]*regexp.Regexp{
	"":         regexp.MustCompile(`\$(&|\d|\{\d\}|\$)`),
	"template": regexp.MustCompile(`\\(\d|g<\d>|\\)`),
}

// replace implements Replace and ReplaceAll. With Text "pattern" or "template" a string to find is a
// regular expression, and a subject that is one swaps places with the text.
func (m *machine) replace(c *call, all bool) value {
	text, find, with := c.this, m.arg(c, 0), m.arg(c, 1)
	if constant, ok := first[*ir.Const](text); ok && constant.Kind == ir.Regexp {
		text, find = find, text
		if c.text == "template" {
			text, with = with, text
		}
	}
	r := replacement{with: with, pos: c.pos()}
	literal, isLiteral := stringOf(find)
	if isLiteral = isLiteral && c.text == ""; isLiteral {
		r.pattern = m.literalPattern(literal)
	} else {
		r.pattern = m.patternOf(find, "")
	}
	r.all = all || r.pattern != nil && r.pattern.global
	if some(with, isCode) {
		r.compute = with
		r.with = orUnknown(m.maybe(func() value { return m.callback(with, &many{ir.Str(matchMark)}) }))
	} else if template, ok := stringOf(with); ok && !isLiteral {
		r.with = ir.Str(markReferences(template, c.text))
	}
	return orUnknown(m.mapText(m.toText(text), func(v value) value { return m.replaceIn(v, &r) }))
}

func markReferences(template, style string) string {
	references := groupReference[style]
	if references == nil {
		references = groupReference[""]
	}
	return references.ReplaceAllStringFunc(template, func(reference string) string {
		if reference[0] == reference[1] {
			return reference[:1]
		}
		return matchMark
	})
}

func (m *machine) replaceIn(v value, r *replacement) value {
	result := value(unknown)
	switch v := v.(type) {
	case *ir.Const:
		if r.pattern != nil && r.pattern.compiled() != nil {
			return m.replaceInConstant(v.Text, r)
		}
		result = anyConst
	case *hole:
		result = m.replaceInHole(v, r)
	case *vague:
		result = v
	}
	if tainted(r.with) || result == anyConst && dynamic(r.with) {
		return newText([]value{result, ir.Str(" "), r.with})
	}
	return result
}

func (m *machine) replaceInConstant(text string, r *replacement) value {
	m.steps += len(text) / 16
	most := 1
	if r.all {
		most = maxUnrolled
	}
	var parts []value
	end := 0
	for _, at := range r.pattern.compiled().FindAllStringSubmatchIndex(text, most) {
		var groups []value
		for i := 0; i < len(at); i += 2 {
			groups = append(groups, ir.Str(text[max(at[i], 0):max(at[i+1], 0)]))
		}
		with := r.with
		if r.compute != nil {
			with = orUnknown(m.maybe(func() value { return m.callback(r.compute, groups...) }))
		} else if template, ok := stringOf(with); ok {
			with = ir.Str(strings.ReplaceAll(template, matchMark, groups[min(1, len(groups)-1)].(*ir.Const).Text))
		}
		parts = append(parts, ir.Str(text[end:at[0]]), m.mark(m.toText(with), r.pos, "built into a string"))
		end = at[1]
	}
	return newText(append(parts, ir.Str(text[end:])))
}

func (m *machine) replaceInHole(h *hole, r *replacement) value {
	result := m.derive(h, h.limits)
	result.escaping = h.escaping
	with, known := stringOf(r.with)
	p := r.pattern
	if p == nil || !known {
		result.limits, result.escaping = unlimited, command.Escaping{}
		if !dynamic(r.with) {
			result.chars = h.chars.Union(charset.Alnum)
		}
		return result
	}
	if !p.alphabet.Overlaps(h.chars) {
		return result
	}
	// A pattern of one character may be spelled out in the replacement.
	if len(with) == 2 && with[0] == '\\' && p.alphabet == charset.Of(with[1:]) {
		with = `\` + matchMark
	}
	note := "passed through a replace that leaves it dangerous"
	switch {
	case r.all && p.lone == charset.Of("'") && command.QuotingOf(strings.ReplaceAll(with, matchMark, "'")):
		result.escaping.SingleQuotes, note = true, "escaped for single quotes"
	case r.all && p.lone == charset.Of("'") && with == "''":
		// Doubled, it closes a shell's quotes and opens them again at once.
		result.chars = result.chars.Without(p.lone)
	case r.all && with == `\`+matchMark:
		if p.lone.Has('\\') {
			// Backslashes that earlier steps added are doubled, and escape nothing any more.
			result.escaping = command.Escaping{}
		}
		result.escaping.Backslashed = result.escaping.Backslashed.Union(p.lone)
	default:
		added := charset.Of(strings.ReplaceAll(with, matchMark, ""))
		if r.all && !strings.Contains(with, matchMark) {
			result.chars = result.chars.Without(p.lone)
		}
		result.chars = result.chars.Union(added)
		// Spelling a line break as \n leaves the earlier escapes whole.
		spelled := len(with) == 2 && with[0] == '\\' && charset.Alnum.Has(with[1]) && !result.escaping.SingleQuotes
		if p.alphabet.Overlaps(charset.Of(`'\`)) || !spelled && added.Overlaps(charset.Of(`'\`)) {
			result.escaping = command.Escaping{}
		}
		keepsStart := with != "" && with[0] != '-' && !strings.HasPrefix(with, matchMark)
		result.noDash = h.noDash && keepsStart || p.unmatched.noDash && (keepsStart || p.stripsDashes && with == "")
	}
	return m.mark(result, r.pos, note)
}
