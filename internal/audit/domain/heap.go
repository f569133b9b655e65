package domain

import "slices"

// The machine has one heap, which it updates in place. To try two branches it notes each write
// on a trail, runs one branch, undoes it, runs the other, and joins what the two wrote.
// So a branch costs what it writes, whatever the size of the heap.

// Heap holds the cells of one program, and the path that is being followed through it.
type Heap struct {
	Path
	Trail  []write
	Merges []Merge
	Clock  int32
	// Since is that of the innermost merge.
	Since int32
	// OldestWrite is the birth of the oldest cell that the running function has stored input in.
	OldestWrite int32
	Steps       int
	// scratch and hashes are room for comparing values.
	scratch []feature
	hashes  []uint64
}

// Path is where the running root stands.
type Path struct {
	Stack *Activation
	// Request is the handler's run, if the root is one.
	Request *Request
	// RootStart is the clock when it began.
	RootStart int32
	// Run is what it does with shared state. It is nil while the program is set up.
	Run *Run
	// attempt is the clock when the innermost try began, and attempted lists the writes since the outermost did.
	attempt   int32
	attempted []write
	// turn and written are the same for the turns of loops.
	turn    int32
	written []*Cell
	// Dead is set once the current path has ended.
	Dead, InDeadCode bool
	// OpenBranches counts the open branches, and loops the function's open loops of unknown length.
	OpenBranches, Loops int
}

// Cell is anything that can be written: a variable, a property, a list's elements,
// or what has been checked of one input.
type Cell struct {
	Value Value
	// Born is the clock at its creation. A branch needn't undo what it created.
	Born int32
	// slot is scratch space for merging.
	slot int32
	// read is the clock when it was last read.
	read int32
	// Written is set for a shared cell that a root has written.
	Written bool
	Kind    cellKind
}

type cellKind uint8

// The kinds of cell.
const (
	propertyCell cellKind = iota
	// LocalCell is a variable that ends with its scope, and CapturedCell one that a closure keeps.
	LocalCell
	CapturedCell
	// VolatileCell is a variable that some other function assigns.
	VolatileCell
	itemsCell
	ConstraintCell
)

type write struct {
	Cell  *Cell
	Value Value
}

// Store sets a cell, and notes the write on the trail if an open branch must undo it.
func (heap *Heap) Store(c *Cell, v Value) {
	if c.Born < heap.Since {
		heap.Trail = append(heap.Trail, write{c, c.Value})
	}
	if (c.Born < heap.OldestWrite || c.Born < heap.attempt) && Tainted(v) {
		if ContentsOf(v)&HoldsKnownInput != 0 {
			heap.OldestWrite = min(heap.OldestWrite, c.Born)
		}
		heap.noteAttempt(c, v)
	} else if v == True || v == False {
		heap.noteAttempt(c, v)
	}
	c.Value = v
}

// Merge is a place where paths meet: after an if, at the end of a function or a label.
type Merge struct {
	mark int
	// opened is the clock when the paths began. Cells born before since go on the trail.
	opened, since int32
	Outcomes      []outcome
}

// outcome is what one path wrote, and the value that it gave.
type outcome struct {
	writes []write
	Value  Value
}

// Open starts a merge and gives its index.
func (heap *Heap) Open() int {
	heap.Clock++
	heap.Since = heap.Clock
	// A merge that has ended leaves its room for outcomes to the next at its depth.
	var room []outcome
	if depth := len(heap.Merges); depth < cap(heap.Merges) {
		room = heap.Merges[:depth+1][depth].Outcomes[:0]
	}
	heap.Merges = append(heap.Merges, Merge{mark: len(heap.Trail), opened: heap.Clock, since: heap.Clock, Outcomes: room})
	return len(heap.Merges) - 1
}

// Arrive notes that the current path reaches a merge with value v, and ends the path.
func (heap *Heap) Arrive(index int, v Value) {
	if heap.Dead {
		return
	}
	heap.Dead = true
	target := &heap.Merges[index]
	target.Outcomes = append(target.Outcomes, outcome{heap.writesSince(target), v})
	if index < len(heap.Merges)-1 {
		// The path left early. What it saw must survive later writes to cells that are still young.
		heap.Clock++
		heap.Since = heap.Clock
		for i := index; i < len(heap.Merges); i++ {
			heap.Merges[i].since = heap.Clock
		}
	}
}

func (heap *Heap) writesSince(target *Merge) []write {
	var writes []write
	trail := heap.Trail[target.mark:]
	heap.Steps += len(trail) / 8
	for _, w := range trail {
		if c := w.Cell; c.slot == 0 && (c.Kind != LocalCell || c.Born < target.opened) {
			c.slot = 1
			writes = append(writes, write{c, c.Value})
		}
	}
	for _, w := range writes {
		w.Cell.slot = 0
	}
	return writes
}

// rewind returns to the state in which the innermost merge was opened.
func (heap *Heap) rewind() {
	mark := heap.Merges[len(heap.Merges)-1].mark
	for i := len(heap.Trail) - 1; i >= mark; i-- {
		heap.Trail[i].Cell.Value = heap.Trail[i].Value
	}
	heap.Trail = heap.Trail[:mark]
	heap.Dead = false
}

// Next ends one path of the innermost merge, so that another can start.
func (heap *Heap) Next(v Value) {
	heap.Arrive(len(heap.Merges)-1, v)
	heap.rewind()
}

