package syntax

import "strings"

// statements parses statements up to, but not including, the token end.
func (p *parser) statements(end kind) []Stmt {
	list := p.stmts.begin()
	for p.tok.kind != end {
		if s := p.compoundStatement(); s != nil {
			p.stmts.add(s)
		} else {
			p.simpleStatements()
		}
	}
	return p.stmts.finish(list)
}

// simpleStatements adds the statements of one line to the list being built.
func (p *parser) simpleStatements() {
	for {
		p.stmts.add(p.simpleStatement())
		if !p.accept(tSemicolon) || p.tok.kind == tNewline {
			break
		}
	}
	p.expect(tNewline, "the end of the line")
}

func (p *parser) simpleStatement() Stmt {
	start := p.tok.Pos
	switch {
	case p.tok.kind == tName && p.peek() == tName && p.text() == "type":
		p.next()
		alias := &TypeAlias{Name: p.name(), TypeParams: p.typeParameters()}
		p.expect(tAssign, "'='")
		alias.Value = p.expression()
		alias.stmt = p.stmt(start)
		return alias
	case p.tok.kind.startsExpression() || p.tok.kind == tYield:
		return p.expressionStatement()
	case p.accept(tReturn):
		if !p.tok.kind.startsExpression() {
			return &Return{stmt: p.stmt(start)}
		}
		return &Return{Value: p.starExpressions(), stmt: p.stmt(start)}
	case p.accept(tRaise):
		if !p.tok.kind.startsExpression() {
			return &Raise{stmt: p.stmt(start)}
		}
		return &Raise{Exc: p.expression(), Cause: p.expressionAfter(tFrom), stmt: p.stmt(start)}
	case p.accept(tPass):
		return &Pass{p.stmt(start)}
	case p.accept(tBreak):
		return &Break{p.stmt(start)}
	case p.accept(tContinue):
		return &Continue{p.stmt(start)}
	case p.accept(tAssert):
		return &Assert{Test: p.expression(), Msg: p.expressionAfter(tComma), stmt: p.stmt(start)}
	case p.accept(tGlobal):
		return &Global{Names: p.identifiers(tComma), stmt: p.stmt(start)}
	case p.accept(tNonlocal):
		return &Nonlocal{Names: p.identifiers(tComma), stmt: p.stmt(start)}
	case p.accept(tDel):
		targets := p.moreItems(p.primary(), (*parser).primary)
		for _, t := range targets {
			p.checkTarget(t, false)
		}
		return &Delete{p.stmt(start), targets}
	case p.accept(tImport):
		names := []Alias{p.alias((*parser).dottedName)}
		for p.accept(tComma) {
			names = append(names, p.alias((*parser).dottedName))
		}
		return &Import{p.stmt(start), names}
	case p.accept(tFrom):
		return p.importFrom(start)
	}
	p.expected("a statement")
	return nil
}

func (p *parser) expressionStatement() Stmt {
	start := p.tok.Pos
	e := p.value()
	switch p.tok.kind {
	case tAssign:
		list := p.exprs.begin()
		for p.accept(tAssign) {
			p.checkTarget(e, true)
			p.exprs.add(e)
			e = p.value()
		}
		return &Assign{p.stmt(start), p.exprs.finish(list), e}
	case tAugAssign:
		p.checkSingleTarget(e)
		return &AugAssign{Target: e, Op: Op(strings.TrimSuffix(p.take(), "=")), Value: p.value(), stmt: p.stmt(start)}
	case tColon:
		p.checkSingleTarget(e)
		s := &AnnAssign{Target: e, Annotation: p.expressionAfter(tColon)}
		if p.accept(tAssign) {
			s.Value = p.value()
		}
		s.stmt = p.stmt(start)
		return s
	}
	if n, ok := e.(*Name); ok && (n.ID == "print" || n.ID == "exec") && p.tok.kind.startsExpression() {
		p.fail(start, n.ID+" without parentheses is Python 2")
	}
	return &ExprStmt{p.stmt(start), e}
}

func (p *parser) identifiers(separator kind) []string {
	names := []string{p.identifier()}
	for p.accept(separator) {
		names = append(names, p.identifier())
	}
	return names
}

func (p *parser) dottedName() string { return strings.Join(p.identifiers(tDot), ".") }

func (p *parser) alias(name func(*parser) string) Alias {
	start := p.tok.Pos
	a := Alias{Name: name(p)}
	if p.accept(tAs) {
		a.AsName = p.identifier()
	}
	a.Span = Span{start, p.end}
	return a
}

