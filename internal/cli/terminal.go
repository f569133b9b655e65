package cli

import (
	"os"

	"golang.org/x/term"

	"github.com/mcp-shellguard/shellguard/internal/report"
)

// displayOptions fits text to out if that is a terminal.
func displayOptions(out *os.File) report.Options {
	var opts report.Options
	if columns, _, err := term.GetSize(int(out.Fd())); err == nil {
		opts.Width = columns
	}
	forced := os.Getenv("CLICOLOR_FORCE")
	opts.Color = os.Getenv("NO_COLOR") == "" && (takesEscapes(out) || forced != "" && forced != "0")
	return opts
}

// takesEscapes reports whether out is a terminal that acts on ANSI sequences.
func takesEscapes(out *os.File) bool {
	return term.IsTerminal(int(out.Fd())) && os.Getenv("TERM") != "dumb" && enableEscapes(out)
}
