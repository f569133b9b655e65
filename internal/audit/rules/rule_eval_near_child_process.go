package rules

var evalNearChildProcess = Rule{
	ID:       EvalNearChildProcess,
	Severity: "CRITICAL",
	CWE:      95,
	Title:    "Text run as code",
	Explanation: "`eval`, and Python's `exec`, run text with all the rights of the server, which include starting " +
		"processes. Parse data with a parser for its format, and choose behaviour from a table of " +
		"functions.",
	message: "`%s` runs a string as code",
	advice:  fixTheCode,
	Examples: []Example{{
		Language: "JavaScript",
		Before:   `const filter = eval(text);`,
	}, {
		Language: "Python",
		Before:   `query = eval(text)`,
	}},
}
