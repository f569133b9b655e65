package schema

import (
	"cmp"

	"github.com/mcp-shellguard/shellguard/internal/audit/domain"
)

// FactsOf gives what holds of v where it passes a JSON Schema. Only a validator that is run makes one count.
func (m *Machine) FactsOf(description, v domain.Value) domain.Facts {
	return m.factsWithin(description, v, true, domain.MaxPathDepth)
}

func (m *Machine) factsWithin(description, v domain.Value, required bool, depth int) (facts domain.Facts) {
	o, ok := domain.Filter(description, domain.NotNull).(*domain.Object)
	if !ok || depth == 0 || !domain.Tainted(v) {
		return nil
	}
	scalar := m.scalarOf(o, depth)
	if scalar.Only != nil && !required {
		scalar.Only = domain.Join(scalar.Only, domain.Undefined)
	}
	facts = domain.Constrain(v, scalar)
	domain.EachElement(m.ItemsOf(o.OwnValue("allOf")), func(each domain.Value) { facts = facts.And(m.factsWithin(each, v, required, depth-1)) })
	if kind, _ := domain.StringOf(o.OwnValue("type")); kind == "array" && o.OwnValue("prefixItems") == nil {
		return facts.And(m.factsWithin(o.OwnValue("items"), domain.AnyElement(m.ItemsOf(v)), true, depth-1))
	}
	properties, _ := o.OwnValue("properties").(*domain.Object)
	if properties == nil {
		return facts
	}
	needed := domain.AnyElement(m.ItemsOf(o.OwnValue("required")))
	m.EachEntry(properties, func(key, property domain.Value, certain bool) {
		if name, ok := domain.StringOf(key); ok && certain {
			isNeeded := domain.Some(needed, func(v domain.Value) bool { return domain.Same(v, key) })
			facts = facts.And(m.factsWithin(property, m.Get(v, name), isNeeded, depth-1))
		}
	})
	return facts
}

// scalarOf gives what a JSON Schema says of a value that has no parts.
func (m *Machine) scalarOf(description domain.Value, depth int) domain.Constraint {
	o, ok := description.(*domain.Object)
	if !ok || depth == 0 {
		return domain.Unconstrained
	}
	if allowed := cmp.Or(o.OwnValue("enum"), o.OwnValue("const")); allowed != nil {
		return domain.Constraint{Only: m.allowedValues(allowed)}
	}
	var either *domain.Constraint
	if kinds := o.OwnValue("type"); kinds != nil {
		domain.EachElement(m.Flatten([]domain.Value{kinds}), func(kind domain.Value) { either = either.Either(m.ofType(kind, o)) })
	} else {
		domain.EachElement(m.ItemsOf(cmp.Or(o.OwnValue("anyOf"), o.OwnValue("oneOf"))), func(option domain.Value) {
			either = either.Either(m.scalarOf(option, depth-1))
		})
	}
	return *cmp.Or(either, &domain.Unconstrained)
}

func (m *Machine) ofType(kind domain.Value, description *domain.Object) domain.Constraint {
	switch name, _ := domain.StringOf(kind); name {
	case "number", "integer":
		return domain.Constraint{Only: domain.AnyNumber}
	case "boolean":
		return domain.Constraint{Only: domain.AnyBool}
	case "null":
		return domain.Constraint{Only: domain.Null}
	case "string":
		return m.Matched(description.OwnValue("pattern"), false)
	}
	return domain.Unconstrained
}
