package process

import (
	"github.com/mcp-shellguard/shellguard/internal/audit/command"
	"github.com/mcp-shellguard/shellguard/internal/audit/domain"
	"github.com/mcp-shellguard/shellguard/internal/audit/sink"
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

var presumedFile = &domain.Doubt{Reason: "its script may be a file that input was written to"}

func (r *run) files(argv []domain.Value) (files []command.File) {
	if r.row.Remote {
		return nil
	}
	for _, file := range r.stores.Mentioned(argv) {
		builder := r.builder
		if file.Presumed {
			builder = &sink.Builder{Heap: &r.Heap, Call: r.call, Doubt: presumedFile}
		}
		for k := range variant.Count(file.Content) {
			files = append(files, command.File{Outline: file.Outline, Content: builder.Text(file.Content, k), Presumed: file.Presumed})
		}
	}
	return files
}
