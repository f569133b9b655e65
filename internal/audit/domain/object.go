package domain

import (
	"cmp"
	"slices"
	"strconv"
)

// ObjectKind tells records, lists and maps apart.
type ObjectKind uint8

// The kinds of object.
const (
	RecordObject ObjectKind = iota
	ListObject
	// MapObject has data for keys, so they hide no method.
	MapObject
)

// Object is a record, a list or a map. Each run of a literal makes a new one.
type Object struct {
	Holder
	Kind ObjectKind
	Born int32
	// Escaped is set once code that wasn't followed may have written to it.
	Escaped bool
	// Results is set for the several results of one call.
	Results bool
	// Match is set for the groups of a match, which are true whatever they hold.
	Match bool
	// Enforcing is set while it is being used as a schema's shape.
	Enforcing bool
	// Keyless is set for a list whose elements are their own keys, and Many for an object that stands for several.
	Keyless, Many bool
	// Shuffled is set for a list that was changed at a position which isn't known. Its order is then a guess.
	Shuffled bool
	// Room is set for a slice to which an append overwrites what follows it in its origin.
	Room bool
	// Lineage is set where Bases lists all that it inherits from, nearest first.
	Lineage bool
	Fields  []Field
	byName  map[string]*Cell
	// Items holds a list's *Sequence. For other objects, to read it is to depend on all their properties.
	Items Cell
	// Loose holds what was stored under keys that aren't known.
	Loose *LooseFields
	// missing holds the cells of what was looked for in a shared object, and may yet be added to it.
	missing *missingFields
	// Bases are asked for what it lacks: prototypes, and values spread into it whose keys aren't known.
	Bases []Value
	// Class is set on a prototype.
	Class *Function
	// Watch, if set, is told of each change to a list.
	Watch func()
	// View is set for a list that depends on more than its elements.
	View *View
	// Overlaps lists the slices that have elements in common with a list.
	Overlaps []Overlap
}

// Overlap is a list in which an element of another has a position that is greater by Offset, if that is Known.
type Overlap struct {
	With   *Object
	Offset int
	Known  bool
}

// View is how a generator or a map's entries stay in step with their origin.
type View struct {
	// Read gives the elements as they are now, once the origin has been sent a value, which may be nil.
	Read func(sent Value) []Value
	// Swallows is set for a generator that may go on after an error is thrown into it.
	Swallows bool
}

// Pointee is the property of a pointer whose cell is the one that it points to.
const Pointee = "\x00pointee"

// IsPointer reports whether v points to a variable or a property.
func IsPointer(v Value) bool {
	o, ok := v.(*Object)
	return ok && len(o.Fields) > 0 && o.Fields[0].Name == Pointee
}

// Field is a property whose name is known.
type Field struct {
	Name string
	Cell *Cell
}

// LooseFields joins the properties whose names aren't known.
type LooseFields struct{ Keys, Values Cell }

type missingFields struct {
	named map[string]*Cell
	loose LooseFields
}

// TouchMissing notes that o is read for a property which it may lack, and which another root may add.
func (heap *Heap) TouchMissing(o *Object, name string) {
	if !heap.IsShared(o.Born) {
		return
	}
	if o.missing == nil {
		o.missing = &missingFields{map[string]*Cell{}, LooseFields{Cell{Born: o.Born}, Cell{Born: o.Born}}}
	}
	c := cmp.Or(o.Own(name), o.missing.named[name])
	if c == nil {
		c = &Cell{Born: o.Born}
		o.missing.named[name] = c
	}
	heap.Touch(c)
	heap.Touch(&o.missing.loose.Values)
}

// NewField gives o a property that has no value yet.
func (o *Object) NewField(name string) *Cell {
	c := &Cell{Born: o.Born}
	if o.missing != nil {
		c = cmp.Or(o.missing.named[name], c)
	}
	o.AddField(name, c)
	return c
}

// Loosen gives the properties of o whose names aren't known, of which there may be none yet.
func (o *Object) Loosen() *LooseFields {
	if o.Loose == nil && o.missing != nil {
		o.Loose = &o.missing.loose
	} else if o.Loose == nil {
		o.Loose = &LooseFields{Cell{Born: o.Born}, Cell{Born: o.Born}}
	}
	return o.Loose
}

// Getter is a property that is computed by a call.
type Getter struct{ Function Value }

const (
	// IndexedFields is the size from which an object's fields get a map.
	IndexedFields = 12
	maxBases      = 64
)

// NewObject makes an empty object that is born now.
func (heap *Heap) NewObject(kind ObjectKind) *Object {
	return NewObjectAt(kind, heap.Clock)
}

// NewObjectAt gives an object that counts as having been there since born.
func NewObjectAt(kind ObjectKind, born int32) *Object {
	return &Object{Kind: kind, Born: born, Items: Cell{Born: born, Kind: itemsCell}}
}

// NewList makes a list of these parts.
func (heap *Heap) NewList(parts []Value) *Object {
	o := heap.NewObject(ListObject)
	o.Items.Value = NewItems(parts)
	o.Hold(o.Items.Value)
	return o
}

