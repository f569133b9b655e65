package argv

import (
	"cmp"
	"slices"
	"strings"
)

// maxTries bounds the words of one unknown program that are tried as an interpreter.
const maxTries = 16

// A reader goes through the arguments of one program that has options and operands in the usual way.
type reader struct {
	context
	*program
	args []arg

	// command is the key of listing, such as "docker run".
	command string
	listing listing
	// inherited holds the options that take a value in every subcommand, and root their meanings.
	inherited string
	root      *program
	// guessing is true where nothing says which options take a value.
	guessing bool

	operands, tries int
	optionsEnded    bool
	// hasCode is true once the program has been given something to run, or another job.
	hasCode bool
	// opensFiles is true after Perl's -n or -p, replaces is the value of xargs's -I, and entryPoint that of docker's.
	opensFiles bool
	replaces   string
	entryPoint []arg
}

func (c context) reader(p *program, args []arg) *reader {
	r := &reader{context: c, program: p, args: args, guessing: p.guesses}
	if p == otherProgram {
		return r
	}
	r.command = c.name
	if _, ok := listings()[r.command]; !ok {
		r.command, _, _ = strings.Cut(p.names, " ") // podman is read like docker
	}
	if r.listing = listings()[r.command]; p.inherits {
		r.inherited, r.root = r.listing.values, p
	}
	return r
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
			if r.style == optionsAnywhere && r.operand == data {
				r.readContainerArguments()
			} else if r.style == optionsAnywhere {
				r.operands = r.skip
			}
		default:
			r.readOption(word)
		}
	}
	switch {
	case r.hasCode:
	case r.lang != "" && (r.runsStdin || r.operand == scriptFile):
		r.addStdin(Use{Role: Code, Language: r.lang})
	case r.runsStdin:
		r.there().addStdin(Use{Role: Line, Shell: r.shell})
	}
}

// there returns the context of the lines and programs that this one runs.
func (r *reader) there() context {
	c := r.context
	if r.remote {
		c.via = cmp.Or(c.via, c.name)
	}
	return c
}

// take returns the remaining words, which then belong to the caller.
func (r *reader) take() []arg {
	rest := r.args
	r.args = nil
	return rest
}

// takeFrom returns word and the remaining words.
func (r *reader) takeFrom(word arg) []arg { return append([]arg{word}, r.take()...) }

// meaning returns that of the current operand.
func (r *reader) meaning(word arg) meaning {
	repeats := r.operand == statements || r.operand == assignments || r.operand == packages
	switch {
	case r.hasCode && r.operand != statements, r.operands <= r.skip, r.operands > r.skip+1 && !repeats:
		return data
	case r.style == optionsAnywhere && !r.optionsEnded && !HasTable(word.text):
		return data
	case r.operand == lineOrWords && len(r.args) > 0:
		return subprocess
	}
	return r.operand
}

// open records that word stands where an option could.
func (r *reader) open(word arg) {
	if !r.optionsEnded {
		r.add(word, Use{Role: Open, Option: r.abuse, table: r.program, operand: r.operands})
	}
}

func (r *reader) readOperand(word arg) {
	r.operands++
	if r.operands == 1 && r.enterSubcommand(word) || r.tryWrapped(word) {
		return
	}
	switch r.meaning(word) {
	case subprocess:
		r.readSubprocess(word)
	case shellLine, lineOrWords:
		r.hasCode = true
		r.there().add(joined(r.takeFrom(word)), Use{Role: Line, Shell: r.shell})
		if r.remote && r.abuse != "" { // the option is the worse for this host
			r.open(word)
		}
	case keys:
		r.add(typed(r.takeFrom(word)), Use{Role: Line, Typed: true})
	case inlineCode, statements:
		r.hasCode = true
		r.add(word, Use{Role: Code, Language: r.lang})
		r.open(word)
	case assignments:
		r.open(word)
		r.add(word, Use{Role: Code, Language: r.lang})
	case packages:
		r.open(word)
		r.add(word, Use{Role: Package})
	case settingName:
		if r.open(word); len(r.args) > 0 {
			r.setting(r.command, word, r.args[0])
		}
	case scriptFile:
		r.open(word)
		if rest := r.take(); !namesStdin(word.text) {
			r.hasCode = true
			r.script(word, rest)
		}
	case image:
		r.open(word)
		r.add(word, Use{Role: Image})
		r.readContainerArguments()
	default:
		if r.style == vimStyle && !r.optionsEnded {
			r.add(word, Use{Role: Code, Language: VimOperand})
		}
		if r.open(word); r.opensFiles {
			for _, file := range r.takeFrom(word) {
				r.add(file, Use{Role: Code, Language: PerlFile})
			}
		}
		if r.operand == scriptFile {
			r.take()
		}
		r.optionsEnded = r.optionsEnded || r.style == optionsFirst
	}
	if r.lastOperand > 0 && r.operands == r.lastOperand {
		r.take()
	}
}

func (r *reader) readSubprocess(word arg) {
	if strings.Contains(word.text, "=") && listed("env sudo cross-env", r.name) {
		r.add(word, Use{Role: Variable})
		r.operands--
		return
	}
	r.hasCode = true
	command := r.takeFrom(word)
	if r.style == xargsStyle {
		command = r.withStdinAsArguments(command)
	}
	r.there().start(command)
}

// readContainerArguments reads what follows an image. Whether that is a program or only arguments is up to the image.
func (r *reader) readContainerArguments() {
	if rest := r.take(); r.entryPoint != nil {
		r.there().start(slices.Concat(r.entryPoint, rest))
	} else if len(rest) > 0 && HasTable(rest[0].text) {
		r.there().start(rest)
	}
}

