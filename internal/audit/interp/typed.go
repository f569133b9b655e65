package interp

import (
	"cmp"
	"slices"
	"strings"

	"github.com/mcp-shellguard/shellguard/internal/audit/domain"
	"github.com/mcp-shellguard/shellguard/internal/audit/ir"
	"github.com/mcp-shellguard/shellguard/internal/audit/model"
)

// This file covers the types that exist at run time: those that a framework or a decoder enforces.

func typeBuiltins() map[model.Builtin]builtin {
	failure := &domain.Const{Kind: ir.Symbol, Text: "error"}
	return map[model.Builtin]builtin{
		model.NewError: gives(failure),
		model.Validate: func(m *Machine, c *domain.Call) domain.Value {
			// With Text "raw", only input that has no type yet is checked.
			if c.Text == "raw" && !isUntyped(m.Arg(c, 0)) {
				return m.Arg(c, 0)
			}
			return domain.OrUnknown(m.enforce(c.This, m.Arg(c, 0)))
		},
		model.DecodeInto:   (*Machine).decodeInto,
		model.DescribeTool: (*Machine).describeTool,
		model.IsInstance:   func(m *Machine, c *domain.Call) domain.Value { return m.isInstance(c.This, m.Arg(c, 0)).Value() },
		model.Either:       (*Machine).either,
		model.EnforceSchemas: func(m *Machine, _ *domain.Call) domain.Value {
			m.enforcesSchemas = true
			return domain.Unknown
		},
		model.Argument: func(m *Machine, c *domain.Call) domain.Value {
			if e, ok := domain.First[*domain.Message](c.This); ok {
				c.This = m.inputFor(e.Request, model.Input{Role: model.Arguments}, "")
			}
			if len(c.Args) == 0 {
				return c.This
			}
			return m.getKey(c)
		},
		model.Enter: (*Machine).enterContext,
	}
}

// isUntyped reports whether v is a request's data, or a map that it was decoded into.
func isUntyped(v domain.Value) bool {
	if o, ok := v.(*domain.Object); ok && o.Kind == domain.MapObject && len(o.Bases) > 0 {
		v = o.Bases[0]
	}
	h, ok := v.(*domain.Taint)
	return ok && h.Source.Named
}

// enterContext gives what a generator yields, or what the first of the methods in Text that the subject has does.
func (m *Machine) enterContext(c *domain.Call) domain.Value {
	if domain.Some(c.This, domain.IsList) {
		return domain.OrUnknown(domain.AnyElement(m.ItemsOf(domain.Filter(c.This, domain.IsList))))
	}
	for name := range strings.FieldsSeq(c.Text) {
		if method := domain.Filter(m.get(domain.Filter(c.This, domain.IsRecord), name), domain.IsCode); method != nil {
			// A call that isn't followed most likely gives the manager itself.
			return domain.Map(m.callback(method), func(v domain.Value) domain.Value {
				if v == domain.Unknown {
					return c.This
				}
				return v
			})
		}
	}
	return c.This
}

// evalAround evaluates a type or a default in the scope where f was defined.
func (m *Machine) evalAround(f *domain.Function, module *ir.Module, n ir.Node) domain.Value {
	if n == nil {
		return nil
	}
	frame, stack := m.frame, m.Stack
	m.frame, m.Stack = f.Scope, &domain.Activation{Caller: stack, Module: module, Depth: stack.Depth + 1}
	v := m.eval(n)
	m.frame, m.Stack = frame, stack
	return v
}

// namedType gives the schema that a type such as int stands for, or nil.
func (m *Machine) namedType(e *domain.External) domain.Value {
	if _, known := m.library.Schemas[e.LastName()]; !known || e.IsResult() {
		return nil
	}
	return m.buildSchema(nil, &domain.Call{Name: e.LastName()})
}

// genericType gives the schema that a type such as list[int] stands for, or nil.
func (m *Machine) genericType(e *domain.External, parameters domain.Value) domain.Value {
	if _, known := m.library.Schemas[e.LastName()]; !known || e.Depth > 2 || e.IsResult() {
		return nil
	}
	return m.buildSchema(nil, &domain.Call{Name: e.LastName(), Args: m.Flatten([]domain.Value{parameters}), Text: "each"})
}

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
				input, found = m.library.Injected[e.Path]
			}
		}
		look(a.Value)
		if class, ok := a.Value.(*domain.Function); ok {
			eachAncestor(class.Properties, maxInheritance, look)
		}
	}
	return input, found
}

