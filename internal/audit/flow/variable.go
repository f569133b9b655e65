package flow

import "github.com/mcp-shellguard/shellguard/internal/audit/ir"

// frame holds the variables of one scope.
type frame struct {
	scope  *ir.Scope
	parent *frame
	cells  []cell
	holds  holds
}

func (m *machine) newFrame(scope *ir.Scope, parent *frame) *frame {
	f := &frame{scope: scope, parent: parent, cells: make([]cell, len(scope.Vars))}
	for i, v := range scope.Vars {
		c := &f.cells[i]
		c.born = m.clock
		switch {
		case v.Volatile:
			c.kind = volatileCell
		case !v.Captured:
			c.kind = localCell
		}
	}
	return f
}

// input reports whether a closure over f can see input, other than in its module's variables.
func (f *frame) input() holds {
	for ; f != nil && f.parent != nil; f = f.parent {
		if f.holds&holdsInput != 0 {
			return holdsInput
		}
	}
	return 0
}

func (m *machine) frameOf(v *ir.Var) *frame {
	f := m.frame
	for f.scope != v.Scope {
		f = f.parent
	}
	return f
}

func (m *machine) read(v *ir.Var) value {
	c := &m.frameOf(v).cells[v.Slot]
	if c.value == nil {
		return unknown
	}
	if u, ok := c.value.(*union); ok {
		m.steps += len(u.alts)
	}
	if c.kind == volatileCell && c.born < m.rootStart {
		return m.refresh(mayChange(c.value))
	}
	return m.refresh(c.value)
}

// mayChange widens what was read from a place that code which hasn't run yet may write.
func mayChange(v value) value {
	if every(v, isNumber) {
		return anyNumber
	}
	if every(v, isBool) {
		return anyBool
	}
	if some(v, func(v value) bool { _, ok := v.(*ir.Const); return ok }) {
		return join(v, unknown)
	}
	return v
}

func isBool(v value) bool { return v == ir.True || v == ir.False || v == anyBool }

func (m *machine) assign(v *ir.Var, to value) {
	f := m.frameOf(v)
	if v.Captured {
		if o, ok := to.(*object); ok && o.scope == nil {
			o.scope = f
		}
		f.holds |= holdsOf(to)
		m.noteStored(v, "", to)
	}
	m.store(&f.cells[v.Slot], to)
}
