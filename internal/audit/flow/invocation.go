package flow

import (
	"slices"
	"strings"

	"github.com/mcp-shellguard/shellguard/internal/audit/charset"
	"github.com/mcp-shellguard/shellguard/internal/audit/command"
	"github.com/mcp-shellguard/shellguard/internal/audit/ir"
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
	*machine
	call  *Call
	holes map[*hole]*command.Hole
}

func (b *invocationBuilder) addCode(c *call) {
	sources := c.args
	if b.call.Sink.Form == model.Source {
		sources = []value{b.arg(c, 0)}
	}
	eachElement(sources, func(v value) {
		v = b.toText(v)
		b.call.DynamicCommand = b.call.DynamicCommand || dynamic(v)
		if tainted(v) {
			b.addVariants(b.withProgram(b.call.Sink, []value{v}), false, nil)
		}
	})
}

// addTemplate adds a tagged template, whose values are each one word, unless its options ask for a shell.
func (b *invocationBuilder) addTemplate(c *call) {
	options := keep(c.this, isRecord)
	shell := b.ownOption(options, "shell")
	b.call.ShellOption = shell != nil && b.truth(shell).canPass && !b.call.Sink.Shell
	var line []value
	for i, literal := range b.itemsOf(b.arg(c, 0)) {
		if i > 0 && b.call.ShellOption {
			line = append(line, b.joinItems(b.flatten([]value{b.arg(c, i)}), ir.Str(" ")))
		} else if i > 0 {
			line = append(line, b.shellQuote(b.arg(c, i)))
		}
		line = append(line, literal)
	}
	b.addVariants([]value{newText(line)}, true, b.environment(options))
}

func (b *invocationBuilder) addProcess(o operands) {
	call, sink := b.call, b.call.Sink
	o.argv = b.withCheckedHead(o.argv)
	if program := b.ownOption(o.options, "executable"); tainted(program) {
		b.addVariants([]value{program}, false, nil)
	}
	call.DynamicCommand = call.DynamicCommand || dynamic(b.elementAt(o.argv, 0))
	call.DynamicArgs = call.DynamicArgs || slices.ContainsFunc(dropFirst(o.argv), dynamic)
	call.NoTimeout, call.NoMaxBuffer = b.lacks(o.options, sink.Timeout), b.lacks(o.options, sink.MaxBuffer)
	shell := decided(sink.Shell)
	if option := b.ownOption(o.options, "shell"); option != nil && !sink.Launch {
		call.ShellOption = b.truth(option).canPass
		if !sink.Shell {
			shell = b.truth(option)
		}
	}
	env := b.environment(o.options)
	if shell.canPass {
		argv := o.argv
		if sink.Form == model.Argv {
			// The rest of such a list goes to the shell itself, as $0 and on.
			argv = []value{b.elementAt(argv, 0)}
		}
		b.addVariants(argv, true, env)
	}
	if shell.canFail {
		b.addVariants(o.argv, false, env)
	}
	b.addScript(call.Invocations, b.option(o.options, []string{"input", "Stdin"}, tainted))
	if program := keep(b.ownOption(o.options, "shell"), tainted); program != nil && sink.Form == model.ProgramAndList {
		b.addVariants([]value{program}, false, nil)
	}
}

// withCheckedHead spells out the first of repeated words, where a check has left it no choice.
func (m *machine) withCheckedHead(argv []value) []value {
	if len(argv) == 0 {
		return nil
	}
	switch head := argv[0].(type) {
	case *choice:
		return slices.Concat(head.mapOptions(m.withCheckedHead), argv[1:])
	case *many:
		program := mapAlts(m.refresh(head.value), func(v value) value {
			one := m.oneOfMany(v, 0)
			if h, ok := v.(*hole); ok && tainted(one) && h.source.key == anyKey {
				// Input that isn't known to be a list is indexed as it is.
				return m.child(&hole{source: h.source.parent, limits: h.limits, tool: h.tool, trace: h.trace}, "0")
			}
			return one
		})
		if tainted(head.value) && program != nil && !tainted(program) {
			return slices.Concat([]value{program}, argv)
		}
	}
	return argv
}

