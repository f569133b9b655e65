package golang

import (
	"go/ast"
	"go/token"
	"regexp"

	"github.com/mcp-shellguard/shellguard/internal/audit/ir"
)

func (l *lowerer) declaration(group *ast.GenDecl) ir.Node {
	var nodes []ir.Node
	for _, spec := range group.Specs {
		switch spec := spec.(type) {
		case *ast.TypeSpec:
			b := l.declare(spec.Name.Name)
			b.declared, b.isType = spec.Type, true
			nodes = append(nodes, &ir.Assign{Var: b.variable, Value: l.namedType(spec, nil)})
		case *ast.ValueSpec:
			nodes = append(nodes, l.valueSpec(spec, func(name string, value ir.Node) ir.Node {
				b := l.declare(name)
				if b.declared = spec.Type; len(spec.Values) == 1 && len(spec.Names) == 1 {
					b.inferred = l.typeOf(spec.Values[0])
				}
				return l.storeIn(b, value)
			}))
		}
	}
	return ir.Sequence(nodes...)
}

func (l *lowerer) valueSpec(spec *ast.ValueSpec, define func(name string, value ir.Node) ir.Node) ir.Node {
	targets := make([]ast.Expr, len(spec.Names))
	for i, name := range spec.Names {
		targets[i] = name
	}
	nodes, values := l.values(len(targets), spec.Values, targets)
	for i, name := range spec.Names {
		if len(spec.Values) == 0 {
			values[i] = l.zero(spec.Type)
		}
		nodes = append(nodes, define(name.Name, values[i]))
	}
	return ir.Sequence(nodes...)
}

// values gives count values, and the nodes that must run before any is stored. Their targets are optional.
func (l *lowerer) values(count int, list, targets []ast.Expr) (setUp, values []ir.Node) {
	values = make([]ir.Node, count)
	name := func(i int) string {
		if i < len(targets) {
			return typeName(targets[i])
		}
		return ""
	}
	hold := func(n ir.Node) ir.Node {
		held := l.temporary()
		setUp = append(setUp, &ir.Assign{Var: held, Value: n})
		return held
	}
	if count == 1 || len(list) != 1 {
		for i, e := range list {
			value := l.operand(e, name(i))
			if count > 1 || i >= count {
				value = hold(value)
			}
			if i < count {
				values[i] = value
			}
		}
		return setUp, values
	}
	switch e := ast.Unparen(list[0]).(type) {
	case *ast.IndexExpr:
		table, key := hold(l.expression(e.X)), hold(l.expression(e.Index))
		values[0], values[1] = &ir.Get{Object: table, Key: key, Indexed: true}, hold(&ir.Operator{Op: ir.In, X: key, Y: table})
	case *ast.CallExpr:
		all := hold(l.expression(e))
		values = resultsOf(all, count)
		for i := 1; i < count; i++ {
			if !statusName.MatchString(name(i)) {
				values[i] = ir.Intrinsic(resultHelper, all, ir.Int(i))
			}
		}
	default:
		values[0], values[1] = l.expression(e), &ir.Operator{Op: ir.Compare}
	}
	return setUp, values
}

// statusName matches the names of the results that say how a call went, and hold nothing of it.
var statusName = regexp.MustCompile(`^(_?|ok|found|exists|err\w*|\w+Err)$`)

func (l *lowerer) assignment(s *ast.AssignStmt) ir.Node {
	if s.Tok != token.ASSIGN && s.Tok != token.DEFINE {
		right := l.expression(s.Rhs[0])
		if s.Tok == token.ADD_ASSIGN {
			return l.assign(s.Lhs[0], &ir.Concat{Parts: []ir.Node{l.expression(s.Lhs[0]), right}, Pos: ir.Pos(s.Pos()), Plus: true})
		}
		return l.assign(s.Lhs[0], &ir.Operator{Op: ir.Arithmetic, X: l.expression(s.Lhs[0]), Y: right})
	}
	if s.Tok == token.ASSIGN && len(s.Lhs) == 1 {
		if grown := l.selfAppend(s.Lhs[0], s.Rhs[0]); grown != nil {
			return grown
		}
	}
	nodes, values := l.values(len(s.Lhs), s.Rhs, s.Lhs)
	for i, target := range s.Lhs {
		var t ast.Expr
		if i < len(s.Rhs) && s.Tok == token.DEFINE {
			t = l.typeOf(s.Rhs[i])
		}
		nodes = append(nodes, l.store(s.Tok, target, values[i], t))
	}
	return ir.Sequence(nodes...)
}

// store assigns to target, which := first declares, with type t if that is known.
func (l *lowerer) store(operator token.Token, target ast.Expr, value ir.Node, t ast.Expr) ir.Node {
	if id, ok := target.(*ast.Ident); ok && operator == token.DEFINE && id.Name != "_" {
		l.declare(id.Name).inferred = t
	}
	return l.assign(target, value)
}

func (l *lowerer) assign(target ast.Expr, value ir.Node) ir.Node {
	switch t := ast.Unparen(target).(type) {
	case *ast.Ident:
		if b := l.lookUp(t.Name); b != nil && t.Name != "_" {
			b.variable.Volatile = b.variable.Volatile || b.owner != l.code
			return l.storeIn(b, value)
		}
	case *ast.StarExpr:
		return l.storeThrough(t.X, value)
	case *ast.SelectorExpr, *ast.IndexExpr:
		if entry, ok := t.(*ast.IndexExpr); ok && l.namesCallTool(entry.Index) {
			value = l.dispatching(value, ir.Pos(t.Pos()))
		}
		if get, ok := l.expression(t).(*ir.Get); ok {
			if key, ok := get.Key.(*ir.Const); ok {
				l.mutated[key.Text] = true
			}
			return &ir.Set{Object: get.Object, Key: get.Key, Value: value}
		}
	}
	return value
}
