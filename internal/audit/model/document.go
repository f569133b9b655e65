package model

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"
)

// document is a TOML file that knows the line of each of its values, and the first fault that a reader found.
type document struct {
	lines map[string]int
	fault error
}

// node is a value in a document. One that is missing is nil, and has the line of its table.
type node struct {
	document   *document
	name, path string
	value      any
	line       int
}

func parseDocument(text string) (node, error) {
	var top map[string]any
	if err := toml.Unmarshal([]byte(text), &top); err != nil {
		line := 1
		if syntaxErr, ok := errors.AsType[*toml.DecodeError](err); ok {
			line, _ = syntaxErr.Position()
		}
		message := strings.TrimPrefix(err.Error(), "toml: ")
		if strings.Contains(message, "escape") {
			message += "; write a pattern in single quotes"
		}
		return node{}, fmt.Errorf("line %d: %s", line, message)
	}
	return node{document: &document{lines: linesOf(text)}, value: top, line: 1}, nil
}

func below(path, name string) string { return path + "\x00" + name }

// linesOf gives the line of each key and item of a well-formed file, by path.
func linesOf(text string) map[string]int {
	lines, repeats := map[string]int{}, map[string]int{}
	var parser unstable.Parser
	parser.Reset([]byte(text))
	line, offset := 1, 0
	note := func(path string, n *unstable.Node) {
		if at := int(n.Raw.Offset); at > offset {
			line, offset = line+strings.Count(text[offset:at], "\n"), at
		}
		lines[path] = cmp.Or(lines[path], line)
	}
	keyOf := func(path string, n *unstable.Node) string {
		for keys := n.Key(); keys.Next(); {
			path = below(path, string(keys.Node().Data))
			note(path, keys.Node())
		}
		return path
	}
	var visit func(path string, n *unstable.Node)
	visit = func(path string, n *unstable.Node) {
		if n.Kind == unstable.KeyValue {
			path, n = keyOf(path, n), n.Value()
		}
		note(path, n)
		for i, children := 0, n.Children(); children.Next(); i++ {
			if n.Kind == unstable.Array {
				visit(below(path, strconv.Itoa(i)), children.Node())
			} else {
				visit(path, children.Node())
			}
		}
	}
	for table := ""; parser.NextExpression(); {
		switch n := parser.Expression(); n.Kind {
		case unstable.Table:
			table = keyOf("", n)
		case unstable.ArrayTable:
			list := keyOf("", n)
			table = below(list, strconv.Itoa(repeats[list]))
			lines[table] = line
			repeats[list]++
		default:
			visit(table, n)
		}
	}
	return lines
}

func (n node) fail(format string, args ...any) { n.failOn(fmt.Errorf(format, args...)) }

func (n node) failOn(err error) {
	if err != nil && n.document.fault == nil {
		n.document.fault = fmt.Errorf("line %d: %w", n.line, err)
	}
}

func (n node) child(name string, value any) node {
	path := below(n.path, name)
	return node{n.document, name, path, value, cmp.Or(n.document.lines[path], n.line)}
}

func (n node) get(name string) node {
	table, _ := n.value.(map[string]any)
	return n.child(name, table[name])
}

// entries gives a table's values in the file's order.
func (n node) entries() (entries []node) {
	table, ok := n.value.(map[string]any)
	if !ok && n.value != nil {
		n.fail("%s must be a table", n.name)
	}
	for _, name := range slices.Sorted(maps.Keys(table)) {
		entries = append(entries, n.get(name))
	}
	slices.SortStableFunc(entries, func(a, b node) int { return a.line - b.line })
	return entries
}

func (n node) allow(keys ...string) {
	for _, entry := range n.entries() {
		if !slices.Contains(keys, entry.name) {
			entry.fail("unknown key %s; the keys here are %s", strconv.Quote(entry.name), strings.Join(keys, ", "))
		}
	}
}

func (n node) items(what string) (items []node) {
	list, ok := n.value.([]any)
	if !ok && n.value != nil {
		n.fail("%s must be %s", n.name, what)
	}
	for i, value := range list {
		item := n.child(strconv.Itoa(i), value)
		item.name = "each item of " + n.name
		items = append(items, item)
	}
	return items
}

func (n node) tables() []node { return n.items("written [[" + n.name + "]]") }

func (n node) text() string {
	text, _ := n.value.(string)
	if n.value == nil {
		n.fail("%s is missing", n.name)
	} else if text == "" {
		n.fail("%s must be a string that isn't empty", n.name)
	}
	return text
}
