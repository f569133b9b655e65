package flow

import (
	"slices"

	"github.com/mcp-shellguard/shellguard/internal/audit/command"
)

// This file covers what a program does with a process after the call that makes it.
// What it finds is reported at that call.

// observeAgain judges more of a call that was observed before.
func (m *machine) observeAgain(made *Call, add func(*invocationBuilder)) {
	again := &Call{Site: made.Site, Node: made.Node, Sink: made.Sink, Unreached: m.inDeadCode}
	add(&invocationBuilder{machine: m, call: again})
	again.NoTimeout, again.NoMaxBuffer = made.NoTimeout, made.NoMaxBuffer
	if len(again.Inputs) > 0 {
		m.sinks++
		m.inputSinks++
		m.program.Observe(again)
	}
}

func (m *machine) newProcess(methods []string, run func(*call)) *object {
	process := m.newObject(recordObject)
	process.inherit(m.output)
	method := &native{func(c *call) value {
		run(c)
		return m.output
	}}
	for _, name := range methods {
		m.setField(process, name, method, true)
	}
	return process
}

// describedProcess gives a command that is yet to be started, and may change until it is.
func (m *machine) describedProcess(made *Call, argv []value) value {
	var process *object
	process = m.newProcess(made.Sink.Starters, func(*call) {
		m.observeAgain(made, func(b *invocationBuilder) { b.addProcess(operands{m.itemsOf(process.ownValue("Args")), process}) })
	})
	m.setField(process, "Args", m.newList(argv), true)
	return process
}

// runningProcess gives a process. Where that is a shell or an interpreter, what is written to it is its script.
func (m *machine) runningProcess(made *Call) value {
	if !slices.ContainsFunc(made.Invocations, command.ReadsScript) {
		return m.output
	}
	process := m.newProcess([]string{"write", "end", "communicate", "sendline"}, func(c *call) {
		script := m.arg(c, 0)
		if c.named != nil {
			script = join(script, c.named.ownValue("input"))
		}
		m.observeAgain(made, func(b *invocationBuilder) { b.addScript(made.Invocations, script) })
	})
	m.processes++
	m.setField(process, "stdin", process, true)
	return process
}

// addScript adds what the invocations do with a script on their standard input.
func (b *invocationBuilder) addScript(invocations []command.Invocation, script value) {
	if !tainted(script) {
		return
	}
	script = b.toText(script)
	for _, invocation := range invocations {
		for k, reads := 0, command.ReadsScript(invocation); reads && k < width(script); k++ {
			invocation.Stdin = b.text(script, k)
			b.call.Invocations = append(b.call.Invocations, invocation)
		}
	}
}
