package flow

import (
	"slices"
	"strconv"

	"github.com/mcp-shellguard/shellguard/internal/audit/ir"
)

// set writes target[key]. Where either is in doubt, the old value may remain.
func (m *machine) set(target, key, v value) {
	v = orUnknown(v)
	targets, keys := alts(keep(target, notNull)), alts(key)
	certain := len(targets) == 1 && len(keys) == 1
	m.steps += len(targets) * len(keys)
	for _, t := range targets {
		if h, ok := t.value.(*hole); ok {
			m.overwriteInput(h, key, v)
		}
		o := m.writable(t.value)
		if o == nil {
			continue
		}
		if method, ok := v.(*function); ok && method.home == nil && isCode(t.value) {
			method.home = t.value
		}
		for _, k := range keys {
			name, known := m.keyName(k.value)
			switch {
			case o.kind == listObject && (!known || name != "" && name[0] <= '9'):
				m.setElement(o, name, v, certain)
			case known:
				m.setField(o, name, v, certain)
			default:
				m.setLoose(o, k.value, v)
			}
		}
	}
}

// overwriteInput handles `args.x = clean(args.x)`: the property now keeps to the limits of its new value.
func (m *machine) overwriteInput(h *hole, key, v value) {
	name, ok := stringOf(key)
	if !ok {
		return
	}
	old, ok := m.child(h, name).(*hole)
	if !ok {
		return
	}
	if !tainted(v) {
		m.store(&old.source.checked, &limits{only: v})
	} else if cleaned, ok := v.(*hole); ok {
		m.store(&old.source.checked, &cleaned.limits)
	}
}

func (m *machine) writable(v value) *object {
	switch v := v.(type) {
	case *object:
		return v
	case *function:
		return m.propertiesOf(v)
	}
	return nil
}

func (m *machine) setField(o *object, name string, v value, certain bool) {
	c := o.own(name)
	if c == nil {
		c = &cell{born: o.born}
		o.addField(name, c)
		m.noteToolObject(o, name, v)
	}
	if !certain {
		v = joinCell(c, c.value, v)
	}
	if o.class != nil {
		m.noteMethod(name, v, o)
	}
	if inner, ok := v.(*object); ok && inner.owner == nil {
		inner.owner = o
	}
	o.gain(holdsOf(v))
	m.noteStored(nil, name, v)
	m.store(c, v)
}

func (m *machine) setLoose(o *object, key, v value) {
	if o.loose == nil {
		o.loose = &looseFields{cell{born: o.born}, cell{born: o.born}}
	}
	o.gain(holdsOf(key)&holdsInput | holdsOf(v))
	m.store(&o.loose.keys, join(o.loose.keys.value, key))
	m.store(&o.loose.values, join(o.loose.values.value, v))
}

func (m *machine) setElement(o *object, position string, v value, certain bool) {
	parts := o.parts()
	at, err := strconv.Atoi(position)
	if err != nil || at < 0 || at >= len(parts) || !allPlain(parts[:at+1]) {
		if !slices.ContainsFunc(parts, func(part value) bool { return same(part, &many{v}) }) {
			m.push(o, &many{v})
		}
		return
	}
	parts = slices.Clone(parts)
	if !certain {
		v = join(parts[at], v)
	}
	parts[at] = v
	m.setItems(o, parts)
}

// spread copies the properties of from into o.
func (m *machine) spread(o *object, from value) {
	options := alts(from)
	for _, a := range options {
		switch from := a.value.(type) {
		case *ir.Const, *sequence, *function:
		case *object:
			m.steps += len(from.fields)
			for _, f := range from.fields {
				if f.cell.value != nil {
					m.setField(o, f.name, m.get(from, f.name), len(options) == 1)
				}
			}
			if from.loose != nil && from.loose.values.value != nil {
				m.setLoose(o, from.loose.keys.value, from.loose.values.value)
			}
			for _, base := range from.bases {
				if prototype, ok := base.(*object); !ok || prototype.class == nil {
					m.spreadOpen(o, base)
				}
			}
			o.escaped = o.escaped || from.escaped
		default:
			if h, ok := from.(*hole); from != anyBool && (!ok || !h.source.text) {
				m.spreadOpen(o, from)
			}
		}
	}
}

// spreadOpen spreads a value whose keys aren't known: it may replace any property so far.
func (m *machine) spreadOpen(o *object, from value) {
	if _, known := from.(*object); !known {
		for _, f := range o.fields {
			if f.cell.value != nil {
				m.setField(o, f.name, m.get(from, f.name), false)
			}
		}
	}
	o.inherit(from)
}