// SetItems replaces a list's parts.
func (heap *Heap) SetItems(o *Object, parts []Value) {
	// A log or a queue that handlers share has no order worth keeping.
	if kept := MaxAlternatives; heap.IsShared(o.Born) && len(parts) > kept {
		if holds := ContentsOfAll(parts); holds&HoldsCode == 0 && (heap.Request != nil || holds&HoldsInput != 0) {
			parts = append(slices.Clip(parts[:kept/2]), &Repeat{OrUnknown(AnyElement(parts[kept/2:]))})
		}
	}
	items := NewItems(parts)
	heap.Steps += items.Size / 4
	o.Hold(items)
	if heap.Put(&o.Items, nil, items, true); o.Watch != nil {
		o.Watch()
	}
}

// Parts gives a list's elements, choices and repeats.
func (o *Object) Parts() []Value { return o.Items.Value.(*Sequence).Parts }

// Push appends to a list.
func (heap *Heap) Push(o *Object, parts ...Value) { heap.SetItems(o, slices.Concat(o.Parts(), parts)) }

// Own gives the cell of a property that o doesn't inherit, or nil.
func (o *Object) Own(name string) *Cell {
	if o.byName != nil {
		return o.byName[name]
	}
	for _, f := range o.Fields {
		if f.Name == name {
			return f.Cell
		}
	}
	return nil
}

// OwnValue gives a property that o itself has, or nil.
func (o *Object) OwnValue(name string) Value {
	if c := o.Own(name); c != nil {
		return c.Value
	}
	return nil
}

// AddField adds a property that o doesn't have yet.
func (o *Object) AddField(name string, c *Cell) {
	o.Fields = append(o.Fields, Field{name, c})
	if o.byName != nil {
		o.byName[name] = c
	} else if len(o.Fields) > IndexedFields {
		o.byName = make(map[string]*Cell, 2*len(o.Fields))
		for _, f := range o.Fields {
			o.byName[f.Name] = f.Cell
		}
	}
}

// Inherit adds each alternative of base to o's bases.
func (o *Object) Inherit(base Value) {
	for _, a := range Alts(base) {
		if IsNull(a.Value) || a.Value == o || slices.ContainsFunc(o.Bases, func(old Value) bool { return Same(old, a.Value) }) {
			continue
		}
		if len(o.Bases) < maxBases {
			o.Bases = append(o.Bases, a.Value)
		} else {
			o.Bases[maxBases-1] = Join(o.Bases[maxBases-1], a.Value)
		}
		if prototype, ok := a.Value.(*Object); !ok || prototype.Class == nil {
			code := o.Holds & HoldsCode
			o.Hold(a.Value)
			o.Holds = o.Holds&^HoldsCode | code
		}
	}
}

// EachContent visits all that o holds or inherits from. Some of it may be nil.
func (o *Object) EachContent(visit func(Value)) {
	visit(o.Items.Value)
	for _, f := range o.Fields {
		visit(f.Cell.Value)
	}
	if o.Loose != nil {
		visit(o.Loose.Keys.Value)
		visit(o.Loose.Values.Value)
	}
	for _, base := range o.Bases {
		visit(base)
	}
}

// ElementAt gives the element at a position, counted from the end if negative.
func (heap *Heap) ElementAt(parts []Value, position int) Value {
	if position < 0 {
		if at := len(parts) + position; at >= 0 && AllPlain(parts[at:]) {
			return heap.Refresh(parts[at])
		}
		if len(parts) > 0 {
			if last, ok := parts[len(parts)-1].(*Repeat); ok {
				return Join(Map(heap.Refresh(last.Value), func(v Value) Value { return heap.OneOfMany(v, position) }), heap.Refresh(AnyElement(parts[:len(parts)-1])))
			}
		}
		return OrUnknown(heap.Refresh(AnyElement(parts)))
	}
	for i, part := range parts {
		switch part := part.(type) {
		case *Choice:
			if position-i > MaxSearchDepth || len(parts) > MaxAlternatives {
				return Join(heap.Refresh(AnyElement(parts[i:])), Undefined)
			}
			var u UnionBuilder
			for _, option := range part.Options {
				rest := parts[i+1:]
				if len(option.Parts) <= position-i && len(rest) > 1 && !IsPlain(rest[0]) {
					rest = []Value{&Repeat{AnyElement(rest)}}
				}
				u.Add(heap.ElementAt(slices.Concat(option.Parts, rest), position-i), nil)
			}
			return u.Value()
		case *Repeat:
			// One element is checked apart from the others, as a command's first word is.
			one := Map(heap.Refresh(part.Value), func(v Value) Value { return heap.OneOfMany(v, position-i) })
			return Join(Join(one, heap.Refresh(AnyElement(parts[i+1:]))), Undefined)
		}
		if i == position {
			return heap.Refresh(part)
		}
	}
	return Undefined
}

// OneOfMany gives a taint a source of its own for one position, so that checking that element narrows no other.
func (heap *Heap) OneOfMany(v Value, position int) Value {
	h, ok := v.(*Taint)
	if !ok {
		return v
	}
	element := heap.RefreshTaint(heap.child(h, "#"+strconv.Itoa(position)))
	one, ok := element.(*Taint)
	if !ok {
		return element
	}
	one.NoDash, one.Escaping = one.NoDash || h.NoDash, h.Escaping
	return one
}
