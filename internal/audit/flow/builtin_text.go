package flow

import (
	"strings"

	"github.com/mcp-shellguard/shellguard/internal/audit/charset"
	"github.com/mcp-shellguard/shellguard/internal/audit/ir"
	"github.com/mcp-shellguard/shellguard/internal/audit/model"
)

func textBuiltins() map[model.Builtin]builtin {
	return map[model.Builtin]builtin{
		model.ToText:    (*machine).toTextOrEncoded,
		model.SameText:  (*machine).sameText,
		model.Substring: func(m *machine, c *call) value { return m.substring(c.this) },
		model.TrimStart: func(m *machine, c *call) value {
			rest := m.substring(c.this)
			if letters, _ := stringOf(m.arg(c, 0)); strings.Contains(letters, "-") && !strings.HasSuffix(strings.ToLower(c.name), "prefix") {
				return limit(rest, withoutDash).narrow(rest)
			}
			return rest
		},
		model.Parse: func(m *machine, c *call) value {
			m.assume(limit(c.this, m.checkedLimits(c.text)))
			return m.refresh(c.this)
		},
		model.Replace:    func(m *machine, c *call) value { return m.replace(c, false) },
		model.ReplaceAll: func(m *machine, c *call) value { return m.replace(c, true) },
		model.Split:      (*machine).split,
		model.ShellSplit: func(m *machine, c *call) value { return m.newList(m.splitWords(c.this, whiteSpace, true)) },
		model.ShellQuote: func(m *machine, c *call) value { return m.shellQuote(c.this) },
		model.Recode:     func(m *machine, c *call) value { return m.recode(c.this, m.pattern("/"+c.text).alphabet) },
		model.Check: func(m *machine, c *call) value {
			return m.check(c).value()
		},
		model.CheckNot: func(m *machine, c *call) value {
			return m.check(c).not().value()
		},
		model.Test:        func(m *machine, c *call) value { v, _, _ := m.search(c); return v.value() },
		model.Match:       (*machine).match,
		model.StartsWith:  func(m *machine, c *call) value { return m.startsWith(c.this, m.arg(c, 0)).value() },
		model.PathJoin:    func(m *machine, c *call) value { return m.joinPath(c.args) },
		model.PathResolve: (*machine).resolvePath,
		model.ParseURL:    (*machine).parseURL,
		model.ContainsAny: func(m *machine, c *call) value {
			letters, _ := stringOf(m.arg(c, 0))
			return passesIf(limit(c.this, limits{chars: charset.All.Without(charset.Of(letters))})).not().value()
		},
	}
}

func (m *machine) check(c *call) verdict {
	return judge(c.this, func(v value) verdict {
		if v == notANumber {
			return decided(false)
		}
		return passesIf(limit(v, m.checkedLimits(c.text)))
	})
}

// checkedLimits gives the limits that a pattern in a table stands for; none stands for a number.
func (m *machine) checkedLimits(pattern string) limits {
	if pattern == "" {
		return limits{only: anyNumber}
	}
	return m.pattern("/" + pattern).matched
}

var encodings = map[string]charset.Set{
	"base64":    charset.Alnum.Union(charset.Of("+/=")),
	"base64url": charset.Alnum.Union(charset.Of("-_")),
	"hex":       charset.Digits.Union(charset.Range('a', 'f')),
}

func (m *machine) toTextOrEncoded(c *call) value {
	name, _ := stringOf(m.arg(c, 0))
	if alphabet, ok := encodings[name]; ok {
		return m.recode(c.this, alphabet)
	}
	if c.text == "builder" && isList(c.this) {
		return m.joinItems(m.itemsOf(c.this), emptyText)
	}
	return m.toText(c.this)
}

// recode gives v in an encoding with the given alphabet.
func (m *machine) recode(v value, alphabet charset.Set) value {
	var u unionBuilder
	for _, h := range holesIn(v) {
		if h, ok := m.refreshHole(h).(*hole); ok {
			u.add(m.derive(h, limits{chars: alphabet, noDash: h.noDash}), nil)
		}
	}
	if len(u.alts) == 0 && !dynamic(v) {
		return anyConst
	}
	return orUnknown(u.value())
}

func (m *machine) sameText(c *call) value {
	change := map[string]func(string) string{"lower": strings.ToLower, "upper": strings.ToUpper, "trim": strings.TrimSpace}[c.text]
	return mapAlts(c.this, func(v value) value {
		if text, ok := stringOf(v); ok && change != nil {
			return ir.Str(change(text))
		}
		if !isTextual(v) {
			return orUnknown(m.passOn(v))
		}
		if h, ok := m.refresh(v).(*hole); ok && c.text == "trim" {
			trimmed := *h
			if h.dashAfterSpace && h.chars.Has(' ') {
				trimmed = *m.derive(h, limits{chars: h.chars})
			}
			trimmed.trimmed = true
			return &trimmed
		}
		return v
	})
}

// substring gives some part of the string v.
func (m *machine) substring(v value) value {
	return mapAlts(v, func(v value) value {
		if s, ok := v.(*sequence); ok && tainted(s) {
			return m.passOn(s)
		}
		switch v := m.refresh(v).(type) {
		case *hole:
			return m.derive(v, limits{chars: v.chars})
		case *object:
			return orUnknown(m.passOn(v))
		}
		if dynamic(v) {
			return unknown
		}
		return anyConst
	})
}

func (m *machine) shellQuote(v value) value {
	return mapAlts(v, func(v value) value {
		if isList(v) {
			return m.joinItems(mapElements(m.itemsOf(v), func(word value) value { return m.quoteWord(m.toText(word)) }), ir.Str(" "))
		}
		return m.quoteWord(m.toText(v))
	})
}

