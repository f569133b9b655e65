package flow

import (
	"cmp"
	"slices"
	"strings"

	"github.com/mcp-shellguard/shellguard/internal/audit/ir"
)

// toolObject is an object with a property that may hold a tool's schema.
type toolObject struct {
	object *object
	module *ir.Module
}

// noteToolObject is told of each new property. Its value is nil where that isn't known yet.
func (m *machine) noteToolObject(o *object, name string, v value) {
	keys := m.library.Tool.SchemaKeys
	if !m.inDeadCode && slices.Contains(keys, name) && (v == nil || name == keys[0] || asSchema(v) != nil) {
		m.toolObjects = append(m.toolObjects, toolObject{o, m.stack.module})
		m.registrations++
	}
}

// presumeTools takes for a handler each object that looks like a tool, but whose function no input has
// reached. That covers containers, loaders and frameworks which the engine can't see through.
func (m *machine) presumeTools() bool {
	row, before := m.library.Tool, len(m.handlers)
	candidates := m.toolObjects
	m.toolObjects = nil
	for _, candidate := range candidates {
		if !m.own[candidate.module] {
			continue
		}
		m.root(ir.Site{Module: candidate.module}, nil, func() {
			o := candidate.object
			functions := m.option(o, row.FunctionKeys, func(v value) bool {
				f := closureOf(v)
				return f != nil && !f.sawInput && f.class == nil
			})
			names := m.option(o, row.NameKeys, isNamed)
			schema := m.schemaAmong(o, row.SchemaKeys)
			// The first key is MCP's own word. The others need more to go on.
			if functions != nil && (o.own(row.SchemaKeys[0]) != nil || schema != nil && names != nil || m.servesTools) {
				names = cmp.Or(names, value(ir.Str(moduleName(candidate.module))))
				m.addHandlers(handler{model: row, schema: schema, site: ir.Site{Module: candidate.module}}, names, functions)
			}
		})
	}
	return len(m.handlers) > before
}

func moduleName(module *ir.Module) string {
	name := module.Path[strings.LastIndexAny(module.Path, `/\`)+1:]
	name, _, _ = strings.Cut(name, ".")
	return name
}

// runPresumed runs the functions that their own code gives away as handlers: those that answer
// "tools/call" by hand, and those that take a request which no input has reached.
func (m *machine) runPresumed() {
	for _, h := range slices.Clone(m.functions) {
		f := h.sample
		if row := f.code.Presumed; row != nil && m.own[f.code.Module] && (row == m.library.Dispatcher || h.inputRuns == 0) {
			m.addHandler(&handler{model: row, name: AnyTool, function: f, site: ir.Site{Module: f.code.Module}})
		}
	}
	for m.runNextHandler() {
		continue
	}
}
