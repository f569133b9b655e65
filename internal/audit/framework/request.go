package framework

import (
	"cmp"

	"github.com/mcp-shellguard/shellguard/internal/audit/domain"
	"github.com/mcp-shellguard/shellguard/internal/audit/ir"
	"github.com/mcp-shellguard/shellguard/internal/audit/model"
)

// Supply fills in the arguments with which a framework calls a handler.
func (m *Machine) Supply(r *domain.Request, f *domain.Function, c *domain.Call) {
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
		if field, ok := input.Fields[name]; ok && row == m.Library.Dispatcher {
			// A router has taken the message apart.
			input = field
		}
		c.Args = append(c.Args, m.InputFor(r, input, name))
	}
	c.Args = append(c.Args, &domain.Repeat{Value: domain.Unknown})
}

func (m *Machine) InputFor(r *domain.Request, input model.Input, name string) domain.Value {
	switch input.Role {
	case model.NoInput:
		return m.NewInstance(domain.Anonymous)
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
			r.Sources[name] = domain.OrUnknown(m.Enforce(r.Handler.Schema, r.Sources[name]))
		}
	}
	return m.Refresh(r.Sources[name])
}

// MessageField reads a part of a request. One that isn't modelled may be input all the same.
func (m *Machine) MessageField(e *domain.Message, name string) domain.Value {
	var stored domain.Value
	if e.Request.Stored != nil {
		stored = m.Refresh(e.Request.Stored.OwnValue(name))
	}
	if input, known := e.Fields[name]; known {
		return domain.Join(m.InputFor(e.Request, input, name), stored)
	}
	return cmp.Or(stored, domain.Value(m.Doubt(domain.Doubt{Reason: "it isn't known whether a client writes a request's " + name}, -1)))
}

// StoreInMessage keeps what the program puts on a request, as middleware does.
func (m *Machine) StoreInMessage(e *domain.Message, key, v domain.Value) {
	if e.Request.Stored == nil {
		e.Request.Stored = m.NewObject(domain.RecordObject)
	}
	m.Set(e.Request.Stored, key, v)
}
