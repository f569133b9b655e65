// Package outline reads how a source file builds its strings and lists, with spans on the text as
// it is written, in one form for JavaScript, TypeScript, Python and Go.
//
// It knows only what an edit needs. Every other expression is Other, which keeps its operands.
package outline

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/mcp-shellguard/shellguard/internal/audit/source"
)

// Span is a stretch of text in bytes, up to but not including End.
type Span struct{ Start, End int }

// Holds reports whether inner lies within s.
func (s Span) Holds(inner Span) bool { return s.Start <= inner.Start && inner.End <= s.End }

// Has reports whether the byte at offset lies within s.
func (s Span) Has(offset int) bool { return s.Start <= offset && offset < s.End }

// Len is the number of bytes in s.
func (s Span) Len() int { return s.End - s.Start }

// Kind says what a Node is, and so what its fields mean.
type Kind uint8

// The kinds of Node.
const (
	Other    Kind = iota // Parts are its operands
	Literal              // a string, with the value Text
	Scalar               // a number or a boolean, spelled Text
	Pattern              // a regular expression, spelled Text
	Name                 // Text
	Member               // Of.Text
	Index                // Parts[0][Parts[1]]
	Call                 // Of(Parts), where a keyword argument is a Field
	Concat               // Parts one after the other, each a Literal or a Slot
	Slot                 // Of in a string, formatted by the verb Text; "" is the + operator
	Choice               // one of Parts; Text is "or" where a part is also the test
	List                 // [Parts]
	Spread               // the elements of Of
	Filter               // some of the elements of Of
	Each                 // one of Parts for each element of Of
	Join                 // the elements of Of, with Text between them
	Replace              // Of with Text in place of Parts[0]
	Quoted               // Of as a string literal, as by JSON.stringify
	Word                 // Of quoted for a POSIX shell by a library
	Object               // {Parts}, each a Field or a Spread
	Field                // Text: Of
	Function             // Func
)

// The verbs of a Slot that have a meaning beyond their spelling.
const (
	AsText    = "s"
	AsLiteral = "q"
)

// Node is an expression.
type Node struct {
	Kind Kind
	Span
	File  *File
	Text  string
	Of    *Node
	Parts []*Node
	Func  *Func
	// Verb is where a Slot's verb is written, and Plain what stands there for a verb that adds no quotes.
	Verb  Span
	Plain string
	// Type is the type that a Go type assertion gives.
	Type string
	// CastEnd is where TypeScript's "as T" or "!" after it ends.
	CastEnd int
	// Discarded marks a Call that is a statement of its own, and InString what a Slot holds.
	Discarded, InString bool
}

// Source returns the text of n as it is written.
func (n *Node) Source() string { return n.File.Text[n.Start:n.End] }

// WithCast returns the span of n with its cast, which an edit must keep on n.
func (n *Node) WithCast() Span { return Span{n.Start, max(n.End, n.CastEnd)} }

// Path spells a chain of names, such as "os.path.join". It is empty for anything else.
func (n *Node) Path() string {
	switch {
	case n == nil:
	case n.Kind == Name:
		return n.Text
	case n.Kind == Member && n.Of.Path() != "":
		return n.Of.Path() + "." + n.Text
	}
	return ""
}

// Func is a function, a method or a lambda.
type Func struct {
	Span
	File *File
	Name string
	// Params leaves out self. One that is a pattern has no name.
	Params  []*Variable
	Results []*Node
	// Method is set for a member of a class, a type or an object.
	Method bool
	// Doc is a Python function's docstring.
	Doc string
	// ResultTypes spells the results of a Go function.
	ResultTypes []string
}

// Variable is one declaration of a name.
type Variable struct {
	Name  string
	Scope Span
	At    int
	// Type is the annotation, as it is written.
	Type string
	// Owner is the function of which this is a parameter. Rest marks one that takes all further arguments.
	Owner   *Func
	Rest    bool
	Default *Node
	// Key is the field of Whole that a pattern unpacks into this. Whole has no name.
	Key   string
	Whole *Variable
	// Mutated is set where one of its fields is assigned.
	Mutated bool
	// Origin is what an import binds the name to, such as "child_process.exec".
	Origin string
	// Item is the declaration's place in Group. Only imports and constants that may be removed have one.
	Item   Span
	Group  *Group
	Writes []Write
}

// Group is a statement that declares a list of names.
type Group struct {
	Span
	Items []Span
	// Module is the module from which the items take their names, if they do.
	Module string
	// Fixed is set where the statement must stay though all its items go.
	Fixed bool
}

// Op is a way to change a variable.
type Op uint8

// The ways to change a variable.
const (
	Set    Op = iota
	Append    // +=, or a method that adds the List in Value
	Alter     // in some other way; Value may be nil
)

