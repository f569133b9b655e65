package rules

var shellTrueOption = Rule{
	ID:       ShellTrueOption,
	Severity: "HIGH",
	CWE:      78,
	Title:    "Shell option turned on",
	Explanation: "With the `shell` option, the command is a line for a shell to parse. Node joins the argument " +
		"list with spaces and quotes nothing, so the list only looks safe. Drop the option, and do pipes " +
		"and globs in code.",
	message: "the `shell` option sends the arguments of `%s` through a shell",
	advice:  avoidTheShell,
	Examples: []Example{{
		Language: "JavaScript",
		Before: `server.tool("lines", { file: z.string() }, async ({ file }) => {
  spawn("wc", ["-l", file], { shell: true }).on("error", console.error);
});`,
		After: `server.tool("lines", { file: z.string() }, async ({ file }) => {
  spawn("wc", ["-l", "--", file]).on("error", console.error);
});`,
	}, {
		Language: "Python",
		Before: `@mcp.tool()
def lines(file: str):
    subprocess.run(f"wc -l {file}", shell=True)`,
		After: `@mcp.tool()
def lines(file: str):
    subprocess.run(["wc", "-l", "--", file])`,
	}},
}
