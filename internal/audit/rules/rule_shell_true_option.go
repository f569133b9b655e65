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
		Before:   `spawn("ls", ["-l", folder], { shell: true });`,
		After:    `spawn("ls", ["-l", "--", folder]);`,
	}, {
		Language: "Python",
		Before:   `subprocess.run(f"ls -l {folder}", shell=True)`,
		After:    `subprocess.run(["ls", "-l", "--", folder])`,
	}},
}
