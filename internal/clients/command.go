package clients

import (
	"os"
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"github.com/mcp-shellguard/shellguard/internal/packages"
)

// maxLineBytes bounds the shell parser's recursion.
const maxLineBytes = 64 << 10

func (r *reader) readCommand(s *Server) {
	if s.Wrapper = r.wrapperOf(s, s.Written); s.Wrapper != nil {
		s.Written = s.Written[s.Wrapper.words:]
	}
	for _, word := range s.Written {
		s.Argv = append(s.Argv, r.expand(s, word))
	}
	s.Argv[0] = r.expandHome(s.Argv[0])
	if words, plain := r.SplitCommand(s.Argv[0], s.Dir); plain {
		s.Argv = slices.Concat(words, s.Argv[1:])
		s.ShellLine = shellLineOf(s.Argv)
	} else {
		s.ShellLine = strings.Join(s.Argv, " ")
	}
	switch {
	case s.ShellLine == "":
	case packages.BaseName(s.Argv[0]) == "cmd" && !strings.ContainsAny(s.ShellLine, "&|") && !strings.Contains(s.Argv[slices.IndexFunc(s.Argv, isLineOption)+1], " "):
		s.Argv = s.Argv[slices.IndexFunc(s.Argv, isLineOption)+1:]
	default:
		s.Argv, s.Dir = r.lastCommand(s.ShellLine, s.Dir)
	}
	if s.Wrapper == nil { // by hand, inside a line
		if s.Wrapper = r.wrapperOf(s, s.Argv); s.Wrapper != nil {
			s.Argv, s.Wrapper.Ours = s.Argv[s.Wrapper.words:], false
		}
	}
}

var windowsProgram = regexp.MustCompile(`(?i)^[a-z]:[\\/][^"]*\.(exe|cmd|bat)$`)

// SplitCommand gives the words of a command that may be a whole line, as Cursor allows. plain is false where the line
// needs a shell.
func (m Machine) SplitCommand(command, dir string) (words []string, plain bool) {
	if !strings.ContainsAny(command, " \t") || windowsProgram.MatchString(command) {
		return []string{command}, true
	}
	if _, err := os.Stat(m.pathFrom(dir, command)); err == nil {
		return []string{command}, true
	}
	line := m.parseLine(command)
	if line == nil || len(line.Stmts) != 1 || len(line.Stmts[0].Redirs) > 0 || line.Stmts[0].Background {
		return nil, false
	}
	call, ok := line.Stmts[0].Cmd.(*syntax.CallExpr)
	if !ok || len(call.Assigns) > 0 {
		return nil, false
	}
	words = m.wordsOf(call)
	return words, len(words) > 0
}

func (m Machine) parseLine(line string) *syntax.File {
	if len(line) > maxLineBytes {
		return nil
	}
	if m.OS == "windows" {
		line = strings.ReplaceAll(line, `\`, "/")
	}
	// No client asks for the answer to ${input:ID} before this reads it, and a shell would take it for a substring.
	parsed, _ := syntax.NewParser().Parse(strings.NewReader(strings.ReplaceAll(line, "${input:", `\${input:`)), "")
	return parsed
}

// wordsOf gives nothing where a word needs a command's output.
func (m Machine) wordsOf(call *syntax.CallExpr) (words []string) {
	config := &expand.Config{Env: expand.FuncEnviron(m.Getenv)}
	for _, word := range call.Args {
		substitutes := false
		syntax.Walk(word, func(node syntax.Node) bool {
			_, found := node.(*syntax.ProcSubst)
			substitutes = substitutes || found
			return true
		})
		if substitutes {
			return nil
		}
		for field, err := range expand.FieldsSeq(config, word) {
			if err != nil || len(words) > 1000 {
				return nil
			}
			words = append(words, field)
		}
	}
	return words
}

var (
	shellName  = regexp.MustCompile(`^(sh|bash|zsh|dash|ash|ksh|fish|cmd|powershell|pwsh)$`)
	lineOption = regexp.MustCompile(`(?i)^(-[eilux]*c[eilux]*|/c|/k|-command)$`)
)

func isLineOption(arg string) bool { return lineOption.MatchString(arg) }

// shellLineOf gives the line of `sh -c LINE`, `cmd /c WORDS...` and their like, also behind env or wsl.
func shellLineOf(argv []string) string {
	shell := slices.IndexFunc(argv, func(arg string) bool { return shellName.MatchString(packages.BaseName(arg)) })
	if shell < 0 || shell > 0 && !slices.Contains([]string{"env", "wsl", "sudo"}, packages.BaseName(argv[0])) {
		return ""
	}
	if at := slices.IndexFunc(argv[shell:], isLineOption); at >= 0 {
		return strings.Join(argv[shell+at+1:], " ")
	}
	return ""
}

// lastCommand gives the server of a line such as `cd DIR && exec node server.js`. It gives none where the line runs
// anything else, which could as well be the server.
func (m Machine) lastCommand(text, dir string) (argv []string, _ string) {
	line := m.parseLine(text)
	if line == nil {
		return nil, dir
	}
	commands := 0
	syntax.Walk(line, func(node syntax.Node) bool {
		call, ok := node.(*syntax.CallExpr)
		if !ok || len(call.Args) == 0 {
			return !ok
		}
		switch words := m.wordsOf(call); call.Args[0].Lit() {
		case "source", ".", "set", "unset", "nvm", "conda":
		case "cd":
			if len(words) > 1 {
				dir = m.pathFrom(dir, words[len(words)-1])
			}
		case "exec":
			argv, commands = words[min(1, len(words)):], commands+1
		default:
			argv, commands = words, commands+1
		}
		return false
	})
	if commands != 1 {
		return nil, dir
	}
	return argv, dir
}
