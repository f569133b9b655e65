package framework

import (
	"cmp"

	"github.com/mcp-shellguard/shellguard/internal/audit/domain"
	"github.com/mcp-shellguard/shellguard/internal/audit/interp"
	"github.com/mcp-shellguard/shellguard/internal/audit/ir"
	"github.com/mcp-shellguard/shellguard/internal/audit/model"
)

// Supply fills in the arguments with which a framework calls a handler.
func (m *Machine) Supply(r *domain.Request, f *domain.Function, c *domain.Call) {
	switch row := r.Handler.Model; {
	case row.ByName:
		c.Named = m.namedArguments(r, f, maxProviders)
	case row.ByType:
		m.supplyByType(r, f, c)
	case row.EachParameter:
		m.supplyEach(r, f, c)
	default:
		m.supplyInOrder(r, f, c)
	}
	if r.Handler.Listed {
		m.enforceListed(r)
	}
}

// parametersOf gives the parameters of f that a caller fills.
func (m *Machine) parametersOf(f *domain.Function) []ir.Param {
	params := cmp.Or(f.Wrapped, f).Code.Params
	if len(params) > 0 && (f.ReceiverFirst || m.Library.Receiver != "" && params[0].Var.Name == m.Library.Receiver) {
		return params[1:]
	}
	return params
}

func (m *Machine) supplyInOrder(r *domain.Request, f *domain.Function, c *domain.Call) {
	params := m.parametersOf(f)
	for i, input := range r.Handler.Model.Inputs {
		name := "input"
		if i < len(params) {
			name = cmp.Or(params[i].Var.Name, name)
		} else if input.Role == model.Context && f.Code.Rest == nil && f.Code.Arguments == nil {
			break
		}
		if field, ok := input.Fields[name]; ok && r.Handler.Model == m.Library.Dispatcher {
			// A router has taken the message apart.
			input = field
		}
		c.Args = append(c.Args, m.InputFor(r, input, name))
	}
	c.Args = append(c.Args, &domain.Repeat{Value: domain.Unknown})
}

// enforceListed notes what the schema of each tool that the server lists says of the arguments. A call
// of any other name is not checked.
func (m *Machine) enforceListed(r *domain.Request) {
	if m.listings == nil {
		return
	}
	arguments, row := m.InputFor(r, model.Input{Role: model.Arguments}, ""), m.Library.Tool
	listed := map[string]domain.Facts{}
	m.Tentatively(func() domain.Value {
		tools := m.Call(m.listings, interp.UnknownArguments())
		tools = cmp.Or(domain.Filter(tools, domain.IsList), m.Get(domain.OrUnknown(tools), "tools"))
		domain.EachElement(m.ItemsOf(tools), func(tools domain.Value) {
			for _, tool := range domain.Alts(tools) {
				name, _ := domain.StringOf(m.Option(tool.Value, row.NameKeys, domain.NotNull))
				if _, twice := listed[name]; twice {
					listed[name] = nil
				} else {
					listed[name] = m.FactsOf(m.Option(tool.Value, row.SchemaKeys, domain.NotNull), arguments)
				}
			}
		})
		return nil
	})
	delete(listed, "")
	r.Listed = listed
}

// InputFor gives one part of a request, which is held by a parameter or a property of this name.
func (m *Machine) InputFor(r *domain.Request, input model.Input, name string) domain.Value {
	switch name = cmp.Or(input.Name, name); input.Role {
	case model.Envelope:
		return &domain.Message{Request: r, Fields: input.Fields}
	case model.Context:
		return m.newContext(r, input.Fields)
	case model.Answer, model.Listener:
		return &domain.Native{Run: func(c *domain.Call) domain.Value { return m.answer(r, input, name, c) }}
	case model.Arguments:
		name = ""
	case model.ToolName:
		name = "name"
	case model.Data:
	default:
		return m.NewInstance(domain.Anonymous)
	}
	if r.Sources[name] == nil {
		source := newSource(r, name)
		if r.Sources[name] = source; input.Role == model.ToolName {
			r.Name = source.Source
		}
		if input.Role == model.Arguments && (!r.Handler.Model.OptIn || m.enforcesSchemas) {
			r.Sources[name] = domain.OrUnknown(m.Enforce(r.Handler.Schema, source))
		}
	}
	return m.Refresh(r.Sources[name])
}

func newSource(r *domain.Request, name string) *domain.Taint {
	code := domain.ClosureOf(r.Handler.Function).Code
	return &domain.Taint{
		Source:     &domain.Source{Request: r, Param: name, Named: true, Checked: domain.Cell{Kind: domain.ConstraintCell}},
		Constraint: domain.Unconstrained,
		Trace:      &domain.Event{Stack: &domain.Activation{}, Site: ir.Site{Module: code.Module, Pos: code.Pos}},
	}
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
	if name, _ := domain.StringOf(key); e.Fields[name].Role == model.Listener {
		m.answer(e.Request, e.Fields[name], name, &domain.Call{Args: []domain.Value{v}})
	}
	if e.Request.Stored == nil {
		e.Request.Stored = m.NewObject(domain.RecordObject)
	}
	m.Set(e.Request.Stored, key, v)
}
