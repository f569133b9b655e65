package python

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/mcp-shellguard/shellguard/internal/audit/ir"
	"github.com/mcp-shellguard/shellguard/internal/audit/lang/python/syntax"
)

func (l *lowerer) statements(list []syntax.Stmt) ir.Node {
	var nodes []ir.Node
	for _, s := range list {
		if node := l.statement(s); node != nil {
			nodes = append(nodes, node)
		}
	}
	if nodes == nil {
		return nil
	}
	return ir.Sequence(nodes...)
}

func (l *lowerer) statement(statement syntax.Stmt) ir.Node {
	switch s := statement.(type) {
	case *syntax.ExprStmt:
		if _, isDocstring := s.Value.(*syntax.Constant); !isDocstring {
			return l.expression(s.Value)
		}
	case *syntax.Assign:
		value := l.stored(s.Value)
		for _, target := range slices.Backward(s.Targets) {
			value = l.assign(target, value)
		}
		return value
	case *syntax.AnnAssign:
		return l.annotated(s)
	case *syntax.AugAssign:
		return l.augmented(s)
	case *syntax.TypeAlias:
		return l.assign(s.Name, l.expression(s.Value))
	case *syntax.FunctionDef:
		return l.functionDef(s)
	case *syntax.ClassDef:
		return l.classDef(s)
	case *syntax.Return:
		return &ir.Return{Value: l.expression(s.Value)}
	case *syntax.Raise:
		return l.raise(s)
	case *syntax.Assert:
		test := ir.Intrinsic(assertHelper, l.expression(s.Test))
		if _, isConstant := s.Msg.(*syntax.Constant); s.Msg == nil || isConstant {
			return test
		}
		return ir.Sequence(ir.Maybe(&ir.Throw{Value: l.expression(s.Msg)}), test)
	case *syntax.If:
		return &ir.If{Cond: l.expression(s.Test), Then: l.statements(s.Body), Else: l.statements(s.Else)}
	case *syntax.For:
		return l.loop(s.Body, s.Else, func(loop *ir.Loop, body ir.Node) ir.Node {
			loop.Over, loop.Item = l.expression(s.Iter), loop.Scope.Declare("")
			return ir.Sequence(l.assign(s.Target, loop.Item), body)
		})
	case *syntax.While:
		return l.loop(s.Body, s.Else, func(_ *ir.Loop, body ir.Node) ir.Node { return &ir.If{Cond: l.expression(s.Test), Then: body} })
	case *syntax.Break:
		return l.jump(func(target *loop) **ir.Label { return &target.exit })
	case *syntax.Continue:
		return l.jump(func(target *loop) **ir.Label { return &target.next })
	case *syntax.With:
		return l.with(s)
	case *syntax.Try:
		return l.try(s)
	case *syntax.Match:
		return l.match(s)
	case *syntax.Import:
		return l.importModules(s)
	case *syntax.ImportFrom:
		return l.importFrom(s)
	case *syntax.Delete:
		nodes := l.items(s.Targets)
		for i, node := range nodes {
			if entry, ok := node.(*ir.Get); ok {
				nodes[i] = ir.Intrinsic(removeHelper, entry.Object, entry.Key)
			} else if slice, ok := s.Targets[i].(*syntax.Subscript); ok {
				nodes[i] = l.assign(slice, &ir.List{})
			}
		}
		return ir.Sequence(nodes...)
	}
	return nil
}

// assign stores value in a target, and gives the value.
func (l *lowerer) assign(target syntax.Expr, value ir.Node) ir.Node {
	switch t := target.(type) {
	case *syntax.Name:
		return l.assignName(t.ID, value)
	case *syntax.Attribute, *syntax.Subscript:
		if entry, ok := t.(*syntax.Subscript); ok && namesCallTool(entry.Index) {
			value = l.dispatching(value, ir.Pos(entry.Pos))
		}
		if entry, ok := t.(*syntax.Subscript); ok {
			if slice, ok := entry.Index.(*syntax.Slice); ok {
				return l.assignSlice(l.expression(entry.Value), slice, value)
			}
			if owner := l.attributesOf(entry.Value); owner != nil {
				return ir.Intrinsic("setattr", l.expression(owner), l.expression(entry.Index), value)
			}
		}
		if get, ok := l.expression(t).(*ir.Get); ok {
			return l.set(get, value)
		}
		return value
	}
	whole := l.temporary()
	nodes := []ir.Node{&ir.Assign{Var: whole, Value: value}}
	elements, offset := elementsOf(target), 0
	for i, element := range elements {
		if rest, ok := element.(*syntax.Starred); ok {
			nodes, offset = append(nodes, l.assign(rest.Value, ir.Intrinsic(sliceHelper, whole, ir.Int(i)))), len(elements)
		} else {
			nodes = append(nodes, l.assign(element, &ir.Get{Object: whole, Key: ir.Int(i - offset)}))
		}
	}
	return ir.Sequence(append(nodes, whole)...)
}

