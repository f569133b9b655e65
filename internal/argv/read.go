package argv

import (
	"slices"
	"strings"
)

// maxDepth bounds the programs that start one another.
const maxDepth = 32

// An arg is a word, or the end of one, with that word's index.
type arg struct {
	text string
	at   int
}

func texts(args []arg) []string {
	all := make([]string, len(args))
	for i, a := range args {
		all[i] = a.text
	}
	return all
}

// joined returns args, of which there is at least one, as one line.
func joined(args []arg) arg { return arg{strings.Join(texts(args), " "), args[0].at} }

func after(args []arg, n int) []arg { return args[min(n, len(args)):] }

// A context is one program that is being started.
type context struct {
	uses  *[]Use
	name  string
	stdin string
	depth int
}

// add records that the program makes this use of a.
func (c context) add(a arg, use Use) {
	use.Text, use.Word, use.Program, use.Depth = a.text, a.at, c.name, c.depth
	if use.Role == Line && a.at != Stdin {
		use.Stdin = c.stdin
	}
	*c.uses = append(*c.uses, use)
}

// addStdin is add for the standard input, if there is any.
func (c context) addStdin(use Use) {
	if c.stdin != "" {
		c.add(arg{c.stdin, Stdin}, use)
	}
}

// start reads the start of args[0] with the others as its arguments.
func (c context) start(args []arg) {
	if len(args) == 0 {
		return
	}
	if c.depth >= maxDepth {
		c.add(joined(args), Use{Role: Unread})
		return
	}
	var p *program
	c.name, p = lookup(args[0].text)
	c.add(args[0], Use{Role: Program, Known: p != nil})
	c.depth++
	args = args[1:]
	if c.name == "" {
		c.name, p = presumedShell(args)
	}
	if p == nil {
		p = otherProgram
	}
	switch p.style {
	case harmless:
		return
	case posixShell:
		c.shellArguments(args)
		return
	case cmdShell:
		c.cmdArguments(args)
		return
	case powerShellStyle:
		c.powerShellArguments(args)
		return
	case findStyle:
		args = c.findActions(args)
	case tarStyle:
		if len(args) > 0 && !strings.HasPrefix(args[0].text, "-") && !HasMark(args[0].text) {
			args = append([]arg{{"-" + args[0].text, args[0].at}}, args[1:]...)
		}
	}
	(&reader{context: c, program: p, args: args}).read()
}

// script reads the path of a script and its arguments, which are those of any other program.
func (c context) script(path arg, args []arg) {
	c.add(path, Use{Role: Script})
	c.name, c.stdin = Name(path.text), ""
	(&reader{context: c, program: otherProgram, args: args}).read()
}

// A reader goes through the arguments of one program.
type reader struct {
	context
	*program
	args []arg

	operands     int
	optionsEnded bool
	hasCode      bool
}

func (r *reader) read() {
	for len(r.args) > 0 {
		word := r.args[0]
		r.args = r.args[1:]
		switch {
		case word.text == "" && r.operand == inlineCode: // the empty suffix of BSD's sed -i ''
		case r.optionsEnded || len(word.text) < 2 || word.text[0] != '-':
			r.readOperand(word)
		case word.text == "--" || word.text == "--end-of-options":
			r.optionsEnded = !r.noEnd
		default:
			r.readOption(word)
		}
	}
	if r.operand == scriptFile && r.lang != "" && !r.hasCode {
		r.addStdin(Use{Role: Code, Language: r.lang})
	}
}

// take returns the remaining words, which then belong to the caller.
func (r *reader) take() []arg {
	rest := r.args
	r.args = nil
	return rest
}

// takeFrom returns word and the remaining words.
func (r *reader) takeFrom(word arg) []arg { return append([]arg{word}, r.take()...) }

func (r *reader) readOperand(word arg) {
	r.operands++
	meaning := data
	if r.operands == r.skip+1 && !r.hasCode {
		meaning = r.operand
	}
	switch meaning {
	case subprocess:
		if strings.Contains(word.text, "=") && listed("env sudo", r.name) {
			r.add(word, Use{Role: Variable})
			r.operands--
		} else {
			r.start(r.takeFrom(word))
		}
		return
	case shellLine:
		r.add(joined(r.takeFrom(word)), Use{Role: Line})
		return
	case inlineCode:
		r.add(word, Use{Role: Code, Language: r.lang})
	}
	if !r.optionsEnded {
		r.add(word, Use{Role: Open, Option: r.abuse, table: r.program, operand: r.operands})
	}
	if r.operands == 1 && r.enterSubcommand(word) {
		return
	}
	switch {
	case meaning == scriptFile && word.text == "-":
		r.take()
	case meaning == scriptFile:
		r.hasCode = true
		r.script(word, r.take())
	case meaning == image:
		r.add(word, Use{Role: Image})
		r.take()
	case r.operands == r.lastOperand || r.operand == scriptFile:
		r.take()
	}
}

