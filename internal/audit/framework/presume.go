package framework

import (
	"cmp"
	"slices"
	"strings"

	"github.com/mcp-shellguard/shellguard/internal/audit/domain"
	"github.com/mcp-shellguard/shellguard/internal/audit/ir"
	"github.com/mcp-shellguard/shellguard/internal/audit/schema"
)

// toolObject is an object with a property that may hold a tool's schema.
type toolObject struct {
	object *domain.Object
	module *ir.Module
}

// NoteToolObject is told of each new property, and reports whether it may be a tool's. Its value is nil where that isn't known yet.
func (m *Machine) NoteToolObject(o *domain.Object, name string, v domain.Value) bool {
	keys := m.Library.Tool.SchemaKeys
	if !m.InDeadCode && slices.Contains(keys, name) && (v == nil || name == keys[0] || schema.Of(v) != nil) {
		m.toolObjects = append(m.toolObjects, toolObject{o, m.Stack.Module})
		return true
	}
	return false
}

// PresumeTools takes for a handler each object that looks like a tool, but whose function no input has
// reached. That covers containers, loaders and frameworks which the engine can't see through.
func (m *Machine) PresumeTools(own func(*ir.Module) bool) {
	row := m.Library.Tool
	candidates := m.toolObjects
	m.toolObjects = nil
	for _, candidate := range candidates {
		if !own(candidate.module) {
			continue
		}
		m.Inspect(ir.Site{Module: candidate.module}, func() {
			o := candidate.object
			functions := m.Option(o, row.FunctionKeys, func(v domain.Value) bool {
				f := domain.ClosureOf(v)
				return f != nil && !f.SawInput && f.Class == nil
			})
			names := m.Option(o, row.NameKeys, domain.IsNamed)
			declared := m.schemaAmong(o, row)
			// The first key is MCP's own word. The others need more to go on.
			if functions != nil && (o.Own(row.SchemaKeys[0]) != nil || declared != nil && names != nil || m.servesTools) {
				names = cmp.Or(names, domain.Value(domain.Str(moduleName(candidate.module))))
				m.addHandlers(domain.Handler{Model: row, Schema: declared, Site: ir.Site{Module: candidate.module}}, names, functions)
			}
		})
	}
}

func moduleName(module *ir.Module) string {
	name := module.Path[strings.LastIndexAny(module.Path, `/\`)+1:]
	name, _, _ = strings.Cut(name, ".")
	return name
}
