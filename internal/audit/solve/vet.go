package solve

import (
	"maps"
	"slices"

	"github.com/mcp-shellguard/shellguard/internal/audit/ir"
	"github.com/mcp-shellguard/shellguard/internal/audit/sink"
)

// A path that is looked up once and kept in a variable is shared state, but no caller can put input there.
// That shows in the functions that assign to it, which is far less work than settling all that they may be reached from.

// vet trusts the suspected holders to which nothing assigns input, whatever it is given. It reports whether there are any.
func (s *solver) vet() bool {
	m := s.machine
	clear(m.Tainted)
	holders := slices.DeleteFunc(slices.Clone(m.Suspected), func(holder any) bool {
		return len(s.assigners[holder]) > s.program.Budgets.Candidates ||
			slices.ContainsFunc(s.assigners[holder], func(by mention) bool { return by.by.summary == nil || by.by.code.Generator })
	})
	// They are trusted while each other's assignments are looked at, until no more fail.
	m.Suspected = nil
	trusted := maps.Clone(m.Trusted)
	for until := m.Steps + s.program.Budgets.ThoroughSteps/2; ; {
		m.Trusted = maps.Clone(trusted)
		for _, holder := range holders {
			m.Trusted[holder] = true
		}
		vetted, count := map[*outline]bool{}, len(holders)
		for _, holder := range holders {
			for _, by := range s.assigners[holder] {
				m.Tainted[holder] = m.Tainted[holder] || m.Steps > until
				if o := by.by; !vetted[o] && !m.Tainted[holder] && !s.isConstructor(o) {
					vetted[o] = true
					s.try(func() { m.Vet(o.summary.Sample) }, func(*sink.Call) {})
				}
			}
		}
		if holders = slices.DeleteFunc(holders, func(holder any) bool { return m.Tainted[holder] }); len(holders) == count {
			return count > 0
		}
		for _, summary := range s.functions {
			summary.Trusted = nil
		}
	}
}

// isConstructor reports whether a function fills an object that isn't shared yet.
func (s *solver) isConstructor(o *outline) bool {
	return o.summary.Sample.Class != nil || o.code.Name != "" && o.code.Name == s.program.Library.Initializer
}

// prove closes the calls that stay clear whatever their own function is given, and whatever shared state holds.
func (s *solver) prove() {
	for _, o := range s.openFunctions() {
		// A generator is also given values while it runs.
		if o.summary != nil && o.summary.Load == nil && !o.summary.Registers && !o.code.Generator && !s.program.Cancelled() {
			fails := map[ir.Site]bool{}
			s.try(func() { s.machine.Vet(o.summary.Sample) }, func(run *sink.Call) {
				if !run.Unreached {
					fails[run.Site] = fails[run.Site] || s.program.Unsettles(run)
				}
			})
			for at, failed := range fails {
				if !failed && s.open[at] == o.code && !s.machine.Unfollowed {
					s.proved[at] = true
					delete(s.open, at)
				}
			}
		}
	}
}
