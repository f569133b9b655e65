package flow

import (
	"slices"

	"github.com/mcp-shellguard/shellguard/internal/audit/ir"
)

// eval runs n. Where the path ends, it sets m.dead and the value means nothing.
func (m *machine) eval(n ir.Node) value {
	m.steps++
	switch n := n.(type) {
	case nil:
		return ir.Undefined
	case *ir.Const:
		return n
	case *ir.Var:
		return m.read(n)
	case *ir.Get:
		from := m.eval(n.Object)
		key := m.eval(n.Key)
		if generic, ok := from.(*external); ok && n.Indexed && m.library.Initializer != "" {
			if s := m.genericType(generic, key); s != nil {
				return s
			}
		}
		return m.index(from, key)
	case *ir.Call:
		return m.evalCall(n, false)
	case *ir.Assign:
		v := m.eval(n.Value)
		if !m.dead {
			m.assign(n.Var, v)
		}
		return v
	case *ir.Set:
		target, key := m.eval(n.Object), m.eval(n.Key)
		v := m.eval(n.Value)
		if !m.dead {
			m.set(target, key, v)
		}
		return v
	case *ir.Block:
		return m.evalBlock(n, (*machine).eval)
	case *ir.If:
		return m.evalIf(n, (*machine).eval)
	case *ir.Operator:
		return m.evalOperator(n)
	case *ir.Func:
		return m.newFunction(n)
	case *ir.Object:
		return m.evalObject(n)
	case *ir.List:
		if n.Results {
			results := m.newList(m.evalItems(n.Items))
			results.results = true
			return results
		}
		return m.newList(m.markAll(m.evalItems(n.Items), n.Pos, "put in a list"))
	case *ir.Concat:
		return m.evalConcat(n)
	case *ir.Global:
		return m.global(n.Path)
	}
	return m.evalControl(n)
}

func (m *machine) evalItems(nodes []ir.Node) []value {
	parts := make([]value, 0, len(nodes))
	for _, n := range nodes {
		if spread, ok := n.(*ir.Spread); ok {
			items := m.eval(spread.Value)
			if some(items, isList) {
				// Where it may be a list or a command line, only the list is meant to get here.
				items = keep(items, func(v value) bool { _, isText := v.(*sequence); return !isText })
			}
			parts = append(parts, m.itemsOf(items)...)
		} else {
			parts = append(parts, orUnknown(m.eval(n)))
		}
	}
	return parts
}

func orUnknown(v value) value {
	if v == nil {
		return unknown
	}
	return v
}

func (m *machine) markAll(parts []value, pos ir.Pos, note string) []value {
	if holdsOfAll(parts)&holdsInput == 0 {
		return parts
	}
	return mapElements(parts, func(v value) value { return m.mark(v, pos, note) })
}

func (m *machine) evalConcat(n *ir.Concat) value {
	parts := m.evalItems(n.Parts)
	if n.Plus {
		numeric := func(v value) bool { return every(v, isNumber) }
		if !slices.ContainsFunc(parts, func(v value) bool { return !numeric(v) }) {
			return anyNumber
		}
		if slices.ContainsFunc(parts, func(v value) bool { return some(v, isList) }) {
			var items []value
			for _, part := range parts {
				items = append(items, m.itemsOf(part)...)
			}
			if list, ok := parts[0].(*object); ok && n.InPlace && isList(list) {
				m.setItems(list, items)
				return list
			}
			return m.newList(items)
		}
	}
	for i, part := range parts {
		parts[i] = m.mark(m.toText(part), n.Pos, "built into a string")
	}
	text := newText(parts)
	m.steps += sizeOf(text) / 8
	return text
}

// toText gives v as it would appear in a string.
func (m *machine) toText(v value) value {
	if every(v, isTextual) {
		return v
	}
	return mapAlts(v, func(v value) value {
		switch {
		case isTextual(v):
			return v
		case isList(v) && !m.inList:
			m.inList = true
			defer func() { m.inList = false }()
			return m.joinItems(m.itemsOf(v), ir.Str(","))
		case isList(v) || isRecord(v):
			if own := keep(m.get(v, m.library.Stringer), isCode); own != nil && tainted(v) {
				return orUnknown(keep(m.maybe(func() value { return m.call(own, &call{this: v}) }), isTextual))
			}
			return orUnknown(m.passOn(v))
		}
		return unknown
	})
}

func isTextual(v value) bool {
	switch v.(type) {
	case *ir.Const, *vague, *hole, *sequence:
		return true
	}
	return false
}

func (m *machine) evalOperator(n *ir.Operator) value {
	x := m.eval(n.X)
	switch n.Op {
	case ir.Not:
		return m.truth(x).not().value()
	case ir.TypeOf:
		return mapAlts(x, typeName)
	case ir.And:
		return m.shortCircuit(m.truth(x), n.Y, mapAlts(x, asFalse), func(v value) bool { return m.truth(v).canFail })
	case ir.Or:
		return m.shortCircuit(m.truth(x).not(), n.Y, mapAlts(x, asTrue), func(v value) bool { return m.truth(v).canPass })
	case ir.Coalesce:
		return m.shortCircuit(nullness(x, false), n.Y, x, notNull)
	case ir.OrDefault:
		return m.shortCircuit(nullness(x, true), n.Y, x, func(v value) bool { return v != ir.Undefined })
	}
	y := m.eval(n.Y)
	switch n.Op {
	case ir.Equal:
		return m.compare(x, y, equal).value()
	case ir.Less:
		return m.compare(x, y, less).value()
	case ir.Greater:
		return m.compare(y, x, less).value()
	case ir.In:
		return m.contains(y, x).value()
	case ir.Result:
		return m.resultAt(x, y)
	case ir.Compare:
		return anyBool
	}
	return anyNumber
}

// asFalse and asTrue give v where it has failed a test, and passed one, so that a later test agrees.
func asFalse(v value) value {
	switch v.(type) {
	case *vague, *external, *envelope:
		return ir.False
	}
	return v
}

func asTrue(v value) value {
	if v == anyBool {
		return ir.True
	}
	return v
}

// shortCircuit gives the right operand where v passes, and else what remains of the left.
func (m *machine) shortCircuit(v verdict, right ir.Node, left value, remains func(value) bool) value {
	if !v.canPass {
		m.visitDead(right)
	}
	return m.branch(v,
		func() value { return m.eval(right) },
		func() value { return m.refresh(keep(left, remains)) })
}

// resultAt picks one result of a call. A modelled call gives only its first.
func (m *machine) resultAt(results, position value) value {
	return mapAlts(results, func(v value) value {
		if o, ok := v.(*object); ok && o.results {
			return m.index(o, position)
		}
		if n, _ := numberOf(position); n == 0 {
			return v
		}
		return unknown
	})
}

func (m *machine) evalObject(n *ir.Object) value {
	o := m.newObject(recordObject)
	if n.Map {
		o.kind = mapObject
	}
	if n.Class != nil {
		return m.evalComposite(n, o)
	}
	m.fill(o, n.Fields)
	return m.recognise(o)
}

func (m *machine) fill(o *object, fields []ir.Field) {
	for _, field := range fields {
		if field.Key == nil {
			m.spread(o, m.eval(field.Value))
			continue
		}
		key, v := m.eval(field.Key), orUnknown(m.eval(field.Value))
		if name, ok := stringOf(key); ok {
			m.noteMethod(name, v, o)
		}
		if field.Getter {
			v = &getter{v}
		}
		m.set(o, key, v)
	}
}
