package argv

import (
	"cmp"
	"slices"
	"strings"
)

// A Word is one element of an argument vector, of which some parts are known.
type Word []Part

// A Part is literal text or, if Hole is set, a value that a caller chooses.
type Part struct {
	Literal string
	Hole    *Hole
}

// A Hole describes the values that a caller may choose. Holes are known by their pointers.
type Hole struct {
	// Dash is true where a value can begin with "-".
	Dash bool
	// Empty is true where a value can be "", so that what follows it can begin the word.
	Empty bool
	// Number is true where a value holds only digits and a sign.
	Number bool
	// Plain is true where a value holds only letters, digits and the characters _ . / and -.
	Plain bool
	// Many is true where the word that holds it repeats.
	Many bool
}

// A Kind is what a hole could become, as a noun phrase.
type Kind string

// The kinds of risk.
const (
	Option     Kind = "an option"
	ShellLine  Kind = "a shell line"
	SourceCode Kind = "code"
	Executable Kind = "a program"
)

// A Risk is a hole that could become more than data.
type Risk struct {
	Hole *Hole
	Kind Kind
	// Reason and Mend are clauses: why it could, and what to write instead.
	Reason, Mend string
}

// A vector is words with a mark for each hole.
type vector struct {
	words []string
	holes []*Hole
	// environment holds the variables that a wrapper has set so far.
	environment string
	risks       []Risk
	// lineBytes bounds what the fixed lines so far have expanded to.
	lineBytes int
}

const maxLineBytes = 1 << 20

func (v *vector) encode(word Word) string {
	var b strings.Builder
	for _, part := range word {
		if part.Hole == nil {
			b.WriteString(Literal(part.Literal))
			continue
		}
		b.WriteRune(rune(FirstMark + len(v.holes)))
		v.holes = append(v.holes, part.Hole)
	}
	return b.String()
}

// holesIn returns the holes of text, or with numbers false only those that can be more than a number.
func (v *vector) holesIn(text string, numbers bool) (holes []*Hole) {
	for _, r := range text {
		if IsMark(r) && (numbers || !v.holes[r-FirstMark].Number) {
			holes = append(holes, v.holes[r-FirstMark])
		}
	}
	return holes
}

// makesOption returns a hole that decides whether word is an option, or which.
func (v *vector) makesOption(word string) *Hole {
	if name, ok := strings.CutPrefix(word, "-"); ok {
		if holes := v.holesIn(name, false); len(holes) > 0 {
			return holes[0]
		}
		return nil
	}
	var first *Hole
	for _, r := range word {
		if !IsMark(r) {
			if r == '-' {
				return first
			}
			break
		}
		hole := v.holes[r-FirstMark]
		if hole.Dash {
			return hole
		}
		if first = cmp.Or(first, hole); !hole.Empty {
			break
		}
	}
	return nil
}

// Prove returns the holes that could become an option, a shell line, code or a program when words[0]
// is started with the other words, and stdin if that isn't nil. It gives one risk for each, and trusts
// neither quoting nor a guess.
func Prove(words []Word, stdin *Hole) []Risk {
	var v vector
	for _, word := range words {
		v.words = append(v.words, v.encode(word))
		if slices.ContainsFunc(word, func(p Part) bool { return p.Hole != nil && p.Hole.Many }) {
			// An option can take the first as its value, but not the second.
			v.words = append(v.words, v.encode(word))
		}
	}
	input := ""
	if stdin != nil {
		input = v.encode(Word{{Hole: stdin}})
	}
	v.prove(v.words, input, 0)
	return v.risks
}

// prove adds the risks of one command, which depth shells have started.
func (v *vector) prove(words []string, stdin string, depth int) {
	for _, use := range Read(words, stdin) {
		if use.Role == Variable {
			v.environment += use.Text
		}
		if use.Role == Line && !HasMark(use.Text) {
			v.proveFixedLine(use, depth)
			continue
		}
		holes, risk := v.judge(use, words)
		v.add(holes, risk)
	}
}

// proveFixedLine follows the holes that a line can read: its arguments, its standard input and its variables.
func (v *vector) proveFixedLine(use Use, depth int) {
	readable := use.Stdin + strings.Join(use.Params, "")
	var commands [][]string
	isSimple := false
	// Lines that repeat "$@" and start one another grow exponentially.
	if v.lineBytes += len(use.Text) * (len(use.Params) + len(readable) + 1); v.lineBytes <= maxLineBytes && use.Shell == POSIX && depth < maxDepth {
		commands, isSimple = simpleCommands(use.Text, use.Params)
	}
	if !isSimple {
		v.add(v.holesIn(readable+v.environment, false), Risk{
			Kind: ShellLine, Reason: "the line that " + cmp.Or(use.Program, "a shell") + " runs can read it, and is too involved to prove",
			Mend: `keep the line to plain words and "$1", or move it into a script`,
		})
		return
	}
	stdin := use.Stdin
	for _, words := range commands {
		v.prove(words, stdin, depth+1)
		// A command may print what it was given into a pipe.
		stdin += strings.Map(func(r rune) rune {
			if !IsMark(r) || strings.ContainsRune(stdin, r) {
				return -1
			}
			return r
		}, strings.Join(words, ""))
	}
}

