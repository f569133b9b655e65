package outline

import (
	"slices"
	"strings"
)

func (r *jsReader) from(start int) Span { return Span{start, max(start, r.end)} }

func (r *jsReader) other(start int, operands ...*Node) *Node {
	return r.add(Node{Kind: Other, Span: r.from(start), Parts: operands})
}

func (r *jsReader) expression() *Node {
	start := r.peek(0).Start
	left := r.binary(0)
	switch t := r.peek(0); {
	case t.is("?"):
		r.next()
		var yes, no *Node
		then := r.conditionally(func() { yes = r.expression() })
		r.accept(":")
		r.conditionally(func() { no = r.expression() })
		r.Tests = append(r.Tests, Test{Condition: left.Span, Then: then})
		return r.add(Node{Kind: Choice, Span: r.from(start), Parts: []*Node{yes, no}})
	case t.kind == tPunct && strings.HasSuffix(t.text, "="):
		r.next()
		value := r.expression()
		op, known := map[string]Op{"=": Set, "+=": Append}[t.text]
		if !known {
			op = Alter
		}
		if left.Kind == Name {
			r.write(left.Text, Write{op, r.from(start), value, r.block})
		} else {
			r.mutate(left, Write{op, r.from(start), value, r.block})
		}
		return r.other(start, left, value)
	}
	return left
}

// operators lists the binary operators from the loosest. Those that build no string share a level.
var operators = []string{"|| ??", "&&", "| ^ & == != === !== < > <= << in instanceof", "+ -", "* / % **"}

func (r *jsReader) binary(level int) *Node {
	if level == len(operators) {
		return r.unary()
	}
	start := r.peek(0).Start
	operands, subtracts := []*Node{r.binary(level + 1)}, false
	for t := r.peek(0); t.is(t.text) && listed(operators[level], t.text); t = r.peek(0) {
		for r.next(); t.is(">") && (r.peek(0).is(">") || r.peek(0).is("=")); {
			r.next()
		}
		subtracts = subtracts || t.is("-")
		read := func() { operands = append(operands, r.binary(level+1)) }
		if level <= 1 {
			r.conditionally(read)
		} else {
			read()
		}
	}
	switch {
	case len(operands) == 1:
		return operands[0]
	case level == 0:
		return r.add(Node{Kind: Choice, Span: r.from(start), Text: "or", Parts: operands})
	case level == 1:
		nothing := r.add(Node{Kind: Literal, Span: Span{start, start}})
		return r.add(Node{Kind: Choice, Span: r.from(start), Parts: []*Node{operands[len(operands)-1], nothing}})
	case level == 3 && !subtracts:
		return r.sum(r.from(start), operands)
	}
	return r.other(start, operands...)
}

func (r *jsReader) unary() *Node {
	t := r.peek(0)
	switch {
	case t.is("await") && len(r.tokens) > 1:
		r.next()
		return r.other(t.Start, r.unary())
	case t.is(t.text) && len(r.tokens) > 1 && listed("! - + ~ ++ -- typeof void delete new yield", t.text):
		r.next()
		return r.other(t.Start, r.unary())
	case strings.HasSuffix(r.Path, "ts") && !r.atArrow() && r.skipTypeArguments(): // the cast <T>x
		return r.other(t.Start, r.unary())
	case t.is("..."):
		r.next()
		value := r.expression()
		return r.add(Node{Kind: Spread, Span: r.from(t.Start), Of: value})
	}
	return r.postfix(r.primary(), t.Start)
}

func (r *jsReader) postfix(n *Node, start int) *Node {
	for {
		switch t := r.peek(0); {
		case n.Kind == Function && t.onNewLine && !t.is("."):
			return n
		case t.is("?.") && r.peek(1).kind == tGroup, !t.onNewLine && t.kind == tPunct && listed("++ --", t.text):
			r.next()
		case t.is(".") || t.is("?."):
			r.next()
			name := r.next().text
			n = r.add(Node{Kind: Member, Span: r.from(start), Of: n, Text: name})
		case t.is("("):
			args := r.inside(r.next()).list()
			n = r.call(Node{Kind: Call, Span: r.from(start), Of: n, Parts: args})
		case t.is("["):
			index := r.inside(r.next()).list()
			if len(index) == 1 && index[0].Kind == Literal {
				n = r.add(Node{Kind: Member, Span: r.from(start), Of: n, Text: index[0].Text})
			} else {
				n = r.add(Node{Kind: Index, Span: r.from(start), Parts: append([]*Node{n}, index...)})
			}
		case t.kind == tTemplate:
			n = r.other(start, n, r.primary())
		case t.is("<") && r.typeArguments() > 0 && r.peek(r.typeArguments()).is("("):
			r.skipTypeArguments()
		case (t.is("as") || t.is("satisfies") || t.is("!")) && !t.onNewLine:
			if !r.next().is("!") {
				r.skipType()
			}
			if n.Start == start {
				n.CastEnd = r.end
			}
		default:
			return n
		}
	}
}

