package outline

import (
	"slices"
	"strings"

	"github.com/mcp-shellguard/shellguard/internal/audit/lang/python/syntax"
)

type pythonReader struct {
	*File
	fn      *Func
	inClass bool
	// outer holds the names that a global or nonlocal statement leaves to an outer scope.
	outer        []string
	scope, block Span
}

func readPython(f *File) error {
	file, err := syntax.Parse(f.Text)
	if err != nil {
		return err
	}
	for _, s := range file.Body {
		if !opensFile(s) {
			break
		}
		f.Head = int(s.Range().End)
	}
	(&pythonReader{File: f, scope: f.whole()}).statements(file.Body, f.whole())
	return nil
}

func opensFile(s syntax.Stmt) bool {
	switch s := s.(type) {
	case *syntax.Import, *syntax.ImportFrom:
		return true
	case *syntax.ExprStmt:
		_, isDocstring := s.Value.(*syntax.Constant)
		return isDocstring
	}
	return false
}

func pythonSpan(n syntax.Node) Span { return Span{int(n.Range().Pos), int(n.Range().End)} }

func suiteSpan(body []syntax.Stmt) Span {
	if len(body) == 0 {
		return Span{}
	}
	return Span{pythonSpan(body[0]).Start, pythonSpan(body[len(body)-1]).End}
}

func (r *pythonReader) statements(body []syntax.Stmt, block Span) {
	outer := r.block
	r.block = block
	for _, s := range body {
		r.statement(s)
	}
	r.block = outer
}

func (r *pythonReader) suites(bodies ...[]syntax.Stmt) {
	for _, body := range bodies {
		r.statements(body, suiteSpan(body))
	}
}

// local returns the variable that an assignment in this scope binds, and declares it the first time.
func (r *pythonReader) local(name string, at int) *Variable {
	if v := r.Lookup(name, at); v != nil && (v.Scope == r.scope || slices.Contains(r.outer, name)) {
		return v
	}
	if r.inClass { // its methods don't see it
		return &Variable{}
	}
	return r.declare(Variable{Name: name, Scope: r.scope, At: at})
}

func (r *pythonReader) assign(target syntax.Expr, op Op, value *Node, at Span) {
	switch t := target.(type) {
	case nil:
	case *syntax.Name:
		if r.local(t.ID, at.Start); !r.inClass {
			r.write(t.ID, Write{op, at, value, r.block})
		}
	case *syntax.Tuple:
		for _, element := range t.Elts {
			r.assign(element, Alter, value, at)
		}
	default:
		r.mutate(r.expression(t), Write{op, at, value, r.block})
	}
}

func (r *pythonReader) statement(s syntax.Stmt) {
	at := pythonSpan(s)
	switch s := s.(type) {
	case *syntax.FunctionDef:
		r.expressions(s.Decorators)
		r.expression(s.Returns)
		inner := r.function(at, s.Name, s.Params)
		inner.statements(s.Body, at)
		if first, ok := s.Body[0].(*syntax.ExprStmt); ok && opensFile(first) {
			inner.fn.Doc = first.Value.(*syntax.Constant).Value
		}
		if !r.inClass {
			r.local(s.Name, at.Start)
			r.write(s.Name, Write{Set, Span{at.Start, at.Start}, r.add(Node{Kind: Function, Span: at, Func: inner.fn}), r.block})
		}
	case *syntax.ClassDef:
		r.expressions(slices.Concat(s.Decorators, s.Bases))
		r.local(s.Name, at.Start)
		(&pythonReader{File: r.File, inClass: true, scope: at}).suites(s.Body)
	case *syntax.Import:
		r.imports(at, "", s.Names)
	case *syntax.ImportFrom:
		r.imports(at, strings.Repeat(".", s.Level)+s.Module, s.Names)
	case *syntax.Global:
		r.outer = append(r.outer, s.Names...)
	case *syntax.Nonlocal:
		r.outer = append(r.outer, s.Names...)
	case *syntax.Assign:
		value := r.expression(s.Value)
		for _, target := range s.Targets {
			r.assign(target, Set, value, at)
		}
	case *syntax.AnnAssign:
		annotation := r.expression(s.Annotation)
		if name, ok := s.Target.(*syntax.Name); ok {
			r.local(name.ID, at.Start).Type = annotation.Source()
		}
		if s.Value != nil {
			r.assign(s.Target, Set, r.expression(s.Value), at)
		}
	case *syntax.AugAssign:
		op := Alter
		if s.Op == "+" {
			op = Append
		}
		r.assign(s.Target, op, r.expression(s.Value), at)
	case *syntax.Return:
		if result := r.expression(s.Value); result != nil && r.fn != nil {
			r.fn.Results = append(r.fn.Results, result)
		}
	case *syntax.ExprStmt:
		r.expression(s.Value).Discarded = true
	case *syntax.If:
		_, returns := s.Body[len(s.Body)-1].(*syntax.Return)
		_, raises := s.Body[len(s.Body)-1].(*syntax.Raise)
		r.Tests = append(r.Tests, Test{r.expression(s.Test).Span, suiteSpan(s.Body), returns || raises})
		r.suites(s.Body, s.Else)
	case *syntax.For:
		r.assign(s.Target, Alter, r.expression(s.Iter), pythonSpan(s.Target))
		r.suites(s.Body, s.Else)
	case *syntax.While:
		r.expression(s.Test)
		r.suites(s.Body, s.Else)
	case *syntax.With:
		for _, item := range s.Items {
			r.assign(item.Target, Alter, r.expression(item.Context), pythonSpan(item.Context))
		}
		r.statements(s.Body, r.block)
	case *syntax.Try:
		r.suites(s.Body)
		for _, handler := range s.Handlers {
			r.expression(handler.Type)
			r.suites(handler.Body)
		}
		r.suites(s.Else, s.Finally)
	case *syntax.Match:
		r.expression(s.Subject)
		for _, c := range s.Cases {
			r.operands(c.Pattern)
			r.expression(c.Guard)
			r.suites(c.Body)
		}
	default:
		r.operands(s)
	}
}

