package interp

import (
	"strings"

	"github.com/mcp-shellguard/shellguard/internal/audit/domain"
	"github.com/mcp-shellguard/shellguard/internal/audit/model"
	"github.com/mcp-shellguard/shellguard/internal/audit/sink"
)

// maxExternalDepth caps a path, which a fluent chain could extend for ever.
const maxExternalDepth = 8

// global gives the value at a dotted path. A package's name may hold dots after a slash.
func (m *machine) global(path string) *domain.External {
	if e := m.externals[path]; e != nil {
		return e
	}
	e := &domain.External{Path: path}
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
func (m *machine) extend(parent *domain.External, suffix string) *domain.External {
	if made, ok := strings.CutSuffix(suffix, "()"); ok && made != "" {
		return m.extend(m.extend(parent, made), "()")
	}
	if e := parent.Members[suffix]; e != nil {
		return e
	}
	path := parent.Path + suffix
	var e *domain.External
	switch alias, isAlias := m.library.Aliases[path]; {
	case isAlias:
		e = m.global(alias)
	case parent.Path == "" && suffix != "()":
		e = m.global(strings.TrimPrefix(suffix, "."))
	case suffix == "."+m.library.DefaultExport || parent.Depth >= maxExternalDepth:
		e = parent
	case suffix == ".prototype" && !parent.IsResult():
		e = m.extend(parent, "()")
	default:
		e = &domain.External{Path: path, Depth: parent.Depth + 1}
		m.describe(e, parent.Below)
	}
	if parent.Members == nil {
		parent.Members = map[string]*domain.External{}
	}
	parent.Members[suffix] = e
	return e
}

func (m *machine) describe(e *domain.External, inherited model.Model) {
	input, ok := m.library.Ambient[e.Path]
	if ok {
		e.Ambient = &input
	}
	if e.Below, ok = m.library.Functions[e.Path+".*"]; !ok {
		e.Below = inherited
	}
	if e.Model, e.Exact = m.library.Functions[e.Path]; !e.Exact {
		e.Model = inherited
	}
}

func (m *machine) member(e *domain.External, name string) *domain.External {
	// Most reads repeat an earlier one, and needn't spell out its suffix.
	if e.ByName[name] == nil {
		if e.ByName == nil {
			e.ByName = map[string]*domain.External{}
		}
		e.ByName[name] = m.extend(e, "."+name)
	}
	return e.ByName[name]
}

func (m *machine) callExternalMethod(receiver *domain.External, byName model.Model, c *domain.Call) domain.Value {
	method := m.member(receiver, c.Name)
	if method.Exact || method.Model.Builtin == model.BuildSchema || method.Model.Sink != nil {
		return m.callExternal(method, c)
	}
	if byName.Handler != nil {
		if result := m.register(byName.Handler, c); result != nil {
			return result
		}
	}
	// A package's own function is not the built-in method of that name; one of a value that it gave is.
	onFunction := byName.Builtin == model.Bind || byName.Builtin == model.CallWith || byName.Builtin == model.ApplyWith
	if byName.Builtin != 0 && (receiver.Depth > 1 || receiver.IsResult() || onFunction) {
		return m.runBuiltin(byName, c)
	}
	return m.callExternal(method, c)
}

func (m *machine) callExternal(e *domain.External, outer *domain.Call) domain.Value {
	c := *outer
	c.Name = e.LastName()
	if e.Model.Handler != nil {
		if result := m.register(e.Model.Handler, &c); result != nil {
			return result
		}
	}
	switch {
	case e.Model.Sink != nil:
		return m.observer.Run(e, &c)
	case e.Model.Builtin == model.Opaque:
		m.handOver(&c, nil)
		return m.extend(e, "()")
	case e.Model.Builtin != 0:
		return m.runBuiltin(e.Model, &c)
	}
	// As in Array.prototype.join.call(list).
	if byName := m.library.Methods[c.Name]; byName.Builtin != 0 && c.This != nil && !domain.IsExternal(c.This) && e.IsResult() {
		return m.runBuiltin(byName, &c)
	}
	return m.callUnknown(m.extend(e, "()"), &c)
}

func (m *machine) observe(run *sink.Call) {
	if run.Again || run.HasInput || !run.Sink.RunsCode() {
		m.sinks++
	}
	if run.Again || run.HasInput {
		m.inputSinks++
	}
	if run.HasInput {
		m.patience = 0
	}
	if m.Stack.Function != nil && !run.Again {
		m.Stack.Function.Summary.OwnSink = true
	}
	m.program.Observe(run)
}
