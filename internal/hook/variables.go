package hook

import (
	"os"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// maxPastedBytes bounds what the variables of one line may expand to.
const maxPastedBytes = 4 << 20

// variables holds what a line has assigned. That may be on a branch which isn't taken, so they serve
// to find more, and never to admit a command.
type variables struct {
	values map[string]string
	pasted int
}

// nameOf gives the variable that part stands for, unless it changes the value.
func nameOf(part syntax.WordPart) string {
	p, ok := part.(*syntax.ParamExp)
	if !ok || p.Param == nil || p.Length || p.Excl || p.Index != nil || p.Slice != nil || p.Repl != nil || p.Exp != nil {
		return ""
	}
	return p.Param.Value
}

// paste replaces the assigned variables in a statement's own words by their values.
func (v *variables) paste(statement *syntax.Stmt) error {
	replace := func(parts []syntax.WordPart) {
		for i, part := range parts {
			if text, ok := v.values[nameOf(part)]; ok {
				v.pasted += len(text)
				parts[i] = &syntax.SglQuoted{Left: part.Pos(), Right: part.End(), Value: text}
			}
		}
	}
	syntax.Walk(statement, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.Stmt:
			return node == statement
		case *syntax.Word:
			replace(node.Parts)
		case *syntax.DblQuoted:
			replace(node.Parts)
		}
		return true
	})
	if v.pasted > maxPastedBytes {
		return deny("the line's variables expand to more than the limit of %d MiB, so it can't be checked.", maxPastedBytes>>20)
	}
	return nil
}

func (v *variables) assign(assigns []*syntax.Assign, folder string) {
	for _, assign := range assigns {
		if assign.Name == nil || assign.Value == nil || assign.Index != nil {
			continue
		}
		text := pathOf(assign.Value.Parts, folder)
		if assign.Append {
			text = v.values[assign.Name.Value] + text
		}
		v.values[assign.Name.Value] = text
	}
}

// pathOf gives a word as a shell in folder would most likely expand it, with placeholders for the rest.
func pathOf(parts []syntax.WordPart, folder string) string {
	var path strings.Builder
	for i, part := range parts {
		text := wordValue(&syntax.Word{Parts: parts[i : i+1]}).text
		switch part := part.(type) {
		case *syntax.Lit:
			if i == 0 && (part.Value == "~" || strings.HasPrefix(part.Value, "~/")) {
				text = fromEnvironment("HOME", folder) + text[1:]
			}
		case *syntax.ParamExp:
			text = fromEnvironment(nameOf(part), folder)
		case *syntax.DblQuoted:
			if len(part.Parts) > 0 && nameOf(part.Parts[0]) != "" {
				text = fromEnvironment(nameOf(part.Parts[0]), folder) + quotedValue(part.Parts[1:], stringEscape).text
			}
		case *syntax.CmdSubst:
			text = quotedValue(parts[i:i+1], stringEscape).text
		}
		path.WriteString(text)
	}
	return path.String()
}

// fromEnvironment gives a variable that names a folder. No other is read, since a reason may quote it.
func fromEnvironment(name, folder string) string {
	switch name {
	case "PWD":
		return folder
	case "HOME", "TMPDIR", "CLAUDE_PROJECT_DIR":
		if value := os.Getenv(name); value != "" {
			return value
		}
	}
	return placeholder
}
