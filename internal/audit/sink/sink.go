// Package sink turns the values at a call that starts a process or runs code into the commands that it may run.
package sink

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/mcp-shellguard/shellguard/internal/audit/command"
	"github.com/mcp-shellguard/shellguard/internal/audit/domain"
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
	// Again is set where this adds what was done with a process to the call that made it; HasInput where an argument holds any.
	Again, HasInput bool

	DynamicCommand, DynamicArgs bool
	// Literal is set where the call spells out its whole command, so that no caller can change it.
	Literal bool
	// ShellOption is set where the options may ask for a shell.
	ShellOption bool
	// NoTimeout and NoMaxBuffer are set where the options are known to lack those.
	NoTimeout, NoMaxBuffer bool

	// Invocations cover the ways that the call may go. A hole in them is a dynamic part.
	Invocations []command.Invocation
	// Approximate is set where a literal in them only stands for some number or constant.
	Approximate bool
	// Inputs has an entry for each hole that is input.
	Inputs map[*command.Hole]domain.Input
}

// Evaluator is what reading a sink's arguments needs of the interpreter.
type Evaluator interface {
	ToText(v domain.Value) domain.Value
	ItemsOf(v domain.Value) []domain.Value
	EntriesOf(v domain.Value, f func(key, v domain.Value) domain.Value) []domain.Value
	Flatten(items []domain.Value) []domain.Value
	SplitWords(text domain.Value, separator string, quotes bool) []domain.Value
	JoinItems(items []domain.Value, separator domain.Value) domain.Value
	ShellQuote(v domain.Value) domain.Value
	Option(options domain.Value, keys []string, pass func(domain.Value) bool) domain.Value
	Compute(v, receiver domain.Value) domain.Value
	Truth(v domain.Value) domain.Condition
	SetField(o *domain.Object, name string, v domain.Value, certain bool)
	HandOver(c *domain.Call, input domain.Value) domain.Value
}

// Observer turns the values at each run of a sink into a Call.
type Observer struct {
	*domain.Heap
	Evaluator
	Observe func(*Call)
	// Output is what a process gives back, which is not input.
	Output *domain.External
}

// operands is a sink's arguments, sorted out.
type operands struct {
	// argv is the program and its arguments, as a list's parts.
	argv []domain.Value
	// options is nil where there are none.
	options domain.Value
}

func (ob *Observer) Run(e *domain.External, c *domain.Call) domain.Value {
	sink := e.Model.Sink
	if c.Node == nil {
		// Handed to other code as a callback, it has no call of its own to stand on.
		c.Node = &ir.Call{Pos: ob.Site(-1).Pos}
	}
	if len(c.Args) == 1 && domain.IsRecord(c.Args[0]) && (sink.Form == model.Template || sink.Form == model.ProgramAndList) {
		// execa({shell: true}) and $({cwd}) give a function with those options.
		return &domain.Bound{Callee: e, This: c.Args[0]}
	}
	for range sink.First {
		c.Args = domain.DropFirst(c.Args)
	}
	if sink.Subcommand {
		c.Args = slices.Concat([]domain.Value{domain.Str(strings.ReplaceAll(c.Name, "_", "-"))}, c.Args)
	}
	result := domain.Value(ob.Output)
	observed := &Call{Site: ob.Site(c.Node.Pos), Node: c.Node, Sink: sink, Unreached: ob.InDeadCode, HasInput: c.Holds()&domain.HoldsInput != 0}
	b := &invocationBuilder{Observer: ob, call: observed}
	observed.Literal = isLiteral(c.Node, sink)
	switch {
	case c.Node.Tagged:
		b.addTemplate(c)
	case sink.RunsCode():
		b.addCode(c)
	case sink.Form == model.Servers:
		for _, server := range ob.serversIn(cmp.Or(domain.Filter(ob.Arg(c, 0), domain.NotNull), c.Options())) {
			b.addProcess(ob.fromOptions(sink, nil, server))
		}
	default:
		process := ob.operandsOf(sink, c)
		if sink.RepeatsProgram && len(process.argv) > 1 {
			process.argv = slices.Concat(process.argv[:1], domain.DropFirst(process.argv[1:]))
		}
		if b.addProcess(process); sink.Starters != nil {
			result = ob.describedProcess(observed, process.argv)
		} else {
			result = ob.runningProcess(observed)
		}
	}
	observed.Literal = observed.Literal && result == domain.Value(ob.Output)
	ob.Observe(observed)
	domain.EachElement(c.Args, func(v domain.Value) {
		if domain.IsCode(v) {
			ob.HandOver(&domain.Call{Args: []domain.Value{v}}, nil)
		}
	})
	return result
}

// callbackName matches the usual names of a last argument that is a function, not options.
var callbackName = regexp.MustCompile(`(?i)^(cb|done|next|resolve|fn)$|callback|handler`)

