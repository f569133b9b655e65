package interp

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/mcp-shellguard/shellguard/internal/audit/domain"
	"github.com/mcp-shellguard/shellguard/internal/audit/ir"
)

// A function's body runs anew for each call. What keeps that finite is a budget for each function: past it,
// a call that is like the earlier ones is skipped.
const (
	// cheapRun and costlyRun sort functions by their cost. Validators and quoting are not costly.
	cheapRun  = 200
	costlyRun = 1_500
	// inertRuns is how often a function must be seen to do nothing with input before it is skipped for that.
	inertRuns = 3
	// maxRestarts caps how often one tool's budgets begin again.
	maxRestarts = 3
	// At maxPressure, only the calls that mustRun names are followed.
	maxPressure = 16
	// maxClasses caps the classes for whose instances one function is run.
	maxClasses = 256
)

func (m *Machine) summaryOf(n ir.Node) *domain.Summary {
	s := m.summaries[n]
	if s == nil {
		s = &domain.Summary{ID: len(m.summaries)}
		m.summaries[n] = s
	}
	return s
}

// Exhausted reports whether the running code has used up its steps.
func (m *Machine) Exhausted() bool { return m.Steps > m.lastStep }

// outOfTime reports whether the running root follows no more calls.
func (m *Machine) outOfTime() bool { return m.Exhausted() || m.lastCall != 0 && m.Steps > m.lastCall }

// givesUp reports whether a sweep has long followed no call and found nothing. It takes the rest of its function for dead code,
// whose calls are challenged like any others.
func (m *Machine) givesUp() bool {
	return m.lastCall != 0 && m.root.Kind == SweepRoot && m.suspicion == nil && !m.InDeadCode && m.Steps > max(m.lastCall, m.lastFind)+m.budgets.GuessSteps
}

func (m *Machine) pastDeadline() bool {
	return m.deadline != 0 && m.Steps > m.deadline || m.detourEnd != 0 && m.Steps > m.detourEnd
}

// isDetour reports whether a request's call of f can only matter for what it gives back or stores.
func (m *Machine) isDetour(f *domain.Function) bool {
	return m.Request != nil && f != m.root.Function && (m.solver.InDependency(f.Code) || !m.leadsToSink(f))
}

// enter calls f, if that is worth the effort.
func (m *Machine) enter(f *domain.Function, c *domain.Call) domain.Value {
	if f.Code == nil || m.InDeadCode {
		return domain.Unknown
	}
	s := f.Summary
	m.noteCalled(f, c)
	held := m.heldBy(f, c)
	hasInput := held&domain.HoldsInput != 0
	now := domain.Turn{Root: m.RootStart, Tool: cmp.Or(m.entry, m.Request.ChosenTool())}
	if s.Turn != now {
		s.Turn, s.TurnRuns, s.TurnSpent, s.Results, s.Shapes = now, 0, 0, nil, nil
	}
	if m.turn != now && (now.Tool != nil || m.turn.Root != now.Root) {
		if isOneTool(m.turn.Tool) && isOneTool(now.Tool) && !domain.Same(now.Tool, m.turn.Tool) {
			m.thrownByOthers, m.Thrown = domain.Join(m.thrownByOthers, m.Thrown), nil
		}
		m.turn, m.turnStart, m.restarts = now, m.Steps, 0
	}
	if s.TurnRuns == 0 && m.restarts < maxRestarts && m.Steps-m.turnStart > m.budgets.ToolSteps && m.leadsToSink(f) && slices.ContainsFunc(c.Args, m.isAllArguments) {
		// What came before has taken long, but this is where the request is going.
		m.turnStart, m.restarts = m.Steps, m.restarts+1
	}
	switch {
	case m.mustRun(f, c, hasInput) && s.Active == 0 && !m.Exhausted() && m.Stack.Depth < m.budgets.CallDepth:
		return m.runAndCount(f, c, hasInput)
	case m.Exhausted() || m.lastCall != 0 && m.Steps > m.lastCall && !c.Getter || m.pastDeadline() && !m.cannotWait(f, c, hasInput):
		return m.skip(f, c)
	case m.suspects == sharedState && (s.FeedsSink || s.LastCost > 2*costlyRun) && !m.solver.IsBehindOpenCall(s):
		return domain.Join(domain.Unknown, m.suspectCall(f, c))
	case m.Stack.Depth >= m.budgets.CallDepth:
		if m.Serving() && (hasInput || !f.Scope.IsStatic()) {
			m.solver.Exceeded(m.Site(c.Pos()), fmt.Sprintf("input passes through more than %d nested calls", m.budgets.CallDepth))
		}
		return m.skip(f, c)
	case s.Active >= m.budgets.Recursion:
		return m.skip(f, c)
	case s.Active > 0 && m.recurs(f, c):
		if hasInput && m.solver.IsBehindOpenCall(s) {
			return m.skip(f, c)
		}
		return domain.OrUnknown(domain.Join(m.passOnOwn(c), m.leaveOut(f, c)))
	case hasInput && held&domain.HoldsKnownInput == 0 && !m.worthFollowingDoubt(f, c):
		return m.skip(f, c)
	case hasInput:
		return m.enterWithInput(f, c)
	}
	return m.enterPlain(f, c, held)
}

