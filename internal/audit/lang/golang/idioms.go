package golang

import (
	"go/ast"
	"go/token"
	"strings"

	"github.com/mcp-shellguard/shellguard/internal/audit/ir"
)

// This file spells the parts of the library that no row of a table can describe in terms of those that one can.

func results(items ...ir.Node) ir.Node { return &ir.List{Items: items, Results: true} }

// adapt gives what stands for e, which is lowered as call.
func (l *lowerer) adapt(e *ast.CallExpr, call *ir.Call) ir.Node {
	if read := l.readingInput(e, call); read != nil {
		return read
	}
	if len(call.Args) == 0 || e.Ellipsis.IsValid() && len(call.Args) == 1 {
		return call
	}
	args, last := call.Args, len(call.Args)-1
	path := l.qualifiedName(e.Fun)
	if _, parses := parsers[path]; parses {
		return l.parsing(path, args[0])
	}
	switch path {
	case "github.com/creack/pty.Start", "github.com/creack/pty.StartWithSize":
		held := l.temporary()
		method := func(name string) ir.Node {
			return &ir.Call{Callee: &ir.Get{Object: held, Key: ir.Str(name)}, Pos: call.Pos}
		}
		return ir.Sequence(&ir.Assign{Var: held, Value: args[0]}, method("Start"), method(processes.Pipe))
	case "strings.Cut", "bytes.Cut", "path.Split", "path/filepath.Split", "net.SplitHostPort":
		whole := l.temporary()
		return results(ir.Intrinsic(sliceHelper, &ir.Assign{Var: whole, Value: args[0]}, nil), ir.Intrinsic("path.Base", whole), &ir.Unknown{})
	case "strings.EqualFold":
		return &ir.Operator{Op: ir.Equal, X: args[0], Y: args[last]}
	case "cmp.Or":
		if !e.Ellipsis.IsValid() {
			return ir.Fold(ir.Or, args)
		}
	case "strings.Map":
		return ir.Intrinsic("strings.Join", ir.Intrinsic(mapHelper, args[last], args[0]), ir.Str(""))
	case "strings.Replace":
		if count, ok := args[last].(*ir.Const); ok && !strings.HasPrefix(count.Text, "-") {
			call.Callee = &ir.Global{Path: replaceSomeHelper}
		}
	case "slices.Insert":
		copied := l.temporary()
		args[0] = &ir.Assign{Var: copied, Value: ir.Intrinsic("slices.Clone", args[0])}
		return ir.Sequence(ir.Intrinsic(insertHelper, args...), copied)
	case "syscall.Exec", "golang.org/x/sys/unix.Exec":
		if last == 2 {
			args[last] = &ir.Object{Fields: []ir.Field{{Key: ir.Str("Env"), Value: args[last]}}}
		}
	case mcpGo + "WithNumber", mcpGo + "WithInteger", mcpGo + "WithBoolean":
		call.Callee, call.Args = &ir.Global{Path: "mcp.WithString"}, []ir.Node{args[0], &ir.Global{Path: "go.int"}}
	case "github.com/go-chi/chi/v5.URLParam", "github.com/go-chi/chi.URLParam":
		call.Callee, call.Args = &ir.Get{Object: args[0], Key: ir.Str("PathValue")}, args[1:]
	case "github.com/gorilla/mux.Vars":
		return &ir.Get{Object: args[0], Key: ir.Str("PathValue")}
	case mcpGo + "WithStringEnumItems":
		return ir.Intrinsic(listType, ir.Intrinsic("mcp.Enum", &ir.Spread{Value: args[0]}))
	default:
		return l.adaptByName(e, call)
	}
	return call
}

const mcpGo = "github.com/mark3labs/mcp-go/mcp."

// adaptByName covers the calls whose receiver's type isn't known.
func (l *lowerer) adaptByName(e *ast.CallExpr, call *ir.Call) ir.Node {
	name, last := typeName(e.Fun), len(call.Args)-1
	if buffer, _ := l.addressed(e.Args[0]); buffer != nil && last > 0 && (name == "Execute" || name == "ExecuteTemplate") {
		// A template may show any of its data.
		data := l.temporary()
		call.Args[last] = &ir.Assign{Var: data, Value: call.Args[last]}
		return ir.Sequence(call, ir.Intrinsic(sendHelper, l.expression(buffer), &ir.Concat{Parts: []ir.Node{data}, Pos: call.Pos}), &ir.Unknown{})
	}
	if last > 0 && !e.Ellipsis.IsValid() && l.namesCallTool(e.Args[0]) {
		call.Args[last] = l.dispatching(call.Args[last], call.Pos)
	}
	// What takes a context and more does I/O.
	call.Awaited = last > 0 && typeName(e.Args[0]) == "ctx"
	// In f(g()), each result of g is an argument.
	if _, isCall := e.Args[0].(*ast.CallExpr); isCall && last == 0 {
		count := 0
		if _, isMethod := e.Fun.(*ast.SelectorExpr); !isMethod {
			count = l.arity(name)
		} else if strings.HasPrefix(name, "Add") && library().Methods[name].Handler != nil {
			count = 2
		}
		if count > 1 {
			all := l.temporary()
			held := &ir.Assign{Var: all, Value: call.Args[0]}
			call.Args = resultsOf(all, count)
			return ir.Sequence(held, call)
		}
	}
	return call
}

