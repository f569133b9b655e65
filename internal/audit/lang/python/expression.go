package python

import (
	"slices"
	"strings"

	"github.com/mcp-shellguard/shellguard/internal/audit/ir"
	"github.com/mcp-shellguard/shellguard/internal/audit/lang/python/syntax"
)

func (l *lowerer) expression(expression syntax.Expr) ir.Node {
	switch e := expression.(type) {
	case nil:
		return nil
	case *syntax.Name:
		return l.name(e.ID)
	case *syntax.Constant:
		return constant(e)
	case *syntax.Attribute:
		if text, ok := libraryConstants[l.libraryPath(e)]; ok {
			return ir.Str(text)
		}
		if isSuper(e.Value) && l.names.self != nil {
			self := l.names.self.variable
			return ir.Intrinsic(inheritedHelper, ir.Intrinsic(superHelper, self, l.use(l.names.owner)), ir.Str(identifier(e.Attr)), self)
		}
		if e.Attr == "__dict__" {
			return ir.Intrinsic("vars", l.expression(e.Value))
		}
		if len(l.submodules) > 0 && l.submodules[dottedName(e, maxDots)] {
			return &ir.Import{Specifier: dottedName(e, maxDots)}
		}
		return &ir.Get{Object: l.expression(e.Value), Key: ir.Str(identifier(e.Attr))}
	case *syntax.Subscript:
		if slice, ok := e.Index.(*syntax.Slice); ok {
			whole := l.expression(e.Value)
			if slice.Step != nil {
				whole = ir.Sequence(l.expression(slice.Step), ir.Intrinsic(timesHelper, whole))
				return ir.Intrinsic(sliceHelper, whole, &ir.Operator{Op: ir.Arithmetic, X: l.expression(slice.Lower), Y: l.expression(slice.Upper)})
			}
			return ir.Intrinsic(sliceHelper, whole, l.expression(slice.Lower), l.expression(slice.Upper))
		}
		if lastName(e.Value) == "Context" {
			// Its type arguments don't change what it is.
			return l.expression(e.Value)
		}
		return &ir.Get{Object: l.expression(e.Value), Key: l.expression(e.Index), Indexed: true}
	case *syntax.Call:
		return l.call(e)
	case *syntax.JoinedStr:
		return &ir.Concat{Parts: l.items(e.Values), Pos: ir.Pos(e.Pos)}
	case *syntax.FormattedValue:
		return l.formatted(e)
	case *syntax.BinOp:
		return l.binary(e.Op, l.expression(e.Left), l.expression(e.Right), ir.Pos(e.Pos))
	case *syntax.BoolOp:
		if e.Op == "and" {
			return ir.Fold(ir.And, l.items(e.Values))
		}
		return ir.Fold(ir.Or, l.items(e.Values))
	case *syntax.UnaryOp:
		return unary(e.Op, l.expression(e.Operand))
	case *syntax.Compare:
		return l.compare(e)
	case *syntax.IfExp:
		return &ir.If{Cond: l.expression(e.Test), Then: l.expression(e.Body), Else: l.expression(e.Else)}
	case *syntax.NamedExpr:
		return l.assign(e.Target, l.expression(e.Value))
	case *syntax.Lambda:
		return l.function(&ir.Func{Pos: ir.Pos(e.Pos)}, e.Params, func() ir.Node { return l.expression(e.Body) })
	case *syntax.List, *syntax.Tuple:
		return &ir.List{Items: l.items(elementsOf(e)), Pos: ir.Pos(e.Range().Pos)}
	case *syntax.Set:
		return &ir.List{Items: l.items(e.Elts), Pos: ir.Pos(e.Pos)}
	case *syntax.Dict:
		return l.dict(e)
	case *syntax.Comp:
		return l.comprehension(e)
	case *syntax.Starred:
		return l.expression(e.Value)
	case *syntax.Await:
		return ir.Awaiting(l.expression(e.Value), "asyncio.shield")
	case *syntax.Yield:
		l.names.code.Generator, l.names.yields = l.names.parent != nil, l.names.yields+1
		if e.From {
			return &ir.Yield{Value: &ir.Spread{Value: l.expression(e.Value)}}
		}
		return &ir.Yield{Value: l.expression(e.Value)}
	}
	return &ir.Unknown{}
}

func constant(e *syntax.Constant) ir.Node {
	switch e.Kind {
	case syntax.Str, syntax.Bytes:
		return ir.Str(e.Value)
	case syntax.Number:
		return ir.NumberLiteral(e.Value)
	case syntax.True:
		return ir.True
	case syntax.False:
		return ir.False
	case syntax.None, syntax.Ellipsis:
	}
	return ir.Nil
}

