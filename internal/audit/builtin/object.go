package builtin

import (
	"slices"

	"github.com/mcp-shellguard/shellguard/internal/audit/compare"
	"github.com/mcp-shellguard/shellguard/internal/audit/domain"
	"github.com/mcp-shellguard/shellguard/internal/audit/ir"
	"github.com/mcp-shellguard/shellguard/internal/audit/model"
)

func objectBuiltins() map[model.Builtin]builtin {
	return map[model.Builtin]builtin{
		model.NewMap:      func(m *Machine, c *domain.Call) domain.Value { return m.fromEntries(domain.MapObject, c) },
		model.FromEntries: func(m *Machine, c *domain.Call) domain.Value { return m.fromEntries(domain.RecordObject, c) },
		model.Keys: func(m *Machine, c *domain.Call) domain.Value {
			return m.viewOf(c, func(key, _ domain.Value) domain.Value { return key })
		},
		model.Values: func(m *Machine, c *domain.Call) domain.Value {
			return m.viewOf(c, func(_, v domain.Value) domain.Value { return v })
		},
		model.Entries: func(m *Machine, c *domain.Call) domain.Value { return m.viewOf(c, m.Pair) },
		model.GetKey:  (*Machine).getKey,
		model.SetDefault: func(m *Machine, c *domain.Call) domain.Value {
			v := domain.Join(domain.Filter(m.Index(c.This, m.Arg(c, 0)), domain.NotNull), m.Arg(c, 1))
			m.Set(domain.Filter(c.This, domain.IsRecord), m.Arg(c, 0), v)
			return v
		},
		model.SetKey: func(m *Machine, c *domain.Call) domain.Value {
			if h, ok := c.This.(*domain.Taint); !ok || h.Source.Named {
				m.Set(c.This, m.Arg(c, 0), m.Arg(c, 1))
			}
			return c.This
		},
		model.Copy: func(m *Machine, c *domain.Call) domain.Value {
			if domain.IsExternal(c.This) || c.This == domain.Unknown {
				return m.fromEntries(domain.MapObject, c)
			}
			copied := m.copyOf(c.This, 1)
			if o, ok := copied.(*domain.Object); ok && c.Named != nil && c.Row.Property != "" {
				m.Spread(o, c.Named.OwnValue(c.Row.Property))
			}
			return copied
		},
		model.CopyValue: func(m *Machine, c *domain.Call) domain.Value {
			if o, ok := c.This.(*domain.Object); len(c.Args) > 0 && (!ok || domain.Value(domain.ClassOf(o)) != m.Arg(c, 0)) {
				return c.This
			}
			return m.copyOf(c.This, 1)
		},
		model.DeepCopy:       func(m *Machine, c *domain.Call) domain.Value { return m.copyOf(c.This, domain.MaxSearchDepth) },
		model.Merge:          (*Machine).mergeInto,
		model.DefineProperty: (*Machine).defineProperty,
		model.DefineGetters:  (*Machine).defineGetters,
		model.Inherit: func(m *Machine, c *domain.Call) domain.Value {
			if o := m.Writable(c.This); o != nil {
				o.Inherit(m.Arg(c, 0))
			}
			return c.This
		},
		model.Derive: func(m *Machine, c *domain.Call) domain.Value {
			o := m.NewObject(domain.RecordObject)
			o.Inherit(c.This)
			return o
		},
	}
}

// viewOf gives a list of what f makes of each entry. A map's method gives one that shows the input which the map gains later.
func (m *Machine) viewOf(c *domain.Call, f func(key, v domain.Value) domain.Value) domain.Value {
	list, table := m.NewList(m.EntriesOf(c.This, f)), c.This
	if o, ok := table.(*domain.Object); ok && o.Kind == domain.MapObject && c.Row.Subject == 0 && !domain.Tainted(o) {
		list.View = &domain.View{Read: func(domain.Value) []domain.Value {
			if domain.Tainted(table) {
				return m.EntriesOf(table, f)
			}
			return list.Parts()
		}}
	}
	return list
}

// copyOf copies some levels of the lists, the objects and the input that v may be.
func (m *Machine) copyOf(v domain.Value, depth int) domain.Value {
	inner := func(v domain.Value) domain.Value { return m.copyOf(v, depth-1) }
	if depth == 0 || m.Exhausted() {
		return v
	}
	return domain.Map(v, func(v domain.Value) domain.Value {
		if t, ok := v.(*domain.Taint); ok && !t.Source.Text && t.Source.Named {
			return m.CopyInput(t)
		}
		o, ok := v.(*domain.Object)
		if !ok || domain.IsPointer(o) {
			return v
		}
		if domain.IsList(o) {
			list := m.NewList(domain.MapElements(m.ItemsOf(o), inner))
			list.Keyless = o.Keyless
			return list
		}
		copied := m.NewObject(o.Kind)
		m.Spread(copied, o)
		copied.Bases = slices.Clone(o.Bases)
		for _, f := range copied.Fields {
			if depth > 1 {
				m.SetField(copied, f.Name, inner(f.Cell.Value), true)
			} else if m.isPartOf(o, f) {
				m.SetField(copied, f.Name, m.copyOf(f.Cell.Value, 1), true)
			}
		}
		return copied
	})
}

