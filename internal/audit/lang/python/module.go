package python

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/mcp-shellguard/shellguard/internal/audit/ir"
	"github.com/mcp-shellguard/shellguard/internal/audit/lang/python/syntax"
)

func (l *lowerer) topLevel(body []syntax.Stmt) *ir.Func {
	return l.within(&ir.Func{}, &namespace{}, func() ir.Node {
		l.declareBody(body)
		l.declareGlobals(body)
		l.bindImportsLate(body)
		statements := l.statements(body)
		var nodes []ir.Node
		getters := l.submoduleGetters()
		for _, name := range l.names.order {
			if b := l.names.bindings[name]; b.imported != nil {
				getters = append(getters, ir.Field{Key: ir.Str(name), Value: l.within(&ir.Func{Local: true}, &namespace{}, b.imported)})
			} else {
				b.variable.Captured = true
				nodes = append(nodes, &ir.Export{Name: name, Var: b.variable})
			}
		}
		if getters != nil {
			nodes = append(nodes, ir.Intrinsic(gettersHelper, ir.Exports(), &ir.Object{Fields: getters}))
		}
		return ir.Sequence(append(nodes, statements)...)
	})
}

// bindImportsLate finds the names that nothing but one `from` statement at the top level binds.
func (l *lowerer) bindImportsLate(body []syntax.Stmt) {
	for _, statement := range body {
		s, ok := statement.(*syntax.ImportFrom)
		if !ok {
			continue
		}
		for _, alias := range s.Names {
			if b := l.names.bindings[identifier(localName(alias))]; b != nil && b.count == 1 {
				value := l.importedName(s, alias.Name)
				b.imported = func() ir.Node { return value }
			}
		}
	}
}

func specifierOf(s *syntax.ImportFrom) string {
	return strings.Repeat(".", s.Level) + identifier(s.Module)
}

// importedName gives a module's attribute, or else its submodule of that name.
func (l *lowerer) importedName(s *syntax.ImportFrom, name string) ir.Node {
	parent, name := specifierOf(s), identifier(name)
	attribute := &ir.Get{Object: &ir.Import{Specifier: parent}, Key: ir.Str(name)}
	child := parent + "." + name
	if s.Module == "" {
		child = parent + name
	}
	owner, _ := l.front.Resolve(l.module.Path, parent)
	if owner != "" && filepath.Base(owner) != "__init__.py" {
		return attribute
	}
	if file, _ := l.front.Resolve(l.module.Path, child); file == "" {
		return attribute
	}
	if owner == "" || owner == l.module.Path {
		return &ir.Import{Specifier: child}
	}
	return &ir.Operator{Op: ir.OrDefault, X: attribute, Y: &ir.Import{Specifier: child}}
}

func (l *lowerer) importFrom(s *syntax.ImportFrom) ir.Node {
	var nodes []ir.Node
	for _, alias := range s.Names {
		l.notePath(alias, specifierOf(s)+"."+alias.Name)
		if alias.Name == "*" {
			nodes = append(nodes, ir.Intrinsic(inheritHelper, ir.Exports(), &ir.Import{Specifier: specifierOf(s)}))
		} else if b := l.lookUp(identifier(localName(alias))); b != nil && b.imported != nil {
			nodes = append(nodes, b.imported())
		} else {
			nodes = append(nodes, l.assignName(localName(alias), l.importedName(s, alias.Name)))
		}
	}
	return ir.Sequence(nodes...)
}

func (l *lowerer) importModules(s *syntax.Import) ir.Node {
	var nodes []ir.Node
	for _, alias := range s.Names {
		name := identifier(alias.Name)
		module := &ir.Import{Specifier: name}
		if alias.AsName == "" && strings.Contains(name, ".") {
			l.submodules[name] = true
			nodes, module = append(nodes, module), &ir.Import{Specifier: identifier(localName(alias))}
		}
		l.notePath(alias, module.Specifier)
		nodes = append(nodes, l.assignName(localName(alias), module))
	}
	return ir.Sequence(nodes...)
}

func (l *lowerer) notePath(alias syntax.Alias, path string) {
	if b := l.lookUp(identifier(localName(alias))); b != nil {
		b.path = path
	}
}

// submoduleGetters gives a package's modules as its attributes, which they are once anything has imported them.
func (l *lowerer) submoduleGetters() (getters []ir.Field) {
	if filepath.Base(l.module.Path) != "__init__.py" {
		return nil
	}
	for _, file := range slices.Sorted(slices.Values(l.front.files.In(filepath.Dir(l.module.Path)))) {
		name, isPython := strings.CutSuffix(filepath.Base(file), ".py")
		if isPython && !strings.HasPrefix(name, "__") && l.names.bindings[name] == nil && !l.importsAll {
			load := l.within(&ir.Func{Local: true}, &namespace{}, func() ir.Node { return &ir.Import{Specifier: "." + name} })
			getters = append(getters, ir.Field{Key: ir.Str(name), Value: load})
		}
	}
	return getters
}

// dottedName spells a chain of attributes on a name, and gives "" for anything else.
func dottedName(e syntax.Expr, depth int) string {
	switch e := e.(type) {
	case *syntax.Name:
		return identifier(e.ID)
	case *syntax.Attribute:
		if depth == 0 {
			return ""
		}
		if owner := dottedName(e.Value, depth-1); owner != "" {
			return owner + "." + identifier(e.Attr)
		}
	}
	return ""
}

// maxDots caps the dotted names that are looked at.
const maxDots = 8