// heldBy gives the contents of a call's operands. Input in shared state is left out: it is the same for every call.
func (m *Machine) heldBy(f *domain.Function, c *domain.Call) domain.Contents {
	held := m.ownContents(f) &^ domain.HoldsCode
	if f.UsesReceiver() {
		held |= m.ownContents(c.This) &^ domain.HoldsCode
	}
	for _, v := range c.Args {
		held |= m.ownContents(v)
	}
	if c.Named != nil {
		held |= c.Named.Holds
	}
	return held
}

func (m *Machine) ownContents(v domain.Value) (contents domain.Contents) {
	if contents = domain.ContentsOf(v); contents&domain.HoldsInput == 0 {
		return contents
	}
	if u, ok := v.(*domain.Union); ok {
		contents = 0
		for _, a := range u.Alts {
			contents |= m.ownContents(a.Value)
		}
	} else if !m.isOwn(v) {
		contents &= domain.HoldsCode
	}
	return contents
}

// recurs reports whether f, which is running, has called itself with the like of these arguments before.
func (m *Machine) recurs(f *domain.Function, c *domain.Call) bool {
	signature, _ := m.Signature(false, operandsOf(f, c)...)
	return !isNew(&f.Summary.Recursions, signature+m.useOf(f, c))
}

func operandsOf(f *domain.Function, c *domain.Call) []domain.Value {
	return append([]domain.Value{f, c.This}, c.All()...)
}

func isNew(seen *map[uint64]bool, key uint64) bool {
	if (*seen)[key] {
		return false
	}
	if *seen == nil {
		*seen = map[uint64]bool{}
	}
	(*seen)[key] = true
	return true
}

// mustRun reports whether no budget applies to a call: it is the root's own, a getter, trivial, or it sanitises input. So it is too where
// f has yet to see a handler's input, and may bring it to a call that nothing else will: it mentions a sink itself, or is a closure of this request.
func (m *Machine) mustRun(f *domain.Function, c *domain.Call, hasInput bool) bool {
	s := f.Summary
	if m.Serving() && f == m.root.Function || c.Getter && s.LastCost < costlyRun || s.Runs > 0 && s.LastCost < m.budgets.TrivialSteps && !m.outOfTime() {
		return true
	}
	// A suspicious run must get to the calls that it is for.
	if m.suspects == sharedState && s.TurnRuns == 0 && m.solver.IsBehindOpenCall(s) {
		return true
	}
	return hasInput && (s.Sanitises && s.LastCost < 4*costlyRun || !s.SawInput && m.Serving() && m.suspicion == nil && (m.isOwn(f) || m.solver.Nearness(f.Code) == UsesSink))
}

// cannotWait reports whether a call is followed even past the deadline.
func (m *Machine) cannotWait(f *domain.Function, c *domain.Call, hasInput bool) bool {
	s := f.Summary
	if m.SettingUp() && s.Runs < m.budgets.UsefulRuns/32 && slices.ContainsFunc(c.Args, m.offersSink) {
		return true
	}
	if m.deadline == 0 || m.Steps <= m.deadline {
		// A long detour still sees each function once, and all that check or store.
		return !m.isDetour(f) || !m.solver.InDependency(f.Code) && (s.InputRuns == 0 && hasInput || (s.Checks || s.Stores) && s.LastCost < costlyRun) ||
			c.Getter || s.ReachesSink || slices.ContainsFunc(c.Args, m.leadsToSink)
	}
	return c.Getter || s.Runs == 0 && m.solver.Relevance(f.Code) >= UsesSink || s.ReachesSink && (hasInput || s.LastCost <= costlyRun)
}

