package golang

import "github.com/mcp-shellguard/shellguard/internal/audit/ir"

var starters = []string{"Run", "Start", "Output", "CombinedOutput", "Wait"}

var sinks = map[string]ir.Model{
	// Command takes no context, so nothing can give it a timeout.
	"os/exec.Command":        ir.SinkModel(ir.Sink{Name: "exec.Command", Family: ir.Process, Form: ir.Variadic, Starters: starters, Timeout: "context"}),
	"os/exec.CommandContext": ir.SinkModel(ir.Sink{Name: "exec.CommandContext", Family: ir.Process, Form: ir.Variadic, Starters: starters, First: 1}),
	"os/exec.Cmd": ir.SinkModel(ir.Sink{
		Name: "exec.Cmd", Family: ir.Process, Form: ir.Options, Starters: starters, RepeatsProgram: true,
		CommandKeys: []string{"Path"}, ArgsKeys: []string{"Args"},
	}),
	"os.StartProcess":         ir.SinkModel(ir.Sink{Name: "os.StartProcess", Family: ir.Process, RepeatsProgram: true}),
	"syscall.{Exec,ForkExec}": ir.SinkModel(ir.Sink{Name: "syscall.Exec", Family: ir.Process, RepeatsProgram: true}),

	"mcp.CommandTransport":    ir.SinkModel(ir.Sink{Name: "CommandTransport", Form: ir.Options, Launch: true, CommandKeys: []string{"Command.Args"}}),
	"mcp.NewCommandTransport": ir.SinkModel(ir.Sink{Name: "NewCommandTransport", Form: ir.Options, Launch: true, CommandKeys: []string{"Args"}}),
	"mcp.{NewStdioMCPClient,NewStdioMCPClientWithOptions,NewStdio,NewStdioWithOptions}": ir.SinkModel(ir.Sink{
		Name: "NewStdioMCPClient", Form: ir.VariadicAfterEnv, Launch: true,
	}),
}
