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
