package solve

import (
	"slices"
	"strings"

	"github.com/mcp-shellguard/shellguard/internal/audit/domain"
	"github.com/mcp-shellguard/shellguard/internal/audit/interp"
	"github.com/mcp-shellguard/shellguard/internal/audit/ir"
	"github.com/mcp-shellguard/shellguard/internal/audit/model"
)

// indexer walks one module.
type indexer struct {
	*solver
	module  *ir.Module
	current *outline
	holders []any
	shared  map[*ir.Block]bool
	// seeds are raised once the whole index is there.
	seeds *[]func()
}

func (s *solver) indexProgram() {
	var seeds []func()
	for _, module := range s.program.Modules {
		(&indexer{solver: s, module: module, seeds: &seeds, shared: map[*ir.Block]bool{}}).visit(module.Body)
	}
	for _, raise := range seeds {
		raise()
	}
}

func (x *indexer) seed(level interp.Relevance) {
	x.mayServe = x.mayServe || level == interp.Registers
	o, holders := x.current, slices.Clone(x.holders)
	*x.seeds = append(*x.seeds, func() {
		x.raise(o, level)
		if level == interp.Registers {
			x.raiseHolders(holders, level)
		}
	})
}

func note[K comparable](index map[K][]mention, what K, m mention) {
	if list := index[what]; len(list) == 0 || list[len(list)-1] != m {
		index[what] = append(list, m)
	}
}

func (x *indexer) visit(n ir.Node) {
	switch n := n.(type) {
	case nil, *ir.Const:
	case *ir.Var, *ir.Global, *ir.Import:
		x.visitRoot(n, "")
	case *ir.Get:
		x.visitGet(n, false, false)
	case *ir.If:
		x.visitData(n.Cond)
		x.visit(n.Then)
		x.visit(n.Else)
	case *ir.Concat:
		ir.EachChild(n, x.visitData)
	case *ir.Operator:
		if n.Op == ir.Not || n.Op == ir.Equal || n.Op == ir.Less || n.Op == ir.Greater || n.Op == ir.TypeOf {
			x.visitData(n)
		} else {
			ir.EachChild(n, x.visit)
		}
	case *ir.Func:
		x.visitFunction(n)
	case *ir.Export:
		x.exportedAs[n.Var] = append(x.exportedAs[n.Var], n.Name)
	case *ir.Assign:
		if n.Var.Volatile {
			x.noteAssigned(n.Var)
		}
		x.visitHeld(n.Var, n.Value)
	case *ir.Set:
		if name := constantText(n.Key); name == "" {
			x.noteHolder(x.filled, n.Object)
		} else {
			x.noteAssigned(name)
		}
		x.visit(n.Object)
		x.visitField(ir.Field{Key: n.Key, Value: n.Value})
	case *ir.Object:
		x.visit(n.Class)
		x.visitFields(n.Fields)
	case *ir.Class:
		x.visitFields(n.Methods)
		if n.Constructor != nil && slices.ContainsFunc(n.Methods, x.isToolFunction) {
			// Its constructor may give it the schema.
			*x.seeds = append(*x.seeds, func() { x.raise(x.outlines[n.Constructor], interp.NearSink) })
		}
		ir.EachChild(&ir.Class{Bases: n.Bases, Constructor: n.Constructor}, x.visit)
	case *ir.Call:
		x.visitCall(n)
	case *ir.Block:
		// The arms of a switch that fall through share their blocks.
		if n.Shared {
			if x.shared[n] {
				return
			}
			x.shared[n] = true
		}
		for _, child := range n.Nodes {
			x.noteFed(child)
			x.visit(child)
		}
	default:
		ir.EachChild(n, x.visit)
	}
}

// visitData visits what is only tested or spelled out, and so not called.
func (x *indexer) visitData(n ir.Node) {
	switch n := n.(type) {
	case *ir.Get:
		x.visitGet(n, true, false)
	case *ir.Operator:
		ir.EachChild(n, x.visitData)
	case *ir.Global:
	default:
		x.visit(n)
	}
}

func (x *indexer) visitGet(n *ir.Get, isData, isCalled bool) {
	key := constantText(n.Key)
	if inner, ok := n.Object.(*ir.Get); ok && key != "" && !isCalled {
		x.visitGet(inner, true, false)
	} else {
		x.visitRoot(n.Object, key)
	}
	if key == "" {
		x.visit(n.Key)
	} else if x.current.parent != nil && !x.current.inDependency {
		// A dependency knows none of the program's names, and its own are everywhere.
		note(x.byName, key, mention{by: x.current, isData: isData})
	}
}

func (x *indexer) noteAssigned(holder any) {
	if x.current.parent != nil && !x.current.inDependency {
		note(x.assigners, holder, mention{by: x.current})
	}
}

// noteFed is told of each statement. A method that is called for its effects may keep its arguments.
func (x *indexer) noteFed(statement ir.Node) {
	if call, ok := statement.(*ir.Call); ok && len(call.Args) > 0 {
		if method, ok := call.Callee.(*ir.Get); ok {
			x.noteHolder(x.fed, method.Object)
		}
	}
}

func (x *indexer) noteHolder(holders map[any]bool, container ir.Node) {
	if x.current.parent == nil {
		return
	}
	switch n := container.(type) {
	case *ir.Var:
		if n.Captured {
			holders[n] = true
		}
	case *ir.Get:
		holders[constantText(n.Key)] = true
	}
}

