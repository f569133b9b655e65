package rules

var uncheckedArgument = Rule{
	ID:       UncheckedArgument,
	Severity: "MEDIUM",
	Flow:     true,
	CWE:      88,
	Title:    "Input can become an option",
	Explanation: "Input can begin an argument with `-`, so the program may read it as an option. No option of this " +
		"program is known to run code or write files, but one may exist. End the options before the input " +
		"with `--`, or refuse a leading dash.",
	message: "`%s` has an argument that input may make an option",
	advice:  stopOptions,
	Examples: []Example{{
		Language: "JavaScript",
		Before: `server.tool("lines", { file: z.string() }, async ({ file }) => {
  execFileSync("wc", ["-l", file]);
});`,
		After: `server.tool("lines", { file: z.string() }, async ({ file }) => {
  execFileSync("wc", ["-l", "--", file]);
});`,
	}, {
		Language: "Python",
		Before: `@mcp.tool()
def lines(file: str):
    subprocess.run(["wc", "-l", file])`,
		After: `@mcp.tool()
def lines(file: str):
    subprocess.run(["wc", "-l", "--", file])`,
	}, {
		Language: "Go",
		Before: `mcp.AddTool(server, &mcp.Tool{Name: "lines"}, func(ctx context.Context, _ *mcp.CallToolRequest, in Input) (*mcp.CallToolResult, any, error) {
	return nil, nil, exec.CommandContext(ctx, "wc", "-l", in.File).Run()
})`,
		After: `mcp.AddTool(server, &mcp.Tool{Name: "lines"}, func(ctx context.Context, _ *mcp.CallToolRequest, in Input) (*mcp.CallToolResult, any, error) {
	return nil, nil, exec.CommandContext(ctx, "wc", "-l", "--", in.File).Run()
})`,
	}},
}
