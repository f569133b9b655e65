package command

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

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
