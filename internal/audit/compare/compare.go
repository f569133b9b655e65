// Package compare says which ways a comparison of abstract values can go, and what each way shows of the input.
package compare

import (
	"strconv"

	"github.com/mcp-shellguard/shellguard/internal/audit/charset"
	"github.com/mcp-shellguard/shellguard/internal/audit/domain"
	"github.com/mcp-shellguard/shellguard/internal/audit/ir"
)

// Nullness tests whether v is null, or with undefinedOnly, undefined.
func Nullness(v domain.Value, undefinedOnly bool) domain.Condition {
	return domain.Test(v, func(v domain.Value) domain.Condition {
		switch v := v.(type) {
		case *domain.Const:
			return domain.Decided(v == domain.Undefined || v.Kind == ir.Null && !undefinedOnly)
		case *domain.Taint:
			return domain.PassesIf(domain.Facts{{Cell: &v.Source.Checked, Constraint: domain.IsAbsent}})
		case *domain.Abstract:
			return domain.Condition{CanPass: v == domain.Unknown, CanFail: true}
		case *domain.External, *domain.Message:
			return domain.EitherWay
		}
		return domain.Decided(false)
	})
}

// TypeName gives what ir.TypeOf does.
func TypeName(v domain.Value) domain.Value {
	switch v := v.(type) {
	case *domain.Const:
		if v == domain.Undefined {
			return domain.Str("undefined")
		}
		return domain.Str([...]string{ir.String: "string", ir.Number: "number", ir.Bool: "boolean",
			ir.Null: "object", ir.Symbol: "symbol", ir.Regexp: "object"}[v.Kind])
	case *domain.Taint:
		return &domain.TypeOf{Of: v}
	case *domain.Sequence:
		return domain.Str("string")
	case *domain.Object, *domain.Schema:
		return domain.Str("object")
	case *domain.Function, *domain.Bound, *domain.Native:
		return domain.Str("function")
	}
	return domain.AnyConst
}

// Equal tests whether two values, neither a union, are equal.
func Equal(a, b domain.Value) domain.Condition {
	if rank(b) > rank(a) {
		a, b = b, a
	}
	switch a := a.(type) {
	case *domain.Taint:
		return taintEquals(a, b)
	case *domain.TypeOf:
		if name, ok := domain.StringOf(b); ok {
			return a.Is(name)
		}
	case *domain.Const:
		if b, ok := b.(*domain.Const); ok {
			return constantsEqual(a, b)
		}
	case *domain.Abstract:
		if a == domain.AnyIndex && domain.Same(b, domain.NotFound) || a == domain.AnyPositive && domain.Same(b, domain.Zero) || a != domain.Unknown && domain.IsNull(b) {
			return domain.Decided(false)
		}
	case *domain.Object, *domain.Function, *domain.Bound, *domain.Schema, *domain.Sequence:
		if domain.IsNull(b) {
			return domain.Decided(false)
		}
	}
	return domain.EitherWay
}

// rank orders the two sides of a comparison, so that Equal handles each pair one way round.
func rank(v domain.Value) int {
	switch v.(type) {
	case *domain.Taint:
		return 2
	case *domain.Const:
		return 0
	}
	return 1
}

func constantsEqual(a, b *domain.Const) domain.Condition {
	if *a == *b {
		return domain.Decided(true)
	}
	// Loose equality makes null equal undefined, and 1 equal "1".
	if a.Kind == ir.Null && b.Kind == ir.Null || a.Text == b.Text {
		return domain.EitherWay
	}
	return domain.Decided(false)
}

func taintEquals(h *domain.Taint, other domain.Value) domain.Condition {
	if twin, ok := other.(*domain.Taint); ok {
		return domain.PassesIf(domain.Constrain(h, twin.Constraint).And(domain.Constrain(twin, h.Constraint)))
	}
	if domain.Tainted(other) {
		return domain.EitherWay
	}
	v := domain.PassesIf(domain.Constrain(h, domain.Constraint{Only: other}))
	if s := h.Source; s.Key == "0" && domain.Same(other, domain.Str("-")) {
		v.Fail = domain.Facts{{Cell: &s.Parent.Checked, Constraint: &domain.WithoutDash}}
	}
	return v
}

// Less tests whether a, which is no union, is below b.
func Less(a, b domain.Value) domain.Condition {
	if v, ok := letterBelow(a, b, 0); ok {
		return v
	}
	if v, ok := letterBelow(b, a, 1); ok {
		return v.Not()
	}
	x, knownX := NumberOf(a)
	y, knownY := NumberOf(b)
	switch {
	case knownX && knownY:
		return domain.Decided(x < y)
	case a == domain.AnyIndex && knownY && y <= 0, a == domain.AnyPositive && knownY && y <= 1:
		return domain.Decided(false)
	case b == domain.AnyIndex && knownX && x < 0, b == domain.AnyPositive && knownX && x < 1:
		return domain.Decided(true)
	}
	return domain.EitherWay
}

// letterBelow tests whether one character of a loop over input is below a constant one plus offset.
func letterBelow(letter, bound domain.Value, offset rune) (domain.Condition, bool) {
	h, ok := letter.(*domain.Taint)
	text, _ := domain.StringOf(bound)
	if !ok || h.Source.Key != domain.AnyKey || len(text) != 1 {
		return domain.EitherWay, false
	}
	below := charset.Range(0, rune(text[0])+offset-1)
	return domain.Condition{
		CanPass: true, Pass: domain.Constrain(h, domain.Constraint{Chars: below}),
		CanFail: true, Fail: domain.Constrain(h, domain.Constraint{Chars: charset.All.Without(below)}),
	}, true
}

// NumberOf gives the integer that v is, if it is one.
func NumberOf(v domain.Value) (int, bool) {
	c, ok := v.(*domain.Const)
	if !ok || c.Kind != ir.Number {
		return 0, false
	}
	n, err := strconv.Atoi(c.Text)
	return n, err == nil
}
