package js

import "github.com/mcp-shellguard/shellguard/internal/audit/model"

func sinks() map[string]model.Model {
	node := func(name string, family model.Family, maxBuffer string) model.Model {
		shell := family == model.Exec || family == model.ExecSync
		return model.Model{Sink: &model.Sink{Name: name, Family: family, Shell: shell, Timeout: "timeout", MaxBuffer: maxBuffer}}
	}
	stdio := func(name string, form model.Form) model.Model {
		return model.SinkModel(model.Sink{Name: name, Form: form, Launch: true, CommandKeys: []string{"command", "fullCommand"}, ArgsKeys: []string{"args"}})
	}
	return map[string]model.Model{
		"child_process.exec":         node("exec", model.Exec, "maxBuffer"),
		"child_process.execSync":     node("execSync", model.ExecSync, "maxBuffer"),
		"child_process.execFile":     node("execFile", model.ExecFile, "maxBuffer"),
		"child_process.execFileSync": node("execFileSync", model.ExecFile, "maxBuffer"),
		"child_process.spawn":        node("spawn", model.Spawn, ""),
		"child_process.spawnSync":    node("spawnSync", model.Spawn, ""),
		"child_process.fork":         model.SinkModel(model.Sink{Name: "fork"}),
		"cross-spawn":                node("spawn", model.Spawn, ""),
		"cross-spawn.sync":           node("spawn.sync", model.Spawn, ""),

		"execa execa.{execa,execaSync,sync,$,$.sync,execaNode,node}":                                                       model.SinkModel(model.Sink{Name: "execa"}),
		"execa.{execaCommand,execaCommandSync,command,commandSync}":                                                        model.SinkModel(model.Sink{Name: "execaCommand", Form: model.SplitLine}),
		"tinyexec.{x,exec} nano-spawn node-pty.spawn":                                                                      model.SinkModel(model.Sink{Name: "spawn"}),
		"shelljs.exec sudo-prompt.exec execa.{shell,shellSync}":                                                            model.SinkModel(model.Sink{Name: "exec", Shell: true}),
		"spawn-rx.{spawn,spawnPromise} teen_process.{exec,SubProcess} @expo/spawn-async @npmcli/promise-spawn await-spawn": model.SinkModel(model.Sink{Name: "spawn"}),
		"node-cmd.{run,runSync} shell-exec":                                                                                model.SinkModel(model.Sink{Name: "run", Shell: true}),
		"simple-git{,.simpleGit}().{add,checkout,clone,diff,fetch,pull,push,reset,show}":                                   model.SinkModel(model.Sink{Name: "git", Form: model.Variadic, Program: "git", Subcommand: true}),
		"python-shell.PythonShell.runString":                                                                               model.SinkModel(model.Sink{Name: "runString", Program: "python -c", Form: model.Source}),

		"shelljs.cmd":                      model.SinkModel(model.Sink{Name: "cmd", Form: model.Variadic}),
		"zx.$ zx.$.sync Bun.$ dax-sh{,.$}": model.SinkModel(model.Sink{Name: "$", Form: model.Template, Shell: true}),
		"simple-git{,.simpleGit}().raw":    model.SinkModel(model.Sink{Name: "git.raw", Form: model.Variadic, Program: "git"}),
		"run-applescript.{runAppleScript,runAppleScriptSync} applescript.execString node-osascript.execute": model.SinkModel(model.Sink{Name: "runAppleScript", Program: "osascript -e", Form: model.Source}),

		"Bun.{spawn,spawnSync}": model.SinkModel(model.Sink{Name: "Bun.spawn", Family: model.System, Form: model.Argv, CommandKeys: []string{"cmd"}}),
		"Deno.run":              model.SinkModel(model.Sink{Name: "Deno.run", Family: model.System, Form: model.Options, CommandKeys: []string{"cmd"}}),
		"Deno.Command":          model.SinkModel(model.Sink{Name: "Deno.Command", Family: model.System, ArgsKeys: []string{"args"}}),

		"eval":                       model.SinkModel(model.Sink{Name: "eval", Family: model.Eval, Form: model.Source, Program: "node -e"}),
		"Function":                   model.SinkModel(model.Sink{Name: "Function", Family: model.FunctionConstructor, Form: model.AllSource, Program: "node -e"}),
		"worker_threads.Worker.eval": model.SinkModel(model.Sink{Name: "Worker", Form: model.Source, Program: "node -e"}),
		"vm.{runInNewContext,runInThisContext,compileFunction,runInContext,Script,SourceTextModule} vm2.{VM,NodeVM}().run": model.SinkModel(model.Sink{Name: "vm", Form: model.Source, Program: "node -e"}),

		"@modelcontextprotocol/sdk.StdioClientTransport":  stdio("StdioClientTransport", model.Options),
		"@openai/{agents,agents-core}.MCPServerStdio":     stdio("MCPServerStdio", model.Options),
		"{ai,@ai-sdk/mcp}.Experimental_StdioMCPTransport": stdio("StdioMCPTransport", model.Options),
		"mcp-use.MCPClient{,.fromDict}":                   stdio("MCPClient", model.Servers),
		"@langchain/mcp-adapters.MultiServerMCPClient":    stdio("MultiServerMCPClient", model.Servers),
	}
}
