// Package interp is an abstract interpreter for the IR. It knows no language: what differs between them,
// and all that it knows of libraries, comes from a model.Library.
//
// It runs one root at a time, top-down, since whether run(file, args, options) is dangerous depends on each
// caller's values. Where it doesn't follow the program exactly, it gives more input than the truth, never less.
package interp

import (
	"hash/maphash"
	"math"

	"github.com/mcp-shellguard/shellguard/internal/audit/domain"
	"github.com/mcp-shellguard/shellguard/internal/audit/ir"
	"github.com/mcp-shellguard/shellguard/internal/audit/model"
	"github.com/mcp-shellguard/shellguard/internal/audit/sink"
	"github.com/mcp-shellguard/shellguard/internal/audit/symbols"
)

// Solver is what the machine tells its findings to, and asks how much a function matters.
type Solver interface {
	// Resolve gives the module that an import names, or else the path of an external package, or else nothing.
	Resolve(from *ir.Module, specifier string) (*ir.Module, string)
	Relevance(*ir.Func) Relevance
	// LeadsToSink reports whether a function mentions a sink, or something that does.
	LeadsToSink(*ir.Func) bool
	// Nearness is UsesSink where it mentions a sink itself, and one less for each call between, down to 1.
	Nearness(*ir.Func) Relevance
	// Mentions reports whether any function reads a property of this name.
	Mentions(name string) bool
	// MayServe reports whether anything in the program looks like a registration.
	MayServe() bool
	IsTest(*ir.Module) bool
	// InDependency reports whether a bundler copied a function from a dependency.
	InDependency(*ir.Func) bool
	// TakesArguments reports whether a scope is that of a function with parameters, other than a bundled module.
	TakesArguments(*ir.Scope) bool
	// SetsUp reports whether a scope is that of a bundled module, or of a function that registers handlers.
	SetsUp(*ir.Scope) bool
	// IsBehindOpenCall reports whether a function was running at a call that is clear so far.
	IsBehindOpenCall(*domain.Summary) bool
	// Captures reports whether a function, or one within it, mentions a variable.
	Captures(*ir.Func, *ir.Var) bool
	// IsFilled reports whether some function adds to the container that a variable, or a property of this name, holds.
	IsFilled(holder any) bool
	// IsFed reports whether some function calls a method of it for its effects, with arguments.
	IsFed(holder any) bool

	// NoteClosure is told of the first closure of each function.
	NoteClosure(*domain.Summary)
	// NoteStored is told of each external value that is stored in a shared variable or under a name.
	NoteStored(variable *ir.Var, name string, e *domain.External)
	// AddHandler reports whether the handler is new.
	AddHandler(*domain.Handler) bool
	// Schedule asks for a root to be run, or to be run again.
	Schedule(*Root)
	Observe(*sink.Call)
	// Exceeded is told where the analysis stopped short.
	Exceeded(at ir.Site, message string)
}

// Relevance is how near a function is to something of interest.
type Relevance uint8

// The levels of relevance.
const (
	Irrelevant Relevance = iota
	// NearSink is worth a sweep, but its callers aren't: it runs code, which is reported whatever it is
	// given, or it may give constants to a function that is UsesSink.
	NearSink
	// UsesSink may start a process. The two levels below it are for helpers that pass their arguments on.
	UsesSink = NearSink + 3
	// Registers mentions a registration, or something else that does, however far away.
	Registers Relevance = math.MaxUint8
)

// settingUp is the RootStart of a module's body. All its objects outlive it, so all count as old.
const settingUp = math.MaxInt32

