package guard

import (
	"bytes"
	"fmt"
	"iter"
	"reflect"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"

	"github.com/mcp-shellguard/shellguard/internal/sandbox"
)

// A policyKey is a table header or a key, with where it stands.
type policyKey struct {
	path   []string
	offset int
	// items are the offsets of a list's items.
	items []int
}

// keysOf walks a valid TOML document, whose decoder keeps no positions.
func keysOf(text []byte) iter.Seq[policyKey] {
	return func(yield func(policyKey) bool) {
		var parser unstable.Parser
		parser.Reset(text)
		var table []string
		for parser.NextExpression() {
			node := parser.Expression()
			if node.Kind == unstable.KeyValue {
				if !walkKeyValue(table, node, yield) {
					return
				}
				continue
			}
			header := keyOf(nil, node)
			if table = header.path; !yield(header) {
				return
			}
		}
	}
}

func keyOf(parent []string, node *unstable.Node) policyKey {
	key := policyKey{path: slices.Clone(parent)}
	for parts := node.Key(); parts.Next(); {
		key.path, key.offset = append(key.path, string(parts.Node().Data)), int(parts.Node().Raw.Offset)
	}
	return key
}

func walkKeyValue(parent []string, node *unstable.Node, yield func(policyKey) bool) bool {
	key, value := keyOf(parent, node), node.Value()
	if value.Kind == unstable.Array {
		for items := value.Children(); items.Next(); {
			first := items.Node()
			if first.Kind == unstable.Array && first.Child() != nil {
				first = first.Child()
			}
			key.items = append(key.items, max(key.offset, int(first.Raw.Offset)))
		}
	}
	if !yield(key) {
		return false
	}
	if value.Kind == unstable.InlineTable {
		for members := value.Children(); members.Next(); {
			if members.Node().Kind == unstable.KeyValue && !walkKeyValue(key.path, members.Node(), yield) {
				return false
			}
		}
	}
	return true
}

// lineOf gives the line of a key or of an item of its list. For a key that is absent it gives the nearest table's.
func lineOf(text []byte, item int, path ...string) int {
	offset, longest := 0, 0
	for key := range keysOf(text) {
		shared := 0
		for shared < min(len(path), len(key.path)) && path[shared] == key.path[shared] {
			shared++
		}
		if shared > longest {
			offset, longest = key.offset, shared
			if shared == len(path) && item < len(key.items) {
				offset = key.items[item]
			}
		}
	}
	return lineAt(text, offset)
}

func lineAt(text []byte, offset int) int { return 1 + bytes.Count(text[:offset], []byte("\n")) }

// fieldAt finds the field that a key sets, with the keys that are known beside it. The field is nil for an unknown key.
func fieldAt(path []string) (field *reflect.StructField, name string, known []string) {
	holder, name := reflect.TypeFor[policyFile](), path[0]
	if name == "tools" && len(path) > 2 {
		holder, name = reflect.TypeFor[policyTool](), path[2]
	}
	if name == "params" && path[0] == "tools" && len(path) > 4 {
		holder, name = reflect.TypeFor[Param](), path[4]
	}
	for candidate := range holder.Fields() {
		key := candidate.Tag.Get("toml")
		if known = append(known, key); key == name {
			field = &candidate
		}
	}
	return field, name, known
}

// checkKey gives an unknown key, quoted. The decoder's own check would let "Network" pass for "network", and so let one
// setting be given twice.
func checkKey(path []string) (known []string, unknown string) {
	field, name, known := fieldAt(path)
	if field == nil {
		return known, quote(name)
	}
	return known, ""
}

var typeInWords = map[reflect.Type]string{
	reflect.TypeFor[int]():                   "a number",
	reflect.TypeFor[bool]():                  "true or false",
	reflect.TypeFor[string]():                "a string",
	reflect.TypeFor[[]string]():              `a list of strings, such as ["a", "b"]`,
	reflect.TypeFor[*[]string]():             `a list of strings, such as ["."]`,
	reflect.TypeFor[*int64]():                "a whole number",
	reflect.TypeFor[ParamType]():             `a string, such as "word"`,
	reflect.TypeFor[*[]any]():                `a list of arguments, such as ["log", "-n", "{count}"]`,
	reflect.TypeFor[examples]():              `a list of argument lists, such as [["log", "-n", "1"]], or of parameters, such as [{ count = 1 }]`,
	reflect.TypeFor[map[string]Param]():      `tables, such as count = { type = "integer" }`,
	reflect.TypeFor[map[string]any]():        "tables, such as [servers.NAME]",
	reflect.TypeFor[map[string]policyTool](): "tables, such as [tools.NAME]",
}

// explainDecodeError puts the decoder's message, which names Go types, into the policy's terms.
func explainDecodeError(text []byte, err *toml.DecodeError) string {
	message := strings.TrimPrefix(err.Error(), "toml: ")
	if key := err.Key(); len(key) > 0 && (strings.HasPrefix(message, "cannot decode") || strings.HasPrefix(message, "cannot store")) {
		if field, name, _ := fieldAt(key); field != nil {
			return name + " takes " + typeInWords[field.Type]
		}
	}
	// The decoder names a stray character by its first byte.
	if stray := characterAt(text, err); strings.Contains(message, "U+") && stray > unicode.MaxASCII && stray != utf8.RuneError {
		return fmt.Sprintf("unexpected character %#U; outside strings, use plain spaces and straight quotes", stray)
	}
	if strings.Contains(message, "U+000D") {
		message += "; end lines with LF or CRLF"
	}
	if strings.Contains(message, "escape") {
		message += `; write a pattern in single quotes, as '^\d+$'`
	}
	return sandbox.Printable(message)
}

func characterAt(text []byte, err *toml.DecodeError) rune {
	line, column := err.Position()
	lines := bytes.Split(text, []byte("\n"))
	if line > len(lines) || column > len(lines[line-1]) {
		return utf8.RuneError
	}
	character, _ := utf8.DecodeRune(lines[line-1][column-1:])
	return character
}
