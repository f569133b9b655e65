package process

import (
	"maps"
	"slices"
	"strings"

	"github.com/mcp-shellguard/shellguard/internal/audit/domain"
	"github.com/mcp-shellguard/shellguard/internal/audit/model"
)

// A remote shell's client often comes from a pool or a framework. Where the program imports such a
// package, a method of that name on an object that isn't known may be the package's.

func remoteMethodsOf(library *model.Library) map[string][]string {
	methods := map[string][]string{}
	for path, row := range library.Functions {
		if root, name, anywhere := strings.Cut(path, ".."); anywhere && row.Sink != nil && row.Sink.Remote {
			methods[name] = append(methods[name], root)
		}
	}
	for roots := range maps.Values(methods) {
		slices.Sort(roots)
	}
	return methods
}

// PresumeSink is told of a call with input, on a receiver of which nothing is known.
func (m *Machine) PresumeSink(c *domain.Call) {
	for _, root := range m.remote[c.Name] {
		if m.Knows(root) && c.Node != nil {
			presumed := *c
			m.runSink(m.Member(m.Global(root+"()"), c.Name), &presumed, &domain.Doubt{Reason: "it isn't known whether " + c.Name + "() is " + root + "'s"})
			return
		}
	}
}
