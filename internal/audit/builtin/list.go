package builtin

import (
	"slices"
	"strings"

	"github.com/mcp-shellguard/shellguard/internal/audit/charset"
	"github.com/mcp-shellguard/shellguard/internal/audit/compare"
	"github.com/mcp-shellguard/shellguard/internal/audit/domain"
	"github.com/mcp-shellguard/shellguard/internal/audit/interp"
	"github.com/mcp-shellguard/shellguard/internal/audit/model"
)

func listBuiltins() map[model.Builtin]builtin {
	return map[model.Builtin]builtin{
		model.NewList: func(m *Machine, c *domain.Call) domain.Value {
			if domain.Some(m.Arg(c, 0), domain.IsCode) {
				return m.mapList(c, false)
			}
			return m.NewList(m.ItemsOf(c.This))
		},
		model.ListOf: func(m *Machine, c *domain.Call) domain.Value { return m.NewList(c.Args) },
		model.Push: changesList(func(m *Machine, c *domain.Call, old []domain.Value) []domain.Value {
			return slices.Concat(old, m.MarkAll(c.Args, c.Pos(), "put in a list"))
		}),
		model.Add: func(m *Machine, c *domain.Call) domain.Value {
			builtins[model.Push](m, c)
			return c.This
		},
		model.NewSet: func(m *Machine, c *domain.Call) domain.Value {
			set := m.NewList(m.ItemsOf(c.This))
			set.Keyless = true
			return set
		},
		model.Unshift: changesList(func(_ *Machine, c *domain.Call, old []domain.Value) []domain.Value { return slices.Concat(c.Args, old) }),
		model.Extend: changesList(func(m *Machine, c *domain.Call, old []domain.Value) []domain.Value {
			return slices.Concat(old, m.ItemsOf(m.Arg(c, 0)))
		}),
		model.AnyItem:     (*Machine).anyItem,
		model.Append:      (*Machine).appendTo,
		model.AppendItems: (*Machine).appendTo,
		model.JoinBy:      (*Machine).joinList,
		model.Slice:       (*Machine).slice,
		model.Join:        (*Machine).joinList,
		model.Contains: func(m *Machine, c *domain.Call) domain.Value {
			return m.Contains(c.This, m.Arg(c, 0)).Value()
		},
		model.IndexOf: (*Machine).indexOf,
		model.ForEach: func(m *Machine, c *domain.Call) domain.Value {
			m.eachCall(c, func(domain.Value, domain.Value, bool) {})
			return domain.Undefined
		},
		model.Map:     func(m *Machine, c *domain.Call) domain.Value { return m.mapList(c, false) },
		model.FlatMap: func(m *Machine, c *domain.Call) domain.Value { return m.mapList(c, true) },
		model.Filter:  (*Machine).filter,
		model.Find:    (*Machine).findItem,
		model.Some:    func(m *Machine, c *domain.Call) domain.Value { return m.forAll(c, false).Not().Value() },
		model.Every:   func(m *Machine, c *domain.Call) domain.Value { return m.forAll(c, true).Value() },
		model.Reduce:  (*Machine).reduce,
	}
}

func changesList(change func(m *Machine, c *domain.Call, old []domain.Value) []domain.Value) builtin {
	return func(m *Machine, c *domain.Call) domain.Value {
		if list, ok := c.This.(*domain.Object); ok && domain.IsList(list) {
			m.SetItems(list, change(m, c, list.Parts()))
		}
		return domain.Unknown
	}
}

func (m *Machine) anyItem(c *domain.Call) domain.Value {
	if o, ok := c.This.(*domain.Object); ok && o.Kind == domain.MapObject || domain.IsNamed(m.Arg(c, 0)) {
		return m.getKey(c)
	}
	if len(c.Args) == 0 {
		return domain.OrUnknown(m.Refresh(domain.AnyElement(m.ItemsOf(c.This))))
	}
	if position, ok := compare.NumberOf(m.Arg(c, 0)); ok {
		return m.ElementAt(m.ItemsOf(c.This), position)
	}
	return domain.Join(m.Refresh(domain.AnyElement(m.ItemsOf(c.This))), domain.Undefined)
}

// appendTo gives the subject and then the arguments. For Append, lists among them are flattened.
func (m *Machine) appendTo(c *domain.Call) domain.Value {
	if c.Row.Builtin == model.AppendItems {
		if slice, ok := c.This.(*domain.Object); ok && slice.Room && domain.AllPlain(slice.Parts()) {
			for i, item := range c.Args {
				m.WriteThrough(slice, len(slice.Parts())+i, domain.AnyElement([]domain.Value{item}))
			}
		}
		return m.NewList(slices.Concat(m.ItemsOf(c.This), m.MarkAll(c.Args, c.Pos(), "put in a list")))
	}
	if domain.Every(c.This, domain.IsTextual) && !slices.ContainsFunc(c.Args, func(v domain.Value) bool { return domain.Some(v, domain.IsList) }) {
		return m.JoinItems(slices.Concat([]domain.Value{c.This}, c.Args), domain.EmptyText)
	}
	return m.NewList(slices.Concat(m.ItemsOf(c.This), m.Flatten(c.Args)))
}

