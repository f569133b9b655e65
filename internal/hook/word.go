package hook

import (
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

// placeholder stands for what only running the line would tell. It is a name in every language that we audit.
const placeholder = "SHELL_EXPANSION"

// A value is what the shell makes of a word.
type value struct {
	text string
	// known is false where text is a guess, or where the word could become several.
	known bool
}

var unknown = value{text: placeholder}

func (v *value) add(part value) { v.text, v.known = v.text+part.text, v.known && part.known }

// expandsUnquoted matches a glob, a brace expansion or a tilde in a word whose quoted parts are masked.
var expandsUnquoted = regexp.MustCompile(`(?s)[*?]|\[.*\]|\{.*(,|\.\.).*\}|^[~=]|^[\w+]+=(.*:)?~`)

func wordValue(word *syntax.Word) value {
	result := value{known: true}
	var unquoted strings.Builder
	for _, part := range word.Parts {
		switch part := part.(type) {
		case *syntax.Lit:
			result.add(value{unescape(part.Value, anyEscape), true})
			unquoted.WriteString(anyEscape.ReplaceAllString(part.Value, "'"))
			continue
		case *syntax.SglQuoted:
			text, err := expand.Literal(&expand.Config{}, &syntax.Word{Parts: []syntax.WordPart{part}})
			// Shells, their versions and their locales differ on the other escapes.
			result.add(value{text, err == nil && (!part.Dollar || !strings.Contains(plainEscape.ReplaceAllString(part.Value, ""), `\`))})
		case *syntax.DblQuoted:
			result.add(quotedValue(part.Parts, stringEscape))
		default:
			result.add(unknown)
		}
		unquoted.WriteString("'")
	}
	result.known = result.known && !expandsUnquoted.MatchString(unquoted.String())
	return result
}

var (
	anyEscape      = regexp.MustCompile(`(?s)\\.`)
	stringEscape   = regexp.MustCompile("\\\\[$`\\\\\n\"]")
	documentEscape = regexp.MustCompile("\\\\[$`\\\\\n]")
	plainEscape    = regexp.MustCompile(`\\[nrt\\'"]`)
	leadingTabs    = regexp.MustCompile(`(?m)^\t+`)
)

func unescape(text string, escape *regexp.Regexp) string {
	return escape.ReplaceAllStringFunc(text, func(match string) string { return strings.TrimPrefix(match[1:], "\n") })
}

func quotedValue(parts []syntax.WordPart, escape *regexp.Regexp) value {
	result := value{known: true}
	for _, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit:
			result.add(value{unescape(part.Value, escape), true})
		case *syntax.SglQuoted: // the value of a variable
			result.add(value{text: part.Value})
		case *syntax.CmdSubst:
			printed := unknown
			if len(part.Stmts) == 1 {
				printed = outputOf(part.Stmts[0], unknown)
			}
			result.add(value{strings.TrimRight(printed.text, "\n"), printed.known})
		default:
			result.add(unknown)
		}
	}
	return result
}

// inputOf gives a statement's stdin: what it redirects there, or else what it inherits.
func inputOf(statement *syntax.Stmt, inherited value) value {
	input := inherited
	for _, redirect := range statement.Redirs {
		if redirect.N != nil && redirect.N.Value != "0" {
			continue
		}
		switch redirect.Op {
		case syntax.Hdoc, syntax.DashHdoc:
			input = documentValue(redirect)
		case syntax.WordHdoc:
			input = wordValue(redirect.Word)
			input.text += "\n"
		case syntax.RdrIn, syntax.RdrInOut, syntax.DplIn:
			input = unknown
		}
	}
	return input
}

func documentValue(redirect *syntax.Redirect) value {
	if redirect.Hdoc == nil {
		return value{known: true}
	}
	document := quotedValue(redirect.Hdoc.Parts, documentEscape)
	if delimiter := redirect.Word.Lit(); delimiter == "" || strings.Contains(delimiter, `\`) {
		document = value{redirect.Hdoc.Lit(), true}
	}
	if redirect.Op == syntax.DashHdoc {
		document.text = leadingTabs.ReplaceAllString(document.text, "")
	}
	return document
}

// outputOf gives what a plain cat, tee, echo or printf prints, or a group of commands.
func outputOf(statement *syntax.Stmt, inherited value) value {
	input := inputOf(statement, inherited)
	switch command := statement.Cmd.(type) {
	case *syntax.BinaryCmd:
		if command.Op == syntax.Pipe || command.Op == syntax.PipeAll {
			return outputOf(command.Y, outputOf(command.X, input))
		}
		return outputOfAll([]*syntax.Stmt{command.X, command.Y}, input)
	case *syntax.Block:
		return outputOfAll(command.Stmts, input)
	case *syntax.Subshell:
		return outputOfAll(command.Stmts, input)
	}
	call, ok := statement.Cmd.(*syntax.CallExpr)
	if !ok || len(call.Args) == 0 {
		return unknown
	}
	words := wordValues(call.Args)
	args := texts(words[1:])
	// Only cat's output is certain: echo and printf differ between shells.
	switch words[0].text {
	case "tee":
		return value{text: input.text}
	case "cat":
		if len(args) == 0 || len(args) == 1 && args[0] == "-" {
			input.known = input.known && !slices.ContainsFunc(statement.Redirs, writesStdout)
			return input
		}
	case "echo":
		if len(args) > 0 && args[0] == "-e" {
			return formatted("%b\n", strings.Join(args[1:], " "))
		}
		if len(args) > 0 && args[0] == "-n" {
			args = args[1:]
		}
		return value{text: strings.Join(args, " ") + "\n"}
	case "printf":
		if len(args) > 0 {
			return formatted(args[0], args[1:]...)
		}
	}
	return unknown
}

func outputOfAll(statements []*syntax.Stmt, input value) value {
	var all strings.Builder
	for _, statement := range statements {
		if slices.ContainsFunc(statement.Redirs, writesStdout) {
			continue
		}
		text := outputOf(statement, input).text
		if strings.Contains(text, input.text) { // it has been read
			input = unknown
		}
		if all.WriteString(text); text == placeholder {
			all.WriteString("\n")
		}
	}
	return value{text: all.String()}
}

// paddedVerb could make a short format print gigabytes.
var paddedVerb = regexp.MustCompile(`%[^a-zA-Z%]`)

func formatted(format string, args ...string) value {
	if paddedVerb.MatchString(format) {
		return unknown
	}
	var printed strings.Builder
	for printed.Len() <= maxLineBytes {
		text, used, err := expand.Format(&expand.Config{}, format, append([]string{}, args...)[:min(len(args), strings.Count(format, "%"))])
		if err != nil {
			break
		}
		printed.WriteString(text)
		if args = args[used:]; used == 0 || len(args) == 0 {
			return value{text: printed.String()}
		}
	}
	return unknown
}

func writesStdout(redirect *syntax.Redirect) bool {
	reads := []syntax.RedirOperator{syntax.Hdoc, syntax.DashHdoc, syntax.WordHdoc, syntax.RdrIn, syntax.DplIn, syntax.RdrInOut}
	if redirect.N != nil {
		return redirect.N.Value == "1"
	}
	return !slices.Contains(reads, redirect.Op)
}

func wordValues(words []*syntax.Word) []value {
	values := make([]value, len(words))
	for i, word := range words {
		values[i] = wordValue(word)
	}
	return values
}
