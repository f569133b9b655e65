package js

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/grafana/sobek/ast"
	"github.com/grafana/sobek/token"

	"github.com/mcp-shellguard/shellguard/internal/audit/ir"
)

func (l *lowerer) pos(n ast.Node) ir.Pos { return ir.Pos(int(n.Idx0()) - l.base) }

func number(n any) *ir.Const { return &ir.Const{Kind: ir.Number, Text: fmt.Sprint(n)} }

func (l *lowerer) expression(e ast.Expression) ir.Node { return l.namedExpression(e, "") }

// namedExpression lowers e. An anonymous function or class takes the name.
func (l *lowerer) namedExpression(e ast.Expression, name string) ir.Node {
	switch e := e.(type) {
	case nil:
		return nil
	case *ast.Identifier:
		return l.name(e.Name.String())
	case *ast.StringLiteral:
		return ir.Str(e.Value.String())
	case *ast.NumberLiteral:
		if len(e.Literal) == 1 {
			return &ir.Const{Kind: ir.Number, Text: e.Literal}
		}
		return number(e.Value)
	case *ast.BooleanLiteral:
		if e.Value {
			return ir.True
		}
		return ir.False
	case *ast.NullLiteral:
		return ir.Nil
	case *ast.RegExpLiteral:
		return &ir.Const{Kind: ir.Regexp, Text: e.Flags + "/" + e.Pattern}
	case *ast.ThisExpression:
		return l.this()
	}
	l.descend(1)
	node := l.compound(e, name)
	l.depth--
	return node
}

func (l *lowerer) compound(e ast.Expression, name string) ir.Node {
	if l.isChunkTable(name) {
		return l.chunkTable(e)
	}
	switch e := e.(type) {
	case *ast.DotExpression, *ast.PrivateDotExpression, *ast.BracketExpression:
		get := l.member(e)
		if dot, ok := e.(*ast.DotExpression); ok && isSuper(dot.Left) {
			return ir.Intrinsic(inheritedHelper, get.Object, get.Key, l.this())
		}
		return l.plainRead(get)
	case *ast.CallExpression:
		return l.call(e)
	case *ast.NewExpression:
		call := &ir.Call{Callee: l.expression(e.Callee), Args: l.items(e.ArgumentList), Pos: l.pos(e), New: true}
		if node := l.adaptConstruction(call); node != nil {
			return node
		}
		return plainConstruction(call)
	case *ast.AssignExpression:
		return l.assignment(e)
	case *ast.BinaryExpression:
		return l.binary(e)
	case *ast.UnaryExpression:
		return l.unary(e)
	case *ast.ConditionalExpression:
		return &ir.If{Cond: l.expression(e.Test), Then: l.expression(e.Consequent), Else: l.expression(e.Alternate)}
	case *ast.FunctionLiteral, *ast.ArrowFunctionLiteral:
		return l.functionLiteral(e, &function{code: &ir.Func{Name: name}})
	case *ast.ClassLiteral:
		return l.class(e, name)
	case *ast.ObjectLiteral:
		return l.object(e)
	case *ast.ArrayLiteral:
		return &ir.List{Items: l.items(e.Value), Pos: l.pos(e)}
	case *ast.TemplateLiteral:
		return l.template(e)
	case *ast.SequenceExpression:
		nodes := l.items(e.Sequence)
		if _, idle := nodes[0].(*ir.Const); idle && len(nodes) > 1 {
			nodes = nodes[1:]
		}
		return ir.Sequence(nodes...)
	case *ast.AwaitExpression:
		return awaited(l.expression(e.Argument))
	case *ast.YieldExpression:
		value := l.expression(e.Argument)
		if l.function.yieldAwaits {
			return awaited(value)
		}
		if e.Delegate {
			value = &ir.Spread{Value: value}
		}
		return &ir.Yield{Value: value}
	case *ast.OptionalChain:
		return l.expression(e.Expression)
	case *ast.Optional:
		return l.expression(e.Expression)
	case *ast.DynamicImportExpression:
		return &ir.Global{Path: "require"}
	case *ast.MetaProperty:
		return &ir.Global{Path: "import"}
	}
	return &ir.Unknown{}
}

func (l *lowerer) items(list []ast.Expression) []ir.Node {
	nodes := make([]ir.Node, len(list))
	for i, e := range list {
		if spread, ok := e.(*ast.SpreadElement); ok {
			nodes[i] = &ir.Spread{Value: l.expression(spread.Expression)}
		} else {
			nodes[i] = l.expression(e)
		}
	}
	return nodes
}

// member lowers a property access, and gives nil for anything else.
func (l *lowerer) member(e ast.Expression) *ir.Get {
	switch e := e.(type) {
	case *ast.DotExpression:
		return &ir.Get{Object: l.owner(e.Left), Key: ir.Str(e.Identifier.Name.String())}
	case *ast.PrivateDotExpression:
		return &ir.Get{Object: l.owner(e.Left), Key: ir.Str("#" + e.Identifier.Name.String())}
	case *ast.BracketExpression:
		return &ir.Get{Object: l.owner(e.Left), Key: l.expression(e.Member), Indexed: true}
	}
	return nil
}

