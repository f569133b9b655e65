package interp

import (
	"hash/maphash"
	"strings"

	"github.com/mcp-shellguard/shellguard/internal/audit/domain"
)

// signature sums up the input in a call, and its constant arguments. Traces are left out.
func (m *machine) signature(f *domain.Function, c *domain.Call) uint64 {
	var sum maphash.Hash
	sum.SetSeed(m.seed)
	arguments := append([]domain.Value{c.This}, c.All()...)
	for scope := f.Scope; scope.Input() != 0; scope = scope.Parent {
		for i := range scope.Cells {
			arguments = append(arguments, scope.Cells[i].Value)
		}
	}
	for _, v := range arguments {
		m.Steps++
		// The words around input decide what it can do.
		leaves := []domain.Value{v}
		if list, ok := v.(*domain.Object); ok && domain.IsList(list) {
			leaves = list.Parts()
		}
		for _, leaf := range leaves[:min(len(leaves), domain.MaxAlternatives)] {
			for _, part := range domain.PartsOf(leaf) {
				maphash.WriteComparable(&sum, constantOrNil(part))
			}
		}
		for _, h := range domain.TaintsIn(v) {
			maphash.WriteComparable(&sum, h.Source.Request)
			maphash.WriteComparable(&sum, constantOrNil(h.Tool))
			maphash.WriteComparable(&sum, h.Source.Param)
			maphash.WriteComparable(&sum, h.Chars)
			maphash.WriteComparable(&sum, h.NoDash)
			maphash.WriteComparable(&sum, h.Escaping)
		}
		maphash.WriteComparable(&sum, 0)
	}
	return sum.Sum64()
}

func constantOrNil(v domain.Value) domain.Const {
	if c, ok := v.(*domain.Const); ok {
		return *c
	}
	return *domain.Null
}

// maxNameLength tells a constant that may select a branch from a message.
const maxNameLength = 48

// useOf sums up what could lead a call elsewhere than the earlier ones: the functions and the names
// that it is given or closes over, and which arguments hold input.
func (m *machine) useOf(f *domain.Function, c *domain.Call) uint64 {
	var sum maphash.Hash
	sum.SetSeed(m.seed)
	var add func(v domain.Value, depth int)
	add = func(v domain.Value, depth int) {
		m.Steps++
		switch v := domain.UnbindAll(v).(type) {
		case *domain.Const:
			if len(v.Text) <= maxNameLength && !strings.Contains(v.Text, " ") {
				maphash.WriteComparable(&sum, v.Text)
			}
		case *domain.Function:
			maphash.WriteComparable(&sum, v.Summary.Id)
			if depth > 0 && v.Scope != nil && v.Scope.Parent != nil {
				for i := range v.Scope.Cells[:min(len(v.Scope.Cells), domain.MaxAlternatives)] {
					if inner := v.Scope.Cells[i].Value; !domain.IsTextual(inner) {
						add(inner, depth-1)
					}
				}
			}
		case *domain.Object:
			for _, field := range v.Fields[:min(len(v.Fields), domain.MaxAlternatives)] {
				if depth > 0 && (v.Holds&domain.HoldsCode != 0 || depth > 1) {
					add(field.Cell.Value, min(depth-1, 1))
				}
			}
			if len(v.Bases) > 0 {
				if prototype, ok := v.Bases[0].(*domain.Object); ok && prototype.Class != nil {
					add(prototype.Class, 0)
				}
			}
		}
	}
	add(f, 3)
	add(c.This, 1)
	for _, v := range c.All() {
		add(v, 2)
		maphash.WriteComparable(&sum, domain.Tainted(v))
	}
	return sum.Sum64()
}
