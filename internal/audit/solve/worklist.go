package solve

import (
	"slices"

	"github.com/mcp-shellguard/shellguard/internal/audit/domain"
	"github.com/mcp-shellguard/shellguard/internal/audit/interp"
	"github.com/mcp-shellguard/shellguard/internal/audit/ir"
	"github.com/mcp-shellguard/shellguard/internal/audit/sink"
)

// worklist is the roots that are to run, and what is known of those that have.
type worklist struct {
	queues [interp.ProbeRoot + 1][]*interp.Root
	states map[*interp.Root]*rootState
	// ran lists the roots in the order of their first runs; runs counts all runs.
	ran     []*rootState
	runs    int
	running *rootState
	cells   map[*domain.Cell]*cellState
	// rerun counts the steps of all but first runs.
	rerun int
	// stored is set once any root has left input in shared state.
	stored bool
}

type rootState struct {
	*interp.Root
	queued bool
	// lastRun numbers its last run. reads is the shared cells that this read.
	lastRun    int
	reads      []*domain.Cell
	incomplete bool
	// latent is set where input would have led it to a function that leads to a sink.
	latent bool
	// sinks holds the calls that it gave a command which isn't constant.
	sinks []ir.Site
	// carries is set once it has brought input that wasn't its own to a sink, and moves once to shared state.
	carries, moves bool
	// grows is set where its last run made shared state grow.
	grows bool
	// cost is the steps of its last run, and credit those that it has left for running again.
	cost, credit int
	// rechecked is set once it has run again for a change that brought no new feature.
	rechecked bool
	// withstood is set once a suspicious run of it has unsettled no call. One that doubts less won't either.
	withstood bool
	// doubts holds the runs of sinks that its own arguments reach. They count if needed says so in the end.
	doubts []*sink.Call
	needed func() bool
}

// cellState is the history of a shared cell.
type cellState struct {
	// grew numbers the last run that gave it each sort of growth.
	grew    [domain.GrowthSorts]int
	writers []*rootState
}

func newWorklist() worklist {
	return worklist{states: map[*interp.Root]*rootState{}, cells: map[*domain.Cell]*cellState{}}
}

func (s *solver) stateOf(root *interp.Root) *rootState {
	if s.states[root] == nil {
		s.states[root] = &rootState{Root: root}
	}
	return s.states[root]
}

func (s *solver) Schedule(root *interp.Root) {
	if state := s.stateOf(root); !state.queued {
		state.queued, s.queues[root.Kind] = true, append(s.queues[root.Kind], root)
	}
}

// runNext runs the first root of a kind that is worth it, and reports whether there was one.
func (s *solver) runNext(kind interp.RootKind) bool {
	// One that isn't goes to the back, so that the next search begins with others.
	for left := len(s.queues[kind]); left == 0 || kind >= interp.DeferredRoot && !s.isWorthRunning(s.queues[kind][0]); left-- {
		if left == 0 {
			return false
		}
		s.queues[kind] = append(s.queues[kind][1:], s.queues[kind][0])
	}
	state := s.stateOf(s.queues[kind][0])
	s.queues[kind], state.queued = s.queues[kind][1:], false
	if kind == interp.HandlerRoot || !state.setsUp() && (state.needed == nil || state.needed()) {
		s.run(state.Root)
	}
	return true
}

func (s *solver) runAll(kind interp.RootKind) (ran bool) {
	for !s.program.Cancelled() && s.runNext(kind) {
		ran = true
	}
	return ran
}

// setsUp reports whether the root's function registers handlers, and so runs once.
func (r *rootState) setsUp() bool {
	return r.Kind != interp.HandlerRoot && r.Kind != interp.DeferredRoot && r.Function != nil && r.Function.Summary.Registers
}

func (s *solver) run(root *interp.Root) {
	state := s.stateOf(root)
	start, isFirst := s.machine.Steps, state.lastRun == 0
	s.runs++
	s.running, state.lastRun, state.sinks, state.doubts = state, s.runs, nil, nil
	// What a test puts in shared state is not there when the server runs.
	root.Tentative = root.Kind >= interp.DeferredRoot && s.thoroughUntil == 0 || root.Kind == interp.SweepRoot && s.IsTest(root.Site.Module)
	run := s.machine.RunRoot(root)
	if state.cost = s.machine.Steps - start + 1; isFirst {
		s.ran, state.credit = append(s.ran, state), s.program.Budgets.RerunSteps
	} else {
		state.credit, s.rerun = state.credit-state.cost, s.rerun+state.cost
	}
	if root.Kind >= interp.DeferredRoot {
		s.spent += s.machine.Steps - start
	}
	s.running, state.reads, state.incomplete = nil, run.Reads, run.Incomplete
	state.moves, state.latent = state.moves || run.Moves, run.Latent
	s.stored = s.stored || run.Stores > 0 && !root.Tentative
	state.grows = slices.ContainsFunc(run.Writes, func(w *domain.Write) bool { return w.Growth > domain.Changed|domain.NewConstant })
	s.noteWriter(run, state)
	if root.Handler != nil {
		s.countDispatcher(root)
	}
}

func (s *solver) noteWriter(run *domain.Run, writer *rootState) {
	for _, w := range run.Writes {
		s.noteWrite(w.Cell, w.Growth, writer)
		if w.Whole != nil {
			s.noteWrite(w.Whole, w.Growth, writer)
		}
	}
	for _, effect := range run.Effects {
		s.noteWrite(effect.Cell, effect.Growth, writer)
	}
}

