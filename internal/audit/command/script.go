package command

import (
	"strconv"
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
			l.expand(n, unquoted)
		case *syntax.Assign:
			return !l.assign(n, false)
		case *syntax.ArithmCmd, *syntax.ArithmExp, *syntax.LetClause, *syntax.CStyleLoop:
			if node == root && len(l.around) > 0 && l.around[len(l.around)-1] == arithmetic {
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
		l.run(words, stdin)
		return printed(words, stdin)
	case *syntax.BinaryCmd:
		piped := l.statement(cmd.X, stdin)
		if cmd.Op != syntax.Pipe && cmd.Op != syntax.PipeAll {
			piped = ""
		}
		return l.statement(cmd.Y, piped)
	default:
		l.walk(cmd)
	}
	return ""
}

// printed returns the output of the commands that feed text to a pipe.
func printed(words []string, stdin string) string {
	switch {
	case len(words) == 1 && words[0] == "cat":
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
	words := l.expand(a.Value, unquoted)
	if len(words) == 0 {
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
		default:
			if sub, ok := p.(*syntax.CmdSubst); ok && sub.Backquotes {
				l.within(backticks, func() { l.walk(p) })
			} else {
				l.walk(p)
			}
			out.current.WriteString(opaque)
		}
	}
}

// parameter expands the script's own arguments. Their text is never syntax, but it does reach the commands.
func (l *line) parameter(p *syntax.ParamExp, c *context, out *fields) {
	var values []string
	switch {
	case p.Exp != nil && c == unquoted:
		l.expand(p.Exp.Word, c)
	case p.Exp != nil:
		l.within(quotedDefault, func() { l.expand(p.Exp.Word, doubleQuoted) })
	case p.Param == nil || p.Length || p.Excl || p.Repl != nil || p.Slice != nil || p.Index != nil:
		l.walk(p)
	case p.Param.Value == "@" || p.Param.Value == "*":
		values = l.params[min(1, len(l.params)):]
	default:
		if n, err := strconv.Atoi(p.Param.Value); err == nil && n >= 0 && n < len(l.params) {
			values = l.params[n : n+1]
		}
	}
	if len(values) == 0 {
		out.current.WriteString(opaque)
	}
	for i, value := range values {
		if l.fuel -= len(value) + 1; l.fuel < 0 {
			return
		}
		if i > 0 {
			out.next()
		}
		for _, r := range value {
			if s, ok := l.input(r); ok {
				l.emit(s, c.splits && s.Chars.Overlaps(blanks), out)
			} else {
				out.current.WriteRune(r)
			}
		}
	}
}

// Words returns the arguments that a POSIX command line stands for, with its quotes removed and
// each hole kept inside one word. It returns false if the line needs a shell: for a pipe, a
// redirection, a substitution, a variable, a glob or a second command.
func Words(commandLine Text) ([]Text, bool) {
	j := newJudge()
	source := j.encode(commandLine)
	file := parse(source)
	if file == nil || len(file.Stmts) != 1 {
		return nil, false
	}
	stmt := file.Stmts[0]
	call, ok := stmt.Cmd.(*syntax.CallExpr)
	if !ok || len(call.Assigns)+len(stmt.Redirs) > 0 || stmt.Negated || stmt.Background {
		return nil, false
	}
	for i := range j.slots {
		j.slots[i].live = false // nothing is judged here
	}
	l := &line{judge: j, dialect: posix, source: source, placed: map[rune]bool{}}
	words := make([]Text, len(call.Args))
	for i, w := range call.Args {
		if !isPlain(w.Parts, false) || hasBraceList(w) {
			return nil, false
		}
		words[i] = j.decode(l.expand(w, unquoted)[0])
	}
	return words, true
}

// hasBraceList tells {a,b} and {1..3} from the plain braces of HEAD@{1} and find's {}.
func hasBraceList(w *syntax.Word) bool {
	split := &syntax.Word{Parts: w.Parts}
	syntax.SplitBraces(split)
	for _, p := range split.Parts {
		if _, ok := p.(*syntax.BraceExp); ok {
			return true
		}
	}
	return false
}

func isPlain(parts []syntax.WordPart, quoted bool) bool {
	for i, part := range parts {
		switch p := part.(type) {
		case *syntax.Lit:
			if !quoted && (hasGlob(p.Value) || i == 0 && strings.HasPrefix(p.Value, "~")) {
				return false
			}
		case *syntax.SglQuoted:
			if p.Dollar {
				return false
			}
		case *syntax.DblQuoted:
			if p.Dollar || !isPlain(p.Parts, true) {
				return false
			}
		default:
			return false
		}
	}
	return true
}

func hasGlob(text string) bool {
	for i := 0; i < len(text); i++ {
		switch text[i] {
		case '\\':
			i++
		case '*', '?', '[':
			return true
		}
	}
	return false
}
