package syntax

import "strings"

func (p *parser) matchStatement() Stmt {
	start := p.tok.Pos
	p.next()
	s := &Match{Subject: p.expressions((*parser).starNamedExpression)}
	p.refuseStarred(s.Subject)
	p.expect(tColon, "':'")
	p.expect(tNewline, "the end of the line")
	p.expect(tIndent, "an indented block")
	for !p.accept(tDedent) {
		if !p.atWord("case") {
			p.expected("'case'")
		}
		p.next()
		c := Case{Pattern: p.casePattern()}
		if p.accept(tIf) {
			c.Guard = p.namedExpression()
		}
		c.Body = p.block()
		s.Cases = append(s.Cases, c)
	}
	s.stmt = p.stmt(start)
	return s
}

// casePattern parses one pattern, or several as a sequence without brackets.
func (p *parser) casePattern() Pattern {
	start := p.tok.Pos
	items, alone := p.patternItems()
	if alone {
		return items[0]
	}
	return &MatchSequence{p.pattern(start), items}
}

// patternItems parses one or more items of a sequence. alone is true for one without a comma or a star.
func (p *parser) patternItems() (items []Pattern, alone bool) {
	for {
		start := p.tok.Pos
		if p.accept(tStar) {
			items = append(items, &MatchStar{Name: p.capture(), pattern: p.pattern(start)})
		} else {
			items = append(items, p.asPattern())
		}
		if !p.accept(tComma) {
			_, star := items[0].(*MatchStar)
			if star && len(items) == 1 && p.tok.kind != tRBracket {
				p.expected("','")
			}
			return items, len(items) == 1
		}
		if !p.tok.kind.startsExpression() {
			return items, false
		}
	}
}

// capture parses a name to bind, which is empty for the wildcard.
func (p *parser) capture() string {
	if name := p.identifier(); name != "_" {
		return name
	}
	return ""
}

func (p *parser) namedCapture() string {
	if p.atWord("_") {
		p.expected("a name other than _")
	}
	return p.identifier()
}

func (p *parser) asPattern() Pattern {
	start := p.tok.Pos
	result := p.closedPattern()
	if p.tok.kind == tPipe {
		choices := []Pattern{result}
		for p.accept(tPipe) {
			choices = append(choices, p.closedPattern())
		}
		result = &MatchOr{p.pattern(start), choices}
	}
	if p.accept(tAs) {
		return &MatchAs{Pattern: result, Name: p.namedCapture(), pattern: p.pattern(start)}
	}
	return result
}

func (p *parser) closedPattern() Pattern {
	start := p.tok.Pos
	switch {
	case p.tok.kind == tLParen || p.tok.kind == tLBracket:
		closer, what := tRBracket, "',' or ']'"
		if p.take() == "(" {
			closer, what = tRParen, "',' or ')'"
		}
		var items []Pattern
		alone := false
		if p.tok.kind != closer {
			items, alone = p.patternItems()
		}
		if p.expect(closer, what); alone && closer == tRParen {
			return items[0]
		}
		return &MatchSequence{p.pattern(start), items}
	case p.accept(tLBrace):
		return p.mappingPattern(start)
	case p.tok.kind == tName && p.peek() != tDot && p.peek() != tLParen:
		return &MatchAs{Name: p.capture(), pattern: p.pattern(start)}
	}
	named := p.tok.kind == tName
	value := p.patternValue()
	if named && p.accept(tLParen) {
		return p.classPattern(start, value)
	}
	return &MatchValue{p.pattern(start), value}
}

// patternValue parses a literal or a name with any dots.
func (p *parser) patternValue() Expr {
	start := p.tok.Pos
	switch p.tok.kind {
	case tName:
		var e Expr = p.name()
		for p.tok.kind == tDot {
			e = p.attribute(start, e)
		}
		return e
	case tString, tFStringStart, tNone, tTrue, tFalse:
		return p.atom()
	}
	var e Expr
	if p.accept(tMinus) {
		e = &UnaryOp{Op: "-", Operand: p.patternNumber(), expr: p.expr(start)}
	} else {
		e = p.patternNumber()
	}
	if p.tok.kind != tPlus && p.tok.kind != tMinus {
		return e
	}
	op := Op(p.take())
	if !strings.ContainsAny(p.text(), "jJ") {
		p.expected("an imaginary number")
	}
	return &BinOp{Left: e, Op: op, Right: p.patternNumber(), expr: p.expr(start)}
}

func (p *parser) patternNumber() Expr {
	if p.tok.kind != tNumber {
		p.expected("a pattern")
	}
	return p.constant(Number)
}

func (p *parser) mappingPattern(start int32) Pattern {
	m := &MatchMapping{}
	for p.tok.kind != tRBrace && m.Rest == "" {
		if p.accept(tPower) {
			m.Rest = p.namedCapture()
		} else {
			if p.tok.kind == tName && p.peek() != tDot {
				p.expected("a literal or a dotted name")
			}
			m.Keys = append(m.Keys, p.patternValue())
			p.expect(tColon, "':'")
			m.Patterns = append(m.Patterns, p.asPattern())
		}
		if !p.accept(tComma) {
			break
		}
	}
	p.expect(tRBrace, "'}'")
	m.pattern = p.pattern(start)
	return m
}

func (p *parser) classPattern(start int32, class Expr) Pattern {
	c := &MatchClass{Class: class}
	for p.tok.kind != tRParen {
		if c.KwdAttrs != nil || p.tok.kind == tName && p.peek() == tAssign {
			c.KwdAttrs = append(c.KwdAttrs, p.identifier())
			p.expect(tAssign, "'='")
			c.KwdPatterns = append(c.KwdPatterns, p.asPattern())
		} else {
			c.Patterns = append(c.Patterns, p.asPattern())
		}
		if !p.accept(tComma) {
			break
		}
	}
	p.expect(tRParen, "',' or ')'")
	c.pattern = p.pattern(start)
	return c
}
