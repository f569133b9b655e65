package js

import (
	"slices"

	"github.com/mcp-shellguard/shellguard/internal/audit/ir"
	"github.com/mcp-shellguard/shellguard/internal/audit/model"
)

// This file covers promises, proxies, iterators, and the other built-in objects that carry values as the language itself does.

// No name can spell these properties: well-known symbols, and the traps of a proxy.
const (
	iteratorKey    = "@@iterator"
	toPrimitiveKey = "@@toPrimitive"
	getTrap        = "@@get"
	setTrap        = "@@set"
	applyTrap      = "@@apply"
)

var wellKnownSymbols = map[string]string{"iterator": iteratorKey, "asyncIterator": iteratorKey, "toPrimitive": toPrimitiveKey}

var semantics = model.Semantics{
	DefaultExport: "default", Length: "length", FunctionName: "name", Invoker: applyTrap, Hidden: []string{"__esModule", "__proto__"},
	Hooks: model.Hooks{
		Text: model.Hook{toPrimitiveKey, "toString", "valueOf"}, Serialise: model.Hook{"toJSON"}, Then: model.Hook{"then"},
		GetMissing: model.Hook{getTrap}, GetItem: model.Hook{getTrap}, SetAny: model.Hook{setTrap}, SetItem: model.Hook{setTrap},
		Iterate: model.Hook{iteratorKey}, Next: model.Hook{"next"}, NextValue: "value",
	},
}

const (
	codesHelper     = "<codes>"
	dispatchHelper  = "<dispatch>"
	inheritedHelper = "<inherited>"
	removeHelper    = "<remove>"
	timesHelper     = "<times>"
)

var featureFunctions = map[string]model.Model{
	codesHelper + " Buffer.from": model.On(model.FromCodes), removeHelper: model.On(model.Remove), timesHelper: model.On(model.Times),
	inheritedHelper: model.On(model.GetFor), dispatchHelper: {Handler: dispatcher},

	"Set WeakSet":     model.On(model.NewSet),
	"structuredClone": model.On(model.DeepCopy),
	"Reflect.set":     model.On(model.SetKey),
	"Array.fromAsync": model.On(model.NewList),
	"async_hooks.AsyncLocalStorage().{run,enterWith}": {Builtin: model.Keep},
	"async_hooks.AsyncLocalStorage().getStore":        {Builtin: model.Kept},
}

var listMethods = map[string]model.Model{
	"add":                    {Builtin: model.Add},
	"pop":                    {Builtin: model.Pop},
	"delete":                 {Builtin: model.RemoveValue},
	"fill":                   {Builtin: model.Fill},
	"reverse":                {Builtin: model.Reverse},
	"sort copyWithin":        {Builtin: model.Sort},
	"toReversed":             {Builtin: model.Reversed},
	"toSorted":               {Builtin: model.Sorted},
	"reduceRight":            {Builtin: model.Reduce},
	"next throw":             {Builtin: model.Resume},
	iteratorKey + " toArray": {Builtin: model.Identity},
}

