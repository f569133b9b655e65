package command

import (
	"slices"
	"strings"

	"github.com/mcp-shellguard/shellguard/internal/argv"
	"github.com/mcp-shellguard/shellguard/internal/audit/charset"
)

// QuotingOf reports whether replacing each ' with replacement keeps text inside POSIX single quotes.
func QuotingOf(replacement string) bool {
	return replacement == `'\''` || replacement == `'"'"'`
}

// A context is a place in a command line, with its own special characters.
type context struct {
	// special holds the characters that can run a command, redirect, read a variable or end the
	// quoting. Those that only match file names or cause a syntax error are left out.
	special charset.Set
	// escapable holds the characters that a backslash makes plain here.
	escapable charset.Set
	// splits is true where a blank ends the word.
	splits bool
	reason string
}

var (
	unquoted = &context{
		special: charset.Of(";&|<>$`'\"\n"), escapable: charset.All, splits: true,
		reason: "unquoted, where ; | & and $(...) run commands",
	}
	singleQuoted = &context{special: charset.Of("'"), reason: "inside single quotes, which a ' in the input ends"}
	doubleQuoted = &context{
		special: charset.Of("\"$`"), escapable: charset.Of("\"$`\\"),
		reason: "inside double quotes, where $(...) still runs",
	}
	dollarQuoted = &context{
		special: charset.Of("'"), // dash knows no $'...', so a backslash cannot be relied on
		reason:  "inside $'...', which a ' in the input ends",
	}
	hereDocument = &context{
		special: charset.Of("$`"), escapable: charset.Of("$`\\"),
		reason: "in a here-document, where $(...) still runs",
	}
	verbatim = &context{}

	// These hold whatever quotes stand inside them.
	comment     = &context{special: charset.Of("\n"), reason: "in a comment, which a line break ends"}
	documentEnd = &context{special: charset.Of("\n"), reason: "in a here-document, which a line of the input can end"}
	backticks   = &context{special: charset.Of("`"), reason: "inside backticks, which a ` in the input ends"}
	// Shells disagree on what quotes mean in "${name:-...}".
	quotedDefault = &context{special: charset.Of("$`\"'}"), reason: "inside ${...}, where $(...) still runs"}
	arithmetic    = &context{special: charset.Of("$`"), reason: "in an arithmetic expression, where $(...) still runs"}
)

// A dialect is the quoting of one family of shells. single is nil where ' is a plain character.
type dialect struct {
	name                 string
	bare, single, double *context
	escape               rune
	separators           string
}

var (
	posix  = &dialect{"", unquoted, singleQuoted, doubleQuoted, '\\', ";&|\n()`"}
	cmdExe = &dialect{
		name: "cmd", escape: '^', separators: "&|\n",
		bare:   &context{special: charset.Of("&|<>\"\n"), splits: true, reason: "in a cmd.exe line, where & and | run commands"},
		double: &context{special: charset.Of("\"\n"), reason: `inside cmd.exe's quotes, which a " in the input ends`},
	}
	powerShell = &dialect{
		name: "powershell", escape: '`', separators: ";&|\n(){}",
		bare:   &context{special: charset.Of(";&|<>$('\"\n"), splits: true, reason: "in a PowerShell command, where ; and (...) run commands"},
		single: &context{special: charset.Of("'"), reason: "inside PowerShell's single quotes, which a ' in the input ends"},
		double: &context{special: charset.Of("\"$"), reason: "inside PowerShell's double quotes, where $(...) still runs"},
	}
)

// keywords can stand before a command.
var keywords = strings.Fields("if then elif else while until do ! {")

// wordSafe is what shlex.quote and its kin leave unquoted.
var wordSafe = charset.Alnum.Union(charset.Of("@%+=:,./-_"))

// escaped returns the characters that certainly have a backslash of their own:
// none, if the input can supply a backslash that swallows it.
func (h Hole) escaped() charset.Set {
	if h.Chars.Has('\\') && !h.Escaping.Backslashed.Has('\\') {
		return charset.Set{}
	}
	return h.Escaping.Backslashed
}

// pass returns the characters of h that the shell acts on in c, and what is left of h once
// the shell has removed the quoting.
func (c *context) pass(h Hole) (active charset.Set, rest Hole) {
	rest = h
	quotes := h.Escaping.Word && h.Chars.Without(wordSafe) != charset.Set{}
	switch {
	case h.Escaping.Word && c == unquoted:
		rest.Escaping.Word = false
		return charset.Set{}, rest
	case quotes && (c == singleQuoted || c == dollarQuoted):
		// The library's opening quote closes the program's, which leaves the text bare.
		if h.Chars.Overlaps(unquoted.special.Union(blanks)) {
			return charset.Of("'"), rest
		}
		return charset.Set{}, rest
	case h.Escaping.SingleQuotes && c == singleQuoted:
		rest.Escaping.SingleQuotes = false
		return h.Chars.Without(charset.Of("'")), rest
	}
	plain := h.escaped().Intersect(c.escapable)
	if h.Chars.Has('\'') && (h.Escaping.SingleQuotes || h.Escaping.Word) {
		return h.Chars.Without(plain).Union(charset.Of(`'"`)), rest
	}
	rest.Escaping.Backslashed = h.Escaping.Backslashed.Without(plain)
	return h.Chars.Without(plain), rest
}

