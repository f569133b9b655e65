package interp

import (
	"github.com/mcp-shellguard/shellguard/internal/audit/domain"
	"github.com/mcp-shellguard/shellguard/internal/audit/ir"
)

// An object stands for the pointers to it. A pointer to anything else is an object whose one property shares the
// cell of its target. Where the target may be an object that isn't known, the pointer is either of the two.

// standIn is the property of a pointer that holds what stands for it too.
const standIn = "\x00stand-in"

func (m *Machine) address(place ir.Node) domain.Value {
	var owner, key, v domain.Value
	if get, ok := place.(*ir.Get); ok {
		owner, key = m.Eval(get.Object), m.Eval(get.Key)
		v = m.Index(owner, key)
	} else {
		v = m.Eval(place)
	}
	if domain.Every(v, func(v domain.Value) bool { return domain.IsList(v) || domain.IsRecord(v) && !domain.IsPointer(v) }) {
		return v
	}
	pointer, cell := m.NewObject(domain.RecordObject), &domain.Cell{Value: v, Born: m.Clock}
	name, named := m.keyName(key)
	if variable, ok := place.(*ir.Var); ok {
		frame := m.frameOf(variable)
		if cell = &frame.Cells[variable.Slot]; !frame.Static {
			pointer.Share(&frame.Holder)
		}
	} else if o, ok := owner.(*domain.Object); ok && named && o.Kind == domain.RecordObject {
		if o.Own(name) == nil {
			m.SetField(o, name, v, true)
		}
		cell = o.Own(name)
		pointer.Share(&o.Holder)
	} else {
		defer m.SetField(pointer, ir.SetterOf(domain.Pointee), &domain.Native{Run: func(c *domain.Call) domain.Value {
			m.SetField(pointer, domain.Pointee, m.Arg(c, 0), true)
			m.Set(owner, key, m.Arg(c, 0))
			return domain.Undefined
		}}, true)
	}
	pointer.AddField(domain.Pointee, cell)
	// Code that isn't followed may write through it, so a constant is no longer the only value.
	m.SetField(pointer, domain.Pointee, mayChange(v), true)
	others := domain.Filter(v, mayBeObject)
	pointer.AddField(standIn, &domain.Cell{Value: others})
	return domain.Join(pointer, others)
}

func mayBeObject(v domain.Value) bool {
	t, isTaint := v.(*domain.Taint)
	return v == domain.Unknown || isTaint && !t.Source.Text || isReference(v) && !domain.IsPointer(v)
}

// Targets gives the pointers among v, and those of its other alternatives that stand for none of them.
func Targets(v domain.Value) domain.Value {
	var standIns domain.Value
	for _, a := range domain.Alts(domain.Filter(v, domain.IsPointer)) {
		standIns = domain.Join(standIns, a.Value.(*domain.Object).OwnValue(standIn))
	}
	return domain.Filter(v, func(v domain.Value) bool {
		return !domain.Some(standIns, func(other domain.Value) bool { return domain.Same(v, other) })
	})
}

func (m *Machine) dereference(v domain.Value) domain.Value {
	return domain.Map(Targets(v), func(v domain.Value) domain.Value {
		if domain.IsPointer(v) {
			return m.Get(v, domain.Pointee)
		}
		return m.WithKept(v)
	})
}

// withoutPointers gives v as the owner of a property, which only what stands in for a pointer can be.
func withoutPointers(v domain.Value) domain.Value {
	if u, ok := v.(*domain.Union); ok && domain.Some(u, domain.IsPointer) && !domain.Every(u, domain.IsPointer) {
		return domain.Filter(u, func(v domain.Value) bool { return !domain.IsPointer(v) })
	}
	return v
}

// fillPointer stores input where a pointer leads, unless that can only hold a number.
func (m *Machine) fillPointer(pointer *domain.Object, input domain.Value) {
	old := m.Get(pointer, domain.Pointee)
	if !domain.Every(old, domain.IsNumber) && !domain.Every(old, domain.IsBool) {
		m.Absorb(domain.Filter(old, isReference), input)
		m.Set(pointer, domain.Str(domain.Pointee), domain.Join(old, input))
	}
}
