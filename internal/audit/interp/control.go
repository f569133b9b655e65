package interp

import (
	"github.com/mcp-shellguard/shellguard/internal/audit/domain"
	"github.com/mcp-shellguard/shellguard/internal/audit/ir"
)

// evalControl runs the nodes that are too rare for eval's own switch.
func (m *machine) evalControl(n ir.Node) domain.Value {
	switch n := n.(type) {
	case *ir.Return:
		m.leave(m.Stack.Exit, m.eval(n.Value))
	case *ir.Throw:
		m.eval(n.Value)
		m.Dead = !m.InDeadCode
	case *ir.Break:
		m.leave(m.labels[n.Label], domain.Undefined)
	case *ir.Label:
		outer := m.labels[n]
		m.labels[n] = m.Open()
		m.perform(n.Body)
		m.labels[n] = outer
		m.Close(domain.Undefined)
	case *ir.Loop:
		m.evalLoop(n)
	case *ir.Try:
		m.evalTry(n)
	case *ir.Yield:
		if yielded := m.evalItems([]ir.Node{n.Value}); m.Stack.Yielded != nil && !m.Dead {
			m.Push(m.Stack.Yielded, yielded...)
		}
		return domain.Unknown
	case *ir.Class:
		return m.evalClass(n)
	case *ir.Import:
		return m.load(n.Specifier)
	case *ir.Self:
		return m.modules[m.Stack.Module]
	case *ir.Export:
		m.export(n)
	default:
		return domain.Unknown
	}
	return domain.Undefined
}

func (m *machine) leave(merge int, v domain.Value) {
	if !m.InDeadCode {
		m.Arrive(merge, v)
	}
}

// perform runs n for its effects alone, which spares joining the values of its branches.
func (m *machine) perform(n ir.Node) domain.Value {
	switch n := n.(type) {
	case *ir.Block:
		m.evalBlock(n, (*machine).perform)
	case *ir.If:
		m.Steps++
		m.evalIf(n, (*machine).perform)
	case *ir.Call:
		m.Steps++
		m.evalCall(n, true)
	default:
		m.eval(n)
	}
	return domain.Undefined
}

func (m *machine) evalBlock(n *ir.Block, last func(*machine, ir.Node) domain.Value) domain.Value {
	for i, node := range n.Nodes {
		switch {
		case m.Dead:
			m.visitDeadRest(n, i)
			return nil
		case i == len(n.Nodes)-1:
			return last(m, node)
		}
		m.perform(node)
	}
	return domain.Undefined
}

func (m *machine) evalIf(n *ir.If, arm func(*machine, ir.Node) domain.Value) domain.Value {
	v := m.Truth(m.eval(n.Cond))
	if !v.CanPass {
		m.visitDead(n.Then)
	}
	if !v.CanFail {
		m.visitDead(n.Else)
	}
	return m.Branch(v, func() domain.Value { return arm(m, n.Then) }, func() domain.Value { return arm(m, n.Else) })
}

// visitDead looks once at code that the current path doesn't reach, since the shape rules cover
// every call. It follows no call, reports no flow and leaves no trace in the heap.
func (m *machine) visitDead(n ir.Node) {
	switch n.(type) {
	case nil, *ir.Const, *ir.Var, *ir.Break:
		return
	}
	if _, seen := m.deadSeen[n]; !seen {
		m.deadSeen[n] = 0
		m.runDead(n)
	}
}

func (m *machine) visitDeadRest(n *ir.Block, from int) {
	until, seen := m.deadSeen[n]
	if !seen {
		until = len(n.Nodes)
	}
	if from < until {
		m.deadSeen[n] = from
		m.runDead(&ir.Block{Nodes: n.Nodes[from:until]})
	}
}

func (m *machine) runDead(n ir.Node) {
	inDeadCode := m.InDeadCode
	m.InDeadCode = true
	m.Tentatively(func() domain.Value { return m.perform(n) })
	m.InDeadCode = inDeadCode
}

func (m *machine) evalTry(n *ir.Try) {
	if n.Catch == nil {
		m.perform(n.Body)
	} else {
		top := m.Open()
		m.perform(n.Body)
		// The body may fail anywhere: each of its writes may have happened, and none of its checks.
		writes := m.WritesSince(&m.Merges[top])
		m.Next(nil)
		for _, w := range writes {
			if w.Cell.Kind != domain.ConstraintCell {
				m.Store(w.Cell, domain.JoinCell(w.Cell, w.Value, w.Cell.Value))
			}
		}
		m.OpenBranches++
		m.perform(n.Catch)
		m.OpenBranches--
		m.Close(nil)
	}
	if n.Finally != nil {
		dead := m.Dead
		m.Dead = false
		m.perform(n.Finally)
		m.Dead = m.Dead || dead
	}
}
