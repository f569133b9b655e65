package flow

import (
	"hash/maphash"
	"slices"
	"strings"

	"github.com/mcp-shellguard/shellguard/internal/audit/ir"
)

// A function's body runs anew for each call, since whether run(file, args, options) is dangerous
// depends on each caller's values. What keeps that finite is an allowance of steps for each
// function. Past it, a call without input is skipped, and one with input runs once for each
// combination of inputs.
const (
	// plainAllowance is for all of a function's calls without input. Runs that register a handler
	// or reach a sink are free, up to maxUsefulRuns. Functions that are handed code get more.
	plainAllowance = 600
	codeAllowance  = 20_000
	maxUsefulRuns  = 2_048
	// cheapRun is the cost up to which a function runs again for each tool, as it may read stored input.
	cheapRun = 200

	// inputAllowance is for a function's calls with input on behalf of one tool.
	inputAllowance = 20_000
	// costlyRun is the cost above which a function that has used its allowance over all tools without
	// reaching a sink runs only for uses that it hasn't seen. Validators and quoting cost far less.
	costlyRun = 1_500
	// coldAllowance is for a call without input, far from any sink or handler, and all that it calls.
	coldAllowance = 3_000
	// searchAllowance is how long a root looks for its next handler before it takes every call for such a one.
	searchAllowance = 300_000
	// guessAllowance is for a method that is tried for its name alone.
	guessAllowance = 30_000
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
	sample               *function
	sampleIsDead, queued bool
	// load is set for a bundled module, which only that may run.
	load *native

	runs, spent, lastCost int
	usefulRuns            int
	inputRuns, inputSpent int
	uses                  map[uint64]bool
	// classes lists those whose instances it was given after its allowance had run out.
	classes []*history
	// started is when the outermost of its active runs did.
	active, started int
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
	if f.usesReceiver() {
		held |= holdsOf(c.this) & holdsInput
	}
	hasInput := held&holdsInput != 0 && m.request != nil
	if now := (turn{m.rootStart, m.request.chosenTool()}); h.turn != now {
		h.turn, h.turnRuns, h.turnSpent, h.bySignature = now, 0, 0, nil
	}
	switch {
	case m.exhausted() || m.impatient() && !c.getter && (m.heatOf(f.code) < usesSink || h.runs > 0) && (!h.reachesSink || h.lastCost > costlyRun && !hasInput):
		return m.skip(f, c)
	case m.stack.depth >= MaxCallDepth:
		if hasInput {
			m.complain(m.site(c.pos()), tooDeep)
		}
		return m.skip(f, c)
	case f.active >= 2 || h.active >= 4:
		return m.skipRecursive(f, c)
	case !hasInput:
		if !m.worthRunning(h, c) {
			return m.skip(f, c)
		}
		if allowance := m.plainPatience(f, held); m.patience == 0 && allowance > 0 {
			m.patience = m.steps + allowance
			defer func() { m.patience = 0 }()
		}
	case h.inputSpent > inputAllowance && !h.reachesSink && h.inputSpent/h.inputRuns > costlyRun && !m.isNewUse(f, c):
		return m.skip(f, c)
	case h.turnSpent > inputAllowance && (!h.reachesSink || h.turnRuns > maxSinkRuns):
		return m.runOncePerSignature(f, c)
	}
	f.sawInput = f.sawInput || hasInput
	return m.runAndCount(f, c, hasInput)
}

func (m *machine) impatient() bool { return m.patience != 0 && m.steps > m.patience }

// plainPatience gives the steps that a call without input may take with all that it calls, or 0 for no bound.
// What it skips is swept later, if it matters.
func (m *machine) plainPatience(f *function, held holds) int {
	switch h := m.heatOf(f.code); {
	case h != registers && held&holdsCode == 0:
		return coldAllowance * (1 + 2*int(h))
	case m.steps-m.lastFind > searchAllowance:
		return coldAllowance
	}
	return 0
}

