package cli

import (
	"os"
	"slices"
	"strings"

	"github.com/clipperhouse/displaywidth"

	"github.com/mcp-shellguard/shellguard/internal/report"
)

// A sheet builds text for a terminal. All text passes through paint, which makes it inert.
type sheet struct {
	report.Options
	strings.Builder
}

// The parameters of ANSI colour sequences.
const (
	inkPlain  = ""
	inkBold   = "1"
	inkFaint  = "2"
	inkRed    = "1;31"
	inkGreen  = "1;32"
	inkYellow = "1;33"
)

func (s *sheet) paint(ink, text string) string {
	if text = report.Visible(text); s.Color && ink != inkPlain && text != "" {
		return "\x1b[" + ink + "m" + text + "\x1b[0m"
	}
	return text
}

// paragraph writes indented text, wrapped between words.
func (s *sheet) paragraph(indent int, ink, text string) {
	line := ""
	for word := range strings.SplitSeq(report.Visible(text), " ") {
		if line != "" && s.Width > 2*indent && indent+displaywidth.String(line+word) > s.Width {
			s.line(indent, ink, strings.TrimSuffix(line, " "))
			line = ""
		}
		line += word + " "
	}
	s.line(indent, ink, strings.TrimSuffix(line, " "))
}

func (s *sheet) line(indent int, ink, text string) {
	s.WriteString(strings.Repeat(" ", indent) + s.paint(ink, text) + "\n")
}

type cell struct{ ink, text string }

// columnWidths narrows the widest columns, down to a floor, until the rows fit.
func (s *sheet) columnWidths(rows [][]cell) []int {
	const narrowest = 14
	widths, total := make([]int, len(rows[0])), 0
	for column := range widths {
		for _, row := range rows {
			widths[column] = max(widths[column], displaywidth.String(report.Visible(row[column].text)))
		}
		total += widths[column] + 2
	}
	for ; s.Width > 0 && total-2 > s.Width && slices.Max(widths) > narrowest; total-- {
		widths[slices.Index(widths, slices.Max(widths))]--
	}
	return widths
}

func (s *sheet) row(cells []cell, widths []int) {
	line := ""
	for column, c := range cells {
		text := report.Visible(c.text)
		// A package's scope says less than its name.
		if _, name, scoped := strings.Cut(text, "/"); scoped && text[0] == '@' && displaywidth.String(text) > widths[column] {
			text = "…/" + name
		}
		text = displaywidth.TruncateString(text, widths[column], "…")
		line += s.paint(c.ink, text) + strings.Repeat(" ", widths[column]-displaywidth.String(text)+2)
	}
	s.WriteString(strings.TrimRight(line, " ") + "\n")
}

func newSheet() *sheet { return &sheet{Options: displayOptions(os.Stdout)} }
