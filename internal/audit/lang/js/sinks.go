package js

import "github.com/mcp-shellguard/shellguard/internal/audit/ir"

func sinks() map[string]ir.Model {
	node := func(name string, family ir.Family, maxBuffer string) ir.Model {
		shell := family == ir.Exec || family == ir.ExecSync
		return ir.Model{Sink: &ir.Sink{Name: name, Family: family, Shell: shell, Timeout: "timeout", MaxBuffer: maxBuffer}}
	}
	stdio := func(name string, form ir.Form) ir.Model {
		return ir.SinkModel(ir.Sink{Name: name, Form: form, Launch: true, CommandKeys: []string{"command", "fullCommand"}, ArgsKeys: []string{"args"}})
	}
	return map[string]ir.Model{
		"child_process.exec":         node("exec", ir.Exec, "maxBuffer"),
		"child_process.execSync":     node("execSync", ir.ExecSync, "maxBuffer"),
		"child_process.execFile":     node("execFile", ir.ExecFile, "maxBuffer"),
		"child_process.execFileSync": node("execFileSync", ir.ExecFile, "maxBuffer"),
		"child_process.spawn":        node("spawn", ir.Spawn, ""),
		"child_process.spawnSync":    node("spawnSync", ir.Spawn, ""),
		"child_process.fork":         ir.SinkModel(ir.Sink{Name: "fork"}),
		"cross-spawn":                node("spawn", ir.Spawn, ""),
		"cross-spawn.sync":           node("spawn.sync", ir.Spawn, ""),

		"execa execa.{execa,execaSync,sync,$,$.sync,execaNode,node}":                                                       ir.SinkModel(ir.Sink{Name: "execa"}),
		"execa.{execaCommand,execaCommandSync,command,commandSync}":                                                        ir.SinkModel(ir.Sink{Name: "execaCommand", Form: ir.SplitLine}),
		"tinyexec.{x,exec} nano-spawn node-pty.spawn":                                                                      ir.SinkModel(ir.Sink{Name: "spawn"}),
		"shelljs.exec sudo-prompt.exec execa.{shell,shellSync}":                                                            ir.SinkModel(ir.Sink{Name: "exec", Shell: true}),
		"spawn-rx.{spawn,spawnPromise} teen_process.{exec,SubProcess} @expo/spawn-async @npmcli/promise-spawn await-spawn": ir.SinkModel(ir.Sink{Name: "spawn"}),
		"node-cmd.{run,runSync} shell-exec":                                                                                ir.SinkModel(ir.Sink{Name: "run", Shell: true}),
		"simple-git{,.simpleGit}().{add,checkout,clone,diff,fetch,pull,push,reset,show}":                                   ir.SinkModel(ir.Sink{Name: "git", Form: ir.Variadic, Program: "git", Subcommand: true}),
		"python-shell.PythonShell.runString":                                                                               ir.SinkModel(ir.Sink{Name: "runString", Program: "python -c", Form: ir.Source}),

		"shelljs.cmd":                      ir.SinkModel(ir.Sink{Name: "cmd", Form: ir.Variadic}),
		"zx.$ zx.$.sync Bun.$ dax-sh{,.$}": ir.SinkModel(ir.Sink{Name: "$", Form: ir.Template, Shell: true}),
		"simple-git{,.simpleGit}().raw":    ir.SinkModel(ir.Sink{Name: "git.raw", Form: ir.Variadic, Program: "git"}),
		"run-applescript.{runAppleScript,runAppleScriptSync} applescript.execString node-osascript.execute": ir.SinkModel(ir.Sink{Name: "runAppleScript", Program: "osascript -e", Form: ir.Source}),

		"Bun.{spawn,spawnSync}": ir.SinkModel(ir.Sink{Name: "Bun.spawn", Family: ir.System, Form: ir.Argv, CommandKeys: []string{"cmd"}}),
		"Deno.run":              ir.SinkModel(ir.Sink{Name: "Deno.run", Family: ir.System, Form: ir.Options, CommandKeys: []string{"cmd"}}),
		"Deno.Command":          ir.SinkModel(ir.Sink{Name: "Deno.Command", Family: ir.System, ArgsKeys: []string{"args"}}),

		"eval":                       ir.SinkModel(ir.Sink{Name: "eval", Family: ir.Eval, Form: ir.Source, Program: "node -e"}),
		"Function":                   ir.SinkModel(ir.Sink{Name: "Function", Family: ir.FunctionConstructor, Form: ir.AllSource, Program: "node -e"}),
		"worker_threads.Worker.eval": ir.SinkModel(ir.Sink{Name: "Worker", Form: ir.Source, Program: "node -e"}),
		"vm.{runInNewContext,runInThisContext,compileFunction,runInContext,Script,SourceTextModule} vm2.{VM,NodeVM}().run": ir.SinkModel(ir.Sink{Name: "vm", Form: ir.Source, Program: "node -e"}),

		"@modelcontextprotocol/sdk.StdioClientTransport":  stdio("StdioClientTransport", ir.Options),
		"@openai/{agents,agents-core}.MCPServerStdio":     stdio("MCPServerStdio", ir.Options),
		"{ai,@ai-sdk/mcp}.Experimental_StdioMCPTransport": stdio("StdioMCPTransport", ir.Options),
		"mcp-use.MCPClient{,.fromDict}":                   stdio("MCPClient", ir.Servers),
		"@langchain/mcp-adapters.MultiServerMCPClient":    stdio("MultiServerMCPClient", ir.Servers),
	}
}
