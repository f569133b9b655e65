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

// elementAt gives the element at a position, counted from the end if negative.
func (m *machine) elementAt(parts []value, position int) value {
	if position < 0 {
		if at := len(parts) + position; at >= 0 && allPlain(parts[at:]) {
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
