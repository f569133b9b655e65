package golang

import (
	"go/ast"
	"go/token"
	"slices"

	"github.com/mcp-shellguard/shellguard/internal/audit/ir"
)

// jump is a statement that break, and maybe continue, can leave.
type jump struct {
	name       string
	isLoop     bool
	exit, next *ir.Label
}

func (l *lowerer) statements(list []ast.Stmt) (nodes []ir.Node) {
	if l.gotos != nil {
		return l.withGotos(list)
	}
	for _, s := range list {
		if node := l.statement(s, ""); node != nil {
			nodes = append(nodes, node)
		}
	}
	return nodes
}

func (l *lowerer) block(list []ast.Stmt) ir.Node {
	l.openBlock()
	defer l.closeBlock()
	return ir.Sequence(l.statements(list)...)
}

func (l *lowerer) statement(statement ast.Stmt, label string) ir.Node {
	switch s := statement.(type) {
	case *ast.ExprStmt:
		return l.expression(s.X)
	case *ast.AssignStmt:
		return l.assignment(s)
	case *ast.DeclStmt:
		return l.declaration(s.Decl.(*ast.GenDecl))
	case *ast.IncDecStmt:
		return l.assign(s.X, &ir.Operator{Op: ir.Arithmetic})
	case *ast.SendStmt:
		return ir.Intrinsic(sendHelper, l.expression(s.Chan), l.operand(s.Value))
	case *ast.GoStmt:
		node := l.expression(s.Call)
		if call, ok := node.(*ir.Call); ok {
			call.Background = true
		}
		return ir.Maybe(node)
	case *ast.DeferStmt:
		return l.deferStatement(s)
	case *ast.ReturnStmt:
		return l.returnStatement(s)
	case *ast.BlockStmt:
		return l.block(s.List)
	case *ast.LabeledStmt:
		return l.statement(s.Stmt, s.Label.Name)
	case *ast.BranchStmt:
		return l.branch(s)
	case *ast.IfStmt:
		if made := l.lazyMap(s); made != nil {
			return made
		}
		l.openBlock()
		defer l.closeBlock()
		return ir.Sequence(l.statement(s.Init, ""), &ir.If{Cond: l.expression(s.Cond), Then: l.block(s.Body.List), Else: l.statement(s.Else, "")})
	case *ast.ForStmt, *ast.RangeStmt, *ast.SwitchStmt, *ast.TypeSwitchStmt, *ast.SelectStmt:
		target := &jump{name: label}
		l.openBlock()
		l.jumps = append(l.jumps, target)
		node := l.breakable(s, target)
		l.jumps = l.jumps[:len(l.jumps)-1]
		l.closeBlock()
		return ir.Labelled(target.exit, node)
	}
	return nil
}

func (l *lowerer) branch(s *ast.BranchStmt) ir.Node {
	if s.Tok == token.GOTO && s.Label != nil {
		return l.gotoStatement(s.Label.Name)
	}
	for _, target := range slices.Backward(l.jumps) {
		switch {
		case s.Label != nil && s.Label.Name != target.name:
		case s.Tok == token.BREAK:
			return ir.JumpTo(&target.exit)
		case s.Tok == token.CONTINUE && target.isLoop:
			return ir.JumpTo(&target.next)
		}
	}
	return nil
}

