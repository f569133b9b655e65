package flow

import "github.com/mcp-shellguard/shellguard/internal/audit/ir"

func (m *machine) newPromise(c *call) value {
	var result value
	resolve := &native{func(c *call) value {
		result = join(result, m.arg(c, 0))
		return ir.Undefined
	}}
	m.callback(c.this, resolve, &native{func(*call) value { return ir.Undefined }})
	// What resolves it may also be a callback that hasn't run.
	m.dead = false
	if some(result, isCode) || tainted(result) {
		return result
	}
	return join(result, unknown)
}

// once models the wrappers in which a bundler keeps each module until it is first imported.
func (m *machine) once(c *call) value {
	body := c.this
	if wrapper, ok := body.(*object); ok && len(wrapper.fields) > 0 {
		body = wrapper.fields[0].cell.value
	}
	var record *object
	isModule := c.text == "module"
	load := &native{func(*call) value {
		if record == nil && !m.inDeadCode {
			record = m.newModuleRecord()
			m.runBundled(body, record)
		}
		if record == nil || !isModule {
			return unknown
		}
		return m.recognise(record.ownValue("exports"))
	}}
	if f, ok := body.(*function); ok {
		f.state.load = load
	}
	return load
}

func (m *machine) runLast(c *call) value {
	body := m.arg(c, -1)
	inner := &call{this: c.this, args: m.itemsOf(m.arg(c, 0))}
	if c.text == "steps" {
		// A state machine: each turn sees the variables that the turns before wrote.
		inner.args = []value{unknown}
		var result value
		for range 3 {
			result = join(result, m.maybe(func() value { return m.call(body, inner) }))
		}
		return orUnknown(m.passOn(result))
	}
	return m.call(body, inner)
}

// decorate applies no decorator, but takes a method for a tool where one is named as if it made one.
func (m *machine) decorate(c *call) value {
	target := m.arg(c, 0)
	name, isMethod := stringOf(m.arg(c, 1))
	if !isMethod {
		return target
	}
	eachElement(m.itemsOf(c.this), func(decorator value) {
		if registers, ok := first[*native](decorator); ok {
			m.callback(registers, unbind(m.get(target, name)))
		}
	})
	return unknown
}

// channel is one event of one emitter. Emitters of one external class aren't told apart.
type channel struct {
	emitter value
	event   string
}

func (m *machine) listen(c *call) value {
	if event, ok := stringOf(m.arg(c, 0)); ok && !m.inDeadCode {
		key := channel{c.this, event}
		m.listeners[key] = join(m.listeners[key], keep(m.arg(c, 1), isCode))
	}
	// A stream of input, such as a request, gives it to its listeners.
	m.handOver(c, m.passOn(keep(c.this, isTextual)))
	return c.this
}

func (m *machine) emit(c *call) value {
	event, _ := stringOf(m.arg(c, 0))
	if listeners := m.listeners[channel{c.this, event}]; listeners != nil && c.holds()&holdsInput != 0 {
		m.maybe(func() value { return m.call(listeners, &call{node: c.node, this: c.this, args: dropFirst(c.args)}) })
	}
	return anyBool
}
