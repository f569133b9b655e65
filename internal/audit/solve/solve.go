// Package solve decides what the interpreter runs, and when it is done.
//
// It runs the modules' bodies and collects the handlers that they register, runs each handler on input, and sweeps
// the functions that nothing called for more handlers and for sinks. Then it runs again whatever read shared state
// that has grown, and lastly challenges the calls that are still clear.
package solve

import (
	"slices"

	"github.com/mcp-shellguard/shellguard/internal/audit/builtin"
	"github.com/mcp-shellguard/shellguard/internal/audit/framework"
	"github.com/mcp-shellguard/shellguard/internal/audit/interp"
	"github.com/mcp-shellguard/shellguard/internal/audit/ir"
	"github.com/mcp-shellguard/shellguard/internal/audit/model"
	"github.com/mcp-shellguard/shellguard/internal/audit/process"
	"github.com/mcp-shellguard/shellguard/internal/audit/schema"
	"github.com/mcp-shellguard/shellguard/internal/audit/sink"
	"github.com/mcp-shellguard/shellguard/internal/audit/store"
)

// Program is the modules of one package.
type Program struct {
	Library *model.Library
	Modules []*ir.Module
	Budgets interp.Budgets
	// Resolve gives the module that an import names, which may lie outside Modules,
	// or else the path of an external package, or else nothing.
	Resolve func(from *ir.Module, specifier string) (*ir.Module, string)
	// IsTest reports whether a module is test code.
	IsTest func(*ir.Module) bool
	// Observe is told of each run of a sink, and reports whether the call is still clear.
	Observe func(*sink.Call) (stillClear bool)
	// Unsettles reports whether a run would leave a call that is clear otherwise, without noting it.
	Unsettles func(*sink.Call) bool
	// Undecide is told why a call isn't clear, where no run shows it.
	Undecide func(call ir.Site, reason string)
	// Cancelled is asked between roots.
	Cancelled func() bool
}

// Result is what an analysis has to say beyond the calls that it observed.
type Result struct {
	Handlers int
	// ReachesFurther is set where modules that weren't given may matter: the program serves input,
	// or exports a sink itself, which others then call without naming it.
	ReachesFurther bool
	// Exceeded lists where the analysis stopped short. No call is then clear unless its command is written out in it.
	Exceeded []Limit
}

// Limit is a place that was not analysed in full.
type Limit struct {
	Site    ir.Site
	Message string
}

type solver struct {
	program    *Program
	machine    *interp.Machine
	frameworks *framework.Machine
	own        map[*ir.Module]bool
	tests      map[*ir.Module]bool
	result     Result
	index
	registry
	sweeper
	worklist
	challenger
}

// Analyse runs the program.
func Analyse(program *Program) Result { return analyse(program, false) }

// analyse runs the program, of which unserved says that it is known to have no handler.
func analyse(program *Program, unserved bool) Result {
	s := &solver{
		program: program, own: map[*ir.Module]bool{}, tests: map[*ir.Module]bool{},
		index: newIndex(program.Library), registry: newRegistry(), worklist: newWorklist(), challenger: newChallenger(),
	}
	s.machine = interp.New(program.Library, program.Budgets, s)
	s.frameworks = framework.New(s.machine)
	stores := store.New(s.machine)
	s.machine.Models = interp.Models{Builtins: builtin.New(s.machine, stores), Schemas: schema.New(s.machine), Frameworks: s.frameworks, Sinks: process.New(s.machine, stores)}
	for _, module := range program.Modules {
		s.own[module] = true
		s.machine.Declare(module)
	}
	s.indexProgram()
	s.frameworks.DoubtsStdin = unserved || !s.mayServe
	for _, module := range program.Modules {
		if !program.Cancelled() {
			s.machine.Load(module)
		}
	}
	s.discover()
	s.presumeHandlers()
	s.sweepAgain()
	s.settle()
	s.challenge()
	if s.frameworks.TrustedStdin && s.handlers == 0 && len(s.open) > 0 {
		return analyse(program, true)
	}
	s.result.Handlers = len(s.counted)
	s.result.ReachesFurther = s.result.ReachesFurther || s.frameworks.ServesTools() || s.handlers > 0
	return s.result
}

// discover runs each handler, and sweeps the functions that nothing called for more.
func (s *solver) discover() {
	for !s.program.Cancelled() && (s.runNext(interp.HandlerRoot) || s.sweepEntry() || s.presumeTools() || s.sweepHelper()) {
		continue
	}
}

func (s *solver) Resolve(from *ir.Module, specifier string) (*ir.Module, string) {
	return s.program.Resolve(from, specifier)
}

func (s *solver) IsTest(module *ir.Module) bool {
	test, known := s.tests[module]
	if !known {
		test = module != nil && s.program.IsTest(module)
		s.tests[module] = test
	}
	return test
}

// Exceeded notes a limit, once for each module and message.
func (s *solver) Exceeded(at ir.Site, message string) {
	if !slices.ContainsFunc(s.result.Exceeded, func(l Limit) bool { return l.Site.Module == at.Module && l.Message == message }) {
		s.result.Exceeded = append(s.result.Exceeded, Limit{at, message})
	}
}

// isPeripheral reports whether code is a test, or a dependency that a bundler copied in. Neither is the server,
// so only input that is known to exist counts there.
func (s *solver) isPeripheral(at ir.Site) bool {
	return s.IsTest(at.Module) || at.Module != nil && at.Module.InDependency != nil && at.Module.InDependency(at.Pos)
}
