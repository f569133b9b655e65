package interp

import (
	"slices"

	"github.com/mcp-shellguard/shellguard/internal/audit/domain"
	"github.com/mcp-shellguard/shellguard/internal/audit/model"
)

// This file covers the methods that run without the source calling them.

// hasHook reports whether the program defines any method of a hook.
func (m *Machine) hasHook(hook model.Hook) bool {
	return slices.ContainsFunc(hook, func(name string) bool { return m.methods[name] != nil })
}

// hookOf gives the first method of a hook that v has, or nil.
func (m *Machine) hookOf(v domain.Value, hook model.Hook) domain.Value {
	for _, name := range hook {
		if o, ok := v.(*domain.Object); ok && m.methods[name] != nil {
			if method, _ := m.Find(o, o, name, MaxInheritance); domain.Some(method, domain.IsCode) {
				return domain.Filter(method, domain.IsCode)
			}
		}
	}
	return nil
}

// CallHook calls a hook of each object that v may be. It gives nil where none has it.
func (m *Machine) CallHook(v domain.Value, hook model.Hook, args ...domain.Value) domain.Value {
	if !m.hasHook(hook) {
		return nil
	}
	return domain.Map(v, func(v domain.Value) domain.Value {
		method := m.hookOf(v, hook)
		if method == nil || m.Dead {
			return nil
		}
		return domain.OrUnknown(m.Maybe(func() domain.Value { return m.Call(method, &domain.Call{This: v, Args: slices.Clone(args)}) }))
	})
}

// overloaded gives what the operands' own methods make of an operator, or else what plain does. Where an
// operand is one of several values, it may be either.
func (m *Machine) overloaded(operator model.Overload, x, y domain.Value, plain func() domain.Value) domain.Value {
	operand, result := x, m.CallHook(x, operator.Left, y)
	if result == nil {
		operand, result = y, m.CallHook(y, operator.Right, x)
	}
	if _, isObject := operand.(*domain.Object); isObject && result != nil {
		return result
	}
	return domain.Join(result, plain())
}

// iterate gives the elements of an object that has its own way to be iterated, or nil.
func (m *Machine) iterate(o *domain.Object) []domain.Value {
	hooks := &m.Library.Hooks
	iterator := m.CallHook(o, hooks.Iterate)
	if iterator == nil && m.hookOf(o, hooks.Next) != nil {
		iterator = o
	} else if iterator == nil {
		return nil
	}
	if !domain.Some(iterator, domain.IsRecord) {
		return append([]domain.Value{}, m.ItemsOf(iterator)...)
	}
	element := domain.AnyElement(m.ItemsOf(domain.Filter(iterator, func(v domain.Value) bool { return !domain.IsRecord(v) })))
	m.repeat(func() {
		next := m.CallHook(iterator, hooks.Next)
		if next == nil {
			next = m.PassOn(iterator)
		} else if hooks.NextValue != "" {
			next = m.Get(next, hooks.NextValue)
		}
		element = domain.Join(element, next)
	})
	return []domain.Value{&domain.Repeat{Value: domain.OrUnknown(element)}}
}

// yieldedBy gives what f makes of each pair of values that an iterator, which is a function, passes to its callback.
func (m *Machine) yieldedBy(iterator domain.Value, f func(first, second domain.Value) domain.Value) []domain.Value {
	yielded := m.NewList(nil)
	m.Maybe(func() domain.Value {
		return m.Callback(iterator, &domain.Native{Run: func(c *domain.Call) domain.Value {
			m.Push(yielded, f(m.Arg(c, 0), m.Arg(c, 1)))
			return domain.AnyBool
		}})
	})
	// One that wasn't followed may have passed on anything that it holds.
	if len(yielded.Parts()) == 0 {
		var held domain.Value = domain.Unknown
		if domain.Tainted(iterator) {
			held = m.Doubt(domain.Doubt{Reason: "it isn't known what an iterator that holds input yields"}, -1)
		}
		return []domain.Value{&domain.Repeat{Value: f(held, held)}}
	}
	return yielded.Parts()
}

// settled gives what waiting for v does.
func (m *Machine) settled(v domain.Value) domain.Value {
	if steps := m.CallHook(v, m.Library.Hooks.Await); steps != nil {
		return domain.Join(v, domain.AnyElement(m.ItemsOf(steps)))
	}
	if !m.hasHook(m.Library.Hooks.Then) {
		return v
	}
	result := v
	m.CallHook(v, m.Library.Hooks.Then, &domain.Native{Run: func(c *domain.Call) domain.Value {
		result = domain.Join(result, m.Arg(c, 0))
		return domain.Undefined
	}}, domain.Unknown)
	return result
}

// callOverrides gives input, which may be nil, to the methods of o that only its base class, which isn't read, can be meant to call.
func (m *Machine) callOverrides(o *domain.Object, input domain.Value) {
	m.eachMethod(o, func(name string, method domain.Value) {
		switch s := method.(*domain.Function).Summary; {
		case m.solver.Mentions(name) || s.IsHandler || s.Active > 0 || name == m.Library.Initializer:
		case input == nil && (!domain.Tainted(o) || !m.isOwn(o)):
			m.NoteUncalled(method)
		case m.leadsToSink(method):
			m.Maybe(func() domain.Value {
				return m.Call(method, &domain.Call{This: o, Args: []domain.Value{&domain.Repeat{Value: domain.OrUnknown(input)}}})
			})
		default:
			m.ExposeCallback(method, "may be called by a base class that wasn't read")
		}
	})
}
