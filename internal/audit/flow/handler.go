package flow

import (
	"cmp"
	"slices"
	"strings"

	"github.com/mcp-shellguard/shellguard/internal/audit/ir"
	"github.com/mcp-shellguard/shellguard/internal/audit/model"
)

// AnyTool is the name in reports where no one tool could be told from the others.
const AnyTool = ""

// handler is a function that is registered for input.
type handler struct {
	model    *model.Handler
	name     string
	function value
	// schema is enforced before the function runs. It may be nil.
	schema      value
	site        ir.Site
	reachesSink bool
}

type handlerKey struct {
	name     string
	function any
}

// register notes the handler that c registers. It gives nil where the arguments don't fit the model.
func (m *machine) register(row *model.Handler, c *call) value {
	h := handler{model: row, site: m.site(c.pos())}
	var names value
	if head := m.arg(c, 0); row.Selector != "" {
		if !m.selects(row.Selector, head) {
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
			names = cmp.Or(m.option(options, row.NameKeys, isNamed), names)
			functions = cmp.Or(m.option(options, row.FunctionKeys, isCode), functions)
			h.schema = cmp.Or(m.schemaAmong(options, row.SchemaKeys), h.schema)
		}
	})
	if row.Selector != "" {
		// That was the schema of the request, not of its arguments.
		h.schema = nil
	}
	if row.NamePrefix != "" && !mayBeginWith(names, row.NamePrefix) {
		return nil
	}
	if uri, ok := stringOf(m.arg(c, 1)); ok && row.Noun == "resource" && len(c.args) > 2 && !strings.Contains(uri, "{") {
		// A resource at a fixed URI takes no input.
		return orUnknown(c.this)
	}
	m.servesTools = m.servesTools || row.Noun == "tool"
	if functions == nil {
		return m.decorator(h, names, c)
	}
	m.addHandlers(h, names, functions)
	if row.Decorator {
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
func (m *machine) decorator(h handler, names value, c *call) value {
	if !h.model.Decorator || c.holds()&holdsInput != 0 || c.node != nil && c.node.Awaited {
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
		if v := keep(m.getPath(options, key), pass); v != nil {
			return v
		}
	}
	return nil
}

func (m *machine) getPath(v value, path string) value {
	if v == nil {
		return nil
	}
	for name := range strings.SplitSeq(path, ".") {
		v = m.get(v, name)
	}
	return v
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
		case inner != nil && h.model.ByName:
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
	if f == nil || m.belongsToSDK(f) || m.registered[handlerKey{h.name, f}] {
		return
	}
	if len(m.handlers) >= maxHandlers {
		m.complain(h.site, tooManyHandlers)
		return
	}
	// The same code under the same name is the same handler, made again; a few runs cover its closures.
	key := handlerKey{h.name, f.code}
	if m.timesRegistered[key]++; m.timesRegistered[key] > 2 && (h.name != AnyTool || m.request != nil) {
		return
	}
	m.registered[handlerKey{h.name, f}] = true
	m.registrations++
	m.lastFind, m.patience = m.steps, 0
	m.handlers = append(m.handlers, h)
	takesInput := len(f.code.Params) > 0 || f.code.Rest != nil || f.code.Arguments != nil || h.name != AnyTool
	if m.own[h.site.Module] && takesInput && h.model != m.library.Dispatcher {
		m.counted[key] = true
	}
}
