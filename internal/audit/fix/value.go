package fix

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/mcp-shellguard/shellguard/internal/argv"
	"github.com/mcp-shellguard/shellguard/internal/audit/fix/outline"
	"github.com/mcp-shellguard/shellguard/internal/audit/source"
)

// valueType is what the source shows of a value's type. Where it shows nothing, the value is converted.
type valueType uint8

const (
	anyType valueType = iota
	textType
	numberType
)

// maxDefinitions bounds how many variables a question about a value is followed through.
const maxDefinitions = 8

// definition returns the expression that a name surely stands for, or the node itself.
func definition(n *outline.Node) *outline.Node {
	for range maxDefinitions {
		v := n.Variable()
		if v == nil || v.Owner != nil || len(v.Writes) != 1 || v.Writes[0].Op != outline.Set {
			break
		}
		n = v.Writes[0].Value
	}
	return n
}

// constant returns the text that a value always has, or "".
func (s *site) constant(n *outline.Node) string {
	if n = definition(n); n.Kind == outline.Literal || n.Kind == outline.Scalar {
		return n.Text
	}
	if v := n.Variable(); v != nil && len(v.Writes) == 0 {
		if given := s.arguments(v); len(given) == 1 && given[0].Kind == outline.Literal {
			return given[0].Text
		}
	}
	return ""
}

var numberVerb = regexp.MustCompile(`^:?[-+0]?(\.\d+)?[dfgxt]$`)

func isNumberVerb(slot *outline.Node) bool { return slot != nil && numberVerb.MatchString(slot.Text) }

func isTypeScript(f *outline.File) bool { return listed(".ts .tsx .mts .cts", filepath.Ext(f.Path)) }

const (
	textFunctions = "String str trim strip toLowerCase toUpperCase lower upper toString toFixed encodeURIComponent " +
		"Sprint Sprintf Itoa TrimSpace ToLower ToUpper GetString RequireString"
	pathFunctions   = "path.join path.resolve os.path.join os.path.abspath os.path.realpath path/filepath.Join path/filepath.Clean path/filepath.Abs"
	numberFunctions = "Number parseInt parseFloat int float len"
)

func typeOf(n *outline.Node) valueType {
	if v := n.Variable(); v != nil && v.Type != "" {
		return namedType(v.Type)
	}
	switch n = definition(n); {
	case n.Type != "":
		return namedType(n.Type)
	case strings.Contains(n.Source(), "?.") && n.Kind != outline.Concat:
		return anyType
	}
	switch n.Kind {
	case outline.Literal, outline.Join, outline.Replace, outline.Quoted, outline.Word:
		return textType
	case outline.Concat:
		if slices.ContainsFunc(n.Parts, isKind(outline.Literal)) {
			return textType
		}
	case outline.Scalar:
		return numberType
	case outline.Call:
		if listed(textFunctions, n.Of.Text) || listed(pathFunctions, n.Of.Origin()) {
			return textType
		} else if listed(numberFunctions, n.Of.Text) || strings.HasPrefix(n.Of.Path(), "Math.") {
			return numberType
		}
	case outline.Name, outline.Member:
		// The compiler takes a schema's word only for what a handler's parameter list unpacks.
		v, fn := n.Variable(), n.File.FuncAt(n.Start)
		if v != nil && v.Type != "" {
			return namedType(v.Type)
		}
		found := declaredType(n, false)
		if found == numberType || (v == nil || len(v.Writes) == 0) && (!isTypeScript(n.File) || v != nil && fn != nil && v.Scope.Holds(fn.Span) && v.Scope.Len() < len(n.File.Text)) {
			return found
		}
	}
	return anyType
}

var annotatedType = regexp.MustCompile(`^(?:typing\.)?Annotated\[\s*(\w+)\s*,`)

func namedType(name string) valueType {
	if match := annotatedType.FindStringSubmatch(name); match != nil {
		name = match[1]
	}
	switch {
	case listed("string str", name):
		return textType
	case listed("number integer int float int64 float64 uint", name):
		return numberType
	}
	return anyType
}

var (
	schemaType     = regexp.MustCompile(`^z\s*\.(?:coerce\.)?(\w+)\(`)
	schemaLoosened = regexp.MustCompile(`\.(optional|nullable|nullish|transform|pipe|or|array)\(`)
)

