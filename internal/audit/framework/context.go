package framework

import (
	"cmp"
	"maps"
	"slices"

	"github.com/mcp-shellguard/shellguard/internal/audit/domain"
	"github.com/mcp-shellguard/shellguard/internal/audit/ir"
	"github.com/mcp-shellguard/shellguard/internal/audit/model"
)

// This file covers the input that a handler isn't given, but asks for.

// newContext gives an object of the framework. Its input is made when it is read, so that passing
// the object on, as most handlers do, passes on no input.
func (m *Machine) newContext(r *domain.Request, fields map[string]model.Input) domain.Value {
	context := m.NewObject(domain.RecordObject)
	context.Escaped = true
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		read := &domain.Native{Run: func(*domain.Call) domain.Value { return m.InputFor(r, fields[name], name) }}
		if fields[name].Role == model.NoInput {
			// A method that keeps nothing of what it is given.
			m.SetField(context, name, &domain.Native{Run: func(*domain.Call) domain.Value { return domain.Unknown }}, true)
			continue
		}
		m.SetField(context, name, &domain.Getter{Function: read}, true)
	}
	return context
}

// answer gives new input: a check of one answer says nothing of the next.
func (m *Machine) answer(r *domain.Request, input model.Input, name string, c *domain.Call) domain.Value {
	answer := newSource(r, cmp.Or(input.Name, name))
	if input.Role == model.Listener {
		m.HandOver(c, answer)
		return domain.OrUnknown(c.This)
	}
	if input.Checked == "" {
		return answer
	}
	asked := m.Arg(c, 1)
	if options := cmp.Or(domain.Filter(m.Arg(c, 0), domain.IsRecord), c.Options()); options != nil && (len(c.Args) < 2 || options != c.Options()) {
		asked = m.Option(options, input.SchemaKeys, domain.NotNull)
	}
	if domain.IsRecord(asked) {
		asked = &domain.Schema{Op: model.SchemaJSON, Operand: asked}
	}
	checked := m.NewObject(domain.RecordObject)
	checked.Inherit(answer)
	m.SetField(checked, input.Checked, domain.Join(m.Enforce(asked, m.Child(answer, input.Checked)), domain.Undefined), true)
	return checked
}

// ReadInput gives what a call reads, or with no call what a global holds. That is nil where the global is no input.
func (m *Machine) ReadInput(input model.Input, name string, c *domain.Call) domain.Value {
	pos := ir.Pos(-1)
	if c != nil {
		pos = c.Pos()
	}
	reason := "a client's " + cmp.Or(input.Name, name) + " is read outside any handler that was found"
	switch {
	case input.Role == model.Socket || input.Role == model.Peers:
		reason = "it is read from a socket that no known handler serves"
	case input.Role == model.Stdin:
		if reason = "it is read from standard input, and no handler was found"; !m.DoubtsStdin {
			m.TrustedStdin = true
			return unlessGlobal(c)
		}
	case m.Serving() && c != nil && input.Role == model.Answer:
		return m.answer(m.Request, input, name, c)
	case m.Serving():
		return m.InputFor(m.Request, input, name)
	case input.Role == model.Context || m.Request == nil && c == nil:
		return unlessGlobal(c)
	}
	doubt := m.Doubt(domain.Doubt{Reason: reason}, pos)
	if input.Role == model.Peers {
		m.HandOver(c, doubt)
		return domain.Unknown
	}
	return doubt
}

func unlessGlobal(c *domain.Call) domain.Value {
	if c == nil {
		return nil
	}
	return domain.Unknown
}

// ReadRequest implements model.ReadRequest.
func (m *Machine) ReadRequest(c *domain.Call) domain.Value {
	body := domain.Map(c.This, func(v domain.Value) domain.Value {
		if request, ok := v.(*domain.Message); ok {
			return m.InputFor(request.Request, model.Input{Role: model.Data}, "body")
		}
		return m.PassOn(v)
	})
	m.HandOver(c, body)
	return domain.OrUnknown(body)
}