func (l *lowerer) breakable(statement ast.Stmt, target *jump) ir.Node {
	loop := &ir.Loop{Scope: &ir.Scope{}}
	outer := l.scope
	defer func() { l.scope = outer }()
	body := func(block *ast.BlockStmt) ir.Node {
		l.scope, target.isLoop = loop.Scope, true
		inner := l.block(block.List)
		return ir.Labelled(target.next, inner)
	}
	switch s := statement.(type) {
	case *ast.ForStmt:
		start, test := l.statement(s.Init, ""), ir.Node(ir.True)
		if over := indexed(s); over != nil {
			// What the body checks of one element then holds for all.
			loop.Over, loop.Item = l.expression(over), loop.Scope.Declare("")
			loop.Body = ir.Sequence(l.statement(s.Post, ""), body(s.Body))
			return ir.Sequence(start, loop)
		}
		if s.Cond != nil {
			test = l.expression(s.Cond)
		}
		loop.Body = ir.Sequence(ir.Maybe(l.statement(s.Post, "")), &ir.If{Cond: test, Then: body(s.Body)})
		return ir.Sequence(start, loop)
	case *ast.RangeStmt:
		element := l.elementType(l.typeOf(s.X))
		if loop.Over = ir.Intrinsic(rangeHelper, l.expression(s.X)); s.Value == nil && element == nil {
			// It may be a channel.
			loop.Over = ir.Awaited(loop.Over)
		}
		l.scope = loop.Scope
		loop.Item = l.temporary()
		var nodes []ir.Node
		if s.Key != nil {
			nodes = append(nodes, l.store(s.Tok, s.Key, &ir.Get{Object: loop.Item, Key: ir.Int(0)}, nil))
		}
		if s.Value != nil {
			value := l.copied(&ir.Get{Object: loop.Item, Key: ir.Int(1)}, element, typeName(s.Value))
			nodes = append(nodes, l.store(s.Tok, s.Value, value, element))
		}
		loop.Body = ir.Sequence(append(nodes, body(s.Body))...)
		return loop
	case *ast.SwitchStmt:
		return l.switchStatement(s)
	case *ast.TypeSwitchStmt:
		return l.typeSwitch(s)
	case *ast.SelectStmt:
		var chain ir.Node
		for _, clause := range s.Body.List {
			c := clause.(*ast.CommClause)
			chain = ir.OneOf(l.block(append([]ast.Stmt{c.Comm}, c.Body...)), chain)
		}
		return chain
	}
	return nil
}

func (l *lowerer) switchStatement(s *ast.SwitchStmt) ir.Node {
	subject := l.temporary()
	nodes := []ir.Node{l.statement(s.Init, ""), &ir.Assign{Var: subject, Value: l.expression(s.Tag)}}
	var arms []*ir.If
	for _, clause := range slices.Backward(s.Body.List) {
		c := clause.(*ast.CaseClause)
		arm := &ir.If{Then: l.block(c.Body)}
		if len(c.Body) > 0 {
			if last, ok := c.Body[len(c.Body)-1].(*ast.BranchStmt); ok && last.Tok == token.FALLTHROUGH && arms != nil {
				ir.FallThrough(arm, arms[len(arms)-1])
			}
		}
		l.noteComparison(c.List...)
		tests := l.expressions(c.List)
		for i := 0; s.Tag != nil && i < len(tests); i++ {
			tests[i] = l.equal(subject, tests[i])
		}
		if len(tests) > 0 {
			arm.Cond = ir.Fold(ir.Or, tests)
		}
		arms = append(arms, arm)
	}
	return ir.Sequence(append(nodes, chain(arms))...)
}

// chain links the arms of a switch, which are given last first. The one without a test is the default.
func chain(arms []*ir.If) (first ir.Node) {
	for _, arm := range arms {
		if arm.Cond == nil {
			first = arm.Then
		}
	}
	for _, arm := range arms {
		if arm.Cond != nil {
			arm.Else, first = first, arm
		}
	}
	return first
}

func (l *lowerer) typeSwitch(s *ast.TypeSwitchStmt) ir.Node {
	var name, asserted ast.Expr
	if assign, ok := s.Assign.(*ast.AssignStmt); ok {
		name, asserted = assign.Lhs[0], assign.Rhs[0]
	} else {
		asserted = s.Assign.(*ast.ExprStmt).X
	}
	subject := l.temporary()
	nodes := []ir.Node{l.statement(s.Init, ""), &ir.Assign{Var: subject, Value: l.expression(asserted)}}
	var arms []*ir.If
	for _, clause := range slices.Backward(s.Body.List) {
		c := clause.(*ast.CaseClause)
		arm, value := &ir.If{}, ir.Node(subject)
		if c.List != nil {
			arm.Cond = &ir.Unknown{}
			if !slices.ContainsFunc(c.List, func(t ast.Expr) bool { return l.scalar(t) == nil }) {
				value = l.scalar(c.List[0])
			}
		}
		l.openBlock()
		arm.Then = ir.Sequence(l.store(token.DEFINE, name, value, nil), l.block(c.Body))
		l.closeBlock()
		arms = append(arms, arm)
	}
	return ir.Sequence(append(nodes, chain(arms))...)
}