func (l *lowerer) items(list []syntax.Expr) []ir.Node {
	nodes := make([]ir.Node, len(list))
	for i, e := range list {
		nodes[i] = l.expression(e)
		if _, ok := e.(*syntax.Starred); ok {
			nodes[i] = &ir.Spread{Value: nodes[i]}
		}
	}
	return nodes
}

func (l *lowerer) dict(e *syntax.Dict) ir.Node {
	object := &ir.Object{Map: true}
	for i, key := range e.Keys {
		field := ir.Field{Key: l.expression(key), Value: l.expression(e.Values[i])}
		if namesCallTool(key) {
			field.Value = l.dispatching(field.Value, ir.Pos(e.Pos))
		}
		object.Fields = append(object.Fields, field)
	}
	return object
}

func (l *lowerer) call(e *syntax.Call) ir.Node {
	if check := l.letterCheck(e); check != nil {
		return check
	}
	call := &ir.Call{Args: l.items(e.Args), Pos: ir.Pos(e.Pos)}
	switch method, ok := e.Func.(*syntax.Attribute); {
	case ok && l.names.self != nil && isSuper(method.Value):
		call.This = l.names.self.variable
		call.Callee = &ir.Get{Object: ir.Intrinsic(superHelper, call.This, l.use(l.names.owner)), Key: ir.Str(identifier(method.Attr))}
	case ok && method.Attr == "update" && l.attributesOf(method.Value) != nil:
		call.Callee, call.Args = &ir.Global{Path: mergeHelper}, append([]ir.Node{l.expression(l.attributesOf(method.Value))}, call.Args...)
	default:
		call.Callee = l.expression(e.Func)
	}
	for _, keyword := range e.Keywords {
		field := ir.Field{Value: l.expression(keyword.Value)}
		if keyword.Name != "" {
			field.Key = ir.Str(identifier(keyword.Name))
		}
		if strings.HasPrefix(keyword.Name, "on_") && library().Functions["<"+keyword.Name+">"].Handler != nil {
			field.Value = l.registering("<"+keyword.Name+">", field.Value, call.Pos)
		}
		call.Named = append(call.Named, field)
	}
	return l.adapt(e, call)
}

func isSuper(e syntax.Expr) bool {
	call, ok := e.(*syntax.Call)
	return ok && dottedName(call.Func, 0) == "super"
}

func (l *lowerer) formatted(e *syntax.FormattedValue) ir.Node {
	value := l.expression(e.Value)
	if e.Conversion == 'r' || e.Conversion == 'a' {
		value = &ir.Call{Callee: &ir.Global{Path: "repr"}, Args: []ir.Node{value}, Pos: ir.Pos(e.Pos)}
	}
	if e.Spec == nil || len(e.Spec.Values) == 0 {
		return value
	}
	spec := l.expression(e.Spec)
	if last, ok := e.Spec.Values[len(e.Spec.Values)-1].(*syntax.Constant); ok && strings.TrimRight(last.Value, "dfegxXob") != last.Value {
		return &ir.Operator{Op: ir.Arithmetic, X: value, Y: spec}
	}
	if len(e.Spec.Values) == 1 {
		if _, fixed := e.Spec.Values[0].(*syntax.Constant); fixed {
			return value
		}
	}
	return ir.Sequence(spec, value)
}

func (l *lowerer) binary(op syntax.Op, x, y ir.Node, pos ir.Pos) ir.Node {
	helper := func(path string) ir.Node {
		return &ir.Call{Callee: &ir.Global{Path: path}, Args: []ir.Node{x, y}, Pos: pos}
	}
	right, _ := y.(*ir.Const)
	left, _ := x.(*ir.Const)
	numeric := right != nil && right.Kind == ir.Number && (left == nil || left.Kind == ir.Number)
	switch {
	case op == "+":
		if sum, ok := x.(*ir.Concat); ok && sum.Plus {
			sum.Parts = append(sum.Parts, y)
			return sum
		}
		return &ir.Concat{Parts: []ir.Node{x, y}, Pos: pos, Plus: true}
	case op == "%" && !numeric:
		return helper(printfHelper)
	case op == "/" && !numeric:
		return helper(divideHelper)
	case op == "|":
		return helper(eitherHelper)
	case op == "*" && (isFraction(left) || isFraction(right)):
	case op == "*", !numeric && op != "**" && op != "//":
		return helper("<" + string(op) + ">")
	}
	return &ir.Operator{Op: ir.Arithmetic, X: x, Y: y}
}

