package golang

import (
	"cmp"
	"go/ast"
	"go/token"
	"slices"

	"github.com/mcp-shellguard/shellguard/internal/audit/ir"
)

// To the engine, a struct is an object that stands for the pointers to it too. This file adds what
// sets Go apart from that: the copies that assignment makes, and pointers to other values.

// typeOf gives the type of e as far as this package spells it out, or nil.
func (l *lowerer) typeOf(e ast.Expr) ast.Expr {
	switch e := ast.Unparen(e).(type) {
	case *ast.Ident:
		if b := l.lookUp(e.Name); b != nil && !b.isType {
			return cmp.Or(b.declared, b.inferred)
		}
	case *ast.CompositeLit:
		return e.Type
	case *ast.TypeAssertExpr:
		return e.Type
	case *ast.UnaryExpr:
		if target := l.typeOf(e.X); e.Op == token.AND && target != nil {
			return &ast.StarExpr{X: target}
		}
	case *ast.StarExpr:
		if pointer, ok := l.typeOf(e.X).(*ast.StarExpr); ok {
			return pointer.X
		}
	case *ast.IndexExpr:
		return l.elementType(l.typeOf(e.X))
	case *ast.SelectorExpr:
		return l.fieldType(l.typeOf(e.X), e.Sel.Name)
	case *ast.CallExpr:
		return l.resultType(e)
	}
	return nil
}

// underlying gives what a type of this package is defined as, or else t.
func (l *lowerer) underlying(t ast.Expr) ast.Expr {
	if _, isPointer := t.(*ast.StarExpr); !isPointer {
		if id, ok := bare(t).(*ast.Ident); ok && l.lookUp(id.Name) != nil && l.lookUp(id.Name).isType {
			return l.lookUp(id.Name).declared
		}
	}
	return t
}

func (l *lowerer) elementType(container ast.Expr) ast.Expr {
	switch t := l.underlying(container).(type) {
	case *ast.ArrayType:
		return t.Elt
	case *ast.MapType:
		return t.Value
	}
	return nil
}

func (l *lowerer) fieldType(owner ast.Expr, field string) (found ast.Expr) {
	if fields, ok := l.underlying(bare(owner)).(*ast.StructType); ok {
		eachField(fields.Fields, func(name string, t ast.Expr) {
			if name == field {
				found = t
			}
		})
	}
	return found
}

func (l *lowerer) resultType(e *ast.CallExpr) ast.Expr {
	id, ok := e.Fun.(*ast.Ident)
	if !ok {
		return nil
	}
	switch b := l.lookUp(id.Name); {
	case b == nil && id.Name == "make" && len(e.Args) > 0:
		return e.Args[0]
	case b == nil && id.Name == "new" && len(e.Args) > 0:
		return &ast.StarExpr{X: e.Args[0]}
	case b != nil && b.isType:
		return id
	case b != nil && b.function != nil && b.function.Type.Results.NumFields() > 0:
		return b.function.Type.Results.List[0].Type
	}
	return nil
}

// noteWritten notes the names on the way to each field or element that a file assigns: a and b for a.b.c = x.
func (l *lowerer) noteWritten(file *ast.File) {
	ast.Inspect(file, func(n ast.Node) bool {
		if assign, ok := n.(*ast.AssignStmt); ok {
			for _, target := range assign.Lhs {
				for owner := ownerOf(target); owner != nil; owner = ownerOf(owner) {
					l.written[typeName(owner)] = true
				}
			}
		}
		return true
	})
}

// ownerOf gives what e is a field or an element of, or nil.
func ownerOf(e ast.Expr) ast.Expr {
	switch e := e.(type) {
	case *ast.SelectorExpr:
		return e.X
	case *ast.IndexExpr:
		return e.X
	}
	return nil
}

// operand lowers e where its value is stored or passed on, under any of these names.
func (l *lowerer) operand(e ast.Expr, names ...string) ir.Node {
	switch ast.Unparen(e).(type) {
	case *ast.Ident, *ast.SelectorExpr, *ast.IndexExpr, *ast.StarExpr:
		return l.copied(l.expression(e), l.typeOf(e), append(names, typeName(e))...)
	}
	return l.expression(e)
}

