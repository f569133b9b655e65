package builtin

import (
	"regexp"
	"strings"

	"github.com/mcp-shellguard/shellguard/internal/audit/charset"
	"github.com/mcp-shellguard/shellguard/internal/audit/command"
	"github.com/mcp-shellguard/shellguard/internal/audit/domain"
	"github.com/mcp-shellguard/shellguard/internal/audit/interp"
	"github.com/mcp-shellguard/shellguard/internal/audit/ir"
)

// replacement is one search and replace.
type replacement struct {
	// pattern is nil where it isn't known.
	pattern *pattern
	all     bool
	// with is the new text, in which matchMark stands for what was found.
	with domain.Value
	// Compute is the function that gives it, if there is one.
	Compute domain.Value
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
func (m *Machine) replace(c *domain.Call, all bool) domain.Value {
	text, find, with := c.This, m.Arg(c, 0), m.Arg(c, 1)
	if constant, ok := domain.First[*domain.Const](text); ok && constant.Kind == ir.Regexp {
		text, find = find, text
		if c.Text == "template" {
			text, with = with, text
		}
	}
	r := replacement{with: with, pos: c.Pos()}
	literal, isLiteral := domain.StringOf(find)
	if isLiteral = isLiteral && c.Text == ""; isLiteral {
		r.pattern = m.literalPattern(literal)
	} else {
		r.pattern = m.patternOf(find, "")
	}
	r.all = all || r.pattern != nil && r.pattern.global
	if domain.Some(with, domain.IsCode) {
		r.Compute = with
		r.with = domain.OrUnknown(m.Maybe(func() domain.Value { return m.Callback(with, &domain.Repeat{Value: domain.Str(matchMark)}) }))
	} else if template, ok := domain.StringOf(with); ok && !isLiteral {
		r.with = domain.Str(markReferences(template, c.Text))
	}
	return domain.OrUnknown(m.MapText(m.ToText(text), func(v domain.Value) domain.Value { return m.replaceIn(v, &r) }))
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

func (m *Machine) replaceIn(v domain.Value, r *replacement) domain.Value {
	result := domain.Value(domain.Unknown)
	switch v := v.(type) {
	case *domain.Const:
		if r.pattern != nil && r.pattern.compiled() != nil {
			return m.replaceInConstant(v.Text, r)
		}
		result = domain.AnyConst
	case *domain.Taint:
		result = m.replaceInTaint(v, r)
	case *domain.Abstract:
		result = v
	}
	if domain.Tainted(r.with) || result == domain.AnyConst && domain.Dynamic(r.with) {
		return domain.NewText([]domain.Value{result, domain.Str(" "), r.with})
	}
	return result
}

func (m *Machine) replaceInConstant(text string, r *replacement) domain.Value {
	m.Steps += len(text) / 16
	most := 1
	if r.all {
		most = interp.MaxUnrolled
	}
	var parts []domain.Value
	end := 0
	for _, at := range r.pattern.compiled().FindAllStringSubmatchIndex(text, most) {
		var groups []domain.Value
		for i := 0; i < len(at); i += 2 {
			groups = append(groups, domain.Str(text[max(at[i], 0):max(at[i+1], 0)]))
		}
		with := r.with
		if r.Compute != nil {
			with = domain.OrUnknown(m.Maybe(func() domain.Value { return m.Callback(r.Compute, groups...) }))
		} else if template, ok := domain.StringOf(with); ok {
			with = domain.Str(strings.ReplaceAll(template, matchMark, groups[min(1, len(groups)-1)].(*domain.Const).Text))
		}
		parts = append(parts, domain.Str(text[end:at[0]]), m.Mark(m.ToText(with), r.pos, "built into a string"))
		end = at[1]
	}
	return domain.NewText(append(parts, domain.Str(text[end:])))
}

func (m *Machine) replaceInTaint(h *domain.Taint, r *replacement) domain.Value {
	result := m.Derive(h, h.Constraint)
	result.Escaping = h.Escaping
	with, known := domain.StringOf(r.with)
	p := r.pattern
	if p == nil || !known {
		result.Constraint, result.Escaping = domain.Unconstrained, command.Escaping{}
		if !domain.Dynamic(r.with) {
			result.Chars = h.Chars.Union(charset.Alnum)
		}
		return result
	}
	if !p.alphabet.Overlaps(h.Chars) {
		return result
	}
	// A pattern of one character may be spelled out in the replacement.
	if len(with) == 2 && with[0] == '\\' && p.alphabet == charset.Of(with[1:]) {
		with = `\` + matchMark
	}
	note := "passed through a replace that leaves it dangerous"
	switch {
	case r.all && p.lone == charset.Of("'") && command.QuotingOf(strings.ReplaceAll(with, matchMark, "'")):
		result.Escaping.SingleQuotes, note = true, "escaped for single quotes"
	case r.all && p.lone == charset.Of("'") && with == "''":
		// Doubled, it closes a shell's quotes and opens them again at once.
		result.Chars = result.Chars.Without(p.lone)
	case r.all && with == `\`+matchMark:
		if p.lone.Has('\\') {
			// Backslashes that earlier steps added are doubled, and escape nothing any more.
			result.Escaping = command.Escaping{}
		}
		result.Escaping.Backslashed = result.Escaping.Backslashed.Union(p.lone)
	default:
		added := charset.Of(strings.ReplaceAll(with, matchMark, ""))
		if r.all && !strings.Contains(with, matchMark) {
			result.Chars = result.Chars.Without(p.lone)
		}
		result.Chars = result.Chars.Union(added)
		// Spelling a line break as \n leaves the earlier escapes whole.
		spelled := len(with) == 2 && with[0] == '\\' && charset.Alnum.Has(with[1]) && !result.Escaping.SingleQuotes
		if p.alphabet.Overlaps(charset.Of(`'\`)) || !spelled && added.Overlaps(charset.Of(`'\`)) {
			result.Escaping = command.Escaping{}
		}
		keepsStart := with != "" && with[0] != '-' && !strings.HasPrefix(with, matchMark)
		result.NoDash = h.NoDash && keepsStart || p.unmatched.NoDash && (keepsStart || p.stripsDashes && with == "")
	}
	return m.Mark(result, r.pos, note)
}