func constantText(n ir.Node) string {
	if c, ok := n.(*ir.Const); ok {
		return c.Text
	}
	return ""
}

// visitRoot visits what a property, which may be "", is read from.
func (x *indexer) visitRoot(n ir.Node, key string) {
	var e *domain.External
	switch n := n.(type) {
	case *ir.Var:
		if n.Captured {
			note(x.byVariable, n, mention{by: x.current, key: key})
		}
	case *ir.Global:
		e = x.machine.Global(n.Path)
	case *ir.Import:
		_, e = x.machine.Resolve(x.module, n.Specifier)
	default:
		x.visit(n)
	}
	if e != nil && x.relevanceOf(e, key) != interp.Irrelevant {
		x.seed(x.relevanceOf(e, key))
	}
}

// relevanceOf gives the relevance of a function that uses e, or its property key.
func (s *solver) relevanceOf(e *domain.External, key string) interp.Relevance {
	if key == ir.Prototype && e.Model.Sink != nil {
		return interp.Irrelevant
	} else if key != "" && s.sinkPaths[e.Path] && e.Model.Sink == nil {
		e = s.machine.Member(e, key)
	}
	switch sink := e.Model.Sink; {
	// A path that ends in a dot is the beginning of "package..name".
	case sink == nil && !s.sinkPaths[e.Path] && !s.sinkPaths[e.Root+"."]:
		return interp.Irrelevant
	case e.Path == "" || sink != nil && (sink.Family == model.Eval || sink.Family == model.FunctionConstructor):
		return interp.NearSink
	}
	return interp.UsesSink
}

func (x *indexer) visitFunction(code *ir.Func) {
	outer, holders := x.current, x.holders
	x.current, x.holders = &outline{code: code, parent: outer, holders: slices.Clone(holders)}, nil
	x.current.inDependency = x.module.InDependency != nil && x.module.InDependency(code.Pos)
	x.outlines[code], x.byScope[code.Scope] = x.current, x.current
	if code.Presumed != nil {
		x.seed(interp.Registers)
	}
	ir.EachChild(code, x.visit)
	x.current, x.holders = outer, holders
}

// maxHolders caps the names that are kept for one function: the outermost and the innermost matter.
const maxHolders = 6

func (x *indexer) visitHeld(holder any, n ir.Node) {
	outer := x.holders
	if len(outer) == maxHolders {
		x.holders = slices.Clone(outer[:maxHolders-1])
	}
	x.holders = append(x.holders, holder)
	x.visit(n)
	x.holders = outer
}

func (x *indexer) visitFields(fields []ir.Field) {
	// A function beside a schema may be a tool.
	var hasName, hasSchema, hasFunction bool
	for _, field := range fields {
		x.visitField(field)
		hasSchema = hasSchema || slices.Contains(x.program.Library.Tool.SchemaKeys, constantText(field.Key))
		hasName = hasName || slices.Contains(x.program.Library.Tool.NameKeys, constantText(field.Key))
		hasFunction = hasFunction || x.isToolFunction(field)
	}
	if hasSchema && hasFunction && (hasName || x.current.parent == nil) {
		x.seed(interp.Registers)
	}
}

func (x *indexer) isToolFunction(field ir.Field) bool {
	return slices.Contains(x.program.Library.Tool.FunctionKeys, constantText(field.Key))
}

func (x *indexer) visitField(field ir.Field) {
	name := constantText(field.Key)
	if name == x.program.Library.Tool.SchemaKeys[0] {
		x.seed(interp.Registers)
	}
	switch value := field.Value.(type) {
	case nil, *ir.Const:
	case *ir.Var:
		// Storing a function under a name is as good as declaring it there.
		x.exportedAs[value] = append(x.exportedAs[value], name)
		x.visit(value)
	default:
		x.visitHeld(name, value)
	}
	if name == "" {
		x.visit(field.Key)
	}
}

func (x *indexer) visitCall(n *ir.Call) {
	var row model.Model
	switch callee := n.Callee.(type) {
	case *ir.Global:
		row = x.machine.Global(callee.Path).Model
	case *ir.Get:
		name := constantText(callee.Key)
		if row = x.program.Library.Methods[name]; row.Handler == nil && x.handlerNames[name] {
			x.seed(interp.Registers)
		}
	}
	if row.Modifies() {
		if method, ok := n.Callee.(*ir.Get); ok && row.Subject == 0 {
			x.noteHolder(x.filled, method.Object)
		} else if row.Subject > 0 && row.Subject <= len(n.Args) {
			x.noteHolder(x.filled, n.Args[row.Subject-1])
		}
	}
	head := ""
	if len(n.Args) > 0 {
		head = constantText(n.Args[0])
	}
	if h := row.Handler; h != nil && (strings.HasPrefix(head, h.NamePrefix) && (h.Decorator || len(n.Args) > 1 || h.NamePrefix == "")) {
		x.seed(interp.Registers)
	}
	if row.Builtin == model.Require && head != "" {
		x.visitRoot(&ir.Import{Specifier: head}, "")
	}
	ir.EachChild(n, func(child ir.Node) {
		if method, ok := child.(*ir.Get); ok && child == n.Callee {
			x.visitGet(method, false, true)
		} else {
			x.visit(child)
		}
	})
}
