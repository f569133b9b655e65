package js

import (
	"cmp"
	"slices"

	"github.com/grafana/sobek/ast"

	"github.com/mcp-shellguard/shellguard/internal/audit/ir"
)

// within lowers the inside of f.
func (l *lowerer) within(f *function, pos ir.Pos, body func() ir.Node) *ir.Func {
	f.parent = l.function
	f.code.Module, f.code.Pos, f.code.Scope = l.module, pos, &ir.Scope{}
	scope, mark := l.scope, l.openBlock()
	l.function, l.scope = f, f.code.Scope
	l.descend(1)
	f.code.Body = body()
	l.depth--
	l.function, l.scope = f.parent, scope
	l.closeBlock(mark)
	return f.code
}

// thunk gives an arrow function that the source doesn't spell out.
func (l *lowerer) thunk(body func() ir.Node) *ir.Func {
	return l.within(&function{code: &ir.Func{}, arrow: true}, 0, body)
}

func isFunction(e ast.Expression) bool {
	switch e.(type) {
	case *ast.FunctionLiteral, *ast.ArrowFunctionLiteral:
		return true
	}
	return false
}

func (l *lowerer) functionLiteral(e ast.Expression, f *function) ir.Node {
	node := l.closure(e, f)
	return cmp.Or(zod3Builder(f.code), node)
}

func (l *lowerer) closure(e ast.Expression, f *function) ir.Node {
	if arrow, ok := e.(*ast.ArrowFunctionLiteral); ok {
		f.arrow, f.code.Async = true, arrow.Async
		return l.within(f, l.pos(e), func() ir.Node {
			prologue := l.parameters(arrow.ParameterList)
			if body, ok := arrow.Body.(*ast.BlockStatement); ok {
				return l.body(prologue, arrow.DeclarationList, body.List)
			}
			return ir.Sequence(append(prologue, l.expression(arrow.Body.(*ast.ExpressionBody).Expression))...)
		})
	}
	literal := e.(*ast.FunctionLiteral)
	f.code.Generator, f.code.Async = literal.Generator && !f.yieldAwaits, literal.Async
	lower := func() *ir.Func {
		return l.within(f, l.pos(e), func() ir.Node {
			return l.body(l.parameters(literal.ParameterList), literal.DeclarationList, literal.Body.List)
		})
	}
	if literal.Name == nil || literal.Name.Name.String() == f.code.Name {
		return lower()
	}
	// A named function expression sees itself.
	defer l.closeBlock(l.openBlock())
	f.code.Name = cmp.Or(f.code.Name, literal.Name.Name.String())
	self, _ := l.declare(literal.Name.Name.String())
	if code := lower(); self.variable.Captured {
		return &ir.Assign{Var: self.variable, Value: code}
	}
	return f.code
}

// parameters declares a function's parameters, and gives the code that takes their patterns apart.
func (l *lowerer) parameters(list *ast.ParameterList) (prologue []ir.Node) {
	code := l.function.code
	for _, b := range list.List {
		l.declareAll(b.Target)
	}
	l.declareAll(list.Rest)
	variableFor := func(target ast.Expression) *ir.Var {
		if id, ok := target.(*ast.Identifier); ok {
			return l.names[id.Name.String()].variable
		}
		whole := l.temporary()
		prologue = append(prologue, l.assign(target, whole))
		return whole
	}
	for _, b := range list.List {
		code.Params = append(code.Params, ir.Param{Var: variableFor(b.Target), Default: l.expression(b.Initializer)})
	}
	if loader := l.function.loader; loader != nil && len(code.Params) > 2 && code.Params[2].Var.Name != "" {
		l.names[code.Params[2].Var.Name].modules = loader.modules
	}
	if list.Rest != nil {
		code.Rest = variableFor(list.Rest)
	}
	return prologue
}

func (l *lowerer) body(prologue []ir.Node, vars []*ast.VariableDeclaration, list []ast.Statement) ir.Node {
	nodes := append(prologue, l.hoistVars(vars)...) //nolint:gocritic // the prologue is not used again
	l.declareBlock(list)
	return ir.FunctionBody(ir.Sequence(l.statements(list, append(nodes, l.hoistFunctions(list)...))...))
}

func className(e *ast.ClassLiteral) string {
	if e.Name == nil {
		return "default"
	}
	return e.Name.Name.String()
}