// isPartOf reports whether a field of o holds an instance by value, and not a pointer to one.
func (m *Machine) isPartOf(o *domain.Object, f domain.Field) bool {
	class := domain.ClassOf(o)
	part, ok := f.Cell.Value.(*domain.Object)
	if class == nil || !ok || domain.ClassOf(part) == nil || domain.ClassOf(part) == class {
		return false
	}
	return slices.ContainsFunc(class.Class.Members, func(member ir.Member) bool {
		if member.Name != f.Name || member.Zero == nil || member.Embedded {
			return false
		}
		declared, ok := m.EvalAround(class, class.Module, member.Type).(*domain.Function)
		return ok && declared.Class == domain.ClassOf(part).Class
	})
}

func (m *Machine) fromEntries(kind domain.ObjectKind, c *domain.Call) domain.Value {
	o := m.NewObject(kind)
	if _, isInput := c.This.(*domain.Taint); isInput || domain.IsRecord(c.This) || domain.IsExternal(c.This) {
		m.Spread(o, c.This)
	} else {
		domain.EachElement(m.ItemsOf(c.This), func(entry domain.Value) { m.Set(o, m.Get(entry, "0"), m.Get(entry, "1")) })
	}
	if c.Named != nil {
		m.Spread(o, c.Named)
	}
	return o
}

func (m *Machine) getKey(c *domain.Call) domain.Value {
	key := m.Arg(c, 0)
	if class, ok := key.(*domain.Function); ok && class.Class != nil && !domain.IsRecord(c.This) {
		return m.lookUp(c)
	}
	v := m.Index(c.This, key)
	if _, isClass := c.This.(*domain.Function); !domain.IsRecord(c.This) && !domain.Tainted(c.This) && !isClass {
		// A client's get, as likely as a map's: what it gives was read from somewhere.
		m.HandOver(c, nil)
		if v = domain.Filter(v, domain.Tainted); v == nil || !domain.Some(c.This, domain.IsUnknown) {
			v = domain.Join(domain.Unknown, v)
		}
	}
	if fallback := m.Arg(c, 1); domain.NotNull(fallback) && compare.Nullness(v, false).CanPass && (!domain.IsCode(fallback) || domain.Some(c.This, domain.IsRecord)) {
		return domain.Join(domain.Filter(v, domain.NotNull), fallback)
	}
	return v
}

func (m *Machine) mergeInto(c *domain.Call) domain.Value {
	o := m.Writable(c.This)
	if e, ok := c.This.(*domain.External); ok && !e.IsInstance() {
		domain.EachElement(c.All(), func(from domain.Value) {
			m.EntriesOf(from, func(key, v domain.Value) domain.Value {
				m.Set(e, key, v)
				return v
			})
		})
		return e
	} else if o == nil {
		return domain.Join(c.This, m.PassOn(c.All()...))
	}
	if domain.IsList(o) {
		m.Push(o, m.ItemsOf(m.Arg(c, 0))...)
		return o
	}
	domain.EachElement(c.All(), func(from domain.Value) {
		if domain.IsList(from) && o.Kind == domain.MapObject {
			from = m.fromEntries(o.Kind, &domain.Call{This: from})
		}
		m.Spread(o, from)
	})
	return c.This
}

func (m *Machine) defineProperty(c *domain.Call) domain.Value {
	descriptor, ok := m.Arg(c, 1).(*domain.Object)
	if !ok {
		return c.This
	}
	if name, ok := domain.StringOf(m.Arg(c, 0)); ok && descriptor.OwnValue("set") != nil {
		defer m.Set(c.This, domain.Str(ir.SetterOf(name)), descriptor.OwnValue("set"))
	}
	if get := descriptor.OwnValue("get"); get != nil {
		m.Set(c.This, m.Arg(c, 0), &domain.Getter{Function: get})
	} else if v := descriptor.OwnValue("value"); v != nil {
		m.Set(c.This, m.Arg(c, 0), v)
	}
	return c.This
}

// defineGetters takes a target and an object of functions, or only the latter.
func (m *Machine) defineGetters(c *domain.Call) domain.Value {
	target, getters := m.Writable(c.This), m.Arg(c, 0)
	if bundled, ok := getters.(*domain.External); ok && target != nil {
		target.Inherit(bundled)
		return bundled
	}
	if !domain.IsRecord(getters) {
		target, getters = m.NewObject(domain.RecordObject), c.This
	}
	table, ok := getters.(*domain.Object)
	if !ok || target == nil {
		return c.This
	}
	if e, ok := m.Recognise(table).(*domain.External); ok {
		target.Inherit(e)
		return e
	}
	for _, f := range table.Fields {
		m.SetField(target, f.Name, &domain.Getter{Function: f.Cell.Value}, true)
	}
	return target
}
