package rules

import (
	"fmt"
	"slices"

	"github.com/mcp-shellguard/shellguard/internal/audit/flow"
)

// shapeMessages take the name of the call.
var shapeMessages = map[string]string{
	ExecTemplateLiteralWithInput:        "`%s` gives a shell a template with a dynamic part",
	ExecDynamicString:                   "`%s` gives a shell a dynamic command",
	ExecSyncDynamicString:               "`%s` gives a shell a dynamic command",
	EvalNearChildProcess:                "`%s` runs a string as code",
	FunctionConstructorNearChildProcess: "`%s` makes code from a string",
	SpawnDynamicFileArgs:                "`%s` starts a dynamic program",
	ExecFileDynamic:                     "`%s` starts a dynamic program",
	ShellTrueOption:                     "the `shell` option sends the arguments of `%s` through a shell",
	OSSystemEquivalent:                  "`%s` starts a command with nothing to check it",
	SpawnLiteralDynamicArgs:             "`%s` gives a fixed program dynamic arguments",
	UnboundedBuffer:                     "`%s` has no `maxBuffer`",
	MissingTimeout:                      "`%s` has no timeout",
}

var outcomes = map[string]string{
	ShellInjection:       "reaches a shell",
	ProgramInjection:     "chooses the program to run",
	CodeInjection:        "is run as code",
	StdioLaunchInjection: "chooses what an MCP stdio client starts",
	EnvInjection:         "sets an environment variable that can load code",
}

// flowMessage describes a finding by its worst flow.
func flowMessage(worst Flow, all []Flow) string {
	origin := fmt.Sprintf("`%s` of %s `%s`", worst.Param, worst.noun, worst.Tool)
	if worst.Tool == flow.AnyTool {
		origin = fmt.Sprintf("`%s` of a %s", worst.Param, worst.noun)
	}
	outcome := outcomes[worst.rule]
	if outcome == "" {
		outcome = "can become an option" + suffix(" of ", code(worst.injection.Program)) + suffix(", such as ", code(worst.injection.Abuse))
	}
	others := len(slices.CompactFunc(slices.Clone(all), func(a, b Flow) bool { return a.Tool == b.Tool && a.Param == b.Param })) - 1
	switch others {
	case 0:
		return origin + " " + outcome
	case 1:
		return origin + " " + outcome + " (and 1 more input)"
	}
	return fmt.Sprintf("%s %s (and %d more inputs)", origin, outcome, others)
}

func code(text string) string {
	if text == "" {
		return ""
	}
	return "`" + text + "`"
}
