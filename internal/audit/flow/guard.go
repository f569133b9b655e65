package flow

import (
	"cmp"
	"strings"

	"github.com/mcp-shellguard/shellguard/internal/audit/charset"
)

// limits is what input can still be.
type limits struct {
	chars  charset.Set
	noDash bool
	// dashAfterSpace is set where noDash wouldn't survive trimming.
	dashAfterSpace bool
	// firstWord, if set, holds the constants that it begins with, before a space.
	firstWord value
	// only, if set, holds all that it can be, none of which is input.
	only value
}

var (
	unlimited   = limits{chars: charset.All}
	withoutDash = limits{chars: charset.All, noDash: true}
)

func (l limits) and(other limits) limits {
	if other.only != nil {
		return other
	}
	if l.only != nil {
		return l
	}
	firm := l.noDash && !l.dashAfterSpace || other.noDash && !other.dashAfterSpace
	noDash := l.noDash || other.noDash
	return limits{chars: l.chars.Intersect(other.chars), noDash: noDash, dashAfterSpace: noDash && !firm, firstWord: cmp.Or(l.firstWord, other.firstWord)}
}

func (l *limits) or(other *limits) *limits {
	switch {
	case l.only != nil && other.only != nil:
		return &limits{only: join(l.only, other.only)}
	case *l == *other:
		return l
	case l.only != nil:
		return other.or(l)
	case other.only != nil:
		// Constants are no input. But those of one letter may be what a loop allows in a longer string.
		letters, _ := lettersOf(other.only)
		return &limits{chars: l.chars.Union(letters), noDash: l.noDash, dashAfterSpace: l.dashAfterSpace}
	}
	either := &limits{chars: l.chars.Union(other.chars), noDash: l.dashless() && other.dashless(), dashAfterSpace: l.dashAfterSpace || other.dashAfterSpace}
	if l.firstWord != nil && other.firstWord != nil {
		either.firstWord = join(l.firstWord, other.firstWord)
	}
	return either
}

// lettersOf gives the constants of one character that v may be, and whether it can be nothing else.
func lettersOf(v value) (letters charset.Set, all bool) {
	all = true
	for _, a := range alts(v) {
		if text, _ := stringOf(a.value); len(text) == 1 {
			letters = letters.Union(charset.Of(text))
		} else {
			all = false
		}
	}
	return letters, all
}

func (l *limits) dashless() bool { return l.noDash || !l.chars.Has('-') }

// fact says that the source with this cell keeps to limits.
type fact struct {
	cell   *cell
	limits *limits
}

// guard is facts that hold together.
type guard []fact

func (g guard) on(c *cell) *limits {
	for _, f := range g {
		if f.cell == c {
			return f.limits
		}
	}
	return nil
}

func (g guard) and(other guard) guard {
	if len(g) == 0 {
		return other
	}
	if len(other) == 0 {
		return g
	}
	both := make(guard, 0, len(g)+len(other))
	for _, f := range g {
		if l := other.on(f.cell); l != nil {
			met := l.and(*f.limits)
			f.limits = &met
		}
		both = append(both, f)
	}
	for _, f := range other {
		if g.on(f.cell) == nil && len(both) < maxGuardSize {
			both = append(both, f)
		}
	}
	return both
}

func (g guard) or(other guard) guard {
	var either guard
	for _, f := range g {
		if l := other.on(f.cell); l != nil {
			either = append(either, fact{f.cell, f.limits.or(l)})
		}
	}
	return either
}

// narrow gives v as it is where g holds.
func (g guard) narrow(v value) value {
	return mapAlts(v, func(v value) value {
		if h, ok := v.(*hole); ok {
			if l := g.on(&h.source.checked); l != nil {
				return h.within(*l)
			}
		}
		return v
	})
}

func (m *machine) assume(g guard) {
	for _, f := range g {
		l := f.limits
		if old, ok := f.cell.value.(*limits); ok {
			met := old.and(*l)
			if met == *old {
				continue
			}
			l = &met
		}
		m.store(f.cell, l)
	}
}

// limit gives the facts that follow where the string v keeps to l.
func limit(v value, l limits) guard {
	if !tainted(v) || l == unlimited {
		return nil
	}
	return limitInput(v, l)
}

// limitInput is apart from limit so that only a call with input allocates l.
func limitInput(v value, l limits) guard {
	var g guard
	switch v := v.(type) {
	case *hole:
		l.dashAfterSpace = l.dashAfterSpace && !v.trimmed
		g = guard{{&v.source.checked, &l}}
		// What holds for every piece of a string bounds the whole.
		if origin := v.source.whole; origin != nil && l.only == nil {
			g = g.and(limit(origin.whole, limits{chars: l.chars.Union(charset.Of(cmp.Or(origin.separator, " \t\n")))}))
		}
		// A URL with a scheme begins with a letter.
		if s := v.source; l.only != nil && strings.EqualFold(s.key, "scheme") && every(l.only, isWord) {
			g = append(g, fact{&s.parent.checked, &withoutDash})
		}
	case *union:
		for _, a := range v.alts {
			g = g.and(limit(a.value, l))
		}
	case *choice:
		for _, option := range v.options {
			g = g.and(limit(option, l))
		}
	case *sequence:
		if l.only != nil {
			l.only = anyConst
		}
		for _, part := range v.parts {
			g = g.and(limit(part, l))
			l.noDash, l.firstWord = false, nil
		}
	}
	return g
}

func isWord(v value) bool {
	text, _ := stringOf(v)
	return text != ""
}
