// Package schema enforces validators, and the types that exist at run time, on input.
package schema

import (
	"slices"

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
	switch {
	case name == "shape":
		return s.Shape()
	case name == "options" && s.Op == model.SchemaOneOf:
		return m.NewList([]domain.Value{&domain.Repeat{Value: s.Operand}})
	}
	return domain.Unknown
}

// BuildSchema applies the builder or method that c names. The receiver is nil for a builder.
func (m *Machine) BuildSchema(receiver domain.Value, c *domain.Call) domain.Value {
	rule, known := m.Library.Schemas[c.Name]
	if !known {
		if receiver == nil {
			return &domain.Schema{Op: model.SchemaAny}
		}
		return receiver
	}
	s := &domain.Schema{Op: rule.Op, Inner: receiver, Operand: m.Arg(c, 0), Constraint: domain.Unconstrained}
	switch rule.Op {
	case model.SchemaText:
		if rule.Pattern != "" {
			s.Constraint = m.Matched(domain.Str(rule.Pattern))
		}
	case model.SchemaPattern:
		s.Op = model.SchemaText
		if c.Text == "named" {
			s.Operand = m.Option(c.Options(), []string{"pattern", "regex"}, domain.NotNull)
		}
		s.Constraint = m.Matched(s.Operand)
	case model.SchemaPrefix:
		prefix, _ := domain.StringOf(s.Operand)
		s.Op, s.Constraint = model.SchemaText, domain.Constraint{Chars: charset.All, NoDash: prefix != "" && prefix[0] != '-'}
	case model.SchemaOneOf:
		if c.Text == "each" {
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
		case c.Text == "each":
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
		return m.Branch(domain.EitherWay,
			func() domain.Value { return m.parseResult(domain.True, "data", m.Enforce(receiver, s.Operand)) },
			func() domain.Value { return m.parseResult(domain.False, "error", domain.Unknown) })
	default:
	}
	return s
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

// Enforce gives what is left of v once it has passed a schema, and notes what that says of the input.
// Anything that isn't understood as a schema lets v through.
func (m *Machine) Enforce(validator, v domain.Value) domain.Value {
	if u, ok := validator.(*domain.Union); ok {
		return m.Fork(domain.Alts(domain.Filter(u, domain.NotNull)), func(s domain.Value) domain.Value { return m.Enforce(s, v) })
	}
	if class, ok := validator.(*domain.Function); ok && class.Class != nil {
		return m.EnforceClass(class, v)
	}
	if name, ok := validator.(*domain.External); ok && m.Library.Injected != nil {
		validator = m.namedType(name)
	}
	s, ok := validator.(*domain.Schema)
	if !ok || m.Nesting > interp.MaxNesting || m.Dead || m.Exhausted() {
		return v
	}
	m.Nesting++
	defer func() { m.Nesting-- }()
	m.Steps += 2
	switch s.Op {
	case model.SchemaText:
		v = m.Enforce(s.Inner, v)
		if h, ok := v.(*domain.Taint); ok {
			h.Source.Text = true
		}
		m.Assume(domain.Constrain(v, s.Constraint))
		return m.Refresh(v)
	case model.SchemaNumber:
		return m.restrict(v, domain.AnyNumber)
	case model.SchemaBool:
		return m.restrict(v, domain.AnyBool)
	case model.SchemaOneOf:
		return m.restrict(v, s.Operand)
	case model.SchemaObject:
		return m.enforceShape(s.Operand, v)
	case model.SchemaOpen, model.SchemaPartial:
		return m.loosen(s.Op, m.Enforce(s.Inner, v), v)
	case model.SchemaList:
		return m.NewList(domain.MapElements(m.ItemsOf(v), func(item domain.Value) domain.Value { return domain.OrUnknown(m.Enforce(s.Inner, item)) }))
	case model.SchemaRecord:
		return m.enforceRecord(m.ItemsOf(s.Operand), v)
	case model.SchemaUnion:
		options := domain.AnyElement(m.ItemsOf(s.Operand))
		return domain.Join(m.Enforce(options, v), domain.Filter(options, domain.IsNull))
	case model.SchemaAll:
		domain.EachElement(m.ItemsOf(s.Operand), func(next domain.Value) { v = m.Enforce(next, v) })
		return v
	case model.SchemaOptional:
		return domain.Join(m.Enforce(s.Inner, v), domain.Undefined)
	case model.SchemaDefault:
		fallback := s.Operand
		if domain.IsCode(fallback) {
			fallback = domain.Unknown
		}
		return domain.Join(domain.Filter(m.Enforce(s.Inner, v), domain.NotNull), fallback)
	case model.SchemaRefine:
		v = m.Enforce(s.Inner, v)
		m.Assume(m.Truth(m.Callback(s.Operand, v)).Pass)
		return m.Refresh(v)
	case model.SchemaTransform:
		return m.Callback(s.Operand, domain.OrUnknown(m.Enforce(s.Inner, v)), m.issueCollector())
	case model.SchemaInspect:
		v = domain.OrUnknown(m.Enforce(s.Inner, v))
		m.Callback(s.Operand, v, m.issueCollector())
		return m.Refresh(v)
	case model.SchemaLazy:
		m.Nesting += interp.MaxNesting / domain.MaxPathDepth
		defer func() { m.Nesting -= interp.MaxNesting / domain.MaxPathDepth }()
		return m.Enforce(m.Callback(s.Operand), v)
	case model.SchemaTuple:
		var items []domain.Value
		domain.EachElement(m.ItemsOf(s.Operand), func(item domain.Value) {
			items = append(items, domain.OrUnknown(m.Enforce(item, m.Index(v, domain.Int(len(items))))))
		})
		return m.NewList(items)
	case model.SchemaPipe:
		return m.Enforce(s.Operand, m.Enforce(s.Inner, v))
	default:
		return v
	}
}

// issueCollector gives the context in which a validator's function notes that input is bad.
func (m *Machine) issueCollector() domain.Value {
	collector := m.NewObject(domain.RecordObject)
	collector.Escaped = true
	m.SetField(collector, "addIssue", &domain.Native{Run: func(*domain.Call) domain.Value {
		m.Dead = true
		return nil
	}}, true)
	return collector
}

// restrict gives v as one of allowed.
func (m *Machine) restrict(v, allowed domain.Value) domain.Value {
	if c, ok := v.(*domain.Const); ok && domain.NotNull(c) {
		return v
	}
	m.Assume(domain.Constrain(v, domain.Constraint{Only: allowed}))
	return allowed
}

func (m *Machine) enforceShape(shape, v domain.Value) domain.Value {
	fields, ok := domain.First[*domain.Object](shape)
	// A shape may hold itself.
	if _, isEnvelope := v.(*domain.Message); !ok || isEnvelope || fields.Enforcing || !domain.Tainted(v) && m.Nesting > interp.MaxNesting/domain.MaxPathDepth {
		return v
	}
	fields.Enforcing = true
	m.Nesting += interp.MaxNesting / 2 / domain.MaxPathDepth
	defer func() { fields.Enforcing, m.Nesting = false, m.Nesting-interp.MaxNesting/2/domain.MaxPathDepth }()
	result := m.NewObject(domain.RecordObject)
	m.EachEntry(fields, func(key, validator domain.Value, certain bool) {
		if name, ok := domain.StringOf(key); ok && certain {
			m.SetField(result, name, domain.OrUnknown(m.Enforce(described(validator), m.Get(v, name))), true)
		} else {
			result.Inherit(v)
		}
	})
	return result
}

// loosen lets the undeclared properties of original through, or makes each property optional.
func (m *Machine) loosen(op model.SchemaOp, checked, original domain.Value) domain.Value {
	o, ok := checked.(*domain.Object)
	switch {
	case !ok || o == original:
	case op == model.SchemaOpen:
		o.Inherit(original)
	default:
		for _, f := range o.Fields {
			m.SetField(o, f.Name, domain.Undefined, false)
		}
	}
	return checked
}

// enforceRecord checks each value against the last of schemas, and each key against the one before.
func (m *Machine) enforceRecord(schemas []domain.Value, v domain.Value) domain.Value {
	h, ok := v.(*domain.Taint)
	if !ok || len(schemas) == 0 {
		return v
	}
	if !slices.ContainsFunc(schemas, m.narrows) {
		values, ok := schemas[len(schemas)-1].(*domain.Schema)
		h.Source.TextValues = ok && values.Op == model.SchemaText
		return v
	}
	key := m.Child(h, domain.KeysKey)
	if len(schemas) > 1 {
		key = m.Enforce(schemas[0], key)
	}
	result := m.NewObject(domain.RecordObject)
	m.SetLoose(result, domain.OrUnknown(key), domain.OrUnknown(m.Enforce(schemas[len(schemas)-1], m.Child(h, domain.AnyKey))))
	return result
}

// narrows reports whether a schema may do more than check that input is a string.
func (m *Machine) narrows(validator domain.Value) bool {
	if e, ok := validator.(*domain.External); ok {
		validator = m.namedType(e)
	}
	s, ok := validator.(*domain.Schema)
	if !ok {
		return domain.IsCode(validator)
	}
	return s.Op != model.SchemaAny && (s.Op != model.SchemaText || s.Constraint != domain.Unconstrained || s.Inner != nil)
}
