package flow

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/mcp-shellguard/shellguard/internal/audit/ir"
	"github.com/mcp-shellguard/shellguard/internal/audit/model"
)

// This file covers classes that declare their data: structs, dataclasses and validating models.

// extends reports whether a class descends from one of these external classes.
func extends(class *function, paths []string) bool {
	found := false
	eachAncestor(class.properties, maxInheritance, func(base value) {
		e, ok := base.(*external)
		found = found || ok && slices.Contains(paths, e.path)
	})
	return found
}

func eachAncestor(properties *object, depth int, visit func(value)) {
	if properties == nil || depth == 0 {
		return
	}
	for _, base := range properties.bases {
		if class, ok := base.(*function); ok {
			// Fewer levels for each further base keep a lattice of classes from taking for ever.
			eachAncestor(class.properties, depth/2, visit)
		}
		visit(base)
	}
}

// eachMember visits the members of a class, those that it inherits first.
func eachMember(class *function, visit func(owner *function, member ir.Member)) {
	own := func(v value) {
		if owner, ok := v.(*function); ok && owner.class != nil {
			for _, member := range owner.class.Members {
				visit(owner, member)
			}
		}
	}
	eachAncestor(class.properties, maxInheritance, own)
	own(class)
}

func (m *machine) newInstance(class *function) *object {
	o := m.newObject(recordObject)
	o.inherit(class.prototype)
	return o
}

// enforceClass gives v as an instance of a class.
func (m *machine) enforceClass(class *function, v value) value {
	if extends(class, m.library.Enums) {
		constants := anyElement(m.entriesOf(class.prototype, func(_, v value) value { return keep(v, isTextual) }))
		return m.restrict(v, m.allowedValues(constants))
	}
	if class.class.Underlying != nil {
		return m.enforce(m.evalAround(class, class.module, class.class.Underlying), v)
	}
	// A type may hold itself.
	if class.active > 0 || m.nesting > maxSchemaDepth || m.exhausted() || !tainted(v) {
		return v
	}
	class.active++
	m.nesting += maxSchemaDepth / maxPathDepth
	o := m.newInstance(class)
	m.fillFrom(class, o, v)
	m.nesting -= maxSchemaDepth / maxPathDepth
	class.active--
	if len(o.fields) == 0 {
		return v
	}
	m.finish(o)
	return o
}

// unwired is the Wire of a member that decoding leaves alone.
const unwired = "-"

// fillFrom sets the members of o as decoding v does.
func (m *machine) fillFrom(class *function, o *object, v value) {
	m.fillMembers(class, o, true, func(_ int, member ir.Member) value {
		switch from, ok := v.(*object); {
		case member.Embedded:
			return v
		case ok && from.ownValue(member.Name) != nil:
			return m.get(from, member.Name)
		case member.Wire == unwired:
			return nil
		}
		return m.get(v, cmp.Or(member.Wire, member.Name))
	})
}

// finish runs the methods that complete or check an instance.
func (m *machine) finish(o *object) {
	for _, name := range m.library.Finishers {
		if method, _ := m.find(o, o, name, maxInheritance); some(method, isCode) && !m.dead {
			m.call(keep(method, isCode), &call{this: o, args: []value{unknown}})
		}
	}
}

// fillMembers sets each member of o to what given has for it, which may be nil, or else to its default.
func (m *machine) fillMembers(class *function, o *object, enforced bool, given func(position int, member ir.Member) value) {
	position := 0
	eachMember(class, func(owner *function, member ir.Member) {
		m.steps += 2
		v, fallback := given(position, member), m.evalAround(owner, owner.module, member.Default)
		position++
		if v != nil && enforced {
			v = m.enforce(fallback, m.enforce(m.evalAround(owner, owner.module, member.Type), v))
		}
		if isSchema(fallback) || isExternal(fallback) {
			fallback = unknown
		} else if shared, ok := fallback.(*object); ok && classOf(shared) == nil {
			// Each instance gets a list or a map of its own.
			fallback = m.runBuiltin(model.Model{Builtin: model.Copy}, &call{this: shared})
		}
		if v == nil || enforced && !dynamic(v) {
			v = join(v, fallback)
		}
		if v != nil {
			m.setField(o, member.Name, v, true)
		}
		if member.Embedded {
			o.inherit(v)
		}
	})
}

