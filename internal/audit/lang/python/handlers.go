package python

import (
	"regexp"
	"strings"

	"github.com/mcp-shellguard/shellguard/internal/audit/ir"
	"github.com/mcp-shellguard/shellguard/internal/audit/lang/python/syntax"
	"github.com/mcp-shellguard/shellguard/internal/audit/model"
)

// What a client writes.
var (
	arguments = model.Input{Role: model.Arguments}
	data      = model.Input{Role: model.Data}
	toolName  = model.Input{Role: model.ToolName}
	noInput   = model.Input{}

	// message is a JSON-RPC request, or what holds one, or its params.
	message = model.SelfEnvelope([]string{"params", "root", "message"}, model.Expand(map[string]model.Input{
		"name": toolName, "arguments": arguments, "uri meta cursor argument input_responses request_state": data,
	}))

	// httpRequest covers the requests of Starlette, Flask and aiohttp, and a WebSocket.
	httpRequest = model.SelfEnvelope(nil, model.Expand(map[string]model.Input{
		"json body form data values files stream input_stream content text read post multipart get_json get_data":        data,
		"args query query_params query_string view_args path_params match_info":                                          data,
		"url base_url url_root root_url host_url rel_url path full_path raw_path path_qs script_root host environ scope": data,
		"headers raw_headers cookies authorization user_agent referrer origin access_route forwarded pragma":             data,
		"content_type content_encoding content_md5 mimetype mimetype_params charset cache_control":                       data,
		"accept_{charsets,encodings,languages,mimetypes} if_{match,none_match,range}":                                    data,
		"receive receive_{text,bytes,json} iter_{text,bytes,json}":                                                       data,
		"app accept close send send_{text,bytes,json} is_disconnected is_json is_secure content_length endpoint":         noInput,
	}))

	elicitation = model.Input{Role: model.Answer, Name: "elicitation", Checked: "data", SchemaKeys: []string{"schema", "response_type"}}
	sampling    = model.Input{Role: model.Answer, Name: "sampling"}
	roots       = model.Input{Role: model.Answer, Name: "roots"}

	session = model.ContextOf(map[string]model.Input{
		"elicit elicit_form send_request": {Role: model.Answer, Name: "elicitation"}, "create_message": sampling, "list_roots": roots, "client_params": data,
	})
	// requestFields are those of the low-level server's context, and of FastMCP's too.
	requestFields  = map[string]model.Input{"session": session, "request": httpRequest, "meta params request_id client_id input_responses request_state": data}
	requestContext = model.ContextOf(requestFields)
	context        = model.ContextOf(requestFields, map[string]model.Input{
		"request_context": requestContext, "headers": data, "elicit": elicitation, "sample sample_step": sampling, "list_roots": roots,
		"get_http_request": {Role: model.Answer, Name: "request"},
		"log debug info warning error report_progress": noInput,
	})
)

var (
	tool = &model.Handler{
		Noun: "tool", Inputs: []model.Input{arguments}, NameKeys: []string{"name"},
		FunctionKeys: []string{"handler", "execute", "function", "func", "run"}, SchemaKeys: []string{"inputSchema", "input_schema"},
	}
	dispatcher = &model.Handler{Noun: "tool", Inputs: []model.Input{message, message, message, message}}
	route      = &model.Handler{Noun: "route", Inputs: []model.Input{httpRequest}, FunctionKeys: []string{"endpoint"}}
	// eachPart enforces no annotation.
	eachPart = &model.Handler{Noun: "route", EachParameter: true, Decorator: true}
	// plainRoute finds its request elsewhere.
	plainRoute = &model.Handler{Noun: "route", Inputs: []model.Input{}}
)

// byName is a registration whose function gets each argument by name, checked against its annotation.
func byName(noun, prefix string) *model.Handler {
	return &model.Handler{
		Noun: noun, ByName: true, Decorator: true, NamePrefix: prefix,
		NameKeys: []string{"name", "path"}, FunctionKeys: []string{"fn", "endpoint", "view_func"},
	}
}

// inOrder is a registration whose function gets these inputs.
func inOrder(noun string, inputs ...model.Input) *model.Handler {
	return &model.Handler{Noun: noun, Decorator: true, Inputs: inputs, IfParameters: noun == "handler"}
}

var handlerMethods = map[string]*model.Handler{
	"tool add_tool from_function add_tool_fn": byName("tool", ""),
	"prompt add_prompt":                       byName("prompt", ""),
	"resource add_resource_fn add_template":   byName("resource", ""),
	"get post put patch delete head options route api_route add_api_route add_url_rule websocket add_api_websocket_route": byName("route", "/"),
	"custom_route websocket_route add_{route,websocket_route,get,post,put,patch,delete,head}": {
		Noun: "route", Decorator: true, NamePrefix: "/", Inputs: []model.Input{httpRequest},
	},
	"before_request before_app_request": {Noun: "route", Decorator: true, Inputs: []model.Input{}},
	"middleware":                        {Noun: "route", Decorator: true, NamePrefix: "http", Inputs: []model.Input{httpRequest}},

	// In some releases the low-level server's schema is only advertised.
	"call_tool":     inOrder("tool", toolName, arguments),
	"get_prompt":    inOrder("prompt", toolName, arguments),
	"read_resource": inOrder("resource", data),
	"completion subscribe_resource unsubscribe_resource progress_notification": inOrder("handler", data, data, data, data),
	"list_prompts list_resources":                  inOrder("handler", data),
	"add_request_handler add_notification_handler": inOrder("handler", requestContext, data),
}

