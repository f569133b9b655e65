package solve

import (
	"slices"
	"strings"

	"github.com/mcp-shellguard/shellguard/internal/audit/domain"
	"github.com/mcp-shellguard/shellguard/internal/audit/interp"
	"github.com/mcp-shellguard/shellguard/internal/audit/ir"
	"github.com/mcp-shellguard/shellguard/internal/audit/model"
)

// Most of a program has nothing to do with sinks or handlers. An index of who mentions what tells
// which functions are worth sweeping. It goes by names, so it errs towards too many.

// outline is a function's place in the index.
type outline struct {
	code    *ir.Func
	summary *domain.Summary
	parent  *outline
	// holders are the variables and the names of the properties that it is stored in.
	holders   []any
	relevance interp.Relevance
	// leads is set where it mentions a sink, or something that does. It is 1 where that is more than two calls away.
	leads        interp.Relevance
	queued       bool
	inDependency bool
	// challenged is set once it is known whether its callers can unsettle a call that is clear, and matters if they can.
	// untried is set where that was presumed.
	challenged, matters, untried bool
}

// mention is a function that uses a variable or a name; key is the property that it reads from the variable.
type mention struct {
	by  *outline
	key string
	// isData is set where it only tests the value, spells it out or reads a part of it.
	isData bool
}

type index struct {
	outlines   map[*ir.Func]*outline
	byVariable map[*ir.Var][]mention
	byName     map[string][]mention
	exportedAs map[*ir.Var][]string
	// passed holds the relevance that each variable and name has passed on, and led whether it leads to a sink.
	passed, led map[any]interp.Relevance
	// sinkPaths holds the path of each sink, and each beginning of one.
	sinkPaths map[string]bool
	// handlerNames holds the last name of each function that registers a handler.
	handlerNames map[string]bool
	// filled holds the variables and the names of the containers that some function adds to, and fed those of the objects that it hands something.
	filled, fed map[any]bool
	// assigners holds the functions that assign to each shared variable, and to each name of a property.
	assigners map[any][]mention
	// users caches the functions that mention a variable, and those around them.
	users   map[*ir.Var]map[*ir.Func]bool
	byScope map[*ir.Scope]*outline
	// mayServe is set where something looks like a registration. Without one, only shapes can be found.
	mayServe bool
	// raised lists the functions that have just turned relevant, for the sweep.
	raised []*outline
}

