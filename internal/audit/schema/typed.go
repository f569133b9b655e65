package schema

import (
	"github.com/mcp-shellguard/shellguard/internal/audit/domain"
	"github.com/mcp-shellguard/shellguard/internal/audit/model"
)

// This file covers the types that exist at run time: those that a framework or a decoder enforces.

// namedType gives the schema that a type such as int stands for, or nil.
func (m *Machine) namedType(e *domain.External) domain.Value {
	if _, known := m.Library.Schemas[e.LastName()]; !known || e.IsResult() {
		return nil
	}
	return m.BuildSchema(nil, &domain.Call{Name: e.LastName()})
}

// GenericType gives the schema that a type such as list[int] stands for, or nil.
func (m *Machine) GenericType(e *domain.External, parameters domain.Value) domain.Value {
	if _, known := m.Library.Schemas[e.LastName()]; !known || e.Depth > 2 || e.IsResult() {
		return nil
	}
	return m.BuildSchema(nil, &domain.Call{Name: e.LastName(), Args: m.Flatten([]domain.Value{parameters})})
}

// DescribeTool implements model.DescribeTool.
func (m *Machine) DescribeTool(c *domain.Call) domain.Value {
	tool, shape := m.NewObject(domain.RecordObject), m.NewObject(domain.RecordObject)
	domain.EachElement(c.Args, func(v domain.Value) { m.Spread(shape, domain.Filter(v, domain.IsRecord)) })
	m.SetField(tool, "Name", c.This, true)
	m.SetField(tool, "Schema", &domain.Schema{Op: model.SchemaOpen, Inner: &domain.Schema{Op: model.SchemaObject, Operand: shape}}, true)
	return tool
}

// IsInstance tests whether v is of one of the types.
func (m *Machine) IsInstance(v, types domain.Value) domain.Condition {
	var text, list, record, other bool
	domain.EachElement(m.Flatten([]domain.Value{types}), func(t domain.Value) {
		var rule model.SchemaRule
		if e, ok := t.(*domain.External); ok {
			rule = m.Library.Schemas[e.LastName()]
		}
		text, list = text || rule.Op == model.SchemaText, list || rule.Op == model.SchemaList
		record = record || rule.Op == model.SchemaRecord
		other = other || rule.Op != model.SchemaText && rule.Op != model.SchemaList && rule.Op != model.SchemaNumber && rule.Op != model.SchemaBool
	})
	return domain.Test(v, func(v domain.Value) domain.Condition {
		h, isInput := v.(*domain.Taint)
		_, isText := v.(*domain.Sequence)
		switch o, isObject := v.(*domain.Object); {
		case record && isObject && o.Kind == domain.MapObject:
			return domain.Decided(true)
		case other:
		case isText || domain.IsNamed(v) || isInput && h.Source.Text:
			return domain.Decided(text)
		case domain.IsList(v):
			return domain.Decided(list)
		case isInput && !text && !list:
			return domain.PassesIf(domain.Constrain(h, domain.Constraint{Only: domain.AnyNumber}))
		}
		return domain.EitherWay
	})
}
