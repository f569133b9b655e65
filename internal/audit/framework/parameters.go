package framework

import (
	"cmp"
	"strings"

	"github.com/mcp-shellguard/shellguard/internal/audit/domain"
	"github.com/mcp-shellguard/shellguard/internal/audit/interp"
	"github.com/mcp-shellguard/shellguard/internal/audit/model"
)

// injected gives what a framework supplies for a parameter of this type or default, if it does.
func (m *Machine) injected(declared domain.Value) (input model.Input, found bool) {
	if s, ok := declared.(*domain.Schema); ok && (s.Op == model.SchemaAll || s.Op == model.SchemaUnion) {
		declared = domain.AnyElement(m.ItemsOf(s.Operand))
	} else if ok {
		declared = s.Inner
	}
	for _, a := range domain.Alts(declared) {
		look := func(t domain.Value) {
			if e, ok := t.(*domain.External); ok && !found {
				input, found = m.Library.Injected[e.Path]
			}
		}
		look(a.Value)
		if class, ok := a.Value.(*domain.Function); ok {
			interp.EachAncestor(class.Properties, interp.MaxInheritance, look)
		}
	}
	return input, found
}

// maxProviders caps the chain of functions that provide one another's parameters.
const maxProviders = 4

// namedArguments gives each parameter of f the argument of its name, or what the framework injects.
func (m *Machine) namedArguments(r *domain.Request, f *domain.Function, providers int) *domain.Object {
	arguments := m.InputFor(r, model.Input{Role: model.Arguments}, "")
	shown := cmp.Or(f.Wrapped, f)
	named := m.NewObject(domain.MapObject)
	for _, param := range m.parametersOf(f) {
		name := param.Var.Name
		declared := m.EvalAround(shown, shown.Code.Module, param.Type)
		fallback := m.EvalAround(shown, shown.Code.Module, param.Default)
		if converter, inPath := pathConverter(r.Handler, name); inPath {
			declared = converter
		}
		input, injected := m.injected(declared)
		if !injected {
			input, injected = m.injected(fallback)
		}
		var v domain.Value
		if injected {
			v = domain.Join(m.InputFor(r, input, name), m.provided(r, declared, fallback, providers))
		} else if v = m.Enforce(declared, m.Get(arguments, name)); domain.IsSchema(fallback) {
			v = domain.Join(m.Enforce(fallback, v), domain.Null)
		} else {
			v = domain.Join(v, fallback)
		}
		m.SetField(named, name, domain.OrUnknown(v), true)
	}
	if shown.Code.Keywords != nil {
		named.Inherit(arguments)
	}
	return named
}

// provided gives what the function that an injected parameter names does, or nil.
func (m *Machine) provided(r *domain.Request, declared, fallback domain.Value, providers int) domain.Value {
	if s, ok := declared.(*domain.Schema); ok && s.Op == model.SchemaAll {
		fallback = domain.AnyElement(domain.DropFirst(m.ItemsOf(s.Operand)))
	}
	provider := domain.Filter(fallback, domain.IsCode)
	if provider == nil {
		return nil
	}
	return m.Maybe(func() domain.Value {
		f, c := domain.ClosureOf(provider), interp.UnknownArguments()
		if f != nil && providers > 0 && r.Handler.Model.Noun == "route" {
			// A route's provider takes parts of the request as the route itself does.
			c = &domain.Call{This: domain.Unknown, Named: m.namedArguments(r, f, providers-1)}
		}
		made := m.Call(provider, c)
		if f != nil && f.Code.Generator {
			made = domain.AnyElement(m.ItemsOf(made))
		}
		return made
	})
}

// pathConverter gives what a route such as "/<int:id>" enforces for a variable. Its framework reads no annotation.
func pathConverter(h *domain.Handler, name string) (converter domain.Value, inPath bool) {
	has := func(prefix string) bool { return strings.Contains(h.Name, prefix+name+">") }
	if has("<int:") || has("<float:") || has("<uuid:") {
		return &domain.Schema{Op: model.SchemaNumber}, true
	}
	return nil, has("<") || has(":")
}

func (m *Machine) supplyByType(r *domain.Request, f *domain.Function, c *domain.Call) {
	last := -1
	var declared domain.Value
	for i, param := range f.Code.Params {
		if param.KeywordOnly {
			break
		}
		t := m.EvalAround(f, f.Code.Module, param.Type)
		input, injected := m.injected(t)
		if c.Args = append(c.Args, m.InputFor(r, input, param.Var.Name)); !injected {
			last, declared = i, t
		}
	}
	if last >= 0 && !r.Handler.Model.TypesOnly {
		c.Args[last] = domain.OrUnknown(m.Enforce(declared, m.InputFor(r, model.Input{Role: model.Arguments}, "")))
	}
}

// supplyEach makes input of each parameter that no framework is known to fill.
func (m *Machine) supplyEach(r *domain.Request, f *domain.Function, c *domain.Call) {
	data := model.Input{Role: model.Data}
	c.Named = m.NewObject(domain.MapObject)
	for _, param := range m.parametersOf(f) {
		input, injected := m.injected(m.EvalAround(f, f.Code.Module, param.Type))
		if !injected {
			input = data
		}
		if v := m.InputFor(r, input, cmp.Or(param.Var.Name, "input")); param.KeywordOnly {
			m.SetField(c.Named, param.Var.Name, v, true)
		} else {
			c.Args = append(c.Args, v)
		}
	}
	c.Args = append(c.Args, &domain.Repeat{Value: m.InputFor(r, data, "input")})
	if f.Code.Keywords != nil {
		c.Named.Inherit(m.InputFor(r, data, "input"))
	}
}
