package hook

import (
	"path/filepath"
	"slices"
	"strings"
)

// A programKind says how a program takes code on its command line.
type programKind int

const (
	otherProgram programKind = iota
	posixShell
	python
	node
	// typeScript runners take Node's options, and Deno's "eval".
	typeScript
)

var programKinds = map[string]programKind{
	"sh": posixShell, "bash": posixShell, "dash": posixShell, "ash": posixShell, "ksh": posixShell, "zsh": posixShell,
	"python": python, "pypy": python,
	"node": node, "nodejs": node,
	"bun": typeScript, "deno": typeScript, "tsx": typeScript, "ts-node": typeScript,
}

var extensions = map[programKind]string{python: ".py", node: ".js", typeScript: ".ts"}

// launchers start a program that one of their arguments names.
var launchers = []string{
	"builtin", "bunx", "busybox", "command", "conda", "doas", "env", "exec", "find", "flock", "hatch", "ionice", "mamba", "micromamba",
	"mise", "nice", "nohup", "npm", "npx", "pdm", "pipenv", "pnpm", "poetry", "setsid", "stdbuf", "sudo", "taskset", "time", "timeout",
	"uv", "uvx", "watch", "xargs", "yarn",
}

func programName(path string) string {
	return strings.TrimRight(strings.TrimSuffix(filepath.Base(path), ".exe"), "0123456789.")
}

func kindOf(path string) programKind { return programKinds[programName(path)] }

func isLauncher(path string) bool { return slices.Contains(launchers, programName(path)) }

// An inlineProgram is code that a command line hands to an interpreter.
type inlineProgram struct {
	interpreter string
	kind        programKind
	code        value
}

func inlinePrograms(words []value, stdin value) []inlineProgram {
	if words[0].text == "eval" {
		code := value{known: true}
		for _, word := range words[1:] {
			code.add(value{word.text + " ", word.known})
		}
		return []inlineProgram{{"eval", posixShell, code}}
	}
	if !isLauncher(words[0].text) {
		return givenCode(words, stdin)
	}
	// Each launcher has options of its own, so any word may be the program.
	var programs []inlineProgram
	for i := 1; i < len(words); i++ {
		if kindOf(words[i].text) != otherProgram {
			programs = append(programs, givenCode(words[i:], stdin)...)
		}
	}
	return programs
}

func givenCode(words []value, stdin value) []inlineProgram {
	var codes []value
	kind := kindOf(words[0].text)
	switch kind {
	case posixShell:
		codes = shellCode(words[1:], stdin)
	case python:
		codes = pythonCode(words[1:], stdin)
	case node, typeScript:
		codes = nodeCode(words[1:], stdin, kind)
	}
	programs := make([]inlineProgram, len(codes))
	for i, code := range codes {
		programs[i] = inlineProgram{filepath.Base(words[0].text), kind, code}
	}
	return programs
}

func isOption(arg string) bool { return len(arg) > 1 && arg[0] == '-' }

// scriptCode gives stdin where the operands name no script.
func scriptCode(operands []value, stdin value) []value {
	if len(operands) > 0 && operands[0].text == "--" {
		operands = operands[1:]
	}
	if len(operands) == 0 || slices.Contains([]string{"-", "/dev/stdin", "/dev/fd/0"}, operands[0].text) {
		return []value{stdin}
	}
	return nil
}

func after(args []value, n int) []value { return args[min(n, len(args)):] }

func first(args []value) []value { return args[:min(1, len(args))] }

func shellCode(args []value, stdin value) []value {
	letters := ""
	for len(args) > 0 && (isOption(args[0].text) || strings.HasPrefix(args[0].text, "+") || args[0].text == "-") {
		option := args[0].text
		args = args[1:]
		if option == "--" || option == "-" {
			break
		}
		switch {
		case option == "--version" || option == "--help":
			return nil
		case option == "--rcfile" || option == "--init-file":
			args = after(args, 1)
		case !strings.HasPrefix(option, "--"):
			letters += option
			args = after(args, strings.Count(option, "o")+strings.Count(option, "O"))
		}
	}
	switch {
	case strings.Contains(letters, "c"):
		return first(args)
	case strings.Contains(letters, "s"):
		return []value{stdin}
	}
	return scriptCode(args, stdin)
}

func pythonCode(args []value, stdin value) []value {
	for len(args) > 0 && isOption(args[0].text) && args[0].text != "--" {
		option := args[0]
		args = args[1:]
		if option.text == "--check-hash-based-pycs" {
			args = after(args, 1)
			continue
		}
		// Letters can share a dash, and the first that takes a value takes the rest.
		i := strings.IndexAny(option.text[1:], "cmWXVh-") + 1
		if i == 0 {
			continue
		}
		if attached := option.text[i+1:]; attached != "" {
			args = slices.Concat([]value{{attached, option.known}}, args)
		}
		switch option.text[i] {
		case 'c':
			return first(args)
		case 'W', 'X':
			args = after(args, 1)
		default: // a module, the version or help
			return nil
		}
	}
	return scriptCode(args, stdin)
}

var (
	nodeCodeOptions  = []string{"-e", "--eval", "-p", "--print", "-pe"}
	nodeValueOptions = []string{
		"-r", "--require", "--import", "--loader", "--experimental-loader", "--input-type", "--env-file", "-C", "--conditions",
		"--title", "--disable-warning", "--unhandled-rejections", "--tsconfig", "--project", "--ext",
	}
	nodeOtherJobs = []string{"-v", "--version", "-h", "--help", "--test", "--run", "-c", "--check"}
)

func nodeCode(args []value, stdin value, kind programKind) []value {
	evaluates := kind == typeScript && len(args) > 0 && args[0].text == "eval"
	if evaluates || kind == typeScript && len(args) > 0 && args[0].text == "run" {
		args = args[1:]
	}
	var codes []value
	for len(args) > 0 && isOption(args[0].text) && args[0].text != "--" {
		option := args[0]
		args = args[1:]
		name, attached, hasValue := strings.Cut(option.text, "=")
		switch takesCode := slices.Contains(nodeCodeOptions, name); {
		case takesCode && hasValue:
			codes = append(codes, value{attached, option.known})
		case takesCode && len(args) > 0 && !isOption(args[0].text):
			codes, args = append(codes, args[0]), args[1:]
		case slices.Contains(nodeValueOptions, name) && !hasValue:
			args = after(args, 1)
		case slices.Contains(nodeOtherJobs, name):
			return codes
		}
	}
	switch {
	case codes != nil:
		return codes
	case evaluates:
		return first(args)
	}
	return scriptCode(args, stdin)
}
