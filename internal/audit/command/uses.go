package command

import (
	"strings"

	"github.com/mcp-shellguard/shellguard/internal/argv"
	"github.com/mcp-shellguard/shellguard/internal/audit/charset"
)

var dialects = map[argv.Shell]*dialect{argv.POSIX: posix, argv.PowerShell: powerShell, argv.Cmd: cmdExe}

// run judges the start of words[0] with the other words as its arguments.
func (j *judge) run(words []string, stdin string) {
	if !j.enter(len(words)) {
		j.giveUp(strings.Join(words, "") + stdin)
		return
	}
	defer j.leave()
	uses := argv.Read(words, stdin)
	for len(uses) > 0 {
		use, found := uses[0], len(j.found)
		uses = uses[1:]
		if use.Via == "" {
			j.use(use)
		} else {
			j.remotely(use.Via, func() { j.use(use) })
		}
		if len(j.found) == found {
			continue
		}
		// Code is not also reported as an option, nor an option as a script.
		for len(uses) > 0 && uses[0].Word == use.Word && uses[0].Text == use.Text && uses[0].Role != argv.Image && uses[0].Via == use.Via {
			uses = uses[1:]
		}
		// Nothing can be said of the arguments of a program that input chooses.
		for use.Role == argv.Program && !use.Known && len(uses) > 0 && uses[0].Depth > use.Depth {
			uses = uses[1:]
		}
	}
}

func (j *judge) use(use argv.Use) {
	if use.Role == argv.Program || use.Role == argv.Script || use.Role == argv.Load {
		j.runsFile(use)
	}
	switch use.Role {
	case argv.Open:
		start := len(j.found)
		if j.option(use.Text, use.Program, use.Option); use.Guessed && len(j.found) > start {
			j.presumed, j.found = append(j.presumed, j.found[start].Hole), j.found[:start]
		}
	case argv.Switch:
		if s, ok := j.leading(use.Text); ok && s.Chars.Has('/') {
			j.report(Option, s, use.Program, use.Option, "as a word that can begin with /")
		}
	case argv.Program:
		j.choosesProgram(use.Text)
	case argv.Image:
		if j.launch {
			j.choosesProgram(use.Text)
		}
	case argv.Script:
		j.scriptPath(use.Program, use.Text)
	case argv.Line:
		if use.Typed {
			j.typed(use)
		}
		j.script(dialects[use.Shell], use.Text, use.Params, use.Stdin)
	case argv.Code:
		j.code(use.Program, use.Language, use.Text)
	case argv.Command:
		j.command(use)
	case argv.Load:
		if s, ok := j.leading(use.Text); ok {
			j.report(Option, s, use.Program, use.Option, "as the value of "+use.Option+", which can run code")
		}
	case argv.Overwritten:
		if s, ok := j.leading(use.Text); ok && s.Chars.Has('/') {
			j.report(Option, s, use.Program, use.Option, "as the file that "+use.Option+" overwrites")
		}
	case argv.Package:
		// A bare name is left to the registry's own checks, as it is what such a tool is for.
		if s, ok := j.leading(use.Text); ok && s.Chars.Overlaps(charset.Of("/:")) {
			j.report(Program, s, use.Program, "", "as a folder or URL whose install script "+use.Program+" runs")
		}
	case argv.Encoded:
		// The encoding hides how the input was quoted, so this is not known to be shell syntax.
		for _, s := range j.inputs(use.Text) {
			j.report(Option, s, use.Program, use.Option, "in the script that "+use.Option+" runs")
		}
	case argv.Variable:
		name, value, _ := strings.Cut(use.Text, "=")
		j.variable(name, value)
	case argv.Unread:
		j.giveUp(use.Text)
	}
}

// lineEditing holds the control characters with which a terminal or a shell's editor deletes what was typed before.
var lineEditing = charset.Of("\x03\x08\x15\x17\x1b\x7f")

// typed reports the input that can delete the quote or the command in front of it.
func (j *judge) typed(use argv.Use) {
	for _, s := range j.inputs(use.Text) {
		if s.Chars.Overlaps(lineEditing) {
			j.report(Shell, s, use.Program, "", "typed into a terminal, where Ctrl-U and a line break start a new command")
		}
	}
}

// choosesProgram reports the input in a program's path that can change which program it is.
func (j *judge) choosesProgram(path string) {
	for i, s := range j.inputs(path) {
		inFolder := strings.ContainsAny(path[i:], `/\`)
		isVersion := i > 1 && (path[i-1] == '@' || path[i-1] == '=')
		if !inFolder && !isVersion || s.Chars.Overlaps(charset.Of(`/\:`)) {
			j.report(Program, s, "", "", "as the program to run")
		}
	}
}

// option reports word if its input can make it an option of name.
func (j *judge) option(word, name, abuse string) {
	rest := strings.TrimPrefix(strings.TrimPrefix(word, "-"), "-")
	s, ok := j.leading(rest)
	if !ok || rest == word && (s.NoDash || !s.Chars.Has('-')) {
		return
	}
	reason := "as a word that can begin with -"
	if rest != word {
		reason = "as the name of an option"
	}
	j.report(Option, s, name, abuse, reason)
}

// scriptPath judges the path of the file that the interpreter name runs.
func (j *judge) scriptPath(name, path string) {
	for i, s := range j.inputs(path) {
		if i == 0 && s.Chars.Has('/') || j.launch && (i == 0 || s.Chars.Has('/')) {
			j.report(Program, s, name, "", "as the script that "+name+" runs")
		}
	}
}

// command judges a command that a program runs because of an option. What it finds is that option's abuse.
func (j *judge) command(use argv.Use) {
	if !argv.HasMark(use.Text) {
		return
	}
	start := len(j.found)
	j.innerScript(use.Text)
	for i := start; i < len(j.found); i++ {
		if in := &j.found[i]; in.Kind != Option {
			*in = Injection{Kind: Option, Hole: in.Hole, Program: use.Program, Abuse: use.Option, Reason: "in the command that " + use.Option + " runs"}
		}
	}
}

// innerScript judges a POSIX line that is not the one which [ShellScript] stands for.
func (j *judge) innerScript(source string) {
	saw, first := j.sawScript, j.firstScript
	j.script(posix, source, nil, "")
	j.sawScript, j.firstScript = saw, first
}

// variable judges one entry of an environment.
func (j *judge) variable(name, value string) {
	first := strings.IndexFunc(name, argv.IsMark)
	if first < 0 {
		j.remember(name, value)
		for _, s := range j.inputs(value) {
			if argv.LoadsCode(name) {
				j.report(Env, s, "", "", "as the value of "+name+", which loads code")
			}
		}
		return
	}
	// Unknown text in front of the input is taken to be a harmless prefix.
	if s, ok := j.leading(name[first:]); ok && argv.LoadsCode(name) {
		j.report(Env, s, "", "", "as the name of a variable, which can be LD_PRELOAD or NODE_OPTIONS")
	}
}
