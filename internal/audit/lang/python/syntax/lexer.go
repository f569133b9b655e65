package syntax

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A lexer turns the whole source into tokens, so that the parser can look ahead freely.
type lexer struct {
	src      string
	at       int
	tokens   []token
	comments []Span
	// brackets holds the offsets of the open brackets, those of f-string fields included.
	brackets []int
	indents  []indent
	fStrings int // how many are open
	err      *Error
}

// An indent is measured with tabs of 8 and of 1 columns. Python refuses lines for which the two disagree.
type indent struct{ wide, narrow int }

func (l *lexer) fail(at int, format string, args ...any) {
	panic(&Error{Pos: at, Msg: fmt.Sprintf(format, args...)})
}

func (l *lexer) emit(k kind, start int) {
	l.tokens = append(l.tokens, token{Span{int32(start), int32(l.at)}, k})
}

// peek returns the byte i places ahead, or 0 at the end. The source holds no NUL.
func (l *lexer) peek(i int) byte {
	if l.at+i < len(l.src) {
		return l.src[l.at+i]
	}
	return 0
}

func (l *lexer) run() {
	if strings.HasPrefix(l.src, "\uFEFF") {
		l.at = len("\uFEFF")
	}
	l.indents = append(l.indents, indent{})
	l.err = catch(func() {
		for l.indentation() {
			l.line(false)
		}
		for range l.indents[1:] {
			l.emit(tDedent, l.at)
		}
	})
	if l.err != nil {
		l.emit(tError, l.at)
	}
	l.emit(tEOF, l.at)
}

func isLineBreak(c byte) bool { return c == '\n' || c == '\r' }

func (l *lexer) lineBreak() {
	if l.peek(0) == '\r' && l.peek(1) == '\n' {
		l.at++
	}
	l.at++
}

func (l *lexer) comment() {
	start := l.at
	for l.at < len(l.src) && !isLineBreak(l.src[l.at]) {
		l.at++
	}
	l.comments = append(l.comments, Span{int32(start), int32(l.at)})
}

func (l *lexer) continuation() {
	start := l.at
	l.at++
	if !isLineBreak(l.peek(0)) {
		l.fail(start, "a backslash outside a string must end its line")
	}
	if l.lineBreak(); l.at == len(l.src) {
		l.fail(start, "the file ends after a backslash")
	}
}

// indentation moves to the first token of the next logical line, and reports whether there is one.
func (l *lexer) indentation() bool {
	var width indent
	continued := 0 // the column of the first backslash, which then counts as the indentation
	for {
		switch l.peek(0) {
		case ' ':
			width.wide++
			width.narrow++
			l.at++
		case '\t':
			width = indent{(width.wide/8 + 1) * 8, width.narrow + 1}
			l.at++
		case '\f':
			width = indent{}
			l.at++
		case '\\':
			if continued == 0 {
				continued = width.wide
			}
			l.continuation()
		case '#':
			l.comment()
		case '\n', '\r':
			width, continued = indent{}, 0
			l.at++
		case 0:
			return false
		default:
			if continued != 0 {
				width = indent{continued, continued}
			}
			l.indentTo(width)
			return true
		}
	}
}

func (l *lexer) indentTo(width indent) {
	top := l.indents[len(l.indents)-1]
	if width.wide > top.wide && width.narrow > top.narrow {
		l.indents = append(l.indents, width)
		l.emit(tIndent, l.at)
		return
	}
	mixed := width.wide > top.wide
	for width.wide < top.wide {
		l.indents = l.indents[:len(l.indents)-1]
		top = l.indents[len(l.indents)-1]
		l.emit(tDedent, l.at)
	}
	if !mixed && width.wide != top.wide {
		l.fail(l.at, "this indentation matches no outer block")
	}
	if width != top {
		l.fail(l.at, "the indentation mixes tabs and spaces inconsistently")
	}
}

// line reads a logical line or, with inField, the expression of an f-string field up to its : or }.
func (l *lexer) line(inField bool) {
	base := len(l.brackets)
	for {
		start, c := l.at, l.peek(0)
		switch {
		case c == ' ' || c == '\t' || c == '\f':
			l.at++
		case c >= utf8.RuneSelf || inName[c] && !isDigit(c):
			l.name()
		case c == 0 && len(l.brackets) > 0:
			open := l.brackets[len(l.brackets)-1]
			l.fail(open, "'%c' is never closed", l.src[open])
		case c == 0 || isLineBreak(c):
			if len(l.brackets) == 0 {
				l.emit(tNewline, start)
				return
			}
			l.at++
		case isDigit(c) || c == '.' && isDigit(l.peek(1)):
			l.number()
		case c == '"' || c == '\'':
			l.string(start)
		case c == '#':
			l.comment()
		case c == '\\':
			l.continuation()
		case inField && len(l.brackets) == base && (c == ':' || c == '}'):
			return
		default:
			l.operator(c, base)
		}
	}
}

