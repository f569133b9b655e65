package golang

import "github.com/mcp-shellguard/shellguard/internal/audit/ir"

var (
	arguments = ir.Input{Role: ir.Arguments}
	data      = ir.Input{Role: ir.Data}

	// message is a request of either SDK, or of a hand-written server, by field and by JSON name.
	message = ir.SelfEnvelope([]string{"Params", "params"}, ir.Expand(map[string]ir.Input{
		"Name name": {Role: ir.ToolName},
		"Arguments arguments GetArguments GetRawArguments BindArguments": arguments,
		"RequireString GetString RequireStringSlice GetStringSlice":      arguments,
		"URI uri": data,
	}))

	// httpRequest covers net/http's request, and gin's and echo's context.
	httpRequest = ir.SelfEnvelope([]string{"Request"}, ir.Expand(map[string]ir.Input{
		"Body URL Header Form PostForm FormValue PostFormValue PathValue RequestURI":                            data,
		"Query DefaultQuery QueryParam Param GetHeader Bind BindJSON ShouldBind ShouldBindJSON ShouldBindQuery": data,
	}))

	tool = &ir.Handler{
		Noun: "tool", ByType: true, OptIn: true, NameKeys: []string{"Name", "Tool.Name"},
		FunctionKeys: []string{"Handler", "Execute", "Run", "Call"}, SchemaKeys: []string{"InputSchema", "Schema", "Tool.Schema"},
	}
	prompt     = &ir.Handler{Noun: "prompt", ByType: true, NameKeys: []string{"Name"}}
	resource   = &ir.Handler{Noun: "resource", ByType: true, NameKeys: []string{"Name"}}
	route      = &ir.Handler{Noun: "route", ByType: true}
	dispatcher = &ir.Handler{Noun: "tool", Inputs: []ir.Input{message, message, message, message}}
)

var handlerMethods = map[string]*ir.Handler{
	"AddTool RegisterTool":                                tool,
	"AddPrompt RegisterPrompt":                            prompt,
	"AddResource AddResourceTemplate":                     resource,
	"HandleFunc Handle":                                   route,
	"GET POST PUT PATCH DELETE Get Post Put Patch Delete": {Noun: "route", ByType: true, NamePrefix: "/"},
}

var handlerFunctions = map[string]ir.Model{
	"mcp.{AddTool,NewServerTool,ServerTool}":                                       {Handler: tool},
	"mcp.{NewTool,NewToolWithRawSchema,NewPrompt,NewResource,NewResourceTemplate}": ir.On(ir.DescribeTool),
	"mcp.{WithString,WithArray,Enum,Pattern}":                                      {Builtin: ir.BuildSchema, Text: "each"},
	"mcp.WithInputSchemaValidation":                                                {Builtin: ir.EnforceSchemas},
	"mcp.{ParseString,ParseArgument,ParseStringMap}":                               ir.On(ir.Argument),
}

// injected holds the types of a handler's parameters that are not its arguments.
var injected = map[string]ir.Input{
	"context.Context net/http.ResponseWriter mcp.ServerSession":                                                                 {},
	"mcp.{CallToolRequest,GetPromptRequest,ReadResourceRequest,CallToolParams,CallToolParamsFor,GetPromptParams,ServerRequest}": message,
	"net/http.Request {gin,echo}.Context":                                                                                       httpRequest,
}
