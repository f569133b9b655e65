package flow

import (
	"slices"
	"strings"

	"github.com/mcp-shellguard/shellguard/internal/audit/charset"
	"github.com/mcp-shellguard/shellguard/internal/audit/ir"
	"github.com/mcp-shellguard/shellguard/internal/audit/model"
)

func listBuiltins() map[model.Builtin]builtin {
	return map[model.Builtin]builtin{
		model.NewList: func(m *machine, c *call) value {
			if some(m.arg(c, 0), isCode) {
				return m.mapList(c, false)
			}
			return m.newList(m.itemsOf(c.this))
		},
		model.ListOf: func(m *machine, c *call) value { return m.newList(c.args) },
		model.Push: changesList(func(m *machine, c *call, old []value) []value {
			return slices.Concat(old, m.markAll(c.args, c.pos(), "put in a list"))
		}),
		model.Unshift: changesList(func(_ *machine, c *call, old []value) []value { return slices.Concat(c.args, old) }),
		model.Extend: changesList(func(m *machine, c *call, old []value) []value {
			return slices.Concat(old, m.itemsOf(m.arg(c, 0)))
		}),
		model.Splice: changesList((*machine).splice),
		model.Shift: func(m *machine, c *call) value {
			head := m.elementAt(m.itemsOf(c.this), 0)
			if list, ok := c.this.(*object); ok && isList(list) {
				m.setItems(list, dropFirst(list.parts()))
			}
			return head
		},
		model.AnyItem: (*machine).anyItem,
		model.Append:  (*machine).appendTo,
		model.Slice:   (*machine).slice,
		model.Join:    (*machine).joinList,
		model.Contains: func(m *machine, c *call) value {
			return m.contains(c.this, m.arg(c, 0)).value()
		},
		model.IndexOf: (*machine).indexOf,
		model.ForEach: func(m *machine, c *call) value {
			m.eachCall(c, func(value, value, bool) {})
			return ir.Undefined
		},
		model.Map:     func(m *machine, c *call) value { return m.mapList(c, false) },
		model.FlatMap: func(m *machine, c *call) value { return m.mapList(c, true) },
		model.Filter:  (*machine).filter,
		model.Find:    (*machine).findItem,
		model.Some:    func(m *machine, c *call) value { return m.forAll(c, false).not().value() },
		model.Every:   func(m *machine, c *call) value { return m.forAll(c, true).value() },
		model.Reduce:  (*machine).reduce,
	}
}

func changesList(change func(m *machine, c *call, old []value) []value) builtin {
	return func(m *machine, c *call) value {
		if list, ok := c.this.(*object); ok && isList(list) {
			m.setItems(list, change(m, c, list.parts()))
		}
		return unknown
	}
}

// splice inserts what follows a position and, without Text, a count of elements to remove.
func (m *machine) splice(c *call, old []value) []value {
	inserted, removed := dropFirst(c.args), 0
	if c.text == "" {
		removed, _ = numberOf(m.arg(c, 1))
		inserted = dropFirst(inserted)
	}
	at, known := numberOf(m.arg(c, 0))
	if !known || at < 0 || at > len(old) {
		return slices.Concat(old, inserted)
	}
	rest := old[at:]
	for range min(removed, len(rest)) {
		rest = dropFirst(rest)
	}
	return slices.Concat(old[:at], inserted, rest)
}

func (m *machine) anyItem(c *call) value {
	if o, ok := c.this.(*object); ok && o.kind == mapObject || isNamed(m.arg(c, 0)) {
		return m.getKey(c)
	}
	if c.name != "pop" && len(c.args) == 0 {
		return orUnknown(m.refresh(anyElement(m.itemsOf(c.this))))
	}
	if position, ok := numberOf(m.arg(c, 0)); ok {
		return m.elementAt(m.itemsOf(c.this), position)
	}
	return m.elementAt(m.itemsOf(c.this), -1)
}

