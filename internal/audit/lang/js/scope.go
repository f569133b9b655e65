package js

import (
	"github.com/grafana/sobek/ast"

	"github.com/mcp-shellguard/shellguard/internal/audit/ir"
	"github.com/mcp-shellguard/shellguard/internal/audit/lang"
)

// lowerer holds the state of lowering one file.
type lowerer struct {
	files  lang.Files
	module *ir.Module
	base   int
	depth  int

	// names holds the innermost binding of each name; shadowed lists what to restore when a block ends.
	names    map[string]*binding
	shadowed []shadow
	block    int
	blocks   int

	function *function
	// scope takes new variables: the function's, or the innermost loop's.
	scope   *ir.Scope
	mutated map[string]bool
	// functions gives the function that a variable was declared as.
	functions map[*ir.Var]*ir.Func
	// readsRequest holds the functions that treat their first parameter as a request.
	readsRequest map[*ir.Func]bool
	// definitions are the functions of the top level; zodClasses names the variables that hold zod's classes.
	definitions []*ir.Assign
	zodClasses  map[*ir.Var]string
}

type binding struct {
	variable *ir.Var
	owner    *function
	block    int
	// imported is the property of variable, a module, that the name stands for.
	imported string
	// helper is the path of the built-in that a compiler's helper function amounts to.
	helper string
	// fromChunk is set for what a minified bundle imports from another of its files.
	fromChunk bool
	// modules is set on webpack's require, and loader on its table of modules. Each is the other.
	modules, loader *binding
}

type shadow struct {
	name    string
	binding *binding
}

// function is a function that is being lowered.
type function struct {
	code   *ir.Func
	parent *function
	arrow  bool
	// once is set for the module's body, and for functions that run once as part of it.
	once                bool
	constructor, static bool
	// yieldAwaits is set for an async function that a compiler has made a generator.
	yieldAwaits bool
	// base holds the base class, in a method.
	base *binding
	// receiver stands in for `this` in a class's static initialisers.
	receiver *binding
	// loader is the require of a module in a webpack bundle.
	loader  *binding
	machine *stateMachine
	jumps   []*jump
}

// jump is a statement that break, and maybe continue, can leave.
type jump struct {
	names         []string
	isLoop, named bool
	exit, next    *ir.Label
}

type tooDeep struct{}

func (l *lowerer) descend(levels int) {
	if l.depth += levels; l.depth > ir.MaxNesting {
		panic(tooDeep{})
	}
}

func catchTooDeep(err *error) {
	switch failure := recover().(type) {
	case nil:
	case tooDeep:
		*err = lang.ErrTooDeep
	default:
		panic(failure)
	}
}

type blockMark struct{ shadowed, block int }

func (l *lowerer) openBlock() blockMark {
	mark := blockMark{len(l.shadowed), l.block}
	l.blocks++
	l.block = l.blocks
	return mark
}

func (l *lowerer) closeBlock(mark blockMark) {
	for i := len(l.shadowed) - 1; i >= mark.shadowed; i-- {
		l.names[l.shadowed[i].name] = l.shadowed[i].binding
	}
	l.shadowed, l.block = l.shadowed[:mark.shadowed], mark.block
}

// declare binds name in the current block, unless it already is.
func (l *lowerer) declare(name string) (b *binding, isNew bool) {
	old := l.names[name]
	if old != nil && old.block == l.block {
		return old, false
	}
	b = &binding{variable: l.scope.Declare(name), owner: l.function, block: l.block}
	l.shadowed = append(l.shadowed, shadow{name, old})
	l.names[name] = b
	return b, true
}

func (l *lowerer) temporary() *ir.Var { return l.scope.Declare("") }

func (l *lowerer) hidden() *binding { return &binding{variable: l.temporary(), owner: l.function} }

func (l *lowerer) use(b *binding) *ir.Var {
	if b.owner != l.function {
		b.variable.Captured = true
	}
	return b.variable
}

func (l *lowerer) name(name string) ir.Node {
	b := l.names[name]
	switch {
	case b == nil:
		return l.unbound(name)
	case b.helper != "":
		return &ir.Global{Path: b.helper}
	case b.imported != "":
		return &ir.Get{Object: l.use(b), Key: ir.Str(b.imported)}
	}
	return l.use(b)
}

func (l *lowerer) unbound(name string) ir.Node {
	switch name {
	case "undefined":
		return ir.Undefined
	case "NaN", "Infinity":
		return &ir.Operator{Op: ir.Arithmetic}
	case "module":
		return &ir.Self{}
	case "exports":
		return ir.Exports()
	case "arguments":
		return l.ownVariable(func(f *ir.Func) **ir.Var { return &f.Arguments })
	}
	if path, ok := snippetNames[name]; ok {
		name = path
	}
	return &ir.Global{Path: name}
}

// ownVariable gives `this` or `arguments`, which an arrow function takes from around it.
func (l *lowerer) ownVariable(slot func(*ir.Func) **ir.Var) ir.Node {
	f := l.function
	for f.arrow && f.receiver == nil {
		f = f.parent
	}
	if f.receiver != nil {
		return l.use(f.receiver)
	}
	if f.parent == nil {
		return ir.Exports()
	}
	v := slot(f.code)
	if *v == nil {
		*v = f.code.Scope.Declare("this")
	}
	return l.use(&binding{variable: *v, owner: f})
}

func (l *lowerer) this() ir.Node { return l.ownVariable(func(f *ir.Func) **ir.Var { return &f.This }) }

func (l *lowerer) assignName(name string, value ir.Node) ir.Node {
	b := l.names[name]
	if b == nil {
		// Sloppy code makes a global of it.
		return &ir.Set{Object: &ir.Global{Path: "globalThis"}, Key: ir.Str(name), Value: value}
	}
	if b.imported != "" {
		return &ir.Set{Object: &ir.Unknown{}, Key: ir.Str(name), Value: value}
	}
	if b.owner != l.function && !l.function.once {
		b.variable.Volatile = true
	}
	return l.noteZod4(&ir.Assign{Var: l.use(b), Value: value})
}

// eachName visits the names that a binding pattern declares.
func eachName(target ast.Node, visit func(string)) {
	switch t := target.(type) {
	case *ast.Identifier:
		visit(t.Name.String())
	case *ast.AssignExpression:
		eachName(t.Left, visit)
	case *ast.PropertyShort:
		visit(t.Name.Name.String())
	case *ast.PropertyKeyed:
		eachName(t.Value, visit)
	case *ast.ObjectPattern:
		for _, property := range t.Properties {
			eachName(property, visit)
		}
		eachName(t.Rest, visit)
	case *ast.ArrayPattern:
		for _, element := range t.Elements {
			eachName(element, visit)
		}
		eachName(t.Rest, visit)
	}
}

func (l *lowerer) declareAll(target ast.Node) {
	eachName(target, func(name string) { l.declare(name) })
}
