package hook

import (
	"slices"
	"strings"

	"github.com/mcp-shellguard/shellguard/internal/argv"
)

// extensions holds the languages that the auditor reads.
var extensions = map[argv.Language]string{argv.Python: ".py", argv.JavaScript: ".js"}

// runsTypeScript lists the interpreters of JavaScript that also take types.
var runsTypeScript = []string{"bun", "deno", "tsx", "ts-node"}

func texts(words []value) []string {
	all := make([]string, len(words))
	for i, word := range words {
		all[i] = word.text
	}
	return all
}

// programs checks what a command runs and writes on this host, also behind launchers such as sudo.
func (l line) programs(words []value, paths []string, in folders, stdin value) error {
	for _, use := range argv.Read(texts(words), stdin.text) {
		if use.Via != "" {
			continue
		}
		code, rest := value{use.Text, stdin.known}, unknown
		if use.Word != argv.Stdin {
			code.known, rest = words[use.Word].known, stdin
			if use.Text != words[use.Word].text { // it may be several words, joined
				code.known = !slices.ContainsFunc(words[use.Word:], func(word value) bool { return !word.known })
			}
		}
		var err error
		switch isCode := use.Role == argv.Code && extensions[use.Language] != ""; {
		case use.Role == argv.Program && use.Word != argv.Stdin:
			err = l.fileCommand(use.Program, paths[use.Word+1:], in[0], stdin)
		case use.Role == argv.Unread:
			err = deny("programs start one another too deeply, so the command can't be checked.")
		case !isCode && (use.Role != argv.Line || use.Shell != argv.POSIX):
		case l.policy != nil && !code.known:
			err = denyUnknown("the program given to " + use.Program)
		case code.text == placeholder:
		case isCode:
			extension := extensions[use.Language]
			if slices.Contains(runsTypeScript, use.Program) {
				extension = ".ts"
			}
			// Python 2 has a syntax of its own, which the auditor doesn't read.
			code.known = code.known && !strings.HasPrefix(use.Program, "python2")
			err = checkProgram(l.ctx, in[0], use.Program, extension, code)
		case use.Typed && l.policy == nil && !parses(code.text): // keys for a program that is no shell
		default:
			err = l.script(code.text, in, rest)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
