package domain

import (
	"hash/maphash"
	"math/bits"
	"slices"
	"strings"

	"github.com/mcp-shellguard/shellguard/internal/audit/charset"
)

// Values have no finite height: a loop can build a longer string, or a new object, on each turn. What is
// finite is their features: which input lies where, which functions they hold, what kind they are.
// A loop, a recursion or shared state has reached its fixpoint once no feature is new.

// Growth is the sorts of feature that a value has gained.
type Growth uint8

// The sorts of growth.
const (
	// Changed is set for any new value.
	Changed Growth = 1 << iota
	NewConstant
	// NewInput and NewDoubt are taints where the like wasn't before. MoreInput is one of another origin where it was.
	NewInput
	NewDoubt
	MoreInput
	// NewShape is a function or a kind of object, which may lead its reader to other code.
	NewShape

	// GrowthSorts is their number.
	GrowthSorts = iota
	// AnyTaint is all that bring a taint.
	AnyTaint = NewInput | NewDoubt | MoreInput
)

const (
	// maxAtomLength tells a constant that may select a branch from a message.
	maxAtomLength = 48
	// featureDepth is how many levels of objects input is told apart in, and exactDepth how many for an exact signature.
	featureDepth, exactDepth = 2, 4
	// maxFeatures caps the values that are looked at for one comparison.
	maxFeatures = 1024
)

var seed = maphash.MakeSeed()

func mix(a, b uint64) uint64 {
	high, low := bits.Mul64(a^0x9e3779b97f4a7c15, b^0xd1b54a32d192ed03)
	return high ^ low + a
}

type feature struct {
	hash uint64
	sort Growth
	// origin is set for MoreInput.
	origin *Request
}

// features collects those of a value.
type features struct {
	found  []feature
	visits int
	// nested counts the sequences around the value that is looked at.
	nested int
	// exact is set where every constant and position counts, and cut where some were left out.
	exact, cut bool
}

func (f *features) add(path, what uint64, sort Growth) {
	f.found = append(f.found, feature{hash: mix(path, what), sort: sort})
}

// IsAtom reports whether v is a constant that may select a branch.
func IsAtom(v Value) bool {
	c, ok := v.(*Const)
	return ok && len(c.Text) <= maxAtomLength && !strings.Contains(c.Text, " ")
}

func (f *features) visit(v Value, path uint64, depth int) {
	if f.visits++; f.visits > maxFeatures {
		f.cut = true
		return
	}
	switch v := v.(type) {
	case *Const:
		if f.exact || depth == 0 && IsAtom(v) {
			f.add(path, maphash.String(seed, v.Text), NewConstant)
		}
	case *Abstract:
		if f.exact || depth == 0 {
			f.add(path, maphash.String(seed, v.Name)+1, NewConstant)
		}
	case *Taint:
		f.visitTaint(v, path)
	case *Sequence:
		f.visitSequence(v, path, depth)
	case *Object:
		f.visitObject(v, path, depth)
	case *Function:
		f.add(path, uint64(v.Summary.ID)<<8, NewShape)
		f.visitScope(v.Scope, mix(path, uint64(v.Summary.ID)), depth)
	case *External:
		if v.Exact {
			f.add(path, maphash.String(seed, v.Path), NewShape)
		} else if depth == 0 {
			f.add(path, 1, NewShape)
		}
		f.addContents(ContentsOf(v), path)
	case *Message:
		f.addContents(anyTaint, path)
	case *Native, *Getter:
		f.add(path, 2, NewShape)
	default:
		eachPart(v, func(part Value) { f.visit(part, path, depth) })
	}
}

// addContents stands for a value that isn't looked into.
func (f *features) addContents(c Contents, path uint64) {
	if c&HoldsKnownInput != 0 {
		f.add(path, 3, NewInput)
	} else if c&HoldsInput != 0 {
		f.add(path, 4, NewDoubt)
	}
	f.cut = f.cut || c&HoldsInput != 0
}

