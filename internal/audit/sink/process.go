package sink

import (
	"slices"

	"github.com/mcp-shellguard/shellguard/internal/audit/command"
	"github.com/mcp-shellguard/shellguard/internal/audit/domain"
)

// This file covers what a program does with a process after the call that makes it.
// What it finds is reported at that call.

// observeAgain judges more of a call that was observed before.
func (ob *Observer) observeAgain(made *Call, add func(*invocationBuilder)) {
	again := &Call{Site: made.Site, Node: made.Node, Sink: made.Sink, Unreached: ob.InDeadCode}
	add(&invocationBuilder{Observer: ob, call: again})
	again.NoTimeout, again.NoMaxBuffer = made.NoTimeout, made.NoMaxBuffer
	if len(again.Inputs) > 0 {
		again.Again = true
		ob.Observe(again)
	}
}

func (ob *Observer) newProcess(methods []string, run func(*domain.Call)) *domain.Object {
	process := ob.NewObject(domain.RecordObject)
	process.Inherit(ob.Output)
	method := &domain.Native{func(c *domain.Call) domain.Value {
		run(c)
		return ob.Output
	}}
	for _, name := range methods {
		ob.SetField(process, name, method, true)
	}
	return process
}

// describedProcess gives a command that is yet to be started, and may change until it is.
func (ob *Observer) describedProcess(made *Call, argv []domain.Value) domain.Value {
	var process *domain.Object
	process = ob.newProcess(made.Sink.Starters, func(*domain.Call) {
		ob.observeAgain(made, func(b *invocationBuilder) { b.addProcess(operands{ob.ItemsOf(process.OwnValue("Args")), process}) })
	})
	ob.SetField(process, "Args", ob.NewList(argv), true)
	return process
}

// runningProcess gives a process. Where that is a shell or an interpreter, what is written to it is its script.
func (ob *Observer) runningProcess(made *Call) domain.Value {
	if !slices.ContainsFunc(made.Invocations, command.ReadsScript) {
		return ob.Output
	}
	process := ob.newProcess([]string{"write", "end", "communicate", "sendline"}, func(c *domain.Call) {
		script := ob.Arg(c, 0)
		if c.Named != nil {
			script = domain.Join(script, c.Named.OwnValue("input"))
		}
		ob.observeAgain(made, func(b *invocationBuilder) { b.addScript(made.Invocations, script) })
	})
	ob.SetField(process, "stdin", process, true)
	return process
}

// addScript adds what the invocations do with a script on their standard input.
func (b *invocationBuilder) addScript(invocations []command.Invocation, script domain.Value) {
	if !domain.Tainted(script) {
		return
	}
	script = b.ToText(script)
	for _, invocation := range invocations {
		for k, reads := 0, command.ReadsScript(invocation); reads && k < domain.Width(script); k++ {
			invocation.Stdin = b.text(script, k)
			b.call.Invocations = append(b.call.Invocations, invocation)
		}
	}
}
