package flow

import (
	"slices"
	"strconv"

	"github.com/mcp-shellguard/shellguard/internal/audit/ir"
)

type objectKind uint8

const (
	recordObject objectKind = iota
	listObject
	// mapObject has data for keys, so they hide no method.
	mapObject
)

// object is a record, a list or a map. Each run of a literal makes a new one.
type object struct {
	kind  objectKind
	holds holds
	born  int32
	// escaped is set once code that wasn't followed may have written to it.
	escaped bool
	// results is set for the several results of one call.
	results bool
	// match is set for the groups of a match, which are true whatever they hold.
	match bool
	// enforcing is set while it is being used as a schema's shape.
	enforcing bool
	fields    []field
	byName    map[string]*cell
	// items holds a list's *sequence.
	items cell
	// loose holds what was stored under keys that aren't known.
	loose *looseFields
	// bases are asked for what it lacks: prototypes, and values spread into it whose keys aren't known.
	bases []value
	// owner and scope are where it was first stored. They hold whatever input it comes to hold.
	owner *object
	scope *frame
	// class is set on a prototype.
	class *function
}

type field struct {
	name string
	cell *cell
}

type looseFields struct{ keys, values cell }

// getter is a property that is computed by a call.
type getter struct{ function value }

const (
	// indexedFields is the size from which an object's fields get a map.
	indexedFields = 12
	maxBases      = 64
)

func (m *machine) newObject(kind objectKind) *object {
	return &object{kind: kind, born: m.clock}
}

func (m *machine) newList(parts []value) *object {
	o := m.newObject(listObject)
	items := newItems(parts)
	o.items, o.holds = cell{value: items, born: m.clock, kind: itemsCell}, items.holds
	return o
}

func (m *machine) setItems(o *object, parts []value) {
	// A log or a queue that handlers share has no order worth keeping.
	if kept := maxAlternatives; m.request != nil && o.born < m.rootStart && len(parts) > kept && holdsOfAll(parts)&holdsCode == 0 {
		parts = append(slices.Clip(parts[:kept/2]), &many{orUnknown(anyElement(parts[kept/2:]))})
	}
	items := newItems(parts)
	m.steps += items.size / 4
	o.gain(items.holds)
	m.store(&o.items, items)
}

// gain notes what o has come to hold.
func (o *object) gain(h holds) {
	for ; o != nil && o.holds&h != h; o, h = o.owner, h&holdsInput {
		if o.holds |= h; o.scope != nil {
			o.scope.holds |= h
		}
	}
}

func (o *object) parts() []value { return o.items.value.(*sequence).parts }

func (m *machine) push(o *object, parts ...value) { m.setItems(o, slices.Concat(o.parts(), parts)) }

func (o *object) own(name string) *cell {
	if o.byName != nil {
		return o.byName[name]
	}
	for _, f := range o.fields {
		if f.name == name {
			return f.cell
		}
	}
	return nil
}

// ownValue gives a property that o itself has, or nil.
func (o *object) ownValue(name string) value {
	if c := o.own(name); c != nil {
		return c.value
	}
	return nil
}

func (o *object) addField(name string, c *cell) {
	o.fields = append(o.fields, field{name, c})
	if o.byName != nil {
		o.byName[name] = c
	} else if len(o.fields) > indexedFields {
		o.byName = make(map[string]*cell, 2*len(o.fields))
		for _, f := range o.fields {
			o.byName[f.name] = f.cell
		}
	}
}

func (o *object) inherit(base value) {
	for _, a := range alts(base) {
		if notNull(a.value) && a.value != o && len(o.bases) < maxBases && !slices.Contains(o.bases, a.value) {
			o.bases = append(o.bases, a.value)
			o.holds |= holdsOf(a.value) & holdsInput
		}
	}
}

func (o *object) eachContent(visit func(value)) {
	visit(o.items.value)
	for _, f := range o.fields {
		visit(f.cell.value)
	}
	if o.loose != nil {
		visit(o.loose.keys.value)
		visit(o.loose.values.value)
	}
	for _, base := range o.bases {
		visit(base)
	}
}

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
			if model, ok := m.library.Properties[name]; ok {
				return m.runBuiltin(model, &call{this: from}), false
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
		case name != "" && name[0] <= '9', m.library.Properties != nil && tainted(from):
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

// elementAt gives the element at a position, counted from the end if negative.
func (m *machine) elementAt(parts []value, position int) value {
	if position < 0 {
		if at := len(parts) + position; at >= 0 && !slices.ContainsFunc(parts[at:], func(v value) bool { return !isPlain(v) }) {
			return m.refresh(parts[at])
		}
		if len(parts) > 0 {
			if last, ok := parts[len(parts)-1].(*many); ok {
				return join(mapAlts(m.refresh(last.value), func(v value) value { return m.oneOfMany(v, position) }), m.refresh(anyElement(parts[:len(parts)-1])))
			}
		}
		return orUnknown(m.refresh(anyElement(parts)))
	}
	for i, part := range parts {
		switch part := part.(type) {
		case *choice:
			if position-i > maxSearchDepth || len(parts) > maxAlternatives {
				return join(m.refresh(anyElement(parts[i:])), ir.Undefined)
			}
			var u unionBuilder
			for _, option := range part.options {
				rest := parts[i+1:]
				if len(option.parts) <= position-i && len(rest) > 1 && !isPlain(rest[0]) {
					rest = []value{&many{anyElement(rest)}}
				}
				u.add(m.elementAt(slices.Concat(option.parts, rest), position-i), nil)
			}
			return u.value()
		case *many:
			// One element is checked apart from the others, as a command's first word is.
			one := mapAlts(m.refresh(part.value), func(v value) value { return m.oneOfMany(v, position-i) })
			return join(join(one, m.refresh(anyElement(parts[i+1:]))), ir.Undefined)
		}
		if i == position {
			return m.refresh(part)
		}
	}
	return ir.Undefined
}

func (m *machine) oneOfMany(v value, position int) value {
	h, ok := v.(*hole)
	if !ok {
		return v
	}
	one, ok := m.child(h, "#"+strconv.Itoa(position)).(*hole)
	if !ok {
		return m.child(h, "#"+strconv.Itoa(position))
	}
	one.noDash, one.escaping = one.noDash || h.noDash, h.escaping
	return one
}
