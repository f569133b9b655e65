package argv

import (
	"regexp"
	"strings"
)

var (
	// lineToken matches an operator between commands, one of a script's own arguments in quotes, or a word with nothing to expand.
	lineToken = regexp.MustCompile(`^(?:(&&|\|\||[;|])|"\$([0-9@])"|'([^']*)'|"([^"$` + "`" + `\\]*)"|([\w./=:,@%+-]+))(?:[ \t]+|$)`)
	// These are syntax, or evaluate an argument as a name or an expression.
	shellWords = "if then elif else while until for do case time coproc alias declare export let local read readonly trap typeset unset printf test set"
)

// simpleCommands returns the commands of a POSIX line, with params pasted in, if it is so plain that this needs no parser.
func simpleCommands(line string, params []string) (commands [][]string, ok bool) {
	var words []string
	for rest := strings.TrimSpace(line); rest != ""; {
		m := lineToken.FindStringSubmatch(rest)
		switch {
		case m == nil, len(words) == 0 && (listed(shellWords, m[3]+m[4]+m[5]) || strings.Contains(m[0], "=")):
			return nil, false
		case m[1] != "":
			commands, words = append(commands, words), nil
		case m[2] == "@":
			words = append(words, params[min(1, len(params)):]...)
		case m[2] == "":
			words = append(words, m[3]+m[4]+m[5])
		case int(m[2][0]-'0') < len(params):
			words = append(words, params[m[2][0]-'0'])
		}
		rest = rest[len(m[0]):]
	}
	return append(commands, words), true
}
