// Package syntax parses Python 3.8 to 3.14 into a tree close to that of CPython's ast module.
//
//	file, err := syntax.Parse(source)
//
// Like ast.parse, it leaves the compiler's checks out: a return outside a function is accepted.
package syntax

import (
	"fmt"
	"math"
	"strings"
	"sync"
	"unicode/utf8"
)

// MaxDepth bounds the depth of a tree, so that walking one by recursion is safe.
// Each link of a chain of operators, attributes, calls or elifs is one level.
const MaxDepth = 4000

// Error is a syntax error, or input past a limit.
type Error struct {
	// Pos is a byte offset. Line and Column count from 1, Column in characters.
	Pos, Line, Column int
	Msg               string
}

func (e *Error) Error() string { return fmt.Sprintf("%d:%d: %s", e.Line, e.Column, e.Msg) }

func tooDeep(at int) *Error {
	return &Error{Pos: at, Msg: fmt.Sprintf("the code is nested or chained deeper than the limit of %d levels", MaxDepth)}
}

// Parse parses a module in UTF-8. Other bytes are accepted in comments and strings.
// The tree shares memory with src. The error, if any, is an *Error.
func Parse(src string) (*File, error) {
	file, err := parse(src)
	if err == nil {
		return file, nil
	}
	before := src[:err.Pos]
	err.Line = 1 + strings.Count(before, "\n") + strings.Count(before, "\r") - strings.Count(before, "\r\n")
	err.Column = 1 + utf8.RuneCountInString(strings.TrimPrefix(before[strings.LastIndexAny(before, "\r\n")+1:], "\uFEFF"))
	return nil, err
}

var tokenBuffers = sync.Pool{New: func() any { return new([]token) }}

func parse(src string) (*File, *Error) {
	if len(src) >= math.MaxInt32 {
		return nil, &Error{Msg: "the file is larger than the limit of 2 GiB"}
	}
	if at := strings.IndexByte(src, 0); at >= 0 {
		return nil, &Error{Pos: at, Msg: "the file holds a NUL byte"}
	}
	buffer := tokenBuffers.Get().(*[]token)
	defer tokenBuffers.Put(buffer)
	l := lexer{src: src, tokens: (*buffer)[:0]}
	l.run()
	*buffer = l.tokens

	p := parser{src: src, tokens: l.tokens, tok: l.tokens[0], lexErr: l.err}
	file := &File{Comments: l.comments}
	err := catch(func() {
		file.Body = p.statements(tEOF)
		// Chains are parsed by loops, so only the finished tree shows how deep they lie.
		walkAll(walker{func(n Node, depth int) bool {
			if depth >= MaxDepth {
				panic(tooDeep(int(n.Range().Pos)))
			}
			return true
		}}, file.Body, 0)
	})
	return file, err
}

// catch returns the *Error with which f panics.
func catch(f func()) (err *Error) {
	defer func() {
		if r := recover(); r != nil {
			var ok bool
			if err, ok = r.(*Error); !ok {
				panic(r)
			}
		}
	}()
	f()
	return nil
}

type parser struct {
	src    string
	tokens []token
	lexErr *Error

	index int
	tok   token
	// end is where the last token ended, line ends and indentation aside.
	end   int32
	depth int

	exprs      lists[Expr]
	stmts      lists[Stmt]
	names      slab[Name]
	constants  slab[Constant]
	attributes slab[Attribute]
	calls      slab[Call]
}

// A slab allocates the most common nodes in batches.
type slab[T any] struct{ free []T }

func (s *slab[T]) new(value T) *T {
	if len(s.free) == 0 {
		s.free = make([]T, 32)
	}
	node := &s.free[0]
	s.free = s.free[1:]
	*node = value
	return node
}

// lists builds nested lists on one stack, and cuts the finished ones from larger blocks.
type lists[T any] struct{ stack, free []T }

func (l *lists[T]) begin() int { return len(l.stack) }
func (l *lists[T]) add(item T) { l.stack = append(l.stack, item) }

func (l *lists[T]) finish(begin int) []T {
	items := l.stack[begin:]
	l.stack = l.stack[:begin]
	n := len(items)
	if n == 0 {
		return nil
	}
	if n > len(l.free) {
		l.free = make([]T, max(n, 128))
	}
	list := l.free[:n:n]
	l.free = l.free[n:]
	copy(list, items)
	return list
}

func (p *parser) next() {
	if p.tok.kind > tDedent {
		p.end = p.tok.End
	}
	p.index++
	p.tok = p.tokens[p.index]
}

// peek returns the kind of the token after the current one.
func (p *parser) peek() kind { return p.tokens[min(p.index+1, len(p.tokens)-1)].kind }

func (p *parser) text() string { return p.src[p.tok.Pos:p.tok.End] }

// take returns the text of the current token and moves past it.
func (p *parser) take() string {
	text := p.text()
	p.next()
	return text
}

func (p *parser) accept(k kind) bool {
	if p.tok.kind != k {
		return false
	}
	p.next()
	return true
}

func (p *parser) expect(k kind, what string) {
	if !p.accept(k) {
		p.expected(what)
	}
}

func (p *parser) identifier() string {
	if p.tok.kind != tName {
		p.expected("a name")
	}
	return p.take()
}

func (p *parser) atWord(word string) bool { return p.tok.kind == tName && p.text() == word }

func (p *parser) fail(at int32, msg string) { panic(&Error{Pos: int(at), Msg: msg}) }

func (p *parser) expected(what string) {
	// A bracket that is never closed explains whatever goes wrong after it.
	if p.tok.kind == tError || p.lexErr != nil && p.lexErr.Pos <= int(p.tok.Pos) {
		panic(p.lexErr)
	}
	var found string
	switch p.tok.kind {
	case tEOF:
		found = "the end of the file"
	case tNewline:
		found = "the end of the line"
	case tIndent:
		found = "an indented line"
	case tDedent:
		found = "the end of the block"
	case tString, tFStringStart, tFStringText:
		found = "a string"
	default:
		found = fmt.Sprintf("'%.40s'", p.text())
	}
	p.fail(p.tok.Pos, "expected "+what+", found "+found)
}

// enter counts one level of a cycle of the grammar that has no bracket, and is paired with leave.
// The lexer has bounded the brackets.
func (p *parser) enter() {
	if p.depth++; p.depth > MaxDepth {
		panic(tooDeep(int(p.tok.Pos)))
	}
}

func (p *parser) leave() { p.depth-- }

// attempt runs f, and undoes it if it finds a syntax error.
func (p *parser) attempt(f func()) bool {
	index, end, depth, exprs := p.index, p.end, p.depth, p.exprs.begin()
	if catch(f) == nil {
		return true
	}
	p.index, p.tok, p.end, p.depth, p.exprs.stack = index, p.tokens[index], end, depth, p.exprs.stack[:exprs]
	return false
}

// The span of a node runs from start to the last token read, so in a composite literal
// these calls must come after those that parse.

func (p *parser) expr(start int32) expr       { return expr{Span{start, p.end}} }
func (p *parser) stmt(start int32) stmt       { return stmt{Span{start, p.end}} }
func (p *parser) pattern(start int32) pattern { return pattern{Span{start, p.end}} }
