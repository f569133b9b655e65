package fix

import (
	"regexp"
	"slices"
	"strings"

	"github.com/mcp-shellguard/shellguard/internal/audit/fix/outline"
	"github.com/mcp-shellguard/shellguard/internal/audit/source"
)

// intent is what the source says of the parameters in a value, and so what harmless input is.
type intent struct {
	// described is the source of their schemas, annotations and lines in docstrings.
	described string
	// defaults holds what they are when left out, and shown the examples in their descriptions.
	defaults, shown []string
}

func (i *intent) examples() []string { return slices.Concat(i.defaults, i.shown) }

func (i *intent) mentionsHome() bool {
	return strings.Contains(i.described, "~/") || slices.ContainsFunc(i.examples(), func(text string) bool { return strings.HasPrefix(text, "~") })
}

// quoted matches a string literal, or an example in quotes inside one.
const quoted = `(?:"[^"\n]*"|'[^'\n]*'|` + "`[^`\n]*`)"

var (
	quotedText    = lazily(quoted)
	schemaDefault = lazily(`(?:\b[dD]efault(?:String)?["']?\s*[(:=]|\bField\(|(?m:^\s+\w+: [^=\n]*=))\s*(` + quoted + `)`)
	schemaChoices = lazily(`(?:\b[eE]num|\bexamples)["']?\s*[(:=]\s*(?:\[(?:\]string\{)?)?((?:\s*` + quoted + `,?)+)`)
	examplesGiven = lazily(`(?i)(?:\be\.?g\.?|such as|\blike|examples?)[,:]?\s*(?:(--?\w+)|((?:` + quoted + `(?:,? or |, ?)?)+))`)
)

func unquoteAll(list string) (texts []string) {
	for _, literal := range quotedText().FindAllString(list, -1) {
		texts = append(texts, literal[1:len(literal)-1])
	}
	return texts
}

// intentOf reads the functions that a value passes, and its schema, wherever that is.
func (s *site) intentOf(v *value) *intent {
	if v.intent != nil {
		return v.intent
	}
	v.intent = &intent{}
	var passed []*outline.Func
	for _, at := range append(slices.Clone(v.passed), place{v.node.File.Path, v.node.Start}) {
		if file := s.open(at.path).outline; file != nil && file.FuncAt(at.offset) != nil && !slices.Contains(passed, file.FuncAt(at.offset)) {
			passed = append(passed, file.FuncAt(at.offset))
		}
	}
	for _, name := range v.names() {
		described := s.schemasOf(v, name)
		for _, fn := range passed {
			v.intent.defaults = append(v.intent.defaults, defaultsIn(fn, name)...)
			described = append(described, annotations(fn, name)...)
		}
		v.intent.described += strings.Join(append(described, ""), "\n")
	}
	described := strings.ReplaceAll(v.intent.described, `\"`, "`")
	for _, match := range schemaDefault().FindAllStringSubmatch(v.intent.described, -1) {
		v.intent.defaults = append(v.intent.defaults, unquoteAll(match[1])...)
	}
	for _, match := range schemaChoices().FindAllStringSubmatch(described, -1) {
		v.intent.shown = append(v.intent.shown, unquoteAll(match[1])...)
	}
	for _, match := range examplesGiven().FindAllStringSubmatch(described, -1) {
		v.intent.shown = append(append(v.intent.shown, match[1]), unquoteAll(match[2])...)
	}
	return v.intent
}

// defaultsIn returns the literals that stand in for a name in a function: in its parameters, after "or", or in a lookup.
func defaultsIn(fn *outline.Func, name string) (defaults []string) {
	for _, v := range fn.File.Declarations(name) {
		if v.Default != nil && fn.Has(v.At) && definition(v.Default).Kind == outline.Literal {
			defaults = append(defaults, definition(v.Default).Text)
		}
	}
	for _, n := range fn.File.Fallbacks {
		if last := definition(n.Parts[len(n.Parts)-1]); fn.Holds(n.Span) && last.Kind == outline.Literal && nameOf(n) == name {
			defaults = append(defaults, last.Text)
		}
	}
	return defaults
}

// schemasOf finds a parameter's schemas by its name: at the tools that receive it, or else in the files of its
// flows, or else in any.
func (s *site) schemasOf(v *value, name string) (found []string) {
	for _, at := range v.received {
		file := s.open(at.path).outline
		if file == nil {
			continue
		}
		if own := file.Lookup(name, at.offset); file.Language == source.Python && own != nil && own.Owner != nil {
			return nil // its function says all
		}
		found = append(found, schemasIn(file, name, at.offset)...)
	}
	search := func(files []*outline.File) {
		for _, file := range files {
			found = append(found, schemasIn(file, name, -1)...)
		}
	}
	if len(found) == 0 {
		search(s.files)
	}
	if len(found) == 0 && slices.ContainsFunc(v.params, func(param string) bool { return lastName().FindString(param) == name }) {
		search(s.filesWith(v.node.File, name))
	}
	return found
}

// schemasIn returns the source that declares a name: for the tool around an offset, or else anywhere in the file.
func schemasIn(file *outline.File, name string, offset int) (found []string) {
	for _, schema := range schemas(file, name, offset) {
		found = append(found, schema.Source())
	}
	spelled := regexp.QuoteMeta(name)
	if field := map[source.Language]string{
		source.Python: `(?m)^[ \t]+` + spelled + `: *[\w\[][^=\n]*(= *(Field\(([^()]|\([^()]*\))*\)|` + quoted + `$)|Field\(.*)`,
		source.Go:     "(?m)^\\s*(?:" + spelled + " +\\S+ +`|.*`.*json:\"" + spelled + "[,\"]).*$",
	}[file.Language]; field != "" {
		for _, match := range file.Search(field) {
			found = append(found, match[0])
		}
	}
	for _, call := range file.Nodes {
		if call.Kind == outline.Call && strings.HasPrefix(call.Of.Text, "With") && len(call.Parts) > 1 && call.Parts[0].Kind == outline.Literal && call.Parts[0].Text == name {
			found = append(found, call.Source())
		}
	}
	return found
}

// annotations returns what a Python function says of a parameter.
func annotations(fn *outline.Func, name string) (found []string) {
	for _, v := range fn.Params {
		if v.Name != name || fn.File.Language != source.Python {
			continue
		}
		found = append(mentionsIn(fn.Doc, name), v.Type)
		if v.Default != nil && v.Default.Kind == outline.Call {
			found = append(found, v.Default.Source())
		}
	}
	return found
}

// mentionsIn returns the lines of a docstring that begin with a name, with those indented below them, or else all
// that mention it.
func mentionsIn(doc, name string) (found []string) {
	entry := regexp.MustCompile(`^\s*(:param |[-*] )?` + regexp.QuoteMeta(name) + `\b *[(:-]`)
	var mentions []string
	depth := -1
	for line := range strings.Lines(doc) {
		indent := len(line) - len(strings.TrimLeft(line, " \t"))
		switch {
		case entry.MatchString(line):
			found, depth = append(found, strings.TrimSpace(line)), indent
		case depth >= 0 && indent > depth:
			found[len(found)-1] += " " + strings.TrimSpace(line)
		default:
			if depth = -1; slices.Contains(identifier().FindAllString(line, -1), name) {
				mentions = append(mentions, line)
			}
		}
	}
	if found == nil {
		return mentions
	}
	return found
}