func isFraction(c *ir.Const) bool {
	return c != nil && c.Kind == ir.Number && strings.Contains(c.Text, ".")
}

func unary(op syntax.Op, operand ir.Node) ir.Node {
	if op == "not" {
		return ir.Negate(operand)
	}
	if number, ok := operand.(*ir.Const); ok && op == "-" && number.Kind == ir.Number {
		return &ir.Const{Kind: ir.Number, Text: "-" + number.Text}
	}
	return &ir.Operator{Op: ir.Arithmetic, X: operand}
}

func (l *lowerer) compare(e *syntax.Compare) ir.Node {
	if test := l.idiomaticComparison(e); test != nil {
		return test
	}
	if namesCallTool(e.Comparators[0]) && e.Ops[0] == "==" {
		l.names.code.Presumed = dispatcher
	}
	var tests []ir.Node
	left := l.expression(e.Left)
	for i, op := range e.Ops {
		right := l.expression(e.Comparators[i])
		next := right
		if i < len(e.Ops)-1 {
			middle := l.temporary()
			right, next = &ir.Assign{Var: middle, Value: right}, middle
		}
		var test ir.Node
		switch op {
		case "==", "is":
			test = l.equal(left, right)
		case "!=", "is not":
			test = ir.Negate(l.equal(left, right))
		case "in":
			test = &ir.Operator{Op: ir.In, X: left, Y: right}
		case "not in":
			test = ir.Negate(&ir.Operator{Op: ir.In, X: left, Y: right})
		default:
			test = ir.Order(string(op), left, right)
		}
		tests, left = append(tests, test), next
	}
	return ir.Fold(ir.And, tests)
}

func (l *lowerer) equal(x, y ir.Node) ir.Node { return ir.Equals(x, y, l.names.code, dispatcher) }

// stored lowers the value of an assignment. A generator that is kept may run once its variables have changed.
func (l *lowerer) stored(e syntax.Expr) ir.Node {
	generator, ok := e.(*syntax.Comp)
	if !ok || generator.Kind != syntax.GeneratorExp {
		return l.expression(e)
	}
	code := &ir.Func{Pos: ir.Pos(generator.Pos), Local: true, Generator: true}
	return produce(l.within(code, &namespace{}, func() ir.Node { return &ir.Yield{Value: &ir.Spread{Value: l.expression(e)}} }), code.Pos)
}

// comprehension lowers to filters and maps, which keep what is known of a list's shape.
func (l *lowerer) comprehension(e *syntax.Comp) ir.Node {
	// All the closures that it makes see its variables' last values.
	shared := map[string]*binding{}
	if closure, ok := e.Elt.(*syntax.Lambda); ok && !slices.ContainsFunc(closure.Params, func(p syntax.Param) bool { return p.Default != nil }) {
		for _, g := range e.Generators {
			eachTarget(g.Target, func(name string) { shared[name] = &binding{variable: l.temporary(), owner: l.names.code} })
		}
	}
	var from func(generators []syntax.Generator) ir.Node
	from = func(generators []syntax.Generator) ir.Node {
		g := generators[0]
		each := func(body func() ir.Node) ir.Node {
			return l.lambda(ir.Pos(e.Pos), func(item *ir.Var) ir.Node {
				eachTarget(g.Target, func(name string) {
					if b := shared[name]; b != nil {
						l.names.bindings[identifier(name)] = b
					} else {
						l.declare(name)
					}
				})
				return ir.Sequence(l.assign(g.Target, item), body())
			})
		}
		items := l.expression(g.Iter)
		if len(g.Ifs) > 0 {
			items = ir.Intrinsic(filterHelper, items, each(func() ir.Node { return ir.Fold(ir.And, l.items(g.Ifs)) }))
		}
		if len(generators) > 1 {
			return ir.Intrinsic(flatMapHelper, items, each(func() ir.Node { return from(generators[1:]) }))
		}
		return ir.Intrinsic(mapHelper, items, each(func() ir.Node {
			if e.Kind == syntax.DictComp {
				return &ir.List{Items: []ir.Node{l.expression(e.Key), l.expression(e.Elt)}, Pos: ir.Pos(e.Pos)}
			}
			return l.expression(e.Elt)
		}))
	}
	if len(e.Generators) > syntax.MaxDepth {
		return &ir.Unknown{}
	}
	if e.Kind == syntax.DictComp {
		return ir.Intrinsic("dict", from(e.Generators))
	}
	return from(e.Generators)
}
