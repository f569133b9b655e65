package flow

import "github.com/mcp-shellguard/shellguard/internal/audit/ir"

// A function's body runs anew for each call, since whether run(file, args, options) is dangerous
// depends on each caller's values. What keeps that finite is an allowance of steps for each function.
// Past it, a call that can show nothing new is skipped: whatever input goes in is taken to come out.
const (
	// cheapRun and costlyRun sort functions by their cost. Validators and quoting are not costly.
	cheapRun  = 200
	costlyRun = 1_500
	// inputAllowance is for a function's calls with input on behalf of one tool.
	inputAllowance = 20_000
	// guessAllowance is for a method that is tried for its name alone.
	guessAllowance = 30_000
	// maxSinkRuns is how often a wrapper of a sink runs for one tool before its calls are compared.
	maxSinkRuns   = 64
	maxSignatures = 32
	// inertRuns is how often a function must be seen to do nothing with input before that is believed.
	inertRuns = 3

	// MaxCallDepth is the longest chain of calls that input is followed through.
	MaxCallDepth = 256
	// MaxSteps is the budget of one module's body, one handler or one unreached function.
	MaxSteps = 30_000_000
)

// history is what is known of one function's runs, over all its closures.
type history struct {
	id int
	// sample is a closure for the sweep.
	sample               *function
	sampleIsDead, queued bool
	// load is set for a bundled module, which only that may run.
	load *native

	runs, lastCost int
	lastResult     value
	// started is when the outermost of its active runs did.
	active, started int
	// reachesSink covers its callees; ownSink is for its own body.
	reachesSink, ownSink bool
	skipped              bool

	// These are for its runs without input. Classes lists those whose instances it was given past its allowance.
	spent, usefulRuns int
	classes           []*history

	// These are for its runs with input. It has effect once it has checked input or stored it.
	inputRuns, inputSpent int
	hasEffect             bool
	seen                  map[uint64]value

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

func (m *machine) impatient() bool { return m.patience != 0 && m.steps > m.patience }

// enter calls f, if that is worth the effort.
func (m *machine) enter(f *function, c *call) value {
	if f.code == nil || m.inDeadCode {
		return unknown
	}
	h := f.state
	held := c.holds() | f.scope.input()
	if f.usesReceiver() {
		held |= holdsOf(c.this) & holdsInput
	}
	hasInput := held&holdsInput != 0 && m.request != nil
	if now := (turn{m.rootStart, m.request.chosenTool()}); h.turn != now {
		h.turn, h.turnRuns, h.turnSpent, h.bySignature = now, 0, 0, nil
	}
	switch {
	case m.exhausted() || m.impatient() && !m.cannotWait(f, c, hasInput):
		return m.skip(f, c)
	case m.stack.depth >= MaxCallDepth:
		if hasInput {
			m.complain(m.site(c.pos()), tooDeep)
		}
		return m.skip(f, c)
	case f.active >= 2 || h.active >= 4:
		return m.skipRecursive(f, c)
	case hasInput:
		return m.enterWithInput(f, c)
	}
	return m.enterPlain(f, c, held)
}

// cannotWait reports whether a call is followed even once patience has run out.
func (m *machine) cannotWait(f *function, c *call, hasInput bool) bool {
	h := f.state
	return c.getter || h.runs == 0 && m.heatOf(f.code) >= usesSink || h.reachesSink && (hasInput || h.lastCost <= costlyRun)
}

func (m *machine) enterWithInput(f *function, c *call) value {
	h := f.state
	costly := h.inputSpent > inputAllowance && h.inputSpent/h.inputRuns > costlyRun
	// A logger is the usual case.
	inert := c.discarded && !h.hasEffect && h.inputRuns >= inertRuns
	switch {
	case !h.reachesSink && (costly || inert):
		if !h.isNew(m.useOf(f, c)) {
			return m.skip(f, c)
		}
	case h.active > 0 && f.active > 0 || costly && h.lastCost > inputAllowance:
		fingerprint := m.signature(f, c) + m.useOf(f, c) + uint64(m.pass)
		if !h.isNew(fingerprint) {
			return join(h.seen[fingerprint], m.skip(f, c))
		}
		h.seen[fingerprint] = m.runAndCount(f, c, true)
		return h.seen[fingerprint]
	}
	if h.turnSpent > inputAllowance && (!h.reachesSink || h.turnRuns > maxSinkRuns) {
		return m.runOncePerSignature(f, c)
	}
	return m.runAndCount(f, c, true)
}

func (h *history) isNew(fingerprint uint64) bool {
	if h.seen == nil {
		h.seen = map[uint64]value{}
	}
	_, old := h.seen[fingerprint]
	if !old {
		h.seen[fingerprint] = nil
	}
	return !old
}

func (m *machine) runAndCount(f *function, c *call, hasInput bool) value {
	h := f.state
	steps, sinks, registrations := m.steps, m.sinks, m.registrations
	clock, trail, oldestWrite := m.clock, len(m.trail), m.oldestWrite
	h.runs++
	h.turnRuns++
	if h.active++; h.active == 1 {
		h.started = steps
	}
	f.active++
	f.sawInput, m.oldestWrite = f.sawInput || hasInput, settingUp
	result := m.run(f, c)
	f.active--
	h.active--
	h.lastCost, h.lastResult = m.steps-steps, result
	h.turnSpent += h.lastCost
	h.reachesSink = h.reachesSink || m.sinks > sinks
	switch useful := m.sinks > sinks && h.lastCost < costlyRun || m.registrations > registrations; {
	case hasInput:
		h.inputRuns++
		h.inputSpent += h.lastCost
		h.hasEffect = h.hasEffect || m.dead || m.oldestWrite <= clock || m.checkedSince(trail)
	case useful && h.usefulRuns < maxUsefulRuns:
		h.usefulRuns++
	default:
		h.spent += h.lastCost
	}
	m.oldestWrite = min(m.oldestWrite, oldestWrite)
	return result
}

func (m *machine) checkedSince(mark int) bool {
	for _, w := range m.trail[mark:] {
		if w.cell.kind == limitsCell {
			return true
		}
	}
	return false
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

// guess runs a function that may not be the one meant. It follows calls only for a while, unless it reaches a sink.
func (m *machine) guess(f *function, c *call) value {
	if m.patience != 0 || f.state.reachesSink {
		return m.enter(f, c)
	}
	m.patience = m.steps + guessAllowance
	defer func() { m.patience = 0 }()
	return m.enter(f, c)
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