func isSuper(e ast.Expression) bool {
	_, ok := e.(*ast.SuperExpression)
	return ok
}

func (l *lowerer) owner(e ast.Expression) ir.Node {
	if isSuper(e) {
		if l.inStaticMethod() {
			return l.baseClass()
		}
		return &ir.Get{Object: l.baseClass(), Key: ir.Str(ir.Prototype)}
	}
	return l.expression(e)
}

func (l *lowerer) inStaticMethod() bool {
	f := l.function
	for f.base == nil && f.parent != nil {
		f = f.parent
	}
	return f.static
}

func (l *lowerer) baseClass() ir.Node {
	for f := l.function; f != nil; f = f.parent {
		if f.base != nil {
			return l.use(f.base)
		}
	}
	return &ir.Unknown{}
}

func (l *lowerer) call(e *ast.CallExpression) ir.Node {
	if node := l.loaderCall(e); node != nil {
		return node
	}
	if m := l.function.machine; m != nil {
		if node := m.stateCall(e); node != nil {
			return node
		}
	}
	if generator := asyncGenerator(e); generator != nil {
		return l.functionLiteral(generator, &function{code: &ir.Func{}, yieldAwaits: true})
	}
	call := &ir.Call{}
	switch callee := e.Callee.(type) {
	case *ast.SuperExpression:
		call.Callee, call.This = l.baseClass(), l.this()
	case *ast.FunctionLiteral, *ast.ArrowFunctionLiteral:
		call.Callee = l.functionLiteral(callee, &function{code: &ir.Func{}, once: l.function.once})
	default:
		if dot, ok := callee.(*ast.DotExpression); ok && isSuper(dot.Left) {
			call.Callee, call.This = l.member(dot), l.this()
		} else {
			call.Callee = l.expression(callee)
		}
	}
	call.Pos = l.pos(e)
	if _, imports := e.Callee.(*ast.DynamicImportExpression); imports {
		// The parser gives the keyword no position.
		call.Pos = ir.Pos(int(e.LeftParenthesis) - l.base - len("import"))
	}
	helper := helperOf(call.Callee)
	if b := l.names[nameOf(e.Callee)]; helper == "" && b != nil && b.fromChunk && l.function.once {
		// It is as good as certain to be the helper that wraps a module, if it is given a function at all.
		helper = initHelper
	}
	switch helper {
	case asyncHelper:
		call.Args = l.wrappedArguments(e.ArgumentList, function{yieldAwaits: true})
	case stepsHelper:
		if len(e.ArgumentList) == 2 && l.function.yieldAwaits {
			if body, ok := e.ArgumentList[1].(*ast.FunctionLiteral); ok {
				return &ir.Call{Callee: l.steps(body), Pos: call.Pos}
			}
		}
		call.Args = l.items(e.ArgumentList)
	case superHelper:
		if len(e.ArgumentList) == 3 {
			return &ir.Get{Object: &ir.Get{Object: l.baseClass(), Key: ir.Str("prototype")}, Key: l.expression(e.ArgumentList[2])}
		}
	case commonJSHelper, initHelper:
		call.Args = l.wrappedArguments(e.ArgumentList, function{once: true})
	default:
		call.Args = l.items(e.ArgumentList)
	}
	return l.plainCall(call)
}

// wrappedArguments lowers a helper's arguments, among which is a function that a compiler has wrapped.
func (l *lowerer) wrappedArguments(list []ast.Expression, kind function) (nodes []ir.Node) {
	for _, e := range list {
		if table, ok := e.(*ast.ObjectLiteral); ok && kind.once && len(table.Value) == 1 {
			if property, ok := table.Value[0].(*ast.PropertyKeyed); ok {
				e = property.Value
			}
		}
		if isFunction(e) {
			f := kind
			f.code = &ir.Func{}
			nodes = append(nodes, l.functionLiteral(e, &f))
		} else {
			nodes = append(nodes, l.items([]ast.Expression{e})...)
		}
	}
	return nodes
}

func (l *lowerer) template(e *ast.TemplateLiteral) ir.Node {
	values := l.items(e.Expressions)
	var literals, parts []ir.Node
	tag := l.expression(e.Tag)
	raw := e.Tag != nil && ir.Format(tag) == "String.raw"
	for i, element := range e.Elements {
		text := ir.Str(element.Parsed.String())
		if raw {
			text = ir.Str(element.Literal)
		}
		if literals, parts = append(literals, text), append(parts, text); i < len(values) {
			parts = append(parts, values[i])
		}
	}
	switch {
	case e.Tag != nil && !raw:
		return &ir.Call{Callee: globalTag(tag), Args: append([]ir.Node{&ir.List{Items: literals}}, values...), Pos: l.pos(e.Tag), Tagged: true}
	case len(parts) == 1:
		return parts[0]
	}
	return &ir.Concat{Parts: parts, Pos: l.pos(e)}
}