// A line is one script being read by a shell.
type line struct {
	*judge
	dialect *dialect
	source  string
	// params holds $0, $1 and so on.
	params []string
	stdin  string
	// around holds the enclosing contexts that quotes do not protect from.
	around []*context
	// placed records the marks whose context was found.
	placed map[rune]bool
}

// fields collects the arguments that one shell word becomes.
type fields struct {
	done    []string
	current strings.Builder
}

func (f *fields) next() {
	f.done = append(f.done, f.current.String())
	f.current.Reset()
}

// place judges the mark r in context c, where it follows the character before, and adds what is left of it to out.
func (l *line) place(r rune, c *context, before rune, out *fields) {
	l.placed[r] = true
	s, ok := l.input(r)
	if !ok {
		out.current.WriteRune(r)
		return
	}
	if reason := l.danger(r, &s, c, before); reason != "" {
		l.report(Shell, s, l.dialect.name, "", reason)
		out.current.WriteString(opaque)
		return
	}
	active, rest := c.pass(s.Hole)
	s.Hole = rest
	l.emit(s, c.splits && active.Overlaps(blanks), out)
}

// emit adds s to out, and if it splits, further words that can begin with anything.
func (l *line) emit(s slot, splits bool, out *fields) {
	out.current.WriteString(l.mark(s))
	if splits {
		s.NoDash = false
		for range 2 {
			out.next()
			out.current.WriteString(l.mark(s))
		}
	}
}

// danger says why s is shell syntax in c, or returns "". It takes from s the escaping that does not hold there.
func (l *line) danger(r rune, s *slot, c *context, before rune) string {
	for _, outer := range l.around {
		if s.Chars.Overlaps(outer.special) {
			return outer.reason
		}
		if outer == backticks {
			s.Escaping.Backslashed = charset.Set{} // backticks use up one level of backslashes
		}
	}
	takesEscapes := c.escapable.Has('\\')
	if takesEscapes && before == '\\' {
		s.Escaping = Escaping{}
	}
	if takesEscapes && before == '$' {
		return "right after a $, where it names a variable"
	}
	active, _ := c.pass(s.Hole)
	switch {
	case active.Overlaps(c.special):
		return c.reason
	case takesEscapes && active.Has('\\') && l.freesLaterInput(r):
		return "where a final backslash undoes the quoting of later input"
	}
	return ""
}

// freesLaterInput reports whether a quote follows the mark r, and after it input that relies on quoting.
func (l *line) freesLaterInput(r rune) bool {
	_, after, _ := strings.Cut(l.source, string(r))
	if !strings.HasPrefix(after, `"`) && !strings.HasPrefix(after, `'`) {
		return false
	}
	for _, s := range l.inputs(after) {
		if s.Chars.Overlaps(unquoted.special) {
			return true
		}
	}
	return false
}

// literal adds text, as written in context c, to out.
func (l *line) literal(text string, c *context, out *fields) {
	var before rune
	for _, r := range text {
		escaped := before == '\\' && c.escapable.Has('\\')
		if escaped && (r >= 128 && c != unquoted || r < 128 && !c.escapable.Has(byte(r))) {
			out.current.WriteByte('\\')
		}
		switch {
		case argv.IsMark(r):
			l.place(r, c, before, out)
		case escaped:
			out.current.WriteRune(r)
			r = 0
		case r != '\\' || !c.escapable.Has('\\'):
			out.current.WriteRune(r)
		}
		before = r
	}
}

// scan reads the line by its quotes alone. It serves the shells that we have no parser for,
// and POSIX lines that do not parse.
func (l *line) scan() {
	d := l.dialect
	var (
		out     fields
		before  rune
		started bool
	)
	endWord := func() {
		if started {
			out.next()
		}
		started = false
	}
	endCommand := func() {
		endWord()
		for len(out.done) > 0 && (slices.Contains(keywords, out.done[0]) || strings.Contains(out.done[0], "=")) {
			out.done = out.done[1:]
		}
		// In PowerShell a statement may as well be an expression, so only a literal word is a program.
		if len(out.done) > 0 && (d != powerShell || !argv.HasMark(out.done[0])) {
			l.run(out.done, "")
		}
		out.done = nil
	}
	c := d.bare
	for _, r := range l.source {
		escapes := c == d.bare || c == d.double && d != cmdExe
		switch {
		case argv.IsMark(r):
			if s, ok := l.input(r); ok && d == powerShell && strings.TrimSpace(l.source) == string(r) {
				l.report(Program, s, d.name, "", "as the command that PowerShell runs")
			}
			l.place(r, c, before, &out)
			started = true
		case escapes && before == d.escape:
			out.current.WriteRune(r)
			started, r = true, 0
		case escapes && r == d.escape:
		case r == '"' && c == d.bare:
			c, started = d.double, true
		case r == '\'' && c == d.bare && d.single != nil:
			c, started = d.single, true
		case r == '"' && c == d.double, r == '\'' && c == d.single:
			c = d.bare
		case c == d.bare && strings.ContainsRune(d.separators, r):
			endCommand()
		case c == d.bare && (r == ' ' || r == '\t' || r == '\r'):
			endWord()
		default:
			out.current.WriteRune(r)
			started = true
		}
		before = r
	}
	started = started && c == d.bare // where a quote stays open, the extent of its word is unknown
	endCommand()
}
