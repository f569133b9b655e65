package interp

import (
	"github.com/mcp-shellguard/shellguard/internal/audit/domain"
	"github.com/mcp-shellguard/shellguard/internal/audit/ir"
	"github.com/mcp-shellguard/shellguard/internal/audit/model"
)

func (m *machine) runNextHandler() bool {
	if m.handlersRun == len(m.handlers) {
		return false
	}
	m.handlersRun++
	m.runHandler(m.handlers[m.handlersRun-1])
	return true
}

func (m *machine) runHandler(h *domain.Handler) {
	f := domain.ClosureOf(h.Function)
	sinks := m.sinks
	defer func() { h.ReachesSink = m.sinks > sinks }()
	r := &domain.Request{Handler: h, Sources: map[string]domain.Value{}}
	m.root(ir.Site{Module: f.Code.Module, Pos: f.Code.Pos}, r, func() {
		c := &domain.Call{This: domain.Unknown}
		if f.UsesReceiver() && f.Home != nil {
			c.This = m.receiverFor(f)
		}
		m.supply(r, f, c)
		f.SawInput = true
		m.call(h.Function, c)
	})
	// Clients and proxies name "tools/call" too. A server goes on to read the arguments.
	if h.Model == m.library.Dispatcher && r.Sources[""] != nil {
		m.counted[handlerKey{h.Name, f.Code}] = true
	}
}

// supply fills in the arguments with which a framework calls a handler.
func (m *machine) supply(r *domain.Request, f *domain.Function, c *domain.Call) {
	row := r.Handler.Model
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
		if i < len(f.Code.Params) && f.Code.Params[i].Var.Name != "" {
			name = f.Code.Params[i].Var.Name
		}
		c.Args = append(c.Args, m.inputFor(r, input, name))
	}
	c.Args = append(c.Args, &domain.Repeat{domain.Unknown})
}

func (m *machine) inputFor(r *domain.Request, input model.Input, name string) domain.Value {
	switch input.Role {
	case model.NoInput:
		return domain.Unknown
	case model.Envelope:
		return &domain.Message{r, input.Fields}
	case model.Arguments:
		name = ""
	case model.ToolName:
		name = "name"
	case model.Data:
	}
	if r.Sources[name] == nil {
		s := &domain.Source{Request: r, Param: name, Named: true, Checked: domain.Cell{Kind: domain.ConstraintCell}}
		if input.Role == model.ToolName {
			r.Name = s
		}
		f := domain.ClosureOf(r.Handler.Function)
		start := &domain.Event{Stack: &domain.Activation{}, Site: ir.Site{Module: f.Code.Module, Pos: f.Code.Pos}}
		r.Sources[name] = &domain.Taint{Source: s, Constraint: domain.Unconstrained, Trace: start}
		if input.Role == model.Arguments && (!r.Handler.Model.OptIn || m.enforcesSchemas) {
			r.Sources[name] = domain.OrUnknown(m.enforce(r.Handler.Schema, r.Sources[name]))
		}
	}
	return m.Refresh(r.Sources[name])
}

func (m *machine) messageField(e *domain.Message, name string) domain.Value {
	return m.inputFor(e.Request, e.Fields[name], name)
}
