// Package process knows how libraries take a command: which arguments and options make it, and what
// the process that they give lets a program add to it.
package process

import (
	"cmp"
	"math"
	"slices"

	"github.com/mcp-shellguard/shellguard/internal/audit/command"
	"github.com/mcp-shellguard/shellguard/internal/audit/domain"
	"github.com/mcp-shellguard/shellguard/internal/audit/interp"
	"github.com/mcp-shellguard/shellguard/internal/audit/ir"
	"github.com/mcp-shellguard/shellguard/internal/audit/model"
	"github.com/mcp-shellguard/shellguard/internal/audit/sink"
	"github.com/mcp-shellguard/shellguard/internal/audit/store"
	"github.com/mcp-shellguard/shellguard/internal/audit/variant"
)

// Machine is the interpreter with its sinks.
type Machine struct {
	*interp.Machine
	stores *store.Machine
	memo   command.Memo
	// environment holds the input that the program has put in its own.
	environment *domain.Object
	// remote holds, by name, the packages that have a method of that name for a remote shell.
	remote map[string][]string
	// output is what a process gives back, which is not input.
	output *domain.External
	// entries holds those of the program's allowlists.
	entries []*domain.Object
}

// New returns the sinks of a machine.
func New(m *interp.Machine, stores *store.Machine) *Machine {
	output := &domain.Symbol{Path: "process()", Depth: math.MaxInt32, Model: model.Model{Builtin: model.Opaque}}
	return &Machine{
		Machine: m, stores: stores, environment: domain.NewObjectAt(domain.RecordObject, 0), remote: remoteMethodsOf(m.Library),
		output: &domain.External{Symbol: output, State: &domain.Opaque{Package: true}},
	}
}

// run is one run of a sink.
type run struct {
	*Machine
	row     *model.Sink
	keys    *model.Processes
	call    *sink.Call
	builder *sink.Builder
}

func (m *Machine) newRun(site ir.Site, node *ir.Call, row *model.Sink) *run {
	call := &sink.Call{Site: site, Node: node, Sink: row, Unreached: m.InDeadCode}
	return &run{m, row, &m.Library.Processes, call, &sink.Builder{Heap: &m.Heap, Call: call, Memo: &m.memo, ToText: m.ToText}}
}

// RunSink observes a call that starts a process or runs code, and gives its result.
func (m *Machine) RunSink(e *domain.External, c *domain.Call) domain.Value {
	return m.runSink(e, c, nil)
}

// runSink takes a doubt where it isn't known that the call is one of e.
func (m *Machine) runSink(e *domain.External, c *domain.Call, doubt *domain.Doubt) domain.Value {
	row := e.Model.Sink
	if c.Node == nil {
		// Handed to other code as a callback, it has no call of its own to stand on.
		c.Node = &ir.Call{Pos: m.Site(-1).Pos}
	}
	if len(c.Args) == 1 && domain.IsRecord(c.Args[0]) && (row.Form == model.Template || row.Form == model.ProgramAndList) {
		// execa({shell: true}) and $({cwd}) give a function with those options.
		preset := m.NewObject(domain.MapObject)
		m.Spread(preset, c.Options())
		m.Spread(preset, c.Args[0])
		return &domain.Bound{Callee: e, Named: preset}
	}
	callbacks := domain.Filter(domain.AnyElement(c.Args), domain.IsCode)
	for range row.First {
		c.Args = domain.DropFirst(c.Args)
	}
	if row.Count > 0 && row.Count < len(c.Args) {
		c.Args = c.Args[:row.Count]
	}
	r := m.newRun(m.Site(c.Node.Pos), c.Node, row)
	r.call.HasInput, r.builder.Doubt = c.Holds()&domain.HoldsInput != 0, doubt
	process := r.add(c)
	r.call.Literal = process == nil && r.call.Inputs == nil && isLiteral(c.Node, row)
	m.Observe(r.call)
	if row.Form == model.Session && process != nil && callbacks != nil {
		m.Maybe(func() domain.Value { return m.Callback(callbacks, domain.Null, process) })
	}
	for _, callback := range domain.Alts(callbacks) {
		m.HandOver(&domain.Call{Args: []domain.Value{callback.Value}}, nil)
	}
	return cmp.Or(process, r.result())
}

func (r *run) result() domain.Value {
	if r.row.Result != "" {
		return r.Global(r.row.Result)
	}
	return r.output
}

// add adds the invocations of c. It gives the process, if the program can add to them through that.
func (r *run) add(c *domain.Call) domain.Value {
	switch {
	case c.Node.Tagged:
		r.addTemplate(c)
	case r.row.RunsCode():
		r.addCode(c)
	case r.row.Guarded:
		r.addGuarded(r.Arg(c, 0))
	case r.row.Form == model.Servers:
		for _, server := range r.serversIn(cmp.Or(domain.Filter(r.Arg(c, 0), domain.NotNull), c.Options())) {
			r.addProcess(r.fromOptions(nil, server))
		}
	default:
		all := r.operandsOf(c)
		for _, o := range all {
			r.addProcess(o)
		}
		if r.row.Starters != nil {
			return r.describedProcess(all[0].argv)
		}
		if !c.Discarded || c.Holds()&domain.HoldsCode != 0 {
			return r.runningProcess()
		}
	}
	return nil
}

