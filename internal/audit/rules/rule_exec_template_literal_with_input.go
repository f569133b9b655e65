package rules

var execTemplateLiteralWithInput = Rule{
	ID:       ExecTemplateLiteralWithInput,
	Severity: "CRITICAL",
	CWE:      78,
	Title:    "Shell command built from a template",
	Explanation: "`exec` hands its whole string to a shell, so any `;` `|` or `$(...)` in an interpolated value " +
		"runs as a command. Double quotes around the value do not stop `$(...)`. Pass the program and its " +
		"arguments separately, and no shell is involved.",
	message: "`%s` gives a shell a template with a dynamic part",
	advice:  avoidTheShell,
	Examples: []Example{{
		Language: "JavaScript",
		Before: "server.tool(\"lines\", { file: z.string() }, async ({ file }) => {\n" +
			"  exec(`wc -l ${file}`);\n" +
			"});",
		After: `server.tool("lines", { file: z.string() }, async ({ file }) => {
  execFile("wc", ["-l", "--", file]);
});`,
	}},
}
