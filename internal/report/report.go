// Package report writes an audit's result for people, editors, programs and GitHub.
//
// Every string in a report may come from the scanned code, so each format keeps it inert.
package report

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/mcp-shellguard/shellguard/audit"
)

// Format is a way to write a report.
type Format string

// The formats.
const (
	Text     Format = "text"
	Concise  Format = "concise"
	GitHub   Format = "github"
	Markdown Format = "markdown"
	JSON     Format = "json"
	SARIF    Format = "sarif"
)

var mimeTypes = map[Format]string{
	Text:     "text/plain",
	Concise:  "text/plain",
	GitHub:   "text/plain",
	Markdown: "text/markdown",
	JSON:     "application/json",
	SARIF:    "application/sarif+json",
}

// ParseFormat reads a format's name in any letter case.
func ParseFormat(name string) (Format, error) {
	format := Format(strings.ToLower(name))
	if mimeTypes[format] == "" {
		return "", fmt.Errorf("unknown format %q: use text, concise, markdown, json, sarif or github", name)
	}
	return format, nil
}

// Options adjusts a rendering. The zero value suits a file.
type Options struct {
	// Color adds ANSI colours to text.
	Color bool
	// Width is the number of columns that text is fitted to, or 0 for any.
	Width int
	// Dir is the folder that the report's files are relative to, by default the
	// working directory. SARIF and annotations need it to find the repository's root.
	Dir string
	// Version is the program's, for SARIF.
	Version string
	// ShowAllFlag is the flag that would show what the filters left out.
	ShowAllFlag string
}

// Render writes a report in the named format, and gives that format's MIME type.
func Render(r *audit.Report, formatName string, opts Options) (text, mimeType string, err error) {
	format, err := ParseFormat(formatName)
	if err != nil {
		return "", "", err
	}
	switch format {
	case Text:
		text = renderText(r, opts)
	case Markdown:
		text = renderMarkdown(r, opts)
	case Concise:
		text = renderConcise(r, opts)
	case GitHub:
		text, err = renderGitHub(r, opts)
	case JSON:
		text, err = renderJSON(r)
	case SARIF:
		text, err = renderSARIF(r, opts)
	}
	return text, mimeTypes[format], err
}

func renderJSON(value any) (string, error) {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(value); err != nil {
		return "", err
	}
	return InertJSON(out.String()), nil
}
