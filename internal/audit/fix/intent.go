package fix

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/mcp-shellguard/shellguard/internal/argv"
	"github.com/mcp-shellguard/shellguard/internal/audit/fix/outline"
	"github.com/mcp-shellguard/shellguard/internal/audit/source"
)

var (
	lastName = regexp.MustCompile(`[A-Za-z_]\w*$`)
	// These match names in lower case, with _ between their words.
	optionsName = regexp.MustCompile(`(^|_)(argv|args?|arguments|flags?|opts?|options?|switches|params|parameters|cmd|cmdline|command|command_line|extras?)(_(str|string|list|text))?$`)
	pluralName  = regexp.MustCompile(`[a-z]{2}[^aiousn_]s$|_list$|(^|_)(columns|patterns|versions|domains)$`)
	countName   = regexp.MustCompile(`(^|_)(lines|seconds|minutes|hours|days|bytes|retries|results|contents|notes|details|https|max_\w+|num_\w+)$`)
	globName    = regexp.MustCompile(`(^|_)(glob|wildcard|file_pattern)$`)
	wordBreak   = regexp.MustCompile(`([a-z0-9])([A-Z])`)

	describedAsWords = regexp.MustCompile(`(?i)space[- ](separated|delimited)|separated by (white ?)?space|(additional|extra) (\w+ )?(arguments|flags|options)`)
	describedAsGlob  = regexp.MustCompile(`(?i)\bglob|wildcard`)
)

// names returns what a value and the parameters in it are called.
func (v *value) names() []string {
	own := v.subject().node
	for own.Kind == outline.Replace || own.Kind == outline.Choice || own.Kind == outline.Call && own.Of.Kind == outline.Member && len(own.Parts) == 0 {
		switch own.Kind {
		case outline.Replace:
			own = own.Of
		case outline.Choice:
			own = own.Parts[0]
		default:
			own = own.Of.Of
		}
	}
	names := []string{own.Text}
	if own.Kind == outline.Call {
		names[0] = own.Of.Text
	}
	for _, param := range v.params {
		// These stand for the whole request, and a list's name says nothing of one element.
		if !listed("arguments params", param) && !isElement(own) {
			names = append(names, lastName.FindString(param))
		}
	}
	return slices.DeleteFunc(names, func(name string) bool { return name == "" })
}

// isElement reports whether a value is, or is part of, the variable of a loop or a callback.
func isElement(n *outline.Node) bool {
	for n.Kind == outline.Member {
		n = n.Of
	}
	v := n.Variable()
	return v != nil && (slices.ContainsFunc(v.Writes, func(w outline.Write) bool { return w.Op == outline.Alter }) ||
		v.Owner != nil && v.Owner.Name == "" && strings.HasSuffix(n.File.Text[:v.Owner.Start], "(") ||
		v.Owner == nil && strings.HasPrefix(n.File.Text[v.At:], v.Name+" of "))
}

func snakeCase(name string) string {
	return strings.Replace(strings.ToLower(wordBreak.ReplaceAllString(name, "${1}_$2")), "sub_command", "subcommand", 1)
}

func (v *value) isNamed(pattern *regexp.Regexp) bool {
	return slices.ContainsFunc(v.names(), func(name string) bool { return pattern.MatchString(snakeCase(name)) })
}

// description returns what the handlers say of the parameters in a value.
func (s *site) description(v *value) (text string) {
	for _, file := range s.files {
		at := v.node.Start
		if i := slices.IndexFunc(v.passed, func(step place) bool { return step.path == file.Path }); i >= 0 {
			at = v.passed[i].offset
		}
		for _, name := range slices.Compact(v.names()) {
			// Outside JavaScript it is in a docstring, a Field, a struct's tag or an option of the tool.
			mention := `(?m)^.*\b` + regexp.QuoteMeta(name) + `\b["(:, ].*$`
			switch fn := file.FuncAt(at); {
			case file.Language == source.JavaScript:
				for _, schema := range schemas(file, name, at) {
					text += schema.Source()
				}
			case file.Language == source.Python && fn != nil:
				text += strings.Join(regexp.MustCompile(mention).FindAllString(file.Text[fn.Start:fn.End], -1), "\n")
			case file.Language == source.Go:
				text += strings.Join(slices.Concat(file.Search(mention)...), "\n")
			}
		}
	}
	return text
}

// meantForShell says why a value must not become one word, if its name or description shows that.
func (s *site) meantForShell(v *value) error {
	if v.quoting != unquoted || v.many || v.subject().node != v.node || !v.plainVerb() {
		return nil
	}
	described := s.description(v)
	plural := v.isNamed(pluralName) && !v.isNamed(countName) && definition(v.node).Kind != outline.Join &&
		(v.node.Path() == "" || declaredType(v.node, true) != numberType) &&
		!slices.ContainsFunc(v.names(), func(name string) bool { return len(v.option) > 3 && strings.Contains(snakeCase(name), v.option[2:]) })
	// As in "git ${x}", where one word would be of little use.
	subcommand := v.soleArgumentOf != "" && slices.ContainsFunc(argv.Read([]string{v.soleArgumentOf, string(rune(argv.FirstMark))}, ""), func(u argv.Use) bool {
		return u.Role == argv.Subcommand
	})
	switch {
	case v.leads && v.isNamed(optionsName), v.whole && plural, subcommand, describedAsWords.MatchString(described):
		return fmt.Errorf("%s seems meant to hold several words, and quoting would make it one", quoteCode(v.node))
	case v.option == "" && (v.isNamed(globName) || describedAsGlob.MatchString(described)):
		return fmt.Errorf("%s seems meant to be a pattern for the shell to expand", quoteCode(v.node))
	}
	return nil
}