// Write is one change of a variable.
type Write struct {
	Op Op
	Span
	Value *Node
	// Block is the stretch of code that, once entered, runs this write before what follows it.
	Block Span
}

// File is the outline of a source file.
type File struct {
	Path, Text string
	Language   source.Language
	Nodes      []*Node
	// Builders holds the nodes that put text together or change it.
	Builders []*Node
	// Fallbacks holds the nodes whose last part stands in for a missing value, as in "a or b" and get(a, b).
	Fallbacks []*Node
	Funcs     []*Func
	Groups    []*Group
	// Tests holds the conditions of if statements, each with the code that it guards.
	Tests []Test
	// Statements holds the Go statements before which another can be put.
	Statements []Span
	// Head is the end of the imports that open the file.
	Head int
	// Uses counts the mentions of each name, apart from those that declare it.
	Uses map[string]int

	variables map[string][]*Variable
	writes    []namedWrite
	// late holds what can be read only once every variable has its writes.
	late []func()
	// named holds the Names and Fields by their text, and takers the calls that are given a function.
	named   map[string][]*Node
	takers  []*Node
	matches map[string][][]string
}

// Test is an if statement's condition, and the block that runs if it holds.
type Test struct {
	Condition, Then Span
	// Leaves is set where that block ends by returning or throwing.
	Leaves bool
}

type namedWrite struct {
	name string
	Write
}

// Read outlines text, which must be free of syntax errors and of absurd nesting, as a scanned file is.
func Read(path, text string, language source.Language) (*File, error) {
	f := &File{
		Path: path, Text: text, Language: language, Uses: map[string]int{},
		variables: map[string][]*Variable{}, named: map[string][]*Node{}, matches: map[string][][]string{},
	}
	read := map[source.Language]func(*File) error{source.JavaScript: readJavaScript, source.Python: readPython, source.Go: readGo}[language]
	if err := read(f); err != nil {
		return nil, err
	}
	slices.SortStableFunc(f.writes, func(a, b namedWrite) int { return cmp.Compare(a.End, b.End) })
	for _, w := range f.writes {
		if v := f.Lookup(w.name, w.End); v != nil {
			v.Writes = append(v.Writes, w.Write)
		}
	}
	for _, read := range f.late {
		read()
	}
	return f, nil
}

// Lookup returns the declaration that a name has at an offset, or nil.
func (f *File) Lookup(name string, offset int) (found *Variable) {
	for _, v := range f.variables[name] {
		if v.Scope.Start <= offset && offset <= v.Scope.End &&
			(found == nil || v.Scope.Len() < found.Scope.Len() || v.Scope == found.Scope && v.At <= offset) {
			found = v
		}
	}
	return found
}

// Variable returns the declaration of a Name, or nil.
func (n *Node) Variable() *Variable {
	if n.Kind != Name {
		return nil
	}
	return n.File.Lookup(n.Text, n.Start)
}

// Declares reports whether any scope of the file declares a name.
func (f *File) Declares(name string) bool { return len(f.variables[name]) > 0 }

// Declarations returns all that declare a name.
func (f *File) Declarations(name string) []*Variable { return f.variables[name] }

// Imported returns the name that a file-wide import gives to origin, or "".
func (f *File) Imported(origin string) (name string) {
	for _, all := range f.variables {
		for _, v := range all {
			if v.Origin == origin && v.Scope == f.whole() && (name == "" || v.Name < name) {
				name = v.Name
			}
		}
	}
	return name
}

// Origin spells what a chain of names stands for, by the import at its root: "child_process.exec".
func (n *Node) Origin() string {
	switch n.Kind {
	case Name:
		v := n.Variable()
		if v == nil {
			return n.Text
		}
		return v.Origin
	case Member:
		if origin := n.Of.Origin(); origin != "" {
			return origin + "." + n.Text
		}
	}
	return ""
}

// FuncAt returns the innermost function around an offset, or nil.
func (f *File) FuncAt(offset int) (found *Func) {
	for _, fn := range f.Funcs {
		if fn.Has(offset) && (found == nil || fn.Len() < found.Len()) {
			found = fn
		}
	}
	return found
}

// Named returns the Names and Fields that have this text.
func (f *File) Named(name string) []*Node { return f.named[name] }

// Registration returns the innermost call around an offset that takes a function, as one that registers
// a tool does, and of which holds is true. It is empty if there is none.
func (f *File) Registration(offset int, holds func(Span) bool) Span {
	for _, call := range f.takers { // inner ones were read first
		if call.Has(offset) && holds(call.Span) {
			return call.Span
		}
	}
	return Span{}
}

// Search returns the matches of a pattern in the text, and remembers them.
func (f *File) Search(pattern string) [][]string {
	found, known := f.matches[pattern]
	if !known {
		found = regexp.MustCompile(pattern).FindAllStringSubmatch(f.Text, -1)
		f.matches[pattern] = found
	}
	return found
}

