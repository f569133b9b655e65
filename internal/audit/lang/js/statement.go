package js

import (
	"slices"

	"github.com/grafana/sobek/ast"
	"github.com/grafana/sobek/token"

	"github.com/mcp-shellguard/shellguard/internal/audit/ir"
)

// hoistVars declares a function's var statements, which start out undefined.
func (l *lowerer) hoistVars(declarations []*ast.VariableDeclaration) (nodes []ir.Node) {
	for _, declaration := range declarations {
		for _, b := range declaration.List {
			eachName(b.Target, func(name string) {
				if declared, isNew := l.declare(name); isNew {
					nodes = append(nodes, &ir.Assign{Var: declared.variable})
				}
			})
			l.noteHelper(b.Target, b.Initializer)
		}
	}
	return nodes
}

// declareBlock declares what a list of statements does.
func (l *lowerer) declareBlock(list []ast.Statement) {
	for _, statement := range list {
		switch s := declarationIn(statement).(type) {
		case *ast.LexicalDeclaration:
			for _, b := range s.List {
				l.declareAll(b.Target)
				l.noteHelper(b.Target, b.Initializer)
			}
		case *ast.FunctionDeclaration:
			l.declareAll(s.Function.Name)
			l.noteHelper(s.Function.Name, s.Function)
		case *ast.ClassDeclaration:
			l.declare(className(s.Class))
		}
	}
}

func (l *lowerer) hoistFunctions(list []ast.Statement) (nodes []ir.Node) {
	for _, statement := range list {
		if s, ok := declarationIn(statement).(*ast.FunctionDeclaration); ok {
			nodes = append(nodes, l.define(s.Function.Name, s.Function))
		}
	}
	return nodes
}

// define lowers `target = value` in a declaration.
func (l *lowerer) define(target, value ast.Expression) ir.Node {
	id, ok := target.(*ast.Identifier)
	if !ok {
		return l.assign(target, l.expression(value))
	}
	name := id.Name.String()
	b := l.names[name]
	if b == nil {
		b, _ = l.declare(name)
	}
	var node ir.Node
	if f, ok := value.(*ast.FunctionLiteral); ok && l.function.once && rollupGuard.MatchString(f.Source) {
		node = l.rollupModule(f)
	} else if b.loader != nil {
		node = l.withChunks(l.moduleTable(value, b.loader))
	} else {
		node = l.namedExpression(value, name)
	}
	if f, ok := node.(*ir.Func); ok {
		f.Local, l.functions[b.variable] = true, f
	}
	return l.noteZod4(&ir.Assign{Var: l.use(b), Value: node})
}

// statements lowers a list whose names are declared in the current block.
func (l *lowerer) statements(list []ast.Statement, nodes []ir.Node) []ir.Node {
	nodes = slices.Grow(nodes, len(list))
	for _, statement := range list {
		if node := l.statement(statement, nil); node != nil {
			nodes = append(nodes, node)
		}
	}
	return nodes
}

func (l *lowerer) blockStatement(list []ast.Statement) ir.Node {
	defer l.closeBlock(l.openBlock())
	l.declareBlock(list)
	return ir.Sequence(l.statements(list, l.hoistFunctions(list))...)
}

func (l *lowerer) statement(statement ast.Statement, labels []string) ir.Node {
	l.descend(1)
	defer l.descend(-1)
	switch s := statement.(type) {
	case *ast.ExpressionStatement:
		node := l.expression(s.Expression)
		if !l.function.once && detached(node) {
			return ir.Maybe(node)
		}
		return node
	case *ast.BlockStatement:
		return l.blockStatement(s.List)
	case *ast.VariableStatement:
		return l.bindings(s.List, false)
	case *ast.LexicalDeclaration:
		return l.bindings(s.List, true)
	case *ast.ClassDeclaration:
		return l.assignName(className(s.Class), l.class(s.Class, ""))
	case *ast.ReturnStatement:
		if m := l.function.machine; m != nil {
			return l.instruction(m, s.Argument)
		}
		return &ir.Return{Value: l.expression(s.Argument)}
	case *ast.ThrowStatement:
		return &ir.Throw{Value: l.expression(s.Argument)}
	case *ast.IfStatement:
		return &ir.If{Cond: l.expression(s.Test), Then: l.substatement(s.Consequent), Else: l.substatement(s.Alternate)}
	case *ast.TryStatement:
		return l.try(s)
	case *ast.SwitchStatement:
		return l.breakable(&jump{names: labels}, func() ir.Node { return l.switchStatement(s) })
	case *ast.ForStatement, *ast.ForInStatement, *ast.ForOfStatement, *ast.WhileStatement, *ast.DoWhileStatement:
		target := &jump{names: labels, isLoop: true}
		return l.breakable(target, func() ir.Node { return l.loop(s, target) })
	case *ast.LabelledStatement:
		labels = append(labels, s.Label.Name.String())
		return l.breakable(&jump{names: labels, named: true}, func() ir.Node { return l.statement(s.Statement, labels) })
	case *ast.BranchStatement:
		return l.branch(s)
	case *ast.WithStatement:
		return ir.Sequence(l.expression(s.Object), l.substatement(s.Body))
	case *ast.ExportDeclaration:
		return l.exportStatement(s)
	}
	return nil
}

