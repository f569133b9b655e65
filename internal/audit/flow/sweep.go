package flow

import "github.com/mcp-shellguard/shellguard/internal/audit/ir"

func (m *machine) enqueue(h *history) { m.functions = append(m.functions, h) }

// sortNewFunctions queues the functions that have come to be both warm and made into a closure.
func (m *machine) sortNewFunctions() {
	queue := func(h *history) {
		if h == nil || h.sample == nil || h.queued || !m.own[h.sample.code.Module] || m.heatOf(h.sample.code) == cold {
			return
		}
		if h.queued = true; h.sample.code.Local && !h.sample.code.Exported {
			m.helpers = append(m.helpers, h)
		} else {
			m.entries = append(m.entries, h)
		}
	}
	for _, h := range m.functions[m.sorted:] {
		queue(h)
	}
	for _, o := range m.warming {
		queue(m.histories[o.code])
	}
	m.sorted, m.warming = len(m.functions), nil
}

// sweepEntry runs the next function that nothing has called and that others may.
func (m *machine) sweepEntry() bool {
	m.sortNewFunctions()
	for len(m.entries) > 0 {
		h := m.entries[0]
		m.entries = m.entries[1:]
		if h.runs == 0 {
			m.sweep(h.sample)
			return true
		}
	}
	return false
}

// sweepHelper takes the last declared first, since a function tends to follow those that it calls.
func (m *machine) sweepHelper() bool {
	for len(m.helpers) > 0 {
		h := m.helpers[len(m.helpers)-1]
		m.helpers = m.helpers[:len(m.helpers)-1]
		if h.runs == 0 {
			m.sweep(h.sample)
			return true
		}
	}
	return false
}

// sweepAgain covers the callers that weren't seen of a function with a sink: those that were
// skipped, and a library's users.
func (m *machine) sweepAgain() {
	for _, h := range m.functions {
		code := h.sample.code
		if h.ownSink && m.own[code.Module] && (h.skipped || code.Exported && len(m.handlers) == 0) {
			m.sweep(h.sample)
		}
	}
}

func (m *machine) sweep(f *function) {
	m.root(ir.Site{Module: f.code.Module, Pos: f.code.Pos}, nil, func() {
		c := unknownArguments()
		if load := f.state.load; load != nil {
			load.run(c)
			return
		}
		if f.class != nil {
			m.construct(f, c)
			return
		}
		if f.usesReceiver() {
			c.this = m.receiverFor(f)
		}
		if allowance := m.plainPatience(f, 0); allowance > 0 {
			m.patience = m.steps + allowance
		}
		m.runAndCount(f, c, false)
	})
}
