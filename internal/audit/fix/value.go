package fix

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"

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

var numberVerb = lazily(`^:?[-+0]?(\.\d+)?[dfgxt]$`)

func isNumberVerb(slot *outline.Node) bool { return slot != nil && numberVerb().MatchString(slot.Text) }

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
		if n.HasLiteral() {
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

var annotatedType = lazily(`^(?:typing\.)?Annotated\[\s*(\w+)\s*,`)

func namedType(name string) valueType {
	if match := annotatedType().FindStringSubmatch(name); match != nil {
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
	schemaType     = lazily(`^z\s*\.(?:coerce\.)?(\w+)\(`)
	schemaLoosened = lazily(`\.(optional|nullable|nullish|transform|pipe|or|array)\(`)
)

// schemas returns the zod and JSON schemas of a property: those of the tool around an offset, or else the file's.
func schemas(file *outline.File, name string, offset int) (found []*outline.Node) {
	isSchema := func(n *outline.Node) bool {
		return n.Kind == outline.Field && (schemaType().MatchString(n.Of.Source()) || n.Of.Kind == outline.Object && field(n.Of.Parts, "type") != nil && field(n.Of.Parts, "type").Of.Kind != outline.Object)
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
			if match := schemaType().FindStringSubmatch(schema.Source()); match == nil {
				// Nothing holds a caller to a JSON schema, but it says what harmless input is.
				if found := namedType(field(schema.Parts, "type").Of.Text); orMissing || found == numberType {
					types = append(types, found)
				}
			} else if orMissing || match[1] == "number" || !schemaLoosened().MatchString(schema.Source()) {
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

var notEmptySchema = lazily(`\.min\([1-9]|\.(nonempty|url|uuid|email)\(|min_length=[1-9]`)

// neverEmpty reports whether the source shows that a value is not the empty string.
func neverEmpty(n *outline.Node) bool {
	if isTested(n) || typeOf(n) == numberType {
		return true
	}
	if v := n.Variable(); v != nil && notEmptySchema().MatchString(v.Type) {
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
	return n.Path() != "" && len(described) > 0 && !slices.ContainsFunc(described, func(schema *outline.Node) bool { return !notEmptySchema().MatchString(schema.Source()) })
}

// hasFallback reports whether a constant stands in where a value is missing.
func hasFallback(n *outline.Node) bool {
	n = definition(n)
	return n.Kind == outline.Choice && n.Text == "or" && slices.Contains([]outline.Kind{outline.Literal, outline.Scalar}, n.Parts[len(n.Parts)-1].Kind)
}

var (
	allOf = lazily(`&&| and `)
	anyOf = lazily(`\|\|| or `)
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
			return !anyOf().MatchString(condition) && says(condition, allOf(), name, name+` != ""`)
		}
		return t.Leaves && fn != nil && fn.Holds(t.Then) && t.Then.End <= n.Start && !allOf().MatchString(condition) &&
			says(condition, anyOf(), "!"+name, "not "+name, name+` == ""`)
	})
}
