package argv

import (
	"slices"
	"strings"
)

// findActions reads the commands of find's -exec and its kin, and returns the other arguments.
func (c context) findActions(args []arg) (others []arg) {
	c.stdin = ""
	for len(args) > 0 {
		if !listed("-exec -execdir -ok -okdir", args[0].text) {
			others, args = append(others, args[0]), args[1:]
			continue
		}
		end := slices.IndexFunc(args, func(word arg) bool { return word.text == ";" || word.text == "+" })
		if end < 0 {
			end = len(args)
		}
		c.start(args[1:end])
		args = after(args, end+1)
	}
	return others
}

// readBundledLetters reads tar's first word where that has no dash: each letter that needs a value takes the next free word.
func (r *reader) readBundledLetters() {
	if len(r.args) == 0 || strings.HasPrefix(r.args[0].text, "-") {
		return
	}
	letters := r.args[0].text
	r.add(arg{"-" + letters, r.args[0].at}, Use{Role: Open, Option: r.abuse})
	r.args = r.args[1:]
	for _, letter := range letters {
		if name := "-" + string(letter); r.takesValue(name) {
			r.nextValue(name)
		}
	}
}

// withStdinAsArguments returns the command that xargs starts, given the text that it replaces, if any.
func (r *reader) withStdinAsArguments(command []arg) []arg {
	input := strings.TrimSpace(r.stdin)
	r.stdin = ""
	if input == "" {
		return command
	}
	if r.replaces == "" {
		return append(command, arg{input, Stdin})
	}
	for i, word := range command[1:] {
		if strings.Count(word.text, r.replaces)*len(input) <= maxReplacedBytes && strings.Contains(word.text, r.replaces) {
			command[i+1] = arg{strings.ReplaceAll(word.text, r.replaces, input), Stdin}
		} else if strings.Contains(word.text, r.replaces) {
			r.add(arg{input, Stdin}, Use{Role: Unread})
		}
	}
	return command
}

const maxReplacedBytes = 64 << 10

// tmuxArguments reads each of the commands that ";" separates.
func (c context) tmuxArguments(p *program, args []arg) {
	c.stdin = ""
	for len(args) > 0 {
		end := slices.IndexFunc(args, func(word arg) bool { return word.text == ";" })
		if end < 0 {
			end = len(args)
		}
		c.reader(p, args[:end]).read()
		args = after(args, end+1)
	}
}

// screenArguments reads what follows -X as a command for a running session.
func (c context) screenArguments(p *program, args []arg) {
	c.stdin = ""
	x := slices.IndexFunc(args, func(word arg) bool { return word.text == "-X" })
	if x < 0 {
		c.reader(p, args).read()
		return
	}
	session := *p
	session.operand = data // the name after -r or -x
	c.reader(&session, args[:x]).read()
	session.subcommands = screenCommands
	c.reader(&session, args[x+1:]).read()
}

var keyNames = map[string]string{"enter": "\n", "c-m": "\n", "c-j": "\n", "kpenter": "\n", "c-c": "\n", "c-u": "\n", "space": " ", "tab": " "}

// typed returns the text that keys, of which there is at least one, put into a terminal.
func typed(keys []arg) arg {
	var text strings.Builder
	for _, key := range keys {
		if char, ok := keyNames[strings.ToLower(key.text)]; ok {
			text.WriteString(char)
		} else {
			text.WriteString(key.text)
		}
	}
	return arg{strings.ReplaceAll(text.String(), "\r", "\n"), keys[0].at}
}
