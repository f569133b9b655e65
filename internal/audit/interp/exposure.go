package interp

import (
	"github.com/mcp-shellguard/shellguard/internal/audit/domain"
	"github.com/mcp-shellguard/shellguard/internal/audit/ir"
)

// Code that isn't read may call any function that it can get hold of: through a module's exports, or
// through what it was handed. Those that the program isn't seen to call are probed.

// exposed is a value in the hands of such code.
type exposed struct {
	value domain.Value
	// why completes a sentence about a function within it.
	why string
	// depth, if set, caps the levels of objects that are looked into. Classes are then left out.
	depth int
	// direct is set where it was handed over to be called, so that the program's own calls of it settle nothing.
	direct bool
}

type exposure struct {
	pending []exposed
	seen    map[[2]any]bool
	// unresolved lists the names of methods that were called with input on a receiver that isn't known.
	unresolved []string
}

func newExposure() exposure { return exposure{seen: map[[2]any]bool{}} }

func (x *exposure) isNew(what, how any) bool {
	known := x.seen[[2]any{what, how}]
	x.seen[[2]any{what, how}] = true
	return !known
}

func (m *Machine) expose(v domain.Value, how exposed) {
	for _, a := range domain.Alts(v) {
		e, isExternal := a.Value.(*domain.External)
		hasCode := domain.ContentsOf(a.Value)&domain.HoldsCode != 0 || domain.ActiveClassOf(a.Value) != nil || isExternal && e.State.Folded != nil
		if how.value = a.Value; hasCode && !m.InDeadCode && m.suspicion == nil && m.isNew(m.kindOfExposed(a.Value), how.direct) {
			m.pending = append(m.pending, how)
		}
	}
}

// kindOfExposed gives what stands for the like of v, of which a request may make any number.
func (m *Machine) kindOfExposed(v domain.Value) any {
	if f := domain.ClosureOf(v); f != nil && !f.Scope.IsStatic() {
		return f.Summary
	} else if f != nil {
		return f
	}
	if class := domain.ActiveClassOf(v); class != nil && m.Request != nil {
		return class
	}
	return v
}

func (m *Machine) exposeResultOf(f *domain.Function) {
	if domain.Some(f.Summary.LastResult, offersCode) && m.isNew(f.Summary, "result") {
		m.expose(f.Summary.LastResult, exposed{why: "is returned by a call that was past a limit", depth: 1, direct: true})
	}
}

// ExposeExports notes that code which isn't read may import a module.
func (m *Machine) ExposeExports(module *ir.Module) {
	if record := m.modules[module]; record != nil {
		m.pending = append(m.pending, exposed{value: record.OwnValue(ir.ExportsKey), why: "is exported, and never seen called"})
	}
}

// Probe is a root for a function that code which isn't read may call.
type Probe struct {
	*Root
	direct bool
}

// IsNeeded reports whether the program's own calls, as far as they are known, leave the function's arguments open.
func (p Probe) IsNeeded() bool {
	s := p.Function.Summary
	return !s.Registers && !s.SawInput && (p.direct || !s.Called)
}

// Probes gives a probe for each function that has been exposed since the last call.
func (m *Machine) Probes() (probes []Probe) {
	for _, name := range m.unresolved {
		for _, method := range m.methods[name] {
			m.expose(method, exposed{why: "has the name of a method that is called on an object that isn't known", direct: true})
		}
	}
	pending := m.pending
	m.pending = nil
	for _, how := range pending {
		m.eachFunctionIn(how, func(f *domain.Function, direct bool) {
			if p := (Probe{m.probeRoot(f, how.why), direct}); p.IsNeeded() && m.isNew(f.Code, direct) {
				probes = append(probes, p)
			}
		})
	}
	return probes
}

// eachFunctionIn visits the functions that can be reached from an exposed value.
func (m *Machine) eachFunctionIn(how exposed, visit func(f *domain.Function, direct bool)) {
	level := []domain.Value{how.value}
	for depth := 0; len(level) > 0 && (how.depth == 0 || depth <= how.depth); depth++ {
		var next []domain.Value
		var add func(v domain.Value)
		add = func(v domain.Value) {
			switch v := domain.UnbindAll(v).(type) {
			case *domain.Union:
				for _, a := range v.Alts {
					add(a.Value)
				}
			case *domain.Sequence:
				if domain.ContentsOf(v) != 0 && domain.ContentsOf(v) != domain.HoldsInput {
					domain.EachElement(v.Parts, add)
				}
			case *domain.Getter:
				if m.isNew(v, nil) {
					add(m.variableOf(v))
				}
			case *domain.External:
				if v.State.Folded != nil && m.isNew(v.State, how.direct) {
					next = append(next, v.State.Folded...)
				}
			case *domain.Function:
				// A module's private functions are among its exports, in a language that hides none.
				if v.Code != nil && (depth != 1 || how.depth != 0 || !v.Code.Local || v.Code.Exported || v.Home != nil) {
					v.EachWrapped(func(f *domain.Function) { visit(f, f == v && how.direct && depth <= 1) })
				}
				if how.depth == 0 && v.Prototype != nil {
					add(v.Prototype)
				}
				if how.depth == 0 && v.Properties != nil {
					add(v.Properties)
				}
			case *domain.Object:
				if (v.Class == nil || how.depth == 0) && m.isNew(v, [2]any{how.depth, how.direct && depth == 0}) {
					v.EachContent(func(inner domain.Value) { next = append(next, inner) })
				}
			}
		}
		for _, v := range level {
			add(v)
		}
		level = next
	}
}

// ExposeCallback notes that code which isn't read was given a function to call.
func (m *Machine) ExposeCallback(f domain.Value, why string) {
	m.expose(f, exposed{why: why, direct: true})
}
