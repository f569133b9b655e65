package fix

import (
	"fmt"
	"slices"
	"strings"

	"github.com/mcp-shellguard/shellguard/internal/audit/fix/outline"
	"github.com/mcp-shellguard/shellguard/internal/audit/source"
)

// dialect is how one language starts programs, and how edits are spelled in it.
type dialect interface {
	formOf(s *site) form
	// dropShell edits the call so that it starts a program with these arguments. It is false where it can't.
	dropShell(p *plan, arguments []argument) bool
	wrap(p *plan, w wrapping) string
	literal(file *outline.File, text string) string

	helpers(file *outline.File) map[helper]helperCode
	define(d *document, definitions []string) edit
	importModules(d *document, modules []string, removed map[*outline.Group][]outline.Span) []edit

	// probe defines a probe, whose line is the value between three string literals.
	probe(number int, many bool, before, between, after string) string
	addProbes(d *document, definitions string) []edit
}

var dialects = map[source.Language]dialect{source.JavaScript: javaScript{}, source.Python: python{}, source.Go: golang{}}

func dialectOf(n *outline.Node) dialect { return dialects[n.File.Language] }

// wrapping is a value with the helpers that it goes through, the innermost first.
type wrapping struct {
	node, slot *outline.Node
	helpers    []helper
	many       bool
	// keepMissing asks that a value which is missing or empty stay as it is.
	keepMissing bool
}

// helper is a function that edits add to a file.
type helper string

const (
	quoteForShell        helper = "quoteForShell"
	quoteUnlessEmpty     helper = "quoteUnlessEmpty"
	quoteEachForShell    helper = "quoteEachForShell"
	doubleQuote          helper = "doubleQuote"
	quoteOperand         helper = "quoteOperand"
	doubleQuoteOperand   helper = "doubleQuoteOperand"
	escapeInDoubleQuotes helper = "escapeInDoubleQuotes"
	escapeInSingleQuotes helper = "escapeInSingleQuotes"
	refuseOption         helper = "refuseOption"
	asPath               helper = "asPath"
	unlessEmpty          helper = "unlessEmpty"
)

var allHelpers = []helper{
	quoteEachForShell, quoteUnlessEmpty, quoteForShell, quoteOperand, doubleQuote, doubleQuoteOperand,
	escapeInDoubleQuotes, escapeInSingleQuotes, refuseOption, asPath, unlessEmpty,
}

// helperCode is a helper in one language.
type helperCode struct {
	name, text string
	// modules lists what it imports, and calls the helpers that it calls.
	modules string
	calls   []helper
}

// purposes holds what each helper's comment says. That is also how an earlier run's helper is known.
var purposes = map[helper]string{
	quoteForShell:        "exactly one word of a shell line",
	quoteUnlessEmpty:     "one word of a shell line, or none if it is empty",
	quoteEachForShell:    "one word of a shell line for each value",
	doubleQuote:          "one word of a shell line, in double quotes",
	quoteOperand:         "one word of a shell line that is no option, or none if it is empty",
	doubleQuoteOperand:   "one word of a shell line that is no option, in double quotes",
	escapeInDoubleQuotes: "text that stays inside a shell line's double quotes",
	escapeInSingleQuotes: "text that stays inside a shell line's single quotes",
	refuseOption:         "text that no program reads as an option",
	asPath:               "a path that no program reads as an option",
	unlessEmpty:          "one argument, or none if it is empty",
}

func isHelper(fn *outline.Func) bool {
	return slices.ContainsFunc(allHelpers, func(h helper) bool {
		return dialects[fn.File.Language].helpers(fn.File)[h].name == fn.Name && strings.Contains(fn.File.Text, purposes[h])
	})
}

// use returns a helper's name, and sees to it that the file of n has it.
func (p *plan) use(n *outline.Node, h helper) string {
	d := p.documentOf(n)
	code := dialectOf(n).helpers(n.File)[h]
	scope := []*document{d}
	if d.Language == source.Go {
		for _, path := range p.Siblings(d.path) {
			if sibling := p.load(path); strings.Contains(sibling.Text, code.name) {
				scope = append(scope, p.open(path))
			}
		}
	}
	for _, holder := range scope {
		if holder.outline == nil || !holder.outline.Declares(code.name) {
			continue
		}
		if !strings.Contains(holder.Text, purposes[h]) {
			p.fail(fmt.Errorf("the name `%s`, which the edit needs, is taken", code.name))
		}
		return code.name
	}
	if d.Language == source.Go && hasBuildConstraint(d) {
		p.fail(fmt.Errorf("the edit needs a function, and a file with a build constraint is no place for it"))
	}
	for module := range strings.FieldsSeq(code.modules) {
		p.checkModule(n.File, module, len(d.Text))
	}
	for _, called := range code.calls {
		p.use(n, called)
	}
	p.needs = append(p.needs, need{document: d, helper: h})
	return code.name
}

