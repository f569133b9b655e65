package domain

import "github.com/mcp-shellguard/shellguard/internal/audit/ir"

// maxEvents caps the events kept for one taint. The calls between them are always kept.
const maxEvents = 12

// Event is something that happened to input on its way. The calls that it passed through are not
// recorded as it goes: they follow from the call stacks of two events.
type Event struct {
	Previous *Event
	Stack    *Activation
	Site     ir.Site
	Note     string
	count    int
}

// Mark notes an event on the taints that v itself may be.
func (heap *Heap) Mark(v Value, pos ir.Pos, note string) Value {
	if !Tainted(v) {
		return v
	}
	return Map(v, func(v Value) Value {
		h, ok := v.(*Taint)
		if !ok || h.Doubt() != nil || h.Trace.count >= maxEvents || h.Trace.Note == note && h.Trace.Stack == heap.Stack {
			return v
		}
		marked := *h
		marked.Trace = &Event{h.Trace, heap.Stack, heap.Site(pos), note, h.Trace.count + 1}
		return &marked
	})
}
