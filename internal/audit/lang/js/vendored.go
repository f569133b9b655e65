package js

import (
	"regexp"
	"strings"

	"github.com/grafana/sobek/ast"

	"github.com/mcp-shellguard/shellguard/internal/audit/ir"
)

// A bundler takes a package apart into loose, renamed functions. Those that the library models
// are known again by the strings and property names that no minifier touches.

// construction gives the call with which a function ends, if it does.
func construction(f *ir.Func) *ir.Call {
	last := f.Body
	for {
		switch n := last.(type) {
		case *ir.Call:
			return n
		case *ir.Block:
			if len(n.Nodes) == 0 {
				return nil
			}
			last = n.Nodes[len(n.Nodes)-1]
		case *ir.If:
			last = n.Else
		default:
			return nil
		}
	}
}

func fieldOf(n ir.Node, name string) ir.Node {
	switch n := n.(type) {
	case *ir.Object:
		for _, field := range n.Fields {
			if ir.IsString(field.Key, name) {
				return field.Value
			}
		}
	case *ir.Call:
		// For an old target, a literal with a spread is the first argument of a helper.
		if helperOf(n.Callee) == "Object.assign" && len(n.Args) > 0 {
			return fieldOf(n.Args[0], name)
		}
	}
	return nil
}

// zodBuilder gives the function that makes instances of one of zod's classes.
func zodBuilder(class string) ir.Node {
	kind := strings.TrimSuffix(strings.TrimPrefix(strings.TrimPrefix(class, "Mini"), "ISO"), "Format")
	for name := range library().Schemas {
		if strings.EqualFold(name, kind) {
			return &ir.Global{Path: "zod." + name}
		}
	}
	return &ir.Global{Path: "zod.any"}
}

// zod3Builder knows `new X({typeName: Kind.ZodString})`, and gives nil for any other function.
func zod3Builder(f *ir.Func) ir.Node {
	call := construction(f)
	if call == nil || !call.New || len(call.Args) != 1 || f.This != nil {
		return nil
	}
	if kind, ok := fieldOf(call.Args[0], "typeName").(*ir.Get); ok {
		if key, ok := kind.Key.(*ir.Const); ok && strings.HasPrefix(key.Text, "Zod") {
			return zodBuilder(key.Text[len("Zod"):])
		}
	}
	return nil
}

// noteZod4 is told of each assignment. Zod 4 declares a class as `X = make("ZodString", ...)`, and its
// builder, which may come first, as a function that ends in `new X(...)` or `helper(X, ...)`.
func (l *lowerer) noteZod4(assign *ir.Assign) *ir.Assign {
	if !l.function.once {
		return assign
	}
	switch value := assign.Value.(type) {
	case *ir.Func:
		l.definitions = append(l.definitions, assign)
	case *ir.Call:
		if len(value.Args) < 2 {
			break
		}
		if name, ok := value.Args[0].(*ir.Const); ok && strings.HasPrefix(name.Text, "Zod") && !strings.HasSuffix(name.Text, "Error") {
			l.zodClasses[assign.Var] = name.Text[len("Zod"):]
		}
	}
	return assign
}

func (l *lowerer) replaceZod4Builders() {
	for _, definition := range l.definitions {
		call := construction(definition.Value.(*ir.Func))
		if call == nil || len(call.Args) == 0 {
			continue
		}
		class, _ := call.Args[0].(*ir.Var)
		if call.New {
			class, _ = call.Callee.(*ir.Var)
		}
		if kind := l.zodClasses[class]; kind != "" {
			if fieldOf(call.Args[0], "catchall") != nil {
				kind = "LooseObject"
			}
			definition.Value = zodBuilder(kind)
		}
	}
}

// execaCall matches, without white space, execa() and execaSync() up to version 8.
var execaCall = helperShape(`^(function(N)?)?\(N,N,N\).*\.spawn(Sync)?\(N\.file,N\.args,.*escapedCommand`)

const maxExecaSize = 4000

// vendoredFunction gives the path of the modelled function whose text this is, or "".
func vendoredFunction(text string) string {
	switch {
	case len(text) > maxExecaSize:
	case strings.Contains(text, "escapedCommand") && execaCall.MatchString(strings.Join(strings.Fields(text), "")):
		return "execa"
	case strings.Contains(text, "setBoundExeca") && strings.Contains(text, "createNested") && !strings.Contains(text, "nextArguments"):
		return execaFactory
	}
	return ""
}

// madeByExeca gives what version 9 makes with its factory. Only the forms that split a line name a function for it, alone.
func madeByExeca(args []ir.Node) ir.Node {
	if _, named := args[0].(*ir.Var); named && len(args) == 1 {
		return &ir.Global{Path: "execa.execaCommand"}
	}
	return &ir.Global{Path: "execa"}
}

// bundledName matches what a bundler may have made of that class's name. A fork under a name of its own
// may differ, and is read as the program's code.
var bundledName = regexp.MustCompile(`^(_?StdioClientTransport[$\d]*|.{0,3})$`)

// vendoredClass gives the modelled class that e is a copy of, or nil.
func vendoredClass(e *ast.ClassLiteral, name string) ir.Node {
	if bundledName.MatchString(name) && strings.Contains(e.Source, "StdioClientTransport already started") && strings.Contains(e.Source, "._serverParams") {
		return &ir.Global{Path: "@modelcontextprotocol/sdk.StdioClientTransport"}
	}
	return nil
}
