package js

import "github.com/mcp-shellguard/shellguard/internal/audit/ir"

var (
	arguments = ir.Input{Role: ir.Arguments}
	data      = ir.Input{Role: ir.Data}

	// message is a JSON-RPC request, or what holds one, or its params.
	message = ir.SelfEnvelope([]string{"params", "body", "data", "message", "request"},
		map[string]ir.Input{"name": {Role: ir.ToolName}, "arguments": arguments, "uri": data})

	// httpRequest covers Express's, Fastify's and the web's request, and Hono's and Koa's context.
	httpRequest = ir.SelfEnvelope([]string{"req", "request", "raw"}, ir.Expand(map[string]ir.Input{
		"body query params headers cookies url originalUrl path nextUrl files file": data,
		"json text formData parseBody param queries header valid":                   data,
	}))

	functionKeys = []string{"handler", "execute", "callback", "cb", "run", "logic", "handle", "call", "invoke", "func", "fn", "default", "createTask"}

	tool = &ir.Handler{
		Noun: "tool", Inputs: []ir.Input{arguments}, NameKeys: []string{"name", "id"}, FunctionKeys: functionKeys,
		SchemaKeys: []string{"inputSchema", "schema", "parameters", "paramsSchema", "argsSchema", "input_schema"},
	}
	prompt = &ir.Handler{
		Noun: "prompt", Inputs: []ir.Input{arguments}, NameKeys: []string{"name"}, FunctionKeys: []string{"load"},
		SchemaKeys: []string{"argsSchema"},
	}
	resource         = &ir.Handler{Noun: "resource", Inputs: []ir.Input{data, arguments}}
	resourceTemplate = &ir.Handler{Noun: "resource", Inputs: []ir.Input{arguments}, NameKeys: []string{"name"}, FunctionKeys: []string{"load"}}

	// lowLevel enforces no schema: the one that it advertises is only a hint to the model.
	lowLevel = &ir.Handler{
		Noun: "tool", Inputs: []ir.Input{message},
		Selector: `(CallTool|GetPrompt|ReadResource)RequestSchema$|^(tools/call|prompts/get|resources/read)$`,
	}
	dispatcher = &ir.Handler{Noun: "tool", Inputs: []ir.Input{message, message, message, message}}

	route = &ir.Handler{
		Noun: "route", Inputs: []ir.Input{httpRequest}, NamePrefix: "/",
		NameKeys: []string{"url", "path"}, FunctionKeys: []string{"handler"},
	}
)

// handlerMethods matches by name and by the shape of the arguments, so a bundled or renamed SDK counts too.
var handlerMethods = map[string]*ir.Handler{
	"tool registerTool addTool registerToolTask": tool,
	"prompt registerPrompt addPrompt":            prompt,
	"resource registerResource":                  resource,
	"addResourceTemplate":                        resourceTemplate,
	"setRequestHandler":                          lowLevel,
	"get post put patch delete all route use":    route,
}

var handlerFunctions = map[string]ir.Model{
	routeHelper: {Handler: &ir.Handler{Noun: "route", Inputs: []ir.Input{httpRequest, httpRequest}}, Builtin: ir.Opaque},
	// Middleware has no path.
	"{koa,express,express.Router,hono.Hono}().use": {
		Handler: &ir.Handler{Noun: "route", Inputs: []ir.Input{httpRequest}}, Builtin: ir.Opaque,
	},
	"{http,https}.createServer {Bun,Deno}.serve": {
		Handler: &ir.Handler{Noun: "route", Inputs: []ir.Input{httpRequest}, FunctionKeys: []string{"fetch", "handler"}}, Builtin: ir.Opaque,
	},
	toolHelper + " @rekog/mcp-nest.Tool": {Handler: &ir.Handler{
		Noun: "tool", Inputs: []ir.Input{arguments}, NameKeys: []string{"name"}, SchemaKeys: tool.SchemaKeys, Decorator: true,
	}},
}
