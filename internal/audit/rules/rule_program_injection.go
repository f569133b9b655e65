package rules

var programInjection = Rule{
	ID:       ProgramInjection,
	Severity: "CRITICAL",
	Flow:     true,
	CWE:      78,
	Title:    "Input chooses the program",
	Explanation: "Input decides which program starts, so it can name a shell, an interpreter or a file that it " +
		"wrote earlier. Accept only the names in a fixed set: an enum in the schema, or a table in the code.",
	message: "`%s` starts a program that input may choose",
	outcome: "chooses the program to run",
	advice:  fixTheProgram,
	Examples: []Example{{
		Language: "JavaScript",
		Before: `server.tool("lint", { linter: z.string() }, async ({ linter }) => {
  execFileSync(linter, ["."]);
});`,
	}, {
		Language: "Python",
		Before: `@mcp.tool()
def lint(linter: str):
    subprocess.run([linter, "."])`,
	}, {
		Language: "Go",
		Before: `mcp.AddTool(server, &mcp.Tool{Name: "lint"}, func(ctx context.Context, _ *mcp.CallToolRequest, in Input) (*mcp.CallToolResult, any, error) {
	return nil, nil, exec.CommandContext(ctx, in.Linter, "./...").Run()
})`,
	}},
}
