package flow

import (
	"strings"

	"github.com/mcp-shellguard/shellguard/internal/audit/model"
)

// maxExternalDepth caps a path, which a fluent chain could extend for ever.
const maxExternalDepth = 8

// external is a value from outside the program, known by its path.
type external struct {
	path  string
	depth int
	model model.Model
	// exact is set where the model is for this very path.
	exact bool
	// below is the model for paths under this one that have none.
	below model.Model
	// ambient is set for a global that stands for the current request.
	ambient *model.Input
	// members is by suffix.
	members, byName map[string]*external
}

func isExternal(v value) bool {
	_, ok := v.(*external)
	return ok
}

// global gives the value at a dotted path. A package's name may hold dots after a slash.
func (m *machine) global(path string) *external {
	if e := m.externals[path]; e != nil {
		return e
	}
	e := &external{path: path}
	if alias, ok := m.library.Aliases[path]; ok {
		e = m.global(alias)
	} else if dot := strings.LastIndexByte(path, '.'); dot > strings.LastIndexByte(path, '/') && dot > 0 {
		e = m.extend(m.global(path[:dot]), path[dot:])
	} else if made, ok := strings.CutSuffix(path, "()"); ok {
		e = m.extend(m.global(made), "()")
	} else {
		m.describe(e, model.Model{})
	}
	m.externals[path] = e
	return e
}

// extend gives what a suffix, ".name" or "()", leads to from parent.
func (m *machine) extend(parent *external, suffix string) *external {
	if made, ok := strings.CutSuffix(suffix, "()"); ok && made != "" {
		return m.extend(m.extend(parent, made), "()")
	}
	if e := parent.members[suffix]; e != nil {
		return e
	}
	path := parent.path + suffix
	var e *external
	switch alias, isAlias := m.library.Aliases[path]; {
	case isAlias:
		e = m.global(alias)
	case parent.path == "" && suffix != "()":
		e = m.global(strings.TrimPrefix(suffix, "."))
	case suffix == "."+m.library.DefaultExport || parent.depth >= maxExternalDepth:
		e = parent
	case suffix == ".prototype" && !parent.isResult():
		e = m.extend(parent, "()")
	default:
		e = &external{path: path, depth: parent.depth + 1}
		m.describe(e, parent.below)
	}
	if parent.members == nil {
		parent.members = map[string]*external{}
	}
	parent.members[suffix] = e
	return e
}

func (m *machine) describe(e *external, inherited model.Model) {
	input, ok := m.library.Ambient[e.path]
	if ok {
		e.ambient = &input
	}
	if e.below, ok = m.library.Functions[e.path+".*"]; !ok {
		e.below = inherited
	}
	if e.model, e.exact = m.library.Functions[e.path]; !e.exact {
		e.model = inherited
	}
}

func (m *machine) member(e *external, name string) *external {
	// Most reads repeat an earlier one, and needn't spell out its suffix.
	if e.byName[name] == nil {
		if e.byName == nil {
			e.byName = map[string]*external{}
		}
		e.byName[name] = m.extend(e, "."+name)
	}
	return e.byName[name]
}

func (e *external) isResult() bool { return strings.Contains(e.path, "()") }

func (e *external) lastName() string {
	return strings.TrimSuffix(e.path[strings.LastIndexAny(e.path, "./")+1:], "()")
}

func (m *machine) callExternalMethod(receiver *external, byName model.Model, c *call) value {
	method := m.member(receiver, c.name)
	if method.exact || method.model.Builtin == model.BuildSchema || method.model.Sink != nil {
		return m.callExternal(method, c)
	}
	if byName.Handler != nil {
		if result := m.register(byName.Handler, c); result != nil {
			return result
		}
	}
	// A package's own function is not the built-in method of that name; one of a value that it gave is.
	onFunction := byName.Builtin == model.Bind || byName.Builtin == model.CallWith || byName.Builtin == model.ApplyWith
	if byName.Builtin != 0 && (receiver.depth > 1 || receiver.isResult() || onFunction) {
		return m.runBuiltin(byName, c)
	}
	return m.callExternal(method, c)
}

func (m *machine) callExternal(e *external, outer *call) value {
	c := *outer
	c.name = e.lastName()
	if e.model.Handler != nil {
		if result := m.register(e.model.Handler, &c); result != nil {
			return result
		}
	}
	switch {
	case e.model.Sink != nil:
		return m.callSink(e, &c)
	case e.model.Builtin == model.Opaque:
		m.handOver(&c, nil)
		return m.extend(e, "()")
	case e.model.Builtin != 0:
		return m.runBuiltin(e.model, &c)
	}
	// As in Array.prototype.join.call(list).
	if byName := m.library.Methods[c.name]; byName.Builtin != 0 && c.this != nil && !isExternal(c.this) && e.isResult() {
		return m.runBuiltin(byName, &c)
	}
	return m.callUnknown(m.extend(e, "()"), &c)
}
