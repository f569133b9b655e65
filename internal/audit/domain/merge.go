package domain

import (
	"slices"

	"github.com/mcp-shellguard/shellguard/internal/audit/ir"
)

func (heap *Heap) joinWrites(outcomes []outcome) {
	type joined struct {
		write
		paths int
	}
	var cells []joined
	for i, o := range outcomes {
		for _, w := range o.writes {
			if w.Cell.slot > 0 {
				j := &cells[w.Cell.slot-1]
				j.Value = JoinCell(w.Cell, j.Value, w.Value)
				j.paths++
				continue
			}
			j := joined{w, 1}
			if i > 0 {
				// Earlier paths come first, so that values which were chosen together stay in step.
				j.Value, j.paths = JoinCell(w.Cell, untouched(w.Cell, outcomes), w.Value), len(outcomes)+1
			}
			cells = append(cells, j)
			w.Cell.slot = int32(len(cells))
		}
	}
	for i := range cells {
		if j := &cells[i]; j.paths < len(outcomes) {
			j.Value = JoinCell(j.Cell, j.Value, untouched(j.Cell, outcomes))
		}
	}
	for _, j := range cells {
		j.Cell.slot = 0
		if _, differs := j.Value.(*Union); differs && j.Cell.Kind == LocalCell && heap.Request != nil && heap.Loops == 0 && Every(j.Value, isFlag) {
			j.Value = flagWithFacts(j.Cell, outcomes)
		}
		if j.Cell.Kind == LocalCell {
			j.Value = heap.mergeRebuilt(j.Value)
		}
		if j.Cell.Kind == itemsCell && heap.Request != nil {
			j.Value = noteWhenEmpty(j.Cell, j.Value.(*Sequence), outcomes)
		}
		heap.Steps += altCount(j.Value) + len(PartsOf(j.Value))
		if j.Value != j.Cell.Value {
			heap.Store(j.Cell, j.Value)
		}
	}
}

// noteWhenEmpty gives a list's joined elements, with what holds on each path that may leave it empty.
func noteWhenEmpty(c *Cell, joined *Sequence, outcomes []outcome) *Sequence {
	if len(outcomes) > MaxAlternatives || !mayBeEmpty(joined.Parts) {
		return joined
	}
	var empty Condition
	for _, o := range outcomes {
		items := c.Value.(*Sequence)
		if i := slices.IndexFunc(o.writes, func(w write) bool { return w.Cell == c }); i >= 0 {
			items = o.writes[i].Value.(*Sequence)
		}
		empty.Include(Condition{CanPass: mayBeEmpty(items.Parts), Pass: items.IfEmpty}, o.Facts())
	}
	if empty.Pass == nil {
		return joined
	}
	noted := *joined
	noted.IfEmpty = empty.Pass
	return &noted
}

// Failure begins the text of an error that is a value. Whatever follows, that says no more than a flag does.
var Failure = Str("error: ")

func isFlag(v Value) bool {
	if s, ok := v.(*Sequence); ok {
		return s.Parts[0] == Failure
	}
	c, ok := v.(*Const)
	return ok && (c.Kind == ir.Bool || c.Kind == ir.Null || c.Kind == ir.Symbol)
}

// flagWithFacts gives a variable such as `valid` or `err`, each of whose values says what its path has checked.
func flagWithFacts(c *Cell, outcomes []outcome) Value {
	var u UnionBuilder
	for _, o := range outcomes {
		v := c.Value
		for _, w := range o.writes {
			if w.Cell == c {
				v = w.Value
			}
		}
		u.Add(v, o.Facts())
	}
	return u.Value()
}

// mergeRebuilt makes one list of two, where `a = [...a, x]` in a branch has left a variable with both. Otherwise each such branch would double its size.
func (heap *Heap) mergeRebuilt(v Value) Value {
	u, ok := v.(*Union)
	if !ok || len(u.Alts) != 2 || !Every(u, IsList) {
		return v
	}
	short, long := u.Alts[0].Value.(*Object).Parts(), u.Alts[1].Value.(*Object).Parts()
	if len(short) > len(long) {
		short, long = long, short
	}
	if len(short) == 0 || u.Alts[0].Value.(*Object).Results || !slices.EqualFunc(short, long[:len(short)], Same) {
		return v
	}
	return heap.NewList(joinParts(u.Alts[0].Value.(*Object).Parts(), u.Alts[1].Value.(*Object).Parts()))
}

// untouched gives c's value on the paths that didn't write it. After
// `if (!valid(x)) x = "default"` that is x as the other branch checked it.
func untouched(c *Cell, outcomes []outcome) Value {
	if c.Kind == ConstraintCell || c.Kind == itemsCell || len(outcomes) != 2 || !Tainted(c.Value) {
		return c.Value
	}
	for _, o := range outcomes {
		if !o.wrote(c) {
			return o.Facts().Narrow(c.Value)
		}
	}
	return c.Value
}

func (o outcome) wrote(c *Cell) bool {
	for _, w := range o.writes {
		if w.Cell == c {
			return true
		}
	}
	return false
}

// Facts gives what the path learnt of the input.
func (o outcome) Facts() Facts {
	var g Facts
	for _, w := range o.writes {
		if l, ok := w.Value.(*Constraint); ok && len(g) < maxFacts {
			g = append(g, Fact{w.Cell, l})
		}
	}
	return g
}

// JoinCell joins two values of c, as its kind requires.
func JoinCell(c *Cell, a, b Value) Value {
	switch {
	case a == b:
		return a
	case c.Kind == ConstraintCell:
		if a == nil || b == nil {
			return nil
		}
		return a.(*Constraint).or(b.(*Constraint))
	case c.Kind == itemsCell:
		return NewItems(joinParts(a.(*Sequence).Parts, b.(*Sequence).Parts))
	case a == nil:
		a = Undefined
	case b == nil:
		b = Undefined
	}
	return Join(a, b)
}

func joinResults(outcomes []outcome) Value {
	if len(outcomes) == 2 {
		a, b := outcomes[0], outcomes[1]
		if Same(a.Value, b.Value) {
			return a.Value
		}
		if a.Value != nil && b.Value != nil {
			if joined := joinSharingPrefix(a.Value, b.Value); joined != nil {
				return joined
			}
		}
	}
	var u UnionBuilder
	for _, o := range outcomes {
		u.Add(o.Value, o.Facts())
	}
	return u.Value()
}