// add keeps one risk for each hole, and an option only if there is nothing worse.
func (v *vector) add(holes []*Hole, risk Risk) {
	for _, risk.Hole = range holes {
		switch i := slices.IndexFunc(v.risks, func(r Risk) bool { return r.Hole == risk.Hole }); {
		case i < 0:
			v.risks = append(v.risks, risk)
		case v.risks[i].Kind == Option && risk.Kind != Option:
			v.risks[i] = risk
		}
	}
}

// judge returns the holes that use puts at risk, and that risk.
func (v *vector) judge(use Use, words []string) ([]*Hole, Risk) {
	who := cmp.Or(use.Program, "the program")
	if use.Via != "" && use.Role == Line {
		who = use.Via
	}
	what := "it"
	switch {
	case use.Word == Stdin:
		what = "its standard input"
	case use.Option != "":
		what = "the value of " + use.Option
	}
	const fixed = "write it out, or make it an enum"
	holes := v.holesIn(use.Text, false)
	switch use.Role {
	case Open:
		hole := v.makesOption(use.Text)
		if hole == nil {
			return nil, Risk{}
		}
		return []*Hole{hole}, optionRisk(use, words, who)
	case Switch:
		return holes, Risk{Kind: Option, Reason: "cmd reads a word that begins with / as one", Mend: fixed}
	case Program, Unread:
		return v.holesIn(use.Text, true), Risk{Kind: Executable, Reason: "it names what is started", Mend: fixed}
	case Subcommand:
		return holes, Risk{Kind: Executable, Reason: "it chooses the subcommand of " + who, Mend: fixed}
	case Script, Image, Package:
		return holes, Risk{Kind: Executable, Reason: "it names what " + who + " runs", Mend: fixed}
	case Line, Command, Encoded:
		if len(holes) == 0 { // a line with only numbers in it can still read its arguments
			holes = v.holesIn(use.Stdin+strings.Join(use.Params, "")+v.environment, false)
		}
		return holes, Risk{Kind: ShellLine, Reason: who + " runs " + what + " as a command", Mend: "start the program itself, with the parameter as a word of its own"}
	case Code:
		if slices.Contains([]Language{Make, PerlFile, TmuxFormat, VimOperand}, use.Language) {
			holes = slices.DeleteFunc(holes, func(h *Hole) bool { return h.Plain })
			return holes, Risk{Kind: SourceCode, Reason: who + " can read it as " + string(use.Language), Mend: "make it an enum, or give it a pattern such as '[\\w./-]+'"}
		}
		return holes, Risk{Kind: SourceCode, Reason: who + " runs " + what + " as " + string(use.Language), Mend: "keep the code fixed, and pass the parameter to it as an argument"}
	case Load:
		return holes, Risk{Kind: SourceCode, Reason: what + " can make " + who + " load or run some", Mend: fixed}
	case Variable:
		if name, _, _ := strings.Cut(use.Text, "="); HasMark(name) || LoadsCode(name) {
			return holes, Risk{Kind: SourceCode, Reason: "it sets a variable that can load some", Mend: fixed}
		}
	}
	return nil, Risk{}
}

func optionRisk(use Use, words []string, who string) Risk {
	const narrow = "give it a type that can't begin with a dash, such as word"
	risk := Risk{Kind: Option, Reason: who + " reads options there", Mend: narrow}
	if use.Option != "" {
		risk.Reason += ", such as " + use.Option
	}
	switch stop := stopAt(words, use.Word); {
	case strings.HasPrefix(use.Text, "-"):
		risk.Reason, risk.Mend = "it is part of an option's name", "write the name out, and put the parameter after an ="
	case use.Guessed && use.Word > 0:
		before := words[use.Word-1]
		risk.Reason = who + "'s " + before + " isn't known to take a value"
		if strings.HasPrefix(before, "--") {
			risk.Mend = "join the two into one word, as in " + before + "=VALUE, or " + narrow
		}
	case stop.Before != "":
		risk.Mend = `put "` + stop.Before + `" before it, or ` + narrow
	case stop.Prefix != "":
		risk.Mend = "give it the type path"
	}
	return risk
}