func (l *lowerer) binary(e *ast.BinaryExpression) ir.Node {
	if e.Operator != token.PLUS {
		return l.operator(e.Operator, l.expression(e.Left), l.expression(e.Right))
	}
	// A long sum is one node, not a deep tree.
	operands := []ast.Expression{e.Right}
	for {
		left, ok := e.Left.(*ast.BinaryExpression)
		if !ok || left.Operator != token.PLUS {
			break
		}
		e, operands = left, append(operands, left.Right)
	}
	operands = append(operands, e.Left)
	slices.Reverse(operands)
	return &ir.Concat{Parts: l.items(operands), Pos: l.pos(e.Left), Plus: true}
}

var operators = map[token.Token]ir.Op{
	token.LOGICAL_AND: ir.And, token.LOGICAL_OR: ir.Or, token.COALESCE: ir.Coalesce,
	token.IN: ir.In, token.INSTANCEOF: ir.Compare,
}

func (l *lowerer) operator(op token.Token, x, y ir.Node) ir.Node {
	switch op {
	case token.EQUAL, token.STRICT_EQUAL:
		return l.equal(x, y)
	case token.NOT_EQUAL, token.STRICT_NOT_EQUAL:
		return ir.Negate(l.equal(x, y))
	case token.LESS, token.GREATER, token.LESS_OR_EQUAL, token.GREATER_OR_EQUAL:
		return ir.Order(op.String(), x, y)
	}
	if known, ok := operators[op]; ok {
		return &ir.Operator{Op: known, X: x, Y: y}
	}
	return &ir.Operator{Op: ir.Arithmetic, X: x, Y: y}
}

func (l *lowerer) equal(x, y ir.Node) ir.Node {
	return cmp.Or(plainComparison(x, y), plainComparison(y, x), ir.Equals(x, y, l.function.code, dispatcher))
}

func (l *lowerer) unary(e *ast.UnaryExpression) ir.Node {
	if e.Operator == token.INCREMENT || e.Operator == token.DECREMENT {
		return l.assign(e.Operand, &ir.Operator{Op: ir.Arithmetic})
	}
	operand := l.expression(e.Operand)
	constant, _ := operand.(*ir.Const)
	isNumber := constant != nil && constant.Kind == ir.Number
	switch e.Operator {
	case token.NOT:
		return ir.Negate(operand)
	case token.TYPEOF:
		return &ir.Operator{Op: ir.TypeOf, X: operand}
	case token.VOID:
		if isNumber {
			return ir.Undefined
		}
		return ir.Sequence(operand, ir.Undefined)
	case token.DELETE:
		if get, ok := operand.(*ir.Get); ok && isConstant(get.Key) {
			return ir.Sequence(ir.Intrinsic(removeHelper, get.Object, ir.Str(get.Key.(*ir.Const).Text)), ir.True)
		}
	case token.MINUS:
		if isNumber {
			return number("-" + constant.Text)
		}
	}
	return &ir.Operator{Op: ir.Arithmetic, X: operand}
}

func isConstant(n ir.Node) bool {
	_, ok := n.(*ir.Const)
	return ok
}

func (l *lowerer) object(e *ast.ObjectLiteral) ir.Node {
	object := &ir.Object{Fields: make([]ir.Field, 0, len(e.Value))}
	var prototype ir.Node
	for _, property := range e.Value {
		switch p := property.(type) {
		case *ast.PropertyShort:
			name := p.Name.Name.String()
			object.Fields = append(object.Fields, ir.Field{Key: ir.Str(name), Value: l.name(name)})
		case *ast.PropertyKeyed:
			key, name := l.key(p.Key, p.Computed, p.Kind)
			value := l.namedExpression(p.Value, name)
			if f, ok := value.(*ir.Func); ok && name == ir.CallTool {
				f.Presumed = dispatcher
			} else if name == ir.CallTool {
				value = l.dispatching(value)
			}
			if name == "__proto__" && !p.Computed && !isConstant(value) {
				prototype = value
				continue
			}
			object.Fields = append(object.Fields, ir.Field{Key: key, Value: value, Getter: p.Kind == ast.PropertyKindGet})
		case *ast.SpreadElement:
			object.Fields = append(object.Fields, ir.Field{Value: l.expression(p.Expression)})
		}
	}
	if prototype != nil {
		return ir.Intrinsic("Object.setPrototypeOf", object, prototype)
	}
	return object
}

// key lowers a property's key, and gives its name if it has a fixed one.
func (l *lowerer) key(e ast.Expression, computed bool, kind ast.PropertyKind) (key ir.Node, name string) {
	if private, ok := e.(*ast.PrivateIdentifier); ok {
		key = ir.Str("#" + private.Name.String())
	} else if id, ok := e.(*ast.Identifier); ok && !computed {
		key = ir.Str(id.Name.String())
	} else {
		key = l.expression(e)
	}
	if constant, ok := key.(*ir.Const); ok {
		name = constant.Text
	}
	if kind == ast.PropertyKindSet {
		return ir.Str(ir.SetterOf(name)), name
	}
	return key, name
}
