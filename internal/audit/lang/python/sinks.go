package python

import "github.com/mcp-shellguard/shellguard/internal/audit/model"

var processes = model.Processes{
	Import: model.Sink{Name: "import_module", Form: model.Variadic, Program: "python --"}, Environment: "os.environ",
	Eval: "python -c", Shell: "shell", Executable: "executable",
	Env: []string{"env"}, Stdin: []string{"input"}, Within: []string{"params"}, Servers: []string{"mcpServers", "connections"},
	Writers: []string{"write", "writelines", "communicate", "send", "sendall", "sendline"}, Stream: "stdin",
}

func run(name, timeout string) model.Model {
	return model.Runs(model.Sink{Name: name, Family: model.Process, Form: model.Argv, CommandKeys: []string{"args", "command"}, Timeout: timeout})
}

func shell(name string) model.Model {
	return model.Runs(model.Sink{Name: name, Family: model.ShellString, Shell: true, CommandKeys: []string{"cmd", "command"}})
}

// replaceProcess is the os.exec and os.spawn family; first skips the latter's mode.
func replaceProcess(name string, form model.Form, first int) model.Model {
	return model.Runs(model.Sink{Name: name, Family: model.Process, Form: form, First: first, RepeatsProgram: true})
}

func stdio(name string, form model.Form) model.Model {
	return model.Runs(model.Sink{Name: name, Form: form, Launch: true, CommandKeys: []string{"command"}, ArgsKeys: []string{"args"}})
}

// stdioThrough is a client that hands its first argument, which has the given name, to a runner.
func stdioThrough(name, runner, key string) model.Model {
	row := stdio(name, model.ProgramAndList)
	row.Sink.Program, row.Sink.CommandKeys = runner, []string{key}
	return row
}

var sinks = map[string]model.Model{
	"subprocess.run":          run("subprocess.run", "timeout"),
	"subprocess.call":         run("subprocess.call", "timeout"),
	"subprocess.check_call":   run("subprocess.check_call", "timeout"),
	"subprocess.check_output": run("subprocess.check_output", "timeout"),
	"subprocess.Popen":        run("subprocess.Popen", ""),
	"pty.spawn":               run("pty.spawn", ""),
	"{anyio,trio}.run_process anyio.open_process trio.lowlevel.open_process": model.Runs(model.Sink{
		Name: "run_process", Family: model.Process, Form: model.Argv, Line: model.ShellLine, CommandKeys: []string{"command"},
	}),
	"git.Git().execute": run("git.execute", ""),

	"os.system":                                   shell("os.system"),
	"os.popen":                                    shell("os.popen"),
	"subprocess.{getoutput,getstatusoutput}":      shell("subprocess.getoutput"),
	"asyncio.create_subprocess_shell":             shell("create_subprocess_shell"),
	"asyncio.create_subprocess_exec":              model.Runs(model.Sink{Name: "create_subprocess_exec", Family: model.Process, Form: model.Variadic}),
	"asyncio.get_running_loop().subprocess_shell": model.Runs(model.Sink{Name: "subprocess_shell", Family: model.ShellString, Shell: true, First: 1}),
	"asyncio.get_running_loop().subprocess_exec":  model.Runs(model.Sink{Name: "subprocess_exec", Family: model.Process, Form: model.Variadic, First: 1}),
	"pexpect.{spawn,spawnu,run,runu,popen_spawn.PopenSpawn}": model.Runs(model.Sink{
		Name: "pexpect.spawn", Family: model.Process, Form: model.QuotedLine, CommandKeys: []string{"command", "cmd"}, ArgsKeys: []string{"args"},
	}),

	"os.{execv,execve,execvp,execvpe,posix_spawn,posix_spawnp}": replaceProcess("os.execv", model.ProgramAndList, 0),
	"os.{execl,execle,execlp,execlpe}":                          replaceProcess("os.execl", model.Variadic, 0),
	"os.{spawnv,spawnve,spawnvp,spawnvpe}":                      replaceProcess("os.spawnv", model.ProgramAndList, 1),
	"os.{spawnl,spawnle,spawnlp,spawnlpe}":                      replaceProcess("os.spawnl", model.Variadic, 1),

	// GitPython makes any method a subcommand, and passes its positional arguments as they are.
	"git.Git().*": model.Runs(model.Sink{Name: "git", Form: model.Variadic, Program: "git", Subcommand: true, Flags: true}),

	"git.Repo().iter_commits":              model.Runs(model.Sink{Name: "iter_commits", Form: model.Variadic, Program: "git rev-list", Count: 1, CommandKeys: []string{"rev"}}),
	"git.Repo().{blame,blame_incremental}": model.Runs(model.Sink{Name: "blame", Form: model.Variadic, Program: "git blame", Count: 1, CommandKeys: []string{"rev"}}),

	// This package makes any name a program.
	"sh.*":           model.Runs(model.Sink{Name: "sh", Form: model.Variadic, Subcommand: true}),
	"sh.Command":     model.Runs(model.Sink{Name: "sh.Command", Form: model.Variadic, Count: 1}),
	"os.startfile":   model.Runs(model.Sink{Name: "os.startfile", Form: model.Variadic, Count: 1}),
	"runpy.run_path": model.Runs(model.Sink{Name: "run_path", Form: model.Variadic, Program: "python", Count: 1}),
	"invoke..{run,sudo} fabric..local delegator.run":               model.Runs(model.Sink{Name: "run", Shell: true, CommandKeys: []string{"command"}}),
	"ptyprocess.{PtyProcess,PtyProcessUnicode}.spawn psutil.Popen": model.Runs(model.Sink{Name: "spawn", Form: model.Argv, CommandKeys: []string{"argv", "args"}}),
	"libtmux..send_keys": model.Runs(model.Sink{Name: "send_keys", Form: model.Variadic, Program: "tmux send-keys", Count: 1, CommandKeys: []string{"cmd"}}),
}

