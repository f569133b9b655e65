package interp

import (
	"github.com/mcp-shellguard/shellguard/internal/audit/domain"
	"github.com/mcp-shellguard/shellguard/internal/audit/ir"
)

func (m *machine) newFrame(scope *ir.Scope, parent *domain.Frame) *domain.Frame {
	f := &domain.Frame{Scope: scope, Parent: parent, Cells: make([]domain.Cell, len(scope.Vars))}
	for i, v := range scope.Vars {
		c := &f.Cells[i]
		c.Born = m.Clock
		switch {
		case v.Volatile:
			c.Kind = domain.VolatileCell
		case !v.Captured:
			c.Kind = domain.LocalCell
		}
	}
	return f
}

func (m *machine) frameOf(v *ir.Var) *domain.Frame {
	f := m.frame
	for f.Scope != v.Scope {
		f = f.Parent
	}
	return f
}

func (m *machine) read(v *ir.Var) domain.Value {
	c := &m.frameOf(v).Cells[v.Slot]
	if c.Value == nil {
		return domain.Unknown
	}
	if u, ok := c.Value.(*domain.Union); ok {
		m.Steps += len(u.Alts)
	}
	if c.Kind == domain.VolatileCell && c.Born < m.RootStart {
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

func (m *machine) assign(v *ir.Var, to domain.Value) {
	f := m.frameOf(v)
	if v.Captured {
		if o, ok := to.(*domain.Object); ok && o.Scope == nil {
			o.Scope = f
		}
		f.Holds |= domain.ContentsOf(to)
		m.noteStored(v, "", to)
	}
	m.Store(&f.Cells[v.Slot], to)
}
