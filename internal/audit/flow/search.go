package flow

import (
	"slices"

	"github.com/mcp-shellguard/shellguard/internal/audit/ir"
)

// dynamic reports whether v may hold more than constants, numbers and booleans.
func dynamic(v value) bool { return dynamicWithin(v, maxSearchDepth) }

func dynamicWithin(v value, depth int) bool {
	within := func(v value) bool { return dynamicWithin(v, depth) }
	switch v := v.(type) {
	case nil, *ir.Const:
		return false
	case *vague:
		return v == unknown
	case *union:
		return some(v, within)
	case *sequence:
		return slices.ContainsFunc(v.parts, within)
	case *choice:
		return slices.ContainsFunc(v.options, func(s *sequence) bool { return within(s) })
	case *many:
		return within(v.value)
	case *object:
		return v.kind != listObject || depth == 0 || dynamicWithin(v.items.value, depth-1)
	}
	return true
}

// A search through objects, which may form cycles, is bounded in depth and, once it has found input, in size.
const (
	maxSearchDepth = 4
	maxSearchSize  = 512
)

// holesIn lists the input in v, leaving out holes that are alike.
func holesIn(v value) []*hole {
	var search holeSearch
	search.visit(v, maxSearchDepth)
	return search.found
}

type holeSearch struct {
	found   []*hole
	visited map[*object]bool
	visits  int
}

func (s *holeSearch) visit(v value, depth int) {
	if s.visits++; !tainted(v) || len(s.found) >= maxHoles || s.visits > maxSearchSize && len(s.found) > 0 {
		return
	}
	switch v := v.(type) {
	case *hole:
		if !slices.ContainsFunc(s.found, v.alike) {
			s.found = append(s.found, v)
		}
	case *union:
		for _, a := range v.alts {
			s.visit(a.value, depth)
		}
	case *sequence:
		for _, part := range v.parts {
			s.visit(part, depth)
		}
	case *choice:
		for _, option := range v.options {
			s.visit(option, depth)
		}
	case *many:
		s.visit(v.value, depth)
	case *object:
		if depth == 0 || s.visited[v] {
			return
		}
		if s.visited == nil {
			s.visited = map[*object]bool{}
		}
		s.visited[v] = true
		v.eachContent(func(v value) { s.visit(v, depth-1) })
	}
}
