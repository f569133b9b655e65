package flow

import (
	"strconv"

	"github.com/mcp-shellguard/shellguard/internal/audit/charset"
	"github.com/mcp-shellguard/shellguard/internal/audit/ir"
)

// verdict is which ways a condition can go, and what is known of the input on each.
type verdict struct {
	canPass, canFail bool
	pass, fail       guard
}

var undecided = verdict{canPass: true, canFail: true}

var isEmpty, isAbsent = &limits{only: emptyText}, &limits{only: ir.Undefined}

func decided(pass bool) verdict { return verdict{canPass: pass, canFail: !pass} }

func passesIf(g guard) verdict { return verdict{canPass: true, canFail: true, pass: g} }

func (v verdict) not() verdict { return verdict{v.canFail, v.canPass, v.fail, v.pass} }

// include widens v by another way of coming to it, on which g holds.
func (v *verdict) include(other verdict, g guard) {
	if other.canPass {
		if pass := other.pass.and(g); v.canPass {
			v.pass = v.pass.or(pass)
		} else {
			v.canPass, v.pass = true, pass
		}
	}
	if other.canFail {
		if fail := other.fail.and(g); v.canFail {
			v.fail = v.fail.or(fail)
		} else {
			v.canFail, v.fail = true, fail
		}
	}
}

// choose gives yes where v passes and no where it fails.
func (v verdict) choose(yes, no value) value {
	var u unionBuilder
	if v.canPass {
		u.add(yes, v.pass)
	}
	if v.canFail {
		u.add(no, v.fail)
	}
	return u.value()
}

func (v verdict) value() value {
	if v.canPass == v.canFail && v.pass == nil && v.fail == nil {
		return anyBool
	}
	return v.choose(ir.True, ir.False)
}

// judge combines the verdicts on each alternative of v.
func judge(v value, f func(value) verdict) verdict {
	u, ok := v.(*union)
	if !ok {
		if v == nil {
			return undecided
		}
		return f(v)
	}
	var result verdict
	for _, a := range u.alts {
		result.include(f(a.value), a.guard)
	}
	// An alternative that is no input satisfies whatever was checked of its siblings.
	if u.holds&holdsInput != 0 {
		for _, a := range u.alts {
			if tainted(a.value) {
				one := f(a.value)
				result.pass, result.fail = result.pass.and(one.pass), result.fail.and(one.fail)
			}
		}
	}
	return result
}

func (m *machine) truth(v value) verdict {
	// That `a && b` is false doesn't make b empty. Only an absent value speaks for its siblings.
	if u, ok := v.(*union); ok && tainted(u) && some(u, func(v value) bool { return notNull(v) && !tainted(v) }) {
		var result verdict
		for _, a := range u.alts {
			result.include(m.truth(a.value), a.guard)
		}
		return result
	}
	return judge(v, func(v value) verdict {
		switch v := v.(type) {
		case *ir.Const:
			falsy := v.Kind == ir.Null || v == ir.False || v.Text == "" || v.Kind == ir.Number && v.Text == "0"
			return decided(!falsy)
		case *hole:
			return passesIf(guard{{&v.source.checked, isEmpty}}).not()
		case *sequence:
			if _, ok := v.parts[0].(*ir.Const); ok {
				return decided(true)
			}
		case *object:
			if !m.library.EmptyIsFalse || v.kind == recordObject || v.match {
				return decided(true)
			}
			return m.truth(lengthOf(v))
		case *vague:
			return verdict{canPass: true, canFail: v != anyPositive}
		case *function, *bound, *native, *schema:
			return decided(true)
		}
		return undecided
	})
}

// nullness tests whether v is null, or with undefinedOnly, undefined.
func nullness(v value, undefinedOnly bool) verdict {
	return judge(v, func(v value) verdict {
		switch v := v.(type) {
		case *ir.Const:
			return decided(v == ir.Undefined || v.Kind == ir.Null && !undefinedOnly)
		case *hole:
			return passesIf(guard{{&v.source.checked, isAbsent}})
		case *vague:
			return verdict{canPass: v == unknown, canFail: true}
		case *external, *envelope:
			return undecided
		}
		return decided(false)
	})
}

// typeOf is the name of the type of input.
type typeOf struct{ of *hole }

func typeName(v value) value {
	switch v := v.(type) {
	case *ir.Const:
		if v == ir.Undefined {
			return ir.Str("undefined")
		}
		return ir.Str([...]string{ir.String: "string", ir.Number: "number", ir.Bool: "boolean",
			ir.Null: "object", ir.Symbol: "symbol", ir.Regexp: "object"}[v.Kind])
	case *hole:
		return &typeOf{v}
	case *sequence:
		return ir.Str("string")
	case *object, *schema:
		return ir.Str("object")
	case *function, *bound, *native:
		return ir.Str("function")
	}
	return anyConst
}

