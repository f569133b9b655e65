package mcpserver

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcp-shellguard/shellguard/audit"
	"github.com/mcp-shellguard/shellguard/guard"
	"github.com/mcp-shellguard/shellguard/internal/report"
)

// addTool stands in for the SDK's AddTool, whose errors are prose and which decodes each result again to validate it.
// invalid is the code for arguments that fail the schema.
func addTool[In, Out any](s *server, to *mcp.Server, tool *mcp.Tool, invalid guard.Code, handle func(context.Context, *mcp.CallToolRequest, In) (Out, error)) {
	input := schemaFor[In]()
	resolved, err := input.Resolve(nil)
	if err != nil {
		panic(err)
	}
	tool.InputSchema, tool.OutputSchema = input, schemaFor[Out]()
	to.AddTool(tool, func(ctx context.Context, request *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		var in In
		if err := decodeArguments(request.Params.Arguments, resolved, &in); err != nil {
			// The validator quotes values, which the log must not hold.
			_ = s.log.record(decision{Tool: tool.Name}, newError(invalid, "invalid arguments"))
			return errorResult(newError(invalid, "invalid arguments: %v", err))
		}
		return toolResult(handle(ctx, request, in))
	})
}

func toolResult[Out any](out Out, err error) (*mcp.CallToolResult, error) {
	if err != nil {
		return errorResult(err)
	}
	data, err := marshal(out)
	return &mcp.CallToolResult{StructuredContent: data, Content: []mcp.Content{&mcp.TextContent{Text: string(data)}}}, err
}

func decodeArguments(raw json.RawMessage, schema *jsonschema.Resolved, into any) error {
	arguments := map[string]any{}
	if len(raw) > 0 && json.Unmarshal(raw, &arguments) != nil {
		return errors.New("they must be a JSON object")
	}
	// Models write null for an argument that they mean to leave out.
	maps.DeleteFunc(arguments, func(name string, value any) bool { return value == nil && schema.Schema().Properties[name] != nil })
	if err := schema.Validate(arguments); err != nil {
		return err
	}
	if len(arguments) == 0 {
		return nil
	}
	return json.Unmarshal(raw, into)
}

// errorResult has no structuredContent, since clients would hold that against the tool's output schema.
func errorResult(err error) (*mcp.CallToolResult, error) {
	failure, ok := errors.AsType[*guard.Error](err)
	if !ok {
		return nil, err
	}
	failure.Message = clip(failure.Message)
	for name, value := range failure.Meta {
		if text, ok := value.(string); ok && name != "stdout" && name != "stderr" {
			failure.Meta[name] = clip(text)
		}
	}
	data, err := marshal(failure)
	return &mcp.CallToolResult{IsError: true, Content: []mcp.Content{&mcp.TextContent{Text: string(data)}}}, err
}

func newError(code guard.Code, format string, args ...any) *guard.Error {
	return &guard.Error{Code: code, Message: fmt.Sprintf(format, args...), Meta: guard.Meta{}}
}

func marshal(value any) (json.RawMessage, error) {
	var data bytes.Buffer
	encoder := json.NewEncoder(&data)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	return bytes.TrimSuffix(data.Bytes(), []byte("\n")), err
}

// Types that stand for constraints in the schemas.
type (
	nonEmpty string
	// positive is a float, so that 1e3 and a value past every limit are read too.
	positive    float64
	patternList []string
	globList    []string
	// reportJSON is a report, its list of findings, or either as a string.
	reportJSON struct{ json.RawMessage }
)

var constraints = map[reflect.Type]*jsonschema.Schema{
	reflect.TypeFor[nonEmpty]():       {Type: "string", MinLength: new(1)},
	reflect.TypeFor[positive]():       {Type: "integer", Minimum: new(1.0)},
	reflect.TypeFor[patternList]():    {Type: "array", MaxItems: new(256), Items: &jsonschema.Schema{Type: "string", MaxLength: new(1024)}},
	reflect.TypeFor[globList]():       {Type: "array", MaxItems: new(100), Items: &jsonschema.Schema{Type: "string", MaxLength: new(256)}},
	reflect.TypeFor[guard.Profile]():  oneOf(guard.Strict, guard.Standard, guard.Permissive),
	reflect.TypeFor[guard.Tier]():     oneOf(guard.TierLow, guard.TierMedium, guard.TierHigh, guard.TierCritical),
	reflect.TypeFor[audit.Severity](): oneOf(audit.Low, audit.Medium, audit.High, audit.Critical),
	reflect.TypeFor[report.Format]():  oneOf(report.Markdown, report.SARIF, report.JSON, report.Text),
	// A template's argv, and a parameter's default.
	reflect.TypeFor[[]any](): {Type: "array", Items: &jsonschema.Schema{AnyOf: []*jsonschema.Schema{
		{Type: "string"}, {Type: "array", Items: &jsonschema.Schema{Type: "string"}},
	}}},
	reflect.TypeFor[any](): {AnyOf: append(scalars(), &jsonschema.Schema{Type: "array", Items: &jsonschema.Schema{AnyOf: scalars()}})},
	reflect.TypeFor[reportJSON](): {AnyOf: []*jsonschema.Schema{
		{Type: "object"}, {Type: "array", Items: &jsonschema.Schema{Type: "object"}}, {Type: "string"},
	}},
}

func scalars() []*jsonschema.Schema {
	return []*jsonschema.Schema{{Type: "string"}, {Type: "integer"}, {Type: "boolean"}}
}

func oneOf[T ~string](values ...T) *jsonschema.Schema {
	schema := &jsonschema.Schema{Type: "string"}
	for _, value := range values {
		schema.Enum = append(schema.Enum, string(value))
	}
	return schema
}

func schemaFor[T any]() *jsonschema.Schema {
	schema, err := jsonschema.For[T](&jsonschema.ForOptions{TypeSchemas: constraints})
	if err != nil {
		panic(err)
	}
	singleTypes(schema)
	return schema
}

// singleTypes rewrites the type lists that Go's slices and pointers get, such as ["null","array"], which some clients
// refuse. No list of ours is ever null, and a missing object is left out.
func singleTypes(schema *jsonschema.Schema) {
	if schema == nil {
		return
	}
	if types := slices.DeleteFunc(schema.Types, func(name string) bool { return name == "null" }); len(types) == 1 {
		if schema.Types = nil; types[0] == "string" {
			schema.AnyOf = []*jsonschema.Schema{{Type: "string"}, {Type: "null"}}
		} else {
			schema.Type = types[0]
		}
	}
	singleTypes(schema.Items)
	singleTypes(schema.AdditionalProperties)
	for _, property := range schema.Properties {
		singleTypes(property)
	}
}
