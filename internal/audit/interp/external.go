package interp

import (
	"strings"

	"github.com/mcp-shellguard/shellguard/internal/audit/domain"
	"github.com/mcp-shellguard/shellguard/internal/audit/ir"
	"github.com/mcp-shellguard/shellguard/internal/audit/model"
)

// maxExternalDepth caps a path, which a fluent chain could extend for ever.
const maxExternalDepth = 8

// Global gives the value at a dotted path. A package's name may hold dots after a slash.
func (m *Machine) Global(path string) *domain.External {
	if e := m.externals[path]; e != nil {
		return e
	}
	e := &domain.External{Symbol: &domain.Symbol{Path: path, Root: path}, State: &domain.Opaque{Package: true}}
	if alias, ok := m.Library.Aliases[path]; ok {
		e = m.Global(alias)
	} else if dot := strings.LastIndexByte(path, '.'); dot > strings.LastIndexByte(path, '/') && dot > 0 {
		e = m.Extend(m.Global(path[:dot]), path[dot:])
	} else if made, ok := strings.CutSuffix(path, "()"); ok {
		e = m.Extend(m.Global(made), "()")
	} else {
		m.describe(e, model.Model{})
	}
	m.externals[path] = e
	return e
}

// Extend gives what a suffix, ".name" or "()", leads to from parent.
func (m *Machine) Extend(parent *domain.External, suffix string) *domain.External {
	if parent.Symbol == domain.Anonymous {
		return parent
	}
	if made, ok := strings.CutSuffix(suffix, "()"); ok && made != "" {
		return m.Extend(m.Extend(parent, made), "()")
	}
	if e := parent.Members[suffix]; e != nil {
		return e
	}
	path := parent.Path + suffix
	var e *domain.External
	switch alias, isAlias := m.Library.Aliases[path]; {
	case isAlias:
		e = m.Global(alias)
	case parent.Path == "" && suffix != "()":
		e = m.Global(strings.TrimPrefix(suffix, "."))
	case suffix == "."+m.Library.DefaultExport || parent.Depth >= maxExternalDepth:
		e = parent
		if parent.IsInstance() {
			e = &domain.External{Symbol: parent.Symbol, State: &domain.Opaque{Package: true}}
		}
	case suffix == "."+ir.Prototype && !parent.IsResult():
		e = m.Extend(parent, "()")
	default:
		e = &domain.External{Symbol: &domain.Symbol{Path: path, Root: parent.Root, Depth: parent.Depth + 1}, State: parent.State}
		if parent.IsInstance() {
			e.State = &domain.Opaque{Package: true}
		}
		m.describe(e, parent.Below)
	}
	if parent.Members == nil {
		parent.Members = map[string]*domain.External{}
	}
	parent.Members[suffix] = e
	return e
}

func (m *Machine) describe(e *domain.External, inherited model.Model) {
	input, ok := m.Library.Ambient[e.Path]
	if ok {
		e.Ambient = &input
	}
	if e.Below, ok = m.Library.Functions[e.Path+".*"]; !ok {
		e.Below = inherited
	}
	if e.Model, e.Exact = m.Library.Functions[e.Path]; !e.Exact && e.Depth > 0 && !strings.HasSuffix(e.Path, "()") {
		e.Model, e.Exact = m.Library.Functions[e.Root+".."+e.LastName()]
	}
	if !e.Exact {
		e.Model = inherited
	}
}

// Member gives the symbol that a property of e stands for.
func (m *Machine) Member(e *domain.External, name string) *domain.External {
	if e.Symbol == domain.Anonymous {
		return e
	}
	// Most reads repeat an earlier one, and needn't spell out its suffix.
	if e.ByName[name] == nil {
		if e.ByName == nil {
			e.ByName = map[string]*domain.External{}
		}
		e.ByName[name] = m.Extend(e, "."+name)
	}
	return e.ByName[name]
}

func (m *Machine) callExternalMethod(receiver *domain.External, byName model.Model, c *domain.Call) domain.Value {
	method := m.Member(receiver, c.Name)
	if method.Exact || method.Model.Builtin == model.BuildSchema || method.Model.Sink != nil {
		return m.CallExternal(method, c)
	}
	if !receiver.IsInstance() {
		if m.Touch(&method.Stored); domain.Some(method.Stored.Value, isIdle) {
			return m.Call(m.withStored(method), c)
		}
	} else if fields := receiver.State.Fields; fields != nil && domain.Some(fields.OwnValue(c.Name), isIdle) {
		return m.Call(fields.OwnValue(c.Name), c)
	} else if receiver.Symbol == domain.Anonymous {
		return m.callMissingMethod(byName, c)
	} else {
		method = &domain.External{Symbol: method.Symbol, State: receiver.State}
	}
	if byName.Handler != nil {
		if result := m.Register(byName.Handler, c); result != nil {
			return result
		}
	}
	// A package's own function is not the built-in method of that name; one of a value that it gave is.
	onFunction := byName.Builtin == model.Bind || byName.Builtin == model.CallWith || byName.Builtin == model.ApplyWith
	if byName.Builtin != 0 && (receiver.Depth > 1 || receiver.IsResult() || onFunction) {
		return m.RunBuiltin(byName, c)
	}
	return m.CallExternal(method, c)
}

func (m *Machine) CallExternal(e *domain.External, outer *domain.Call) domain.Value {
	c := *outer
	if e.Symbol != domain.Anonymous {
		c.Name = e.LastName()
	}
	if e.Model.Handler != nil {
		if result := m.Register(e.Model.Handler, &c); result != nil {
			return result
		}
	}
	switch {
	case e.Model.Sink != nil:
		return m.RunSink(e, &c)
	case e.Model.Builtin == model.Opaque || e.Model.Builtin == model.TempName && c.Holds()&domain.HoldsInput == 0:
		m.HandOver(&c, nil)
		m.Fallible = m.Fallible || c.Holds()&domain.HoldsInput != 0
		return m.Extend(e, "()")
	case e.Model.Builtin != 0:
		return m.RunBuiltin(e.Model, &c)
	}
	// As in Array.prototype.join.call(list).
	if byName := m.Library.Methods[c.Name]; byName.Builtin != 0 && c.This != nil && !domain.IsExternal(c.This) && e.IsResult() && e.Symbol != domain.Anonymous {
		return m.RunBuiltin(byName, &c)
	}
	return m.CallUnknown(e, &c)
}

// isIdle reports whether v is a function that isn't running. One that has replaced a method, and calls it, means the original.
func isIdle(v domain.Value) bool {
	f := domain.ClosureOf(v)
	return domain.IsCode(v) && (f == nil || f.Summary.Active == 0)
}

// presetMember gives a property of a sink that was given options, if that is a sink too, which then has them.
func (m *Machine) presetMember(b *domain.Bound, name string) domain.Value {
	if e, ok := b.Callee.(*domain.External); ok && e.Model.Sink != nil && m.Member(e, name).Exact {
		return &domain.Bound{Callee: m.Member(e, name), Named: b.Named}
	}
	return nil
}
