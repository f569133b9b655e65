package builtin

import (
	"slices"

	"github.com/mcp-shellguard/shellguard/internal/audit/compare"
	"github.com/mcp-shellguard/shellguard/internal/audit/domain"
	"github.com/mcp-shellguard/shellguard/internal/audit/model"
)

// This file covers the built-ins that move a list's elements, or take some away.

func orderBuiltins() map[model.Builtin]builtin {
	return map[model.Builtin]builtin{
		model.Splice: (*Machine).splice,
		model.Insert: (*Machine).splice,
		model.Shift:  func(m *Machine, c *domain.Call) domain.Value { return m.take(c.This, domain.Zero) },
		model.Pop: func(m *Machine, c *domain.Call) domain.Value {
			if len(c.Args) == 0 {
				return m.take(c.This, domain.NotFound)
			}
			return m.take(c.This, m.Arg(c, 0))
		},
		model.Remove: func(m *Machine, c *domain.Call) domain.Value {
			if _, isKey := m.Arg(c, 0).(*domain.Const); domain.IsList(c.This) && !domain.IsNamed(m.Arg(c, 0)) {
				m.take(c.This, m.Arg(c, 0))
			} else if isKey && !domain.Some(c.This, domain.IsList) {
				m.Set(c.This, m.Arg(c, 0), m.inherited(c.This, m.Arg(c, 0)))
			}
			return domain.Undefined
		},
		model.RemoveValue: changesList(func(m *Machine, c *domain.Call, old []domain.Value) []domain.Value {
			_, isConstant := m.Arg(c, 0).(*domain.Const)
			return withoutSome(old, func(v domain.Value) bool {
				_, differs := v.(*domain.Const)
				return domain.Same(v, m.Arg(c, 0)) || !differs && !domain.Tainted(v) && !isConstant
			})
		}),
		model.Fill: func(m *Machine, c *domain.Call) domain.Value {
			m.SetElement(c.This.(*domain.Object), domain.AnyIndex, m.Arg(c, 0), false)
			return c.This
		},
		model.CopyInto:   (*Machine).copyInto,
		model.Reverse:    inPlace(func(_ *Machine, _ *domain.Call, old []domain.Value) []domain.Value { return reversed(old) }),
		model.Sort:       inPlace((*Machine).sorted),
		model.Reversed:   func(m *Machine, c *domain.Call) domain.Value { return m.NewList(reversed(m.ItemsOf(c.This))) },
		model.Sorted:     func(m *Machine, c *domain.Call) domain.Value { return m.NewList(m.sorted(c, m.ItemsOf(c.This))) },
		model.Times:      (*Machine).times,
		model.Difference: func(m *Machine, c *domain.Call) domain.Value { return m.subset(c.This) },
		model.Intersection: func(m *Machine, c *domain.Call) domain.Value {
			if domain.Tainted(c.This) && !domain.Tainted(m.Arg(c, 0)) {
				return m.subset(m.Arg(c, 0))
			}
			return m.subset(c.This)
		},
	}
}

// inPlace is changesList for a built-in that gives its subject.
func inPlace(change func(m *Machine, c *domain.Call, old []domain.Value) []domain.Value) builtin {
	return func(m *Machine, c *domain.Call) domain.Value {
		m.Fork(domain.Alts(domain.Filter(c.This, domain.IsList)), func(list domain.Value) domain.Value {
			m.SetItems(list.(*domain.Object), change(m, c, m.ItemsOf(list)))
			return nil
		})
		return c.This
	}
}

func inAnyOrder(parts []domain.Value) []domain.Value {
	return []domain.Value{&domain.Repeat{Value: domain.OrUnknown(domain.AnyElement(parts))}}
}

func reversed(parts []domain.Value) (result []domain.Value) {
	for _, part := range slices.Backward(parts) {
		if choice, ok := part.(*domain.Choice); ok {
			result = append(result, choice.MapOptions(reversed)...)
		} else {
			result = append(result, part)
		}
	}
	return result
}

// sorted keeps the order of a list without input, since no position in it matters, and a union has less room.
func (m *Machine) sorted(c *domain.Call, parts []domain.Value) []domain.Value {
	if domain.ContentsOfAll(parts)&domain.HoldsInput == 0 {
		m.showTo(c, domain.Unknown)
		return parts
	}
	if m.showTo(c, domain.AnyElement(parts)); len(parts) == 1 {
		return parts
	}
	return inAnyOrder(parts)
}

// withoutSome gives parts where each element that passes may be missing.
func withoutSome(parts []domain.Value, pass func(domain.Value) bool) (result []domain.Value) {
	for _, part := range parts {
		if domain.IsPlain(part) && pass(part) {
			result = append(result, domain.NewChoice([]domain.Value{part}, nil)...)
		} else {
			result = append(result, part)
		}
	}
	return result
}

