package js

import "github.com/mcp-shellguard/shellguard/internal/audit/model"

var (
	arguments = model.Input{Role: model.Arguments}
	data      = model.Input{Role: model.Data}

	// message is a JSON-RPC request, or what holds one, or its params.
	message = model.SelfEnvelope([]string{"params", "body", "data", "message", "request"},
		map[string]model.Input{"name": {Role: model.ToolName}, "arguments": arguments, "uri": data})

	// httpRequest covers Express's, Fastify's and the web's request, and Hono's and Koa's context.
	httpRequest = model.SelfEnvelope([]string{"req", "request", "raw"}, model.Expand(map[string]model.Input{
		"body query params headers cookies url originalUrl path nextUrl files file": data,
		"json text formData parseBody param queries header valid":                   data,
	}))

	functionKeys = []string{"handler", "execute", "callback", "cb", "run", "logic", "handle", "call", "invoke", "func", "fn", "default", "createTask"}

	tool = &model.Handler{
		Noun: "tool", Inputs: []model.Input{arguments}, NameKeys: []string{"name", "id"}, FunctionKeys: functionKeys,
		SchemaKeys: []string{"inputSchema", "schema", "parameters", "paramsSchema", "argsSchema", "input_schema"},
	}
	prompt = &model.Handler{
		Noun: "prompt", Inputs: []model.Input{arguments}, NameKeys: []string{"name"}, FunctionKeys: []string{"load"},
		SchemaKeys: []string{"argsSchema"},
	}
	resource         = &model.Handler{Noun: "resource", Inputs: []model.Input{data, arguments}}
	resourceTemplate = &model.Handler{Noun: "resource", Inputs: []model.Input{arguments}, NameKeys: []string{"name"}, FunctionKeys: []string{"load"}}

	// lowLevel enforces no schema: the one that it advertises is only a hint to the model.
	lowLevel = &model.Handler{
		Noun: "tool", Inputs: []model.Input{message},
		Selector: `(CallTool|GetPrompt|ReadResource)RequestSchema$|^(tools/call|prompts/get|resources/read)$`,
	}
	dispatcher = &model.Handler{Noun: "tool", Inputs: []model.Input{message, message, message, message}}

	route = &model.Handler{
		Noun: "route", Inputs: []model.Input{httpRequest}, NamePrefix: "/",
		NameKeys: []string{"url", "path"}, FunctionKeys: []string{"handler"},
	}
)

// handlerMethods matches by name and by the shape of the arguments, so a bundled or renamed SDK counts too.
var handlerMethods = map[string]*model.Handler{
	"tool registerTool addTool registerToolTask": tool,
	"prompt registerPrompt addPrompt":            prompt,
	"resource registerResource":                  resource,
	"addResourceTemplate":                        resourceTemplate,
	"setRequestHandler":                          lowLevel,
	"get post put patch delete all route use":    route,
}

var handlerFunctions = map[string]model.Model{
	routeHelper: {Handler: &model.Handler{Noun: "route", Inputs: []model.Input{httpRequest, httpRequest}}, Builtin: model.Opaque},
	// Middleware has no path.
	"{koa,express,express.Router,hono.Hono}().use": {
		Handler: &model.Handler{Noun: "route", Inputs: []model.Input{httpRequest}}, Builtin: model.Opaque,
	},
	"{http,https}.createServer {Bun,Deno}.serve": {
		Handler: &model.Handler{Noun: "route", Inputs: []model.Input{httpRequest}, FunctionKeys: []string{"fetch", "handler"}}, Builtin: model.Opaque,
	},
	toolHelper + " @rekog/mcp-nest.Tool": {Handler: &model.Handler{
		Noun: "tool", Inputs: []model.Input{arguments}, NameKeys: []string{"name"}, SchemaKeys: tool.SchemaKeys, Decorator: true,
	}},
}
