package outline

import (
	"errors"
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

type tokenKind uint8

const (
	tEnd tokenKind = iota
	tName
	tNumber
	tString
	tRegexp
	tPunct
	// tGroup is a pair of brackets, with what they hold in inner. Its text is the opening one.
	tGroup
	// tTemplate has tString and tGroup by turns in inner.
	tTemplate
)

type token struct {
	kind tokenKind
	Span
	text  string
	inner []token
	// onNewLine is set where a line ends between this token and the one before.
	onNewLine bool
}

func (t token) is(text string) bool {
	return t.text == text && (t.kind == tName || t.kind == tPunct || t.kind == tGroup)
}

var (
	errUnbalanced = errors.New("its brackets could not be matched")

	// A > always stands alone or before =, since it may close a type's arguments.
	punctuator    = regexp.MustCompile(`^(?:\.\.\.|=>|[=!]==?|\?\?=?|\?\.\d|\?\.|&&=?|\|\|=?|\*\*=?|<<=?|\+\+|--|[-+*/%&|^<]=|(?s:.))`)
	numberLiteral = regexp.MustCompile(`^(?:0[xX][\w]*|[\d_.]+(?:[eE][-+]?\d+)?\w*)`)
	regexpLiteral = regexp.MustCompile(`^/(?:\\.|\[(?:\\.|[^\]\\\n])*\]|[^/\\\n\[])+/\w*`)
	jsEscape      = regexp.MustCompile(`\\(?:u\{[[:xdigit:]]+\}|u[dD][89abAB][[:xdigit:]]{2}\\u[[:xdigit:]]{4}|u[[:xdigit:]]{4}|x[[:xdigit:]]{2}|[0-7]{1,3}|\r\n|(?s:.))|\r\n?`)
)

// lexer turns JavaScript or TypeScript into a tree of tokens.
type lexer struct {
	text string
	at   int
}

// until reads tokens up to and including the closing bracket, or for 0 to the end of the text.
func (l *lexer) until(closer byte) (tokens []token, err error) {
	for {
		onNewLine := l.skipSpace()
		if l.at == len(l.text) {
			if closer != 0 {
				return nil, errUnbalanced
			}
			return tokens, nil
		}
		if c := l.text[l.at]; c == ')' || c == ']' || c == '}' {
			if l.at++; c != closer {
				return nil, errUnbalanced
			}
			return tokens, nil
		}
		t := token{Span: Span{Start: l.at}, onNewLine: onNewLine}
		if err := l.read(&t, tokens); err != nil {
			return nil, err
		}
		t.End = l.at
		tokens = append(tokens, t)
	}
}

func (l *lexer) skipSpace() (newLine bool) {
	start := l.at
	for l.at < len(l.text) {
		rest := l.text[l.at:]
		r, size := utf8.DecodeRuneInString(rest)
		switch {
		case strings.HasPrefix(rest, "//"), l.at == 0 && strings.HasPrefix(rest, "#!"):
			if size = strings.IndexAny(rest, "\r\n"); size < 0 {
				size = len(rest)
			}
		case strings.HasPrefix(rest, "/*"):
			size = min(strings.Index(rest[2:]+"*/", "*/")+4, len(rest))
		case !unicode.IsSpace(r) && r != '\ufeff':
			return strings.ContainsAny(l.text[start:l.at], "\r\n")
		}
		l.at += size
	}
	return false
}

func inName(r rune) bool {
	return r == '_' || r == '$' || r == '#' || unicode.IsLetter(r) || unicode.IsDigit(r) || unicode.IsMark(r)
}

func (l *lexer) read(t *token, before []token) (err error) {
	rest := l.text[l.at:]
	take := func(kind tokenKind, size int) {
		t.kind, t.text = kind, rest[:size]
		l.at += size
	}
	switch r, _ := utf8.DecodeRuneInString(rest); {
	case r == '(' || r == '[' || r == '{':
		take(tGroup, 1)
		t.inner, err = l.until(")]}"[strings.IndexRune("([{", r)])
	case r == '`':
		return l.template(t)
	case (r == '"' || r == '\'') && stringEnd(rest) > 0:
		take(tString, stringEnd(rest))
		t.text = unescape(t.text[1 : len(t.text)-1])
	case '0' <= r && r <= '9':
		take(tNumber, len(numberLiteral.FindString(rest)))
	case inName(r):
		take(tName, len(rest)-len(strings.TrimLeftFunc(rest, inName)))
	case r == '/' && expectsOperand(before) && regexpLiteral.MatchString(rest):
		take(tRegexp, len(regexpLiteral.FindString(rest)))
	case r == ',' || r == ';' || r == ':':
		take(tPunct, 1)
	default:
		found := punctuator.FindString(rest[:min(len(rest), utf8.UTFMax)])
		if len(found) == 3 && strings.HasPrefix(found, "?.") { // a ?.5 : 1
			found = "?"
		}
		take(tPunct, len(found))
	}
	return err
}

// stringEnd returns the length of the string that text begins with, or 0 for a lone quote, as in JSX.
func stringEnd(text string) int {
	for i := 1; i < len(text) && text[i] != '\n'; i++ {
		switch {
		case strings.HasPrefix(text[i:], "\\\r\n"):
			i += 2
		case text[i] == '\\':
			i++
		case text[i] == text[0]:
			return i + 1
		}
	}
	return 0
}

func expectsOperand(before []token) bool {
	if len(before) == 0 {
		return true
	}
	last, earlier := before[len(before)-1], before[:len(before)-1]
	switch last.kind {
	case tName:
		return listed("return typeof case in of await yield void else throw", last.text)
	case tGroup:
		return last.is("{") || last.is("(") && len(earlier) > 0 && earlier[len(earlier)-1].is("if")
	case tPunct:
		if last.is("!") { // after an operand it is TypeScript's
			return last.onNewLine || expectsOperand(earlier)
		}
		return !listed("++ -- <", last.text)
	}
	return false
}

func (l *lexer) template(t *token) error {
	t.kind = tTemplate
	l.at++
	for start := l.at; l.at < len(l.text); {
		switch rest := l.text[l.at:]; {
		case rest[0] == '\\':
			l.at += 2
		case rest[0] == '`' || strings.HasPrefix(rest, "${"):
			t.inner = append(t.inner, token{kind: tString, Span: Span{start, l.at}, text: unescape(l.text[start:l.at])})
			if l.at++; rest[0] == '`' {
				return nil
			}
			open := l.at
			l.at++
			inner, err := l.until('}')
			if err != nil {
				return err
			}
			t.inner, start = append(t.inner, token{kind: tGroup, Span: Span{open, l.at}, inner: inner}), l.at
		default:
			l.at++
		}
	}
	return errUnbalanced
}

func unescape(text string) string {
	if !strings.ContainsAny(text, "\\\r") {
		return text
	}
	code := func(digits string, base int) rune {
		n, _ := strconv.ParseInt(strings.Trim(digits, "{}"), base, 32) // the pattern admits only digits
		return rune(n)
	}
	return jsEscape.ReplaceAllStringFunc(text, func(escape string) string {
		if escape[0] == '\r' {
			return "\n"
		}
		switch c := escape[1]; {
		case c == '\r' || c == '\n':
			return ""
		case c == 'u' && strings.Count(escape, `\`) == 2:
			return string(utf16.DecodeRune(code(escape[2:6], 16), code(escape[8:], 16)))
		case (c == 'u' || c == 'x') && len(escape) > 2:
			return string(code(escape[2:], 16))
		case '0' <= c && c <= '7':
			return string(code(escape[1:], 8))
		case strings.IndexByte("bfnrtv", c) >= 0:
			return string("\b\f\n\r\t\v"[strings.IndexByte("bfnrtv", c)])
		}
		return escape[1:]
	})
}

func listed(list, word string) bool {
	for entry := range strings.FieldsSeq(list) {
		if entry == word {
			return true
		}
	}
	return false
}
