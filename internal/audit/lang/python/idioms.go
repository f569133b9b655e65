package python

import (
	"regexp"
	"slices"
	"strings"

	"github.com/mcp-shellguard/shellguard/internal/audit/ir"
	"github.com/mcp-shellguard/shellguard/internal/audit/lang/python/syntax"
	"github.com/mcp-shellguard/shellguard/internal/audit/model"
)

// This file spells the parts of the library that no row of a table can describe in terms of those that one can.

// libraryPath gives the dotted path that e stands for, going by the imports so far, or "".
func (l *lowerer) libraryPath(e syntax.Expr) string {
	dotted := dottedName(e, maxDots)
	root, _, _ := strings.Cut(dotted, ".")
	b := l.lookUp(root)
	switch {
	case b == nil:
		return dotted
	case b.path == "":
		return ""
	}
	return b.path + dotted[len(root):]
}

const (
	lowerCase = "abcdefghijklmnopqrstuvwxyz"
	upperCase = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
	digits    = "0123456789"
)

var libraryConstants = map[string]string{
	"sys.executable": "python3", "os.devnull": "/dev/null", "os.sep": "/", "os.path.sep": "/", "os.pathsep": ":",
	"string.ascii_lowercase": lowerCase, "string.ascii_uppercase": upperCase, "string.ascii_letters": lowerCase + upperCase,
	"string.digits": digits, "string.hexdigits": digits + "abcdefABCDEF",
}

// argument gives the argument at a position or of a name, or nil.
func argument(e *syntax.Call, position int, name string) syntax.Expr {
	if position >= 0 && position < len(e.Args) {
		return e.Args[position]
	}
	for _, keyword := range e.Keywords {
		if keyword.Name == name && name != "" {
			return keyword.Value
		}
	}
	return nil
}

// flagsAt is where each function of re takes its flags.
var flagsAt = map[string]int{"re.compile": 1, "re.match": 2, "re.search": 2, "re.fullmatch": 2, "re.sub": 4}

// adapt gives what stands for e, which is lowered as call.
func (l *lowerer) adapt(e *syntax.Call, call *ir.Call) ir.Node {
	path := l.libraryPath(e.Func)
	if node := l.adaptFeature(path, e, call); node != nil {
		return node
	}
	if _, ok := flagsAt[path]; ok {
		if i := slices.IndexFunc(call.Named, func(f ir.Field) bool { return ir.IsString(f.Key, "pattern") }); i >= 0 && len(call.Args) == 0 {
			call.Args, call.Named = []ir.Node{call.Named[i].Value}, slices.Delete(slices.Clone(call.Named), i, i+1)
		}
		if len(call.Args) > 0 {
			return regexpCall(path, e, call)
		}
	}
	switch {
	case (path == "int" || path == "float") && len(call.Args) > 0:
		return &ir.Operator{Op: ir.Arithmetic, X: ir.Intrinsic(numberHelper, call.Args...)}
	case (path == "set" || path == "frozenset") && len(call.Args) == 1 && isLiteralText(call.Args[0]):
		// A string holds its letters too, and more of them than a list tells apart.
		return call.Args[0]
	case path == "zip" && len(call.Args) > 1:
		return l.zip(call)
	case path == "collections.defaultdict" && len(call.Args) == 1:
		return &ir.Object{Map: true, Fields: []ir.Field{{Key: &ir.Unknown{}, Value: produce(call.Args[0], call.Pos)}}}
	case path == "locals" && len(l.names.order) <= maxLocals:
		return l.locals()
	case path == "flask.request.get_json":
		// Reports then name it as they do the property.
		return &ir.Get{Object: &ir.Get{Object: &ir.Import{Specifier: "flask"}, Key: ir.Str("request")}, Key: ir.Str("json")}
	case path == "typing.NewType" && len(call.Args) == 2:
		return call.Args[1]
	case path == "getattr" && len(call.Args) == 2 && isLiteralText(call.Args[1]):
		return &ir.Get{Object: call.Args[0], Key: call.Args[1]}
	case path == "dataclasses.field":
		return fieldDefault(call)
	case takesEnvironmentLast.MatchString(path) && len(call.Args) > 2:
		last := len(call.Args) - 1
		call.Args, call.Named = call.Args[:last], append(call.Named, ir.Field{Key: ir.Str("env"), Value: call.Args[last]})
	case len(call.Args) > 1 && namesCallTool(e.Args[0]):
		call.Args[len(call.Args)-1] = l.dispatching(call.Args[len(call.Args)-1], call.Pos)
	}
	return call
}

var takesEnvironmentLast = regexp.MustCompile(`^os\.((exec|spawn)[lv]p?e|posix_spawnp?)$`)

