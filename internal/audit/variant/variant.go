// Package variant spells out the strings and lists that one abstract value stands for.
//
// Variants are a covering set, not every combination: variant k takes the k-th way through each choice.
package variant

import "github.com/mcp-shellguard/shellguard/internal/audit/domain"

// Count is the number of variants that show each alternative within v at least once.
func Count(v domain.Value) int {
	total := 0
	switch v := v.(type) {
	case *domain.Sequence:
		if v.Variants == 0 && len(v.Parts) > 0 {
			for _, part := range v.Parts {
				v.Variants = max(v.Variants, Count(part))
			}
		}
		total = v.Variants
	case *domain.Choice:
		if v.Variants == 0 {
			for _, option := range v.Options {
				v.Variants += Count(option)
			}
		}
		total = v.Variants
	case *domain.Union:
		for _, a := range v.Alts {
			if domain.NotNull(a.Value) {
				total += Count(a.Value)
			}
		}
	case *domain.Repeat:
		return Count(v.Value)
	}
	return max(total, 1)
}

// Pick gives the alternative that variant k takes at a union or a choice, and the variant within it.
func Pick(v domain.Value, k int) (domain.Value, int) {
	k %= Count(v)
	switch v := v.(type) {
	case *domain.Choice:
		for _, option := range v.Options {
			if k < Count(option) {
				return option, k
			}
			k -= Count(option)
		}
	case *domain.Union:
		for _, a := range v.Alts {
			if domain.IsNull(a.Value) {
				continue
			}
			if k < Count(a.Value) {
				return a.Value, k
			}
			k -= Count(a.Value)
		}
	}
	return domain.Undefined, 0
}

// Text appends the constants, holes and unknowns that make variant k of the string v.
func Text(leaves []domain.Value, v domain.Value, k int) []domain.Value {
	switch v := v.(type) {
	case nil:
	case *domain.Sequence:
		for _, part := range v.Parts {
			leaves = Text(leaves, part, k)
		}
	case *domain.Choice, *domain.Union:
		option, k := Pick(v, k)
		return Text(leaves, option, k)
	default:
		return append(leaves, v)
	}
	return leaves
}

// List visits the elements of variant k of a list, each with the variant to take within it.
func List(parts []domain.Value, k int, visit func(element domain.Value, k int, repeated bool)) {
	for _, part := range parts {
		switch part := part.(type) {
		case *domain.Choice:
			option, k := Pick(part, k)
			List(option.(*domain.Sequence).Parts, k, visit)
		case *domain.Repeat:
			visit(part.Value, k, true)
		default:
			visit(part, k, false)
		}
	}
}
