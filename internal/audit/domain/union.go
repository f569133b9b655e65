package domain

import (
	"slices"
	"strings"
)

// Caps on a union. The entries of a table that input picks from carry facts, and get the most room.
const (
	maxConstants    = 32
	MaxAlternatives = 12
	maxTaints       = 48
	maxParams       = 16
	maxFunctions    = 48
	maxDoubts       = 6
	maxTableEntries = 4096
)

// Union is one of several values, none of them a union.
type Union struct {
	Alts  []Alt
	holds Contents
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
	if covers(a, b) {
		return a
	}
	u := UnionBuilder{Alts: make([]Alt, 0, max(altCount(a), altCount(b))+min(altCount(a), altCount(b), 4))}
	u.Add(a, nil)
	u.Add(b, nil)
	return u.Value()
}

// covers reports whether joining v to all would change nothing.
func covers(all, v Value) bool {
	u, isUnion := all.(*Union)
	if !isUnion || v == nil {
		return all == v
	}
	next := 0
	for _, a := range Alts(v) {
		if next = indexFrom(u.Alts, next, a.Value); next < 0 || u.Alts[next].Facts != nil && !slices.Equal(u.Alts[next].Facts, a.Facts) {
			return false
		}
		next++
	}
	return true
}

// indexFrom is indexOf with a guess. Unions that are joined mostly come from one, and so have its order.
func indexFrom(alts []Alt, guess int, v Value) int {
	if guess < len(alts) && alts[guess].Value == v {
		return guess
	}
	return indexOf(alts, v)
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
type counts struct{ constants, taints, doubts, others int32 }

// Add adds v's alternatives, each with the facts g.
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
		next := 0
		for _, a := range v.Alts {
			if i := indexFrom(u.Alts[:earlier], next, a.Value); i >= 0 {
				u.Alts[i].Facts, next = u.Alts[i].Facts.or(a.Facts.And(g)), i+1
			} else {
				u.admit(Alt{a.Value, a.Facts.And(g)})
			}
		}
	default:
		u.addOne(Alt{v, g})
	}
}

func (u *UnionBuilder) addOne(a Alt) {
	if i := indexOf(u.Alts, a.Value); i >= 0 {
		u.Alts[i].Facts = u.Alts[i].Facts.or(a.Facts)
		return
	}
	u.admit(a)
}

// indexOf finds the alternative that is the Same as v. The commonest kinds have loops of their own, since this is the hottest.
func indexOf(alts []Alt, v Value) int {
	switch v := v.(type) {
	case *Taint:
		return indexOfKind(alts, func(old *Taint) bool { return old.Source == v.Source && Same(old, v) })
	case *Const:
		return indexOfKind(alts, func(old *Const) bool { return old.Text == v.Text && old.Kind == v.Kind })
	case *Function:
		return indexOfKind(alts, func(old *Function) bool { return old == v })
	case *Object:
		return indexOfKind(alts, func(old *Object) bool { return old == v || v.Results && Same(old, v) })
	}
	for i := range alts {
		if Same(alts[i].Value, v) {
			return i
		}
	}
	return -1
}

func indexOfKind[T Value](alts []Alt, matches func(T) bool) int {
	for i := range alts {
		if old, ok := alts[i].Value.(T); ok && matches(old) {
			return i
		}
	}
	return -1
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
			u.addOne(Alt{AnyConst, a.Facts})
			return
		}
	case *Taint:
		u.admitTaint(v, a.Facts)
		return
	default:
		u.others++
		hasCode := ContentsOf(v)&HoldsCode != 0
		if class := ActiveClassOf(v); class != nil && u.others > MaxAlternatives {
			hasCode = hasCode || !slices.ContainsFunc(u.Alts, func(old Alt) bool { return ActiveClassOf(old.Value) == class })
		}
		if e, ok := v.(*External); ok && e.Exact {
			hasCode = true
		} else if isFolded(a) && !slices.ContainsFunc(u.Alts, isFolded) {
			break
		}
		if f, ok := v.(*Function); ok && a.Facts == nil && !f.Scope.IsStatic() && u.hasClosuresOf(f) {
			u.fold(f)
			return
		}
		if u.others > MaxAlternatives && (!hasCode || u.others > maxFunctions && !isEntry) {
			u.widen(a)
			return
		}
	}
	u.Alts = append(u.Alts, a)
}

func (u *UnionBuilder) admitTaint(t *Taint, facts Facts) {
	count, room, apart := &u.taints, int32(maxTaints), int32(MaxAlternatives/2)
	if t.Doubt() != nil {
		count, room, apart = &u.doubts, maxDoubts, 1
	}
	if *count >= apart {
		i := indexOfKind(u.Alts, t.isLike)
		if i < 0 {
			if wider := u.widenTaint(t, *count >= room); wider != t {
				t, facts, i = wider, nil, indexOfKind(u.Alts, wider.isLike)
			}
		}
		if i >= 0 {
			u.Alts[i] = Alt{merged(u.Alts[i].Value.(*Taint)), u.Alts[i].Facts.or(facts)}
			return
		}
	}
	if t.Doubt() != nil {
		count = &u.doubts
	}
	*count++
	u.Alts = append(u.Alts, Alt{t, facts})
}