func (l *lowerer) assignSlice(list ir.Node, slice *syntax.Slice, value ir.Node) ir.Node {
	start, count := cmp.Or(l.expression(slice.Lower), ir.Node(ir.Int(0))), ir.Node(ir.Int(math.MaxInt32))
	if slice.Upper != nil {
		count = &ir.Operator{Op: ir.Arithmetic, X: l.expression(slice.Upper)}
		from, errFrom := strconv.Atoi(ir.Format(start))
		if to, err := strconv.Atoi(ir.Format(count.(*ir.Operator).X)); err == nil && errFrom == nil && to >= from {
			count = ir.Int(to - from)
		}
	}
	return ir.Intrinsic(spliceHelper, list, start, count, &ir.Spread{Value: value})
}

func (l *lowerer) set(target *ir.Get, value ir.Node) ir.Node {
	self := l.names.self
	settingUp := l.names.code.Name == "__init__" && self != nil && target.Object == ir.Node(self.variable)
	if key, ok := target.Key.(*ir.Const); ok && l.names.parent != nil && !settingUp {
		l.mutated[key.Text] = true
	}
	return &ir.Set{Object: target.Object, Key: target.Key, Value: value, Indexed: target.Indexed}
}

func (l *lowerer) augmented(s *syntax.AugAssign) ir.Node {
	old := l.expression(s.Target)
	left, right := old, l.expression(s.Value)
	if s.Op == "|" {
		// A dict or a set grows in place.
		added := l.temporary()
		left, right = ir.Intrinsic(mergeHelper, old, &ir.Assign{Var: added, Value: right}), added
	}
	value := l.binary(s.Op, left, right, ir.Pos(s.Pos))
	if sum, ok := value.(*ir.Concat); ok {
		sum.InPlace = true
	}
	if get, ok := old.(*ir.Get); ok {
		if _, isName := s.Target.(*syntax.Name); !isName {
			return l.set(get, value)
		}
	}
	if name, ok := s.Target.(*syntax.Name); ok {
		return l.assignName(name.ID, value)
	}
	return value
}

func (l *lowerer) loop(body, otherwise []syntax.Stmt, turn func(*ir.Loop, ir.Node) ir.Node) ir.Node {
	target, n := &loop{scope: &ir.Scope{}}, l.names
	n.loops = append(n.loops, target)
	inner := l.statements(body)
	n.loops = n.loops[:len(n.loops)-1]
	repeat := &ir.Loop{Scope: target.scope}
	repeat.Body = turn(repeat, ir.Labelled(target.next, inner))
	return ir.Labelled(target.exit, ir.Sequence(repeat, l.statements(otherwise)))
}

func (l *lowerer) jump(label func(*loop) **ir.Label) ir.Node {
	if loops := l.names.loops; len(loops) > 0 {
		return ir.JumpTo(label(loops[len(loops)-1]))
	}
	return nil
}

func (l *lowerer) with(s *syntax.With) ir.Node {
	entries, managers := make([]ir.Node, len(s.Items)), make([]*ir.Var, len(s.Items))
	for i, item := range s.Items {
		managers[i] = l.temporary()
		entries[i] = ir.Intrinsic(enterHelper, &ir.Assign{Var: managers[i], Value: l.expression(item.Context)})
		if item.Target != nil {
			entries[i] = l.assign(item.Target, entries[i])
		}
	}
	body := l.statements(s.Body)
	for i, item := range slices.Backward(s.Items) {
		path := ""
		if call, ok := item.Context.(*syntax.Call); ok {
			path = l.libraryPath(call.Func)
		}
		if path == "contextlib.suppress" {
			body = &ir.Try{Body: body, Catch: ir.Undefined}
		} else if path != "open" && !strings.HasPrefix(path, "tempfile.") {
			// The manager sees what was raised, and may swallow it.
			caught := l.temporary()
			rescue := &ir.If{Cond: ir.Intrinsic(exitHelper, managers[i], caught), Else: &ir.Throw{Value: caught}}
			body = &ir.Try{Body: ir.Sequence(body, ir.Intrinsic(exitHelper, managers[i], ir.Nil)), Catch: rescue, Caught: caught}
		}
		body = ir.Sequence(entries[i], body)
	}
	return body
}

func (l *lowerer) raise(s *syntax.Raise) ir.Node {
	raised := l.expression(s.Exc)
	if s.Exc == nil && l.names.caught != nil {
		raised = l.names.caught
	}
	if s.Cause != nil {
		return ir.OneOf(&ir.Throw{Value: raised}, &ir.Throw{Value: l.expression(s.Cause)})
	}
	return &ir.Throw{Value: raised}
}

