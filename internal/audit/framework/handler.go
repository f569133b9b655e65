// Package framework finds the handlers that a program registers, and gives them what a client sends.
package framework

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/mcp-shellguard/shellguard/internal/audit/domain"
	"github.com/mcp-shellguard/shellguard/internal/audit/interp"
	"github.com/mcp-shellguard/shellguard/internal/audit/model"
	"github.com/mcp-shellguard/shellguard/internal/audit/schema"
	"github.com/mcp-shellguard/shellguard/internal/audit/variant"
)

// Machine is the interpreter with its frameworks.
type Machine struct {
	*interp.Machine
	// DoubtsStdin says that the program has no handler, so that what it reads from standard input may be input.
	// Otherwise that is the transport's, and TrustedStdin is set once it is read.
	DoubtsStdin, TrustedStdin bool

	toolObjects []toolObject
	// listings holds the functions that give the server's tools.
	listings  domain.Value
	selectors map[string]*regexp.Regexp
	// servesTools is set once the program has called an SDK to register one.
	servesTools, enforcesSchemas bool
}

// New returns the frameworks of a machine.
func New(m *interp.Machine) *Machine {
	return &Machine{Machine: m, selectors: map[string]*regexp.Regexp{}}
}

// ServesTools reports whether the program has called an SDK to register a tool.
func (m *Machine) ServesTools() bool { return m.servesTools }

// EnforceSchemas turns on the validation that is off by default.
func (m *Machine) EnforceSchemas() { m.enforcesSchemas = true }

// AnyTool is the name in reports where no one tool could be told from the others.
const AnyTool = ""

// Register notes the handlers that c registers. It gives nil where the call is to go on as if it registered none.
func (m *Machine) Register(row *model.Handler, c *domain.Call) domain.Value {
	if row = m.selected(row, m.Arg(c, 0)); row == nil {
		return domain.Unknown
	}
	var result domain.Value
	if row.Many {
		domain.EachElement(m.Flatten(c.Args), func(one domain.Value) {
			for _, a := range domain.Alts(one) {
				result = cmp.Or(m.register(row, &domain.Call{Node: c.Node, This: c.This, Args: []domain.Value{a.Value}}), result)
			}
		})
	} else {
		result = m.register(row, c)
	}
	if row.Continues {
		return nil
	}
	return result
}

func (m *Machine) register(row *model.Handler, c *domain.Call) domain.Value {
	h := domain.Handler{Model: row, Site: m.Site(c.Pos())}
	names := m.nameAmong(row, c)
	var functions domain.Value
	domain.EachElement(c.All(), func(v domain.Value) {
		if code := domain.Filter(v, domain.IsCode); code != nil {
			functions = code
		} else if s, ok := domain.First[*domain.Schema](v); ok {
			h.Schema = s
		} else if options := domain.Filter(v, domain.IsRecord); options != nil {
			names = cmp.Or(m.Option(options, row.NameKeys, domain.IsNamed), names)
			functions = cmp.Or(m.functionAmong(options, row.FunctionKeys), functions)
			h.Schema = cmp.Or(m.schemaAmong(options, row), h.Schema)
			for _, path := range slices.Sorted(maps.Keys(row.Options)) {
				m.addEach(domain.Handler{Model: row.Options[path], Site: h.Site}, nil, m.below(options, path), maxTableDepth)
			}
		}
	})
	if row.Selector != "" && row.SchemaKeys == nil {
		// That was the schema of the request, not of its arguments.
		h.Schema = nil
	}
	if !row.TakesFunction() || row.NamePrefix != "" && !mayBeginWith(names, row.NamePrefix) {
		return nil
	}
	if uri, ok := domain.StringOf(m.Arg(c, 1)); ok && row.Noun == "resource" && len(c.Args) > 2 && !strings.Contains(uri, "{") {
		// A resource at a fixed URI takes no input.
		return domain.OrUnknown(c.This)
	}
	if row.Noun == "handler" {
		names = nil
	}
	h.Listed = row.Listed != "" && (c.Named == nil || c.Named.OwnValue(row.Listed) == nil || !m.IsSet(c, row.Listed).CanFail)
	m.servesTools = m.servesTools || row.Noun == "tool" && (functions != nil || !row.Many)
	if functions == nil {
		return m.decorator(h, names, c)
	}
	m.addHandlers(h, names, functions)
	if row.Decorator {
		return functions
	}
	return domain.OrUnknown(c.This)
}

// nameAmong gives the argument that names a handler, or nil. A route's may follow its HTTP method.
func (m *Machine) nameAmong(row *model.Handler, c *domain.Call) domain.Value {
	switch head, next := m.Arg(c, 0), m.Arg(c, 1); {
	case row.Selector != "":
		return domain.Str(AnyTool)
	case row.NamePrefix != "" && len(c.Args) > 2 && domain.IsNamed(next) && mayBeginWith(next, row.NamePrefix):
		return next
	case domain.Every(head, domain.IsTextual):
		return head
	}
	return nil
}

// functionAmong gives the function under one of keys, of which "*" is any.
func (m *Machine) functionAmong(options domain.Value, keys []string) domain.Value {
	if slices.Contains(keys, "*") {
		return domain.Filter(m.Index(options, domain.Unknown), domain.IsCode)
	}
	return m.Option(options, keys, domain.IsCode)
}

// below gives what lies at a path of properties, through the elements of each list on the way.
func (m *Machine) below(v domain.Value, path string) domain.Value {
	for name := range strings.SplitSeq(path, ".") {
		holders := domain.Filter(domain.AnyElement(m.Flatten([]domain.Value{v})), domain.IsRecord)
		if holders == nil {
			return domain.Undefined
		}
		v = m.Get(holders, name)
	}
	return v
}

