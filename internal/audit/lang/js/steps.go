package js

import (
	"strconv"

	"github.com/grafana/sobek/ast"

	"github.com/mcp-shellguard/shellguard/internal/audit/ir"
)

// stateMachine is an async function that tsc has compiled for ES5: a switch over numbered steps, each of
// which returns an instruction. It is put back in order, so that a check holds for the steps after it.
type stateMachine struct {
	// state names the parameter; sent holds what the last await gave.
	state string
	sent  *ir.Var
	step  int
	// ahead and again are the labels by which a jump reaches a step from before and from after it.
	ahead, again map[int]*ir.Label
	// loopEnd gives the last step that jumps back to each.
	loopEnd map[int]int
}

// The instructions.
const (
	stepReturn = 2
	stepJump   = 3
	stepAwait  = 4
)

// steps lowers the function that __generator is given.
func (l *lowerer) steps(e *ast.FunctionLiteral) ir.Node {
	m := &stateMachine{ahead: map[int]*ir.Label{}, again: map[int]*ir.Label{}, loopEnd: map[int]int{}}
	return l.within(&function{code: &ir.Func{}, arrow: true, machine: m}, l.pos(e), func() ir.Node {
		m.sent = l.temporary()
		prologue, list := l.parameters(e.ParameterList), e.Body.List
		if params := l.function.code.Params; len(params) > 0 {
			m.state = params[0].Var.Name
		}
		if len(list) != 1 {
			return l.body(prologue, e.DeclarationList, list)
		}
		choice, ok := list[0].(*ast.SwitchStatement)
		if !ok || !m.isProperty(choice.Discriminant, "label") {
			return l.body(prologue, e.DeclarationList, list)
		}
		l.descend(len(choice.Body))
		defer l.descend(-len(choice.Body))
		prologue = append(prologue, l.hoistVars(e.DeclarationList)...)
		var steps []ir.Node
		for i, c := range choice.Body {
			m.step = i
			steps = append(steps, l.blockStatement(c.Consequent))
		}
		return ir.Sequence(append(prologue, m.arrange(steps, 0, len(steps), false), nil)...)
	})
}

func (m *stateMachine) isProperty(e ast.Expression, name string) bool {
	dot, ok := e.(*ast.DotExpression)
	return ok && dot.Identifier.Name.String() == name && nameOf(dot.Left) == m.state
}

// arrange nests steps[from:to] in the labels and loops that their jumps need.
func (m *stateMachine) arrange(steps []ir.Node, from, to int, inLoop bool) ir.Node {
	var nodes []ir.Node
	for i := from; i < to; i++ {
		if label := m.ahead[i]; label != nil && i > from {
			nodes = []ir.Node{ir.Labelled(label, ir.Sequence(nodes...))}
		}
		end, loops := m.loopEnd[i]
		if !loops || inLoop && i == from {
			nodes = append(nodes, steps[i])
			continue
		}
		end = min(end, to-1)
		nodes = append(nodes, &ir.Loop{Scope: &ir.Scope{}, Body: ir.Labelled(m.again[i], m.arrange(steps, i, end+1, true))})
		i = end
	}
	return ir.Sequence(nodes...)
}

func (m *stateMachine) jump(to ast.Expression) ir.Node {
	step, ok := integerOf(to)
	if !ok {
		return nil
	}
	labels := m.ahead
	if step <= m.step {
		labels, m.loopEnd[step] = m.again, m.step
	}
	if labels[step] == nil {
		labels[step] = &ir.Label{}
	}
	return &ir.Break{Label: labels[step]}
}

func integerOf(e ast.Expression) (int, bool) {
	literal, ok := e.(*ast.NumberLiteral)
	if !ok {
		return 0, false
	}
	n, err := strconv.Atoi(literal.Literal)
	return n, err == nil
}

// instruction lowers what a step returns. An await is the last thing in its step, and runs on into the next.
func (l *lowerer) instruction(m *stateMachine, e ast.Expression) ir.Node {
	l.descend(1)
	defer l.descend(-1)
	// A minifier folds the statements before it into the return.
	switch e := e.(type) {
	case *ast.ConditionalExpression:
		return &ir.If{Cond: l.expression(e.Test), Then: l.instruction(m, e.Consequent), Else: l.instruction(m, e.Alternate)}
	case *ast.SequenceExpression:
		last := len(e.Sequence) - 1
		return ir.Sequence(append(l.items(e.Sequence[:last]), l.instruction(m, e.Sequence[last]))...)
	}
	list, ok := e.(*ast.ArrayLiteral)
	if !ok || len(list.Value) == 0 {
		return &ir.Return{Value: l.expression(e)}
	}
	var operand ast.Expression
	if len(list.Value) > 1 {
		operand = list.Value[1]
	}
	switch code, _ := integerOf(list.Value[0]); code {
	case stepReturn:
		return &ir.Return{Value: l.expression(operand)}
	case stepJump:
		return m.jump(operand)
	case stepAwait:
		return &ir.Assign{Var: m.sent, Value: ir.Awaited(l.expression(operand))}
	}
	return l.expression(operand)
}

// stateCall lowers state.sent(), and state.trys.push([start, catch, finally, end]). It gives nil for other calls.
func (m *stateMachine) stateCall(e *ast.CallExpression) ir.Node {
	if m.isProperty(e.Callee, "sent") {
		return m.sent
	}
	dot, ok := e.Callee.(*ast.DotExpression)
	if !ok || !m.isProperty(dot.Left, "trys") || len(e.ArgumentList) != 1 {
		return nil
	}
	var nodes []ir.Node
	if steps, ok := e.ArgumentList[0].(*ast.ArrayLiteral); ok && len(steps.Value) == 4 {
		for _, handler := range steps.Value[1:3] {
			if jump := m.jump(handler); jump != nil {
				nodes = append(nodes, ir.Maybe(ir.Sequence(&ir.Assign{Var: m.sent, Value: &ir.Unknown{}}, jump)))
			}
		}
	}
	return ir.Sequence(nodes...)
}
