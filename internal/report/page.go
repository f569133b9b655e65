package report

import (
	"strings"

	"github.com/clipperhouse/displaywidth"

	"github.com/mcp-shellguard/shellguard/audit"
)

// style holds the parameters of an ANSI colour sequence. These sixteen-colour ones follow the terminal's theme.
type style string

const (
	plain  style = ""
	bold   style = "1"
	faint  style = "2"
	red    style = "1;31"
	green  style = "1;32"
	yellow style = "1;33"
	blue   style = "1;34"
	purple style = "1;35"
	cyan   style = "1;36"
)

var severityStyles = map[audit.Severity]style{audit.Critical: red, audit.High: purple, audit.Medium: yellow, audit.Low: cyan}

// minWrapWidth is the narrowest column that is still worth wrapping into.
const minWrapWidth = 24

// span is a run of text in one style.
type span struct {
	style style
	text  string
}

// page builds text for a terminal. All text passes through line, which makes it inert.
type page struct {
	Options
	out strings.Builder
}

func (p *page) line(spans ...span) {
	for _, s := range spans {
		if text := Visible(s.text); p.Color && s.style != plain && text != "" {
			p.out.WriteString("\x1b[" + string(s.style) + "m" + text + "\x1b[0m")
		} else {
			p.out.WriteString(text)
		}
	}
	p.out.WriteByte('\n')
}

// paragraph writes body after lead, wrapped to the page with later lines indented.
func (p *page) paragraph(lead []span, body span, indent int) {
	used := 0
	for _, s := range lead {
		used += width(s.text)
	}
	text := Visible(body.text)
	if p.Width-indent < minWrapWidth {
		p.line(append(lead, span{body.style, text})...)
		return
	}
	var words []string
	for word := range strings.SplitSeq(text, " ") {
		if used+width(word) > p.Width && used > indent {
			p.line(append(lead, span{body.style, strings.Join(words, " ")})...)
			lead, words, used = []span{spaces(indent)}, nil, indent
		}
		words = append(words, word)
		used += width(word) + 1
	}
	p.line(append(lead, span{body.style, strings.Join(words, " ")})...)
}

// code writes lines of code, which are never wrapped.
func (p *page) code(text string, indent int) {
	for line := range strings.Lines(text) {
		if line = strings.TrimRight(line, "\r\n"); line == "" {
			p.line()
		} else {
			p.line(spaces(indent), span{plain, line})
		}
	}
}

func spaces(n int) span { return span{plain, strings.Repeat(" ", max(n, 0))} }

// width returns the terminal columns that a page gives to text.
func width(text string) int { return displaywidth.String(Visible(text)) }