func (heap *Heap) pop() Merge {
	top := heap.Merges[len(heap.Merges)-1]
	heap.Merges = heap.Merges[:len(heap.Merges)-1]
	heap.Since = 0
	if len(heap.Merges) > 0 {
		heap.Since = heap.Merges[len(heap.Merges)-1].since
	}
	return top
}

// Close ends the current path with value v, and goes on with all the paths joined.
func (heap *Heap) Close(v Value) Value {
	if top := &heap.Merges[len(heap.Merges)-1]; len(top.Outcomes) == 0 && !heap.Dead {
		heap.forgetYoung(heap.pop().mark)
		return v
	}
	// The commonest branch changes nothing.
	if top := &heap.Merges[len(heap.Merges)-1]; !heap.Dead && len(heap.Trail) == top.mark && len(top.Outcomes) == 1 && top.Outcomes[0].writes == nil && top.Outcomes[0].Value == v {
		heap.pop()
		return v
	}
	heap.Next(v)
	outcomes := heap.pop().Outcomes
	heap.Dead = len(outcomes) == 0
	if len(outcomes) == 1 {
		for _, w := range outcomes[0].writes {
			heap.Store(w.Cell, w.Value)
		}
		return outcomes[0].Value
	}
	heap.joinWrites(outcomes)
	result := joinResults(outcomes)
	heap.Steps += len(outcomes) * altCount(result) / 8
	return heap.keepApart(result)
}

// forgetYoung drops the trail entries that only a merge which has now ended needed.
func (heap *Heap) forgetYoung(mark int) {
	kept := heap.Trail[:mark]
	for _, w := range heap.Trail[mark:] {
		if w.Cell.Born < heap.Since {
			kept = append(kept, w)
		}
	}
	heap.Steps += (len(heap.Trail) - mark) / 8
	heap.Trail = kept
}

// Fork runs f on each alternative as a path of its own.
func (heap *Heap) Fork(options []Alt, f func(Value) Value) Value {
	if len(options) == 0 {
		return Unknown
	}
	if len(options) == 1 {
		return f(options[0].Value)
	}
	heap.Open()
	heap.OpenBranches++
	var result Value
	for i, a := range options {
		if i > 0 {
			heap.Next(result)
		}
		heap.Assume(a.Facts)
		result = f(a.Value)
	}
	heap.OpenBranches--
	return heap.Close(result)
}

// Tentatively runs f and takes back all that it wrote.
func (heap *Heap) Tentatively(f func() Value) Value {
	dead := heap.Dead
	heap.Dead = false
	heap.Open()
	heap.OpenBranches++
	result := f()
	heap.OpenBranches--
	heap.rewind()
	heap.pop()
	heap.Dead = dead
	return result
}

// Maybe runs f on a path that may not be taken, and gives its value.
func (heap *Heap) Maybe(f func() Value) Value {
	heap.Open()
	heap.OpenBranches++
	result := f()
	heap.OpenBranches--
	heap.Next(nil)
	heap.Close(nil)
	return result
}

func (heap *Heap) noteAttempt(c *Cell, v Value) {
	if c.Born < heap.attempt {
		heap.attempted = append(heap.attempted, write{c, v})
	}
}

// Attempt runs body, and then rescue on a path where body failed at any point: each of its writes
// may have happened there, and none of its checks.
func (heap *Heap) Attempt(body, rescue func()) {
	top := heap.Open()
	outer, mark := heap.attempt, len(heap.attempted)
	heap.attempt = heap.Clock
	body()
	heap.attempt = outer
	writes := heap.writesSince(&heap.Merges[top])
	passing := heap.attempted[mark:]
	for _, w := range slices.Backward(passing) {
		// A list's last state has all that was added to it.
		if w.Cell.Born < heap.Merges[top].opened && (w.Cell.Kind != itemsCell || w.Cell.slot == 0) {
			w.Cell.slot, writes = 1, append(writes, w)
		}
	}
	for _, w := range passing {
		w.Cell.slot = 0
	}
	heap.attempted = heap.attempted[:mark]
	heap.Next(nil)
	for _, w := range writes {
		if c := w.Cell; c.Kind != ConstraintCell && !covers(c.Value, w.Value) {
			heap.Store(c, JoinCell(c, w.Value, c.Value))
		}
	}
	heap.OpenBranches++
	rescue()
	heap.OpenBranches--
	heap.Close(nil)
}

// Aside runs body on a heap without branches, so that its writes outlast the path that is being followed.
func (heap *Heap) Aside(path Path, body func()) {
	outer, merges, trail, since := heap.Path, heap.Merges, heap.Trail, heap.Since
	heap.Path, heap.Merges, heap.Trail, heap.Since = path, nil, nil, 0
	body()
	heap.Path, heap.Merges, heap.Trail, heap.Since = outer, merges, trail, since
}

// CheckedSince gives what the path has checked of the input since the trail was mark long.
func (heap *Heap) CheckedSince(mark int) (facts Facts) {
	for _, w := range heap.Trail[mark:] {
		if now, ok := w.Cell.Value.(*Constraint); ok && facts.on(w.Cell) == nil && len(facts) < maxFacts {
			facts = append(facts, Fact{w.Cell, now})
		}
	}
	return facts
}
