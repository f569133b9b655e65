package sink

import (
	"slices"
	"strings"

	"github.com/mcp-shellguard/shellguard/internal/audit/charset"
	"github.com/mcp-shellguard/shellguard/internal/audit/command"
	"github.com/mcp-shellguard/shellguard/internal/audit/domain"
	"github.com/mcp-shellguard/shellguard/internal/audit/model"
)

const (
	// maxPrograms caps the programs that are each tried with every variant of the arguments.
	maxPrograms = 8
	// maxPlainVariants caps the variants of a call without input.
	maxPlainVariants = 4
)

// invocationBuilder turns the values at a sink into the flat commands that package command judges.
type invocationBuilder struct {
	*Observer
	call   *Call
	taints map[*domain.Taint]*command.Hole
}

func (b *invocationBuilder) addCode(c *domain.Call) {
	sources := c.Args
	if b.call.Sink.Form == model.Source {
		sources = []domain.Value{b.Arg(c, 0)}
	}
	domain.EachElement(sources, func(v domain.Value) {
		v = b.ToText(v)
		b.call.DynamicCommand = b.call.DynamicCommand || domain.Dynamic(v)
		if domain.Tainted(v) {
			b.addVariants(b.withProgram(b.call.Sink, []domain.Value{v}), false, nil)
		}
	})
}

// addTemplate adds a tagged template, whose values are each one word, unless its options ask for a shell.
func (b *invocationBuilder) addTemplate(c *domain.Call) {
	options := domain.Filter(c.This, domain.IsRecord)
	shell := b.ownOption(options, "shell")
	b.call.ShellOption = shell != nil && b.Truth(shell).CanPass && !b.call.Sink.Shell
	var line []domain.Value
	for i, literal := range b.ItemsOf(b.Arg(c, 0)) {
		if i > 0 && b.call.ShellOption {
			line = append(line, b.JoinItems(b.Flatten([]domain.Value{b.Arg(c, i)}), domain.Str(" ")))
		} else if i > 0 {
			line = append(line, b.ShellQuote(b.Arg(c, i)))
		}
		line = append(line, literal)
	}
	b.addVariants([]domain.Value{domain.NewText(line)}, true, b.environment(options))
}

func (b *invocationBuilder) addProcess(o operands) {
	call, sink := b.call, b.call.Sink
	o.argv = b.withCheckedHead(o.argv)
	if program := b.ownOption(o.options, "executable"); domain.Tainted(program) {
		b.addVariants([]domain.Value{program}, false, nil)
	}
	call.DynamicCommand = call.DynamicCommand || domain.Dynamic(b.ElementAt(o.argv, 0))
	call.DynamicArgs = call.DynamicArgs || slices.ContainsFunc(domain.DropFirst(o.argv), domain.Dynamic)
	call.NoTimeout, call.NoMaxBuffer = b.lacks(o.options, sink.Timeout), b.lacks(o.options, sink.MaxBuffer)
	shell := domain.Decided(sink.Shell)
	if option := b.ownOption(o.options, "shell"); option != nil && !sink.Launch {
		call.ShellOption = b.Truth(option).CanPass
		if !sink.Shell {
			shell = b.Truth(option)
		}
	}
	env := b.environment(o.options)
	if shell.CanPass {
		argv := o.argv
		if sink.Form == model.Argv {
			// The rest of such a list goes to the shell itself, as $0 and on.
			argv = []domain.Value{b.ElementAt(argv, 0)}
		}
		b.addVariants(argv, true, env)
	}
	if shell.CanFail {
		b.addVariants(o.argv, false, env)
	}
	b.addScript(call.Invocations, b.Option(o.options, []string{"input", "Stdin"}, domain.Tainted))
	if program := domain.Filter(b.ownOption(o.options, "shell"), domain.Tainted); program != nil && sink.Form == model.ProgramAndList {
		b.addVariants([]domain.Value{program}, false, nil)
	}
}

