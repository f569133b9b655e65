package golang

import (
	"go/ast"
	"go/token"
	"slices"
	"strings"

	"github.com/mcp-shellguard/shellguard/internal/audit/ir"
)

// This file lowers defer, recover and goto.

// deferrals is what a function defers.
type deferrals struct {
	// calls runs, last first, those that the path has deferred. Every way out leads through it.
	calls *ir.Block
	// reset begins the function.
	reset    []ir.Node
	recovers bool
}

// inspectBody visits a function's own nodes, and not those of the functions in it.
func inspectBody(body ast.Node, visit func(ast.Node)) {
	ast.Inspect(body, func(n ast.Node) bool {
		visit(n)
		_, isInner := n.(*ast.FuncLit)
		return !isInner
	})
}

// body lowers the statements of a function.
func (l *lowerer) body(block *ast.BlockStmt) []ir.Node {
	inspectBody(block, func(n ast.Node) {
		switch n := n.(type) {
		case *ast.DeferStmt:
			if l.deferred == nil && !l.onlyReleases(n.Call) {
				l.deferred = &deferrals{calls: &ir.Block{Shared: true}}
			}
		case *ast.BranchStmt:
			if n.Tok == token.GOTO && n.Label != nil {
				if l.lastGoto == nil {
					l.lastGoto, l.gotos = map[string]token.Pos{}, map[string]*destination{}
				}
				l.lastGoto[n.Label.Name] = n.Pos()
			}
		}
	})
	nodes, d := l.statements(block.List), l.deferred
	if d == nil {
		return nodes
	}
	slices.Reverse(d.calls.Nodes)
	try := &ir.Try{Body: ir.Sequence(append(nodes, d.calls)...), Caught: l.temporary()}
	var end ir.Node = &ir.Throw{Value: try.Caught}
	if d.recovers && l.results != nil {
		end = &ir.Return{Value: resultValue(l.results)}
	} else if d.recovers {
		end = &ir.Return{Value: &ir.Unknown{}}
	}
	// It is thrown again, for recover to find.
	try.Catch = ir.Sequence(ir.Maybe(&ir.Throw{Value: try.Caught}), d.calls, end)
	return append(d.reset, try)
}

var releases = []string{"Unlock", "RUnlock", "Done", "Close", "Stop", "End", "cancel", "close", "delete"}

// onlyReleases reports whether a deferred call does the same whenever it runs.
func (l *lowerer) onlyReleases(call *ast.CallExpr) bool {
	name := typeName(call.Fun)
	return slices.Contains(releases, name) && !l.methodNames[name] || strings.HasPrefix(l.qualifiedName(call.Fun), "os.")
}

func (l *lowerer) deferStatement(s *ast.DeferStmt) ir.Node {
	node := l.expression(s.Call)
	call, ok := node.(*ir.Call)
	if !ok || l.onlyReleases(s.Call) {
		return ir.Maybe(node)
	}
	var nodes []ir.Node
	var hold func(n ir.Node) ir.Node
	hold = func(n ir.Node) ir.Node {
		switch n := n.(type) {
		case nil, *ir.Const, *ir.Import, *ir.Global:
			return n
		case *ir.Spread:
			return &ir.Spread{Value: hold(n.Value)}
		}
		held := l.code.Scope.Declare("")
		nodes = append(nodes, &ir.Assign{Var: held, Value: n})
		return held
	}
	if method, ok := call.Callee.(*ir.Get); ok {
		method.Object, method.Key = hold(method.Object), hold(method.Key)
	} else {
		call.Callee = hold(call.Callee)
	}
	call.This = hold(call.This)
	for i, arg := range call.Args {
		call.Args[i] = hold(arg)
	}
	for i, field := range call.Named {
		call.Named[i].Value = hold(field.Value)
	}
	if l.scope != l.code.Scope {
		// Only the last turn of a loop leaves its operands behind.
		nodes = append(nodes, ir.Maybe(call))
	}
	d, pending := l.deferred, l.code.Scope.Declare("")
	d.reset, d.recovers = append(d.reset, &ir.Assign{Var: pending, Value: ir.False}), d.recovers || l.mayRecover(s.Call.Fun)
	d.calls.Nodes = append(d.calls.Nodes, &ir.If{Cond: pending, Then: call})
	return ir.Sequence(append(nodes, &ir.Assign{Var: pending, Value: ir.True})...)
}

