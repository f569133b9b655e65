package flow

import "github.com/mcp-shellguard/shellguard/internal/audit/ir"

// MaxImportDepth is the longest chain of imports that is followed.
const MaxImportDepth = 2_000

// load gives what the running module gets by importing specifier.
func (m *machine) load(specifier string) value {
	switch target := m.resolve(m.stack.module, specifier); {
	case target.module != nil:
		return m.exportsOf(target.module)
	case target.external != nil:
		return target.external
	}
	return unknown
}

type importKey struct {
	from      *ir.Module
	specifier string
}

// importTarget has at most one field set.
type importTarget struct {
	module   *ir.Module
	external *external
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

func (m *machine) exportsOf(module *ir.Module) value {
	record := m.modules[module]
	if record == nil {
		if m.importDepth >= MaxImportDepth {
			m.complain(m.site(-1), tooManyImports)
			return unknown
		}
		record = m.runModule(module)
	}
	return m.recognise(record.ownValue("exports"))
}

func (m *machine) runModule(module *ir.Module) *object {
	record := m.newModuleRecord()
	m.modules[module] = record
	for _, name := range module.Mutated {
		m.mutated[name] = true
	}
	m.setUp(ir.Site{Module: module}, func() {
		m.stack.exit = m.open()
		m.frame = m.newFrame(module.Body.Scope, nil)
		m.perform(module.Body.Body)
		m.dead = m.dead && len(m.merges[m.stack.exit].outcomes) > 0
		m.close(nil)
	})
	return record
}

// setUp runs a module's body. That happens once, so its writes must outlast the path that
// first imports it: they stay off that path's trail.
func (m *machine) setUp(at ir.Site, body func()) {
	outer, merges, trail, since := m.context, m.merges, m.trail, m.since
	m.context = context{rootStart: settingUp, budget: m.steps + MaxSteps, lastFind: m.steps, stack: &activation{module: at.Module}}
	m.merges, m.trail, m.since = nil, nil, 0
	m.importDepth++
	start := m.steps
	body()
	m.importDepth--
	m.checkBudget(at)
	m.context, m.merges, m.trail, m.since = outer, merges, trail, since
	// The importer is not charged for it.
	m.steps = start
}

func (m *machine) newModuleRecord() *object {
	record := m.newObject(recordObject)
	m.setField(record, "exports", m.newObject(recordObject), true)
	return record
}

// export makes a variable and a property of the exports one cell.
func (m *machine) export(n *ir.Export) {
	exports, ok := m.modules[m.stack.module].ownValue("exports").(*object)
	if ok && exports.own(n.Name) == nil {
		m.noteToolObject(exports, n.Name, nil)
		exports.addField(n.Name, &m.frameOf(n.Var).cells[n.Var.Slot])
		exports.holds |= holdsCode
	}
}

// runBundled runs a module that a bundler has wrapped in a function.
func (m *machine) runBundled(body value, record *object) {
	if f := closureOf(body); f != nil && m.importDepth < MaxImportDepth {
		m.setUp(ir.Site{Module: f.code.Module, Pos: f.code.Pos}, func() {
			m.runAndCount(f, &call{this: unknown, args: []value{record.ownValue("exports"), record}}, false)
		})
	}
}
