package syntax

import (
	"strconv"
	"strings"
	"unicode/utf8"
)

// A joiner collects the values of adjacent strings, merging text that follows text.
type joiner struct {
	values []Expr
	// text holds the pieces of the constant at span that is not yet in values.
	text []string
	span Span
}

func (j *joiner) addText(text string, at Span) {
	if text == "" {
		return
	}
	if len(j.text) == 0 {
		j.span = at
	}
	j.text, j.span.End = append(j.text, text), at.End
}

func (j *joiner) flush() []Expr {
	if len(j.text) > 0 {
		j.values = append(j.values, &Constant{expr{j.span}, Str, strings.Join(j.text, "")})
		j.text = j.text[:0]
	}
	return j.values
}

// A prefix is what the letters before a string's quote say.
type prefix struct{ raw, bytes, template bool }

// splitPrefix returns the prefix of a string token, and the rest from the opening quote.
func splitPrefix(text string) (pre prefix, quoted string) {
	for ; text[0] != '"' && text[0] != '\''; text = text[1:] {
		switch text[0] | 0x20 {
		case 'r':
			pre.raw = true
		case 'b':
			pre.bytes = true
		case 't':
			pre.template = true
		}
	}
	return pre, text
}

func (p *parser) atString() bool { return p.tok.kind == tString || p.tok.kind == tFStringStart }

// strings parses a run of adjacent strings.
func (p *parser) strings() Expr {
	start := p.tok.Pos
	first, _ := splitPrefix(p.text())
	k := Str
	if first.bytes {
		k = Bytes
	}
	if next := p.peek(); p.tok.kind == tString && next != tString && next != tFStringStart {
		value := p.plainString()
		return p.constants.new(Constant{p.expr(start), k, value})
	}
	var j joiner
	formatted := false
	for p.atString() {
		pre, _ := splitPrefix(p.text())
		if pre.bytes != first.bytes || pre.template != first.template {
			p.fail(p.tok.Pos, "bytes and t-strings can be joined only with their own kind")
		}
		if span := p.tok.Span; p.tok.kind == tString {
			j.addText(p.plainString(), span)
			continue
		}
		formatted = true
		p.next()
		p.fStringParts(&j, pre)
		p.expect(tFStringEnd, "the end of the f-string")
	}
	if formatted {
		return &JoinedStr{p.expr(start), first.template, j.flush()}
	}
	return p.constants.new(Constant{p.expr(start), k, strings.Join(j.text, "")})
}

func (p *parser) plainString() string {
	pre, quoted := splitPrefix(p.text())
	n := 1
	if len(quoted) >= 6 && quoted[1] == quoted[0] {
		n = 3
	}
	value := p.decode(quoted[n:len(quoted)-n], pre)
	p.next()
	return value
}

func (p *parser) fStringParts(j *joiner, pre prefix) {
	for {
		switch p.tok.kind {
		case tFStringText:
			j.addText(p.decode(p.text(), pre), p.tok.Span)
			p.next()
		case tLBrace:
			p.field(j, pre)
		default:
			return
		}
	}
}

func (p *parser) field(j *joiner, pre prefix) {
	start := p.tok.Pos
	p.next()
	first := p.index
	f := &FormattedValue{Value: p.value()}
	labelled := p.accept(tAssign)
	if labelled {
		j.addText(p.label(first), Span{start + 1, p.tok.Pos})
	}
	if p.accept(tBang) {
		if c := p.text(); p.tok.Pos != p.end || c != "s" && c != "r" && c != "a" {
			p.expected("s, r or a right after '!'")
		}
		f.Conversion = p.take()[0]
	}
	if colon := p.tok.Pos; p.accept(tColon) {
		var spec joiner
		p.fStringParts(&spec, pre)
		f.Spec = &JoinedStr{expr: p.expr(colon), Values: spec.flush()}
	}
	if labelled && f.Conversion == 0 && f.Spec == nil {
		f.Conversion = 'r'
	}
	p.expect(tRBrace, "'}'")
	f.expr = p.expr(start)
	j.values = append(j.flush(), f)
}

// label returns the text that {expression=} prints: its source from the token first on, without comments.
func (p *parser) label(first int) string {
	whole := p.src[p.tokens[first-1].End:p.tok.Pos]
	if !strings.ContainsAny(whole, "#\r") {
		return whole
	}
	var b strings.Builder
	for i := first; i <= p.index; i++ {
		for line := range strings.Lines(p.src[p.tokens[i-1].End:p.tokens[i].Pos]) {
			if before, _, found := strings.Cut(line, "#"); found {
				line = before + "\n"
			}
			b.WriteString(line)
		}
		if i < p.index {
			b.WriteString(p.src[p.tokens[i].Pos:p.tokens[i].End])
		}
	}
	return lineBreaks.Replace(b.String())
}

var lineBreaks = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// decode returns the value of text, which is part of the current token.
func (p *parser) decode(text string, pre prefix) string {
	if pre.bytes && strings.ContainsFunc(text, func(r rune) bool { return r >= utf8.RuneSelf }) {
		p.fail(p.tok.Pos, "bytes can hold only ASCII characters")
	}
	if strings.IndexByte(text, '\r') >= 0 {
		text = lineBreaks.Replace(text)
	}
	if pre.raw || strings.IndexByte(text, '\\') < 0 {
		return text
	}
	out := make([]byte, 0, len(text))
	for {
		before, after, found := strings.Cut(text, `\`)
		out = append(out, before...)
		if !found {
			return string(out)
		}
		var r rune
		switch r, text = p.escape(after, pre.bytes); {
		case r < 0:
		case pre.bytes:
			out = append(out, byte(r))
		default:
			out = utf8.AppendRune(out, r)
		}
	}
}

// escape decodes what follows a backslash. The character is negative for a line continuation.
func (p *parser) escape(text string, bytes bool) (r rune, rest string) {
	if text == "" { // before the brace of an f-string
		return '\\', ""
	}
	c := text[0]
	if i := strings.IndexByte(`\'"abfnrtv`, c); i >= 0 {
		return rune("\\'\"\a\b\f\n\r\t\v"[i]), text[1:]
	}
	switch {
	case c == '\n':
		return -1, text[1:]
	case '0' <= c && c <= '7':
		for n := 0; n < 3 && text != "" && '0' <= text[0] && text[0] <= '7'; n++ {
			r, text = r*8+rune(text[0]-'0'), text[1:]
		}
		return r, text
	case c == 'x' || !bytes && (c == 'u' || c == 'U'):
		end := 1 + 2<<strings.IndexByte("xuU", c)
		code, err := strconv.ParseUint(text[1:min(end, len(text))], 16, 32)
		if err != nil || end > len(text) || code > utf8.MaxRune {
			p.fail(p.tok.Pos, `this string has an invalid \`+string(c)+" escape")
		}
		return rune(code), text[end:]
	case c == 'N' && !bytes:
		name, rest, closed := strings.Cut(text[1:], "}")
		if !closed || len(name) < 2 || name[0] != '{' {
			p.fail(p.tok.Pos, `this string has an invalid \N escape`)
		}
		return utf8.RuneError, rest
	}
	return '\\', text
}
