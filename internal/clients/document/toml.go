package document

import (
	"errors"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"
)

func parseTOML(text string) (*Value, error) {
	// The parser below checks only syntax, and not that each key is set once.
	if err := toml.Unmarshal([]byte(text), new(map[string]any)); err != nil {
		failure := &SyntaxError{1, "not valid TOML: " + strings.TrimPrefix(err.Error(), "toml: ")}
		if located, ok := errors.AsType[*toml.DecodeError](err); ok {
			failure.Line, _ = located.Position()
		}
		return nil, failure
	}
	var parser unstable.Parser
	parser.Reset([]byte(text))
	root := &Value{Kind: Table}
	section := root
	for parser.NextExpression() {
		expression := parser.Expression()
		if expression.Kind == unstable.KeyValue {
			member := addTOMLMember(text, section, expression)
			member.ownLine, section.End = true, member.End
			continue
		}
		section = memberAt(root, expression.Key())
		section.Start = strings.LastIndexByte(text[:section.keyStart], '[')
		section.End = section.keyEnd + strings.IndexByte(text[section.keyEnd:], ']') + 1
		if expression.Kind == unstable.ArrayTable {
			element := &Value{Kind: Table, Start: section.Start - 1, End: section.End + 1}
			section.Kind, section.Items = List, append(section.Items, element)
			section = element
		}
	}
	return root, parser.Error()
}

// memberAt finds or makes what a dotted key names.
func memberAt(v *Value, key unstable.Iterator) *Value {
	for start := -1; key.Next(); {
		part := key.Node()
		if v.Kind == List {
			v = v.Items[len(v.Items)-1]
		}
		member := v.Get(string(part.Data))
		if member == nil {
			member = &Value{Kind: Table, Key: string(part.Data)}
			v.Items = append(v.Items, member)
		}
		if start < 0 {
			start = int(part.Raw.Offset)
		}
		v = member
		v.keyStart, v.lastKeyStart, v.keyEnd = start, int(part.Raw.Offset), int(part.Raw.Offset+part.Raw.Length)
	}
	return v
}

func addTOMLMember(text string, table *Value, pair *unstable.Node) *Value {
	member := memberAt(table, pair.Key())
	fillTOML(text, member, pair.Value(), member.keyEnd)
	return member
}

// fillTOML takes the value that comes next after an offset. The parser doesn't say where a list or a table ends.
func fillTOML(text string, v *Value, from *unstable.Node, after int) {
	v.Start = nextToken(text, after)
	if from.Kind != unstable.Array && from.Kind != unstable.InlineTable {
		v.Kind, v.Text, v.End = Scalar, string(from.Data), v.Start+int(from.Raw.Length)
		if from.Kind == unstable.String {
			v.Kind = String
		}
		return
	}
	v.Kind, after = Table, v.Start+1
	if from.Kind == unstable.Array {
		v.Kind = List
	}
	for children := from.Children(); children.Next(); {
		if v.Kind == Table {
			after = addTOMLMember(text, v, children.Node()).End
			continue
		}
		element := &Value{}
		fillTOML(text, element, children.Node(), after)
		v.Items, after = append(v.Items, element), element.End
	}
	v.End = nextToken(text, after) + 1
}

// nextToken skips white space, comments, commas and equals signs.
func nextToken(text string, offset int) int {
	for {
		rest := strings.TrimLeft(text[offset:], " \t\r\n,=")
		if offset = len(text) - len(rest); rest[0] != '#' {
			return offset
		}
		offset += strings.IndexByte(rest, '\n')
	}
}
