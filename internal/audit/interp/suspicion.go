package interp

import (
	"github.com/mcp-shellguard/shellguard/internal/audit/domain"
	"github.com/mcp-shellguard/shellguard/internal/audit/ir"
)

// Most calls that are clear owe nothing to shared state, or to calls that were skipped, and then neither needs to be
// worked out in full. A suspicious run shows which do: it takes both to give a doubt, and leaves no trace.

// Suspect runs a root suspiciously.
func (m *Machine) Suspect(root *Root) {
	suspicious := *root
	suspicious.Tentative, suspicious.body = true, func() {
		m.speculative = true
		m.suspicion = &domain.Request{Doubt: &domain.Doubt{Reason: "shared state that it reads hadn't settled, which is a limit"}}
		root.body()
	}
	m.RunRoot(&suspicious)
}

// SuspectCallers runs f suspiciously on arguments, a receiver and a closure that may all be input.
func (m *Machine) SuspectCallers(f *domain.Function) {
	m.Suspect(&Root{Kind: ProbeRoot, Site: siteOf(f), Function: f, body: func() {
		m.suspectsCallers, m.suspicion.Doubt.Reason = true, "the callers of "+describe(f)+" weren't all followed, which is a limit"
		doubt := func() domain.Value { return m.suspicion.NewDoubt(siteOf(f)) }
		c := m.doubtfulArguments(len(f.Code.Params), doubt)
		if f.UsesReceiver() {
			c.This = domain.Join(m.ReceiverFor(f), doubt())
		}
		m.runAndCount(f, c, true)
	}})
}

// suspectedVariable gives the value of a variable in a suspicious run.
func (m *Machine) suspectedVariable(v *ir.Var, frame *domain.Frame) domain.Value {
	c := &frame.Cells[v.Slot]
	if m.suspectsCallers {
		isParameter := frame.Parent != nil && m.IsShared(c.Born) && m.solver.TakesArguments(frame.Scope)
		if !isParameter || domain.Every(c.Value, domain.IsCode) {
			return c.Value
		}
		return domain.Join(c.Value, m.suspicion.NewDoubt(m.Site(-1)))
	}
	return m.suspected(c.Value, c, v.Volatile || m.solver.IsFilled(v))
}

// suspected gives v, which is read from c, with a doubt if the run is suspicious and c may change.
func (m *Machine) suspected(v domain.Value, c *domain.Cell, mayChange bool) domain.Value {
	if m.suspicion == nil || m.suspectsCallers || !m.IsShared(c.Born) || !mayChange && !c.Written || v != nil && domain.Every(v, domain.IsCode) {
		return v
	}
	return domain.Join(v, m.suspicion.NewDoubt(m.Site(-1)))
}

// suspectCall stands in for a call that is skipped, which may give input or store it in its arguments.
func (m *Machine) suspectCall(c *domain.Call) domain.Value {
	if m.suspectsCallers && c.Holds()&domain.HoldsInput == 0 {
		return nil
	}
	doubt := m.suspicion.NewDoubt(m.Site(c.Pos()))
	if c.Holds()&domain.HoldsInput != 0 {
		domain.EachElement(append([]domain.Value{c.This}, c.Args...), func(v domain.Value) { m.Absorb(domain.Filter(v, m.isWritable), doubt) })
	}
	return doubt
}