func remote(name string) model.Model {
	return model.Runs(model.Sink{Name: name, Shell: true, Remote: true, Count: 1, CommandKeys: []string{"command", "cmd", "s"}})
}

var remoteSinks = map[string]model.Model{
	"paramiko..exec_command":                remote("exec_command"),
	"paramiko..invoke_shell":                model.Runs(model.Sink{Name: "invoke_shell", Form: model.Session, Program: "sh", Remote: true}),
	"asyncssh..{run,create_process}":        remote("asyncssh.run"),
	"fabric..{run,sudo}":                    remote("fabric.run"),
	"pexpect.pxssh.pxssh().{sendline,send}": remote("sendline"),
	"{ppadb,adbutils,adb_shell}..shell":     remote("adb.shell"),
	"docker..exec_run":                      model.Runs(model.Sink{Name: "exec_run", Form: model.Argv, Line: model.QuotedLine, Remote: true, CommandKeys: []string{"cmd"}}),
	"docker..{run,create,exec_create}":      model.Runs(model.Sink{Name: "docker.run", Form: model.Argv, Line: model.QuotedLine, Remote: true, First: 1, CommandKeys: []string{"command", "cmd"}}),
	"kubernetes.stream.stream":              model.Runs(model.Sink{Name: "stream", Form: model.Options, Remote: true, First: 3, CommandKeys: []string{"command"}}),
	// It is no map's get.
	"docker..get": {Builtin: model.Opaque},
}

func code(name string) model.Model { return model.Runs(model.Sink{Name: name, Form: model.Source}) }

var codeSinks = map[string]model.Model{
	"eval": model.Runs(model.Sink{Name: "eval", Family: model.Eval, Form: model.Source}),
	"exec": model.Runs(model.Sink{Name: "exec", Family: model.Eval, Form: model.Source}),

	"code.{InteractiveInterpreter,InteractiveConsole}().{runsource,runcode,push}":    code("runsource"),
	"timeit.{timeit,repeat,Timer} {cProfile,profile}.{run,runctx} pdb.{run,runeval}": code("run"),
	"IPython..run_cell jupyter_client..{execute,execute_interactive}":                code("run_cell"),
	"pandas.eval numexpr.evaluate":                                                   code("eval"),
	// SymPy's functions hand a string to eval.
	"sympy..{sympify,parse_expr} sympy.{S,N,simplify,nsimplify,expand,factor,solve,solveset,diff,integrate,limit,series,cancel,apart,together,trigsimp,Poly}": code("sympify"),
	"sympy.{Symbol,symbols,Function,Integer,Rational,Float}": {Builtin: model.Opaque},
}

var launchSinks = map[string]model.Model{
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
