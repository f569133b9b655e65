package outline

import (
	"go/ast"
	"go/parser"
	gotoken "go/token"
	"path"
	"strconv"
	"strings"
)

type goReader struct {
	*File
	fn           *Func
	scope, block Span
}

func readGo(f *File) error {
	file, err := parser.ParseFile(gotoken.NewFileSet(), "", f.Text, parser.SkipObjectResolution)
	if err != nil {
		return err
	}
	f.Head = goSpan(file.Name).End
	r := &goReader{File: f, scope: f.whole(), block: f.whole()}
	for _, declaration := range file.Decls {
		r.visit(declaration)
	}
	return nil
}

// goSpan relies on the file being the first of its set, which begins at 1.
func goSpan(n ast.Node) Span { return Span{int(n.Pos()) - 1, int(n.End()) - 1} }

func (r *goReader) source(n ast.Node) string {
	if n == nil {
		return ""
	}
	return r.Text[goSpan(n).Start:goSpan(n).End]
}

// below reads what stands directly below n, and returns the expressions among it.
func (r *goReader) below(n ast.Node) (operands []*Node) {
	ast.Inspect(n, func(child ast.Node) bool {
		if e, ok := child.(ast.Expr); ok && child != n {
			operands = append(operands, r.expression(e))
		} else if child != n && child != nil {
			r.visit(child)
		}
		return child == n
	})
	return operands
}

func (r *goReader) within(at Span, statements []ast.Stmt) *goReader {
	for _, s := range statements {
		r.Statements = append(r.Statements, goSpan(s))
	}
	return &goReader{r.File, r.fn, at, at}
}

func (r *goReader) visit(n ast.Node) {
	at := goSpan(n)
	switch n := n.(type) {
	case *ast.FuncDecl:
		value := r.function(at, n.Type, n.Body)
		if value.Func.Name, value.Func.Method = n.Name.Name, n.Recv != nil; n.Recv == nil {
			r.declare(Variable{Name: n.Name.Name, Scope: r.whole(), At: at.Start})
			r.write(n.Name.Name, Write{Set, Span{}, value, r.whole()})
		}
	case *ast.GenDecl:
		if n.Tok == gotoken.IMPORT {
			r.imports(n)
		} else {
			r.below(n)
		}
	case *ast.ValueSpec:
		if n.Type != nil {
			r.expression(n.Type)
		}
		targets := make([]ast.Expr, len(n.Names))
		for i, name := range n.Names {
			targets[i] = name
		}
		r.assign(at, gotoken.DEFINE, targets, n.Values, r.source(n.Type))
	case *ast.AssignStmt:
		r.assign(at, n.Tok, n.Lhs, n.Rhs, "")
	case *ast.RangeStmt:
		inner := r.within(at, nil)
		if n.Key != nil {
			inner.assign(goSpan(n.X), n.Tok, []ast.Expr{n.Key, n.Value}, nil, "")
		}
		r.expression(n.X)
		inner.visit(n.Body)
	case *ast.ReturnStmt:
		if results := r.below(n); len(results) > 0 {
			r.fn.Results = append(r.fn.Results, results[0])
		}
	case *ast.BlockStmt:
		r.within(at, n.List).below(n)
	case *ast.CaseClause:
		r.within(at, n.Body).below(n)
	case *ast.CommClause:
		r.within(at, n.Body).below(n)
	case *ast.IfStmt:
		leaves := false
		if count := len(n.Body.List); count > 0 {
			_, leaves = n.Body.List[count-1].(*ast.ReturnStmt)
		}
		r.Tests = append(r.Tests, Test{goSpan(n.Cond), goSpan(n.Body), leaves})
		r.within(at, nil).below(n)
	case *ast.ForStmt, *ast.SwitchStmt, *ast.TypeSwitchStmt:
		r.within(at, nil).below(n)
	default:
		r.below(n)
	}
}

func (r *goReader) imports(declaration *ast.GenDecl) {
	group := &Group{Span: goSpan(declaration)}
	r.Groups, r.Head = append(r.Groups, group), group.End
	for _, spec := range declaration.Specs {
		spec := spec.(*ast.ImportSpec)
		origin, _ := strconv.Unquote(spec.Path.Value) // it parsed
		name := path.Base(origin)
		if spec.Name != nil {
			name = spec.Name.Name
		}
		group.Items = append(group.Items, goSpan(spec))
		r.declare(Variable{Name: name, Scope: r.whole(), Origin: origin, Item: goSpan(spec), Group: group})
	}
}

func (r *goReader) assign(at Span, tok gotoken.Token, targets, values []ast.Expr, declaredType string) {
	nodes := r.expressions(values)
	for i, target := range targets {
		w := Write{Op: Alter, Span: at, Block: r.block}
		// The first of several results is the value, as in text, err := f().
		if i < len(nodes) {
			if w.Value = nodes[i]; tok == gotoken.ADD_ASSIGN {
				w.Op = Append
			} else if tok == gotoken.ASSIGN || tok == gotoken.DEFINE {
				w.Op = Set
			}
		}
		switch target := target.(type) {
		case nil:
		case *ast.Ident:
			if old := r.Lookup(target.Name, at.End); tok == gotoken.DEFINE && (old == nil || old.Scope.End != r.scope.End || old.Scope.Start < r.scope.Start && old.Owner == nil) {
				scope := r.scope
				if r.fn != nil {
					scope.Start = at.End
				}
				r.declare(Variable{Name: target.Name, Scope: scope, At: at.Start, Type: declaredType})
			}
			if len(nodes) == 0 && declaredType != "" {
				w.Op, w.Value = Set, r.add(Node{Kind: Literal, Span: Span{at.End, at.End}})
			}
			r.write(target.Name, w)
		default:
			r.mutate(r.expression(target), w)
		}
	}
}

