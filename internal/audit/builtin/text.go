package builtin

import (
	"strings"

	"github.com/mcp-shellguard/shellguard/internal/audit/charset"
	"github.com/mcp-shellguard/shellguard/internal/audit/domain"
	"github.com/mcp-shellguard/shellguard/internal/audit/ir"
	"github.com/mcp-shellguard/shellguard/internal/audit/model"
)

func textBuiltins() map[model.Builtin]builtin {
	return map[model.Builtin]builtin{
		model.ToText:    (*Machine).toTextOrEncoded,
		model.SameText:  (*Machine).sameText,
		model.Substring: func(m *Machine, c *domain.Call) domain.Value { return m.Substring(c.This) },
		model.TrimStart: func(m *Machine, c *domain.Call) domain.Value {
			rest := m.Substring(c.This)
			if letters, _ := domain.StringOf(m.Arg(c, 0)); strings.Contains(letters, "-") && !strings.HasSuffix(strings.ToLower(c.Name), "prefix") {
				return domain.Constrain(rest, domain.WithoutDash).Narrow(rest)
			}
			return rest
		},
		model.Parse: func(m *Machine, c *domain.Call) domain.Value {
			m.Assume(domain.Constrain(c.This, m.checkedConstraint(c.Text)))
			return m.Refresh(c.This)
		},
		model.Replace:    func(m *Machine, c *domain.Call) domain.Value { return m.replace(c, false) },
		model.ReplaceAll: func(m *Machine, c *domain.Call) domain.Value { return m.replace(c, true) },
		model.Split:      (*Machine).split,
		model.ShellSplit: func(m *Machine, c *domain.Call) domain.Value {
			return m.NewList(m.SplitWords(c.This, domain.WhiteSpace, true))
		},
		model.ShellQuote: func(m *Machine, c *domain.Call) domain.Value { return m.ShellQuote(c.This) },
		model.Recode:     func(m *Machine, c *domain.Call) domain.Value { return m.recode(c.This, m.pattern("/"+c.Text).alphabet) },
		model.Check: func(m *Machine, c *domain.Call) domain.Value {
			return m.check(c).Value()
		},
		model.CheckNot: func(m *Machine, c *domain.Call) domain.Value {
			return m.check(c).Not().Value()
		},
		model.Test:        func(m *Machine, c *domain.Call) domain.Value { v, _, _ := m.search(c); return v.Value() },
		model.Match:       (*Machine).match,
		model.StartsWith:  func(m *Machine, c *domain.Call) domain.Value { return m.startsWith(c.This, m.Arg(c, 0)).Value() },
		model.PathJoin:    func(m *Machine, c *domain.Call) domain.Value { return m.joinPath(c.Args) },
		model.PathResolve: (*Machine).resolvePath,
		model.ParseURL:    (*Machine).parseURL,
		model.ContainsAny: func(m *Machine, c *domain.Call) domain.Value {
			letters, _ := domain.StringOf(m.Arg(c, 0))
			return domain.PassesIf(domain.Constrain(c.This, domain.Constraint{Chars: charset.All.Without(charset.Of(letters))})).Not().Value()
		},
	}
}

func (m *Machine) check(c *domain.Call) domain.Condition {
	return domain.Test(c.This, func(v domain.Value) domain.Condition {
		if v == domain.NotANumber {
			return domain.Decided(false)
		}
		return domain.PassesIf(domain.Constrain(v, m.checkedConstraint(c.Text)))
	})
}

// checkedConstraint gives the limits that a pattern in a table stands for; none stands for a number.
func (m *Machine) checkedConstraint(pattern string) domain.Constraint {
	if pattern == "" {
		return domain.Constraint{Only: domain.AnyNumber}
	}
	return m.pattern("/" + pattern).matched
}

var encodings = map[string]charset.Set{
	"base64":    charset.Alnum.Union(charset.Of("+/=")),
	"base64url": charset.Alnum.Union(charset.Of("-_")),
	"hex":       charset.Digits.Union(charset.Range('a', 'f')),
}

func (m *Machine) toTextOrEncoded(c *domain.Call) domain.Value {
	name, _ := domain.StringOf(m.Arg(c, 0))
	if alphabet, ok := encodings[name]; ok {
		return m.recode(c.This, alphabet)
	}
	if c.Text == "builder" && domain.IsList(c.This) {
		return m.JoinItems(m.ItemsOf(c.This), domain.EmptyText)
	}
	return m.ToText(c.This)
}

