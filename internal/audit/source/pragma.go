package source

import (
	"slices"
	"strings"
	"unicode"
)

// PragmaPrefix begins every pragma. A file without it needs no search for comments.
const PragmaPrefix = "shellguard:ignore-"

const (
	everyLine = 0
	everyRule = ""
)

// Span is a range of bytes, from Start up to End.
type Span struct{ Start, End int }

// Pragmas holds what a file's comments suppress. The zero value suppresses nothing.
type Pragmas struct{ suppressed map[suppression]bool }

type suppression struct {
	line int
	rule string
}

// ParsePragmas reads the pragmas in the given comments of text. A span includes the comment's markers.
// A pragma begins its comment, or a line of a block comment, so that prose can mention one.
func ParsePragmas(text string, comments []Span) Pragmas {
	pragmas := Pragmas{map[suppression]bool{}}
	var positions *Text
	for _, span := range comments {
		comment := strings.TrimRight(text[span.Start:span.End], "\r\n")
		if !strings.Contains(comment, PragmaPrefix) {
			continue
		}
		if positions == nil {
			positions = NewText(text)
		}
		lastLine, _ := positions.Position(span.Start + len(comment))
		for line := range strings.FieldsFuncSeq(strings.TrimSuffix(comment, "*/"), isLineEnd) {
			switch name, rules := splitPragma(line); name {
			case PragmaPrefix + "next-line":
				pragmas.add(lastLine+1, rules)
			case PragmaPrefix + "file":
				pragmas.add(everyLine, rules)
			}
		}
	}
	return pragmas
}

func isLineEnd(r rune) bool { return r == '\n' || r == '\r' }

func splitPragma(line string) (name string, rules []string) {
	line, _, _ = strings.Cut(line, "--")
	line = strings.TrimRight(strings.TrimLeft(line, "/*# \t"), "*")
	words := strings.FieldsFunc(line, func(r rune) bool { return r == ',' || unicode.IsSpace(r) })
	if len(words) == 0 {
		return "", nil
	}
	return words[0], words[1:]
}

func (p Pragmas) add(line int, rules []string) {
	if len(rules) == 0 {
		rules = []string{everyRule}
	}
	for _, rule := range rules {
		p.suppressed[suppression{line, rule}] = true
	}
}

// Suppresses reports whether a pragma covers a finding of the rule on that line.
func (p Pragmas) Suppresses(line int, ruleID string) bool {
	return slices.ContainsFunc(
		[]suppression{{line, ruleID}, {line, everyRule}, {everyLine, ruleID}, {everyLine, everyRule}},
		func(s suppression) bool { return p.suppressed[s] })
}