// Flatten gives items with the elements of each list among them in its place.
func (m *Machine) Flatten(items []domain.Value) []domain.Value {
	var flat []domain.Value
	for _, item := range items {
		if options, ok := item.(*domain.Choice); ok {
			flat = append(flat, options.MapOptions(m.Flatten)...)
			continue
		}
		if repeated, ok := item.(*domain.Repeat); ok && domain.Some(repeated.Value, domain.IsList) {
			item = repeated.Value
		}
		if !domain.Some(item, domain.IsList) {
			flat = append(flat, item)
			continue
		}
		var options [][]domain.Value
		for _, a := range domain.Alts(item) {
			if domain.IsList(a.Value) {
				options = append(options, m.ItemsOf(a.Value))
			} else {
				options = append(options, []domain.Value{a.Value})
			}
		}
		flat = append(flat, domain.NewChoice(options...)...)
	}
	return flat
}

func (m *Machine) slice(c *domain.Call) domain.Value {
	start, known := compare.NumberOf(m.Arg(c, 0))
	known = known || domain.IsNull(m.Arg(c, 0))
	return domain.Map(c.This, func(v domain.Value) domain.Value {
		if !domain.IsList(v) {
			if h, ok := v.(*domain.Taint); ok && known && start == 0 {
				// A beginning keeps all that is known of the whole.
				return m.Derive(h, h.Constraint)
			}
			return m.Substring(v)
		}
		items := m.ItemsOf(v)
		if !known || start < 0 {
			return m.sliceOf(c, v, -1, inAnyOrder(items))
		}
		if end, ok := compare.NumberOf(m.Arg(c, 1)); ok && end >= 0 && end < len(items) && domain.AllPlain(items[:end]) {
			items = items[:end]
		}
		for range min(start, interp.MaxUnrolled) {
			items = domain.DropFirst(items)
		}
		return m.sliceOf(c, v, start, items)
	})
}

// sliceOf gives some items of the subject, which begin at start, or anywhere if that is negative.
func (m *Machine) sliceOf(c *domain.Call, list domain.Value, start int, items []domain.Value) domain.Value {
	slice := m.NewList(items)
	if origin := list.(*domain.Object); m.Library.SlicesShare {
		slice.Overlaps = []domain.Overlap{{With: origin, Offset: start, Known: start >= 0}}
		origin.Overlaps = append(origin.Overlaps, domain.Overlap{With: slice, Offset: -start, Known: start >= 0})
		slice.Room = domain.NotNull(m.Arg(c, 1)) && domain.IsNull(m.Arg(c, 2))
	}
	return slice
}

// joinList joins the subject's elements, or for JoinBy the argument's, by the other.
func (m *Machine) joinList(c *domain.Call) domain.Value {
	list, separator := c.This, m.Arg(c, 0)
	if c.Row.Builtin == model.JoinBy {
		list, separator = separator, list
	}
	if domain.IsNull(separator) {
		separator = domain.Str(",")
	}
	return m.JoinItems(m.MarkAll(m.ItemsOf(list), c.Pos(), "joined into a string"), m.ToText(separator))
}

// Contains tests whether a list, a map or a string holds item.
func (m *Machine) Contains(container, item domain.Value) domain.Condition {
	return domain.Test(container, func(container domain.Value) domain.Condition {
		if o, ok := container.(*domain.Object); ok {
			members := m.ItemsOf(o)
			if !domain.IsList(o) {
				members = m.EntriesOf(o, func(key, _ domain.Value) domain.Value { return key })
			}
			return m.among(item, members)
		}
		if text, ok := domain.StringOf(container); ok {
			if part, ok := domain.StringOf(item); ok {
				return domain.Decided(strings.Contains(text, part))
			}
			return domain.PassesIf(domain.Constrain(item, domain.Constraint{Chars: charset.Of(text)}))
		}
		if !domain.Tainted(container) {
			// Whatever a setting lists, it isn't input.
			return domain.PassesIf(domain.Constrain(item, domain.Constraint{Only: domain.Unknown}))
		}
		if part, ok := domain.StringOf(item); ok && len(part) == 1 {
			return domain.PassesIf(domain.Constrain(container, domain.Constraint{Chars: charset.All.Without(charset.Of(part))})).Not()
		}
		return domain.EitherWay
	})
}

func (m *Machine) among(item domain.Value, members []domain.Value) domain.Condition {
	m.Steps += len(members)
	allowed := domain.AnyElement(members)
	switch {
	case domain.Tainted(allowed):
		return domain.EitherWay
	case !domain.Tainted(item):
		if c, ok := item.(*domain.Const); ok && slices.ContainsFunc(members, func(v domain.Value) bool { return domain.Same(v, c) }) {
			return domain.Decided(true)
		}
		return domain.EitherWay
	}
	return domain.PassesIf(domain.Constrain(item, domain.Constraint{Only: domain.OrUnknown(m.Request.Choices(item, members, allowed))}))
}

