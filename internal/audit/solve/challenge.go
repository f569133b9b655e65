package solve

import (
	"cmp"
	"slices"

	"github.com/mcp-shellguard/shellguard/internal/audit/command"
	"github.com/mcp-shellguard/shellguard/internal/audit/domain"
	"github.com/mcp-shellguard/shellguard/internal/audit/interp"
	"github.com/mcp-shellguard/shellguard/internal/audit/ir"
	"github.com/mcp-shellguard/shellguard/internal/audit/sink"
	"github.com/mcp-shellguard/shellguard/internal/audit/trace"
)

// A call is clear only once it has withstood all that the analysis left out: callers that weren't seen, calls that
// were skipped, and shared state that hadn't settled. That is costly, so it is done only as far as such a call needs.

type challenger struct {
	// open holds the calls that are clear so far, and whose command isn't written out in them, each with its function.
	open map[ir.Site]*ir.Func
	// behind holds those at which each function was running.
	behind map[*domain.Summary][]ir.Site
	// suspects holds the runs of those that a suspicious run unsettled, and byCallers those that their callers' arguments did.
	suspects, byCallers map[ir.Site]*sink.Call
	// trial, if set, is told of the runs of open calls in place of the program.
	trial func(*sink.Call)
	// proved holds the calls that stay clear whatever their own function is given.
	proved    map[ir.Site]bool
	mentioned map[any]interp.Relevance
	// spent counts the steps of the deferred calls and probes.
	spent int
	// thoroughUntil, once set, is the step up to which every deferred call and probe is worth running.
	thoroughUntil int
}

func newChallenger() challenger {
	return challenger{open: map[ir.Site]*ir.Func{}, mentioned: map[any]interp.Relevance{}, suspects: map[ir.Site]*sink.Call{}, byCallers: map[ir.Site]*sink.Call{}, proved: map[ir.Site]bool{}, behind: map[*domain.Summary][]ir.Site{}}
}

func (s *solver) isOpen(at ir.Site) bool {
	_, open := s.open[at]
	return open
}

func (s *solver) IsBehindOpenCall(f *domain.Summary) bool {
	return slices.ContainsFunc(s.behind[f], s.isOpen)
}

// try makes a suspicious run, and tells note of each run of an open call in it.
func (s *solver) try(run func(), note func(*sink.Call)) {
	s.trial, s.machine.Unfollowed = note, false
	run()
	s.trial = nil
}

func (s *solver) isSuspect(at ir.Site) bool { return s.isOpen(at) && s.suspects[at] != nil }

func (s *solver) challenge() {
	for _, module := range s.program.Modules {
		if !s.IsTest(module) {
			s.machine.ExposeExports(module)
		}
	}
	if s.prove(); len(s.open) > 0 && s.vet() {
		s.prove()
	}
	s.traceCallers()
	s.probe()
	if slices.ContainsFunc(s.waiting(), s.mayUnsettle) {
		s.giveUp(s.byCallers)
		s.giveUpUntried()
	}
	if s.suspectRoots(s.isOpen); len(s.suspects) > 0 && s.vet() {
		suspects := s.suspects
		s.suspects = map[ir.Site]*sink.Call{}
		s.suspectRoots(func(at ir.Site) bool { return suspects[at] != nil })
	}
	if !s.settleThoroughly() {
		s.giveUp(s.suspects)
	}
}

// suspectRoots runs those that reach one of these calls suspiciously, until all are suspects.
func (s *solver) suspectRoots(wanted func(ir.Site) bool) {
	until := s.machine.Steps + s.program.Budgets.ThoroughSteps/4
	for _, state := range s.ran {
		// One that had no credit left for the input it would now read may go further than it did.
		stale := len(s.open) > 0 && state.Handler != nil && s.machine.Steps < until && s.growthFor(state)&domain.NewInput != 0
		if !state.setsUp() && !state.withstood && !s.program.Cancelled() && (stale || slices.ContainsFunc(state.sinks, func(at ir.Site) bool { return wanted(at) && s.suspects[at] == nil })) {
			state.withstood = true
			s.try(func() { s.noteWriter(s.machine.Suspect(state.Root), state) }, func(run *sink.Call) {
				if !s.isPeripheral(run.Site) && !s.IsTest(state.Site.Module) && s.program.Unsettles(run) {
					s.suspects[run.Site], state.withstood = cmp.Or(s.suspects[run.Site], run), false
				}
			})
		}
	}
}

