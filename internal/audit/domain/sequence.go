package domain

import (
	"slices"
	"strings"
)

const (
	// MaxSequenceSize caps the parts of one string or list, counted through its choices.
	MaxSequenceSize = 1024
	// maxOrderedRecords caps a list of records whose optional elements keep their places.
	maxOrderedRecords = 16
	// maxFoldedText caps a computed constant, which a loop could double for ever.
	maxFoldedText = 1 << 16
)

// Sequence is the parts of a string, or the elements of a list. It never changes.
//
// Where branches append different things, it holds a choice, so that n optional flags
// take n parts, not 2^n alternatives, and a flag stays beside its value.
type Sequence struct {
	Parts []Value
	Size  int
	holds Contents
	// IfEmpty is what is known of the input where a list has no element, as one of errors may not.
	IfEmpty Facts
	// Variants caches the number of strings or lists that it is spelled out as.
	Variants int
}

// Choice is a part that stands for one of several runs of parts.
type Choice struct {
	Options  []*Sequence
	Size     int
	holds    Contents
	Variants int
}

// Repeat is a part of a list that stands for any number of elements.
type Repeat struct{ Value Value }

// EmptySequence has no parts.
var EmptySequence = &Sequence{}

// NewSequence gives the sequence of these parts, which must not change afterwards.
func NewSequence(parts []Value) *Sequence {
	if len(parts) == 0 {
		return EmptySequence
	}
	s := &Sequence{Parts: slices.Clip(parts)}
	for _, part := range parts {
		s.Size += SizeOf(part)
		s.holds |= ContentsOf(part)
	}
	return s
}

// SizeOf counts the parts of v, nested ones included.
func SizeOf(v Value) int {
	switch v := v.(type) {
	case *Sequence:
		return max(v.Size, 1)
	case *Choice:
		return v.Size
	case *Repeat:
		return SizeOf(v.Value)
	case *Union:
		size := 0
		for _, a := range v.Alts {
			size += SizeOf(a.Value)
		}
		return size
	}
	return 1
}

// NewChoice gives the parts that stand for one of options.
func NewChoice(options ...[]Value) []Value {
	c := &Choice{}
	add := func(s *Sequence) {
		// Among very many, a duplicate costs less than the search for it.
		if !slices.ContainsFunc(c.Options[:min(len(c.Options), maxTaints)], func(old *Sequence) bool { return old.Size == s.Size && Same(old, s) }) {
			c.Options = append(c.Options, s)
			c.Size += SizeOf(s)
			c.holds |= s.holds
		}
	}
	for _, parts := range options {
		if inner, ok := Sole(parts).(*Choice); ok && c.Options == nil && inner.Size > 0 {
			// Its own options already differ.
			c.Options, c.Size, c.holds = slices.Clip(inner.Options), inner.Size, inner.holds
		} else if ok {
			for _, option := range inner.Options {
				add(option)
			}
		} else {
			add(NewSequence(parts))
		}
	}
	switch len(c.Options) {
	case 0:
		return nil
	case 1:
		return c.Options[0].Parts
	}
	return []Value{c}
}

// Sole gives the only part, or nil.
func Sole(parts []Value) Value {
	if len(parts) == 1 {
		return parts[0]
	}
	return nil
}

// PartsOf gives the parts of v as a string.
func PartsOf(v Value) []Value {
	if s, ok := v.(*Sequence); ok {
		return s.Parts
	}
	return []Value{v}
}

// joinSharingPrefix joins two strings that begin alike, and gives nil for any other pair.
func joinSharingPrefix(a, b Value) Value {
	_, isA := a.(*Sequence)
	_, isB := b.(*Sequence)
	if !isA && !isB || !Same(PartsOf(a)[0], PartsOf(b)[0]) {
		return nil
	}
	return NewText(joinParts(PartsOf(a), PartsOf(b)))
}

