package builtin

import (
	"github.com/mcp-shellguard/shellguard/internal/audit/domain"
	"github.com/mcp-shellguard/shellguard/internal/audit/ir"
	"github.com/mcp-shellguard/shellguard/internal/audit/model"
)

// newPromise gives what a promise is resolved with. It also stands for a value that comes later.
func (m *Machine) newPromise(c *domain.Call) domain.Value {
	if m.answers[c.Node] == nil {
		m.answers[c.Node] = &domain.Cell{}
	}
	answer, maker := m.answers[c.Node], m.Request
	var result domain.Value
	later, settling := m.NewInstance(domain.Anonymous), true
	resolve := &domain.Native{Run: func(c *domain.Call) domain.Value {
		if settling {
			result = domain.Join(result, m.Arg(c, 0))
		} else if input := m.PassOn(c.Args...); input != nil {
			if m.Give(later, input); m.Request != maker && maker != nil {
				m.Put(answer, nil, domain.Join(answer.Value, input), true)
			}
		}
		return domain.Undefined
	}}
	reject := &domain.Native{Run: func(c *domain.Call) domain.Value {
		m.Thrown = domain.Join(m.Thrown, domain.Filter(m.Arg(c, 0), domain.Tainted))
		return domain.Undefined
	}}
	doubt := m.Lend(func() { m.Callback(c.This, resolve, reject) })
	m.Dead, settling, result = false, false, domain.Join(domain.Join(result, doubt), m.ReadCell(answer))
	if domain.Some(result, domain.IsCode) || domain.Tainted(result) {
		return result
	}
	return domain.Join(result, later)
}

// once models the wrappers in which a bundler keeps each module until it is first imported.
func (m *Machine) once(c *domain.Call) domain.Value {
	body := c.This
	if wrapper, ok := body.(*domain.Object); ok && len(wrapper.Fields) > 0 {
		body = wrapper.Fields[0].Cell.Value
	}
	var record *domain.Object
	isModule := c.Row.Builtin == model.OnceModule
	load := &domain.Native{Run: func(*domain.Call) domain.Value {
		if record == nil && !m.InDeadCode {
			record = m.NewModuleRecord()
			m.RunBundled(body, record)
		}
		if record == nil || !isModule {
			return domain.Unknown
		}
		return m.Recognise(record.OwnValue(ir.ExportsKey))
	}}
	if f, ok := body.(*domain.Function); ok {
		f.Summary.Load = load
	}
	return load
}

func (m *Machine) runLast(c *domain.Call) domain.Value {
	body := m.Arg(c, -1)
	inner := &domain.Call{This: c.This, Args: m.ItemsOf(m.Arg(c, 0))}
	if c.Row.Builtin == model.RunSteps {
		// A state machine: each turn sees the variables that the turns before wrote.
		inner.Args = []domain.Value{domain.Unknown}
		var result domain.Value
		for range 3 {
			result = domain.Join(result, m.Maybe(func() domain.Value { return m.Call(body, inner) }))
		}
		return domain.OrUnknown(m.PassOn(result))
	}
	return m.Call(body, inner)
}

// decorate applies no decorator, but takes a method for a tool where one is named as if it made one.
func (m *Machine) decorate(c *domain.Call) domain.Value {
	target := m.Arg(c, 0)
	name, isMethod := domain.StringOf(m.Arg(c, 1))
	if !isMethod {
		return target
	}
	domain.EachElement(m.ItemsOf(c.This), func(decorator domain.Value) {
		if registers, ok := domain.First[*domain.Native](decorator); ok {
			m.Callback(registers, domain.Unbind(m.Get(target, name)))
		}
	})
	return domain.Unknown
}

// channel is one event of one emitter. Emitters of one external class aren't told apart.
type channel struct {
	emitter any
	event   string
}

// An emitter has a channel with all its listeners, and one with those whose event has a computed name.
const everyEvent, unnamedEvent = "\x00every", "\x00unnamed"

// eventsOf gives the events that a name may stand for, or otherwise if they aren't known.
func eventsOf(name domain.Value, otherwise string) (events []string) {
	for _, a := range domain.Alts(name) {
		switch v := a.Value.(type) {
		case *domain.Const:
			events = append(events, v.Text)
		case *domain.External:
			events = append(events, v.Path)
		default:
			return []string{otherwise}
		}
	}
	return events
}

func (m *Machine) listenersOf(emitter domain.Value, event string) *domain.Cell {
	key := channel{emitter, event}
	if e, ok := domain.First[*domain.External](emitter); ok {
		key.emitter = e.Symbol
	}
	if m.listeners[key] == nil {
		m.listeners[key] = &domain.Cell{}
	}
	return m.listeners[key]
}

func (m *Machine) listen(c *domain.Call) domain.Value {
	for _, event := range append(eventsOf(m.Arg(c, 0), unnamedEvent), everyEvent) {
		if listeners := m.listenersOf(c.This, event); !m.InDeadCode {
			m.Put(listeners, nil, domain.Join(listeners.Value, domain.Filter(m.Arg(c, 1), domain.IsCode)), true)
		}
	}
	if e, ok := domain.First[*domain.External](c.This); ok && e.IsInstance() {
		// A dependency's emitter may call it with anything.
		m.Retain(e, domain.Filter(m.Arg(c, 1), domain.IsCode))
		m.ExposeCallback(m.Arg(c, 1), "listens to code that wasn't read")
	}
	// A stream of input, such as a request, gives it to its listeners.
	m.HandOver(c, m.PassOn(domain.Filter(c.This, domain.IsTextual)))
	return c.This
}

func (m *Machine) emit(c *domain.Call) domain.Value {
	var listeners domain.Value
	for _, event := range append(eventsOf(m.Arg(c, 0), everyEvent), unnamedEvent) {
		cell := m.listenersOf(c.This, event)
		m.Touch(cell)
		listeners = domain.Join(listeners, domain.Filter(cell.Value, domain.IsCode))
	}
	if c.Holds()&domain.HoldsInput == 0 {
		m.NoteUncalled(listeners)
	} else if listeners != nil {
		m.Maybe(func() domain.Value {
			return m.Call(listeners, &domain.Call{Node: c.Node, This: c.This, Args: domain.DropFirst(c.Args)})
		})
	}
	return domain.AnyBool
}
