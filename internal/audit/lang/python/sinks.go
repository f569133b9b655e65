package python

import "github.com/mcp-shellguard/shellguard/internal/audit/ir"

func run(name, timeout string) ir.Model {
	return ir.SinkModel(ir.Sink{Name: name, Family: ir.Process, Form: ir.Argv, CommandKeys: []string{"args", "command"}, Timeout: timeout})
}

func shell(name string) ir.Model {
	return ir.SinkModel(ir.Sink{Name: name, Family: ir.ShellString, Shell: true, CommandKeys: []string{"cmd", "command"}})
}

// replaceProcess is the os.exec and os.spawn family; first skips the latter's mode.
func replaceProcess(name string, form ir.Form, first int) ir.Model {
	return ir.SinkModel(ir.Sink{Name: name, Family: ir.Process, Form: form, First: first, RepeatsProgram: true})
}

func stdio(name string, form ir.Form) ir.Model {
	return ir.SinkModel(ir.Sink{Name: name, Form: form, Launch: true, CommandKeys: []string{"command"}, ArgsKeys: []string{"args"}})
}

// stdioThrough is a client that hands its first argument, which has the given name, to a runner.
func stdioThrough(name, runner, key string) ir.Model {
	model := stdio(name, ir.ProgramAndList)
	model.Sink.Program, model.Sink.CommandKeys = runner, []string{key}
	return model
}

var sinks = map[string]ir.Model{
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
	"asyncio.create_subprocess_exec":              ir.SinkModel(ir.Sink{Name: "create_subprocess_exec", Family: ir.Process, Form: ir.Variadic}),
	"asyncio.get_running_loop().subprocess_shell": ir.SinkModel(ir.Sink{Name: "subprocess_shell", Family: ir.ShellString, Shell: true, First: 1}),
	"asyncio.get_running_loop().subprocess_exec":  ir.SinkModel(ir.Sink{Name: "subprocess_exec", Family: ir.Process, Form: ir.Variadic, First: 1}),
	"pexpect.{spawn,run}":                         ir.SinkModel(ir.Sink{Name: "pexpect.spawn", Family: ir.Process, Form: ir.SplitLine}),

	"os.{execv,execve,execvp,execvpe,posix_spawn,posix_spawnp}": replaceProcess("os.execv", ir.ProgramAndList, 0),
	"os.{execl,execle,execlp,execlpe}":                          replaceProcess("os.execl", ir.Variadic, 0),
	"os.{spawnv,spawnve,spawnvp,spawnvpe}":                      replaceProcess("os.spawnv", ir.ProgramAndList, 1),
	"os.{spawnl,spawnle,spawnlp,spawnlpe}":                      replaceProcess("os.spawnl", ir.Variadic, 1),

	// GitPython makes any method a subcommand, and passes its positional arguments as they are.
	"git.Git().*": ir.SinkModel(ir.Sink{Name: "git", Form: ir.Variadic, Program: "git", Subcommand: true}),

	"eval": ir.SinkModel(ir.Sink{Name: "eval", Family: ir.Eval, Form: ir.Source, Program: "python -c"}),
	"exec": ir.SinkModel(ir.Sink{Name: "exec", Family: ir.Eval, Form: ir.Source, Program: "python -c"}),

	"mcp.StdioServerParameters{,.model_validate}":        stdio("StdioServerParameters", ir.Options),
	"fastmcp.StdioTransport":                             stdio("StdioTransport", ir.ProgramAndList),
	"agents.MCPServerStdio":                              stdio("MCPServerStdio", ir.Options),
	"pydantic_ai.mcp.MCPServerStdio":                     stdio("MCPServerStdio", ir.ProgramAndList),
	"fastmcp.{Client,MCPConfigTransport}":                stdio("Client", ir.Servers),
	"fastmcp.NpxStdioTransport":                          stdioThrough("NpxStdioTransport", "npx", "package"),
	"fastmcp.UvxStdioTransport":                          stdioThrough("UvxStdioTransport", "uvx", "tool_name"),
	"fastmcp.PythonStdioTransport":                       stdioThrough("PythonStdioTransport", "python", "script_path"),
	"fastmcp.NodeStdioTransport":                         stdioThrough("NodeStdioTransport", "node", "script_path"),
	"autogen_ext.tools.mcp.StdioServerParams":            stdio("StdioServerParams", ir.Options),
	"langchain_mcp_adapters.client.MultiServerMCPClient": stdio("MultiServerMCPClient", ir.Servers),
}
