package interp

import (
	"github.com/mcp-shellguard/shellguard/internal/audit/domain"
	"github.com/mcp-shellguard/shellguard/internal/audit/ir"
)

// A generator and a task that runs beside its caller both stop part-way, and go on later. Each is run to its end
// when it is called, and again wherever it would go on, if it has come to see other input since.

// The named arguments in which a generator that runs again gets what it was sent, and what was stored in what it yielded.
const (
	sentKey   = "\x00sent"
	storedKey = "\x00stored"
)

func (m *Machine) generate(f *domain.Function, c *domain.Call) domain.Value {
	if c.Discarded {
		// It never starts, so its checks count for nothing.
		return m.Maybe(func() domain.Value { return m.enter(f, c) })
	}
	result := m.enter(f, c)
	list, ok := result.(*domain.Object)
	if !ok || !domain.IsList(list) || list.View != nil {
		return result
	}
	operands, yielded := operandsOf(f, c), list.Items.Value
	before, _ := m.Signature(false, operands...)
	given, _ := m.Signature(false, yielded)
	list.View = &domain.View{Swallows: f.Code.Swallows, Read: func(sent domain.Value) []domain.Value {
		now, _ := m.Signature(false, operands...)
		holds, _ := m.Signature(false, yielded)
		if now == before && holds == given && !domain.Tainted(sent) || f.Summary.Active > 0 || m.Dead {
			return list.Parts()
		}
		again := *c
		again.Node, again.Named = nil, m.NewObject(domain.MapObject)
		m.Spread(again.Named, c.Options())
		if m.SetField(again.Named, sentKey, domain.OrUnknown(sent), true); holds != given {
			m.SetField(again.Named, storedKey, m.Doubt(domain.Doubt{Reason: "input is stored in what " + describe(f) + " yields"}, -1), true)
		}
		return domain.NewChoice(list.Parts(), m.ItemsOf(m.Maybe(func() domain.Value { return m.enter(f, &again) })))
	}}
	return list
}

func (m *Machine) yield(n *ir.Yield) domain.Value {
	values, self := m.evalItems([]ir.Node{n.Value}), m.Stack
	if self.Yielded == nil || m.Dead {
		return domain.Unknown
	}
	m.Push(self.Yielded, values...)
	var result domain.Value = domain.Unknown
	if _, delegates := n.Value.(*ir.Spread); delegates && len(values) > 0 {
		// What a generator returns is the last of its list.
		result = domain.Join(result, domain.Filter(domain.AnyElement(values[len(values)-1:]), domain.Tainted))
	}
	if self.Resumed == nil {
		return result
	}
	m.Absorb(domain.Filter(domain.AnyElement(values), isReference), self.Resumed.OwnValue(storedKey))
	sent := m.Get(self.Resumed, sentKey)
	m.Thrown = domain.Join(m.Thrown, domain.Filter(sent, domain.Tainted))
	return domain.Join(result, sent)
}

// task is a call that runs beside the request, with what had been checked and what it could see when it last stopped.
type task struct {
	call      *domain.Bound
	checked   domain.Facts
	signature uint64
	// result stands for what it gives in the end.
	result *domain.External
}

// start runs a call that can't stop its caller.
func (m *Machine) start(f *domain.Function, c *domain.Call) domain.Value {
	result := m.Maybe(func() domain.Value { return m.enter(f, c) })
	call := &domain.Bound{Callee: f, This: c.This, Args: c.Args, Named: c.Named}
	if c.Node.Background {
		m.schedule(call)
	}
	if m.Request != nil && !m.InDeadCode && len(m.tasks) < m.budgets.Signatures {
		signature, _ := m.Signature(false, call)
		later := m.NewInstance(domain.Anonymous)
		if m.tasks = append(m.tasks, task{call, m.CheckedSince(0), signature, later}); !c.Discarded && !domain.Tainted(result) {
			return domain.Join(result, later)
		}
	} else {
		m.postpone(call)
	}
	return result
}

// wake runs the tasks that have come to see other input, as they may wherever the request waits.
func (m *Machine) wake() {
	tasks := m.tasks
	m.tasks = nil
	for _, t := range tasks {
		if !domain.Tainted(t.call) || m.Dead {
			continue
		}
		if now, _ := m.Signature(false, t.call); now != t.signature {
			m.Maybe(func() domain.Value {
				m.Assume(t.checked)
				m.Retain(t.result, m.PassOn(m.Call(t.call, &domain.Call{})))
				// It may have started tasks of its own.
				m.wake()
				m.tasks = nil
				return nil
			})
		}
	}
	m.tasks = tasks
}
