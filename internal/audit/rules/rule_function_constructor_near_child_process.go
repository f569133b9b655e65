package rules

var functionConstructorNearChildProcess = Rule{
	ID:       FunctionConstructorNearChildProcess,
	Severity: "CRITICAL",
	CWE:      95,
	Title:    "Function built from text",
	Explanation: "The `Function` constructor compiles text as `eval` does. The result cannot see local variables, " +
		"but it reaches `process`, and through that `child_process`. Write the functions in the source " +
		"and choose among them by name.",
	message: "`%s` makes code from a string",
	advice:  fixTheCode,
	Examples: []Example{{
		Language: "JavaScript",
		Before:   "const pick = new Function(\"row\", `return row.${field}`);",
	}},
}
