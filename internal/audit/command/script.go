package command

import (
	"slices"
	"strings"
	"sync"

	"github.com/mcp-shellguard/shellguard/internal/argv"
	"mvdan.cc/sh/v3/syntax"
)

// maxParsed bounds the recursion of the shell parser. Longer lines are scanned.
const maxParsed = 64 << 10

var parsers = sync.Pool{New: func() any { return syntax.NewParser(syntax.KeepComments(true)) }}

// parse returns nil for a line that is too long or has a syntax error.
func parse(source string) *syntax.File {
	if len(source) > maxParsed {
		return nil
	}
	parser := parsers.Get().(*syntax.Parser)
	defer parsers.Put(parser)
	file, err := parser.Parse(strings.NewReader(source), "")
	if err != nil {
		return nil
	}
	return file
}

// script judges source as a shell reads it, and then each command that it starts.
func (j *judge) script(d *dialect, source string, params []string, stdin string) {
	if !j.sawScript {
		j.sawScript, j.firstScript = true, source
	}
	if !j.enter(len(source)) {
		j.giveUp(source)
		return
	}
	defer j.leave()
	// All harmless holes look alike, so that a generated here-document delimiter matches itself.
	source = strings.Map(func(r rune) rune {
		if _, live := j.input(r); argv.IsMark(r) && !live {
			return firstMark
		}
		return r
	}, source)
	l := &line{judge: j, dialect: d, source: source, params: params, stdin: stdin, placed: map[rune]bool{}}
	var file *syntax.File
	if d == posix {
		file = parse(source)
	}
	if file == nil {
		l.scan()
		return
	}
	l.walk(file)
	for _, r := range source {
		if argv.IsMark(r) && !l.placed[r] { // a function's name, a pattern, a slice's bounds
			l.place(r, unquoted, 0, &fields{})
		}
	}
}

func (l *line) within(c *context, visit func()) {
	l.around = append(l.around, c)
	visit()
	l.around = l.around[:len(l.around)-1]
}

func (l *line) walk(root syntax.Node) {
	syntax.Walk(root, func(node syntax.Node) bool {
		switch n := node.(type) {
		case *syntax.Stmt:
			l.statement(n, l.stdin)
		case *syntax.Comment:
			l.literal(n.Text, comment, &fields{})
		case *syntax.Word:
			if l.inArithmetic() {
				l.evaluated(l.variables[n.Lit()])
			}
			l.expand(n, unquoted)
		case *syntax.WordIter:
			for _, item := range n.Items {
				for _, value := range l.expand(item, unquoted) {
					l.remember(n.Name.Value, value)
				}
			}
		case *syntax.BinaryTest:
			if !slices.Contains(numericTests, n.Op) {
				return true
			}
			for _, side := range []syntax.TestExpr{n.X, n.Y} {
				if word, ok := side.(*syntax.Word); ok {
					l.evaluated(l.expand(word, unquoted))
				}
			}
		case *syntax.Assign:
			return !l.assign(n, false)
		case *syntax.ArithmCmd, *syntax.ArithmExp, *syntax.LetClause, *syntax.CStyleLoop:
			if node == root && l.inArithmetic() {
				return true
			}
			l.within(arithmetic, func() { l.walk(n) })
		default:
			return true
		}
		return false
	})
}

