// Package rules decides what is a finding, and says how to fix it.
package rules

import "slices"

// The ids of the shape rules, which look at a call alone.
const (
	ExecTemplateLiteralWithInput        = "exec_template_literal_with_input"
	ExecDynamicString                   = "exec_dynamic_string"
	ExecSyncDynamicString               = "exec_sync_dynamic_string"
	EvalNearChildProcess                = "eval_near_child_process"
	FunctionConstructorNearChildProcess = "function_constructor_near_child_process"
	SpawnDynamicFileArgs                = "spawn_dynamic_file_args"
	ExecFileDynamic                     = "exec_file_dynamic"
	ShellTrueOption                     = "shell_true_option"
	OSSystemEquivalent                  = "os_system_equivalent"
	SpawnLiteralDynamicArgs             = "spawn_literal_dynamic_args"
	UnboundedBuffer                     = "unbounded_buffer"
	MissingTimeout                      = "missing_timeout"
)

// The ids of the flow rules, which need a path from input to the call.
const (
	ShellInjection       = "shell_injection"
	ProgramInjection     = "program_injection"
	CodeInjection        = "code_injection"
	StdioLaunchInjection = "stdio_launch_injection"
	RemoteShellInjection = "remote_shell_injection"
	OptionInjection      = "option_injection"
	EnvInjection         = "env_injection"
	UncheckedArgument    = "unchecked_argument"
	PresumedOptionValue  = "presumed_option_value"
)

// Rule describes one kind of finding.
type Rule struct {
	ID string
	// Severity is LOW, MEDIUM, HIGH or CRITICAL.
	Severity string
	// Flow is false for a shape rule.
	Flow  bool
	CWE   int
	Title string
	// Explanation is one paragraph, with code in backticks.
	Explanation string
	// Examples has one entry for each language that the rule applies to.
	Examples []Example

	// message describes a call by its name, where there is no flow to describe.
	message string
	// outcome says what input does at the call. It is empty for the rules about options.
	outcome string
	advice  func(situation) string
}

// Example is code on which a rule fires, and what `scan --fix` makes of it. After is empty where it makes no edit.
type Example struct{ Language, Before, After string }

var catalog = []Rule{
	shellInjection,
	programInjection,
	codeInjection,
	stdioLaunchInjection,
	remoteShellInjection,
	optionInjection,
	envInjection,
	uncheckedArgument,
	presumedOptionValue,
	execTemplateLiteralWithInput,
	execDynamicString,
	execSyncDynamicString,
	evalNearChildProcess,
	functionConstructorNearChildProcess,
	spawnDynamicFileArgs,
	execFileDynamic,
	shellTrueOption,
	osSystemEquivalent,
	spawnLiteralDynamicArgs,
	unboundedBuffer,
	missingTimeout,
}

// All returns the flow rules and then the shape rules, each from the most severe down.
func All() []Rule { return slices.Clone(catalog) }

// ByID looks up a rule.
func ByID(id string) (Rule, bool) {
	i := slices.IndexFunc(catalog, func(rule Rule) bool { return rule.ID == id })
	if i < 0 {
		return Rule{}, false
	}
	return catalog[i], true
}
