package domain

import "slices"

// Caps on a union. The entries of a table that input picks from are guarded, and get the most room.
const (
	maxConstants    = 32
	MaxAlternatives = 12
	maxTaints       = 48
	maxFunctions    = 48
	maxTableEntries = 1024
)

// Union is one of several values, none of them a union.
type Union struct {
	Alts  []Alt
	Holds Contents
	counts
}

// Alt is a value, with what is known of the input wherever the union turns out to be it.
// That is how a validator's verdict travels to the branch that tests it.
type Alt struct {
	Value Value
	Facts Facts
}

// Join gives a value that may be a or b.
func Join(a, b Value) Value {
	switch {
	case a == nil:
		return b
	case b == nil || Same(a, b):
		return a
	}
	if joined := joinSharingPrefix(a, b); joined != nil {
		return joined
	}
	if u, ok := a.(*Union); ok && u.covers(b) {
		return a
	}
	u := UnionBuilder{Alts: make([]Alt, 0, altCount(a)+altCount(b))}
	u.Add(a, nil)
	u.Add(b, nil)
	return u.Value()
}

// covers reports whether joining v to u would change nothing.
func (u *Union) covers(v Value) bool {
	return Every(v, func(v Value) bool {
		return slices.ContainsFunc(u.Alts, func(a Alt) bool { return a.Facts == nil && Same(a.Value, v) })
	})
}

func altCount(v Value) int {
	if u, ok := v.(*Union); ok {
		return len(u.Alts)
	}
	return 1
}

// UnionBuilder collects alternatives, and widens where there are too many. Widening keeps input.
type UnionBuilder struct {
	Alts []Alt
	counts
}

// counts says how many alternatives of each sort there are. A builder also counts those that it had no room for.
type counts struct{ constants, taints, others int32 }

func (u *UnionBuilder) Add(v Value, g Facts) {
	switch v := v.(type) {
	case nil:
	case *Union:
		if len(u.Alts) == 0 && g == nil {
			u.Alts, u.counts = append(u.Alts, v.Alts...), v.counts
			return
		}
		// Its own alternatives already differ.
		earlier := len(u.Alts)
		if u.Alts == nil {
			u.Alts = make([]Alt, 0, len(v.Alts)+1)
		}
		for _, a := range v.Alts {
			u.addUnlessAmong(earlier, Alt{a.Value, a.Facts.And(g)})
		}
	default:
		u.addOne(Alt{v, g})
	}
}

func (u *UnionBuilder) addOne(a Alt) { u.addUnlessAmong(len(u.Alts), a) }

func (u *UnionBuilder) addUnlessAmong(count int, a Alt) {
	for i := range count {
		if old := &u.Alts[i]; Same(old.Value, a.Value) {
			old.Facts = old.Facts.or(a.Facts)
			return
		}
	}
	u.admit(a)
}

func (u *UnionBuilder) admit(a Alt) {
	isEntry := a.Facts != nil && len(u.Alts) < maxTableEntries
	switch v := a.Value.(type) {
	case *Abstract:
		// Widening may have added it just now.
		if i := slices.IndexFunc(u.Alts, func(old Alt) bool { return old.Value == v }); i >= 0 {
			u.Alts[i].Facts = u.Alts[i].Facts.or(a.Facts)
			return
		}
	case *Const:
		if u.constants++; u.constants > maxConstants && !isEntry {
			u.addOne(Alt{Value: AnyConst})
			return
		}
	case *Taint:
		if u.taints++; u.taints > maxTaints || u.taints > MaxAlternatives/2 && u.absorbs(v) {
			return
		}
	default:
		u.others++
		hasCode := ContentsOf(v)&HoldsCode != 0
		if class := ActiveClassOf(v); class != nil && u.others > MaxAlternatives {
			hasCode = hasCode || !slices.ContainsFunc(u.Alts, func(old Alt) bool { return ActiveClassOf(old.Value) == class })
		}
		if u.others > MaxAlternatives && (!hasCode || u.others > maxFunctions && !isEntry) {
			u.widen(a)
			return
		}
	}
	u.Alts = append(u.Alts, a)
}

