package mcpserver

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcp-shellguard/shellguard/guard"
)

// templateOutputBytes keeps a reply, with its other fields, to 64 KB. Clients refuse one of more than about 25,000 tokens.
const templateOutputBytes = 62 << 10

// outputBytes gives how much of an entry's output a reply holds, or zero for all that fits.
func outputBytes(entry guard.Entry) int {
	if entry.IsTemplate() {
		return cmp.Or(entry.MaxBytes, templateOutputBytes)
	}
	return entry.MaxBytes
}

// addTemplate offers an entry as a tool of its own. The guard checks its arguments, since a schema validator's
// messages don't tell a model what to send instead.
func (s *server) addTemplate(to *mcp.Server, entry guard.Entry) {
	outward := s.Guard.Unconfined || reachesOut(entry)
	// What reaches another host or a daemon can change things there.
	readOnly := !outward && len(entry.Write)+len(entry.WriteInRoots) == 0
	tool := &mcp.Tool{
		Name: entry.ToolName, Description: cmp.Or(entry.Description, "Run `"+entry.Usage()+"`."),
		InputSchema: templateSchema(entry), OutputSchema: schemaFor[execOutput](),
		Annotations: &mcp.ToolAnnotations{ReadOnlyHint: readOnly, IdempotentHint: readOnly, DestructiveHint: new(!readOnly), OpenWorldHint: &outward},
	}
	to.AddTool(tool, func(ctx context.Context, request *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		call, err := templateCall(entry, request.Params.Arguments)
		if err != nil {
			return errorResult(s.log.record(decision{Tool: tool.Name}, err))
		}
		return toolResult(s.runForOutput(ctx, tool.Name, call, outputBytes(entry)))
	})
}

func reachesOut(entry guard.Entry) bool {
	return entry.Network || len(entry.Hosts)+len(entry.Sockets) > 0
}

func templateCall(entry guard.Entry, arguments json.RawMessage) (guard.Call, error) {
	call := guard.Call{ToolName: entry.ToolName}
	decoder := json.NewDecoder(bytes.NewReader(arguments))
	decoder.UseNumber()
	if len(arguments) > 0 && decoder.Decode(&call.Params) != nil {
		return call, newError(guard.CodeDenied, "invalid arguments: they must be a JSON object")
	}
	if !entry.Stdin {
		return call, nil
	}
	switch input := call.Params["stdin"].(type) {
	case nil:
	case string:
		call.Stdin = strings.NewReader(input)
	default:
		return call, newError(guard.CodeDenied, "invalid arguments: stdin must be a string")
	}
	delete(call.Params, "stdin")
	return call, nil
}

func templateSchema(entry guard.Entry) *jsonschema.Schema {
	schema := &jsonschema.Schema{
		Type: "object", Properties: map[string]*jsonschema.Schema{}, AdditionalProperties: &jsonschema.Schema{Not: &jsonschema.Schema{}},
	}
	for _, name := range slices.Sorted(maps.Keys(entry.Params)) {
		if schema.Properties[name] = paramSchema(entry.Params[name]); entry.Params[name].Required() {
			schema.Required = append(schema.Required, name)
		}
	}
	if entry.Stdin {
		schema.Properties["stdin"] = &jsonschema.Schema{Type: "string", Description: "The command's standard input"}
	}
	return schema
}

const portableEscape = `\\[dwsDWSnrt.*+?()\[\]{}|^$/\\]`

var (
	portableTokens = regexp.MustCompile(`^(?:[^\\\[\]{}]|\{\d+(?:,\d*)?\}|` + portableEscape + `|\[(?:[^\\\[\]]|\\-|` + portableEscape + `)+\])*$`)
	// A flag or a name after "(?", a range that starts or ends at a class, or a repeated anchor.
	re2Only = regexp.MustCompile(`\(\?[^:]|\[[^\]]*(?:\\[dwsDWS]-[^\]]|-\\[dwsDWS])|[$^][*+?{]`)
)

// portable reports whether JavaScript, whose dialect JSON Schema uses, reads a pattern as RE2 does. A client may refuse
// the whole tool over one that it can't compile.
func portable(pattern string) bool {
	return portableTokens.MatchString(pattern) && !re2Only.MatchString(pattern)
}

func paramSchema(param guard.Param) *jsonschema.Schema {
	schema, rule := &jsonschema.Schema{Type: "string"}, ""
	switch param.Type {
	case guard.Integer:
		if schema.Type = "integer"; param.Min != nil {
			schema.Minimum = new(float64(*param.Min))
		}
		if param.Max != nil {
			schema.Maximum = new(float64(*param.Max))
		}
	case guard.Boolean:
		schema.Type, rule = "boolean", "Passes "+param.Flag
	case guard.Enum:
		schema = oneOf(param.Values...)
	case guard.Word:
		schema.MinLength, rule = new(1), "One word, with no leading dash"
	case guard.Path:
		schema.MinLength, rule = new(1), "A path inside the project, relative or absolute"
	}
	if param.Pattern != "" {
		if rule = join(rule, "It must match `"+param.Pattern+"` as a whole"); portable(param.Pattern) {
			schema.Pattern = "^(?:" + param.Pattern + ")$"
		}
	}
	if param.List {
		if schema = (&jsonschema.Schema{Type: "array", Items: schema}); param.Required() {
			schema.MinItems = new(1)
		}
		schema.Items.Description, rule = rule, ""
	}
	if schema.Description = param.Description; param.Description == "" || param.Pattern != "" {
		schema.Description = join(param.Description, rule)
	}
	if param.Default != nil {
		schema.Default, _ = marshal(param.Default) // the guard has checked it
	}
	return schema
}

func join(first, second string) string {
	if first == "" || second == "" {
		return first + second
	}
	return fmt.Sprintf("%s. %s", strings.TrimSuffix(first, "."), second)
}