func (m *Machine) indexOf(c *domain.Call) domain.Value {
	if domain.Some(m.Arg(c, 0), domain.IsCode) {
		return m.forAll(c, false).Choose(domain.NotFound, domain.AnyIndex)
	}
	return m.Contains(c.This, m.Arg(c, 0)).Choose(domain.AnyIndex, domain.NotFound)
}

// eachCall calls the first argument on each element of the subject.
func (m *Machine) eachCall(c *domain.Call, visit func(item, result domain.Value, repeated bool)) {
	f := m.Arg(c, 0)
	o, isMap := c.This.(*domain.Object)
	isMap = isMap && o.Kind == domain.MapObject && !m.Library.MapsYieldKeys
	m.Each(m.ItemsOf(c.This), func(item domain.Value, repeated bool) {
		key := interp.KeyIn(c.This, item)
		if isMap {
			key, item = m.Get(item, "0"), m.Get(item, "1")
		}
		result := item
		switch e, ok := f.(*domain.External); {
		case ok && e.Model.Builtin != 0:
			result = m.Callback(f, item)
		case domain.NotNull(f) && !m.Dead:
			result = m.Call(f, &domain.Call{This: domain.Filter(m.Arg(c, 1), domain.NotNull), Args: []domain.Value{item, key, c.This}})
		}
		if !m.Dead {
			visit(item, domain.OrUnknown(result), repeated)
		}
	})
}

// collect builds a list from what visit gives for each element. The paths through the elements
// give it the same choices as the subject.
func (m *Machine) collect(c *domain.Call, visit func(item, result domain.Value, add func(...domain.Value))) domain.Value {
	out := m.NewList(nil)
	m.eachCall(c, func(item, result domain.Value, repeated bool) {
		visit(item, result, func(parts ...domain.Value) {
			if repeated && len(parts) == 1 && domain.IsPlain(parts[0]) {
				parts = []domain.Value{&domain.Repeat{Value: parts[0]}}
			}
			m.Push(out, parts...)
		})
	})
	return out
}

func (m *Machine) mapList(c *domain.Call, flat bool) domain.Value {
	if repeated, ok := domain.Sole(m.ItemsOf(c.This)).(*domain.Repeat); ok && !flat {
		// The commonest case needs no choice: an empty list maps to an empty list.
		var mapped domain.Value
		m.eachCall(c, func(_, result domain.Value, _ bool) { mapped = result })
		if mapped == nil {
			mapped = m.PassOn(repeated.Value)
		}
		return m.NewList(m.many(domain.OrUnknown(mapped)))
	}
	return m.collect(c, func(_, result domain.Value, add func(...domain.Value)) {
		if flat {
			add(m.Flatten([]domain.Value{result})...)
		} else {
			add(result)
		}
	})
}

// many gives any number of elements like v. Where that is a new object, a write to one of them leaves the others.
func (m *Machine) many(v domain.Value) []domain.Value {
	if o, ok := v.(*domain.Object); ok && !m.IsShared(o.Born) {
		o.Many = true
	}
	return []domain.Value{&domain.Repeat{Value: v}}
}

func (m *Machine) filter(c *domain.Call) domain.Value {
	return m.collect(c, func(item, result domain.Value, add func(...domain.Value)) {
		m.Branch(m.Truth(result), func() domain.Value {
			add(domain.OrUnknown(m.Refresh(domain.Filter(item, func(v domain.Value) bool { return domain.NotNull(v) && v != domain.False && v != domain.EmptyText }))))
			return nil
		}, domain.Nothing)
	})
}

func (m *Machine) findItem(c *domain.Call) domain.Value {
	if !domain.Some(m.Arg(c, 0), domain.IsCode) {
		return m.indexOf(c)
	}
	var found domain.UnionBuilder
	m.eachCall(c, func(item, result domain.Value, _ bool) {
		if v := m.Truth(result); v.CanPass {
			found.Add(v.Pass.Narrow(item), v.Pass)
		}
	})
	found.Add(domain.Undefined, nil)
	return found.Value()
}

// forAll tests whether the callback gives wanted for every element. Without one, the elements are tested.
func (m *Machine) forAll(c *domain.Call, wanted bool) domain.Condition {
	all := domain.Condition{CanPass: true}
	m.eachCall(c, func(_, result domain.Value, repeated bool) {
		v := m.Truth(result)
		if !wanted {
			v = v.Not()
		}
		// One failing element of many says nothing of the others.
		if repeated {
			v.Fail = nil
		}
		all.Include(domain.Condition{CanFail: v.CanFail, Fail: v.Fail}, nil)
		all.Pass = all.Pass.And(v.Pass)
	})
	all.CanFail = true
	return all
}

func (m *Machine) reduce(c *domain.Call) domain.Value {
	total := &domain.Cell{Value: m.Arg(c, 1), Born: m.Clock}
	if len(c.Args) < 2 {
		total.Value = m.ElementAt(m.ItemsOf(c.This), 0)
	}
	m.Each(m.ItemsOf(c.This), func(item domain.Value, _ bool) {
		m.Touch(total)
		if result := m.Callback(m.Arg(c, 0), domain.OrUnknown(total.Value), item, domain.AnyIndex); !m.Dead {
			m.Store(total, result)
		}
	})
	return total.Value
}