// tryWrapped reports whether word and the rest were read as the start of an interpreter by an unknown program.
func (r *reader) tryWrapped(word arg) bool {
	if !r.guessing || r.operand != data || r.tries >= maxTries || !HasTable(word.text) {
		return false
	}
	r.tries++
	if !r.there().wrapped(append([]arg{word}, r.args...)) {
		return false
	}
	r.take()
	return true
}

func (r *reader) enterSubcommand(word arg) bool {
	if len(r.subcommands) == 0 && !r.listing.hasSubcommands {
		return false
	}
	command := r.command + " " + word.text
	listing, isListed := listings()[command]
	i := slices.IndexFunc(r.subcommands, func(p program) bool { return listed(p.names, word.text) })
	if i >= 0 && !isListed { // an alias
		first, _, _ := strings.Cut(r.subcommands[i].names, " ")
		listing = listings()[r.command+" "+first]
	}
	switch {
	case i >= 0:
		r.program, r.guessing = &r.subcommands[i], r.subcommands[i].guesses
	case r.operand != data:
		return false
	case HasMark(word.text): // it may be any, so the program's own abuse holds
		r.open(word)
		r.add(word, Use{Role: Subcommand})
		r.program, r.guessing = &program{abuse: r.abuse, longNames: true, stop: none, flags: none}, true
	case isListed || r.listing.hasSubcommands:
		r.guessing = !isListed // a plug-in, or newer than the table
		if !r.inherits {
			r.program = &program{stop: none}
		} else {
			own := *r.program
			own.subcommands = nil
			r.program = &own
		}
	default:
		return false
	}
	r.command, r.listing, r.operands = command, listing, 0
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
		r.hasCode = r.hasCode || listed(r.unless, name)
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
		r.hasCode = r.hasCode || listed(r.unless, name)
		r.opensFiles = r.opensFiles || r.style == perlStyle && listed("-n -p -a -F", name)
		switch {
		case listed(r.attached, name):
			if rest != "" {
				r.value(name, arg{rest, word.at})
			}
		case !r.takesValue(name):
			continue
		case rest == "":
			r.nextValue(name)
		case r.knowsValue(name):
			r.value(name, arg{rest, word.at})
		case strings.ContainsFunc(rest, func(c rune) bool { return c > 127 || !isLetter(byte(c)) }):
			r.add(word, open)
		default:
			continue // an unknown letter among letters is more likely a flag
		}
		return
	}
	r.add(word, open)
}

func (p *program) describes(name string) bool {
	for _, list := range [...]string{p.commands, p.scripts, p.loads, p.writes, p.settings, p.inline, p.expands, p.files, p.modules} {
		if listed(list, name) {
			return true
		}
	}
	return false
}

func (r *reader) knowsValue(name string) bool {
	return listed(r.listing.values, name) || listed(r.values, name) || r.describes(name) ||
		r.root != nil && (listed(r.inherited, name) || listed(r.root.values, name) || r.root.describes(name))
}

func (r *reader) takesValue(name string) bool {
	switch {
	case listed(r.attached, name) || r.root != nil && listed(r.root.attached, name):
		return false
	case r.knowsValue(name):
		return true
	}
	return r.guessing && !listed(cmp.Or(r.flags, commonFlags), name) && !strings.HasPrefix(name, "--no-")
}

func (r *reader) nextValue(name string) {
	known := r.knowsValue(name)
	if len(r.args) == 0 || !known && strings.HasPrefix(r.args[0].text, "-") {
		return
	}
	value := r.args[0]
	if listed(r.inline, name) && listed(r.inline, value.text) { // node -p -e CODE
		return
	}
	r.args = r.args[1:]
	if !known {
		if _, p := lookup(value.text); p != nil && p.isShell() && r.tryWrapped(value) {
			return
		}
		r.add(value, Use{Role: Open, Option: r.abuse, Guessed: true})
	}
	r.value(name, value)
}

// value reads the value of the option name.
func (r *reader) value(name string, value arg) {
	p := r.program
	if r.root != nil && !p.describes(name) {
		p = r.root
	}
	switch {
	case r.style == xargsStyle && listed("-I -J --replace", name):
		r.replaces = value.text
	case r.style == runuserStyle && listed("-u --user", name):
		asUser := *r.program
		asUser.operand, r.program = subprocess, &asUser
	case r.style == jqStyle && listed(jqPairs, name):
		r.args = after(r.args, 1)
	case r.operand == image && name == "--entrypoint":
		r.entryPoint = []arg{value}
		r.add(value, Use{Role: Load, Option: name})
	case listed(p.inline, name):
		r.hasCode = true
		r.add(value, Use{Role: Code, Option: name, Language: p.lang})
		if p.inlineEnds {
			r.take()
		}
	case listed(p.expands, name):
		r.add(value, Use{Role: Code, Option: name, Language: p.lang})
	case listed(p.modules, name):
		r.hasCode = true
		if strings.HasSuffix(value.text, ".jar") {
			r.script(value, r.take())
		} else {
			r.start(r.takeFrom(value))
		}
	case listed(p.scripts, name):
		r.hasCode = true
		r.there().add(value, Use{Role: Line, Option: name})
	case listed(p.commands, name):
		r.add(value, Use{Role: Command, Option: name})
	case listed(p.files, name):
		r.hasCode = true
		r.add(value, Use{Role: Load, Option: name})
	case listed(p.loads, name):
		r.add(value, Use{Role: Load, Option: name})
	case listed(p.writes, name):
		r.add(value, Use{Role: Overwritten, Option: name})
	case listed(p.settings, name):
		key, text := value, arg{"", value.at}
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
