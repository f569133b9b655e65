package command

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/mcp-shellguard/shellguard/internal/argv"
	"github.com/mcp-shellguard/shellguard/internal/audit/charset"
)

// Judge returns the input holes of inv that can become more than data, at most once for each
// hole and kind. A hole that is shell syntax is reported as nothing else.
func Judge(inv Invocation) []Injection { return judged(inv).results() }

func judged(inv Invocation) *judge {
	j := newJudge()
	j.launch = inv.Launch
	words := j.encodeArgv(inv.Argv)
	for _, v := range inv.Env {
		j.variable(j.encode(v.Name), j.encode(v.Value))
	}
	stdin := j.encode(inv.Stdin)
	if j.file = inv.File; j.file != nil {
		j.content = j.encode(j.file.Content)
	}
	if !slices.ContainsFunc(j.slots, func(s slot) bool { return s.live }) {
		return j
	}
	j.start(inv, words, stdin)
	if inv.Launch {
		j.freeArguments(inv.Argv)
	}
	if inv.Guarded && len(inv.Argv) > 0 {
		interprets, name := new(Memo).ReadsScript(Invocation{Argv: inv.Argv[:1]}), argv.Name(words[0])
		j.found = slices.DeleteFunc(j.found, func(in Injection) bool {
			return in.Kind != Shell && in.Kind != Code && in.Kind != Remote && (!interprets || in.Program != name)
		})
	}
	return j
}

// withDefaultProgram replaces a program that the operator chooses by one that another invocation
// names for the same arguments, where it would otherwise be taken for a shell.
func withDefaultProgram(inv Invocation, others []Invocation) Invocation {
	if inv.Shell || len(inv.Argv) < 3 || slices.ContainsFunc(inv.Argv[0].Text, func(p Part) bool { return p.Literal != "" || p.Hole != nil && p.Hole.Input }) {
		return inv
	}
	if _, isShell := ShellScript(inv.Argv); !isShell {
		return inv
	}
	for _, other := range others {
		if len(other.Argv) == len(inv.Argv) && !other.Shell && isLiteral(other.Argv[0].Text) && slices.Equal(other.Argv[1].Text, inv.Argv[1].Text) {
			// If another default is a shell, its own invocation says so.
			inv.Argv = slices.Concat(other.Argv[:1], inv.Argv[1:])
			break
		}
	}
	return inv
}

func isLiteral(text Text) bool {
	return len(text) > 0 && !slices.ContainsFunc(text, func(p Part) bool { return p.Hole != nil })
}

// start judges inv, of which words and stdin are the encoded parts.
func (j *judge) start(inv Invocation, words []string, stdin string) {
	judge := func() { j.run(words, stdin) }
	if inv.Shell {
		judge = func() { j.script(dialects[argv.ShellOf(inv.ShellProgram)], strings.Join(words, " "), nil, stdin) }
	}
	if inv.Remote {
		j.remotely("", judge)
	} else {
		judge()
	}
}

// remotely runs judge for what program starts somewhere else, where only running code counts.
func (j *judge) remotely(program string, judge func()) {
	start, saw, first, presumed := len(j.found), j.sawScript, j.firstScript, j.presumed
	judge()
	j.sawScript, j.firstScript, j.presumed = saw, first, presumed
	there := slices.DeleteFunc(j.found[start:], func(in Injection) bool { return in.Kind == Option || in.Kind == Env })
	for i := range there {
		there[i].Kind, there[i].Program = Remote, program
	}
	j.found = j.found[:start+len(there)]
}

// ShellScript returns the script if words hand one to a shell on this host, as sh -c, cmd /c
// and powershell -Command do, also behind wrappers such as sudo.
func ShellScript(words []Word) (Text, bool) {
	j := newJudge()
	j.run(j.encodeArgv(words), "")
	if !j.sawScript {
		return nil, false
	}
	return j.decode(j.firstScript), true
}

// A judge works on plain strings in which each hole is one private-use character, a mark,
// that indexes slots. So a shell parser and the strings package can work on text with holes.
type judge struct {
	slots    []slot
	found    []Injection
	presumed []*Hole
	paths    []Path
	// content is that of file, encoded.
	file    *File
	content string
	launch  bool

	// fuel is the number of bytes left to look at: scripts that repeat "$@" grow exponentially.
	fuel  int
	depth int

	// variables holds those that may have input, in the environment or in any of the shells.
	variables map[string][]string

	sawScript   bool
	firstScript string
}

// A slot is a hole at one place, after the shells that it has passed.
type slot struct {
	Hole
	origin *Hole
	// live is true for input that can be more than a number.
	live bool
}

const (
	firstMark = argv.FirstMark
	// opaque is the mark of unknown text that is no hole, such as the value of $HOME.
	opaque = string(rune(firstMark))

	maxDepth = 32
	// maxVariables bounds the values of one variable.
	maxVariables = 16
	maxBytes     = 4 << 20
)

var (
	numeric = charset.Digits.Union(charset.Of("-."))
	letters = charset.Alnum.Without(charset.Digits)
	blanks  = charset.Of(" \t")
)

func newJudge() *judge { return &judge{slots: make([]slot, 1, 8), fuel: maxBytes} }

