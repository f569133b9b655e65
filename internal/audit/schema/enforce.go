package schema

import (
	"slices"

	"github.com/mcp-shellguard/shellguard/internal/audit/domain"
	"github.com/mcp-shellguard/shellguard/internal/audit/interp"
	"github.com/mcp-shellguard/shellguard/internal/audit/model"
)

// Enforce gives what is left of v once it has passed a schema, and notes what that says of the input.
// Anything that isn't understood as a schema lets v through.
func (m *Machine) Enforce(validator, v domain.Value) domain.Value {
	if u, ok := validator.(*domain.Union); ok {
		return m.Fork(domain.Alts(domain.Filter(u, domain.NotNull)), func(s domain.Value) domain.Value { return m.Enforce(s, v) })
	}
	if class, ok := validator.(*domain.Function); ok && class.Class != nil {
		return m.EnforceClass(class, v)
	}
	if name, ok := validator.(*domain.External); ok && m.Library.NamesTypes {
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
		var schemas []domain.Value
		domain.EachElement(m.ItemsOf(s.Operand), func(next domain.Value) { schemas = append(schemas, next) })
		return m.enforceAll(schemas, v)
	case model.SchemaTrim:
		return m.RunBuiltin(model.Model{Builtin: model.Trim}, &domain.Call{This: m.Enforce(s.Inner, v)})
	case model.SchemaJSON:
		m.Assume(m.FactsOf(s.Operand, v))
		return m.Refresh(v)
	case model.SchemaOptional:
		return domain.Join(m.Enforce(s.Inner, v), domain.Undefined)
	case model.SchemaDefault:
		fallback := s.Operand
		if domain.IsCode(fallback) {
			// A function for a failure is told what failed.
			fallback = domain.OrUnknown(m.Maybe(func() domain.Value { return m.Callback(s.Operand, domain.OrUnknown(m.PassOn(v))) }))
		}
		return domain.Join(domain.Filter(m.Enforce(s.Inner, v), domain.NotNull), fallback)
	case model.SchemaRefine:
		v = m.Enforce(s.Inner, v)
		m.Assume(m.Truth(m.Callback(s.Operand, v)).Pass)
		return m.Refresh(v)
	case model.SchemaTransform:
		return m.Callback(s.Operand, domain.OrUnknown(m.Enforce(s.Inner, v)), m.issueCollector(s.Refuse))
	case model.SchemaInspect:
		v = domain.OrUnknown(m.Enforce(s.Inner, v))
		m.Callback(s.Operand, v, m.issueCollector(s.Refuse))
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
		if s.Inner != nil {
			items = append(items, &domain.Repeat{Value: domain.OrUnknown(m.Enforce(s.Inner, m.Index(v, domain.Int(len(items)))))})
		}
		return m.NewList(items)
	case model.SchemaPipe:
		return m.Enforce(s.Operand, m.Enforce(s.Inner, v))
	default:
		return v
	}
}

// enforceAll enforces schemas in turn, from the last that turns off those before it.
func (m *Machine) enforceAll(schemas []domain.Value, v domain.Value) domain.Value {
	start := 0
	for i, validator := range slices.Backward(schemas) {
		if name, ok := validator.(*domain.External); ok && m.Library.NamesTypes {
			validator = m.namedType(name)
		}
		if skip, ok := validator.(*domain.Schema); ok && skip.Op == model.SchemaSkip {
			if start = i + 1; domain.Some(skip.Operand, domain.IsCode) {
				earlier := &domain.Native{Run: func(c *domain.Call) domain.Value { return m.enforceAll(schemas[:i], m.Arg(c, 0)) }}
				v = domain.OrUnknown(m.Callback(skip.Operand, v, earlier))
			}
			break
		}
	}
	for _, validator := range schemas[start:] {
		v = m.Enforce(validator, v)
	}
	return v
}

// issueCollector gives the context in which a validator's function notes that input is bad.
func (m *Machine) issueCollector(refuse string) domain.Value {
	collector := m.NewObject(domain.RecordObject)
	collector.Escaped = true
	m.SetField(collector, refuse, &domain.Native{Run: func(*domain.Call) domain.Value {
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
