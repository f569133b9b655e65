package flow

import (
	"slices"

	"github.com/mcp-shellguard/shellguard/internal/audit/model"
)

// callMethod calls receiver.name.
func (m *machine) callMethod(receiver value, name string, c *call) value {
	c.name = name
	u, ok := receiver.(*union)
	if !ok {
		return m.callMethodOfOne(receiver, c)
	}
	// Strings go together, so that a check covers them all at once.
	var options []alt
	var texts unionBuilder
	for _, a := range u.alts {
		if !isTextual(a.value) {
			options = append(options, a)
		} else if notNull(a.value) {
			texts.add(a.value, a.guard)
		}
	}
	hasMethod := func(a alt) bool { return isRecord(a.value) && some(m.get(a.value, name), isCode) }
	if text := texts.value(); text != nil && (text != unknown || !slices.ContainsFunc(options, hasMethod)) {
		options = append(options, alt{value: text})
	}
	return m.fork(options, func(receiver value) value { return m.callMethodOfOne(receiver, c) })
}

func (m *machine) callMethodOfOne(receiver value, c *call) value {
	if c.this != receiver {
		narrowed := *c
		narrowed.this, c = receiver, &narrowed
	}
	row := m.library.Methods[c.name]
	switch r := receiver.(type) {
	case *schema:
		return m.buildSchema(r, c)
	case *external:
		return m.callExternalMethod(r, row, c)
	case *object:
		if r.kind != recordObject && row.Builtin != 0 {
			return m.runBuiltin(row, c)
		}
		if row.Handler != nil && m.isServer(r) {
			if result := m.register(row.Handler, c); result != nil {
				return result
			}
		}
	case *envelope:
		if row.Builtin == model.GetKey {
			return m.runBuiltin(row, c)
		}
	case *function:
	default:
		return m.callMissingMethod(row, c)
	}
	method, _ := m.property(receiver, c.name)
	_, isEnvelope := receiver.(*envelope)
	if some(method, m.isUnderstood) || isEnvelope && tainted(method) {
		return m.call(method, c)
	}
	if e, ok := first[*external](method); ok && row == (model.Model{}) {
		return m.callExternal(e, c)
	}
	return m.callMissingMethod(row, c)
}

func (m *machine) isServer(o *object) bool {
	// A constructor that has run before may be skipped, so a class's first instance speaks for the others.
	if class := classOf(o); class != nil && class.instance != nil {
		o = class.instance
	}
	return slices.ContainsFunc(m.library.ServerFields, func(name string) bool { return o.own(name) != nil })
}

// callMissingMethod calls a method that the program isn't seen to give the receiver.
func (m *machine) callMissingMethod(row model.Model, c *call) value {
	if row.Handler != nil && !isList(c.this) {
		if result := m.register(row.Handler, c); result != nil {
			return result
		}
	}
	if methods := m.valueMethods[c.name]; methods != nil && !isRecord(c.this) && c.this != unknown && row.Builtin == 0 {
		return m.fork(methods, func(method value) value { return m.call(method, c) })
	}
	// A built-in's name says little about a receiver that isn't known, unless the call isn't like the built-in's.
	unlikeBuiltin := row.Builtin == 0 || c.node != nil && c.node.Awaited || len(c.args) > 1 && isRecord(c.args[0])
	mayBeOwn := some(c.this, func(v value) bool { return v == unknown || isNull(v) || isRecord(v) })
	onFunction := row.Builtin == model.CallWith || row.Builtin == model.ApplyWith || row.Builtin == model.Bind
	if mayBeOwn && unlikeBuiltin && !onFunction && c.holds()&holdsInput != 0 {
		if result := m.callByName(c.name, c); result != nil {
			return result
		}
	}
	if row.Builtin != 0 {
		return m.runBuiltin(row, c)
	}
	return m.callUnknown(nil, c)
}
