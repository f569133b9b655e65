package flow

import (
	"slices"

	"github.com/mcp-shellguard/shellguard/internal/audit/ir"
)

// The machine has one heap, which it updates in place. To try two branches it notes each write
// on a trail, runs one branch, undoes it, runs the other, and joins what the two wrote.
// So a branch costs what it writes, whatever the size of the heap.

// cell is anything that can be written: a variable, a property, a list's elements,
// or what has been checked of one input.
type cell struct {
	value value
	// born is the clock at its creation. A branch needn't undo what it created.
	born int32
	kind cellKind
	// slot is scratch space for merging.
	slot int32
}

type cellKind uint8

const (
	heapCell cellKind = iota
	// localCell is a variable that ends with its scope.
	localCell
	// volatileCell is a variable that some other function assigns.
	volatileCell
	itemsCell
	limitsCell
)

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

type write struct {
	cell  *cell
	value value
}

func (m *machine) store(c *cell, v value) {
	if c.born < m.since {
		m.trail = append(m.trail, write{c, c.value})
	}
	if c.born < m.oldestWrite && tainted(v) {
		m.oldestWrite = c.born
	}
	c.value = v
}

// merge is a place where paths meet: after an if, at the end of a function or a label.
type merge struct {
	mark int
	// opened is the clock when the paths began. Cells born before since go on the trail.
	opened, since int32
	outcomes      []outcome
}

// outcome is what one path wrote, and the value that it gave.
type outcome struct {
	writes []write
	value  value
}

// open starts a merge and gives its index.
func (m *machine) open() int {
	m.clock++
	m.since = m.clock
	// A merge that has ended leaves its room for outcomes to the next at its depth.
	var room []outcome
	if depth := len(m.merges); depth < cap(m.merges) {
		room = m.merges[:depth+1][depth].outcomes[:0]
	}
	m.merges = append(m.merges, merge{mark: len(m.trail), opened: m.clock, since: m.clock, outcomes: room})
	return len(m.merges) - 1
}

// arrive notes that the current path reaches a merge with value v, and ends the path.
func (m *machine) arrive(index int, v value) {
	if m.dead {
		return
	}
	m.dead = true
	target := &m.merges[index]
	target.outcomes = append(target.outcomes, outcome{m.writesSince(target), v})
	if index < len(m.merges)-1 {
		// The path left early. What it saw must survive later writes to cells that are still young.
		m.clock++
		m.since = m.clock
		for i := index; i < len(m.merges); i++ {
			m.merges[i].since = m.clock
		}
	}
}

func (m *machine) writesSince(target *merge) []write {
	var writes []write
	trail := m.trail[target.mark:]
	m.steps += len(trail) / 8
	for _, w := range trail {
		if c := w.cell; c.slot == 0 && (c.kind != localCell || c.born < target.opened) {
			c.slot = 1
			writes = append(writes, write{c, c.value})
		}
	}
	for _, w := range writes {
		w.cell.slot = 0
	}
	return writes
}

// rewind returns to the state in which the innermost merge was opened.
func (m *machine) rewind() {
	mark := m.merges[len(m.merges)-1].mark
	for i := len(m.trail) - 1; i >= mark; i-- {
		m.trail[i].cell.value = m.trail[i].value
	}
	m.trail = m.trail[:mark]
	m.dead = false
}

// next ends one path of the innermost merge, so that another can start.
func (m *machine) next(v value) {
	m.arrive(len(m.merges)-1, v)
	m.rewind()
}

func (m *machine) pop() merge {
	top := m.merges[len(m.merges)-1]
	m.merges = m.merges[:len(m.merges)-1]
	m.since = 0
	if len(m.merges) > 0 {
		m.since = m.merges[len(m.merges)-1].since
	}
	return top
}

// close ends the current path with value v, and goes on with all the paths joined.
func (m *machine) close(v value) value {
	if top := &m.merges[len(m.merges)-1]; len(top.outcomes) == 0 && !m.dead {
		m.forgetYoung(m.pop().mark)
		return v
	}
	// The commonest branch changes nothing.
	if top := &m.merges[len(m.merges)-1]; !m.dead && len(m.trail) == top.mark && len(top.outcomes) == 1 && top.outcomes[0].writes == nil && top.outcomes[0].value == v {
		m.pop()
		return v
	}
	m.next(v)
	outcomes := m.pop().outcomes
	m.dead = len(outcomes) == 0
	if len(outcomes) == 1 {
		for _, w := range outcomes[0].writes {
			m.store(w.cell, w.value)
		}
		return outcomes[0].value
	}
	m.joinWrites(outcomes)
	return m.keepApart(joinResults(outcomes))
}

// forgetYoung drops the trail entries that only a merge which has now ended needed.
func (m *machine) forgetYoung(mark int) {
	kept := m.trail[:mark]
	for _, w := range m.trail[mark:] {
		if w.cell.born < m.since {
			kept = append(kept, w)
		}
	}
	m.steps += (len(m.trail) - mark) / 8
	m.trail = kept
}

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

// fork runs f on each alternative as a path of its own.
func (m *machine) fork(options []alt, f func(value) value) value {
	if len(options) == 0 {
		return unknown
	}
	if len(options) == 1 {
		return f(options[0].value)
	}
	m.open()
	m.undecided++
	var result value
	for i, a := range options {
		if i > 0 {
			m.next(result)
		}
		m.assume(a.guard)
		result = f(a.value)
	}
	m.undecided--
	return m.close(result)
}

// tentatively runs f and takes back all that it wrote.
func (m *machine) tentatively(f func() value) value {
	dead := m.dead
	m.dead = false
	m.open()
	m.undecided++
	result := f()
	m.undecided--
	m.rewind()
	m.pop()
	m.dead = dead
	return result
}

// maybe runs f on a path that may not be taken, and gives its value.
func (m *machine) maybe(f func() value) value {
	m.open()
	m.undecided++
	result := f()
	m.undecided--
	m.next(nil)
	m.close(nil)
	return result
}
