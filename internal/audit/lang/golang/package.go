package golang

import (
	"go/ast"
	"go/token"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/mcp-shellguard/shellguard/internal/audit/ir"
)

// lowerer holds the state of lowering one folder.
type lowerer struct {
	module  *ir.Module
	mutated map[string]bool
	*function
	// imports maps the current file's names for packages to their paths.
	imports map[string]string
	names   *block
	// methods holds the current package's by the name of their type.
	methods     map[string][]inFile[*ast.FuncDecl]
	methodNames map[string]bool
	// written holds the names of the variables and fields whose own fields or elements it assigns.
	written map[string]bool
	// nameOf gives the name that an import declares.
	nameOf func(path string) string
	// isOwn reports whether an import is of a package that is read.
	isOwn func(path string) bool
}

// inFile is a declaration with the imports that it sees.
type inFile[T any] struct {
	node    T
	imports map[string]string
}

type block struct {
	parent   *block
	bindings map[string]*binding
}

type binding struct {
	variable *ir.Var
	owner    *ir.Func
	// declared is its type, where the source spells one out, and inferred that of its first value.
	declared, inferred ast.Expr
	// function is set for one of the package.
	function *ast.FuncDecl
	// definitions counts those at package level: files for different platforms repeat them.
	definitions int
	// isCallTool is set for a constant that holds ir.CallTool.
	isType, isCallTool bool
	// grows is set once it is seen to be appended to; until then, stores lists its assignments.
	grows  bool
	stores []*ir.Assign
}

func (l *lowerer) openBlock()  { l.names = &block{parent: l.names} }
func (l *lowerer) closeBlock() { l.names = l.names.parent }

func (l *lowerer) declare(name string) *binding {
	b := l.names.bindings[name]
	if b == nil {
		b = &binding{variable: l.scope.Declare(name), owner: l.code}
		if l.names.bindings == nil {
			l.names.bindings = map[string]*binding{}
		}
		l.names.bindings[name] = b
	}
	return b
}

func (l *lowerer) lookUp(name string) *binding {
	for n := l.names; n != nil; n = n.parent {
		if b := n.bindings[name]; b != nil {
			return b
		}
	}
	return nil
}

func (l *lowerer) use(b *binding) *ir.Var {
	if b.owner != l.code {
		b.variable.Captured = true
	}
	return b.variable
}

func (l *lowerer) temporary() *ir.Var { return l.scope.Declare("") }

// lowerPackage lowers a folder, which may hold a package's external tests and scripts beside it.
func lowerPackage(module *ir.Module, files []*ast.File, nameOf func(path string) string, isOwn func(path string) bool) {
	l := &lowerer{module: module, nameOf: nameOf, isOwn: isOwn, mutated: map[string]bool{}}
	byName := map[string][]*ast.File{}
	for _, file := range files {
		byName[file.Name.Name] = append(byName[file.Name.Name], file)
	}
	module.Body = &ir.Func{}
	l.within(module.Body, func() ir.Node {
		var nodes []ir.Node
		for _, name := range slices.Sorted(maps.Keys(byName)) {
			l.openBlock()
			nodes = append(nodes, l.declarations(byName[name], name != "main" && !strings.HasSuffix(name, "_test"))...)
			l.closeBlock()
		}
		return ir.Sequence(nodes...)
	})
	module.Mutated = slices.Collect(maps.Keys(l.mutated))
}

func (l *lowerer) importsOf(file *ast.File) map[string]string {
	imports := map[string]string{}
	for _, spec := range file.Imports {
		path, _ := strconv.Unquote(spec.Path.Value)
		switch {
		case spec.Name == nil:
			imports[l.nameOf(path)] = path
		case spec.Name.Name == "_":
			imports["_"+path] = path
		default:
			imports[spec.Name.Name] = path
		}
	}
	return imports
}

// members is what a package declares, by kind.
type members struct {
	types     []inFile[*ast.TypeSpec]
	functions []inFile[*ast.FuncDecl]
	values    []inFile[*ast.ValueSpec]
	imported  map[string]bool
}

func (l *lowerer) collect(files []*ast.File) members {
	found := members{imported: map[string]bool{}}
	l.methods, l.methodNames, l.written = map[string][]inFile[*ast.FuncDecl]{}, map[string]bool{}, map[string]bool{}
	for _, file := range files {
		l.noteWritten(file)
		imports := l.importsOf(file)
		for _, path := range imports {
			found.imported[path] = true
		}
		for _, declaration := range file.Decls {
			if f, ok := declaration.(*ast.FuncDecl); ok && f.Recv != nil && len(f.Recv.List) > 0 {
				owner := typeName(f.Recv.List[0].Type)
				l.methods[owner] = append(l.methods[owner], inFile[*ast.FuncDecl]{f, imports})
				l.methodNames[f.Name.Name] = true
			} else if ok {
				found.functions = append(found.functions, inFile[*ast.FuncDecl]{f, imports})
				l.declare(f.Name.Name).function = f
			} else if group, ok := declaration.(*ast.GenDecl); ok {
				l.collectSpecs(group, imports, &found)
			}
		}
	}
	return found
}