var releases = []model.Release{{
	// Version 2 has no such decorators.
	Package: "mcp", From: "1.10", Rows: model.Rows{Methods: map[string]model.Model{
		"call_tool":  model.Registers(&model.Handler{Noun: "tool", Decorator: true, Inputs: []model.Input{toolName, arguments}, Listed: "validate_input"}),
		"list_tools": model.Registers(&model.Handler{Noun: "handler", Decorator: true, Inputs: []model.Input{data}, IfParameters: true, Lists: true}),
	}},
}}

// inputMethods are those by which a server asks its client, where the context isn't seen to come from a handler.
var inputMethods = map[string]model.Model{
	"elicit":         model.Gives(elicitation),
	"create_message": model.Gives(sampling),
	"list_roots":     model.Gives(roots),
}

var handlerFunctions = map[string]model.Model{
	"starlette.{Route,WebSocketRoute}":                                      model.Registers(route),
	"fastmcp.{tool,mcp_tool}":                                               model.Registers(byName("tool", "")),
	"fastmcp.{prompt,mcp_prompt}":                                           model.Registers(byName("prompt", "")),
	"fastmcp.{resource,mcp_resource}":                                       model.Registers(byName("resource", "")),
	"fastmcp.{FastMCP,MCPServer}":                                           model.Registers(&model.Handler{Options: map[string]*model.Handler{"tools": byName("tool", "")}}),
	"django.urls.{path,re_path}":                                            model.Registers(eachPart),
	"{socketio,flask_socketio}..{on,event} flask_sock..route":               model.Registers(eachPart),
	"tornado..get_{argument,arguments,query_argument,body_argument,cookie}": model.Gives(model.Input{Role: model.Answer, Name: "argument"}),
	"websockets..serve":                                                     model.Registers(&model.Handler{Noun: "handler", Inputs: []model.Input{{Role: model.Data, Name: "message"}, data}}),
	dispatchHelper:                                                          model.Registers(dispatcher),
	"fastmcp..get_context":                                                  model.Gives(context),
	"fastmcp.get_http_request":                                              model.Gives(httpRequest),
	"fastmcp.get_http_headers":                                              model.Gives(model.Input{Role: model.Data, Name: "headers"}),
	"aiohttp.web.WebSocketResponse":                                         model.Gives(model.Input{Role: model.Data, Name: "message"}),
	"input fileinput.input":                                                 model.Gives(model.Input{Role: model.Stdin}),
	"socket.{socket,create_server}().{accept,recvfrom}":                     model.Gives(model.Input{Role: model.Socket}),
	"asyncio.{start_server,start_unix_server}":                              model.Gives(model.Input{Role: model.Peers}),

	// The keywords by which the low-level server takes its handlers.
	"<on_call_tool>":     model.Registers(inOrder("tool", requestContext, message)),
	"<on_get_prompt>":    model.Registers(inOrder("prompt", requestContext, message)),
	"<on_read_resource>": model.Registers(inOrder("resource", requestContext, message)),
	"<on_{completion,subscribe_resource,unsubscribe_resource,subscriptions_listen}>": model.Registers(inOrder("handler", requestContext, data)),
	"<on_list_{tools,prompts,resources,resource_templates}>":                         model.Registers(inOrder("handler", requestContext, data)),
}

// injected holds the types and defaults of the parameters that the caller doesn't supply.
var injected = map[string]model.Input{
	"fastmcp.{Context,CurrentContext()}": context,
	"fastmcp.Depends() fastapi.{Depends(),Security(),params.Depends(),BackgroundTasks,Response}": noInput,
	"{fastapi,starlette}.{Request,WebSocket} fastmcp.CurrentRequest()":                           httpRequest,
}

var ambient = map[string]model.Input{
	"{flask,quart}.request quart.websocket aiohttp.web.View().request tornado.web.RequestHandler().request": httpRequest,
	"mcp.server.Server().request_context":                                            requestContext,
	"http.server.{Base,Simple}HTTPRequestHandler().{path,headers,rfile,requestline}": data,
	"socketserver.{Base,Stream,Datagram}RequestHandler().{request,rfile}":            {Role: model.Socket},
	"sys.{stdin,__stdin__}": {Role: model.Stdin},
}

var subclasses = map[string]*model.Handler{
	"fastmcp.Tool.run":              {Noun: "tool", Inputs: []model.Input{arguments}},
	"fastmcp.Prompt.render":         {Noun: "prompt", Inputs: []model.Input{arguments}},
	"fastmcp.ResourceTemplate.read": {Noun: "resource", Inputs: []model.Input{arguments}},
	"fastmcp.Middleware.on_{message,request,call_tool,get_prompt,read_resource}":                                   {Noun: "handler", Inputs: []model.Input{message}},
	"{flask.MethodView,flask_restful.Resource,flask_restx.Resource}.{get,post,put,patch,delete}":                   eachPart,
	"tornado.RequestHandler.{get,post,put,patch,delete} tornado.WebSocketHandler.on_message":                       eachPart,
	"starlette.HTTPEndpoint.{get,post,put,patch,delete} starlette.BaseHTTPMiddleware.dispatch":                     route,
	"starlette.WebSocketEndpoint.on_receive":                                                                       {Noun: "route", Inputs: []model.Input{httpRequest, data}},
	"aiohttp.View.{get,post,put,patch,delete} http.{Base,Simple}HTTPRequestHandler.do_{GET,POST,PUT,PATCH,DELETE}": plainRoute,
}

// subclassHandler gives the handler that a method is, if a framework calls it on a subclass of one of these.
func (l *lowerer) subclassHandler(bases []syntax.Expr, method string) *model.Handler {
	for _, base := range bases {
		top, _, _ := strings.Cut(l.libraryPath(base), ".")
		if handler := library().Subclasses[top+"."+lastName(base)+"."+method]; handler != nil {
			return handler
		}
	}
	return nil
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
