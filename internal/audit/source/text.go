package source

import (
	"sort"
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	// maxSnippet and snippetLead count UTF-16 units.
	maxSnippet  = 200
	snippetLead = 40
	// stride is the distance in bytes between counts of UTF-16 units. It bounds
	// the cost of a position in a minified file, which is one long line.
	stride = 512
)

// Text maps between byte offsets and positions in valid UTF-8. Lines count from 1 and end at
// \n, \r\n or a lone \r. Columns count UTF-16 units from 0. It is safe for concurrent use.
type Text struct {
	text       string
	lineStarts []int
	// units[i] counts the UTF-16 units in text[:i*stride].
	units []int
}

// NewText indexes text.
func NewText(text string) *Text {
	t := &Text{text: text, lineStarts: []int{0}, units: make([]int, 0, len(text)/stride+1)}
	units := 0
	for i := 0; ; i++ {
		if i%stride == 0 {
			t.units = append(t.units, units)
		}
		if i == len(text) {
			return t
		}
		c := text[i]
		units += unitsBegun(c)
		if c == '\n' || c == '\r' && !strings.HasPrefix(text[i+1:], "\n") {
			t.lineStarts = append(t.lineStarts, i+1)
		}
	}
}

// unitsBegun returns the UTF-16 length of the character that begins with c, or 0 if none does.
func unitsBegun(c byte) int {
	switch {
	case c >= 0xF0:
		return 2
	case utf8.RuneStart(c):
		return 1
	}
	return 0
}

// Position returns the line and column of a byte offset, which is held to the text.
func (t *Text) Position(offset int) (line, column int) {
	offset = t.clamp(offset)
	line = sort.SearchInts(t.lineStarts, offset+1)
	return line, t.unitsBefore(offset) - t.unitsBefore(t.lineStarts[line-1])
}

// Offset returns the byte offset of a position. A column past its line's end gives that end.
func (t *Text) Offset(line, column int) int {
	if line > len(t.lineStarts) {
		return len(t.text)
	}
	start, end := t.bounds(max(line, 1))
	return min(t.offsetAt(t.unitsBefore(start)+min(max(column, 0), end-start)), end)
}

// Snippet returns the line that holds offset, without the space around it and cut
// around offset to at most 200 characters, and the column at which that begins.
func (t *Text) Snippet(offset int) (text string, startColumn int) {
	offset = t.clamp(offset)
	line, _ := t.Position(offset)
	lineStart, end := t.bounds(line)
	offset = min(offset, end)
	start := offset - len(strings.TrimLeftFunc(t.text[lineStart:offset], unicode.IsSpace))
	end = offset + len(strings.TrimRightFunc(t.text[offset:end], unicode.IsSpace))
	if t.unitsBefore(end)-t.unitsBefore(start) > maxSnippet {
		start = max(start, t.offsetAt(max(t.unitsBefore(offset)-snippetLead, 0)))
		end = min(end, t.offsetAt(t.unitsBefore(start)+maxSnippet))
	}
	// A copy, so that a report does not keep whole files alive.
	return strings.Clone(t.text[start:end]), t.unitsBefore(start) - t.unitsBefore(lineStart)
}

// clamp moves offset into the text, and back to the start of its character.
func (t *Text) clamp(offset int) int {
	offset = min(max(offset, 0), len(t.text))
	for offset > 0 && offset < len(t.text) && !utf8.RuneStart(t.text[offset]) {
		offset--
	}
	return offset
}

// bounds returns the offsets of a line without its ending.
func (t *Text) bounds(line int) (start, end int) {
	start = t.lineStarts[line-1]
	if line == len(t.lineStarts) {
		return start, len(t.text)
	}
	return start, start + len(strings.TrimRight(t.text[start:t.lineStarts[line]], "\r\n"))
}

func (t *Text) unitsBefore(offset int) int {
	units := t.units[offset/stride]
	for i := offset - offset%stride; i < offset; i++ {
		units += unitsBegun(t.text[i])
	}
	return units
}

// offsetAt returns the last character boundary with at most the given number of units before it.
func (t *Text) offsetAt(units int) int {
	block := sort.SearchInts(t.units, units+1) - 1
	seen := t.units[block]
	for i := block * stride; i < len(t.text); i++ {
		if seen += unitsBegun(t.text[i]); seen > units {
			return i
		}
	}
	return len(t.text)
}