// call gives the calls that shape strings and lists their own kinds.
func (r *jsReader) call(n Node) *Node {
	args, method := n.Parts, ""
	if n.Of.Kind == Member {
		method = n.Of.Text
	}
	switch {
	case n.Of.Path() == "JSON.stringify" && len(args) == 1:
		n.Kind, n.Of, n.Parts = Quoted, args[0], nil
	case method == "join" && len(args) == 1 && args[0].Kind == Literal && !strings.HasSuffix(n.Of.Of.Path(), "path"):
		n.Kind, n.Of, n.Text, n.Parts = Join, n.Of.Of, args[0].Text, nil
	case (method == "replace" || method == "replaceAll") && len(args) == 2 && args[1].Kind == Literal:
		n.Kind, n.Of, n.Text = Replace, n.Of.Of, args[1].Text
	case method == "map" && len(args) == 1 && args[0].Kind == Function:
		n.Kind, n.Of, n.Parts = Each, n.Of.Of, args[0].Func.Results
	case method == "concat" && len(args) > 0 && n.Of.Of.Kind == Literal:
		return r.sum(n.Span, append([]*Node{n.Of.Of}, args...))
	case method == "filter":
		n.Kind, n.Of = Filter, n.Of.Of
	default:
		r.alterOrAppend(&n, r.block)
	}
	return r.add(n)
}

func (r *jsReader) list() (items []*Node) {
	for len(r.tokens) > 0 {
		if !r.accept(",") {
			items = append(items, r.expression())
		}
	}
	return items
}

func (r *jsReader) primary() *Node {
	if r.atArrow() || r.peek(0).is("function") || r.peek(0).is("async") && r.peek(1).is("function") {
		return r.function(false)
	}
	t := r.next()
	n := Node{Span: t.Span, Text: t.text}
	switch {
	case t.is("class"):
		for len(r.tokens) > 0 && !r.peek(0).is("{") {
			r.next()
			r.skipTypeArguments()
		}
		r.inside(r.next()).members()
		return r.other(t.Start)
	case t.kind == tNumber || t.is("true") || t.is("false"):
		n.Kind = Scalar
	case t.kind == tName:
		n.Kind = Name
	case t.kind == tString:
		n.Kind = Literal
	case t.kind == tRegexp:
		n.Kind = Pattern
	case t.kind == tTemplate:
		return r.template(t)
	case t.is("["):
		n.Kind, n.Parts = List, r.inside(t).list()
	case t.is("{"):
		n.Kind, n.Parts = Object, r.inside(t).members()
	case t.is("("):
		if n.Parts = r.inside(t).list(); len(n.Parts) == 1 {
			return n.Parts[0]
		}
	}
	return r.add(n)
}

func (r *jsReader) template(t token) *Node {
	if len(t.inner) == 1 {
		return r.add(Node{Kind: Literal, Span: t.Span, Text: t.inner[0].text})
	}
	var parts []*Node
	for _, piece := range t.inner {
		if piece.kind == tString {
			parts = append(parts, r.add(Node{Kind: Literal, Span: piece.Span, Text: piece.text}))
		} else if values := r.inside(piece).list(); len(values) == 1 {
			parts = append(parts, r.slot(values[0], AsText))
		} else {
			parts = append(parts, r.slot(r.add(Node{Span: Span{piece.Start + 1, piece.End - 1}, Parts: values}), AsText))
		}
	}
	return r.add(Node{Kind: Concat, Span: t.Span, Parts: parts})
}

func (r *jsReader) atArrow() bool {
	ahead := *r
	if ahead.peek(0).is("async") && !ahead.peek(1).is("=>") {
		ahead.next()
	}
	ahead.skipTypeArguments()
	params := ahead.next()
	if params.is("(") && ahead.accept(":") {
		ahead.skipType()
	}
	return (params.kind == tName || params.is("(")) && ahead.peek(0).is("=>")
}

