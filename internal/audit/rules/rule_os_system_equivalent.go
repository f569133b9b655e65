package rules

var osSystemEquivalent = Rule{
	ID:       OSSystemEquivalent,
	Severity: "HIGH",
	CWE:      78,
	Title:    "Process started outside child_process, or a dynamic shell string",
	Explanation: "In JavaScript this marks `Deno.run`, `Deno.Command`, `Bun.spawn` and `Bun.spawnSync`, which " +
		"start processes past any check that is built around `child_process`. In Python and Go it marks a " +
		"computed string that is given to a shell, as by `os.system` or `sh -c`. Start a fixed program " +
		"with a list of arguments.",
	message: "`%s` starts a command with nothing to check it",
	advice:  avoidTheShell,
	Examples: []Example{{
		Language: "JavaScript",
		Before:   "Bun.spawn([\"sh\", \"-c\", `du -sh ${folder}`]);",
		After:    `execFile("du", ["-sh", "--", folder]);`,
	}, {
		Language: "Python",
		Before:   `os.system("du -sh " + folder)`,
		After:    `subprocess.run(["du", "-sh", "--", folder])`,
	}, {
		Language: "Go",
		Before:   `exec.Command("sh", "-c", "du -sh "+folder).Run()`,
		After:    `exec.Command("du", "-sh", "--", folder).Run()`,
	}},
}
