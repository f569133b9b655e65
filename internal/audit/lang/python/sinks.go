package python

import "github.com/mcp-shellguard/shellguard/internal/audit/model"

func run(name, timeout string) model.Model {
	return model.SinkModel(model.Sink{Name: name, Family: model.Process, Form: model.Argv, CommandKeys: []string{"args", "command"}, Timeout: timeout})
}

func shell(name string) model.Model {
	return model.SinkModel(model.Sink{Name: name, Family: model.ShellString, Shell: true, CommandKeys: []string{"cmd", "command"}})
}

// replaceProcess is the os.exec and os.spawn family; first skips the latter's mode.
func replaceProcess(name string, form model.Form, first int) model.Model {
	return model.SinkModel(model.Sink{Name: name, Family: model.Process, Form: form, First: first, RepeatsProgram: true})
}

func stdio(name string, form model.Form) model.Model {
	return model.SinkModel(model.Sink{Name: name, Form: form, Launch: true, CommandKeys: []string{"command"}, ArgsKeys: []string{"args"}})
}

// stdioThrough is a client that hands its first argument, which has the given name, to a runner.
func stdioThrough(name, runner, key string) model.Model {
	row := stdio(name, model.ProgramAndList)
	row.Sink.Program, row.Sink.CommandKeys = runner, []string{key}
	return row
}

var sinks = map[string]model.Model{
	"subprocess.run":                   run("subprocess.run", "timeout"),
	"subprocess.call":                  run("subprocess.call", "timeout"),
	"subprocess.check_call":            run("subprocess.check_call", "timeout"),
	"subprocess.check_output":          run("subprocess.check_output", "timeout"),
	"subprocess.Popen":                 run("subprocess.Popen", ""),
	"pty.spawn":                        run("pty.spawn", ""),
	"anyio.{run_process,open_process}": run("anyio.run_process", ""),
	"git.Git().execute":                run("git.execute", ""),

	"os.system":                                   shell("os.system"),
	"os.popen":                                    shell("os.popen"),
	"subprocess.{getoutput,getstatusoutput}":      shell("subprocess.getoutput"),
	"asyncio.create_subprocess_shell":             shell("create_subprocess_shell"),
	"asyncio.create_subprocess_exec":              model.SinkModel(model.Sink{Name: "create_subprocess_exec", Family: model.Process, Form: model.Variadic}),
	"asyncio.get_running_loop().subprocess_shell": model.SinkModel(model.Sink{Name: "subprocess_shell", Family: model.ShellString, Shell: true, First: 1}),
	"asyncio.get_running_loop().subprocess_exec":  model.SinkModel(model.Sink{Name: "subprocess_exec", Family: model.Process, Form: model.Variadic, First: 1}),
	"pexpect.{spawn,run}":                         model.SinkModel(model.Sink{Name: "pexpect.spawn", Family: model.Process, Form: model.SplitLine}),

	"os.{execv,execve,execvp,execvpe,posix_spawn,posix_spawnp}": replaceProcess("os.execv", model.ProgramAndList, 0),
	"os.{execl,execle,execlp,execlpe}":                          replaceProcess("os.execl", model.Variadic, 0),
	"os.{spawnv,spawnve,spawnvp,spawnvpe}":                      replaceProcess("os.spawnv", model.ProgramAndList, 1),
	"os.{spawnl,spawnle,spawnlp,spawnlpe}":                      replaceProcess("os.spawnl", model.Variadic, 1),

	// GitPython makes any method a subcommand, and passes its positional arguments as they are.
	"git.Git().*": model.SinkModel(model.Sink{Name: "git", Form: model.Variadic, Program: "git", Subcommand: true}),

	"eval": model.SinkModel(model.Sink{Name: "eval", Family: model.Eval, Form: model.Source, Program: "python -c"}),
	"exec": model.SinkModel(model.Sink{Name: "exec", Family: model.Eval, Form: model.Source, Program: "python -c"}),

	"mcp.StdioServerParameters{,.model_validate}":        stdio("StdioServerParameters", model.Options),
	"fastmcp.StdioTransport":                             stdio("StdioTransport", model.ProgramAndList),
	"agents.MCPServerStdio":                              stdio("MCPServerStdio", model.Options),
	"pydantic_ai.mcp.MCPServerStdio":                     stdio("MCPServerStdio", model.ProgramAndList),
	"fastmcp.{Client,MCPConfigTransport}":                stdio("Client", model.Servers),
	"fastmcp.NpxStdioTransport":                          stdioThrough("NpxStdioTransport", "npx", "package"),
	"fastmcp.UvxStdioTransport":                          stdioThrough("UvxStdioTransport", "uvx", "tool_name"),
	"fastmcp.PythonStdioTransport":                       stdioThrough("PythonStdioTransport", "python", "script_path"),
	"fastmcp.NodeStdioTransport":                         stdioThrough("NodeStdioTransport", "node", "script_path"),
	"autogen_ext.tools.mcp.StdioServerParams":            stdio("StdioServerParams", model.Options),
	"langchain_mcp_adapters.client.MultiServerMCPClient": stdio("MultiServerMCPClient", model.Servers),
}
