package js

import (
	"maps"

	"github.com/mcp-shellguard/shellguard/internal/audit/model"
)

var processes = model.Processes{
	Import: model.Sink{Name: "import", Form: model.Variadic, Program: "node --"}, Environment: "process.env",
	Eval: "node -e", Shell: "shell", Raw: "raw",
	Interpreter: []string{"execPath", "nodePath"}, InterpreterArgs: []string{"execArgv", "nodeOptions"},
	Env: []string{"env"}, Stdin: []string{"input", "stdin"},
	Within: []string{"nodeOptions"}, Servers: []string{"mcpServers"},
	Writers: []string{"write", "end", "writeFile", "appendFile"}, Stream: "stdin",
}

var guard = model.Guard{Name: "toolName", Executable: "executable", Patterns: "argsPatterns", Template: "argv", RunsInput: "runsInput", Params: "params"}

var sinkAliases = map[string]string{
	"cross-spawn.spawn cross-spawn-async":                                        "cross-spawn",
	"@lydell/node-pty node-pty-prebuilt @homebridge/node-pty-prebuilt-multiarch": "node-pty",
	"child-process-promise promisify-child-process":                              "child_process",
	"mcp-stdio-shellguard":                                                       "mcp-shellguard",
	"@david/dax dax":                                                             "dax-sh",
	"mz.exec":                                                                    "child_process.exec", "mz.execFile": "child_process.execFile", "mz.spawn": "child_process.spawn",
	// These are the names that promisifyAll adds.
	"child_process.execAsync":     "child_process.exec",
	"child_process.execFileAsync": "child_process.execFile",
	"child_process.spawnAsync":    "child_process.spawn",
	"shelljs.execAsync":           "shelljs.exec",
}

// gitMethods gives the words that each method of simple-git puts before its arguments.
var gitMethods = map[string]string{
	"raw": "", "add": "add", "addConfig": "config", "addRemote": "remote add", "addTag": "tag", "applyPatch": "apply",
	"binaryCatFile catFile": "cat-file", "branch": "branch", "checkIgnore": "check-ignore", "checkout": "checkout",
	"checkoutBranch checkoutLocalBranch": "checkout -b", "clean": "clean", "clone mirror": "clone", "commit": "commit -m",
	"deleteLocalBranch deleteLocalBranches": "branch -d", "diff diffSummary": "diff", "fetch": "fetch", "grep": "grep -e",
	"hashObject": "hash-object", "init": "init", "listRemote": "ls-remote", "log": "log", "merge mergeFromTo": "merge", "mv": "mv",
	"pull": "pull", "push pushTags": "push", "rebase": "rebase", "remote": "remote", "removeRemote": "remote remove", "reset": "reset",
	"revert": "revert", "revparse": "rev-parse", "rm rmKeepLocal": "rm", "show showBuffer": "show", "stash": "stash",
	"stashList": "stash list", "status": "status", "subModule": "submodule", "submoduleAdd": "submodule add",
	"submoduleInit submoduleUpdate": "submodule update", "tag tags": "tag",
}

// The paths of what these libraries' calls give.
const (
	execaResult   = "execa.<process>()"
	tinyResult    = "tinyexec.<process>()"
	nanoResult    = "nano-spawn.<process>()"
	zxResult      = "zx.<process>()"
	shelljsResult = "shelljs.<output>()"
	gitResult     = "simple-git.<task>()"
)

func sinks() map[string]model.Model {
	rows := map[string]model.Model{}
	for _, table := range []map[string]model.Model{processSinks(), remoteSinks, codeSinks, launchSinks()} {
		maps.Copy(rows, table)
	}
	for method, words := range model.Expand(gitMethods) {
		rows["simple-git.."+method] = model.Runs(model.Sink{
			Name: "git." + method, Form: model.Variadic, Program: "git " + words, Flags: true, Operands: []string{"from"}, Result: gitResult,
		})
	}
	return rows
}

