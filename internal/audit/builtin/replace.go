package builtin

import (
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/mcp-shellguard/shellguard/internal/audit/charset"
	"github.com/mcp-shellguard/shellguard/internal/audit/command"
	"github.com/mcp-shellguard/shellguard/internal/audit/domain"
	"github.com/mcp-shellguard/shellguard/internal/audit/interp"
	"github.com/mcp-shellguard/shellguard/internal/audit/ir"
	"github.com/mcp-shellguard/shellguard/internal/audit/model"
	"github.com/mcp-shellguard/shellguard/internal/audit/regex"
)

// replacement is one search and replace.
type replacement struct {
	// pattern is nil where it isn't known.
	pattern *regex.Pattern
	all     bool
	// substitutes is set for model.Substitute.
	substitutes bool
	// with is the new text, in which matchMark stands for what was found.
	with domain.Value
	// compute is the function that gives it, if there is one.
	compute domain.Value
	pos     ir.Pos
}

const matchMark = "\x00match"

// groupReference matches the ways to name the match or a group: $&, $1, ${1}, \1 and \g<0>.
var groupReference = map[bool]*regexp.Regexp{
	false: regexp.MustCompile(`\$(&|\d|\{\d\}|\$)`),
	true:  regexp.MustCompile(`\\(\d|g<\d>|\\)`),
}

// replace implements Replace and its kin. A subject that is a regular expression swaps places with the text.
func (m *Machine) replace(c *domain.Call, r replacement) domain.Value {
	text, find, with := c.This, m.Arg(c, 0), m.Arg(c, 1)
	if isRegexp(text) || r.substitutes && c.Row.Subject == 0 {
		if text, find = find, text; r.substitutes {
			text, with = with, text
			r.all = r.all && domain.IsNull(m.Arg(c, 2))
		}
	}
	r.with, r.pos = with, c.Pos()
	literal, isLiteral := domain.StringOf(find)
	if isLiteral = isLiteral && !r.substitutes; isLiteral {
		r.pattern = m.literalPattern(literal)
	} else {
		r.pattern = m.patternOf(find, model.Anywhere)
	}
	r.all = r.all || r.pattern != nil && r.pattern.Global
	text = m.ToText(text)
	if domain.Some(with, domain.IsCode) {
		r.compute = with
		r.with = m.computed(&r, []domain.Value{&domain.Repeat{Value: domain.Str(matchMark)}}, nil)
		if domain.Tainted(text) {
			// That showed how it rewrites a match. This shows what else it does with one.
			m.computed(&r, m.groups(search{pattern: r.pattern, text: text}), r.pattern)
		}
	} else if template, ok := domain.StringOf(with); ok && (!isLiteral || strings.Contains(template, "$&")) {
		r.with = domain.Str(markReferences(template, r.substitutes))
	}
	return domain.OrUnknown(m.MapText(text, func(v domain.Value) domain.Value { return m.replaceIn(v, &r) }))
}

// computed gives what the replacement's function makes of a match.
func (m *Machine) computed(r *replacement, groups []domain.Value, named *regex.Pattern) domain.Value {
	if r.substitutes {
		groups = []domain.Value{m.newMatch(groups, named)}
	}
	return domain.OrUnknown(m.Maybe(func() domain.Value { return m.Callback(r.compute, groups...) }))
}

func markReferences(template string, substitutes bool) string {
	return groupReference[substitutes].ReplaceAllStringFunc(template, func(reference string) string {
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
		if r.pattern != nil && r.pattern.Compiled() != nil {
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
	for _, at := range r.pattern.Compiled().FindAllStringSubmatchIndex(text, most) {
		var groups []domain.Value
		for i := 0; i < len(at); i += 2 {
			groups = append(groups, domain.Str(text[max(at[i], 0):max(at[i+1], 0)]))
		}
		with := r.with
		if r.compute != nil {
			with = m.computed(r, groups, r.pattern)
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
		result.Constraint, result.Escaping = domain.Unconstrained, domain.Escaping{}
		if !domain.Dynamic(r.with) {
			result.Chars = h.Chars.Union(charset.Alnum)
		}
		return result
	}
	if !p.Alphabet.Overlaps(h.Chars) {
		return result
	}
	// A pattern of one character may be spelled out in the replacement.
	if with != "" && strings.ContainsAny(with[:1], "\\`") && utf8.RuneCountInString(with) == 2 && p.Alphabet == charset.Of(with[1:]) {
		with = with[:1] + matchMark
	}
	doubled := with[:len(with)/2]
	note, escaping := "passed through a replace that leaves it dangerous", h.Escaping.Value()
	switch {
	case r.all && p.Lone == charset.Of("'") && command.QuotingOf(strings.ReplaceAll(with, matchMark, "'")):
		escaping.SingleQuotes, note = true, "escaped for single quotes"
	case r.all && with == matchMark+matchMark:
		escaping.Doubled = escaping.Doubled.Union(p.Lone)
	case r.all && with == doubled+doubled && (doubled == "'" || doubled == `"`) && p.Lone.Has(doubled[0]):
		result.Chars = result.Chars.Without(p.Lone).Union(charset.Of(doubled))
		escaping.Doubled = escaping.Doubled.Union(charset.Of(doubled))
	case r.all && with == "`"+matchMark:
		if p.Lone.Has('`') {
			escaping.Backticked = charset.Set{}
		}
		escaping.Backticked = escaping.Backticked.Union(p.Lone)
	case r.all && with == `\`+matchMark:
		if p.Lone.Has('\\') {
			// Backslashes that earlier steps added are doubled, and escape nothing any more.
			escaping = command.Escaping{}
		}
		escaping.Backslashed = escaping.Backslashed.Union(p.Lone)
	default:
		added := charset.Of(strings.ReplaceAll(with, matchMark, ""))
		if r.all && !strings.Contains(with, matchMark) {
			result.Chars = result.Chars.Without(p.Lone)
		}
		result.Chars = result.Chars.Union(added)
		// Spelling a line break as \n leaves the earlier escapes whole.
		spelled := len(with) == 2 && with[0] == '\\' && charset.Alnum.Has(with[1]) && !escaping.SingleQuotes
		if p.Alphabet.Overlaps(charset.Of(`'\`)) || !spelled && added.Overlaps(charset.Of(`'\`)) {
			escaping = command.Escaping{}
		}
		if paired := escaping.Doubled.Union(escaping.Backticked).Union(charset.Of("`")); added.Overlaps(paired) || !r.all && p.Alphabet.Overlaps(paired) {
			escaping.Doubled, escaping.Backticked = charset.Set{}, charset.Set{}
		}
		keepsStart := with != "" && with[0] != '-' && !strings.HasPrefix(with, matchMark)
		result.NoDash = h.NoDash && keepsStart || p.Unmatched.NoDash && (keepsStart || p.StripsDashes && with == "")
	}
	result.Escaping = domain.Escaped(escaping)
	return m.Mark(result, r.pos, note)
}