// widen adds what little is kept of a value for which there is no room.
func (u *UnionBuilder) widen(a Alt) {
	v := a.Value
	_, isText := v.(*Sequence)
	// A string's holes alone would lose their quotes, and a verdict its meaning.
	if (isText && Tainted(v) || a.Facts != nil) && u.others <= maxFunctions {
		u.Alts = append(u.Alts, a)
		return
	}
	if Dynamic(v) {
		u.addOne(Alt{Value: Unknown})
	} else {
		u.addOne(Alt{Value: AnyConst})
	}
	if u.taints >= maxTaints {
		return
	}
	// A record's input stays in its properties, where a like record already carries it.
	var carried []*Taint
	if o, ok := v.(*Object); ok && o.Kind == RecordObject {
		for _, old := range u.Alts {
			if twin, ok := old.Value.(*Object); ok && slices.EqualFunc(o.Fields, twin.Fields, func(a, b Field) bool { return a.Name == b.Name }) {
				carried = append(carried, TaintsIn(twin)...)
			}
		}
	}
	for _, input := range TaintsIn(v) {
		if input.Source != input.Source.Request.Name && !slices.ContainsFunc(carried, input.alike) {
			u.addOne(Alt{Value: input})
		}
	}
}

// absorbs reports whether u already has a hole that would be reported just as h would.
func (u *UnionBuilder) absorbs(h *Taint) bool {
	return slices.ContainsFunc(u.Alts, func(a Alt) bool {
		old, ok := a.Value.(*Taint)
		return ok && old.alike(h)
	})
}

func (u *UnionBuilder) Value() Value {
	switch len(u.Alts) {
	case 0:
		return nil
	case 1:
		return u.Alts[0].Value
	}
	result := &Union{Alts: u.Alts}
	for _, a := range u.Alts {
		result.Holds |= ContentsOf(a.Value)
		switch a.Value.(type) {
		case *Abstract:
		case *Const:
			result.constants++
		case *Taint:
			result.taints++
		default:
			result.others++
		}
	}
	return result
}

// Map applies f to each alternative of v, and keeps the guards.
func Map(v Value, f func(Value) Value) Value {
	u, ok := v.(*Union)
	if !ok {
		if v == nil {
			return nil
		}
		return f(v)
	}
	// Most maps change nothing, and needn't look for duplicates.
	var result UnionBuilder
	changed := false
	for i, a := range u.Alts {
		mapped := f(a.Value)
		if !changed && mapped != a.Value {
			changed, result.Alts = true, make([]Alt, 0, min(len(u.Alts), i+4))
			for _, earlier := range u.Alts[:i] {
				result.admit(earlier)
			}
		}
		if changed {
			result.Add(mapped, a.Facts)
		}
	}
	if !changed {
		return u
	}
	return result.Value()
}

// Filter gives the alternatives of v that pass.
func Filter(v Value, pass func(Value) bool) Value {
	if Every(v, pass) {
		return v
	}
	return Map(v, func(v Value) Value {
		if pass(v) {
			return v
		}
		return nil
	})
}

func Every(v Value, pass func(Value) bool) bool {
	if u, ok := v.(*Union); ok {
		return !slices.ContainsFunc(u.Alts, func(a Alt) bool { return !pass(a.Value) })
	}
	return v == nil || pass(v)
}

func Some(v Value, pass func(Value) bool) bool {
	return !Every(v, func(v Value) bool { return !pass(v) })
}

// First gives the first alternative of v that is a T.
func First[T Value](v Value) (T, bool) {
	if u, ok := v.(*Union); ok {
		for _, a := range u.Alts {
			if t, ok := a.Value.(T); ok {
				return t, true
			}
		}
	}
	t, ok := v.(T)
	return t, ok
}
