package argv

import (
	_ "embed"
	"strings"
	"sync"
)

// A program says how one program, or one subcommand, reads its arguments.
// Lists of names are separated by white space.
type program struct {
	names string
	// abuse is an option that runs code or writes files.
	abuse string

	// values adds to the options that take the next word, as values.txt has them from the program's help.
	// So do the lists of meanings further down. Any other option takes no value.
	values string
	// attached lists the options whose value is optional, and so never the next word.
	attached string
	// inherits is true where the program's own options are also read after a subcommand.
	inherits bool
	// guesses is true where the options can't be listed. Any but those in flags is then taken to have a value.
	guesses bool
	flags   string
	// longNames is true where -abc is one option rather than three.
	longNames bool
	// noEnd is true where "--" does not end the options.
	noEnd bool
	// lastOperand is the number of the operand after which no option is read, if there is one.
	lastOperand int
	// stop is the word that keeps an operand from being read as an option, where that is not "--".
	// It is none where there is no such word. pattern is the option that can give the first operand instead.
	stop, pattern string

	// commands lists the options whose value is run as a command.
	commands string
	// scripts lists the options that exist to hand a line to a shell.
	scripts string
	// loads lists the options whose value names code, or a file that can name some.
	loads string
	// writes lists the options that make a program which only reads overwrite a file.
	writes string
	// settings lists the options whose value is NAME=VALUE. riskySettings holds parts of the
	// names, in lower case, that run code.
	settings, riskySettings string
	// inline lists the options whose value is code in lang, and files those that name a file of it.
	inline, files string
	lang          Language
	// expands lists the options whose value is in lang too, but is not what the program is there to run.
	expands string
	// inlineEnds is true where no option is read after inline code.
	inlineEnds bool
	// modules lists the options whose value is the program that gets the remaining words.
	modules string

	// operand is the meaning of the operand that follows the first skip ones.
	operand meaning
	skip    int
	// unless lists the options after which operands and standard input are data.
	unless string
	// runsStdin is true where standard input is run if no code was given: as lang, or else by a shell.
	runsStdin bool
	// shell is the one that runs its lines.
	shell Shell
	// remote is true where its lines and programs run on another host, a device or a container.
	remote bool

	// subcommands are chosen by the first operand. Others are read like the program itself.
	subcommands []program

	style style
}

// A meaning is what an operand is.
type meaning int

const (
	data        meaning = iota
	scriptFile          // a file for an interpreter
	inlineCode          // code, unless an option gave some
	statements          // code, like each following operand
	assignments         // code or an option, like each following operand
	packages            // something to install, like each following operand
	settingName         // a setting, of which the next operand is the value
	subprocess          // a program, followed by its arguments
	shellLine           // with the following words, a line for a shell
	lineOrWords         // a line for a shell if it is the last word, and otherwise a subprocess
	keys                // with the following words, what is typed into a terminal
	image               // a container image, followed by the arguments of its entry point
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
	perlStyle
	xargsStyle
	tmuxStyle
	screenStyle
	// With -u, runuser's operands are a subprocess.
	runuserStyle
	// jq's --arg and its kin take two words.
	jqStyle
	// An operand of vim that begins with + is a command.
	vimStyle
	// optionsFirst reads no option after an operand.
	optionsFirst
	// optionsAnywhere reads options up to "--", even among the words of a subprocess.
	optionsAnywhere
)

// none is the stop of a program that has no word to end its options.
const none = " "

// commonFlags take no value in nearly every program that has them.
const commonFlags = `--verbose --quiet --silent --debug --force --yes --all --recursive --dry-run --json --help --overwrite`

var otherProgram = &program{longNames: true, guesses: true, stop: none}

var byName = sync.OnceValue(func() map[string]*program {
	all := map[string]*program{}
	for _, table := range [][]program{interpreters, wrappers, terminals, packageTools, remoteTools, networkTools, fileTools, gitTools} {
		for i := range table {
			for name := range strings.FieldsSeq(table[i].names) {
				all[name] = &table[i]
			}
		}
	}
	return all
})

//go:embed values.txt
var valuesText string

// A listing is what the help of one program or subcommand says.
type listing struct {
	// values holds the options that take the next word.
	values         string
	hasSubcommands bool
}

// listings has an entry for each command in values.txt, such as "docker container run".
var listings = sync.OnceValue(func() map[string]listing { return parseListings(valuesText) })

func parseListings(text string) map[string]listing {
	all := make(map[string]listing, 1024)
	for line := range strings.Lines(text) {
		commands, values, ok := strings.Cut(line, ":")
		if !ok || line[0] == '#' {
			continue
		}
		for command := range strings.SplitSeq(commands, ", ") {
			all[command] = listing{values, all[command].hasSubcommands}
			if i := strings.LastIndexByte(command, ' '); i >= 0 {
				all[command[:i]] = listing{all[command[:i]].values, true}
			}
		}
	}
	return all
}

// named returns p under other names.
func named(names string, p program) program {
	p.names = names
	return p
}

// lookup returns the base name of the program at path, if it is known, and its entry, if it has one.
// A version at the end of a name, as in python3.12, is ignored.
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
	if p := byName()[key]; p != nil {
		return key, p
	}
	if p := byName()[strings.TrimRight(key, "0123456789.")]; p != nil {
		return key, p
	}
	return name, nil
}

// listed reports whether name is one of the words of list.
func listed(list, name string) bool {
	if name == "" || len(list) < len(name) || strings.ContainsAny(name, " \t\n") {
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
