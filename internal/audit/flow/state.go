package flow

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
	// localCell is a variable that ends with its scope. The zero kind is a property or a captured variable.
	localCell cellKind = iota + 1
	// volatileCell is a variable that some other function assigns.
	volatileCell
	itemsCell
	limitsCell
)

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