// statement judges s, whose standard input is stdin, and returns what it is known to print.
func (l *line) statement(s *syntax.Stmt, stdin string) (stdout string) {
	for _, c := range s.Comments {
		l.literal(c.Text, comment, &fields{})
	}
	for _, r := range s.Redirs {
		if text, ok := l.redirect(r); ok {
			stdin = text
		}
	}
	switch cmd := s.Cmd.(type) {
	case nil:
	case *syntax.CallExpr:
		for _, a := range cmd.Assigns {
			if !l.assign(a, true) {
				l.walk(a)
			}
		}
		var words []string
		for _, w := range cmd.Args {
			words = append(words, l.expand(w, unquoted)...)
		}
		l.call(words, stdin)
		return printed(words, stdin)
	case *syntax.FuncDecl:
		if l.functions == nil {
			l.functions = map[string]*syntax.Stmt{}
		}
		if l.walk(cmd.Body); cmd.Name != nil {
			l.functions[cmd.Name.Value] = cmd.Body
		}
	case *syntax.BinaryCmd:
		piped := l.statement(cmd.X, stdin)
		if cmd.Op != syntax.Pipe && cmd.Op != syntax.PipeAll {
			return piped + l.statement(cmd.Y, stdin)
		}
		return l.statement(cmd.Y, piped)
	default:
		outer := l.stdin
		l.stdin = stdin
		l.walk(cmd)
		l.stdin = outer
	}
	return ""
}

// printed returns the output of the commands that feed text to a pipe.
func printed(words []string, stdin string) string {
	switch {
	case len(words) == 1 && words[0] == "cat", len(words) > 0 && words[0] == "tee":
		return stdin
	case len(words) > 1 && (words[0] == "echo" || words[0] == "printf"):
		return strings.Join(words[1:], " ")
	}
	return ""
}

// redirect judges r, and returns the text of a here-document or here-string.
func (l *line) redirect(r *syntax.Redirect) (text string, ok bool) {
	target := strings.Join(l.expand(r.Word, unquoted), " ")
	if r.Hdoc == nil {
		return target, r.Op == syntax.WordHdoc
	}
	c := hereDocument
	if name := r.Word.Lit(); name == "" || strings.Contains(name, `\`) {
		c = verbatim
	}
	read := func() { text = strings.Join(l.expand(r.Hdoc, c), " ") }
	if argv.HasMark(target) { // a generated delimiter cannot be guessed
		read()
	} else {
		l.within(documentEnd, read)
	}
	return text, true
}

// assign judges a plain assignment, and reports whether a was one.
func (l *line) assign(a *syntax.Assign, beforeCommand bool) bool {
	if a.Value == nil || a.Index != nil {
		return false
	}
	l.assigning = true
	words := l.expand(a.Value, unquoted)
	if l.assigning = false; len(words) == 0 {
		return true
	}
	if a.Name == nil { // export "NAME=value"
		name, value, _ := strings.Cut(words[0], "=")
		l.variable(name, value)
		return true
	}
	l.variable(a.Name.Value, words[0])
	if beforeCommand && len(words) > 1 {
		if s, ok := l.leading(words[1]); ok {
			l.report(Program, s, "", "", "in an unquoted assignment, where a space starts the command")
		}
	}
	return true
}

// expand judges the holes of w and returns the arguments that it becomes.
func (l *line) expand(w *syntax.Word, c *context) []string {
	if w == nil {
		return nil
	}
	var out fields
	l.parts(w.Parts, c, &out)
	out.next()
	return out.done
}

func (l *line) parts(parts []syntax.WordPart, c *context, out *fields) {
	for i := 0; i < len(parts); i++ {
		switch p := parts[i].(type) {
		case *syntax.Lit:
			text := p.Value
			for ; i+1 < len(parts); i++ { // the parser cuts a literal at a lone $
				next, ok := parts[i+1].(*syntax.Lit)
				if !ok {
					break
				}
				text += next.Value
			}
			l.literal(text, c, out)
		case *syntax.SglQuoted:
			if p.Dollar {
				l.literal(p.Value, dollarQuoted, out)
			} else {
				l.literal(p.Value, singleQuoted, out)
			}
		case *syntax.DblQuoted:
			l.parts(p.Parts, doubleQuoted, out)
		case *syntax.ParamExp:
			l.parameter(p, c, out)
		case *syntax.CmdSubst:
			l.substitution(p, c, out)
		default:
			l.walk(p)
			out.current.WriteString(opaque)
		}
	}
}
