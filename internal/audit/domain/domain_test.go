package domain

import (
	"flag"
	"fmt"
	"maps"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/mcp-shellguard/shellguard/internal/audit/charset"
)

// world draws values over a few tools' parameters.
type world struct {
	*rapid.T
	Heap
	inputs []*Taint
}

func check(t *testing.T, property func(w *world)) {
	t.Helper()
	if flag.Lookup("rapid.seed").Value.String() == "0" {
		if err := flag.Set("rapid.seed", "1"); err != nil {
			t.Fatal(err)
		}
	}
	rapid.Check(t, func(t *rapid.T) {
		w := &world{T: t, Heap: Heap{Path: Path{Stack: &Activation{}}}}
		for range 4 {
			request := &Request{Handler: &Handler{}}
			for i := range 24 {
				source := &Source{Request: request, Param: fmt.Sprint("p", i), Checked: Cell{Kind: ConstraintCell}}
				w.inputs = append(w.inputs, &Taint{Source: source, Constraint: Unconstrained, Trace: &Event{Stack: w.Stack}})
			}
		}
		property(w)
	})
}

func (w *world) below(n int) int { return rapid.IntRange(0, n-1).Draw(w.T, "n") }

func (w *world) values(count, depth int) (values []Value) {
	for range count {
		values = append(values, w.value(depth))
	}
	return values
}

func (w *world) value(depth int) Value {
	switch w.below(3 + 4*min(depth, 1)) {
	case 0:
		return Str(fmt.Sprint("c", w.below(64)))
	case 1:
		return w.inputs[w.below(len(w.inputs))]
	case 2:
		return Unknown
	case 3:
		return NewText(w.values(3, 0))
	case 4:
		return w.NewList(w.values(w.below(4), depth-1))
	case 5:
		o, v := w.NewObject(RecordObject), w.value(depth-1)
		o.AddField("field", &Cell{Value: v})
		o.Hold(v)
		return o
	}
	var u UnionBuilder
	for _, v := range w.values(1+w.below(80/depth), 0) {
		u.Add(v, nil)
	}
	return u.Value()
}

// requestsIn gives those whose input v holds. A doubt stands for any.
func (w *world) requestsIn(v Value) (requests map[*Request]bool, doubtful bool) {
	requests = map[*Request]bool{}
	var visit func(Value)
	visit = func(v Value) {
		switch v := v.(type) {
		case *Taint:
			requests[v.Source.Request], doubtful = true, doubtful || v.Doubt() != nil
		case *Object:
			v.EachContent(visit)
		case *External:
			doubtful = doubtful || v.State.HidesInput()
		default:
			eachPart(v, visit)
		}
	}
	visit(v)
	return requests, doubtful
}

func (w *world) mustKeep(result Value, operands ...Value) {
	kept, doubtful := w.requestsIn(result)
	for _, v := range operands {
		had, _ := w.requestsIn(v)
		for request := range had {
			// Of more inputs than a value tells apart, any that is unchecked gives the same verdict.
			if !kept[request] && !doubtful && len(w.TaintsIn(result)) < maxParams || !Tainted(result) {
				w.Fatal("input was dropped")
			}
		}
	}
}

func TestJoinIsAnUpperBound(t *testing.T) {
	check(t, func(w *world) {
		a, b, c := w.value(2), w.value(2), w.value(2)
		if Join(a, a) != a || Join(a, nil) != a || Join(nil, a) != a {
			w.Fatal("joining a value with itself, or with nothing, changed it")
		}
		for _, joined := range []Value{Join(Join(a, b), c), Join(a, Join(b, c)), Join(c, Join(b, a))} {
			w.mustKeep(joined, a, b, c)
		}
	})
}

