package domain

import (
	"fmt"
	"slices"

	"github.com/mcp-shellguard/shellguard/internal/audit/ir"
)

// maxEvents caps the events kept for one hole. The calls between them are always kept.
const maxEvents = 12

// Event is something that happened to input on its way. The calls that it passed through are not
// recorded as it goes: they follow from the call stacks of two events.
type Event struct {
	previous *Event
	Stack    *Activation
	Site     ir.Site
	note     string
	count    int
}

// Step is one place on the way from a handler to a sink.
type Step struct {
	Site ir.Site
	Note string
}

// Mark notes an event on the holes that v itself may be.
func (heap *Heap) Mark(v Value, pos ir.Pos, note string) Value {
	if !Tainted(v) {
		return v
	}
	return Map(v, func(v Value) Value {
		h, ok := v.(*Taint)
		if !ok || h.Doubt() != nil || h.Trace.count >= maxEvents || h.Trace.note == note && h.Trace.Stack == heap.Stack {
			return v
		}
		marked := *h
		marked.Trace = &Event{h.Trace, heap.Stack, heap.Site(pos), note, h.Trace.count + 1}
		return &marked
	})
}

// Input is the origin of a hole that reached a sink.
type Input struct {
	// Tools names the tools that were being served: usually one.
	Tools []string
	// Noun is "tool", "prompt", "resource" or "route".
	Noun  string
	Param string
	// Doubt is set in place of those where it isn't known to be input. Origin is the request that it came with.
	Doubt  *Doubt
	Origin *Request
	last   *Event
}

// Start gives the place where the input or the doubt arose.
func (in Input) Start() ir.Site {
	e := in.last
	for e.previous != nil && e.previous.Site.Module != nil {
		e = e.previous
	}
	return e.Site
}

// InputOf describes a taint that reaches the named sink.
func (heap *Heap) InputOf(h *Taint, sink ir.Site, name string) Input {
	r := h.Source.Request
	input := Input{Doubt: r.Doubt, Origin: r, last: &Event{previous: h.Trace, Stack: heap.Stack, Site: sink, note: name}}
	if r.Doubt != nil {
		return input
	}
	input.Noun, input.Param, input.Tools = r.Handler.Model.Noun, h.Source.Param, []string{r.Handler.Name}
	if input.Param == "" {
		input.Param = "arguments"
	}
	var tools []string
	for _, a := range Alts(h.Tool) {
		if name, ok := StringOf(a.Value); ok {
			tools = append(tools, name)
		}
	}
	if tools != nil {
		input.Tools = tools
	}
	return input
}

// Distance grows with the length of Steps, and costs less.
func (in Input) Distance() (steps int) {
	for e := in.last; e.previous != nil; e = e.previous {
		if steps++; e.Stack != e.previous.Stack {
			steps += e.Stack.NamedCalls - commonCaller(e.Stack, e.previous.Stack).namedCallsOrZero()
		}
	}
	return steps
}

func (a *Activation) namedCallsOrZero() int {
	if a == nil {
		return 0
	}
	return a.NamedCalls
}

// Steps gives the way from the handler to the sink.
func (in Input) Steps() []Step {
	var steps []Step
	for e := in.last; e != nil; e = e.previous {
		if e.previous == nil {
			steps = append(steps, Step{e.Site, fmt.Sprintf("the %s receives %s", in.Noun, in.Param)})
			break
		}
		steps = append(steps, Step{e.Site, e.note})
		shared := commonCaller(e.Stack, e.previous.Stack)
		for a := e.Stack; a != shared && a.Caller != nil; a = a.Caller {
			// A handler's own call, and a callback's from a library, have no place to show.
			if a.Named && a.Caller.Caller != nil {
				steps = append(steps, Step{a.Site, "passed to " + a.Name + "()"})
			}
		}
	}
	steps[0].Note = "reaches " + steps[0].Note
	slices.Reverse(steps)
	return slices.Compact(steps)
}

func commonCaller(a, b *Activation) *Activation {
	for a != b && a != nil && b != nil {
		if a.Depth >= b.Depth {
			a = a.Caller
		} else {
			b = b.Caller
		}
	}
	if a != b {
		return nil
	}
	return a
}
