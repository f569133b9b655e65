package rules

var shellInjection = Rule{
	ID:       ShellInjection,
	Severity: "CRITICAL",
	Flow:     true,
	CWE:      78,
	Title:    "Input reaches a shell",
	Explanation: "Input becomes part of a line that a shell parses, directly or through `sh -c`, `cmd /c` or " +
		"`powershell -Command`. Whoever can steer the model can then run any command as the server's " +
		"user. Double quotes, `JSON.stringify` and lists of forbidden characters do not prevent it. Pass " +
		"the input as one argument of a fixed program.",
	message: "`%s` gives a shell a line that may hold input",
	outcome: "reaches a shell",
	advice:  avoidTheShell,
	Examples: []Example{{
		Language: "JavaScript",
		Before: "server.tool(\"size\", { folder: z.string() }, async ({ folder }) => {\n" +
			"  execSync(`du -sh \"${folder}\"`);\n" +
			"});",
		After: `server.tool("size", { folder: z.string() }, async ({ folder }) => {
  execFileSync("du", ["-sh", "--", folder]);
});`,
	}, {
		Language: "Python",
		Before: `@mcp.tool()
def size(folder: str):
    subprocess.run(f"du -sh '{folder}'", shell=True)`,
		After: `@mcp.tool()
def size(folder: str):
    subprocess.run(["du", "-sh", "--", folder])`,
	}, {
		Language: "Go",
		Before: `mcp.AddTool(server, &mcp.Tool{Name: "size"}, func(ctx context.Context, _ *mcp.CallToolRequest, in Input) (*mcp.CallToolResult, any, error) {
	return nil, nil, exec.CommandContext(ctx, "sh", "-c", "du -sh '"+in.Folder+"'").Run()
})`,
		After: `mcp.AddTool(server, &mcp.Tool{Name: "size"}, func(ctx context.Context, _ *mcp.CallToolRequest, in Input) (*mcp.CallToolResult, any, error) {
	return nil, nil, exec.CommandContext(ctx, "du", "-sh", "--", in.Folder).Run()
})`,
	}},
}
