package rules

var execSyncDynamicString = Rule{
	ID:       ExecSyncDynamicString,
	Severity: "CRITICAL",
	CWE:      78,
	Title:    "Synchronous shell command that is not a constant",
	Explanation: "`execSync` hands its string to a shell, and this one is computed at run time. Whoever controls a " +
		"part of it can add commands. `execFileSync` takes the arguments as a list and starts no shell.",
	message: "`%s` gives a shell a dynamic command",
	advice:  avoidTheShell,
	Examples: []Example{{
		Language: "JavaScript",
		Before: "server.tool(\"lines\", { file: z.string() }, async ({ file }) => {\n" +
			"  execSync(`wc -l ${file}`);\n" +
			"});",
		After: `server.tool("lines", { file: z.string() }, async ({ file }) => {
  execFileSync("wc", ["-l", "--", file]);
});`,
	}},
}
