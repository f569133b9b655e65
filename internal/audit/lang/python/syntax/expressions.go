package syntax

// expressions parses one item, or several as a tuple without parentheses.
func (p *parser) expressions(item func(*parser) Expr) Expr {
	start := p.tok.Pos
	first := item(p)
	if p.tok.kind != tComma {
		return first
	}
	return &Tuple{Elts: p.moreItems(first, item), expr: p.expr(start)}
}

// moreItems parses what follows first in a list that may end with a comma.
func (p *parser) moreItems(first Expr, item func(*parser) Expr) []Expr {
	list := p.exprs.begin()
	p.exprs.add(first)
	for p.accept(tComma) && p.tok.kind.startsExpression() {
		p.exprs.add(item(p))
	}
	return p.exprs.finish(list)
}

func (p *parser) starExpressions() Expr { return p.expressions((*parser).starExpression) }

// value parses the right side of an assignment.
func (p *parser) value() Expr {
	start := p.tok.Pos
	switch {
	case !p.accept(tYield):
		return p.starExpressions()
	case p.accept(tFrom):
		return &Yield{From: true, Value: p.expression(), expr: p.expr(start)}
	case p.tok.kind.startsExpression():
		return &Yield{Value: p.starExpressions(), expr: p.expr(start)}
	}
	return &Yield{expr: p.expr(start)}
}

func (p *parser) starred(operand func(*parser) Expr) Expr {
	start := p.tok.Pos
	p.next()
	return &Starred{Value: operand(p), expr: p.expr(start)}
}

func (p *parser) starExpression() Expr {
	if p.tok.kind == tStar {
		return p.starred((*parser).bitwiseOr)
	}
	return p.expression()
}

func (p *parser) starNamedExpression() Expr {
	if p.tok.kind == tStar {
		return p.starred((*parser).bitwiseOr)
	}
	return p.namedExpression()
}

func (p *parser) atWalrus() bool { return p.tok.kind == tName && p.peek() == tWalrus }

func (p *parser) namedExpression() Expr {
	if !p.atWalrus() {
		return p.expression()
	}
	target := p.name()
	p.next()
	return &NamedExpr{Target: target, Value: p.expression(), expr: p.expr(target.Pos)}
}

func (p *parser) expression() Expr {
	p.enter()
	start := p.tok.Pos
	var e Expr
	if p.accept(tLambda) {
		params := p.parameters(tColon)
		p.expect(tColon, "':'")
		e = &Lambda{Params: params, Body: p.expression(), expr: p.expr(start)}
	} else if e = p.disjunction(); p.accept(tIf) {
		test := p.disjunction()
		p.expect(tElse, "'else'")
		e = &IfExp{Test: test, Body: e, Else: p.expression(), expr: p.expr(start)}
	}
	p.leave()
	return e
}

// How tightly operators bind.
const (
	bindOr = iota + 1
	bindAnd
	bindNot
	bindCompare
	bindBitOr
	bindBitXor
	bindBitAnd
	bindShift
	bindSum
	bindProduct
	bindUnary
	bindPower
)

var binding = [256]int8{
	tOr: bindOr, tAnd: bindAnd, tCompare: bindCompare, tIn: bindCompare, tIs: bindCompare, tNot: bindCompare,
	tPipe: bindBitOr, tCaret: bindBitXor, tAmpersand: bindBitAnd, tShift: bindShift, tPlus: bindSum, tMinus: bindSum,
	tStar: bindProduct, tSlash: bindProduct, tModulo: bindProduct, tAt: bindProduct, tPower: bindPower,
}

func (p *parser) disjunction() Expr { return p.operators(bindOr) }
func (p *parser) bitwiseOr() Expr   { return p.operators(bindBitOr) }

// operators parses an expression whose operators bind at least as tightly as loosest.
func (p *parser) operators(loosest int8) Expr {
	start := p.tok.Pos
	var left Expr
	switch k := p.tok.kind; {
	case k == tNot && loosest <= bindNot:
		left = &UnaryOp{Op: Op(p.take()), Operand: p.operand(bindNot), expr: p.expr(start)}
	case k == tMinus || k == tPlus || k == tTilde:
		left = &UnaryOp{Op: Op(p.take()), Operand: p.operand(bindUnary), expr: p.expr(start)}
	case p.accept(tAwait):
		left = &Await{Value: p.primary(), expr: p.expr(start)}
	default:
		left = p.primary()
	}
	for {
		switch bind := binding[p.tok.kind]; {
		case bind < loosest:
			return left
		case bind == bindCompare:
			left = p.comparison(start, left)
		case bind <= bindAnd:
			k, op, list := p.tok.kind, Op(p.text()), p.exprs.begin()
			p.exprs.add(left)
			for p.accept(k) {
				p.exprs.add(p.operators(bind + 1))
			}
			left = &BoolOp{p.expr(start), op, p.exprs.finish(list)}
		case bind == bindPower:
			left = &BinOp{Left: left, Op: Op(p.take()), Right: p.operand(bindUnary), expr: p.expr(start)}
		default:
			left = &BinOp{Left: left, Op: Op(p.take()), Right: p.operators(bind + 1), expr: p.expr(start)}
		}
	}
}