func swallows(handler syntax.Handler) bool {
	_, raises := handler.Body[len(handler.Body)-1].(*syntax.Raise)
	return !raises
}

func (l *lowerer) try(s *syntax.Try) ir.Node {
	yields := l.names.yields
	attempt := l.statements(s.Body)
	if l.names.yields > yields && slices.ContainsFunc(s.Handlers, swallows) {
		l.names.code.Swallows = true
	}
	try := &ir.Try{Body: ir.Sequence(attempt, l.statements(s.Else)), Finally: l.statements(s.Finally), Caught: l.temporary()}
	outer, catchesAll := l.names.caught, false
	l.names.caught = try.Caught
	for _, handler := range s.Handlers {
		name := lastName(handler.Type)
		catchesAll = catchesAll || handler.Type == nil || name == "Exception" || name == "BaseException"
		var caught ir.Node
		if handler.Name != "" {
			caught = l.assignName(handler.Name, try.Caught)
		}
		body := ir.Sequence(caught, l.statements(handler.Body))
		if try.Catch != nil {
			body = ir.OneOf(try.Catch, body)
		}
		try.Catch = body
	}
	if l.names.caught = outer; try.Catch != nil && !catchesAll {
		try.Catch = ir.OneOf(&ir.Throw{Value: try.Caught}, try.Catch)
	}
	return try
}

func (l *lowerer) match(s *syntax.Match) ir.Node {
	subject := l.temporary()
	var chain ir.Node
	for _, c := range slices.Backward(s.Cases) {
		test := l.pattern(c.Pattern, subject)
		if c.Guard != nil {
			test = and(test, l.expression(c.Guard))
		}
		chain = &ir.If{Cond: test, Then: l.statements(c.Body), Else: chain}
	}
	return ir.Sequence(&ir.Assign{Var: subject, Value: l.expression(s.Subject)}, chain)
}

func and(x, y ir.Node) ir.Node { return &ir.Operator{Op: ir.And, X: x, Y: y} }

// pattern gives the test of a case, which also binds its names.
func (l *lowerer) pattern(pattern syntax.Pattern, subject ir.Node) ir.Node {
	capture := func(name string, value ir.Node) ir.Node {
		if name == "" {
			return ir.True
		}
		return ir.Sequence(l.assignName(name, value), ir.True)
	}
	// Whether the subject has the shape isn't known, only what its parts must then be.
	tests := []ir.Node{&ir.Unknown{}}
	below := func(key ir.Node, inner syntax.Pattern) {
		part := l.temporary()
		tests = append(tests, ir.Sequence(&ir.Assign{Var: part, Value: &ir.Get{Object: subject, Key: key}}, l.pattern(inner, part)))
	}
	switch p := pattern.(type) {
	case *syntax.MatchValue:
		if namesCallTool(p.Value) {
			l.names.code.Presumed = dispatcher
		}
		return l.equal(subject, l.expression(p.Value))
	case *syntax.MatchAs:
		if p.Pattern == nil {
			return capture(p.Name, subject)
		}
		return and(l.pattern(p.Pattern, subject), capture(p.Name, subject))
	case *syntax.MatchOr:
		tests = nil
		for _, option := range p.Patterns {
			tests = append(tests, l.pattern(option, subject))
		}
		return ir.Fold(ir.Or, tests)
	case *syntax.MatchSequence:
		offset := 0
		for i, inner := range p.Patterns {
			if rest, ok := inner.(*syntax.MatchStar); ok {
				tests, offset = append(tests, capture(rest.Name, ir.Intrinsic(sliceHelper, subject, ir.Int(i)))), len(p.Patterns)
			} else {
				below(ir.Int(i-offset), inner)
			}
		}
	case *syntax.MatchMapping:
		for i, inner := range p.Patterns {
			below(l.expression(p.Keys[i]), inner)
		}
		tests = append(tests, capture(p.Rest, subject))
	case *syntax.MatchClass:
		tests = append(tests, ir.Intrinsic("isinstance", subject, l.expression(p.Class)))
		for _, inner := range p.Patterns {
			// It stands for the whole of a string, and for some attribute of an instance.
			part := subject
			if library().Schemas[lastName(p.Class)].Op == 0 {
				held := l.temporary()
				part, tests = held, append(tests, ir.Sequence(&ir.Assign{Var: held, Value: &ir.Get{Object: subject, Key: &ir.Unknown{}}}, ir.True))
			}
			tests = append(tests, l.pattern(inner, part))
		}
		for i, inner := range p.KwdPatterns {
			below(ir.Str(p.KwdAttrs[i]), inner)
		}
	}
	return ir.Fold(ir.And, tests)
}
