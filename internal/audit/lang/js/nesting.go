package js

import (
	"regexp"
	"strings"

	"github.com/mcp-shellguard/shellguard/internal/audit/ir"
	"github.com/mcp-shellguard/shellguard/internal/audit/lang"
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
	// Strings are told by a guess, so the brackets are also counted without one.
	if unclosed(text, "([{", ")]}") > maxOpenOperators || unclosed(text, "<", ">;") > maxOpenOperators {
		return true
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
			i += lang.InertLength(text[i:])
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

// unclosed gives the most openers that are open at once.
func unclosed(text, openers, closers string) (most int) {
	var change [256]int
	for _, c := range openers {
		change[c] = 1
	}
	for _, c := range closers {
		change[c] = -1
	}
	open := 0
	for i := range len(text) {
		open = max(open+change[text[i]], 0)
		most = max(most, open)
	}
	return most
}

var controlHeader = regexp.MustCompile(`^\s*(if|while|for|with)\b.*\)$`)

// endsStatement reports whether the semicolon or line end at i leaves nothing open before it.
func endsStatement(text string, i int) bool {
	if strings.HasPrefix(strings.TrimLeft(text[i+1:min(i+64, len(text))], " \t\r\n"), "else") {
		return false
	}
	if text[i] == ';' {
		return true
	}
	line := strings.TrimRight(text[max(i-64, 0):i], " \t\r")
	if strings.HasSuffix(line, ")") && controlHeader.MatchString(line[strings.LastIndexByte(line, '\n')+1:]) {
		return false
	}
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
