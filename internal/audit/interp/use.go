package interp

import (
	"hash/maphash"

	"github.com/mcp-shellguard/shellguard/internal/audit/domain"
)

// useOf sums up what could lead a call elsewhere than the earlier ones: the functions and the names
// that it is given or closes over, and which arguments hold input.
func (m *Machine) useOf(f *domain.Function, c *domain.Call) uint64 {
	var sum maphash.Hash
	sum.SetSeed(m.seed)
	var add func(v domain.Value, depth int)
	add = func(v domain.Value, depth int) {
		m.Steps++
		switch v := domain.UnbindAll(v).(type) {
		case *domain.Union:
			if one := asFirstRead(v); one != domain.Value(v) {
				add(one, depth)
			}
		case *domain.Const:
			if domain.IsAtom(v) {
				maphash.WriteComparable(&sum, v.Text)
			}
		case *domain.Function:
			maphash.WriteComparable(&sum, v.Summary.ID)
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
