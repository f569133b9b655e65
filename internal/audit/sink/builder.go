package sink

import (
	"cmp"
	"slices"
	"strings"

	"github.com/mcp-shellguard/shellguard/internal/audit/charset"
	"github.com/mcp-shellguard/shellguard/internal/audit/command"
	"github.com/mcp-shellguard/shellguard/internal/audit/domain"
	"github.com/mcp-shellguard/shellguard/internal/audit/trace"
	"github.com/mcp-shellguard/shellguard/internal/audit/variant"
)

const (
	// maxPrograms caps the programs that are each tried with every variant of the arguments.
	maxPrograms = 8
	// maxPlainVariants caps the variants of a call without input.
	maxPlainVariants = 4
)

// Builder adds invocations to a Call.
type Builder struct {
	*domain.Heap
	Call *Call
	Memo *command.Memo
	// ToText gives a value as it would appear in a string.
	ToText func(domain.Value) domain.Value
	// Doubt, if set, is why it isn't known that the input gets there.
	Doubt *domain.Doubt
	holes map[*domain.Taint]*command.Hole
}

// Add adds an invocation like the given one for each variant of argv.
func (b *Builder) Add(like command.Invocation, argv []domain.Value) {
	if len(argv) == 0 {
		return
	}
	argv = domain.MapElements(argv, func(v domain.Value) domain.Value { return b.ToText(b.Refresh(v)) })
	for _, argv := range pairings(argv, like.Shell) {
		variants := variant.Count(domain.NewSequence(argv))
		if domain.ContentsOfAll(argv)&domain.HoldsInput == 0 {
			variants = min(variants, maxPlainVariants)
		}
		for k := range variants {
			invocation := like
			invocation.Argv = make([]command.Word, 0, len(argv))
			variant.List(argv, k, func(element domain.Value, k int, repeated bool) {
				if !domain.Every(element, domain.IsNull) {
					invocation.Argv = append(invocation.Argv, command.Word{Text: b.Text(element, k), Many: repeated})
				}
			})
			b.Call.Invocations = append(b.Call.Invocations, invocation)
		}
	}
}

// AddScript adds what the invocations do with a script on their standard input.
func (b *Builder) AddScript(invocations []command.Invocation, script domain.Value) {
	if !domain.Tainted(script) {
		return
	}
	script = b.ToText(script)
	for _, invocation := range invocations {
		for k, reads := 0, b.Memo.ReadsScript(invocation); reads && k < variant.Count(script); k++ {
			invocation.Stdin = b.Text(script, k)
			b.Call.Invocations = append(b.Call.Invocations, invocation)
		}
	}
}

// Variables gives an entry of an environment, if it holds input. An index for its name makes it "NAME=value".
func (b *Builder) Variables(name, v domain.Value) (variables []command.Variable) {
	if !domain.Tainted(name) && !domain.Tainted(v) {
		return nil
	}
	name, v = b.ToText(name), b.ToText(v)
	for k := range max(variant.Count(name), variant.Count(v)) {
		variable := command.Variable{Name: b.Text(name, k), Value: b.Text(v, k)}
		if name == domain.AnyIndex {
			variable = splitVariable(variable.Value)
		}
		variables = append(variables, variable)
	}
	return variables
}

func splitVariable(entry command.Text) command.Variable {
	for i, part := range entry {
		if name, rest, ok := strings.Cut(part.Literal, "="); ok {
			return command.Variable{
				Name:  append(slices.Clone(entry[:i]), command.Part{Literal: name}),
				Value: append(command.Text{{Literal: rest}}, entry[i+1:]...),
			}
		}
	}
	return command.Variable{Name: entry}
}

