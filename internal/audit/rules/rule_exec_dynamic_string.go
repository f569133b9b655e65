package rules

var execDynamicString = Rule{
	ID:       ExecDynamicString,
	Severity: "CRITICAL",
	CWE:      78,
	Title:    "Shell command that is not a constant",
	Explanation: "`exec` hands its string to a shell, and this one is computed at run time. Whoever controls a " +
		"part of it can add commands. Pass the program and its arguments separately, and no shell is " +
		"involved.",
	message: "`%s` gives a shell a dynamic command",
	advice:  avoidTheShell,
	Examples: []Example{{
		Language: "JavaScript",
		Before: `server.tool("lines", { file: z.string() }, async ({ file }) => {
  exec("wc -l " + file);
});`,
		After: `server.tool("lines", { file: z.string() }, async ({ file }) => {
  execFile("wc", ["-l", "--", file]);
});`,
	}},
}