func (r *pythonReader) imports(at Span, module string, names []syntax.Alias) {
	// An indented statement may be all that its block holds.
	group := &Group{Span: at, Module: module, Fixed: r.block != r.whole()}
	r.Groups = append(r.Groups, group)
	for _, alias := range names {
		name, origin := alias.AsName, alias.Name
		if name == "" {
			name, _, _ = strings.Cut(alias.Name, ".")
			origin = name
		}
		if module != "" {
			origin = module + "." + origin
		}
		v := r.local(name, at.Start)
		v.Origin, v.Item, v.Group = origin, pythonSpan(alias), group
		group.Items = append(group.Items, v.Item)
	}
}

func (r *pythonReader) function(at Span, name string, params []syntax.Param) *pythonReader {
	fn := &Func{Span: at, File: r.File, Name: name, Method: r.inClass}
	r.Funcs = append(r.Funcs, fn)
	for i, param := range params {
		v := Variable{Name: param.Name, Scope: at, At: int(param.Pos), Owner: fn, Rest: param.Kind == syntax.VarPositional, Default: r.expression(param.Default)}
		if param.Annotation != nil {
			v.Type = r.expression(param.Annotation).Source()
		}
		if declared := r.declare(v); i > 0 || !r.inClass || !listed("self cls", param.Name) {
			fn.Params = append(fn.Params, declared)
		}
	}
	return &pythonReader{File: r.File, fn: fn, scope: at, block: at}
}

// operands reads the expressions directly below n.
func (r *pythonReader) operands(n syntax.Node) (nodes []*Node) {
	syntax.Inspect(n, func(below syntax.Node) bool {
		e, ok := below.(syntax.Expr)
		if ok && below != n {
			nodes = append(nodes, r.expression(e))
		}
		return !ok || below == n
	})
	return nodes
}

func (r *pythonReader) expressions(list []syntax.Expr) (nodes []*Node) {
	for _, e := range list {
		nodes = append(nodes, r.expression(e))
	}
	return nodes
}

