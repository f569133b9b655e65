package guard

import (
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/mcp-shellguard/shellguard/internal/sandbox"
)

// A template is an entry's Argv, Params and StdinFrom made ready.
type template struct {
	groups []group
	// stdin is nil where no parameter is fed to the command.
	stdin argument
	// params are in the order of their first use.
	params []*parameter
}

// A group is arguments that are there together or not at all: a nested list, or a single argument.
type group struct {
	arguments []argument
	params    []*parameter
	// list is the parameter, if any, for each of whose items the arguments from repeatFrom on are given again.
	list       *parameter
	repeatFrom int
}

type argument []piece

// A piece is literal text or, where param is set, a placeholder.
type piece struct {
	literal string
	param   *parameter
}

// values holds what each parameter is spelled as. One with no text is left out.
type values map[*parameter][]string

// templateName is what MCP allows for a tool.
var templateName = regexp.MustCompile(`^[\w.-]+$`)

func newTemplate(entry Entry) (*template, *fieldError) {
	switch {
	case entry.Argv == nil && len(entry.Params) > 0:
		return nil, &fieldError{key: "params", err: errors.New("params need argv, which says where each goes")}
	case entry.Argv == nil && entry.StdinFrom != "":
		return nil, &fieldError{key: "stdin", err: errors.New("feeding a parameter to stdin needs argv, which may be []")}
	case entry.Argv == nil:
		return nil, nil
	case len(entry.ArgsPatterns) > 0:
		return nil, &fieldError{key: "args_patterns", err: errors.New("an entry has argv or args_patterns, not both")}
	case entry.Stdin && entry.StdinFrom != "":
		return nil, &fieldError{key: "stdin", err: errors.New("stdin comes from the call or from a parameter, not both")}
	case entry.Stdin && entry.Params["stdin"].Type != "":
		return nil, paramError("stdin", "", errors.New("with stdin = true, that is the name of the call's input"))
	case !templateName.MatchString(entry.ToolName):
		return nil, &fieldError{err: errors.New("a template's name is that of an MCP tool: letters, digits, dots, dashes and underscores")}
	}
	b := templateBuilder{declared: map[string]*parameter{}}
	names := slices.Sorted(maps.Keys(entry.Params))
	for _, name := range names {
		p, key, err := newParameter(name, entry.Params[name])
		if err != nil {
			return nil, paramError(name, key, err)
		}
		b.declared[name] = p
	}
	for i, item := range entry.Argv {
		if err := b.addGroup(item); err != nil {
			return nil, &fieldError{key: "argv", item: i, err: fmt.Errorf("argv: %w", err)}
		}
	}
	if err := b.addStdin(entry.StdinFrom); err != nil {
		return nil, &fieldError{key: "stdin", err: fmt.Errorf("stdin: %w", err)}
	}
	for _, name := range names {
		if b.declared[name].uses == 0 {
			return nil, paramError(name, "", fmt.Errorf("it is never used; put {%s} in argv", name))
		}
	}
	return &b.template, nil
}

func paramError(name, key string, err error) *fieldError {
	return &fieldError{key: "params", below: []string{name, key}, err: fmt.Errorf("parameter %s: %w", quote(name), err)}
}

type templateBuilder struct {
	template
	declared map[string]*parameter
}

func (b *templateBuilder) addGroup(item any) error {
	sources, nested := itemsOf(item)
	if !nested {
		sources = []any{item}
	}
	var g group
	for i, source := range sources {
		text, ok := source.(string)
		if !ok {
			return fmt.Errorf("an item is a string or a list of strings, not %s", describeValue(source))
		}
		arg, err := b.parse(text)
		if err != nil {
			return err
		}
		// ["--", "{paths}"] ends the options once, while ["-e", "{patterns}"] gives -e each time.
		if g.list == nil && (text == "--" || text == "--end-of-options") {
			g.repeatFrom = i + 1
		}
		g.arguments = append(g.arguments, arg)
		for _, p := range arg.params() {
			switch {
			case p.Type == Boolean && len(arg) > 1:
				return fmt.Errorf("{%s} stands for a flag, so it must be a whole argument, not part of %s", p.name, quote(text))
			case slices.Contains(g.params, p):
				continue
			case p.List && g.list != nil:
				return fmt.Errorf("{%s} and {%s} are both lists, so they cannot share an argument or a nested list", g.list.name, p.name)
			case p.List:
				g.list = p
			}
			g.params = append(g.params, p)
		}
	}
	b.groups = append(b.groups, g)
	return nil
}

func (b *templateBuilder) addStdin(source string) (err error) {
	if source == "" {
		return nil
	}
	if b.stdin, err = b.parse(source); err != nil {
		return err
	}
	if len(b.stdin.params()) == 0 {
		return fmt.Errorf(`%s names no parameter; write "{NAME}", or true for a call's own input`, quote(source))
	}
	for _, p := range b.stdin.params() {
		if p.List {
			return fmt.Errorf("{%s} is a list, and only one value can be fed to a command", p.name)
		}
	}
	return nil
}