// module returns the name of a module that an edit at n uses, and sees to it that it is imported.
func (p *plan) module(n *outline.Node, name string) string {
	p.checkModule(n.File, name, n.Start)
	p.needs = append(p.needs, need{document: p.documentOf(n), name: name})
	return name
}

func (p *plan) checkModule(file *outline.File, name string, offset int) {
	if v := file.Lookup(name, offset); v != nil && v.Origin != name {
		p.fail(fmt.Errorf("the name `%s`, which the edit needs, is taken", name))
	}
}

// sibling spells another member of the module that a callee comes from, and imports it if need be.
// It is empty where that can't be done.
func (p *plan) sibling(callee *outline.Node, name string) string {
	if callee.Kind == outline.Member {
		return callee.Of.Source() + "." + name
	}
	v := callee.Variable()
	if v == nil || v.Group == nil || v.Group.Module == "" {
		return ""
	}
	origin := v.Group.Module + "." + name
	for _, known := range []string{callee.File.Imported(origin), name} {
		if found := callee.File.Lookup(known, p.call.Start); found != nil && found.Origin == origin {
			return known
		}
	}
	if callee.File.Declares(name) {
		return ""
	}
	p.needs = append(p.needs, need{document: p.documentOf(callee), name: name, group: v.Group})
	return name
}

// guardedLast moves the refusal of an option after the escaping, where a scan can see that it holds.
func guardedLast(helpers []helper) []helper {
	if len(helpers) < 2 || helpers[0] != refuseOption {
		return helpers
	}
	if both, ok := map[helper]helper{quoteForShell: quoteOperand, quoteUnlessEmpty: quoteOperand, doubleQuote: doubleQuoteOperand}[helpers[1]]; ok {
		return []helper{both}
	}
	return []helper{helpers[1], refuseOption}
}

// nest calls helpers on an expression.
func (p *plan) nest(at *outline.Node, code string, helpers ...helper) string {
	for _, h := range helpers {
		if h != "" {
			code = p.use(at, h) + "(" + code + ")"
		}
	}
	return code
}

// orMissing keeps a missing value from becoming text, by the language's "and".
func (p *plan) orMissing(w wrapping, and, code string) string {
	if !w.keepMissing {
		return code
	}
	if w.node.Path() == "" {
		p.fail(fmt.Errorf("%s may be missing, and would become text", quoteCode(w.node)))
	}
	return "(" + written(w.node) + " " + and + " " + code + ")"
}

// joined makes up a line of the words that a shell option joins.
func joined(words *outline.Node) *outline.Node {
	return &outline.Node{Kind: outline.Join, File: words.File, Of: words, Text: " "}
}

// listOf makes up a list.
func listOf(file *outline.File, parts ...*outline.Node) *outline.Node {
	return &outline.Node{Kind: outline.List, File: file, Parts: parts}
}

func spread(list *outline.Node) *outline.Node {
	return &outline.Node{Kind: outline.Spread, File: list.File, Of: list}
}

func spans(nodes []*outline.Node) (all []outline.Span) {
	for _, n := range nodes {
		all = append(all, n.Span)
	}
	return all
}

// isBare reports whether a node's span has no parentheses or cast beside it, so that it can be replaced
// by several arguments.
func isBare(n *outline.Node) bool {
	before, after := strings.TrimRight(n.File.Text[:n.Start], " \t\r\n"), strings.TrimLeft(n.File.Text[n.End:], " \t\r\n")
	return (strings.HasPrefix(after, ",") || strings.HasPrefix(after, ")") || strings.HasPrefix(after, "]")) &&
		!strings.HasSuffix(before, "((") && !strings.HasSuffix(before, " (")
}

// isInlineScript reports whether a list is written at the call as a shell, -c and the line.
func (s *site) isInlineScript(words []*outline.Node) bool {
	return len(words) == 3 && words[0].Kind == outline.Literal && words[1].Kind == outline.Literal && words[1].Text == "-c" && words[2] == s.line
}

// escapeLiteral spells text for between two quotes in JavaScript and Python.
func escapeLiteral(text string, quote rune) string {
	var out strings.Builder
	for _, c := range text {
		switch {
		case c == quote || c == '\\':
			out.WriteString(`\` + string(c))
		case c == '\n':
			out.WriteString(`\n`)
		case c == '\t':
			out.WriteString(`\t`)
		case c < ' ' || c == '\u2028' || c == '\u2029':
			fmt.Fprintf(&out, `\u%04x`, c)
		default:
			out.WriteRune(c)
		}
	}
	return out.String()
}
