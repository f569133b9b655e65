package ir

import (
	"strconv"

	"github.com/mcp-shellguard/shellguard/internal/audit/model"
)

// This file holds the desugarings that the front ends share.

// CallTool is the protocol method by which a server without an SDK gives itself away.
const CallTool = "tools/call"

// Int returns a number constant.
func Int(n int) *Const { return &Const{Number, strconv.Itoa(n)} }

// NumberLiteral returns the constant that a literal spells. An integer in any base is given in decimal.
func NumberLiteral(text string) *Const {
	if n, err := strconv.ParseInt(text, 0, 64); err == nil {
		text = strconv.FormatInt(n, 10)
	}
	return &Const{Number, text}
}

// Awaiting marks n as waited for. If that is no call, it is passed through the function at identity, which is.
func Awaiting(n Node, identity string) Node {
	switch n.(type) {
	case *Call, *Block:
		return Awaited(n)
	}
	return Awaited(Intrinsic(identity, n))
}

// Sequence runs nodes in order.
func Sequence(nodes ...Node) Node {
	if len(nodes) == 1 {
		return nodes[0]
	}
	return &Block{Nodes: nodes}
}

// FallThrough makes the arm of a switch go on into the next.
func FallThrough(arm, next *If) {
	next.Then = &Block{Nodes: []Node{next.Then}, Shared: true}
	arm.Then = Sequence(arm.Then, next.Then)
}

// FunctionBody gives a body whose last value is its result, which spares the commonest return a jump.
func FunctionBody(body Node) Node {
	if final, ok := body.(*Return); ok {
		return final.Value
	}
	if block, ok := body.(*Block); ok && len(block.Nodes) > 0 {
		if final, ok := block.Nodes[len(block.Nodes)-1].(*Return); ok {
			block.Nodes[len(block.Nodes)-1] = final.Value
			return block
		}
	}
	return Sequence(body, nil)
}

// Intrinsic calls a function of the library that the source doesn't spell out.
func Intrinsic(path string, args ...Node) Node {
	return &Call{Callee: &Global{Path: path}, Args: args, Pos: -1}
}

// Awaited marks n, if it is a call or ends in one, as waited for.
func Awaited(n Node) Node {
	if call, ok := n.(*Call); ok {
		call.Awaited = true
	} else if block, ok := n.(*Block); ok && len(block.Nodes) > 0 {
		Awaited(block.Nodes[len(block.Nodes)-1])
	}
	return n
}

// OneOf runs a or b, with no telling which.
func OneOf(a, b Node) Node { return &If{Cond: &Unknown{}, Then: a, Else: b} }

// Maybe runs n, or not.
func Maybe(n Node) Node { return OneOf(n, nil) }

// Exports gives what the running module exports.
func Exports() Node { return &Get{Object: &Self{}, Key: Str(ExportsKey)} }

// Negate gives not n.
func Negate(n Node) Node { return &Operator{Op: Not, X: n} }

// Fold joins one or more operands by And or Or, in a tree that stays shallow however many they are.
func Fold(op Op, operands []Node) Node {
	if len(operands) == 1 {
		return operands[0]
	}
	half := len(operands) / 2
	return &Operator{Op: op, X: Fold(op, operands[:half]), Y: Fold(op, operands[half:])}
}

// Order gives the comparison that is spelled <, >, <= or >=.
func Order(op string, x, y Node) Node {
	switch op {
	case "<":
		return &Operator{Op: Less, X: x, Y: y}
	case ">=":
		return Negate(&Operator{Op: Less, X: x, Y: y})
	case ">":
		return &Operator{Op: Greater, X: x, Y: y}
	}
	return Negate(&Operator{Op: Greater, X: x, Y: y})
}

// Equals compares x with y. A function that compares something with CallTool is presumed a dispatcher.
func Equals(x, y Node, within *Func, dispatcher *model.Handler) Node {
	if IsString(x, CallTool) || IsString(y, CallTool) {
		within.Presumed = dispatcher
	}
	return &Operator{Op: Equal, X: x, Y: y}
}

// JumpTo leaves a label, which it makes on first use.
func JumpTo(label **Label) Node {
	if *label == nil {
		*label = &Label{}
	}
	return &Break{Label: *label}
}

// Labelled wraps n in label, if anything jumps there.
func Labelled(label *Label, n Node) Node {
	if label == nil {
		return n
	}
	label.Body = n
	return label
}

// Infinite runs body again and again, until it jumps or returns.
func Infinite(body Node) Node { return Sequence(&Loop{Scope: &Scope{}, Body: body}, &Throw{}) }