func (r *pythonReader) expression(e syntax.Expr) *Node {
	if e == nil {
		return nil
	}
	n := Node{Span: pythonSpan(e)}
	switch e := e.(type) {
	case *syntax.Name:
		n.Kind, n.Text = Name, e.ID
		r.Uses[e.ID]++
	case *syntax.Constant:
		if n.Text = e.Value; e.Kind == syntax.Str && !strings.ContainsRune(e.Value, '\ufffd') {
			n.Kind = Literal
		} else if e.Kind == syntax.Number || e.Kind == syntax.True || e.Kind == syntax.False {
			n.Kind = Scalar
		}
	case *syntax.JoinedStr:
		if n.Parts = r.expressions(e.Values); !e.Template && !slices.ContainsFunc(n.Parts, func(p *Node) bool { return p.Kind == Other }) {
			n.Kind = Concat
		}
	case *syntax.FormattedValue:
		return r.field(e)
	case *syntax.Attribute:
		n.Kind, n.Of, n.Text = Member, r.expression(e.Value), e.Attr
	case *syntax.Subscript:
		if n.Kind, n.Parts = Index, r.operands(e); n.Parts[1].Kind == Literal {
			n.Kind, n.Of, n.Text, n.Parts = Member, n.Parts[0], n.Parts[1].Text, nil
		}
	case *syntax.Dict:
		n.Kind = Object
		for i, key := range r.expressions(e.Keys) {
			value := r.expression(e.Values[i])
			n.Parts = append(n.Parts, r.entry(key, value))
		}
	case *syntax.Call:
		return r.call(e)
	case *syntax.Starred:
		n.Kind, n.Of = Spread, r.expression(e.Value)
	case *syntax.List, *syntax.Tuple:
		n.Kind, n.Parts = List, r.operands(e)
	case *syntax.IfExp:
		n.Kind, n.Parts = Choice, r.expressions([]syntax.Expr{e.Body, e.Else})
		r.Tests = append(r.Tests, Test{Condition: r.expression(e.Test).Span, Then: n.Parts[0].Span})
	case *syntax.BoolOp:
		if n.Parts = r.operands(e); e.Op == "or" {
			n.Kind, n.Text = Choice, "or"
		}
	case *syntax.BinOp:
		return r.binary(e)
	case *syntax.Lambda:
		inner := r.function(n.Span, "", e.Params)
		inner.fn.Results = []*Node{inner.expression(e.Body)}
		n.Kind, n.Func = Function, inner.fn
	case *syntax.Comp:
		inner := &pythonReader{File: r.File, fn: r.fn, scope: n.Span, block: n.Span}
		for _, g := range e.Generators {
			n.Of = inner.expression(g.Iter)
			inner.assign(g.Target, Alter, nil, Span{n.Start, n.Start})
			inner.expressions(g.Ifs)
		}
		inner.expression(e.Key)
		if n.Parts = []*Node{inner.expression(e.Elt)}; e.Kind != syntax.DictComp {
			n.Kind = Each
		}
	default:
		n.Parts = r.operands(e)
	}
	return r.add(n)
}

func (r *pythonReader) field(e *syntax.FormattedValue) *Node {
	value, whole := r.expression(e.Value), pythonSpan(e)
	slot := r.slot(value, AsText)
	after := strings.TrimLeft(r.Text[value.End:whole.End-1], ") \t")
	if e.Spec != nil {
		r.expression(e.Spec)
	}
	switch after {
	case "", "!s":
	case "!r":
		slot.Text, slot.Verb = AsLiteral, Span{whole.End - 3, whole.End - 1}
	default:
		slot.Text = after
	}
	return slot
}

func (r *pythonReader) binary(e *syntax.BinOp) *Node {
	at, operands := pythonSpan(e), r.operands(e)
	switch e.Op {
	case "+":
		return r.sum(at, operands)
	case "%":
		values := operands[1:]
		if _, isTuple := e.Right.(*syntax.Tuple); isTuple {
			values = operands[1].Parts
		}
		return r.formatted(Node{Span: at, Parts: operands}, operands[0], values, r.percent)
	}
	return r.add(Node{Span: at, Parts: operands})
}

func (r *pythonReader) call(e *syntax.Call) *Node {
	n := Node{Kind: Call, Span: pythonSpan(e), Of: r.expression(e.Func), Parts: r.expressions(e.Args)}
	for _, keyword := range e.Keywords {
		kind := Field
		if keyword.Name == "" {
			kind = Spread
		}
		n.Parts = append(n.Parts, r.add(Node{Kind: kind, Span: pythonSpan(keyword), Text: keyword.Name, Of: r.expression(keyword.Value)}))
	}
	args, origin, method := n.Parts, n.Of.Origin(), ""
	if n.Of.Kind == Member {
		method = n.Of.Text
	}
	switch {
	case len(args) == 1 && listed("repr json.dumps", origin):
		n.Kind, n.Of, n.Parts = Quoted, args[0], nil
	case len(args) == 1 && listed("shlex.quote pipes.quote", origin):
		n.Kind, n.Of, n.Parts = Word, args[0], nil
	case len(args) == 2 && origin == "filter":
		n.Kind, n.Of = Filter, args[1]
	case method == "join" && len(args) == 1 && n.Of.Of.Kind == Literal:
		n.Kind, n.Of, n.Text, n.Parts = Join, args[0], n.Of.Of.Text, nil
	case method == "replace" && len(args) == 2 && args[1].Kind == Literal:
		n.Kind, n.Of, n.Text = Replace, n.Of.Of, args[1].Text
	case origin == "re.sub" && len(args) == 3 && args[1].Kind == Literal:
		n.Kind, n.Of, n.Text, n.Parts = Replace, args[2], args[1].Text, args[:2]
	case method == "format":
		return r.formatted(n, n.Of.Of, args, r.braces)
	default:
		r.alterOrAppend(&n, r.block)
	}
	return r.add(n)
}
