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

// activation is a running function.
type activation struct {
	caller *activation
	module *ir.Module
	// function is nil for a module's body, and at the bottom of the stack.
	function *function
	depth    int
	// exit is the merge that a return reaches.
	exit    int
	yielded *object
	// site is the call, and name what it called, where named is set.
	site  ir.Site
	name  string
	named bool
	// namedCalls counts those on the stack.
	namedCalls int
	start      ir.Pos
}

// site gives pos in the running module; a negative one stands for the running function.
func (m *machine) site(pos ir.Pos) ir.Site {
	if pos < 0 {
		pos = m.stack.start
	}
	return ir.Site{Module: m.stack.module, Pos: pos}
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
	model := m.library.Methods[c.name]
	switch r := receiver.(type) {
	case *schema:
		return m.buildSchema(r, c)
	case *external:
		return m.callExternalMethod(r, model, c)
	case *object:
		if r.kind != recordObject && model.Builtin != 0 {
			return m.runBuiltin(model, c)
		}
		if model.Handler != nil && m.isServer(r) {
			if result := m.register(model.Handler, c); result != nil {
				return result
			}
		}
	case *envelope:
		if model.Builtin == ir.GetKey {
			return m.runBuiltin(model, c)
		}
	case *function:
	default:
		return m.callMissingMethod(model, c)
	}
	method, _ := m.property(receiver, c.name)
	_, isEnvelope := receiver.(*envelope)
	if some(method, m.isUnderstood) || isEnvelope && tainted(method) {
		return m.call(method, c)
	}
	if e, ok := first[*external](method); ok && model == (ir.Model{}) {
		return m.callExternal(e, c)
	}
	return m.callMissingMethod(model, c)
}

func (m *machine) isServer(o *object) bool {
	// A constructor that has run before may be skipped, so a class's first instance speaks for the others.
	if class := classOf(o); class != nil && class.instance != nil {
		o = class.instance
	}
	return slices.ContainsFunc(m.library.ServerFields, func(name string) bool { return o.own(name) != nil })
}

// callMissingMethod calls a method that the program isn't seen to give the receiver.
func (m *machine) callMissingMethod(model ir.Model, c *call) value {
	if model.Handler != nil && !isList(c.this) {
		if result := m.register(model.Handler, c); result != nil {
			return result
		}
	}
	if methods := m.valueMethods[c.name]; methods != nil && !isRecord(c.this) && c.this != unknown && model.Builtin == 0 {
		return m.fork(methods, func(method value) value { return m.call(method, c) })
	}
	// A built-in's name says little about a receiver that isn't known, unless the call isn't like the built-in's.
	unlikeBuiltin := model.Builtin == 0 || c.node != nil && c.node.Awaited || len(c.args) > 1 && isRecord(c.args[0])
	mayBeOwn := some(c.this, func(v value) bool { return v == unknown || isNull(v) || isRecord(v) })
	onFunction := model.Builtin == ir.CallWith || model.Builtin == ir.ApplyWith || model.Builtin == ir.Bind
	if mayBeOwn && unlikeBuiltin && !onFunction && c.holds()&holdsInput != 0 {
		if result := m.callByName(c.name, c); result != nil {
			return result
		}
	}
	if model.Builtin != 0 {
		return m.runBuiltin(model, c)
	}
	return m.callUnknown(nil, c)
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

// run runs the body of f.
func (m *machine) run(f *function, c *call) value {
	code := f.code
	caller, outer := m.stack, m.frame
	self := &activation{caller: caller, module: code.Module, function: f, depth: caller.depth + 1, start: code.Pos}
	if c.node != nil {
		self.site, self.name = m.site(c.node.Pos), calleeName(f, c)
		self.named = self.name != ""
	}
	if self.namedCalls = caller.namedCalls; self.named {
		self.namedCalls++
	}
	if code.Generator {
		self.yielded = m.newList(nil)
	}
	self.exit = m.open()
	m.stack, m.frame = self, m.newFrame(code.Scope, f.scope)
	loops := m.looping
	m.looping = looping{}
	m.bind(f, c)
	result := m.close(m.eval(code.Body))
	m.stack, m.frame, m.looping = caller, outer, loops
	if code.Generator {
		m.dead = false
		return self.yielded
	}
	return result
}

func calleeName(f *function, c *call) string {
	name := f.name()
	if v, ok := c.node.Callee.(*ir.Var); ok && name == "" {
		name = v.Name
	}
	if name == "" {
		name = c.name
	}
	if name == "" {
		return ""
	}
	return name + "()"
}

// bind gives a function's parameters their values.
func (m *machine) bind(f *function, c *call) {
	code, args, this := f.code, c.args, c.this
	if receiver := f.explicitReceiver(this); receiver != nil {
		args = slices.Concat([]value{receiver}, args)
	}
	if code.This != nil {
		m.assign(code.This, orUnknown(this))
	}
	if code.Arguments != nil {
		m.assign(code.Arguments, m.newList(args))
	}
	positional := 0
	for _, param := range code.Params {
		var v value = ir.Undefined
		if !param.KeywordOnly {
			v = m.elementAt(args, positional)
			positional++
		} else if c.blind {
			v = unknown
		}
		if c.named != nil && some(v, isNull) {
			if named, _ := m.find(c.named, c.named, param.Var.Name, maxInheritance); named != nil {
				v = m.refresh(named)
			} else if c.named.loose != nil {
				v = join(v, m.looseProperty(c.named, param.Var.Name))
			}
		}
		if param.Default != nil {
			v = m.shortCircuit(nullness(v, true), param.Default, v, func(v value) bool { return v != ir.Undefined })
		}
		m.assign(param.Var, orUnknown(v))
	}
	if code.Rest != nil {
		for range positional {
			args = dropFirst(args)
		}
		m.assign(code.Rest, m.newList(args))
	}
	if code.Keywords != nil {
		m.assign(code.Keywords, m.leftoverKeywords(code, c))
	}
}

func (m *machine) leftoverKeywords(code *ir.Func, c *call) value {
	rest := m.newObject(mapObject)
	rest.escaped = c.blind
	if c.named != nil {
		m.spread(rest, c.named)
		for _, param := range code.Params {
			if cell := rest.own(param.Var.Name); cell != nil {
				cell.value = nil
			}
		}
	}
	return rest
}