// mayRecover reports whether a deferred function calls recover, or is named as if it did.
func (l *lowerer) mayRecover(function ast.Expr) (found bool) {
	var body *ast.BlockStmt
	name := typeName(function)
	if literal, ok := function.(*ast.FuncLit); ok {
		body = literal.Body
	} else if b := l.lookUp(name); b != nil && b.function != nil {
		body = b.function.Body
	} else if selector, ok := function.(*ast.SelectorExpr); ok {
		if method, ok := l.ownMethod(selector); ok {
			body = method.node.Body
		}
	}
	if body == nil {
		name = strings.ToLower(name)
		return strings.Contains(name, "recover") || strings.Contains(name, "panic") || strings.Contains(name, "catch")
	}
	inspectBody(body, func(n ast.Node) {
		id, ok := n.(*ast.Ident)
		found = found || ok && id.Name == "recover"
	})
	return found
}

func resultValue(values []ir.Node) ir.Node {
	if len(values) == 1 {
		return values[0]
	}
	return results(values...)
}

func (l *lowerer) returnStatement(s *ast.ReturnStmt) ir.Node {
	if l.deferred != nil && l.results != nil {
		// A deferred function sees the named results, and may change them.
		var nodes []ir.Node
		if len(s.Results) > 0 {
			var values []ir.Node
			nodes, values = l.values(len(l.results), s.Results, nil)
			for i, result := range l.results {
				nodes = append(nodes, &ir.Assign{Var: result.(*ir.Var), Value: values[i]})
			}
		}
		return ir.Sequence(append(nodes, l.deferred.calls, &ir.Return{Value: resultValue(l.results)})...)
	}
	value := resultValue(l.results)
	if len(s.Results) > 0 {
		value = resultValue(l.operands(s.Results))
	}
	if l.deferred == nil {
		return &ir.Return{Value: value}
	}
	held := l.temporary()
	return ir.Sequence(&ir.Assign{Var: held, Value: value}, l.deferred.calls, &ir.Return{Value: held})
}

// destination is a statement that a goto names.
type destination struct {
	// forward ends where the statement begins, once that is reached. back leads to it from there on.
	forward *ir.Label
	back    func() ir.Node
	reached bool
}

// withGotos lowers a list of statements, some of which may be the destinations of gotos. A jump ahead leaves a label.
// A jump back notes where it goes, and starts the list again, which then jumps ahead.
func (l *lowerer) withGotos(list []ast.Stmt) []ir.Node {
	var again, end *ir.Label
	var nodes []ir.Node
	next := l.temporary()
	for i, statement := range list {
		for s, ok := statement.(*ast.LabeledStmt); ok; s, ok = s.Stmt.(*ast.LabeledStmt) {
			if at := l.lastGoto[s.Label.Name]; at.IsValid() {
				d := &destination{forward: &ir.Label{}}
				d.back = func() ir.Node { return ir.Sequence(&ir.Assign{Var: next, Value: ir.Int(i)}, ir.JumpTo(&again)) }
				if l.gotos[s.Label.Name] = d; at > s.Pos() {
					nodes = append(nodes, &ir.If{Cond: &ir.Operator{Op: ir.Equal, X: next, Y: ir.Int(i)}, Then: &ir.Break{Label: d.forward}})
				}
			}
		}
	}
	for _, statement := range list {
		for s, ok := statement.(*ast.LabeledStmt); ok; s, ok = s.Stmt.(*ast.LabeledStmt) {
			if d := l.gotos[s.Label.Name]; d != nil && !d.reached {
				nodes, d.reached = []ir.Node{ir.Labelled(d.forward, ir.Sequence(nodes...))}, true
			}
		}
		nodes = append(nodes, l.statement(statement, ""))
	}
	if again == nil {
		return nodes
	}
	loop := ir.Infinite(ir.Labelled(again, ir.Sequence(append(nodes, ir.JumpTo(&end))...)))
	return []ir.Node{&ir.Assign{Var: next, Value: ir.Nil}, ir.Labelled(end, loop)}
}

func (l *lowerer) gotoStatement(label string) ir.Node {
	switch d := l.gotos[label]; {
	case d == nil:
		return nil
	case d.reached:
		return d.back()
	default:
		return &ir.Break{Label: d.forward}
	}
}
