package flow

import (
	"slices"

	"github.com/mcp-shellguard/shellguard/internal/audit/ir"
)

// call is the arguments of one call.
type call struct {
	// node is nil for a call that the engine makes, as of a callback.
	node *ir.Call
	this value
	// args may hold choices and repeats, as a list does.
	args  []value
	named *object
	// name is the method's, or the last of the path's.
	name string
	// text is the parameter of the builtin that is running.
	text      string
	construct bool
	// blind is set where the real arguments aren't known; getter for the read of a property.
	blind, getter bool
	// discarded is set where nothing uses the result.
	discarded bool
}

func (m *machine) arg(c *call, position int) value { return m.elementAt(c.args, position) }

func (c *call) holds() holds {
	h := holdsOfAll(c.args)
	if c.named != nil {
		h |= c.named.holds
	}
	return h
}

// all gives every argument, for a search.
func (c *call) all() []value {
	if c.named == nil {
		return c.args
	}
	return append(slices.Clip(c.args), c.named)
}

func (c *call) pos() ir.Pos {
	if c.node == nil {
		return -1
	}
	return c.node.Pos
}

func (m *machine) evalCall(n *ir.Call, discarded bool) value {
	c := &call{node: n, construct: n.New, discarded: discarded}
	var callee, key value
	method, isMethod := n.Callee.(*ir.Get)
	if isMethod {
		c.this = m.eval(method.Object)
		key = m.eval(method.Key)
	} else {
		callee = m.eval(n.Callee)
	}
	c.args = m.evalItems(n.Args)
	if n.Named != nil {
		c.named = m.newObject(mapObject)
		m.fill(c.named, n.Named)
	}
	if m.dead {
		return nil
	}
	name, named := m.keyName(key)
	var result value
	switch {
	case isMethod && named && n.This == nil && !n.New:
		result = m.callMethod(c.this, name, c)
	case isMethod:
		callee = m.index(c.this, key)
		fallthrough
	default:
		if n.This != nil {
			c.this = m.eval(n.This)
			callee = mapAlts(callee, unbind)
		}
		result = m.call(callee, c)
	}
	if m.dead && m.onOnlyPath() {
		// A call that ends every path is more likely misjudged than meant.
		m.dead, result = false, unknown
	}
	return orUnknown(result)
}

func unbind(v value) value {
	if b, ok := v.(*bound); ok && b.args == nil {
		return b.callee
	}
	return v
}

func (m *machine) onOnlyPath() bool {
	return m.inDeadCode ||
		m.undecided == 0 && !slices.ContainsFunc(m.merges, func(g merge) bool { return len(g.outcomes) > 0 })
}

// callback calls a function that a builtin was given.
func (m *machine) callback(f value, args ...value) value {
	if m.dead {
		return nil
	}
	return m.call(f, &call{args: args})
}

func (m *machine) call(callee value, c *call) value {
	switch f := callee.(type) {
	case *union:
		options := keep(f, notNull)
		if some(options, m.isUnderstood) {
			options = keep(options, m.isUnderstood)
		}
		return m.fork(alts(options), func(f value) value { return m.call(f, c) })
	case *function:
		if c.construct || f.class != nil && m.library.Initializer != "" {
			return m.construct(f, c)
		}
		if f.code == nil {
			// A conversion to a named type.
			return m.arg(c, 0)
		}
		return m.enter(f, c)
	case *bound:
		inner := *c
		inner.this, inner.args = f.this, slices.Concat(f.args, c.args)
		if f.named != nil {
			inner.named = m.newObject(mapObject)
			m.spread(inner.named, f.named)
			if c.named != nil {
				m.spread(inner.named, c.named)
			}
		}
		return m.call(f.callee, &inner)
	case *native:
		return f.run(c)
	case *external:
		return m.callExternal(f, c)
	case *hole:
		// An accessor of a request, such as query("name").
		if name, ok := stringOf(m.arg(c, 0)); ok {
			return m.child(f, name)
		}
		return f
	case *schema:
		return m.enforce(f, m.arg(c, 0))
	case *object:
		if m.library.Invoker != "" {
			if method, ok := m.get(f, m.library.Invoker).(*bound); ok && closureOf(method) != nil {
				return m.call(method, c)
			}
		}
	}
	return m.callUnknown(nil, c)
}

func (m *machine) isUnderstood(v value) bool {
	e, ok := v.(*external)
	return isCode(v) || ok && e.exact
}

// callUnknown calls code that isn't there to be read. It passes input on and calls its callbacks.
// What it gives otherwise is result, if that isn't nil.
func (m *machine) callUnknown(result value, c *call) value {
	var input value
	if !isRecord(c.this) {
		input = m.passOn(c.this)
	}
	input = join(input, m.passOn(c.all()...))
	returned := m.handOver(c, input)
	// What is awaited has been read from somewhere, and is no longer what the caller sent.
	if c.node != nil && c.node.Awaited {
		input = nil
	}
	if input != nil && c.name != "" {
		input = m.mark(input, c.pos(), "passed through "+c.name+"()")
	}
	if e, ok := m.arg(c, 0).(*envelope); ok {
		input = join(input, e)
	}
	if input == nil {
		result = orUnknown(result)
	}
	return join(join(input, result), returned)
}

// handOver gives a call's arguments to code that isn't followed. Callbacks that can see input run
// now; the sweep runs the others. It gives what they return, and the functions themselves, since
// a wrapper's result stands for what it wraps.
func (m *machine) handOver(c *call, input value) value {
	var results unionBuilder
	arguments := c.args
	if c.named != nil {
		arguments = slices.Concat(arguments, m.entriesOf(c.named, func(_, v value) value { return v }))
	}
	eachElement(arguments, func(argument value) {
		for _, a := range alts(argument) {
			if o, ok := a.value.(*object); ok && o.kind != listObject {
				o.escaped = true
			}
			if !isCode(a.value) {
				continue
			}
			results.add(a.value, nil)
			if f, ok := a.value.(*function); (input != nil || tainted(a.value)) && (!ok || f.class == nil) {
				result := m.maybe(func() value { return m.callback(a.value, &many{orUnknown(input)}) })
				results.add(keep(result, tainted), nil)
			}
		}
	})
	return results.value()
}
