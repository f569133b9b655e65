package flow

import (
	"strconv"

	"github.com/mcp-shellguard/shellguard/internal/audit/ir"
)

// keyName gives the property that key names, if it names exactly one.
func (m *machine) keyName(key value) (string, bool) {
	switch key := key.(type) {
	case *ir.Const:
		return key.Text, true
	case *function:
		// Containers are keyed by class.
		return "\x00" + strconv.Itoa(key.state.id), true
	}
	return "", false
}

// index reads from[key].
func (m *machine) index(from, key value) value {
	if name, ok := m.keyName(key); ok {
		return m.get(from, name)
	}
	if some(key, tainted) {
		// A word that may be missing is looked up only where it isn't.
		key = keep(key, notNull)
	}
	return orUnknown(mapAlts(key, func(key value) value {
		if name, ok := m.keyName(key); ok {
			return m.get(from, name)
		}
		return mapAlts(from, func(from value) value { return m.anyProperty(from, key) })
	}))
}

// anyProperty reads a property whose name isn't known. Each entry is guarded by the key's being
// its name, so that a table of tools names the tool.
func (m *machine) anyProperty(from, key value) value {
	switch from := from.(type) {
	case *object:
		if from.kind == listObject {
			return join(m.refresh(anyElement(m.itemsOf(from))), ir.Undefined)
		}
		var u unionBuilder
		m.eachEntry(from, func(name, v value, certain bool) {
			if text, _ := stringOf(name); certain || !tainted(name) && text != "" {
				u.add(v, limit(key, limits{only: name}))
			} else {
				u.add(v, nil)
			}
		})
		// A class's methods are a table too, where input picks one.
		if tainted(key) {
			m.eachMethod(from, func(name string, f value) {
				u.add(&bound{callee: f, this: from}, limit(key, limits{only: ir.Str(name)}))
			})
		}
		if u.add(ir.Undefined, nil); m.mayHaveMore(from) && len(u.alts) == 1 {
			return unknown
		}
		return u.value()
	case *hole:
		return m.child(from, anyKey)
	case *sequence:
		return m.substring(from)
	case *ir.Const:
		if from.Kind == ir.Null {
			return nil
		}
		return anyConst
	}
	return unknown
}

func (m *machine) eachMethod(o *object, visit func(string, value)) {
	for _, base := range o.bases {
		if prototype, ok := base.(*object); ok && prototype.class != nil {
			for _, f := range prototype.fields {
				if method, ok := f.cell.value.(*function); ok && method != prototype.class {
					visit(f.name, method)
				}
			}
		}
	}
}

// get reads a property. A method comes bound to its receiver.
func (m *machine) get(from value, name string) value {
	if u, ok := from.(*union); ok {
		m.steps += len(u.alts)
		result := mapAlts(u, func(from value) value {
			if isNull(from) {
				return ir.Undefined
			}
			return m.get(from, name)
		})
		return orUnknown(result)
	}
	v, inherited := m.property(from, name)
	if f, ok := first[*function](v); ok && inherited && f.usesReceiver() && f.prototype == nil {
		return &bound{callee: f, this: from}
	}
	if e, ok := v.(*external); ok && e.ambient != nil && m.request != nil {
		return m.inputFor(m.request, *e.ambient, name)
	}
	return v
}

func (m *machine) property(from value, name string) (v value, inherited bool) {
	switch from := from.(type) {
	case *object:
		return m.objectProperty(from, name)
	case *function:
		return m.functionProperty(from, name), false
	case *external:
		return m.member(from, name), false
	case *envelope:
		return m.envelopeField(from, name), false
	case *schema:
		return m.schemaProperty(from, name), false
	case *hole:
		if name == m.library.Length {
			return anyIndex, false
		}
		if s := from.source; s.text || s.parent == nil && !s.named {
			if row, ok := m.library.Properties[name]; ok {
				return m.runBuiltin(row, &call{this: from}), false
			}
		}
		// Where a string's length is a property, it is the only one.
		if from.source.text && name > "9" && m.library.Length != "" {
			return ir.Undefined, false
		}
		return m.child(from, name), false
	case *sequence, *ir.Const:
		switch {
		case isNull(from):
			return ir.Undefined, false
		case name == m.library.Length:
			return anyIndex, false
		case name == "value" && m.library.Enums != nil:
			return from, false
		case m.library.Properties[name].Builtin != 0:
			return m.runBuiltin(m.library.Properties[name], &call{this: from}), false
		case name != "" && name[0] <= '9', m.library.Length == "" && m.library.Properties != nil && tainted(from):
			return m.substring(from), false
		}
	case *vague:
		if from == anyConst {
			return from, false
		}
	}
	return unknown, false
}

