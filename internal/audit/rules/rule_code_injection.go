package rules

var codeInjection = Rule{
	ID:       CodeInjection,
	Severity: "CRITICAL",
	Flow:     true,
	CWE:      94,
	Title:    "Input is run as code",
	Explanation: "Input becomes part of a program's text: in `eval`, `vm` or Python's `exec`, or in the script of " +
		"`python -c`, `node -e` or `osascript -e`. Node's `vm` is no sandbox. Keep the code constant, and " +
		"hand it the input as data.",
	message: "`%s` runs code that may hold input",
	outcome: "is run as code",
	advice:  fixTheCode,
	Examples: []Example{{
		Language: "JavaScript",
		Before: "server.tool(\"count\", { text: z.string() }, async ({ text }) => {\n" +
			"  execFileSync(\"python3\", [\"-c\", `print(len(\"${text}\"))`]);\n" +
			"});",
	}, {
		Language: "Python",
		Before: `@mcp.tool()
def parse(text: str):
    return eval(text)`,
	}, {
		Language: "Go",
		Before: `mcp.AddTool(server, &mcp.Tool{Name: "count"}, func(ctx context.Context, _ *mcp.CallToolRequest, in Input) (*mcp.CallToolResult, any, error) {
	return nil, nil, exec.CommandContext(ctx, "python3", "-c", "print(len('"+in.Text+"'))").Run()
})`,
	}},
}
