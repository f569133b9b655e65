package domain

import "slices"

// State that outlives a root is shared: any root may run at any time, so each sees what all have
// stored. A root's run records the shared cells that it reads and writes, and the solver runs it
// again when one that it read has grown.

// Run is what one root did with shared state.
type Run struct {
	Reads  []*Cell
	Writes []*Write
	// Effects lists what a deferred call was found to do. That is never undone.
	Effects []Write
	byCell  map[*Cell]*Write
	// pending lists the writes of input that other roots can't see yet.
	pending []*Write
	// lent lists those that may have put an object of its own where other roots can write to it.
	lent []*Write
	// Stores counts the shared cells that were given input.
	Stores int
	// SharedCode counts the times that one was given a function.
	SharedCode int
	// Moves is set where it stored input that another request had left.
	Moves bool
	// Latent is set where input would have made it call a function that leads to a sink.
	Latent bool
	// Tentative is set where the writes are to be undone.
	Tentative bool
	// Incomplete is set where it made shared state, so that Reads lacks some.
	Incomplete bool
}

// Write is all that one run stored in one shared cell.
type Write struct {
	// Whole, if set, stands for the object that the cell is a part of.
	Cell, Whole *Cell
	Growth      Growth
	before      Value
	// passing is the input that it held for a while.
	passing Value
	// widened is set where its readers don't take a constant in it for the only one.
	widened, pending, stored, lent bool
}

// IsShared reports whether what was born then was there before the running root.
func (heap *Heap) IsShared(born int32) bool { return heap.Run != nil && born < heap.RootStart }

// Touch notes that c is read.
func (heap *Heap) Touch(c *Cell) {
	if c.read < heap.RootStart && heap.IsShared(c.Born) {
		heap.Run.Reads = append(heap.Run.Reads, c)
	}
	c.read = heap.Clock
}

// Put is Store for a write that the program makes.
func (heap *Heap) Put(c, whole *Cell, v Value, widened bool) {
	if run := heap.Run; heap.IsShared(c.Born) && !heap.InDeadCode {
		w := run.byCell[c]
		if w == nil {
			w = &Write{Cell: c, Whole: whole, before: c.Value, widened: widened || c.Kind == VolatileCell}
			run.byCell[c], run.Writes = w, append(run.Writes, w)
		}
		if ContentsOf(v)&HoldsCode != 0 {
			run.SharedCode++
		}
		if !w.lent && heap.Request != nil && ContentsOf(v)&holdsMutable != 0 {
			w.lent, run.lent = true, append(run.lent, w)
		}
		if !w.pending && Tainted(v) {
			w.pending, run.pending = true, append(run.pending, w)
			if !w.stored {
				w.stored = true
				run.Stores++
			}
		}
	}
	if c.Born < heap.turn {
		heap.written = append(heap.written, c)
	}
	heap.Store(c, v)
}

// Publish lets other roots see the input that shared cells hold now, whatever this path does next.
func (heap *Heap) Publish() {
	if heap.Run == nil || heap.InDeadCode {
		return
	}
	for _, w := range heap.Run.pending {
		if v := w.Cell.Value; Tainted(v) {
			if w.Cell.Kind == itemsCell {
				w.passing = v
			} else {
				w.passing = Join(w.passing, heap.Refresh(v))
			}
		}
		w.pending = false
	}
	heap.Run.pending = heap.Run.pending[:0]
}

// Wait lets other roots run. What they stored in the objects that an earlier run lent them, they may store in this run's.
// lent is told of each such object.
func (heap *Heap) Wait(lent func(*Object)) {
	if heap.Publish(); heap.Run == nil || heap.InDeadCode {
		return
	}
	for _, w := range heap.Run.lent {
		eachObject(w.Cell.Value, func(own *Object) {
			if !heap.IsShared(own.Born) {
				heap.Touch(w.Cell)
				lent(own)
				eachObject(w.before, func(earlier *Object) { heap.copyWritten(earlier, own) })
			}
		})
		w.lent = false
	}
	heap.Run.lent = heap.Run.lent[:0]
}

