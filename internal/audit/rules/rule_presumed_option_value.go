package rules

var presumedOptionValue = Rule{
	ID:       PresumedOptionValue,
	Severity: "LOW",
	Flow:     true,
	CWE:      88,
	Title:    "Input follows an unknown option",
	Explanation: "Input that can begin with `-` follows an option that no table describes, and was taken for its value. " +
		"If the option takes none, the program may read the input as another option. Such a finding has no flow.",
	message: "`%s` has input after an option that may take no value",
	advice:  always("Join the value to its option with `=`, or refuse a value that begins with `-`."),
	Examples: []Example{{
		Language: "JavaScript",
		Before: `server.tool("render", { file: z.string() }, async ({ file }) => {
  execFileSync("render", ["--draft", file]);
});`,
	}, {
		Language: "Python",
		Before: `@mcp.tool()
def render(file: str):
    subprocess.run(["render", "--draft", file])`,
	}, {
		Language: "Go",
		Before: `mcp.AddTool(server, &mcp.Tool{Name: "render"}, func(ctx context.Context, _ *mcp.CallToolRequest, in Input) (*mcp.CallToolResult, any, error) {
	return nil, nil, exec.CommandContext(ctx, "render", "--draft", in.File).Run()
})`,
	}},
}