func TestJoinOfFewAlternativesIsExact(t *testing.T) {
	check(t, func(w *world) {
		v := w.values(4, 0)
		left, right := Join(Join(v[0], v[1]), Join(v[2], v[3])), Join(v[3], Join(v[2], Join(v[1], v[0])))
		for _, one := range v {
			if indexOf(Alts(left), one) < 0 || indexOf(Alts(right), one) < 0 || altCount(left) != altCount(right) {
				w.Fatal("the order of joins changed their result")
			}
		}
		if growth, _ := w.GrowthOf(left, Join(left, right)); growth > Changed {
			w.Fatalf("joining what a value covers grew it by %b", growth)
		}
	})
}

func TestWideningKeepsInputAndEnds(t *testing.T) {
	check(t, func(w *world) {
		var joined Value
		all := w.values(40, 2)
		for _, v := range all {
			joined = Join(joined, v)
		}
		if w.mustKeep(joined, all...); altCount(joined) > maxConstants+maxTaints+maxFunctions+2*maxDoubts {
			w.Fatalf("a union has %d alternatives", altCount(joined))
		}
		long := slices.Concat(slices.Repeat([]Value{Unknown}, MaxSequenceSize), slices.DeleteFunc(all, func(v Value) bool { return !Every(v, IsTextual) }))
		for _, widened := range []Value{NewText(long), NewItems(long)} {
			if w.mustKeep(widened, long[MaxSequenceSize:]...); SizeOf(widened) > MaxSequenceSize {
				w.Fatalf("a widened value has the size %d", SizeOf(widened))
			}
		}
		cell := &Cell{Value: joined}
		w.Widen(cell, nil)
		w.mustKeep(cell.Value, joined)
	})
}

func TestNewInputIsGrowth(t *testing.T) {
	check(t, func(w *world) {
		old, added := Filter(w.value(1), func(v Value) bool { return !Tainted(v) }), w.value(2)
		if growth, _ := w.GrowthOf(old, Join(old, added)); Tainted(added) && growth&AnyTaint == 0 {
			w.Fatal("input arrived, and nothing grew")
		}
	})
}

func TestConstraintsFormALattice(t *testing.T) {
	check(t, func(w *world) {
		draw := func() Constraint {
			return Constraint{Chars: charset.Of(rapid.StringOf(rapid.RuneFrom([]rune("ab-; $"))).Draw(w.T, "chars")), NoDash: w.below(2) == 0}
		}
		admits := func(c Constraint, letter byte) bool { return c.Chars.Has(letter) && (letter != '-' || !c.NoDash) }
		a, b := draw(), draw()
		for _, letter := range []byte("ab-; $") {
			if admits(a.and(b), letter) != (admits(a, letter) && admits(b, letter)) {
				w.Fatalf("the meet is wrong about %q", letter)
			}
			if either := *a.or(&b); (admits(a, letter) || admits(b, letter)) && !admits(either, letter) || either != *b.or(&a) {
				w.Fatalf("the join is wrong about %q", letter)
			}
		}
	})
}

func TestBranchesAreUndoneAndJoined(t *testing.T) {
	check(t, func(w *world) {
		before, then, otherwise := w.value(1), w.value(1), w.value(1)
		cell := &Cell{Value: before}
		w.Tentatively(func() Value { w.Store(cell, then); return nil })
		w.Branch(EitherWay, func() Value { w.Store(cell, then); return nil }, func() Value {
			if cell.Value != before {
				w.Fatal("a branch saw another's write")
			}
			w.Store(cell, otherwise)
			return nil
		})
		w.mustKeep(cell.Value, then, otherwise)
	})
}

func TestInputShowsInAllThatHoldsIt(t *testing.T) {
	check(t, func(w *world) {
		chain := []*Object{w.NewList(nil)}
		for range 1 + w.below(20) {
			chain = append(chain, w.NewList([]Value{Join(chain[len(chain)-1], Null)}))
		}
		w.Push(chain[0], w.inputs[0])
		if found, _ := w.requestsIn(chain[len(chain)-1]); !slices.Equal(slices.Collect(maps.Keys(found)), []*Request{w.inputs[0].Source.Request}) {
			w.Fatalf("input stored %d levels down is lost", len(chain))
		}
	})
}
