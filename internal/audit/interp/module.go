package interp

import (
	"github.com/mcp-shellguard/shellguard/internal/audit/domain"
	"github.com/mcp-shellguard/shellguard/internal/audit/ir"
)

// MaxImportDepth is the longest chain of imports that is followed.
const MaxImportDepth = 2_000

// load gives what the running module gets by importing specifier.
func (m *machine) load(specifier string) domain.Value {
	switch target := m.resolve(m.Stack.Module, specifier); {
	case target.module != nil:
		return m.exportsOf(target.module)
	case target.external != nil:
		return target.external
	}
	return domain.Unknown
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

func (m *machine) resolve(from *ir.Module, specifier string) importTarget {
	target, known := m.imports[importKey{from, specifier}]
	if !known {
		var path string
		if target.module, path = m.program.Resolve(from, specifier); target.module == nil && path != "" {
			target.external = m.global(path)
		}
		m.imports[importKey{from, specifier}] = target
	}
	return target
}

func (m *machine) exportsOf(module *ir.Module) domain.Value {
	record := m.modules[module]
	if record == nil {
		if m.importDepth >= MaxImportDepth {
			m.complain(m.Site(-1), tooManyImports)
			return domain.Unknown
		}
		record = m.runModule(module)
	}
	return m.recognise(record.OwnValue("exports"))
}

func (m *machine) runModule(module *ir.Module) *domain.Object {
	record := m.newModuleRecord()
	m.modules[module] = record
	for _, name := range module.Mutated {
		m.mutated[name] = true
	}
	m.setUp(ir.Site{Module: module}, func() {
		m.Stack.Exit = m.Open()
		m.frame = m.newFrame(module.Body.Scope, nil)
		m.perform(module.Body.Body)
		m.Dead = m.Dead && len(m.Merges[m.Stack.Exit].Outcomes) > 0
		m.Close(nil)
	})
	return record
}

// setUp runs a module's body. That happens once, so its writes must outlast the path that
// first imports it: they stay off that path's trail.
func (m *machine) setUp(at ir.Site, body func()) {
	outer, path, merges, trail, since := m.context, m.Path, m.Merges, m.Trail, m.Since
	m.context = context{budget: m.Steps + MaxSteps, lastFind: m.Steps}
	m.Path = domain.Path{RootStart: settingUp, Stack: &domain.Activation{Module: at.Module}}
	m.Merges, m.Trail, m.Since = nil, nil, 0
	m.importDepth++
	start := m.Steps
	body()
	m.importDepth--
	m.checkBudget(at)
	m.context, m.Path, m.Merges, m.Trail, m.Since = outer, path, merges, trail, since
	// The importer is not charged for it.
	m.Steps = start
}

func (m *machine) newModuleRecord() *domain.Object {
	record := m.NewObject(domain.RecordObject)
	m.SetField(record, "exports", m.NewObject(domain.RecordObject), true)
	return record
}

// export makes a variable and a property of the exports one cell.
func (m *machine) export(n *ir.Export) {
	exports, ok := m.modules[m.Stack.Module].OwnValue("exports").(*domain.Object)
	if ok && exports.Own(n.Name) == nil {
		m.noteToolObject(exports, n.Name, nil)
		exports.AddField(n.Name, &m.frameOf(n.Var).Cells[n.Var.Slot])
		exports.Holds |= domain.HoldsCode
	}
}

// runBundled runs a module that a bundler has wrapped in a function.
func (m *machine) runBundled(body domain.Value, record *domain.Object) {
	if f := domain.ClosureOf(body); f != nil && m.importDepth < MaxImportDepth {
		m.setUp(ir.Site{Module: f.Code.Module, Pos: f.Code.Pos}, func() {
			m.runAndCount(f, &domain.Call{This: domain.Unknown, Args: []domain.Value{record.OwnValue("exports"), record}}, false)
		})
	}
}
