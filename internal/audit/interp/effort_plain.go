package interp

import (
	"slices"

	"github.com/mcp-shellguard/shellguard/internal/audit/domain"
)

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

func (m *machine) enterPlain(f *domain.Function, c *domain.Call, held domain.Contents) domain.Value {
	if !m.worthRunning(f.Summary, c) {
		return m.skip(f, c)
	}
	if allowance := m.plainPatience(f, held); m.patience == 0 && allowance > 0 {
		m.patience = m.Steps + allowance
		defer func() { m.patience = 0 }()
	}
	return m.runAndCount(f, c, false)
}

// plainPatience gives the steps that a call without input may take with all that it calls, or 0 for no bound.
// What it skips is swept later, if it matters.
func (m *machine) plainPatience(f *domain.Function, held domain.Contents) int {
	switch h := m.heatOf(f.Code); {
	case h != registers && held&domain.HoldsCode == 0:
		if !m.mayServe {
			return (1 + int(h)) * coldAllowance / 8
		}
		return (1 + int(h)) * coldAllowance
	case m.Steps-m.lastFind > searchAllowance:
		return coldAllowance
	}
	return 0
}

func (m *machine) worthRunning(h *domain.Summary, c *domain.Call) bool {
	spent := h.Spent
	if h.Active > 0 {
		spent += m.Steps - h.Started
	}
	switch {
	case h.Runs == 0 || spent < plainAllowance:
		return true
	case h.Active > 0:
		return false
	case m.Request == nil && meetsNewClass(h, c.Args):
		return true
	case h.LastCost < cheapRun && (c.Getter || m.Request != nil && h.TurnRuns < 4 || m.settingUp() && m.Stack.Depth < 2 && m.loopDepth == 0):
		return true
	case (h.Runs == 1 || h.LastCost < 2*cheapRun && spent < codeAllowance) && slices.ContainsFunc(c.All(), offersCode):
		return true
	}
	return m.Request != nil && h.TurnRuns == 0 && h.ReachesSink
}

// maxClasses caps the classes for whose instances one function is run.
const maxClasses = 256

// meetsNewClass reports whether an argument is the first instance of its class that the function is given, as each tool is to a registry.
func meetsNewClass(h *domain.Summary, args []domain.Value) bool {
	for _, v := range args {
		if class := domain.ActiveClassOf(v); class != nil && len(h.Classes) < maxClasses && !slices.Contains(h.Classes, class.Summary) {
			h.Classes = append(h.Classes, class.Summary)
			return true
		}
	}
	return false
}

// offersCode reports whether an argument is a function, or a plain object with one.
func offersCode(v domain.Value) bool {
	if o, ok := v.(*domain.Object); ok && o.Bases == nil && len(o.Fields) <= domain.IndexedFields {
		return slices.ContainsFunc(o.Fields, func(f domain.Field) bool { return domain.IsCode(f.Cell.Value) })
	}
	return domain.IsCode(v)
}