// arity gives the number of parameters of a function of the package, where that is fixed.
func (l *lowerer) arity(name string) int {
	if b := l.lookUp(name); b != nil && b.function != nil {
		if params := b.function.Type.Params; len(params.List) > 0 && !isVariadic(params.List[len(params.List)-1].Type) {
			return params.NumFields()
		}
	}
	return 0
}

func resultsOf(call ir.Node, count int) []ir.Node {
	values := make([]ir.Node, count)
	for i := range values {
		values[i] = &ir.Operator{Op: ir.Result, X: call, Y: ir.Int(i)}
	}
	return values
}

func isZero(e ast.Expr) bool {
	literal, ok := e.(*ast.BasicLit)
	return ok && literal.Value == "0"
}

// lengthTest lowers a comparison of a length with 0 as a test of the value itself. It gives nil for other comparisons.
func (l *lowerer) lengthTest(e *ast.BinaryExpr) ir.Node {
	call, isCall := e.X.(*ast.CallExpr)
	if !isCall || !isZero(e.Y) || len(call.Args) != 1 || typeName(call.Fun) != "len" {
		return nil
	}
	switch e.Op {
	case token.EQL:
		return ir.Negate(l.expression(call.Args[0]))
	case token.NEQ, token.GTR:
		return ir.Negate(ir.Negate(l.expression(call.Args[0])))
	default:
		return nil
	}
}

// indexed gives x where s is `for i := 0; i < len(x); i++` and nothing else changes i. It gives nil for other loops.
func indexed(s *ast.ForStmt) ast.Expr {
	start, _ := s.Init.(*ast.AssignStmt)
	test, _ := s.Cond.(*ast.BinaryExpr)
	step, _ := s.Post.(*ast.IncDecStmt)
	if start == nil || test == nil || step == nil || test.Op != token.LSS || !isZero(start.Rhs[0]) {
		return nil
	}
	length, _ := test.Y.(*ast.CallExpr)
	if length == nil || typeName(length.Fun) != "len" || len(length.Args) != 1 {
		return nil
	}
	index, changed := typeName(step.X), false
	ast.Inspect(s.Body, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.IncDecStmt:
			changed = changed || typeName(n.X) == index
		case *ast.AssignStmt:
			changed = changed || typeName(n.Lhs[0]) == index
		case *ast.ForStmt:
			// Looking into each nested loop again would take quadratic time.
			changed = true
		}
		return !changed
	})
	if changed {
		return nil
	}
	return length.Args[0]
}

func (l *lowerer) selectsFromType(e *ast.SelectorExpr) bool {
	owner, ok := bare(e.X).(*ast.Ident)
	return ok && l.lookUp(owner.Name) != nil && l.lookUp(owner.Name).isType
}

// methodExpression lowers T.Method, which takes its receiver as an argument.
func (l *lowerer) methodExpression(e *ast.SelectorExpr) ir.Node {
	code := &ir.Func{Pos: ir.Pos(e.Pos()), Local: true}
	return l.within(code, func() ir.Node {
		receiver := l.temporary()
		code.Params, code.Rest = []ir.Param{{Var: receiver}}, l.temporary()
		return &ir.Call{Callee: &ir.Get{Object: receiver, Key: ir.Str(e.Sel.Name)}, Args: []ir.Node{&ir.Spread{Value: code.Rest}}, Pos: code.Pos}
	})
}

// enforcedSchema gives what a JSON Schema that is spelled out as a struct allows.
func enforcedSchema(literal *ir.Object) ir.Node {
	var checks []ir.Node
	for _, field := range literal.Fields {
		switch name, _ := field.Key.(*ir.Const); {
		case name == nil:
		case name.Text == "Enum":
			checks = append(checks, ir.Intrinsic("mcp.Enum", &ir.Spread{Value: field.Value}))
		case name.Text == "Pattern":
			checks = append(checks, ir.Intrinsic("mcp.Pattern", field.Value))
		case name.Text == "Items":
			checks = append(checks, ir.Intrinsic(listType, field.Value))
		case name.Text == "Properties":
			checks = append(checks, ir.Intrinsic(objectType, field.Value))
		}
	}
	return ir.Intrinsic(allTypes, checks...)
}
