package js

import (
	"path/filepath"
	"regexp"
	"slices"
	"sort"
	"strings"
	"sync"

	"github.com/grafana/sobek/ast"

	"github.com/mcp-shellguard/shellguard/internal/audit/ir"
)

// webpack, and with it ncc and Rspack, keeps its modules in a table and loads them through one function.
// Each entry becomes a module that runs once, and each use of the function a call of that entry.

// webpackLoad matches `table[id](module, module.exports, require)`.
var webpackLoad = helperShape(`(N)\[N\](?:\.call\(N\.exports, ?|\()N, ?N\.exports, ?N\)`)

const maxLoaderSize = 1500

// noteLoader marks a function that is webpack's require, and its table.
func (l *lowerer) noteLoader(loader *binding, text string) {
	if len(text) > maxLoaderSize || !strings.Contains(text, ".exports,") {
		return
	}
	if match := webpackLoad.FindStringSubmatch(text); match != nil && l.names[match[1]] != nil {
		loader.modules = l.names[match[1]]
		loader.modules.loader = loader
	}
}

// moduleTable lowers the value of a variable that is such a table.
func (l *lowerer) moduleTable(e ast.Expression, loader *binding) ir.Node {
	table := &ir.Object{}
	switch e := e.(type) {
	case *ast.ArrayLiteral:
		for i, entry := range e.Value {
			table.Fields = append(table.Fields, ir.Field{Key: number(i), Value: l.webpackModule(entry, loader)})
		}
	case *ast.ObjectLiteral:
		for _, property := range e.Value {
			if entry, ok := property.(*ast.PropertyKeyed); ok {
				key, _ := l.key(entry.Key, entry.Computed, entry.Kind)
				table.Fields = append(table.Fields, ir.Field{Key: key, Value: l.webpackModule(entry.Value, loader)})
			}
		}
	default:
		return l.expression(e)
	}
	return table
}

// chunkFile matches the files into which webpack puts the modules that are imported late.
var chunkFile = regexp.MustCompile(`^\d+\.([\w-]+\.)?[cm]?js$`)

// withChunks joins the table of the main file and those of the chunks beside it, each way.
func (l *lowerer) withChunks(table ir.Node) ir.Node {
	whole := l.temporary()
	nodes := []ir.Node{&ir.Assign{Var: whole, Value: table}}
	for _, path := range l.files.In(filepath.Dir(l.module.Path)) {
		if name := filepath.Base(path); chunkFile.MatchString(name) {
			chunk := &ir.Get{Object: &ir.Import{Specifier: "./" + name}, Key: ir.Str("modules")}
			nodes = append(nodes, ir.Intrinsic("Object.assign", whole, chunk), ir.Intrinsic(inheritHelper, chunk, whole))
		}
	}
	return ir.Sequence(append(nodes, whole)...)
}

// isChunkTable reports whether a value that is given this name is a chunk's table of modules.
func (l *lowerer) isChunkTable(name string) bool {
	return name == "modules" && l.function.parent == nil && chunkFile.MatchString(filepath.Base(l.module.Path))
}

func (l *lowerer) chunkTable(e ast.Expression) ir.Node {
	loader := &binding{modules: l.hidden()}
	return &ir.Assign{Var: loader.modules.variable, Value: l.moduleTable(e, loader)}
}

// webpackModule lowers a function of module, exports and require.
func (l *lowerer) webpackModule(e ast.Expression, loader *binding) ir.Node {
	if !isFunction(e) {
		return l.expression(e)
	}
	f := &function{code: &ir.Func{}, once: true, loader: loader}
	node := l.functionLiteral(e, f)
	params := f.code.Params
	for len(params) < 2 {
		params = append(params, ir.Param{Var: f.code.Scope.Declare("")})
	}
	f.code.Params = slices.Concat([]ir.Param{params[1], params[0]}, params[2:])
	return ir.Intrinsic(commonJSHelper, node)
}

