package builtin

import (
	"strings"

	"github.com/mcp-shellguard/shellguard/internal/audit/charset"
	"github.com/mcp-shellguard/shellguard/internal/audit/domain"
	"github.com/mcp-shellguard/shellguard/internal/audit/model"
)

func textBuiltins() map[model.Builtin]builtin {
	replaces := func(how replacement) builtin {
		return func(m *Machine, c *domain.Call) domain.Value { return m.replace(c, how) }
	}
	changes := func(change func(string) string) builtin {
		return func(m *Machine, c *domain.Call) domain.Value { return m.sameText(c.This, change) }
	}
	return map[model.Builtin]builtin{
		model.ToText: (*Machine).toTextOrEncoded,
		model.BuiltText: func(m *Machine, c *domain.Call) domain.Value {
			if domain.IsList(c.This) {
				return m.JoinItems(m.ItemsOf(c.This), domain.EmptyText)
			}
			return m.ToText(c.This)
		},
		model.SameText: changes(nil),
		model.Lower:    changes(strings.ToLower),
		model.Upper:    changes(strings.ToUpper),
		model.Pad: func(m *Machine, c *domain.Call) domain.Value {
			filler := m.PassOn(c.Args...)
			return domain.NewText([]domain.Value{filler, m.sameText(c.This, nil), filler})
		},
		model.Trim: func(m *Machine, c *domain.Call) domain.Value {
			if len(c.Args) > 0 {
				return m.trimStart(c)
			}
			return m.trim(c.This)
		},
		model.TrimEnd: func(m *Machine, c *domain.Call) domain.Value {
			if len(c.Args) > 0 {
				return m.sameText(c.This, nil)
			}
			return domain.Map(m.sameText(c.This, func(s string) string { return strings.TrimRight(s, " \t\r\n") }), withoutFinalNewline)
		},
		model.TrimStart: (*Machine).trimStart,
		model.Substring: func(m *Machine, c *domain.Call) domain.Value { return m.Substring(c.This) },
		model.Parse: func(m *Machine, c *domain.Call) domain.Value {
			if m.Assume(domain.Constrain(c.This, m.Admitted(c.Row.Pattern))); c.Row.Result != "" {
				return m.recode(c.This, m.Admitted(c.Row.Result), false)
			}
			return m.Refresh(c.This)
		},
		model.Replace:       replaces(replacement{}),
		model.ReplaceAll:    replaces(replacement{all: true}),
		model.Substitute:    replaces(replacement{substitutes: true}),
		model.SubstituteAll: replaces(replacement{substitutes: true, all: true}),
		model.Split:         (*Machine).split,
		model.ShellSplit: func(m *Machine, c *domain.Call) domain.Value {
			return m.NewList(m.SplitWords(c.This, domain.WhiteSpace, true))
		},
		model.ShellQuote: func(m *Machine, c *domain.Call) domain.Value { return m.ShellQuote(c.This) },
		model.Recode:     (*Machine).encodeAsRow,
		model.Unescape:   func(m *Machine, c *domain.Call) domain.Value { return m.recode(c.This, domain.Unconstrained, false) },
		model.Check:      func(m *Machine, c *domain.Call) domain.Value { return m.check(c).Value() },
		model.CheckNot:   func(m *Machine, c *domain.Call) domain.Value { return m.check(c).Not().Value() },
		model.Test: func(m *Machine, c *domain.Call) domain.Value {
			v, _ := m.search(c)
			return v.Value()
		},
		model.Match:       (*Machine).match,
		model.LastMatch:   (*Machine).lastMatch,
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
		return domain.PassesIf(domain.Constrain(v, m.Admitted(c.Row.Pattern)))
	})
}

var encodings = map[string]charset.Set{
	"base64":    charset.Alnum.Union(charset.Of("+/=")),
	"base64url": charset.Alnum.Union(charset.Of("-_")),
	"hex":       charset.Digits.Union(charset.Range('a', 'f')),
}

func (m *Machine) toTextOrEncoded(c *domain.Call) domain.Value {
	name, _ := domain.StringOf(m.Arg(c, 0))
	if alphabet, ok := encodings[name]; ok {
		return m.recode(c.This, domain.Constraint{Chars: alphabet}, false)
	}
	return m.ToText(c.This)
}

// recode gives v in an encoding. With keepsStart, that begins with a dash only where v does.
func (m *Machine) recode(v domain.Value, encoded domain.Constraint, keepsStart bool) domain.Value {
	var u domain.UnionBuilder
	for _, h := range m.TaintsIn(v) {
		if h, ok := m.RefreshTaint(h).(*domain.Taint); ok {
			u.Add(m.Derive(h, domain.Constraint{Chars: encoded.Chars, NoDash: encoded.NoDash || keepsStart && h.NoDash}), nil)
		}
	}
	if len(u.Alts) == 0 && !domain.Dynamic(v) {
		return domain.AnyConst
	}
	return domain.OrUnknown(u.Value())
}

func (m *Machine) encodeAsRow(c *domain.Call) domain.Value {
	encoded := m.Admitted(c.Row.Result)
	if c.Row.Keeps > 0 {
		for _, a := range domain.Alts(domain.Filter(m.Arg(c, c.Row.Keeps-1), domain.NotNull)) {
			if kept, known := domain.StringOf(a.Value); known {
				encoded.Chars = encoded.Chars.Union(charset.Of(kept))
			} else {
				encoded.Chars = charset.All
			}
		}
	}
	return m.recode(c.This, encoded, c.Row.KeepsStart)
}

// sameText gives v after a change that matters only to a constant, and may be nil.
func (m *Machine) sameText(v domain.Value, change func(string) string) domain.Value {
	return domain.Map(v, func(v domain.Value) domain.Value {
		if text, ok := domain.StringOf(v); ok && change != nil {
			return domain.Str(change(text))
		}
		if !domain.IsTextual(v) {
			return domain.OrUnknown(m.PassOn(v))
		}
		return m.Refresh(v)
	})
}

func withoutFinalNewline(v domain.Value) domain.Value {
	if h, ok := v.(*domain.Taint); ok && !h.Chars.Has('\n') {
		return h.Within(domain.Constraint{Chars: h.Chars.Without(charset.FinalNewline)})
	}
	return v
}

func (m *Machine) trim(v domain.Value) domain.Value {
	return domain.Map(m.sameText(v, strings.TrimSpace), func(v domain.Value) domain.Value {
		h, ok := withoutFinalNewline(v).(*domain.Taint)
		if !ok {
			return v
		}
		trimmed := *h
		if h.DashAfterSpace && h.Chars.Overlaps(charset.Space) {
			trimmed = *m.Derive(h, domain.Constraint{Chars: h.Chars})
		}
		trimmed.Trimmed = true
		return &trimmed
	})
}

func (m *Machine) trimStart(c *domain.Call) domain.Value {
	rest := m.Substring(c.This)
	if letters, _ := domain.StringOf(m.Arg(c, 0)); strings.Contains(letters, "-") {
		return domain.Constrain(rest, domain.WithoutDash).Narrow(rest)
	}
	return rest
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

// ShellQuote gives v as one POSIX word, or a list as one for each element.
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
			escaping := v.Escaping.Value()
			escaping.Word = true
			quoted.Escaping = domain.Escaped(escaping)
			return quoted
		case *domain.Const:
			if charset.Of(v.Text).Without(charset.Alnum.Union(charset.Of("@%+=:,./-_"))) != (charset.Set{}) {
				return domain.Str("'" + strings.ReplaceAll(v.Text, "'", `'\''`) + "'")
			}
		}
		return v
	}))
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
