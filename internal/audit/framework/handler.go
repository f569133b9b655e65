// Package framework finds the handlers that a program registers, and gives them what a client sends.
package framework

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/mcp-shellguard/shellguard/internal/audit/domain"
	"github.com/mcp-shellguard/shellguard/internal/audit/interp"
	"github.com/mcp-shellguard/shellguard/internal/audit/model"
	"github.com/mcp-shellguard/shellguard/internal/audit/schema"
)

// Machine is the interpreter with its frameworks.
type Machine struct {
	*interp.Machine
	toolObjects []toolObject
	// servesTools is set once the program has called an SDK to register one.
	servesTools, enforcesSchemas bool
}

// New returns the frameworks of a machine.
func New(m *interp.Machine) *Machine { return &Machine{Machine: m} }

// ServesTools reports whether the program has called an SDK to register a tool.
func (m *Machine) ServesTools() bool { return m.servesTools }

// EnforceSchemas turns on the validation that is off by default.
func (m *Machine) EnforceSchemas() { m.enforcesSchemas = true }

// AnyTool is the name in reports where no one tool could be told from the others.
const AnyTool = ""

// Register notes the handler that c registers. It gives nil where the arguments don't fit the model.
func (m *Machine) Register(row *model.Handler, c *domain.Call) domain.Value {
	h := domain.Handler{Model: row, Site: m.Site(c.Pos())}
	var names domain.Value
	if head := m.Arg(c, 0); row.Selector != "" {
		if !m.selects(row.Selector, head) {
			return domain.Unknown
		}
		names = domain.Str(AnyTool)
	} else if domain.Every(head, domain.IsTextual) {
		names = head
	}
	var functions domain.Value
	domain.EachElement(c.All(), func(v domain.Value) {
		if code := domain.Filter(v, domain.IsCode); code != nil {
			functions = code
		} else if s, ok := domain.First[*domain.Schema](v); ok {
			h.Schema = s
		} else if options := domain.Filter(v, domain.IsRecord); options != nil {
			names = cmp.Or(m.Option(options, row.NameKeys, domain.IsNamed), names)
			functions = cmp.Or(m.Option(options, row.FunctionKeys, domain.IsCode), functions)
			h.Schema = cmp.Or(m.schemaAmong(options, row.SchemaKeys), h.Schema)
		}
	})
	if row.Selector != "" {
		// That was the schema of the request, not of its arguments.
		h.Schema = nil
	}
	if row.NamePrefix != "" && !mayBeginWith(names, row.NamePrefix) {
		return nil
	}
	if uri, ok := domain.StringOf(m.Arg(c, 1)); ok && row.Noun == "resource" && len(c.Args) > 2 && !strings.Contains(uri, "{") {
		// A resource at a fixed URI takes no input.
		return domain.OrUnknown(c.This)
	}
	m.servesTools = m.servesTools || row.Noun == "tool"
	if functions == nil {
		return m.decorator(h, names, c)
	}
	m.addHandlers(h, names, functions)
	if row.Decorator {
		return functions
	}
	return domain.OrUnknown(c.This)
}

// mayBeginWith reports whether some literal part of the string v does.
func mayBeginWith(v domain.Value, prefix string) bool {
	return slices.ContainsFunc(domain.TextVariant(nil, v, 0), func(leaf domain.Value) bool {
		text, ok := domain.StringOf(leaf)
		return ok && strings.HasPrefix(text, prefix)
	})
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

// selects reports whether the first argument of a low-level registration may name a method that takes input.
func (m *Machine) selects(selector string, v domain.Value) bool {
	if s, ok := v.(*domain.Schema); ok {
		if method, ok := m.Get(s.Shape(), "method").(*domain.Schema); ok {
			v = method.Operand
		}
	}
	text, ok := domain.StringOf(v)
	if e, isPath := v.(*domain.External); isPath {
		text, ok = e.Path, true
	}
	return !ok || regexp.MustCompile(selector).MatchString(text)
}

// addHandlers pairs names with functions. Unions of the same length were chosen together.
func (m *Machine) addHandlers(h domain.Handler, names, functions domain.Value) {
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
		case inner != nil && h.Model.ByName:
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
	if f != nil && !m.belongsToSDK(f) {
		m.NoteHandler(h)
	}
}

// schemaAmong finds the schema in a registration's options: under one of keys, or the options themselves as a shape.
func (m *Machine) schemaAmong(options domain.Value, keys []string) domain.Value {
	for _, key := range keys {
		if s := schema.Of(m.GetPath(options, key)); s != nil {
			return s
		}
	}
	return schema.Of(options)
}
