package rules

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/mcp-shellguard/shellguard/internal/audit/charset"
	"github.com/mcp-shellguard/shellguard/internal/audit/command"
	"github.com/mcp-shellguard/shellguard/internal/audit/flow"
	"github.com/mcp-shellguard/shellguard/internal/audit/ir"
)

// maxRewrite caps a rewritten call, past which it is no help.
const maxRewrite = 240

// rewriter spells a call that uses a shell as one that doesn't. A wrong rewrite is worse than none,
// so any run of the call that disagrees with it withdraws it.
type rewriter struct {
	spelling *idiom
	sink     string
	rewrite  string
	// words is the number of arguments in a rewrite of the call's own source; spreads is set where some are lists.
	words              int
	spreads, withdrawn bool
}

var (
	// severalWords matches the names of values that tend to hold more than one argument.
	severalWords = regexp.MustCompile(`(?i)(args?|arguments|flags?|opt(ion)?s?|cmd|command|params)(str(ing)?)?$`)
	joinedWords  = regexp.MustCompile(`^(.*)\.join\(" "\)$`)
	// needShell lists programs that are a shell, or exist only in one.
	needShell = strings.Fields("cd export source . set call start type dir eval exec sh bash zsh cmd powershell pwsh")
)

func newRewriter(spelling *idiom, run *flow.Call) rewriter {
	r := rewriter{spelling: spelling, sink: run.Sink.Name}
	if len(run.Node.Args) == 0 || !run.Sink.Shell && (!run.ShellOption || len(run.Node.Args) > 2) {
		return r
	}
	template, ok := run.Node.Args[0].(*ir.Concat)
	if !ok {
		return r
	}
	var line command.Text
	names := map[*command.Hole]string{}
	for _, part := range template.Parts {
		if literal, ok := part.(*ir.Const); ok {
			line = append(line, command.Part{Literal: literal.Text})
			continue
		}
		hole := &command.Hole{Chars: charset.All}
		line, names[hole] = append(line, command.Part{Hole: hole}), ir.Format(part)
	}
	r.rewrite, r.words = r.spell(line, func(h *command.Hole) string { return names[h] })
	r.withdrawn = r.rewrite == ""
	return r
}

// learn holds the rewrite against one run. A command line that was built elsewhere is rewritten
// in terms of the tool's parameters, if it is always the same.
func (r *rewriter) learn(run *flow.Call) {
	for _, invocation := range run.Invocations {
		line, isScript := command.ShellScript(invocation.Argv)
		if invocation.Shell {
			line, isScript = nil, true
			for _, word := range invocation.Argv {
				line = slices.Concat(line, word.Text, command.Text{{Literal: " "}})
			}
		}
		if r.withdrawn || !isScript {
			return
		}
		if r.words > 0 {
			words, _ := command.Words(line)
			r.withdrawn = len(words) != r.words && !r.spreads
		} else {
			rewrite, _ := r.spell(line, func(h *command.Hole) string {
				if h.Input && h.Chars == charset.All {
					return nameFor(run.Inputs[h].Param)
				}
				return ""
			})
			r.withdrawn, r.rewrite = rewrite == "" || run.Approximate || r.rewrite != "" && r.rewrite != rewrite, rewrite
		}
		if r.withdrawn {
			r.rewrite = ""
		}
	}
}

var lastName = regexp.MustCompile(`[A-Za-z_]\w*$`)

// nameFor gives a variable's name for a parameter.
func nameFor(param string) string {
	if name := lastName.FindString(param); name != "" {
		return name
	}
	return "value"
}

// spell gives the call for a command line and the number of its words, or nothing.
func (r *rewriter) spell(line command.Text, name func(*command.Hole) string) (string, int) {
	words, ok := command.Words(line)
	if !ok || len(words) < 2 {
		return "", 0
	}
	spelled := make([]string, len(words))
	for i, word := range words {
		// Literal text and expressions alternate.
		pieces := []string{""}
		for _, part := range word {
			if part.Hole == nil {
				pieces[len(pieces)-1] += part.Literal
				continue
			}
			expression := name(part.Hole)
			if expression == "" || severalWords.MatchString(expression) {
				return "", 0
			}
			pieces = append(pieces, expression, "")
		}
		whole := len(pieces) == 3 && pieces[0]+pieces[2] == ""
		switch joined := slices.ContainsFunc(pieces, joinedWords.MatchString); {
		case i == 0 && slices.Contains(needShell, pieces[0]), joined && (!whole || i == 0 || r.spelling.spread == ""):
			return "", 0
		case joined:
			spelled[i], r.spreads = r.spelling.spread+joinedWords.ReplaceAllString(pieces[1], "$1"), true
		case len(pieces) == 1:
			spelled[i] = strconv.Quote(pieces[0])
		case whole:
			spelled[i] = pieces[1]
		default:
			spelled[i] = r.spelling.interpolate(pieces)
		}
	}
	if call := r.spelling.withoutShell(r.sink, spelled); len(call) <= maxRewrite {
		return call, len(words)
	}
	return "", 0
}
