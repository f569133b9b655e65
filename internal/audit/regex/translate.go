package regex

import (
	"regexp"
	"strings"
)

var (
	refusesDash   = regexp.MustCompile(`^\(\?!(\\s\*)?(\\?-|\[[^^\]]*-\]|\[\\?-[^\]]*\])(\||\)$)`)
	unicodeEscape = regexp.MustCompile(`^\\u(?:([0-9a-fA-F]{4})|\{([0-9a-fA-F]+)\})`)
	longRepeat    = regexp.MustCompile(`^\{(\d+),\d{3,}\}`)
	lookaround    = regexp.MustCompile(`^\(\?<?[=!]`)
)

// translate rewrites JavaScript's and Python's syntax as RE2's. Lookarounds, which only
// refuse strings, are left out; those at the very start are listed as written, others as "".
func translate(source string) (string, []string) {
	var out strings.Builder
	var lookarounds []string
	inClass := false
	for i := 0; i < len(source); i++ {
		rest := source[i:]
		switch c := source[i]; {
		case c == '\\' && len(rest) > 1:
			if u := unicodeEscape.FindStringSubmatch(rest); u != nil {
				out.WriteString(`\x{` + u[1] + u[2] + "}")
				i += len(u[0]) - 1
				continue
			}
			out.WriteString(strings.Replace(rest[:2], `\Z`, `\z`, 1))
			i++
		case inClass:
			inClass = c != ']'
			out.WriteString(strings.Replace(rest[:1], "[", `\[`, 1))
		case strings.HasPrefix(rest, "[^]") && !strings.Contains(rest[3:], "]"):
			out.WriteString(`[\s\S]`)
			i += 2
		case c == '(' && lookaround.MatchString(rest):
			end, look := groupEnd(rest), ""
			if strings.Trim(out.String(), `\A(?:^`) == "" {
				look = rest[:end]
			}
			lookarounds = append(lookarounds, look)
			i += end - 1
		case c == '{' && longRepeat.MatchString(rest):
			repeat := longRepeat.FindStringSubmatch(rest)
			out.WriteString("{" + repeat[1] + ",}")
			i += len(repeat[0]) - 1
		default:
			inClass = c == '['
			out.WriteByte(c)
		}
	}
	return out.String(), lookarounds
}

// groupEnd gives the length of the group that source begins with.
func groupEnd(source string) int {
	depth, inClass := 0, false
	for i := 0; i < len(source); i++ {
		switch c := source[i]; {
		case c == '\\':
			i++
		case inClass || c == '[':
			inClass = c != ']'
		case c == '(':
			depth++
		case c == ')':
			if depth--; depth == 0 {
				return i + 1
			}
		}
	}
	return len(source)
}