// AppendedAt returns what a += that begins at an offset adds, or nil.
func (f *File) AppendedAt(offset int) *Node {
	for _, w := range f.writes {
		if w.Op == Append && w.Start == offset {
			return w.Value
		}
	}
	return nil
}

func (f *File) whole() Span { return Span{0, len(f.Text)} }

func (f *File) add(n Node) *Node {
	n.File = f
	f.Nodes = append(f.Nodes, &n)
	switch {
	case n.Kind == Name || n.Kind == Field:
		f.named[n.Text] = append(f.named[n.Text], &n)
	case n.Kind == Call && slices.ContainsFunc(n.Parts, func(arg *Node) bool { return arg.Kind == Function }):
		f.takers = append(f.takers, &n)
	case n.Kind == Choice && n.Text == "or", n.Kind == Call && len(n.Parts) == 2 && listed("get GetString", n.Of.Text):
		f.Fallbacks = append(f.Fallbacks, &n)
	case slices.Contains([]Kind{Concat, Join, Replace, Quoted, Word}, n.Kind):
		f.Builders = append(f.Builders, &n)
	}
	return &n
}

func (f *File) declare(v Variable) *Variable {
	f.variables[v.Name] = append(f.variables[v.Name], &v)
	return &v
}

func (f *File) write(name string, w Write) { f.writes = append(f.writes, namedWrite{name, w}) }

// mutate records an assignment to a field or an element.
func (f *File) mutate(target *Node, w Write) {
	if target.Kind == Index && target.Parts[0].Kind == Name {
		w.Op = Alter
		f.write(target.Parts[0].Text, w)
	} else if target.Kind == Member && target.Of.Kind == Name {
		f.late = append(f.late, func() {
			if v := target.Of.Variable(); v != nil {
				v.Mutated = true
			}
		})
	}
}

// entry is a Field of a dict or a composite literal, or a Spread if its key is not plain text.
func (f *File) entry(key, value *Node) *Node {
	if key == nil || key.Kind != Literal && (key.Kind != Name || f.Language != source.Go) {
		return f.add(Node{Kind: Spread, Span: value.Span, Of: value})
	}
	return f.add(Node{Kind: Field, Span: Span{key.Start, value.End}, Text: key.Text, Of: value})
}

// HasLiteral reports whether a Concat has text of its own. One without may be a sum of numbers.
func (n *Node) HasLiteral() bool {
	return slices.ContainsFunc(n.Parts, func(part *Node) bool { return part.Kind == Literal })
}

func (f *File) slot(value *Node, verb string) *Node {
	value.InString = true
	return f.add(Node{Kind: Slot, Span: value.Span, Of: value, Text: verb})
}

// sum is operands joined by +. Those that come before any text may be numbers, so they stay one value.
func (f *File) sum(at Span, operands []*Node) *Node {
	isText := func(n *Node) bool { return n.Kind == Literal || n.Kind == Concat && n.HasLiteral() }
	if first := slices.IndexFunc(operands, isText); first > 1 {
		before := Span{at.Start, strings.LastIndexByte(f.Text[:operands[first].Start], '+')}
		before.End = len(strings.TrimRight(f.Text[:before.End], " \t"))
		operands = append([]*Node{f.sum(before, operands[:first])}, operands[first:]...)
	}
	if slices.ContainsFunc(operands, func(n *Node) bool { return n.Kind == Scalar }) && !slices.ContainsFunc(operands[:2], isText) {
		return f.add(Node{Kind: Other, Span: at, Parts: operands})
	}
	var parts []*Node
	for _, operand := range operands {
		switch {
		case operand.Kind == Literal:
			parts = append(parts, operand)
		case isText(operand):
			parts = append(parts, operand.Parts...)
		default:
			parts = append(parts, f.slot(operand, ""))
		}
	}
	return f.add(Node{Kind: Concat, Span: at, Parts: parts})
}

// alterOrAppend records a call of a method on a variable that may be a list.
func (f *File) alterOrAppend(call *Node, block Span) {
	if call.Of.Kind != Member || call.Of.Of.Kind != Name {
		return
	}
	w := Write{Op: Append, Span: call.Span, Block: block}
	switch call.Of.Text {
	case "push", "append":
		w.Value = f.add(Node{Kind: List, Span: call.Span, Parts: call.Parts})
	case "extend":
		if len(call.Parts) != 1 {
			return
		}
		w.Value = call.Parts[0]
	case "unshift", "splice", "insert", "pop", "shift", "remove", "reverse", "sort":
		w.Op = Alter
	default:
		return
	}
	f.write(call.Of.Of.Text, w)
}