// adaptFeature gives what stands for a call of receiver.name. It gives nil for other calls.
func (l *lowerer) adaptFeature(receiver ir.Node, name string, call *ir.Call) ir.Node {
	switch args := call.Args; {
	case name == "withResolvers" && isGlobal(receiver, "Promise"):
		return l.withResolvers(call.Pos)
	case len(args) == 0:
	case name == "reject" && isGlobal(receiver, "Promise"):
		// Whoever waits for it fails, and its reason shows in how it settled.
		reason := l.temporary()
		return ir.Sequence(&ir.Assign{Var: reason, Value: args[0]}, ir.Maybe(&ir.Throw{Value: reason}), reason)
	case name == "allSettled" && isGlobal(receiver, "Promise"):
		return l.allSettled(args[0], call.Pos)
	case name == "catch" && len(args) == 1 && mayBeFunction(args[0]) && !buildsSchema(receiver):
		return l.rescue(receiver, args[0], call.Pos)
	case name == "then" && len(args) == 2 && mayBeFunction(args[1]):
		return l.rescue(l.plainCall(methodCall(receiver, name, call.Pos, args[0])), args[1], call.Pos)
	case name == "any" && isGlobal(receiver, "Promise"):
		try := &ir.Try{Body: &ir.Assign{Var: l.temporary(), Value: call}, Caught: l.temporary()}
		try.Catch = &ir.Throw{Value: ir.Intrinsic("AggregateError", try.Caught)}
		return ir.Sequence(try, try.Body.(*ir.Assign).Var)
	case name == "once" && len(args) == 2 && mayBeFunction(args[0]) && isConstant(args[1]):
		return l.nextEvent(call)
	case (name == "fromCharCode" || name == "fromCodePoint") && isGlobal(receiver, "String"):
		return &ir.Call{Callee: &ir.Global{Path: codesHelper}, Args: []ir.Node{&ir.List{Items: args, Pos: call.Pos}}, Pos: call.Pos}
	case name == "construct" && isGlobal(receiver, "Reflect") && len(args) == 2:
		return &ir.Call{Callee: args[0], Args: []ir.Node{&ir.Spread{Value: args[1]}}, Pos: call.Pos, New: true}
	}
	return nil
}

func mayBeFunction(n ir.Node) bool {
	switch n.(type) {
	case nil, *ir.Const, *ir.List, *ir.Object, *ir.Concat, *ir.Spread:
		return false
	}
	return true
}

// rescue lowers a promise with a handler for its failure as a try.
func (l *lowerer) rescue(promise, handler ir.Node, pos ir.Pos) ir.Node {
	value, rescued := l.temporary(), l.temporary()
	try := &ir.Try{Body: &ir.Assign{Var: value, Value: promise}, Caught: l.temporary()}
	try.Catch = &ir.Assign{Var: rescued, Value: &ir.Call{Callee: handler, Args: []ir.Node{try.Caught}, Pos: pos}}
	// The call stays, since a schema has a method of that name too.
	return ir.Sequence(&ir.Assign{Var: value}, &ir.Assign{Var: rescued}, try, methodCall(value, "catch", pos, rescued))
}

// nextEvent lowers once(emitter, name), which gives a promise of that event's arguments.
func (l *lowerer) nextEvent(call *ir.Call) ir.Node {
	emitter, name := l.hidden(), call.Args[1]
	held := &ir.Assign{Var: emitter.variable, Value: call.Args[0]}
	call.Args[0] = emitter.variable
	executor := l.lambda(1, func(args []ir.Node) ir.Node { return methodCall(l.use(emitter), "once", call.Pos, name, args[0]) })
	return ir.Sequence(held, ir.OneOf(call, &ir.Call{Callee: &ir.Global{Path: "Promise"}, Args: []ir.Node{executor}, Pos: call.Pos, New: true}))
}

func (l *lowerer) allSettled(promises ir.Node, pos ir.Pos) ir.Node {
	values, reason := l.temporary(), l.hidden()
	try := &ir.Try{Body: &ir.Assign{Var: values, Value: promises}, Caught: reason.variable}
	try.Catch = &ir.Assign{Var: values, Value: &ir.Operator{Op: ir.Coalesce, X: values, Y: ir.Intrinsic(timesHelper, &ir.List{Items: []ir.Node{nil}})}}
	return ir.Sequence(&ir.Assign{Var: values}, try, methodCall(values, "map", pos, l.lambda(1, func(args []ir.Node) ir.Node {
		return &ir.Object{Fields: []ir.Field{{Value: &ir.Unknown{}}, {Key: ir.Str("value"), Value: args[0]}, {Key: ir.Str("reason"), Value: l.use(reason)}}}
	})))
}

