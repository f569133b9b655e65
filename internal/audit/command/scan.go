package command

import (
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/mcp-shellguard/shellguard/internal/argv"
	"github.com/mcp-shellguard/shellguard/internal/audit/charset"
)

// keywords can stand before a command.
var keywords = strings.Fields("if then elif else while until do ! {")

var (
	cmdVariable        = regexp.MustCompile(`%(\w+)%`)
	powerShellVariable = regexp.MustCompile(`^\$(?i:env:)?(\w+)`)
)

// A scanner reads a line by its quotes alone. It serves the shells that we have no parser for,
// and POSIX lines that do not parse.
type scanner struct {
	*line
	context *context
	// outer holds the strings that the $(...) being read stand in, and nil for each plain parenthesis inside.
	outer []*context
	out   fields
	// started is true once the current word has begun, and bareStart if the command began with a hole outside quotes.
	started, bareStart bool
	// assigned is the variable of PowerShell to which the current statement gives a value.
	assigned string
}

func (l *line) scan() {
	if l.dialect == cmdExe { // which pastes variables in before it parses
		l.source = cmdVariable.ReplaceAllStringFunc(l.source, func(name string) string {
			return strings.Join(append(slices.Clip(l.variables[strings.Trim(name, "%")]), opaque), "")
		})
	}
	s := scanner{line: l, context: l.dialect.bare}
	var before rune
	for rest := l.source; rest != ""; {
		r, size := utf8.DecodeRuneInString(rest)
		if n := s.powerShellSyntax(rest, before); n > 0 {
			rest, before = rest[n:], 0
			continue
		}
		rest, before = rest[size:], s.character(r, before)
	}
	s.started = s.started && s.context == l.dialect.bare // where a quote stays open, the extent of its word is unknown
	s.endCommand()
}

// character reads r, and returns what the next one follows.
func (s *scanner) character(r, before rune) rune {
	d, c := s.dialect, s.context
	escapes := c == d.bare || c == d.double && d != cmdExe
	isSingle, isDouble := r == '\'' && d.single != nil, r == '"'
	if d == powerShell {
		isSingle, isDouble = powerShellSingles.Overlaps(charset.Of(string(r))), powerShellDoubles.Overlaps(charset.Of(string(r)))
	}
	switch {
	case argv.IsMark(r):
		s.bareStart = s.bareStart || c == d.bare && !s.started && len(s.out.done) == 0
		s.place(r, c, before, &s.out)
		s.started = true
	case escapes && before == d.escape:
		s.out.current.WriteRune(r)
		s.started, r = true, 0
	case escapes && r == d.escape:
	case isDouble && c == d.bare:
		s.context, s.started = d.double, true
	case isSingle && c == d.bare:
		s.context, s.started = d.single, true
	case isDouble && c == d.double, isSingle && c == d.single:
		s.context = d.bare
	case c == d.bare && strings.ContainsRune(d.separators, r):
		s.endCommand()
		s.bareStart = r == '&' && before != '&' // PowerShell's call operator runs a string too
	case c == d.bare && (r == ' ' || r == '\t' || r == '\r'):
		s.endWord()
	default:
		s.out.current.WriteRune(r)
		s.started = true
	}
	return r
}

// powerShellSyntax reads the comment, here-string, variable or parenthesis with which rest begins, and returns its length.
func (s *scanner) powerShellSyntax(rest string, before rune) int {
	bare, double := s.context == powerShell.bare, s.context == powerShell.double
	if !bare && !double || before == '`' {
		return 0
	}
	// upTo places the holes up to end in c, and returns the length with end.
	upTo := func(end string, c *context, out *fields) int {
		text, _, _ := strings.Cut(rest, end)
		s.literal(text, c, out)
		return min(len(text)+len(end), len(rest))
	}
	switch {
	case bare && !s.started && rest[0] == '#':
		defer s.endCommand()
		return upTo("\n", powerShellComment, &fields{})
	case bare && (strings.HasPrefix(rest, "@'\n") || strings.HasPrefix(rest, "@'\r\n")):
		s.started = true
		return upTo("\n'@", singleHereString, &s.out)
	case bare && (strings.HasPrefix(rest, "@\"\n") || strings.HasPrefix(rest, "@\"\r\n")):
		s.started = true
		return upTo("\n\"@", doubleHereString, &s.out)
	case double && strings.HasPrefix(rest, "$("):
		s.endCommand()
		s.outer, s.context = append(s.outer, s.context), powerShell.bare
		return 2
	case bare && rest[0] == '(' && len(s.outer) > 0:
		s.outer = append(s.outer, nil)
	case bare && rest[0] == ')' && len(s.outer) > 0:
		last := s.outer[len(s.outer)-1]
		if s.outer = s.outer[:len(s.outer)-1]; last != nil {
			s.endCommand()
			s.out.current.WriteString(opaque)
			s.context, s.started = last, true
			return 1
		}
	case bare && rest[0] == '=' && s.assigned == "":
		if name := powerShellVariable.FindStringSubmatch(strings.Join(s.out.done, "") + s.out.current.String()); name != nil && len(s.out.done) <= 1 {
			s.out, s.started, s.assigned = fields{}, false, name[1]
			return 1
		}
	case rest[0] == '$':
		if name := powerShellVariable.FindStringSubmatch(rest); name != nil && s.variables[name[1]] != nil {
			s.out.current.WriteString(strings.Join(s.variables[name[1]], " "))
			s.started = true
			return len(name[0])
		}
	}
	return 0
}

func (s *scanner) endWord() {
	if s.started {
		s.out.next()
	}
	s.started = false
}

func (s *scanner) endCommand() {
	s.endWord()
	words := s.out.done
	for len(words) > 0 && (slices.Contains(keywords, words[0]) || strings.Contains(words[0], "=")) {
		words = words[1:]
	}
	// In PowerShell a statement that begins with a string or a variable is an expression.
	isExpression := s.dialect == powerShell && len(words) > 0 && argv.HasMark(words[0]) && !s.bareStart
	switch {
	case isExpression && s.assigned != "":
		s.remember(s.assigned, words[0])
	case len(words) > 0 && !isExpression:
		s.run(words, s.stdin)
	}
	s.out, s.bareStart, s.assigned = fields{}, false, ""
}
