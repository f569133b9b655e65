package interp

import (
	"github.com/mcp-shellguard/shellguard/internal/audit/domain"
	"github.com/mcp-shellguard/shellguard/internal/audit/ir"
)

// maxRepeatedLoops is how deep in nested loops a body still runs twice, so that
// the second turn sees what the first wrote.
const maxRepeatedLoops = 2

func (m *machine) evalLoop(n *ir.Loop) {
	outer := m.frame
	turn := func(item domain.Value, _ bool) {
		m.frame = m.newFrame(n.Scope, outer)
		if n.Item != nil {
			m.assign(n.Item, item)
		}
		m.perform(n.Body)
		m.frame = outer
	}
	if n.Over == nil {
		m.repeat(func() { turn(nil, true) })
		return
	}
	items := m.ItemsOf(m.eval(n.Over))
	if len(items) == 0 || m.Dead {
		m.frame = m.newFrame(n.Scope, outer)
		m.visitDead(n.Body)
		m.frame = outer
	}
	m.each(items, turn)
}

// repeat runs a loop's body, which may also not run at all.
func (m *machine) repeat(body func()) {
	m.Loops++
	m.enterLoop()
	for turn := 0; turn < 2 && !m.Dead; turn++ {
		wrote := false
		m.Maybe(func() domain.Value {
			mark := len(m.Trail)
			body()
			wrote = len(m.Trail) > mark
			return nil
		})
		if !wrote || m.Loops > maxRepeatedLoops || m.weary() {
			break
		}
	}
	m.loopDepth--
	m.Loops--
}

// maxUnrolled caps the turns of nested loops over constants, which tell little apart.
const maxUnrolled = 64

// each visits the elements of a list in order. Those of a choice are on paths of their own.
func (m *machine) each(items []domain.Value, visit func(item domain.Value, repeated bool)) {
	size := 0
	for _, item := range items {
		if size++; !domain.IsPlain(item) {
			size += domain.SizeOf(item) - 1
		}
	}
	outer := m.turns
	if m.turns = max(outer, 1) * size; m.turns > maxUnrolled && domain.ContentsOfAll(items) == 0 && (outer > 1 || size > 4*maxUnrolled) {
		items, m.turns = []domain.Value{&domain.Repeat{domain.AnyElement(items)}}, outer
	}
	m.enterLoop()
	m.eachInOrder(items, visit)
	m.loopDepth--
	m.turns = outer
}

// loopAllowance is for a nest of loops since it last registered a handler or led input to a sink.
const loopAllowance = 20_000

func (m *machine) enterLoop() {
	if m.loopDepth++; m.loopDepth == 1 {
		m.loopStart, m.loopFinds = m.Steps, m.finds()
	}
}

func (m *machine) finds() int { return m.registrations + m.inputSinks }

// weary reports whether the running loops should take all their remaining turns as one.
func (m *machine) weary() bool {
	if m.loopFinds != m.finds() {
		m.loopStart, m.loopFinds = m.Steps, m.finds()
	}
	return m.InDeadCode || m.exhausted() || m.impatient() || m.Steps-m.loopStart > loopAllowance
}

func (m *machine) eachInOrder(items []domain.Value, visit func(domain.Value, bool)) {
	for i, item := range items {
		if m.Dead {
			return
		}
		if (i < len(items)-1 || !domain.IsPlain(item)) && m.weary() {
			m.eachOfMany(domain.OrUnknown(domain.AnyElement(items[i:])), visit)
			return
		}
		switch item := item.(type) {
		case *domain.Choice:
			options := make([]domain.Alt, len(item.Options))
			for i, option := range item.Options {
				options[i].Value = option
			}
			m.Fork(options, func(option domain.Value) domain.Value {
				m.eachInOrder(option.(*domain.Sequence).Parts, visit)
				return nil
			})
		case *domain.Repeat:
			m.eachOfMany(item.Value, visit)
		default:
			visit(m.Refresh(item), false)
		}
	}
}

// eachOfMany visits an element that stands for any number. What the body checks of it holds
// afterwards even if the loop never ran, since there is then no such element.
func (m *machine) eachOfMany(item domain.Value, visit func(domain.Value, bool)) {
	var checked domain.Facts
	m.repeat(func() {
		visit(m.Refresh(item), true)
		if m.Dead || !domain.Tainted(item) {
			return
		}
		checked = nil
		for _, w := range m.WritesSince(&m.Merges[len(m.Merges)-1]) {
			if l, ok := w.Value.(*domain.Constraint); ok && belongsTo(w.Cell, item) {
				checked = append(checked, domain.Fact{w.Cell, l})
			}
		}
	})
	m.Assume(checked)
}

// belongsTo reports whether c holds the checks of input that v is or contains.
func belongsTo(c *domain.Cell, v domain.Value) bool {
	var below func(s *domain.Source) bool
	below = func(s *domain.Source) bool {
		for _, child := range s.Children {
			if below(child) {
				return true
			}
		}
		return c == &s.Checked
	}
	for _, h := range domain.TaintsIn(v) {
		if below(h.Source) {
			return true
		}
	}
	return false
}