// worthFollowingDoubt reports whether a call that is given only doubts is followed: where it may lead them to a sink,
// or check them on their way to one. For the others, one deferred call says all there is.
func (m *Machine) worthFollowingDoubt(f *domain.Function, c *domain.Call) bool {
	s, caller := f.Summary, m.Stack.Function
	if s.ReachesSink && s.TurnRuns < m.budgets.Signatures || s.Runs == 0 && m.solver.LeadsToSink(f.Code) || c.Getter || m.SettingUp() && s.Runs < inertRuns || slices.ContainsFunc(c.All(), m.leadsToSink) {
		return true
	}
	return s.LastCost < cheapRun/4 && s.Runs > 0 || s.LastCost < costlyRun && (caller == nil || m.leadsToSink(caller) || m.Serving())
}

// isNearSink reports whether f is seen to bring input to a sink, or is within a few calls of one.
func (m *Machine) isNearSink(f *domain.Function) bool {
	return f.Summary.FeedsSink || m.solver.Nearness(f.Code) > 1
}

func (m *Machine) leadsToSink(v domain.Value) (leads bool) {
	if f := domain.ClosureOf(v); f != nil {
		f.EachWrapped(func(f *domain.Function) { leads = leads || f.Summary.ReachesSink || m.solver.LeadsToSink(f.Code) })
	}
	return leads
}

func (m *Machine) enterWithInput(f *domain.Function, c *domain.Call) domain.Value {
	s := f.Summary
	spent := s.InputSpent + m.running(s)
	costly := spent > m.budgets.InputSteps && spent/max(s.InputRuns, 1) > costlyRun
	// A logger is the usual case.
	inert := c.Discarded && !s.Checks && s.InputRuns >= inertRuns && (!s.Stores || spent > m.budgets.InputSteps)
	// No deferred call shows what a closure assigns to the variables that it shares.
	inert = inert && (s.LastCost >= cheapRun || m.ownContents(f)&domain.HoldsInput == 0)
	if (costly && !s.FeedsSink || inert && !s.ReachesSink) && !isNew(&s.Uses, m.useOf(f, c)) {
		return m.skip(f, c)
	}
	pressure := m.pressure()
	affordable := s.TurnSpent+m.running(s) < m.budgets.InputSteps>>pressure
	if pressure == maxPressure || pressure >= maxPressure/2 && !m.wrapsNearSink(f) && !slices.ContainsFunc(c.Args, domain.IsCode) {
		return m.skip(f, c)
	}
	if s.TurnRuns == 0 && (m.Serving() || s.InputRuns == 0 || affordable && pressure < 4) || s.Active == 0 && s.LastCost < cheapRun>>(pressure/4) || affordable && s.TurnRuns > 0 && (s.Checks || s.Stores) {
		return m.runAndCount(f, c, true)
	}
	use := m.useOf(f, c)
	signature, complete := m.Signature(true, operandsOf(f, c)...)
	if signature += use; m.Run != nil {
		signature += uint64(m.Run.Stores)
	}
	earlier, seen := s.Results[signature]
	if seen && complete && m.isIntact(earlier) {
		m.Fallible = true
		return domain.OrUnknown(domain.Join(earlier.Value, m.leaveOut(f, c)))
	}
	if !affordable && (seen || !m.isNewShape(f, c, use)) {
		return m.skip(f, c)
	}
	result := domain.Result{Value: m.runAndCount(f, c, true)}
	if result.Signature, _ = m.Signature(true, result.Value); s.Results == nil {
		s.Results = map[uint64]domain.Result{}
	}
	s.Results[signature] = result
	return result.Value
}

// pressure is how often the budgets of the running tool have been halved. They shrink as it takes longer, and as
// the package does. Both count for more in a root that is no tool's, and such roots take nothing from the tools.
func (m *Machine) pressure() int {
	tool, whole, spent := m.budgets.ToolSteps, m.budgets.PackageSteps, m.Steps
	switch {
	case !m.Serving():
		tool, whole = tool/8, whole/4
	case m.root.servesTools():
		spent -= m.otherSteps
	default:
		tool, whole = tool/2, whole/2
	}
	return min(2*(m.Steps-m.turnStart)/(tool+1)+min(spent/(whole+1), 8), maxPressure)
}

