package builtin

import (
	"slices"

	"github.com/mcp-shellguard/shellguard/internal/audit/domain"
	"github.com/mcp-shellguard/shellguard/internal/audit/model"
)

func typeBuiltins() map[model.Builtin]builtin {
	return map[model.Builtin]builtin{
		model.Validate: func(m *Machine, c *domain.Call) domain.Value { return domain.OrUnknown(m.Enforce(c.This, m.Arg(c, 0))) },
		model.Conform: func(m *Machine, c *domain.Call) domain.Value {
			if !isUntyped(m.Arg(c, 0)) {
				return m.Arg(c, 0)
			}
			return domain.OrUnknown(m.Enforce(c.This, m.Arg(c, 0)))
		},
		model.TryParse:   func(m *Machine, c *domain.Call) domain.Value { return m.TryParse(c.This, m.Arg(c, 0), c.Row.Property) },
		model.TestSchema: func(m *Machine, c *domain.Call) domain.Value { return m.passes(c.This, m.Arg(c, 0)) },
		model.TestJSON:   func(m *Machine, c *domain.Call) domain.Value { return m.passes(jsonSchema(c.This), m.Arg(c, 0)) },
		model.AssertJSON: func(m *Machine, c *domain.Call) domain.Value {
			m.Enforce(jsonSchema(c.This), m.Arg(c, 0))
			return domain.Unknown
		},
		model.CompileJSON: func(m *Machine, outer *domain.Call) domain.Value {
			return &domain.Native{Run: func(c *domain.Call) domain.Value { return m.passes(jsonSchema(outer.This), m.Arg(c, 0)) }}
		},
		model.DeclareEntry: func(m *Machine, c *domain.Call) domain.Value { return m.DeclareEntry(c) },
		model.DecodeInto:   (*Machine).DecodeInto,
		model.DescribeTool: (*Machine).DescribeTool,
		model.IsInstance:   func(m *Machine, c *domain.Call) domain.Value { return m.IsInstance(c.This, m.Arg(c, 0)).Value() },
		model.Either:       (*Machine).either,
		model.EnforceSchemas: func(m *Machine, _ *domain.Call) domain.Value {
			m.EnforceSchemas()
			return domain.Unknown
		},
		model.Argument: func(m *Machine, c *domain.Call) domain.Value {
			if e, ok := domain.First[*domain.Message](c.This); ok {
				c.This = m.InputFor(e.Request, model.Input{Role: model.Arguments}, "")
			}
			if len(c.Args) == 0 {
				return c.This
			}
			return m.getKey(c)
		},
		model.Enter: (*Machine).enterContext,
	}
}

// isUntyped reports whether v is a request's data, or a map that it was decoded into.
func isUntyped(v domain.Value) bool {
	if o, ok := v.(*domain.Object); ok && o.Kind == domain.MapObject && len(o.Bases) > 0 {
		v = o.Bases[0]
	}
	h, ok := v.(*domain.Taint)
	return ok && h.Source.Named
}

// enterContext gives what a generator yields, or what the first of the library's Enterers that the subject has does.
func (m *Machine) enterContext(c *domain.Call) domain.Value {
	if domain.Some(c.This, m.stores.IsOpenFile) {
		return c.This
	} else if domain.Some(c.This, domain.IsList) {
		return domain.OrUnknown(domain.AnyElement(m.ItemsOf(domain.Filter(c.This, domain.IsList))))
	}
	for _, name := range m.Library.Enterers {
		if method := domain.Filter(m.Get(domain.Filter(c.This, domain.IsRecord), name), domain.IsCode); method != nil {
			// A call that isn't followed most likely gives the manager itself.
			return domain.Map(m.Callback(method), func(v domain.Value) domain.Value {
				if v == domain.Unknown {
					return c.This
				}
				return v
			})
		}
	}
	return c.This
}

func (m *Machine) either(c *domain.Call) domain.Value {
	right := m.Arg(c, 0)
	switch {
	case domain.Some(c.This, domain.IsRecord) || domain.Some(right, domain.IsRecord):
		merged := m.NewObject(domain.MapObject)
		m.Spread(merged, c.This)
		m.Spread(merged, right)
		return merged
	case domain.Some(c.This, domain.IsList):
		return m.NewList(slices.Concat(m.ItemsOf(c.This), m.ItemsOf(right)))
	case domain.IsTextual(c.This) && domain.NotNull(c.This):
		return domain.AnyNumber
	}
	return &domain.Schema{Op: model.SchemaUnion, Operand: m.NewList([]domain.Value{c.This, right})}
}

func jsonSchema(description domain.Value) domain.Value {
	return &domain.Schema{Op: model.SchemaJSON, Operand: description}
}

// passes gives whether v passes a schema.
func (m *Machine) passes(schema, v domain.Value) domain.Value {
	return m.Branch(domain.EitherWay, func() domain.Value {
		m.Enforce(schema, v)
		return domain.True
	}, func() domain.Value { return domain.False })
}
