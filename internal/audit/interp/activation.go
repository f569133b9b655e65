package interp

import (
	"cmp"
	"slices"

	"github.com/mcp-shellguard/shellguard/internal/audit/compare"
	"github.com/mcp-shellguard/shellguard/internal/audit/domain"
	"github.com/mcp-shellguard/shellguard/internal/audit/ir"
)

// run runs the body of f.
func (m *Machine) run(f *domain.Function, c *domain.Call) domain.Value {
	code := f.Code
	caller, outer := m.Stack, m.frame
	self := &domain.Activation{Caller: caller, Module: code.Module, Function: f, Depth: caller.Depth + 1, Start: code.Pos}
	if c.Node != nil {
		self.Site, self.Name = m.Site(c.Node.Pos), calleeName(f, c)
		self.Named = self.Name != ""
	}
	if self.NamedCalls = caller.NamedCalls; self.Named {
		self.NamedCalls++
	}
	if code.Generator {
		if self.Yielded = m.NewList(nil); c.Named != nil && c.Named.Own(sentKey) != nil {
			self.Resumed = c.Named
		}
	}
	self.Exit = m.Open()
	m.Stack, m.frame = self, m.newFrame(code.Scope, f.Scope)
	loops, open := m.looping, m.Loops
	m.looping, m.Loops = looping{}, 0
	m.bind(f, c)
	result := m.Close(m.Eval(code.Body))
	m.Stack, m.frame, m.looping, m.Loops = caller, outer, loops, open
	if code.Generator {
		m.Dead = false
		if domain.Tainted(result) {
			m.Push(self.Yielded, &domain.Repeat{Value: result})
		}
		return self.Yielded
	}
	return result
}

func calleeName(f *domain.Function, c *domain.Call) string {
	name := f.Name()
	if v, ok := c.Node.Callee.(*ir.Var); ok && name == "" {
		name = v.Name
	}
	return cmp.Or(name, c.Name)
}

// bind gives a function's parameters their values.
func (m *Machine) bind(f *domain.Function, c *domain.Call) {
	code, args, this := f.Code, c.Args, c.This
	if receiver := f.ExplicitReceiver(this); receiver != nil {
		args = slices.Concat([]domain.Value{receiver}, args)
	}
	if code.This != nil {
		m.assign(code.This, domain.OrUnknown(this))
	}
	if code.Arguments != nil {
		m.assign(code.Arguments, m.NewList(args))
	}
	positional := 0
	for _, param := range code.Params {
		var v domain.Value = domain.Undefined
		if !param.KeywordOnly {
			v = m.ElementAt(args, positional)
			positional++
		} else if c.Blind && c.Named == nil {
			v = domain.Unknown
		}
		if c.Named != nil && domain.Some(v, domain.IsNull) {
			if named, inherited := m.Find(c.Named, c.Named, param.Var.Name, MaxInheritance); named != nil && (inherited || v != domain.Undefined) {
				v = domain.Join(domain.Filter(v, domain.NotNull), m.Refresh(named))
			} else if named != nil {
				v = m.Refresh(named)
			} else if c.Named.Loose != nil {
				v = domain.Join(v, m.looseProperty(c.Named, param.Var.Name))
			}
		}
		if param.Default != nil {
			v = m.shortCircuit(compare.Nullness(v, true), param.Default, v, func(v domain.Value) bool { return v != domain.Undefined })
		}
		m.assign(param.Var, domain.OrUnknown(v))
	}
	if code.Rest != nil {
		for range positional {
			args = domain.DropFirst(args)
		}
		m.assign(code.Rest, m.NewList(args))
	}
	if code.Keywords != nil {
		m.assign(code.Keywords, m.leftoverKeywords(code, c))
	}
}

func (m *Machine) leftoverKeywords(code *ir.Func, c *domain.Call) domain.Value {
	rest := m.NewObject(domain.MapObject)
	rest.Escaped = c.Blind
	if c.Named != nil {
		m.Spread(rest, c.Named)
		for _, param := range code.Params {
			if cell := rest.Own(param.Var.Name); cell != nil {
				cell.Value = nil
			}
		}
	}
	return rest
}