func (s *solver) noteWrite(c *domain.Cell, growth domain.Growth, writer *rootState) {
	state := s.cells[c]
	if state == nil {
		state = &cellState{}
		s.cells[c] = state
	}
	for sort := range state.grew {
		if growth&(1<<sort) != 0 {
			state.grew[sort] = s.runs
		}
	}
	if len(state.writers) == 0 || state.writers[len(state.writers)-1] != writer {
		state.writers = append(state.writers, writer)
	}
}

// settle runs roots until none is queued, and none that has credit left has read shared state that has grown since.
func (s *solver) settle() {
	for s.goesOn() {
		s.discover()
		if s.runAll(interp.DeferredRoot) || s.hasState() && s.runAll(interp.BackgroundRoot) || s.runAll(interp.ProbeRoot) {
			continue
		}
		stale := s.stale()
		if len(stale) == 0 {
			return
		}
		for _, state := range stale {
			if s.goesOn() {
				s.run(state.Root)
			}
		}
	}
}

// hasState reports whether shared state holds input that is worth following. Without a handler it holds only
// doubts, which can wait until a call is suspect.
func (s *solver) hasState() bool { return s.stored && (s.handlers > 0 || s.thoroughUntil != 0) }

func (s *solver) goesOn() bool {
	return !s.program.Cancelled() && (s.thoroughUntil == 0 || s.machine.Steps < s.thoroughUntil)
}

// stale lists the roots to run again. A new shape may lead any root to other code. But input matters only to those that can
// bring it to a sink, more of the same only to those that have, and a doubt only where it may unsettle a call.
func (s *solver) stale() []*rootState {
	forInput := s.rootsBehind(nil)
	forDoubt := s.rootsBehind(s.isSuspect)
	// What a root will do with more can't all be told from its last run, so nothing is left out while that is cheap.
	spare := 2*s.program.Budgets.RerunSteps - s.rerun
	// Where first runs alone took this long, shared state never settles. The challenge leaves what depends on it undecided.
	late := s.machine.Steps-s.rerun > 3*s.program.Budgets.PackageSteps
	var deferred, stale, changed []*rootState
	for _, state := range s.ran {
		spent := (late || state.credit <= 0 || state.Kind >= interp.DeferredRoot) && (s.thoroughUntil == 0 || !forDoubt[state])
		if spent || state.setsUp() || !s.hasState() && state.Kind != interp.HandlerRoot && state.Kind != interp.DeferredRoot {
			continue
		}
		matters := domain.NewShape
		if state.cost < spare/8 {
			matters |= domain.NewInput | domain.NewDoubt
		}
		if state.Kind != interp.HandlerRoot && s.machine.Steps > s.program.Budgets.PackageSteps && !forInput[state] {
			continue
		}
		if forInput[state] {
			matters |= domain.NewInput
		}
		if forDoubt[state] {
			matters |= domain.NewDoubt
		}
		if state.carries || state.moves && forInput[state] {
			matters |= domain.MoreInput
		}
		switch growth := s.growthFor(state); {
		case growth&matters != 0 && state.Kind == interp.DeferredRoot:
			deferred = append(deferred, state)
		case growth&matters != 0 || state.incomplete && s.stored && forInput[state]:
			stale = append(stale, state)
		case growth != 0 && s.stored && !state.rechecked && slices.ContainsFunc(state.sinks, s.isSuspect):
			changed = append(changed, state)
		}
	}
	// Deferred calls settle first, since the others wait for their effects.
	if deferred != nil {
		return deferred
	}
	// So do the writers, or each of their rounds would be one for all readers.
	if writers := slices.DeleteFunc(slices.Clone(stale), func(state *rootState) bool { return !state.grows }); len(writers) > 0 {
		return writers
	} else if stale != nil {
		return stale
	}
	// An object that was added without input may have gained some since. That matters where a call would be clear.
	for _, state := range changed {
		state.rechecked = true
	}
	return changed
}

// growthFor gives the growth of what a root read, since it began to.
func (s *solver) growthFor(state *rootState) (growth domain.Growth) {
	for _, c := range state.reads {
		if !c.Written || s.cells[c] == nil {
			continue
		}
		for sort, run := range s.cells[c].grew {
			if run >= state.lastRun {
				growth |= 1 << sort
			}
		}
	}
	return growth
}

// rootsBehind gives the roots that give one of these sinks a command which isn't constant, or write what such a root reads.
// Without wanted, any sink counts, also one that only input would lead to.
func (s *solver) rootsBehind(wanted func(ir.Site) bool) map[*rootState]bool {
	relevant, needed := map[*rootState]bool{}, map[*domain.Cell]bool{}
	var queue []*rootState
	add := func(state *rootState) {
		if !relevant[state] {
			relevant[state], queue = true, append(queue, state)
		}
	}
	for _, state := range s.ran {
		if wanted == nil && (state.latent || len(state.sinks) > 0) || wanted != nil && slices.ContainsFunc(state.sinks, wanted) {
			add(state)
		}
	}
	for ; len(queue) > 0; queue = queue[1:] {
		for _, c := range queue[0].reads {
			if c.Written && !needed[c] && s.cells[c] != nil {
				needed[c] = true
				for _, writer := range s.cells[c].writers {
					add(writer)
				}
			}
		}
	}
	return relevant
}
