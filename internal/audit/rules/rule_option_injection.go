package rules

var optionInjection = Rule{
	ID:       OptionInjection,
	Severity: "HIGH",
	Flow:     true,
	CWE:      88,
	Title:    "Input can become a dangerous option",
	Explanation: "Input can begin an argument with `-`, and this program has options that run code or write files, " +
		"such as git's `--upload-pack` and `--output`, or tar's `--to-command`. Neither quoting nor " +
		"avoiding the shell prevents it. End the options before the input with `--`, or with " +
		"`--end-of-options` before a git revision, or refuse a leading dash.",
	message: "`%s` has an argument that input may make an option",
	advice:  stopOptions,
	Examples: []Example{{
		Language: "JavaScript",
		Before: `server.tool("log", { ref: z.string() }, async ({ ref }) => {
  execFileSync("git", ["log", ref]);
});`,
		After: `server.tool("log", { ref: z.string() }, async ({ ref }) => {
  execFileSync("git", ["log", "--end-of-options", ref]);
});`,
	}, {
		Language: "Python",
		Before: `@mcp.tool()
def log(ref: str):
    subprocess.run(["git", "log", ref])`,
		After: `@mcp.tool()
def log(ref: str):
    subprocess.run(["git", "log", "--end-of-options", ref])`,
	}, {
		Language: "Go",
		Before: `mcp.AddTool(server, &mcp.Tool{Name: "log"}, func(ctx context.Context, _ *mcp.CallToolRequest, in Input) (*mcp.CallToolResult, any, error) {
	return nil, nil, exec.CommandContext(ctx, "git", "log", in.Ref).Run()
})`,
		After: `mcp.AddTool(server, &mcp.Tool{Name: "log"}, func(ctx context.Context, _ *mcp.CallToolRequest, in Input) (*mcp.CallToolResult, any, error) {
	return nil, nil, exec.CommandContext(ctx, "git", "log", "--end-of-options", in.Ref).Run()
})`,
	}},
}
