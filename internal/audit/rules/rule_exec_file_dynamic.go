package rules

var execFileDynamic = Rule{
	ID:       ExecFileDynamic,
	Severity: "HIGH",
	CWE:      78,
	Title:    "execFile of a program that is not a constant",
	Explanation: "`execFile` starts no shell, but here the program itself is computed at run time, and whoever " +
		"chooses it can choose `sh`. Take it from a fixed set.",
	message: "`%s` starts a dynamic program",
	advice:  fixTheProgram,
	Examples: []Example{{
		Language: "JavaScript",
		Before:   `execFile(manager, ["outdated"]);`,
	}},
}
