package flow

import (
	"slices"
	"strings"

	"github.com/mcp-shellguard/shellguard/internal/audit/ir"
)

const (
	// maxSequenceSize caps the parts of one string or list, counted through its choices.
	maxSequenceSize = 1024
	// maxFoldedText caps a computed constant, which a loop could double for ever.
	maxFoldedText = 1 << 16
)

// sequence is the parts of a string, or the elements of a list. It never changes.
//
// Where branches append different things, it holds a choice, so that n optional flags
// take n parts, not 2^n alternatives, and a flag stays beside its value.
type sequence struct {
	parts []value
	size  int
	holds holds
	// ifEmpty is what is known of the input where a list has no element, as one of errors may not.
	ifEmpty guard
}

// choice is a part that stands for one of several runs of parts.
type choice struct {
	options []*sequence
	size    int
	holds   holds
}

// many is a part of a list that stands for any number of elements.
type many struct{ value value }

var emptySequence = &sequence{}

func newSequence(parts []value) *sequence {
	if len(parts) == 0 {
		return emptySequence
	}
	s := &sequence{parts: slices.Clip(parts)}
	for _, part := range parts {
		s.size += sizeOf(part)
		s.holds |= holdsOf(part)
	}
	return s
}

func sizeOf(v value) int {
	switch v := v.(type) {
	case *sequence:
		return max(v.size, 1)
	case *choice:
		return v.size
	case *many:
		return sizeOf(v.value)
	case *union:
		size := 0
		for _, a := range v.alts {
			size += sizeOf(a.value)
		}
		return size
	}
	return 1
}

// newChoice gives the parts that stand for one of options.
func newChoice(options ...[]value) []value {
	c := &choice{}
	add := func(s *sequence) {
		if !slices.ContainsFunc(c.options, func(old *sequence) bool { return same(old, s) }) {
			c.options = append(c.options, s)
			c.size += sizeOf(s)
			c.holds |= s.holds
		}
	}
	for _, parts := range options {
		if inner, ok := only(parts).(*choice); ok {
			for _, option := range inner.options {
				add(option)
			}
		} else {
			add(newSequence(parts))
		}
	}
	switch len(c.options) {
	case 0:
		return nil
	case 1:
		return c.options[0].parts
	}
	return []value{c}
}

func only(parts []value) value {
	if len(parts) == 1 {
		return parts[0]
	}
	return nil
}

// partsOf gives the parts of v as a string.
func partsOf(v value) []value {
	if s, ok := v.(*sequence); ok {
		return s.parts
	}
	return []value{v}
}

// joinSharingPrefix joins two strings that begin alike, and gives nil for any other pair.
func joinSharingPrefix(a, b value) value {
	_, isA := a.(*sequence)
	_, isB := b.(*sequence)
	if !isA && !isB || !same(partsOf(a)[0], partsOf(b)[0]) {
		return nil
	}
	return newText(joinParts(partsOf(a), partsOf(b)))
}

func joinParts(a, b []value) []value {
	head := 0
	for head < min(len(a), len(b)) && same(a[head], b[head]) {
		head++
	}
	tail := 0
	for tail < min(len(a), len(b))-head && same(a[len(a)-1-tail], b[len(b)-1-tail]) {
		tail++
	}
	return slices.Concat(a[:head], newChoice(a[head:len(a)-tail], b[head:len(b)-tail]), a[len(a)-tail:])
}

