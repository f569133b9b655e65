package js

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/mcp-shellguard/shellguard/internal/audit/ir"
)

// This file finds the input that no registration gives away.

// dataListener hands a request's body to `request.on("data", listener)`, or a WebSocket route's message.
func (l *lowerer) dataListener(call *ir.Call, stream ir.Node) ir.Node {
	if _, ok := stream.(*ir.Var); !ok || len(call.Args) != 2 || !isText(call.Args[0], "data", "message") {
		return call
	}
	listener := l.temporary()
	call.Args[1] = &ir.Assign{Var: listener, Value: call.Args[1]}
	return ir.Sequence(call, ir.OneOf(&ir.Call{Callee: listener, Args: []ir.Node{bodyOf(stream)}, Pos: call.Pos}, nil), stream)
}

func bodyOf(request ir.Node) ir.Node {
	return ir.OneOf(&ir.Get{Object: request, Key: ir.Str("body")}, &ir.Unknown{})
}

var (
	requestName  = regexp.MustCompile(`^(req|request)\d*$`)
	responseName = regexp.MustCompile(`^_?(res|response|reply)\d*$`)
)

func isRequest(n ir.Node) bool {
	v, ok := n.(*ir.Var)
	return ok && requestName.MatchString(v.Name)
}

func (l *lowerer) isFirstParameter(n ir.Node) bool {
	params := l.function.code.Params
	return len(params) > 0 && n == ir.Node(params[0].Var)
}

var headerName = regexp.MustCompile(`(?i)^(\w+(-\w+)+|host|origin|referer|authorization|cookie)$`)

// isHeaderName tells Express's request.get(name) from the get of a map or of Hono's context.
func isHeaderName(n ir.Node) bool {
	name, ok := n.(*ir.Const)
	return ok && headerName.MatchString(name.Text)
}

// noteRequest is told of each read of a property that holds a request's data. A function that reads one of its
// first parameter, and has a second, is presumed a route where those are named so, or where it is mounted.
func (l *lowerer) noteRequest(n ir.Node) {
	code := l.function.code
	if len(code.Params) < 2 || !l.isFirstParameter(n) || code.Presumed != nil {
		return
	}
	l.readsRequest[code] = true
	if isRequest(n) && responseName.MatchString(code.Params[1].Var.Name) {
		code.Presumed = route
	}
}

// noteMounted is given the arguments of a router's method. A client's, which has the same name, begin with a URL.
func (l *lowerer) noteMounted(args []ir.Node) {
	switch path := args[0].(type) {
	case *ir.Func, *ir.List:
	case *ir.Const:
		if path.Kind != ir.Regexp && path.Text != "*" && !strings.HasPrefix(path.Text, "/") {
			return
		}
	default:
		return
	}
	for _, arg := range args {
		if f, ok := arg.(*ir.Func); ok && l.readsRequest[f] && f.Presumed == nil {
			f.Presumed = route
		}
	}
}

var (
	// Outside an app folder, only the file's own folder says anything of its route.
	appRoute   = regexp.MustCompile(`(?:^.*/app(/.*)|(/[^/]*))/route\.[cm]?[jt]sx?$`)
	pagesRoute = regexp.MustCompile(`/pages(/api/.*?)(?:/index)?\.[cm]?[jt]sx?$`)
)

// fileRoutes registers the handlers that Next.js finds by a file's place.
func fileRoutes(path string) (nodes []ir.Node) {
	route := func(path, export string) {
		nodes = append(nodes, ir.Intrinsic(routeHelper, ir.Str(path), &ir.Get{Object: ir.Exports(), Key: ir.Str(export)}))
	}
	if match := pagesRoute.FindStringSubmatch(filepath.ToSlash(path)); match != nil {
		route(match[1], "default")
	}
	if match := appRoute.FindStringSubmatch(filepath.ToSlash(path)); match != nil {
		for _, method := range []string{"GET", "POST", "PUT", "PATCH", "DELETE"} {
			route(match[1]+match[2], method)
		}
	}
	return nodes
}

var toolFile = regexp.MustCompile(`/(?:tools|prompts|resources)/(?:.*/)?([^/.]+)\.[cm]?[jt]sx?$`)

// fileTool registers the default export of a file in which xmcp finds a tool, a prompt or a resource.
func fileTool(path string, exports []ir.Node) []ir.Node {
	match := toolFile.FindStringSubmatch(filepath.ToSlash(path))
	if match == nil || !slices.ContainsFunc(exports, func(n ir.Node) bool {
		export, ok := n.(*ir.Export)
		return ok && export.Name == "schema"
	}) {
		return nil
	}
	exported := func(name string) ir.Node { return &ir.Get{Object: ir.Exports(), Key: ir.Str(name)} }
	options := &ir.Object{Fields: []ir.Field{
		{Key: ir.Str("name"), Value: &ir.Get{Object: exported("metadata"), Key: ir.Str("name")}},
		{Key: ir.Str("schema"), Value: exported("schema")},
	}}
	return []ir.Node{ir.Intrinsic(fileToolHelper, ir.Str(match[1]), options, exported("default"))}
}
