package guard

import (
	"errors"
	"fmt"
	"maps"
	"regexp/syntax"
	"slices"
	"strings"
	"unicode"

	"github.com/mcp-shellguard/shellguard/internal/argv"
	"github.com/mcp-shellguard/shellguard/internal/sandbox"
)

// What a word means to a program depends on those before it: a "--" in a nested list or an "-e" among an enum's values
// changes how the rest is read. So the proof spells out the template's forms, one for each choice of groups and enum
// values, with a hole for each other parameter, and has argv judge them all.

// plainForms are always judged one by one. Past that, beginnings that leave the program in the same state are merged,
// so that twenty flags don't make a million forms.
var plainForms = 1024

const (
	maxForms = 1 << 15
	// repeats of a list are enough to pass every operand that has a meaning of its own.
	repeats = 3
)

type form []argv.Word

type proof struct {
	template *template
	stdin    *argv.Hole
	// owners tells whose each hole is. That of a call's own input has no parameter.
	owners map[*argv.Hole]holeOwner
	fault  *fieldError
}

type holeOwner struct {
	param *parameter
	key   string
	item  int
}

// prove refuses a template in which input could become more than data.
func (t *tool) prove() *fieldError {
	if t.template == nil || t.RunsInput {
		return nil
	}
	p := &proof{template: t.template, owners: map[*argv.Hole]holeOwner{}}
	if t.Stdin || t.StdinFrom != "" {
		p.stdin = &argv.Hole{Dash: true, Empty: true}
		p.owners[p.stdin] = holeOwner{key: "stdin"}
	}
	p.run(t.knownName())
	return p.fault
}

// knownName sees through a link of another name to a program whose options are known.
func (t *tool) knownName() string {
	if target, err := sandbox.RealPath(t.program.Path); err == nil && !argv.HasTable(t.Executable) && argv.HasTable(target) {
		return target
	}
	return t.Executable
}

func (p *proof) run(program string) {
	forms := []form{{{{Literal: program}}}}
	for i := range p.template.groups {
		g := &p.template.groups[i]
		var next []form
		if g.omittable() {
			next = forms
		}
		for item := 0; item == 0 || g.list != nil && item < repeats; item++ {
			forms = p.extend(forms, p.spellings(i, item), i+1)
			next = slices.Concat(next, forms)
		}
		if forms = next; len(forms) > plainForms {
			forms = p.merge(forms, i+1)
		}
	}
	for _, whole := range forms {
		p.judge(whole)
	}
}

// spellings gives the forms of one group's arguments for one item of its list.
func (p *proof) spellings(index, item int) []form {
	g := &p.template.groups[index]
	choices := []map[*parameter]argv.Part{{}}
	for _, param := range g.params {
		var widened []map[*parameter]argv.Part
		for _, part := range p.partsFor(param, index) {
			for _, choice := range choices {
				choice = maps.Clone(choice)
				choice[param] = part
				widened = append(widened, choice)
			}
			if p.tooMany(len(widened)) {
				return nil
			}
		}
		choices = widened
	}
	forms := make([]form, len(choices))
	for i, choice := range choices {
		for _, arg := range g.argumentsFor(item) {
			word := argv.Word{}
			for _, piece := range arg {
				part, isParam := choice[piece.param]
				if !isParam {
					part.Literal = piece.literal
				}
				word = append(word, part)
			}
			forms[i] = append(forms[i], word)
		}
	}
	return forms
}

func (p *proof) partsFor(param *parameter, item int) []argv.Part {
	hole := &argv.Hole{}
	switch param.Type {
	case Boolean:
		return []argv.Part{{Literal: param.Flag}}
	case Enum:
		parts := make([]argv.Part, len(param.Values))
		for i, value := range param.Values {
			parts[i].Literal = value
		}
		return parts
	case Integer:
		hole.Number, hole.Dash = true, param.Min == nil || *param.Min < 0
	case Text:
		hole.Dash = param.pattern == nil || canBeginWithDash(param.Pattern)
		hole.Empty = param.pattern == nil || param.pattern.MatchString("")
	}
	hole.Plain = param.pattern != nil && admitsOnlyPlainText(param.Pattern)
	p.owners[hole] = holeOwner{param, "argv", item}
	// With nothing in it, "-e{text}" takes the next argument for its value, and shifts the rest.
	attached := func(arg argument) bool { return len(arg) > 1 && slices.Contains(arg.params(), param) }
	if hole.Empty && slices.ContainsFunc(p.template.groups[item].arguments, attached) {
		return []argv.Part{{Hole: hole}, {}}
	}
	return []argv.Part{{Hole: hole}}
}

func (p *proof) extend(beginnings, endings []form, nextGroup int) []form {
	if p.fault != nil || p.tooMany(len(beginnings)*len(endings)) {
		return nil
	}
	var forms []form
	for _, beginning := range beginnings {
		for _, ending := range endings {
			forms = append(forms, slices.Concat(beginning, ending))
		}
	}
	if len(forms) > plainForms || len(forms)*len(endings) > maxForms {
		return p.merge(forms, nextGroup)
	}
	return forms
}

