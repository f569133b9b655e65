package rules

import (
	"slices"

	"github.com/mcp-shellguard/shellguard/internal/audit/command"
	"github.com/mcp-shellguard/shellguard/internal/audit/ir"
	"github.com/mcp-shellguard/shellguard/internal/audit/model"
	"github.com/mcp-shellguard/shellguard/internal/audit/sink"
)

// shapesOf gives the shape rules that one run of a sink breaks.
func shapesOf(run *sink.Call) (ids []string) {
	when := func(holds bool, id string) {
		if holds {
			ids = append(ids, id)
		}
	}
	switch run.Sink.Family {
	case model.Exec:
		when(run.DynamicCommand && hasTemplate(run.Node), ExecTemplateLiteralWithInput)
		when(run.DynamicCommand && !hasTemplate(run.Node), ExecDynamicString)
	case model.ExecSync:
		when(run.DynamicCommand, ExecSyncDynamicString)
	case model.ExecFile:
		when(run.DynamicCommand, ExecFileDynamic)
	case model.Spawn:
		when(run.DynamicCommand, SpawnDynamicFileArgs)
		when(!run.DynamicCommand && run.DynamicArgs, SpawnLiteralDynamicArgs)
	case model.Process:
		line := run.DynamicCommand && run.ShellOption || slices.ContainsFunc(run.Invocations, hasDynamicScript)
		when(line, OSSystemEquivalent)
		when(!line && run.DynamicCommand, SpawnDynamicFileArgs)
		when(!line && !run.DynamicCommand && run.DynamicArgs, SpawnLiteralDynamicArgs)
	case model.System:
		when(true, OSSystemEquivalent)
	case model.ShellString:
		when(run.DynamicCommand, OSSystemEquivalent)
	case model.Eval:
		when(true, EvalNearChildProcess)
	case model.FunctionConstructor:
		when(true, FunctionConstructorNearChildProcess)
	case model.FlowsOnly:
	}
	when(run.ShellOption, ShellTrueOption)
	when(run.NoMaxBuffer, UnboundedBuffer)
	when(run.NoTimeout, MissingTimeout)
	return ids
}

func hasTemplate(call *ir.Call) bool {
	if len(call.Args) == 0 {
		return false
	}
	text, ok := call.Args[0].(*ir.Concat)
	return ok && !text.Plus
}

func hasDynamicScript(invocation command.Invocation) bool {
	script, _ := command.ShellScript(invocation.Argv)
	return !invocation.Shell && slices.ContainsFunc(script, func(part command.Part) bool { return part.Hole != nil })
}
