package interp

import (
	"slices"

	"github.com/mcp-shellguard/shellguard/internal/audit/domain"
	"github.com/mcp-shellguard/shellguard/internal/audit/ir"
)

// finaliser is code that runs however the merges from depth on are left.
type finaliser struct {
	body  ir.Node
	frame *domain.Frame
	depth int
}

// throw ends the path. The input in v goes to whatever catches it.
func (m *Machine) throw(v domain.Value) {
	if m.InDeadCode || m.Dead {
		return
	}
	m.Thrown = domain.Join(m.Thrown, domain.Filter(v, domain.Tainted))
	m.Publish()
	m.Dead = true
}

// Caught gives what may have been thrown, and not been caught before.
func (m *Machine) Caught() domain.Value {
	v := domain.Join(domain.Unknown, m.Thrown)
	if m.entry == nil && !domain.IsNamed(m.Request.ChosenTool()) {
		v = domain.Join(v, m.thrownByOthers)
	}
	if m.Fallible {
		return domain.Join(v, m.Doubt(domain.Doubt{Reason: "an error may repeat the input of the call that failed"}, -1))
	}
	return v
}

func (m *Machine) evalTry(n *ir.Try) {
	if n.Finally == nil {
		m.tryAndCatch(n)
		return
	}
	finalisers := m.finalisers
	m.finalisers = append(slices.Clip(finalisers), finaliser{n.Finally, m.frame, len(m.Merges)})
	oldestWrite := m.OldestWrite
	m.OldestWrite = settingUp
	m.Attempt(func() { m.tryAndCatch(n) }, func() {
		// A failure shows the finaliser something new only where input was stored on the way, or where nothing else gets there.
		if m.finalisers = finalisers; m.OldestWrite < settingUp || len(m.Merges[len(m.Merges)-1].Outcomes) == 0 {
			m.perform(n.Finally)
			m.Publish()
		}
		m.Dead = true
	})
	m.OldestWrite = min(m.OldestWrite, oldestWrite)
	if m.Dead && !m.InDeadCode {
		return
	}
	m.Dead = false
	m.perform(n.Finally)
}

func (m *Machine) tryAndCatch(n *ir.Try) {
	if n.Catch == nil {
		m.perform(n.Body)
		return
	}
	earlier, fallible := m.Thrown, m.Fallible
	m.Fallible = false
	m.Attempt(func() { m.perform(n.Body) }, func() {
		// What was thrown before may be a promise's rejection, which the body has waited for.
		if n.Caught != nil {
			m.assign(n.Caught, m.Caught())
		}
		m.Thrown = earlier
		m.perform(n.Catch)
	})
	m.Fallible = m.Fallible || fallible
}
