package flow

import (
	"cmp"
	"slices"
	"strings"

	"github.com/mcp-shellguard/shellguard/internal/audit/ir"
)

// AnyTool is the name in reports where no one tool could be told from the others.
const AnyTool = ""

// handler is a function that is registered for input.
type handler struct {
	model    *ir.Handler
	name     string
	function value
	// schema is enforced before the function runs. It may be nil.
	schema value
	site   ir.Site
}

type handlerKey struct {
	name     string
	function any
}

// request is one run of a handler.
type request struct {
	handler *handler
	// name is the source of the tool's name, where the handler serves several.
	name    *source
	sources map[string]value
}

// envelope is a request or a message, of which only some properties are input.
type envelope struct {
	request *request
	fields  map[string]ir.Input
}

// chosenTool gives the name or names that the current path has compared the tool's name with.
func (r *request) chosenTool() value {
	if r == nil || r.name == nil {
		return nil
	}
	if l, ok := r.name.checked.value.(*limits); ok && !dynamic(l.only) && !some(l.only, isNull) && l.only != emptyText {
		return l.only
	}
	return nil
}

// refreshName gives the tool's name. Each constant that it may be says so again when
// it is compared, so that an inner switch still narrows it.
func (r *request) refreshName(h *hole) value {
	l, ok := r.name.checked.value.(*limits)
	if !ok {
		return h
	}
	if r.chosenTool() == nil {
		return h.within(*l)
	}
	var u unionBuilder
	for _, a := range alts(l.only) {
		u.add(a.value, guard{{&r.name.checked, &limits{only: a.value}}})
	}
	return u.value()
}

// register notes the handler that c registers. It gives nil where the arguments don't fit the model.
func (m *machine) register(model *ir.Handler, c *call) value {
	h := handler{model: model, site: m.site(c.pos())}
	var names value
	if head := m.arg(c, 0); model.Selector != "" {
		if !m.selects(model.Selector, head) {
			return unknown
		}
		names = ir.Str(AnyTool)
	} else if every(head, isTextual) {
		names = head
	}
	var functions value
	eachElement(c.all(), func(v value) {
		if code := keep(v, isCode); code != nil {
			functions = code
		} else if s, ok := first[*schema](v); ok {
			h.schema = s
		} else if options := keep(v, isRecord); options != nil {
			names = cmp.Or(m.option(options, model.NameKeys, isNamed), names)
			functions = cmp.Or(m.option(options, model.FunctionKeys, isCode), functions)
			h.schema = cmp.Or(m.schemaAmong(options, model.SchemaKeys), h.schema)
		}
	})
	if model.NamePrefix != "" && !mayBeginWith(names, model.NamePrefix) {
		return nil
	}
	m.servesTools = m.servesTools || model.Noun == "tool"
	if functions == nil {
		return m.decorator(h, names)
	}
	m.addHandlers(h, names, functions)
	if model.Decorator {
		return functions
	}
	return orUnknown(c.this)
}

// mayBeginWith reports whether some literal part of the string v does.
func mayBeginWith(v value, prefix string) bool {
	return slices.ContainsFunc(textVariant(nil, v, 0), func(leaf value) bool {
		text, ok := stringOf(leaf)
		return ok && strings.HasPrefix(text, prefix)
	})
}

// decorator gives the function that completes a registration which lacks one.
func (m *machine) decorator(h handler, names value) value {
	if !h.model.Decorator {
		return nil
	}
	return &native{func(c *call) value {
		functions := m.arg(c, 0)
		m.addHandlers(h, names, keep(functions, isCode))
		return functions
	}}
}

func isNamed(v value) bool {
	_, ok := stringOf(v)
	return ok
}

// option gives what passes of the first of these properties of which something does.
func (m *machine) option(options value, keys []string, pass func(value) bool) value {
	for _, key := range keys {
		if v := keep(m.get(options, key), pass); v != nil {
			return v
		}
	}
	return nil
}