// appendTo gives the subject and then the arguments. Without Text, lists among them are flattened.
func (m *machine) appendTo(c *call) value {
	if c.text != "" {
		return m.newList(slices.Concat(m.itemsOf(c.this), m.markAll(c.args, c.pos(), "put in a list")))
	}
	if every(c.this, isTextual) && !slices.ContainsFunc(c.args, func(v value) bool { return some(v, isList) }) {
		return m.joinItems(slices.Concat([]value{c.this}, c.args), emptyText)
	}
	return m.newList(slices.Concat(m.itemsOf(c.this), m.flatten(c.args)))
}

func (m *machine) flatten(items []value) []value {
	var flat []value
	for _, item := range items {
		if options, ok := item.(*choice); ok {
			flat = append(flat, options.mapOptions(m.flatten)...)
			continue
		}
		if repeated, ok := item.(*many); ok && some(repeated.value, isList) {
			item = repeated.value
		}
		if !some(item, isList) {
			flat = append(flat, item)
			continue
		}
		var options [][]value
		for _, a := range alts(item) {
			if isList(a.value) {
				options = append(options, m.itemsOf(a.value))
			} else {
				options = append(options, []value{a.value})
			}
		}
		flat = append(flat, newChoice(options...)...)
	}
	return flat
}

func (m *machine) slice(c *call) value {
	start, known := numberOf(m.arg(c, 0))
	known = known || isNull(m.arg(c, 0))
	return mapAlts(c.this, func(v value) value {
		if !isList(v) {
			if h, ok := v.(*hole); ok && known && start == 0 {
				// A beginning keeps all that is known of the whole.
				return m.derive(h, h.limits)
			}
			return m.substring(v)
		}
		items := m.itemsOf(v)
		if !known || start < 0 {
			return m.newList([]value{&many{orUnknown(anyElement(items))}})
		}
		if end, ok := numberOf(m.arg(c, 1)); ok && end >= 0 && end < len(items) && allPlain(items[:end]) {
			items = items[:end]
		}
		for range min(start, maxUnrolled) {
			items = dropFirst(items)
		}
		return m.newList(items)
	})
}

// joinList joins the subject's elements, or with Text the argument's, by the other.
func (m *machine) joinList(c *call) value {
	list, separator := c.this, m.arg(c, 0)
	if c.text != "" {
		list, separator = separator, list
	}
	if isNull(separator) {
		separator = ir.Str(",")
	}
	return m.joinItems(m.markAll(m.itemsOf(list), c.pos(), "joined into a string"), m.toText(separator))
}

// contains tests whether a list, a map or a string holds item.
func (m *machine) contains(container, item value) verdict {
	return judge(container, func(container value) verdict {
		if o, ok := container.(*object); ok {
			members := m.itemsOf(o)
			if !isList(o) {
				members = m.entriesOf(o, func(key, _ value) value { return key })
			}
			return m.among(item, members)
		}
		if text, ok := stringOf(container); ok {
			if part, ok := stringOf(item); ok {
				return decided(strings.Contains(text, part))
			}
			return passesIf(limit(item, limits{chars: charset.Of(text)}))
		}
		if !tainted(container) {
			// Whatever a setting lists, it isn't input.
			return passesIf(limit(item, limits{only: unknown}))
		}
		if part, ok := stringOf(item); ok && len(part) == 1 {
			return passesIf(limit(container, limits{chars: charset.All.Without(charset.Of(part))})).not()
		}
		return undecided
	})
}

func (m *machine) among(item value, members []value) verdict {
	m.steps += len(members)
	allowed := anyElement(members)
	switch {
	case tainted(allowed):
		return undecided
	case !tainted(item):
		if c, ok := item.(*ir.Const); ok && slices.ContainsFunc(members, func(v value) bool { return same(v, c) }) {
			return decided(true)
		}
		return undecided
	}
	return passesIf(limit(item, limits{only: orUnknown(allowed)}))
}

