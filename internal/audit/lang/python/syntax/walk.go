package syntax

// Inspect calls visit for n and, if that returns true, for each node below it, parents first.
func Inspect(n Node, visit func(Node) bool) {
	w := walker{func(n Node, _ int) bool { return visit(n) }}
	w.node(n, 0)
}

type walker struct{ visit func(n Node, depth int) bool }

func walkAll[N Node](w walker, nodes []N, depth int) {
	for _, n := range nodes {
		w.node(n, depth)
	}
}

func (w walker) exprs(depth int, list ...Expr) {
	for _, e := range list {
		if e != nil {
			w.node(e, depth)
		}
	}
}

func (w walker) blocks(depth int, blocks ...[]Stmt) {
	for _, b := range blocks {
		walkAll(w, b, depth)
	}
}

func (w walker) signature(depth int, types []TypeParam, params []Param, keywords []Keyword) {
	for _, t := range types {
		w.exprs(depth, t.Bound, t.Default)
	}
	for _, p := range params {
		w.exprs(depth, p.Annotation, p.Default)
	}
	for _, k := range keywords {
		w.node(k.Value, depth)
	}
}

func (w walker) node(node Node, d int) {
	if node == nil || !w.visit(node, d) {
		return
	}
	d++
	switch n := node.(type) {
	case *Name, *Constant:
	case *FunctionDef:
		w.exprs(d, n.Decorators...)
		w.signature(d, n.TypeParams, n.Params, nil)
		w.exprs(d, n.Returns)
		w.blocks(d, n.Body)
	case *ClassDef:
		w.exprs(d, n.Decorators...)
		w.exprs(d, n.Bases...)
		w.signature(d, n.TypeParams, nil, n.Keywords)
		w.blocks(d, n.Body)
	case *Return:
		w.exprs(d, n.Value)
	case *Delete:
		w.exprs(d, n.Targets...)
	case *Assign:
		w.exprs(d, n.Targets...)
		w.exprs(d, n.Value)
	case *AugAssign:
		w.exprs(d, n.Target, n.Value)
	case *AnnAssign:
		w.exprs(d, n.Target, n.Annotation, n.Value)
	case *TypeAlias:
		w.node(n.Name, d)
		w.signature(d, n.TypeParams, nil, nil)
		w.exprs(d, n.Value)
	case *For:
		w.exprs(d, n.Target, n.Iter)
		w.blocks(d, n.Body, n.Else)
	case *While:
		w.exprs(d, n.Test)
		w.blocks(d, n.Body, n.Else)
	case *If:
		w.exprs(d, n.Test)
		w.blocks(d, n.Body, n.Else)
	case *With:
		for _, item := range n.Items {
			w.exprs(d, item.Context, item.Target)
		}
		w.blocks(d, n.Body)
	case *Match:
		w.exprs(d, n.Subject)
		for _, c := range n.Cases {
			w.node(c.Pattern, d)
			w.exprs(d, c.Guard)
			w.blocks(d, c.Body)
		}
	case *Raise:
		w.exprs(d, n.Exc, n.Cause)
	case *Try:
		w.blocks(d, n.Body)
		for _, h := range n.Handlers {
			w.exprs(d, h.Type)
			w.blocks(d, h.Body)
		}
		w.blocks(d, n.Else, n.Finally)
	case *Assert:
		w.exprs(d, n.Test, n.Msg)
	case *ExprStmt:
		w.exprs(d, n.Value)

	case *JoinedStr:
		w.exprs(d, n.Values...)
	case *FormattedValue:
		w.exprs(d, n.Value)
		if n.Spec != nil {
			w.node(n.Spec, d)
		}
	case *Attribute:
		w.exprs(d, n.Value)
	case *Subscript:
		w.exprs(d, n.Value, n.Index)
	case *Slice:
		w.exprs(d, n.Lower, n.Upper, n.Step)
	case *Call:
		w.exprs(d, n.Func)
		w.exprs(d, n.Args...)
		w.signature(d, nil, nil, n.Keywords)
	case *Starred:
		w.exprs(d, n.Value)
	case *BoolOp:
		w.exprs(d, n.Values...)
	case *BinOp:
		w.exprs(d, n.Left, n.Right)
	case *UnaryOp:
		w.exprs(d, n.Operand)
	case *Compare:
		w.exprs(d, n.Left)
		w.exprs(d, n.Comparators...)
	case *NamedExpr:
		w.exprs(d, n.Target, n.Value)
	case *IfExp:
		w.exprs(d, n.Body, n.Test, n.Else)
	case *Lambda:
		w.signature(d, nil, n.Params, nil)
		w.exprs(d, n.Body)
	case *List:
		w.exprs(d, n.Elts...)
	case *Tuple:
		w.exprs(d, n.Elts...)
	case *Set:
		w.exprs(d, n.Elts...)
	case *Dict:
		for i, key := range n.Keys {
			w.exprs(d, key, n.Values[i])
		}
	case *Comp:
		w.exprs(d, n.Key, n.Elt)
		for _, g := range n.Generators {
			w.exprs(d, g.Target, g.Iter)
			w.exprs(d, g.Ifs...)
		}
	case *Await:
		w.exprs(d, n.Value)
	case *Yield:
		w.exprs(d, n.Value)

	case *MatchValue:
		w.exprs(d, n.Value)
	case *MatchSequence:
		walkAll(w, n.Patterns, d)
	case *MatchMapping:
		w.exprs(d, n.Keys...)
		walkAll(w, n.Patterns, d)
	case *MatchClass:
		w.exprs(d, n.Class)
		walkAll(w, n.Patterns, d)
		walkAll(w, n.KwdPatterns, d)
	case *MatchAs:
		w.node(n.Pattern, d)
	case *MatchOr:
		walkAll(w, n.Patterns, d)
	}
}