func joinParts(a, b []Value) []Value {
	head := 0
	for head < min(len(a), len(b)) && Same(a[head], b[head]) {
		head++
	}
	tail := 0
	for tail < min(len(a), len(b))-head && Same(a[len(a)-1-tail], b[len(b)-1-tail]) {
		tail++
	}
	return slices.Concat(a[:head], NewChoice(a[head:len(a)-tail], b[head:len(b)-tail]), a[len(a)-tail:])
}

// NewText gives the string that parts make.
func NewText(parts []Value) Value {
	flat := make([]Value, 0, len(parts))
	constant, length := true, 0
	for _, part := range parts {
		switch part := part.(type) {
		case nil:
		case *Sequence:
			flat, constant = append(flat, part.Parts...), false
		case *Const:
			if part.Text != "" {
				flat, length = append(flat, part), length+len(part.Text)
			}
		default:
			flat, constant = append(flat, part), false
		}
	}
	if constant {
		return foldConstants(flat, length)
	}
	if h, ok := Sole(flat).(*Taint); ok {
		return h
	}
	s := NewSequence(flat)
	if s.Size > MaxSequenceSize {
		s = NewSequence(MapElements(flat, widenPart))
	}
	if s.Size > MaxSequenceSize {
		return widenText(s)
	}
	return s
}

// widenPart forgets the constants in a large part of a string, unless they can change how its input is quoted.
func widenPart(part Value) Value {
	if SizeOf(part) <= maxTaints || hasQuotes(part) {
		return part
	}
	var u UnionBuilder
	for _, t := range taintsIn(part) {
		u.Add(t, nil)
	}
	if Dynamic(part) {
		u.Add(Unknown, nil)
	} else {
		u.Add(AnyConst, nil)
	}
	return u.Value()
}

func hasQuotes(v Value) (found bool) {
	if c, ok := v.(*Const); ok {
		return strings.ContainsAny(c.Text, "\"'`\\$;|&<>()\n")
	}
	eachPart(v, func(part Value) { found = found || hasQuotes(part) })
	return found
}

func foldConstants(parts []Value, length int) Value {
	if length > maxFoldedText {
		return AnyConst
	}
	var text strings.Builder
	text.Grow(length)
	for _, part := range parts {
		text.WriteString(part.(*Const).Text)
	}
	return Str(text.String())
}

// widenText forgets all but a string's beginning and its input, which is then taken to be unquoted.
func widenText(s *Sequence) Value {
	gap := Value(AnyConst)
	if Dynamic(s) {
		gap = Unknown
	}
	parts := []Value{gap}
	if c, ok := s.Parts[0].(*Const); ok {
		parts = []Value{c, gap}
	}
	if taints := taintsIn(s); len(taints) > 0 {
		var u UnionBuilder
		for _, t := range taints {
			u.Add(t, nil)
		}
		parts = append(parts, Str(" "), u.Value())
	}
	return NewSequence(parts)
}

// NewItems gives the contents of a list.
func NewItems(parts []Value) *Sequence {
	s := NewSequence(parts)
	if at := slices.IndexFunc(parts, isChoice); at >= 0 && s.Size > maxOrderedRecords && s.holds&(holdsMutable|HoldsCode) == holdsMutable && holdsRecords(parts[at:]) {
		return NewSequence(append(slices.Clip(parts[:at]), &Repeat{AnyElement(parts[at:])}))
	}
	if s.Size <= MaxSequenceSize {
		return s
	}
	// A long string gives way before the order of the elements does.
	parts = MapElements(parts, func(v Value) Value {
		if SizeOf(v) > MaxSequenceSize/16 && Every(v, IsTextual) {
			return widenText(NewSequence(PartsOf(v)))
		}
		return v
	})
	if s = NewSequence(parts); s.Size <= MaxSequenceSize {
		return s
	}
	// The first element is kept apart, since it may be a program.
	head := 0
	if IsPlain(parts[0]) {
		head = 1
	}
	return NewSequence(append(slices.Clip(parts[:head]), &Repeat{AnyElement(parts[head:])}))
}