// mark adds a slot and returns the character that stands for it.
func (j *judge) mark(s slot) string {
	r := rune(firstMark + len(j.slots))
	if r > utf8.MaxRune {
		return opaque
	}
	j.slots = append(j.slots, s)
	return string(r)
}

// input returns the live slot that r stands for.
func (j *judge) input(r rune) (slot, bool) {
	if !argv.IsMark(r) {
		return slot{}, false
	}
	s := j.slots[r-firstMark]
	return s, s.live
}

// leading returns the live slot with which word begins.
func (j *judge) leading(word string) (slot, bool) {
	r, _ := utf8.DecodeRuneInString(word)
	return j.input(r)
}

// inputs yields the offset and slot of each live mark in text.
func (j *judge) inputs(text string) func(func(int, slot) bool) {
	return func(yield func(int, slot) bool) {
		for i, r := range text {
			if s, ok := j.input(r); ok && !yield(i, s) {
				return
			}
		}
	}
}

func (j *judge) encode(text Text) string {
	var b strings.Builder
	for _, part := range text {
		if h := part.Hole; h != nil {
			b.WriteString(j.mark(slot{*h, h, h.Input && h.Chars.Without(numeric) != charset.Set{}}))
			continue
		}
		b.WriteString(argv.Literal(part.Literal))
	}
	return b.String()
}

// encodeArgv writes repeated input twice: an option can take the first as its value, but not the second.
func (j *judge) encodeArgv(words []Word) []string {
	encoded := make([]string, 0, len(words)+1)
	for _, w := range words {
		encoded = append(encoded, j.encode(w.Text))
		if w.Many && slices.ContainsFunc(w.Text, func(p Part) bool { return p.Hole != nil && p.Hole.Input }) {
			encoded = append(encoded, j.encode(w.Text))
		}
	}
	return encoded
}

func (j *judge) decode(s string) Text {
	text := Text{}
	for s != "" {
		i := strings.IndexFunc(s, argv.IsMark)
		if i < 0 {
			return append(text, Part{Literal: s})
		}
		if i > 0 {
			text = append(text, Part{Literal: s[:i]})
		}
		r, size := utf8.DecodeRuneInString(s[i:])
		hole := j.slots[r-firstMark].origin
		if hole == nil {
			hole = &Hole{Chars: charset.All}
		}
		text = append(text, Part{Hole: hole})
		s = s[i+size:]
	}
	return text
}

// remember keeps the value of a variable if it has input. A later assignment may be on another branch, so it clears nothing.
func (j *judge) remember(name, value string) {
	if !j.hasInput(value) {
		return
	}
	if j.variables == nil {
		j.variables = map[string][]string{}
	}
	if old := j.variables[name]; len(old) < maxVariables && !slices.Contains(old, value) {
		j.variables[name] = append(old, value)
	} else if len(old) == maxVariables {
		j.giveUp(value)
	}
}

func (j *judge) hasInput(text string) bool {
	for range j.inputs(text) {
		return true
	}
	return false
}

// enter reports whether there is room to look at size more bytes, one level deeper.
// If so, the caller must leave.
func (j *judge) enter(size int) bool {
	if j.fuel -= size + 1; j.fuel < 0 || j.depth >= maxDepth {
		return false
	}
	j.depth++
	return true
}

func (j *judge) leave() { j.depth-- }

// giveUp reports the input in text, because what was not looked at cannot be called safe.
func (j *judge) giveUp(text string) {
	for _, s := range j.inputs(text) {
		j.report(Option, s, "", "", "in a command too long or too deeply nested to follow")
	}
}

func (j *judge) report(kind Kind, s slot, program, abuse, reason string) {
	j.found = append(j.found, Injection{Kind: kind, Hole: s.origin, Program: program, Abuse: abuse, Reason: reason})
}

// freeArguments reports the arguments of a launch whose program could be anything, an interpreter included.
func (j *judge) freeArguments(words []Word) {
	if len(words) == 0 {
		return
	}
	program := j.encode(words[0].Text)
	if argv.HasTable(program) {
		return
	}
	name := argv.Name(program)
	_, chosen := j.leading(program)
	for i, w := range words[1:] {
		if s, ok := j.leading(j.encode(w.Text)); ok && (w.Many || chosen || name == "" && i == 0) {
			j.report(Launch, s, name, "", "as free arguments of the server's command")
		}
	}
}

func (j *judge) results() []Injection {
	type key struct {
		hole *Hole
		kind Kind
	}
	var out []Injection
	shell := map[*Hole]bool{}
	for _, in := range j.found {
		if in.Kind == Shell {
			shell[in.Hole] = true
		}
	}
	index := map[key]int{}
	for _, in := range j.found {
		if shell[in.Hole] && in.Kind != Shell {
			continue
		}
		if j.launch {
			if in.Kind == Option && in.Abuse == "" {
				continue // an argument of a fixed server does not choose what runs
			}
			in.Kind = Launch
		}
		k := key{in.Hole, in.Kind}
		if i, seen := index[k]; !seen {
			index[k] = len(out)
			out = append(out, in)
		} else if in.Kind == Option && out[i].Abuse == "" && in.Abuse != "" {
			out[i] = in
		}
	}
	return out
}
