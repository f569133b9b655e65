package golang

import (
	"go/ast"
	"go/token"

	"github.com/mcp-shellguard/shellguard/internal/audit/ir"
)

// A new list for each `args = append(args, ...)` in a branch would double the ways that args can be.
// So that statement grows the list in place, and such a variable takes a copy of whatever else it is given.

// selfAppend lowers `target = append(target, ...)`. It gives nil for other assignments.
func (l *lowerer) selfAppend(target, value ast.Expr) ir.Node {
	call, ok := value.(*ast.CallExpr)
	if !ok || len(call.Args) < 2 || !sameOperand(call.Fun, ast.NewIdent("append")) || !sameOperand(target, call.Args[0]) {
		return nil
	}
	added := &ir.List{Items: l.arguments(call)[1:], Pos: ir.Pos(call.Pos())}
	grown := &ir.Concat{Parts: []ir.Node{l.expression(target), added}, Pos: added.Pos, Plus: true, InPlace: true}
	switch t := target.(type) {
	case *ast.StarExpr:
		return ir.Intrinsic(storeHelper, l.expression(t.X), grown)
	case *ast.Ident:
		if b := l.lookUp(t.Name); b != nil {
			for _, store := range b.stores {
				store.Value = cloned(store.Value)
			}
			b.stores, b.grows = nil, true
			b.variable.Volatile = b.variable.Volatile || b.owner != l.code
			return &ir.Assign{Var: l.use(b), Value: grown}
		}
	}
	return l.assign(target, grown)
}

func cloned(list ir.Node) ir.Node {
	if _, isNew := list.(*ir.List); isNew {
		return list
	}
	return ir.Intrinsic("slices.Clone", list)
}

// storeIn assigns to a variable, which may yet turn out to grow.
func (l *lowerer) storeIn(b *binding, value ir.Node) ir.Node {
	store := &ir.Assign{Var: l.use(b), Value: value}
	if b.grows {
		store.Value = cloned(value)
	} else {
		b.stores = append(b.stores, store)
	}
	return store
}

func sameOperand(a, b ast.Expr) bool {
	switch a := a.(type) {
	case *ast.Ident:
		b, ok := b.(*ast.Ident)
		return ok && a.Name == b.Name
	case *ast.SelectorExpr:
		b, ok := b.(*ast.SelectorExpr)
		return ok && a.Sel.Name == b.Sel.Name && sameOperand(a.X, b.X)
	case *ast.StarExpr:
		b, ok := b.(*ast.StarExpr)
		return ok && sameOperand(a.X, b.X)
	}
	return false
}

// lazyMap lowers `if m == nil { m = make(map...) }`, so that a map which exists stays the only one. It gives nil for other statements.
func (l *lowerer) lazyMap(s *ast.IfStmt) ir.Node {
	test, ok := s.Cond.(*ast.BinaryExpr)
	if !ok || test.Op != token.EQL || typeName(test.Y) != "nil" || s.Init != nil || s.Else != nil || len(s.Body.List) != 1 {
		return nil
	}
	assign, ok := s.Body.List[0].(*ast.AssignStmt)
	if !ok || len(assign.Lhs) != 1 || assign.Tok != token.ASSIGN || !sameOperand(test.X, assign.Lhs[0]) || !isEmptyMap(assign.Rhs[0]) {
		return nil
	}
	return l.assign(test.X, &ir.Operator{Op: ir.Coalesce, X: l.expression(test.X), Y: &ir.Object{Map: true}})
}

func isEmptyMap(e ast.Expr) bool {
	var t ast.Expr
	if call, ok := e.(*ast.CallExpr); ok && typeName(call.Fun) == "make" && len(call.Args) > 0 {
		t = call.Args[0]
	} else if literal, ok := e.(*ast.CompositeLit); ok && len(literal.Elts) == 0 {
		t = literal.Type
	}
	_, isMap := t.(*ast.MapType)
	return isMap
}