// widenTaint gives what stands for t in a crowded union: the parameter that it is a part of, all of its tool's arguments, or a doubt.
func (u *UnionBuilder) widenTaint(t *Taint, full bool) *Taint {
	kin := 0
	for _, a := range u.Alts {
		if other, ok := a.Value.(*Taint); ok && other.hasOriginOf(t) {
			kin++
		}
	}
	param, _, _ := strings.Cut(t.Source.Param, ".")
	switch {
	case full:
		return lost(t)
	case kin < MaxAlternatives/2 || kin < maxParams && param == t.Source.Param || t.Source == t.Source.Request.Name:
		return t
	case kin >= maxParams:
		param = ""
	}
	whole := *t
	whole.Source = &Source{Request: t.Source.Request, Param: param, Written: t.Source.Written, Checked: Cell{Born: t.Source.Checked.Born, Kind: ConstraintCell}, merged: true}
	return &whole
}

func (t *Taint) isLike(other *Taint) bool {
	return other.alike(t) && other.Source.Written == t.Source.Written
}

// merged gives a taint that stands for t and its like, so that a check of t alone vouches for none of them.
func merged(t *Taint) *Taint {
	s := t.Source
	if s.merged || s == s.Request.Name {
		return t
	}
	both := *t
	both.Source = &Source{
		Request: s.Request, Param: s.Param, Named: s.Named, Depth: s.Depth, Written: s.Written,
		Checked: Cell{Born: s.Checked.Born, Kind: ConstraintCell}, merged: true,
	}
	return &both
}

// widen adds what stands for a value that there is no room for. Its input stays, and an object
// is folded into one that shows what is stored in it later.
func (u *UnionBuilder) widen(a Alt) {
	v := a.Value
	_, isText := v.(*Sequence)
	switch {
	case (isText && Tainted(v) || a.Facts != nil || !isText && !isFoldable(v)) && u.others <= maxFunctions:
		// A string's taints alone would lose their quotes, and a verdict its meaning.
		u.Alts = append(u.Alts, a)
		return
	case !isText:
		// A record's input stays in its properties where a like record carries the same.
		if !u.fold(v) || !Tainted(v) || u.taints >= maxTaints || u.hasTwin(v) {
			return
		}
	case Dynamic(v):
		u.addOne(Alt{Value: Unknown})
	default:
		u.addOne(Alt{Value: AnyConst})
	}
	for _, input := range taintsIn(v) {
		if input.Source != input.Source.Request.Name {
			u.addOne(Alt{Value: input})
		}
	}
}

// hasClosuresOf reports whether u has enough closures of the same code, of which each request may make another.
func (u *UnionBuilder) hasClosuresOf(f *Function) bool {
	count := 0
	for _, a := range u.Alts {
		if other, ok := a.Value.(*Function); ok && other.Summary == f.Summary && other.Scope.Input() == f.Scope.Input() {
			count++
		}
	}
	return count >= MaxAlternatives/2
}

func (u *UnionBuilder) hasTwin(v Value) bool {
	o, ok := v.(*Object)
	return ok && o.Kind == RecordObject && slices.ContainsFunc(u.Alts, func(a Alt) bool {
		twin, ok := a.Value.(*Object)
		return ok && Tainted(twin) && slices.EqualFunc(o.Fields, twin.Fields, func(a, b Field) bool { return a.Name == b.Name })
	})
}

func isFoldable(v Value) bool {
	switch v.(type) {
	case *Object, *External:
		return true
	}
	return false
}

func isFolded(a Alt) bool {
	e, ok := a.Value.(*External)
	return ok && e.State.folded != nil
}

// fold reports whether v is new to the alternative that stands for the rest.
func (u *UnionBuilder) fold(v Value) bool {
	i := slices.IndexFunc(u.Alts, isFolded)
	if i < 0 {
		i, u.Alts = len(u.Alts), append(u.Alts, Alt{Value: &External{Anonymous, &Opaque{folded: map[Value]bool{}}}})
	}
	u.Alts[i].Facts = nil
	return u.Alts[i].Value.(*External).State.fold(v)
}

// Value gives the union, its only alternative, or nil if it has none.
func (u *UnionBuilder) Value() Value {
	switch len(u.Alts) {
	case 0:
		return nil
	case 1:
		return u.Alts[0].Value
	}
	result := &Union{Alts: u.Alts}
	for _, a := range u.Alts {
		result.holds |= ContentsOf(a.Value)
		switch a.Value.(type) {
		case *Abstract:
		case *Const:
			result.constants++
		case *Taint:
			if IsInput(a.Value) {
				result.taints++
			} else {
				result.doubts++
			}
		default:
			result.others++
		}
	}
	return result
}

// Map applies f to each alternative of v, and keeps their facts.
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

// Every reports whether all of v's alternatives pass. nil has none.
func Every(v Value, pass func(Value) bool) bool {
	if u, ok := v.(*Union); ok {
		return !slices.ContainsFunc(u.Alts, func(a Alt) bool { return !pass(a.Value) })
	}
	return v == nil || pass(v)
}

// Some reports whether any of v's alternatives passes.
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

// HasLike reports whether each alternative of input is a taint whose like is among those of v.
func HasLike(v, input Value) bool {
	known := Alts(v)
	return Every(input, func(v Value) bool {
		t, ok := v.(*Taint)
		return ok && indexOfKind(known, t.isLike) >= 0
	})
}
