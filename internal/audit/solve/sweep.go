package solve

import (
	"github.com/mcp-shellguard/shellguard/internal/audit/domain"
	"github.com/mcp-shellguard/shellguard/internal/audit/interp"
)

// sweeper finds the relevant functions that nothing has called.
type sweeper struct {
	// functions lists all that have a closure; the first sorted of them have been considered.
	functions []*domain.Summary
	sorted    int
	// entries and helpers are those to sweep; helpers can only be called from their own module.
	entries, helpers []*domain.Summary
}

func (s *solver) NoteClosure(summary *domain.Summary) {
	s.functions = append(s.functions, summary)
	if o := s.outlines[summary.Sample.Code]; o != nil {
		o.summary = summary
	}
}

// sortNewFunctions queues the functions that have come to be both relevant and made into a closure.
func (s *solver) sortNewFunctions() {
	queue := func(o *outline) {
		if o == nil || o.summary == nil || o.queued || o.relevance == interp.Irrelevant {
			return
		}
		if o.queued = true; o.code.Local && !o.code.Exported {
			s.helpers = append(s.helpers, o.summary)
		} else {
			s.entries = append(s.entries, o.summary)
		}
	}
	for _, summary := range s.functions[s.sorted:] {
		queue(s.outlines[summary.Sample.Code])
	}
	for _, o := range s.raised {
		queue(o)
	}
	s.sorted, s.raised = len(s.functions), nil
}

// sweepEntry runs the next function that nothing has called and that others may.
func (s *solver) sweepEntry() bool {
	s.sortNewFunctions()
	for len(s.entries) > 0 {
		summary := s.entries[0]
		if s.entries = s.entries[1:]; summary.Runs == 0 {
			s.run(s.machine.SweepRoot(summary.Sample))
			return true
		}
	}
	return false
}

// sweepHelper takes the last declared first, since a function tends to follow those that it calls.
func (s *solver) sweepHelper() bool {
	for len(s.helpers) > 0 {
		summary := s.helpers[len(s.helpers)-1]
		if s.helpers = s.helpers[:len(s.helpers)-1]; summary.Runs == 0 {
			s.run(s.machine.SweepRoot(summary.Sample))
			return true
		}
	}
	return false
}

// sweepAgain gives a function's sinks the shapes that callers which weren't seen may: those that were
// skipped, and a library's users.
func (s *solver) sweepAgain() {
	for _, summary := range s.functions {
		code := summary.Sample.Code
		if summary.OwnSink && s.own[code.Module] && (summary.Skipped && summary.Deferred == nil || code.Exported && s.handlers == 0) {
			s.run(s.machine.SweepRoot(summary.Sample))
		}
	}
}
