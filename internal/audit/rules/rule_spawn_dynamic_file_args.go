package rules

var spawnDynamicFileArgs = Rule{
	ID:       SpawnDynamicFileArgs,
	Severity: "HIGH",
	CWE:      78,
	Title:    "Program that is not a constant",
	Explanation: "The program to start is computed at run time. No shell is needed to abuse that: whoever chooses " +
		"the program can choose `sh`. Take it from a fixed set.",
	message: "`%s` starts a dynamic program",
	advice:  fixTheProgram,
	Examples: []Example{{
		Language: "JavaScript",
		Before:   `spawn(formatter, ["--version"]);`,
	}, {
		Language: "Python",
		Before:   `subprocess.run([formatter, "--version"])`,
	}, {
		Language: "Go",
		Before:   `exec.Command(formatter, "-l", ".").Run()`,
	}},
}
