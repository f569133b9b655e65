package python

import (
	"regexp"
	"slices"
	"strings"

	"github.com/mcp-shellguard/shellguard/internal/audit/ir"
	"github.com/mcp-shellguard/shellguard/internal/audit/lang/python/syntax"
	"github.com/mcp-shellguard/shellguard/internal/audit/model"
)

// This file covers the special methods, and the parts of the standard library that carry values as the language itself does.

var semantics = model.Semantics{
	Initializer: "__init__", Invoker: "__call__", FunctionName: "__name__", EnumValue: "value", Receiver: "self",
	Finishers: []string{"__post_init__", "model_post_init", validateModel}, Enterers: []string{"__enter__", "__aenter__"},
	CallsConstruct: true, ClassesShowMethods: true, NamesTypes: true, IndexesTypes: true, ExportsImports: true,
	MapsYieldKeys: true, EmptyIsFalse: true, LooseDollar: true, Generics: true, PlusJoinsLists: true,
	Hooks: model.Hooks{
		Text: model.Hook{"__str__", "__repr__", "__fspath__", "__format__"}, Write: model.Hook{"write"}, Allocate: model.Hook{"__new__"},
		GetMissing: model.Hook{"__getattr__"}, SetAny: model.Hook{"__setattr__"},
		GetItem: model.Hook{"__getitem__", "__missing__"}, SetItem: model.Hook{"__setitem__"},
		DescribeGet: model.Hook{"__get__"}, DescribeSet: model.Hook{"__set__"},
		Iterate: model.Hook{"__iter__", "__aiter__"}, Next: model.Hook{"__next__", "__anext__"}, Exit: model.Hook{"__exit__", "__aexit__"},
		Await: model.Hook{"__await__"}, Add: overload("add"), Contains: model.Overload{Right: model.Hook{"__contains__"}},
		Operators: map[string]model.Overload{
			eitherHelper: overload("or"), printfHelper: overload("mod"), divideHelper: overload("truediv"),
			"<->": overload("sub"), "<*>": overload("mul"), "<&>": overload("and"), "<^>": overload("xor"),
			"<<<>": overload("lshift"), "<>>>": overload("rshift"), "<@>": overload("matmul"),
		},
	},
}

func overload(name string) model.Overload {
	return model.Overload{Left: model.Hook{"__" + name + "__", "__i" + name + "__"}, Right: model.Hook{"__r" + name + "__"}}
}

const (
	deriveHelper    = "<derive>"
	divideHelper    = "<divide>"
	exitHelper      = "<exit>"
	inheritedHelper = "<inherited>"
	mergeHelper     = "<merge>"
	ownHelper       = "<own>"
	removeHelper    = "<remove>"
	spliceHelper    = "<splice>"
	superHelper     = "<super>"
	timesHelper     = "<times>"
)

var featureFunctions = map[string]model.Model{
	deriveHelper: model.On(model.Derive), divideHelper: {Builtin: model.PathJoin}, exitHelper: model.On(model.Leave),
	inheritedHelper: model.On(model.GetFor), ownHelper: model.On(model.Own), mergeHelper: model.On(model.Merge), removeHelper: model.On(model.Remove), spliceHelper: model.On(model.Splice), superHelper: model.On(model.Super),
	timesHelper + " <*> itertools.cycle": model.On(model.Times), "<->": model.On(model.Difference), "<&>": model.On(model.Intersection),
	"<^>": model.On(model.Either), "<{<<,>>,@}>": {Builtin: model.GivesNumber},

	"chr":                                model.On(model.FromCodes),
	"next anext":                         model.On(model.Next),
	"copy.copy":                          model.On(model.CopyValue),
	"copy.deepcopy":                      model.On(model.DeepCopy),
	"reversed":                           model.On(model.Reversed),
	"sorted":                             model.On(model.Sorted),
	"random.shuffle heapq.heapify":       model.On(model.Sort),
	"functools.reduce":                   {Builtin: model.Reduce, Subject: 2},
	"sys.exception traceback.format_exc": {Builtin: model.Recover},
	"aiter functools.{cache,total_ordering} typing.final": model.On(model.Identity),

	"contextvars.ContextVar().set":                                                                 {Builtin: model.Keep},
	"{queue,asyncio}.{,Lifo,Priority,Simple}Queue().{put,put_nowait}":                              {Builtin: model.Enqueue},
	"contextvars.ContextVar().get {queue,asyncio}.{,Lifo,Priority,Simple}Queue().{get,get_nowait}": {Builtin: model.Kept},
}

var listMethods = map[string]model.Model{
	"pop":              {Builtin: model.Pop},
	"popleft":          {Builtin: model.Shift},
	"appendleft":       {Builtin: model.Unshift},
	"remove discard":   {Builtin: model.RemoveValue},
	"reverse":          {Builtin: model.Reverse},
	"sort rotate":      {Builtin: model.Sort},
	"send asend throw": {Builtin: model.Resume},
}

// container matches the calls that ask for an injected dependency.
var container = regexp.MustCompile(`(?i)(container|injector)\.(resolve|get|make)$`)

