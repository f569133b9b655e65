// Package domain holds the values that the interpreter computes with, their lattice, and the heap that they live in.
package domain

import (
	"slices"

	"github.com/mcp-shellguard/shellguard/internal/audit/ir"
)

// OrUnknown gives Unknown for nil, and any other value unchanged.
func OrUnknown(v Value) Value {
	if v == nil {
		return Unknown
	}
	return v
}

// IsTextual reports whether v can be a part of a string as it is.
func IsTextual(v Value) bool {
	switch v.(type) {
	case *Const, *Abstract, *Taint, *Sequence:
		return true
	}
	return false
}

// IsNamed reports whether v is a constant string, which can name a property.
func IsNamed(v Value) bool {
	_, ok := StringOf(v)
	return ok
}

// Value is what an expression may be. nil is no value at all, as on a path that ended.
type Value interface{ isValue() }

func (*Const) isValue() {}

func (*Abstract) isValue() {}

func (*Taint) isValue() {}

func (*Sequence) isValue() {}

func (*Choice) isValue() {}

func (*Repeat) isValue() {}

func (*Union) isValue() {}

func (*Object) isValue() {}

func (*Function) isValue() {}

func (*Bound) isValue() {}

func (*Native) isValue() {}

func (*Getter) isValue() {}

func (*External) isValue() {}

func (*Message) isValue() {}

func (*Schema) isValue() {}

func (*TypeOf) isValue() {}

func (*Constraint) isValue() {}

// Const is a constant.
type Const ir.Const

// The constants that every language has.
var (
	True      = (*Const)(ir.True)
	False     = (*Const)(ir.False)
	Null      = (*Const)(ir.Nil)
	Undefined = (*Const)(ir.Undefined)
)

// Str gives a string constant.
func Str(text string) *Const { return (*Const)(ir.Str(text)) }

// Int gives a number constant.
func Int(n int) *Const { return (*Const)(ir.Int(n)) }

// Abstract is a value of which at most the type is known. It is never input.
type Abstract struct{ Name string }

// The abstract values. Unknown may be of any type.
var (
	Unknown   = &Abstract{"unknown"}
	AnyNumber = &Abstract{"number"}
	// AnyIndex is a number that is not negative.
	AnyIndex    = &Abstract{"index"}
	AnyPositive = &Abstract{"positive"}
	AnyBool     = &Abstract{"boolean"}
	// AnyConst is one of more constants than a union holds.
	AnyConst = &Abstract{"constant"}
	// Reassigned stands beside a string that was read while the program was set up, from a property whose name is assigned elsewhere.
	Reassigned = &Abstract{"reassigned"}

	EmptyText  = Str("")
	NotANumber = &Const{Kind: ir.Number, Text: "NaN"}
	Zero       = Int(0)
	NotFound   = &Const{Kind: ir.Number, Text: "-1"}
)

// Alts lists what v may be.
func Alts(v Value) []Alt {
	switch v := v.(type) {
	case nil:
		return nil
	case *Union:
		return v.Alts
	}
	return []Alt{{Value: v}}
}

// Same reports whether a and b are known to be interchangeable.
func Same(a, b Value) bool {
	if a == b {
		return true
	}
	switch a := a.(type) {
	case *Const:
		b, ok := b.(*Const)
		return ok && *a == *b
	case *Taint:
		b, ok := b.(*Taint)
		return ok && a.Source == b.Source && a.Constraint == b.Constraint && a.Escaping == b.Escaping && Same(a.Tool, b.Tool)
	case *Bound:
		b, ok := b.(*Bound)
		return ok && a.Callee == b.Callee && a.This == b.This && len(a.Args)+len(b.Args) == 0 && a.Named == b.Named
	case *Object:
		b, ok := b.(*Object)
		return ok && a.Results && b.Results && Same(a.Items.Value, b.Items.Value)
	case *External:
		b, ok := b.(*External)
		return ok && *a == *b
	case *Repeat:
		b, ok := b.(*Repeat)
		return ok && Same(a.Value, b.Value)
	case *Sequence:
		b, ok := b.(*Sequence)
		return ok && a.Size == b.Size && slices.EqualFunc(a.Parts, b.Parts, Same)
	}
	return false
}

// IsNull reports whether v is a null or undefined constant.
func IsNull(v Value) bool {
	c, ok := v.(*Const)
	return ok && c.Kind == ir.Null
}

// NotNull is the opposite of IsNull.
func NotNull(v Value) bool { return !IsNull(v) }

// IsNumber reports whether v is known to be a number.
func IsNumber(v Value) bool {
	c, ok := v.(*Const)
	return ok && c.Kind == ir.Number || v == AnyNumber || v == AnyIndex || v == AnyPositive
}

// IsList reports whether v is a list.
func IsList(v Value) bool {
	o, ok := v.(*Object)
	return ok && o.Kind == ListObject
}

// IsRecord reports whether v is a record or a map.
func IsRecord(v Value) bool {
	o, ok := v.(*Object)
	return ok && o.Kind != ListObject
}

// IsCode reports whether v is a function, bound or native ones included.
func IsCode(v Value) bool {
	switch v.(type) {
	case *Function, *Bound, *Native:
		return true
	}
	return false
}

// StringOf gives the text of v, where v is one string constant.
func StringOf(v Value) (string, bool) {
	if c, ok := v.(*Const); ok && c.Kind == ir.String {
		return c.Text, true
	}
	return "", false
}

// IsBool reports whether v is known to be a boolean.
func IsBool(v Value) bool { return v == True || v == False || v == AnyBool }
