package interp

import (
	"github.com/mcp-shellguard/shellguard/internal/audit/domain"
	"github.com/mcp-shellguard/shellguard/internal/audit/ir"
)

func (m *machine) enqueue(h *domain.Summary) { m.functions = append(m.functions, h) }

// sortNewFunctions queues the functions that have come to be both warm and made into a closure.
func (m *machine) sortNewFunctions() {
	queue := func(h *domain.Summary) {
		if h == nil || h.Sample == nil || h.Queued || !m.own[h.Sample.Code.Module] || m.heatOf(h.Sample.Code) == cold {
			return
		}
		if h.Queued = true; h.Sample.Code.Local && !h.Sample.Code.Exported {
			m.helpers = append(m.helpers, h)
		} else {
			m.entries = append(m.entries, h)
		}
	}
	for _, h := range m.functions[m.sorted:] {
		queue(h)
	}
	for _, o := range m.warming {
		queue(m.summaries[o.code])
	}
	m.sorted, m.warming = len(m.functions), nil
}

// sweepEntry runs the next function that nothing has called and that others may.
func (m *machine) sweepEntry() bool {
	m.sortNewFunctions()
	for len(m.entries) > 0 {
		h := m.entries[0]
		m.entries = m.entries[1:]
		if h.Runs == 0 {
			m.sweep(h.Sample)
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
		if h.Runs == 0 {
			m.sweep(h.Sample)
			return true
		}
	}
	return false
}

// sweepAgain covers the callers that weren't seen of a function with a sink: those that were
// skipped, and a library's users.
func (m *machine) sweepAgain() {
	for _, h := range m.functions {
		code := h.Sample.Code
		if h.OwnSink && m.own[code.Module] && (h.Skipped || code.Exported && len(m.handlers) == 0) {
			m.sweep(h.Sample)
		}
	}
}

func (m *machine) sweep(f *domain.Function) {
	m.root(ir.Site{Module: f.Code.Module, Pos: f.Code.Pos}, nil, func() {
		c := unknownArguments()
		if load := f.Summary.Load; load != nil {
			load.Run(c)
			return
		}
		if f.Class != nil {
			m.construct(f, c)
			return
		}
		if f.UsesReceiver() {
			c.This = m.receiverFor(f)
		}
		if allowance := m.plainPatience(f, 0); allowance > 0 {
			m.patience = m.Steps + allowance
		}
		m.runAndCount(f, c, false)
	})
}
