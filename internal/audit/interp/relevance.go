package interp

import (
	"math"
	"strings"

	"github.com/mcp-shellguard/shellguard/internal/audit/domain"
	"github.com/mcp-shellguard/shellguard/internal/audit/ir"
	"github.com/mcp-shellguard/shellguard/internal/audit/model"
)

// Most of a program has nothing to do with sinks or handlers. An index of who mentions what tells
// which functions are worth sweeping. It goes by names, so it errs towards too many.

// heat is how near a function is to something of interest.
type heat uint8

const (
	cold heat = iota
	// nearSink is worth a sweep, but its callers aren't: it runs code, which is reported whatever it is
	// given, or it may give constants to a function that is usesSink.
	nearSink
	// usesSink may start a process. The two levels below it are for helpers that pass their arguments on.
	usesSink = nearSink + 3
	// registers mentions a registration, or something else that is, however far away.
	registers heat = math.MaxUint8
)

// outline is a function's place in the index.
type outline struct {
	code   *ir.Func
	parent *outline
	// holders are the variables and the names of the properties that it is stored in.
	holders []any
	heat    heat
}

// mention is a function that uses a variable or a name; key is the property that it reads from the variable.
type mention struct {
	by  *outline
	key string
}

type relevance struct {
	outlines   map[*ir.Func]*outline
	byVariable map[*ir.Var][]mention
	byName     map[string][]mention
	exportedAs map[*ir.Var][]string
	// warmed holds the heat that each variable and name has passed on.
	warmed map[any]heat
	// sinkPaths holds the path of each sink, and each beginning of one.
	sinkPaths map[string]bool
	// handlerNames holds the last name of each function that registers a handler.
	handlerNames map[string]bool
	// mayServe is set where something looks like a registration. Without one, only shapes can be found.
	mayServe bool
	// warming lists the functions that have just turned warm, for the sweep.
	warming []*outline
}

func newRelevance(library *model.Library) relevance {
	r := relevance{
		outlines: map[*ir.Func]*outline{}, byVariable: map[*ir.Var][]mention{}, byName: map[string][]mention{},
		exportedAs: map[*ir.Var][]string{}, warmed: map[any]heat{}, sinkPaths: sinkPathsOf(library), handlerNames: map[string]bool{},
	}
	for path, row := range library.Functions {
		if row.Handler != nil {
			r.handlerNames[path[strings.LastIndexByte(path, '.')+1:]] = true
		}
	}
	return r
}

func sinkPathsOf(library *model.Library) map[string]bool {
	paths := map[string]bool{"": true}
	for path, row := range library.Functions {
		for row.Sink != nil && !paths[path] {
			paths[path] = true
			path = path[:max(strings.LastIndexAny(path, ".("), 0)]
		}
	}
	for path, alias := range library.Aliases {
		for paths[alias] && !paths[path] {
			paths[path] = true
			path = path[:max(strings.LastIndexAny(path, ".("), 0)]
		}
	}
	return paths
}

// warm raises a function's heat, and passes it on to those around it and those that mention it.
func (m *machine) warm(o *outline, h heat) {
	type task struct {
		outline *outline
		heat    heat
	}
	for queue := []task{{o, h}}; len(queue) > 0; queue = queue[1:] {
		o, h := queue[0].outline, queue[0].heat
		if o == nil || o.parent == nil || o.heat >= h {
			continue
		}
		if o.heat == cold {
			m.warming = append(m.warming, o)
		}
		o.heat = h
		queue = append(queue, task{o.parent, h})
		// What a helper is given decides whether its sink is dynamic, and a getter is its value.
		switch _, isGetter := o.code.Body.(*ir.Var); {
		case h == registers || isGetter:
		case o.code.Local && len(o.code.Params) > 0:
			h--
		default:
			h = min(h-1, nearSink)
		}
		m.eachMention(o.holders, h, func(by mention) { queue = append(queue, task{by.by, h}) })
	}
}

func (m *machine) warmHolders(holders []any, h heat) {
	m.eachMention(holders, h, func(by mention) { m.warm(by.by, h) })
}

// eachMention visits the mentions of variables and names that haven't passed on this much heat yet.
func (m *machine) eachMention(holders []any, h heat, visit func(mention)) {
	for _, holder := range holders {
		if m.warmed[holder] >= h {
			continue
		}
		m.warmed[holder] = h
		variable, isVariable := holder.(*ir.Var)
		list := m.byVariable[variable]
		if !isVariable {
			list = m.byName[holder.(string)]
		}
		for _, by := range list {
			visit(by)
		}
		for _, name := range m.exportedAs[variable] {
			m.eachMention([]any{name}, h, visit)
		}
	}
}

// noteStored is told of each value that is stored in a shared variable or under a name.
// Whoever mentions the holder of a sink may call it.
func (m *machine) noteStored(variable *ir.Var, name string, v domain.Value) {
	if u, ok := v.(*domain.Union); ok {
		for _, a := range u.Alts {
			m.noteStored(variable, name, a.Value)
		}
	}
	e, ok := domain.UnbindAll(v).(*domain.External)
	if !ok || m.heatFor(e, "") == cold {
		return
	}
	if variable == nil {
		m.result.ReachesFurther = m.result.ReachesFurther || e.Model.Sink != nil && m.settingUp()
		m.warmHolders([]any{name}, m.heatFor(e, ""))
		return
	}
	if key := [2]any{variable, e}; m.warmed[key] == cold {
		m.warmed[key] = usesSink
		for _, by := range m.byVariable[variable] {
			m.warm(by.by, m.heatFor(e, by.key))
		}
		for _, name := range m.exportedAs[variable] {
			if e.Model.Sink != nil || m.library.Initializer == "" {
				m.noteStored(nil, name, e)
			}
		}
	}
}

func (m *machine) heatOf(code *ir.Func) heat {
	if o := m.outlines[code]; o != nil {
		return o.heat
	}
	// Another package's function isn't indexed.
	return usesSink
}
