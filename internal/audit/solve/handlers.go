package solve

import (
	"fmt"
	"slices"

	"github.com/mcp-shellguard/shellguard/internal/audit/domain"
	"github.com/mcp-shellguard/shellguard/internal/audit/framework"
	"github.com/mcp-shellguard/shellguard/internal/audit/interp"
	"github.com/mcp-shellguard/shellguard/internal/audit/ir"
)

// registry is the handlers that were found.
type registry struct {
	handlers int
	// registered counts closures: by themselves, by their code and use, and as reports count handlers.
	registered map[handlerKey]int
	counted    map[handlerKey]bool
}

// maxUnnamed caps the handlers without a name that differ only in the data that they close over.
const maxUnnamed = 16

type handlerKey struct {
	name     string
	function any
	use      uint64
}

func newRegistry() registry {
	return registry{registered: map[handlerKey]int{}, counted: map[handlerKey]bool{}}
}

func (s *solver) AddHandler(h *domain.Handler) bool {
	f := domain.ClosureOf(h.Function)
	f.Summary.IsHandler = true
	if s.registered[handlerKey{name: h.Name, function: f}] > 0 {
		return false
	}
	if s.handlers >= s.program.Budgets.Handlers {
		s.Exceeded(h.Site, fmt.Sprintf("the package has more than %d handlers", s.program.Budgets.Handlers))
		return false
	}
	// The same code under the same name, around the same functions, is the same handler made again.
	like := handlerKey{h.Name, f.Code, h.Use}
	room := 1
	if s.machine.Request != nil || s.running != nil && s.IsTest(s.running.Site.Module) {
		like.use, room = 0, 2
	} else if h.Name == framework.AnyTool {
		room = maxUnnamed
	}
	if s.registered[like]++; s.registered[like] > room {
		return false
	}
	s.registered[handlerKey{name: h.Name, function: f}]++
	s.handlers++
	s.Schedule(s.machine.HandlerRoot(h))
	takesInput := len(f.Code.Params) > 0 || f.Code.Rest != nil || f.Code.Arguments != nil || h.Name != framework.AnyTool
	if s.own[h.Site.Module] && takesInput && h.Model != s.program.Library.Dispatcher {
		s.counted[handlerKey{name: h.Name, function: f.Code}] = true
	}
	return true
}

// countDispatcher is told of each run of a handler. Clients and proxies name the method that calls a tool too,
// but only a server goes on to read the arguments.
func (s *solver) countDispatcher(root *interp.Root) {
	if h := root.Handler; h.Model == s.program.Library.Dispatcher && root.Request.Sources[""] != nil {
		s.counted[handlerKey{name: h.Name, function: root.Function.Code}] = true
	}
}

func (s *solver) presumeTools() bool {
	before := s.handlers
	s.frameworks.PresumeTools(func(module *ir.Module) bool { return s.own[module] })
	return s.handlers > before
}

// presumeHandlers runs the functions that their own code gives away as handlers: those that call a tool
// by hand, and those that take a request which no input has reached.
func (s *solver) presumeHandlers() {
	for _, summary := range slices.Clone(s.functions) {
		f := summary.Sample
		if row := f.Code.Presumed; row != nil && s.own[f.Code.Module] && (row == s.program.Library.Dispatcher || !summary.SawInput) {
			s.frameworks.AddHandler(&domain.Handler{Model: row, Name: framework.AnyTool, Function: f, Site: ir.Site{Module: f.Code.Module}})
		}
	}
	s.discover()
}