func (t *typeOf) is(name string) verdict {
	only := map[string]value{"number": anyNumber, "boolean": anyBool, "undefined": ir.Undefined}[name]
	switch {
	case only != nil:
		return passesIf(limit(t.of, limits{only: only}))
	case name == "function":
		return decided(false)
	case name == "string" && t.of.source.text:
		return passesIf(limit(t.of, limits{only: ir.Undefined})).not()
	}
	return undecided
}

// maxComparisons caps the pairs that one comparison tries.
const maxComparisons = 4096

func (m *machine) compare(a, b value, f func(a, b value) verdict) verdict {
	pairs := sizeOf(a) * sizeOf(b)
	if pairs > maxComparisons {
		return undecided
	}
	m.steps += pairs / 4
	return judge(a, func(a value) verdict {
		return judge(b, func(b value) verdict { return f(a, b) })
	})
}

func equal(a, b value) verdict {
	if rank(b) > rank(a) {
		a, b = b, a
	}
	switch a := a.(type) {
	case *hole:
		return holeEquals(a, b)
	case *typeOf:
		if name, ok := stringOf(b); ok {
			return a.is(name)
		}
	case *ir.Const:
		if b, ok := b.(*ir.Const); ok {
			return constantsEqual(a, b)
		}
	case *vague:
		if a == anyIndex && same(b, notFound) || a == anyPositive && same(b, zero) || a != unknown && isNull(b) {
			return decided(false)
		}
	case *object, *function, *bound, *schema, *sequence:
		if isNull(b) {
			return decided(false)
		}
	}
	return undecided
}

// rank orders the two sides of a comparison, so that equal handles each pair one way round.
func rank(v value) int {
	switch v.(type) {
	case *hole:
		return 2
	case *ir.Const:
		return 0
	}
	return 1
}

func constantsEqual(a, b *ir.Const) verdict {
	if *a == *b {
		return decided(true)
	}
	// Loose equality makes null equal undefined, and 1 equal "1".
	if a.Kind == ir.Null && b.Kind == ir.Null || a.Text == b.Text {
		return undecided
	}
	return decided(false)
}

func holeEquals(h *hole, other value) verdict {
	if twin, ok := other.(*hole); ok {
		return passesIf(limit(h, twin.limits).and(limit(twin, h.limits)))
	}
	if tainted(other) {
		return undecided
	}
	v := passesIf(limit(h, limits{only: other}))
	if s := h.source; s.key == "0" && same(other, ir.Str("-")) {
		v.fail = guard{{&s.parent.checked, &withoutDash}}
	}
	return v
}

func less(a, b value) verdict {
	if v, ok := letterBelow(a, b, 0); ok {
		return v
	}
	if v, ok := letterBelow(b, a, 1); ok {
		return v.not()
	}
	x, knownX := numberOf(a)
	y, knownY := numberOf(b)
	switch {
	case knownX && knownY:
		return decided(x < y)
	case a == anyIndex && knownY && y <= 0, a == anyPositive && knownY && y <= 1:
		return decided(false)
	case b == anyIndex && knownX && x < 0, b == anyPositive && knownX && x < 1:
		return decided(true)
	}
	return undecided
}

// letterBelow tests whether one character of a loop over input is below a constant one plus offset.
func letterBelow(letter, bound value, offset rune) (verdict, bool) {
	h, ok := letter.(*hole)
	text, _ := stringOf(bound)
	if !ok || h.source.key != anyKey || len(text) != 1 {
		return undecided, false
	}
	below := charset.Range(0, rune(text[0])+offset-1)
	return verdict{true, true, limit(h, limits{chars: below}), limit(h, limits{chars: charset.All.Without(below)})}, true
}

func numberOf(v value) (int, bool) {
	c, ok := v.(*ir.Const)
	if !ok || c.Kind != ir.Number {
		return 0, false
	}
	n, err := strconv.Atoi(c.Text)
	return n, err == nil
}

// branch follows each way that a condition can go.
func (m *machine) branch(v verdict, then, otherwise func() value) value {
	switch {
	case m.dead:
		return nil
	case !v.canFail:
		m.assume(v.pass)
		return then()
	case !v.canPass:
		m.assume(v.fail)
		return otherwise()
	}
	m.open()
	m.undecided++
	m.assume(v.pass)
	m.next(then())
	m.assume(v.fail)
	result := otherwise()
	m.undecided--
	return m.close(result)
}

func nothing() value { return nil }
