package python

import "github.com/mcp-shellguard/shellguard/internal/audit/ir"

var (
	arguments = ir.Input{Role: ir.Arguments}
	data      = ir.Input{Role: ir.Data}
	toolName  = ir.Input{Role: ir.ToolName}

	// message is a JSON-RPC request, or its params.
	message = ir.SelfEnvelope([]string{"params", "root"}, map[string]ir.Input{"name": toolName, "arguments": arguments, "uri": data})

	// httpRequest covers Starlette's request and Flask's.
	httpRequest = ir.SelfEnvelope(nil, ir.Expand(map[string]ir.Input{
		"json body form query_params path_params headers cookies url args values data files get_json get_data": data,
	}))

	tool = &ir.Handler{
		Noun: "tool", Inputs: []ir.Input{arguments}, NameKeys: []string{"name"},
		FunctionKeys: []string{"handler", "execute", "function", "func", "run"}, SchemaKeys: []string{"inputSchema", "input_schema"},
	}
	dispatcher = &ir.Handler{Noun: "tool", Inputs: []ir.Input{message, message, message, message}}
)

// byName is a registration whose function gets each argument by name, checked against its annotation.
func byName(noun, prefix string) *ir.Handler {
	return &ir.Handler{
		Noun: noun, ByName: true, Decorator: true, NamePrefix: prefix,
		NameKeys: []string{"name", "path"}, FunctionKeys: []string{"fn", "endpoint", "view_func"},
	}
}

var handlerMethods = map[string]*ir.Handler{
	"tool add_tool from_function": byName("tool", ""),
	"prompt":                      byName("prompt", ""),
	"resource":                    byName("resource", ""),
	"get post put patch delete route api_route add_api_route add_url_rule websocket": byName("route", "/"),
	"custom_route add_route": {Noun: "route", Decorator: true, NamePrefix: "/", Inputs: []ir.Input{httpRequest}},

	// The low-level server's schema is only advertised.
	"call_tool":     {Noun: "tool", Decorator: true, Inputs: []ir.Input{toolName, arguments}},
	"get_prompt":    {Noun: "prompt", Decorator: true, Inputs: []ir.Input{toolName, arguments}},
	"read_resource": {Noun: "resource", Decorator: true, Inputs: []ir.Input{data}},
}

var handlerFunctions = map[string]ir.Model{
	"starlette.Route": {Handler: &ir.Handler{Noun: "route", Inputs: []ir.Input{httpRequest}, FunctionKeys: []string{"endpoint"}}},
	"mcp.server.Server": {Handler: &ir.Handler{
		Noun: "tool", Inputs: []ir.Input{{}, message}, FunctionKeys: []string{"on_call_tool"}, Selector: ".*",
	}},
}

// injected holds the types and defaults of the parameters that the caller doesn't supply.
var injected = map[string]ir.Input{
	"fastmcp.{Context,Depends(),CurrentContext()} fastapi.{Depends(),Security(),BackgroundTasks,Response}": {},
	"{fastapi,starlette}.Request": httpRequest,
}