func isLiteralText(n ir.Node) bool {
	if sum, ok := n.(*ir.Concat); ok {
		return len(sum.Parts) > 0 && isLiteralText(sum.Parts[0])
	}
	c, ok := n.(*ir.Const)
	return ok && c.Kind == ir.String
}

// regexpCall moves the flags of a call into its pattern.
func regexpCall(path string, e *syntax.Call, call *ir.Call) ir.Node {
	pattern, isConstant := call.Args[0].(*ir.Const)
	if isConstant && path == "re.match" {
		// The call anchors it anyway.
		call.Args[0] = ir.Str(strings.TrimPrefix(pattern.Text, "^"))
	}
	if flags := argument(e, flagsAt[path], "flags"); flags != nil {
		letters := ""
		syntax.Inspect(flags, func(n syntax.Node) bool {
			if flag, ok := n.(syntax.Expr); ok {
				letters += regexpFlags[lastName(flag)]
			}
			return true
		})
		if isConstant && strings.Contains(letters, "x") {
			call.Args[0], letters = ir.Str(verboseLayout.ReplaceAllString(pattern.Text, "$1")), strings.ReplaceAll(letters, "x", "")
		}
		if call.Args[0] = ir.Intrinsic("re.compile", call.Args[0], ir.Str(letters)); path == "re.compile" {
			return call.Args[0]
		}
	}
	if count := argument(e, 3, "count"); path == "re.sub" && count != nil && !isNumber(count, "0") {
		call.Callee = &ir.Global{Path: replaceSomeHelper}
	}
	return call
}

// verboseLayout matches the spaces and comments of a verbose pattern, and as its group the escapes and classes that may hold such characters.
var verboseLayout = regexp.MustCompile(`(\\.|\[\^?\]?(?:\\.|[^\]\\])*\])|\s+|#.*`)

var regexpFlags = model.Expand(map[string]string{"I IGNORECASE": "i", "M MULTILINE": "m", "S DOTALL": "s", "X VERBOSE": "x"})

// lastName gives the name that e is or ends in, or "".
func lastName(e syntax.Expr) string {
	switch e := e.(type) {
	case *syntax.Name:
		return identifier(e.ID)
	case *syntax.Attribute:
		return identifier(e.Attr)
	}
	return ""
}

func isText(e syntax.Expr, text string) bool {
	c, ok := e.(*syntax.Constant)
	return ok && c.Kind == syntax.Str && c.Value == text
}

func isNumber(e syntax.Expr, text string) bool {
	c, ok := e.(*syntax.Constant)
	return ok && c.Kind == syntax.Number && c.Value == text
}

// lambda gives a function of one argument.
func (l *lowerer) lambda(pos ir.Pos, body func(item *ir.Var) ir.Node) *ir.Func {
	code := &ir.Func{Pos: pos, Local: true}
	return l.within(code, &namespace{}, func() ir.Node {
		item := l.temporary()
		code.Params = []ir.Param{{Var: item}}
		return body(item)
	})
}

// zip pairs each element of the first list with any of each other.
func (l *lowerer) zip(call *ir.Call) ir.Node {
	others := l.temporary()
	others.Captured = true
	var picks []ir.Node
	for _, list := range call.Args[1:] {
		picks = append(picks, ir.Intrinsic("next", list))
	}
	row := l.lambda(call.Pos, func(item *ir.Var) ir.Node {
		return &ir.List{Items: []ir.Node{item, &ir.Spread{Value: others}}, Pos: call.Pos}
	})
	return ir.Sequence(&ir.Assign{Var: others, Value: &ir.List{Items: picks, Pos: call.Pos}}, ir.Intrinsic(mapHelper, call.Args[0], row))
}

// maxLocals caps the names that each call of locals() spells out.
const maxLocals = 64

func (l *lowerer) locals() ir.Node {
	table := &ir.Object{Map: true}
	for _, name := range l.names.order {
		table.Fields = append(table.Fields, ir.Field{Key: ir.Str(name), Value: l.name(name)})
	}
	return table
}

// produce calls a factory.
func produce(factory ir.Node, pos ir.Pos) ir.Node {
	return &ir.Call{Callee: factory, Pos: pos}
}

func fieldDefault(call *ir.Call) ir.Node {
	for _, field := range call.Named {
		if ir.IsString(field.Key, "default") {
			return field.Value
		}
		if ir.IsString(field.Key, "default_factory") {
			return produce(field.Value, call.Pos)
		}
	}
	return &ir.Unknown{}
}

// methodOf gives the receiver of e and e itself, where that is a call of the named method.
func methodOf(e syntax.Expr, name string) (syntax.Expr, *syntax.Call) {
	if call, ok := e.(*syntax.Call); ok {
		if method, ok := call.Func.(*syntax.Attribute); ok && method.Attr == name {
			return method.Value, call
		}
	}
	return nil, nil
}