// selects reports whether the first argument of a low-level registration may name a method that takes input.
func (m *machine) selects(selector string, v value) bool {
	if s, ok := v.(*schema); ok {
		if method, ok := m.get(s.shape(), "method").(*schema); ok {
			v = method.operand
		}
	}
	text, ok := stringOf(v)
	if e, isPath := v.(*external); isPath {
		text, ok = e.path, true
	}
	return !ok || m.pattern("/"+selector).compiled().MatchString(text)
}

// addHandlers pairs names with functions. Unions of the same length were chosen together.
func (m *machine) addHandlers(h handler, names, functions value) {
	named, code := alts(keep(names, isNamed)), alts(functions)
	for i, f := range code {
		h := h
		h.function = f.value
		inner := closureOf(f.value)
		switch {
		case len(named) == len(code):
			h.name, _ = stringOf(named[i].value)
		case len(named) == 1:
			h.name, _ = stringOf(named[0].value)
		case inner != nil:
			h.name = inner.name()
		}
		if len(code) > 1 {
			h.schema = nil
		}
		m.addHandler(&h)
	}
}

func closureOf(v value) *function {
	f, _ := unbindAll(v).(*function)
	if f == nil || f.code == nil {
		return nil
	}
	return f
}

func unbindAll(v value) value {
	for {
		b, ok := v.(*bound)
		if !ok {
			return v
		}
		v = b.callee
	}
}

// maxHandlers caps one package's handlers, which a handler that registers more could add for ever.
const maxHandlers = 20_000

// belongsToSDK reports whether f is, or was made by, a method of a bundled SDK's server or client.
func (m *machine) belongsToSDK(f *function) bool {
	for ; f != nil; f = f.maker {
		prototype, ok := f.home.(*object)
		if ok && prototype.class != nil && prototype.class.instance != nil && m.isServer(prototype.class.instance) {
			// The program's own subclass has none of the SDK's methods.
			return slices.ContainsFunc(m.library.ServerMethods, func(name string) bool { return prototype.own(name) != nil })
		}
	}
	return false
}

func (m *machine) addHandler(h *handler) {
	f := closureOf(h.function)
	if f == nil || m.belongsToSDK(f) || m.registered[handlerKey{h.name, f}] || len(m.handlers) >= maxHandlers {
		return
	}
	// The same code under the same name is the same handler, made again; a few runs cover its closures.
	key := handlerKey{h.name, f.code}
	if m.timesRegistered[key]++; m.timesRegistered[key] > 2 && (h.name != AnyTool || m.request != nil) {
		return
	}
	m.registered[handlerKey{h.name, f}] = true
	m.registrations++
	m.handlers = append(m.handlers, h)
	takesInput := len(f.code.Params) > 0 || f.code.Rest != nil || f.code.Arguments != nil || h.name != AnyTool
	if m.own[h.site.Module] && takesInput && h.model != m.library.Dispatcher {
		m.counted[key] = true
	}
}

func (m *machine) runNextHandler() bool {
	if m.handlersRun == len(m.handlers) {
		return false
	}
	h := m.handlers[m.handlersRun]
	m.handlersRun++
	f := closureOf(h.function)
	r := &request{handler: h, sources: map[string]value{}}
	m.root(ir.Site{Module: f.code.Module, Pos: f.code.Pos}, r, func() {
		c := &call{this: unknown}
		if f.code.This != nil && f.home != nil {
			c.this = m.receiverFor(f)
		}
		m.supply(r, f, c)
		f.sawInput = true
		m.call(h.function, c)
	})
	// Clients and proxies name "tools/call" too. A server goes on to read the arguments.
	if h.model == m.library.Dispatcher && r.sources[""] != nil {
		m.counted[handlerKey{h.name, f.code}] = true
	}
	return true
}