func (l *lowerer) collectSpecs(group *ast.GenDecl, imports map[string]string, found *members) {
	for _, spec := range group.Specs {
		switch spec := spec.(type) {
		case *ast.TypeSpec:
			found.types = append(found.types, inFile[*ast.TypeSpec]{spec, imports})
			b := l.declare(spec.Name.Name)
			b.declared, b.isType = spec.Type, true
		case *ast.ValueSpec:
			if group.Tok == token.CONST && spec.Values == nil {
				spec.Type = ast.NewIdent("int")
			}
			found.values = append(found.values, inFile[*ast.ValueSpec]{spec, imports})
			for i, name := range spec.Names {
				b := l.declare(name.Name)
				b.declared, b.isCallTool = spec.Type, i < len(spec.Values) && l.namesCallTool(spec.Values[i])
				if i < len(spec.Values) {
					b.inferred = l.typeOf(spec.Values[i])
				}
			}
		}
	}
}

func (l *lowerer) declarations(files []*ast.File, importable bool) (nodes []ir.Node) {
	found := l.collect(files)
	for _, name := range slices.Sorted(maps.Keys(l.names.bindings)) {
		if variable := l.names.bindings[name].variable; importable && ast.IsExported(name) {
			variable.Captured = true
			nodes = append(nodes, &ir.Export{Name: name, Var: variable})
		}
	}
	for _, t := range found.types {
		l.imports = t.imports
		nodes = append(nodes, l.define(t.node.Name.Name, l.namedType(t.node, l.methods[t.node.Name.Name])))
	}
	// The type of these is in a file that didn't parse.
	for _, owner := range slices.Sorted(maps.Keys(l.methods)) {
		if b := l.lookUp(owner); b == nil || !b.isType {
			nodes = append(nodes, &ir.Class{Name: owner, Methods: l.methodFields(l.methods[owner])})
		}
	}
	var starts, mains []ir.Node
	for _, f := range found.functions {
		l.imports = f.imports
		code, name := l.functionDecl(f.node), f.node.Name.Name
		code.Exported, code.Local = importable && ast.IsExported(name), !ast.IsExported(name)
		call := &ir.Call{Callee: code, Pos: code.Pos}
		switch name {
		case "init":
			starts = append(starts, call)
		case "main":
			mains = append(mains, ir.Maybe(call))
		default:
			nodes = append(nodes, l.define(name, code))
		}
	}
	for _, path := range slices.Sorted(maps.Keys(found.imported)) {
		nodes = append(nodes, &ir.Import{Specifier: path})
	}
	for _, spec := range inDependencyOrder(found.values) {
		l.imports = spec.imports
		nodes = append(nodes, l.valueSpec(spec.node, l.define))
	}
	return slices.Concat(nodes, starts, mains)
}

// define gives a package-level name its value, or one more that it may have.
func (l *lowerer) define(name string, value ir.Node) ir.Node {
	b := l.declare(name)
	assign := &ir.Assign{Var: b.variable, Value: value}
	if b.definitions++; b.definitions > 1 && name != "_" {
		return ir.Maybe(assign)
	}
	return assign
}

// inDependencyOrder puts each variable after those that its initialiser names.
func inDependencyOrder(specs []inFile[*ast.ValueSpec]) (ordered []inFile[*ast.ValueSpec]) {
	byName := map[string]int{}
	for i, spec := range specs {
		for _, name := range spec.node.Names {
			byName[name.Name] = i
		}
	}
	seen := make([]bool, len(specs))
	var visit func(i, depth int)
	visit = func(i, depth int) {
		if seen[i] || depth > maxInitDepth {
			return
		}
		seen[i] = true
		var needed []int
		for _, value := range specs[i].node.Values {
			ast.Inspect(value, func(n ast.Node) bool {
				if id, ok := n.(*ast.Ident); ok {
					if other, ok := byName[id.Name]; ok {
						needed = append(needed, other)
					}
				}
				return true
			})
		}
		for _, other := range needed {
			visit(other, depth+1)
		}
		ordered = append(ordered, specs[i])
	}
	for i := range specs {
		visit(i, 0)
	}
	return ordered
}

const maxInitDepth = 1000
