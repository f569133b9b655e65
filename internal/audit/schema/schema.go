// Package schema enforces validators, and the types that exist at run time, on input.
package schema

import (
	"cmp"

	"github.com/mcp-shellguard/shellguard/internal/audit/charset"
	"github.com/mcp-shellguard/shellguard/internal/audit/domain"
	"github.com/mcp-shellguard/shellguard/internal/audit/interp"
	"github.com/mcp-shellguard/shellguard/internal/audit/model"
)

// Machine is the interpreter with its schemas.
type Machine struct{ *interp.Machine }

// New returns the schemas of a machine.
func New(m *interp.Machine) *Machine { return &Machine{m} }

// SchemaProperty reads a property of a schema.
func (m *Machine) SchemaProperty(s *domain.Schema, name string) domain.Value {
	switch op := m.Library.Schemas[name].Op; {
	case op == model.SchemaShape:
		return s.Shape()
	case op == model.SchemaOptions && s.Op == model.SchemaOneOf:
		return m.NewList([]domain.Value{&domain.Repeat{Value: s.Operand}})
	}
	return domain.Unknown
}

// BuildSchema applies the builder or method that c names. The receiver is nil for a builder.
func (m *Machine) BuildSchema(receiver domain.Value, c *domain.Call) domain.Value {
	rule, known := m.Library.Schemas[c.Name]
	isParse := rule.Op == model.SchemaParse || rule.Op == model.SchemaTryParse
	if (!known || isParse && receiver == nil) && c.Holds()&domain.HoldsInput != 0 {
		// It is no builder, but runs a schema in some way.
		if input := m.PassOn(c.All()...); input != nil {
			return input
		}
	}
	if !known {
		if receiver == nil {
			return &domain.Schema{Op: model.SchemaAny}
		}
		return receiver
	}
	s := &domain.Schema{Op: rule.Op, Inner: receiver, Operand: m.Arg(c, 0), Constraint: domain.Unconstrained, Refuse: rule.Property}
	switch rule.Op {
	case model.SchemaText, model.SchemaPattern:
		s.Op, s.Constraint = model.SchemaText, m.textConstraint(rule, c)
	case model.SchemaKeys:
		return m.keysOf(cmp.Or(receiver, s.Operand))
	case model.SchemaTuple:
		s.Inner = domain.Filter(m.Arg(c, 1), func(v domain.Value) bool { return domain.IsSchema(v) || domain.IsExternal(v) || v == domain.Unknown })
	case model.SchemaRest:
		if tuple, ok := receiver.(*domain.Schema); ok && tuple.Op == model.SchemaTuple {
			return &domain.Schema{Op: model.SchemaTuple, Operand: tuple.Operand, Inner: s.Operand}
		}
		return &domain.Schema{Op: model.SchemaAny}
	case model.SchemaPipe:
		s.Operand = &domain.Schema{Op: model.SchemaAll, Operand: m.NewList(c.Args)}
	case model.SchemaPrefix:
		prefix, _ := domain.StringOf(s.Operand)
		s.Op, s.Constraint = model.SchemaText, domain.Constraint{Chars: charset.All, NoDash: prefix != "" && prefix[0] != '-'}
	case model.SchemaOneOf:
		if rule.Spread {
			s.Operand = m.NewList(c.Args)
		}
		s.Operand = m.allowedValues(s.Operand)
	case model.SchemaObject, model.SchemaOpen:
		if receiver == nil && rule.Op == model.SchemaOpen {
			s.Inner = &domain.Schema{Op: model.SchemaObject, Operand: s.Operand}
		}
	case model.SchemaExtend:
		return m.extendSchema(receiver, c)
	case model.SchemaUnion:
		switch {
		case receiver != nil:
			s.Inner, s.Operand = nil, m.NewList([]domain.Value{receiver, s.Operand})
		case rule.Spread:
			s.Operand = m.NewList(c.Args)
		case !domain.Some(s.Operand, domain.IsList):
			s.Operand = m.Arg(c, 1)
		}
	case model.SchemaRecord, model.SchemaAll:
		s.Operand = m.NewList(c.Args)
	case model.SchemaProperty:
		shape := m.NewObject(domain.RecordObject)
		m.Set(shape, s.Operand, &domain.Schema{Op: model.SchemaAll, Operand: m.NewList(domain.DropFirst(c.Args))})
		return shape
	case model.SchemaList, model.SchemaOptional, model.SchemaPartial:
		if receiver == nil {
			s.Inner = s.Operand
		}
	case model.SchemaLast:
		return m.Arg(c, -1)
	case model.SchemaParse:
		return m.Enforce(receiver, s.Operand)
	case model.SchemaTryParse:
		return m.TryParse(receiver, s.Operand, rule.Property)
	default:
	}
	return s
}