func (f *features) visitTaint(t *Taint, path uint64) {
	type key struct {
		chars    charset.Set
		escaping Escaping
		noDash   bool
	}
	kind := uint64(5)
	if t.Constraint != Unconstrained || t.Escaping != (Escaping{}) {
		kind = maphash.Comparable(seed, key{t.Chars, t.Escaping, t.NoDash})
	}
	if checked, ok := t.Source.Checked.Value.(*Constraint); ok && f.exact {
		kind += maphash.Comparable(seed, *checked)
	}
	if t.Doubt() != nil {
		f.add(path, kind+1, NewDoubt)
		return
	}
	f.add(path, kind, NewInput)
	param := t.Source.Param
	if !f.exact {
		param, _, _ = strings.Cut(param, ".")
	}
	tool, _ := StringOf(t.Tool)
	origin := maphash.String(seed, t.Source.Request.Handler.Name) + maphash.String(seed, param) + 3*maphash.String(seed, tool)
	f.found = append(f.found, feature{mix(path+kind, origin), MoreInput, t.Source.Request})
}

func (f *features) isDeep(depth int) bool {
	return depth >= exactDepth || depth >= featureDepth && !f.exact
}

func (f *features) visitScope(frame *Frame, path uint64, depth int) {
	if f.isDeep(depth) {
		f.addContents(frame.Input(), path)
		return
	}
	for ; frame.Input() != 0; frame, path = frame.Parent, mix(path, 0) {
		for i := range frame.Cells {
			if v := frame.Cells[i].Value; frame.Scope.Vars[i].Captured && (f.exact && !IsCode(v) || Tainted(v)) {
				f.visit(v, mix(path, uint64(i)), max(depth+1, featureDepth))
			}
		}
	}
}

func (f *features) visitSequence(s *Sequence, path uint64, depth int) {
	if f.exact {
		for i, part := range s.Parts {
			f.visit(part, mix(path, uint64(i)), depth)
		}
		return
	}
	if depth == 0 {
		f.add(path, 7, NewConstant)
	}
	// Input that moves to the front of a list, a turn at a time, may end up as its program.
	for at, seen := 0, Contents(0); at < min(len(s.Parts), MaxSearchDepth); at++ {
		seen |= ContentsOf(s.Parts[at])
		f.addContents(seen, mix(path, uint64(8+at+MaxSearchDepth*min(f.nested, featureDepth))))
	}
	f.nested++
	EachElement(s.Parts, func(part Value) {
		if ContentsOf(part)&(HoldsInput|HoldsCode) != 0 || depth == 0 && !Every(part, IsTextual) {
			f.visit(part, path, max(depth, 1))
		}
	})
	f.nested--
}

func (f *features) visitObject(o *Object, path uint64, depth int) {
	class := ActiveClassOf(o)
	if class != nil {
		f.add(path, uint64(class.Summary.ID)<<8+1, NewShape)
	} else if depth == 0 {
		f.add(path, 16+uint64(o.Kind), NewShape)
	}
	if f.isDeep(depth) || o.Holds&(HoldsInput|HoldsCode) == 0 && (!f.exact || class != nil) {
		f.addContents(o.Holds, path)
		return
	}
	f.visit(o.Items.Value, path, depth+1)
	for _, field := range o.Fields {
		if v := field.Cell.Value; f.exact || ContentsOf(v)&(HoldsInput|HoldsCode) != 0 {
			f.visit(v, mix(path, maphash.String(seed, field.Name)), depth+1)
		}
	}
	if o.Loose != nil {
		f.visit(o.Loose.Keys.Value, mix(path, 1), depth+1)
		f.visit(o.Loose.Values.Value, mix(path, 2), depth+1)
	}
	for _, base := range o.Bases {
		if Tainted(base) {
			f.visit(base, path, depth+1)
		}
	}
}

