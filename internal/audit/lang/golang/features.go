package golang

import (
	"go/ast"
	"strings"

	"github.com/mcp-shellguard/shellguard/internal/audit/ir"
	"github.com/mcp-shellguard/shellguard/internal/audit/model"
)

// This file covers the parts of the standard library that carry values as the language itself does:
// errors, contexts, iterators and containers.

var semantics = model.Semantics{
	EmptyIsFalse: true, NamesTypes: true, Generics: true, LettersAreNumbers: true, PromotesFields: true, SlicesShare: true, IteratesFunctions: true,
	Hooks: model.Hooks{
		Text: model.Hook{"String", "Error"}, Write: model.Hook{"Write"},
		Serialise: model.Hook{"MarshalJSON", "MarshalText"}, Deserialise: model.Hook{"UnmarshalJSON", "UnmarshalText"},
	},
}

const (
	copyHelper    = "<copy>"
	errorHelper   = "<error>"
	lettersHelper = "<letters>"
	ownHelper     = "<own>"
	removeHelper  = "<remove>"
	resultHelper  = "<result>"
	storeHelper   = "<store>"
	streamHelper  = "<stream>"
	timesHelper   = "<times>"
)

var featureFunctions = map[string]model.Model{
	copyHelper: model.On(model.CopyValue), errorHelper: model.On(model.MayRepeatInput), lettersHelper: model.On(model.FromCodes),
	resultHelper: model.On(model.LaterResult), storeHelper: model.On(model.StoreThrough), streamHelper: model.On(model.NewSet),
	timesHelper: model.On(model.Times), ownHelper: model.On(model.Own), removeHelper: model.On(model.Remove),

	"go.recover":                 {Builtin: model.Recover},
	"go.copy":                    model.On(model.CopyInto),
	"io.{Copy,CopyN,CopyBuffer}": model.On(model.Push),
	"reflect.ValueOf":            model.On(model.Wrap),
	"slices.Reverse":             model.On(model.Reverse),
	"sort.{Strings,Slice,SliceStable,Sort,Stable} slices.{Sort,SortFunc,SortStableFunc}": model.On(model.Sort),
	"slices.{All,Clip,Grow} maps.{All,Collect} context.WithoutCancel":                    model.On(model.Identity),
	"slices.Backward":                              model.On(model.Reversed),
	"sync/atomic.{Value,Pointer}().Store":          {Builtin: model.Keep},
	"sync/atomic.{Value,Pointer}().CompareAndSwap": {Builtin: model.Enqueue},
	"sync/atomic.{Value,Pointer}().Load":           {Builtin: model.Kept},
	// What a set parses later shows in its flags.
	"flag.NewFlagSet().String": {Builtin: model.Identity},

	// Unlike the rest of their packages, these hand on what they are given.
	"context.{WithCancelCause,Cause}{,.*} log.New{,.*} log/slog.New{Text,JSON}Handler os.Expand net.Pipe{,.*} sync.Pool().Get": {Builtin: model.Unread},
}

// predeclaredCall lowers a call of a predeclared function that has no row, or a conversion. It gives nil for other calls.
func (l *lowerer) predeclaredCall(name string, e *ast.CallExpr) ir.Node {
	if b := l.lookUp(name); len(e.Args) == 0 {
		return nil
	} else if b != nil {
		if b.isType && b.declared == nil {
			// A type parameter.
			return l.expression(e.Args[0])
		}
		return nil
	}
	switch name {
	case "make":
		if list, ok := l.underlying(e.Args[0]).(*ast.ArrayType); ok && len(e.Args) > 1 && !isZero(e.Args[1]) {
			return l.zeroes(list)
		}
		return l.zero(e.Args[0])
	case "new":
		return l.allocate(e.Args[0])
	case "panic":
		return &ir.Throw{Value: l.expression(e.Args[0])}
	case "min", "max":
		return ir.Intrinsic(receiveHelper, &ir.List{Items: l.expressions(e.Args), Pos: ir.Pos(e.Pos())})
	case "string", "rune", "byte":
		return &ir.Call{Callee: &ir.Global{Path: lettersHelper}, Args: l.expressions(e.Args), Pos: ir.Pos(e.Pos())}
	case "append":
		if head, ok := e.Args[0].(*ast.SliceExpr); ok && head.High != nil && !head.Slice3 && len(e.Args) == 2 && !e.Ellipsis.IsValid() {
			// It takes the place of the element that follows in the same array.
			list, end, added := l.temporary(), l.temporary(), l.temporary()
			return ir.Sequence(
				&ir.Assign{Var: list, Value: l.expression(head.X)}, &ir.Assign{Var: end, Value: l.expression(head.High)},
				&ir.Assign{Var: added, Value: l.operand(e.Args[1])}, ir.Maybe(&ir.Set{Object: list, Key: end, Value: added}),
				ir.Intrinsic("go.append", ir.Intrinsic(sliceHelper, list, l.expression(head.Low), end), added))
		}
	}
	return nil
}

// asserted gives a value that is said to have type t. If that is the program's, so may the value be, wherever it came from.
func (l *lowerer) asserted(value ir.Node, t ast.Expr) ir.Node {
	id, isLocal := bare(t).(*ast.Ident)
	if name := l.qualifiedName(t); isLocal && l.lookUp(id.Name) != nil || name != "" && l.isOwn(name[:strings.LastIndexByte(name, '.')]) {
		return ir.Intrinsic(ownHelper, value)
	}
	return value
}