func (m *machine) quoteWord(v value) value {
	return orUnknown(m.mapText(v, func(v value) value {
		switch v := v.(type) {
		case *hole:
			quoted := m.derive(v, v.limits)
			quoted.escaping = v.escaping
			quoted.escaping.Word = true
			return quoted
		case *ir.Const:
			if charset.Of(v.Text).Without(charset.Alnum.Union(charset.Of("@%+=:,./-_"))) != (charset.Set{}) {
				return ir.Str("'" + strings.ReplaceAll(v.Text, "'", `'\''`) + "'")
			}
		}
		return v
	}))
}

// search applies the pattern among the subject and the argument to the other.
func (m *machine) search(c *call) (verdict, *pattern, value) {
	expression, text := c.this, m.arg(c, 0)
	if constant, ok := first[*ir.Const](text); tainted(expression) || ok && constant.Kind == ir.Regexp {
		expression, text = text, expression
	}
	p := m.patternOf(expression, c.text)
	if p == nil {
		return undecided, nil, text
	}
	if constant, ok := stringOf(text); ok && p.compiled() != nil {
		m.steps += len(constant) / 16
		return decided(p.compiled().MatchString(constant)), p, text
	}
	if h, ok := text.(*hole); ok && h.source.isLetter() {
		return verdict{true, true, limit(text, limits{chars: p.alphabet}), limit(text, p.unmatched)}, p, text
	}
	return verdict{true, true, limit(text, p.matched), limit(text, p.unmatched)}, p, text
}

func (m *machine) match(c *call) value {
	v, p, text := m.search(c)
	if _, isPattern := first[*ir.Const](c.this); p == nil && !isPattern && !tainted(c.this) && c.name == "exec" {
		// Not a regular expression that we know of: as likely a database.
		return m.callUnknown(nil, c)
	}
	part := func(alphabet charset.Set) value {
		piece := orUnknown(m.substring(text))
		return limit(piece, limits{chars: alphabet}).narrow(piece)
	}
	switch {
	case p == nil || p.groups == nil:
		return v.choose(m.newMatch([]value{&many{part(charset.All)}}), ir.Nil)
	case p.global && c.name != "exec":
		return v.choose(m.newMatch([]value{&many{part(p.alphabet)}}), ir.Nil)
	}
	groups := make([]value, len(p.groups))
	for i, alphabet := range p.groups {
		groups[i] = join(part(alphabet), ir.Undefined)
	}
	found := m.newMatch(groups)
	for i, name := range p.names {
		if name != "" {
			m.setField(found, name, groups[i], true)
			m.setField(found, "groups", found, true)
		}
	}
	return v.choose(found, ir.Nil)
}

func (m *machine) newMatch(groups []value) *object {
	found := m.newList(groups)
	found.match = true
	return found
}

func (m *machine) startsWith(text, prefixes value) verdict {
	if some(prefixes, isList) {
		prefixes = anyElement(m.itemsOf(prefixes))
	}
	if whole, ok := stringOf(text); ok {
		if prefix, ok := stringOf(prefixes); ok {
			return decided(strings.HasPrefix(whole, prefix))
		}
	}
	if s, ok := text.(*sequence); ok {
		head, _ := stringOf(s.parts[0])
		if prefix, ok := stringOf(prefixes); ok && (len(head) >= len(prefix) || !strings.HasPrefix(prefix, head)) {
			return decided(strings.HasPrefix(head, prefix))
		}
	}
	v, noDash := undecided, limit(text, withoutDash)
	if some(prefixes, func(v value) bool { return same(v, ir.Str("-")) }) {
		v.fail = limit(text, limits{chars: charset.All, noDash: true, dashAfterSpace: true})
	}
	if every(prefixes, func(v value) bool {
		prefix, ok := stringOf(partsOf(v)[0])
		return ok && prefix != "" && prefix[0] != '-' || !ok && !tainted(v)
	}) {
		v.pass = noDash.and(firstWordIs(text, prefixes))
	}
	return v
}

// firstWordIs gives what follows where each of its possible prefixes holds a whole word.
func firstWordIs(text, prefixes value) guard {
	first := mapAlts(prefixes, func(v value) value {
		prefix, _ := stringOf(v)
		word, _, whole := strings.Cut(prefix, " ")
		if !whole {
			return emptyText
		}
		return ir.Str(word)
	})
	if every(first, isWord) {
		return limit(text, limits{chars: charset.All, firstWord: first})
	}
	return nil
}

func (m *machine) joinPath(parts []value) value {
	// Joining drops a leading ".", which then hides no dash.
	if len(parts) > 1 && same(parts[0], ir.Str(".")) {
		parts = parts[1:]
	}
	return m.joinItems(parts, ir.Str("/"))
}

func (m *machine) resolvePath(c *call) value {
	parts := c.args
	if len(parts) == 0 {
		parts = []value{c.this}
	}
	path := m.joinItems(parts, ir.Str("/"))
	if !tainted(path) {
		return path
	}
	if h, ok := m.refresh(path).(*hole); ok {
		return m.mark(m.derive(h, limits{chars: h.chars.Union(charset.Of("/")), noDash: true}), c.pos(), "made an absolute path")
	}
	return newText([]value{ir.Str("/"), path})
}

func (m *machine) parseURL(c *call) value {
	if len(c.args) == 0 {
		m.assume(limit(c.this, withoutDash))
	}
	return orUnknown(mapAlts(m.passOn(c.this), func(v value) value {
		return v.(*hole).within(withoutDash)
	}))
}
