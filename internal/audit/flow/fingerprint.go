package flow

import (
	"hash/maphash"
	"strings"

	"github.com/mcp-shellguard/shellguard/internal/audit/ir"
)

// signature sums up the input in a call, and its constant arguments. Traces are left out.
func (m *machine) signature(f *function, c *call) uint64 {
	var sum maphash.Hash
	sum.SetSeed(m.seed)
	arguments := append([]value{c.this}, c.all()...)
	for scope := f.scope; scope.input() != 0; scope = scope.parent {
		for i := range scope.cells {
			arguments = append(arguments, scope.cells[i].value)
		}
	}
	for _, v := range arguments {
		m.steps++
		// The words around input decide what it can do.
		leaves := []value{v}
		if list, ok := v.(*object); ok && isList(list) {
			leaves = list.parts()
		}
		for _, leaf := range leaves[:min(len(leaves), maxAlternatives)] {
			for _, part := range partsOf(leaf) {
				maphash.WriteComparable(&sum, constantOrNil(part))
			}
		}
		for _, h := range holesIn(v) {
			maphash.WriteComparable(&sum, h.source.request)
			maphash.WriteComparable(&sum, constantOrNil(h.tool))
			maphash.WriteComparable(&sum, h.source.param)
			maphash.WriteComparable(&sum, h.chars)
			maphash.WriteComparable(&sum, h.noDash)
			maphash.WriteComparable(&sum, h.escaping)
		}
		maphash.WriteComparable(&sum, 0)
	}
	return sum.Sum64()
}

func constantOrNil(v value) ir.Const {
	if c, ok := v.(*ir.Const); ok {
		return *c
	}
	return *ir.Nil
}

// maxNameLength tells a constant that may select a branch from a message.
const maxNameLength = 48

// useOf sums up what could lead a call elsewhere than the earlier ones: the functions and the names
// that it is given or closes over, and which arguments hold input.
func (m *machine) useOf(f *function, c *call) uint64 {
	var sum maphash.Hash
	sum.SetSeed(m.seed)
	var add func(v value, depth int)
	add = func(v value, depth int) {
		m.steps++
		switch v := unbindAll(v).(type) {
		case *ir.Const:
			if len(v.Text) <= maxNameLength && !strings.Contains(v.Text, " ") {
				maphash.WriteComparable(&sum, v.Text)
			}
		case *function:
			maphash.WriteComparable(&sum, v.state.id)
			if depth > 0 && v.scope != nil && v.scope.parent != nil {
				for i := range v.scope.cells[:min(len(v.scope.cells), maxAlternatives)] {
					if inner := v.scope.cells[i].value; !isTextual(inner) {
						add(inner, depth-1)
					}
				}
			}
		case *object:
			for _, field := range v.fields[:min(len(v.fields), maxAlternatives)] {
				if depth > 0 && (v.holds&holdsCode != 0 || depth > 1) {
					add(field.cell.value, min(depth-1, 1))
				}
			}
			if len(v.bases) > 0 {
				if prototype, ok := v.bases[0].(*object); ok && prototype.class != nil {
					add(prototype.class, 0)
				}
			}
		}
	}
	add(f, 3)
	add(c.this, 1)
	for _, v := range c.all() {
		add(v, 2)
		maphash.WriteComparable(&sum, tainted(v))
	}
	return sum.Sum64()
}
