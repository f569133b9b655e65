package interp

import (
	"github.com/mcp-shellguard/shellguard/internal/audit/domain"
	"github.com/mcp-shellguard/shellguard/internal/audit/ir"
)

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

func (m *machine) summaryOf(n ir.Node) *domain.Summary {
	h := m.summaries[n]
	if h == nil {
		h = &domain.Summary{Id: len(m.summaries)}
		m.summaries[n] = h
	}
	return h
}

func (m *machine) exhausted() bool { return m.Steps > m.budget }

func (m *machine) impatient() bool { return m.patience != 0 && m.Steps > m.patience }

// enter calls f, if that is worth the effort.
func (m *machine) enter(f *domain.Function, c *domain.Call) domain.Value {
	if f.Code == nil || m.InDeadCode {
		return domain.Unknown
	}
	h := f.Summary
	held := c.Holds() | f.Scope.Input()
	if f.UsesReceiver() {
		held |= domain.ContentsOf(c.This) & domain.HoldsInput
	}
	hasInput := held&domain.HoldsInput != 0 && m.Request != nil
	if now := (domain.Turn{m.RootStart, m.Request.ChosenTool()}); h.Turn != now {
		h.Turn, h.TurnRuns, h.TurnSpent, h.BySignature = now, 0, 0, nil
	}
	switch {
	case m.exhausted() || m.impatient() && !m.cannotWait(f, c, hasInput):
		return m.skip(f, c)
	case m.Stack.Depth >= MaxCallDepth:
		if hasInput {
			m.complain(m.Site(c.Pos()), tooDeep)
		}
		return m.skip(f, c)
	case f.Active >= 2 || h.Active >= 4:
		return m.skipRecursive(f, c)
	case hasInput:
		return m.enterWithInput(f, c)
	}
	return m.enterPlain(f, c, held)
}

// cannotWait reports whether a call is followed even once patience has run out.
func (m *machine) cannotWait(f *domain.Function, c *domain.Call, hasInput bool) bool {
	h := f.Summary
	return c.Getter || h.Runs == 0 && m.heatOf(f.Code) >= usesSink || h.ReachesSink && (hasInput || h.LastCost <= costlyRun)
}

func (m *machine) enterWithInput(f *domain.Function, c *domain.Call) domain.Value {
	h := f.Summary
	costly := h.InputSpent > inputAllowance && h.InputSpent/h.InputRuns > costlyRun
	// A logger is the usual case.
	inert := c.Discarded && !h.HasEffect && h.InputRuns >= inertRuns
	switch {
	case !h.ReachesSink && (costly || inert):
		if !isNew(h, m.useOf(f, c)) {
			return m.skip(f, c)
		}
	case h.Active > 0 && f.Active > 0 || costly && h.LastCost > inputAllowance:
		fingerprint := m.signature(f, c) + m.useOf(f, c) + uint64(m.pass)
		if !isNew(h, fingerprint) {
			return domain.Join(h.Seen[fingerprint], m.skip(f, c))
		}
		h.Seen[fingerprint] = m.runAndCount(f, c, true)
		return h.Seen[fingerprint]
	}
	if h.TurnSpent > inputAllowance && (!h.ReachesSink || h.TurnRuns > maxSinkRuns) {
		return m.runOncePerSignature(f, c)
	}
	return m.runAndCount(f, c, true)
}

func isNew(h *domain.Summary, fingerprint uint64) bool {
	if h.Seen == nil {
		h.Seen = map[uint64]domain.Value{}
	}
	_, old := h.Seen[fingerprint]
	if !old {
		h.Seen[fingerprint] = nil
	}
	return !old
}

func (m *machine) runAndCount(f *domain.Function, c *domain.Call, hasInput bool) domain.Value {
	h := f.Summary
	steps, sinks, registrations := m.Steps, m.sinks, m.registrations
	clock, trail, oldestWrite := m.Clock, len(m.Trail), m.OldestWrite
	h.Runs++
	h.TurnRuns++
	if h.Active++; h.Active == 1 {
		h.Started = steps
	}
	f.Active++
	f.SawInput, m.OldestWrite = f.SawInput || hasInput, settingUp
	result := m.run(f, c)
	f.Active--
	h.Active--
	h.LastCost, h.LastResult = m.Steps-steps, result
	h.TurnSpent += h.LastCost
	h.ReachesSink = h.ReachesSink || m.sinks > sinks
	switch useful := m.sinks > sinks && h.LastCost < costlyRun || m.registrations > registrations; {
	case hasInput:
		h.InputRuns++
		h.InputSpent += h.LastCost
		h.HasEffect = h.HasEffect || m.Dead || m.OldestWrite <= clock || m.checkedSince(trail)
	case useful && h.UsefulRuns < maxUsefulRuns:
		h.UsefulRuns++
	default:
		h.Spent += h.LastCost
	}
	m.OldestWrite = min(m.OldestWrite, oldestWrite)
	return result
}

func (m *machine) checkedSince(mark int) bool {
	for _, w := range m.Trail[mark:] {
		if w.Cell.Kind == domain.ConstraintCell {
			return true
		}
	}
	return false
}

func (m *machine) runOncePerSignature(f *domain.Function, c *domain.Call) domain.Value {
	h := f.Summary
	signature := m.signature(f, c)
	if result, ok := h.BySignature[signature]; ok {
		return domain.OrUnknown(result)
	}
	if len(h.BySignature) >= maxSignatures && !h.ReachesSink {
		return m.skip(f, c)
	}
	if h.BySignature == nil {
		h.BySignature = map[uint64]domain.Value{}
	}
	result := m.runAndCount(f, c, true)
	if h.BySignature != nil {
		h.BySignature[signature] = result
	}
	return result
}

// guess runs a function that may not be the one meant. It follows calls only for a while, unless it reaches a sink.
func (m *machine) guess(f *domain.Function, c *domain.Call) domain.Value {
	if m.patience != 0 || f.Summary.ReachesSink {
		return m.enter(f, c)
	}
	m.patience = m.Steps + guessAllowance
	defer func() { m.patience = 0 }()
	return m.enter(f, c)
}

// skipRecursive stands in for a call of a function that is already running.
func (m *machine) skipRecursive(f *domain.Function, c *domain.Call) domain.Value {
	f.Summary.Skipped = f.Summary.Skipped || c.Holds() != 0
	return domain.OrUnknown(m.PassOn(c.All()...))
}

// skip stands in for a call that isn't followed. Input that goes in comes out, and a function
// that gave an instance or a shared object is taken to give the like again.
func (m *machine) skip(f *domain.Function, c *domain.Call) domain.Value {
	f.Summary.Skipped = true
	result := domain.Value(domain.Unknown)
	switch last := f.Summary.LastResult.(type) {
	case *domain.Object:
		if last.Kind == domain.RecordObject && len(last.Bases) > 0 && !domain.Tainted(last) {
			result = domain.Join(last, domain.Unknown)
		}
	case *domain.Abstract:
		result = last
	}
	domain.EachElement(c.All(), func(v domain.Value) {
		if o, ok := v.(*domain.Object); ok {
			o.Escaped = true
		} else if domain.IsCode(v) {
			result = domain.Join(result, v)
		}
	})
	if o, ok := c.This.(*domain.Object); ok && f.Prototype != nil {
		o.Escaped = true
	}
	if result == domain.AnyBool || result == domain.AnyNumber {
		return result
	}
	return domain.Join(result, m.PassOn(c.All()...))
}
