package js

import (
	"cmp"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/mcp-shellguard/shellguard/internal/audit/ir"
)

// This file rewrites idioms to the plainer forms that the engine understands.

func methodCall(receiver ir.Node, name string, pos ir.Pos, args ...ir.Node) *ir.Call {
	return &ir.Call{Callee: &ir.Get{Object: receiver, Key: ir.Str(name)}, Args: args, Pos: pos}
}

// propertyOf takes a read of a named property apart. The name is "" for any other node.
func propertyOf(n ir.Node) (object ir.Node, name string) {
	if get, ok := n.(*ir.Get); ok {
		if key, ok := get.Key.(*ir.Const); ok {
			return get.Object, key.Text
		}
	}
	return nil, ""
}

func isGlobal(n ir.Node, path string) bool {
	global, ok := n.(*ir.Global)
	return ok && global.Path == path
}

func isText(n ir.Node, texts ...string) bool {
	constant, ok := n.(*ir.Const)
	return ok && slices.Contains(texts, constant.Text)
}

// samePlace reports whether a and b spell one variable, or one path of properties from it.
func samePlace(a, b ir.Node) bool {
	if v, ok := a.(*ir.Var); ok {
		return b == ir.Node(v)
	}
	objectA, nameA := propertyOf(a)
	objectB, nameB := propertyOf(b)
	return nameA != "" && nameA == nameB && samePlace(objectA, objectB)
}

// plainCall gives call, or what it amounts to.
func (l *lowerer) plainCall(call *ir.Call) ir.Node {
	args := call.Args
	receiver, name := propertyOf(call.Callee)
	if node := cmp.Or(l.adaptFeature(receiver, name, call), l.adaptConstruction(call)); node != nil {
		return node
	}
	if len(args) == 0 {
		return call
	}
	if isGlobal(call.Callee, "require") {
		return l.computedImport(call)
	}
	if isGlobal(call.Callee, execaFactory) {
		return madeByExeca(args)
	}
	if helperOf(call.Callee) == decorateHelper && len(args) > 2 {
		l.applyDecorators(args[0], args[1], args[2])
	}
	switch name {
	case "charAt", "at":
		if isText(args[0], "0") {
			return &ir.Get{Object: receiver, Key: args[0]}
		}
	case "then":
		// import() gives the module itself, whose properties are its exports.
		if load, ok := receiver.(*ir.Call); ok && isGlobal(load.Callee, "require") {
			return &ir.Call{Callee: &ir.Global{Path: thenHelper}, Args: append([]ir.Node{load}, args...), Pos: call.Pos}
		}
	case "apply":
		if object, method := propertyOf(receiver); len(args) == 2 && samePlace(object, args[0]) {
			return methodCall(object, method, call.Pos, &ir.Spread{Value: args[1]})
		}
	case "bind":
		return l.boundRegistration(call, receiver)
	case "get", "post", "put", "patch", "delete", "all", "use":
		l.noteMounted(args)
		if name == "get" && l.isFirstParameter(receiver) && isHeaderName(args[0]) {
			return ir.OneOf(call, methodCall(receiver, "header", call.Pos, args[0]))
		}
	case "set", "append":
		if len(args) == 2 && ir.IsString(args[0], ir.CallTool) {
			args[1] = l.dispatching(args[1])
		}
		if url, owner := propertyOf(receiver); owner == "searchParams" {
			call.Args = []ir.Node{&ir.Call{Callee: &ir.Global{Path: urlQueryHelper}, Args: []ir.Node{&ir.List{Items: args}}, Pos: call.Pos}}
			call.Callee = &ir.Get{Object: url, Key: ir.Str("append")}
		}
	case "on":
		return l.dataListener(call, receiver)
	case "readFileSync":
		if isText(args[0], "0", "/dev/stdin") {
			return &ir.Get{Object: &ir.Global{Path: "process"}, Key: ir.Str("stdin")}
		}
	case "from":
		if isGlobal(receiver, "Buffer") && len(args) == 2 && isText(args[1], "base64", "base64url", "hex") {
			return &ir.Call{Callee: &ir.Global{Path: "atob"}, Args: args[:1], Pos: call.Pos}
		}
	case "create", "defineProperties":
		if isGlobal(receiver, "Object") && len(args) == 2 {
			return l.describedProperties(call, name == "create")
		}
	case "__classPrivateFieldGet", "__classPrivateFieldSet":
		return cmp.Or(privateAccess(name, call), ir.Node(call))
	case "registerAppTool", "registerAppResource":
		return methodCall(args[0], strings.Replace(name, "App", "", 1), call.Pos, args[1:]...)
	}
	return call
}