// textConstraint gives what a rule for strings admits, with the arguments of c.
func (m *Machine) textConstraint(rule model.SchemaRule, c *domain.Call) domain.Constraint {
	options := cmp.Or(c.Options(), domain.Filter(domain.AnyElement(c.Args), func(v domain.Value) bool { return domain.NotNull(v) && !domain.IsNamed(v) }))
	switch given := m.Option(options, rule.Options, domain.NotNull); {
	case given != nil && (rule.Op == model.SchemaPattern || given != domain.Unknown || !domain.IsRecord(options)):
		return m.Matched(given, true)
	case rule.Pattern != "":
		return m.Admitted(rule.Pattern)
	case rule.Op == model.SchemaPattern && rule.Options == nil:
		return m.Matched(m.Arg(c, 0), true)
	}
	return domain.Unconstrained
}

func (m *Machine) keysOf(object domain.Value) domain.Value {
	keys := domain.Value(domain.AnyConst)
	if s, ok := object.(*domain.Schema); ok {
		keys = m.allowedValues(m.NewList(m.EntriesOf(s.Shape(), func(key, _ domain.Value) domain.Value { return key })))
	}
	return &domain.Schema{Op: model.SchemaOneOf, Operand: keys}
}

// TryParse gives whether v passes a schema and, as a property, what is left of it.
func (m *Machine) TryParse(validator, v domain.Value, property string) domain.Value {
	return m.Branch(domain.EitherWay,
		func() domain.Value { return m.parseResult(domain.True, property, m.Enforce(validator, v)) },
		func() domain.Value { return m.parseResult(domain.False, "error", domain.Unknown) })
}

func (m *Machine) parseResult(success domain.Value, key string, v domain.Value) domain.Value {
	result := m.NewObject(domain.RecordObject)
	m.SetField(result, "success", success, true)
	m.SetField(result, key, domain.OrUnknown(v), true)
	return result
}

// allowedValues gives the constants of an enum: a list's elements, an object's values, or v itself.
func (m *Machine) allowedValues(v domain.Value) domain.Value {
	allowed := domain.Map(v, func(v domain.Value) domain.Value {
		if _, ok := v.(*domain.Object); ok {
			return domain.AnyElement(m.EntriesOf(v, func(_, v domain.Value) domain.Value { return v }))
		}
		return v
	})
	if allowed == nil || domain.Dynamic(allowed) {
		return domain.AnyConst
	}
	return allowed
}

func (m *Machine) extendSchema(receiver domain.Value, c *domain.Call) domain.Value {
	shape := m.NewObject(domain.RecordObject)
	domain.EachElement(append([]domain.Value{receiver}, c.Args...), func(v domain.Value) {
		if s, ok := v.(*domain.Schema); ok {
			v = s.Shape()
		}
		m.Spread(shape, v)
	})
	extended := &domain.Schema{Op: model.SchemaObject, Operand: shape}
	if s, ok := receiver.(*domain.Schema); ok && s.Op == model.SchemaOpen {
		return &domain.Schema{Op: model.SchemaOpen, Inner: extended}
	}
	return extended
}

// Of gives the schema that v is, or is the shape of. It gives nil for other values.
func Of(v domain.Value) domain.Value {
	if s, ok := domain.First[*domain.Schema](v); ok {
		return s
	}
	if shape, ok := domain.First[*domain.Object](v); ok {
		for _, f := range shape.Fields {
			if _, ok := domain.First[*domain.Schema](described(f.Cell.Value)); ok {
				return &domain.Schema{Op: model.SchemaObject, Operand: shape}
			}
		}
	}
	return nil
}

// described gives the schema in a shape's {type, description}, or else v.
func described(v domain.Value) domain.Value {
	if o, ok := v.(*domain.Object); ok && domain.IsSchema(o.OwnValue("type")) {
		return o.OwnValue("type")
	}
	return v
}
