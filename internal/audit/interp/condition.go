package interp

import (
	"github.com/mcp-shellguard/shellguard/internal/audit/domain"
	"github.com/mcp-shellguard/shellguard/internal/audit/ir"
)

// Truth says which ways v can go as a condition.
func (m *Machine) Truth(v domain.Value) domain.Condition {
	return domain.Test(v, func(v domain.Value) domain.Condition {
		switch v := v.(type) {
		case *domain.Const:
			falsy := v.Kind == ir.Null || v == domain.False || v.Text == "" || v.Kind == ir.Number && v.Text == "0"
			return domain.Decided(!falsy)
		case *domain.Taint:
			return domain.PassesIf(domain.Facts{{Cell: &v.Source.Checked, Constraint: domain.IsEmpty}}).Not()
		case *domain.Sequence:
			if _, ok := v.Parts[0].(*domain.Const); ok {
				return domain.Decided(true)
			}
		case *domain.Object:
			if !m.Library.EmptyIsFalse || v.Kind == domain.RecordObject || v.Match {
				return domain.Decided(true)
			}
			return m.Truth(domain.LengthOf(v))
		case *domain.Abstract:
			return domain.Condition{CanPass: true, CanFail: v != domain.AnyPositive}
		case *domain.Function, *domain.Bound, *domain.Native, *domain.Schema:
			return domain.Decided(true)
		}
		return domain.EitherWay
	})
}

// maxComparisons caps the pairs that one comparison tries.
const maxComparisons = 4096

func (m *Machine) compareEach(a, b domain.Value, f func(a, b domain.Value) domain.Condition) domain.Condition {
	pairs := domain.SizeOf(a) * domain.SizeOf(b)
	if pairs > maxComparisons {
		return domain.EitherWay
	}
	m.Steps += pairs / 4
	return domain.Test(a, func(a domain.Value) domain.Condition {
		return domain.Test(b, func(b domain.Value) domain.Condition { return f(a, b) })
	})
}
