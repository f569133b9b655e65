package python

import (
	"strings"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/mcp-shellguard/shellguard/internal/audit/ir"
	"github.com/mcp-shellguard/shellguard/internal/audit/lang/python/syntax"
)

// lowerer holds the state of lowering one file. The parser has bounded the tree's depth.
type lowerer struct {
	front   *frontEnd
	module  *ir.Module
	names   *namespace
	mutated map[string]bool
	// submodules holds the dotted names of `import a.b`.
	submodules map[string]bool
	// importsAll is set once `from x import *` may have defined any name.
	importsAll bool
}

// namespace is the names of a module, a function or a class's body.
type namespace struct {
	parent   *namespace
	bindings map[string]*binding
	order    []string
	// code is the function whose scope holds the variables. A class's body uses the one around it.
	code  *ir.Func
	class *class
	loops []*loop
	// owner and self are for super(), in a method.
	owner, self *binding
	// caught holds the exception, in an except clause.
	caught *ir.Var
	// yields counts those that have been lowered.
	yields int
}

type binding struct {
	variable *ir.Var
	owner    *ir.Func
	// count is the number of statements that bind it.
	count int
	// imported, if set, gives its value. It is read late, so that an import cycle needn't be entered in Python's order.
	imported func() ir.Node
	// path is the dotted name that an import gave it.
	path string
	// dispatches is set for a function to which others are added by its register.
	dispatches bool
}

type loop struct {
	exit, next *ir.Label
	scope      *ir.Scope
}

// identifier gives a name as Python compares it.
func identifier(name string) string {
	if strings.ContainsFunc(name, func(r rune) bool { return r >= utf8.RuneSelf }) {
		return norm.NFKC.String(name)
	}
	return name
}

func (l *lowerer) declare(name string) *binding {
	name = identifier(name)
	n := l.names
	b := n.bindings[name]
	if b == nil {
		b = &binding{variable: n.code.Scope.Declare(name), owner: n.code}
		n.bindings[name], n.order = b, append(n.order, name)
	}
	b.count++
	return b
}

func (l *lowerer) temporary() *ir.Var { return l.names.code.Scope.Declare("") }

func (l *lowerer) lookUp(name string) *binding {
	for n := l.names; n != nil; n = n.parent {
		// A class's names are hidden from the functions in it.
		if b := n.bindings[name]; b != nil && (n.class == nil || n == l.names) {
			return b
		}
	}
	return nil
}

func (l *lowerer) use(b *binding) *ir.Var {
	if b.owner != l.names.code {
		b.variable.Captured = true
	}
	return b.variable
}

func (l *lowerer) name(name string) ir.Node {
	name = identifier(name)
	b := l.lookUp(name)
	switch _, isBuiltin := library().Functions[name]; {
	case b != nil && libraryConstants[b.path] != "":
		return ir.Str(libraryConstants[b.path])
	case b != nil && b.imported != nil:
		return b.imported()
	case b != nil:
		return l.use(b)
	case l.importsAll && !isBuiltin && library().Schemas[name].Op == 0:
		return &ir.Operator{Op: ir.OrDefault, X: &ir.Get{Object: ir.Exports(), Key: ir.Str(name)}, Y: &ir.Global{Path: name}}
	}
	return &ir.Global{Path: name}
}

func (l *lowerer) assignName(name string, value ir.Node) ir.Node {
	b := l.lookUp(identifier(name))
	if b == nil {
		b = l.declare(name)
	}
	if b.owner != l.names.code {
		b.variable.Volatile = true
	}
	return &ir.Assign{Var: l.use(b), Value: value}
}

// declareBody declares each name that a body binds, wherever in it that happens.
func (l *lowerer) declareBody(body []syntax.Stmt) {
	outer := map[string]bool{}
	declare := func(name string) {
		if name != "" && name != "*" && !outer[name] {
			l.declare(name)
		}
	}
	visit := func(n syntax.Node) bool {
		switch n := n.(type) {
		case *syntax.Global:
			for _, name := range n.Names {
				outer[name] = true
				l.shareGlobal(name)
			}
		case *syntax.Nonlocal:
			for _, name := range n.Names {
				outer[name] = true
			}
		case *syntax.FunctionDef:
			declare(n.Name)
			return false
		case *syntax.ClassDef:
			declare(n.Name)
			return false
		case *syntax.Lambda:
			return false
		default:
			eachBoundName(n, declare)
		}
		return true
	}
	for _, statement := range body {
		syntax.Inspect(statement, visit)
	}
}

// declareGlobals declares the names that only a function binds, and notes an import that may bind any.
func (l *lowerer) declareGlobals(body []syntax.Stmt) {
	for _, statement := range body {
		syntax.Inspect(statement, func(n syntax.Node) bool {
			switch n := n.(type) {
			case *syntax.Global:
				for _, name := range n.Names {
					l.declare(name)
				}
			case *syntax.ImportFrom:
				l.importsAll = l.importsAll || len(n.Names) == 1 && n.Names[0].Name == "*"
			}
			_, isExpression := n.(syntax.Expr)
			return !isExpression
		})
	}
}

func (l *lowerer) shareGlobal(name string) {
	here, module := l.names, l.names
	for module.parent != nil {
		module = module.parent
	}
	l.names = module
	here.bindings[identifier(name)] = l.declare(name)
	l.names = here
}

// eachBoundName visits the names that n itself binds.
func eachBoundName(n syntax.Node, visit func(string)) {
	switch n := n.(type) {
	case *syntax.Assign:
		for _, target := range n.Targets {
			eachTarget(target, visit)
		}
	case *syntax.AugAssign:
		eachTarget(n.Target, visit)
	case *syntax.AnnAssign:
		if n.Value != nil {
			eachTarget(n.Target, visit)
		}
	case *syntax.For:
		eachTarget(n.Target, visit)
	case *syntax.NamedExpr:
		visit(n.Target.ID)
	case *syntax.TypeAlias:
		visit(n.Name.ID)
	case *syntax.With:
		for _, item := range n.Items {
			eachTarget(item.Target, visit)
		}
	case *syntax.Try:
		for _, handler := range n.Handlers {
			visit(handler.Name)
		}
	case *syntax.Import:
		for _, alias := range n.Names {
			visit(localName(alias))
		}
	case *syntax.ImportFrom:
		for _, alias := range n.Names {
			visit(localName(alias))
		}
	case *syntax.MatchAs:
		visit(n.Name)
	case *syntax.MatchStar:
		visit(n.Name)
	case *syntax.MatchMapping:
		visit(n.Rest)
	}
}

func localName(alias syntax.Alias) string {
	if alias.AsName != "" {
		return alias.AsName
	}
	top, _, _ := strings.Cut(alias.Name, ".")
	return top
}

func eachTarget(target syntax.Expr, visit func(string)) {
	switch t := target.(type) {
	case *syntax.Name:
		visit(t.ID)
	case *syntax.Starred:
		eachTarget(t.Value, visit)
	default:
		for _, element := range elementsOf(target) {
			eachTarget(element, visit)
		}
	}
}

// elementsOf gives the elements of a tuple or a list, and nil for anything else.
func elementsOf(e syntax.Expr) []syntax.Expr {
	switch e := e.(type) {
	case *syntax.Tuple:
		return e.Elts
	case *syntax.List:
		return e.Elts
	}
	return nil
}