// recode gives v in an encoding with the given alphabet.
func (m *Machine) recode(v domain.Value, alphabet charset.Set) domain.Value {
	var u domain.UnionBuilder
	for _, h := range m.TaintsIn(v) {
		if h, ok := m.RefreshTaint(h).(*domain.Taint); ok {
			u.Add(m.Derive(h, domain.Constraint{Chars: alphabet, NoDash: h.NoDash}), nil)
		}
	}
	if len(u.Alts) == 0 && !domain.Dynamic(v) {
		return domain.AnyConst
	}
	return domain.OrUnknown(u.Value())
}

func (m *Machine) sameText(c *domain.Call) domain.Value {
	change := map[string]func(string) string{"lower": strings.ToLower, "upper": strings.ToUpper, "trim": strings.TrimSpace}[c.Text]
	return domain.Map(c.This, func(v domain.Value) domain.Value {
		if text, ok := domain.StringOf(v); ok && change != nil {
			return domain.Str(change(text))
		}
		if !domain.IsTextual(v) {
			return domain.OrUnknown(m.PassOn(v))
		}
		if h, ok := m.Refresh(v).(*domain.Taint); ok && c.Text == "trim" {
			trimmed := *h
			if h.DashAfterSpace && h.Chars.Has(' ') {
				trimmed = *m.Derive(h, domain.Constraint{Chars: h.Chars})
			}
			trimmed.Trimmed = true
			return &trimmed
		}
		return v
	})
}

// Substring gives some part of the string v.
func (m *Machine) Substring(v domain.Value) domain.Value {
	return domain.Map(v, func(v domain.Value) domain.Value {
		if s, ok := v.(*domain.Sequence); ok && domain.Tainted(s) {
			return m.PassOn(s)
		}
		switch v := m.Refresh(v).(type) {
		case *domain.Taint:
			return m.Derive(v, domain.Constraint{Chars: v.Chars})
		case *domain.Object:
			return domain.OrUnknown(m.PassOn(v))
		}
		if domain.Dynamic(v) {
			return domain.Unknown
		}
		return domain.AnyConst
	})
}

func (m *Machine) ShellQuote(v domain.Value) domain.Value {
	return domain.Map(v, func(v domain.Value) domain.Value {
		if domain.IsList(v) {
			return m.JoinItems(domain.MapElements(m.ItemsOf(v), func(word domain.Value) domain.Value { return m.quoteWord(m.ToText(word)) }), domain.Str(" "))
		}
		return m.quoteWord(m.ToText(v))
	})
}

func (m *Machine) quoteWord(v domain.Value) domain.Value {
	return domain.OrUnknown(m.MapText(v, func(v domain.Value) domain.Value {
		switch v := v.(type) {
		case *domain.Taint:
			quoted := m.Derive(v, v.Constraint)
			quoted.Escaping = v.Escaping
			quoted.Escaping.Word = true
			return quoted
		case *domain.Const:
			if charset.Of(v.Text).Without(charset.Alnum.Union(charset.Of("@%+=:,./-_"))) != (charset.Set{}) {
				return domain.Str("'" + strings.ReplaceAll(v.Text, "'", `'\''`) + "'")
			}
		}
		return v
	}))
}

// search applies the pattern among the subject and the argument to the other.
func (m *Machine) search(c *domain.Call) (domain.Condition, *pattern, domain.Value) {
	expression, text := c.This, m.Arg(c, 0)
	if constant, ok := domain.First[*domain.Const](text); domain.Tainted(expression) || ok && constant.Kind == ir.Regexp {
		expression, text = text, expression
	}
	p := m.patternOf(expression, c.Text)
	if p == nil {
		return domain.EitherWay, nil, text
	}
	if constant, ok := domain.StringOf(text); ok && p.compiled() != nil {
		m.Steps += len(constant) / 16
		return domain.Decided(p.compiled().MatchString(constant)), p, text
	}
	if h, ok := text.(*domain.Taint); ok && h.Source.IsLetter() {
		return domain.Condition{true, true, domain.Constrain(text, domain.Constraint{Chars: p.alphabet}), domain.Constrain(text, p.unmatched)}, p, text
	}
	return domain.Condition{true, true, domain.Constrain(text, p.matched), domain.Constrain(text, p.unmatched)}, p, text
}

