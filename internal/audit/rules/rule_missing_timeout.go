package rules

var missingTimeout = Rule{
	ID:       MissingTimeout,
	Severity: "LOW",
	CWE:      400,
	Title:    "No timeout",
	Explanation: "A command that hangs, such as one that waits for a password, holds its tool call and its process " +
		"for good. Give it a deadline.",
	message: "`%s` has no timeout",
	advice:  func(s situation) string { return "Bound the run time, with " + s.timeout + "." },
	Examples: []Example{{
		Language: "JavaScript",
		Before:   `execFile("git", ["fetch"]);`,
	}, {
		Language: "Python",
		Before:   `subprocess.run(["git", "fetch"])`,
	}, {
		Language: "Go",
		Before:   `exec.Command("git", "fetch").Run()`,
	}},
}
