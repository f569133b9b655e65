package flow

import (
	"slices"

	"github.com/mcp-shellguard/shellguard/internal/audit/model"
)

func objectBuiltins() map[model.Builtin]builtin {
	return map[model.Builtin]builtin{
		model.NewMap:      func(m *machine, c *call) value { return m.fromEntries(mapObject, c) },
		model.FromEntries: func(m *machine, c *call) value { return m.fromEntries(recordObject, c) },
		model.Keys: func(m *machine, c *call) value {
			return m.newList(m.entriesOf(c.this, func(key, _ value) value { return key }))
		},
		model.Values: func(m *machine, c *call) value {
			return m.newList(m.entriesOf(c.this, func(_, v value) value { return v }))
		},
		model.Entries: func(m *machine, c *call) value { return m.newList(m.entriesOf(c.this, m.pair)) },
		model.GetKey:  (*machine).getKey,
		model.SetKey: func(m *machine, c *call) value {
			if c.text != "" {
				v := join(keep(m.index(c.this, m.arg(c, 0)), notNull), m.arg(c, 1))
				m.set(keep(c.this, isRecord), m.arg(c, 0), v)
				return v
			}
			if h, ok := c.this.(*hole); !ok || h.source.named {
				m.set(c.this, m.arg(c, 0), m.arg(c, 1))
			}
			return c.this
		},
		model.Copy: func(m *machine, c *call) value {
			o, ok := c.this.(*object)
			switch {
			case isExternal(c.this) || c.this == unknown:
				return m.fromEntries(mapObject, c)
			case !ok:
				return c.this
			case isList(o):
				return m.newList(o.parts())
			}
			copied := m.newObject(o.kind)
			m.spread(copied, o)
			copied.bases = slices.Clone(o.bases)
			return copied
		},
		model.Merge:          (*machine).mergeInto,
		model.DefineProperty: (*machine).defineProperty,
		model.DefineGetters:  (*machine).defineGetters,
		model.Inherit: func(m *machine, c *call) value {
			if o := m.writable(c.this); o != nil {
				o.inherit(m.arg(c, 0))
			}
			return c.this
		},
		model.Derive: func(m *machine, c *call) value {
			o := m.newObject(recordObject)
			o.inherit(c.this)
			return o
		},
	}
}

func (m *machine) fromEntries(kind objectKind, c *call) value {
	o := m.newObject(kind)
	if _, isInput := c.this.(*hole); isInput || isRecord(c.this) || isExternal(c.this) {
		m.spread(o, c.this)
	} else {
		eachElement(m.itemsOf(c.this), func(entry value) { m.set(o, m.get(entry, "0"), m.get(entry, "1")) })
	}
	if c.named != nil {
		m.spread(o, c.named)
	}
	return o
}

func (m *machine) getKey(c *call) value {
	key := m.arg(c, 0)
	if class, ok := key.(*function); ok && class.class != nil && !isRecord(c.this) {
		return m.lookUp(c)
	}
	v := m.index(c.this, key)
	if _, isClass := c.this.(*function); !isRecord(c.this) && !tainted(c.this) && !isClass {
		// A client's get, as likely as a map's: what it gives was read from somewhere.
		m.handOver(c, nil)
		v = unknown
	}
	if fallback := m.arg(c, 1); notNull(fallback) && nullness(v, false).canPass && !isCode(fallback) {
		return join(keep(v, notNull), fallback)
	}
	return v
}

func (m *machine) mergeInto(c *call) value {
	o := m.writable(c.this)
	if o == nil {
		return join(c.this, m.passOn(c.all()...))
	}
	if isList(o) {
		m.push(o, m.itemsOf(m.arg(c, 0))...)
		return o
	}
	eachElement(c.all(), func(from value) { m.spread(o, from) })
	return c.this
}

func (m *machine) defineProperty(c *call) value {
	descriptor, ok := m.arg(c, 1).(*object)
	if !ok {
		return c.this
	}
	if get := descriptor.ownValue("get"); get != nil {
		m.set(c.this, m.arg(c, 0), &getter{get})
	} else if v := descriptor.ownValue("value"); v != nil {
		m.set(c.this, m.arg(c, 0), v)
	}
	return c.this
}

// defineGetters takes a target and an object of functions, or only the latter.
func (m *machine) defineGetters(c *call) value {
	target, getters := m.writable(c.this), m.arg(c, 0)
	if bundled, ok := getters.(*external); ok && target != nil {
		target.inherit(bundled)
		return bundled
	}
	if !isRecord(getters) {
		target, getters = m.newObject(recordObject), c.this
	}
	table, ok := getters.(*object)
	if !ok || target == nil {
		return c.this
	}
	if e, ok := m.recognise(table).(*external); ok {
		target.inherit(e)
		return e
	}
	for _, f := range table.fields {
		m.setField(target, f.name, &getter{f.cell.value}, true)
	}
	return target
}
