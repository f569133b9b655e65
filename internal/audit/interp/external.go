package interp

import (
	"github.com/mcp-shellguard/shellguard/internal/audit/domain"
	"github.com/mcp-shellguard/shellguard/internal/audit/model"
)

func (m *Machine) callExternalMethod(receiver *domain.External, byName model.Model, c *domain.Call) domain.Value {
	method := m.Member(receiver, c.Name)
	if method.Exact || method.Model.Builtin == model.BuildSchema || method.Model.Sink != nil {
		return m.CallExternal(method, c)
	}
	if !receiver.IsInstance() {
		if m.Touch(&method.Stored); domain.Some(method.Stored.Value, isIdle) {
			return m.Call(m.withStored(method), c)
		}
	} else if fields := receiver.State.Fields; fields != nil && domain.Some(fields.OwnValue(c.Name), isIdle) {
		return m.Call(fields.OwnValue(c.Name), c)
	} else if receiver.Symbol == domain.Anonymous {
		return m.callMissingMethod(byName, c)
	} else {
		method = &domain.External{Symbol: method.Symbol, State: receiver.State}
	}
	if byName.Handler != nil {
		if result := m.Register(byName.Handler, c); result != nil {
			return result
		}
	}
	// A package's own function is not the built-in method of that name; one of a value that it gave is.
	onFunction := byName.Builtin == model.Bind || byName.Builtin == model.CallWith || byName.Builtin == model.ApplyWith
	if onFunction && byName.Builtin != model.Bind && domain.Some(m.Arg(c, 0), domain.IsCode) && receiver.Model == (model.Model{}) {
		// A function is an odd receiver: this is more likely a method of that name, which calls it.
		return m.CallExternal(method, c)
	}
	if byName.Builtin != 0 && (receiver.Depth > 1 || receiver.IsResult() || onFunction) {
		return m.RunBuiltin(byName, c)
	}
	return m.CallExternal(method, c)
}

// CallExternal calls a value from outside the program, as its row says.
func (m *Machine) CallExternal(e *domain.External, outer *domain.Call) domain.Value {
	c := *outer
	if e.Symbol != domain.Anonymous {
		c.Name = e.LastName()
	}
	if e.Model.Handler != nil {
		if result := m.Register(e.Model.Handler, &c); result != nil {
			return result
		}
	}
	switch {
	case e.Model.Sink != nil:
		return m.RunSink(e, &c)
	case e.Model.Builtin == model.Opaque:
		m.HandOver(&c, nil)
		m.Fallible = m.Fallible || c.Holds()&domain.HoldsInput != 0
		return m.Extend(e, "()")
	case e.Model.Builtin == model.Unread:
		return m.CallUnknown(e, &c)
	case e.Model.Builtin != 0:
		if operator, ok := m.Library.Hooks.Operators[e.Path]; ok {
			return m.overloaded(operator, m.Arg(&c, 0), m.Arg(&c, 1), func() domain.Value { return m.RunBuiltin(e.Model, &c) })
		}
		return m.RunBuiltin(e.Model, &c)
	}
	// As in Array.prototype.join.call(list).
	if byName := m.Library.Methods[c.Name]; byName.Builtin != 0 && c.This != nil && !domain.IsExternal(c.This) && e.IsResult() && e.Symbol != domain.Anonymous {
		return m.RunBuiltin(byName, &c)
	}
	return m.callUnknownOnSink(e, &c)
}

// callUnknownOnSink calls unknown code, whose first argument may be a sink that it wraps, or calls on the others.
func (m *Machine) callUnknownOnSink(e *domain.External, c *domain.Call) domain.Value {
	result := m.CallUnknown(e, c)
	sink, ok := domain.Sole(c.Args[:min(len(c.Args), 1)]).(*domain.External)
	switch {
	case !ok || !sink.Exact || sink.Model.Sink == nil || sink.Model.Sink.RunsCode() || c.Node == nil:
		return result
	case len(c.Args) > 1 && domain.Tainted(m.Arg(c, 1)) || len(c.Args) > 2 && c.Holds()&domain.HoldsInput != 0:
		m.Maybe(func() domain.Value {
			return m.RunSink(sink, &domain.Call{Node: c.Node, Args: c.Args[1:], Named: c.Named})
		})
		return result
	}
	return domain.Join(result, sink)
}

// isIdle reports whether v is a function that isn't running. One that has replaced a method, and calls it, means the original.
func isIdle(v domain.Value) bool {
	f := domain.ClosureOf(v)
	return domain.IsCode(v) && (f == nil || f.Summary.Active == 0)
}

// presetMember gives a property of a sink that was given options, if that is a sink too, which then has them.
func (m *Machine) presetMember(b *domain.Bound, name string) domain.Value {
	if e, ok := b.Callee.(*domain.External); ok && e.Model.Sink != nil && m.Member(e, name).Exact {
		return &domain.Bound{Callee: m.Member(e, name), Named: b.Named}
	}
	return nil
}
