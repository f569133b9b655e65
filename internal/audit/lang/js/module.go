package js

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/grafana/sobek/ast"

	"github.com/mcp-shellguard/shellguard/internal/audit/ir"
	"github.com/mcp-shellguard/shellguard/internal/audit/lang"
)

func lowerFile(files lang.Files, path, text string) (module *ir.Module, err error) {
	t, err := parse(path, text)
	if err != nil {
		return nil, err
	}
	defer catchTooDeep(&err)
	original := t.original
	l := &lowerer{
		module: &ir.Module{Path: path, Locate: func(pos ir.Pos) ir.Place { return ir.Place{Path: path, Offset: original(int(pos))} }},
		base:   t.base, names: map[string]*binding{}, mutated: map[string]bool{}, functions: map[*ir.Var]*ir.Func{},
		files: files, readsRequest: map[*ir.Func]bool{}, zodClasses: map[*ir.Var]string{},
	}
	l.module.InDependency = dependencyRegions(text, original)
	l.module.Body = l.within(&function{code: &ir.Func{}, once: true}, 0, func() ir.Node { return l.topLevel(t) })
	l.replaceZod4Builders()
	l.module.Mutated = slices.Collect(maps.Keys(l.mutated))
	return l.module, nil
}

// topLevel orders a module as JavaScript does, so that import cycles work: its exports and
// functions are there before its imports run.
func (l *lowerer) topLevel(t *tree) ir.Node {
	var imports, links []ir.Node
	for _, statement := range t.body {
		if s, ok := statement.(*ast.ImportDeclaration); ok {
			imports = append(imports, l.importDeclaration(s))
		}
	}
	vars := l.hoistVars(t.vars)
	l.declareBlock(t.body)
	for _, statement := range t.body {
		if s, ok := statement.(*ast.ExportDeclaration); ok {
			link, load := l.exportLinks(s)
			links, imports = append(links, link...), append(imports, load)
		}
	}
	nodes := l.statements(t.body, slices.Concat(vars, links, l.hoistFunctions(t.body), imports))
	for _, link := range links {
		if export, ok := link.(*ir.Export); ok {
			l.markExported(export.Var)
		}
	}
	return ir.Sequence(slices.Concat(nodes, fileRoutes(l.module.Path), fileTool(l.module.Path, links))...)
}

// declarationIn gives what an export statement declares, or any other statement itself.
func declarationIn(statement ast.Statement) ast.Statement {
	s, ok := statement.(*ast.ExportDeclaration)
	switch {
	case !ok:
		return statement
	case s.Variable != nil:
		return s.Variable
	case s.LexicalDeclaration != nil:
		return s.LexicalDeclaration
	case s.ClassDeclaration != nil:
		return s.ClassDeclaration
	case s.HoistableDeclaration != nil:
		return s.HoistableDeclaration.FunctionDeclaration
	}
	return nil
}

func (l *lowerer) importDeclaration(s *ast.ImportDeclaration) ir.Node {
	if s.FromClause == nil {
		return &ir.Import{Specifier: s.ModuleSpecifier.String()}
	}
	namespace := l.temporary()
	bind := func(local, imported string) {
		b, _ := l.declare(local)
		b.variable, b.imported = namespace, imported
		b.fromChunk = len(imported) <= 2 && strings.Contains(s.FromClause.ModuleSpecifier.String(), "/chunk-")
	}
	load := ir.Node(&ir.Assign{Var: namespace, Value: &ir.Import{Specifier: s.FromClause.ModuleSpecifier.String()}})
	clause := s.ImportClause
	if clause.ImportedDefaultBinding != nil {
		bind(clause.ImportedDefaultBinding.Name.String(), "default")
	}
	if clause.NamedImports != nil {
		for _, specifier := range clause.NamedImports.ImportsList {
			bind(cmp.Or(specifier.Alias, specifier.IdentifierName).String(), specifier.IdentifierName.String())
			// A bundler's chunks import their helpers from one another.
			if helper := helperNamed(specifier.IdentifierName.String()); helper != "" {
				l.names[cmp.Or(specifier.Alias, specifier.IdentifierName).String()].helper = helper
			}
		}
	}
	if clause.NameSpaceImport != nil {
		b, _ := l.declare(clause.NameSpaceImport.ImportedBinding.String())
		load = &ir.Assign{Var: b.variable, Value: load}
	}
	return load
}

// exportLinks gives the nodes that make an export statement's names visible, and the import that it implies.
func (l *lowerer) exportLinks(s *ast.ExportDeclaration) (links []ir.Node, load ir.Node) {
	export := func(name, local string) {
		if s.IsDefault {
			name = "default"
		}
		links = append(links, l.exportOf(name, func() ir.Node { return l.name(local) }))
	}
	var from *binding
	if s.FromClause != nil {
		from = l.hidden()
		load = &ir.Assign{Var: from.variable, Value: &ir.Import{Specifier: s.FromClause.ModuleSpecifier.String()}}
	}
	var bindings []*ast.Binding
	switch declared := declarationIn(s).(type) {
	case *ast.VariableStatement:
		bindings = declared.List
	case *ast.LexicalDeclaration:
		bindings = declared.List
	case *ast.ClassDeclaration:
		export(className(declared.Class), className(declared.Class))
	case *ast.FunctionDeclaration:
		export(declared.Function.Name.Name.String(), declared.Function.Name.Name.String())
	}
	for _, b := range bindings {
		eachName(b.Target, func(name string) { export(name, name) })
	}
	switch all := s.ExportFromClause; {
	case all != nil && all.Alias != "":
		links = append(links, &ir.Export{Name: all.Alias.String(), Var: from.variable})
	case all != nil:
		load = ir.Intrinsic(inheritHelper, ir.Exports(), load)
	case s.NamedExports != nil:
		for _, specifier := range s.NamedExports.ExportsList {
			name, local := cmp.Or(specifier.Alias, specifier.IdentifierName).String(), specifier.IdentifierName.String()
			if from == nil {
				export(name, local)
			} else {
				links = append(links, l.exportOf(name, func() ir.Node { return &ir.Get{Object: l.use(from), Key: ir.Str(local)} }))
			}
		}
	}
	return links, load
}

// exportOf exports a variable as it is, and anything else through a getter.
func (l *lowerer) exportOf(name string, value func() ir.Node) ir.Node {
	if variable, ok := value().(*ir.Var); ok {
		variable.Captured = true
		return &ir.Export{Name: name, Var: variable}
	}
	return defineGetter(ir.Exports(), ir.Str(name), l.thunk(value))
}

func (l *lowerer) exportStatement(s *ast.ExportDeclaration) ir.Node {
	if s.AssignExpression != nil {
		return l.set(&ir.Get{Object: ir.Exports(), Key: ir.Str("default")}, l.expression(s.AssignExpression))
	}
	return l.statement(declarationIn(s), nil)
}

func isExports(n ir.Node) bool {
	if v, ok := n.(*ir.Var); ok {
		return v.Name == "exports"
	}
	get, ok := n.(*ir.Get)
	return ok && ir.IsString(get.Key, "exports")
}

func (l *lowerer) markExported(n ir.Node) {
	switch n := n.(type) {
	case *ir.Func:
		n.Exported = true
	case *ir.Var:
		if f := l.functions[n]; f != nil {
			f.Exported = true
		}
	case *ir.Object:
		for _, field := range n.Fields {
			l.markExported(field.Value)
		}
	}
}
