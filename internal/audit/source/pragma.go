package source

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// PragmaWord begins every pragma.
const PragmaWord = "shellguard"

// MayHavePragma is a quick test. A file that fails it needs no search for comments.
func MayHavePragma(text string) bool {
	return strings.Contains(text, "hellguard") || strings.Contains(text, "hellGuard")
}

// PragmaLike matches a pragma's name, and what was meant for one.
var PragmaLike = regexp.MustCompile(`[sS]hell[gG]uard(?::[a-zA-Z]+[-_]\w+|[: -]+(?i:ignore|disable)\w*)(?:-\w+)*`)

const (
	nextLinePragma = PragmaWord + ":ignore-next-line"
	sameLinePragma = PragmaWord + ":ignore-line"
	filePragma     = PragmaWord + ":ignore-file"
)

var (
	// A pragma begins its comment or a line of it, or follows another marker there, so that prose can mention one.
	pragmaLine = regexp.MustCompile(`(?:^[/*#\s]*|\s(?://|#)\s*)(` + PragmaLike.String() + ")($|--.*|[^\\w`'\"-].*)")
	pragmaText = regexp.MustCompile(`[\pL\pN_]+(?:-[\pL\pN_]+)*`)
	snakeCase  = regexp.MustCompile(`^[a-z]+(_[a-z]+)+$`)
)

// Span is a range of bytes, from Start up to End.
type Span struct{ Start, End int }

// Pragmas holds what a file's comments suppress. A nil one suppresses nothing.
type Pragmas struct {
	all []*pragma
	// byTarget is by a pragma's name and the line that it covers, which for a whole file is 0.
	byTarget map[target][]*pragma
}

type target struct {
	name string
	line int
}

type pragma struct {
	name string
	line int
	// rules is nil for every rule.
	rules    []string
	mistakes []string
	used     bool
}

// ParsePragmas reads the pragmas in the given comments of text. A span includes the comment's markers.
func ParsePragmas(text string, comments []Span, ruleIDs []string) *Pragmas {
	pragmas := &Pragmas{byTarget: map[target][]*pragma{}}
	positions := NewText(text)
	for _, span := range slices.Compact(comments) {
		comment := strings.TrimRight(text[span.Start:span.End], "\r\n")
		firstLine, _ := positions.Position(span.Start)
		lastLine, _ := positions.Position(span.Start + len(comment))
		for line := firstLine; line <= lastLine && MayHavePragma(comment); line++ {
			start, end := positions.bounds(line)
			if match := pragmaLine.FindStringSubmatch(text[max(start, span.Start):min(end, span.End)]); match != nil {
				p := &pragma{name: match[1], line: line}
				p.readRules(match[2], ruleIDs)
				pragmas.add(p, lastLine)
			}
		}
	}
	return pragmas
}

func (ps *Pragmas) add(p *pragma, commentEnd int) {
	ps.all = append(ps.all, p)
	at := target{name: p.name}
	switch p.name {
	case nextLinePragma:
		at.line = commentEnd + 1
	case sameLinePragma:
		at.line = p.line
	case filePragma:
	default:
		p.mistakes = []string{fmt.Sprintf("%s is no pragma: write %s, %s or %s", p.name, sameLinePragma, nextLinePragma, filePragma)}
		return
	}
	ps.byTarget[at] = append(ps.byTarget[at], p)
}

// readRules takes the ids with which text begins. The rest is a reason, as is all after "--".
// A misspelt id must not pass for a reason, which would suppress every rule.
func (p *pragma) readRules(text string, ruleIDs []string) {
	text, _, _ = strings.Cut(text, "--")
	words := pragmaText.FindAllString(text, -1)
	onlyIDs := !slices.ContainsFunc(words, func(word string) bool { return !snakeCase.MatchString(word) })
	for _, word := range words {
		switch meant := nearest(word, ruleIDs); {
		case meant == word:
		case meant != "":
			p.mistakes = append(p.mistakes, fmt.Sprintf("there is no rule %s: did you mean %s?", word, meant))
		case onlyIDs:
			p.mistakes = append(p.mistakes, fmt.Sprintf("there is no rule %s: 'shellguard rules' lists them", word))
		default:
			return
		}
		p.rules = append(p.rules, word)
	}
}

// maxTypos is the edit distance up to which a word is taken for a misspelt id.
const maxTypos = 3

func nearest(word string, ids []string) (best string) {
	word, least := strings.ReplaceAll(strings.ToLower(word), "-", "_"), maxTypos+1
	for _, id := range ids {
		if len(word) <= len(id)+maxTypos {
			if distance := editDistance(word, id); distance < least {
				best, least = id, distance
			}
		}
	}
	return best
}

func editDistance(a, b string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0]++
		for j := range len(b) {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}

// Suppresses reports whether a pragma covers a rule at the call on these lines, and counts that pragma as used.
func (ps *Pragmas) Suppresses(firstLine, lastLine int, ruleID string) (covered bool) {
	if ps == nil {
		return false
	}
	for _, at := range []target{{nextLinePragma, firstLine}, {sameLinePragma, firstLine}, {sameLinePragma, lastLine}, {filePragma, 0}} {
		for _, p := range ps.byTarget[at] {
			if p.rules == nil || slices.Contains(p.rules, ruleID) {
				p.used, covered = true, true
			}
		}
	}
	return covered
}

// Warnings describes the pragmas that are misspelt and, if asked, those that have suppressed nothing.
func (ps *Pragmas) Warnings(unused bool) (warnings []string) {
	if ps == nil {
		return nil
	}
	for _, p := range ps.all {
		mistakes := p.mistakes
		if unused && !p.used && mistakes == nil {
			mistakes = []string{p.name + " suppresses nothing"}
		}
		for _, mistake := range mistakes {
			warnings = append(warnings, fmt.Sprintf("line %d: %s", p.line, mistake))
		}
	}
	return warnings
}
