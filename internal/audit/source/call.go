package source

import (
	"regexp"
	"strings"
	"unicode"
)

// maxCallLength bounds the search for a call's end, which may hold a callback of any size.
const maxCallLength = 1 << 16

// Call is the text of a call, found by matching brackets. The front ends keep only where one begins.
type Call struct {
	// Length runs to just past the closing bracket. It is 0 if the text ends first.
	Length int
	// Command is the callee and the arguments that say what to run: without options, callbacks, comments and white space.
	Command string
	// Words is the letters and digits of those arguments' literals, which compilers leave as they are.
	Words string
}

var (
	// optionsOrCallback matches an argument without its white space.
	optionsOrCallback = regexp.MustCompile(`^(\{|\*\*|\w+=[^=]|(async)?function\b|(async)?(\(.*\)(:[^=]*)?|[\w$]+)=>)`)
	loadsModule       = regexp.MustCompile(`^(require|(await)?import|__import__)$`)
)

// ReadCall reads the call with which text begins.
func ReadCall(text string, language Language) Call {
	s := &callScanner{text: text[:min(len(text), maxCallLength)], language: language}
	var callee strings.Builder
	for s.skipSpace(); s.at < len(s.text); s.skipSpace() {
		start, name := s.at, callee.String()
		if s.text[s.at] == '`' { // a tagged template
			s.token()
			return s.call(name, []argument{{s.text[start:s.at], s.words.String()}})
		}
		if s.text[s.at] != '(' {
			// A call may be said to begin inside the brackets of its callee.
			if c := s.text[s.at]; c == ';' || c == '}' {
				break
			}
			callee.WriteString(s.token())
			continue
		}
		arguments := s.arguments()
		rest := s.text[s.at:]
		// As in `(0, cp.exec)(line)`, `require("child_process").exec(line)` and `git().raw(words)`.
		if name == "" || strings.HasPrefix(rest, "(") ||
			strings.HasPrefix(strings.TrimLeft(rest, ") \t\r\n"), ".") && (len(arguments) == 0 || loadsModule.MatchString(name)) {
			callee.WriteString(strings.Join(strings.Fields(s.text[start:s.at]), ""))
			continue
		}
		return s.call(name, arguments)
	}
	return Call{}
}

type argument struct{ text, words string }

type callScanner struct {
	text     string
	language Language
	at       int
	// previous is the first byte of the last token.
	previous byte
	unclosed bool
	words    strings.Builder
}

func (s *callScanner) call(callee string, arguments []argument) (call Call) {
	if plain, ok := strings.CutSuffix(callee, "Context"); ok && s.language == Go && len(arguments) > 0 {
		callee, arguments = plain, arguments[1:] // this is how a Go call gains a timeout
	}
	parts := []string{callee}
	for i, a := range arguments {
		if i == 0 || !optionsOrCallback.MatchString(a.text) {
			parts, call.Words = append(parts, a.text), call.Words+a.words
		}
	}
	call.Command = strings.ReplaceAll(strings.ReplaceAll(strings.Join(parts, "\x00"), "'", `"`), ",]", "]")
	if !s.unclosed {
		call.Length = s.at
	}
	return call
}

// arguments reads from an opening bracket to just past its closing one.
func (s *callScanner) arguments() (all []argument) {
	var text strings.Builder
	finish := func() {
		if text.Len() > 0 {
			all = append(all, argument{text.String(), s.words.String()})
		}
		text.Reset()
		s.words.Reset()
	}
	s.token()
	s.words.Reset()
	depth := 0
	for s.skipSpace(); s.at < len(s.text); s.skipSpace() {
		token := s.token()
		if depth += nesting(token); depth < 0 {
			finish()
			return all
		}
		if token == "," && depth == 0 {
			finish()
		} else {
			text.WriteString(token)
		}
	}
	s.unclosed = true
	finish()
	return all
}

func nesting(token string) int {
	switch token {
	case "(", "[", "{":
		return 1
	case ")", "]", "}":
		return -1
	}
	return 0
}

func (s *callScanner) skipSpace() {
	for s.at < len(s.text) {
		switch rest := s.text[s.at:]; {
		case rest[0] <= ' ':
			s.at++
		case s.language == Python && rest[0] == '#', s.language != Python && strings.HasPrefix(rest, "//"):
			s.skipPast("\n")
		case s.language != Python && strings.HasPrefix(rest, "/*"):
			s.skipPast("*/")
		default:
			return
		}
	}
}

func (s *callScanner) skipPast(end string) {
	_, rest, _ := strings.Cut(s.text[s.at+1:], end)
	s.at = len(s.text) - len(rest)
}

var regexpLiteral = regexp.MustCompile(`^/(?:\\.|\[(?:\\.|[^\]\\\n])*\]|[^/\\\n\[])+/`)

// token reads a literal or else one byte.
func (s *callScanner) token() string {
	start, c := s.at, s.text[s.at]
	switch {
	case s.language == Python && (strings.HasPrefix(s.text[start:], `"""`) || strings.HasPrefix(s.text[start:], "'''")):
		s.literal(s.text[start : start+3])
	case c == '"' || c == '\'' || c == '`':
		s.literal(s.text[start : start+1])
	case c == '/' && s.language == JavaScript && strings.IndexByte("(,=:[!&|?{;", s.previous) >= 0:
		s.at += max(len(regexpLiteral.FindString(s.text[start:])), 1)
	default:
		s.at++
	}
	s.previous = c
	return s.text[start:s.at]
}

func (s *callScanner) literal(quote string) {
	for s.at += len(quote); s.at < len(s.text); {
		switch rest := s.text[s.at:]; {
		case strings.HasPrefix(rest, quote):
			s.at += len(quote)
			return
		case rest[0] == '\\' && (quote != "`" || s.language != Go):
			s.at = min(s.at+2, len(s.text))
		case quote == "`" && s.language == JavaScript && strings.HasPrefix(rest, "${"):
			s.at += 2
			for depth := 0; depth >= 0 && s.at < len(s.text); {
				depth += nesting(s.token())
			}
		default:
			if c := rune(rest[0]); c < unicode.MaxASCII && (unicode.IsLetter(c) || unicode.IsDigit(c)) {
				s.words.WriteRune(c)
			}
			s.at++
		}
	}
	s.unclosed = true
}
