package command

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

// inlineOptions holds, for each program that runs its standard input, the option that takes a script instead.
var inlineOptions = map[string]string{
	"sh": "-c", "bash": "-c", "zsh": "-c", "dash": "-c", "ksh": "-c", "fish": "-c", "cmd": "/c", "powershell": "-Command", "pwsh": "-Command",
	"python": "-c", "node": "-e", "ruby": "-e", "perl": "-e", "osascript": "-e",
}

var (
	versionSuffix = regexp.MustCompile(`[\d.]*(\.exe)?$`)
	// leavesStdin matches the arguments after which such a program still reads its script from there.
	leavesStdin = regexp.MustCompile(`^(-|-[ilsuqx]+|--(login|norc|noprofile)|-No\w+)$`)
)

// AsInline gives the words that, with a script after them, do what inv does with that script on its
// standard input. It returns false if inv reads no script from there.
func AsInline(inv Invocation) ([]Word, bool) {
	var words []string
	for _, word := range inv.Argv {
		if len(word.Text) != 1 || word.Text[0].Hole != nil {
			return nil, false
		}
		if words = append(words, word.Text[0].Literal); inv.Shell {
			words = strings.Fields(strings.Join(words, " "))
		}
	}
	if len(words) == 0 || slices.ContainsFunc(words[1:], func(word string) bool { return !leavesStdin.MatchString(word) }) {
		return nil, false
	}
	name := versionSuffix.ReplaceAllString(strings.ToLower(path.Base(strings.ReplaceAll(words[0], `\`, "/"))), "")
	option, ok := inlineOptions[name]
	return []Word{{Text: Text{{Literal: words[0]}}}, {Text: Text{{Literal: option}}}}, ok
}