// adaptFeature gives what stands for e, a call of the library's path, which is lowered as call. It gives nil for other calls.
func (l *lowerer) adaptFeature(path string, e *syntax.Call, call *ir.Call) ir.Node {
	switch args := call.Args; {
	case path == "globals":
		return ir.Exports()
	case (path == "traceback.format_exc" || path == "sys.exception") && l.names.caught != nil:
		return l.names.caught
	case path == "sys.exc_info":
		failure := ir.Intrinsic("sys.exception")
		if l.names.caught != nil {
			failure = l.names.caught
		}
		return &ir.List{Items: []ir.Node{&ir.Unknown{}, failure, &ir.Unknown{}}}
	case path == "collections.UserDict":
		table := l.temporary()
		call.Callee = &ir.Global{Path: "dict"}
		return ir.Sequence(&ir.Assign{Var: table, Value: call}, &ir.Set{Object: table, Key: ir.Str("data"), Value: table})
	case opensPath(path, e):
		if method, ok := call.Callee.(*ir.Get); ok && call.This == nil {
			receiver := l.temporary()
			kept, opened := &ir.Assign{Var: receiver, Value: method.Object}, *call
			method.Object, opened.Callee, opened.Args = receiver, &ir.Global{Path: "open"}, append([]ir.Node{receiver}, args...)
			return ir.Sequence(kept, ir.OneOf(call, &opened))
		}
	case len(args) == 0:
	case path == "json.dump" && len(args) == 2:
		text := &ir.Call{Callee: &ir.Global{Path: "json.dumps"}, Args: args[:1], Named: call.Named, Pos: call.Pos}
		return &ir.Call{Callee: &ir.Get{Object: args[1], Key: ir.Str("write")}, Args: []ir.Node{text}, Pos: call.Pos}
	case container.MatchString(dottedName(e.Func, maxDots)):
		return ir.Intrinsic(ownHelper, call)
	case path == "range":
		return ir.Intrinsic(timesHelper, &ir.List{Items: []ir.Node{&ir.Operator{Op: ir.Arithmetic, X: &ir.List{Items: args}}}})
	case path == "os.getenv":
		call.Callee = &ir.Get{Object: &ir.Global{Path: "os.environ"}, Key: ir.Str("get")}
		return call
	case path == "os.putenv":
		call.Callee = &ir.Get{Object: &ir.Global{Path: "os.environ"}, Key: ir.Str("setdefault")}
		return call
	case path == "map" && len(args) > 2:
		return l.starMap(args[0], l.zip(&ir.Call{Args: args[1:], Pos: call.Pos}), call.Pos)
	case path == "itertools.starmap" && len(args) == 2:
		return l.starMap(args[0], args[1], call.Pos)
	case path == "itertools.chain":
		return ir.Intrinsic(flatMapHelper, &ir.List{Items: args, Pos: call.Pos}, l.lambda(call.Pos, func(item *ir.Var) ir.Node { return ir.Intrinsic("list", item) }))
	case path == "sum" && len(args) == 2:
		return &ir.Concat{Parts: []ir.Node{args[1], ir.Intrinsic(flatMapHelper, args[0])}, Pos: call.Pos, Plus: true}
	case path == "collections.namedtuple" && len(args) > 1:
		return l.namedTuple(e, call.Pos)
	case (path == "dataclasses.replace" || path == "copy.replace") && len(args) == 1:
		return replaced(args[0], &ir.Object{Map: true, Fields: call.Named})
	case path == "iter" && len(args) == 2:
		return ir.Intrinsic(timesHelper, &ir.List{Items: []ir.Node{produce(args[0], call.Pos)}, Pos: call.Pos})
	case path == "type" && len(args) == 3:
		return ir.OneOf(ir.Intrinsic(deriveHelper, args[2]), &ir.Get{Object: args[1], Key: &ir.Unknown{}, Indexed: true})
	case (path == "bytes" || path == "bytearray") && len(args) == 1:
		args[0] = &ir.Call{Callee: &ir.Global{Path: "chr"}, Args: []ir.Node{args[0]}, Pos: call.Pos}
	case path == "functools.partialmethod":
		return l.partialMethod(call)
	case path == "print":
		return printed(call)
	case lastName(e.Func) == "create_task" || path == "asyncio.ensure_future":
		if task, ok := args[0].(*ir.Call); ok {
			task.Background = true
		}
	case lastName(e.Func) == "__new__" && (path == "object.__new__" || call.This != nil):
		return ir.Intrinsic(deriveHelper, &ir.Get{Object: args[0], Key: ir.Str(ir.Prototype)})
	case lastName(e.Func) == "__setattr__" && (path == "object.__setattr__" || call.This != nil):
		if call.This != nil {
			args = append([]ir.Node{call.This}, args...)
		}
		return ir.Intrinsic("setattr", args...)
	}
	return nil
}

