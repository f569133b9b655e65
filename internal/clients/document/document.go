// Package document reads JSON with comments, and TOML, into a tree that knows where each value stands. An edit
// replaces a span of the text, so every other byte is kept.
package document

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// A Kind is a value's type.
type Kind int

// The kinds. Scalar is a number, a boolean or a date.
const (
	Null Kind = iota
	String
	Scalar
	List
	Table
)

// A Value is one value of a document. Its methods take a nil one for a missing one.
type Value struct {
	Kind Kind
	// Text is a String's contents, or a Scalar as it is written.
	Text string
	// Start and End are its offsets. A TOML table spans its header and the keys below that, if it has a header.
	Start, End int
	Items      []*Value
	// Key names it in its table, whose Items are its members.
	Key string

	// The key spans keyStart to keyEnd, and its last part, if it is a dotted one, begins at lastKeyStart.
	keyStart, lastKeyStart, keyEnd int
	// ownLine is set where a line break, and not a comma, parts it from the next member.
	ownLine bool
}

// Get follows keys down through tables. Of two members with one name the last counts, as it does for the clients.
func (v *Value) Get(keys ...string) *Value {
	for _, key := range keys {
		members := v.Members()
		v = nil
		for _, member := range members {
			if member.Key == key {
				v = member
			}
		}
	}
	return v
}

// Is reports whether the value exists and is of that kind.
func (v *Value) Is(kind Kind) bool { return v != nil && v.Kind == kind }

// Members gives a table's values in order, and nothing for another kind.
func (v *Value) Members() []*Value {
	if !v.Is(Table) {
		return nil
	}
	return v.Items
}

// Elements gives a list's values, and nothing for another kind.
func (v *Value) Elements() []*Value {
	if !v.Is(List) {
		return nil
	}
	return v.Items
}

// String gives the text of a String or a Scalar.
func (v *Value) String() string {
	if v == nil {
		return ""
	}
	return v.Text
}

// Strings gives the text of a list's elements.
func (v *Value) Strings() (texts []string) {
	for _, element := range v.Elements() {
		texts = append(texts, element.Text)
	}
	return texts
}

// A Document is a parsed text.
type Document struct {
	Text string
	Root *Value
	toml bool
}

// A SyntaxError says where a document is broken. It quotes none of it, since a config holds secrets.
type SyntaxError struct {
	Line    int
	Message string
}

func (e *SyntaxError) Error() string { return fmt.Sprintf("line %d: %s", e.Line, e.Message) }

// maxContainers bounds the parsers' recursion, from whose overflow Go can't recover.
const maxContainers = 500_000

// Parse reads text as TOML if name ends in .toml, and else as JSON with comments and trailing commas.
func Parse(name, text string) (*Document, error) {
	return parse(text, strings.HasSuffix(strings.ToLower(name), ".toml"))
}

func parse(text string, toml bool) (d *Document, err error) {
	d = &Document{Text: text, toml: toml}
	if at := strings.IndexByte(text, 0); at >= 0 {
		return nil, &SyntaxError{d.Line(at), "a NUL byte: save the file as UTF-8"}
	}
	if strings.Count(text, "[")+strings.Count(text, "{") > maxContainers {
		return nil, errors.New("it is over the limit of 500,000 lists and objects")
	}
	if toml {
		d.Root, err = parseTOML(text)
	} else {
		d.Root, err = parseJSON(text)
	}
	if broken, ok := errors.AsType[*SyntaxError](err); ok {
		if lines := strings.Split(text, "\n"); broken.Line <= len(lines) {
			if stray := pastedCharacter.FindStringSubmatch(lines[broken.Line-1]); stray != nil {
				broken.Message = fmt.Sprintf("unexpected character %#U; outside strings, use plain spaces and straight quotes", []rune(stray[1])[0])
			}
		}
	}
	return d, err
}

// pastedCharacter finds, outside a line's strings, what a web page or a word processor leaves in a snippet.
var pastedCharacter = regexp.MustCompile(`^(?:[^"'#/]|"(?:\\.|[^"\\])*")*?([\x{A0}\x{200B}“”‘’])`)

// Line gives the line of an offset, from 1.
func (d *Document) Line(offset int) int { return strings.Count(d.Text[:offset], "\n") + 1 }

// Raw gives a value as it is written.
func (d *Document) Raw(v *Value) string { return d.Text[v.Start:v.End] }

// Newline gives the line ending that the document uses.
func (d *Document) Newline() string {
	if strings.Contains(d.Text, "\r\n") {
		return "\r\n"
	}
	return "\n"
}

// Gap gives what should follow a comma to put something beside what begins at offset: its line break and indentation
// if it begins a line, and else a space.
func (d *Document) Gap(offset int) string {
	before := strings.TrimRight(d.Text[:offset], " \t")
	if !strings.HasSuffix(before, "\n") {
		return " "
	}
	return d.Newline() + d.Text[len(before):offset]
}

// Sibling gives the text that, put at the end of a member, begins another of the same table, up to its value.
// The key must need no quoting.
func (d *Document) Sibling(member *Value, key string) string {
	gap := d.Gap(member.keyStart)
	switch {
	case !d.toml:
		return "," + gap + `"` + key + `": `
	case !member.ownLine:
		gap = ", "
	case gap == " ":
		gap = d.Newline()
	}
	return gap + d.Text[member.keyStart:member.lastKeyStart] + key + " = "
}

// An Edit replaces the text from Start to End.
type Edit struct {
	Start, End int
	Text       string
}

// Replace gives the edit that puts text in a value's place.
func Replace(v *Value, text string) Edit { return Edit{v.Start, v.End, text} }

// Insert gives the edit that adds text at an offset.
func Insert(offset int, text string) Edit { return Edit{offset, offset, text} }

// Apply gives the document with edits, which must not overlap.
func (d *Document) Apply(edits ...Edit) (*Document, error) {
	var text strings.Builder
	done := 0
	for _, edit := range slices.SortedStableFunc(slices.Values(edits), func(a, b Edit) int { return cmp.Compare(a.Start, b.Start) }) {
		text.WriteString(d.Text[done:edit.Start])
		text.WriteString(edit.Text)
		done = edit.End
	}
	text.WriteString(d.Text[done:])
	return parse(text.String(), d.toml)
}

// Quote writes a string as both JSON and TOML read it.
func Quote(text string) string {
	var quoted strings.Builder
	quoted.WriteByte('"')
	for _, r := range text {
		switch {
		case r == '"' || r == '\\':
			quoted.WriteString(`\` + string(r))
		case r < ' ' || r == 0x7f:
			fmt.Fprintf(&quoted, `\u%04x`, r)
		default:
			quoted.WriteRune(r)
		}
	}
	return quoted.String() + `"`
}

// QuoteAll is Quote for each text.
func QuoteAll(texts []string) []string {
	quoted := make([]string, len(texts))
	for i, text := range texts {
		quoted[i] = Quote(text)
	}
	return quoted
}
