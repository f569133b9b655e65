package interp

import "github.com/mcp-shellguard/shellguard/internal/audit/domain"

func (m *machine) newPromise(c *domain.Call) domain.Value {
	var result domain.Value
	resolve := &domain.Native{func(c *domain.Call) domain.Value {
		result = domain.Join(result, m.Arg(c, 0))
		return domain.Undefined
	}}
	m.Callback(c.This, resolve, &domain.Native{func(*domain.Call) domain.Value { return domain.Undefined }})
	// What resolves it may also be a callback that hasn't run.
	m.Dead = false
	if domain.Some(result, domain.IsCode) || domain.Tainted(result) {
		return result
	}
	return domain.Join(result, domain.Unknown)
}

// once models the wrappers in which a bundler keeps each module until it is first imported.
func (m *machine) once(c *domain.Call) domain.Value {
	body := c.This
	if wrapper, ok := body.(*domain.Object); ok && len(wrapper.Fields) > 0 {
		body = wrapper.Fields[0].Cell.Value
	}
	var record *domain.Object
	isModule := c.Text == "module"
	load := &domain.Native{func(*domain.Call) domain.Value {
		if record == nil && !m.InDeadCode {
			record = m.newModuleRecord()
			m.runBundled(body, record)
		}
		if record == nil || !isModule {
			return domain.Unknown
		}
		return m.recognise(record.OwnValue("exports"))
	}}
	if f, ok := body.(*domain.Function); ok {
		f.Summary.Load = load
	}
	return load
}

func (m *machine) runLast(c *domain.Call) domain.Value {
	body := m.Arg(c, -1)
	inner := &domain.Call{This: c.This, Args: m.ItemsOf(m.Arg(c, 0))}
	if c.Text == "steps" {
		// A state machine: each turn sees the variables that the turns before wrote.
		inner.Args = []domain.Value{domain.Unknown}
		var result domain.Value
		for range 3 {
			result = domain.Join(result, m.Maybe(func() domain.Value { return m.call(body, inner) }))
		}
		return domain.OrUnknown(m.PassOn(result))
	}
	return m.call(body, inner)
}

// decorate applies no decorator, but takes a method for a tool where one is named as if it made one.
func (m *machine) decorate(c *domain.Call) domain.Value {
	target := m.Arg(c, 0)
	name, isMethod := domain.StringOf(m.Arg(c, 1))
	if !isMethod {
		return target
	}
	domain.EachElement(m.ItemsOf(c.This), func(decorator domain.Value) {
		if registers, ok := domain.First[*domain.Native](decorator); ok {
			m.Callback(registers, domain.Unbind(m.get(target, name)))
		}
	})
	return domain.Unknown
}

// channel is one event of one emitter. Emitters of one external class aren't told apart.
type channel struct {
	emitter domain.Value
	event   string
}

func (m *machine) listen(c *domain.Call) domain.Value {
	if event, ok := domain.StringOf(m.Arg(c, 0)); ok && !m.InDeadCode {
		key := channel{c.This, event}
		m.listeners[key] = domain.Join(m.listeners[key], domain.Filter(m.Arg(c, 1), domain.IsCode))
	}
	// A stream of input, such as a request, gives it to its listeners.
	m.handOver(c, m.PassOn(domain.Filter(c.This, domain.IsTextual)))
	return c.This
}

func (m *machine) emit(c *domain.Call) domain.Value {
	event, _ := domain.StringOf(m.Arg(c, 0))
	if listeners := m.listeners[channel{c.This, event}]; listeners != nil && c.Holds()&domain.HoldsInput != 0 {
		m.Maybe(func() domain.Value {
			return m.call(listeners, &domain.Call{Node: c.Node, This: c.This, Args: domain.DropFirst(c.Args)})
		})
	}
	return domain.AnyBool
}
