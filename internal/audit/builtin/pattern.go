package builtin

import (
	"regexp"
	"strings"

	"github.com/mcp-shellguard/shellguard/internal/audit/charset"
	"github.com/mcp-shellguard/shellguard/internal/audit/compare"
	"github.com/mcp-shellguard/shellguard/internal/audit/domain"
	"github.com/mcp-shellguard/shellguard/internal/audit/ir"
	"github.com/mcp-shellguard/shellguard/internal/audit/model"
	"github.com/mcp-shellguard/shellguard/internal/audit/regex"
)

func (m *Machine) pattern(source regex.Source) *regex.Pattern {
	if m.patterns[source] == nil {
		m.patterns[source] = regex.Analyse(source)
	}
	return m.patterns[source]
}

// sourceOf gives the regular expression that v is, if it is one or a string.
func (m *Machine) sourceOf(v domain.Value) (source regex.Source, known bool) {
	c, ok := domain.Filter(v, domain.NotNull).(*domain.Const)
	if !ok {
		// A constant that some other function might replace is still the one that is meant.
		if c, ok = domain.First[*domain.Const](v); !ok || c.Kind != ir.Regexp || len(domain.Alts(v)) > 2 {
			return source, false
		}
	}
	source = regex.Source{Text: c.Text, LooseDollar: m.Library.LooseDollar}
	if c.Kind == ir.Regexp {
		source.Flags, source.Text, _ = strings.Cut(c.Text, "/")
	}
	return source, c.Kind == ir.Regexp || c.Kind == ir.String
}

// patternOf gives the pattern that v is, or nil.
func (m *Machine) patternOf(v domain.Value, anchors model.Anchors) *regex.Pattern {
	source, known := m.sourceOf(v)
	if !known {
		return nil
	}
	source.AtStart, source.AtEnd = anchors != model.Anywhere, anchors == model.Whole
	return m.pattern(source)
}

func (m *Machine) literalPattern(text string) *regex.Pattern {
	return m.pattern(regex.Source{Text: regexp.QuoteMeta(text)})
}

func constraintOf(b regex.Bounds) domain.Constraint {
	return domain.Constraint{Chars: b.Chars, NoDash: b.NoDash, DashAfterSpace: b.DashAfterSpace}
}

// Matched gives what holds of a string in which a regular expression is found. With strict, one that
// is given as a string isn't run by the language's own engine.
func (m *Machine) Matched(expression domain.Value, strict bool) domain.Constraint {
	source, known := m.sourceOf(expression)
	if !known {
		return domain.Unconstrained
	}
	source.LooseDollar = source.LooseDollar && (!strict || !domain.Some(expression, domain.IsNamed))
	return constraintOf(m.pattern(source).Matched)
}

// Admitted gives what holds of a string that a row's pattern matches. Without one, that is a number.
func (m *Machine) Admitted(pattern string) domain.Constraint {
	if pattern == "" {
		return domain.Constraint{Only: domain.AnyNumber}
	}
	return constraintOf(m.pattern(regex.Source{Text: pattern, AtStart: true, AtEnd: true}).Matched)
}

func isRegexp(v domain.Value) bool {
	c, ok := domain.First[*domain.Const](v)
	return ok && c.Kind == ir.Regexp
}

// search is one application of a pattern, which is nil where it isn't known.
type search struct {
	pattern *regex.Pattern
	text    domain.Value
	stack   *domain.Activation
}

// search applies the pattern among the subject and the argument to the other.
func (m *Machine) search(c *domain.Call) (domain.Condition, search) {
	expression, text := c.This, m.Arg(c, 0)
	if domain.Tainted(expression) || isRegexp(text) {
		expression, text = text, expression
	}
	p := m.patternOf(expression, c.Row.Anchors)
	s := search{p, text, m.Stack}
	if domain.Tainted(text) {
		m.searches = append(m.searches[max(len(m.searches)-domain.MaxAlternatives, 0):], s)
	}
	if p == nil {
		return domain.EitherWay, s
	}
	if constant, ok := domain.StringOf(text); ok && p.Compiled() != nil {
		m.Steps += len(constant) / 16
		return domain.Decided(p.Compiled().MatchString(constant)), s
	}
	matched := constraintOf(p.Matched)
	if h, ok := text.(*domain.Taint); ok && h.Source.IsLetter() {
		matched = domain.Constraint{Chars: p.Alphabet}
	}
	return domain.Condition{CanPass: true, CanFail: true, Pass: domain.Constrain(text, matched), Fail: domain.Constrain(text, constraintOf(p.Unmatched))}, s
}

// part gives some part of the text that keeps to an alphabet.
func (m *Machine) part(text domain.Value, alphabet charset.Set) domain.Value {
	piece := domain.OrUnknown(m.Substring(text))
	return domain.Constrain(piece, domain.Constraint{Chars: alphabet}).Narrow(piece)
}

// groups gives the match and each of its groups, as a list's parts.
func (m *Machine) groups(s search) []domain.Value {
	if s.pattern == nil || s.pattern.Groups == nil {
		return []domain.Value{&domain.Repeat{Value: m.part(s.text, charset.All)}}
	}
	groups := make([]domain.Value, len(s.pattern.Groups))
	for i, alphabet := range s.pattern.Groups {
		groups[i] = domain.Join(m.part(s.text, alphabet), domain.Undefined)
	}
	return groups
}

func (m *Machine) match(c *domain.Call) domain.Value {
	v, s := m.search(c)
	if _, isPattern := domain.First[*domain.Const](c.This); s.pattern == nil && !isPattern && !domain.Tainted(c.This) && c.Name == "exec" {
		// Not a regular expression that we know of: as likely a database.
		return m.CallUnknown(nil, c)
	}
	if s.pattern != nil && s.pattern.Global && c.Name != "exec" {
		return v.Choose(m.newMatch([]domain.Value{&domain.Repeat{Value: m.part(s.text, s.pattern.Alphabet)}}, nil), domain.Null)
	}
	return v.Choose(m.newMatch(m.groups(s), s.pattern), domain.Null)
}

// newMatch gives a match, with the names that p, which may be nil, has for its groups.
func (m *Machine) newMatch(groups []domain.Value, p *regex.Pattern) *domain.Object {
	found := m.NewList(groups)
	found.Match = true
	for i := 0; p != nil && i < len(p.Names); i++ {
		if p.Names[i] != "" {
			m.SetField(found, p.Names[i], groups[i], true)
			m.SetField(found, "groups", found, true)
		}
	}
	return found
}

// lastMatch gives a group of any search that the running function made, or else of the latest.
func (m *Machine) lastMatch(c *domain.Call) domain.Value {
	var found domain.Value
	for i, s := range m.searches {
		if s.stack == m.Stack || i == len(m.searches)-1 && s.stack.Caller == m.Stack {
			if group, known := compare.NumberOf(c.This); known {
				found = domain.Join(found, m.ElementAt(m.groups(s), group))
			} else {
				found = domain.Join(found, m.Substring(s.text))
			}
		}
	}
	return domain.OrUnknown(found)
}