// starMap calls a function with each row as its arguments.
func (l *lowerer) starMap(function, rows ir.Node, pos ir.Pos) ir.Node {
	held := l.temporary()
	held.Captured = true
	return ir.Sequence(&ir.Assign{Var: held, Value: function}, ir.Intrinsic(mapHelper, rows, l.lambda(pos, func(row *ir.Var) ir.Node {
		return &ir.Call{Callee: held, Args: []ir.Node{&ir.Spread{Value: row}}, Pos: pos}
	})))
}

func (l *lowerer) partialMethod(call *ir.Call) ir.Node {
	given, named := l.temporary(), l.temporary()
	given.Captured, named.Captured = true, true
	method := l.lambda(call.Pos, func(self *ir.Var) ir.Node {
		code := l.names.code
		code.Rest, code.Keywords = l.temporary(), l.temporary()
		args := []ir.Node{self, &ir.Spread{Value: ir.Intrinsic(sliceHelper, given, ir.Int(1))}, &ir.Spread{Value: code.Rest}}
		callee := ir.Intrinsic("next", ir.Intrinsic(sliceHelper, given, ir.Int(0), ir.Int(1)))
		return &ir.Call{Callee: callee, Args: args, Named: []ir.Field{{Value: named}, {Value: code.Keywords}}, Pos: call.Pos}
	})
	return ir.Sequence(&ir.Assign{Var: given, Value: &ir.List{Items: call.Args}}, &ir.Assign{Var: named, Value: &ir.Object{Map: true, Fields: call.Named}}, method)
}

// cached gives a function without parameters that keeps the first result of another, as functools.cache makes one.
func (l *lowerer) cached(function ir.Node, original *ir.Func) ir.Node {
	held, result := l.temporary(), l.temporary()
	held.Captured, result.Captured = true, true
	wrapper := l.within(&ir.Func{Name: original.Name, Pos: original.Pos, Local: original.Local, Exported: original.Exported}, &namespace{}, func() ir.Node {
		return &ir.Operator{Op: ir.Coalesce, X: result, Y: &ir.Assign{Var: result, Value: produce(held, original.Pos)}}
	})
	return ir.Sequence(&ir.Assign{Var: held, Value: function}, &ir.Assign{Var: result}, wrapper)
}

// keepsArguments gives what the constructor of an exception does before an __init__ that doesn't replace its args, or nil.
func (l *lowerer) keepsArguments(s *syntax.FunctionDef) ir.Node {
	owner, code := l.names.parent.class, l.names.code
	if s.Name != "__init__" || owner == nil || len(code.Params) == 0 || !slices.ContainsFunc(owner.bases, func(base syntax.Expr) bool {
		return strings.HasSuffix(lastName(base), "Error") || strings.HasSuffix(lastName(base), "Exception")
	}) {
		return nil
	}
	replaces := false
	syntax.Inspect(s, func(n syntax.Node) bool {
		method, ok := n.(*syntax.Attribute)
		replaces = replaces || ok && method.Attr == "__init__"
		return !replaces
	})
	if replaces {
		return nil
	}
	given := &ir.List{Pos: code.Pos}
	for _, param := range code.Params[1:] {
		given.Items = append(given.Items, param.Var)
	}
	return &ir.Set{Object: code.Params[0].Var, Key: ir.Str("args"), Value: given}
}

var fileMode = regexp.MustCompile(`^[rwax][bt+]*$`)

// opensPath reports whether e is a method's call such as p.open("w"), whose arguments would fit a path.
func opensPath(path string, e *syntax.Call) bool {
	if method, ok := e.Func.(*syntax.Attribute); !ok || method.Attr != "open" || path != "" || len(e.Args) > 1 {
		return false
	} else if len(e.Args) == 0 {
		return true
	}
	mode, ok := e.Args[0].(*syntax.Constant)
	return ok && fileMode.MatchString(mode.Value)
}

// printed lowers print(..., file=f) as a write to f. It gives nil without that argument.
func printed(call *ir.Call) ir.Node {
	for _, field := range call.Named {
		if name := ir.Format(field.Value); ir.IsString(field.Key, "file") && !strings.HasSuffix(name, "stderr") && !strings.HasSuffix(name, "stdout") {
			line := &ir.Call{Callee: &ir.Get{Object: ir.Str(" "), Key: ir.Str("join")}, Args: []ir.Node{&ir.List{Items: call.Args, Pos: call.Pos}}, Pos: call.Pos}
			return &ir.Call{Callee: &ir.Get{Object: field.Value, Key: ir.Str("write")}, Args: []ir.Node{line}, Pos: call.Pos}
		}
	}
	return nil
}

// attributesOf gives x where e is x.__dict__ or vars(x), and else nil.
func (l *lowerer) attributesOf(e syntax.Expr) syntax.Expr {
	if table, ok := e.(*syntax.Attribute); ok && table.Attr == "__dict__" {
		return table.Value
	}
	return l.soleArgument(e, "vars")
}

// isThread reports whether a base class has a method start, which calls run beside its caller.
func (l *lowerer) isThread(base syntax.Expr) bool {
	path := l.libraryPath(base)
	return path == "threading.Thread" || path == "multiprocessing.Process"
}