func (r *run) addCode(c *domain.Call) {
	sources := c.Args
	if r.row.Form == model.Source {
		sources = []domain.Value{r.head(c)}
	}
	interpreter := r.words(cmp.Or(r.row.Program, r.keys.Eval))
	domain.EachElement(sources, func(v domain.Value) {
		v = r.ToText(v)
		r.call.DynamicCommand = r.call.DynamicCommand || domain.Dynamic(v)
		if domain.Tainted(v) {
			r.builder.Add(command.Invocation{}, append(slices.Clip(interpreter), v))
		}
	})
}

// addTemplate adds a tagged template, whose values are each one word, unless its options ask for a shell.
func (r *run) addTemplate(c *domain.Call) {
	options := c.Options()
	shell := r.ownOption(options, r.keys.Shell)
	r.call.ShellOption = shell != nil && r.Truth(shell).CanPass && !r.row.Shell
	var line []domain.Value
	for i, literal := range r.ItemsOf(r.Arg(c, 0)) {
		if raw := r.ownOption(r.Arg(c, i), r.keys.Raw); i > 0 && raw != nil {
			line = append(line, r.ToText(raw))
		} else if i > 0 && r.call.ShellOption {
			line = append(line, r.JoinItems(r.Flatten([]domain.Value{r.Arg(c, i)}), domain.Str(" ")))
		} else if i > 0 {
			line = append(line, r.ShellQuote(r.Arg(c, i)))
		}
		line = append(line, literal)
	}
	if !r.call.ShellOption {
		// The library quotes for whichever shell it uses.
		shell = nil
	}
	r.addLine(command.Invocation{Env: r.variables(options)}, shell, []domain.Value{domain.NewText(line)})
	r.addFiles(line)
	r.builder.AddScript(r.call.Invocations, r.Option(options, r.keys.Stdin, domain.Tainted))
}

// addLine adds a command line for each shell that an option, which may be nil, can name.
func (r *run) addLine(like command.Invocation, shell domain.Value, line []domain.Value) {
	var shells []string
	for k := range variant.Count(shell) {
		// The end of a path says which shell it is.
		name := ""
		if leaves := variant.Text(nil, shell, k); len(leaves) > 0 && leaves[len(leaves)-1] != domain.False {
			name, _ = domain.StringOf(leaves[len(leaves)-1])
		} else if len(leaves) > 0 && variant.Count(shell) > 1 {
			continue
		}
		if like.Shell, like.ShellProgram = true, name; !slices.Contains(shells, name) {
			shells = append(shells, name)
			r.builder.Add(like, line)
		}
	}
}

func (r *run) addProcess(o operands) {
	call, row := r.call, r.row
	o.argv = r.builder.WithCheckedHead(o.argv)
	like := command.Invocation{Env: r.variables(o.options), Launch: row.Launch, Remote: row.Remote}
	call.DynamicCommand = call.DynamicCommand || domain.Dynamic(r.ElementAt(o.argv, 0))
	call.DynamicArgs = call.DynamicArgs || slices.ContainsFunc(domain.DropFirst(o.argv), domain.Dynamic)
	call.NoTimeout, call.NoMaxBuffer = r.lacks(o.options, row.Timeout), r.lacks(o.options, row.MaxBuffer)
	usesShell, shell := domain.Decided(row.Shell || o.isLine), r.ownOption(o.options, r.keys.Shell)
	if shell != nil && !row.Launch {
		if call.ShellOption = r.Truth(shell).CanPass; !usesShell.CanPass {
			usesShell = r.Truth(shell)
		}
	}
	executable := domain.Filter(r.ownOption(o.options, r.keys.Executable), domain.NotNull)
	if usesShell.CanPass {
		line := o.argv
		if row.Form == model.Argv {
			// The rest of such a list goes to the shell itself, as $0 and on.
			line = []domain.Value{r.ElementAt(line, 0)}
		}
		r.addLine(like, cmp.Or(executable, shell), line)
	}
	if usesShell.CanFail {
		r.builder.Add(like, o.argv)
		if executable != nil {
			r.builder.Add(like, slices.Concat([]domain.Value{executable}, domain.DropFirst(o.argv)))
		}
	}
	r.builder.AddScript(call.Invocations, r.Option(o.options, r.keys.Stdin, domain.Tainted))
	r.addFiles(o.argv)
	if row.Form != model.ProgramAndList {
		shell = nil
	}
	if chosen := domain.Filter(domain.Join(executable, shell), domain.Tainted); chosen != nil {
		r.builder.Add(command.Invocation{Remote: row.Remote}, []domain.Value{chosen})
	}
	if row.Forks {
		r.addInterpreter(like, o)
	}
}

// addInterpreter adds the interpreter that the options name for a script, and the options that they give it.
func (r *run) addInterpreter(like command.Invocation, o operands) {
	program, args := r.firstOwn(o.options, r.keys.Interpreter), r.firstOwn(o.options, r.keys.InterpreterArgs)
	if program != nil || args != nil {
		r.builder.Add(like, slices.Concat([]domain.Value{cmp.Or(program, r.words(r.keys.Eval)[0])}, r.ItemsOf(args), o.argv))
	}
}

// isLiteral reports whether all of a call's arguments are written out in it.
func isLiteral(call *ir.Call, row *model.Sink) bool {
	literal := len(call.Args)+len(call.Named) > 0 && row.Starters == nil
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