func (l *lowerer) class(e *ast.ClassLiteral, name string) ir.Node {
	defer l.closeBlock(l.openBlock())
	class, self, base := &ir.Class{Name: name}, l.hidden(), l.hidden()
	if e.Name != nil {
		class.Name = className(e)
		self, _ = l.declare(class.Name)
	}
	nodes := []ir.Node{&ir.Assign{Var: base.variable, Value: l.expression(e.SuperClass)}, &ir.Assign{Var: self.variable, Value: class}}
	if e.SuperClass != nil {
		class.Bases = []ir.Node{base.variable}
	}
	var constructor *ast.FunctionLiteral
	var fields []*ast.FieldDefinition
	var initialisers []ast.ClassElement
	for _, element := range e.Body {
		switch member := element.(type) {
		case *ast.MethodDefinition:
			key, name := l.key(member.Key, member.Computed, member.Kind)
			if name == "constructor" && !member.Static {
				constructor = member.Body
				continue
			}
			method := l.functionLiteral(member.Body, &function{code: &ir.Func{Name: name}, base: base, static: member.Static})
			switch getter := member.Kind == ast.PropertyKindGet; {
			case !member.Static:
				class.Methods = append(class.Methods, ir.Field{Key: key, Value: method, Getter: getter})
			case getter:
				nodes = append(nodes, defineGetter(self.variable, key, method))
			default:
				nodes = append(nodes, &ir.Set{Object: self.variable, Key: key, Value: method})
			}
		case *ast.FieldDefinition:
			if !member.Static {
				fields = append(fields, member)
				continue
			}
			initialisers = append(initialisers, member)
		default:
			initialisers = append(initialisers, member)
		}
	}
	class.Constructor = l.constructor(e, class.Name, constructor, fields, base)
	if initialisers != nil {
		nodes = append(nodes, l.staticInitialisers(e, initialisers, self))
	}
	return ir.Sequence(append(nodes, cmp.Or(vendoredClass(e, class.Name), ir.Node(self.variable)))...)
}

func defineGetter(target, key, getter ir.Node) ir.Node {
	return ir.Intrinsic(gettersHelper, target, &ir.Object{Fields: []ir.Field{{Key: key, Value: getter}}})
}

func (l *lowerer) field(field *ast.FieldDefinition) ir.Node {
	key, name := l.key(field.Key, field.Computed, ast.PropertyKindValue)
	return &ir.Set{Object: l.this(), Key: key, Value: l.namedExpression(field.Initializer, name)}
}

func (l *lowerer) constructor(class *ast.ClassLiteral, name string, literal *ast.FunctionLiteral, fields []*ast.FieldDefinition, base *binding) *ir.Func {
	f := &function{code: &ir.Func{Name: name}, base: base, constructor: true}
	return l.within(f, l.pos(class), func() ir.Node {
		var initialise []ir.Node
		for _, field := range fields {
			// A bare declaration would hide what the base class or a decorator sets.
			if field.Initializer != nil {
				initialise = append(initialise, l.field(field))
			}
		}
		if literal != nil {
			return l.body(slices.Concat(l.parameters(literal.ParameterList), initialise), literal.DeclarationList, literal.Body.List)
		}
		if class.SuperClass == nil {
			return ir.Sequence(append(initialise, nil)...)
		}
		f.code.Rest = l.temporary()
		inherited := &ir.Call{Callee: l.use(base), This: l.this(), Args: []ir.Node{&ir.Spread{Value: f.code.Rest}}, Pos: f.code.Pos}
		return ir.Sequence(slices.Concat([]ir.Node{inherited}, initialise, []ir.Node{nil})...)
	})
}

func (l *lowerer) staticInitialisers(class *ast.ClassLiteral, elements []ast.ClassElement, self *binding) ir.Node {
	f := &function{code: &ir.Func{}, receiver: self, once: l.function.once}
	code := l.within(f, l.pos(class), func() ir.Node {
		var nodes []ir.Node
		for _, element := range elements {
			if field, ok := element.(*ast.FieldDefinition); ok {
				nodes = append(nodes, l.field(field))
			} else if static, ok := element.(*ast.ClassStaticBlock); ok {
				mark := l.openBlock()
				nodes = append(nodes, l.body(nil, static.DeclarationList, static.Block.List))
				l.closeBlock(mark)
			}
		}
		return ir.Sequence(nodes...)
	})
	return &ir.Call{Callee: code, Pos: code.Pos}
}
