package python

import (
	"regexp"

	"github.com/mcp-shellguard/shellguard/internal/audit/ir"
	"github.com/mcp-shellguard/shellguard/internal/audit/lang/python/syntax"
	"github.com/mcp-shellguard/shellguard/internal/audit/model"
)

var (
	arguments = model.Input{Role: model.Arguments}
	data      = model.Input{Role: model.Data}
	toolName  = model.Input{Role: model.ToolName}

	// message is a JSON-RPC request, or its params.
	message = model.SelfEnvelope([]string{"params", "root"}, map[string]model.Input{"name": toolName, "arguments": arguments, "uri": data})

	// httpRequest covers the requests of Starlette, Flask and aiohttp, and a WebSocket.
	httpRequest = model.SelfEnvelope(nil, model.Expand(map[string]model.Input{
		"json body form query_params path_params headers cookies url args values data files get_json get_data": data,
		"query_string view_args query match_info post text receive_text receive_json iter_text iter_json":      data,
	}))

	tool = &model.Handler{
		Noun: "tool", Inputs: []model.Input{arguments}, NameKeys: []string{"name"},
		FunctionKeys: []string{"handler", "execute", "function", "func", "run"}, SchemaKeys: []string{"inputSchema", "input_schema"},
	}
	dispatcher = &model.Handler{Noun: "tool", Inputs: []model.Input{message, message, message, message}}
)

// byName is a registration whose function gets each argument by name, checked against its annotation.
func byName(noun, prefix string) *model.Handler {
	return &model.Handler{
		Noun: noun, ByName: true, Decorator: true, NamePrefix: prefix,
		NameKeys: []string{"name", "path"}, FunctionKeys: []string{"fn", "endpoint", "view_func"},
	}
}

var handlerMethods = map[string]*model.Handler{
	"tool add_tool from_function": byName("tool", ""),
	"prompt":                      byName("prompt", ""),
	"resource":                    byName("resource", ""),
	"get post put patch delete route api_route add_api_route add_url_rule websocket": byName("route", "/"),
	"custom_route add_route add_get add_post add_put add_patch add_delete":           {Noun: "route", Decorator: true, NamePrefix: "/", Inputs: []model.Input{httpRequest}},

	// The low-level server's schema is only advertised.
	"call_tool":     {Noun: "tool", Decorator: true, Inputs: []model.Input{toolName, arguments}},
	"get_prompt":    {Noun: "prompt", Decorator: true, Inputs: []model.Input{toolName, arguments}},
	"read_resource": {Noun: "resource", Decorator: true, Inputs: []model.Input{data}},
}

var handlerFunctions = map[string]model.Model{
	"starlette.Route":         {Handler: &model.Handler{Noun: "route", Inputs: []model.Input{httpRequest}, FunctionKeys: []string{"endpoint"}}},
	"fastmcp.{tool,mcp_tool}": {Handler: byName("tool", "")},
	"fastmcp.mcp_prompt":      {Handler: byName("prompt", "")},
	"fastmcp.mcp_resource":    {Handler: byName("resource", "")},
	dispatchHelper:            {Handler: dispatcher},

	// The keywords by which the low-level server takes its handlers.
	"<on_call_tool>":     {Handler: &model.Handler{Noun: "tool", Inputs: []model.Input{{}, message}}},
	"<on_get_prompt>":    {Handler: &model.Handler{Noun: "prompt", Inputs: []model.Input{{}, message}}},
	"<on_read_resource>": {Handler: &model.Handler{Noun: "resource", Inputs: []model.Input{{}, message}}},
}

// injected holds the types and defaults of the parameters that the caller doesn't supply.
var injected = map[string]model.Input{
	"fastmcp.{Context,Depends(),CurrentContext()} fastapi.{Depends(),Security(),params.Depends(),BackgroundTasks,Response}": {},
	"{fastapi,starlette}.{Request,WebSocket}": httpRequest,
}

// callToolName matches the names of constants that hold ir.CallTool.
var callToolName = regexp.MustCompile(`(?i)tools_?call$|method_?(tool_?call|call_?tool)$|^CallToolRequest$`)

// namesCallTool reports whether e stands for the protocol's method that calls a tool.
func namesCallTool(e syntax.Expr) bool {
	return isText(e, ir.CallTool) || callToolName.MatchString(lastName(e))
}

// dispatching gives value, which is registered as what answers ir.CallTool if it is a function.
func (l *lowerer) dispatching(value ir.Node, pos ir.Pos) ir.Node {
	return l.registering(dispatchHelper, value, pos)
}

func (l *lowerer) registering(helper string, value ir.Node, pos ir.Pos) ir.Node {
	if _, isSpread := value.(*ir.Spread); isSpread {
		return value
	}
	held := l.temporary()
	return ir.Sequence(&ir.Call{Callee: &ir.Global{Path: helper}, Args: []ir.Node{&ir.Assign{Var: held, Value: value}}, Pos: pos}, held)
}
