package flow

import (
	"github.com/mcp-shellguard/shellguard/internal/audit/ir"
	"github.com/mcp-shellguard/shellguard/internal/audit/model"
)

// validateJSON implements model.ValidateJSON. Only a validator that is run makes a JSON Schema count.
func (m *machine) validateJSON(c *call) value {
	check := func(v value) value {
		return m.branch(undecided, func() value {
			m.enforce(m.fromJSONSchema(c.this, maxPathDepth), v)
			return ir.True
		}, func() value { return ir.False })
	}
	switch c.text {
	case "compile":
		return &native{func(c *call) value { return check(m.arg(c, 0)) }}
	case "raise":
		m.enforce(m.fromJSONSchema(c.this, maxPathDepth), m.arg(c, 0))
		return unknown
	}
	return check(m.arg(c, 0))
}

func (m *machine) fromJSONSchema(description value, depth int) value {
	o, ok := keep(description, notNull).(*object)
	if !ok || depth == 0 {
		return &schema{op: model.SchemaAny}
	}
	if allowed := o.ownValue("enum"); allowed != nil {
		return &schema{op: model.SchemaOneOf, operand: m.allowedValues(allowed)}
	}
	switch kind, _ := stringOf(o.ownValue("type")); kind {
	case "number", "integer":
		return &schema{op: model.SchemaNumber}
	case "boolean":
		return &schema{op: model.SchemaBool}
	case "string":
		text := &schema{op: model.SchemaText, limits: unlimited}
		if p := m.patternOf(o.ownValue("pattern"), ""); p != nil {
			text.limits = p.matched
		}
		return text
	case "array":
		return &schema{op: model.SchemaList, inner: m.fromJSONSchema(o.ownValue("items"), depth-1)}
	case "object":
		shape := m.newObject(recordObject)
		m.entriesOf(o.ownValue("properties"), func(name, property value) value {
			m.set(shape, name, m.fromJSONSchema(property, depth-1))
			return name
		})
		return &schema{op: model.SchemaObject, operand: shape}
	}
	return &schema{op: model.SchemaAny}
}