func processSinks() map[string]model.Model {
	node := func(name string, family model.Family, maxBuffer string) model.Model {
		shell := family == model.Exec || family == model.ExecSync
		return model.Runs(model.Sink{Name: name, Family: family, Shell: shell, Timeout: "timeout", MaxBuffer: maxBuffer})
	}
	return map[string]model.Model{
		"child_process.exec":         node("exec", model.Exec, "maxBuffer"),
		"child_process.execSync":     node("execSync", model.ExecSync, "maxBuffer"),
		"child_process.execFile":     node("execFile", model.ExecFile, "maxBuffer"),
		"child_process.execFileSync": node("execFileSync", model.ExecFile, "maxBuffer"),
		"child_process.spawn":        node("spawn", model.Spawn, ""),
		"child_process.spawnSync":    node("spawnSync", model.Spawn, ""),
		"child_process.fork":         model.Runs(model.Sink{Name: "fork", Forks: true}),
		"cross-spawn":                node("spawn", model.Spawn, ""),
		"cross-spawn.sync":           node("spawn.sync", model.Spawn, ""),

		"execa execa.{execa,execaSync,sync,$,$.sync,$.s} " + execaResult + ".pipe": model.Runs(model.Sink{Name: "execa", Result: execaResult}),
		"execa.{execaNode,node}": model.Runs(model.Sink{Name: "execa", Forks: true, Result: execaResult}),
		"process.execve":         model.Runs(model.Sink{Name: "execve", RepeatsProgram: true, Count: 2}),
		"execa.{execaCommand,execaCommandSync,command,commandSync}": model.Runs(model.Sink{Name: "execaCommand", Form: model.SplitLine, Result: execaResult}),
		"tinyexec.{x,xSync,exec,execSync} " + tinyResult + ".pipe":  model.Runs(model.Sink{Name: "spawn", Result: tinyResult}),
		"nano-spawn " + nanoResult + ".pipe":                        model.Runs(model.Sink{Name: "spawn", Result: nanoResult}),
		"zx.$ zx.$.sync " + zxResult + ".pipe":                      model.Runs(model.Sink{Name: "$", Form: model.Template, Shell: true, Result: zxResult}),
		"Bun.$ dax-sh{,.$}":                                         model.Runs(model.Sink{Name: "$", Form: model.Template, Shell: true}),
		"shelljs..exec":                                             model.Runs(model.Sink{Name: "exec", Shell: true, Result: shelljsResult}),
		"shelljs..cmd":                                              model.Runs(model.Sink{Name: "cmd", Form: model.Variadic, Result: shelljsResult}),
		"simple-git..customBinary":                                  model.Runs(model.Sink{Name: "git.customBinary", Form: model.Argv, Result: gitResult}),
		"simple-git..addAnnotatedTag":                               model.Runs(model.Sink{Name: "git.addAnnotatedTag", Form: model.Variadic, Program: "git tag", Count: 1, Result: gitResult}),
		execaResult + ".* " + tinyResult + ".* " + nanoResult + ".* " + zxResult + ".* " + shelljsResult + ".* " + gitResult + ".*": {Builtin: model.Opaque},

		"{,@vscode/}sudo-prompt.exec execa.{shell,shellSync} node-cmd.{run,runSync,get} shell-exec exec-sh{,.promise}":                    model.Runs(model.Sink{Name: "exec", Shell: true}),
		"node-pty.spawn spawn-rx.{spawn,spawnPromise} teen_process.{exec,SubProcess} @expo/spawn-async @npmcli/promise-spawn await-spawn": model.Runs(model.Sink{Name: "spawn"}),
		"foreground-child{,.foregroundChild}": model.Runs(model.Sink{Name: "foregroundChild", Form: model.Variadic, Count: 2}),

		"Bun.{spawn,spawnSync}": model.Runs(model.Sink{Name: "Bun.spawn", Family: model.System, Form: model.Argv, CommandKeys: []string{"cmd"}}),
		"Deno.run":              model.Runs(model.Sink{Name: "Deno.run", Family: model.System, Form: model.Options, CommandKeys: []string{"cmd"}}),
		"Deno.Command":          model.Runs(model.Sink{Name: "Deno.Command", Family: model.System, ArgsKeys: []string{"args"}}),

		"mcp-shellguard.{guardExec,guardSpawn,guardStart}": model.Runs(model.Sink{
			Name: "guardExec", Form: model.Options, Guarded: true, CommandKeys: []string{"command", "file"}, ArgsKeys: []string{"args"},
		}),
		"mcp-shellguard.AllowlistRegistry mcp-shellguard..register": {Builtin: model.DeclareEntry, Subject: 1, Path: "mcp-shellguard.AllowlistRegistry()"},
	}
}

