package golang

import (
	"go/ast"
	"go/token"
	"strconv"

	"github.com/mcp-shellguard/shellguard/internal/audit/ir"
)

// function is a function that is being lowered.
type function struct {
	code *ir.Func
	// scope takes new variables: the function's, or the innermost loop's.
	scope *ir.Scope
	// results holds the named results, for a bare return.
	results []ir.Node
	jumps   []*jump
	// deferred is nil where it defers nothing of interest.
	deferred *deferrals
	// lastGoto holds, for a label, the position of the last goto that names it. Both are nil without one.
	lastGoto map[string]token.Pos
	gotos    map[string]*destination
}

// within lowers the inside of a function.
func (l *lowerer) within(code *ir.Func, body func() ir.Node) *ir.Func {
	code.Module, code.Scope = l.module, &ir.Scope{}
	outer := l.function
	l.function = &function{code: code, scope: code.Scope}
	l.openBlock()
	code.Body = body()
	l.closeBlock()
	l.function = outer
	return code
}

func (l *lowerer) functionDecl(f *ast.FuncDecl) *ir.Func {
	return l.functionOf(&ir.Func{Name: f.Name.Name, Pos: ir.Pos(f.Name.Pos())}, f.Recv, f.Type, f.Body)
}

// eachField visits each name of a list of parameters, with "_" for one that has none.
func eachField(list *ast.FieldList, visit func(name string, t ast.Expr)) {
	if list == nil {
		return
	}
	for _, field := range list.List {
		if len(field.Names) == 0 {
			visit("_", field.Type)
		}
		for _, name := range field.Names {
			visit(name.Name, field.Type)
		}
	}
}

// typeParameter names the named argument in which a type argument travels.
func typeParameter(position int) string { return "[" + strconv.Itoa(position) + "]" }

func isVariadic(t ast.Expr) bool {
	_, ok := t.(*ast.Ellipsis)
	return ok
}

func (l *lowerer) functionOf(code *ir.Func, receiver *ast.FieldList, signature *ast.FuncType, body *ast.BlockStmt) *ir.Func {
	var types []ir.Node
	eachField(signature.Params, func(_ string, t ast.Expr) { types = append(types, l.typeValue(t)) })
	code.Presumed = l.presumedHandler(signature)
	return l.within(code, func() ir.Node {
		var prologue []ir.Node
		var typeParameters []ir.Param
		eachField(signature.TypeParams, func(name string, _ ast.Expr) {
			b := l.declare(name)
			b.isType, b.variable.Name = true, typeParameter(len(typeParameters))
			typeParameters = append(typeParameters, ir.Param{Var: b.variable, KeywordOnly: true})
		})
		variable := func(name string, t ast.Expr) *ir.Var {
			if name == "_" {
				return l.temporary()
			}
			b := l.declare(name)
			b.declared = t
			if copied := l.copied(b.variable, t, name); copied != ir.Node(b.variable) {
				prologue = append(prologue, &ir.Assign{Var: b.variable, Value: copied})
			}
			return b.variable
		}
		eachField(signature.Params, func(name string, t ast.Expr) {
			if isVariadic(t) {
				code.Rest = variable(name, nil)
				return
			}
			// The compiler has made sure of a number, whoever calls.
			number := l.scalar(t)
			param := ir.Param{Var: variable(name, t), Type: types[len(code.Params)]}
			if code.Params = append(code.Params, param); number != nil && typeName(t) != "bool" {
				prologue = append(prologue, &ir.Assign{Var: param.Var, Value: number})
			} else if _, isSlice := t.(*ast.ArrayType); isSlice && name != "_" {
				prologue = append(prologue, l.storeIn(l.lookUp(name), param.Var))
			} else if l.isDecoded(t) {
				// Generic code may have decoded it without saying into what.
				prologue = append(prologue, &ir.Assign{Var: param.Var, Value: ir.Intrinsic(conformHelper, l.typeValue(t), param.Var)})
			}
		})
		code.Params = append(code.Params, typeParameters...)
		if l.writesRest(signature) {
			list := l.scope.Declare(sharedRest)
			code.Params = append(code.Params, ir.Param{Var: list, Default: ir.Nil, KeywordOnly: true})
			prologue = append(prologue, &ir.Assign{Var: code.Rest, Value: &ir.Operator{Op: ir.Coalesce, X: list, Y: code.Rest}})
		}
		eachField(receiver, func(name string, t ast.Expr) { code.This = variable(name, t) })
		if results := signature.Results; results != nil && len(results.List) > 0 && len(results.List[0].Names) > 0 {
			eachField(results, func(name string, t ast.Expr) {
				zero := l.zero(t)
				result := variable(name, t)
				prologue, l.results = append(prologue, &ir.Assign{Var: result, Value: zero}), append(l.results, result)
			})
		}
		if body == nil {
			return &ir.Unknown{}
		}
		return ir.FunctionBody(ir.Sequence(append(prologue, l.body(body)...)...))
	})
}