// lambda gives an arrow function with some parameters, which the source doesn't spell out.
func (l *lowerer) lambda(count int, body func(args []ir.Node) ir.Node) *ir.Func {
	return l.thunk(func() ir.Node {
		args := make([]ir.Node, count)
		for i := range args {
			param := l.temporary()
			args[i], l.function.code.Params = param, append(l.function.code.Params, ir.Param{Var: param})
		}
		return body(args)
	})
}

func (l *lowerer) withResolvers(pos ir.Pos) ir.Node {
	result := l.hidden()
	executor := l.lambda(2, func(args []ir.Node) ir.Node {
		return ir.Sequence(&ir.Set{Object: l.use(result), Key: ir.Str("resolve"), Value: args[0]}, &ir.Set{Object: l.use(result), Key: ir.Str("reject"), Value: args[1]})
	})
	promise := &ir.Call{Callee: &ir.Global{Path: "Promise"}, Args: []ir.Node{executor}, Pos: pos, New: true}
	return ir.Sequence(&ir.Assign{Var: result.variable, Value: &ir.Object{}}, &ir.Set{Object: result.variable, Key: ir.Str("promise"), Value: promise}, result.variable)
}

// adaptConstruction gives what stands for a call of a built-in constructor. It gives nil for other calls.
func (l *lowerer) adaptConstruction(call *ir.Call) ir.Node {
	switch args := call.Args; {
	case len(args) == 1 && (isGlobal(call.Callee, "Array") || isGlobal(call.Callee, "Uint8Array")):
		return ir.Intrinsic(timesHelper, &ir.List{Items: args, Pos: call.Pos})
	case len(args) == 2 && isGlobal(call.Callee, "Proxy"):
		return l.proxy(args[0], args[1], call.Pos)
	}
	return nil
}

// proxy gives the target itself, or else an object that calls the traps.
func (l *lowerer) proxy(targetNode, handlerNode ir.Node, pos ir.Pos) ir.Node {
	target, handler, traps := l.hidden(), l.hidden(), &ir.Object{}
	literal, isLiteral := handlerNode.(*ir.Object)
	for _, trap := range []string{getTrap, setTrap, applyTrap} {
		name := trap[len("@@"):]
		if isLiteral && !slices.ContainsFunc(literal.Fields, func(f ir.Field) bool { return f.Key == nil || ir.IsString(f.Key, name) }) {
			continue
		}
		traps.Fields = append(traps.Fields, ir.Field{Key: ir.Str(trap), Value: l.thunk(func() ir.Node {
			rest := l.temporary()
			l.function.code.Rest = rest
			if trap == applyTrap {
				return methodCall(l.use(handler), name, pos, l.use(target), &ir.Unknown{}, rest)
			}
			return methodCall(l.use(handler), name, pos, l.use(target), &ir.Spread{Value: rest}, l.use(target))
		})})
	}
	value := ir.Node(target.variable)
	if traps.Fields != nil {
		value = ir.OneOf(value, traps)
	}
	return ir.Sequence(&ir.Assign{Var: target.variable, Value: targetNode}, &ir.Assign{Var: handler.variable, Value: handlerNode}, value)
}

func awaited(n ir.Node) ir.Node { return ir.Awaiting(n, "Promise.resolve") }

// detached reports whether a statement leaves a chain of promises to itself, whose failure can't stop what follows.
func detached(n ir.Node) bool {
	if block, ok := n.(*ir.Block); ok && len(block.Nodes) > 0 {
		n = block.Nodes[len(block.Nodes)-1]
	}
	call, ok := n.(*ir.Call)
	if !ok || call.Awaited {
		return false
	}
	_, name := propertyOf(call.Callee)
	return name == "then" || name == "catch" || name == "finally"
}

// dispatching gives value, which is registered as what answers ir.CallTool if it is a function.
func (l *lowerer) dispatching(value ir.Node) ir.Node {
	switch value.(type) {
	case *ir.Var, *ir.Get, *ir.Call, *ir.Func:
		held := l.temporary()
		return ir.Sequence(&ir.Assign{Var: held, Value: value}, ir.Intrinsic(dispatchHelper, held), held)
	}
	return value
}
