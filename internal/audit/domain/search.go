package domain

import (
	"slices"

	"github.com/mcp-shellguard/shellguard/internal/audit/ir"
)

// Dynamic reports whether v may hold more than constants, numbers and booleans.
func Dynamic(v Value) bool { return dynamicWithin(v, MaxSearchDepth) }

func dynamicWithin(v Value, depth int) bool {
	within := func(v Value) bool { return dynamicWithin(v, depth) }
	switch v := v.(type) {
	case nil, *Const:
		return false
	case *Abstract:
		return v == Unknown
	case *Union:
		return Some(v, within)
	case *Sequence:
		return slices.ContainsFunc(v.Parts, within)
	case *Choice:
		return slices.ContainsFunc(v.Options, func(s *Sequence) bool { return within(s) })
	case *Repeat:
		return within(v.Value)
	case *Object:
		return v.Kind != ListObject || depth == 0 || dynamicWithin(v.Items.Value, depth-1)
	}
	return true
}

const (
	// MaxSearchDepth is how many levels of objects are told apart where a value is summed up.
	MaxSearchDepth = 4
	// maxSearchSize caps the values that a search looks at once it has found input.
	maxSearchSize = 1024
)

// TaintsIn lists the input in v, however deep, leaving out taints that are alike.
func (heap *Heap) TaintsIn(v Value) []*Taint {
	if ContentsOf(v)&(HoldsInput|holdsMutable) == 0 {
		return nil
	}
	search := taintSearch{heap: heap}
	taints := search.run(v)
	heap.Steps += search.visits / 4
	return taints
}

func taintsIn(v Value) []*Taint { return (&taintSearch{}).run(v) }

// taintSearch goes a level of objects at a time, since they may form cycles.
type taintSearch struct {
	// heap, if set, is told of the shared objects that the result depends on.
	heap    *Heap
	found   []*Taint
	next    []*Object
	visited map[*Holder]bool
	visits  int
	// remote is set deep in shared state, which holds the input of every tool.
	remote, cut bool
}

func (s *taintSearch) run(v Value) []*Taint {
	s.visit(v)
	for depth := 1; len(s.next) > 0 && !s.cut; depth++ {
		level := s.next
		s.next = nil
		for _, o := range level {
			s.remote = depth > MaxSearchDepth && s.heap != nil && s.heap.IsShared(o.Born)
			if s.visits > maxSearchSize && len(s.found) > 0 {
				s.cut = true
				break
			}
			o.EachContent(s.visit)
		}
	}
	if s.cut && !slices.ContainsFunc(s.found, func(t *Taint) bool { return t.Constraint == Unconstrained && t.Source.Checked.Value == nil }) {
		return append(s.found, lost(s.found[0]))
	}
	return s.found
}

func (s *taintSearch) visit(v Value) {
	switch v.(type) {
	case nil, *Const, *Abstract, *Bound:
		return
	}
	if s.visits++; s.visits > maxSearchSize && len(s.found) > 0 {
		s.cut = s.cut || Tainted(v)
		return
	}
	switch v := v.(type) {
	case *Taint:
		s.add(v)
	case *Message:
		s.add(wholeRequest.NewDoubt(s.site()))
	case *Object:
		s.enter(v)
	case *External:
		if v.IsInstance() && s.isNew(&v.State.Holder) {
			s.visit(v.State.Given.Value)
			s.enter(v.State.Fields)
			if v.State.HidesInput() {
				s.add(crowded.NewDoubt(s.site()))
			}
		}
	default:
		if c := ContentsOf(v); c&HoldsInput != 0 || c&holdsMutable != 0 && s.heap != nil && s.visits < maxSearchSize {
			eachPart(v, s.visit)
		}
	}
}

func (s *taintSearch) site() ir.Site {
	if s.heap == nil {
		return ir.Site{}
	}
	return s.heap.Site(-1)
}

func (s *taintSearch) add(t *Taint) {
	if s.enter(t.Source.Written); s.remote && t.Doubt() == nil {
		t = lost(t)
	}
	switch i := slices.IndexFunc(s.found, t.alike); {
	case i >= 0:
		// Of two that look alike, the path may have checked only one.
		if s.found[i].Source.Checked.Value != nil && t.Source != s.found[i].Source && len(s.found) < maxTaints {
			s.found = append(s.found, t)
		}
	case len(s.found) < maxTaints:
		s.found = append(s.found, t)
	default:
		s.cut = true
	}
}

func (s *taintSearch) enter(o *Object) {
	if o == nil {
		return
	}
	if s.heap != nil {
		s.heap.Touch(&o.Items)
	}
	if s.isNew(&o.Holder) {
		s.next = append(s.next, o)
	}
}

// isNew reports whether h holds input and is yet to be visited.
func (s *taintSearch) isNew(h *Holder) bool {
	if h.Holds&HoldsInput == 0 || s.visited[h] {
		return false
	}
	if s.visited == nil {
		s.visited = map[*Holder]bool{}
	}
	s.visited[h] = true
	return true
}

// EachConstant visits the constant pieces of strings.
func EachConstant(texts []Value, visit func(string)) {
	var search func(Value)
	search = func(v Value) {
		if c, ok := v.(*Const); ok {
			visit(c.Text)
		} else if _, isCode := v.(*Bound); !isCode {
			eachPart(v, search)
		}
	}
	for _, v := range texts {
		search(v)
	}
}
