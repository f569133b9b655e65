package command

import (
	"slices"
	"strings"

	"github.com/mcp-shellguard/shellguard/internal/audit/charset"
)

// A program says how one program, or one subcommand, reads its arguments.
// Lists of names are separated by white space.
type program struct {
	names string
	// abuse is an option that runs code or writes files.
	abuse string

	// values lists every option that takes the next word, so that any other is a flag. Where there
	// are too many, flags lists those that don't, and any other is taken to have a value.
	// The options in the lists further down take a value in either case.
	values, flags string
	// longNames is true where -abc is one option rather than three.
	longNames bool
	// noEnd is true where "--" does not end the options.
	noEnd bool
	// lastOperand is the number of the operand after which no option is read, if there is one.
	lastOperand int

	// commands lists the options whose value is run as a command.
	commands string
	// scripts lists the options that exist to hand a line to a shell.
	scripts string
	// loads lists the options whose value names code, or a file that can name some.
	loads string
	// settings lists the options whose value is NAME=VALUE. riskySettings holds parts of the
	// names, in lower case, that run code.
	settings, riskySettings string
	// inline lists the options whose value is code in lang, and files those that name a file of it.
	inline, files string
	lang          *language
	// inlineEnds is true where no option is read after inline code.
	inlineEnds bool
	// modules lists the options whose value is the program that gets the remaining words.
	modules string

	// operand is the meaning of the operand that follows the first skip ones.
	operand role
	skip    int

	// subcommands are chosen by the first operand. One named * stands for all others;
	// without it, they are read like the program itself.
	subcommands []program

	style style
}

type role int

const (
	data       role = iota
	scriptFile      // a file for an interpreter
	inlineCode      // code, unless an option gave some
	subprocess      // a program, followed by its arguments
	shellLine       // with the following words, a line for a shell
	image           // a container image
)

// A style is a way to read arguments that the fields of program cannot describe.
type style int

const (
	getopt style = iota
	harmless
	posixShell
	cmdShell
	powerShellStyle
	findStyle
	tarStyle
)

// commonFlags take no value in nearly every program that has them.
const commonFlags = `--verbose --quiet --silent --debug --force --yes --all --recursive --dry-run --json --help --overwrite`

var (
	otherProgram = &program{longNames: true, flags: commonFlags}
	byName       = index(interpreters, wrappers, packageTools, containerTools, networkTools, fileTools, gitTools)
)

func index(tables ...[]program) map[string]*program {
	all := map[string]*program{}
	for _, table := range tables {
		for i := range table {
			for name := range strings.FieldsSeq(table[i].names) {
				all[name] = &table[i]
			}
		}
	}
	return all
}