// WithCheckedHead spells out the first of repeated words, where a check has left it no choice.
func (b *Builder) WithCheckedHead(argv []domain.Value) []domain.Value {
	if len(argv) == 0 {
		return nil
	}
	switch head := argv[0].(type) {
	case *domain.Choice:
		return slices.Concat(head.MapOptions(b.WithCheckedHead), argv[1:])
	case *domain.Repeat:
		program := domain.Map(b.Refresh(head.Value), func(v domain.Value) domain.Value {
			one := b.OneOfMany(v, 0)
			if h, ok := v.(*domain.Taint); ok && domain.Tainted(one) && h.Source.Key == domain.AnyKey {
				// Input that isn't known to be a list is indexed as it is.
				return b.Child(&domain.Taint{Source: h.Source.Parent, Constraint: h.Constraint, Tool: h.Tool, Trace: h.Trace}, "0")
			}
			return one
		})
		if domain.Tainted(head.Value) && program != nil && !domain.Tainted(program) {
			return slices.Concat([]domain.Value{program}, argv)
		}
	}
	return argv
}

// pairings gives argv for each program that it may begin with. A program and first arguments
// that branch alike were chosen together; others may meet in any pairing.
func pairings(argv []domain.Value, shell bool) (all [][]domain.Value) {
	if head, ok := argv[0].(*domain.Choice); ok && !shell && len(head.Options) <= maxPrograms && domain.ContentsOfAll(argv[1:])&domain.HoldsInput != 0 {
		for _, option := range head.Options {
			all = append(all, slices.Concat(option.Parts, argv[1:]))
		}
		return all
	}
	programs := domain.Alts(domain.Filter(argv[0], domain.NotNull))
	if shell || len(argv) < 2 || len(programs) < 2 || len(programs) > maxPrograms {
		return [][]domain.Value{argv}
	}
	first, branches := argv[1].(*domain.Choice)
	if !branches && variant.Count(argv[0]) == variant.Count(argv[1]) {
		return [][]domain.Value{argv}
	}
	for i, program := range programs {
		if branches && len(first.Options) == len(programs) {
			all = append(all, slices.Concat([]domain.Value{program.Value}, first.Options[i].Parts, argv[2:]))
		} else {
			all = append(all, slices.Concat([]domain.Value{program.Value}, argv[1:]))
		}
	}
	return all
}

// Text gives variant k of the string v.
func (b *Builder) Text(v domain.Value, k int) command.Text {
	var text command.Text
	var room [8]domain.Value
	leaves := variant.Text(room[:0], v, k)
	b.Steps += 4 * len(leaves)
	for _, leaf := range leaves {
		if h, ok := leaf.(*domain.Taint); ok {
			if _, stillInput := b.Refresh(h).(*domain.Taint); stillInput {
				text = append(text, command.Part{Hole: b.inputHole(h)})
				continue
			}
			if leaf, _ = variant.Pick(b.Refresh(h), k); leaf == domain.Undefined || domain.Tainted(leaf) {
				leaf = domain.AnyConst
			}
		}
		literal := "0"
		if c, ok := leaf.(*domain.Const); ok {
			literal = c.Text
		} else if domain.Dynamic(leaf) {
			text = append(text, command.Part{Hole: &command.Hole{Chars: charset.All}})
			continue
		} else {
			b.Call.Approximate = true
		}
		if last := len(text) - 1; last >= 0 && text[last].Hole == nil {
			text[last].Literal += literal
		} else {
			text = append(text, command.Part{Literal: literal})
		}
	}
	return text
}

func (b *Builder) inputHole(h *domain.Taint) *command.Hole {
	if b.holes == nil {
		b.holes = map[*domain.Taint]*command.Hole{}
	}
	if b.Call.Inputs == nil {
		b.Call.Inputs = map[*command.Hole]trace.Input{}
	}
	if b.holes[h] == nil {
		now := b.Refresh(h).(*domain.Taint)
		flat := &command.Hole{Input: !b.InDeadCode, Chars: now.Chars, NoDash: now.NoDash, Escaping: now.Escaping.Value()}
		if !now.Chars.Has('\n') {
			flat.Chars, flat.FinalNewline = now.Chars.Without(charset.FinalNewline), now.Chars.Overlaps(charset.FinalNewline)
		}
		input := trace.InputOf(now, b.Stack, b.Call.Site, b.Call.Sink.Name)
		input.Doubt = cmp.Or(input.Doubt, b.Doubt)
		b.holes[h], b.Call.Inputs[flat] = flat, input
	}
	return b.holes[h]
}
