package rules

var spawnLiteralDynamicArgs = Rule{
	ID:       SpawnLiteralDynamicArgs,
	Severity: "MEDIUM",
	CWE:      88,
	Title:    "Fixed program with computed arguments",
	Explanation: "There is no shell and the program is fixed, but it reads an argument that begins with `-` as an " +
		"option. Put `--` before such values, or take them from a fixed set. This rule looks at the call " +
		"alone: `option_injection` and `unchecked_argument` say whether input really gets there.",
	message: "`%s` gives a fixed program dynamic arguments",
	advice: func(s situation) string {
		return "Make sure that no dynamic argument can be read as an option" + s.orGuard() + "."
	},
	Examples: []Example{{
		Language: "JavaScript",
		Before:   `spawn("git", ["log", order]);`,
	}, {
		Language: "Python",
		Before:   `subprocess.run(["git", "log", order])`,
	}, {
		Language: "Go",
		Before:   `exec.Command("git", "log", order).Run()`,
	}},
}
