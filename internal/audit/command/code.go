package command

import (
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
}

var languages = map[argv.Language]*language{
	argv.Python:      {quotes: `'"`, comment: "#"},
	argv.R:           {quotes: `'"`, comment: "#"},
	argv.JavaScript:  {quotes: "'\"`", comment: "//"},
	argv.AppleScript: {quotes: `"`, comment: "--"},
	argv.Ruby:        {quotes: `'"`, comment: "#", interpolation: "#"},
	argv.Perl:        {quotes: `'"`, comment: "#", interpolation: "$@"},
	argv.PHP:         {quotes: `'"`, comment: "//", interpolation: "$"},
	argv.Lua:         {quotes: `'"`, comment: "--"},
	argv.Awk:         {quotes: `"`, comment: "#"},
	argv.Sed:         {},
}

// code judges the holes in the source that program is given to run.
func (j *judge) code(program string, lang *language, source string) {
	var quote, before rune
	inComment := false
	for i, r := range source {
		switch s, live := j.input(r); {
		case live:
			if lang.breaks(s.Hole, quote) {
				j.report(Code, s, program, "", "in the code that "+program+" runs")
			}
		case inComment:
			inComment = r != '\n'
		case before == '\\':
			r = 0
		case r == quote:
			quote = 0
		case quote == 0 && strings.ContainsRune(lang.quotes, r):
			quote = r
		case quote == 0 && lang.comment != "" && strings.HasPrefix(source[i:], lang.comment):
			inComment = true
		}
		before = r
	}
}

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
	return h.Chars.Without(h.escaped()).Overlaps(charset.Of(special))
}
