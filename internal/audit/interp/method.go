package interp

import (
	"slices"

	"github.com/mcp-shellguard/shellguard/internal/audit/domain"
	"github.com/mcp-shellguard/shellguard/internal/audit/model"
)

// callMethod calls receiver.name.
func (m *machine) callMethod(receiver domain.Value, name string, c *domain.Call) domain.Value {
	c.Name = name
	u, ok := receiver.(*domain.Union)
	if !ok {
		return m.callMethodOfOne(receiver, c)
	}
	// Strings go together, so that a check covers them all at once.
	var options []domain.Alt
	var texts domain.UnionBuilder
	for _, a := range u.Alts {
		if !domain.IsTextual(a.Value) {
			options = append(options, a)
		} else if domain.NotNull(a.Value) {
			texts.Add(a.Value, a.Facts)
		}
	}
	hasMethod := func(a domain.Alt) bool {
		return domain.IsRecord(a.Value) && domain.Some(m.get(a.Value, name), domain.IsCode)
	}
	if text := texts.Value(); text != nil && (text != domain.Unknown || !slices.ContainsFunc(options, hasMethod)) {
		options = append(options, domain.Alt{Value: text})
	}
	return m.Fork(options, func(receiver domain.Value) domain.Value { return m.callMethodOfOne(receiver, c) })
}

func (m *machine) callMethodOfOne(receiver domain.Value, c *domain.Call) domain.Value {
	if c.This != receiver {
		narrowed := *c
		narrowed.This, c = receiver, &narrowed
	}
	row := m.library.Methods[c.Name]
	switch r := receiver.(type) {
	case *domain.Schema:
		return m.buildSchema(r, c)
	case *domain.External:
		return m.callExternalMethod(r, row, c)
	case *domain.Object:
		if r.Kind != domain.RecordObject && row.Builtin != 0 {
			return m.runBuiltin(row, c)
		}
		if row.Handler != nil && m.isServer(r) {
			if result := m.register(row.Handler, c); result != nil {
				return result
			}
		}
	case *domain.Message:
		if row.Builtin == model.GetKey {
			return m.runBuiltin(row, c)
		}
	case *domain.Function:
	default:
		return m.callMissingMethod(row, c)
	}
	method, _ := m.property(receiver, c.Name)
	_, isEnvelope := receiver.(*domain.Message)
	if domain.Some(method, m.isUnderstood) || isEnvelope && domain.Tainted(method) {
		return m.call(method, c)
	}
	if e, ok := domain.First[*domain.External](method); ok && row == (model.Model{}) {
		return m.callExternal(e, c)
	}
	return m.callMissingMethod(row, c)
}

func (m *machine) isServer(o *domain.Object) bool {
	// A constructor that has run before may be skipped, so a class's first instance speaks for the others.
	if class := domain.ClassOf(o); class != nil && class.Instance != nil {
		o = class.Instance
	}
	return slices.ContainsFunc(m.library.ServerFields, func(name string) bool { return o.Own(name) != nil })
}

// callMissingMethod calls a method that the program isn't seen to give the receiver.
func (m *machine) callMissingMethod(row model.Model, c *domain.Call) domain.Value {
	if row.Handler != nil && !domain.IsList(c.This) {
		if result := m.register(row.Handler, c); result != nil {
			return result
		}
	}
	if methods := m.valueMethods[c.Name]; methods != nil && !domain.IsRecord(c.This) && c.This != domain.Unknown && row.Builtin == 0 {
		return m.Fork(methods, func(method domain.Value) domain.Value { return m.call(method, c) })
	}
	// A built-in's name says little about a receiver that isn't known, unless the call isn't like the built-in's.
	unlikeBuiltin := row.Builtin == 0 || c.Node != nil && c.Node.Awaited || len(c.Args) > 1 && domain.IsRecord(c.Args[0])
	mayBeOwn := domain.Some(c.This, func(v domain.Value) bool { return v == domain.Unknown || domain.IsNull(v) || domain.IsRecord(v) })
	onFunction := row.Builtin == model.CallWith || row.Builtin == model.ApplyWith || row.Builtin == model.Bind
	if mayBeOwn && unlikeBuiltin && !onFunction && c.Holds()&domain.HoldsInput != 0 {
		if result := m.callByName(c.Name, c); result != nil {
			return result
		}
	}
	if row.Builtin != 0 {
		return m.runBuiltin(row, c)
	}
	return m.callUnknown(nil, c)
}
