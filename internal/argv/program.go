package argv

import "strings"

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
	lang          Language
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

	// stop is the word that keeps an operand from being read as an option, where that is not "--".
	// It is none where there is no such word. pattern is the option that can give the first operand instead.
	stop, pattern string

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
	if HasMark(name) {
		return "", nil
	}
	if strings.HasPrefix(path, "@") && !HasMark(path) { // a scoped package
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

// listed reports whether name is one of the words of list.
func listed(list, name string) bool {
	if name == "" || strings.ContainsAny(name, " \t\n") {
		return false
	}
	for from := 0; ; {
		i := strings.Index(list[from:], name)
		if i < 0 {
			return false
		}
		start, end := from+i, from+i+len(name)
		if (start == 0 || list[start-1] <= ' ') && (end == len(list) || list[end] <= ' ') {
			return true
		}
		from = end
	}
}