// eachEntry visits the keys and values of o. An entry that isn't certain stands for any number.
func (m *machine) eachEntry(o *object, visit func(key, v value, certain bool)) {
	m.entriesWithin(o, maxSearchDepth, visit)
}

func (m *machine) entriesWithin(o *object, depth int, visit func(key, v value, certain bool)) {
	m.steps += len(o.fields)
	for _, f := range o.fields {
		if f.cell.value != nil && f.name != "__esModule" && f.name != "__proto__" {
			visit(ir.Str(f.name), m.refresh(m.compute(f.cell.value, o)), true)
		}
	}
	if o.loose != nil && o.loose.values.value != nil {
		visit(m.refresh(keep(o.loose.keys.value, notNull)), m.refresh(o.loose.values.value), false)
	}
	for _, base := range o.bases {
		switch base := base.(type) {
		case *object:
			if base.class == nil && depth > 0 {
				m.entriesWithin(base, depth-1, visit)
			}
		case *hole:
			visit(m.child(base, keysKey), m.child(base, anyKey), false)
		case *vague, *external:
			visit(unknown, unknown, false)
		}
	}
}

// entriesOf gives a list's worth of what f makes of each entry of v.
func (m *machine) entriesOf(v value, f func(key, v value) value) []value {
	var options [][]value
	for _, a := range alts(v) {
		var parts []value
		switch from := a.value.(type) {
		case *ir.Const:
		case *object:
			if from.kind == listObject {
				parts = mapElements(m.itemsOf(from), func(v value) value { return f(anyIndex, v) })
				break
			}
			m.eachEntry(from, func(key, v value, certain bool) {
				if entry := f(orUnknown(key), v); certain {
					parts = append(parts, entry)
				} else {
					parts = append(parts, &many{entry})
				}
			})
			if len(parts) == 0 && m.mayHaveMore(from) {
				parts = []value{&many{f(unknown, unknown)}}
			}
		case *sequence:
			parts = []value{&many{f(anyIndex, m.substring(from))}}
		case *hole:
			key := value(anyIndex)
			if !from.source.text {
				key = m.child(from, keysKey)
			}
			parts = []value{&many{f(key, m.child(from, anyKey))}}
		default:
			parts = []value{&many{f(unknown, unknown)}}
		}
		options = append(options, parts)
	}
	if len(options) == 1 {
		return options[0]
	}
	return newChoice(options...)
}

func (m *machine) pair(key, v value) value { return m.newList([]value{key, v}) }

// itemsOf gives the elements that a loop over v sees.
func (m *machine) itemsOf(v value) []value {
	switch v := v.(type) {
	case nil:
		return nil
	case *union:
		var options [][]value
		for _, a := range v.alts {
			if notNull(a.value) {
				options = append(options, m.itemsOf(a.value))
			}
		}
		m.steps += len(options) * len(options)
		return newItems(newChoice(options...)).parts
	case *object:
		switch {
		case v.kind == listObject && len(v.parts()) == 0 && m.mayHaveMore(v) && !m.settingUp():
			return []value{&many{unknown}}
		case v.kind == listObject:
			return v.parts()
		case v.kind == mapObject && m.library.MapsYieldKeys:
			return m.entriesOf(v, func(key, _ value) value { return key })
		case v.kind == mapObject:
			return m.entriesOf(v, m.pair)
		}
		return []value{&many{orUnknown(m.passOn(v))}}
	case *hole:
		return []value{&many{m.child(v, anyKey)}}
	case *sequence:
		return []value{&many{m.substring(v)}}
	case *ir.Const:
		if v.Kind != ir.String {
			return nil
		}
		if len(v.Text) > maxUnrolled {
			return []value{&many{anyConst}}
		}
		var letters []value
		for _, letter := range v.Text {
			letters = append(letters, ir.Str(string(letter)))
		}
		return letters
	}
	return []value{&many{unknown}}
}

// recognise gives the package that o is a bundled copy of, or else o.
func (m *machine) recognise(v value) value {
	o, _ := v.(*object)
	if f, ok := v.(*function); ok {
		o = f.properties
	}
	if o == nil {
		return v
	}
	for _, signature := range m.library.Signatures {
		if len(o.fields) >= len(signature.Properties) &&
			!slices.ContainsFunc(signature.Properties, func(name string) bool { return o.own(name) == nil }) {
			return m.global(signature.Path)
		}
	}
	return v
}