// substatement lowers the body of an if or a loop, which sloppy code may make a function declaration.
func (l *lowerer) substatement(s ast.Statement) ir.Node {
	switch s := s.(type) {
	case *ast.FunctionDeclaration:
		return l.blockStatement([]ast.Statement{s})
	case *ast.BlockStatement:
		// Braces add no level of nesting.
		return l.blockStatement(s.List)
	}
	return l.statement(s, nil)
}

func (l *lowerer) bindings(list []*ast.Binding, lexical bool) ir.Node {
	var nodes []ir.Node
	for _, b := range list {
		if b.Initializer != nil || lexical {
			nodes = append(nodes, l.define(b.Target, b.Initializer))
		}
	}
	return ir.Sequence(nodes...)
}

func (l *lowerer) try(s *ast.TryStatement) ir.Node {
	try := &ir.Try{Body: l.blockStatement(s.Body.List)}
	if s.Catch != nil {
		mark := l.openBlock()
		var caught ir.Node
		if s.Catch.Parameter != nil {
			l.declareAll(s.Catch.Parameter)
			try.Caught = l.temporary()
			caught = l.assign(s.Catch.Parameter, try.Caught)
		}
		try.Catch = ir.Sequence(caught, l.blockStatement(s.Catch.Body.List))
		l.closeBlock(mark)
	}
	if s.Finally != nil {
		try.Finally = l.blockStatement(s.Finally.List)
	}
	return try
}

func (l *lowerer) breakable(target *jump, lower func() ir.Node) ir.Node {
	f := l.function
	f.jumps = append(f.jumps, target)
	node := lower()
	f.jumps = f.jumps[:len(f.jumps)-1]
	return ir.Labelled(target.exit, node)
}

func (l *lowerer) branch(s *ast.BranchStatement) ir.Node {
	for _, target := range slices.Backward(l.function.jumps) {
		label := &target.exit
		if s.Token == token.CONTINUE {
			if label = &target.next; !target.isLoop {
				continue
			}
		}
		if s.Label == nil && !target.named || s.Label != nil && slices.Contains(target.names, s.Label.Name.String()) {
			return ir.JumpTo(label)
		}
	}
	return nil
}

func (l *lowerer) loop(statement ast.Statement, target *jump) ir.Node {
	defer l.closeBlock(l.openBlock())
	loop := &ir.Loop{Scope: &ir.Scope{}}
	outer := l.scope
	defer func() { l.scope = outer }()
	body := func(s ast.Statement) ir.Node {
		l.scope = loop.Scope
		node := l.substatement(s)
		return ir.Labelled(target.next, node)
	}
	switch s := statement.(type) {
	case *ast.ForOfStatement:
		if loop.Over = l.expression(s.Source); isRequest(loop.Over) {
			loop.Over = ir.OneOf(loop.Over, &ir.List{Items: []ir.Node{bodyOf(loop.Over)}})
		}
		loop.Body = ir.Sequence(l.loopItem(loop, s.Into), body(s.Body))
	case *ast.ForInStatement:
		loop.Over = ir.Intrinsic("Object.keys", l.expression(s.Source))
		loop.Body = ir.Sequence(l.loopItem(loop, s.Into), body(s.Body))
	case *ast.WhileStatement:
		loop.Body = &ir.If{Cond: l.expression(s.Test), Then: body(s.Body)}
	case *ast.DoWhileStatement:
		loop.Body = ir.Sequence(body(s.Body), l.expression(s.Test))
	case *ast.ForStatement:
		start := l.loopStart(s.Initializer)
		test := ir.Node(ir.True)
		if s.Test != nil {
			test = l.expression(s.Test)
		}
		// The update may have run before any turn, so the first already stands for all.
		update := ir.Maybe(l.expression(s.Update))
		loop.Body = ir.Sequence(update, &ir.If{Cond: test, Then: body(s.Body)})
		return ir.Sequence(start, loop)
	}
	return loop
}

