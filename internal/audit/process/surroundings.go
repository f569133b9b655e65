package process

import (
	"slices"

	"github.com/mcp-shellguard/shellguard/internal/audit/command"
	"github.com/mcp-shellguard/shellguard/internal/audit/domain"
	"github.com/mcp-shellguard/shellguard/internal/audit/variant"
)

// This file covers what a process gets besides its arguments: variables, and the files that it names.

// SetVariable is told of each write to the program's own environment.
func (m *Machine) SetVariable(name, v domain.Value) {
	if domain.Tainted(name) || domain.Tainted(v) {
		m.Maybe(func() domain.Value {
			m.Set(m.environment, name, v)
			return nil
		})
	}
}

// variables gives those that hold input: the entries of an object, or "NAME=value" elements, and those that are inherited.
func (r *run) variables(options domain.Value) (variables []command.Variable) {
	add := func(name, v domain.Value) domain.Value {
		variables = append(variables, r.builder.Variables(name, v)...)
		return v
	}
	r.EntriesOf(r.Option(options, r.keys.Env, domain.Tainted), add)
	if own := r.ownOption(options, r.keys.Env[0]); !r.row.Remote && !r.row.Launch && (own == nil || !domain.Every(own, isClosed)) {
		r.EachEntry(r.environment, func(name, v domain.Value, _ bool) { add(name, v) })
	}
	return variables
}

// isClosed reports whether v is an object all of whose keys the program gave it.
func isClosed(v domain.Value) bool {
	o, ok := v.(*domain.Object)
	return ok && domain.IsRecord(o) && len(o.Bases) == 0 && o.Loose == nil
}

// addFiles adds what the invocations so far do with the files that hold input, of which argv may name some.
func (r *run) addFiles(argv []domain.Value) {
	files := r.stores.Mentioned(argv)
	if len(files) == 0 || r.row.Remote {
		return
	}
	for _, invocation := range r.call.Invocations {
		paths := r.memo.Paths(invocation)
		for _, file := range files {
			for k := 0; k < variant.Count(file.Input) && slices.ContainsFunc(paths, file.IsAt); k++ {
				spelled := file.File
				spelled.Content, invocation.File = r.builder.Text(file.Input, k), &spelled
				r.call.Invocations = append(r.call.Invocations, invocation)
			}
		}
	}
}
