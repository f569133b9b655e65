package process

import (
	"slices"

	"github.com/mcp-shellguard/shellguard/internal/audit/domain"
)

// This file covers what a program does with a process after the call that makes it.
// What it finds is reported at that call.

// again judges more of a call that was observed before.
func (r *run) again(add func(*run)) {
	later := r.newRun(r.call.Site, r.call.Node, r.row)
	add(later)
	later.call.NoTimeout, later.call.NoMaxBuffer = r.call.NoTimeout, r.call.NoMaxBuffer
	if len(later.call.Inputs) > 0 {
		later.call.Again = true
		r.Observe(later.call)
	}
}

func (r *run) newProcess(methods []string, do func(*domain.Call)) *domain.Object {
	process := r.NewObject(domain.RecordObject)
	process.Inherit(r.result())
	method := &domain.Native{Run: func(c *domain.Call) domain.Value {
		do(c)
		return r.output
	}}
	for _, name := range methods {
		r.SetField(process, name, method, true)
	}
	return process
}

// describedProcess gives a command that is yet to be started, and may change until it is.
func (r *run) describedProcess(argv []domain.Value) domain.Value {
	var process *domain.Object
	start := func() {
		argv := r.ItemsOf(process.OwnValue(r.keys.Args))
		if path := process.OwnValue(r.keys.Path); path != nil {
			argv = slices.Concat([]domain.Value{path}, domain.DropFirst(argv))
		}
		r.again(func(later *run) { later.addProcess(operands{argv: argv, options: process}) })
	}
	process = r.newProcess(r.row.Starters, func(*domain.Call) { start() })
	r.SetField(process, r.keys.Args, r.NewList(argv), true)
	r.SetField(process, r.keys.Pipe, &domain.Native{Run: func(*domain.Call) domain.Value {
		// The process may be running by the time that anything is written.
		written := r.NewList(nil)
		written.Watch = func() {
			r.again(func(later *run) {
				later.builder.AddScript(r.call.Invocations, r.JoinItems(written.Parts(), domain.EmptyText))
			})
		}
		return written
	}}, true)
	return process
}

// runningProcess gives a shell or an interpreter, of which what is written to it is the script. It gives nil for other processes.
func (r *run) runningProcess() domain.Value {
	if !slices.ContainsFunc(r.call.Invocations, r.memo.ReadsScript) {
		return nil
	}
	process := r.newProcess(r.keys.Writers, func(c *domain.Call) {
		script := domain.Join(r.Arg(c, 0), r.Option(c.Options(), r.keys.Stdin, domain.Tainted))
		r.again(func(later *run) { later.builder.AddScript(r.call.Invocations, script) })
	})
	r.SetField(process, r.keys.Stream, process, true)
	return process
}
