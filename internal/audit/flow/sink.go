package flow

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/mcp-shellguard/shellguard/internal/audit/command"
	"github.com/mcp-shellguard/shellguard/internal/audit/ir"
	"github.com/mcp-shellguard/shellguard/internal/audit/model"
)

// Call is one run of a sink.
type Call struct {
	Site ir.Site
	Node *ir.Call
	Sink *model.Sink
	// Unreached is set where no path that was followed leads here, so that less is known.
	Unreached bool

	DynamicCommand, DynamicArgs bool
	// ShellOption is set where the options may ask for a shell.
	ShellOption bool
	// NoTimeout and NoMaxBuffer are set where the options are known to lack those.
	NoTimeout, NoMaxBuffer bool

	// Invocations cover the ways that the call may go. A hole in them is a dynamic part.
	Invocations []command.Invocation
	// Approximate is set where a literal in them only stands for some number or constant.
	Approximate bool
	// Inputs has an entry for each hole that is input.
	Inputs map[*command.Hole]Input
}

// operands is a sink's arguments, sorted out.
type operands struct {
	// argv is the program and its arguments, as a list's parts.
	argv []value
	// options is nil where there are none.
	options value
}

func (m *machine) callSink(e *external, c *call) value {
	sink := e.model.Sink
	if c.node == nil {
		// Handed to other code as a callback, it has no call of its own to stand on.
		c.node = &ir.Call{Pos: m.site(-1).Pos}
	}
	if len(c.args) == 1 && isRecord(c.args[0]) && (sink.Form == model.Template || sink.Form == model.ProgramAndList) {
		// execa({shell: true}) and $({cwd}) give a function with those options.
		return &bound{callee: e, this: c.args[0]}
	}
	for range sink.First {
		c.args = dropFirst(c.args)
	}
	if !sink.RunsCode() || c.holds()&holdsInput != 0 {
		m.sinks++
	}
	if c.holds()&holdsInput != 0 {
		m.inputSinks++
		m.patience = 0
	}
	if m.stack.function != nil {
		m.stack.function.state.ownSink = true
	}
	if sink.Subcommand {
		c.args = slices.Concat([]value{ir.Str(strings.ReplaceAll(c.name, "_", "-"))}, c.args)
	}
	result := value(m.output)
	observed := &Call{Site: m.site(c.node.Pos), Node: c.node, Sink: sink, Unreached: m.inDeadCode}
	b := &invocationBuilder{machine: m, call: observed}
	switch {
	case c.node.Tagged:
		b.addTemplate(c)
	case sink.RunsCode():
		b.addCode(c)
	case sink.Form == model.Servers:
		for _, server := range m.serversIn(cmp.Or(keep(m.arg(c, 0), notNull), c.options())) {
			b.addProcess(m.fromOptions(sink, nil, server))
		}
	default:
		process := m.operandsOf(sink, c)
		if sink.RepeatsProgram && len(process.argv) > 1 {
			process.argv = slices.Concat(process.argv[:1], dropFirst(process.argv[1:]))
		}
		if b.addProcess(process); sink.Starters != nil {
			result = m.describedProcess(observed, process.argv)
		} else {
			result = m.runningProcess(observed)
		}
	}
	m.program.Observe(observed)
	eachElement(c.args, func(v value) {
		if isCode(v) && tainted(v) {
			m.maybe(func() value { return m.callback(v, &many{unknown}) })
		}
	})
	return result
}

func (c *call) options() value {
	if c.named == nil {
		return nil
	}
	return c.named
}

// callbackName matches the usual names of a last argument that is a function, not options.
var callbackName = regexp.MustCompile(`(?i)^(cb|done|next|resolve|fn)$|callback|handler`)

func (m *machine) operandsOf(sink *model.Sink, c *call) operands {
	options, head := c.options(), m.arg(c, 0)
	if sink.Form == model.VariadicAfterEnv {
		options := m.newObject(recordObject)
		m.setField(options, "env", m.arg(c, 1), true)
		return operands{slices.Concat([]value{head}, dropFirst(dropFirst(c.args))), options}
	}
	if sink.Form == model.Variadic {
		return operands{m.withProgram(sink, m.flatten(c.args)), options}
	}
	if sink.Form == model.Options || len(c.args) == 0 || isRecord(head) {
		return m.fromOptions(sink, nil, cmp.Or(keep(head, notNull), options))
	}
	argv, next := []value{head}, 1
	switch list := m.arg(c, 1); {
	case sink.Form == model.SplitLine:
		argv = m.splitWords(m.toText(head), whiteSpace, false)
	case sink.Form == model.Argv:
		argv = m.flatten(argv)
	case !sink.Shell && (sink.Family != model.System || some(list, isList)) && !some(list, isRecord) && !some(list, isCode):
		argv, next = append(argv, m.itemsOf(list)...), 2
	}
	if given := keep(m.arg(c, next), func(v value) bool { return notNull(v) && !isCode(v) }); given != nil && options == nil {
		if name, ok := lastArgument(c.node).(*ir.Var); !ok || given != unknown || next != len(c.node.Args)-1 || !callbackName.MatchString(name.Name) {
			options = given
		}
	}
	if isRecord(c.this) && options == nil && c.node.Callee != nil {
		if _, isMethod := c.node.Callee.(*ir.Get); !isMethod {
			options = c.this
		}
	}
	return m.fromOptions(sink, argv, options)
}

func lastArgument(n *ir.Call) ir.Node {
	if len(n.Args) == 0 {
		return nil
	}
	return n.Args[len(n.Args)-1]
}

// fromOptions completes argv with the command and the arguments that the options hold.
func (m *machine) fromOptions(sink *model.Sink, argv []value, options value) operands {
	if options != nil {
		if argv == nil {
			options = cmp.Or(m.ownOption(options, "params"), options)
			argv = m.flatten([]value{orUnknown(m.option(options, sink.CommandKeys, notNull))})
		}
		argv = slices.Concat(argv, m.itemsOf(m.option(options, sink.ArgsKeys, notNull)))
	}
	return operands{m.withProgram(sink, argv), options}
}

func (m *machine) withProgram(sink *model.Sink, argv []value) []value {
	if sink.Program == "" {
		return argv
	}
	return slices.Concat(m.splitWords(ir.Str(sink.Program), whiteSpace, false), argv)
}

// serversIn gives the entries of a table of servers, which may lie under "mcpServers".
func (m *machine) serversIn(table value) []value {
	if o, ok := first[*object](table); ok {
		table = cmp.Or(o.ownValue("mcpServers"), o.ownValue("connections"), table)
	}
	// A string is a server's URL.
	table = keep(table, func(v value) bool { h, ok := v.(*hole); return isRecord(v) || ok && !h.source.text })
	var servers []value
	eachElement(m.entriesOf(table, func(_, v value) value { return v }), func(v value) { servers = append(servers, v) })
	return servers
}

// ownOption gives an option that the program is seen to set, or nil.
func (m *machine) ownOption(options value, name string) value {
	return mapAlts(options, func(v value) value {
		if o, ok := v.(*object); ok && o.ownValue(name) != nil {
			return m.refresh(m.compute(o.ownValue(name), o))
		}
		return nil
	})
}

// lacks reports whether the options are known not to set name.
func (m *machine) lacks(options value, name string) bool {
	return name != "" && m.ownOption(options, name) == nil && every(options, func(v value) bool {
		o, ok := v.(*object)
		return ok && len(o.bases) == 0 && o.loose == nil
	})
}
