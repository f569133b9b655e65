package flow

import "github.com/mcp-shellguard/shellguard/internal/audit/ir"

// maxRepeatedLoops is how deep in nested loops a body still runs twice, so that
// the second turn sees what the first wrote.
const maxRepeatedLoops = 2

func (m *machine) evalLoop(n *ir.Loop) {
	outer := m.frame
	turn := func(item value, _ bool) {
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
	items := m.itemsOf(m.eval(n.Over))
	if len(items) == 0 || m.dead {
		m.frame = m.newFrame(n.Scope, outer)
		m.visitDead(n.Body)
		m.frame = outer
	}
	m.each(items, turn)
}

// repeat runs a loop's body, which may also not run at all.
func (m *machine) repeat(body func()) {
	m.loops++
	m.enterLoop()
	for turn := 0; turn < 2 && !m.dead; turn++ {
		wrote := false
		m.maybe(func() value {
			mark := len(m.trail)
			body()
			wrote = len(m.trail) > mark
			return nil
		})
		if !wrote || m.loops > maxRepeatedLoops || m.weary() {
			break
		}
	}
	m.loopDepth--
	m.loops--
}

// maxUnrolled caps the turns of nested loops over constants, which tell little apart.
const maxUnrolled = 64

// each visits the elements of a list in order. Those of a choice are on paths of their own.
func (m *machine) each(items []value, visit func(item value, repeated bool)) {
	size := 0
	for _, item := range items {
		if size++; !isPlain(item) {
			size += sizeOf(item) - 1
		}
	}
	outer := m.turns
	if m.turns = max(outer, 1) * size; m.turns > maxUnrolled && holdsOfAll(items) == 0 && (outer > 1 || size > 4*maxUnrolled) {
		items, m.turns = []value{&many{anyElement(items)}}, outer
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
		m.loopStart, m.loopFinds = m.steps, m.finds()
	}
}

func (m *machine) finds() int { return m.registrations + m.inputSinks }

// weary reports whether the running loops should take all their remaining turns as one.
func (m *machine) weary() bool {
	if m.loopFinds != m.finds() {
		m.loopStart, m.loopFinds = m.steps, m.finds()
	}
	return m.inDeadCode || m.exhausted() || m.impatient() || m.steps-m.loopStart > loopAllowance
}

func (m *machine) eachInOrder(items []value, visit func(value, bool)) {
	for i, item := range items {
		if m.dead {
			return
		}
		if (i < len(items)-1 || !isPlain(item)) && m.weary() {
			m.eachOfMany(orUnknown(anyElement(items[i:])), visit)
			return
		}
		switch item := item.(type) {
		case *choice:
			options := make([]alt, len(item.options))
			for i, option := range item.options {
				options[i].value = option
			}
			m.fork(options, func(option value) value {
				m.eachInOrder(option.(*sequence).parts, visit)
				return nil
			})
		case *many:
			m.eachOfMany(item.value, visit)
		default:
			visit(m.refresh(item), false)
		}
	}
}

// eachOfMany visits an element that stands for any number. What the body checks of it holds
// afterwards even if the loop never ran, since there is then no such element.
func (m *machine) eachOfMany(item value, visit func(value, bool)) {
	var checked guard
	m.repeat(func() {
		visit(m.refresh(item), true)
		if m.dead || !tainted(item) {
			return
		}
		checked = nil
		for _, w := range m.writesSince(&m.merges[len(m.merges)-1]) {
			if l, ok := w.value.(*limits); ok && belongsTo(w.cell, item) {
				checked = append(checked, fact{w.cell, l})
			}
		}
	})
	m.assume(checked)
}

// belongsTo reports whether c holds the checks of input that v is or contains.
func belongsTo(c *cell, v value) bool {
	var below func(s *source) bool
	below = func(s *source) bool {
		for _, child := range s.children {
			if below(child) {
				return true
			}
		}
		return c == &s.checked
	}
	for _, h := range holesIn(v) {
		if below(h.source) {
			return true
		}
	}
	return false
}
