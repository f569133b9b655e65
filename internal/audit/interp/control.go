package interp

import (
	"github.com/mcp-shellguard/shellguard/internal/audit/compare"
	"github.com/mcp-shellguard/shellguard/internal/audit/domain"
	"github.com/mcp-shellguard/shellguard/internal/audit/ir"
)

// evalControl runs the nodes that are too rare for eval's own switch.
func (m *Machine) evalControl(n ir.Node) domain.Value {
	switch n := n.(type) {
	case *ir.Return:
		m.leave(m.Stack.Exit, m.Eval(n.Value))
	case *ir.Throw:
		m.throw(m.Eval(n.Value))
	case *ir.Break:
		// A loop that is resumed has none of the labels around it.
		if merge, open := m.labels[n.Label]; open {
			m.leave(merge, domain.Undefined)
		} else {
			m.leave(m.Stack.Exit, nil)
		}
	case *ir.Label:
		outer, nested := m.labels[n]
		m.labels[n] = m.Open()
		m.perform(n.Body)
		if m.labels[n] = outer; !nested {
			delete(m.labels, n)
		}
		m.Close(domain.Undefined)
	case *ir.Loop:
		m.evalLoop(n)
	case *ir.Try:
		m.evalTry(n)
	case *ir.Yield:
		return m.yield(n)
	case *ir.Class:
		return m.evalClass(n)
	case *ir.Import:
		return m.Import(n.Specifier)
	case *ir.Self:
		return m.modules[m.Stack.Module]
	case *ir.Export:
		m.export(n)
	default:
		return domain.Unknown
	}
	return domain.Undefined
}

// leave ends the path at a merge, through the finalisers on the way.
func (m *Machine) leave(merge int, v domain.Value) {
	if m.InDeadCode {
		return
	}
	finalisers, frame := m.finalisers, m.frame
	for i := len(finalisers) - 1; i >= 0 && finalisers[i].depth > merge && !m.Dead; i-- {
		m.finalisers, m.frame = finalisers[:i:i], finalisers[i].frame
		m.perform(finalisers[i].body)
	}
	m.finalisers, m.frame = finalisers, frame
	m.Arrive(merge, v)
}

// perform runs n for its effects alone, which spares joining the values of its branches.
func (m *Machine) perform(n ir.Node) domain.Value {
	switch n := n.(type) {
	case *ir.Block:
		m.evalBlock(n, (*Machine).perform)
	case *ir.If:
		m.Steps++
		m.evalIf(n, (*Machine).perform)
	case *ir.Call:
		m.Steps++
		m.evalCall(n, true)
	default:
		m.Eval(n)
	}
	return domain.Undefined
}

func (m *Machine) evalBlock(n *ir.Block, last func(*Machine, ir.Node) domain.Value) domain.Value {
	for i, node := range n.Nodes {
		switch {
		case m.Dead || m.givesUp():
			m.Dead = true
			m.visitDeadRest(n, i)
			return nil
		case i == len(n.Nodes)-1:
			return last(m, node)
		}
		m.perform(node)
	}
	return domain.Undefined
}

func (m *Machine) evalIf(n *ir.If, arm func(*Machine, ir.Node) domain.Value) domain.Value {
	v := m.Truth(m.Eval(n.Cond))
	if !v.CanPass {
		m.visitDead(n.Then)
	}
	if !v.CanFail {
		m.visitDead(n.Else)
	}
	return m.Branch(v, func() domain.Value {
		m.narrowReturned(n)
		return arm(m, n.Then)
	}, func() domain.Value { return arm(m, n.Else) })
}

// narrowReturned leaves a variable only the values that pass a test of it, where the branch that follows returns.
// Otherwise `if err != nil { return err }` may return nil, before the checks that follow.
func (m *Machine) narrowReturned(n *ir.If) {
	last, tested, passes := n.Then, n.Cond, m.Truth
	if block, ok := last.(*ir.Block); ok && len(block.Nodes) > 0 {
		last = block.Nodes[len(block.Nodes)-1]
	}
	if _, returns := last.(*ir.Return); !returns {
		return
	}
	negated := false
	for test, ok := tested.(*ir.Operator); ok; test, ok = tested.(*ir.Operator) {
		if c, _ := test.Y.(*ir.Const); test.Op == ir.Equal && c != nil && c.Kind == ir.Null {
			tested, passes = test.X, func(v domain.Value) domain.Condition { return compare.Nullness(v, false) }
			break
		} else if test.Op != ir.Not {
			return
		}
		tested, negated = test.X, !negated
	}
	if variable, ok := tested.(*ir.Var); ok && !variable.Captured {
		cell := &m.frameOf(variable).Cells[variable.Slot]
		if _, differs := cell.Value.(*domain.Union); differs {
			m.Store(cell, domain.Filter(cell.Value, func(v domain.Value) bool { return !negated && passes(v).CanPass || negated && passes(v).CanFail }))
		}
	}
}

// visitDead looks once at code that the current path doesn't reach, since the shape rules cover
// every call. It follows no call, reports no flow and leaves no trace in the heap.
func (m *Machine) visitDead(n ir.Node) {
	switch n.(type) {
	case nil, *ir.Const, *ir.Var, *ir.Break:
		return
	}
	if _, seen := m.deadSeen[n]; !seen {
		m.deadSeen[n] = 0
		m.runDead(n)
	}
}

func (m *Machine) visitDeadRest(n *ir.Block, from int) {
	until, seen := m.deadSeen[n]
	if !seen {
		until = len(n.Nodes)
	}
	if from < until {
		m.deadSeen[n] = from
		m.runDead(&ir.Block{Nodes: n.Nodes[from:until]})
	}
}

func (m *Machine) runDead(n ir.Node) {
	inDeadCode := m.InDeadCode
	m.InDeadCode = true
	m.Tentatively(func() domain.Value { return m.perform(n) })
	m.InDeadCode = inDeadCode
}