// maxTableDepth is that of a table of routes, each with a function for each HTTP method.
const maxTableDepth = 2

// addEach adds v, or each function in the list or the table that it is.
func (m *Machine) addEach(h domain.Handler, name, v domain.Value, depth int) {
	m.addHandlers(h, name, domain.Filter(v, domain.IsCode))
	if tables := domain.Filter(v, func(v domain.Value) bool { return domain.IsList(v) || domain.IsRecord(v) }); tables != nil && depth > 0 {
		m.EntriesOf(tables, func(key, entry domain.Value) domain.Value {
			if !mayBeginWith(key, "/") {
				key = name
			}
			m.addEach(h, key, entry, depth-1)
			return entry
		})
	}
}

// mayBeginWith reports whether the first literal part of the string v does.
func mayBeginWith(v domain.Value, prefix string) bool {
	leaves := variant.Text(nil, v, 0)
	first := slices.IndexFunc(leaves, domain.IsWord)
	return first >= 0 && strings.HasPrefix(leaves[first].(*domain.Const).Text, prefix)
}

// decorator gives the function that completes a registration which lacks one.
func (m *Machine) decorator(h domain.Handler, names domain.Value, c *domain.Call) domain.Value {
	if !h.Model.Decorator || c.Holds()&domain.HoldsInput != 0 || c.Node != nil && c.Node.Awaited {
		return nil
	}
	return &domain.Native{Run: func(c *domain.Call) domain.Value {
		functions := m.Arg(c, 0)
		m.addHandlers(h, names, domain.Filter(functions, domain.IsCode))
		return functions
	}}
}

// selected gives the row for the protocol method that v names, or nil where that takes no input.
func (m *Machine) selected(row *model.Handler, v domain.Value) *model.Handler {
	if row.Selector == "" {
		return row
	}
	if s, ok := v.(*domain.Schema); ok {
		if method, ok := m.Get(s.Shape(), "method").(*domain.Schema); ok {
			v = method.Operand
		}
	}
	text, known := domain.StringOf(v)
	if e, isPath := v.(*domain.External); isPath {
		text, known = e.Path, true
	}
	for ; known && row != nil; row = row.Else {
		if m.selectors[row.Selector] == nil {
			m.selectors[row.Selector] = regexp.MustCompile(row.Selector)
		}
		if m.selectors[row.Selector].MatchString(text) {
			break
		}
	}
	if row == nil || !row.TakesFunction() {
		return nil
	}
	return row
}

// addHandlers pairs names with functions. Unions of the same length were chosen together.
func (m *Machine) addHandlers(h domain.Handler, names, functions domain.Value) {
	if h.Model.Lists {
		m.listings = domain.Join(m.listings, functions)
	}
	named, code := domain.Alts(domain.Filter(names, domain.IsNamed)), domain.Alts(functions)
	for i, f := range code {
		h := h
		h.Function = f.Value
		inner := domain.ClosureOf(f.Value)
		switch {
		case len(named) == len(code):
			h.Name, _ = domain.StringOf(named[i].Value)
		case len(named) == 1:
			h.Name, _ = domain.StringOf(named[0].Value)
		case inner != nil && (h.Model.ByName || h.Model.EachParameter):
			h.Name = inner.Name()
		}
		if len(code) > 1 {
			h.Schema = nil
		}
		m.AddHandler(&h)
	}
}

// belongsToSDK reports whether f is, or was made by, a method of a bundled SDK's server or client.
func (m *Machine) belongsToSDK(f *domain.Function) bool {
	for ; f != nil; f = f.Maker {
		prototype, ok := f.Home.(*domain.Object)
		if ok && prototype.Class != nil && prototype.Class.Instance != nil && m.IsServer(prototype.Class.Instance) {
			// The program's own subclass has none of the SDK's methods.
			return slices.ContainsFunc(m.Library.ServerMethods, func(name string) bool { return prototype.Own(name) != nil })
		}
	}
	return false
}

// AddHandler registers a handler, unless it is a bundled SDK's own.
func (m *Machine) AddHandler(h *domain.Handler) {
	f := domain.ClosureOf(h.Function)
	if f == nil || m.belongsToSDK(f) {
		return
	}
	if !h.Model.IfParameters || len(m.parametersOf(f)) > 0 || f.Code.Rest != nil {
		m.NoteHandler(h)
	}
}

// schemaAmong finds the schema in a registration's options: under one of its keys, or the options themselves as a shape.
func (m *Machine) schemaAmong(options domain.Value, row *model.Handler) domain.Value {
	o, _ := domain.First[*domain.Object](options)
	mayBeShape := row.TakesShape && o != nil && !slices.ContainsFunc(o.Fields, func(f domain.Field) bool {
		return domain.Some(f.Cell.Value, domain.IsNamed) || domain.Some(f.Cell.Value, domain.IsCode) || strings.HasSuffix(f.Name, "Schema")
	})
	for _, key := range row.SchemaKeys {
		// A shape may have a parameter that is named like one of the keys.
		s, ok := schema.Of(m.GetPath(options, key)).(*domain.Schema)
		isOtherSchema := func(f domain.Field) bool { return f.Name != key && domain.Some(f.Cell.Value, domain.IsSchema) }
		if ok && (!mayBeShape || s.Shape() != domain.Unknown && !slices.ContainsFunc(o.Fields, isOtherSchema)) {
			return s
		}
	}
	if mayBeShape {
		return schema.Of(options)
	}
	return nil
}
