package flow

import "github.com/mcp-shellguard/shellguard/internal/audit/ir"

// evalControl runs the nodes that are too rare for eval's own switch.
func (m *machine) evalControl(n ir.Node) value {
	switch n := n.(type) {
	case *ir.Return:
		m.leave(m.stack.exit, m.eval(n.Value))
	case *ir.Throw:
		m.eval(n.Value)
		m.dead = !m.inDeadCode
	case *ir.Break:
		m.leave(m.labels[n.Label], ir.Undefined)
	case *ir.Label:
		outer := m.labels[n]
		m.labels[n] = m.open()
		m.perform(n.Body)
		m.labels[n] = outer
		m.close(ir.Undefined)
	case *ir.Loop:
		m.evalLoop(n)
	case *ir.Try:
		m.evalTry(n)
	case *ir.Yield:
		if yielded := m.evalItems([]ir.Node{n.Value}); m.stack.yielded != nil && !m.dead {
			m.push(m.stack.yielded, yielded...)
		}
		return unknown
	case *ir.Class:
		return m.evalClass(n)
	case *ir.Import:
		return m.load(n.Specifier)
	case *ir.Self:
		return m.modules[m.stack.module]
	case *ir.Export:
		m.export(n)
	default:
		return unknown
	}
	return ir.Undefined
}

func (m *machine) leave(merge int, v value) {
	if !m.inDeadCode {
		m.arrive(merge, v)
	}
}

// perform runs n for its effects alone, which spares joining the values of its branches.
func (m *machine) perform(n ir.Node) value {
	switch n := n.(type) {
	case *ir.Block:
		m.evalBlock(n, (*machine).perform)
	case *ir.If:
		m.steps++
		m.evalIf(n, (*machine).perform)
	case *ir.Call:
		m.steps++
		m.evalCall(n, true)
	default:
		m.eval(n)
	}
	return ir.Undefined
}

func (m *machine) evalBlock(n *ir.Block, last func(*machine, ir.Node) value) value {
	for i, node := range n.Nodes {
		switch {
		case m.dead:
			m.visitDeadRest(n, i)
			return nil
		case i == len(n.Nodes)-1:
			return last(m, node)
		}
		m.perform(node)
	}
	return ir.Undefined
}

func (m *machine) evalIf(n *ir.If, arm func(*machine, ir.Node) value) value {
	v := m.truth(m.eval(n.Cond))
	if !v.canPass {
		m.visitDead(n.Then)
	}
	if !v.canFail {
		m.visitDead(n.Else)
	}
	return m.branch(v, func() value { return arm(m, n.Then) }, func() value { return arm(m, n.Else) })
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
	inDeadCode := m.inDeadCode
	m.inDeadCode = true
	m.tentatively(func() value { return m.perform(n) })
	m.inDeadCode = inDeadCode
}

func (m *machine) evalTry(n *ir.Try) {
	if n.Catch == nil {
		m.perform(n.Body)
	} else {
		top := m.open()
		m.perform(n.Body)
		// The body may fail anywhere: each of its writes may have happened, and none of its checks.
		writes := m.writesSince(&m.merges[top])
		m.next(nil)
		for _, w := range writes {
			if w.cell.kind != limitsCell {
				m.store(w.cell, joinCell(w.cell, w.value, w.cell.value))
			}
		}
		m.undecided++
		m.perform(n.Catch)
		m.undecided--
		m.close(nil)
	}
	if n.Finally != nil {
		dead := m.dead
		m.dead = false
		m.perform(n.Finally)
		m.dead = m.dead || dead
	}
}