func (r *goReader) function(at Span, signature *ast.FuncType, body *ast.BlockStmt) *Node {
	fn := &Func{Span: at, File: r.File}
	r.Funcs = append(r.Funcs, fn)
	r.below(signature)
	for _, field := range signature.Params.List {
		_, rest := field.Type.(*ast.Ellipsis)
		for _, name := range field.Names {
			fn.Params = append(fn.Params, r.declare(Variable{Name: name.Name, Scope: at, At: at.Start, Type: r.source(field.Type), Owner: fn, Rest: rest}))
		}
	}
	if signature.Results != nil {
		for _, field := range signature.Results.List {
			for range max(1, len(field.Names)) {
				fn.ResultTypes = append(fn.ResultTypes, r.source(field.Type))
			}
		}
	}
	if body != nil {
		(&goReader{r.File, fn, at, at}).visit(body)
	}
	return r.add(Node{Kind: Function, Span: at, Func: fn})
}

func (r *goReader) expressions(list []ast.Expr) (nodes []*Node) {
	for _, e := range list {
		nodes = append(nodes, r.expression(e))
	}
	return nodes
}

func (r *goReader) expression(e ast.Expr) *Node {
	n := Node{Span: goSpan(e)}
	switch e := e.(type) {
	case *ast.Ident:
		n.Kind, n.Text = Name, e.Name
	case *ast.BasicLit:
		if n.Kind, n.Text = Scalar, e.Value; e.Kind == gotoken.STRING || e.Kind == gotoken.CHAR {
			n.Kind = Literal
			n.Text, _ = strconv.Unquote(e.Value) // it parsed
		}
	case *ast.ParenExpr:
		return r.expression(e.X)
	case *ast.SelectorExpr:
		// Only a use as a package counts: that is what the compiler asks of an import.
		if n.Kind, n.Of, n.Text = Member, r.expression(e.X), e.Sel.Name; n.Of.Kind == Name && n.Of.Origin() != "" {
			r.Uses[n.Of.Text]++
		}
	case *ast.TypeAssertExpr:
		n.Parts, n.Type = r.below(e)[:1], r.source(e.Type)
	case *ast.BinaryExpr:
		if n.Parts = r.below(e); e.Op == gotoken.ADD {
			return r.sum(n.Span, n.Parts)
		}
	case *ast.IndexExpr:
		n.Kind, n.Parts = Index, r.below(e)
	case *ast.KeyValueExpr:
		return r.entry(r.expression(e.Key), r.expression(e.Value))
	case *ast.CompositeLit:
		switch n.Parts = r.below(e); {
		case r.source(e.Type) == "[]string":
			n.Kind, n.Parts = List, n.Parts[1:]
		case listed("strings.Builder bytes.Buffer", r.source(e.Type)):
			n.Kind, n.Parts = Literal, nil
		case len(e.Elts) > 0 && n.Parts[len(n.Parts)-1].Kind == Field:
			n.Kind, n.Parts = Object, n.Parts[len(n.Parts)-len(e.Elts):]
		}
	case *ast.FuncLit:
		return r.function(n.Span, e.Type, e.Body)
	case *ast.CallExpr:
		return r.call(e)
	default:
		n.Parts = r.below(e)
	}
	return r.add(n)
}

func (r *goReader) call(e *ast.CallExpr) *Node {
	n := Node{Kind: Call, Span: goSpan(e), Of: r.expression(e.Fun), Parts: r.expressions(e.Args)}
	args := n.Parts
	if e.Ellipsis.IsValid() {
		last := args[len(args)-1]
		args[len(args)-1] = r.add(Node{Kind: Spread, Span: Span{last.Start, int(e.Ellipsis) + 2}, Of: last})
	}
	switch origin := n.Of.Origin(); {
	case n.Of.Kind == Member && n.Of.Of.Kind == Name && listed("Reset Truncate Write", n.Of.Text):
		r.write(n.Of.Of.Text, Write{Alter, n.Span, nil, r.block})
	case len(args) == 0:
	case n.Of.Kind == Member && n.Of.Of.Kind == Name && listed("WriteString WriteByte WriteRune", n.Of.Text):
		r.write(n.Of.Of.Text, Write{Append, n.Span, args[0], r.block})
	case origin == "fmt.Fprintf" && len(args) > 1:
		text := r.formatted(Node{Span: n.Span, Parts: args[1:]}, args[1], args[2:], r.percent)
		w := Write{Append, n.Span, text, r.block}
		if text.Kind != Concat {
			w.Op = Alter
		}
		r.write(strings.TrimPrefix(args[0].Source(), "&"), w)
	case origin == "fmt.Sprintf":
		return r.formatted(n, args[0], args[1:], r.percent)
	case origin == "strconv.Quote":
		n.Kind, n.Of, n.Parts = Quoted, args[0], nil
	case origin == "strings.Join" && len(args) == 2 && args[1].Kind == Literal:
		n.Kind, n.Of, n.Text, n.Parts = Join, args[0], args[1].Text, nil
	case listed("strings.ReplaceAll strings.Replace", origin) && len(args) > 2 && args[2].Kind == Literal:
		n.Kind, n.Of, n.Text, n.Parts = Replace, args[0], args[2].Text, args[1:3]
	case origin == "append":
		n.Kind, n.Of = List, nil
		args[0] = r.add(Node{Kind: Spread, Span: args[0].Span, Of: args[0]})
	}
	return r.add(n)
}
