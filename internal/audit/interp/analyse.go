// Package interp is an abstract interpreter for the IR.
package interp

import (
	"fmt"
	"hash/maphash"
	"math"

	"github.com/mcp-shellguard/shellguard/internal/audit/domain"
	"github.com/mcp-shellguard/shellguard/internal/audit/ir"
	"github.com/mcp-shellguard/shellguard/internal/audit/model"
	"github.com/mcp-shellguard/shellguard/internal/audit/sink"
)

// Program is the modules of one package.
type Program struct {
	Library *model.Library
	Modules []*ir.Module
	// Resolve gives the module that an import names, which may lie outside Modules,
	// or else the path of an external package, or else nothing.
	Resolve func(from *ir.Module, specifier string) (*ir.Module, string)
	// Observe is told of each run of a sink.
	Observe func(*sink.Call)
	// Cancelled is asked between roots.
	Cancelled func() bool
}

// Result is what an analysis has to say beyond the calls that it observed.
type Result struct {
	Handlers int
	// ReachesFurther is set where modules that weren't given may matter: the program serves input,
	// or exports a sink itself, which others then call without naming it.
	ReachesFurther bool
	// Limits lists where the analysis stopped short.
	Limits []Limit
}

// Limit is a place that was not analysed in full.
type Limit struct {
	Site    ir.Site
	Message string
}

var (
	outOfSteps      = fmt.Sprintf("the analysis used up its budget of %d steps", MaxSteps)
	tooDeep         = fmt.Sprintf("input passes through more than %d nested calls", MaxCallDepth)
	tooManyHandlers = fmt.Sprintf("the package has more than %d handlers", maxHandlers)
	tooManyImports  = fmt.Sprintf("imports are nested more than %d deep", MaxImportDepth)
)

// settingUp is the rootStart of a module's body. All its objects outlive it, so all count as old.
const settingUp = math.MaxInt32

type machine struct {
	domain.Heap
	context
	observer *sink.Observer
	program  *Program
	library  *model.Library
	own      map[*ir.Module]bool
	result   Result

	// nesting and importDepth count recursion that has no activation.
	nesting, importDepth int
	// sinks and registrations count what makes a run useful.
	sinks, inputSinks, registrations int
	// inList is set while a list is made a string.
	inList  bool
	symbols int
	seed    maphash.Seed

	modules map[*ir.Module]*domain.Object
	// output is what a process gives back, which is not input.
	output    *domain.External
	imports   map[importKey]importTarget
	listeners map[channel]domain.Value
	externals map[string]*domain.External
	summaries map[ir.Node]*domain.Summary
	labels    map[*ir.Label]int
	deadSeen  map[ir.Node]int
	patterns  map[string]*pattern
	mutated   map[string]bool
	methods   map[string][]*domain.Function
	// valueMethods holds those of named types that aren't structs, whose values don't show their type.
	valueMethods map[string][]domain.Alt
	agenda
	relevance
}

// context is what belongs to the running root: a module's body, a handler or a swept function.
type context struct {
	frame  *domain.Frame
	budget int
	// lastFind is the step at which it began, or last registered a handler.
	lastFind int
	// patience, if set, is the step at which a guess, or a call without input, stops following calls.
	patience int
	looping
}

// looping measures the running function's loops.
type looping struct {
	// loopDepth counts the open ones; turns is the product of the known lengths.
	loopDepth, turns int
	// loopStart and loopFinds are the steps and the finds when they last found something.
	loopStart, loopFinds int
}

// agenda is the work that is left.
type agenda struct {
	handlers    []*domain.Handler
	handlersRun int
	registered  map[handlerKey]bool
	counted     map[handlerKey]bool
	// timesRegistered is by code, where registered is by closure.
	timesRegistered map[handlerKey]int
	toolObjects     []toolObject
	// servesTools is set once the program has called an SDK to register one.
	servesTools     bool
	enforcesSchemas bool
	// entries and helpers are the functions to sweep; helpers can only be called from their own module.
	entries, helpers []*domain.Summary
	// functions lists all that have a closure; the first sorted of them have been queued.
	functions []*domain.Summary
	sorted    int
	// lastStore counts the handlers up to the last that left input or a process where others may find it.
	// Those that can reach a sink run once more.
	lastStore, pass int
	storedProcess   bool
}

func (m *machine) settingUp() bool { return m.RootStart == settingUp }

// Analyse runs the program.
func Analyse(program *Program) Result {
	m := &machine{
		program: program, library: program.Library, seed: maphash.MakeSeed(),
		own: map[*ir.Module]bool{}, modules: map[*ir.Module]*domain.Object{}, externals: map[string]*domain.External{},
		summaries: map[ir.Node]*domain.Summary{}, labels: map[*ir.Label]int{}, deadSeen: map[ir.Node]int{},
		patterns: map[string]*pattern{}, mutated: map[string]bool{}, methods: map[string][]*domain.Function{},
		valueMethods: map[string][]domain.Alt{}, listeners: map[channel]domain.Value{},
		imports: map[importKey]importTarget{}, relevance: newRelevance(program.Library),
		agenda: agenda{registered: map[handlerKey]bool{}, counted: map[handlerKey]bool{}, timesRegistered: map[handlerKey]int{}},
	}
	m.output = &domain.External{Path: "process()", Depth: maxExternalDepth, Model: model.Model{Builtin: model.Opaque}}
	m.observer = &sink.Observer{Heap: &m.Heap, Evaluator: m, Observe: m.observe, Output: m.output}
	for _, module := range program.Modules {
		m.own[module] = true
		for _, name := range module.Mutated {
			m.mutated[name] = true
		}
	}
	m.indexProgram()
	for _, module := range program.Modules {
		if m.modules[module] == nil && !program.Cancelled() {
			m.runModule(module)
		}
	}
	for !program.Cancelled() && (m.runNextHandler() || m.sweepEntry() || m.presumeTools() || m.sweepHelper()) {
		continue
	}
	m.runPresumed()
	m.pass++
	for _, h := range m.handlers[:m.lastStore] {
		if (h.ReachesSink || m.storedProcess) && !program.Cancelled() {
			m.runHandler(h)
		}
	}
	m.sweepAgain()
	m.result.Handlers = len(m.counted)
	m.result.ReachesFurther = m.result.ReachesFurther || m.servesTools || len(m.handlers) > 0
	return m.result
}

// root runs code that may or may not be run, at any time after the modules have loaded.
func (m *machine) root(at ir.Site, r *domain.Request, body func()) {
	m.Open()
	m.Path, m.context = domain.Path{RootStart: m.Clock, Request: r}, context{budget: m.Steps + MaxSteps, lastFind: m.Steps}
	m.Stack = &domain.Activation{Module: at.Module, Start: at.Pos}
	processes := m.observer.Processes
	body()
	m.Dead = false
	for _, w := range m.Trail {
		if r != nil && w.Cell.Born < m.RootStart && (domain.Some(w.Cell.Value, domain.Tainted) || m.observer.Processes > processes) {
			m.lastStore, m.storedProcess = m.handlersRun, m.storedProcess || m.observer.Processes > processes
		}
	}
	m.Next(nil)
	m.Close(nil)
	m.checkBudget(at)
}

func (m *machine) checkBudget(at ir.Site) {
	if m.exhausted() {
		m.complain(at, outOfSteps)
	}
}

// complain notes a limit, once for each module and message.
func (m *machine) complain(at ir.Site, message string) {
	for _, l := range m.result.Limits {
		if l.Site.Module == at.Module && l.Message == message {
			return
		}
	}
	m.result.Limits = append(m.result.Limits, Limit{at, message})
}
