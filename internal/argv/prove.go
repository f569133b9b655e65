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
}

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
	var risks []Risk
	for _, use := range Read(v.words, input) {
		holes, risk := v.judge(use)
		for _, risk.Hole = range holes {
			switch i := slices.IndexFunc(risks, func(r Risk) bool { return r.Hole == risk.Hole }); {
			case i < 0:
				risks = append(risks, risk)
			case risks[i].Kind == Option && risk.Kind != Option:
				risks[i] = risk
			}
		}
	}
	return risks
}

// judge returns the holes that use puts at risk, and that risk.
func (v *vector) judge(use Use) ([]*Hole, Risk) {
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
		return []*Hole{hole}, v.optionRisk(use, who)
	case Switch:
		return holes, Risk{Kind: Option, Reason: "cmd reads a word that begins with / as one", Mend: fixed}
	case Program, Unread:
		return v.holesIn(use.Text, true), Risk{Kind: Executable, Reason: "it names what is started", Mend: fixed}
	case Subcommand:
		return holes, Risk{Kind: Executable, Reason: "it chooses the subcommand of " + who, Mend: fixed}
	case Script, Image, Package:
		return holes, Risk{Kind: Executable, Reason: "it names what " + who + " runs", Mend: fixed}
	case Line, Command, Encoded:
		if len(holes) == 0 && runsParams(use.Text) {
			holes = v.holesIn(strings.Join(use.Params, ""), false)
		}
		return holes, Risk{Kind: ShellLine, Reason: who + " runs " + what + " as a command", Mend: "start the program itself, with the parameter as a word of its own"}
	case Code:
		if use.Language == Make || use.Language == PerlFile || use.Language == TmuxFormat {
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

// runsParams reports whether a fixed line may make more than data of its arguments. With no parser at hand,
// that is any line that reads them.
func runsParams(line string) bool {
	return strings.ContainsAny(line, "$") || strings.Contains(line, "for ")
}

func (v *vector) optionRisk(use Use, who string) Risk {
	const narrow = "give it a type that can't begin with a dash, such as word"
	risk := Risk{Kind: Option, Reason: who + " reads options there", Mend: narrow}
	if use.Option != "" {
		risk.Reason += ", such as " + use.Option
	}
	switch stop := stopAt(v.words, use.Word); {
	case strings.HasPrefix(use.Text, "-"):
		risk.Reason, risk.Mend = "it is part of an option's name", "write the name out, and put the parameter after an ="
	case use.Guessed:
		before := v.words[use.Word-1]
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