func (m *Machine) match(c *domain.Call) domain.Value {
	v, p, text := m.search(c)
	if _, isPattern := domain.First[*domain.Const](c.This); p == nil && !isPattern && !domain.Tainted(c.This) && c.Name == "exec" {
		// Not a regular expression that we know of: as likely a database.
		return m.CallUnknown(nil, c)
	}
	part := func(alphabet charset.Set) domain.Value {
		piece := domain.OrUnknown(m.Substring(text))
		return domain.Constrain(piece, domain.Constraint{Chars: alphabet}).Narrow(piece)
	}
	switch {
	case p == nil || p.groups == nil:
		return v.Choose(m.newMatch([]domain.Value{&domain.Repeat{Value: part(charset.All)}}), domain.Null)
	case p.global && c.Name != "exec":
		return v.Choose(m.newMatch([]domain.Value{&domain.Repeat{Value: part(p.alphabet)}}), domain.Null)
	}
	groups := make([]domain.Value, len(p.groups))
	for i, alphabet := range p.groups {
		groups[i] = domain.Join(part(alphabet), domain.Undefined)
	}
	found := m.newMatch(groups)
	for i, name := range p.names {
		if name != "" {
			m.SetField(found, name, groups[i], true)
			m.SetField(found, "groups", found, true)
		}
	}
	return v.Choose(found, domain.Null)
}

func (m *Machine) newMatch(groups []domain.Value) *domain.Object {
	found := m.NewList(groups)
	found.Match = true
	return found
}

func (m *Machine) startsWith(text, prefixes domain.Value) domain.Condition {
	if domain.Some(prefixes, domain.IsList) {
		prefixes = domain.AnyElement(m.ItemsOf(prefixes))
	}
	if whole, ok := domain.StringOf(text); ok {
		if prefix, ok := domain.StringOf(prefixes); ok {
			return domain.Decided(strings.HasPrefix(whole, prefix))
		}
	}
	if s, ok := text.(*domain.Sequence); ok {
		head, _ := domain.StringOf(s.Parts[0])
		if prefix, ok := domain.StringOf(prefixes); ok && (len(head) >= len(prefix) || !strings.HasPrefix(prefix, head)) {
			return domain.Decided(strings.HasPrefix(head, prefix))
		}
	}
	v, noDash := domain.EitherWay, domain.Constrain(text, domain.WithoutDash)
	if domain.Some(prefixes, func(v domain.Value) bool { return domain.Same(v, domain.Str("-")) }) {
		v.Fail = domain.Constrain(text, domain.Constraint{Chars: charset.All, NoDash: true, DashAfterSpace: true})
	}
	if domain.Every(prefixes, func(v domain.Value) bool {
		prefix, ok := domain.StringOf(domain.PartsOf(v)[0])
		return ok && prefix != "" && prefix[0] != '-' || !ok && !domain.Tainted(v)
	}) {
		v.Pass = noDash.And(firstWordIs(text, prefixes))
	}
	return v
}

// firstWordIs gives what follows where each of its possible prefixes holds a whole word.
func firstWordIs(text, prefixes domain.Value) domain.Facts {
	first := domain.Map(prefixes, func(v domain.Value) domain.Value {
		prefix, _ := domain.StringOf(v)
		word, _, whole := strings.Cut(prefix, " ")
		if !whole {
			return domain.EmptyText
		}
		return domain.Str(word)
	})
	if domain.Every(first, domain.IsWord) {
		return domain.Constrain(text, domain.Constraint{Chars: charset.All, FirstWord: first})
	}
	return nil
}

func (m *Machine) joinPath(parts []domain.Value) domain.Value {
	// Joining drops a leading ".", which then hides no dash.
	if len(parts) > 1 && domain.Same(parts[0], domain.Str(".")) {
		parts = parts[1:]
	}
	return m.JoinItems(parts, domain.Str("/"))
}

func (m *Machine) resolvePath(c *domain.Call) domain.Value {
	parts := c.Args
	if len(parts) == 0 {
		parts = []domain.Value{c.This}
	}
	path := m.JoinItems(parts, domain.Str("/"))
	if !domain.Tainted(path) {
		return path
	}
	if h, ok := m.Refresh(path).(*domain.Taint); ok {
		return m.Mark(m.Derive(h, domain.Constraint{Chars: h.Chars.Union(charset.Of("/")), NoDash: true}), c.Pos(), "made an absolute path")
	}
	return domain.NewText([]domain.Value{domain.Str("/"), path})
}

func (m *Machine) parseURL(c *domain.Call) domain.Value {
	if len(c.Args) == 0 {
		m.Assume(domain.Constrain(c.This, domain.WithoutDash))
	}
	return domain.OrUnknown(domain.Map(m.PassOn(c.This), func(v domain.Value) domain.Value {
		return v.(*domain.Taint).Within(domain.WithoutDash)
	}))
}
