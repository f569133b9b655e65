package golang

import (
	"go/ast"
	"go/token"
	"strconv"
	"strings"

	"github.com/mcp-shellguard/shellguard/internal/audit/ir"
)

func (l *lowerer) expressions(list []ast.Expr) []ir.Node {
	nodes := make([]ir.Node, len(list))
	for i, e := range list {
		nodes[i] = l.expression(e)
	}
	return nodes
}

func (l *lowerer) operands(list []ast.Expr) []ir.Node {
	nodes := make([]ir.Node, len(list))
	for i, e := range list {
		nodes[i] = l.operand(e)
	}
	return nodes
}

func (l *lowerer) expression(expression ast.Expr) ir.Node {
	switch e := expression.(type) {
	case nil:
		return nil
	case *ast.Ident:
		return l.name(e.Name)
	case *ast.BasicLit:
		if text, err := strconv.Unquote(e.Value); err == nil {
			return ir.Str(text)
		}
		return ir.NumberLiteral(e.Value)
	case *ast.SelectorExpr:
		if l.selectsFromType(e) {
			return l.methodExpression(e)
		}
		return l.selector(e)
	case *ast.CallExpr:
		return l.call(e)
	case *ast.CompositeLit:
		return l.composite(e, nil)
	case *ast.FuncLit:
		return l.functionOf(&ir.Func{Pos: ir.Pos(e.Pos())}, nil, e.Type, e.Body)
	case *ast.BinaryExpr:
		return l.binary(e)
	case *ast.UnaryExpr:
		return l.unary(e)
	case *ast.ParenExpr:
		return l.expression(e.X)
	case *ast.StarExpr:
		return &ir.Operator{Op: ir.Dereference, X: l.expression(e.X)}
	case *ast.IndexListExpr:
		return l.expression(e.X)
	case *ast.IndexExpr:
		return &ir.Get{Object: l.expression(e.X), Key: l.expression(e.Index), Indexed: true}
	case *ast.SliceExpr:
		if e.Low == nil && e.High == nil {
			return l.expression(e.X)
		}
		return ir.Intrinsic(sliceHelper, l.expression(e.X), l.expression(e.Low), l.expression(e.High), l.expression(e.Max))
	case *ast.TypeAssertExpr:
		if scalar := l.scalar(e.Type); scalar != nil {
			return ir.Sequence(l.expression(e.X), scalar)
		}
		if id, ok := e.Type.(*ast.Ident); ok && l.lookUp(id.Name) != nil && l.lookUp(id.Name).declared == nil {
			// A type parameter.
			return ir.Intrinsic(conformHelper, l.name(id.Name), l.expression(e.X))
		}
		return l.asserted(l.expression(e.X), e.Type)
	}
	return &ir.Unknown{}
}

var constants = map[string]ir.Node{"true": ir.True, "false": ir.False, "nil": ir.Nil, "iota": &ir.Operator{Op: ir.Arithmetic}}

func (l *lowerer) name(name string) ir.Node {
	b := l.lookUp(name)
	// A file's imports come between its functions' names and the package's.
	if path := l.imports[name]; path != "" && (b == nil || b.owner == l.module.Body) {
		return &ir.Import{Specifier: path}
	}
	if b != nil {
		return l.use(b)
	}
	if constant, ok := constants[name]; ok {
		return constant
	}
	if path := l.imports["."]; path != "" && ast.IsExported(name) {
		return &ir.Get{Object: &ir.Import{Specifier: path}, Key: ir.Str(name)}
	}
	if _, isType := library().Schemas[name]; isType || library().Functions["go."+name].Builtin != 0 {
		return &ir.Global{Path: "go." + name}
	}
	if path, ok := snippetNames[name]; ok {
		return &ir.Global{Path: path}
	}
	return &ir.Unknown{}
}

func (l *lowerer) binary(e *ast.BinaryExpr) ir.Node {
	if test := l.lengthTest(e); test != nil {
		return test
	}
	if e.Op == token.EQL || e.Op == token.NEQ {
		l.noteComparison(e.X, e.Y)
	}
	x, y := l.expression(e.X), l.expression(e.Y)
	switch e.Op {
	case token.ADD:
		if sum, ok := x.(*ir.Concat); ok {
			sum.Parts = append(sum.Parts, y)
			return sum
		}
		return &ir.Concat{Parts: []ir.Node{x, y}, Pos: ir.Pos(e.OpPos), Plus: true}
	case token.LAND:
		return &ir.Operator{Op: ir.And, X: x, Y: y}
	case token.LOR:
		return &ir.Operator{Op: ir.Or, X: x, Y: y}
	case token.EQL:
		return l.equal(x, y)
	case token.NEQ:
		return ir.Negate(l.equal(x, y))
	case token.LSS, token.GTR, token.LEQ, token.GEQ:
		return ir.Order(e.Op.String(), x, y)
	default:
		return &ir.Operator{Op: ir.Arithmetic, X: x, Y: y}
	}
}

// equal makes a comparison with a zero value a test of truth, which a field that was never set fails too.
func (l *lowerer) equal(x, y ir.Node) ir.Node {
	if c, ok := y.(*ir.Const); ok && (c == ir.Nil || c == ir.False || c.Text == "" || c.Kind == ir.Number && c.Text == "0") {
		return ir.Negate(x)
	}
	return &ir.Operator{Op: ir.Equal, X: x, Y: y}
}

