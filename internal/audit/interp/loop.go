package interp

import (
	"fmt"
	"slices"

	"github.com/mcp-shellguard/shellguard/internal/audit/domain"
	"github.com/mcp-shellguard/shellguard/internal/audit/ir"
)

func (m *Machine) evalLoop(n *ir.Loop) {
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
		sinks := m.sinks
		m.repeat(func() { turn(nil, true) })
		if m.Request == nil && m.sinks > sinks && !m.InDeadCode {
			m.resumeLater(n)
		}
		return
	}
	over := m.Eval(n.Over)
	items := m.ItemsOf(over)
	if len(items) == 0 || m.Dead {
		m.frame = m.newFrame(n.Scope, outer)
		m.visitDead(n.Body)
		m.frame = outer
	}
	list, isList := over.(*domain.Object)
	if !isList || !domain.IsList(list) {
		m.Each(items, turn)
		return
	}
	before := list.Items.Value
	m.Each(items, turn)
	// The loop also sees what its body has added, as one over a worklist does.
	if growth, _ := m.GrowthOf(before, list.Items.Value); growth&(domain.AnyTaint|domain.NewShape) != 0 {
		m.repeat(func() { turn(domain.OrUnknown(m.Refresh(domain.AnyElement(list.Parts()))), true) })
	}
}

// looping measures the running function's loops.
type looping struct {
	// loopDepth counts the open ones; turns is the product of the known lengths.
	loopDepth, turns int
	// loopStart and loopFinds are the steps and the finds when they last found something.
	loopStart, loopFinds int
}

// repeat runs a loop's body, which may also not run at all, until a turn shows the next one nothing new.
func (m *Machine) repeat(body func()) {
	m.Loops++
	m.enterLoop()
	sinks := m.sinks
	for turn := 1; !m.Dead; turn++ {
		changed, written, growth := m.Turn(body)
		// While the program is set up, there is no input that a further turn could carry.
		if growth <= domain.Changed || m.InDeadCode || m.Request == nil && growth&domain.AnyTaint == 0 && (turn > 1 || m.Loops > 2 || m.pastLoopBudget()) {
			break
		}
		last := turn >= m.budgets.LoopTurns || m.pastLoopBudget() && (turn > 1 || m.loopDepth > 1)
		var doubt domain.Value
		if last && growth&(domain.NewInput|domain.NewDoubt) != 0 {
			doubt = m.Doubt(domain.Doubt{Reason: "a loop hadn't settled by its last turn, which is a limit", Limit: growth&domain.NewInput != 0}, -1)
			// Input may yet move on to a cell that has so far been given the same each time.
			changed = written
		}
		for i := 0; i < len(changed) && (last || turn > 1 && growth&domain.NewConstant != 0); i++ {
			m.Widen(changed[i], doubt)
		}
		if last {
			// The cells now stand for all further turns. Only a sink in the loop has yet to see them.
			if m.sinks > sinks && doubt != nil && m.loopDepth > m.budgets.LoopDepth {
				m.solver.Exceeded(m.Site(-1), fmt.Sprintf("input changes in more than %d nested loops", m.budgets.LoopDepth))
			} else if m.sinks > sinks && (m.loopDepth == 1 || doubt != nil) && !m.Exhausted() {
				m.Turn(body)
			}
			break
		}
	}
	m.loopDepth--
	m.Loops--
}

// MaxUnrolled caps the turns of nested loops over constants, which tell little apart.
const MaxUnrolled = 64

// Each visits the elements of a list in order. Those of a choice are on paths of their own.
func (m *Machine) Each(items []domain.Value, visit func(item domain.Value, repeated bool)) {
	size := 0
	for _, item := range items {
		if size++; !domain.IsPlain(item) {
			size += domain.SizeOf(item) - 1
		}
	}
	outer := m.turns
	if m.turns = max(outer, 1) * size; m.turns > MaxUnrolled && domain.ContentsOfAll(items)&(domain.HoldsInput|domain.HoldsCode) == 0 && (outer > 1 || size > 4*MaxUnrolled) {
		items, m.turns = []domain.Value{&domain.Repeat{Value: domain.AnyElement(items)}}, outer
	}
	m.enterLoop()
	m.eachInOrder(items, visit)
	m.loopDepth--
	m.turns = outer
}

func (m *Machine) enterLoop() {
	if m.loopDepth++; m.loopDepth == 1 {
		m.loopStart, m.loopFinds = m.Steps, m.finds()
	}
}

func (m *Machine) finds() int { return m.registrations + m.inputSinks }

// pastLoopBudget reports whether the running loops should take all their remaining turns as one.
func (m *Machine) pastLoopBudget() bool {
	if m.loopFinds != m.finds() && m.loopDepth <= m.budgets.LoopDepth/2 {
		m.loopStart, m.loopFinds = m.Steps, m.finds()
	}
	return m.InDeadCode || m.outOfTime() || m.pastDeadline() || m.Steps-m.loopStart > m.budgets.LoopSteps
}

func (m *Machine) eachInOrder(items []domain.Value, visit func(domain.Value, bool)) {
	for i, item := range items {
		if m.Dead {
			return
		}
		if (i < len(items)-1 || !domain.IsPlain(item)) && m.pastLoopBudget() {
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
func (m *Machine) eachOfMany(item domain.Value, visit func(domain.Value, bool)) {
	var checked domain.Facts
	m.repeat(func() {
		mark := len(m.Trail)
		visit(m.Refresh(item), true)
		if m.Dead || !domain.Tainted(item) {
			return
		}
		if checked = m.CheckedSince(mark); checked != nil {
			taints := m.TaintsIn(item)
			checked = slices.DeleteFunc(checked, func(f domain.Fact) bool { return !belongsTo(f.Cell, taints) })
		}
	})
	m.Assume(checked)
}

// belongsTo reports whether c holds the checks of one of the taints, or of a part of one.
func belongsTo(c *domain.Cell, taints []*domain.Taint) bool {
	var below func(s *domain.Source) bool
	below = func(s *domain.Source) bool {
		for _, child := range s.Children {
			if below(child) {
				return true
			}
		}
		return c == &s.Checked
	}
	return slices.ContainsFunc(taints, func(t *domain.Taint) bool { return below(t.Source) })
}
