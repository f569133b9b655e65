package command

import (
	"slices"
	"strings"
)

// shellArguments reads the arguments of sh and its kin, for which -c is a flag that makes the first operand the script.
func (j *judge) shellArguments(name string, args []string, stdin string) {
	inline, fromStdin, ended := false, false, false
	for len(args) > 0 && !ended && (strings.HasPrefix(args[0], "-") || strings.HasPrefix(args[0], "+")) {
		word := args[0]
		args = args[1:]
		j.option(word, name, "-c")
		long := strings.HasPrefix(word, "--")
		ended = word == "--" || word == "-"
		inline = inline || word == "--command" || !long && strings.Contains(word, "c")
		fromStdin = fromStdin || !long && strings.Contains(word, "s")
		if listed("--rcfile --init-file", word) || !long && strings.ContainsAny(word, "oO") {
			args = args[min(1, len(args)):]
		}
	}
	switch {
	case inline && len(args) > 0:
		j.script(posix, args[0], args[1:])
	case len(args) == 0 || fromStdin:
		if stdin != "" {
			j.script(posix, stdin, append([]string{name}, args...))
		}
	default:
		if ended || !j.option(args[0], name, "-c") {
			j.scriptPath(name, args[0])
		}
		j.scriptArguments(args[0], args[1:])
	}
}

// cmdArguments reads the arguments of cmd.exe, which parses everything after /c again as one line.
func (j *judge) cmdArguments(args []string) {
	for i, word := range args {
		if len(word) >= 2 && listed("/c /k /r", strings.ToLower(word[:2])) {
			j.script(cmdExe, strings.TrimSpace(word[2:]+" "+strings.Join(args[i+1:], " ")), nil)
			return
		}
		if s, ok := j.leading(word); ok && s.Chars.Has('/') {
			j.report(Option, s, "cmd", "/c", "as a word that can begin with /")
		}
	}
}

const powerShellValues = `-executionpolicy -ep -ex -exec -windowstyle -w -win -inputformat -outputformat -o -of -if
	-workingdirectory -wd -version -configurationname -psconsolefile -settingsfile -custompipename`

// powerShellArguments reads the arguments of PowerShell, whose options ignore case and may be cut short.
func (j *judge) powerShellArguments(name string, args []string) {
	for i := 0; i < len(args); i++ {
		word, rest := strings.ToLower(args[i]), args[i+1:]
		if listed("/c /command /file", word) {
			word = "-" + word[1:]
		}
		switch {
		case len(word) < 2 || word[0] != '-':
			if name == "powershell" { // pwsh takes a file here
				j.script(powerShell, strings.Join(args[i:], " "), nil)
				return
			}
			if !j.option(args[i], name, "-Command") {
				j.scriptPath(name, args[i])
			}
			j.scriptArguments(args[i], rest)
			return
		case len(rest) == 0:
			j.option(args[i], name, "-Command")
		case abbreviates(word, "-command"):
			j.script(powerShell, strings.Join(rest, " "), nil)
			return
		case abbreviates(word, "-file"):
			j.scriptPath(name, rest[0])
			j.scriptArguments(rest[0], rest[1:])
			return
		case abbreviates(word, "-encodedcommand") || word == "-ec":
			// The encoding hides how the input was quoted, so this is not known to be shell syntax.
			for _, s := range j.inputs(rest[0]) {
				j.report(Option, s, name, "-EncodedCommand", "in the script that -EncodedCommand runs")
			}
			return
		case listed(powerShellValues, word):
			i++
		default:
			j.option(args[i], name, "-Command")
		}
	}
}

// findActions judges the commands of find's -exec and its kin, and returns the other arguments.
func (j *judge) findActions(args []string) (others []string) {
	for len(args) > 0 {
		if !listed("-exec -execdir -ok -okdir", args[0]) {
			others, args = append(others, args[0]), args[1:]
			continue
		}
		end := slices.IndexFunc(args, func(word string) bool { return word == ";" || word == "+" })
		if end < 0 {
			end = len(args)
		}
		j.run(args[1:end], "")
		args = args[min(end+1, len(args)):]
	}
	return others
}

func abbreviates(word, option string) bool { return strings.HasPrefix(option, word) }