func (l *lowerer) unary(e *ast.UnaryExpr) ir.Node {
	if e.Op == token.AND {
		return l.address(e.X)
	}
	operand := l.expression(e.X)
	number, _ := operand.(*ir.Const)
	switch {
	case e.Op == token.NOT:
		return ir.Negate(operand)
	case e.Op == token.ARROW:
		return ir.Awaited(ir.Intrinsic(receiveHelper, operand))
	case e.Op == token.SUB && number != nil:
		return &ir.Const{Kind: ir.Number, Text: "-" + number.Text}
	}
	return &ir.Operator{Op: ir.Arithmetic, X: operand}
}

func (l *lowerer) call(e *ast.CallExpr) ir.Node {
	callee := ast.Unparen(e.Fun)
	var typeArguments []ast.Expr
	if generic, ok := callee.(*ast.IndexExpr); ok && l.isGeneric(generic.X) && l.isType(generic.Index) {
		callee, typeArguments = generic.X, []ast.Expr{generic.Index}
	} else if generic, ok := callee.(*ast.IndexListExpr); ok {
		callee, typeArguments = generic.X, generic.Indices
	}
	switch f := callee.(type) {
	case *ast.ArrayType, *ast.MapType, *ast.InterfaceType, *ast.FuncType, *ast.ChanType:
		return ir.Sequence(l.expressions(e.Args)...)
	case *ast.Ident:
		if node := l.predeclaredCall(f.Name, e); node != nil {
			return node
		}
	case *ast.SelectorExpr:
		if from := l.decoded(e, f); from != nil {
			return l.decode(e, from)
		}
	}
	call := &ir.Call{Pos: ir.Pos(e.Pos())}
	call.Callee, call.Args = l.callee(callee, call), l.arguments(e)
	if b := l.lookUp(typeName(callee)); e.Ellipsis.IsValid() && b != nil && b.function != nil && l.writesRest(b.function.Type) {
		if list, ok := call.Args[len(call.Args)-1].(*ir.Spread).Value.(*ir.Var); ok {
			call.Named = []ir.Field{{Key: ir.Str(sharedRest), Value: list}}
		}
	}
	// The SDK's registrations would take them for options.
	if library().Functions["mcp."+typeName(callee)].Handler == nil {
		for i, t := range typeArguments {
			call.Named = append(call.Named, ir.Field{Key: ir.Str(typeParameter(i)), Value: l.typeValue(t)})
		}
	}
	if len(call.Named) > 0 && l.qualifiedName(callee) != "" && len(typeArguments) == 1 && len(e.Args) < 3 {
		// A container gives an instance of its type argument.
		return l.asserted(l.adaptFeature(e, call), typeArguments[0])
	}
	return l.adaptFeature(e, call)
}

func (l *lowerer) arguments(e *ast.CallExpr) []ir.Node {
	args := l.operands(e.Args)
	if last := len(args) - 1; e.Ellipsis.IsValid() && last >= 0 {
		args[last] = &ir.Spread{Value: args[last]}
	}
	return args
}

// isGeneric reports whether e may name a generic function or type, and so is no table of functions.
func (l *lowerer) isGeneric(e ast.Expr) bool {
	if id, ok := e.(*ast.Ident); ok {
		b := l.lookUp(id.Name)
		return b == nil || b.isType || b.function != nil
	}
	return l.qualifiedName(e) != ""
}

// isType tells the argument of a generic function from the key of a table of functions, as far as names can.
func (l *lowerer) isType(e ast.Expr) bool {
	switch t := e.(type) {
	case *ast.Ident:
		b := l.lookUp(t.Name)
		return b == nil || b.isType
	case *ast.SelectorExpr:
		return l.qualifiedName(t) != ""
	case *ast.IndexExpr:
		return l.isType(t.X)
	case *ast.StarExpr, *ast.ArrayType, *ast.MapType, *ast.StructType, *ast.InterfaceType, *ast.FuncType, *ast.ChanType, *ast.IndexListExpr:
		return true
	}
	return false
}

// addressed gives the variable in `&name`, if e is that.
func (l *lowerer) addressed(e ast.Expr) (*ast.Ident, *binding) {
	if address, ok := e.(*ast.UnaryExpr); ok && address.Op == token.AND {
		if id, ok := address.X.(*ast.Ident); ok {
			return id, l.lookUp(id.Name)
		}
	}
	return nil, nil
}

func (l *lowerer) decode(e *ast.CallExpr, from ir.Node) ir.Node {
	target := e.Args[len(e.Args)-1]
	if strings.HasSuffix(typeName(e.Fun), "With") {
		target = e.Args[0]
	}
	var declared ir.Node
	if _, b := l.addressed(target); b != nil && b.declared != nil {
		declared = l.typeValue(b.declared)
	}
	if address, ok := target.(*ast.UnaryExpr); ok && address.Op == token.AND {
		return ir.Sequence(l.assign(address.X, ir.Intrinsic(decodeHelper, from, l.expression(address.X), declared)), &ir.Unknown{})
	}
	pointer := l.temporary()
	decoded := ir.Intrinsic(decodeHelper, from, &ir.Operator{Op: ir.Dereference, X: pointer}, nil)
	return ir.Sequence(&ir.Assign{Var: pointer, Value: l.expression(target)}, ir.Intrinsic(storeHelper, pointer, decoded), &ir.Unknown{})
}
