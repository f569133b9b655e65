package js

import (
	"strings"

	"github.com/mcp-shellguard/shellguard/internal/audit/ir"
)

// maxOpenOperators bounds how deep esbuild may recurse. It has no limit of its own, and Go can't
// recover from a stack overflow.
const maxOpenOperators = 4 * ir.MaxNesting

// nestedTooDeep estimates a text's depth from above, without parsing it: the brackets that are open,
// and the operators within each since its last comma or statement.
func nestedTooDeep(text string) bool {
	if len(text) <= maxOpenOperators {
		return false
	}
	var outer []int
	depth := 0
	base := func() int {
		if len(outer) == 0 {
			return 0
		}
		return outer[len(outer)-1] + 1
	}
	for i := 0; i < len(text); i++ {
		switch c := text[i]; c {
		case '(', '[', '{':
			outer = append(outer, depth)
			depth++
		case ')', ']', '}':
			if len(outer) > 0 {
				depth, outer = outer[len(outer)-1]+1, outer[:len(outer)-1]
			}
		case ',', ';', '\n':
			if c == ',' || endsStatement(text, i) {
				depth = base()
			}
		case '"', '\'', '/':
			i += inertLength(text[i:])
		case '!', '~', '-', '+', '?', ':', '=', '<', '*', '&', '|', '.', '@':
			depth++
		case ' ':
			if hasPrefixOperator(text[:i]) {
				depth++
			}
		}
		if depth > maxOpenOperators {
			return true
		}
	}
	return false
}

// endsStatement reports whether the semicolon or line end at i leaves nothing open before it.
func endsStatement(text string, i int) bool {
	if strings.HasPrefix(strings.TrimLeft(text[i+1:min(i+64, len(text))], " \t\r\n"), "else") {
		return false
	}
	if text[i] == ';' {
		return true
	}
	line := strings.TrimRight(text[max(i-64, 0):i], " \t\r")
	return line != "" && !strings.ContainsRune("!~-+?:=<>*&|.\n", rune(line[len(line)-1])) && !hasPrefixOperator(line)
}

func hasPrefixOperator(before string) bool {
	for _, word := range [...]string{"new", "typeof", "void", "await", "yield", "delete", "do", "keyof", "else", "extends", "readonly"} {
		if strings.HasSuffix(before, word) {
			return true
		}
	}
	return false
}

// inertLength gives the bytes after the first of the one-line string or the comment that text begins with, or 0.
func inertLength(text string) int {
	switch {
	case strings.HasPrefix(text, "//"):
		return max(strings.IndexByte(text, '\n')-1, 0)
	case strings.HasPrefix(text, "/*"):
		return strings.Index(text, "*/") + 1
	case text[0] == '/':
		return 0
	}
	for i := 1; i < len(text) && text[i] != '\n'; i++ {
		if text[i] == text[0] {
			return i
		}
		if text[i] == '\\' {
			i++
		}
	}
	return 0
}
