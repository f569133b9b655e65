package golang

import "github.com/mcp-shellguard/shellguard/internal/audit/model"

var starters = []string{"Run", "Start", "Output", "CombinedOutput", "Wait"}

var sinks = map[string]model.Model{
	// Command takes no context, so nothing can give it a timeout.
	"os/exec.Command":        model.SinkModel(model.Sink{Name: "exec.Command", Family: model.Process, Form: model.Variadic, Starters: starters, Timeout: "context"}),
	"os/exec.CommandContext": model.SinkModel(model.Sink{Name: "exec.CommandContext", Family: model.Process, Form: model.Variadic, Starters: starters, First: 1}),
	"os/exec.Cmd": model.SinkModel(model.Sink{
		Name: "exec.Cmd", Family: model.Process, Form: model.Options, Starters: starters, RepeatsProgram: true,
		CommandKeys: []string{"Path"}, ArgsKeys: []string{"Args"},
	}),
	"os.StartProcess":         model.SinkModel(model.Sink{Name: "os.StartProcess", Family: model.Process, RepeatsProgram: true}),
	"syscall.{Exec,ForkExec}": model.SinkModel(model.Sink{Name: "syscall.Exec", Family: model.Process, RepeatsProgram: true}),

	"mcp.CommandTransport":    model.SinkModel(model.Sink{Name: "CommandTransport", Form: model.Options, Launch: true, CommandKeys: []string{"Command.Args"}}),
	"mcp.NewCommandTransport": model.SinkModel(model.Sink{Name: "NewCommandTransport", Form: model.Options, Launch: true, CommandKeys: []string{"Args"}}),
	"mcp.{NewStdioMCPClient,NewStdioMCPClientWithOptions,NewStdio,NewStdioWithOptions}": model.SinkModel(model.Sink{
		Name: "NewStdioMCPClient", Form: model.VariadicAfterEnv, Launch: true,
	}),
}