// environment gives the variables that hold input: the entries of an object, or "NAME=value" elements.
func (b *invocationBuilder) environment(options value) []command.Variable {
	var variables []command.Variable
	add := func(name, v value) value {
		if !tainted(name) && !tainted(v) {
			return v
		}
		name, v = b.toText(name), b.toText(v)
		for k := 0; k < max(width(name), width(v)); k++ {
			variable := command.Variable{Name: b.text(name, k), Value: b.text(v, k)}
			if name == anyIndex {
				variable = splitVariable(variable.Value)
			}
			variables = append(variables, variable)
		}
		return v
	}
	b.entriesOf(b.option(options, []string{"env", "Env", "Command.Env"}, tainted), add)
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

func (b *invocationBuilder) addVariants(argv []value, shell bool, env []command.Variable) {
	if len(argv) == 0 {
		return
	}
	argv = mapElements(argv, func(v value) value { return b.toText(b.refresh(v)) })
	for _, argv := range pairings(argv, shell) {
		variants := width(newSequence(argv))
		if holdsOfAll(argv)&holdsInput == 0 {
			variants = min(variants, maxPlainVariants)
		}
		for k := range variants {
			invocation := command.Invocation{Shell: shell, Env: env, Launch: b.call.Sink.Launch}
			listVariant(argv, k, func(element value, k int, repeated bool) {
				if !every(element, isNull) {
					invocation.Argv = append(invocation.Argv, command.Word{Text: b.text(element, k), Many: repeated})
				}
			})
			b.call.Invocations = append(b.call.Invocations, invocation)
		}
	}
}

// pairings gives argv for each program that it may begin with. A program and first arguments
// that branch alike were chosen together; others may meet in any pairing.
func pairings(argv []value, shell bool) (all [][]value) {
	programs := alts(keep(argv[0], notNull))
	if shell || len(argv) < 2 || len(programs) < 2 || len(programs) > maxPrograms {
		return [][]value{argv}
	}
	first, branches := argv[1].(*choice)
	if !branches && width(argv[0]) == width(argv[1]) {
		return [][]value{argv}
	}
	for i, program := range programs {
		if branches && len(first.options) == len(programs) {
			all = append(all, slices.Concat([]value{program.value}, first.options[i].parts, argv[2:]))
		} else {
			all = append(all, slices.Concat([]value{program.value}, argv[1:]))
		}
	}
	return all
}

// text gives variant k of the string v.
func (b *invocationBuilder) text(v value, k int) command.Text {
	var text command.Text
	leaves := textVariant(nil, v, k)
	b.steps += 4 * len(leaves)
	for _, leaf := range leaves {
		if h, ok := leaf.(*hole); ok {
			if _, stillInput := b.refresh(h).(*hole); stillInput {
				text = append(text, command.Part{Hole: b.inputHole(h)})
				continue
			}
			if leaf, _ = pick(b.refresh(h), k); leaf == ir.Undefined || tainted(leaf) {
				leaf = anyConst
			}
		}
		literal := "0"
		if c, ok := leaf.(*ir.Const); ok {
			literal = c.Text
		} else if dynamic(leaf) {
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

func (b *invocationBuilder) inputHole(h *hole) *command.Hole {
	if b.holes == nil {
		b.holes, b.call.Inputs = map[*hole]*command.Hole{}, map[*command.Hole]Input{}
	}
	if b.holes[h] == nil {
		now := b.refresh(h).(*hole)
		flat := &command.Hole{Input: !b.inDeadCode && b.request != nil, Chars: now.chars, NoDash: now.noDash, Escaping: now.escaping}
		b.holes[h], b.call.Inputs[flat] = flat, b.inputOf(now, b.call.Site, b.call.Sink.Name)
	}
	return b.holes[h]
}