var braces = regexp.MustCompile(`\{\{|\}\}|\{[\w-]+\}|[{}]|[^{}]+`)

func (b *templateBuilder) parse(source string) (argument, error) {
	if strings.ContainsRune(source, 0) {
		return nil, errors.New("an argument cannot hold a NUL byte")
	}
	arg := argument{}
	for _, token := range braces.FindAllString(source, -1) {
		switch {
		case token == "{" || token == "}":
			return nil, fmt.Errorf("%s has a %s that belongs to no {NAME}; write a literal one as %[2]s%[2]s", quote(source), token)
		case token == "{{" || token == "}}":
			arg = append(arg, piece{literal: token[:1]})
		case token[0] != '{':
			arg = append(arg, piece{literal: token})
		default:
			p := b.declared[token[1:len(token)-1]]
			if p == nil {
				return nil, fmt.Errorf("%s is not among the params; declare it, or write {%[1]s} for literal braces", token)
			}
			if p.uses++; p.uses == 1 {
				b.params = append(b.params, p)
			}
			arg = append(arg, piece{param: p})
		}
	}
	return arg, nil
}

func (a argument) params() (params []*parameter) {
	for _, part := range a {
		if part.param != nil {
			params = append(params, part.param)
		}
	}
	return params
}

// A paramDenial says what is wrong with a call's parameter.
type paramDenial struct{ name, reason string }

// bind checks a call's parameters, and fills in the defaults.
func (t *template) bind(given map[string]any, within *scope) (values, *paramDenial) {
	var names []string
	for _, p := range t.params {
		names = append(names, p.name)
	}
	for _, name := range slices.Sorted(maps.Keys(given)) {
		if len(names) == 0 {
			return nil, &paramDenial{name, "is unknown; this tool has no parameters"}
		}
		if !slices.Contains(names, name) {
			return nil, &paramDenial{name, "is unknown; the parameters are " + strings.Join(names, ", ")}
		}
	}
	bound := values{}
	for _, p := range t.params {
		// Models write null for what they mean to leave out.
		value := given[p.name]
		if value == nil {
			value = p.Default
		}
		var err error
		switch {
		case value != nil:
			bound[p], err = p.spell(value, within)
		case p.Required() && p.List:
			err = errors.New("is missing; give a list, of which each item is " + p.expects())
		case p.Required():
			err = errors.New("is missing; give " + p.expects())
		}
		if err != nil {
			return nil, &paramDenial{p.name, err.Error()}
		}
	}
	return bound, nil
}

func (v values) hasAll(params []*parameter) bool {
	return !slices.ContainsFunc(params, func(p *parameter) bool { return len(v[p]) == 0 })
}

func (t *template) render(bound values) []string {
	args := []string{}
	for _, g := range t.groups {
		if !bound.hasAll(g.params) {
			continue
		}
		for item := range max(1, len(bound[g.list])) {
			for _, arg := range g.argumentsFor(item) {
				args = append(args, arg.render(bound, item))
			}
		}
	}
	return args
}

func (g *group) omittable() bool { return slices.ContainsFunc(g.params, (*parameter).omittable) }

// argumentsFor gives the arguments that go with one item of the group's list.
func (g *group) argumentsFor(item int) []argument {
	if item > 0 {
		return g.arguments[g.repeatFrom:]
	}
	return g.arguments
}

func (a argument) render(bound values, item int) string {
	var text strings.Builder
	for _, part := range a {
		switch {
		case part.param == nil:
			text.WriteString(part.literal)
		case part.param.List:
			text.WriteString(bound[part.param][item])
		default:
			text.WriteString(bound[part.param][0])
		}
	}
	return text.String()
}

// renderStdin gives nil where nothing is fed to the command.
func (t *template) renderStdin(bound values) *string {
	if t.stdin == nil || !bound.hasAll(t.stdin.params()) {
		return nil
	}
	return new(t.stdin.render(bound, 0))
}

// usage spells the template as a manual would: git log -n {count} [--stat] [{paths}...].
func (t *template) usage(executable string) string {
	words := []string{filepath.Base(executable)}
	for _, g := range t.groups {
		var args []string
		for _, arg := range g.arguments {
			args = append(args, arg.usage())
		}
		text := strings.Join(args, " ")
		if g.list != nil {
			text += "..."
		}
		if g.omittable() {
			text = "[" + text + "]"
		}
		words = append(words, text)
	}
	return sandbox.Printable(strings.Join(words, " "))
}

func (a argument) usage() string {
	var text string
	for _, part := range a {
		switch {
		case part.param == nil:
			text += part.literal
		case part.param.Type == Boolean:
			text += part.param.Flag
		default:
			text += "{" + part.param.name + "}"
		}
	}
	if text == "" || strings.ContainsFunc(text, breaksWord) {
		return quote(text)
	}
	return text
}
