package js

import "github.com/mcp-shellguard/shellguard/internal/audit/model"

// What a client writes.
var (
	arguments = model.Input{Role: model.Arguments}
	data      = model.Input{Role: model.Data}
	noInput   = model.Input{}

	// message is a JSON-RPC request, or what holds one, or its params.
	message = model.SelfEnvelope([]string{"params", "body", "data", "message", "request"}, model.Expand(map[string]model.Input{
		"name": {Role: model.ToolName}, "arguments": arguments,
		"uri _meta cursor argument inputResponses requestState": data,
	}))

	// httpRequest covers Node's, Express's, Fastify's and the web's request, and Hono's and Koa's context.
	httpRequest = model.SelfEnvelope([]string{"req", "request", "raw"}, model.Expand(map[string]model.Input{
		"body rawBody query params headers rawHeaders headersDistinct trailers cookies signedCookies files file parts": data,
		"url originalUrl baseUrl path nextUrl href querystring search URL host hostname subdomains origin referrer":    data,
		"json text formData arrayBuffer blob bytes read parseBody param queries header valid":                          data,
		"method protocol secure httpVersion signal log app res response":                                               noInput,
	}))

	elicitation = model.Input{Role: model.Answer, Name: "elicitation", Checked: "content", SchemaKeys: []string{"requestedSchema"}}
	sampling    = model.Input{Role: model.Answer, Name: "sampling"}
	answer      = model.Input{Role: model.Answer, Name: "answer"}

	authInfo = model.ContextOf(map[string]model.Input{"token": data})
	// context is a handler's second parameter, in both generations of the SDK.
	context = model.ContextOf(map[string]model.Input{
		"_meta requestId": data, "sendRequest": answer, "sendNotification": noInput,
		"requestInfo": model.ContextOf(map[string]model.Input{"headers url": data}),
		"http":        model.ContextOf(map[string]model.Input{"req": httpRequest, "authInfo": authInfo}),
		"mcpReq": model.ContextOf(map[string]model.Input{
			"id _meta envelope inputResponses": data, "send requestState": answer, "elicitInput": elicitation, "requestSampling": sampling,
		}),
		"authInfo": authInfo,
	})
	// fastContext is FastMCP's. Its session is whatever the server made of a request.
	fastContext = model.ContextOf(map[string]model.Input{
		"requestId client": data, "elicit": elicitation, "session": {Role: model.Envelope}, "reportProgress streamContent": noInput,
	})

	// socket is a WebSocket, or one of Socket.IO's.
	socket = model.SelfEnvelope(nil, model.Expand(map[string]model.Input{
		"on once onAny addListener addEventListener onmessage": {Role: model.Listener, Name: "message"}, "handshake": data,
		"id readyState send emit ping close terminate join leave to broadcast": noInput,
	}))
)

var (
	functionKeys = []string{"handler", "execute", "callback", "cb", "run", "logic", "handle", "call", "invoke", "func", "fn", "default", "createTask", "generateMessages"}

	tool = &model.Handler{
		Noun: "tool", Inputs: []model.Input{arguments, context}, NameKeys: []string{"name", "id"}, FunctionKeys: functionKeys, TakesShape: true,
		SchemaKeys: []string{"inputSchema", "schema", "parameters", "paramsSchema", "argsSchema", "input_schema"},
	}
	fastTool = like(tool, func(h *model.Handler) { h.Inputs = []model.Input{arguments, fastContext} })
	// A completion gets what the client has typed so far, to which no schema applies.
	completion  = &model.Handler{Noun: "handler", Inputs: []model.Input{data, data}, IfParameters: true}
	completions = map[string]*model.Handler{"complete": completion, "arguments.complete": completion}

	prompt = &model.Handler{
		Noun: "prompt", Inputs: []model.Input{arguments, context}, NameKeys: []string{"name"}, FunctionKeys: []string{"load", "execute"},
		SchemaKeys: []string{"argsSchema", "schema"}, Options: completions, TakesShape: true,
	}
	resource = &model.Handler{
		Noun: "resource", Inputs: []model.Input{data, arguments, context}, NameKeys: []string{"name"}, FunctionKeys: []string{"execute"}, Options: completions,
	}
	resourceTemplate = &model.Handler{
		Noun: "resource", Inputs: []model.Input{arguments}, NameKeys: []string{"name"}, FunctionKeys: []string{"load"}, Options: completions,
	}

	// lowLevel enforces no schema: the one that it advertises is only a hint to the model.
	lowLevel = &model.Handler{
		Noun: "tool", Inputs: []model.Input{message, context},
		Selector: `(CallTool|GetPrompt|ReadResource)RequestSchema$|^(tools/call|prompts/get|resources/read)$`,
		Else: &model.Handler{
			// These carry no text, or are a server's requests to a client.
			Selector: `(Ping|SetLevel|CreateMessage|Elicit|ListRoots)RequestSchema$|^(ping|logging/setLevel|sampling/|elicitation/|roots/)`,
			Else:     &model.Handler{Noun: "handler", Inputs: []model.Input{arguments, context}, SchemaKeys: []string{"params"}, IfParameters: true, Selector: "."},
		},
	}
	dispatcher = &model.Handler{Noun: "tool", Inputs: []model.Input{message, message, message, message}}

	route = &model.Handler{
		Noun: "route", Inputs: []model.Input{httpRequest}, NamePrefix: "/",
		NameKeys: []string{"url", "path"}, FunctionKeys: []string{"handler"}, Options: hooks,
	}
	middleware = &model.Handler{Noun: "route", Inputs: []model.Input{httpRequest}}
	hooks      = model.Expand(map[string]*model.Handler{"onRequest preValidation preHandler": middleware})
	connection = &model.Handler{Noun: "handler", Inputs: []model.Input{socket, httpRequest}, IfParameters: true}
)

