package fix

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/mcp-shellguard/shellguard/internal/argv"
	"github.com/mcp-shellguard/shellguard/internal/audit/fix/outline"
)

var (
	// These match names in lower case, with _ between their words.
	optionsName = lazily(`(^|_)(argv|args?|arguments|flags?|opts?|options?|switches|params|parameters|cmd|cmdline|command|command_line|extras?)(_(str|string|list|text))?$`)
	pluralName  = lazily(`[a-z]{2}[^aiousn_]s$|_list$|(^|_)(columns|patterns|versions|domains)$`)
	countName   = lazily(`(^|_)(lines|seconds|minutes|hours|days|bytes|retries|results|contents|notes|details|https|max_\w+|num_\w+)$`)
	globName    = lazily(`(^|_)(glob|wildcard|file_pattern)$`)

	describedAsWords = lazily(`(?i)space[- ](separated|delimited)|separated by (white ?)?space|one or more (words|terms|keywords)|` +
		`(additional|extra|command[- ]line|cli) (\w+ )?(arguments|args|flags|options|switches)`)
	describedAsGlob = lazily(`(?i)\bglob|wildcard`)
)

// meantAsOptions reports whether a value that could be read as an option seems meant to be one.
func (s *site) meantAsOptions(v *value) bool {
	n := definition(v.node)
	return v.isNamed(optionsName()) || v.many && n.Kind == outline.Call && listed("split Split Fields", n.Of.Text) ||
		slices.ContainsFunc(s.intentOf(v).examples(), func(text string) bool { return len(text) > 1 && text[0] == '-' })
}

// meantForShell says why a value must not become one word, if the source shows that, or can't show otherwise.
func (s *site) meantForShell(v *value) error {
	if v.subject().node != v.node || !v.plainVerb() {
		return nil
	}
	meant := s.intentOf(v)
	holds := func(texts []string, characters string) bool {
		return slices.ContainsFunc(texts, func(text string) bool { return strings.ContainsAny(text, characters) })
	}
	if v.quoting != singleQuoted && holds(meant.defaults, "$`\"") || v.quoting != doubleQuoted && holds(meant.defaults, "'") {
		return fmt.Errorf("the default of %s holds syntax for the shell, which quoting would undo", quoteCode(v.node))
	}
	switch {
	case v.quoting != unquoted:
	case !v.taken && (v.isNamed(globName()) || describedAsGlob().MatchString(meant.described) || holds(meant.examples(), "*")):
		return fmt.Errorf("%s seems meant to be a pattern for the shell to expand", quoteCode(v.node))
	case v.many:
	case s.seemsSeveralWords(v) || describedAsWords().MatchString(meant.described) || holds(meant.defaults, " ") || !v.taken && v.whole && holds(meant.shown, " "):
		return fmt.Errorf("%s seems meant to hold several words, and quoting would make it one", quoteCode(v.node))
	case v.unseen && v.leads && !v.taken:
		return fmt.Errorf("what %s is given can't be seen, so it may be meant to hold several words", quoteCode(v.node))
	}
	return nil
}

// seemsSeveralWords goes by a value's name and place.
func (s *site) seemsSeveralWords(v *value) bool {
	plural := v.isNamed(pluralName()) && !v.isNamed(countName()) && definition(v.node).Kind != outline.Join &&
		(v.node.Path() == "" || declaredType(v.node, true) != numberType) &&
		!slices.ContainsFunc(v.names(), func(name string) bool { return len(v.option) > 3 && strings.Contains(snakeCase(name), v.option[2:]) })
	// As in "git ${x}", where one word would be of little use.
	subcommand := v.soleArgumentOf != "" && slices.ContainsFunc(argv.Read([]string{v.soleArgumentOf, string(rune(argv.FirstMark))}, ""), func(u argv.Use) bool {
		return u.Role == argv.Subcommand
	})
	return v.leads && v.isNamed(optionsName()) || v.whole && plural && !v.taken || subcommand
}