func (ob *Observer) operandsOf(sink *model.Sink, c *domain.Call) operands {
	options, head := c.Options(), ob.Arg(c, 0)
	if sink.Form == model.VariadicAfterEnv {
		options := ob.NewObject(domain.RecordObject)
		ob.SetField(options, "env", ob.Arg(c, 1), true)
		return operands{slices.Concat([]domain.Value{head}, domain.DropFirst(domain.DropFirst(c.Args))), options}
	}
	if sink.Form == model.Variadic {
		return operands{ob.withProgram(sink, ob.Flatten(c.Args)), options}
	}
	if sink.Form == model.Options || len(c.Args) == 0 || domain.IsRecord(head) {
		return ob.fromOptions(sink, nil, cmp.Or(domain.Filter(head, domain.NotNull), options))
	}
	argv, next := []domain.Value{head}, 1
	switch list := ob.Arg(c, 1); {
	case sink.Form == model.SplitLine:
		argv = ob.SplitWords(ob.ToText(head), domain.WhiteSpace, false)
	case sink.Form == model.Argv:
		argv = ob.Flatten(argv)
	case !sink.Shell && (sink.Family != model.System || domain.Some(list, domain.IsList)) && !domain.Some(list, domain.IsRecord) && !domain.Some(list, domain.IsCode):
		argv, next = append(argv, ob.ItemsOf(list)...), 2
	}
	if given := domain.Filter(ob.Arg(c, next), func(v domain.Value) bool { return domain.NotNull(v) && !domain.IsCode(v) }); given != nil && options == nil {
		if name, ok := lastArgument(c.Node).(*ir.Var); !ok || given != domain.Unknown || next != len(c.Node.Args)-1 || !callbackName.MatchString(name.Name) {
			options = given
		}
	}
	if domain.IsRecord(c.This) && options == nil && c.Node.Callee != nil {
		if _, isMethod := c.Node.Callee.(*ir.Get); !isMethod {
			options = c.This
		}
	}
	return ob.fromOptions(sink, argv, options)
}

func lastArgument(n *ir.Call) ir.Node {
	if len(n.Args) == 0 {
		return nil
	}
	return n.Args[len(n.Args)-1]
}

// fromOptions completes argv with the command and the arguments that the options hold.
func (ob *Observer) fromOptions(sink *model.Sink, argv []domain.Value, options domain.Value) operands {
	if options != nil {
		if argv == nil {
			options = cmp.Or(ob.ownOption(options, "params"), options)
			argv = ob.Flatten([]domain.Value{domain.OrUnknown(ob.Option(options, sink.CommandKeys, domain.NotNull))})
		}
		argv = slices.Concat(argv, ob.ItemsOf(ob.Option(options, sink.ArgsKeys, domain.NotNull)))
	}
	return operands{ob.withProgram(sink, argv), options}
}

func (ob *Observer) withProgram(sink *model.Sink, argv []domain.Value) []domain.Value {
	if sink.Program == "" {
		return argv
	}
	return slices.Concat(ob.SplitWords(domain.Str(sink.Program), domain.WhiteSpace, false), argv)
}

// serversIn gives the entries of a table of servers, which may lie under "mcpServers".
func (ob *Observer) serversIn(table domain.Value) []domain.Value {
	if o, ok := domain.First[*domain.Object](table); ok {
		table = cmp.Or(o.OwnValue("mcpServers"), o.OwnValue("connections"), table)
	}
	// A string is a server's URL.
	table = domain.Filter(table, func(v domain.Value) bool {
		h, ok := v.(*domain.Taint)
		return domain.IsRecord(v) || ok && !h.Source.Text
	})
	var servers []domain.Value
	domain.EachElement(ob.EntriesOf(table, func(_, v domain.Value) domain.Value { return v }), func(v domain.Value) { servers = append(servers, v) })
	return servers
}

// ownOption gives an option that the program is seen to set, or nil.
func (ob *Observer) ownOption(options domain.Value, name string) domain.Value {
	return domain.Map(options, func(v domain.Value) domain.Value {
		if o, ok := v.(*domain.Object); ok && o.OwnValue(name) != nil {
			return ob.Refresh(ob.Compute(o.OwnValue(name), o))
		}
		return nil
	})
}

// lacks reports whether the options are known not to set name.
func (ob *Observer) lacks(options domain.Value, name string) bool {
	return name != "" && ob.ownOption(options, name) == nil && domain.Every(options, func(v domain.Value) bool {
		o, ok := v.(*domain.Object)
		return ok && len(o.Bases) == 0 && o.Loose == nil
	})
}

// isLiteral reports whether all of a call's arguments are written out in it.
func isLiteral(call *ir.Call, sink *model.Sink) bool {
	literal := len(call.Args)+len(call.Named) > 0 && sink.Starters == nil
	var visit func(ir.Node)
	visit = func(n ir.Node) {
		switch n.(type) {
		case *ir.Const, *ir.Func:
		case *ir.List, *ir.Object, *ir.Concat:
			ir.EachChild(n, visit)
		default:
			literal = false
		}
	}
	ir.EachChild(&ir.Call{Args: call.Args, Named: call.Named}, visit)
	return literal
}
