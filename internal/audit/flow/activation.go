package flow

import (
	"cmp"
	"slices"

	"github.com/mcp-shellguard/shellguard/internal/audit/ir"
)

// run runs the body of f.
func (m *machine) run(f *function, c *call) value {
	code := f.code
	caller, outer := m.stack, m.frame
	self := &activation{caller: caller, module: code.Module, function: f, depth: caller.depth + 1, start: code.Pos}
	if c.node != nil {
		self.site, self.name = m.site(c.node.Pos), calleeName(f, c)
		self.named = self.name != ""
	}
	if self.namedCalls = caller.namedCalls; self.named {
		self.namedCalls++
	}
	if code.Generator {
		self.yielded = m.newList(nil)
	}
	self.exit = m.open()
	m.stack, m.frame = self, m.newFrame(code.Scope, f.scope)
	loops := m.looping
	m.looping = looping{}
	m.bind(f, c)
	result := m.close(m.eval(code.Body))
	m.stack, m.frame, m.looping = caller, outer, loops
	if code.Generator {
		m.dead = false
		return self.yielded
	}
	return result
}

func calleeName(f *function, c *call) string {
	name := f.name()
	if v, ok := c.node.Callee.(*ir.Var); ok && name == "" {
		name = v.Name
	}
	return cmp.Or(name, c.name)
}

// bind gives a function's parameters their values.
func (m *machine) bind(f *function, c *call) {
	code, args, this := f.code, c.args, c.this
	if receiver := f.explicitReceiver(this); receiver != nil {
		args = slices.Concat([]value{receiver}, args)
	}
	if code.This != nil {
		m.assign(code.This, orUnknown(this))
	}
	if code.Arguments != nil {
		m.assign(code.Arguments, m.newList(args))
	}
	positional := 0
	for _, param := range code.Params {
		var v value = ir.Undefined
		if !param.KeywordOnly {
			v = m.elementAt(args, positional)
			positional++
		} else if c.blind {
			v = unknown
		}
		if c.named != nil && some(v, isNull) {
			if named, _ := m.find(c.named, c.named, param.Var.Name, maxInheritance); named != nil {
				v = m.refresh(named)
			} else if c.named.loose != nil {
				v = join(v, m.looseProperty(c.named, param.Var.Name))
			}
		}
		if param.Default != nil {
			v = m.shortCircuit(nullness(v, true), param.Default, v, func(v value) bool { return v != ir.Undefined })
		}
		m.assign(param.Var, orUnknown(v))
	}
	if code.Rest != nil {
		for range positional {
			args = dropFirst(args)
		}
		m.assign(code.Rest, m.newList(args))
	}
	if code.Keywords != nil {
		m.assign(code.Keywords, m.leftoverKeywords(code, c))
	}
}

func (m *machine) leftoverKeywords(code *ir.Func, c *call) value {
	rest := m.newObject(mapObject)
	rest.escaped = c.blind
	if c.named != nil {
		m.spread(rest, c.named)
		for _, param := range code.Params {
			if cell := rest.own(param.Var.Name); cell != nil {
				cell.value = nil
			}
		}
	}
	return rest
}

// activation is a running function.
type activation struct {
	caller *activation
	module *ir.Module
	// function is nil for a module's body, and at the bottom of the stack.
	function *function
	depth    int
	// exit is the merge that a return reaches.
	exit    int
	yielded *object
	// site is the call, and name what it called, where named is set.
	site  ir.Site
	name  string
	named bool
	// namedCalls counts those on the stack.
	namedCalls int
	start      ir.Pos
}

// site gives pos in the running module; a negative one stands for the running function.
func (m *machine) site(pos ir.Pos) ir.Site {
	if pos < 0 {
		pos = m.stack.start
	}
	return ir.Site{Module: m.stack.module, Pos: pos}
}