func (l *lexer) operator(c byte, base int) {
	start := l.at
	for _, op := range operators[c] {
		if len(op.text) > 1 && !strings.HasPrefix(l.src[start:], op.text) {
			continue
		}
		switch op.kind {
		case tLParen, tLBracket, tLBrace:
			l.open()
		case tRParen, tRBracket, tRBrace:
			if len(l.brackets) == base {
				l.fail(start, "'%c' closes nothing", c)
			}
			open := l.src[l.brackets[len(l.brackets)-1]]
			if strings.IndexByte("([{", open) != strings.IndexByte(")]}", c) {
				l.fail(start, "'%c' does not close '%c'", c, open)
			}
			l.brackets = l.brackets[:len(l.brackets)-1]
		}
		l.at += len(op.text)
		l.emit(op.kind, start)
		return
	}
	l.fail(start, "unexpected character %q", c)
}

// open notes the bracket at the current offset. Its limit also bounds the recursion into f-strings.
func (l *lexer) open() {
	if len(l.brackets) >= MaxDepth {
		panic(tooDeep(l.at))
	}
	l.brackets = append(l.brackets, l.at)
}

var inName = func() (table [256]bool) {
	for c := range utf8.RuneSelf {
		table[c] = c == '_' || unicode.IsLetter(rune(c)) || unicode.IsDigit(rune(c))
	}
	return table
}()

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func isNameRune(r rune, first bool) bool {
	if unicode.In(r, unicode.L, unicode.Nl, unicode.Other_ID_Start) {
		return true
	}
	// The joiners and middle dots are newer than Go's tables.
	return !first && (unicode.In(r, unicode.Mn, unicode.Mc, unicode.Nd, unicode.Pc, unicode.Other_ID_Continue) ||
		strings.ContainsRune("\u200C\u200D\u30FB\uFF65", r))
}

func (l *lexer) name() {
	start := l.at
	for {
		at := l.at
		for at < len(l.src) && inName[l.src[at]] {
			at++
		}
		if l.at = at; l.peek(0) < utf8.RuneSelf {
			break
		}
		r, size := utf8.DecodeRuneInString(l.src[at:])
		if !isNameRune(r, at == start) {
			l.fail(at, "unexpected character %U", r)
		}
		l.at += size
	}
	text := l.src[start:l.at]
	if c := l.peek(0); (c == '"' || c == '\'') && len(text) <= 2 {
		switch strings.ToLower(text) {
		case "r", "u", "b", "br", "rb":
			l.string(start)
			return
		case "f", "fr", "rf", "t", "tr", "rt":
			l.fString(start)
			return
		}
	}
	l.emit(nameKind(text), start)
}

// digits skips digits of the given set, with single underscores between them, and reports whether there were any.
func (l *lexer) digits(set string) bool {
	start := l.at
	for strings.IndexByte(set, l.peek(0)) >= 0 {
		if l.at++; l.peek(0) == '_' && strings.IndexByte(set, l.peek(1)) >= 0 {
			l.at++
		}
	}
	return l.at > start
}

const (
	decimal     = "0123456789"
	hexadecimal = decimal + "abcdefABCDEF"
)

func (l *lexer) number() {
	start := l.at
	if radix := strings.IndexByte("box", l.peek(1)|0x20); l.peek(0) == '0' && radix >= 0 {
		if l.at += 2; l.peek(0) == '_' {
			l.at++
		}
		if !l.digits([...]string{"01", "01234567", hexadecimal}[radix]) {
			l.fail(start, "invalid number")
		}
	} else {
		l.decimalNumber()
	}
	if inName[l.peek(0)] && !l.atKeywordAfterNumber() {
		l.fail(start, "invalid number")
	}
	l.emit(tNumber, start)
}

