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
		After:    `spawn("git", ["log", order === "oldest" ? "--reverse" : "--date-order"]);`,
	}, {
		Language: "Python",
		Before:   `subprocess.run(["git", "log", order])`,
		After:    `subprocess.run(["git", "log", "--reverse" if order == "oldest" else "--date-order"])`,
	}, {
		Language: "Go",
		Before:   `exec.Command("git", "log", order).Run()`,
		After: `flag := "--date-order"
if order == "oldest" {
	flag = "--reverse"
}
exec.Command("git", "log", flag).Run()`,
	}},
}