// like gives a copy of a handler with some of its fields changed.
func like(h *model.Handler, change func(*model.Handler)) *model.Handler {
	copied := *h
	change(&copied)
	return &copied
}

func many(h *model.Handler) *model.Handler { return like(h, func(h *model.Handler) { h.Many = true }) }

func named(h *model.Handler, prefix string) *model.Handler {
	return like(h, func(h *model.Handler) { h.NamePrefix = prefix })
}

// handlerMethods matches by name and by the shape of the arguments, so a bundled or renamed SDK counts too.
var handlerMethods = map[string]*model.Handler{
	"addTool":                            fastTool,
	"tool registerTool registerToolTask": tool,
	"prompt registerPrompt addPrompt":    prompt,
	"resource registerResource template": resource,
	"addResourceTemplate":                resourceTemplate,
	"addTools":                           many(fastTool),
	"addPrompts":                         many(prompt),
	"addResourceTemplates":               many(resourceTemplate),
	"setRequestHandler":                  lowLevel,
	"get post put patch delete options head all route use": route,
	"ws":            named(connection, "/"),
	"on":            like(named(connection, "connection"), func(h *model.Handler) { h.Continues = true }),
	"handleUpgrade": connection,
}

// inputMethods are those by which a server asks its client.
var inputMethods = map[string]model.Model{
	"elicitInput requestElicitation":     model.Gives(elicitation),
	"createMessage requestSampling":      model.Gives(sampling),
	"listRoots":                          model.Gives(model.Input{Role: model.Answer, Name: "roots"}),
	"getClientVersion currentClientInfo": model.Gives(model.Input{Role: model.Answer, Name: "clientInfo"}),
}

var ambient = map[string]model.Input{"{process,Bun,Deno}.stdin": {Role: model.Stdin}}

func decorator(noun string, schemaKeys []string) model.Model {
	return model.Registers(&model.Handler{
		Noun: noun, Inputs: []model.Input{arguments, context, httpRequest}, NameKeys: []string{"name"}, Decorator: true,
		SchemaKeys: schemaKeys, TakesShape: schemaKeys != nil,
	})
}

func serves(h *model.Handler) model.Model { return model.Model{Handler: h, Builtin: model.Opaque} }

var handlerFunctions = map[string]model.Model{
	"@modelcontextprotocol/sdk.completable":                     {Handler: like(completion, func(h *model.Handler) { h.Continues = true }), Builtin: model.Identity, Subject: 1},
	"@modelcontextprotocol/sdk.ResourceTemplate":                model.Registers(&model.Handler{Options: completions}),
	"@modelcontextprotocol/sdk.{acceptedContent,inputResponse}": model.On(model.GetKey),
	"fastmcp.FastMCP":                        model.Registers(&model.Handler{Options: map[string]*model.Handler{"authenticate": middleware}}),
	"next.{headers,cookies}":                 model.Gives(data),
	"tmcp.defineTool":                        model.Registers(tool),
	"tmcp.definePrompt":                      model.Registers(prompt),
	"tmcp.{defineResource,defineTemplate}":   model.Registers(resource),
	"tmcp..elicitation":                      model.Gives(elicitation),
	"tmcp..message":                          model.Gives(sampling),
	fileToolHelper:                           serves(tool),
	toolHelper + " @rekog/mcp-nest.Tool":     decorator("tool", tool.SchemaKeys),
	promptHelper + " @rekog/mcp-nest.Prompt": decorator("prompt", nil),
	resourceHelper + " @rekog/mcp-nest.{Resource,ResourceTemplate}": decorator("resource", nil),

	routeHelper: serves(&model.Handler{Noun: "route", Inputs: []model.Input{httpRequest, httpRequest}}),
	// Middleware has no path.
	"{koa,express,express.Router,hono.Hono}().use fastify{,.fastify}().{addHook,setNotFoundHandler}": serves(middleware),
	"{http,https,http2}.createServer http2.createSecureServer {Bun,Deno}.serve": serves(&model.Handler{
		Noun: "route", Inputs: []model.Input{httpRequest}, FunctionKeys: []string{"fetch", "handler"},
		Options: map[string]*model.Handler{"routes": middleware, "websocket.message": {Noun: "handler", Inputs: []model.Input{noInput, data}}},
	}),
	"{http,https}.createServer().on": serves(named(middleware, "request")),

	"formidable..parse multiparty..parse raw-body co-body{,.json,.form,.text} stream.{text,json,buffer} get-stream": model.On(model.ReadRequest),
	"hono.getCookie": model.On(model.ReadRequest),
	"{net,tls}.createServer dgram.createSocket": model.Gives(model.Input{Role: model.Peers}),
}
