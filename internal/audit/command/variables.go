package command

import (
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/mcp-shellguard/shellguard/internal/audit/charset"
)

// This file follows input through a POSIX shell's variables, functions and substitutions.
// What comes out of those is never syntax, but it does reach the commands.

// numericTests evaluate their operands as arithmetic inside [[ ]].
var numericTests = []syntax.BinTestOperator{syntax.TsEql, syntax.TsNeq, syntax.TsLeq, syntax.TsGeq, syntax.TsLss, syntax.TsGtr}

func (l *line) inArithmetic() bool {
	return len(l.around) > 0 && l.around[len(l.around)-1] == arithmetic
}

// evaluated judges values that bash evaluates as arithmetic.
func (l *line) evaluated(values []string) {
	for _, s := range l.inputs(strings.Join(values, "")) {
		if s.Chars.Has('[') && s.Chars.Overlaps(arithmetic.special) {
			l.report(Shell, s, "", "", "in a value that bash evaluates as arithmetic, where a[$(...)] runs a command")
		}
	}
}

// call judges a simple command, which may be a function or a builtin that sets variables.
func (l *line) call(words []string, stdin string) {
	if len(words) == 0 {
		return
	}
	switch body := l.functions[words[0]]; {
	case body != nil:
		if !l.enter(int(body.End().Offset() - body.Pos().Offset())) {
			l.giveUp(strings.Join(words, "") + stdin)
			return
		}
		defer l.leave()
		outer := l.params
		l.params = words
		delete(l.functions, words[0]) // a recursive call brings nothing new
		l.statement(body, stdin)
		l.params, l.functions[words[0]] = outer, body
	case words[0] == "read":
		for _, name := range words[1:] {
			l.remember(name, stdin)
		}
	case words[0] == "set" && len(words) > 2 && words[1] == "--":
		l.params = words[1:]
	case words[0] == "trap" && len(words) > 2:
		l.innerScript(words[1])
	default:
		l.run(words, stdin)
	}
}

// substitution adds what $(...) is known to print.
func (l *line) substitution(sub *syntax.CmdSubst, c *context, out *fields) {
	output := ""
	run := func() {
		defer func(outer bool) { l.assigning = outer }(l.assigning)
		l.assigning = false
		for _, s := range sub.Stmts {
			output += l.statement(s, l.stdin)
		}
		for _, c := range sub.Last {
			l.literal(c.Text, comment, &fields{})
		}
	}
	if sub.Backquotes {
		l.within(backticks, run)
	} else {
		run()
	}
	if !l.hasInput(output) {
		output = opaque
	}
	l.paste([]string{output}, c, out)
}

// parameter adds the value of a variable, or of the script's own arguments.
func (l *line) parameter(p *syntax.ParamExp, c *context, out *fields) {
	var values []string
	switch {
	case p.Param == nil || p.Length:
	case p.Param.Value == "@" || p.Param.Value == "*":
		values = l.params[min(1, len(l.params)):]
	default:
		values = l.variables[p.Param.Value]
		if n, err := strconv.Atoi(p.Param.Value); err == nil && n >= 0 && n < len(l.params) {
			values = l.params[n : n+1]
		} else if len(values) > 1 {
			values = l.eitherOf(values)
		}
	}
	switch {
	case p.Exp != nil && c == unquoted:
		l.expand(p.Exp.Word, c)
	case p.Exp != nil:
		l.within(quotedDefault, func() { l.expand(p.Exp.Word, doubleQuoted) })
	case p.Param == nil || p.Length || p.Excl || p.Repl != nil || p.Slice != nil || p.Index != nil:
		l.walk(p)
	}
	if l.inArithmetic() || p.Excl {
		l.evaluated(values)
	}
	if len(values) == 0 {
		out.current.WriteString(opaque)
	}
	l.paste(values, c, out)
}

// eitherOf returns one value that stands for all that a variable may hold. One that begins with input comes first,
// since that is what makes an option or a program.
func (l *line) eitherOf(values []string) []string {
	either := ""
	for _, value := range values {
		if s, ok := l.leading(value); ok && !s.NoDash {
			either = value + either
		} else {
			either += value
		}
	}
	return []string{either}
}

// paste adds values to out as one word each, or as more where c splits them.
func (l *line) paste(values []string, c *context, out *fields) {
	splits := c.splits && !l.assigning
	for i, value := range values {
		if l.fuel -= len(value) + 1; l.fuel < 0 {
			l.giveUp(value)
			return
		}
		if i > 0 {
			out.next()
		}
		for _, r := range value {
			s, live := l.input(r)
			switch {
			case live:
				l.emit(s, splits && s.Chars.Overlaps(charset.Space), out)
			case splits && r == ' ' && out.current.Len() > 0:
				out.next()
			default:
				out.current.WriteRune(r)
			}
		}
	}
}
