package interp

import (
	"github.com/mcp-shellguard/shellguard/internal/audit/domain"
	"github.com/mcp-shellguard/shellguard/internal/audit/ir"
)

func (m *Machine) newFrame(scope *ir.Scope, parent *domain.Frame) *domain.Frame {
	f := &domain.Frame{Scope: scope, Parent: parent, Cells: make([]domain.Cell, len(scope.Vars)), Static: m.Request == nil && parent.IsStatic()}
	for i, v := range scope.Vars {
		c := &f.Cells[i]
		c.Born = m.Clock
		switch {
		case v.Volatile:
			c.Kind = domain.VolatileCell
		case v.Captured:
			c.Kind = domain.CapturedCell
		default:
			c.Kind = domain.LocalCell
		}
	}
	return f
}

func (m *Machine) frameOf(v *ir.Var) *domain.Frame {
	f := m.frame
	for f.Scope != v.Scope {
		f = f.Parent
	}
	return f
}

func (m *Machine) read(v *ir.Var) domain.Value {
	c := &m.frameOf(v).Cells[v.Slot]
	if m.Touch(c); c.Value == nil {
		return domain.Unknown
	}
	if u, ok := c.Value.(*domain.Union); ok {
		m.Steps += len(u.Alts)
	}
	if m.suspicion != nil {
		return m.Refresh(m.suspectedVariable(v, m.frameOf(v)))
	}
	if c.Kind == domain.VolatileCell && c.Born < m.RootStart {
		m.stateReads++
		return m.Refresh(mayChange(c.Value))
	}
	return m.Refresh(c.Value)
}

// mayChange widens what was read from a place that code which hasn't run yet may write.
func mayChange(v domain.Value) domain.Value {
	if domain.Every(v, domain.IsNumber) {
		return domain.AnyNumber
	}
	if domain.Every(v, domain.IsBool) {
		return domain.AnyBool
	}
	if domain.Some(v, func(v domain.Value) bool { _, ok := v.(*domain.Const); return ok }) {
		return domain.Join(v, domain.Unknown)
	}
	return v
}

func (m *Machine) assign(v *ir.Var, to domain.Value) {
	f := m.frameOf(v)
	if v.Captured {
		if !f.Static {
			f.Hold(to)
		}
		m.noteExternals(v, "", to)
		if m.suspicion != nil && domain.Tainted(to) {
			m.noteAssigned(v)
		}
	}
	m.Put(&f.Cells[v.Slot], nil, to, false)
}

// noteExternals tells the solver of the external values among v, which is stored in a variable or under a name.
func (m *Machine) noteExternals(variable *ir.Var, name string, v domain.Value) {
	if u, ok := v.(*domain.Union); ok {
		for _, a := range u.Alts {
			m.noteExternals(variable, name, a.Value)
		}
	} else if e, ok := domain.UnbindAll(v).(*domain.External); ok && e.Symbol != domain.Anonymous {
		m.solver.NoteStored(variable, name, e)
	}
}
