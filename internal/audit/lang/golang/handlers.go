package golang

import (
	"go/ast"
	"regexp"
	"strconv"
	"strings"

	"github.com/mcp-shellguard/shellguard/internal/audit/ir"
	"github.com/mcp-shellguard/shellguard/internal/audit/model"
)

var (
	arguments = model.Input{Role: model.Arguments}
	data      = model.Input{Role: model.Data}

	// message is a request of either SDK, or of a hand-written server, by field and by JSON name.
	message = model.SelfEnvelope([]string{"Params", "params"}, model.Expand(map[string]model.Input{
		"Name name":                         {Role: model.ToolName},
		"Arguments arguments BindArguments": arguments,
		"URI uri":                           data,
	}))

	// httpRequest covers net/http's request, and the contexts of gin, echo and fiber.
	httpRequest = model.SelfEnvelope([]string{"Request"}, model.Expand(map[string]model.Input{
		"Body URL Header Form PostForm FormValue PostFormValue PathValue RequestURI": data,
		"Query DefaultQuery QueryParam Param GetHeader":                              data,
		"Params GetRawData": data,
		"Context Method":    {},
	}))

	tool = &model.Handler{
		Noun: "tool", ByType: true, OptIn: true, NameKeys: []string{"Name", "Tool.Name"},
		FunctionKeys: []string{"Handler", "Execute", "Run", "Call"}, SchemaKeys: []string{"InputSchema", "Schema", "Tool.Schema"},
	}
	prompt     = &model.Handler{Noun: "prompt", ByType: true, NameKeys: []string{"Name", "Prompt.Name"}, FunctionKeys: []string{"Handler"}}
	resource   = &model.Handler{Noun: "resource", ByType: true, NameKeys: []string{"Name", "Resource.Name"}, FunctionKeys: []string{"Handler"}}
	route      = &model.Handler{Noun: "route", ByType: true}
	dispatcher = &model.Handler{Noun: "tool", Inputs: []model.Input{message, message, message, message}}
)

var handlerMethods = map[string]*model.Handler{
	"AddTool AddSessionTool AddTaskTool RegisterTool":                           tool,
	"AddPrompt RegisterPrompt":                                                  prompt,
	"AddResource AddResourceTemplate RegisterResource RegisterResourceTemplate": resource,
	"HandleFunc Handle GET POST PUT PATCH DELETE":                               route,
	"Get Post Put Patch Delete":                                                 {Noun: "route", ByType: true, NamePrefix: "/"},
}

var handlerFunctions = map[string]model.Model{
	// Unlike the method, this function of the official SDK enforces the tool's schema.
	"mcp.AddTool":                    {Handler: &model.Handler{Noun: "tool", ByType: true, NameKeys: tool.NameKeys, SchemaKeys: tool.SchemaKeys}},
	"mcp.{NewServerTool,ServerTool}": {Handler: tool},
	"mcp.{NewTool,NewToolWithRawSchema,NewPrompt,NewResource,NewResourceTemplate}": model.On(model.DescribeTool),
	"mcp.{WithString,WithArray,Enum,Pattern}":                                      {Builtin: model.BuildSchema, Text: "each"},
	"mcp.WithInputSchemaValidation":                                                {Builtin: model.EnforceSchemas},
	dispatchHelper:                                                                 {Handler: dispatcher},
	"mcp.ServerPrompt":                                                             {Handler: prompt},
	"mcp.{ServerResource,ServerResourceTemplate}":                                  {Handler: resource},
	"mcp.Parse{Boolean,Float32,Float64} mcp.Parse{Int,UInt}{,8,16,32,64}":          {Builtin: model.GivesNumber},
	"mcp.{ParseString,ParseArgument,ParseStringMap,ExtractString,ExtractMap}":      model.On(model.Argument),
}

// injected holds the types of a handler's parameters that are not its arguments.
var injected = map[string]model.Input{
	"context.Context net/http.ResponseWriter mcp.ServerSession":                                                                 {},
	"mcp.{CallToolRequest,GetPromptRequest,ReadResourceRequest,CallToolParams,CallToolParamsFor,GetPromptParams,ServerRequest}": message,
	"net/http.Request {gin,echo}.Context github.com/gofiber/fiber.Ctx":                                                          httpRequest,
}

// presumedHandler gives what a function with these parameters must be, or nil.
func (l *lowerer) presumedHandler(signature *ast.FuncType) *model.Handler {
	var types []string
	eachField(signature.Params, func(_ string, t ast.Expr) { types = append(types, l.qualifiedName(t)) })
	switch {
	case len(types) == 2 && types[0] == "net/http.ResponseWriter", len(types) == 1 && types[0] == "github.com/gin-gonic/gin.Context":
		return route
	case len(types) > 1 && types[0] == "context.Context" && strings.HasSuffix(types[1], "/mcp.CallToolRequest") &&
		signature.Results.NumFields() == len(types) && typeName(signature.Results.List[0].Type) == "CallToolResult":
		return tool
	}
	return nil
}

// callToolName matches the names of other packages' constants that hold ir.CallTool.
var callToolName = regexp.MustCompile(`(?i)tools_?call(method)?$|method_?(tool_?call|call_?tool)$|call_?tool_?method$`)

// namesCallTool reports whether e stands for the protocol's method that calls a tool.
func (l *lowerer) namesCallTool(e ast.Expr) bool {
	switch e := e.(type) {
	case *ast.BasicLit:
		text, _ := strconv.Unquote(e.Value)
		return text == ir.CallTool
	case *ast.Ident:
		b := l.lookUp(e.Name)
		return b != nil && b.isCallTool
	case *ast.SelectorExpr:
		return l.qualifiedName(e) != "" && callToolName.MatchString(e.Sel.Name)
	case *ast.CallExpr:
		return len(e.Args) == 1 && typeName(e.Fun) == "string" && l.namesCallTool(e.Args[0])
	}
	return false
}

// noteComparison takes the current function for a dispatcher if it compares something with ir.CallTool.
func (l *lowerer) noteComparison(operands ...ast.Expr) {
	for _, e := range operands {
		if l.namesCallTool(e) {
			l.code.Presumed = dispatcher
		}
	}
}

// dispatching gives value, which is registered as what answers ir.CallTool if it is a function.
func (l *lowerer) dispatching(value ir.Node, pos ir.Pos) ir.Node {
	held := l.temporary()
	register := &ir.Call{Callee: &ir.Global{Path: dispatchHelper}, Pos: pos}
	register.Args = []ir.Node{held}
	return ir.Sequence(&ir.Assign{Var: held, Value: value}, register, held)
}