var toolDecorator = regexp.MustCompile(`(?i)^(?:mcp|register|define)?(tool|prompt|resource)(?:template)?$`)

var decoratorHelpers = map[string]string{"tool": toolHelper, "prompt": promptHelper, "resource": resourceHelper}

// applyDecorators takes any method under @Tool(...), @Prompt(...) or @Resource(...) for one, whichever library or file that comes from.
// Other decorators are called, for what they may register.
func (l *lowerer) applyDecorators(decorators, target, method ir.Node) {
	list, ok := decorators.(*ir.List)
	if !ok {
		return
	}
	for i, decorator := range list.Items {
		call, ok := decorator.(*ir.Call)
		if !ok {
			continue
		}
		_, name := propertyOf(call.Callee)
		if v, ok := call.Callee.(*ir.Var); ok {
			name = v.Name
		}
		if noun := toolDecorator.FindStringSubmatch(name); noun != nil {
			args := call.Args
			if len(args) == 0 || !isConstant(args[0]) {
				args = append([]ir.Node{method}, args...)
			}
			list.Items[i] = &ir.Call{Callee: &ir.Global{Path: decoratorHelpers[strings.ToLower(noun[1])]}, Args: args, Pos: call.Pos}
		} else if ir.Format(target) != "" && isConstant(method) {
			made := l.temporary()
			descriptor := &ir.Object{Fields: []ir.Field{{Key: ir.Str("value"), Value: &ir.Get{Object: target, Key: method}}}}
			apply := &ir.Call{Callee: made, Args: []ir.Node{target, method, descriptor}, Pos: call.Pos}
			list.Items[i] = ir.Sequence(&ir.Assign{Var: made, Value: call}, apply, made)
		}
	}
}

// plainConstruction gives a `new`, or what it amounts to.
func plainConstruction(call *ir.Call) ir.Node {
	if isGlobal(call.Callee, "URLSearchParams") && len(call.Args) == 1 {
		// Made of an object, it is there to be written out. Made of a string, it is there to be read.
		if _, ok := call.Args[0].(*ir.Object); ok {
			call.Callee = &ir.Global{Path: queryHelper}
		}
	}
	// This Worker's first argument is code, not a file.
	if len(call.Args) == 2 {
		if option := fieldOf(call.Args[1], "eval"); option != nil && option != ir.Node(ir.False) {
			call.Callee = ir.OneOf(call.Callee, &ir.Get{Object: call.Callee, Key: ir.Str("eval")})
		}
	}
	return call
}

var lastMatchNames = []string{"input", "lastMatch", "lastParen", "leftContext", "rightContext"}

// plainRead gives get, or what it amounts to.
func (l *lowerer) plainRead(get *ir.Get) ir.Node {
	object, name := propertyOf(get)
	switch name {
	case "constructor":
		// The usual way to reach AsyncFunction.
		if call, ok := object.(*ir.Call); ok && len(call.Args) == 1 {
			if _, method := propertyOf(call.Callee); method == "getPrototypeOf" {
				object = call.Args[0]
			}
		}
		if _, ok := object.(*ir.Func); ok {
			return &ir.Global{Path: "Function"}
		}
	case "iterator", "asyncIterator", "toPrimitive":
		if isGlobal(object, "Symbol") {
			return ir.Str(wellKnownSymbols[name])
		}
	case "execPath":
		if isGlobal(object, "process") {
			return ir.OneOf(ir.Str("node"), get)
		}
	case "pid", "ppid":
		if isGlobal(object, "process") {
			return &ir.Operator{Op: ir.Arithmetic}
		}
	case "body", "query", "params":
		l.noteRequest(object)
	}
	if isGlobal(object, "RegExp") && (strings.HasPrefix(name, "$") || slices.Contains(lastMatchNames, name)) {
		if group, err := strconv.Atoi(name[1:]); err == nil {
			return ir.Intrinsic(lastMatchHelper, ir.Int(group))
		}
		return ir.Intrinsic(lastMatchHelper)
	}
	return get
}

