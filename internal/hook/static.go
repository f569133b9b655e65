package hook

import (
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

var (
	plainParameter  = regexp.MustCompile(`^\$([\w?$#]+|\{\w+\})$`)
	plainDelimiter  = regexp.MustCompile(`^(\\?[\w-]+|'[\w-]+'|"[\w-]+")$`)
	plainBackquotes = regexp.MustCompile("^`[^`'\"\\\\#<]*`$")
	// A shell joins lines before it looks for "$(" and after it has found a comment. The parser doesn't.
	riskyContinuation = regexp.MustCompile(`([^ \t]|(^|[\s;&|()])#.*)\\\n`)
)

// checkStatic admits only syntax that can't change which program a later word names, and that the parser reads as a
// shell does. A loop, a function or arithmetic can set PATH, shadow a program, or run a variable's value.
func checkStatic(source string, file *syntax.File) error {
	if strings.ContainsAny(source, "\r\x00") { // which the parser drops and a shell doesn't
		return denyUnknown("what a shell makes of a carriage return or a NUL")
	}
	if riskyContinuation.MatchString(source) {
		return denyUnknown("the effect of a backslash that continues a word or a comment on the next line")
	}
	var err error
	syntax.Walk(file, func(node syntax.Node) bool {
		if err == nil && !isPlain(source, node) {
			err = denyUnknown("the effect of " + show(node))
			if _, isDocument := node.(*syntax.Redirect); isDocument {
				err = denyUnknown("where this here-document ends")
			}
		}
		return err == nil
	})
	return err
}

func isPlain(source string, node syntax.Node) bool {
	switch node := node.(type) {
	case nil, *syntax.File, *syntax.Stmt, *syntax.Assign, *syntax.BinaryCmd, *syntax.Block, *syntax.Subshell,
		*syntax.IfClause, *syntax.TimeClause, *syntax.Word, *syntax.Lit, *syntax.SglQuoted, *syntax.ProcSubst:
		return true
	case *syntax.Redirect:
		return node.Op != syntax.Hdoc && node.Op != syntax.DashHdoc || isPlainDocument(source, node)
	case *syntax.CallExpr:
		return len(node.Args) > 0
	case *syntax.DblQuoted:
		return !node.Dollar
	case *syntax.CmdSubst:
		// A shell finds the closing backquote first, whatever quote or comment it stands in.
		return !node.TempFile && !node.ReplyVar && (!node.Backquotes || plainBackquotes.MatchString(textOf(source, node)))
	case *syntax.ParamExp:
		return plainParameter.MatchString(textOf(source, node))
	}
	return false
}

// isPlainDocument rules out a here-document that Bash would end elsewhere than the parser did.
func isPlainDocument(source string, redirect *syntax.Redirect) bool {
	delimiter := textOf(source, redirect.Word)
	if !plainDelimiter.MatchString(delimiter) || redirect.Hdoc == nil {
		return plainDelimiter.MatchString(delimiter)
	}
	bare := strings.Trim(delimiter, `\'"`)
	body := source[min(int(redirect.Word.End().Offset()), len(source)):min(int(redirect.Hdoc.End().Offset()), len(source))]
	for line := range strings.Lines(body) {
		closesSubstitution := strings.HasPrefix(strings.TrimLeft(line, "\t"), bare) && strings.Contains(line, ")")
		if closesSubstitution || bare == delimiter && strings.HasSuffix(line, "\\\n") {
			return false
		}
	}
	return !slices.ContainsFunc(redirect.Hdoc.Parts, func(part syntax.WordPart) bool {
		_, isText := part.(*syntax.Lit)
		return !isText && strings.Contains(textOf(source, part), "\n")
	})
}

func textOf(source string, node syntax.Node) string {
	end := min(int(node.End().Offset()), len(source))
	return source[min(int(node.Pos().Offset()), end):end]
}
