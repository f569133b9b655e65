package golang

import (
	"go/ast"
	"go/token"
	"slices"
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
		return &ir.Const{Kind: ir.Number, Text: e.Value}
	case *ast.SelectorExpr:
		if method := l.methodExpression(e); method != nil {
			return method
		}
		return &ir.Get{Object: l.expression(e.X), Key: ir.Str(e.Sel.Name)}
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
		return l.expression(e.X)
	case *ast.IndexListExpr:
		return l.expression(e.X)
	case *ast.IndexExpr:
		return &ir.Get{Object: l.expression(e.X), Key: l.expression(e.Index), Indexed: true}
	case *ast.SliceExpr:
		return ir.Intrinsic(sliceHelper, l.expression(e.X), l.expression(e.Low), l.expression(e.High))
	case *ast.TypeAssertExpr:
		if scalar := l.scalar(e.Type); scalar != nil {
			return ir.Sequence(l.expression(e.X), scalar)
		}
		if id, ok := e.Type.(*ast.Ident); ok && l.lookUp(id.Name) != nil && l.lookUp(id.Name).declared == nil {
			// A type parameter.
			return ir.Intrinsic(conformHelper, l.name(id.Name), l.expression(e.X))
		}
		return l.expression(e.X)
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
	operand := l.expression(e.X)
	number, _ := operand.(*ir.Const)
	switch {
	case e.Op == token.AND:
		return operand
	case e.Op == token.NOT:
		return ir.Negate(operand)
	case e.Op == token.ARROW:
		return ir.Intrinsic(receiveHelper, operand)
	case e.Op == token.SUB && number != nil:
		return &ir.Const{Kind: ir.Number, Text: "-" + number.Text}
	}
	return &ir.Operator{Op: ir.Arithmetic, X: operand}
}

func (l *lowerer) call(e *ast.CallExpr) ir.Node {
	callee := ast.Unparen(e.Fun)
	var typeArguments []ast.Expr
	if generic, ok := callee.(*ast.IndexExpr); ok && l.isType(generic.Index) {
		callee, typeArguments = generic.X, []ast.Expr{generic.Index}
	} else if generic, ok := callee.(*ast.IndexListExpr); ok {
		callee, typeArguments = generic.X, generic.Indices
	}
	switch f := callee.(type) {
	case *ast.ArrayType, *ast.MapType, *ast.InterfaceType, *ast.FuncType, *ast.ChanType:
		return ir.Sequence(l.expressions(e.Args)...)
	case *ast.Ident:
		if (f.Name == "make" || f.Name == "new") && l.lookUp(f.Name) == nil && len(e.Args) > 0 {
			return l.zero(e.Args[0])
		}
	case *ast.SelectorExpr:
		if from := l.decoded(e, f); from != nil {
			return l.decode(e, from)
		}
	}
	call := &ir.Call{Callee: l.expression(callee), Args: l.arguments(e), Pos: ir.Pos(e.Pos())}
	// The SDK's registrations would take them for options.
	if library().Functions["mcp."+typeName(callee)].Handler == nil {
		for i, t := range typeArguments {
			call.Named = append(call.Named, ir.Field{Key: ir.Str(typeParameter(i)), Value: l.typeValue(t)})
		}
	}
	return l.fillingVariables(e, call)
}

func (l *lowerer) arguments(e *ast.CallExpr) []ir.Node {
	args := l.expressions(e.Args)
	if last := len(args) - 1; e.Ellipsis.IsValid() && last >= 0 {
		args[last] = &ir.Spread{Value: args[last]}
	}
	return args
}

// fillingVariables lowers a call that may fill a variable whose address it gets, as flag.StringVar and fmt.Sscan do.
func (l *lowerer) fillingVariables(e *ast.CallExpr, call *ir.Call) ir.Node {
	var nodes []ir.Node
	var given *ir.Var
	for _, arg := range e.Args {
		switch id, b := l.addressed(arg); {
		case b == nil:
		case l.scalar(b.declared) != nil:
			nodes = append(nodes, l.assign(id, l.scalar(b.declared)))
		case typeName(b.declared) == "string" && !e.Ellipsis.IsValid():
			if given == nil {
				given = l.temporary()
				nodes = append(nodes, &ir.Assign{Var: given, Value: &ir.List{Items: slices.Clone(call.Args), Pos: call.Pos}})
				for i := range call.Args {
					call.Args[i] = &ir.Get{Object: given, Key: ir.Int(i)}
				}
			}
			// Any input among the arguments may end up in it.
			nodes = append(nodes, l.assign(id, ir.Intrinsic(fillHelper, given)))
		}
	}
	return ir.Sequence(append(nodes, l.adapt(e, call))...)
}

// isType tells the argument of a generic function from the key of a table of functions, as far as names can.
func (l *lowerer) isType(e ast.Expr) bool {
	switch t := e.(type) {
	case *ast.Ident:
		b := l.lookUp(t.Name)
		return b == nil || b.isType
	case *ast.SelectorExpr:
		return l.qualifiedName(t) != ""
	case *ast.StarExpr, *ast.ArrayType, *ast.MapType, *ast.StructType, *ast.InterfaceType:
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
	decoded := ir.Intrinsic(decodeHelper, from, l.expression(target), declared)
	if address, ok := target.(*ast.UnaryExpr); ok && address.Op == token.AND {
		decoded = l.assign(address.X, decoded)
	}
	return ir.Sequence(decoded, &ir.Unknown{})
}
