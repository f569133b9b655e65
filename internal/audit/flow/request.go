package flow

import (
	"slices"

	"github.com/mcp-shellguard/shellguard/internal/audit/ir"
	"github.com/mcp-shellguard/shellguard/internal/audit/model"
)

// request is one run of a handler.
type request struct {
	handler *handler
	// name is the source of the tool's name, where the handler serves several.
	name    *source
	sources map[string]value
}

// envelope is a request or a message, of which only some properties are input.
type envelope struct {
	request *request
	fields  map[string]model.Input
}

// chosenTool gives the name or names that the current path has compared the tool's name with.
func (r *request) chosenTool() value {
	if r == nil || r.name == nil {
		return nil
	}
	if l, ok := r.name.checked.value.(*limits); ok && !dynamic(l.only) && !some(l.only, isNull) && l.only != emptyText {
		return l.only
	}
	return nil
}

// forChosenTool drops the alternatives of u that belong to other tools. It gives nil if that is none or all.
func (r *request) forChosenTool(u *union) value {
	tool, ok := r.chosenTool().(*ir.Const)
	foreign := func(a alt) bool {
		l := a.guard.on(&r.name.checked)
		return l != nil && l.only != nil && every(l.only, func(v value) bool { return isNamed(v) && !same(v, tool) })
	}
	if !ok || !slices.ContainsFunc(u.alts, foreign) {
		return nil
	}
	return (&unionBuilder{alts: slices.DeleteFunc(slices.Clone(u.alts), foreign)}).value()
}

// refreshName gives the tool's name. Each constant that it may be says so again when
// it is compared, so that an inner switch still narrows it.
func (r *request) refreshName(h *hole) value {
	l, ok := r.name.checked.value.(*limits)
	if !ok {
		return h
	}
	if r.chosenTool() == nil {
		return h.within(*l)
	}
	var u unionBuilder
	for _, a := range alts(l.only) {
		u.add(a.value, guard{{&r.name.checked, &limits{only: a.value}}})
	}
	return u.value()
}

func (m *machine) runNextHandler() bool {
	if m.handlersRun == len(m.handlers) {
		return false
	}
	m.handlersRun++
	m.runHandler(m.handlers[m.handlersRun-1])
	return true
}

func (m *machine) runHandler(h *handler) {
	f := closureOf(h.function)
	sinks := m.sinks
	defer func() { h.reachesSink = m.sinks > sinks }()
	r := &request{handler: h, sources: map[string]value{}}
	m.root(ir.Site{Module: f.code.Module, Pos: f.code.Pos}, r, func() {
		c := &call{this: unknown}
		if f.usesReceiver() && f.home != nil {
			c.this = m.receiverFor(f)
		}
		m.supply(r, f, c)
		f.sawInput = true
		m.call(h.function, c)
	})
	// Clients and proxies name "tools/call" too. A server goes on to read the arguments.
	if h.model == m.library.Dispatcher && r.sources[""] != nil {
		m.counted[handlerKey{h.name, f.code}] = true
	}
}

// supply fills in the arguments with which a framework calls a handler.
func (m *machine) supply(r *request, f *function, c *call) {
	row := r.handler.model
	switch {
	case row.ByName:
		m.supplyByName(r, f, c)
		return
	case row.ByType:
		m.supplyByType(r, f, c)
		return
	}
	for i, input := range row.Inputs {
		name := "input"
		if i < len(f.code.Params) && f.code.Params[i].Var.Name != "" {
			name = f.code.Params[i].Var.Name
		}
		c.args = append(c.args, m.inputFor(r, input, name))
	}
	c.args = append(c.args, &many{unknown})
}

func (m *machine) inputFor(r *request, input model.Input, name string) value {
	switch input.Role {
	case model.NoInput:
		return unknown
	case model.Envelope:
		return &envelope{r, input.Fields}
	case model.Arguments:
		name = ""
	case model.ToolName:
		name = "name"
	case model.Data:
	}
	if r.sources[name] == nil {
		s := &source{request: r, param: name, named: true, checked: cell{kind: limitsCell}}
		if input.Role == model.ToolName {
			r.name = s
		}
		f := closureOf(r.handler.function)
		start := &event{stack: &activation{}, site: ir.Site{Module: f.code.Module, Pos: f.code.Pos}}
		r.sources[name] = &hole{source: s, limits: unlimited, trace: start}
		if input.Role == model.Arguments && (!r.handler.model.OptIn || m.enforcesSchemas) {
			r.sources[name] = orUnknown(m.enforce(r.handler.schema, r.sources[name]))
		}
	}
	return m.refresh(r.sources[name])
}

func (m *machine) envelopeField(e *envelope, name string) value {
	return m.inputFor(e.request, e.fields[name], name)
}