// copied gives a copy of value if t is a struct or an array, and the package may change it under one of these names.
func (l *lowerer) copied(value ir.Node, t ast.Expr, names ...string) ir.Node {
	if _, isPointer := t.(*ast.StarExpr); t == nil || isPointer {
		return value
	}
	if !slices.ContainsFunc(names, func(name string) bool { return l.written[name] }) && !slices.ContainsFunc(l.methods[typeName(t)], takesPointer) {
		return value
	}
	switch kind := l.underlying(t).(type) {
	case *ast.StructType:
		return ir.Intrinsic(copyHelper, value)
	case *ast.ArrayType:
		if kind.Len != nil {
			return ir.Intrinsic(copyHelper, value)
		}
	case *ast.SelectorExpr:
		// Only the value's own class tells a struct of another package from an interface.
		if l.qualifiedName(kind) != "" {
			return ir.Intrinsic(copyHelper, value, l.typeValue(kind))
		}
	}
	return value
}

func takesPointer(method inFile[*ast.FuncDecl]) bool {
	_, ok := method.node.Recv.List[0].Type.(*ast.StarExpr)
	return ok
}

// ownMethod gives the method of this package that e selects, if the type of its receiver is known.
func (l *lowerer) ownMethod(e *ast.SelectorExpr) (method inFile[*ast.FuncDecl], ok bool) {
	if !l.methodNames[e.Sel.Name] {
		return method, false
	}
	if t := l.typeOf(e.X); l.qualifiedName(t) == "" {
		for _, method := range l.methods[typeName(t)] {
			if method.node.Name.Name == e.Sel.Name {
				return method, true
			}
		}
	}
	return method, false
}

// selector lowers x.name where it isn't called. A method value keeps the receiver that it was made with.
func (l *lowerer) selector(e *ast.SelectorExpr) *ir.Get {
	if method, ok := l.ownMethod(e); ok && !takesPointer(method) {
		return &ir.Get{Object: l.operand(e.X), Key: ir.Str(e.Sel.Name)}
	}
	return &ir.Get{Object: l.expression(e.X), Key: ir.Str(e.Sel.Name)}
}

// callee lowers the function of a call. A method that changes a string or a number gets its address.
func (l *lowerer) callee(e ast.Expr, call *ir.Call) ir.Node {
	selector, ok := e.(*ast.SelectorExpr)
	if !ok || l.selectsFromType(selector) {
		return l.expression(e)
	}
	if method, ok := l.ownMethod(selector); ok && takesPointer(method) {
		t := l.typeOf(selector.X)
		if _, isBasic := l.underlying(bare(t)).(*ast.Ident); isBasic {
			if _, isPointer := t.(*ast.StarExpr); isPointer {
				call.This = l.expression(selector.X)
			} else {
				call.This = l.address(selector.X)
			}
			return &ir.Get{Object: &ir.Get{Object: l.typeValue(t), Key: ir.Str(ir.Prototype)}, Key: ir.Str(selector.Sel.Name)}
		}
	}
	return &ir.Get{Object: l.expression(selector.X), Key: ir.Str(selector.Sel.Name)}
}

// address lowers &e.
func (l *lowerer) address(e ast.Expr) ir.Node {
	place := l.expression(e)
	switch l.underlying(l.typeOf(e)).(type) {
	case *ast.StructType, *ast.SelectorExpr:
		return place
	}
	switch place := place.(type) {
	case *ir.Var:
		place.Captured = true
	case *ir.Get:
	default:
		return place
	}
	return &ir.Operator{Op: ir.Address, X: place}
}

// allocate lowers new(T) and new(value).
func (l *lowerer) allocate(e ast.Expr) ir.Node {
	value := l.zero(e)
	if !l.isType(e) {
		value = l.operand(e)
	}
	if _, isObject := value.(*ir.Object); isObject {
		return value
	}
	held := l.temporary()
	held.Captured = true
	return ir.Sequence(&ir.Assign{Var: held, Value: value}, &ir.Operator{Op: ir.Address, X: held})
}

// storeThrough lowers *pointer = value. A pointer that isn't known to be one stands for its target, and is replaced.
func (l *lowerer) storeThrough(pointer ast.Expr, value ir.Node) ir.Node {
	stored := ir.Intrinsic(storeHelper, l.expression(pointer), value)
	switch pointer.(type) {
	case *ast.Ident, *ast.SelectorExpr:
		return l.assign(pointer, stored)
	}
	return stored
}

// sharedRest names the named argument in which f(list...) passes the list itself, to a function that writes to it.
const sharedRest = "[...]"

// writesRest reports whether f has a variadic parameter that the package may write to.
func (l *lowerer) writesRest(f *ast.FuncType) bool {
	params := f.Params.List
	if len(params) == 0 {
		return false
	}
	last := params[len(params)-1]
	return isVariadic(last.Type) && len(last.Names) == 1 && l.written[last.Names[0].Name]
}
