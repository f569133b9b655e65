package js

import (
	"github.com/grafana/sobek/ast"
	"github.com/grafana/sobek/token"

	"github.com/mcp-shellguard/shellguard/internal/audit/ir"
)

func (l *lowerer) assignment(e *ast.AssignExpression) ir.Node {
	if e.Operator == token.ASSIGN {
		return l.assign(e.Left, l.namedExpression(e.Right, nameOf(e.Left)))
	}
	// The target is read and written, but its parts are lowered once: they may hold functions.
	var old ir.Node
	var store func(ir.Node) ir.Node
	if get := l.member(e.Left); get != nil {
		old, store = get, func(value ir.Node) ir.Node { return l.set(get, value) }
	} else {
		old, store = l.expression(e.Left), func(value ir.Node) ir.Node { return l.assign(e.Left, value) }
	}
	right := l.expression(e.Right)
	if e.Operator == token.PLUS {
		return store(&ir.Concat{Parts: []ir.Node{old, right}, Pos: l.pos(e), Plus: true})
	}
	return store(l.operator(e.Operator, old, right))
}

func nameOf(target ast.Expression) string {
	switch t := target.(type) {
	case *ast.Identifier:
		return t.Name.String()
	case *ast.DotExpression:
		return t.Identifier.Name.String()
	}
	return ""
}

// assign stores value in a variable, a property or a pattern of those.
func (l *lowerer) assign(target ast.Expression, value ir.Node) ir.Node {
	l.descend(1)
	defer l.descend(-1)
	switch t := target.(type) {
	case *ast.Identifier:
		return l.assignName(t.Name.String(), value)
	case *ast.AssignExpression:
		return l.assign(t.Left, l.orDefault(value, t.Right))
	case *ast.ObjectPattern:
		return l.objectPattern(t, value)
	case *ast.ArrayPattern:
		return l.arrayPattern(t, value)
	}
	if get := l.member(target); get != nil {
		return l.set(get, value)
	}
	return value
}

func (l *lowerer) set(target *ir.Get, value ir.Node) ir.Node {
	if ir.IsString(target.Key, ir.CallTool) {
		value = l.dispatching(value)
	}
	switch key, _ := target.Key.(*ir.Const); {
	case isExports(target) || isExports(target.Object):
		l.markExported(value)
	case key != nil && !l.function.once && (!l.function.constructor || target.Object != ir.Node(l.function.code.This)):
		l.mutated[key.Text] = true
	}
	return &ir.Set{Object: target.Object, Key: target.Key, Value: value, Indexed: target.Indexed}
}

func (l *lowerer) orDefault(value ir.Node, fallback ast.Expression) ir.Node {
	if fallback == nil {
		return value
	}
	return &ir.Operator{Op: ir.OrDefault, X: value, Y: l.expression(fallback)}
}

func (l *lowerer) objectPattern(pattern *ast.ObjectPattern, value ir.Node) ir.Node {
	whole := l.temporary()
	nodes := []ir.Node{&ir.Assign{Var: whole, Value: value}}
	rest := &ir.Object{Fields: []ir.Field{{Value: whole}}}
	for _, property := range pattern.Properties {
		var key ir.Node
		switch p := property.(type) {
		case *ast.PropertyShort:
			key = ir.Str(p.Name.Name.String())
			nodes = append(nodes, l.assign(&p.Name, l.orDefault(&ir.Get{Object: whole, Key: key}, p.Initializer)))
		case *ast.PropertyKeyed:
			key, _ = l.key(p.Key, p.Computed, p.Kind)
			nodes = append(nodes, l.assign(p.Value, &ir.Get{Object: whole, Key: key}))
		}
		if isConstant(key) {
			rest.Fields = append(rest.Fields, ir.Field{Key: key})
		}
	}
	if pattern.Rest != nil {
		nodes = append(nodes, l.assign(pattern.Rest, rest))
	}
	return ir.Sequence(append(nodes, whole)...)
}

func (l *lowerer) arrayPattern(pattern *ast.ArrayPattern, value ir.Node) ir.Node {
	whole := l.temporary()
	nodes := []ir.Node{&ir.Assign{Var: whole, Value: value}}
	for i, element := range pattern.Elements {
		if element != nil {
			nodes = append(nodes, l.assign(element, &ir.Get{Object: whole, Key: number(i)}))
		}
	}
	if pattern.Rest != nil {
		nodes = append(nodes, l.assign(pattern.Rest, ir.Intrinsic(sliceHelper, whole, number(len(pattern.Elements)))))
	}
	return ir.Sequence(append(nodes, whole)...)
}