// settleThoroughly runs all that a suspect call may depend on, and reports whether that reached a fixpoint.
func (s *solver) settleThoroughly() bool {
	cost := 0
	for state := range s.rootsBehind(s.isSuspect) {
		cost += state.cost
	}
	if cost == 0 || cost > s.program.Budgets.ThoroughSteps {
		return false
	}
	s.thoroughUntil = s.machine.Steps + s.program.Budgets.ThoroughSteps + 1
	for _, state := range s.ran {
		if state.Tentative && state.Kind >= interp.DeferredRoot {
			s.Schedule(state.Root)
		}
	}
	s.probe()
	for state := range s.rootsBehind(s.isSuspect) {
		if !state.setsUp() && s.growthFor(state)&(domain.NewShape|domain.NewInput|domain.NewDoubt) != 0 {
			return false
		}
	}
	return len(s.waiting()) == 0
}

// waiting lists the deferred calls and probes that haven't run.
func (s *solver) waiting() []*interp.Root {
	return slices.Concat(s.queues[interp.DeferredRoot], s.queues[interp.ProbeRoot])
}

// giveUp lets the runs of a suspicion stand, where their calls are still clear.
func (s *solver) giveUp(runs map[ir.Site]*sink.Call) {
	for at, run := range runs {
		if s.isOpen(at) {
			s.report(run)
		}
	}
}

// giveUpUntried undecides the calls of which no run shows whether their function's callers matter.
func (s *solver) giveUpUntried() {
	for at, code := range s.open {
		if o := s.outlines[code]; o != nil && o.untried {
			s.program.Undecide(at, "the callers of its function weren't all followed, which is a limit")
			delete(s.open, at)
		}
	}
}

// traceCallers finds the functions whose arguments can unsettle a call that is clear, from the call's own function outwards.
func (s *solver) traceCallers() {
	queue := s.openFunctions()
	for until := s.machine.Steps + s.program.Budgets.ThoroughSteps; len(queue) > 0 && !s.program.Cancelled(); queue = queue[1:] {
		o := queue[0]
		if o.challenged || o.parent == nil || s.IsTest(o.code.Module) {
			continue
		}
		// One that can't be tried is taken to matter.
		o.challenged, o.untried = true, o.summary == nil || o.code.Generator || s.machine.Steps > until
		if o.matters = o.untried || o.summary.IsHandler; !o.matters && !o.summary.Registers && o.summary.Load == nil {
			s.try(func() { s.machine.SuspectCallers(o.summary.Sample) }, func(run *sink.Call) {
				if s.program.Unsettles(run) {
					o.matters, s.byCallers[run.Site] = true, run
				}
			})
			o.matters = o.matters || s.machine.Unfollowed
		}
		if o.matters {
			s.eachMention(o.holders, s.mentioned, interp.NearSink, func(by mention) { queue = append(queue, by.by) })
			// What is around it made its closure, or its class, whatever that goes on to call.
			for outer := o.parent; outer.parent != nil && !outer.matters; outer = outer.parent {
				outer.matters = true
				s.eachMention(outer.holders, s.mentioned, interp.NearSink, func(by mention) { queue = append(queue, by.by) })
			}
		}
	}
}

// openFunctions lists those with an open call, in the order of the source.
func (s *solver) openFunctions() (functions []*outline) {
	for _, code := range s.open {
		if o := s.outlines[code]; o != nil {
			functions = append(functions, o)
		}
	}
	slices.SortFunc(functions, func(a, b *outline) int {
		return cmp.Or(cmp.Compare(a.code.Module.Path, b.code.Module.Path), cmp.Compare(a.code.Pos, b.code.Pos))
	})
	return slices.Compact(functions)
}

func (s *solver) runningCode() *ir.Func {
	if f := s.machine.Stack.Function; f != nil {
		return f.Code
	}
	return nil
}

