// Package trace spells out the way that input took from a handler to a sink.
package trace

import (
	"fmt"
	"slices"

	"github.com/mcp-shellguard/shellguard/internal/audit/domain"
	"github.com/mcp-shellguard/shellguard/internal/audit/ir"
)

// Step is one place on the way from a handler to a sink.
type Step struct {
	Site ir.Site
	Note string
}

// Input is the origin of a hole that reached a sink.
type Input struct {
	// Tools names the tools that were being served: usually one.
	Tools []string
	// Noun is "tool", "prompt", "resource", "route" or "handler".
	Noun  string
	Param string
	// Doubt is set in place of those where it isn't known to be input. Origin is the request that it came with.
	Doubt  *domain.Doubt
	Origin *domain.Request
	last   *domain.Event
}

// Start gives the place where the input or the doubt arose.
func (in Input) Start() ir.Site {
	e := in.last
	for e.Previous != nil && e.Previous.Site.Module != nil {
		e = e.Previous
	}
	return e.Site
}

// InputOf describes a taint that reaches the named sink, on a call stack.
func InputOf(h *domain.Taint, stack *domain.Activation, sink ir.Site, name string) Input {
	r := h.Source.Request
	input := Input{Doubt: r.Doubt, Origin: r, last: &domain.Event{Previous: h.Trace, Stack: stack, Site: sink, Note: name}}
	if r.Doubt != nil {
		return input
	}
	input.Noun, input.Param, input.Tools = r.Handler.Model.Noun, h.Source.Param, []string{r.Handler.Name}
	if input.Param == "" {
		input.Param = "arguments"
	}
	var tools []string
	for _, a := range domain.Alts(h.Tool) {
		if name, ok := domain.StringOf(a.Value); ok {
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
	for e := in.last; e.Previous != nil; e = e.Previous {
		if steps++; e.Stack != e.Previous.Stack {
			steps += e.Stack.NamedCalls - namedCalls(commonCaller(e.Stack, e.Previous.Stack))
		}
	}
	return steps
}

func namedCalls(a *domain.Activation) int {
	if a == nil {
		return 0
	}
	return a.NamedCalls
}

// Steps gives the way from the handler to the sink.
func (in Input) Steps() []Step {
	var steps []Step
	for e := in.last; e != nil; e = e.Previous {
		if e.Previous == nil {
			steps = append(steps, Step{e.Site, fmt.Sprintf("the %s receives %s", in.Noun, in.Param)})
			break
		}
		steps = append(steps, Step{e.Site, e.Note})
		shared := commonCaller(e.Stack, e.Previous.Stack)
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

func commonCaller(a, b *domain.Activation) *domain.Activation {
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