// givenElsewhere says why a function's parameter must stay as it is: a caller that no flow passes gives it
// several words, an option or other syntax.
func (s *site) givenElsewhere(v *value) (err error) {
	seen := map[*outline.Node]bool{}
	var visit func(n *outline.Node)
	visit = func(n *outline.Node) {
		if seen[n] {
			return
		}
		seen[n] = true
		for _, given := range s.everGiven(n) {
			if err == nil && s.bringsSyntax(given, v.quoting) {
				err = fmt.Errorf("%s is also given %s at %s, which an edit would change", quoteCode(v.node), quoteCode(given), s.where(given))
			}
		}
		for _, from := range s.sources(n) {
			visit(from)
		}
	}
	if v.subject().node == v.node {
		visit(v.node)
	}
	return err
}

// everGiven returns what any call in the project gives a parameter, or a field of one.
func (s *site) everGiven(n *outline.Node) (given []*outline.Node) {
	v, key := n.Variable(), ""
	if n.Kind == outline.Member {
		v, key = n.Of.Variable(), n.Text
	} else if v != nil && v.Whole != nil {
		v, key = v.Whole, v.Key
	}
	if v == nil || v.Owner == nil {
		return nil
	}
	for _, call := range s.callsOf(v.Owner) {
		if argument := argumentOf(call, v); argument != nil && key == "" {
			given = append(given, argument)
		} else if argument != nil {
			given = append(given, s.fields(key, argument)...)
		}
	}
	return given
}

// nameOf returns what an expression's value is called, or "".
func nameOf(n *outline.Node) string {
	switch {
	case n.Kind == outline.Name || n.Kind == outline.Member:
		return n.Text
	case n.Kind == outline.Replace:
		return nameOf(n.Of)
	case n.Kind == outline.Index && len(n.Parts) == 2 && n.Parts[1].Kind == outline.Literal:
		return n.Parts[1].Text
	case n.Kind == outline.Choice || n.Kind == outline.Other && len(n.Parts) == 1:
		return nameOf(n.Parts[0])
	case n.Kind != outline.Call:
		return ""
	case len(n.Parts) > 0 && n.Parts[0].Kind == outline.Literal && strings.HasPrefix(strings.ToLower(n.Of.Text), "get"):
		return n.Parts[0].Text
	case len(n.Parts) == 0 && n.Of.Kind == outline.Member:
		return cmp.Or(nameOf(n.Of.Of), n.Of.Text)
	}
	return n.Of.Text
}

var lastName = lazily(`[A-Za-z_]\w*$`)

// names returns what a value and the parameters in it are called.
func (v *value) names() []string {
	own := v.subject().node
	names := []string{nameOf(own)}
	for _, param := range v.params {
		// These stand for the whole request, and a list's name says nothing of one element.
		if name := lastName().FindString(param); !listed("arguments params", param) && !isElement(own) && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return slices.DeleteFunc(names, func(name string) bool { return name == "" })
}

// isElement reports whether a value is, or is part of, an element of a list or the variable of a loop or a callback.
func isElement(n *outline.Node) bool {
	for n.Kind == outline.Member || n.Kind == outline.Replace || n.Kind == outline.Call && n.Of.Kind == outline.Member && len(n.Parts) == 0 {
		n = n.Of
	}
	v := n.Variable()
	n = definition(n)
	return n.Kind == outline.Index && len(n.Parts) == 2 && n.Parts[1].Kind == outline.Scalar ||
		v != nil && (slices.ContainsFunc(v.Writes, func(w outline.Write) bool { return w.Op == outline.Alter }) ||
			v.Owner != nil && v.Owner.Name == "" && strings.HasSuffix(n.File.Text[:v.Owner.Start], "(") ||
			v.Owner == nil && strings.HasPrefix(n.File.Text[v.At:], v.Name+" of "))
}

var wordBreak = lazily(`([a-z0-9])([A-Z])`)

func snakeCase(name string) string {
	return strings.Replace(strings.ToLower(wordBreak().ReplaceAllString(name, "${1}_$2")), "sub_command", "subcommand", 1)
}

func (v *value) isNamed(pattern *regexp.Regexp) bool {
	return slices.ContainsFunc(v.names(), func(name string) bool { return pattern.MatchString(snakeCase(name)) })
}