// Machine runs one program.
type Machine struct {
	domain.Heap
	*symbols.Table
	Models
	context
	Library *model.Library
	budgets Budgets
	solver  Solver

	// Nesting and importDepth count recursion that has no activation.
	Nesting, importDepth int
	// sinks and registrations count what makes a run useful.
	sinks, inputSinks, registrations int
	// stateReads counts those of shared variables and properties that some function assigns.
	stateReads int
	// otherSteps counts those of the roots that are no tool's.
	otherSteps int
	// inList is set while a list is made a string.
	inList bool
	seed   maphash.Seed

	modules   map[*ir.Module]*domain.Object
	imports   map[importKey]importTarget
	summaries map[ir.Node]*domain.Summary
	deadSeen  map[ir.Node]int
	// mutated names the properties that are assigned after their object was set up, and setters those that have one.
	mutated, setters map[string]bool
	methods          map[string][]*domain.Function
	// valueMethods holds those of named types that aren't structs, whose values don't show their type.
	valueMethods map[string][]domain.Alt

	deferred  map[*domain.Deferred]*Root
	callbacks map[callbackKey]bool
	exposure
	vetting
}

// context is what belongs to the running root, or to a module's body.
type context struct {
	root  *Root
	frame *domain.Frame
	// lastStep is where its budget ends.
	lastStep int
	// lastCall, if set, is the step from which it follows no call.
	lastCall int
	// lastFind is the step at which it began, or last registered a handler.
	lastFind int
	// deadline, if set, is the step at which a guess, or a call without input, stops following calls.
	deadline int
	// detourEnd is the same for a call that leads to no sink. Callbacks that do are free of it.
	detourEnd int
	// speculative is set while the path's checks may not be those of the code that runs.
	speculative bool
	// suspicion is the origin of the doubts of a suspicious run.
	suspicion *domain.Request
	suspects  suspects
	// turnStart is the step at which turn began.
	turn domain.Turn
	// entry is the function that a large table was looked up for, which is as good as a tool.
	entry domain.Value
	// thrownByOthers is what other tools threw, which only code around them all can catch.
	thrownByOthers      domain.Value
	turnStart, restarts int
	labels              map[*ir.Label]int
	finalisers          []finaliser
	// Thrown is the input that was thrown and not yet caught. Fallible is set once a call that may fail was given some.
	Thrown    domain.Value
	Fallible  bool
	postponed []postponed
	tasks     []task
	looping
}

// New returns a machine that has run nothing yet.
func New(library *model.Library, budgets Budgets, solver Solver) *Machine {
	m := &Machine{
		Library: library, budgets: budgets, solver: solver, seed: maphash.MakeSeed(),
		modules: map[*ir.Module]*domain.Object{}, imports: map[importKey]importTarget{}, Table: symbols.NewTable(library),
		summaries: map[ir.Node]*domain.Summary{}, deadSeen: map[ir.Node]int{},
		mutated: map[string]bool{}, setters: map[string]bool{},
		methods: map[string][]*domain.Function{}, valueMethods: map[string][]domain.Alt{},
		deferred: map[*domain.Deferred]*Root{}, callbacks: map[callbackKey]bool{}, exposure: newExposure(), vetting: newVetting(),
	}
	return m
}

// SettingUp reports whether a module's body is running.
func (m *Machine) SettingUp() bool { return m.RootStart == settingUp }

// Serving reports whether a handler is running.
func (m *Machine) Serving() bool { return m.Request != nil && m.Request.Handler != nil }

// MayEncloseTools reports whether a tool's handler may run within the running code, as it does within a route's.
func (m *Machine) MayEncloseTools() bool {
	return m.SettingUp() || m.Serving() && !m.root.servesTools()
}

// Observe tells the solver of a run of a sink.
func (m *Machine) Observe(run *sink.Call) {
	hasInput := run.Again || run.HasInput
	if !run.Literal && (hasInput || !run.Sink.RunsCode()) {
		m.sinks++
	}
	if hasInput && !run.Unreached {
		m.inputSinks++
		m.deadline, m.Fallible = 0, true
	}
	if run.Unreached && !run.Literal && m.Run != nil {
		// Input may pass the check that a constant failed.
		m.Run.Latent = true
	}
	if m.Stack.Function != nil && !run.Again {
		m.Stack.Function.Summary.OwnSink = true
	}
	if m.speculative {
		for hole, input := range run.Inputs {
			if input.Doubt == nil {
				input.Doubt = &domain.Doubt{Reason: "it may run later, or for a caller that wasn't followed, with the input that arrives", Limit: true}
				run.Inputs[hole] = input
			}
		}
	}
	m.solver.Observe(run)
}