// environment holds what the program has put in its own: under each name, and all of it under anyVariable.
var environment, anyVariable = &ir.Global{Path: "os.Environment"}, ir.Str("*")

// adaptFeature gives what stands for e, which is lowered as call.
func (l *lowerer) adaptFeature(e *ast.CallExpr, call *ir.Call) ir.Node {
	args, path := call.Args, l.qualifiedName(e.Fun)
	if method, ok := call.Callee.(*ir.Get); ok && path == "" {
		adaptMethod(e, call, method)
	}
	if len(args) == 0 {
		return l.adapt(e, call)
	}
	switch {
	case strings.HasPrefix(path, "fmt.S") || strings.HasPrefix(path, "fmt.F") || path == "fmt.Errorf":
		for i, arg := range e.Args {
			if name := typeName(arg); strings.Contains(strings.ToLower(name), "err") && statusName.MatchString(name) && !e.Ellipsis.IsValid() {
				args[i] = ir.Intrinsic(errorHelper, args[i])
			}
		}
	case strings.HasSuffix(path, "Seq") || path == "strings.Lines" || path == "maps.Keys" || strings.HasSuffix(path, "s.Values"):
		return ir.Intrinsic(streamHelper, call)
	case path == "errors.Join":
		all := l.temporary()
		return &ir.If{Cond: ir.Intrinsic("slices.ContainsFunc", &ir.Assign{Var: all, Value: &ir.List{Items: args}}), Then: ir.Intrinsic("errors.New", all), Else: ir.Nil}
	case e.Ellipsis.IsValid():
	case path == "errors.As" && len(args) == 2:
		failure := l.temporary()
		wrapped := ir.OneOf(failure, ir.Intrinsic(fillHelper, failure))
		return ir.Sequence(&ir.Assign{Var: failure, Value: args[0]}, ir.OneOf(ir.Sequence(ir.Intrinsic(storeHelper, args[1], wrapped), ir.True), ir.False))
	case path == "iter.Pull" || path == "iter.Pull2":
		return l.pulled(args[0], path == "iter.Pull2", call.Pos)
	case path == "context.WithValue" && len(args) == 3:
		return &ir.Object{Map: true, Fields: []ir.Field{{Value: args[0]}, {Key: contextKey(e.Args[1], args[1]), Value: args[2]}}}
	case path == "context.WithCancel" || path == "context.WithTimeout" || path == "context.WithDeadline":
		return results(args[0], ir.Sequence(append(args[1:], &ir.Global{Path: path + "()"})...))
	case path == "os.Setenv" && len(args) == 2:
		stored := &ir.Set{Object: environment, Key: args[0], Value: args[1]}
		return ir.Sequence(&ir.Set{Object: environment, Key: anyVariable, Value: stored}, &ir.Unknown{})
	case path == "os.Getenv" || path == "os.LookupEnv":
		return &ir.Get{Object: environment, Key: args[0]}
	case path == "os.ExpandEnv":
		return ir.OneOf(args[0], &ir.Get{Object: environment, Key: anyVariable})
	case path == "slices.Delete" || path == "slices.DeleteFunc":
		list, rest := l.temporary(), l.temporary()
		args[0] = &ir.Assign{Var: list, Value: args[0]}
		return ir.Sequence(&ir.Assign{Var: rest, Value: call}, ir.Intrinsic(removeHelper, list, &ir.Unknown{}), rest)
	}
	return l.adapt(e, call)
}

func adaptMethod(e *ast.CallExpr, call *ir.Call, method *ir.Get) {
	switch name := typeName(e.Fun); {
	case name == "Error" && len(e.Args) == 0:
		method.Object = ir.Intrinsic(errorHelper, method.Object)
	case name == "Wait" && len(e.Args) == 0:
		call.Awaited = true
	case name == "Value" && len(e.Args) == 1:
		call.Args[0] = contextKey(e.Args[0], call.Args[0])
	}
}

// contextKey gives a constant for a key such as userKey{}, whose values are all equal.
func contextKey(e ast.Expr, lowered ir.Node) ir.Node {
	if literal, ok := e.(*ast.CompositeLit); ok && len(literal.Elts) == 0 {
		return ir.Str(typeName(literal.Type) + "{}")
	}
	return lowered
}

// pulled lowers iter.Pull and iter.Pull2.
func (l *lowerer) pulled(sequence ir.Node, pairs bool, pos ir.Pos) ir.Node {
	held, code := l.temporary(), &ir.Func{Pos: pos, Local: true}
	held.Captured = true
	l.within(code, func() ir.Node {
		entry := l.temporary()
		values := []ir.Node{&ir.Get{Object: &ir.Assign{Var: entry, Value: ir.Intrinsic(receiveHelper, ir.Intrinsic(rangeHelper, held))}, Key: ir.Int(0)}}
		if pairs {
			values = append(values, &ir.Get{Object: entry, Key: ir.Int(1)})
		}
		return results(append(values, &ir.Operator{Op: ir.Compare})...)
	})
	return ir.Sequence(&ir.Assign{Var: held, Value: sequence}, results(code, &ir.Unknown{}))
}
