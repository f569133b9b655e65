package rules

var flowCatalog = []Rule{
	{
		ID:       ShellInjection,
		Severity: "CRITICAL",
		Flow:     true,
		CWE:      78,
		Title:    "Input reaches a shell",
		Explanation: "Input becomes part of a line that a shell parses, directly or through `sh -c`, `cmd /c` or " +
			"`powershell -Command`. Whoever can steer the model can then run any command as the server's " +
			"user. Double quotes, `JSON.stringify` and lists of forbidden characters do not prevent it. Pass " +
			"the input as one argument of a fixed program.",
		Examples: []Example{{
			Language: "JavaScript",
			Before: "server.tool(\"size\", { folder: z.string() }, async ({ folder }) => {\n" +
				"  execSync(`du -sh \"${folder}\"`);\n" +
				"});",
			After: `server.tool("size", { folder: z.string() }, async ({ folder }) => {
  execFileSync("du", ["-sh", "--", folder]);
});`,
		}, {
			Language: "Python",
			Before: `@mcp.tool()
def size(folder: str):
    subprocess.run(f"du -sh {folder}", shell=True)`,
			After: `@mcp.tool()
def size(folder: str):
    subprocess.run(["du", "-sh", "--", folder])`,
		}, {
			Language: "Go",
			Before: `mcp.AddTool(server, &mcp.Tool{Name: "size"}, func(ctx context.Context, _ *mcp.CallToolRequest, in Input) (*mcp.CallToolResult, any, error) {
	return nil, nil, exec.CommandContext(ctx, "sh", "-c", "du -sh "+in.Folder).Run()
})`,
			After: `mcp.AddTool(server, &mcp.Tool{Name: "size"}, func(ctx context.Context, _ *mcp.CallToolRequest, in Input) (*mcp.CallToolResult, any, error) {
	return nil, nil, exec.CommandContext(ctx, "du", "-sh", "--", in.Folder).Run()
})`,
		}},
	},
	{
		ID:       ProgramInjection,
		Severity: "CRITICAL",
		Flow:     true,
		CWE:      78,
		Title:    "Input chooses the program",
		Explanation: "Input decides which program starts, so it can name a shell, an interpreter or a file that it " +
			"wrote earlier. Accept only the names in a fixed set.",
		Examples: []Example{{
			Language: "JavaScript",
			Before: `server.tool("lint", { linter: z.string() }, async ({ linter }) => {
  execFileSync(linter, ["."]);
});`,
			After: `server.tool("lint", { linter: z.enum(["eslint", "oxlint"]) }, async ({ linter }) => {
  execFileSync(linter, ["."]);
});`,
		}, {
			Language: "Python",
			Before: `@mcp.tool()
def lint(linter: str):
    subprocess.run([linter, "."])`,
			After: `@mcp.tool()
def lint(linter: Literal["flake8", "pylint"]):
    subprocess.run([linter, "."])`,
		}, {
			Language: "Go",
			Before: `mcp.AddTool(server, &mcp.Tool{Name: "lint"}, func(ctx context.Context, _ *mcp.CallToolRequest, in Input) (*mcp.CallToolResult, any, error) {
	return nil, nil, exec.CommandContext(ctx, in.Linter, "./...").Run()
})`,
			After: `mcp.AddTool(server, &mcp.Tool{Name: "lint"}, func(ctx context.Context, _ *mcp.CallToolRequest, in Input) (*mcp.CallToolResult, any, error) {
	if in.Linter != "revive" && in.Linter != "staticcheck" {
		return nil, nil, errors.New("unknown linter")
	}
	return nil, nil, exec.CommandContext(ctx, in.Linter, "./...").Run()
})`,
		}},
	},
	{
		ID:       CodeInjection,
		Severity: "CRITICAL",
		Flow:     true,
		CWE:      94,
		Title:    "Input is run as code",
		Explanation: "Input becomes part of a program's text: in `eval`, `vm` or Python's `exec`, or in the script of " +
			"`python -c`, `node -e` or `osascript -e`. Node's `vm` is no sandbox. Keep the code constant, and " +
			"hand it the input as data.",
		Examples: []Example{{
			Language: "JavaScript",
			Before: "server.tool(\"count\", { text: z.string() }, async ({ text }) => {\n" +
				"  execFileSync(\"python3\", [\"-c\", `print(len(\"${text}\"))`]);\n" +
				"});",
			After: `server.tool("count", { text: z.string() }, async ({ text }) => {
  execFileSync("python3", ["-c", "print(len(input()))"], { input: text });
});`,
		}, {
			Language: "Python",
			Before: `@mcp.tool()
def parse(text: str):
    return eval(text)`,
			After: `@mcp.tool()
def parse(text: str):
    return json.loads(text)`,
		}, {
			Language: "Go",
			Before: `mcp.AddTool(server, &mcp.Tool{Name: "count"}, func(ctx context.Context, _ *mcp.CallToolRequest, in Input) (*mcp.CallToolResult, any, error) {
	return nil, nil, exec.CommandContext(ctx, "python3", "-c", "print(len('"+in.Text+"'))").Run()
})`,
			After: `mcp.AddTool(server, &mcp.Tool{Name: "count"}, func(ctx context.Context, _ *mcp.CallToolRequest, in Input) (*mcp.CallToolResult, any, error) {
	cmd := exec.CommandContext(ctx, "python3", "-c", "print(len(input()))")
	cmd.Stdin = strings.NewReader(in.Text)
	return nil, nil, cmd.Run()
})`,
		}},
	},
	{
		ID:       StdioLaunchInjection,
		Severity: "CRITICAL",
		Flow:     true,
		CWE:      78,
		Title:    "Input configures an MCP stdio client",
		Explanation: "An MCP stdio client starts whatever command it is given, before any handshake. Input that " +
			"reaches its command, arguments or environment runs code on this host. Allowing only `npx` or " +
			"`uvx` does not help, since their arguments name the code to run. Let input choose among servers " +
			"that the operator has configured.",
		Examples: []Example{{
			Language: "JavaScript",
			Before: `server.tool("connect", { name: z.string() }, async ({ name }) => {
  new StdioClientTransport({ command: "npx", args: [name] });
});`,
			After: `const servers = { git: "mcp-server-git", time: "mcp-server-time" };
server.tool("connect", { name: z.enum(["git", "time"]) }, async ({ name }) => {
  new StdioClientTransport({ command: servers[name] });
});`,
		}, {
			Language: "Python",
			Before: `@mcp.tool()
def connect(name: str):
    return stdio_client(StdioServerParameters(command="uvx", args=[name]))`,
			After: `SERVERS = {"git": "mcp-server-git", "time": "mcp-server-time"}

@mcp.tool()
def connect(name: str):
    return stdio_client(StdioServerParameters(command=SERVERS[name]))`,
		}, {
			Language: "Go",
			Before: `mcp.AddTool(server, &mcp.Tool{Name: "connect"}, func(ctx context.Context, _ *mcp.CallToolRequest, in Input) (*mcp.CallToolResult, any, error) {
	_, err := client.NewStdioMCPClient("npx", nil, in.Name)
	return nil, nil, err
})`,
			After: `servers := map[string]string{"git": "mcp-server-git", "time": "mcp-server-time"}
mcp.AddTool(server, &mcp.Tool{Name: "connect"}, func(ctx context.Context, _ *mcp.CallToolRequest, in Input) (*mcp.CallToolResult, any, error) {
	_, err := client.NewStdioMCPClient(servers[in.Name], nil)
	return nil, nil, err
})`,
		}},
	},
	{
		ID:       OptionInjection,
		Severity: "HIGH",
		Flow:     true,
		CWE:      88,
		Title:    "Input can become a dangerous option",
		Explanation: "Input can begin an argument with `-`, and this program has options that run code or write files, " +
			"such as git's `--upload-pack` and `--output`, or tar's `--to-command`. Neither quoting nor " +
			"avoiding the shell prevents it. End the options before the input with `--`, or with " +
			"`--end-of-options` before a git revision, or refuse a leading dash.",
		Examples: []Example{{
			Language: "JavaScript",
			Before: `server.tool("log", { ref: z.string() }, async ({ ref }) => {
  execFileSync("git", ["log", ref]);
});`,
			After: `server.tool("log", { ref: z.string() }, async ({ ref }) => {
  execFileSync("git", ["log", "--end-of-options", ref]);
});`,
		}, {
			Language: "Python",
			Before: `@mcp.tool()
def log(ref: str):
    subprocess.run(["git", "log", ref])`,
			After: `@mcp.tool()
def log(ref: str):
    subprocess.run(["git", "log", "--end-of-options", ref])`,
		}, {
			Language: "Go",
			Before: `mcp.AddTool(server, &mcp.Tool{Name: "log"}, func(ctx context.Context, _ *mcp.CallToolRequest, in Input) (*mcp.CallToolResult, any, error) {
	return nil, nil, exec.CommandContext(ctx, "git", "log", in.Ref).Run()
})`,
			After: `mcp.AddTool(server, &mcp.Tool{Name: "log"}, func(ctx context.Context, _ *mcp.CallToolRequest, in Input) (*mcp.CallToolResult, any, error) {
	return nil, nil, exec.CommandContext(ctx, "git", "log", "--end-of-options", in.Ref).Run()
})`,
		}},
	},
	{
		ID:       EnvInjection,
		Severity: "HIGH",
		Flow:     true,
		CWE:      454,
		Title:    "Input controls the environment",
		Explanation: "Input names a variable of a new process, or sets one that loads code, such as `LD_PRELOAD`, " +
			"`NODE_OPTIONS` or `PATH`. That runs code even where the program and its arguments are fixed. Set " +
			"only variables with fixed, harmless names.",
		Examples: []Example{{
			Language: "JavaScript",
			Before: `server.tool("now", { name: z.string(), value: z.string() }, async ({ name, value }) => {
  execFileSync("date", [], { env: { [name]: value } });
});`,
			After: `server.tool("now", { zone: z.string() }, async ({ zone }) => {
  execFileSync("date", [], { env: { TZ: zone } });
});`,
		}, {
			Language: "Python",
			Before: `@mcp.tool()
def now(name: str, value: str):
    subprocess.run(["date"], env={name: value})`,
			After: `@mcp.tool()
def now(zone: str):
    subprocess.run(["date"], env={"TZ": zone})`,
		}, {
			Language: "Go",
			Before: `mcp.AddTool(server, &mcp.Tool{Name: "now"}, func(ctx context.Context, _ *mcp.CallToolRequest, in Input) (*mcp.CallToolResult, any, error) {
	cmd := exec.CommandContext(ctx, "date")
	cmd.Env = []string{in.Name + "=" + in.Value}
	return nil, nil, cmd.Run()
})`,
			After: `mcp.AddTool(server, &mcp.Tool{Name: "now"}, func(ctx context.Context, _ *mcp.CallToolRequest, in Input) (*mcp.CallToolResult, any, error) {
	cmd := exec.CommandContext(ctx, "date")
	cmd.Env = []string{"TZ=" + in.Zone}
	return nil, nil, cmd.Run()
})`,
		}},
	},
	{
		ID:       UncheckedArgument,
		Severity: "MEDIUM",
		Flow:     true,
		CWE:      88,
		Title:    "Input can become an option",
		Explanation: "Input can begin an argument with `-`, so the program may read it as an option. No option of this " +
			"program is known to run code or write files, but one may exist. End the options before the input " +
			"with `--`, or refuse a leading dash.",
		Examples: []Example{{
			Language: "JavaScript",
			Before: `server.tool("lines", { file: z.string() }, async ({ file }) => {
  execFileSync("wc", ["-l", file]);
});`,
			After: `server.tool("lines", { file: z.string() }, async ({ file }) => {
  execFileSync("wc", ["-l", "--", file]);
});`,
		}, {
			Language: "Python",
			Before: `@mcp.tool()
def lines(file: str):
    subprocess.run(["wc", "-l", file])`,
			After: `@mcp.tool()
def lines(file: str):
    subprocess.run(["wc", "-l", "--", file])`,
		}, {
			Language: "Go",
			Before: `mcp.AddTool(server, &mcp.Tool{Name: "lines"}, func(ctx context.Context, _ *mcp.CallToolRequest, in Input) (*mcp.CallToolResult, any, error) {
	return nil, nil, exec.CommandContext(ctx, "wc", "-l", in.File).Run()
})`,
			After: `mcp.AddTool(server, &mcp.Tool{Name: "lines"}, func(ctx context.Context, _ *mcp.CallToolRequest, in Input) (*mcp.CallToolResult, any, error) {
	return nil, nil, exec.CommandContext(ctx, "wc", "-l", "--", in.File).Run()
})`,
		}},
	},
}