func eachObject(v Value, visit func(*Object)) {
	if o, ok := v.(*Object); ok {
		visit(o)
	} else if _, isCode := v.(*Bound); !isCode {
		eachPart(v, func(part Value) { eachObject(part, visit) })
	}
}

func (heap *Heap) copyWritten(from, to *Object) {
	if heap.Touch(&from.Items); !from.Items.Written || from.Kind != to.Kind {
		return
	}
	if to.Kind == ListObject && Tainted(from) {
		heap.Push(to, &Repeat{AnyElement(from.Parts())})
	}
	for _, f := range from.Fields {
		if input := Filter(f.Cell.Value, Tainted); f.Cell.Written && input != nil {
			if to.Own(f.Name) == nil {
				to.NewField(f.Name)
			}
			to.Hold(input)
			heap.Store(to.Own(f.Name), JoinCell(f.Cell, to.OwnValue(f.Name), input))
		}
	}
}

// RunRoot runs body as code that may or may not run, at any time after the program was set up.
func (heap *Heap) RunRoot(request *Request, stack *Activation, body func()) *Run {
	heap.Open()
	run := &Run{byCell: map[*Cell]*Write{}}
	heap.Path = Path{Stack: stack, Request: request, RootStart: heap.Clock, Run: run}
	body()
	heap.Dead = run.Tentative
	heap.Next(nil)
	heap.Close(nil)
	for _, w := range run.Writes {
		c := w.Cell
		if run.Tentative {
			// Only where input was stored is there anything to suspect.
			if c.Written = c.Written || w.stored; w.Whole != nil {
				w.Whole.Written = w.Whole.Written || w.stored
			}
			continue
		}
		if w.passing != nil {
			if growth, _ := heap.GrowthOf(c.Value, w.passing); growth&AnyTaint != 0 {
				c.Value = JoinCell(c, c.Value, w.passing)
			}
		}
		var foreign bool
		w.Growth, foreign = heap.GrowthOf(w.before, c.Value)
		run.Moves = run.Moves || foreign
		heap.compact(c)
		if !w.widened && c.Kind != itemsCell && w.Growth != 0 && Some(OrUndefined(w.before), isConstant) {
			// A reader may have taken a branch for dead.
			w.Growth, c.Kind = w.Growth|NewShape, VolatileCell
		}
		if c.Written, w.before, w.passing = true, nil, nil; w.Whole != nil {
			w.Whole.Written = true
		}
	}
	run.byCell, run.pending, run.lent = nil, nil, nil
	return run
}

// compact keeps a shared list of objects from growing a choice for each root, and a cell from holding a new copy of it.
// Such a list has no order worth keeping.
func (heap *Heap) compact(c *Cell) {
	isObject := func(v Value) bool { return Some(v, func(v Value) bool { return !IsTextual(v) }) }
	if items, ok := c.Value.(*Sequence); ok && c.Kind == itemsCell {
		if at := slices.IndexFunc(items.Parts, func(part Value) bool { return !IsPlain(part) }); at >= 0 {
			if rest := AnyElement(items.Parts[at:]); isObject(rest) {
				c.Value = NewItems(append(slices.Clip(items.Parts[:at]), &Repeat{rest}))
			}
		}
		return
	}
	var kept *Object
	c.Value = Map(c.Value, func(v Value) Value {
		list, ok := v.(*Object)
		switch {
		case !ok || !IsList(list) || heap.IsShared(list.Born) || !isObject(AnyElement(list.Parts())):
			return v
		case kept != nil:
			kept.Items.Value = NewItems([]Value{&Repeat{Join(AnyElement(kept.Parts()), AnyElement(list.Parts()))}})
			kept.Hold(kept.Items.Value)
			return nil
		}
		kept = list
		heap.compact(&list.Items)
		return v
	})
}

// OrUndefined gives v, or the undefined value where it is nil.
func OrUndefined(v Value) Value {
	if v == nil {
		return Undefined
	}
	return v
}

func isConstant(v Value) bool {
	_, ok := v.(*Const)
	return ok
}