func isChoice(part Value) bool {
	_, ok := part.(*Choice)
	return ok
}

// holdsRecords reports whether an element may be a record, so that the list is no command.
func holdsRecords(parts []Value) bool {
	some, lists := false, false
	EachElement(parts, func(v Value) { some, lists = some || Some(v, IsRecord), lists || Some(v, IsList) })
	return some && !lists
}

// mayBeEmpty reports whether parts may stand for no element.
func mayBeEmpty(parts []Value) bool {
	return !slices.ContainsFunc(parts, func(part Value) bool {
		c, ok := part.(*Choice)
		return IsPlain(part) || ok && !slices.ContainsFunc(c.Options, func(s *Sequence) bool { return mayBeEmpty(s.Parts) })
	})
}

// LengthOf gives v's length, with the facts that hold if it is an empty list.
func LengthOf(v Value) Value {
	if o, ok := v.(*Object); ok && IsList(o) {
		if g := o.Items.Value.(*Sequence).IfEmpty; g != nil {
			return PassesIf(g).Choose(Zero, AnyPositive)
		}
	}
	return AnyIndex
}

// IsPlain reports whether part is exactly one element.
func IsPlain(part Value) bool {
	switch part.(type) {
	case *Choice, *Repeat:
		return false
	}
	return true
}

// AllPlain reports whether IsPlain holds of every part.
func AllPlain(parts []Value) bool {
	return !slices.ContainsFunc(parts, func(part Value) bool { return !IsPlain(part) })
}

// EachElement visits every value that may be an element of parts.
func EachElement(parts []Value, visit func(Value)) {
	for _, part := range parts {
		switch part := part.(type) {
		case *Choice:
			for _, option := range part.Options {
				EachElement(option.Parts, visit)
			}
		case *Repeat:
			visit(part.Value)
		default:
			visit(part)
		}
	}
}

// AnyElement joins all the elements.
func AnyElement(parts []Value) Value {
	var u UnionBuilder
	EachElement(parts, func(v Value) { u.Add(v, nil) })
	return u.Value()
}

// MapElements replaces each element of parts, and keeps the choices.
func MapElements(parts []Value, f func(Value) Value) []Value {
	mapped := make([]Value, 0, len(parts))
	for _, part := range parts {
		switch part := part.(type) {
		case *Choice:
			mapped = append(mapped, part.MapOptions(func(parts []Value) []Value { return MapElements(parts, f) })...)
		case *Repeat:
			mapped = append(mapped, &Repeat{f(part.Value)})
		default:
			mapped = append(mapped, f(part))
		}
	}
	return mapped
}

// MapOptions gives the choice with f applied to the parts of each option.
func (c *Choice) MapOptions(f func([]Value) []Value) []Value {
	options := make([][]Value, len(c.Options))
	for i, option := range c.Options {
		options[i] = f(option.Parts)
	}
	return NewChoice(options...)
}

// DropFirst gives parts without their first element.
func DropFirst(parts []Value) []Value {
	if len(parts) == 0 {
		return nil
	}
	switch head := parts[0].(type) {
	case *Repeat:
		return parts
	case *Choice:
		if slices.ContainsFunc(head.Options, func(s *Sequence) bool { return len(s.Parts) == 0 }) && len(parts) > 1 {
			// Where the choice is empty, the first element is one of the rest.
			full := slices.DeleteFunc(slices.Clone(head.Options), func(s *Sequence) bool { return len(s.Parts) == 0 })
			if IsPlain(parts[1]) {
				with := slices.Concat((&Choice{Options: full}).MapOptions(DropFirst), parts[1:2])
				return slices.Concat(NewChoice(with, nil), parts[2:])
			}
		}
		return slices.Concat(head.MapOptions(DropFirst), parts[1:])
	}
	return parts[1:]
}

// WhiteSpace is the separator that stands for any run of white space.
const WhiteSpace = ""