func (p *parser) importFrom(start int32) Stmt {
	s := &ImportFrom{}
	for p.tok.kind == tDot || p.tok.kind == tEllipsis {
		s.Level += len(p.take())
	}
	if s.Level == 0 || p.tok.kind != tImport {
		s.Module = p.dottedName()
	}
	p.expect(tImport, "'import'")
	if span := p.tok.Span; p.accept(tStar) {
		s.Names = []Alias{{Span: span, Name: "*"}}
	} else {
		parenthesised := p.accept(tLParen)
		s.Names = []Alias{p.alias((*parser).identifier)}
		for p.accept(tComma) && p.tok.kind != tRParen {
			s.Names = append(s.Names, p.alias((*parser).identifier))
		}
		if parenthesised {
			p.expect(tRParen, "',' or ')'")
		}
	}
	s.stmt = p.stmt(start)
	return s
}

// compoundStatement returns nil, having read nothing, at a simple statement.
func (p *parser) compoundStatement() Stmt {
	start := p.tok.Pos
	switch p.tok.kind {
	case tIf:
		return p.ifStatement()
	case tWhile:
		p.next()
		return &While{Test: p.namedExpression(), Body: p.block(), Else: p.blockAfter(tElse), stmt: p.stmt(start)}
	case tTry:
		return p.tryStatement()
	case tAt, tDef, tClass:
		return p.definition()
	case tAsync, tFor, tWith:
		if p.tok.kind == tAsync && p.peek() == tDef {
			return p.definition()
		}
		async := p.accept(tAsync)
		if p.accept(tWith) {
			return &With{Async: async, Items: p.withItems(), Body: p.block(), stmt: p.stmt(start)}
		}
		p.expect(tFor, "'def', 'for' or 'with'")
		return &For{
			Async: async, Target: p.loopTarget(), Iter: p.starExpressions(),
			Body: p.block(), Else: p.blockAfter(tElse), stmt: p.stmt(start),
		}
	case tName:
		if p.text() == "match" && p.lineEndsWithColon() {
			return p.matchStatement()
		}
	}
	return nil
}

// lineEndsWithColon tells the keyword match from a variable of that name: no simple statement ends so.
func (p *parser) lineEndsWithColon() bool {
	i := p.index
	for p.tokens[i].kind > tNewline {
		i++
	}
	return p.tokens[i-1].kind == tColon
}

// block parses a colon and the statements that it introduces.
func (p *parser) block() []Stmt {
	p.expect(tColon, "':'")
	if !p.accept(tNewline) {
		list := p.stmts.begin()
		p.simpleStatements()
		return p.stmts.finish(list)
	}
	p.expect(tIndent, "an indented block")
	p.enter()
	body := p.statements(tDedent)
	p.leave()
	p.next()
	return body
}

func (p *parser) blockAfter(k kind) []Stmt {
	if !p.accept(k) {
		return nil
	}
	return p.block()
}

func (p *parser) ifStatement() Stmt {
	chain := make([]*If, 0, 8)
	for len(chain) == 0 || p.tok.kind == tElif {
		start := p.tok.Pos
		p.next()
		s := &If{stmt: p.stmt(start), Test: p.namedExpression(), Body: p.block()}
		if len(chain) > 0 {
			chain[len(chain)-1].Else = []Stmt{s}
		}
		chain = append(chain, s)
	}
	chain[len(chain)-1].Else = p.blockAfter(tElse)
	for _, s := range chain {
		s.End = p.end
	}
	return chain[0]
}

func (p *parser) tryStatement() Stmt {
	start := p.tok.Pos
	s := &Try{Body: p.blockAfter(tTry)}
	for at := p.tok.Pos; p.accept(tExcept); at = p.tok.Pos {
		star := p.accept(tStar)
		if s.Handlers != nil && star != s.Star {
			p.fail(at, "one try cannot have both except and except*")
		}
		s.Star = star
		var h Handler
		if star || p.tok.kind != tColon {
			typeStart := p.tok.Pos
			if h.Type = p.expression(); p.tok.kind == tComma {
				h.Type = &Tuple{Elts: p.moreItems(h.Type, (*parser).expression), expr: p.expr(typeStart)}
			} else if p.accept(tAs) {
				h.Name = p.identifier()
			}
		}
		h.Body = p.block()
		h.Span = Span{at, p.end}
		s.Handlers = append(s.Handlers, h)
	}
	if s.Handlers != nil {
		s.Else = p.blockAfter(tElse)
	} else if p.tok.kind != tFinally {
		p.expected("'except' or 'finally'")
	}
	s.Finally = p.blockAfter(tFinally)
	s.stmt = p.stmt(start)
	return s
}

