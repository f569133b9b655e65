package golang

import "github.com/mcp-shellguard/shellguard/internal/audit/model"

var processes = model.Processes{
	Environment: environment.Path,
	// Any interpreter will do for a project's own sinks of code.
	Eval: "node -e", Env: []string{"Env", "Command.Env"}, Stdin: []string{"Stdin"}, Path: "Path", Args: "Args", Pipe: "StdinPipe",
}

var guard = model.Guard{Name: "ToolName", Executable: "Executable", Patterns: "ArgsPatterns", Template: "Argv", RunsInput: "RunsInput", Params: "Params"}

var starters = []string{"Run", "Start", "Output", "CombinedOutput", "Wait"}

var sinks = map[string]model.Model{
	// Command takes no context, so nothing can give it a timeout.
	"os/exec.Command":        model.Runs(model.Sink{Name: "exec.Command", Family: model.Process, Form: model.Variadic, Starters: starters, Timeout: "context"}),
	"os/exec.CommandContext": model.Runs(model.Sink{Name: "exec.CommandContext", Family: model.Process, Form: model.Variadic, Starters: starters, First: 1}),
	"os/exec.Cmd": model.Runs(model.Sink{
		Name: "exec.Cmd", Family: model.Process, Form: model.Options, Starters: starters, RepeatsProgram: true,
		CommandKeys: []string{"Path"}, ArgsKeys: []string{"Args"},
	}),
	"os.StartProcess":                      model.Runs(model.Sink{Name: "os.StartProcess", Family: model.Process, RepeatsProgram: true}),
	"syscall.{Exec,ForkExec,StartProcess}": model.Runs(model.Sink{Name: "syscall.Exec", Family: model.Process, RepeatsProgram: true}),

	"github.com/bitfield/script..Exec":                                           model.Runs(model.Sink{Name: "script.Exec", Form: model.QuotedLine}),
	"github.com/go-cmd/cmd.NewCmd github.com/magefile/mage/sh.{Run,RunV,Output}": model.Runs(model.Sink{Name: "Run", Form: model.Variadic}),

	"guard..{Exec,Spawn,Start}": model.Runs(model.Sink{
		Name: "guard.Exec", Form: model.Options, Guarded: true, First: 1, CommandKeys: []string{"Command"}, ArgsKeys: []string{"Args"},
	}),
	"guard.Entry": {Builtin: model.DeclareEntry, Subject: 1, Path: "guard.Entry()"},

	"mcp.CommandTransport":    model.Runs(model.Sink{Name: "CommandTransport", Form: model.Options, Launch: true, CommandKeys: []string{"Command.Args"}}),
	"mcp.NewCommandTransport": model.Runs(model.Sink{Name: "NewCommandTransport", Form: model.Options, Launch: true, CommandKeys: []string{"Args"}}),
	"mcp.{NewStdioMCPClient,NewStdioMCPClientWithOptions,NewStdio,NewStdioWithOptions}": model.Runs(model.Sink{
		Name: "NewStdioMCPClient", Form: model.VariadicAfterEnv, Launch: true,
	}),
}

func remoteCommand(name, key string) model.Model {
	return model.Runs(model.Sink{Name: name, Form: model.Options, Remote: true, CommandKeys: []string{key}})
}

var remoteSinks = map[string]model.Model{
	"golang.org/x/crypto/ssh..{Run,Start,Output,CombinedOutput} github.com/melbahja/goph..Run":                        model.Runs(model.Sink{Name: "ssh.Run", Shell: true, Remote: true, Count: 1}),
	"github.com/docker/docker/api/types.ExecConfig github.com/docker/docker/api/types/container.{ExecOptions,Config}": remoteCommand("docker.Exec", "Cmd"),
	"github.com/moby/moby/client.ExecCreateOptions":                                                                   remoteCommand("docker.Exec", "Cmd"),
	"k8s.io/api/core.PodExecOptions":                                                                                  remoteCommand("PodExecOptions", "Command"),
}

var codeSinks = map[string]model.Model{
	"github.com/traefik/yaegi/interp..Eval": model.Runs(model.Sink{Name: "Eval", Form: model.Source}),
	"github.com/yuin/gopher-lua..DoString":  model.Runs(model.Sink{Name: "DoString", Form: model.Source, Program: "lua -e"}),
}