func (l *lexer) decimalNumber() {
	start := l.at
	l.digits(decimal)
	integerEnd := l.at
	if l.peek(0) == '.' {
		l.at++
		l.digits(decimal)
	}
	if sign := l.peek(1) == '+' || l.peek(1) == '-'; l.peek(0)|0x20 == 'e' && (isDigit(l.peek(1)) || sign && isDigit(l.peek(2))) {
		if l.at++; sign {
			l.at++
		}
		l.digits(decimal)
	}
	if l.peek(0)|0x20 == 'j' {
		l.at++
	}
	if l.at == integerEnd && l.src[start] == '0' && strings.Trim(l.src[start:l.at], "0_") != "" {
		l.fail(start, "an integer cannot begin with 0; an octal one begins with 0o")
	}
}

// atKeywordAfterNumber allows 1if x else 2, as Python still does.
func (l *lexer) atKeywordAfterNumber() bool {
	for _, word := range [...]string{"and", "else", "for", "if", "in", "is", "not", "or"} {
		if strings.HasPrefix(l.src[l.at:], word) {
			return true
		}
	}
	return false
}

// openingQuote skips and returns one or three quotes.
func (l *lexer) openingQuote() string {
	n := 1
	if l.peek(1) == l.peek(0) && l.peek(2) == l.peek(0) {
		n = 3
	}
	l.at += n
	return l.src[l.at-n : l.at]
}

func (l *lexer) string(start int) {
	quote := l.openingQuote()
	for l.at < len(l.src) {
		switch c := l.src[l.at]; {
		case c == '\\':
			l.at++
			l.lineBreak() // skips any one character, or CRLF
		case c == quote[0] && strings.HasPrefix(l.src[l.at:], quote):
			l.at += len(quote)
			l.emit(tString, start)
			return
		case len(quote) == 1 && isLineBreak(c):
			l.fail(start, "this string is never closed")
		default:
			l.at++
		}
	}
	l.at = len(l.src)
	l.fail(start, "this string is never closed")
}

// An fString is an f-string or t-string that is being read.
type fString struct {
	start int
	quote string
	raw   bool
}

// maxFStrings is CPython's limit. It bounds how often {expression=} can repeat a stretch of source.
const maxFStrings = 150

func (l *lexer) fString(start int) {
	if l.fStrings++; l.fStrings > maxFStrings {
		l.fail(start, "f-strings are nested deeper than the limit of %d levels", maxFStrings)
	}
	raw := strings.ContainsAny(l.src[start:l.at], "rR")
	f := fString{start, l.openingQuote(), raw}
	l.emit(tFStringStart, start)
	l.fStringParts(f, false)
	l.fStrings--
	l.at += len(f.quote)
	l.emit(tFStringEnd, l.at-len(f.quote))
}

// fStringParts reads text and fields up to the closing quote or, in a format spec, the closing brace.
func (l *lexer) fStringParts(f fString, inSpec bool) {
	text := l.at
	flush := func() {
		if l.at > text {
			l.emit(tFStringText, text)
		}
	}
	for {
		switch c := l.peek(0); {
		case c == 0 || len(f.quote) == 1 && isLineBreak(c) && !inSpec: // 3.12 lets a format spec run over lines
			l.at = min(l.at, len(l.src))
			l.fail(f.start, "this string is never closed")
		case c == '\\':
			l.fStringEscape(f)
		case c == f.quote[0] && strings.HasPrefix(l.src[l.at:], f.quote):
			if inSpec {
				l.fail(l.at, "expected '}' before the end of the f-string")
			}
			flush()
			return
		case (c == '{' || c == '}') && !inSpec && l.peek(1) == c:
			l.at++
			flush()
			l.at++
			text = l.at
		case c == '{':
			flush()
			l.field(f)
			text = l.at
		case c == '}':
			if !inSpec {
				l.fail(l.at, "a single '}' in an f-string must be written '}}'")
			}
			flush()
			return
		default:
			l.at++
		}
	}
}

func (l *lexer) fStringEscape(f fString) {
	l.at++
	switch c := l.peek(0); {
	case c == '{' || c == '}': // a backslash does not escape a brace
	case c == 'N' && !f.raw && l.peek(1) == '{':
		for l.at += 2; inName[l.peek(0)] || l.peek(0) == ' ' || l.peek(0) == '-'; {
			l.at++
		}
		if l.peek(0) == '}' {
			l.at++
		}
	default:
		l.lineBreak()
	}
}

func (l *lexer) field(f fString) {
	l.open()
	l.at++
	l.emit(tLBrace, l.at-1)
	l.line(true)
	if l.peek(0) == ':' {
		l.at++
		l.emit(tColon, l.at-1)
		l.fStringParts(f, true)
	}
	l.brackets = l.brackets[:len(l.brackets)-1]
	l.at++
	l.emit(tRBrace, l.at-1)
}