// schemas returns the zod and JSON schemas of a property: those of the tool around an offset, or else the file's.
func schemas(file *outline.File, name string, offset int) (found []*outline.Node) {
	isSchema := func(n *outline.Node) bool {
		return n.Kind == outline.Field && (schemaType.MatchString(n.Of.Source()) || n.Of.Kind == outline.Object && field(n.Of.Parts, "type") != nil)
	}
	tool := file.Registration(offset, func(call outline.Span) bool {
		return slices.ContainsFunc(file.Named(name), func(n *outline.Node) bool { return call.Holds(n.Span) && isSchema(n) })
	})
	for _, n := range file.Named(name) {
		if (tool.Len() == 0 || tool.Holds(n.Span)) && isSchema(n) {
			found = append(found, n.Of)
		}
	}
	return found
}

// declaredType is the type on which all of a file's declarations of a property's name agree.
func declaredType(n *outline.Node, orMissing bool) valueType {
	var types []valueType
	name := regexp.QuoteMeta(n.Text)
	switch n.File.Language {
	case source.JavaScript:
		for _, schema := range schemas(n.File, n.Text, n.Start) {
			if match := schemaType.FindStringSubmatch(schema.Source()); match == nil {
				// Nothing holds a caller to a JSON schema, but it says what harmless input is.
				if found := namedType(field(schema.Parts, "type").Of.Text); orMissing || found == numberType {
					types = append(types, found)
				}
			} else if orMissing || match[1] == "number" || !schemaLoosened.MatchString(schema.Source()) {
				types = append(types, namedType(strings.Replace(match[1], "enum", "string", 1)))
			} else {
				return anyType
			}
		}
		for _, match := range n.File.Search(`\b` + name + `(\??): *(string|number|boolean|unknown)\b( *[|\[])?`) {
			if match[3] != "" || match[1] != "" && match[2] == "string" && !orMissing {
				return anyType
			}
			types = append(types, namedType(match[2]))
		}
	case source.Go:
		for _, match := range n.File.Search(`(?m)(?:^|[{;])\s*(?:\w+, )*` + name + `(?:, \w+)* +([\w.*\[\]]+)`) {
			types = append(types, namedType(match[1]))
		}
	}
	if len(slices.Compact(types)) != 1 {
		return anyType
	}
	return types[0]
}

// isTextOrNumber reports whether a value that is given at all reads the same with and without a literal's quotes.
func isTextOrNumber(n *outline.Node) bool {
	if v := n.Variable(); v != nil && listed("str|None Optional[str] string|undefined", strings.ReplaceAll(v.Type, " ", "")) {
		return true
	}
	return n.File.Language == source.Go || typeOf(n) != anyType || n.Path() != "" && declaredType(n, true) != anyType
}

var notEmptySchema = regexp.MustCompile(`\.min\([1-9]|\.(nonempty|url|uuid|email)\(|min_length=[1-9]`)

// neverEmpty reports whether the source shows that a value is not the empty string.
func neverEmpty(n *outline.Node) bool {
	if isTested(n) || typeOf(n) == numberType {
		return true
	}
	if v := n.Variable(); v != nil && notEmptySchema.MatchString(v.Type) {
		return true
	}
	switch n = definition(n); n.Kind {
	case outline.Literal:
		return n.Text != ""
	case outline.Concat:
		return slices.ContainsFunc(n.Parts, func(part *outline.Node) bool { return part.Kind == outline.Literal && part.Text != "" })
	case outline.Choice:
		last := n.Parts[len(n.Parts)-1]
		return last.Kind == outline.Literal && last.Text != "" && n.Text == "or" && !strings.Contains(n.Source(), "??")
	case outline.Call:
		return listed(pathFunctions, n.Of.Origin())
	}
	described := schemas(n.File, n.Text, n.Start)
	return n.Path() != "" && len(described) > 0 && !slices.ContainsFunc(described, func(schema *outline.Node) bool { return !notEmptySchema.MatchString(schema.Source()) })
}

var (
	allOf = regexp.MustCompile(`&&| and `)
	anyOf = regexp.MustCompile(`\|\|| or `)
)

