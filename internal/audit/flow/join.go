package flow

import (
	"slices"

	"github.com/mcp-shellguard/shellguard/internal/audit/ir"
)

func (m *machine) joinWrites(outcomes []outcome) {
	type joined struct {
		write
		paths int
	}
	var cells []joined
	for i, o := range outcomes {
		for _, w := range o.writes {
			if w.cell.slot > 0 {
				j := &cells[w.cell.slot-1]
				j.value = joinCell(w.cell, j.value, w.value)
				j.paths++
				continue
			}
			j := joined{w, 1}
			if i > 0 {
				// Earlier paths come first, so that values which were chosen together stay in step.
				j.value, j.paths = joinCell(w.cell, untouched(w.cell, outcomes), w.value), len(outcomes)+1
			}
			cells = append(cells, j)
			w.cell.slot = int32(len(cells))
		}
	}
	for i := range cells {
		if j := &cells[i]; j.paths < len(outcomes) {
			j.value = joinCell(j.cell, j.value, untouched(j.cell, outcomes))
		}
	}
	for _, j := range cells {
		j.cell.slot = 0
		if _, differs := j.value.(*union); differs && j.cell.kind == localCell && m.request != nil && m.loops == 0 && every(j.value, isFlag) {
			j.value = guardedFlag(j.cell, outcomes)
		}
		if j.cell.kind == localCell {
			j.value = m.mergeRebuilt(j.value)
		}
		if j.cell.kind == itemsCell && m.request != nil {
			j.value = noteWhenEmpty(j.cell, j.value.(*sequence), outcomes)
		}
		m.steps += 1 + sizeOf(j.value)
		if j.value != j.cell.value {
			m.store(j.cell, j.value)
		}
	}
}

// noteWhenEmpty gives a list's joined elements, with what holds on each path that may leave it empty.
func noteWhenEmpty(c *cell, joined *sequence, outcomes []outcome) *sequence {
	if len(outcomes) > maxAlternatives || !mayBeEmpty(joined.parts) {
		return joined
	}
	var empty verdict
	for _, o := range outcomes {
		items := c.value.(*sequence)
		if i := slices.IndexFunc(o.writes, func(w write) bool { return w.cell == c }); i >= 0 {
			items = o.writes[i].value.(*sequence)
		}
		empty.include(verdict{canPass: mayBeEmpty(items.parts), pass: items.ifEmpty}, o.guard())
	}
	if empty.pass == nil {
		return joined
	}
	noted := *joined
	noted.ifEmpty = empty.pass
	return &noted
}

func isFlag(v value) bool {
	c, ok := v.(*ir.Const)
	return ok && (c.Kind == ir.Bool || c.Kind == ir.Null || c.Kind == ir.Symbol)
}

// guardedFlag gives a variable such as `valid` or `err`, each of whose values says what its path has checked.
func guardedFlag(c *cell, outcomes []outcome) value {
	var u unionBuilder
	for _, o := range outcomes {
		v := c.value
		for _, w := range o.writes {
			if w.cell == c {
				v = w.value
			}
		}
		u.add(v, o.guard())
	}
	return u.value()
}

// mergeRebuilt makes one list of two, where `a = [...a, x]` in a branch has left a variable with both. Otherwise each such branch would double its size.
func (m *machine) mergeRebuilt(v value) value {
	u, ok := v.(*union)
	if !ok || len(u.alts) != 2 || !every(u, isList) {
		return v
	}
	short, long := u.alts[0].value.(*object).parts(), u.alts[1].value.(*object).parts()
	if len(short) > len(long) {
		short, long = long, short
	}
	if len(short) == 0 || u.alts[0].value.(*object).results || !slices.EqualFunc(short, long[:len(short)], same) {
		return v
	}
	return m.newList(joinParts(u.alts[0].value.(*object).parts(), u.alts[1].value.(*object).parts()))
}

// untouched gives c's value on the paths that didn't write it. After
// `if (!valid(x)) x = "default"` that is x as the other branch checked it.
func untouched(c *cell, outcomes []outcome) value {
	if c.kind == limitsCell || c.kind == itemsCell || len(outcomes) != 2 || !tainted(c.value) {
		return c.value
	}
	for _, o := range outcomes {
		if !o.wrote(c) {
			return o.guard().narrow(c.value)
		}
	}
	return c.value
}

func (o outcome) wrote(c *cell) bool {
	for _, w := range o.writes {
		if w.cell == c {
			return true
		}
	}
	return false
}

// guard gives what the path learnt of the input.
func (o outcome) guard() guard {
	var g guard
	for _, w := range o.writes {
		if l, ok := w.value.(*limits); ok && len(g) < maxGuardSize {
			g = append(g, fact{w.cell, l})
		}
	}
	return g
}

func joinCell(c *cell, a, b value) value {
	switch {
	case a == b:
		return a
	case c.kind == limitsCell:
		if a == nil || b == nil {
			return nil
		}
		return a.(*limits).or(b.(*limits))
	case c.kind == itemsCell:
		return newItems(joinParts(a.(*sequence).parts, b.(*sequence).parts))
	case a == nil:
		a = ir.Undefined
	case b == nil:
		b = ir.Undefined
	}
	return join(a, b)
}

func joinResults(outcomes []outcome) value {
	if len(outcomes) == 2 {
		a, b := outcomes[0], outcomes[1]
		if same(a.value, b.value) {
			return a.value
		}
		if a.value != nil && b.value != nil {
			if joined := joinSharingPrefix(a.value, b.value); joined != nil {
				return joined
			}
		}
	}
	var u unionBuilder
	for _, o := range outcomes {
		u.add(o.value, o.guard())
	}
	return u.value()
}
