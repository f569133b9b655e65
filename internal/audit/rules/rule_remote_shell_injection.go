package rules

var remoteShellInjection = Rule{
	ID:       RemoteShellInjection,
	Severity: "HIGH",
	Flow:     true,
	CWE:      78,
	Title:    "Input reaches a shell elsewhere",
	Explanation: "Input becomes part of a line for a shell on another host, a device or a container, through `ssh`, " +
		"`adb shell`, `docker exec`, `kubectl exec` or a library. A list of arguments does not help with `ssh` or " +
		"`adb shell`, which join their words into one line for that shell. Quote each value for it, or send the " +
		"input on standard input.",
	message: "`%s` gives a shell elsewhere a line that may hold input",
	outcome: "reaches a shell on another host, a device or a container",
	advice:  always("Quote each value for the shell at the other end, or keep the line fixed and send the input on standard input."),
	Examples: []Example{{
		Language: "JavaScript",
		Before: `server.tool("lines", { file: z.string() }, async ({ file }) => {
  execFileSync("ssh", ["build-host", "wc", "-l", "--", file]);
});`,
	}, {
		Language: "Python",
		Before: `@mcp.tool()
def lines(file: str):
    subprocess.run(["ssh", "build-host", "wc", "-l", "--", file])`,
	}, {
		Language: "Go",
		Before: `mcp.AddTool(server, &mcp.Tool{Name: "lines"}, func(ctx context.Context, _ *mcp.CallToolRequest, in Input) (*mcp.CallToolResult, any, error) {
	return nil, nil, exec.CommandContext(ctx, "ssh", "build-host", "wc", "-l", "--", in.File).Run()
})`,
	}},
}