var remoteSinks = map[string]model.Model{
	"ssh2..exec node-ssh..{exec,execCommand} ssh2-promise..exec": model.Runs(model.Sink{Name: "ssh.exec", Shell: true, Remote: true, Count: 1}),
	"ssh2..shell node-ssh..requestShell":                         model.Runs(model.Sink{Name: "ssh.shell", Form: model.Session, Program: "sh", Remote: true}),
	"dockerode..{exec,createContainer}":                          model.Runs(model.Sink{Name: "docker.exec", Form: model.Options, Remote: true, CommandKeys: []string{"Cmd"}}),
	"dockerode..run":                                             model.Runs(model.Sink{Name: "docker.run", Form: model.Argv, Remote: true, First: 1, Count: 1}),
	"@kubernetes/client-node.Exec().exec":                        model.Runs(model.Sink{Name: "Exec.exec", Form: model.Argv, Remote: true, First: 3, Count: 1}),
	"{@devicefarmer/,@u4/}adbkit..shell":                         model.Runs(model.Sink{Name: "adb.shell", Shell: true, Remote: true, Count: 1}),
	"adbkit..shell":                                              model.Runs(model.Sink{Name: "adb.shell", Shell: true, Remote: true, First: 1, Count: 1}),
}

var codeSinks = map[string]model.Model{
	"eval":                       model.Runs(model.Sink{Name: "eval", Family: model.Eval, Form: model.Source}),
	"Function":                   model.Runs(model.Sink{Name: "Function", Family: model.FunctionConstructor, Form: model.AllSource}),
	"worker_threads.Worker.eval": model.Runs(model.Sink{Name: "Worker", Form: model.Source}),
	"vm.{runInNewContext,runInThisContext,compileFunction,runInContext,Script,createScript,SourceTextModule} vm2.{VM,NodeVM}().run vm2.VMScript": model.Runs(model.Sink{Name: "vm", Form: model.Source}),
	"safe-eval require-from-string":      model.Runs(model.Sink{Name: "eval", Form: model.Source}),
	"python-shell.PythonShell.runString": model.Runs(model.Sink{Name: "runString", Program: "python -c", Form: model.Source}),
	"run-applescript.{runAppleScript,runAppleScriptSync} applescript.execString node-osascript.execute": model.Runs(model.Sink{Name: "runAppleScript", Program: "osascript -e", Form: model.Source}),
	"run-jxa.{runJxa,runJxaSync} @jxa/run.runJXACode":                                                   model.Runs(model.Sink{Name: "runJxa", Form: model.Source}),
}

func launchSinks() map[string]model.Model {
	stdio := func(name string, form model.Form) model.Model {
		return model.Runs(model.Sink{Name: name, Form: form, Launch: true, CommandKeys: []string{"command", "fullCommand"}, ArgsKeys: []string{"args"}})
	}
	return map[string]model.Model{
		"@modelcontextprotocol/sdk.StdioClientTransport":  stdio("StdioClientTransport", model.Options),
		"@openai/{agents,agents-core}.MCPServerStdio":     stdio("MCPServerStdio", model.Options),
		"{ai,@ai-sdk/mcp}.Experimental_StdioMCPTransport": stdio("StdioMCPTransport", model.Options),
		"mcp-use.MCPClient{,.fromDict}":                   stdio("MCPClient", model.Servers),
		"@langchain/mcp-adapters.MultiServerMCPClient":    stdio("MultiServerMCPClient", model.Servers),
	}
}
