package interp

import (
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/mcp-shellguard/shellguard/internal/audit/domain"
	"github.com/mcp-shellguard/shellguard/internal/audit/ir"
)

// Import gives what the running module gets by importing specifier.
func (m *Machine) Import(specifier string) domain.Value {
	switch module, external := m.Resolve(m.Stack.Module, specifier); {
	case module != nil:
		return m.withDeclared(m.exportsOf(module), m.Library.Declared[specifier])
	case external != nil:
		return external
	}
	return m.UnresolvedImport("the import of "+strconv.Quote(specifier)+" isn't resolved", -1)
}

// UnresolvedImport gives a module that wasn't read, though it may be the program's own.
func (m *Machine) UnresolvedImport(reason string, pos ir.Pos) domain.Value {
	module := m.NewInstance(domain.Anonymous)
	module.State.Doubt = m.Doubt(domain.Doubt{Reason: reason}, pos)
	return module
}

// Declare notes what a module says of the whole program, before any runs.
func (m *Machine) Declare(module *ir.Module) {
	for _, name := range module.Mutated {
		m.mutated[name] = true
	}
}

// Load runs a module's body, unless an import has.
func (m *Machine) Load(module *ir.Module) {
	if m.modules[module] == nil {
		m.runModule(module)
	}
}

type importKey struct {
	from      *ir.Module
	specifier string
}

// importTarget has at most one field set.
type importTarget struct {
	module   *ir.Module
	external *domain.External
}

// Resolve gives the module or the external package that an import names, or neither.
func (m *Machine) Resolve(from *ir.Module, specifier string) (*ir.Module, *domain.External) {
	target, known := m.imports[importKey{from, specifier}]
	if !known {
		var path string
		if target.module, path = m.solver.Resolve(from, specifier); target.module == nil && path != "" {
			target.external = m.Global(path)
		}
		m.imports[importKey{from, specifier}] = target
	}
	return target.module, target.external
}

func (m *Machine) exportsOf(module *ir.Module) domain.Value {
	record := m.modules[module]
	if record == nil {
		if m.importsTooDeep() {
			return domain.Unknown
		}
		record = m.runModule(module)
	}
	return m.Recognise(record.OwnValue(ir.ExportsKey))
}

func (m *Machine) runModule(module *ir.Module) *domain.Object {
	record := m.NewModuleRecord()
	m.modules[module] = record
	m.Declare(module)
	m.setUp(ir.Site{Module: module}, func() {
		m.Stack.Exit = m.Open()
		m.frame = m.newFrame(module.Body.Scope, nil)
		m.perform(module.Body.Body)
		m.Dead = m.Dead && len(m.Merges[m.Stack.Exit].Outcomes) > 0
		m.Close(nil)
	})
	return record
}

// setUp runs a module's body. That happens once, so its writes must outlast the path that first imports it.
func (m *Machine) setUp(at ir.Site, body func()) {
	outer, start := m.context, m.Steps
	if m.Run != nil {
		// The root will read state that is younger than itself, which isn't recorded.
		m.Run.Incomplete = true
	}
	m.context = m.newContext()
	m.importDepth++
	m.Aside(domain.Path{RootStart: settingUp, Stack: &domain.Activation{Module: at.Module, Start: at.Pos}}, body)
	m.importDepth--
	m.checkSteps(at)
	// The importer is not charged for it.
	m.context, m.Steps = outer, start
}

// NewModuleRecord makes a module's object, with empty exports.
func (m *Machine) NewModuleRecord() *domain.Object {
	record := m.NewObject(domain.RecordObject)
	m.SetField(record, ir.ExportsKey, m.NewObject(domain.RecordObject), true)
	return record
}

// export makes a variable and a property of the exports one cell.
func (m *Machine) export(n *ir.Export) {
	exports, ok := m.modules[m.Stack.Module].OwnValue(ir.ExportsKey).(*domain.Object)
	if ok && exports.Own(n.Name) == nil {
		if m.NoteToolObject(exports, n.Name, nil) {
			m.registrations++
		}
		exports.AddField(n.Name, &m.frameOf(n.Var).Cells[n.Var.Slot])
		exports.Holds |= domain.HoldsCode
	}
}

// RunBundled runs a module that a bundler has wrapped in a function.
func (m *Machine) RunBundled(body domain.Value, record *domain.Object) {
	if f := domain.ClosureOf(body); f != nil && !m.importsTooDeep() {
		m.setUp(ir.Site{Module: f.Code.Module, Pos: f.Code.Pos}, func() {
			f.Summary.Called = true
			m.runAndCount(f, &domain.Call{This: domain.Unknown, Args: []domain.Value{record.OwnValue(ir.ExportsKey), record}}, false)
		})
	}
}

// withDeclared gives a module's exports, with rows in place of the functions that a project file describes.
func (m *Machine) withDeclared(exports domain.Value, paths map[string]string) domain.Value {
	if paths == nil {
		return exports
	}
	declared := m.NewObject(domain.RecordObject)
	declared.Inherit(exports)
	for _, name := range slices.Sorted(maps.Keys(paths)) {
		m.SetField(declared, name, m.Global(paths[name]), true)
	}
	return declared
}

func (m *Machine) importsTooDeep() bool {
	if m.importDepth < m.budgets.ImportDepth {
		return false
	}
	m.solver.Exceeded(m.Site(-1), fmt.Sprintf("imports are nested more than %d deep", m.budgets.ImportDepth))
	return true
}
