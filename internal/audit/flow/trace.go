package flow

import (
	"fmt"
	"slices"

	"github.com/mcp-shellguard/shellguard/internal/audit/ir"
)

// maxEvents caps the events kept for one hole. The calls between them are always kept.
const maxEvents = 12

// event is something that happened to input on its way. The calls that it passed through are not
// recorded as it goes: they follow from the call stacks of two events.
type event struct {
	previous *event
	stack    *activation
	site     ir.Site
	note     string
	count    int
}

// Step is one place on the way from a handler to a sink.
type Step struct {
	Site ir.Site
	Note string
}

// mark notes an event on the holes that v itself may be.
func (m *machine) mark(v value, pos ir.Pos, note string) value {
	if !tainted(v) {
		return v
	}
	return mapAlts(v, func(v value) value {
		h, ok := v.(*hole)
		if !ok || h.trace.count >= maxEvents || h.trace.note == note && h.trace.stack == m.stack {
			return v
		}
		marked := *h
		marked.trace = &event{h.trace, m.stack, m.site(pos), note, h.trace.count + 1}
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
	last  *event
}

func (m *machine) inputOf(h *hole, sink ir.Site, name string) Input {
	r := h.source.request
	input := Input{Noun: r.handler.model.Noun, Param: h.source.param, Tools: []string{r.handler.name}}
	if input.Param == "" {
		input.Param = "arguments"
	}
	var tools []string
	for _, a := range alts(h.tool) {
		if name, ok := stringOf(a.value); ok {
			tools = append(tools, name)
		}
	}
	if tools != nil {
		input.Tools = tools
	}
	input.last = &event{previous: h.trace, stack: m.stack, site: sink, note: "reaches " + name}
	return input
}

// Distance grows with the length of Steps, and costs less.
func (in Input) Distance() (steps int) {
	for e := in.last; e.previous != nil; e = e.previous {
		if steps++; e.stack != e.previous.stack {
			steps += e.stack.namedCalls - commonCaller(e.stack, e.previous.stack).namedCallsOrZero()
		}
	}
	return steps
}

func (a *activation) namedCallsOrZero() int {
	if a == nil {
		return 0
	}
	return a.namedCalls
}

// Steps gives the way from the handler to the sink.
func (in Input) Steps() []Step {
	var steps []Step
	for e := in.last; e != nil; e = e.previous {
		if e.previous == nil {
			steps = append(steps, Step{e.site, fmt.Sprintf("the %s receives %s", in.Noun, in.Param)})
			break
		}
		steps = append(steps, Step{e.site, e.note})
		shared := commonCaller(e.stack, e.previous.stack)
		for a := e.stack; a != shared && a.caller != nil; a = a.caller {
			// A handler's own call, and a callback's from a library, have no place to show.
			if a.named && a.caller.caller != nil {
				steps = append(steps, Step{a.site, "passed to " + a.name + "()"})
			}
		}
	}
	slices.Reverse(steps)
	return slices.Compact(steps)
}

func commonCaller(a, b *activation) *activation {
	for a != b && a != nil && b != nil {
		if a.depth >= b.depth {
			a = a.caller
		} else {
			b = b.caller
		}
	}
	if a != b {
		return nil
	}
	return a
}
