package interp

import (
	"github.com/mcp-shellguard/shellguard/internal/audit/domain"
	"github.com/mcp-shellguard/shellguard/internal/audit/ir"
)

// Most calls that are clear owe nothing to shared state, or to calls that were skipped, and then neither needs to be
// worked out in full. A suspicious run shows which do: it takes both to give a doubt, and leaves no trace.

// suspects says what gives a doubt in a suspicious run.
type suspects uint8

const (
	sharedState suspects = 1 << iota
	callers
)

// vetting is what is known of the holders of shared state. A holder is a variable, or the name of a property.
type vetting struct {
	// Suspected lists those that a suspicious run has read. Of them, Trusted holds those that give no doubt,
	// and Tainted those that a suspicious run has stored one in.
	Suspected        []any
	Trusted, Tainted map[any]bool
	// Unfollowed is set once a suspicious run has skipped a call that may lead its doubt to a sink.
	Unfollowed bool
	// suspicions counts the doubts that suspicious runs were given.
	suspicions int
}

func newVetting() vetting { return vetting{Trusted: map[any]bool{}, Tainted: map[any]bool{}} }

// Suspect runs a root suspiciously, and gives what it would do with shared state.
func (m *Machine) Suspect(root *Root) *domain.Run {
	return m.runSuspiciously(root, sharedState, "shared state that it reads hadn't settled")
}

// SuspectCallers runs f on arguments, a receiver and a closure that may all be input.
func (m *Machine) SuspectCallers(f *domain.Function) {
	m.runSuspiciously(m.callOnDoubts(f), callers, "the callers of "+describe(f)+" weren't all followed")
}

// Vet runs f on those and on suspect shared state, to see what it may store.
func (m *Machine) Vet(f *domain.Function) {
	m.runSuspiciously(m.callOnDoubts(f), sharedState|callers, "")
}

func (m *Machine) runSuspiciously(root *Root, what suspects, reason string) *domain.Run {
	suspicious := *root
	suspicious.Tentative, suspicious.body = true, func() {
		m.speculative, m.suspects = true, what
		m.suspicion = &domain.Request{Doubt: &domain.Doubt{Reason: reason + ", which is a limit"}}
		root.body()
	}
	return m.RunRoot(&suspicious)
}

func (m *Machine) callOnDoubts(f *domain.Function) *Root {
	return &Root{Kind: ProbeRoot, Site: siteOf(f), Function: f, body: func() {
		doubt := func() domain.Value { return m.suspect(-1) }
		c := m.doubtfulArguments(len(f.Code.Params), doubt)
		// A caller may also have thrown what f recovers.
		m.Thrown = doubt()
		if f.UsesReceiver() {
			c.This = domain.Join(m.ReceiverFor(f), doubt())
		}
		m.runAndCount(f, c, true)
	}}
}

func (m *Machine) suspect(pos ir.Pos) domain.Value {
	m.suspicions++
	return m.suspicion.NewDoubt(m.Site(pos))
}

// enterSuspiciously makes a call without input, which to skip would be to doubt, unless its like needed no doubt.
func (m *Machine) enterSuspiciously(f *domain.Function, c *domain.Call) domain.Value {
	s, use, before := f.Summary, m.useOf(f, c), m.suspicions
	if s.Trusted[use] && !s.ReachesSink && domain.Every(s.LastResult, domain.IsTextual) {
		return domain.Unknown
	}
	result := m.runAndCount(f, c, false)
	if m.suspicions == before && !domain.Tainted(result) {
		isNew(&s.Trusted, use)
	}
	return result
}

// suspectedVariable gives the value of a variable in a suspicious run.
func (m *Machine) suspectedVariable(v *ir.Var, frame *domain.Frame) domain.Value {
	c := &frame.Cells[v.Slot]
	// A closure's variables came from its maker's arguments, or from what shared state held then.
	isParameter := m.suspects&callers != 0 && frame.Parent != nil && m.IsShared(c.Born) &&
		(m.solver.TakesArguments(frame.Scope) || m.suspects&sharedState != 0 && !m.solver.SetsUp(frame.Scope))
	if isParameter && !domain.Every(c.Value, domain.IsCode) {
		return domain.Join(c.Value, m.suspect(-1))
	}
	return m.suspectedIn(v, c.Value, c, v.Volatile)
}

// suspectedIn is suspected for a cell of a holder, which is left alone if all that is ever assigned to it is clean.
func (m *Machine) suspectedIn(holder any, v domain.Value, c *domain.Cell, assigned bool) domain.Value {
	if m.suspects&sharedState == 0 || m.Trusted[holder] {
		return v
	}
	before, filled := m.suspicions, m.solver.IsFilled(holder) || domain.Some(v, keepsArguments) && m.solver.IsFed(holder)
	if v = m.suspected(v, c, assigned || filled); m.suspicions > before && assigned && !filled && m.isNew(holder, "suspected") {
		m.Suspected = append(m.Suspected, holder)
	}
	return v
}

// suspected gives v, which is read from c, with a doubt if the run is suspicious and c may change.
func (m *Machine) suspected(v domain.Value, c *domain.Cell, mayChange bool) domain.Value {
	if m.suspects&sharedState == 0 || !m.IsShared(c.Born) || !mayChange && !c.Written || v != nil && domain.Every(v, domain.IsCode) {
		return v
	}
	return domain.Join(v, m.suspect(-1))
}

// ReadCell reads a cell that no holder names, and that another root may write.
func (m *Machine) ReadCell(c *domain.Cell) domain.Value {
	m.Touch(c)
	return m.suspected(m.Refresh(c.Value), c, false)
}

// noteAssigned is told of each assignment of input.
func (m *Machine) noteAssigned(holder any) {
	if m.suspects == sharedState|callers {
		m.Tainted[holder] = true
	}
}

// suspectCall stands in for a call that is skipped, which may give input or store it in its arguments.
func (m *Machine) suspectCall(f *domain.Function, c *domain.Call) domain.Value {
	hasInput := (c.Holds()|m.ownContents(f))&domain.HoldsInput != 0
	if m.suspects == callers && !hasInput {
		return nil
	}
	doubt := m.suspect(c.Pos())
	if hasInput {
		m.modifyOperands(f, c, func() domain.Value { return doubt })
	}
	return doubt
}

// suspectLent doubts the properties that others may assign to, of an object that a request has put in shared state.
func (m *Machine) suspectLent(o *domain.Object) {
	for i := 0; i < len(o.Fields) && m.suspects&sharedState != 0; i++ {
		if name := o.Fields[i].Name; m.mutated[name] && !m.Trusted[name] {
			m.SetField(o, name, m.suspect(-1), false)
		}
	}
}

// keepsArguments reports whether v is an object of which nothing is known but that it keeps what it is given.
func keepsArguments(v domain.Value) bool {
	e, ok := v.(*domain.External)
	return ok && e.IsInstance() && e.Model.Builtin == 0
}

// Lend runs code that is handed a callback. In a suspicious run it gives a doubt if that may have left the callback
// in shared state, where another request can call it.
func (m *Machine) Lend(body func()) domain.Value {
	if m.suspects&sharedState == 0 || m.Run == nil {
		body()
		return nil
	}
	before := m.Run.SharedCode
	if body(); m.Run.SharedCode == before {
		return nil
	}
	return m.suspect(-1)
}
