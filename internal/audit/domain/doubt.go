package domain

import "github.com/mcp-shellguard/shellguard/internal/audit/ir"

// Every approximation goes through a doubt: a taint that stands for what may be input, and says why
// that isn't known. It is checked, quoted and passed on as input is, so a call that it reaches
// unchecked is undecided, and one that it reaches checked is clear.

// Doubt is why a value may be input.
type Doubt struct {
	// Reason is a clause for the report, which a place follows.
	Reason string
	// Limit is set where a budget hid input that is known to exist.
	Limit bool
}

var crowded = &Request{Doubt: &Doubt{Reason: "one value holds more than the analysis tells apart, which is a limit", Limit: true}}

var wholeRequest = &Request{Doubt: &Doubt{Reason: "a request is used as a whole, and which part comes out isn't known"}}

// NewDoubt gives a value that may be any input. Those of one request are told from others by it.
func (r *Request) NewDoubt(at ir.Site) *Taint {
	source := &Source{Request: r, Checked: Cell{Kind: ConstraintCell}}
	return &Taint{Source: source, Constraint: Unconstrained, Trace: &Event{Stack: &Activation{}, Site: at}}
}

// Doubt gives a value that may be any input, for a reason that arose at pos.
func (heap *Heap) Doubt(why Doubt, pos ir.Pos) *Taint {
	doubt := (&Request{Doubt: &why}).NewDoubt(heap.Site(pos))
	doubt.Source.Checked.Born = heap.Clock
	return doubt
}

// Doubt gives the reason why t may be input, or nil where it is known to be.
func (t *Taint) Doubt() *Doubt { return t.Source.Request.Doubt }

// IsInput reports whether v is a taint that is known to be input.
func IsInput(v Value) bool {
	t, ok := v.(*Taint)
	return ok && t.Doubt() == nil
}

// lost stands in for a taint that there is no room for.
func lost(t *Taint) *Taint {
	if t.Doubt() != nil {
		return t.Source.Request.NewDoubt(t.Trace.Site)
	}
	return crowded.NewDoubt(t.Trace.Site)
}