// supply fills in the arguments with which a framework calls a handler.
func (m *machine) supply(r *request, f *function, c *call) {
	model := r.handler.model
	if model.ByName {
		m.supplyByName(r, f, c)
		return
	}
	for i, input := range model.Inputs {
		name := "input"
		if i < len(f.code.Params) && f.code.Params[i].Var.Name != "" {
			name = f.code.Params[i].Var.Name
		}
		v := m.inputFor(r, input, name)
		if input.Role == ir.Arguments {
			v = m.enforce(r.handler.schema, v)
			if i < len(f.code.Params) {
				v = m.enforceType(f, f.code.Params[i], v)
			}
		}
		c.args = append(c.args, orUnknown(v))
	}
	c.args = append(c.args, &many{unknown})
}

func (m *machine) inputFor(r *request, input ir.Input, name string) value {
	switch input.Role {
	case ir.NoInput:
		return unknown
	case ir.Envelope:
		return &envelope{r, input.Fields}
	case ir.Arguments:
		name = ""
	case ir.ToolName:
		name = "name"
	case ir.Data:
	}
	if r.sources[name] == nil {
		s := &source{request: r, param: name, named: true, checked: cell{kind: limitsCell}}
		if input.Role == ir.ToolName {
			r.name = s
		}
		f := closureOf(r.handler.function)
		start := &event{stack: &activation{}, site: ir.Site{Module: f.code.Module, Pos: f.code.Pos}}
		r.sources[name] = &hole{source: s, limits: unlimited, trace: start}
	}
	return m.refresh(r.sources[name])
}

func (m *machine) envelopeField(e *envelope, name string) value {
	return m.inputFor(e.request, e.fields[name], name)
}

// toolObject is an object with a property that may hold a tool's schema.
type toolObject struct {
	object *object
	module *ir.Module
}

// noteToolObject is told of each new property. Its value is nil where that isn't known yet.
func (m *machine) noteToolObject(o *object, name string, v value) {
	keys := m.library.Tool.SchemaKeys
	if !m.inDeadCode && slices.Contains(keys, name) && (v == nil || name == keys[0] || asSchema(v) != nil) {
		m.toolObjects = append(m.toolObjects, toolObject{o, m.stack.module})
		m.registrations++
	}
}

// presumeTools takes for a handler each object that looks like a tool, but whose function no input has
// reached. That covers containers, loaders and frameworks which the engine can't see through.
func (m *machine) presumeTools() bool {
	model, before := m.library.Tool, len(m.handlers)
	candidates := m.toolObjects
	m.toolObjects = nil
	for _, candidate := range candidates {
		if !m.own[candidate.module] {
			continue
		}
		m.root(ir.Site{Module: candidate.module}, nil, func() {
			o := candidate.object
			functions := m.option(o, model.FunctionKeys, func(v value) bool {
				f := closureOf(v)
				return f != nil && !f.sawInput && f.class == nil
			})
			names := m.option(o, model.NameKeys, isNamed)
			schema := m.schemaAmong(o, model.SchemaKeys)
			// The first key is MCP's own word. The others need more to go on.
			if functions != nil && (o.own(model.SchemaKeys[0]) != nil || schema != nil && (names != nil || m.servesTools)) {
				names = cmp.Or(names, value(ir.Str(moduleName(candidate.module))))
				m.addHandlers(handler{model: model, schema: schema, site: ir.Site{Module: candidate.module}}, names, functions)
			}
		})
	}
	return len(m.handlers) > before
}

func moduleName(module *ir.Module) string {
	name := module.Path[strings.LastIndexAny(module.Path, `/\`)+1:]
	name, _, _ = strings.Cut(name, ".")
	return name
}

// runDispatchers runs the functions that answer "tools/call" by hand.
func (m *machine) runDispatchers() {
	for _, h := range slices.Clone(m.functions) {
		if f := h.sample; f.code.Dispatcher && m.own[f.code.Module] {
			m.addHandler(&handler{model: m.library.Dispatcher, name: AnyTool, function: f, site: ir.Site{Module: f.code.Module}})
		}
	}
	for m.runNextHandler() {
		continue
	}
}
