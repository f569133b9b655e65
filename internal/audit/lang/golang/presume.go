package golang

import (
	"cmp"
	"go/ast"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/mcp-shellguard/shellguard/internal/audit/ir"
	"github.com/mcp-shellguard/shellguard/internal/audit/model"
)

// This file finds the input that no registration gives away.

// presumedHandler gives what a function with these parameters must be, or nil.
func (l *lowerer) presumedHandler(signature *ast.FuncType) *model.Handler {
	var types []string
	eachField(signature.Params, func(_ string, t ast.Expr) { types = append(types, l.libraryName(t)) })
	isRequest := func(t string) bool {
		return strings.HasPrefix(t, "mcp.") && library().Injected[t].Role != model.NoInput
	}
	switch {
	case len(types) == 2 && types[0] == "net/http.ResponseWriter", len(types) == 1 && slices.Contains(routeContexts, types[0]):
		return route
	case len(types) < 2 || types[0] != "context.Context":
	case types[1] == "mcp.CallToolRequest" || types[len(types)-1] == "mcp.CallToolRequest":
		if signature.Results.NumFields() == len(types) && typeName(signature.Results.List[0].Type) == "CallToolResult" {
			return tool
		} else if signature.Results.NumFields() == 0 {
			// A hook.
			return otherRequest
		}
	case slices.ContainsFunc(types, isRequest) || types[1] == "net/http.Request" && signature.Results.NumFields() == 1:
		return otherRequest
	}
	return nil
}

var routeContexts = []string{"gin.Context", "echo.Context", "fiber.Ctx"}

// libraryName is qualifiedName, as the rows spell it.
func (l *lowerer) libraryName(e ast.Expr) string {
	name := l.qualifiedName(e)
	dot := strings.LastIndexByte(name, '.')
	if dot < 0 {
		return ""
	}
	path := majorVersion.ReplaceAllString(name[:dot], "")
	return cmp.Or(library().Aliases[path], path) + name[dot:]
}

// secondResult holds the methods that give input as their second result too, by their number of arguments.
var secondResult = map[string]int{"ReadMessage": 0, "NextReader": 0, "BasicAuth": 0, "FormFile": 1, "Read": 1, "Reader": 1}

// readingInput lowers a call of one of those, and gives nil for other calls.
func (l *lowerer) readingInput(e *ast.CallExpr, call *ir.Call) ir.Node {
	name := typeName(e.Fun)
	count, reads := secondResult[name]
	if _, isMethod := call.Callee.(*ir.Get); !reads || !isMethod || count != len(e.Args) || l.arity(name) != 0 {
		return nil
	}
	// A WebSocket's Read takes a context, and any other a buffer.
	if strings.HasPrefix(name, "Read") && count == 1 && !isContext(e.Args[0]) {
		return nil
	}
	all := l.temporary()
	each := resultsOf(all, 3)
	each[1] = ir.OneOf(each[1], ir.Intrinsic(fillHelper, each[0]))
	return ir.Sequence(&ir.Assign{Var: all, Value: call}, results(each...))
}

// decodedPart matches the methods that fill their argument from a request.
var decodedPart = regexp.MustCompile(`^(ShouldBind\w*|Bind(JSON|XML|YAML|TOML|Plain|Query|Uri|Header)?|(Body|Query|Params|Cookie|ReqHeader)Parser)$`)

// decoded gives what a call decodes into its last argument, or nil where it decodes nothing.
func (l *lowerer) decoded(e *ast.CallExpr, f *ast.SelectorExpr) ir.Node {
	name, isMethod := f.Sel.Name, l.qualifiedName(f) == ""
	part := func(request ast.Expr, name string) ir.Node {
		return &ir.Get{Object: l.expression(request), Key: ir.Str(name)}
	}
	if binder, ok := f.X.(*ast.CallExpr); ok && len(binder.Args) == 0 && len(e.Args) == 1 {
		// Fiber 3 has c.Bind().Body(&v), and more calls may come between.
		for ; binder != nil; binder, _ = bare(binder.Fun).(*ast.SelectorExpr).X.(*ast.CallExpr) {
			selector, ok := bare(binder.Fun).(*ast.SelectorExpr)
			if !ok {
				break
			} else if selector.Sel.Name == "Bind" {
				return part(selector.X, "Body")
			}
		}
	}
	switch {
	case len(e.Args) == 0:
	case !isMethod && len(e.Args) > 1 && slices.Contains([]string{"Unmarshal", "Decode", "WeakDecode", "VerifyAndUnmarshal", "Bind", "DecodeJSON"}, name):
		return l.expression(e.Args[0])
	case len(e.Args) == 1 && (name == "Decode" || name == "ReadJSON"):
		return l.expression(f.X)
	case len(e.Args) == 1 && name == "BindArguments":
		return l.expression(f)
	case isMethod && strings.HasSuffix(name, "With") && strings.Contains(name, "Bind"), len(e.Args) == 1 && (name == "Unmarshal" || decodedPart.MatchString(name)):
		return part(f.X, "Body")
	}
	return nil
}

// callToolName matches the names of other packages' constants that hold ir.CallTool.
var callToolName = regexp.MustCompile(`(?i)tools_?call(method)?$|method_?(tool_?call|call_?tool)$|call_?tool_?method$`)

// namesCallTool reports whether e stands for the protocol's method that calls a tool.
func (l *lowerer) namesCallTool(e ast.Expr) bool {
	switch e := e.(type) {
	case *ast.BasicLit:
		text, _ := strconv.Unquote(e.Value)
		return text == ir.CallTool
	case *ast.Ident:
		b := l.lookUp(e.Name)
		return b != nil && b.isCallTool
	case *ast.SelectorExpr:
		return l.qualifiedName(e) != "" && callToolName.MatchString(e.Sel.Name)
	case *ast.CallExpr:
		return len(e.Args) == 1 && typeName(e.Fun) == "string" && l.namesCallTool(e.Args[0])
	}
	return false
}

// noteComparison takes the current function for a dispatcher if it compares something with ir.CallTool.
func (l *lowerer) noteComparison(operands ...ast.Expr) {
	for _, e := range operands {
		if l.namesCallTool(e) {
			l.code.Presumed = dispatcher
		}
	}
}

// dispatching gives value, which is registered as what answers ir.CallTool if it is a function.
func (l *lowerer) dispatching(value ir.Node, pos ir.Pos) ir.Node {
	held := l.temporary()
	register := &ir.Call{Callee: &ir.Global{Path: dispatchHelper}, Pos: pos}
	register.Args = []ir.Node{held}
	return ir.Sequence(&ir.Assign{Var: held, Value: value}, register, held)
}

// isContext goes by the names that a context usually has.
func isContext(e ast.Expr) bool {
	if call, ok := e.(*ast.CallExpr); ok {
		e = call.Fun
	}
	name := typeName(e)
	return strings.HasSuffix(strings.ToLower(name), "ctx") || name == "Context" || name == "Background"
}
