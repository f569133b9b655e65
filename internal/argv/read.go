package argv

import (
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
	// via is the program that has carried this one to another host, a device or a container.
	via string
	// tentative is true while a word of an unknown program is being tried as an interpreter.
	tentative bool
}

// add records that the program makes this use of a.
func (c context) add(a arg, use Use) {
	use.Text, use.Word, use.Program, use.Depth, use.Via = a.text, a.at, c.name, c.depth, c.via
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
	case posixShell:
		c.shellArguments(args)
	case cmdShell:
		c.cmdArguments(args)
	case powerShellStyle:
		c.powerShellArguments(args)
	case findStyle:
		c.reader(p, c.findActions(args)).read()
	case tarStyle:
		r := c.reader(p, args)
		r.readBundledLetters()
		r.read()
	case tmuxStyle:
		c.tmuxArguments(p, args)
	case screenStyle:
		c.screenArguments(p, args)
	default:
		c.reader(p, args).read()
	}
}

// script reads the path of a script and its arguments, which are those of any other program.
func (c context) script(path arg, args []arg) {
	c.add(path, Use{Role: Script})
	c.name, c.stdin = Name(path.text), ""
	c.reader(otherProgram, args).read()
}

// namesStdin reports whether an interpreter that is given this script reads its standard input.
func namesStdin(script string) bool { return listed("- /dev/stdin /dev/fd/0", script) }

// wrapped reads args as the start of a shell or an interpreter with inline code, and reports whether they are one.
// A program that is given "sh -c LINE" nearly always runs it, so this stands in for the wrappers that have no table.
func (c context) wrapped(args []arg) bool {
	if c.tentative || len(args) < 3 || !strings.HasPrefix(args[1].text, "-") && !strings.HasPrefix(args[1].text, "/") {
		return false
	}
	if _, p := lookup(args[0].text); p == nil || !p.isShell() && (p.inline == "" || p.operand != scriptFile) {
		return false
	}
	from := len(*c.uses)
	c.tentative = true
	c.start(args)
	for _, use := range (*c.uses)[from:] {
		if use.Option != "" && (use.Role == Line || use.Role == Code || use.Role == Encoded) {
			return true
		}
	}
	*c.uses = (*c.uses)[:from]
	return false
}

func (p *program) isShell() bool {
	return p.style == posixShell || p.style == cmdShell || p.style == powerShellStyle
}
