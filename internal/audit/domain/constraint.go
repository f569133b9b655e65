package domain

import (
	"cmp"
	"slices"

	"github.com/mcp-shellguard/shellguard/internal/audit/charset"
)

// Constraint is what input can still be.
type Constraint struct {
	Chars  charset.Set
	NoDash bool
	// DashAfterSpace is set where noDash wouldn't survive trimming.
	DashAfterSpace bool
	// FirstWord, if set, holds the constants that it begins with, before a space.
	FirstWord Value
	// Only, if set, holds all that it can be, none of which is input.
	Only Value
}

var (
	// Unconstrained admits any text.
	Unconstrained = Constraint{Chars: charset.All}
	// WithoutDash admits any text that has no leading dash.
	WithoutDash = Constraint{Chars: charset.All, NoDash: true}
)

func (l Constraint) and(other Constraint) Constraint {
	if other.Only != nil {
		return other
	}
	if l.Only != nil {
		return l
	}
	firm := l.NoDash && !l.DashAfterSpace || other.NoDash && !other.DashAfterSpace
	noDash := l.NoDash || other.NoDash
	return Constraint{Chars: l.Chars.Intersect(other.Chars), NoDash: noDash, DashAfterSpace: noDash && !firm, FirstWord: cmp.Or(l.FirstWord, other.FirstWord)}
}

func (l *Constraint) or(other *Constraint) *Constraint {
	switch {
	case l == other || *l == *other:
		return l
	case l.Only != nil && other.Only != nil:
		if either := Join(l.Only, other.Only); either != l.Only {
			return &Constraint{Only: either}
		}
		return l
	case l.Only != nil:
		return other.or(l)
	case other.Only != nil:
		// Constants are no input. But those of one letter may be what a loop allows in a longer string.
		letters, _ := lettersOf(other.Only)
		return &Constraint{Chars: l.Chars.Union(letters), NoDash: l.NoDash, DashAfterSpace: l.DashAfterSpace}
	}
	either := &Constraint{Chars: l.Chars.Union(other.Chars), NoDash: l.dashless() && other.dashless(), DashAfterSpace: l.DashAfterSpace || other.DashAfterSpace}
	if l.FirstWord != nil && other.FirstWord != nil {
		either.FirstWord = Join(l.FirstWord, other.FirstWord)
	}
	return either
}

// lettersOf gives the constants of one character that v may be, and whether it can be nothing else.
func lettersOf(v Value) (letters charset.Set, all bool) {
	all = true
	for _, a := range Alts(v) {
		if text, _ := StringOf(a.Value); len(text) == 1 {
			letters = letters.Union(charset.Of(text))
		} else {
			all = false
		}
	}
	return letters, all
}

func (l *Constraint) dashless() bool { return l.NoDash || !l.Chars.Has('-') }

// Fact says that the source with this cell keeps to a constraint.
type Fact struct {
	Cell       *Cell
	Constraint *Constraint
}

// Facts is facts that hold together.
type Facts []Fact

func (g Facts) on(c *Cell) *Constraint {
	for _, f := range g {
		if f.Cell == c {
			return f.Constraint
		}
	}
	return nil
}

// And gives what is known where both hold.
func (g Facts) And(other Facts) Facts {
	if len(g) == 0 {
		return other
	}
	if len(other) == 0 || slices.Equal(g, other) {
		return g
	}
	both := make(Facts, 0, len(g)+len(other))
	for _, f := range g {
		if l := other.on(f.Cell); l != nil && l != f.Constraint {
			met := l.and(*f.Constraint)
			f.Constraint = &met
		}
		both = append(both, f)
	}
	for _, f := range other {
		if g.on(f.Cell) == nil && len(both) < maxFacts {
			both = append(both, f)
		}
	}
	return both
}

func (g Facts) or(other Facts) Facts {
	if slices.Equal(g, other) {
		return g
	}
	var either Facts
	for _, f := range g {
		if l := other.on(f.Cell); l != nil {
			either = append(either, Fact{f.Cell, f.Constraint.or(l)})
		}
	}
	return either
}

// Narrow gives v as it is where g holds.
func (g Facts) Narrow(v Value) Value {
	return Map(v, func(v Value) Value {
		if h, ok := v.(*Taint); ok {
			if l := g.on(&h.Source.Checked); l != nil {
				return h.Within(*l)
			}
		}
		return v
	})
}

// Assume narrows the sources on the current path by g.
func (heap *Heap) Assume(g Facts) {
	for _, f := range g {
		l := f.Constraint
		if old, ok := f.Cell.Value.(*Constraint); ok {
			met := old.and(*l)
			if met == *old {
				continue
			}
			l = &met
		}
		heap.Store(f.Cell, l)
	}
}

// Constrain gives the facts that follow where the string v keeps to l.
func Constrain(v Value, l Constraint) Facts {
	if !Tainted(v) || l == Unconstrained {
		return nil
	}
	return constrainInput(v, l)
}

// constrainInput is apart from limit so that only a call with input allocates l.
func constrainInput(v Value, l Constraint) Facts {
	var g Facts
	switch v := v.(type) {
	case *Taint:
		l.DashAfterSpace = l.DashAfterSpace && !v.Trimmed
		g = Facts{{&v.Source.Checked, &l}}
		// What holds for every piece of a string bounds the whole.
		if origin := v.Source.Whole; origin != nil && l.Only == nil {
			g = g.And(Constrain(origin.Whole, Constraint{Chars: l.Chars.Union(charset.Of(cmp.Or(origin.Separator, " \t\n")))}))
		}
		if s := v.Source; l.Only != nil && s.Leads && Every(l.Only, IsWord) {
			g = append(g, Fact{&s.Parent.Checked, &WithoutDash})
		}
	case *Union:
		for _, a := range v.Alts {
			g = g.And(Constrain(a.Value, l))
		}
	case *Choice:
		for _, option := range v.Options {
			g = g.And(Constrain(option, l))
		}
	case *Sequence:
		if l.Only != nil {
			l.Only = AnyConst
		}
		for _, part := range v.Parts {
			g = g.And(Constrain(part, l))
			l.NoDash, l.FirstWord = false, nil
		}
	}
	return g
}

// IsWord reports whether v is a constant string that isn't empty.
func IsWord(v Value) bool {
	text, _ := StringOf(v)
	return text != ""
}

// Either gives what holds of input that keeps to l or to other. l may be nil.
func (l *Constraint) Either(other Constraint) *Constraint {
	if l == nil {
		return &other
	}
	return l.or(&other)
}