// probe runs the functions that code which isn't read may call, as far as that could unsettle a call.
func (s *solver) probe() {
	for more := true; more && len(s.open) > 0 && !s.program.Cancelled(); {
		before := s.runs
		for _, p := range s.machine.Probes() {
			if s.own[p.Site.Module] && !s.isPeripheral(p.Site) {
				s.stateOf(p.Root).needed = p.IsNeeded
				s.Schedule(p.Root)
			}
		}
		s.settle()
		more = s.runs > before
	}
	s.reportDoubts()
}

// isWorthRunning reports whether a deferred call or a probe is.
func (s *solver) isWorthRunning(root *interp.Root) bool {
	budget := s.program.Budgets.ThoroughSteps
	if s.thoroughUntil != 0 {
		return s.machine.Steps < s.thoroughUntil
	}
	// Input that is known to exist may show a flow, also to a call that isn't clear.
	if d := root.Deferred; d != nil && d.Limit && slices.ContainsFunc(root.Functions(), func(f *domain.Function) bool {
		return f.Summary.ReachesSink && s.stateOf(root).credit >= 0 && s.spent < budget || s.spent < budget/8 && s.LeadsToSink(f.Code)
	}) {
		return true
	}
	// The index misses a way through a table or through shared state, so a small part of the budget is for any root.
	return s.spent < budget && s.mayUnsettle(root) || s.spent < budget/32 && (len(s.open) > 0 || root.Deferred != nil && root.Deferred.Limit)
}

// mayUnsettle reports whether a root's arguments may get to a call that is clear.
func (s *solver) mayUnsettle(root *interp.Root) bool {
	return len(s.open) > 0 && slices.ContainsFunc(root.Functions(), func(f *domain.Function) bool {
		o := s.outlines[f.Code]
		return o != nil && o.matters
	})
}

// Observe passes a run of a sink on, without the doubts that don't count, or not yet.
func (s *solver) Observe(run *sink.Call) {
	if s.trial != nil {
		if s.isOpen(run.Site) {
			s.trial(run)
		}
		return
	}
	root := s.running
	peripheral := s.isPeripheral(run.Site) || root != nil && s.IsTest(root.Site.Module)
	if root != nil && !run.Unreached && !run.Literal && !slices.Contains(root.sinks, run.Site) {
		root.sinks = append(root.sinks, run.Site)
	}
	var own *sink.Call
	for hole, input := range run.Inputs {
		switch {
		case root != nil && input.Origin != root.Request && input.Origin.Handler != nil:
			root.carries = root.carries || !run.Unreached
		case input.Doubt == nil:
		case peripheral && !input.Doubt.Limit:
			delete(run.Inputs, hole)
		case root != nil && input.Origin == root.Request && root.Handler == nil:
			if own == nil {
				own = &sink.Call{Site: run.Site, Node: run.Node, Sink: run.Sink, Again: true, Invocations: run.Invocations, Inputs: map[*command.Hole]trace.Input{}}
				root.doubts = append(root.doubts, own)
			}
			own.Inputs[hole] = input
			delete(run.Inputs, hole)
		}
	}
	s.report(run)
}

func (s *solver) report(run *sink.Call) {
	if isClear := s.program.Observe(run); !isClear {
		delete(s.open, run.Site)
	} else if !run.Literal && !s.proved[run.Site] && !s.isPeripheral(run.Site) {
		s.open[run.Site] = cmp.Or(s.open[run.Site], s.runningCode())
		for a := s.machine.Stack; a != nil; a = a.Caller {
			if a.Function != nil && !slices.Contains(s.behind[a.Function.Summary], run.Site) {
				s.behind[a.Function.Summary] = append(s.behind[a.Function.Summary], run.Site)
			}
		}
	}
}

// reportDoubts passes on the runs of sinks that a root's own arguments reach, where those turned out to be open.
func (s *solver) reportDoubts() {
	for _, state := range s.ran {
		if state.Kind == interp.DeferredRoot && state.Deferred.Undecides || state.Kind == interp.ProbeRoot && state.needed() {
			for _, run := range state.doubts {
				s.report(run)
			}
			state.doubts = nil
		}
	}
}