func (r *jsReader) function(declares bool) *Node {
	start, name := r.peek(0).Start, ""
	if !r.peek(1).is("=>") {
		r.accept("async")
	}
	if r.accept("function") {
		if r.accept("*"); r.peek(0).kind == tName {
			t := r.next()
			if name = t.text; declares {
				r.bind(t, Variable{Scope: r.scope})
			}
		}
	}
	n := r.signatureAndBody(start, name)
	if declares {
		r.write(name, Write{Set, Span{r.scope.Start, r.scope.Start}, n, r.scope})
	}
	return n
}

func (r *jsReader) signatureAndBody(start int, name string) *Node {
	r.skipTypeArguments()
	params := r.next()
	if params.is("(") && r.accept(":") {
		r.skipType()
	}
	// The end of a body without braces is known only once it is read.
	isArrow, open := r.accept("=>"), Span{start, len(r.Text)}
	if r.peek(0).is("{") {
		open.End = r.peek(0).End
	}
	fn := &Func{Span: open, File: r.File, Name: name}
	r.Funcs = append(r.Funcs, fn)
	inner := r.inside(params)
	if params.kind == tName {
		inner.tokens = []token{params}
	}
	inner.fn, inner.scope, inner.block = fn, open, open
	declared := inner.parameters()
	inner.tokens, inner.end = r.tokens, r.end
	if r.peek(0).is("{") {
		inner.statement()
		inner.tokens, inner.end = r.tokens[1:], open.End
	} else if isArrow {
		inner.conditionally(func() { fn.Results = append(fn.Results, inner.expression()) })
	}
	r.tokens, r.end = inner.tokens, inner.end
	fn.End = r.end
	for _, name := range declared {
		for _, v := range r.variables[name] {
			if v.Scope == open {
				v.Scope = fn.Span
			}
		}
	}
	return r.add(Node{Kind: Function, Span: fn.Span, Func: fn})
}

// parameters declares a function's parameters, and returns every name that they mention.
func (r *jsReader) parameters() (names []string) {
	var collect func(tokens []token)
	collect = func(tokens []token) {
		for _, t := range tokens {
			if collect(t.inner); t.kind == tName {
				names = append(names, t.text)
			}
		}
	}
	collect(r.tokens)
	for len(r.tokens) > 0 {
		for listed("public private protected readonly", r.peek(0).text) && r.peek(1).kind == tName {
			r.next()
		}
		rest := r.accept("...")
		v := r.pattern(Variable{Scope: r.scope, Owner: r.fn, Rest: rest})
		if v.Type = r.annotation(); r.accept("=") {
			v.Default = r.expression()
		}
		if v.Name != "this" {
			r.fn.Params = append(r.fn.Params, v)
		}
		for len(r.tokens) > 0 && !r.accept(",") {
			r.next()
		}
	}
	return names
}

// members reads the body of an object or a class.
func (r *jsReader) members() (fields []*Node) {
	for len(r.tokens) > 0 {
		if r.peek(0).is("...") {
			fields = append(fields, r.expression())
			continue
		}
		key, after := r.next(), r.peek(0)
		field := Node{Kind: Field, Text: key.text}
		switch {
		case key.kind == tPunct || after.kind == tName && !after.onNewLine:
			continue // a separator or a modifier
		case after.is("(") || after.is("<"):
			field.Of = r.signatureAndBody(key.Start, key.text)
		case after.is(":") && !r.isTypedField():
			r.next()
			field.Of = r.expression()
		case after.is(",") || after.kind == tEnd:
			field.Of = r.add(Node{Kind: Name, Span: key.Span, Text: key.text})
		default:
			if r.annotation(); !r.accept("=") {
				continue
			}
			field.Of = r.expression()
		}
		if fn := field.Of.Func; fn != nil {
			fn.Name, fn.Method = key.text, true
		}
		field.Span = r.from(key.Start)
		fields = append(fields, r.add(field))
	}
	return fields
}

// isTypedField tells a class's "name: Type = value" and "name: Type;" from an object's "name: value".
func (r *jsReader) isTypedField() bool {
	ahead := *r
	ahead.annotation()
	return slices.ContainsFunc([]string{"=", ";"}, ahead.peek(0).is)
}
