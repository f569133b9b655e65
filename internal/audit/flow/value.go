package flow

import (
	"slices"

	"github.com/mcp-shellguard/shellguard/internal/audit/ir"
)

// value is what an expression may be. nil is no value at all, as on a path that ended.
//
// It is one of *ir.Const, *vague, *hole, *sequence (a string), *union, *object, *function, *bound,
// *native, *getter, *external, *envelope, *schema and *typeOf.
type value any

// vague is a value of which at most the type is known. It is never input.
type vague struct{ name string }

var (
	unknown   = &vague{"unknown"}
	anyNumber = &vague{"number"}
	// anyIndex is a number that is not negative.
	anyIndex    = &vague{"index"}
	anyPositive = &vague{"positive"}
	anyBool     = &vague{"boolean"}
	// anyConst is one of more constants than a union holds.
	anyConst = &vague{"constant"}

	emptyText  = ir.Str("")
	notANumber = &ir.Const{Kind: ir.Number, Text: "NaN"}
	zero       = ir.Int(0)
	notFound   = &ir.Const{Kind: ir.Number, Text: "-1"}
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
}

// alt is a value, with what is known of the input wherever the union turns out to be it.
// That is how a validator's verdict travels to the branch that tests it.
type alt struct {
	value value
	guard guard
}

// holds says what a value contains, however deep. It steers effort, so it may be stale.
type holds uint8

const (
	holdsInput holds = 1 << iota
	holdsCode
)

func holdsOf(v value) holds {
	switch v := v.(type) {
	case *hole, *envelope:
		return holdsInput
	case *sequence:
		return v.holds
	case *union:
		return v.holds
	case *object:
		return v.holds
	case *choice:
		return v.holds
	case *many:
		return holdsOf(v.value)
	case *function:
		return holdsCode | v.scope.input()
	case *bound:
		return holdsOf(v.callee) | (holdsOf(v.this)|holdsOfAll(v.args))&holdsInput
	case *native, *getter:
		return holdsCode
	}
	return 0
}

func holdsOfAll(values []value) (h holds) {
	for _, v := range values {
		h |= holdsOf(v)
	}
	return h
}

func tainted(v value) bool { return holdsOf(v)&holdsInput != 0 }

// alts lists what v may be.
func alts(v value) []alt {
	switch v := v.(type) {
	case nil:
		return nil
	case *union:
		return v.alts
	}
	return []alt{{value: v}}
}

// same reports whether a and b are known to be interchangeable.
func same(a, b value) bool {
	if a == b {
		return true
	}
	switch a := a.(type) {
	case *ir.Const:
		b, ok := b.(*ir.Const)
		return ok && *a == *b
	case *hole:
		b, ok := b.(*hole)
		return ok && a.source == b.source && a.limits == b.limits && a.escaping == b.escaping && same(a.tool, b.tool)
	case *bound:
		b, ok := b.(*bound)
		return ok && a.callee == b.callee && a.this == b.this && len(a.args)+len(b.args) == 0
	case *object:
		b, ok := b.(*object)
		return ok && a.results && b.results && same(a.items.value, b.items.value)
	case *many:
		b, ok := b.(*many)
		return ok && same(a.value, b.value)
	case *sequence:
		b, ok := b.(*sequence)
		return ok && a.size == b.size && slices.EqualFunc(a.parts, b.parts, same)
	}
	return false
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
	alts                     []alt
	constants, holes, others int
}

func (u *unionBuilder) add(v value, g guard) {
	switch v := v.(type) {
	case nil:
	case *union:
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

func isNull(v value) bool {
	c, ok := v.(*ir.Const)
	return ok && c.Kind == ir.Null
}

func notNull(v value) bool { return !isNull(v) }

func isNumber(v value) bool {
	c, ok := v.(*ir.Const)
	return ok && c.Kind == ir.Number || v == anyNumber || v == anyIndex || v == anyPositive
}

func isList(v value) bool {
	o, ok := v.(*object)
	return ok && o.kind == listObject
}

func isRecord(v value) bool {
	o, ok := v.(*object)
	return ok && o.kind != listObject
}

func isCode(v value) bool {
	switch v.(type) {
	case *function, *bound, *native:
		return true
	}
	return false
}

// stringOf gives the text of v, where v is one string constant.
func stringOf(v value) (string, bool) {
	if c, ok := v.(*ir.Const); ok && c.Kind == ir.String {
		return c.Text, true
	}
	return "", false
}

// dynamic reports whether v may hold more than constants, numbers and booleans.
func dynamic(v value) bool { return dynamicWithin(v, maxSearchDepth) }

func dynamicWithin(v value, depth int) bool {
	within := func(v value) bool { return dynamicWithin(v, depth) }
	switch v := v.(type) {
	case nil, *ir.Const:
		return false
	case *vague:
		return v == unknown
	case *union:
		return some(v, within)
	case *sequence:
		return slices.ContainsFunc(v.parts, within)
	case *choice:
		return slices.ContainsFunc(v.options, func(s *sequence) bool { return within(s) })
	case *many:
		return within(v.value)
	case *object:
		return v.kind != listObject || depth == 0 || dynamicWithin(v.items.value, depth-1)
	}
	return true
}

// A search through objects, which may form cycles, is bounded in depth and, once it has found input, in size.
const (
	maxSearchDepth = 4
	maxSearchSize  = 512
)

// holesIn lists the input in v, leaving out holes that are alike.
func holesIn(v value) []*hole {
	var search holeSearch
	search.visit(v, maxSearchDepth)
	return search.found
}

type holeSearch struct {
	found   []*hole
	visited map[*object]bool
	visits  int
}

func (s *holeSearch) visit(v value, depth int) {
	if s.visits++; !tainted(v) || len(s.found) >= maxHoles || s.visits > maxSearchSize && len(s.found) > 0 {
		return
	}
	switch v := v.(type) {
	case *hole:
		if !slices.ContainsFunc(s.found, v.alike) {
			s.found = append(s.found, v)
		}
	case *union:
		for _, a := range v.alts {
			s.visit(a.value, depth)
		}
	case *sequence:
		for _, part := range v.parts {
			s.visit(part, depth)
		}
	case *choice:
		for _, option := range v.options {
			s.visit(option, depth)
		}
	case *many:
		s.visit(v.value, depth)
	case *object:
		if depth == 0 || s.visited[v] {
			return
		}
		if s.visited == nil {
			s.visited = map[*object]bool{}
		}
		s.visited[v] = true
		v.eachContent(func(v value) { s.visit(v, depth-1) })
	}
}
