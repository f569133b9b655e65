package report

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"
)

const tabSpaces = "    "

// Visible returns s as one line that a terminal only displays: control characters, bidi
// controls and other hidden characters are spelled as escapes, and a tab becomes spaces.
func Visible(s string) string {
	var out strings.Builder
	for _, r := range s {
		switch {
		case r == '\t':
			out.WriteString(tabSpaces)
		case unicode.IsGraphic(r):
			out.WriteRune(r)
		default:
			out.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		}
	}
	return out.String()
}

// InertJSON escapes what encoding/json lets through, such as the one-character CSI
// and bidi controls. They can stand only inside strings, whose values stay the same.
func InertJSON(document string) string {
	var out strings.Builder
	out.Grow(len(document))
	for _, r := range document {
		if r == '\n' || unicode.IsGraphic(r) {
			out.WriteRune(r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&out, `\u%04x`, unit)
		}
	}
	return out.String()
}
