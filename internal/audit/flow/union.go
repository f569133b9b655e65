package flow

import (
	"slices"

	"github.com/mcp-shellguard/shellguard/internal/audit/ir"
)

// Caps on a union. The entries of a table that input picks from are guarded, and get the most room.
const (
	maxConstants    = 32
	maxAlternatives = 12
	maxHoles        = 48
	maxFunctions    = 48
	maxTableEntries = 1024
)

// union is one of several values, none of them a union.
type union struct {
	alts  []alt
	holds holds
	counts
}

// alt is a value, with what is known of the input wherever the union turns out to be it.
// That is how a validator's verdict travels to the branch that tests it.
type alt struct {
	value value
	guard guard
}

// join gives a value that may be a or b.
func join(a, b value) value {
	switch {
	case a == nil:
		return b
	case b == nil || same(a, b):
		return a
	}
	if joined := joinSharingPrefix(a, b); joined != nil {
		return joined
	}
	if u, ok := a.(*union); ok && u.covers(b) {
		return a
	}
	u := unionBuilder{alts: make([]alt, 0, altCount(a)+altCount(b))}
	u.add(a, nil)
	u.add(b, nil)
	return u.value()
}

// covers reports whether joining v to u would change nothing.
func (u *union) covers(v value) bool {
	return every(v, func(v value) bool {
		return slices.ContainsFunc(u.alts, func(a alt) bool { return a.guard == nil && same(a.value, v) })
	})
}

func altCount(v value) int {
	if u, ok := v.(*union); ok {
		return len(u.alts)
	}
	return 1
}

// unionBuilder collects alternatives, and widens where there are too many. Widening keeps input.
type unionBuilder struct {
	alts []alt
	counts
}

// counts says how many alternatives of each sort there are. A builder also counts those that it had no room for.
type counts struct{ constants, holes, others int32 }

func (u *unionBuilder) add(v value, g guard) {
	switch v := v.(type) {
	case nil:
	case *union:
		if len(u.alts) == 0 && g == nil {
			u.alts, u.counts = append(u.alts, v.alts...), v.counts
			return
		}
		// Its own alternatives already differ.
		earlier := len(u.alts)
		if u.alts == nil {
			u.alts = make([]alt, 0, len(v.alts)+1)
		}
		for _, a := range v.alts {
			u.addUnlessAmong(earlier, alt{a.value, a.guard.and(g)})
		}
	default:
		u.addOne(alt{v, g})
	}
}

func (u *unionBuilder) addOne(a alt) { u.addUnlessAmong(len(u.alts), a) }

func (u *unionBuilder) addUnlessAmong(count int, a alt) {
	for i := range count {
		if old := &u.alts[i]; same(old.value, a.value) {
			old.guard = old.guard.or(a.guard)
			return
		}
	}
	u.admit(a)
}

func (u *unionBuilder) admit(a alt) {
	isEntry := a.guard != nil && len(u.alts) < maxTableEntries
	switch v := a.value.(type) {
	case *vague:
		// Widening may have added it just now.
		if i := slices.IndexFunc(u.alts, func(old alt) bool { return old.value == v }); i >= 0 {
			u.alts[i].guard = u.alts[i].guard.or(a.guard)
			return
		}
	case *ir.Const:
		if u.constants++; u.constants > maxConstants && !isEntry {
			u.addOne(alt{value: anyConst})
			return
		}
	case *hole:
		if u.holes++; u.holes > maxHoles || u.holes > maxAlternatives/2 && u.absorbs(v) {
			return
		}
	default:
		u.others++
		hasCode := holdsOf(v)&holdsCode != 0
		if class := activeClassOf(v); class != nil && u.others > maxAlternatives {
			hasCode = hasCode || !slices.ContainsFunc(u.alts, func(old alt) bool { return activeClassOf(old.value) == class })
		}
		if u.others > maxAlternatives && (!hasCode || u.others > maxFunctions && !isEntry) {
			u.widen(a)
			return
		}
	}
	u.alts = append(u.alts, a)
}

// widen adds what little is kept of a value for which there is no room.
func (u *unionBuilder) widen(a alt) {
	v := a.value
	_, isText := v.(*sequence)
	// A string's holes alone would lose their quotes, and a verdict its meaning.
	if (isText && tainted(v) || a.guard != nil) && u.others <= maxFunctions {
		u.alts = append(u.alts, a)
		return
	}
	if dynamic(v) {
		u.addOne(alt{value: unknown})
	} else {
		u.addOne(alt{value: anyConst})
	}
	if u.holes >= maxHoles {
		return
	}
	// A record's input stays in its properties, where a like record already carries it.
	var carried []*hole
	if o, ok := v.(*object); ok && o.kind == recordObject {
		for _, old := range u.alts {
			if twin, ok := old.value.(*object); ok && slices.EqualFunc(o.fields, twin.fields, func(a, b field) bool { return a.name == b.name }) {
				carried = append(carried, holesIn(twin)...)
			}
		}
	}
	for _, input := range holesIn(v) {
		if input.source != input.source.request.name && !slices.ContainsFunc(carried, input.alike) {
			u.addOne(alt{value: input})
		}
	}
}

// absorbs reports whether u already has a hole that would be reported just as h would.
func (u *unionBuilder) absorbs(h *hole) bool {
	return slices.ContainsFunc(u.alts, func(a alt) bool {
		old, ok := a.value.(*hole)
		return ok && old.alike(h)
	})
}

func (u *unionBuilder) value() value {
	switch len(u.alts) {
	case 0:
		return nil
	case 1:
		return u.alts[0].value
	}
	result := &union{alts: u.alts}
	for _, a := range u.alts {
		result.holds |= holdsOf(a.value)
		switch a.value.(type) {
		case *vague:
		case *ir.Const:
			result.constants++
		case *hole:
			result.holes++
		default:
			result.others++
		}
	}
	return result
}

// mapAlts applies f to each alternative of v, and keeps the guards.
func mapAlts(v value, f func(value) value) value {
	u, ok := v.(*union)
	if !ok {
		if v == nil {
			return nil
		}
		return f(v)
	}
	// Most maps change nothing, and needn't look for duplicates.
	var result unionBuilder
	changed := false
	for i, a := range u.alts {
		mapped := f(a.value)
		if !changed && mapped != a.value {
			changed, result.alts = true, make([]alt, 0, min(len(u.alts), i+4))
			for _, earlier := range u.alts[:i] {
				result.admit(earlier)
			}
		}
		if changed {
			result.add(mapped, a.guard)
		}
	}
	if !changed {
		return u
	}
	return result.value()
}

// keep gives the alternatives of v that pass.
func keep(v value, pass func(value) bool) value {
	if every(v, pass) {
		return v
	}
	return mapAlts(v, func(v value) value {
		if pass(v) {
			return v
		}
		return nil
	})
}

func every(v value, pass func(value) bool) bool {
	if u, ok := v.(*union); ok {
		return !slices.ContainsFunc(u.alts, func(a alt) bool { return !pass(a.value) })
	}
	return v == nil || pass(v)
}

func some(v value, pass func(value) bool) bool {
	return !every(v, func(v value) bool { return !pass(v) })
}

// first gives the first alternative of v that is a T.
func first[T value](v value) (T, bool) {
	if u, ok := v.(*union); ok {
		for _, a := range u.alts {
			if t, ok := a.value.(T); ok {
				return t, true
			}
		}
	}
	t, ok := v.(T)
	return t, ok
}
