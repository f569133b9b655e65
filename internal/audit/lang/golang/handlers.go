package golang

import "github.com/mcp-shellguard/shellguard/internal/audit/model"

// What a client writes.
var (
	arguments = model.Input{Role: model.Arguments}
	data      = model.Input{Role: model.Data}
	noInput   = model.Input{}

	// message is a request of any SDK, or of a hand-written server, by field and by JSON name.
	message = model.SelfEnvelope([]string{"Params", "params", "Extra", "GetParams", "GetExtra"}, model.Expand(map[string]model.Input{
		"Name name": {Role: model.ToolName},
		"Arguments arguments BindArguments RawArguments":                                      arguments,
		"URI uri Meta Header Cursor Argument Context Ref InputResponses RequestState Message": data,
		"Session GetSession": noInput,
	}))

	// requestParts are those of net/http's request, which the frameworks' contexts have too, or lead to.
	requestParts = map[string]model.Input{
		"Body GetBody URL RequestURI Host Header Trailer Form PostForm MultipartForm MultipartReader":        data,
		"FormValue PostFormValue FormFile PathValue Cookie Cookies CookiesNamed UserAgent Referer BasicAuth": data,
		"Context Method RemoteAddr ContentLength ParseForm ParseMultipartForm":                               noInput,
	}
	httpRequest = request(nil)
	ginContext  = request(map[string]model.Input{
		"Param Params GetHeader GetRawData ContentType {,Get}{Query,PostForm}{Array,Map} Query {Get,Default}{Query,PostForm}": data,
		"Writer FullPath Next Abort ClientIP": noInput,
	})
	echoContext = request(map[string]model.Input{
		"Param ParamOr ParamValues PathValues QueryParam QueryParamOr QueryParams QueryString FormParams FormValues FormValueOr RealIP": data,
		"Response Logger Echo": noInput,
	})
	fiberContext = request(map[string]model.Input{
		"Params AllParams Query Queries Get GetAll GetHeaders GetReqHeaders BodyRaw BodyBytes BodyStream AllCookies": data,
		"Path OriginalURL FullURL BaseURL Hostname Subdomains Origin Authorization Bearer ContentType IPs":           data,
		"Response App Next Status ParamsInt Query{Int,Float,Bool}":                                                   noInput,
	})
)

func request(more map[string]model.Input) model.Input {
	return model.SelfEnvelope([]string{"Request", "Req", "Clone", "WithContext"}, model.Expand(requestParts, more))
}

var (
	tool = &model.Handler{
		Noun: "tool", ByType: true, OptIn: true, NameKeys: []string{"Name", "Tool.Name"},
		FunctionKeys: []string{"Handler", "Execute", "Run", "Call"}, SchemaKeys: []string{"InputSchema", "Schema", "Tool.Schema"},
	}
	prompt       = &model.Handler{Noun: "prompt", ByType: true, NameKeys: []string{"Name", "Prompt.Name"}, FunctionKeys: []string{"Handler"}}
	resource     = &model.Handler{Noun: "resource", ByType: true, NameKeys: []string{"Name", "Resource.Name"}, FunctionKeys: []string{"Handler"}}
	otherRequest = &model.Handler{Noun: "handler", ByType: true, TypesOnly: true}
	route        = &model.Handler{Noun: "route", ByType: true, TypesOnly: true}
	dispatcher   = &model.Handler{Noun: "tool", Inputs: []model.Input{message, message, message, message}}
)

var handlerMethods = map[string]*model.Handler{
	"AddTool AddSessionTool AddTaskTool RegisterTool":              tool,
	"AddPrompt RegisterPrompt":                                     prompt,
	"Add{,Session}Resource{,Template} RegisterResource{,Template}": resource,
	"HandleFunc Handle GET POST PUT PATCH DELETE HEAD OPTIONS":     route,
	"Get Post Put Patch Delete Head Options All Any":               {Noun: "route", ByType: true, TypesOnly: true, NamePrefix: "/"},
}

// inputMethods are those by which a server asks its client, or opens a WebSocket to it.
var inputMethods = map[string]model.Model{
	"Elicit RequestElicitation":                            model.Gives(model.Input{Role: model.Answer, Name: "elicitation"}),
	"CreateMessage CreateMessageWithTools RequestSampling": model.Gives(model.Input{Role: model.Answer, Name: "sampling"}),
	"ListRoots RequestRoots":                               model.Gives(model.Input{Role: model.Answer, Name: "roots"}),
	"InitializeParams GetClientInfo":                       model.Gives(model.Input{Role: model.Answer, Name: "clientInfo"}),
}

var handlerFunctions = map[string]model.Model{
	// Unlike the method, this function of the official SDK enforces the tool's schema.
	"mcp.AddTool":                                   model.Registers(&model.Handler{Noun: "tool", ByType: true, NameKeys: tool.NameKeys, SchemaKeys: tool.SchemaKeys}),
	"mcp.AddReceivingCustomMethod":                  model.Registers(&model.Handler{Noun: "handler", ByType: true}),
	"mcp.{NewServerTool,ServerTool,ServerTaskTool}": model.Registers(tool),
	"mcp.{NewTool,NewToolWithRawSchema,NewPrompt,NewResource,NewResourceTemplate}": model.On(model.DescribeTool),
	"mcp.{WithString,WithArray,Enum,Pattern}":                                      {Builtin: model.BuildSchema},
	"mcp.WithInputSchemaValidation":                                                {Builtin: model.EnforceSchemas},
	dispatchHelper:                                                                 model.Registers(dispatcher),
	"mcp.ServerPrompt":                                                             model.Registers(prompt),
	"mcp.{ServerResource,ServerResourceTemplate}":                                  model.Registers(resource),
	"mcp.Parse{Boolean,Float32,Float64} mcp.Parse{Int,UInt}{,8,16,32,64}":          {Builtin: model.GivesNumber},
	"mcp.{ParseString,ParseArgument,ParseStringMap,ExtractString,ExtractMap}":      model.On(model.Argument),

	"fiber.{Query,Params,GetReqHeader} echo.{QueryParam,PathParam,FormValue}{,Or}": model.On(model.Argument),
	"github.com/gorilla/websocket..Upgrade websocket.Accept":                       {Builtin: model.ReadRequest, Subject: 2},
	"net..{Accept,AcceptTCP,AcceptUnix}":                                           model.Gives(model.Input{Role: model.Socket}),
}

// injected holds the types of a handler's parameters that are not its arguments.
var injected = map[string]model.Input{
	"context.Context net/http.ResponseWriter mcp.ServerSession":                                                                 noInput,
	"mcp.{CallToolRequest,GetPromptRequest,ReadResourceRequest,CallToolParams,CallToolParamsFor,GetPromptParams,ServerRequest}": message,
	"mcp.{Complete,Subscribe,Unsubscribe,SubscriptionsListen,ProgressNotificationServer,Initialize,}Request":                    message,
	"mcp.List{Tools,Prompts,Resources,ResourceTemplates}Request mcp.JSONRPCNotification":                                        message,
	"mcp.{CompleteArgument,CompleteContext} github.com/julienschmidt/httprouter.Params":                                         data,
	"net/http.Request": httpRequest,
	"gin.Context":      ginContext,
	"echo.Context":     echoContext,
	"fiber.Ctx":        fiberContext,
}