// operand parses the operand of an operator that can repeat to its right.
func (p *parser) operand(loosest int8) Expr {
	p.enter()
	e := p.operators(loosest)
	p.leave()
	return e
}

func (p *parser) comparison(start int32, left Expr) Expr {
	var ops []Op
	list := p.exprs.begin()
	for binding[p.tok.kind] == bindCompare {
		op := Op(p.take())
		if op == "not" {
			p.expect(tIn, "'in'")
			op = "not in"
		} else if op == "is" && p.accept(tNot) {
			op = "is not"
		}
		ops = append(ops, op)
		p.exprs.add(p.bitwiseOr())
	}
	return &Compare{p.expr(start), left, ops, p.exprs.finish(list)}
}

func (p *parser) primary() Expr {
	start := p.tok.Pos
	e := p.atom()
	for {
		switch p.tok.kind {
		case tDot:
			e = p.attribute(start, e)
		case tLParen:
			args, keywords := p.arguments(true)
			e = p.calls.new(Call{p.expr(start), e, args, keywords})
		case tLBracket:
			p.next()
			index := p.subscript()
			p.expect(tRBracket, "',' or ']'")
			e = &Subscript{p.expr(start), e, index}
		default:
			return e
		}
	}
}

func (p *parser) attribute(start int32, of Expr) Expr {
	p.next()
	attr := p.identifier()
	return p.attributes.new(Attribute{p.expr(start), of, attr})
}

func (p *parser) name() *Name {
	span := p.tok.Span
	return p.names.new(Name{expr{span}, p.identifier()})
}

func (p *parser) constant(k ConstantKind) Expr {
	span := p.tok.Span
	return p.constants.new(Constant{expr{span}, k, p.take()})
}

func (p *parser) atom() Expr {
	switch p.tok.kind {
	case tName:
		return p.name()
	case tNumber:
		return p.constant(Number)
	case tTrue:
		return p.constant(True)
	case tFalse:
		return p.constant(False)
	case tNone:
		return p.constant(None)
	case tEllipsis:
		return p.constant(Ellipsis)
	case tString, tFStringStart:
		return p.strings()
	case tLParen:
		return p.parenthesised()
	case tLBracket:
		return p.list()
	case tLBrace:
		return p.dictOrSet()
	}
	p.expected("an expression")
	return nil
}

func (p *parser) parenthesised() Expr {
	start := p.tok.Pos
	p.next()
	if p.accept(tRParen) {
		return &Tuple{expr: p.expr(start)}
	}
	if p.tok.kind == tYield {
		e := p.value()
		p.expect(tRParen, "')'")
		return e
	}
	first := p.starNamedExpression()
	if p.atGenerator() {
		return p.comprehension(start, GeneratorExp, nil, first)
	}
	if p.tok.kind == tComma {
		elts := p.moreItems(first, (*parser).starNamedExpression)
		p.expect(tRParen, "',' or ')'")
		return &Tuple{p.expr(start), elts}
	}
	p.refuseStarred(first)
	p.expect(tRParen, "',' or ')'")
	return first
}

func (p *parser) refuseStarred(e Expr) {
	if s, ok := e.(*Starred); ok {
		p.fail(s.Pos, "a starred expression cannot stand here")
	}
}

func (p *parser) list() Expr {
	start := p.tok.Pos
	p.next()
	var elts []Expr
	if p.tok.kind != tRBracket {
		first := p.starNamedExpression()
		if p.atGenerator() {
			return p.comprehension(start, ListComp, nil, first)
		}
		elts = p.moreItems(first, (*parser).starNamedExpression)
	}
	p.expect(tRBracket, "',' or ']'")
	return &List{p.expr(start), elts}
}

func (p *parser) dictOrSet() Expr {
	start := p.tok.Pos
	p.next()
	dict := &Dict{}
	for p.tok.kind != tRBrace {
		var key, value Expr
		switch {
		case p.accept(tPower):
			value = p.bitwiseOr()
		case dict.Keys != nil:
			key = p.expression()
		case p.tok.kind == tStar || p.atWalrus():
			return p.set(start, p.starNamedExpression())
		default:
			if key = p.expression(); p.tok.kind != tColon {
				return p.set(start, key)
			}
		}
		if key != nil {
			p.expect(tColon, "':'")
			if value = p.expression(); dict.Keys == nil && p.atGenerator() {
				return p.comprehension(start, DictComp, key, value)
			}
		}
		dict.Keys, dict.Values = append(dict.Keys, key), append(dict.Values, value)
		if !p.accept(tComma) {
			break
		}
	}
	p.expect(tRBrace, "',' or '}'")
	dict.expr = p.expr(start)
	return dict
}

func (p *parser) set(start int32, first Expr) Expr {
	if p.atGenerator() {
		return p.comprehension(start, SetComp, nil, first)
	}
	elts := p.moreItems(first, (*parser).starNamedExpression)
	p.expect(tRBrace, "',' or '}'")
	return &Set{p.expr(start), elts}
}

