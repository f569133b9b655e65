package command

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"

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
	// backticks is true where a backtick makes any character plain, and doubled holds the quotation marks
	// that stand for themselves when written twice.
	backticks bool
	doubled   charset.Set
	// splits is true where a blank ends the word.
	splits bool
	reason string
}

var (
	unquoted = &context{
		special: charset.Of(";&|<>$`\n"), escapable: charset.All, splits: true,
		reason: "unquoted, where ; | & and $(...) run commands",
	}
	singleQuoted = &context{special: charset.Of("'"), doubled: charset.Of("'"), reason: "inside single quotes, which a ' in the input ends"}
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
	// bash runs what stands in the subscript of a variable's value, as in a[$(id)].
	arithmetic = &context{special: charset.Of("$`"), reason: "in an arithmetic expression, where $(...) still runs"}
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
		double: &context{special: charset.Of("\"\n"), doubled: charset.Of(`"`), reason: `inside cmd.exe's quotes, which a " in the input ends`},
	}
	powerShell = &dialect{
		name: "powershell", escape: '`', separators: ";&|\n\r(){}",
		bare: &context{
			special: charset.Of(";&|<>$({}\n\r").Union(powerShellSingles).Union(powerShellDoubles), backticks: true, splits: true,
			reason: "in a PowerShell command, where ; and (...) run commands",
		},
		single: &context{
			special: powerShellSingles, doubled: powerShellSingles,
			reason: "inside PowerShell's single quotes, which a ' or a curly ’ in the input ends",
		},
		double: &context{
			special: powerShellDoubles.Union(charset.Of("$")), doubled: powerShellDoubles, backticks: true,
			reason: "inside PowerShell's double quotes, which a curly ” ends, and where $(...) still runs",
		},
	}
	powerShellComment = &context{special: charset.Of("\n\r"), reason: comment.reason}
	// A here-string ends at a line that begins with its quote and @.
	singleHereString = &context{special: powerShellComment.special, reason: "in a here-string, which a line of the input can end"}
	doubleHereString = &context{special: charset.Of("\n\r$"), reason: "in a here-string, where $(...) still runs"}

	powerShellSingles = charset.Of("'‘’‚‛")
	powerShellDoubles = charset.Of(`"“”„`)
	quotes            = charset.Of(`'"`)
)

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
	isQuoted := h.Escaping.Word && h.Chars.Without(wordSafe) != charset.Set{}
	switch {
	case h.Escaping.Word && c == unquoted:
		rest.Escaping.Word = false
		return charset.Set{}, rest
	case isQuoted && (c == singleQuoted || c == dollarQuoted || c == powerShell.single):
		// The library's opening quote closes the program's, which leaves the text bare.
		if h.Chars.Overlaps(unquoted.special.Union(powerShell.bare.special).Union(blanks)) {
			return charset.Of("'"), rest
		}
		return charset.Set{}, rest
	case h.Escaping.SingleQuotes && c == singleQuoted:
		rest.Escaping.SingleQuotes = false
		return h.Chars.Without(charset.Of("'")), rest
	}
	plain := h.escaped().Intersect(c.escapable)
	if backticked := h.Escaping.Backticked; c.backticks && (backticked.Has('`') || !h.Chars.Has('`')) {
		plain, rest.Escaping.Backticked = backticked, charset.Set{}
	} else if backticked.Overlaps(h.Chars) {
		h.Chars = h.Chars.Union(charset.Of("`"))
	}
	// A backtick in front of a pair would part it.
	if !c.backticks || !h.Chars.Without(plain).Has('`') {
		plain, rest.Escaping.Doubled = plain.Union(h.Escaping.Doubled.Intersect(c.doubled)), h.Escaping.Doubled.Without(c.doubled)
	}
	if h.Chars.Has('\'') && (h.Escaping.SingleQuotes || h.Escaping.Word) {
		return h.Chars.Without(plain).Union(quotes), rest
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
	// functions holds those that the line has defined.
	functions map[string]*syntax.Stmt
	// assigning is true in the value of an assignment, where a variable is not split.
	assigning bool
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
	// The shell takes a leading backslash or quote away, and bash makes two words of {a,b}.
	braces := c == unquoted && active.Has('{') && active.Has(',') && active.Has('}') && out.current.Len() == 0
	s.NoDash = s.NoDash && (c != unquoted || !braces && !active.Overlaps(quotes.Union(charset.Of(`\`))))
	l.emit(s, braces || c.splits && active.Overlaps(blanks), out)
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
	case l.dialect == cmdExe && active.Has('%') && active.Has(':') && active.Overlaps(cmdExe.bare.special):
		return "inside cmd.exe's quotes, which a variable such as %CMDCMDLINE:~-1% can end"
	case s.FinalNewline && c.splits && !s.Escaping.Word && l.inputFollows(r):
		return "unquoted, where the final line break that its check lets through makes the next input a command"
	case c == unquoted && active.Overlaps(quotes) && l.freesLaterInput(r, false):
		return "where a quote undoes the quoting of later input"
	case takesEscapes && active.Has('\\') && l.freesLaterInput(r, true):
		return "where a final backslash undoes the quoting of later input"
	case c.backticks && active.Has('`') && l.freesLaterInput(r, true):
		return "where a final backtick undoes the quoting of later input"
	}
	return ""
}

// inputFollows reports whether the word after the mark r holds input.
func (l *line) inputFollows(r rune) bool {
	_, after, _ := strings.Cut(l.source, string(r))
	after = strings.TrimLeft(after, " \t")
	return l.hasInput(after[:strings.IndexAny(after+" ", " \t;&|<>\n")])
}

// freesLaterInput reports whether input that relies on quoting follows the mark r, if need be with a quote right after r.
func (l *line) freesLaterInput(r rune, beforeQuote bool) bool {
	_, after, _ := strings.Cut(l.source, string(r))
	if beforeQuote && !strings.HasPrefix(after, `"`) && !strings.HasPrefix(after, `'`) {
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
