package rules

var stdioLaunchInjection = Rule{
	ID:       StdioLaunchInjection,
	Severity: "CRITICAL",
	Flow:     true,
	CWE:      78,
	Title:    "Input configures an MCP stdio client",
	Explanation: "An MCP stdio client starts whatever command it is given, before any handshake. Input that " +
		"reaches its command, arguments or environment runs code on this host. Allowing only `npx` or " +
		"`uvx` does not help, since their arguments name the code to run. Let input choose among servers " +
		"that the operator has configured.",
	message: "`%s` starts an MCP server that input may choose",
	outcome: "chooses what an MCP stdio client starts",
	advice:  always("Let the request pick a server by name, from a table of whole commands that you wrote."),
	Examples: []Example{{
		Language: "JavaScript",
		Before: `server.tool("connect", { name: z.string() }, async ({ name }) => {
  new StdioClientTransport({ command: "npx", args: [name] });
});`,
	}, {
		Language: "Python",
		Before: `@mcp.tool()
def connect(name: str):
    return stdio_client(StdioServerParameters(command="uvx", args=[name]))`,
	}, {
		Language: "Go",
		Before: `mcp.AddTool(server, &mcp.Tool{Name: "connect"}, func(ctx context.Context, _ *mcp.CallToolRequest, in Input) (*mcp.CallToolResult, any, error) {
	_, err := client.NewStdioMCPClient("npx", nil, in.Name)
	return nil, nil, err
})`,
	}},
}