func (m *machine) indexOf(c *call) value {
	if some(m.arg(c, 0), isCode) {
		return m.forAll(c, false).choose(notFound, anyIndex)
	}
	return m.contains(c.this, m.arg(c, 0)).choose(anyIndex, notFound)
}

// eachCall calls the first argument on each element of the subject.
func (m *machine) eachCall(c *call, visit func(item, result value, repeated bool)) {
	f := m.arg(c, 0)
	o, isMap := c.this.(*object)
	isMap = isMap && o.kind == mapObject && !m.library.MapsYieldKeys
	m.each(m.itemsOf(c.this), func(item value, repeated bool) {
		key := value(anyIndex)
		if isMap {
			key, item = m.get(item, "0"), m.get(item, "1")
		}
		result := item
		switch e, ok := f.(*external); {
		case ok && e.model.Builtin != 0:
			result = m.callback(f, item)
		case notNull(f):
			result = m.callback(f, item, key, c.this)
		}
		if !m.dead {
			visit(item, orUnknown(result), repeated)
		}
	})
}

// collect builds a list from what visit gives for each element. The paths through the elements
// give it the same choices as the subject.
func (m *machine) collect(c *call, visit func(item, result value, add func(...value))) value {
	out := m.newList(nil)
	m.eachCall(c, func(item, result value, repeated bool) {
		visit(item, result, func(parts ...value) {
			if repeated && len(parts) == 1 && isPlain(parts[0]) {
				parts = []value{&many{parts[0]}}
			}
			m.push(out, parts...)
		})
	})
	return out
}

func (m *machine) mapList(c *call, flat bool) value {
	if repeated, ok := only(m.itemsOf(c.this)).(*many); ok && !flat {
		// The commonest case needs no choice: an empty list maps to an empty list.
		var mapped value
		m.eachCall(c, func(_, result value, _ bool) { mapped = result })
		if mapped == nil {
			mapped = m.passOn(repeated.value)
		}
		return m.newList([]value{&many{orUnknown(mapped)}})
	}
	return m.collect(c, func(_, result value, add func(...value)) {
		if flat {
			add(m.flatten([]value{result})...)
		} else {
			add(result)
		}
	})
}

func (m *machine) filter(c *call) value {
	return m.collect(c, func(item, result value, add func(...value)) {
		m.branch(m.truth(result), func() value {
			add(orUnknown(m.refresh(keep(item, func(v value) bool { return notNull(v) && v != ir.False && v != emptyText }))))
			return nil
		}, nothing)
	})
}

func (m *machine) findItem(c *call) value {
	if !some(m.arg(c, 0), isCode) {
		return m.indexOf(c)
	}
	var found unionBuilder
	m.eachCall(c, func(item, result value, _ bool) {
		if v := m.truth(result); v.canPass {
			found.add(v.pass.narrow(item), v.pass)
		}
	})
	found.add(ir.Undefined, nil)
	return found.value()
}

// forAll tests whether the callback gives wanted for every element. Without one, the elements are tested.
func (m *machine) forAll(c *call, wanted bool) verdict {
	all := verdict{canPass: true}
	m.eachCall(c, func(_, result value, repeated bool) {
		v := m.truth(result)
		if !wanted {
			v = v.not()
		}
		// One failing element of many says nothing of the others.
		if repeated {
			v.fail = nil
		}
		all.include(verdict{canFail: v.canFail, fail: v.fail}, nil)
		all.pass = all.pass.and(v.pass)
	})
	all.canFail = true
	return all
}

func (m *machine) reduce(c *call) value {
	total := &cell{value: m.arg(c, 1), born: m.clock}
	if len(c.args) < 2 {
		total.value = m.elementAt(m.itemsOf(c.this), 0)
	}
	m.each(m.itemsOf(c.this), func(item value, _ bool) {
		if result := m.callback(m.arg(c, 0), orUnknown(total.value), item, anyIndex); !m.dead {
			m.store(total, result)
		}
	})
	return total.value
}