// isIntact reports whether an earlier result can stand for another: its caller may have changed it.
func (m *Machine) isIntact(result domain.Result) bool {
	now, _ := m.Signature(true, result.Value)
	return now == result.Signature
}

// isNewShape reports whether a call past the budget has input in other places than those before it.
func (m *Machine) isNewShape(f *domain.Function, c *domain.Call, use uint64) bool {
	s, room := f.Summary, m.budgets.Signatures
	if s.Active == 0 && m.leadsToSink(f) && (s.LastCost < costlyRun || f.Maker != nil) {
		room *= 8
	}
	signature, _ := m.Signature(false, operandsOf(f, c)...)
	return len(s.Shapes) < room>>(m.pressure()/2) && isNew(&s.Shapes, signature+use)
}

// running gives the steps of a function's runs that haven't ended.
func (m *Machine) running(s *domain.Summary) int {
	if s.Active == 0 {
		return 0
	}
	return m.Steps - s.Started
}

func (m *Machine) enterPlain(f *domain.Function, c *domain.Call, held domain.Contents) domain.Value {
	if m.suspects&sharedState != 0 && f.Summary.TurnSpent < m.budgets.InputSteps {
		return m.enterSuspiciously(f, c)
	}
	// A closure of the request may get input by other ways than its operands, as from what is thrown.
	if isFirst := m.Serving() && !f.Scope.IsStatic() && f.Summary.TurnRuns == 0; (!isFirst || !m.isNearSink(f)) && !m.worthRunning(f.Summary, c) {
		return m.skip(f, c)
	}
	if steps := m.plainSteps(f, held); m.deadline == 0 && steps > 0 {
		m.deadline = m.Steps + steps
		defer func() { m.deadline = 0 }()
	}
	return m.runAndCount(f, c, false)
}

// plainSteps gives the steps that a call without input may take with all that it calls, or 0 for no bound.
func (m *Machine) plainSteps(f *domain.Function, held domain.Contents) int {
	switch level, steps := m.solver.Relevance(f.Code), m.budgets.IrrelevantSteps; {
	case level != Registers && held&domain.HoldsCode == 0:
		if !m.solver.MayServe() {
			steps /= 8
		}
		return (1+int(level))*steps + 1
	case m.Steps-m.lastFind > m.budgets.SearchSteps:
		return steps + 1
	}
	return 0
}

func (m *Machine) worthRunning(s *domain.Summary, c *domain.Call) bool {
	spent := s.Spent + m.running(s)
	switch {
	case m.Request != nil && m.pressure() == maxPressure:
		return false
	case s.Runs == 0 || spent < m.budgets.PlainSteps:
		return true
	case s.Active > 0:
		return false
	case m.Request == nil && meetsNewClass(s, c.Args):
		return true
	case s.LastCost < cheapRun && (m.Serving() && s.TurnRuns < 4 || m.SettingUp() && m.Stack.Depth < 2 && m.loopDepth == 0):
		return true
	case (s.Runs == 1 || s.LastCost < 2*cheapRun && spent < m.budgets.CodeSteps) && slices.ContainsFunc(c.All(), offersCode):
		return true
	}
	// What gives input from shared state, or reaches a sink, does so for each root. It may see what this one stored.
	return m.Request != nil && s.TurnRuns == 0 && (s.ReachesSink || s.ReadsState && !c.Discarded && m.Serving() || s.Deferred != nil && s.Deferred.Leaks.Value != nil) &&
		(s.LastCost < costlyRun || s.Runs < inertRuns || s.FirstRoot == m.root.Function || m.Run.Stores > 0 && s.Spent < m.budgets.ToolSteps)
}

// meetsNewClass reports whether an argument is the first instance of its class that the function is given, as each tool is to a registry.
func meetsNewClass(s *domain.Summary, args []domain.Value) bool {
	for _, v := range args {
		if class := domain.ActiveClassOf(v); class != nil && len(s.Classes) < maxClasses && !slices.Contains(s.Classes, class.Summary) {
			s.Classes = append(s.Classes, class.Summary)
			return true
		}
	}
	return false
}