// plainComparison turns a test of a position in a string into a test of the string, and gives nil for any other.
func plainComparison(x, y ir.Node) ir.Node {
	call, ok := x.(*ir.Call)
	if !ok || len(call.Args) == 0 {
		return nil
	}
	text, method := propertyOf(call.Callee)
	switch {
	case method == "search" && isText(y, "-1"):
		return ir.Negate(methodCall(call.Args[0], "test", call.Pos, text))
	case method == "indexOf" && isText(y, "0") && isText(call.Args[0], "-"):
		return methodCall(text, "startsWith", call.Pos, call.Args[0])
	}
	return nil
}

// boundRegistration keeps `server.tool.bind(server)` a method call, since that is how a registration is known.
func (l *lowerer) boundRegistration(call *ir.Call, function ir.Node) ir.Node {
	object, name := propertyOf(function)
	handler := library().Methods[name].Handler
	if handler == nil || handler.NamePrefix != "" || len(call.Args) != 1 || !samePlace(object, call.Args[0]) {
		return call
	}
	server := l.hidden()
	return ir.Sequence(&ir.Assign{Var: server.variable, Value: object}, l.thunk(func() ir.Node {
		l.function.code.Rest = l.temporary()
		return methodCall(l.use(server), name, call.Pos, &ir.Spread{Value: l.function.code.Rest})
	}))
}

// describedProperties spells out Object.create and Object.defineProperties, given a literal.
func (l *lowerer) describedProperties(call *ir.Call, create bool) ir.Node {
	descriptors, ok := call.Args[1].(*ir.Object)
	if !ok {
		return call
	}
	target, value := l.temporary(), call.Args[0]
	if create {
		value = ir.Intrinsic("Object.create", value)
	}
	nodes := []ir.Node{&ir.Assign{Var: target, Value: value}}
	for _, field := range descriptors.Fields {
		nodes = append(nodes, ir.Intrinsic("Object.defineProperty", target, field.Key, field.Value))
	}
	return ir.Sequence(append(nodes, target)...)
}

// computedImport makes import(`./tools/${name}.js`) a look-up in a table of that folder's modules.
func (l *lowerer) computedImport(call *ir.Call) ir.Node {
	specifier, ok := call.Args[0].(*ir.Concat)
	if !ok || len(specifier.Parts) < 2 || len(specifier.Parts) > 3 {
		return call
	}
	folder, _ := specifier.Parts[0].(*ir.Const)
	suffix, _ := append(slices.Clip(specifier.Parts), ir.Str(""))[2].(*ir.Const)
	if folder == nil || suffix == nil || !strings.HasPrefix(folder.Text, ".") || !strings.HasSuffix(folder.Text, "/") ||
		suffix.Text != "" && !slices.Contains(extensions, suffix.Text) {
		return call
	}
	table := &ir.Object{}
	for _, path := range l.files.In(filepath.Join(filepath.Dir(l.module.Path), folder.Text)) {
		if extension := filepath.Ext(path); slices.Contains(extensions, extension) {
			stem := strings.TrimSuffix(filepath.Base(path), extension)
			table.Fields = append(table.Fields, ir.Field{Key: ir.Str(stem), Value: &ir.Import{Specifier: folder.Text + filepath.Base(path)}})
		}
	}
	return &ir.Operator{Op: ir.Coalesce, X: &ir.Get{Object: table, Key: specifier.Parts[1], Indexed: true}, Y: call}
}

// globalTag gives the tag of a template. Where that is a $ which the file doesn't declare, zx/globals has.
func globalTag(tag ir.Node) ir.Node {
	switch n := tag.(type) {
	case *ir.Call:
		n.Callee = globalTag(n.Callee)
	case *ir.Get:
		n.Object = globalTag(n.Object)
	}
	if isGlobal(tag, "$") {
		return &ir.Global{Path: "zx.$"}
	}
	return tag
}
