package rules

var envInjection = Rule{
	ID:       EnvInjection,
	Severity: "HIGH",
	Flow:     true,
	CWE:      454,
	Title:    "Input controls the environment",
	Explanation: "Input names a variable of a new process, or sets one that loads code, such as `LD_PRELOAD`, " +
		"`NODE_OPTIONS` or `PATH`. That runs code even where the program and its arguments are fixed. Set " +
		"only variables with fixed, harmless names.",
	message: "`%s` has an environment that input may control",
	outcome: "sets an environment variable that can load code",
	advice:  always("Pass on only variables with fixed names that load no code."),
	Examples: []Example{{
		Language: "JavaScript",
		Before: `server.tool("now", { name: z.string(), value: z.string() }, async ({ name, value }) => {
  execFileSync("date", [], { env: { [name]: value } });
});`,
	}, {
		Language: "Python",
		Before: `@mcp.tool()
def now(name: str, value: str):
    subprocess.run(["date"], env={name: value})`,
	}, {
		Language: "Go",
		Before: `mcp.AddTool(server, &mcp.Tool{Name: "now"}, func(ctx context.Context, _ *mcp.CallToolRequest, in Input) (*mcp.CallToolResult, any, error) {
	cmd := exec.CommandContext(ctx, "date")
	cmd.Env = []string{in.Name + "=" + in.Value}
	return nil, nil, cmd.Run()
})`,
	}},
}