func (r *reader) enterSubcommand(word arg) bool {
	if HasMark(word.text) {
		if r.operand == data && len(r.subcommands) > 0 {
			r.add(word, Use{Role: Subcommand})
			r.program = &program{abuse: r.abuse, longNames: true, stop: none} // it may be any, so the program's own abuse holds
		}
		return false
	}
	i := slices.IndexFunc(r.subcommands, func(p program) bool { return listed(p.names, word.text) || p.names == "*" })
	if i < 0 {
		return false
	}
	r.program, r.operands = &r.subcommands[i], 0
	if r.style == harmless {
		r.take()
	}
	return true
}

func isLetter(c byte) bool { return 'a' <= c|0x20 && c|0x20 <= 'z' }
func isDigit(c byte) bool  { return '0' <= c && c <= '9' }

func (r *reader) readOption(word arg) {
	text, open := word.text, Use{Role: Open, Option: r.abuse}
	if r.longNames || text[1] == '-' {
		name, value, attached := strings.Cut(text, "=")
		r.add(arg{name, word.at}, open)
		switch {
		case attached:
			r.value(name, arg{value, word.at})
		case isLetter(name[1]) && HasMark(name): // -p8080
			r.value(name[:2], arg{name[2:], word.at})
		case r.takesValue(name):
			r.nextValue(name)
		}
		return
	}
	for i := 1; i < len(text) && (isLetter(text[i]) || isDigit(text[i])); i++ {
		name, rest := "-"+text[i:i+1], text[i+1:]
		switch {
		case !r.takesValue(name):
			continue
		case rest == "":
			r.nextValue(name)
		case !r.knowsValue(name) && !strings.ContainsFunc(rest, func(c rune) bool { return c > 127 || !isLetter(byte(c)) }):
			continue // an unknown letter among letters is more likely a flag
		default:
			if !r.knowsValue(name) {
				r.add(word, open)
			}
			r.value(name, arg{rest, word.at})
		}
		return
	}
	r.add(word, open)
}

func (r *reader) nextValue(name string) {
	known := r.knowsValue(name)
	if len(r.args) == 0 || !known && strings.HasPrefix(r.args[0].text, "-") {
		return
	}
	value := r.args[0]
	r.args = r.args[1:]
	if !known {
		r.add(value, Use{Role: Open, Option: r.abuse, Guessed: true})
	}
	r.value(name, value)
}

// value reads the value of the option name.
func (r *reader) value(name string, value arg) {
	switch {
	case listed(r.inline, name):
		r.hasCode = true
		r.add(value, Use{Role: Code, Option: name, Language: r.lang})
		if r.inlineEnds {
			r.take()
		}
	case listed(r.modules, name):
		r.hasCode = true
		if strings.HasSuffix(value.text, ".jar") {
			r.script(value, r.take())
		} else {
			r.start(r.takeFrom(value))
		}
	case listed(r.scripts, name):
		r.add(value, Use{Role: Line, Option: name})
	case listed(r.commands, name):
		r.add(value, Use{Role: Command, Option: name})
	case listed(r.files, name):
		r.hasCode = true
		r.add(value, Use{Role: Load, Option: name})
	case listed(r.loads, name):
		r.add(value, Use{Role: Load, Option: name})
	case listed(r.settings, name):
		key, text := value, value
		text.text = ""
		if i := strings.IndexAny(value.text, "= "); i >= 0 {
			key.text, text.text = value.text[:i], value.text[i+1:]
		}
		r.setting(name, key, text)
	}
}

// setting reads one entry of the program's configuration.
func (r *reader) setting(option string, key, value arg) {
	r.add(key, Use{Role: Load, Option: option})
	for part := range strings.FieldsSeq(r.riskySettings) {
		if strings.Contains(strings.ToLower(key.text), part) {
			r.add(value, Use{Role: Command, Option: option})
			return
		}
	}
}