func (l *lowerer) loopStart(initializer ast.ForLoopInitializer) ir.Node {
	switch s := initializer.(type) {
	case *ast.ForLoopInitializerExpression:
		return l.expression(s.Expression)
	case *ast.ForLoopInitializerVarDeclList:
		return l.bindings(s.List, false)
	case *ast.ForLoopInitializerLexicalDecl:
		l.declareBlock([]ast.Statement{&s.LexicalDeclaration})
		return l.bindings(s.LexicalDeclaration.List, true)
	}
	return nil
}

func (l *lowerer) loopItem(loop *ir.Loop, into ast.ForInto) ir.Node {
	l.scope = loop.Scope
	loop.Item = l.temporary()
	switch into := into.(type) {
	case *ast.ForDeclaration:
		l.declareAll(into.Target)
		return l.assign(into.Target, loop.Item)
	case *ast.ForIntoVar:
		return l.assign(into.Binding.Target, loop.Item)
	case *ast.ForIntoExpression:
		return l.assign(into.Expression, loop.Item)
	}
	return nil
}

// switchStatement lowers to a chain of ifs. A case that falls through shares the next one's body.
func (l *lowerer) switchStatement(s *ast.SwitchStatement) ir.Node {
	subject := l.temporary()
	nodes := []ir.Node{&ir.Assign{Var: subject, Value: l.expression(s.Discriminant)}}
	defer l.closeBlock(l.openBlock())
	l.descend(len(s.Body) / ir.CasesPerLevel)
	defer l.descend(-len(s.Body) / ir.CasesPerLevel)
	for _, c := range s.Body {
		l.declareBlock(c.Consequent)
	}
	var arms []*ir.If
	var falls []bool
	var test ir.Node
	fallback := -1
	for i, c := range s.Body {
		nodes = append(nodes, l.hoistFunctions(c.Consequent)...)
		if c.Test == nil {
			fallback = len(arms)
		} else if match := l.equal(subject, l.expression(c.Test)); test == nil {
			test = match
		} else {
			test = &ir.Operator{Op: ir.Or, X: test, Y: match}
		}
		if len(c.Consequent) > 0 || i == len(s.Body)-1 {
			list, ends := withoutFinalBreak(c.Consequent)
			arms, falls = append(arms, &ir.If{Cond: test, Then: ir.Sequence(l.statements(list, nil)...)}), append(falls, !ends)
			test = nil
		}
	}
	for i := len(arms) - 2; i >= 0; i-- {
		if falls[i] {
			ir.FallThrough(arms[i], arms[i+1])
		}
	}
	var chain ir.Node
	if fallback >= 0 {
		chain = arms[fallback].Then
	}
	for _, arm := range slices.Backward(arms) {
		if arm.Cond != nil {
			arm.Else, chain = chain, arm
		}
	}
	return ir.Sequence(append(nodes, chain)...)
}

// withoutFinalBreak also reports whether the statements are seen not to fall through.
func withoutFinalBreak(list []ast.Statement) ([]ast.Statement, bool) {
	if len(list) == 0 {
		return list, false
	}
	rest := list[: len(list)-1 : len(list)-1]
	switch last := list[len(list)-1].(type) {
	case *ast.BranchStatement:
		if last.Token == token.BREAK && last.Label == nil {
			return rest, true
		}
		return list, true
	case *ast.BlockStatement:
		inner, ends := withoutFinalBreak(last.List)
		return append(rest, &ast.BlockStatement{List: inner}), ends
	case *ast.ReturnStatement, *ast.ThrowStatement:
		return list, true
	}
	return list, false
}
