package flow

import (
	"hash/maphash"

	"github.com/mcp-shellguard/shellguard/internal/audit/ir"
)

// A function's body runs anew for each call, since whether run(file, args, options) is dangerous
// depends on each caller's values. What keeps that finite is an allowance of steps for each
// function. Past it, a call without input is skipped, and one with input runs once for each
// combination of inputs.
const (
	// plainAllowance is for all of a function's calls without input. Runs that register a handler
	// or reach a sink are free, up to maxUsefulRuns. Functions that are handed code get more.
	plainAllowance = 1_000
	codeAllowance  = 20_000
	maxUsefulRuns  = 2_048
	// cheapRun is the cost up to which a function runs again for each tool, as it may read stored input.
	cheapRun = 200

	// inputAllowance is for a function's calls with input on behalf of one tool.
	inputAllowance = 20_000
	maxSinkRuns    = 64
	maxSignatures  = 32

	// MaxCallDepth is the longest chain of calls that input is followed through.
	MaxCallDepth = 256
	// MaxSteps is the budget of one module's body, one handler or one unreached function.
	MaxSteps = 30_000_000
)

// history is what is known of one function's runs, over all its closures.
type history struct {
	id int
	// sample is a closure for the sweep.
	sample       *function
	sampleIsDead bool
	// load is set for a bundled module, which only that may run.
	load *native

	runs, spent, lastCost int
	usefulRuns            int
	active                int
	// reachesSink covers its callees; ownSink is for its own body.
	reachesSink, ownSink bool
	skipped              bool
	lastResult           value

	// These restart with each tool.
	turn                turn
	turnRuns, turnSpent int
	bySignature         map[uint64]value
}

// turn identifies one tool's part of one root's run.
type turn struct {
	root int32
	tool value
}

func (m *machine) historyOf(n ir.Node) *history {
	h := m.histories[n]
	if h == nil {
		h = &history{id: len(m.histories)}
		m.histories[n] = h
	}
	return h
}

func (m *machine) exhausted() bool { return m.steps > m.budget }

// enter calls f, if that is worth the effort.
func (m *machine) enter(f *function, c *call) value {
	if f.code == nil || m.inDeadCode {
		return unknown
	}
	h := f.state
	held := c.holds() | f.scope.input()
	if f.code.This != nil {
		held |= holdsOf(c.this) & holdsInput
	}
	hasInput := held&holdsInput != 0 && m.request != nil
	if now := (turn{m.rootStart, m.request.chosenTool()}); h.turn != now {
		h.turn, h.turnRuns, h.turnSpent, h.bySignature = now, 0, 0, nil
	}
	switch {
	case m.exhausted():
		return m.skip(f, c)
	case m.stack.depth >= MaxCallDepth:
		if hasInput {
			m.complain(m.site(c.pos()), tooDeep)
		}
		return m.skip(f, c)
	case f.active >= 2 || h.active >= 4:
		return m.skipRecursive(f, c)
	case !hasInput:
		if !m.worthRunning(h, c, held) {
			return m.skip(f, c)
		}
	case h.turnSpent > inputAllowance && (!h.reachesSink || h.turnRuns > maxSinkRuns):
		return m.runOncePerSignature(f, c)
	}
	f.sawInput = f.sawInput || hasInput
	return m.runAndCount(f, c, hasInput)
}

func (m *machine) worthRunning(h *history, c *call, held holds) bool {
	if h.runs < 2 || h.spent < plainAllowance || c.blind && m.stack.depth == 0 {
		return true
	}
	if held&holdsCode != 0 && h.spent < codeAllowance || c.getter && h.lastCost < cheapRun {
		return true
	}
	return m.request != nil && (h.turnRuns == 0 && h.reachesSink || h.turnRuns < 4 && h.lastCost < cheapRun)
}

func (m *machine) runAndCount(f *function, c *call, hasInput bool) value {
	h := f.state
	steps, sinks, useful := m.steps, m.sinks, m.registrations+len(m.toolObjects)
	h.runs++
	h.turnRuns++
	h.active++
	f.active++
	result := m.run(f, c)
	f.active--
	h.active--
	h.lastCost, h.lastResult = m.steps-steps, result
	h.turnSpent += h.lastCost
	h.reachesSink = h.reachesSink || m.sinks > sinks
	if (m.sinks > sinks || m.registrations+len(m.toolObjects) > useful) && h.usefulRuns < maxUsefulRuns {
		h.usefulRuns++
	} else if !hasInput {
		h.spent += h.lastCost
	}
	return result
}

func (m *machine) runOncePerSignature(f *function, c *call) value {
	h := f.state
	signature := m.signature(f, c)
	if result, ok := h.bySignature[signature]; ok {
		return orUnknown(result)
	}
	if len(h.bySignature) >= maxSignatures && !h.reachesSink {
		return m.skip(f, c)
	}
	if h.bySignature == nil {
		h.bySignature = map[uint64]value{}
	}
	result := m.runAndCount(f, c, true)
	if h.bySignature != nil {
		h.bySignature[signature] = result
	}
	return result
}

// signature sums up the input in a call, and its constant arguments. Traces are left out.
func (m *machine) signature(f *function, c *call) uint64 {
	var sum maphash.Hash
	sum.SetSeed(m.seed)
	arguments := append([]value{c.this}, c.all()...)
	for scope := f.scope; scope.input() != 0; scope = scope.parent {
		for i := range scope.cells {
			arguments = append(arguments, scope.cells[i].value)
		}
	}
	for _, v := range arguments {
		m.steps++
		if constant, ok := v.(*ir.Const); ok {
			maphash.WriteComparable(&sum, *constant)
		}
		for _, h := range holesIn(v) {
			maphash.WriteComparable(&sum, h.source.param)
			maphash.WriteComparable(&sum, h.chars)
			maphash.WriteComparable(&sum, h.noDash)
			maphash.WriteComparable(&sum, h.escaping)
		}
		maphash.WriteComparable(&sum, 0)
	}
	return sum.Sum64()
}

// skipRecursive stands in for a call of a function that is already running.
func (m *machine) skipRecursive(f *function, c *call) value {
	f.state.skipped = f.state.skipped || c.holds() != 0
	return orUnknown(m.passOn(c.all()...))
}

// skip stands in for a call that isn't followed. Input that goes in comes out, and a function
// that gave an instance or a shared object is taken to give the like again.
func (m *machine) skip(f *function, c *call) value {
	f.state.skipped = true
	result := value(unknown)
	switch last := f.state.lastResult.(type) {
	case *object:
		if last.kind == recordObject && len(last.bases) > 0 && !tainted(last) {
			result = join(last, unknown)
		}
	case *vague:
		result = last
	}
	eachElement(c.all(), func(v value) {
		if o, ok := v.(*object); ok {
			o.escaped = true
		} else if isCode(v) {
			result = join(result, v)
		}
	})
	if o, ok := c.this.(*object); ok && f.prototype != nil {
		o.escaped = true
	}
	if result == anyBool || result == anyNumber {
		return result
	}
	return join(result, m.passOn(c.all()...))
}