// isTested reports whether a value is used only where an if statement found it not to be empty.
func isTested(n *outline.Node) bool {
	name, fn := n.Source(), n.File.FuncAt(n.Start)
	says := func(condition string, split *regexp.Regexp, forms ...string) bool {
		return slices.ContainsFunc(split.Split(condition, -1), func(part string) bool { return slices.Contains(forms, strings.TrimSpace(part)) })
	}
	return slices.ContainsFunc(n.File.Tests, func(t outline.Test) bool {
		condition := n.File.Text[t.Condition.Start:t.Condition.End]
		if t.Then.Holds(n.Span) {
			return !anyOf.MatchString(condition) && says(condition, allOf, name, name+` != ""`)
		}
		return t.Leaves && fn != nil && fn.Holds(t.Then) && t.Then.End <= n.Start && !allOf.MatchString(condition) &&
			says(condition, anyOf, "!"+name, "not "+name, name+` == ""`)
	})
}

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

var (
	backslashEscape = regexp.MustCompile("^\\\\([\"$`\\\\']|\\$[&1]|\\\\\\\\1)$|^'(\\\\'|\"'\")'$")
	escapedOnly     = regexp.MustCompile("^[][()|\"$`\\\\'!]+$")
	escaperName     = regexp.MustCompile(`(?i)escap|quot[ei]|shell|saniti[sz]e(input|arg\w*|string)?$|^(esc|q|sq|shq)$`)
)

// withoutEscapes returns a value without the escaping for quotes that was tried on it.
func withoutEscapes(n *outline.Node) *outline.Node {
	for n.Kind == outline.Word || n.Kind == outline.Replace && backslashEscape.MatchString(n.Text) {
		if n.Kind == outline.Replace {
			found := n.Parts[0].Text
			if n.Parts[0].Kind == outline.Pattern {
				found = found[1:strings.LastIndexByte(found, '/')]
			}
			if !escapedOnly.MatchString(found) {
				break
			}
		}
		n = n.Of
	}
	return n
}

// prepared says why a value can't be taken for plain text, if it was escaped or given syntax on its way.
// core is the value without the escaping that the edit removes.
func (s *site) prepared(v *value, core *outline.Node) error {
	suspect := func(n *outline.Node) bool {
		switch n.Kind {
		case outline.Concat:
			return slices.ContainsFunc(n.Parts, func(part *outline.Node) bool {
				return part.Kind == outline.Literal && strings.ContainsAny(part.Text, syntaxIn[v.quoting])
			})
		case outline.Join:
			return strings.ContainsAny(n.Text, syntaxIn[v.quoting])
		case outline.Quoted:
			return v.quoting != singleQuoted && (n != core || core == v.node)
		case outline.Call:
			fn := s.callee(n)
			return escaperName.MatchString(n.Of.Text) && !strings.HasPrefix(n.Of.Origin(), "urllib.") && (fn == nil || isHelper(fn))
		}
		return escapes(n)
	}
	seen := map[*outline.Node]bool{}
	var found *outline.Node
	var visit func(n *outline.Node)
	visit = func(n *outline.Node) {
		if n == nil || seen[n] || found != nil {
			return
		}
		if seen[n] = true; suspect(n) {
			found = n
		}
		next := s.sources(n)
		switch {
		case n.Kind == outline.Call && n.Of.Kind == outline.Member && len(n.Parts) == 0:
			next = append(next, n.Of.Of)
		case n.Kind == outline.Concat:
			next = n.Parts
		case n.Kind == outline.Slot || n.Kind == outline.Replace:
			next = []*outline.Node{n.Of}
		}
		for _, from := range next {
			visit(from)
		}
	}
	visit(core)
	for _, step := range v.passed {
		file := s.open(step.path).outline
		if file == nil {
			return errUnread
		}
		appended := file.AppendedAt(step.offset)
		for _, n := range file.Builders {
			if (n.Has(step.offset) || n == appended) && found == nil && (file != core.File || !n.Holds(core.Span)) && !s.built[n] && suspect(n) {
				found = n
			}
		}
	}
	if found != nil {
		return fmt.Errorf("%s was prepared for the shell by %s, which an edit might undo or repeat", quoteCode(v.node), quoteCode(found))
	}
	return nil
}
