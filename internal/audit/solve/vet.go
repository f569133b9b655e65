package solve

import "slices"

// A path that is looked up once and kept in a variable is shared state, but no caller can put input there.
// That shows in the functions that assign to it, which is far less work than settling all that they may be reached from.

// vet trusts the suspected holders to which nothing assigns input, whatever it is given. It reports whether there are any.
func (s *solver) vet() bool {
	m := s.machine
	s.vetting = true
	defer func() { s.vetting = false }()
	holders := slices.DeleteFunc(slices.Clone(m.Suspected), func(holder any) bool {
		return len(s.assigners[holder]) > s.program.Budgets.Candidates ||
			slices.ContainsFunc(s.assigners[holder], func(by mention) bool { return by.by.summary == nil })
	})
	// They are trusted while each other's assignments are looked at, until no more fail.
	for until := m.Steps + s.program.Budgets.ThoroughSteps/2; ; {
		clear(m.Trusted)
		for _, holder := range holders {
			m.Trusted[holder] = true
		}
		vetted, count := map[*outline]bool{}, len(holders)
		for _, holder := range holders {
			for _, by := range s.assigners[holder] {
				m.Tainted[holder] = m.Tainted[holder] || m.Steps > until
				if o := by.by; !vetted[o] && !m.Tainted[holder] && !s.isConstructor(o) {
					vetted[o] = true
					m.Vet(o.summary.Sample)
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