// soleArgument gives x where e is function(x), and else nil.
func (l *lowerer) soleArgument(e syntax.Expr, function string) syntax.Expr {
	if call, ok := e.(*syntax.Call); ok && len(call.Args) == 1 && l.libraryPath(call.Func) == function {
		return call.Args[0]
	}
	return nil
}

var letterClasses = map[string]string{"isalnum": "A-Za-z0-9", "isalpha": "A-Za-z", "isdigit": "0-9"}

// letterCheck lowers x.replace("_", "").isalnum() and set(x).issubset(letters), which test x itself. It gives nil for other calls.
func (l *lowerer) letterCheck(e *syntax.Call) ir.Node {
	method, ok := e.Func.(*syntax.Attribute)
	if !ok {
		return nil
	}
	if text := l.soleArgument(method.Value, "set"); text != nil && method.Attr == "issubset" && len(e.Args) == 1 {
		return l.allAmong(text, e.Args[0])
	}
	class, text := letterClasses[method.Attr], method.Value
	for class != "" {
		inner, replace := methodOf(text, "replace")
		if replace == nil || len(replace.Args) < 2 {
			break
		}
		dropped, isConstant := replace.Args[0].(*syntax.Constant)
		if !isConstant {
			break
		}
		class, text = class+strings.ReplaceAll(regexp.QuoteMeta(dropped.Value), "-", `\-`), inner
	}
	if text == method.Value {
		return nil
	}
	return ir.Intrinsic("bool", ir.Intrinsic("re.fullmatch", ir.Str("["+class+"]*"), l.expression(text)))
}

func (l *lowerer) allAmong(items, allowed syntax.Expr) ir.Node {
	held := l.temporary()
	held.Captured = true
	isAllowed := l.lambda(ir.Pos(items.Range().Pos), func(item *ir.Var) ir.Node { return &ir.Operator{Op: ir.In, X: item, Y: held} })
	return ir.Sequence(&ir.Assign{Var: held, Value: l.expression(allowed)}, ir.Intrinsic("all", l.expression(items), isAllowed))
}

// idiomaticComparison lowers set(x) <= letters, x[:1] == "-", and a comparison of a length with 0. It gives nil for others.
func (l *lowerer) idiomaticComparison(e *syntax.Compare) ir.Node {
	if len(e.Ops) != 1 {
		return nil
	}
	op, right := e.Ops[0], e.Comparators[0]
	if items := l.soleArgument(e.Left, "set"); items != nil && op == "<=" {
		return l.allAmong(items, right)
	}
	if head, ok := e.Left.(*syntax.Subscript); ok && isText(right, "-") && (op == "==" || op == "!=") {
		if slice, ok := head.Index.(*syntax.Slice); ok && (slice.Lower == nil || isNumber(slice.Lower, "0")) && isNumber(slice.Upper, "1") {
			first := *head
			first.Index = &syntax.Constant{Kind: syntax.Number, Value: "0"}
			return l.compare(&syntax.Compare{Left: &first, Ops: e.Ops, Comparators: e.Comparators})
		}
	}
	switch sized := l.soleArgument(e.Left, "len"); {
	case sized == nil || !isNumber(right, "0"):
	case op == "==":
		return ir.Negate(l.expression(sized))
	case op == ">" || op == "!=":
		return ir.Intrinsic("bool", l.expression(sized))
	}
	return nil
}

// annotation lowers a type, which may be written in quotes.
func (l *lowerer) annotation(e syntax.Expr) ir.Node {
	// The positions in a quoted type aren't the file's, so it must hold nothing that is reported.
	if quoted, ok := e.(*syntax.Constant); ok && quoted.Kind == syntax.Str && len(quoted.Value) < maxQuotedType && !strings.Contains(quoted.Value, "(") {
		if file, err := syntax.Parse(quoted.Value); err == nil && len(file.Body) == 1 {
			if statement, ok := file.Body[0].(*syntax.ExprStmt); ok {
				e = statement.Value
			}
		}
	}
	if generic, ok := e.(*syntax.Subscript); ok {
		switch name := lastName(generic.Value); {
		case strings.EqualFold(name, "tuple") && elementsOf(generic.Index) != nil:
			// Any element may be of any of the types.
			either := &ir.Get{Object: &ir.Global{Path: "typing.Union"}, Key: l.expression(generic.Index), Indexed: true}
			return &ir.Get{Object: l.expression(generic.Value), Key: either, Indexed: true}
		case strings.EqualFold(name, "list") || name == "Optional":
			return &ir.Get{Object: l.expression(generic.Value), Key: l.annotation(generic.Index), Indexed: true}
		}
	}
	return l.expression(e)
}

const maxQuotedType = 200