func newIndex(library *model.Library) index {
	r := index{
		outlines: map[*ir.Func]*outline{}, byVariable: map[*ir.Var][]mention{}, byName: map[string][]mention{},
		exportedAs: map[*ir.Var][]string{}, passed: map[any]interp.Relevance{}, led: map[any]interp.Relevance{},
		sinkPaths: sinkPathsOf(library), handlerNames: map[string]bool{}, filled: map[any]bool{}, fed: map[any]bool{}, assigners: map[any][]mention{}, byScope: map[*ir.Scope]*outline{},
		users: map[*ir.Var]map[*ir.Func]bool{},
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

type task struct {
	outline *outline
	level   interp.Relevance
}

// raise lifts a function's relevance, and passes it on to those around it and those that mention it.
func (s *solver) raise(o *outline, level interp.Relevance) {
	if level != interp.Irrelevant && level != interp.Registers {
		s.lead(o)
	}
	for queue := []task{{o, level}}; len(queue) > 0; queue = queue[1:] {
		o, level := queue[0].outline, queue[0].level
		if o == nil || o.parent == nil || o.relevance >= level {
			continue
		}
		if o.relevance == interp.Irrelevant {
			s.raised = append(s.raised, o)
		}
		o.relevance = level
		queue = append(queue, task{o.parent, level})
		// What a helper is given decides whether its sink is dynamic, and a getter is its value.
		switch _, isGetter := o.code.Body.(*ir.Var); {
		case level == interp.Registers || isGetter:
		case o.code.Local && len(o.code.Params) > 0:
			level--
		default:
			level = min(level-1, interp.NearSink)
		}
		s.eachMention(o.holders, s.passed, level, func(by mention) { queue = append(queue, task{by.by, level}) })
	}
}

// lead marks a function as leading to a sink, and so all around it and, less nearly, all that mention it.
func (s *solver) lead(o *outline) {
	for queue := []task{{o, interp.UsesSink}}; len(queue) > 0; queue = queue[1:] {
		if o, level := queue[0].outline, queue[0].level; o != nil && o.parent != nil && o.leads < level {
			o.leads, queue = level, append(queue, task{o.parent, level})
			level = max(level-1, 1)
			// A test's stand-ins have the names of the server's functions, but the server never calls them.
			if !s.IsTest(o.code.Module) {
				s.eachMention(o.holders, s.led, level, func(by mention) {
					if !by.isData {
						queue = append(queue, task{by.by, level})
					}
				})
			}
		}
	}
}

func (s *solver) raiseHolders(holders []any, level interp.Relevance) {
	s.eachMention(holders, s.passed, level, func(by mention) { s.raise(by.by, level) })
}

// eachMention visits the mentions of the variables and names that haven't passed on this level yet.
func (s *solver) eachMention(holders []any, passed map[any]interp.Relevance, level interp.Relevance, visit func(mention)) {
	for _, holder := range holders {
		if passed[holder] >= level {
			continue
		}
		passed[holder] = level
		variable, isVariable := holder.(*ir.Var)
		list := s.byVariable[variable]
		if !isVariable {
			list = s.byName[holder.(string)]
		}
		for _, by := range list {
			visit(by)
		}
		for _, name := range s.exportedAs[variable] {
			s.eachMention([]any{name}, passed, level, visit)
		}
	}
}

// NoteStored makes whoever mentions the holder of a sink relevant, since it may call it.
func (s *solver) NoteStored(variable *ir.Var, name string, e *domain.External) {
	if s.relevanceOf(e, "") == interp.Irrelevant {
		return
	}
	if variable == nil {
		s.result.ReachesFurther = s.result.ReachesFurther || e.Model.Sink != nil && s.machine.SettingUp()
		s.raiseHolders([]any{name}, s.relevanceOf(e, ""))
		return
	}
	if key := [2]any{variable, e.Symbol}; s.passed[key] == interp.Irrelevant {
		s.passed[key] = interp.UsesSink
		for _, by := range s.byVariable[variable] {
			s.raise(by.by, s.relevanceOf(e, by.key))
		}
		for _, name := range s.exportedAs[variable] {
			if e.Model.Sink != nil || !s.program.Library.ExportsImports {
				s.NoteStored(nil, name, e)
			}
		}
	}
}

func (s *solver) Relevance(code *ir.Func) interp.Relevance {
	if o := s.outlines[code]; o != nil {
		return o.relevance
	}
	// Another package's function isn't indexed.
	return interp.UsesSink
}

func (s *solver) LeadsToSink(code *ir.Func) bool {
	o := s.outlines[code]
	return o == nil || o.leads > 0
}

func (s *solver) Nearness(code *ir.Func) interp.Relevance {
	if o := s.outlines[code]; o != nil {
		return o.leads
	}
	return interp.UsesSink
}

func (s *solver) TakesArguments(scope *ir.Scope) bool {
	o := s.byScope[scope]
	return o != nil && (len(o.code.Params) > 0 || o.code.Rest != nil) && !s.SetsUp(scope)
}

func (s *solver) SetsUp(scope *ir.Scope) bool {
	o := s.byScope[scope]
	return o != nil && o.summary != nil && (o.summary.Load != nil || o.summary.Registers)
}

func (s *solver) IsFilled(holder any) bool { return s.filled[holder] }

func (s *solver) Mentions(name string) bool { return len(s.byName[name]) > 0 }

func (s *solver) MayServe() bool { return s.mayServe }

func (s *solver) InDependency(code *ir.Func) bool {
	o := s.outlines[code]
	return o != nil && o.inDependency
}

func (s *solver) Captures(code *ir.Func, v *ir.Var) bool {
	if s.users[v] == nil {
		s.users[v] = map[*ir.Func]bool{}
		for _, m := range slices.Concat(s.byVariable[v], s.assigners[v]) {
			for o := m.by; o != nil && !s.users[v][o.code]; o = o.parent {
				s.users[v][o.code] = true
			}
		}
	}
	return s.users[v][code] || s.outlines[code] == nil
}

func (s *solver) IsFed(holder any) bool { return s.fed[holder] }