// take removes the element at a position, counted from the end if negative, and gives it.
func (m *Machine) take(list, position domain.Value) domain.Value {
	items := m.ItemsOf(list)
	at, known := compare.NumberOf(position)
	taken, rest := m.ElementAt(items, at), items
	switch {
	case !known:
		taken = m.Index(list, domain.AnyIndex)
	case at < 0:
		rest = reversed(without(reversed(items), -at-1, 1))
	default:
		rest = without(items, at, 1)
	}
	if o, ok := list.(*domain.Object); ok && domain.IsList(o) && o.View == nil {
		o.Shuffled = o.Shuffled || !known
		m.SetItems(o, rest)
	}
	return taken
}

// without gives parts with count elements gone from a position. Where it isn't known which those are, they stay.
func without(parts []domain.Value, at, count int) []domain.Value {
	if at > len(parts) || !domain.AllPlain(parts[:at]) {
		return parts
	}
	rest := parts[at:]
	for range min(count, len(rest)) {
		rest = domain.DropFirst(rest)
	}
	return slices.Concat(parts[:at], rest)
}

// splice inserts what follows a position and, for Splice, a count of elements to remove. It gives those.
func (m *Machine) splice(c *domain.Call) domain.Value {
	list, ok := c.This.(*domain.Object)
	if !ok || !domain.IsList(list) {
		return domain.OrUnknown(m.PassOn(c.This))
	}
	old, inserted, count := m.ItemsOf(list), domain.DropFirst(c.Args), 0
	counted := true
	if c.Row.Builtin == model.Splice {
		count, counted = compare.NumberOf(m.Arg(c, 1))
		inserted = domain.DropFirst(inserted)
	}
	at, known := compare.NumberOf(m.Arg(c, 0))
	if at < 0 && domain.AllPlain(old) {
		at = max(len(old)+at, 0)
	}
	if !known || at < 0 || at > len(old) {
		list.Shuffled = true
		m.SetItems(list, slices.Concat(old, inserted))
		return m.NewList(inAnyOrder(old))
	}
	removed := old[at:]
	if counted && count >= 0 && count < len(removed) && domain.AllPlain(old[:at+count]) {
		removed = removed[:count]
	}
	m.SetItems(list, slices.Concat(old[:at], inserted, without(old[at:], 0, count)))
	return m.NewList(removed)
}

// inherited gives the property that shows once an object's own is gone.
func (m *Machine) inherited(v, key domain.Value) domain.Value {
	if o, ok := v.(*domain.Object); ok && len(o.Bases) > 0 && domain.IsRecord(o.Bases[0]) {
		return domain.Map(m.Index(o.Bases[0], key), domain.Unbind)
	}
	return domain.Undefined
}

func (m *Machine) copyInto(c *domain.Call) domain.Value {
	if list, ok := c.This.(*domain.Object); ok && domain.IsList(list) {
		for i, item := range m.ItemsOf(m.Arg(c, 0)) {
			if !domain.IsPlain(item) {
				// It may be any number of the elements from here on.
				rest := domain.OrUnknown(domain.AnyElement(m.ItemsOf(m.Arg(c, 0))[i:]))
				for at := i; at <= min(len(list.Parts()), i+domain.MaxAlternatives); at++ {
					m.SetElement(list, domain.Int(at), rest, false)
				}
				break
			}
			m.SetElement(list, domain.Int(i), item, true)
		}
	}
	return domain.AnyIndex
}

func (m *Machine) times(c *domain.Call) domain.Value {
	repeated := domain.Map(domain.Join(c.This, domain.AnyElement(c.Args)), func(v domain.Value) domain.Value {
		t, isTaint := v.(*domain.Taint)
		switch {
		case domain.IsList(v):
			return m.NewList(m.many(domain.OrUnknown(domain.AnyElement(m.ItemsOf(v)))))
		case len(c.Args) == 0:
			return v
		case isTaint && t.Doubt() == nil && !t.Source.Text && !t.Source.Named:
			return m.Doubt(domain.Doubt{Reason: "it isn't known whether input that is multiplied is a number"}, c.Pos())
		case domain.Tainted(v) && domain.IsTextual(v), domain.IsNamed(v):
			return v
		}
		return nil
	})
	if repeated == nil {
		return domain.AnyNumber
	}
	return repeated
}

// subset gives some elements of a set, or else a number.
func (m *Machine) subset(set domain.Value) domain.Value {
	return domain.Map(set, func(v domain.Value) domain.Value {
		if domain.IsList(v) {
			return m.NewList(inAnyOrder(m.ItemsOf(v)))
		}
		return domain.AnyNumber
	})
}