func (m *machine) worthRunning(h *history, c *call) bool {
	spent := h.spent
	if h.active > 0 {
		spent += m.steps - h.started
	}
	switch {
	case h.runs == 0 || spent < plainAllowance:
		return true
	case h.active > 0:
		return false
	case m.request == nil && h.meetsNewClass(c.args):
		return true
	case h.lastCost < cheapRun && (c.getter || m.request != nil && h.turnRuns < 4 || m.settingUp() && m.stack.depth < 2 && m.loopDepth == 0):
		return true
	case (h.runs == 1 || h.lastCost < 2*cheapRun && spent < codeAllowance) && slices.ContainsFunc(c.all(), offersCode):
		return true
	}
	return m.request != nil && h.turnRuns == 0 && h.reachesSink
}

// maxClasses caps the classes for whose instances one function is run.
const maxClasses = 256

// meetsNewClass reports whether an argument is the first instance of its class that the function is given, as each tool is to a registry.
func (h *history) meetsNewClass(args []value) bool {
	for _, v := range args {
		if class := activeClassOf(v); class != nil && len(h.classes) < maxClasses && !slices.Contains(h.classes, class.state) {
			h.classes = append(h.classes, class.state)
			return true
		}
	}
	return false
}

// activeClassOf gives the class of v, if v is an instance of one with methods.
func activeClassOf(v value) *function {
	if o, ok := v.(*object); ok {
		if class := classOf(o); class != nil && class.prototype.holds&holdsCode != 0 {
			return class
		}
	}
	return nil
}

// offersCode reports whether an argument is a function, or a plain object with one.
func offersCode(v value) bool {
	if o, ok := v.(*object); ok && o.bases == nil && len(o.fields) <= indexedFields {
		return slices.ContainsFunc(o.fields, func(f field) bool { return isCode(f.cell.value) })
	}
	return isCode(v)
}

func (m *machine) runAndCount(f *function, c *call, hasInput bool) value {
	h := f.state
	steps, sinks, useful := m.steps, m.sinks, m.registrations
	h.runs++
	h.turnRuns++
	if h.active++; h.active == 1 {
		h.started = steps
	}
	f.active++
	result := m.run(f, c)
	f.active--
	h.active--
	h.lastCost, h.lastResult = m.steps-steps, result
	h.turnSpent += h.lastCost
	if hasInput {
		h.inputRuns++
		h.inputSpent += h.lastCost
	}
	h.reachesSink = h.reachesSink || m.sinks > sinks
	if (m.sinks > sinks && h.lastCost < costlyRun || m.registrations > useful) && h.usefulRuns < maxUsefulRuns {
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

// maxNameLength tells a constant that may select a branch from a message.
const maxNameLength = 48

// isNewUse reports whether a call differs from the earlier ones in what could lead it elsewhere:
// the functions and the names that it is given or closes over.
func (m *machine) isNewUse(f *function, c *call) bool {
	var sum maphash.Hash
	sum.SetSeed(m.seed)
	var add func(v value, depth int)
	add = func(v value, depth int) {
		m.steps++
		switch v := unbindAll(v).(type) {
		case *ir.Const:
			if len(v.Text) <= maxNameLength && !strings.Contains(v.Text, " ") {
				maphash.WriteComparable(&sum, v.Text)
			}
		case *function:
			maphash.WriteComparable(&sum, v.state.id)
			if depth > 0 && v.scope != nil && v.scope.parent != nil {
				for i := range v.scope.cells[:min(len(v.scope.cells), maxAlternatives)] {
					if inner := v.scope.cells[i].value; !isTextual(inner) {
						add(inner, depth-1)
					}
				}
			}
		case *object:
			for _, field := range v.fields[:min(len(v.fields), maxAlternatives)] {
				if depth > 0 && (v.holds&holdsCode != 0 || depth > 1) {
					add(field.cell.value, min(depth-1, 1))
				}
			}
			if len(v.bases) > 0 {
				if prototype, ok := v.bases[0].(*object); ok && prototype.class != nil {
					add(prototype.class, 0)
				}
			}
		}
	}
	add(f, 3)
	add(c.this, 1)
	for _, v := range c.all() {
		add(v, 2)
	}
	h := f.state
	if h.uses[sum.Sum64()] {
		return false
	}
	if h.uses == nil {
		h.uses = map[uint64]bool{}
	}
	h.uses[sum.Sum64()] = true
	return true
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