func (m *machine) objectProperty(o *object, name string) (value, bool) {
	if o.kind == listObject {
		if name == m.library.Length {
			return lengthOf(o), false
		}
		if position, err := strconv.Atoi(name); err == nil {
			return m.elementAt(m.itemsOf(o), position), false
		}
	}
	v, inherited := m.find(o, o, name, maxInheritance)
	if o.loose != nil {
		v = join(v, m.looseProperty(o, name))
	}
	if v == nil {
		switch {
		case name == m.library.DefaultExport && o.kind == recordObject:
			return o, false
		case o.escaped || o.kind != recordObject || m.mayHaveChanged(o, name):
			return unknown, false
		}
		return ir.Undefined, false
	}
	if !isCode(v) && m.mayHaveChanged(o, name) {
		v = mayChange(v)
	}
	return m.refresh(v), inherited
}

// mayHaveChanged reports whether code that hasn't run yet may write this property.
func (m *machine) mayHaveChanged(o *object, name string) bool {
	return o.born < m.rootStart && m.mutated[name]
}

// mayHaveMore reports whether code that wasn't followed may have added entries to o.
func (m *machine) mayHaveMore(o *object) bool { return o.escaped || o.born < m.rootStart }

// looseProperty reads what was stored under unknown keys. Where a loop copied all of
// an input's properties, that is the input's property of this name.
func (m *machine) looseProperty(o *object, name string) value {
	if o.loose.values.value == nil {
		return nil
	}
	return join(ir.Undefined, mapAlts(o.loose.values.value, func(v value) value {
		if h, ok := v.(*hole); ok && h.source.key == anyKey && h.source.parent.named && h.escaping == (hole{}).escaping {
			whole := *h
			whole.source = h.source.parent
			return m.child(&whole, name)
		}
		return v
	}))
}

const maxInheritance = 16

// find looks name up in o and its bases, and gives nil where none has it.
func (m *machine) find(receiver value, o *object, name string, depth int) (v value, inherited bool) {
	if c := o.own(name); c != nil && c.value != nil {
		v := c.value
		if c.kind == volatileCell {
			v = mayChange(v)
		}
		return m.compute(v, receiver), false
	}
	if depth == 0 {
		return nil, false
	}
	m.steps += len(o.bases)
	if m.exhausted() {
		depth = 1
	}
	var open value
	for _, base := range o.bases {
		if f, ok := base.(*function); ok {
			base = m.propertiesOf(f)
		}
		if parent, ok := base.(*object); !ok {
			open = join(open, m.get(base, name))
		} else if v, _ := m.find(receiver, parent, name, depth-1); v != nil {
			if parent.ownValue(name) == nil && (some(v, isTextual) || some(v, isExternal)) {
				// That may only be a guess of the parent's own bases.
				open = join(open, v)
				continue
			}
			return v, true
		}
	}
	return open, true
}

// compute calls the getters among the alternatives of v.
func (m *machine) compute(v, receiver value) value {
	if _, ok := first[*getter](v); !ok {
		return v
	}
	return mapAlts(v, func(v value) value {
		g, ok := v.(*getter)
		if !ok {
			return v
		}
		// `() => variable`, as bundlers export, needs no call.
		if f, ok := g.function.(*function); ok && f.code != nil {
			if variable, ok := f.code.Body.(*ir.Var); ok && variable.Scope != f.code.Scope {
				outer := m.frame
				m.frame = f.scope
				defer func() { m.frame = outer }()
				return m.read(variable)
			}
		}
		return orUnknown(m.maybe(func() value { return m.call(g.function, &call{this: receiver, getter: true}) }))
	})
}
