package process

import (
	"cmp"
	"slices"

	"github.com/mcp-shellguard/shellguard/internal/audit/command"
	"github.com/mcp-shellguard/shellguard/internal/audit/domain"
	"github.com/mcp-shellguard/shellguard/internal/audit/model"
)

// This file covers calls through the guard. They are safe, unless their entry leaves a script free.

// DeclareEntry implements model.DeclareEntry.
func (m *Machine) DeclareEntry(c *domain.Call) domain.Value {
	given := domain.Join(domain.AnyElement(m.Flatten([]domain.Value{c.This})), c.Options())
	for _, a := range domain.Alts(domain.Filter(given, domain.IsRecord)) {
		if len(m.entries) < maxEntries {
			m.entries = append(m.entries, a.Value.(*domain.Object))
		}
	}
	return m.Global(c.Row.Path)
}

// maxEntries caps those that are remembered. A call for any other is judged as if its entry weren't in the code.
const maxEntries = 1024

func (r *run) addGuarded(call domain.Value) {
	keys := r.Library.Guard
	name, named := domain.StringOf(r.ownOption(call, keys.Name))
	args := r.ItemsOf(r.ownOrInput(call, r.row.ArgsKeys[0]))
	like, found := command.Invocation{Guarded: true}, false
	for _, entry := range r.entries {
		if own, known := domain.StringOf(entry.OwnValue(keys.Name)); named && known && own != name {
			continue
		}
		found = true
		program := []domain.Value{domain.OrUnknown(entry.OwnValue(keys.Executable))}
		if template := entry.OwnValue(keys.Template); template == nil {
			r.builder.Add(like, slices.Concat(program, r.admitted(args, entry.OwnValue(keys.Patterns))))
		} else if waiver := entry.OwnValue(keys.RunsInput); waiver != nil && r.Truth(waiver).CanPass {
			r.builder.Add(like, slices.Concat(program, args))
			r.builder.Add(like, slices.Concat(program, r.filled(template, r.ownOrInput(call, keys.Params))))
		}
	}
	if program := r.Option(call, r.row.CommandKeys, domain.IsNamed); !found && program != nil {
		doubt := domain.Doubt{Reason: "it isn't known whether the guard's entry leaves the script free"}
		r.builder.Add(like, slices.Concat([]domain.Value{program}, r.mapInput(args, func(h *domain.Taint) domain.Value {
			stand := r.Doubt(doubt, r.call.Site.Pos)
			stand.Constraint, stand.Escaping = h.Constraint, h.Escaping
			return stand
		})))
	}
	r.builder.AddScript(r.call.Invocations, r.Option(call, r.keys.Stdin, domain.Tainted))
}

// ownOrInput gives a property that the program sets, or that comes with input.
func (r *run) ownOrInput(v domain.Value, name string) domain.Value {
	return cmp.Or(r.ownOption(v, name), r.Option(v, []string{name}, domain.Tainted))
}

func (r *run) mapInput(args []domain.Value, f func(*domain.Taint) domain.Value) []domain.Value {
	return domain.MapElements(args, func(arg domain.Value) domain.Value {
		return domain.OrUnknown(r.MapText(r.ToText(arg), func(v domain.Value) domain.Value {
			if h, ok := v.(*domain.Taint); ok {
				return f(h)
			}
			return v
		}))
	})
}

// admitted gives the arguments as they are once each has matched one of the patterns.
func (r *run) admitted(args []domain.Value, patterns domain.Value) []domain.Value {
	var either *domain.Constraint
	domain.EachElement(r.ItemsOf(patterns), func(v domain.Value) {
		admits := domain.Unconstrained
		if pattern, known := domain.StringOf(v); known && pattern != "" {
			admits = r.Admitted(pattern)
		}
		either = either.Either(admits)
	})
	if either == nil {
		return args
	}
	return r.mapInput(args, func(h *domain.Taint) domain.Value {
		return h.Within(domain.Constraint{Chars: either.Chars, NoDash: true})
	})
}

// filled gives a template's words with the values of its parameters.
func (r *run) filled(template, params domain.Value) []domain.Value {
	return domain.MapElements(r.Flatten(r.ItemsOf(template)), func(word domain.Value) domain.Value {
		return r.RunBuiltin(model.Model{Builtin: model.FillBraces}, &domain.Call{This: word, Args: []domain.Value{domain.OrUnknown(params)}})
	})
}