func (p *parser) withItems() (items []WithItem) {
	// A parenthesis may enclose the items, or be the start of the first one's expression.
	if p.tok.kind == tLParen && p.attempt(func() {
		p.next()
		items = p.withItemList()
		p.expect(tRParen, "')'")
		if p.tok.kind != tColon {
			p.expected("':'")
		}
	}) {
		return items
	}
	return p.withItemList()
}

func (p *parser) withItemList() (items []WithItem) {
	for len(items) == 0 || p.accept(tComma) && p.tok.kind != tRParen {
		item := WithItem{Context: p.expression()}
		if p.accept(tAs) {
			item.Target = p.target()
			p.checkTarget(item.Target, true)
		}
		items = append(items, item)
	}
	return items
}

// definition parses a def or a class with its decorators.
func (p *parser) definition() Stmt {
	var decorators []Expr
	for p.accept(tAt) {
		decorators = append(decorators, p.namedExpression())
		p.expect(tNewline, "the end of the line")
	}
	start := p.tok.Pos
	if p.accept(tClass) {
		c := &ClassDef{Decorators: decorators, Name: p.identifier(), TypeParams: p.typeParameters()}
		if p.tok.kind == tLParen {
			c.Bases, c.Keywords = p.arguments(false)
		}
		c.Body = p.block()
		c.stmt = p.stmt(start)
		return c
	}
	f := &FunctionDef{Decorators: decorators, Async: p.accept(tAsync)}
	p.expect(tDef, "'def' or 'class'")
	f.Name, f.TypeParams = p.identifier(), p.typeParameters()
	p.expect(tLParen, "'('")
	f.Params = p.parameters(tRParen)
	p.expect(tRParen, "',' or ')'")
	f.Returns, f.Body = p.expressionAfter(tArrow), p.block()
	f.stmt = p.stmt(start)
	return f
}

// parameters parses those of a def, which end at a parenthesis, or of a lambda, which end at a colon.
func (p *parser) parameters(end kind) (params []Param) {
	next := PositionalOrKeyword
	bareStar, hasDefault := int32(-1), false
	for p.tok.kind != end {
		switch at := p.tok.Pos; {
		case next == VarKeyword:
			p.fail(at, "no parameter can follow one with **")
		case p.accept(tSlash):
			if len(params) == 0 || next != PositionalOrKeyword || params[0].Kind == PositionalOnly {
				p.fail(at, "/ must come once, after a parameter and before *")
			}
			for i := range params {
				params[i].Kind = PositionalOnly
			}
		case next == PositionalOrKeyword && p.accept(tStar):
			if next = KeywordOnly; p.tok.kind == tName {
				params = append(params, p.parameter(VarPositional, end))
			} else {
				bareStar = at
			}
		case p.accept(tPower):
			next = VarKeyword
			params = append(params, p.parameter(VarKeyword, end))
		default:
			param := p.parameter(next, end)
			param.Default = p.expressionAfter(tAssign)
			if next == PositionalOrKeyword && hasDefault && param.Default == nil {
				p.fail(at, "a parameter without a default follows one with a default")
			}
			params, hasDefault, bareStar = append(params, param), param.Default != nil, -1
		}
		if !p.accept(tComma) {
			break
		}
	}
	if bareStar >= 0 {
		p.fail(bareStar, "a named parameter must follow a bare *")
	}
	return params
}

func (p *parser) parameter(k ParamKind, end kind) Param {
	span := p.tok.Span
	param := Param{Span: span, Kind: k, Name: p.identifier()}
	switch {
	case end == tColon || !p.accept(tColon):
	case k == VarPositional:
		param.Annotation = p.starExpression()
	default:
		param.Annotation = p.expression()
	}
	return param
}

func (p *parser) typeParameters() (params []TypeParam) {
	if !p.accept(tLBracket) {
		return nil
	}
	for len(params) == 0 || p.accept(tComma) && p.tok.kind != tRBracket {
		var t TypeParam
		if p.tok.kind == tStar || p.tok.kind == tPower {
			t.Stars = len(p.take())
		}
		if t.Name = p.identifier(); t.Stars == 0 {
			t.Bound = p.expressionAfter(tColon)
		}
		if t.Stars == 1 && p.accept(tAssign) {
			t.Default = p.starExpression()
		} else {
			t.Default = p.expressionAfter(tAssign)
		}
		params = append(params, t)
	}
	p.expect(tRBracket, "',' or ']'")
	return params
}
