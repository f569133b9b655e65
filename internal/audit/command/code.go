package command

import (
	"regexp"
	"strings"

	"github.com/mcp-shellguard/shellguard/internal/argv"
	"github.com/mcp-shellguard/shellguard/internal/audit/charset"
)

// CanBreakCode reports whether the alphabet of h is enough to inject into source code, wherever
// it stands. A number, a word, base64 and a calculator's digits and operators are not.
func CanBreakCode(h *Hole) bool {
	if h == nil {
		return false
	}
	c := h.Chars
	return c.Overlaps(charset.Of("'\"`")) ||
		c.Overlaps(letters) && c.Overlaps(charset.Of("({;$\n")) ||
		c.Has('(') && c.Has('[') // JavaScript can be spelled with ()[]!+ alone
}

// A language is as much of an interpreter's syntax as it takes to find its string literals.
type language struct {
	quotes  string
	comment string
	// interpolation holds what starts code inside a double-quoted string.
	interpolation string
	// doubles is true where a quote is escaped by writing it twice, and a backslash escapes nothing.
	doubles bool
	// toShell matches the end of the code before a string that is handed to a shell.
	toShell *regexp.Regexp
}

func shellCall(names string) *regexp.Regexp { return regexp.MustCompile(`\b(` + names + `)\s*\(?\s*$`) }

var languages = map[argv.Language]*language{
	argv.Python:      {quotes: `'"`, comment: "#", toShell: shellCall(`os\.system|os\.popen|getoutput|getstatusoutput`)},
	argv.R:           {quotes: `'"`, comment: "#", toShell: shellCall(`system`)},
	argv.JavaScript:  {quotes: "'\"`", comment: "//", toShell: shellCall(`execSync|child_process['"]?\)?\.exec`)},
	argv.AppleScript: {quotes: `"`, comment: "--", toShell: shellCall(`do shell script|doShellScript|do script|write text`)},
	argv.Ruby:        {quotes: `'"`, comment: "#", interpolation: "#", toShell: shellCall(`system|exec|popen`)},
	argv.Perl:        {quotes: `'"`, comment: "#", interpolation: "$@", toShell: shellCall(`system|exec`)},
	argv.PHP:         {quotes: `'"`, comment: "//", interpolation: "$", toShell: shellCall(`system|exec|shell_exec|passthru|popen`)},
	argv.Lua:         {quotes: `'"`, comment: "--", toShell: shellCall(`os\.execute|io\.popen`)},
	argv.Awk:         {quotes: `"`, comment: "#", toShell: shellCall(`system`)},
	argv.SQL:         {quotes: `'"`, comment: "--", doubles: true},
	argv.Expressions: {quotes: `'"`, interpolation: "$"},
}

// concatenation matches what joins two string literals into one.
var concatenation = regexp.MustCompile(`^\s*(&|\+|\.\.?)\s*$`)