// GrowthOf says what now has that old lacks, and whether some of that is another request's input.
func (heap *Heap) GrowthOf(old, now Value) (growth Growth, foreign bool) {
	if Same(old, now) {
		return 0, false
	}
	f, known := features{found: heap.scratch[:0]}, Alts(old)
	for i, a := range Alts(now) {
		if i < len(known) && known[i].Value == a.Value || slices.ContainsFunc(known, func(b Alt) bool { return a.Value == b.Value }) {
			continue
		}
		if f.visit(a.Value, 0, 0); f.visits > maxFeatures {
			// What wasn't looked at counts as new.
			f.addContents(ContentsOf(a.Value), uint64(heap.Steps))
		}
	}
	count := len(f.found)
	if f.visits, heap.Steps = 0, heap.Steps+f.visits/2; count > 0 {
		f.visit(old, 0, 0)
	}
	heap.scratch, heap.Steps = f.found, heap.Steps+f.visits/2
	had := heap.hashesOf(f.found[count:])
	for _, gained := range f.found[:count] {
		if _, found := slices.BinarySearch(had, gained.hash); !found {
			growth, foreign = growth|gained.sort, foreign || gained.origin != nil && gained.origin != heap.Request
		}
	}
	if Some(old, func(v Value) bool { return v == AnyConst }) {
		growth &^= NewConstant
	}
	return growth | Changed, foreign
}

// hashesOf gives those of some features, sorted and each once, until it is next called.
func (heap *Heap) hashesOf(found []feature) []uint64 {
	heap.hashes = heap.hashes[:0]
	for _, one := range found {
		heap.hashes = append(heap.hashes, one.hash)
	}
	slices.Sort(heap.hashes)
	return slices.Compact(heap.hashes)
}

// Signature sums up the features of a call's operands. An exact one also covers their constants,
// and complete says whether it covers all their input.
func (heap *Heap) Signature(exact bool, operands ...Value) (sum uint64, complete bool) {
	f := features{found: heap.scratch[:0], exact: exact}
	for i, v := range operands {
		f.visit(v, uint64(i+1), 0)
	}
	heap.scratch, heap.Steps = f.found, heap.Steps+f.visits/2
	for _, hash := range heap.hashesOf(f.found) {
		sum += hash
	}
	return sum, !f.cut
}

// Turn runs one turn of a loop, which may also not run. It gives the cells that it changed, those that it wrote
// to at all, and how those grew that it may have read.
func (heap *Heap) Turn(body func()) (changed, written []*Cell, growth Growth) {
	// The outer merge keeps the old values on the trail.
	heap.Open()
	start, mark, outer, first := heap.Clock, len(heap.Trail), heap.turn, len(heap.written)
	heap.turn = start
	heap.Maybe(func() Value {
		body()
		return nil
	})
	// An inner loop's cells are mostly older than the outer's turn too, and stay listed for it.
	heap.written = append(heap.written[:first], distinct(heap.written[first:], start)...)
	if written, heap.turn = slices.Clone(heap.written[first:]), outer; outer == 0 {
		heap.written = heap.written[:first]
	}
	for _, w := range heap.Trail[mark:] {
		// A property may have been read with its whole object.
		if c := w.Cell; c.Kind != ConstraintCell && c.Born < start {
			if changed = append(changed, c); growth&NewInput == 0 && (c.read >= start || c.Kind == propertyCell) {
				g, _ := heap.GrowthOf(w.Value, c.Value)
				growth |= g
			}
		}
	}
	heap.Close(nil)
	return changed, written, growth
}

// distinct gives each cell that was born before start once, in the room of cells.
func distinct(cells []*Cell, start int32) []*Cell {
	kept := cells[:0]
	for _, c := range cells {
		if c.slot == 0 && c.Born < start {
			c.slot, kept = 1, append(kept, c)
		}
	}
	for _, c := range kept {
		c.slot = 0
	}
	return kept
}

// Widen lets a cell of a loop stand for any constant, and for doubt if that isn't nil.
func (heap *Heap) Widen(c *Cell, doubt Value) {
	switch {
	case c.Kind == itemsCell && doubt != nil:
		heap.Store(c, NewItems(append(slices.Clip(c.Value.(*Sequence).Parts), &Repeat{doubt})))
	case c.Kind == itemsCell || Every(c.Value, IsNumber) || Every(c.Value, IsBool):
	case Some(c.Value, func(v Value) bool { return IsAtom(v) && NotNull(v) }):
		heap.Store(c, Join(Join(c.Value, AnyConst), doubt))
	case doubt != nil:
		heap.Store(c, Join(c.Value, doubt))
	}
}
