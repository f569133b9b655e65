// Package sink turns the values of a command line into the flat invocations that package command judges.
package sink

import (
	"github.com/mcp-shellguard/shellguard/internal/audit/command"
	"github.com/mcp-shellguard/shellguard/internal/audit/ir"
	"github.com/mcp-shellguard/shellguard/internal/audit/model"
	"github.com/mcp-shellguard/shellguard/internal/audit/trace"
)

// Call is one run of a sink.
type Call struct {
	Site ir.Site
	Node *ir.Call
	Sink *model.Sink
	// Unreached is set where no path that was followed leads here, so that less is known.
	Unreached bool
	// Again is set where this adds what was done with a process to the call that made it; HasInput where an argument holds any.
	Again, HasInput bool

	DynamicCommand, DynamicArgs bool
	// Literal is set where the call spells out its whole command, so that no caller can change it.
	Literal bool
	// ShellOption is set where the options may ask for a shell.
	ShellOption bool
	// NoTimeout and NoMaxBuffer are set where the options are known to lack those.
	NoTimeout, NoMaxBuffer bool

	// Invocations cover the ways that the call may go. A hole in them is a dynamic part.
	Invocations []command.Invocation
	// Approximate is set where a literal in them only stands for some number or constant.
	Approximate bool
	// Inputs has an entry for each hole that is input.
	Inputs map[*command.Hole]trace.Input
}
