package schema

import (
	"cmp"
	"strconv"

	"github.com/mcp-shellguard/shellguard/internal/audit/domain"
	"github.com/mcp-shellguard/shellguard/internal/audit/interp"
	"github.com/mcp-shellguard/shellguard/internal/audit/ir"
	"github.com/mcp-shellguard/shellguard/internal/audit/model"
)

// This file covers classes that declare their data: structs, dataclasses and validating models.

// eachMember visits the members of a class, those that it inherits first.
func eachMember(class *domain.Function, visit func(owner *domain.Function, member ir.Member)) {
	own := func(v domain.Value) {
		if owner, ok := v.(*domain.Function); ok && owner.Class != nil {
			for _, member := range owner.Class.Members {
				visit(owner, member)
			}
		}
	}
	interp.EachAncestor(class.Properties, interp.MaxInheritance, own)
	own(class)
}

func (m *Machine) newInstance(class *domain.Function) *domain.Object {
	o := m.NewObject(domain.RecordObject)
	o.Inherit(class.Prototype)
	return o
}

// EnforceClass gives v as an instance of a class.
func (m *Machine) EnforceClass(class *domain.Function, v domain.Value) domain.Value {
	if interp.Extends(class, m.Library.Enums) {
		constants := domain.AnyElement(m.EntriesOf(class.Prototype, func(_, v domain.Value) domain.Value { return domain.Filter(v, domain.IsTextual) }))
		return m.restrict(v, m.allowedValues(constants))
	}
	if class.Class.Underlying != nil {
		return m.Enforce(m.EvalAround(class, class.Module, class.Class.Underlying), v)
	}
	// A type may hold itself.
	if class.Active > 0 || m.Nesting > interp.MaxNesting || m.Exhausted() || !domain.Tainted(v) {
		return v
	}
	class.Active++
	m.Nesting += interp.MaxNesting / domain.MaxPathDepth
	o := m.newInstance(class)
	m.fillFrom(class, o, v)
	m.Nesting -= interp.MaxNesting / domain.MaxPathDepth
	class.Active--
	if len(o.Fields) == 0 {
		return v
	}
	if m.isOpen(class) {
		o.Inherit(v)
	}
	m.finish(o)
	return o
}

// isOpen reports whether a validating class keeps the members that it doesn't declare.
func (m *Machine) isOpen(class *domain.Function) bool {
	return m.Option(class, m.Library.OpenModels, func(v domain.Value) bool {
		name, _ := domain.StringOf(v)
		e, isExternal := v.(*domain.External)
		return name == "allow" || isExternal && e.LastName() == "allow"
	}) != nil
}

// unwired is the Wire of a member that decoding leaves alone.
const unwired = "-"

// fillFrom sets the members of o as decoding v does.
func (m *Machine) fillFrom(class *domain.Function, o *domain.Object, v domain.Value) {
	m.fillMembers(class, o, true, func(_ int, member ir.Member) domain.Value {
		switch from, ok := v.(*domain.Object); {
		case member.Embedded:
			return v
		case ok && from.OwnValue(member.Name) != nil:
			return m.Get(from, member.Name)
		case member.Wire == unwired:
			return nil
		}
		return m.Get(v, cmp.Or(member.Wire, member.Name))
	})
}

// finish runs the methods that complete or check an instance.
func (m *Machine) finish(o *domain.Object) {
	for _, name := range m.Library.Finishers {
		if method, _ := m.Find(o, o, name, interp.MaxInheritance); domain.Some(method, domain.IsCode) && !m.Dead {
			m.Call(domain.Filter(method, domain.IsCode), &domain.Call{This: o, Args: []domain.Value{domain.Unknown}})
		}
	}
}

// fillMembers sets each member of o to what given has for it, which may be nil, or else to its default.
func (m *Machine) fillMembers(class *domain.Function, o *domain.Object, enforced bool, given func(position int, member ir.Member) domain.Value) {
	position := 0
	eachMember(class, func(owner *domain.Function, member ir.Member) {
		m.Steps += 2
		v, fallback := given(position, member), m.EvalAround(owner, owner.Module, member.Default)
		position++
		if v != nil && enforced {
			v = m.Enforce(fallback, m.Enforce(m.EvalAround(owner, owner.Module, member.Type), v))
		}
		if domain.IsSchema(fallback) || domain.IsExternal(fallback) {
			fallback = domain.Unknown
		} else if shared, ok := fallback.(*domain.Object); ok && domain.ClassOf(shared) == nil {
			// Each instance gets a list or a map of its own.
			fallback = m.RunBuiltin(model.Model{Builtin: model.Copy}, &domain.Call{This: shared})
		}
		if v == nil || enforced && !domain.Dynamic(v) {
			v = domain.Join(v, fallback)
		}
		if v != nil {
			m.SetField(o, member.Name, v, true)
		}
		if member.Embedded {
			o.Inherit(v)
		}
	})
}

