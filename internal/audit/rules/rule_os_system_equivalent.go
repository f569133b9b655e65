package rules

var osSystemEquivalent = Rule{
	ID:       OSSystemEquivalent,
	Severity: "HIGH",
	CWE:      78,
	Title:    "Process started outside child_process, or a dynamic shell string",
	Explanation: "In JavaScript this marks `Deno.run`, `Deno.Command`, `Bun.spawn` and `Bun.spawnSync`, which " +
		"start processes past any check that is built around `child_process`. In Python and Go it marks a " +
		"computed string that is given to a shell, as by `os.system` or `sh -c`. Start a fixed program " +
		"with a list of arguments.",
	message: "`%s` starts a command with nothing to check it",
	advice:  avoidTheShell,
	Examples: []Example{{
		Language: "JavaScript",
		Before:   "Bun.spawn([\"sh\", \"-c\", `wc -l ${file}`]);",
	}, {
		Language: "Python",
		Before: `@mcp.tool()
def lines(file: str):
    os.system("wc -l " + file)`,
		After: `@mcp.tool()
def lines(file: str):
    subprocess.call(["wc", "-l", "--", file])`,
	}, {
		Language: "Go",
		Before: `mcp.AddTool(server, &mcp.Tool{Name: "lines"}, func(ctx context.Context, _ *mcp.CallToolRequest, in Input) (*mcp.CallToolResult, any, error) {
	return nil, nil, exec.CommandContext(ctx, "sh", "-c", "wc -l "+in.File).Run()
})`,
		After: `mcp.AddTool(server, &mcp.Tool{Name: "lines"}, func(ctx context.Context, _ *mcp.CallToolRequest, in Input) (*mcp.CallToolResult, any, error) {
	return nil, nil, exec.CommandContext(ctx, "wc", "-l", "--", in.File).Run()
})`,
	}},
}