// lookup returns the base name of the program at path, if it is known, and its entry, if it has one.
func lookup(path string) (string, *program) {
	name := path[strings.LastIndexAny(path, `/\`)+1:]
	if hasMark(name) {
		return "", nil
	}
	if strings.HasPrefix(path, "@") && !hasMark(path) { // a scoped package
		return path, nil
	}
	key, _, _ := strings.Cut(strings.ToLower(name), "@")
	for _, extension := range []string{".exe", ".cmd", ".bat"} {
		key = strings.TrimSuffix(key, extension)
	}
	if p := byName[key]; p != nil {
		return key, p
	}
	if p := byName[strings.TrimRight(key, "0123456789.")]; p != nil {
		return key, p
	}
	return name, nil
}

// run judges the start of argv[0] with the other words as its arguments.
func (j *judge) run(argv []string, stdin string) {
	if len(argv) == 0 {
		return
	}
	if !j.enter(len(argv)) {
		j.giveUp(strings.Join(argv, ""))
		return
	}
	defer j.leave()
	name, p := lookup(argv[0])
	if j.choosesProgram(argv[0]) && p == nil {
		return
	}
	if p == nil {
		p = otherProgram
	}
	args := argv[1:]
	if name == "" {
		name, p = presumedShell(args)
	}
	switch p.style {
	case harmless:
		return
	case posixShell:
		j.shellArguments(name, args, stdin)
		return
	case cmdShell:
		j.cmdArguments(args)
		return
	case powerShellStyle:
		j.powerShellArguments(name, args)
		return
	case findStyle:
		args = j.findActions(args)
	case tarStyle:
		if len(args) > 0 && !strings.HasPrefix(args[0], "-") && !hasMark(args[0]) {
			args = append([]string{"-" + args[0]}, args[1:]...)
		}
	}
	(&reader{judge: j, program: p, name: name, args: args, stdin: stdin}).read()
}

// presumedShell gives the shell that a program which isn't known, such as $SHELL, must be to take these arguments.
func presumedShell(args []string) (string, *program) {
	if len(args) > 1 {
		switch strings.ToLower(strings.Join(args[:len(args)-1], " ")) {
		case "-c", "-lc", "-ic", "-ec", "-lic", "-ilc", "-l -c", "-i -c", "-e -c", "--login -c":
			return lookup("sh")
		case "/c", "/s /c", "/d /s /c":
			return lookup("cmd")
		case "-command", "-noprofile -command", "-noprofile -noninteractive -command":
			return lookup("powershell")
		}
	}
	return "", otherProgram
}

// choosesProgram reports the input in a program's path that can change which program it is.
func (j *judge) choosesProgram(path string) (chosen bool) {
	for i, s := range j.inputs(path) {
		inFolder := strings.ContainsAny(path[i:], `/\`)
		isVersion := i > 1 && (path[i-1] == '@' || path[i-1] == '=')
		if (inFolder || isVersion) && !s.Chars.Overlaps(charset.Of(`/\:`)) {
			continue
		}
		j.report(Program, s, "", "", "as the program to run")
		chosen = true
	}
	return chosen
}

// option reports word if its input can make it an option of name.
func (j *judge) option(word, name, abuse string) bool {
	rest := strings.TrimPrefix(strings.TrimPrefix(word, "-"), "-")
	s, ok := j.leading(rest)
	if !ok || rest == word && (s.NoDash || !s.Chars.Has('-')) {
		return false
	}
	reason := "as a word that can begin with -"
	if rest != word {
		reason = "as the name of an option"
	}
	j.report(Option, s, name, abuse, reason)
	return true
}

// scriptPath judges the path of the file that the interpreter name runs.
func (j *judge) scriptPath(name, path string) {
	for i, s := range j.inputs(path) {
		if i == 0 && s.Chars.Has('/') || j.launch && (i == 0 || s.Chars.Has('/')) {
			j.report(Program, s, name, "", "as the script that "+name+" runs")
		}
	}
}

// scriptArguments judges the words that go to a script, which is any other program.
func (j *judge) scriptArguments(path string, args []string) {
	name, _ := lookup(path)
	(&reader{judge: j, program: otherProgram, name: name, args: args}).read()
}

// A reader goes through the arguments of one program.
type reader struct {
	*judge
	*program
	name  string
	args  []string
	stdin string

	operands     int
	optionsEnded bool
	hasCode      bool
}

func (r *reader) read() {
	for len(r.args) > 0 {
		word := r.args[0]
		r.args = r.args[1:]
		switch {
		case word == "" && r.operand == inlineCode: // the empty suffix of BSD's sed -i ''
		case r.optionsEnded || len(word) < 2 || word[0] != '-':
			r.readOperand(word)
		case word == "--" || word == "--end-of-options":
			r.optionsEnded = !r.noEnd
		default:
			r.readOption(word)
		}
	}
	if r.operand == scriptFile && r.lang != nil && !r.hasCode {
		r.code(r.name, r.lang, r.stdin)
	}
}

// take returns the remaining words, which then belong to the caller.
func (r *reader) take() []string {
	rest := r.args
	r.args = nil
	return rest
}

func (r *reader) readOperand(word string) {
	r.operands++
	found := len(r.found)
	meaning := data
	if r.operands == r.skip+1 && !r.hasCode {
		meaning = r.operand
	}
	switch meaning {
	case subprocess:
		if name, value, ok := strings.Cut(word, "="); ok && listed("env sudo", r.name) {
			r.variable(name, value)
			r.operands--
		} else {
			r.run(append([]string{word}, r.take()...), r.stdin)
		}
		return
	case shellLine:
		r.script(posix, strings.Join(append([]string{word}, r.take()...), " "), nil)
		return
	case inlineCode:
		r.code(r.name, r.lang, word)
	}
	isOption := !r.optionsEnded && len(r.found) == found && r.option(word, r.name, r.abuse)
	if r.operands == 1 && r.enterSubcommand(word) {
		return
	}
	if r.operands == 1 && hasMark(word) && r.operand == data && len(r.subcommands) > 0 {
		r.program = &program{abuse: r.abuse, longNames: true} // nothing is known of its options
	}
	switch {
	case meaning == scriptFile && word == "-":
		r.take()
	case meaning == scriptFile:
		r.hasCode = true
		if !isOption {
			r.scriptPath(r.name, word)
		}
		r.scriptArguments(word, r.take())
	case meaning == image && r.launch:
		r.choosesProgram(word)
		r.take()
	case r.operands == r.lastOperand || r.operand == scriptFile:
		r.take()
	}
}

func (r *reader) enterSubcommand(word string) bool {
	if hasMark(word) {
		return false // it may be any subcommand, so the program's own abuse holds
	}
	i := slices.IndexFunc(r.subcommands, func(p program) bool { return listed(p.names, word) || p.names == "*" })
	if i < 0 {
		return false
	}
	r.program, r.operands = &r.subcommands[i], 0
	if r.style == harmless {
		r.take()
	}
	return true
}

func (r *reader) readOption(word string) {
	r.option(word, r.name, r.abuse)
	if r.longNames || word[1] == '-' {
		name, value, attached := strings.Cut(word, "=")
		switch {
		case attached:
			r.value(name, value)
		case letters.Has(name[1]) && hasMark(name): // -p8080
			r.value(name[:2], name[2:])
		case r.takesValue(name):
			r.nextValue(name)
		}
		return
	}
	for i := 1; i < len(word) && charset.Alnum.Has(word[i]); i++ {
		name, rest := "-"+word[i:i+1], word[i+1:]
		switch {
		case !r.takesValue(name):
			continue
		case rest == "":
			r.nextValue(name)
		case !r.knowsValue(name) && charset.Of(rest).Without(letters) == charset.Set{} && !hasMark(rest):
			continue // an unknown letter among letters is more likely a flag
		default:
			r.value(name, rest)
		}
		return
	}
}

func (p *program) knowsValue(name string) bool {
	for _, list := range [...]string{p.values, p.commands, p.scripts, p.loads, p.settings, p.inline, p.files, p.modules} {
		if listed(list, name) {
			return true
		}
	}
	return false
}

func (p *program) takesValue(name string) bool {
	if p.knowsValue(name) {
		return true
	}
	return p.values == "" && !listed(p.flags, name) && !strings.HasPrefix(name, "--no-")
}

func (r *reader) nextValue(name string) {
	if len(r.args) == 0 || !r.knowsValue(name) && strings.HasPrefix(r.args[0], "-") {
		return
	}
	value := r.args[0]
	r.args = r.args[1:]
	r.value(name, value)
}

// value judges the value of the option name.
func (r *reader) value(name, value string) {
	switch {
	case listed(r.inline, name):
		r.hasCode = true
		r.code(r.name, r.lang, value)
		if r.inlineEnds {
			r.take()
		}
	case listed(r.modules, name):
		r.hasCode = true
		if strings.HasSuffix(value, ".jar") {
			r.scriptPath(r.name, value)
			r.scriptArguments(value, r.take())
		} else {
			r.run(append([]string{value}, r.take()...), r.stdin)
		}
	case listed(r.scripts, name):
		r.script(posix, value, nil)
	case listed(r.commands, name):
		r.command(name, value)
	case listed(r.files, name):
		r.hasCode = true
		r.chooses(name, value)
	case listed(r.loads, name):
		r.chooses(name, value)
	case listed(r.settings, name):
		r.setting(name, value)
	}
}

// chooses reports input with which the value of a dangerous option begins.
func (r *reader) chooses(name, value string) {
	if s, ok := r.leading(value); ok {
		r.report(Option, s, r.name, name, "as the value of "+name+", which can run code")
	}
}

// command judges a command that the program runs because of an option. What it finds is that option's abuse.
func (r *reader) command(name, value string) {
	if !hasMark(value) {
		return
	}
	start, saw, first := len(r.found), r.sawScript, r.firstScript
	r.script(posix, value, nil)
	r.sawScript, r.firstScript = saw, first
	for i := start; i < len(r.found); i++ {
		if in := &r.found[i]; in.Kind != Option {
			*in = Injection{Option, in.Hole, r.name, name, "in the command that " + name + " runs"}
		}
	}
}

func (r *reader) setting(option, text string) {
	name, value := text, ""
	if i := strings.IndexAny(text, "= "); i >= 0 {
		name, value = text[:i], text[i+1:]
	}
	r.chooses(option, name)
	for part := range strings.FieldsSeq(r.riskySettings) {
		if strings.Contains(strings.ToLower(name), part) {
			r.command(option, value)
			return
		}
	}
}