// code judges the holes in the source that program is given to run.
func (j *judge) code(program string, name argv.Language, source string) {
	report := func(s slot, reason string) { j.report(Code, s, program, "", reason) }
	inCode := "in the code that " + program + " runs"
	if lang := languages[name]; lang != nil {
		j.quotedCode(lang, source, func(s slot) { report(s, inCode) })
	}
	if name == argv.Sed {
		j.sedScript(source, func(s slot) { report(s, inCode) })
	}
	for i, s := range j.inputs(source) {
		before := source[:i]
		startsLine := strings.TrimSpace(before[strings.LastIndexByte(before, '\n')+1:]) == ""
		switch {
		case name == argv.Console && (startsLine || s.Chars.Overlaps(charset.Of("\n|;`$(["))):
			report(s, "in the commands that "+program+" runs")
		case name == argv.SQL && startsLine && s.Chars.Overlaps(charset.Of(`.\`)) && s.Chars.Overlaps(blanks):
			report(s, "at the start of a line, where a command of "+program+" can start a shell")
		case name == argv.Make && strings.Contains(before, "=") && s.Chars.Overlaps(unquoted.special.Union(quotes)):
			report(s, "in a variable of make, which runs $(shell ...) and pastes it into recipes")
		case name == argv.Make && !strings.Contains(before, "=") && s.Chars.Has('='):
			report(s, "as an operand of make, where NAME=$(shell ...) runs a command")
		case name == argv.PerlFile && s.Chars.Has('|') && (i == 0 || i+len(opaque) == len(source)):
			report(s, "as a name that perl opens, and runs if it ends with |")
		case name == argv.VimOperand && (source[0] == '+' || i == 0 && s.Chars.Has('+')) && s.Chars.Has('!'):
			report(s, "as an operand of "+program+", where +!COMMAND starts a shell")
		case name == argv.TmuxFormat && s.Chars.Has('#') && s.Chars.Has('('):
			report(s, "in a format of tmux, where #(...) runs a command")
		}
	}
}

// quotedCode reports the input that can leave its string or is in none. What stays in a string for a shell is judged as a line.
func (j *judge) quotedCode(lang *language, source string, report func(slot)) {
	var (
		quote, before rune
		inComment     bool
		// line is the text of the strings for a shell, and closed is where the last string ended.
		line    strings.Builder
		toShell bool
		closed  int
	)
	endLine := func() {
		if toShell && j.hasInput(line.String()) {
			j.innerScript(line.String())
		}
		line.Reset()
	}
	for i, r := range source {
		switch s, live := j.input(r); {
		case live && lang.breaks(s.Hole, quote):
			report(s)
			line.WriteString(opaque)
		case live && quote != 0:
			s.Escaping.Backslashed = charset.Set{} // the interpreter has used them up
			line.WriteString(j.mark(s))
		case inComment:
			inComment = r != '\n'
		case before == '\\' && !lang.doubles:
			line.WriteRune(r)
			r = 0
		case r == quote:
			quote, closed = 0, i+1
		case quote != 0:
			if r != '\\' {
				line.WriteRune(r)
			}
		case strings.ContainsRune(lang.quotes, r):
			if quote = r; !toShell || !concatenation.MatchString(source[closed:i]) {
				endLine()
				toShell = lang.toShell != nil && lang.toShell.MatchString(source[max(0, i-maxCallBytes):i])
			}
		case lang.comment != "" && strings.HasPrefix(source[i:], lang.comment):
			inComment = true
		}
		before = r
	}
	endLine()
}

// maxCallBytes is how far before a string the name of a function is looked for.
const maxCallBytes = 40

// breaks reports whether h can be code inside the given quotes, or outside any if quote is 0.
func (lang *language) breaks(h Hole, quote rune) bool {
	if quote == 0 {
		return CanBreakCode(&h)
	}
	special := string(quote)
	switch quote {
	case '"':
		special += lang.interpolation
	case '`':
		special += "$"
	}
	plain := h.escaped()
	if lang.doubles {
		plain = h.Escaping.Doubled
	}
	return h.Chars.Without(plain).Overlaps(charset.Of(special))
}

// sedScript reports the input that can become a command of sed, of which e runs a shell and w writes a file.
func (j *judge) sedScript(source string, report func(slot)) {
	var (
		delimiter, before rune
		// parts counts the delimiters still to come. toLineEnd is true in the text of a, i or c, or a file's name.
		parts     int
		toLineEnd bool
	)
	for i, r := range source {
		s, live := j.input(r)
		free := s.Chars.Without(s.escaped())
		switch {
		case live && parts > 0 && delimiter != 0:
			// A final backslash takes the delimiter away, which moves later input into another part.
			if free.Overlaps(charset.Of(string(delimiter))) || free.Has('\\') && j.hasInput(source[i+len(opaque):]) {
				report(s)
			}
		case live && toLineEnd:
			if free.Has('\n') {
				report(s)
			}
		case live:
			if s.Chars.Overlaps(charset.Of("ewW")) {
				report(s)
			}
		case parts > 0 && delimiter == 0:
			delimiter = r
		case before == '\\':
			r = 0
		case parts > 0:
			if r == delimiter {
				parts--
			}
		case toLineEnd:
			toLineEnd = r != '\n'
		case r == '/':
			delimiter, parts = r, 1
		case r == '\\': // \cREGEXc
			delimiter, parts, r = 0, 1, 0
		case r == 's' || r == 'y':
			delimiter, parts = 0, 2
		case r == 'e':
			// It runs the rest of the line or, as a flag of s, the replaced text.
			for _, s := range j.inputs(source) {
				report(s)
			}
			return
		case strings.ContainsRune("aicrRwW#", r):
			toLineEnd = true
		}
		before = r
	}
}