// withCheckedHead spells out the first of repeated words, where a check has left it no choice.
func (ob *Observer) withCheckedHead(argv []domain.Value) []domain.Value {
	if len(argv) == 0 {
		return nil
	}
	switch head := argv[0].(type) {
	case *domain.Choice:
		return slices.Concat(head.MapOptions(ob.withCheckedHead), argv[1:])
	case *domain.Repeat:
		program := domain.Map(ob.Refresh(head.Value), func(v domain.Value) domain.Value {
			one := ob.OneOfMany(v, 0)
			if h, ok := v.(*domain.Taint); ok && domain.Tainted(one) && h.Source.Key == domain.AnyKey {
				// Input that isn't known to be a list is indexed as it is.
				return ob.Child(&domain.Taint{Source: h.Source.Parent, Constraint: h.Constraint, Tool: h.Tool, Trace: h.Trace}, "0")
			}
			return one
		})
		if domain.Tainted(head.Value) && program != nil && !domain.Tainted(program) {
			return slices.Concat([]domain.Value{program}, argv)
		}
	}
	return argv
}

// environment gives the variables that hold input: the entries of an object, or "NAME=value" elements.
func (b *invocationBuilder) environment(options domain.Value) []command.Variable {
	var variables []command.Variable
	add := func(name, v domain.Value) domain.Value {
		if !domain.Tainted(name) && !domain.Tainted(v) {
			return v
		}
		name, v = b.ToText(name), b.ToText(v)
		for k := 0; k < max(domain.Width(name), domain.Width(v)); k++ {
			variable := command.Variable{Name: b.text(name, k), Value: b.text(v, k)}
			if name == domain.AnyIndex {
				variable = splitVariable(variable.Value)
			}
			variables = append(variables, variable)
		}
		return v
	}
	b.EntriesOf(b.Option(options, []string{"env", "Env", "Command.Env"}, domain.Tainted), add)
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

func (b *invocationBuilder) addVariants(argv []domain.Value, shell bool, env []command.Variable) {
	if len(argv) == 0 {
		return
	}
	argv = domain.MapElements(argv, func(v domain.Value) domain.Value { return b.ToText(b.Refresh(v)) })
	for _, argv := range pairings(argv, shell) {
		variants := domain.Width(domain.NewSequence(argv))
		if domain.ContentsOfAll(argv)&domain.HoldsInput == 0 {
			variants = min(variants, maxPlainVariants)
		}
		for k := range variants {
			invocation := command.Invocation{Shell: shell, Env: env, Launch: b.call.Sink.Launch}
			domain.ListVariant(argv, k, func(element domain.Value, k int, repeated bool) {
				if !domain.Every(element, domain.IsNull) {
					invocation.Argv = append(invocation.Argv, command.Word{Text: b.text(element, k), Many: repeated})
				}
			})
			b.call.Invocations = append(b.call.Invocations, invocation)
		}
	}
}

// pairings gives argv for each program that it may begin with. A program and first arguments
// that branch alike were chosen together; others may meet in any pairing.
func pairings(argv []domain.Value, shell bool) (all [][]domain.Value) {
	programs := domain.Alts(domain.Filter(argv[0], domain.NotNull))
	if shell || len(argv) < 2 || len(programs) < 2 || len(programs) > maxPrograms {
		return [][]domain.Value{argv}
	}
	first, branches := argv[1].(*domain.Choice)
	if !branches && domain.Width(argv[0]) == domain.Width(argv[1]) {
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

// text gives variant k of the string v.
func (b *invocationBuilder) text(v domain.Value, k int) command.Text {
	var text command.Text
	leaves := domain.TextVariant(nil, v, k)
	b.Steps += 4 * len(leaves)
	for _, leaf := range leaves {
		if h, ok := leaf.(*domain.Taint); ok {
			if _, stillInput := b.Refresh(h).(*domain.Taint); stillInput {
				text = append(text, command.Part{Hole: b.inputHole(h)})
				continue
			}
			if leaf, _ = domain.Pick(b.Refresh(h), k); leaf == domain.Undefined || domain.Tainted(leaf) {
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
			b.call.Approximate = true
		}
		if last := len(text) - 1; last >= 0 && text[last].Hole == nil {
			text[last].Literal += literal
		} else {
			text = append(text, command.Part{Literal: literal})
		}
	}
	return text
}

func (b *invocationBuilder) inputHole(h *domain.Taint) *command.Hole {
	if b.taints == nil {
		b.taints, b.call.Inputs = map[*domain.Taint]*command.Hole{}, map[*command.Hole]domain.Input{}
	}
	if b.taints[h] == nil {
		now := b.Refresh(h).(*domain.Taint)
		flat := &command.Hole{Input: !b.InDeadCode, Chars: now.Chars, NoDash: now.NoDash, Escaping: now.Escaping}
		b.taints[h], b.call.Inputs[flat] = flat, b.InputOf(now, b.call.Site, b.call.Sink.Name)
	}
	return b.taints[h]
}