func (p *parser) atGenerator() bool { return p.tok.kind == tFor || p.tok.kind == tAsync }

// comprehension parses the for clauses and the closing bracket.
func (p *parser) comprehension(start int32, k CompKind, key, elt Expr) Expr {
	p.refuseStarred(elt)
	comp := &Comp{Kind: k, Key: key, Elt: elt}
	for p.atGenerator() {
		g := Generator{Async: p.accept(tAsync)}
		p.expect(tFor, "'for'")
		g.Target = p.loopTarget()
		g.Iter = p.disjunction()
		for p.accept(tIf) {
			g.Ifs = append(g.Ifs, p.disjunction())
		}
		comp.Generators = append(comp.Generators, g)
	}
	switch k {
	case GeneratorExp:
		p.expect(tRParen, "')'")
	case ListComp:
		p.expect(tRBracket, "']'")
	default:
		p.expect(tRBrace, "'}'")
	}
	comp.expr = p.expr(start)
	return comp
}

// subscript parses what stands between the brackets.
func (p *parser) subscript() Expr {
	start := p.tok.Pos
	first := p.slice()
	if _, starred := first.(*Starred); !starred && p.tok.kind != tComma {
		return first
	}
	list := p.exprs.begin()
	p.exprs.add(first)
	for p.accept(tComma) && p.tok.kind != tRBracket {
		p.exprs.add(p.slice())
	}
	return &Tuple{p.expr(start), p.exprs.finish(list)}
}

func (p *parser) slice() Expr {
	start := p.tok.Pos
	switch {
	case p.tok.kind == tStar:
		return p.starred((*parser).expression)
	case p.atWalrus():
		return p.namedExpression()
	case p.tok.kind != tColon:
		lower := p.expression()
		if p.tok.kind != tColon {
			return lower
		}
		return p.bounds(start, lower)
	}
	return p.bounds(start, nil)
}

func (p *parser) bounds(start int32, lower Expr) Expr {
	p.next()
	s := &Slice{Lower: lower, Upper: p.optionalExpression()}
	if p.accept(tColon) {
		s.Step = p.optionalExpression()
	}
	s.expr = p.expr(start)
	return s
}

func (p *parser) optionalExpression() Expr {
	if !p.tok.kind.startsExpression() {
		return nil
	}
	return p.expression()
}

// expressionAfter parses an expression if the token k introduces one.
func (p *parser) expressionAfter(k kind) Expr {
	if !p.accept(k) {
		return nil
	}
	return p.expression()
}

// arguments parses the parentheses of a call or, without allowGenerator, of a class.
func (p *parser) arguments(allowGenerator bool) (args []Expr, keywords []Keyword) {
	open := p.tok.Pos
	p.next()
	list, unpacked := p.exprs.begin(), false
	for p.tok.kind != tRParen {
		switch start := p.tok.Pos; {
		case p.accept(tPower):
			unpacked = true
			keywords = append(keywords, Keyword{Value: p.expression(), Span: p.expr(start).Span})
		case p.tok.kind == tName && p.peek() == tAssign:
			name := p.take()
			p.next()
			keywords = append(keywords, Keyword{Name: name, Value: p.expression(), Span: p.expr(start).Span})
		case p.tok.kind == tStar && !unpacked:
			p.exprs.add(p.starred((*parser).expression))
		case keywords != nil && p.tok.kind.startsExpression():
			p.fail(start, "a positional argument follows a keyword argument")
		default:
			arg := p.namedExpression()
			if p.atGenerator() && allowGenerator && p.exprs.begin() == list {
				p.exprs.add(p.comprehension(open, GeneratorExp, nil, arg))
				return p.exprs.finish(list), nil
			}
			p.exprs.add(arg)
		}
		if !p.accept(tComma) {
			break
		}
	}
	p.expect(tRParen, "',' or ')'")
	return p.exprs.finish(list), keywords
}

// target parses one thing to assign to. It stops before a comparison, so that "in" can follow.
func (p *parser) target() Expr {
	if p.tok.kind == tStar {
		return p.starred((*parser).primary)
	}
	return p.primary()
}

// loopTarget parses what stands between for and in, and the in.
func (p *parser) loopTarget() Expr {
	target := p.expressions((*parser).target)
	p.checkTarget(target, true)
	p.expect(tIn, "'in'")
	return target
}

// checkTarget refuses what cannot be assigned to or, without allowStar, deleted.
func (p *parser) checkTarget(e Expr, allowStar bool) {
	var elts []Expr
	switch t := e.(type) {
	case *Tuple:
		elts = t.Elts
	case *List:
		elts = t.Elts
	case *Starred:
		if !allowStar {
			p.refuseStarred(t)
		}
		p.checkTarget(t.Value, true)
	default:
		p.checkSingleTarget(e)
	}
	for _, elt := range elts {
		p.checkTarget(elt, allowStar)
	}
}

func (p *parser) checkSingleTarget(e Expr) {
	switch e.(type) {
	case *Name, *Attribute, *Subscript:
	default:
		p.fail(e.Range().Pos, "expected a name, an attribute or a subscript to assign to")
	}
}
