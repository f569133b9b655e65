package interp

import (
	"slices"

	"github.com/mcp-shellguard/shellguard/internal/audit/domain"
	"github.com/mcp-shellguard/shellguard/internal/audit/ir"
)

func (m *machine) evalCall(n *ir.Call, discarded bool) domain.Value {
	c := &domain.Call{Node: n, Construct: n.New, Discarded: discarded}
	var callee, key domain.Value
	method, isMethod := n.Callee.(*ir.Get)
	if isMethod {
		c.This = m.eval(method.Object)
		key = m.eval(method.Key)
	} else {
		callee = m.eval(n.Callee)
	}
	c.Args = m.evalItems(n.Args)
	if n.Named != nil {
		c.Named = m.NewObject(domain.MapObject)
		m.fill(c.Named, n.Named)
	}
	if m.Dead {
		return nil
	}
	name, named := m.keyName(key)
	var result domain.Value
	switch {
	case isMethod && named && n.This == nil && !n.New:
		result = m.callMethod(c.This, name, c)
	case isMethod:
		callee = m.index(c.This, key)
		fallthrough
	default:
		if n.This != nil {
			c.This = m.eval(n.This)
			callee = domain.Map(callee, domain.Unbind)
		}
		result = m.call(callee, c)
	}
	if m.Dead && m.onOnlyPath() {
		// A call that ends every path is more likely misjudged than meant.
		m.Dead, result = false, domain.Unknown
	}
	return domain.OrUnknown(result)
}

func (m *machine) onOnlyPath() bool {
	return m.InDeadCode ||
		m.OpenBranches == 0 && !slices.ContainsFunc(m.Merges, func(g domain.Merge) bool { return len(g.Outcomes) > 0 })
}

// Callback calls a function that a builtin was given.
func (m *machine) Callback(f domain.Value, args ...domain.Value) domain.Value {
	if m.Dead {
		return nil
	}
	return m.call(f, &domain.Call{Args: args})
}

func (m *machine) call(callee domain.Value, c *domain.Call) domain.Value {
	switch f := callee.(type) {
	case *domain.Union:
		options := domain.Filter(f, domain.NotNull)
		if domain.Some(options, m.isUnderstood) {
			options = domain.Filter(options, m.isUnderstood)
		}
		return m.Fork(domain.Alts(options), func(f domain.Value) domain.Value { return m.call(f, c) })
	case *domain.Function:
		if c.Construct || f.Class != nil && m.library.Initializer != "" {
			return m.construct(f, c)
		}
		if f.Code == nil {
			// A conversion to a named type.
			return m.Arg(c, 0)
		}
		return m.enter(f, c)
	case *domain.Bound:
		inner := *c
		inner.This, inner.Args = f.This, slices.Concat(f.Args, c.Args)
		if f.Named != nil {
			inner.Named = m.NewObject(domain.MapObject)
			m.spread(inner.Named, f.Named)
			if c.Named != nil {
				m.spread(inner.Named, c.Named)
			}
		}
		return m.call(f.Callee, &inner)
	case *domain.Native:
		return f.Run(c)
	case *domain.External:
		return m.callExternal(f, c)
	case *domain.Taint:
		// An accessor of a request, such as query("name").
		if name, ok := domain.StringOf(m.Arg(c, 0)); ok {
			return m.Child(f, name)
		}
		return f
	case *domain.Schema:
		return m.enforce(f, m.Arg(c, 0))
	case *domain.Object:
		if m.library.Invoker != "" {
			if method, ok := m.get(f, m.library.Invoker).(*domain.Bound); ok && domain.ClosureOf(method) != nil {
				return m.call(method, c)
			}
		}
	}
	return m.callUnknown(nil, c)
}

func (m *machine) isUnderstood(v domain.Value) bool {
	e, ok := v.(*domain.External)
	return domain.IsCode(v) || ok && e.Exact
}

// callUnknown calls code that isn't there to be read. It passes input on and calls its callbacks.
// What it gives otherwise is result, if that isn't nil.
func (m *machine) callUnknown(result domain.Value, c *domain.Call) domain.Value {
	var input domain.Value
	if !domain.IsRecord(c.This) {
		input = m.PassOn(c.This)
	}
	input = domain.Join(input, m.PassOn(c.All()...))
	returned := m.handOver(c, input)
	// What is awaited has been read from somewhere, and is no longer what the caller sent.
	if c.Node != nil && c.Node.Awaited {
		input = nil
	}
	if input != nil && c.Name != "" {
		input = m.Mark(input, c.Pos(), "passed through "+c.Name+"()")
	}
	if e, ok := m.Arg(c, 0).(*domain.Message); ok {
		input = domain.Join(input, e)
	}
	if input == nil {
		result = domain.OrUnknown(result)
	}
	return domain.Join(domain.Join(input, result), returned)
}

// handOver gives a call's arguments to code that isn't followed. Callbacks that can see input run
// now; the sweep runs the others. It gives what they return, and the functions themselves, since
// a wrapper's result stands for what it wraps.
func (m *machine) handOver(c *domain.Call, input domain.Value) domain.Value {
	var results domain.UnionBuilder
	arguments := c.Args
	if c.Named != nil {
		arguments = slices.Concat(arguments, m.EntriesOf(c.Named, func(_, v domain.Value) domain.Value { return v }))
	}
	domain.EachElement(arguments, func(argument domain.Value) {
		for _, a := range domain.Alts(argument) {
			if o, ok := a.Value.(*domain.Object); ok && o.Kind != domain.ListObject {
				o.Escaped = true
			}
			if !domain.IsCode(a.Value) {
				continue
			}
			results.Add(a.Value, nil)
			if f, ok := a.Value.(*domain.Function); (input != nil || domain.Tainted(a.Value)) && (!ok || f.Class == nil) {
				result := m.Maybe(func() domain.Value { return m.Callback(a.Value, &domain.Repeat{domain.OrUnknown(input)}) })
				results.Add(domain.Filter(result, domain.Tainted), nil)
			}
		}
	})
	return results.Value()
}
