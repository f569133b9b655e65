package ir

// EachChild visits the nodes directly below n, other than nil ones. It does enter functions.
func EachChild(n Node, visit func(Node)) {
	each := func(nodes ...Node) {
		for _, child := range nodes {
			if child != nil {
				visit(child)
			}
		}
	}
	fields := func(list []Field) {
		for _, field := range list {
			each(field.Key, field.Value)
		}
	}
	switch n := n.(type) {
	case *Func:
		for _, param := range n.Params {
			each(param.Default)
		}
		each(n.Body)
	case *Assign:
		each(n.Value)
	case *Get:
		each(n.Object, n.Key)
	case *Set:
		each(n.Object, n.Key, n.Value)
	case *Call:
		each(n.Callee, n.This)
		each(n.Args...)
		fields(n.Named)
	case *Spread:
		each(n.Value)
	case *List:
		each(n.Items...)
	case *Object:
		each(n.Class)
		fields(n.Fields)
	case *Class:
		each(n.Bases...)
		if n.Constructor != nil {
			visit(n.Constructor)
		}
		fields(n.Methods)
	case *Concat:
		each(n.Parts...)
	case *Operator:
		each(n.X, n.Y)
	case *Block:
		each(n.Nodes...)
	case *If:
		each(n.Cond, n.Then, n.Else)
	case *Loop:
		each(n.Over, n.Body)
	case *Label:
		each(n.Body)
	case *Try:
		each(n.Body, n.Catch, n.Finally)
	case *Return:
		each(n.Value)
	case *Yield:
		each(n.Value)
	case *Throw:
		each(n.Value)
	}
}
