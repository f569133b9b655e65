// Package format takes format strings apart: those with % verbs, as C, Go and Python have them, and Python's with braces.
package format

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"
)

// Field is literal text, and then a value.
type Field struct {
	Literal string
	// Position is the value's among the operands. It is None at the end, and for one that is Named.
	Position int
	// Named is set where Path begins with its name. The rest of Path leads to a property of it.
	Named bool
	Path  []string
	// Verb is the letter that says how it is written, or "".
	Verb string
}

// None is the position of no operand.
const None = -1

// HasValue reports whether anything follows the literal text.
func (f Field) HasValue() bool { return f.Named || f.Position != None }

var (
	// percentField matches one verb: its name or position, and its letter.
	percentField = regexp.MustCompile(`%(?:\(([^)]*)\)|\[(\d+)\])?([-+ #0-9.*]*)([a-zA-Z%])`)
	// braceField matches a doubled brace, or one field: its argument, the path below it, its conversion
	// and the type that its specification ends in.
	braceField = regexp.MustCompile(`\{\{|\}\}|\{(\w*)([.\[][^!:{}]*)?(?:!(\w))?(?::[^{}]*?([a-zA-Z]?))?\}`)
)

// split gives a field for each match in text, which describe completes.
func split(text string, pattern *regexp.Regexp, describe func(f *Field, groups []string)) (fields []Field) {
	end := 0
	for _, at := range pattern.FindAllStringSubmatchIndex(text, -1) {
		groups := make([]string, len(at)/2)
		for i := range groups {
			groups[i] = text[max(at[2*i], 0):max(at[2*i+1], 0)]
		}
		field := Field{Literal: text[end:at[0]], Position: None}
		describe(&field, groups)
		fields, end = append(fields, field), at[1]
	}
	return append(fields, Field{Literal: text[end:], Position: None})
}

// Percent reads a format such as "%s of %(name)d".
func Percent(text string) []Field {
	next := 0
	return split(text, percentField, func(f *Field, groups []string) {
		if position, err := strconv.Atoi(groups[2]); err == nil {
			next = max(position-1, 0)
		}
		switch f.Verb = groups[4]; {
		case f.Verb == "%":
			f.Literal += "%"
		case groups[1] != "":
			f.Named, f.Path = true, groups[1:2]
		default:
			// Each * takes its width from an operand.
			f.Position = next + strings.Count(groups[3], "*")
			next = f.Position + 1
		}
	})
}

// Braces reads a format such as "{} of {name.size:d}".
func Braces(text string) []Field {
	next := 0
	return split(text, braceField, func(f *Field, groups []string) {
		f.Verb = cmp.Or(groups[3], groups[4])
		switch position, err := strconv.Atoi(groups[1]); {
		case groups[0] == "{{" || groups[0] == "}}":
			f.Literal += groups[0][:1]
		case err == nil:
			f.Position = position
		case groups[1] != "":
			f.Named, f.Path = true, []string{groups[1]}
		default:
			f.Position = next
			next++
		}
		f.Path = append(f.Path, strings.FieldsFunc(groups[2], func(r rune) bool { return strings.ContainsRune(".[]", r) })...)
	})
}