// loaderCall lowers a call of webpack's require or of one of its methods, and gives nil for any other.
func (l *lowerer) loaderCall(e *ast.CallExpression) ir.Node {
	callee, method, args := e.Callee, "", e.ArgumentList
	if dot, ok := callee.(*ast.DotExpression); ok {
		callee, method = dot.Left, dot.Identifier.Name.String()
	}
	id, ok := callee.(*ast.Identifier)
	if !ok || len(args) == 0 {
		return nil
	}
	loader := l.names[id.Name.String()]
	if loader == nil || loader.modules == nil {
		return nil
	}
	load := func(id ast.Expression) ir.Node {
		return &ir.Call{Callee: &ir.Get{Object: l.use(loader.modules), Key: l.expression(id)}, This: ir.Undefined, Pos: l.pos(e)}
	}
	switch {
	case method == "":
		return load(args[0])
	case method == "bind" && len(args) == 2:
		return l.thunk(func() ir.Node { return load(args[1]) })
	case method == "d" && len(args) == 2:
		return ir.Intrinsic(gettersHelper, l.expression(args[0]), l.exportList(args[1]))
	case method == "n":
		return l.thunk(func() ir.Node { return &ir.Get{Object: l.expression(args[0]), Key: ir.Str("default")} })
	case method == "t" || method == "nmd" || method == "hmd":
		return l.expression(args[0])
	case method == "cw":
		return l.webpackModule(args[0], loader)
	case method == "a" && len(args) > 1:
		// A module that awaits at its top level is handed a function for waiting on its imports.
		body := l.wrappedArguments(args[1:2], function{once: true})[0]
		return &ir.Call{Callee: body, Args: []ir.Node{&ir.Global{Path: identityHelper}, &ir.Unknown{}}, Pos: l.pos(e)}
	}
	return nil
}

// exportList gives an object of getters. webpack also spells it [name, getter, name, 0, value, ...].
func (l *lowerer) exportList(e ast.Expression) ir.Node {
	list, ok := e.(*ast.ArrayLiteral)
	if !ok {
		return l.expression(e)
	}
	getters := &ir.Object{}
	for rest := list.Value; len(rest) > 1; rest = rest[2:] {
		field := ir.Field{Key: l.expression(rest[0]), Value: l.expression(rest[1])}
		if isConstant(field.Value) && len(rest) > 2 {
			rest = rest[1:]
			field.Value = l.thunk(func() ir.Node { return l.expression(rest[1]) })
		}
		getters.Fields = append(getters.Fields, field)
	}
	return getters
}

// rollupGuard matches the start of a CommonJS module that Rollup has made a function.
var rollupGuard = regexp.MustCompile(`^function require[\w$]+ ?\(\) ?\{\s*if \(hasRequired`)

// rollupModule lowers such a function. While it runs, a cycle gets what its guard returns.
func (l *lowerer) rollupModule(e *ast.FunctionLiteral) ir.Node {
	f := &function{code: &ir.Func{}, once: true}
	return ir.Intrinsic(commonJSHelper, l.within(f, l.pos(e), func() ir.Node {
		record := l.temporary()
		f.code.Params = []ir.Param{{Var: l.temporary()}, {Var: record}}
		publish := func(value ir.Node) ir.Node { return &ir.Set{Object: record, Key: ir.Str("exports"), Value: value} }
		var early ir.Node
		statements := e.Body.List
		if guard, ok := statements[0].(*ast.IfStatement); ok {
			if exit, ok := guard.Consequent.(*ast.ReturnStatement); ok {
				early, statements = publish(l.expression(exit.Argument)), statements[1:]
			}
		}
		return ir.Sequence(early, publish(l.body(nil, e.DeclarationList, statements)))
	}))
}

// sourceComment matches the comment with which esbuild, Bun, Rolldown and webpack begin each file of a bundle.
var sourceComment = regexp.MustCompile(`^(?:// |//#region |/\*\*\*/ "|;// )(\S+\.(?:[cm]?[jt]sx?|json))(?:":)?\r?$`)

// dependencyRegions gives the test for code that such a comment says is from node_modules.
func dependencyRegions(text string, original func(int) int) func(ir.Pos) bool {
	// The regions of dependencies lie between an even boundary and the next.
	boundaries := sync.OnceValue(func() (offsets []int) {
		offset := 0
		for line := range strings.Lines(text) {
			if (line[0] == '/' || line[0] == ';') && len(line) < 512 {
				file := sourceComment.FindStringSubmatch(strings.TrimSuffix(line, "\n"))
				if file != nil && strings.Contains(file[1], "node_modules/") == (len(offsets)%2 == 0) {
					offsets = append(offsets, offset)
				}
			}
			offset += len(line)
		}
		return offsets
	})
	return func(pos ir.Pos) bool {
		return len(boundaries()) > 0 && sort.SearchInts(boundaries(), original(int(pos)))%2 == 1
	}
}
