package domain

import "slices"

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

// A search through objects, which may form cycles, is bounded in depth and, once it has found input, in size.
const (
	MaxSearchDepth = 4
	maxSearchSize  = 512
)

// TaintsIn lists the input in v, leaving out holes that are alike.
func TaintsIn(v Value) []*Taint {
	var search taintSearch
	search.visit(v, MaxSearchDepth)
	return search.found
}

type taintSearch struct {
	found   []*Taint
	visited map[*Object]bool
	visits  int
}

func (s *taintSearch) visit(v Value, depth int) {
	if s.visits++; !Tainted(v) || len(s.found) >= maxTaints || s.visits > maxSearchSize && len(s.found) > 0 {
		return
	}
	switch v := v.(type) {
	case *Taint:
		if !slices.ContainsFunc(s.found, v.alike) {
			s.found = append(s.found, v)
		}
	case *Union:
		for _, a := range v.Alts {
			s.visit(a.Value, depth)
		}
	case *Sequence:
		for _, part := range v.Parts {
			s.visit(part, depth)
		}
	case *Choice:
		for _, option := range v.Options {
			s.visit(option, depth)
		}
	case *Repeat:
		s.visit(v.Value, depth)
	case *Object:
		if depth == 0 || s.visited[v] {
			return
		}
		if s.visited == nil {
			s.visited = map[*Object]bool{}
		}
		s.visited[v] = true
		v.eachContent(func(v Value) { s.visit(v, depth-1) })
	}
}