// Initialise sets up an instance of a class that has no constructor.
func (m *Machine) Initialise(class *domain.Function, o *domain.Object, c *domain.Call) {
	if initializer, _ := m.Find(o, o, m.Library.Initializer, interp.MaxInheritance); domain.Some(initializer, domain.IsCode) {
		m.Call(initializer, c)
		return
	}
	m.fillMembers(class, o, interp.Extends(class, m.Library.Validating), func(position int, member ir.Member) domain.Value {
		v := domain.Filter(m.Arg(c, position), func(v domain.Value) bool { return v != domain.Undefined })
		if v == nil && c.Named != nil {
			v, _ = m.Find(c.Named, c.Named, member.Name, interp.MaxInheritance)
		}
		return v
	})
	if len(o.Fields) == 0 {
		// A base class that isn't read keeps what it is given.
		o.Escaped = true
		m.Spread(o, c.Options())
		o.Inherit(m.PassOn(c.Args...))
	}
	if c.Named != nil && m.isOpen(class) {
		o.Inherit(c.Named)
	}
	m.finish(o)
}

// EvalComposite evaluates an object literal that names its type.
func (m *Machine) EvalComposite(n *ir.Object, o *domain.Object) domain.Value {
	t := m.Eval(n.Class)
	m.Fill(o, n.Fields)
	class, ok := t.(*domain.Function)
	if ok && class.Class != nil && class.Class.Underlying == nil {
		instance := m.newInstance(class)
		interp.NoteInstance(instance, instance, 1)
		m.fillMembers(class, instance, false, func(position int, member ir.Member) domain.Value {
			if v := cmp.Or(o.OwnValue(member.Name), o.OwnValue(strconv.Itoa(position))); v != nil {
				return v
			}
			return m.zeroOf(class, member)
		})
		return instance
	}
	switch e, isExternal := t.(*domain.External); {
	case isExternal && e.Exact:
		return m.CallExternal(e, &domain.Call{Node: &ir.Call{Pos: n.Pos}, Named: o})
	case len(n.Fields) == 0 && isExternal:
		return m.NewInstance(m.Extend(e, "()").Symbol)
	case len(n.Fields) == 0 && ok && class.Class != nil:
		return m.zeroOfType(m.EvalAround(class, class.Module, class.Class.Underlying))
	case o.Own("0") != nil:
		return m.NewList(m.EntriesOf(o, func(_, v domain.Value) domain.Value { return v }))
	case isExternal:
		o.Inherit(m.Extend(e, "()"))
	default:
		o.Kind = domain.MapObject
	}
	return o
}

// zeroOf gives a member that a literal leaves out, or nil. The methods of an embedded pointer must still show through.
func (m *Machine) zeroOf(class *domain.Function, member ir.Member) domain.Value {
	if member.Zero == nil && member.Embedded {
		if inner, ok := m.EvalAround(class, class.Module, member.Type).(*domain.Function); ok && inner.Class != nil && inner.Class.Underlying == nil {
			return m.newInstance(inner)
		}
	}
	// Only code that doesn't compile has a struct that holds itself.
	if m.Nesting > interp.MaxNesting {
		return nil
	}
	m.Nesting += interp.MaxNesting / domain.MaxSearchDepth
	defer func() { m.Nesting -= interp.MaxNesting / domain.MaxSearchDepth }()
	return m.EvalAround(class, class.Module, member.Zero)
}

func (m *Machine) zeroOfType(t domain.Value) domain.Value {
	switch s, _ := t.(*domain.Schema); {
	case s != nil && s.Op == model.SchemaList:
		return m.NewList(nil)
	case s != nil && s.Op == model.SchemaRecord:
		return m.NewObject(domain.MapObject)
	}
	return domain.Unknown
}

// DecodeInto implements model.DecodeInto.
func (m *Machine) DecodeInto(c *domain.Call) domain.Value {
	m.CallHook(m.Arg(c, 0), m.Library.Hooks.Deserialise, c.This)
	decoded := m.Decode(c)
	if o, ok := domain.First[*domain.Object](c.This); ok && domain.IsRecord(o) {
		decoded = o
	}
	decoded = m.onTheWire(decoded, domain.MaxSearchDepth)
	target, ok := domain.First[*domain.Object](m.Arg(c, 0))
	if !ok || !domain.IsRecord(target) {
		return domain.OrUnknown(m.Enforce(m.Arg(c, 1), decoded))
	}
	if class := domain.ClassOf(target); class != nil {
		m.fillFrom(class, target, decoded)
		return target
	}
	m.Spread(target, decoded)
	return domain.OrUnknown(m.Enforce(m.Arg(c, 1), decoded))
}

// onTheWire gives v as it is once encoded: each instance in it is a map, with its members under their wire names too.
func (m *Machine) onTheWire(v domain.Value, depth int) domain.Value {
	return domain.Map(v, func(v domain.Value) domain.Value {
		o, ok := v.(*domain.Object)
		if !ok || domain.ClassOf(o) == nil || depth == 0 || !domain.Tainted(o) {
			return v
		}
		encoded := m.NewObject(domain.MapObject)
		m.Spread(encoded, o)
		eachMember(domain.ClassOf(o), func(_ *domain.Function, member ir.Member) {
			if own := o.OwnValue(member.Name); own != nil && member.Wire != unwired {
				m.SetField(encoded, cmp.Or(member.Wire, member.Name), m.onTheWire(m.Refresh(own), depth-1), true)
			}
		})
		return encoded
	})
}