// offersSink reports whether an argument is a function near a sink, or a small object with one, as a tool is.
func (m *Machine) offersSink(v domain.Value) bool {
	if o, ok := v.(*domain.Object); ok && len(o.Fields) <= domain.IndexedFields {
		return slices.ContainsFunc(o.Fields, func(f domain.Field) bool { return m.wrapsNearSink(f.Cell.Value) })
	}
	return m.wrapsNearSink(v)
}

// offersCode reports whether an argument is a function, or a plain object with one.
func offersCode(v domain.Value) bool {
	if o, ok := v.(*domain.Object); ok && o.Bases == nil && len(o.Fields) <= domain.IndexedFields {
		return slices.ContainsFunc(o.Fields, func(f domain.Field) bool { return domain.IsCode(f.Cell.Value) })
	}
	return domain.IsCode(v)
}

func (m *Machine) runAndCount(f *domain.Function, c *domain.Call, hasInput bool) domain.Value {
	s := f.Summary
	steps, sinks, inputSinks, registrations := m.Steps, m.sinks, m.inputSinks, m.registrations
	clock, trail, oldestWrite, stateReads := m.Clock, len(m.Trail), m.OldestWrite, m.stateReads
	s.Runs++
	if s.FirstRoot == nil && m.Serving() {
		s.FirstRoot = m.root.Function
	}
	s.TurnRuns++
	if s.Active++; s.Active == 1 {
		s.Started, s.Recursions = steps, nil
	}
	if m.OldestWrite = settingUp; hasInput && m.Serving() && m.suspicion == nil {
		f.SawInput, s.SawInput = true, true
	}
	detourEnd := m.detourEnd
	switch {
	case !m.isDetour(f):
		m.detourEnd = 0
	case detourEnd == 0 && m.solver.InDependency(f.Code):
		m.detourEnd = m.Steps + m.budgets.IrrelevantSteps + 1
	case detourEnd == 0:
		m.detourEnd = m.Steps + max(m.budgets.InputSteps>>m.pressure()/4, m.budgets.IrrelevantSteps) + 1
	}
	result := m.run(f, c)
	m.detourEnd = detourEnd
	s.Active--
	s.LastCost, s.LastResult = m.Steps-steps, result
	s.TurnSpent += s.LastCost
	s.ReadsState = s.ReadsState || m.stateReads > stateReads && domain.Some(result, isReference)
	s.ReachesSink, s.Registers = s.ReachesSink || m.sinks > sinks, s.Registers || m.registrations > registrations && m.Request == nil
	switch useful := m.sinks > sinks && s.LastCost < costlyRun || m.registrations > registrations; {
	case hasInput:
		s.InputRuns++
		s.FeedsSink = s.FeedsSink || m.inputSinks > inputSinks
		s.InputSpent += s.LastCost
		checks := m.CheckedSince(trail) != nil
		s.Stores, s.Checks = s.Stores || m.OldestWrite <= clock, s.Checks || m.Dead || checks
		s.Sanitises = s.Sanitises || s.LastCost < costlyRun/2 && m.sinks == sinks && slices.ContainsFunc(c.Args, isUnconstrained) && (checks || m.isSanitised(result))
	case useful && s.UsefulRuns < m.budgets.UsefulRuns:
		s.UsefulRuns++
	default:
		s.Spent += s.LastCost
	}
	m.OldestWrite = min(m.OldestWrite, oldestWrite)
	return result
}

// isSanitised reports whether v is text with input, all of which is quoted or narrowed, or else a verdict on input.
func (m *Machine) isSanitised(v domain.Value) bool {
	if u, ok := v.(*domain.Union); ok && domain.Every(u, domain.IsBool) {
		return true
	}
	return domain.Tainted(v) && domain.Every(v, domain.IsTextual) && !slices.ContainsFunc(m.TaintsIn(v), func(t *domain.Taint) bool { return isUnconstrained(t) })
}

func isOneTool(v domain.Value) bool { return domain.IsNamed(v) || domain.IsCode(v) }

func (m *Machine) isAllArguments(v domain.Value) bool {
	return domain.Some(v, func(v domain.Value) bool {
		t, ok := v.(*domain.Taint)
		return ok && t.Source.Param == "" && t.Source.Request == m.Request && t.Doubt() == nil
	})
}