// newText gives the string that parts make.
func newText(parts []value) value {
	flat := make([]value, 0, len(parts))
	constant, length := true, 0
	for _, part := range parts {
		switch part := part.(type) {
		case nil:
		case *sequence:
			flat, constant = append(flat, part.parts...), false
		case *ir.Const:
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
	if h, ok := only(flat).(*hole); ok {
		return h
	}
	s := newSequence(flat)
	if s.size > maxSequenceSize {
		return widenText(s)
	}
	return s
}

func foldConstants(parts []value, length int) value {
	if length > maxFoldedText {
		return anyConst
	}
	var text strings.Builder
	text.Grow(length)
	for _, part := range parts {
		text.WriteString(part.(*ir.Const).Text)
	}
	return ir.Str(text.String())
}

// widenText forgets all but a string's beginning and its input, which is then taken to be unquoted.
func widenText(s *sequence) value {
	gap := value(anyConst)
	if dynamic(s) {
		gap = unknown
	}
	parts := []value{gap}
	if c, ok := s.parts[0].(*ir.Const); ok {
		parts = []value{c, gap}
	}
	if holes := holesIn(s); len(holes) > 0 {
		var u unionBuilder
		for _, h := range holes {
			u.add(h, nil)
		}
		parts = append(parts, ir.Str(" "), u.value())
	}
	return newSequence(parts)
}

// newItems gives the contents of a list.
func newItems(parts []value) *sequence {
	s := newSequence(parts)
	if s.size <= maxSequenceSize {
		return s
	}
	// The first element is kept apart, since it may be a program.
	head := 0
	if isPlain(parts[0]) {
		head = 1
	}
	return newSequence(append(slices.Clip(parts[:head]), &many{anyElement(parts[head:])}))
}

// mayBeEmpty reports whether parts may stand for no element.
func mayBeEmpty(parts []value) bool {
	return !slices.ContainsFunc(parts, func(part value) bool {
		c, ok := part.(*choice)
		return isPlain(part) || ok && !slices.ContainsFunc(c.options, func(s *sequence) bool { return mayBeEmpty(s.parts) })
	})
}

func lengthOf(v value) value {
	if o, ok := v.(*object); ok && isList(o) {
		if g := o.items.value.(*sequence).ifEmpty; g != nil {
			return passesIf(g).choose(zero, anyPositive)
		}
	}
	return anyIndex
}

// isPlain reports whether part is exactly one element.
func isPlain(part value) bool {
	switch part.(type) {
	case *choice, *many:
		return false
	}
	return true
}

func allPlain(parts []value) bool {
	return !slices.ContainsFunc(parts, func(part value) bool { return !isPlain(part) })
}

// eachElement visits every value that may be an element of parts.
func eachElement(parts []value, visit func(value)) {
	for _, part := range parts {
		switch part := part.(type) {
		case *choice:
			for _, option := range part.options {
				eachElement(option.parts, visit)
			}
		case *many:
			visit(part.value)
		default:
			visit(part)
		}
	}
}

func anyElement(parts []value) value {
	var u unionBuilder
	eachElement(parts, func(v value) { u.add(v, nil) })
	return u.value()
}

// mapElements replaces each element of parts, and keeps the choices.
func mapElements(parts []value, f func(value) value) []value {
	mapped := make([]value, 0, len(parts))
	for _, part := range parts {
		switch part := part.(type) {
		case *choice:
			mapped = append(mapped, part.mapOptions(func(parts []value) []value { return mapElements(parts, f) })...)
		case *many:
			mapped = append(mapped, &many{f(part.value)})
		default:
			mapped = append(mapped, f(part))
		}
	}
	return mapped
}

func (c *choice) mapOptions(f func([]value) []value) []value {
	options := make([][]value, len(c.options))
	for i, option := range c.options {
		options[i] = f(option.parts)
	}
	return newChoice(options...)
}

// dropFirst gives parts without their first element.
func dropFirst(parts []value) []value {
	if len(parts) == 0 {
		return nil
	}
	switch head := parts[0].(type) {
	case *many:
		return parts
	case *choice:
		return slices.Concat(head.mapOptions(dropFirst), parts[1:])
	}
	return parts[1:]
}

// width is the number of variants that show each alternative within v at least once.
// Variants are a covering set, not every combination: variant k takes the k-th way through each choice.
func width(v value) int {
	total := 0
	switch v := v.(type) {
	case *sequence:
		for _, part := range v.parts {
			total = max(total, width(part))
		}
	case *choice:
		for _, option := range v.options {
			total += width(option)
		}
	case *union:
		for _, a := range v.alts {
			if notNull(a.value) {
				total += width(a.value)
			}
		}
	case *many:
		return width(v.value)
	}
	return max(total, 1)
}

// pick gives the alternative that variant k takes at a union or a choice, and the variant within it.
func pick(v value, k int) (value, int) {
	k %= width(v)
	switch v := v.(type) {
	case *choice:
		for _, option := range v.options {
			if k < width(option) {
				return option, k
			}
			k -= width(option)
		}
	case *union:
		for _, a := range v.alts {
			if isNull(a.value) {
				continue
			}
			if k < width(a.value) {
				return a.value, k
			}
			k -= width(a.value)
		}
	}
	return ir.Undefined, 0
}

// textVariant appends the constants, holes and unknowns that make variant k of the string v.
func textVariant(leaves []value, v value, k int) []value {
	switch v := v.(type) {
	case nil:
	case *sequence:
		for _, part := range v.parts {
			leaves = textVariant(leaves, part, k)
		}
	case *choice, *union:
		option, k := pick(v, k)
		return textVariant(leaves, option, k)
	default:
		return append(leaves, v)
	}
	return leaves
}

// listVariant visits the elements of variant k of a list, each with the variant to take within it.
func listVariant(parts []value, k int, visit func(element value, k int, repeated bool)) {
	for _, part := range parts {
		switch part := part.(type) {
		case *choice:
			option, k := pick(part, k)
			listVariant(option.(*sequence).parts, k, visit)
		case *many:
			visit(part.value, k, true)
		default:
			visit(part, k, false)
		}
	}
}
