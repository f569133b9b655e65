package flow

import "slices"

// The allowances for calls without input, which only set the program up and give its sinks their shape.
const (
	// plainAllowance is for all of a function's calls. Runs that register a handler or reach a sink
	// are free, up to maxUsefulRuns. Functions that are handed code get more.
	plainAllowance = 600
	codeAllowance  = 20_000
	maxUsefulRuns  = 2_048
	// coldAllowance is for one call far from any sink or handler, and all that it calls.
	coldAllowance = 3_000
	// searchAllowance is how long a root looks for its next handler before it takes every call for such a one.
	searchAllowance = 300_000
)

func (m *machine) enterPlain(f *function, c *call, held holds) value {
	if !m.worthRunning(f.state, c) {
		return m.skip(f, c)
	}
	if allowance := m.plainPatience(f, held); m.patience == 0 && allowance > 0 {
		m.patience = m.steps + allowance
		defer func() { m.patience = 0 }()
	}
	return m.runAndCount(f, c, false)
}

// plainPatience gives the steps that a call without input may take with all that it calls, or 0 for no bound.
// What it skips is swept later, if it matters.
func (m *machine) plainPatience(f *function, held holds) int {
	switch h := m.heatOf(f.code); {
	case h != registers && held&holdsCode == 0:
		if !m.mayServe {
			return (1 + int(h)) * coldAllowance / 8
		}
		return (1 + int(h)) * coldAllowance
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
