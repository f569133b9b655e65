// Command guarded-server is an MCP server whose one tool runs git log through the guard. Start it in a repository:
//
//	go run ./examples/guarded-server
package main

import (
	"context"
	"fmt"
	"log"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcp-shellguard/shellguard/guard"
)

func main() {
	server, err := newServer()
	if err == nil {
		err = server.Run(context.Background(), &mcp.StdioTransport{})
	}
	if err != nil {
		log.Fatal(err)
	}
}

type logArgs struct {
	Ref string `json:"ref" jsonschema:"a branch, tag or commit, such as HEAD"`
}

func newServer() (*mcp.Server, error) {
	var registry guard.Registry
	err := registry.Register(guard.Entry{
		ToolName:   "git_log",
		Executable: "git",
		Argv:       []any{"log", "--oneline", "-n20", "--end-of-options", "{ref}", "--"},
		Params:     map[string]guard.Param{"ref": {Type: guard.Word}},
		Profile:    guard.Strict,
	})
	if err != nil {
		return nil, err
	}
	// By default git can read the working directory, and change nothing.
	g, err := guard.New(&registry, guard.Options{})
	if err != nil {
		return nil, err
	}

	server := mcp.NewServer(&mcp.Implementation{Name: "guarded-server", Version: "1"}, nil)
	tool := &mcp.Tool{Name: "git_log", Description: "List the last 20 commits of a ref."}
	mcp.AddTool(server, tool, func(ctx context.Context, _ *mcp.CallToolRequest, args logArgs) (*mcp.CallToolResult, any, error) {
		// Cancelling the request cancels ctx, which ends git.
		result, err := g.Exec(ctx, guard.Call{ToolName: "git_log", Params: map[string]any{"ref": args.Ref}})
		if err != nil {
			return nil, nil, err
		}
		if result.ExitCode != 0 {
			return nil, nil, fmt.Errorf("git failed: %s%s", result.Stderr, result.Hint)
		}
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: result.Stdout}}}, nil, nil
	})
	return server, nil
}