func (m *Machine) supplyByName(r *domain.Request, f *domain.Function, c *domain.Call) {
	arguments := m.inputFor(r, model.Input{Role: model.Arguments}, "")
	shown := cmp.Or(f.Wrapped, f)
	c.Named = m.NewObject(domain.MapObject)
	for i, param := range shown.Code.Params {
		name := param.Var.Name
		if i == 0 && (f.ReceiverFirst || name == "self") {
			continue
		}
		declared := m.evalAround(shown, shown.Code.Module, param.Type)
		fallback := m.evalAround(shown, shown.Code.Module, param.Default)
		if converter, inPath := pathConverter(r.Handler, name); inPath {
			declared = converter
		}
		input, injected := m.injected(declared)
		if !injected {
			input, injected = m.injected(fallback)
		}
		var v domain.Value
		if injected {
			v = domain.Join(m.inputFor(r, input, name), m.provided(declared, fallback))
		} else if v = m.enforce(declared, m.get(arguments, name)); domain.IsSchema(fallback) {
			v = domain.Join(m.enforce(fallback, v), domain.Null)
		} else {
			v = domain.Join(v, fallback)
		}
		m.SetField(c.Named, name, domain.OrUnknown(v), true)
	}
	if shown.Code.Keywords != nil {
		c.Named.Inherit(arguments)
	}
}

// provided gives what the function that an injected parameter names does, or nil.
func (m *Machine) provided(declared, fallback domain.Value) domain.Value {
	if s, ok := declared.(*domain.Schema); ok && s.Op == model.SchemaAll {
		fallback = domain.AnyElement(domain.DropFirst(m.ItemsOf(s.Operand)))
	}
	provider := domain.Filter(fallback, domain.IsCode)
	if provider == nil {
		return nil
	}
	return m.Maybe(func() domain.Value {
		made := m.call(provider, unknownArguments())
		if f := domain.ClosureOf(provider); f != nil && f.Code.Generator {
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
		t := m.evalAround(f, f.Code.Module, param.Type)
		input, injected := m.injected(t)
		if c.Args = append(c.Args, m.inputFor(r, input, param.Var.Name)); !injected {
			last, declared = i, t
		}
	}
	if last >= 0 && r.Handler.Model.Noun != "route" {
		c.Args[last] = domain.OrUnknown(m.enforce(declared, m.inputFor(r, model.Input{Role: model.Arguments}, "")))
	}
}

func (m *Machine) describeTool(c *domain.Call) domain.Value {
	tool, shape := m.NewObject(domain.RecordObject), m.NewObject(domain.RecordObject)
	domain.EachElement(c.Args, func(v domain.Value) { m.spread(shape, domain.Filter(v, domain.IsRecord)) })
	m.SetField(tool, "Name", c.This, true)
	m.SetField(tool, "Schema", &domain.Schema{Op: model.SchemaOpen, Inner: &domain.Schema{Op: model.SchemaObject, Operand: shape}}, true)
	return tool
}

func (m *Machine) isInstance(v, types domain.Value) domain.Condition {
	var text, list, other bool
	domain.EachElement(m.Flatten([]domain.Value{types}), func(t domain.Value) {
		var rule model.SchemaRule
		if e, ok := t.(*domain.External); ok {
			rule = m.library.Schemas[e.LastName()]
		}
		text, list = text || rule.Op == model.SchemaText, list || rule.Op == model.SchemaList
		other = other || rule.Op != model.SchemaText && rule.Op != model.SchemaList && rule.Op != model.SchemaNumber && rule.Op != model.SchemaBool
	})
	return domain.Test(v, func(v domain.Value) domain.Condition {
		h, isInput := v.(*domain.Taint)
		_, isText := v.(*domain.Sequence)
		switch {
		case other:
		case isText || domain.IsNamed(v) || isInput && h.Source.Text:
			return domain.Decided(text)
		case domain.IsList(v):
			return domain.Decided(list)
		case isInput && !text && !list:
			return domain.PassesIf(domain.Constrain(h, domain.Constraint{Only: domain.AnyNumber}))
		}
		return domain.EitherWay
	})
}

func (m *Machine) either(c *domain.Call) domain.Value {
	right := m.Arg(c, 0)
	switch {
	case domain.Some(c.This, domain.IsRecord) || domain.Some(right, domain.IsRecord):
		merged := m.NewObject(domain.MapObject)
		m.spread(merged, c.This)
		m.spread(merged, right)
		return merged
	case domain.Some(c.This, domain.IsList):
		return m.NewList(slices.Concat(m.ItemsOf(c.This), m.ItemsOf(right)))
	case domain.IsTextual(c.This) && domain.NotNull(c.This):
		return domain.AnyNumber
	}
	return &domain.Schema{Op: model.SchemaUnion, Operand: m.NewList([]domain.Value{c.This, right})}
}
