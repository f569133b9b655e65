package schema

import (
	"github.com/mcp-shellguard/shellguard/internal/audit/domain"
	"github.com/mcp-shellguard/shellguard/internal/audit/model"
)

// ValidateJSON implements model.ValidateJSON. Only a validator that is run makes a JSON Schema count.
func (m *Machine) ValidateJSON(c *domain.Call) domain.Value {
	check := func(v domain.Value) domain.Value {
		return m.Branch(domain.EitherWay, func() domain.Value {
			m.Enforce(m.fromJSONSchema(c.This, domain.MaxPathDepth), v)
			return domain.True
		}, func() domain.Value { return domain.False })
	}
	switch c.Text {
	case "compile":
		return &domain.Native{Run: func(c *domain.Call) domain.Value { return check(m.Arg(c, 0)) }}
	case "raise":
		m.Enforce(m.fromJSONSchema(c.This, domain.MaxPathDepth), m.Arg(c, 0))
		return domain.Unknown
	}
	return check(m.Arg(c, 0))
}

func (m *Machine) fromJSONSchema(description domain.Value, depth int) domain.Value {
	o, ok := domain.Filter(description, domain.NotNull).(*domain.Object)
	if !ok || depth == 0 {
		return &domain.Schema{Op: model.SchemaAny}
	}
	if allowed := o.OwnValue("enum"); allowed != nil {
		return &domain.Schema{Op: model.SchemaOneOf, Operand: m.allowedValues(allowed)}
	}
	switch kind, _ := domain.StringOf(o.OwnValue("type")); kind {
	case "number", "integer":
		return &domain.Schema{Op: model.SchemaNumber}
	case "boolean":
		return &domain.Schema{Op: model.SchemaBool}
	case "string":
		return &domain.Schema{Op: model.SchemaText, Constraint: m.Matched(o.OwnValue("pattern"))}
	case "array":
		return &domain.Schema{Op: model.SchemaList, Inner: m.fromJSONSchema(o.OwnValue("items"), depth-1)}
	case "object":
		shape := m.NewObject(domain.RecordObject)
		m.EntriesOf(o.OwnValue("properties"), func(name, property domain.Value) domain.Value {
			m.Set(shape, name, m.fromJSONSchema(property, depth-1))
			return name
		})
		return &domain.Schema{Op: model.SchemaObject, Operand: shape}
	}
	return &domain.Schema{Op: model.SchemaAny}
}
