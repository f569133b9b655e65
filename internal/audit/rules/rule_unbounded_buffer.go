package rules

var unboundedBuffer = Rule{
	ID:       UnboundedBuffer,
	Severity: "LOW",
	CWE:      770,
	Title:    "No maxBuffer",
	Explanation: "`exec` and `execFile` collect a command's output in memory. Without `maxBuffer` the limit is " +
		"Node's default of 1 MiB, past which the command is killed and its output cut short. Set the " +
		"limit that this command needs.",
	message: "`%s` has no `maxBuffer`",
	advice:  always("Set `maxBuffer` to the most output that this command should give."),
	Examples: []Example{{
		Language: "JavaScript",
		Before:   `execFile("git", ["status"]);`,
	}},
}