func (p *proof) tooMany(forms int) bool {
	if forms > maxForms && p.fault == nil {
		p.fault = &fieldError{key: "argv", err: errors.New("argv has too many forms to prove; split it into several tools, or use a word with a pattern in place of a long enum")}
	}
	return forms > maxForms
}

// merge keeps one of the beginnings after which the program reads the same endings alike: the rest of the template at
// its shortest and its longest, a row of unknown words, and that row after each value of a later enum. The others are
// judged with the first two before they go.
func (p *proof) merge(beginnings []form, nextGroup int) []form {
	unknown := slices.Repeat(form{{{Hole: &argv.Hole{}}}}, repeats+1)
	var shortest, longest form
	var endings []form
	for i := nextGroup; i < len(p.template.groups); i++ {
		spellings := p.spellings(i, 0)
		if p.fault != nil {
			return nil
		}
		if longest = append(longest, spellings[0]...); !p.template.groups[i].omittable() {
			shortest = append(shortest, spellings[0]...)
		}
		for _, spelling := range spellings {
			if i == nextGroup || len(spellings) > 1 {
				endings = append(endings, slices.Concat(spelling, unknown))
			}
		}
	}
	endings = append(endings, unknown, shortest, longest)
	if p.tooMany(len(beginnings) * len(endings) / 8) {
		return nil
	}
	seen := map[string]bool{}
	return slices.DeleteFunc(slices.Clone(beginnings), func(beginning form) bool {
		var state strings.Builder
		for _, ending := range endings {
			state.WriteString(reading(beginning, ending))
		}
		if !seen[state.String()] {
			seen[state.String()] = true
			return false
		}
		p.judge(slices.Concat(beginning, shortest))
		p.judge(slices.Concat(beginning, longest))
		return true
	})
}

// reading spells what the program makes of an ending, and of its input.
func reading(beginning, ending form) string {
	const mark = string(rune(argv.FirstMark))
	var words []string
	for _, word := range slices.Concat(beginning, ending) {
		text := ""
		for _, part := range word {
			if text += argv.Literal(part.Literal); part.Hole != nil {
				text += mark
			}
		}
		words = append(words, text)
	}
	var text strings.Builder
	for _, use := range argv.Read(words, mark) {
		switch at := use.Word - len(beginning); {
		case at >= 0:
			fmt.Fprintln(&text, at, use.Role, use.Program, use.Option, use.Guessed)
		case use.Role != argv.Open:
			fmt.Fprintln(&text, use.Role, use.Program, use.Option, use.Text)
		}
	}
	return text.String() + "\n"
}

func (p *proof) judge(whole form) {
	if p.fault != nil {
		return
	}
	risks := argv.Prove(whole, p.stdin)
	if len(risks) == 0 {
		return
	}
	risk, owner, what := risks[0], p.owners[risks[0].Hole], "its input"
	if owner.param != nil {
		what = "{" + owner.param.name + "}"
	}
	if risk.Kind == argv.Option && owner.param != nil && owner.param.Type == Integer {
		risk.Mend = "give it min = 0, since a negative number begins with a dash"
	}
	p.fault = &fieldError{key: owner.key, item: owner.item, err: fmt.Errorf(
		"%s could become %s: %s; %s. A tool that is meant to run what it is given says runs_input = true",
		what, risk.Kind, sandbox.Printable(risk.Reason), sandbox.Printable(risk.Mend))}
}

// admitsOnlyPlainText reports whether a valid pattern matches nothing but letters, digits and the characters _ . / and -.
func admitsOnlyPlainText(pattern string) bool {
	plain := func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune("_./-", r) }
	var check func(*syntax.Regexp) bool
	check = func(node *syntax.Regexp) bool {
		step := 1
		if node.Op == syntax.OpCharClass {
			step = 2 // its runes are the bounds of ranges
		}
		for bounds := range slices.Chunk(node.Rune, step) {
			for r := bounds[0]; r <= bounds[step-1]; r++ {
				if !plain(r) {
					return false
				}
			}
		}
		return node.Op != syntax.OpAnyChar && node.Op != syntax.OpAnyCharNotNL &&
			!slices.ContainsFunc(node.Sub, func(sub *syntax.Regexp) bool { return !check(sub) })
	}
	tree, _ := syntax.Parse(pattern, syntax.Perl)
	return check(tree)
}

// canBeginWithDash takes a valid pattern. It disregards assertions, and so errs towards yes.
func canBeginWithDash(pattern string) bool {
	tree, _ := syntax.Parse(pattern, syntax.Perl)
	program, _ := syntax.Compile(tree.Simplify())
	seen := map[uint32]bool{}
	for pending := []uint32{uint32(program.Start)}; len(pending) > 0; pending = pending[1:] {
		if seen[pending[0]] {
			continue
		}
		seen[pending[0]] = true
		switch inst := &program.Inst[pending[0]]; inst.Op {
		case syntax.InstAlt, syntax.InstAltMatch:
			pending = append(pending, inst.Out, inst.Arg)
		case syntax.InstCapture, syntax.InstEmptyWidth, syntax.InstNop:
			pending = append(pending, inst.Out)
		case syntax.InstRune, syntax.InstRune1, syntax.InstRuneAny, syntax.InstRuneAnyNotNL:
			if inst.MatchRune('-') {
				return true
			}
		}
	}
	return false
}