// initialise sets up an instance of a class that has no constructor.
func (m *machine) initialise(class *function, o *object, c *call) {
	if initializer, _ := m.find(o, o, m.library.Initializer, maxInheritance); some(initializer, isCode) {
		m.call(initializer, c)
		return
	}
	m.fillMembers(class, o, extends(class, m.library.Validating), func(position int, member ir.Member) value {
		v := keep(m.arg(c, position), func(v value) bool { return v != ir.Undefined })
		if v == nil && c.named != nil {
			v, _ = m.find(c.named, c.named, member.Name, maxInheritance)
		}
		return v
	})
	if len(o.fields) == 0 {
		o.escaped = true
	}
	m.finish(o)
}

// evalComposite evaluates an object literal that names its type.
func (m *machine) evalComposite(n *ir.Object, o *object) value {
	t := m.eval(n.Class)
	m.fill(o, n.Fields)
	class, ok := t.(*function)
	if ok && class.class != nil && class.class.Underlying == nil {
		instance := m.newInstance(class)
		noteInstance(instance, instance, 1)
		m.fillMembers(class, instance, false, func(position int, member ir.Member) value {
			return cmp.Or(o.ownValue(member.Name), o.ownValue(strconv.Itoa(position)), m.zeroOf(class, member))
		})
		return instance
	}
	switch e, isExternal := t.(*external); {
	case isExternal && e.exact:
		return m.callExternal(e, &call{node: &ir.Call{Pos: n.Pos}, named: o})
	case len(n.Fields) == 0 && isExternal:
		return m.extend(e, "()")
	case len(n.Fields) == 0 && ok && class.class != nil:
		return m.zeroOfType(m.evalAround(class, class.module, class.class.Underlying))
	case o.own("0") != nil:
		return m.newList(m.entriesOf(o, func(_, v value) value { return v }))
	case isExternal:
		o.inherit(m.extend(e, "()"))
	default:
		o.kind = mapObject
	}
	return o
}

// zeroOf gives a member that a literal leaves out: a list that may grow, or an embedded struct, whose methods must still show through.
func (m *machine) zeroOf(class *function, member ir.Member) value {
	if !member.Embedded {
		if made, ok := member.Type.(*ir.Call); ok {
			if builder, ok := made.Callee.(*ir.Global); ok && m.library.Schemas[builder.Path].Op == model.SchemaList {
				return m.newList(nil)
			}
		}
		return nil
	}
	if inner, ok := m.evalAround(class, class.module, member.Type).(*function); ok && inner.class != nil && inner.class.Underlying == nil {
		return m.newInstance(inner)
	}
	return nil
}

func (m *machine) zeroOfType(t value) value {
	switch s, _ := t.(*schema); {
	case s != nil && s.op == model.SchemaList:
		return m.newList(nil)
	case s != nil && s.op == model.SchemaRecord:
		return m.newObject(mapObject)
	}
	return unknown
}

func (m *machine) decodeInto(c *call) value {
	decoded := m.decode(c)
	if o, ok := first[*object](c.this); ok && isRecord(o) {
		decoded = o
	}
	target, ok := first[*object](m.arg(c, 0))
	if !ok || !isRecord(target) {
		return orUnknown(m.enforce(m.arg(c, 1), decoded))
	}
	if class := classOf(target); class != nil {
		m.fillFrom(class, target, decoded)
		return target
	}
	m.spread(target, decoded)
	return orUnknown(m.enforce(m.arg(c, 1), decoded))
}

func classOf(o *object) *function {
	if len(o.bases) > 0 {
		if prototype, ok := o.bases[0].(*object); ok && prototype.class != nil && prototype.class.class != nil {
			return prototype.class
		}
	}
	return nil
}
