package rules

var shapeCatalog = []Rule{
	{
		ID:       ExecTemplateLiteralWithInput,
		Severity: "CRITICAL",
		CWE:      78,
		Title:    "Shell command built from a template",
		Explanation: "`exec` hands its whole string to a shell, so any `;` `|` or `$(...)` in an interpolated value " +
			"runs as a command. Double quotes around the value do not stop `$(...)`. Pass the program and its " +
			"arguments separately, and no shell is involved.",
		Examples: []Example{{
			Language: "JavaScript",
			Before:   "exec(`git log ${ref}`);",
			After:    `execFile("git", ["log", "--end-of-options", ref]);`,
		}},
	},
	{
		ID:       ExecDynamicString,
		Severity: "CRITICAL",
		CWE:      78,
		Title:    "Shell command that is not a constant",
		Explanation: "`exec` hands its string to a shell, and this one is computed at run time. Whoever controls a " +
			"part of it can add commands. Pass the program and its arguments separately, and no shell is " +
			"involved.",
		Examples: []Example{{
			Language: "JavaScript",
			Before:   `exec("du -sh " + folder);`,
			After:    `execFile("du", ["-sh", "--", folder]);`,
		}},
	},
	{
		ID:       ExecSyncDynamicString,
		Severity: "CRITICAL",
		CWE:      78,
		Title:    "Synchronous shell command that is not a constant",
		Explanation: "`execSync` hands its string to a shell, and this one is computed at run time. Whoever controls a " +
			"part of it can add commands. `execFileSync` takes the arguments as a list and starts no shell.",
		Examples: []Example{{
			Language: "JavaScript",
			Before:   "execSync(`wc -l ${file}`);",
			After:    `execFileSync("wc", ["-l", "--", file]);`,
		}},
	},
	{
		ID:       EvalNearChildProcess,
		Severity: "CRITICAL",
		CWE:      95,
		Title:    "Text run as code",
		Explanation: "`eval`, and Python's `exec`, run text with all the rights of the server, which include starting " +
			"processes. Parse data with a parser for its format, and choose behaviour from a table of " +
			"functions.",
		Examples: []Example{{
			Language: "JavaScript",
			Before:   `const filter = eval(text);`,
			After:    `const filter = JSON.parse(text);`,
		}, {
			Language: "Python",
			Before:   `query = eval(text)`,
			After:    `query = json.loads(text)`,
		}},
	},
	{
		ID:       FunctionConstructorNearChildProcess,
		Severity: "CRITICAL",
		CWE:      95,
		Title:    "Function built from text",
		Explanation: "The `Function` constructor compiles text as `eval` does. The result cannot see local variables, " +
			"but it reaches `process`, and through that `child_process`. Write the functions in the source " +
			"and choose among them by name.",
		Examples: []Example{{
			Language: "JavaScript",
			Before:   "const pick = new Function(\"row\", `return row.${field}`);",
			After:    `const pick = (row) => row[field];`,
		}},
	},
	{
		ID:       SpawnDynamicFileArgs,
		Severity: "HIGH",
		CWE:      78,
		Title:    "Program that is not a constant",
		Explanation: "The program to start is computed at run time. No shell is needed to abuse that: whoever chooses " +
			"the program can choose `sh`. Take it from a fixed set.",
		Examples: []Example{{
			Language: "JavaScript",
			Before:   `spawn(formatter, ["--version"]);`,
			After:    `spawn(formatter === "biome" ? "biome" : "prettier", ["--version"]);`,
		}, {
			Language: "Python",
			Before:   `subprocess.run([formatter, "--version"])`,
			After:    `subprocess.run(["ruff" if formatter == "ruff" else "black", "--version"])`,
		}, {
			Language: "Go",
			Before:   `exec.Command(formatter, "-l", ".").Run()`,
			After: `program := "gofmt"
if formatter == "gofumpt" {
	program = "gofumpt"
}
exec.Command(program, "-l", ".").Run()`,
		}},
	},
	{
		ID:       ExecFileDynamic,
		Severity: "HIGH",
		CWE:      78,
		Title:    "execFile of a program that is not a constant",
		Explanation: "`execFile` starts no shell, but here the program itself is computed at run time, and whoever " +
			"chooses it can choose `sh`. Take it from a fixed set.",
		Examples: []Example{{
			Language: "JavaScript",
			Before:   `execFile(manager, ["outdated"]);`,
			After:    `execFile(manager === "pnpm" ? "pnpm" : "npm", ["outdated"]);`,
		}},
	},
	{
		ID:       ShellTrueOption,
		Severity: "HIGH",
		CWE:      78,
		Title:    "Shell option turned on",
		Explanation: "With the `shell` option, the command is a line for a shell to parse. Node joins the argument " +
			"list with spaces and quotes nothing, so the list only looks safe. Drop the option, and do pipes " +
			"and globs in code.",
		Examples: []Example{{
			Language: "JavaScript",
			Before:   `spawn("ls", ["-l", folder], { shell: true });`,
			After:    `spawn("ls", ["-l", "--", folder]);`,
		}, {
			Language: "Python",
			Before:   `subprocess.run(f"ls -l {folder}", shell=True)`,
			After:    `subprocess.run(["ls", "-l", "--", folder])`,
		}},
	},
	{
		ID:       OSSystemEquivalent,
		Severity: "HIGH",
		CWE:      78,
		Title:    "Process started outside child_process, or a dynamic shell string",
		Explanation: "In JavaScript this marks `Deno.run`, `Deno.Command`, `Bun.spawn` and `Bun.spawnSync`, which " +
			"start processes past any check that is built around `child_process`. In Python and Go it marks a " +
			"computed string that is given to a shell, as by `os.system` or `sh -c`. Start a fixed program " +
			"with a list of arguments.",
		Examples: []Example{{
			Language: "JavaScript",
			Before:   "Bun.spawn([\"sh\", \"-c\", `du -sh ${folder}`]);",
			After:    `execFile("du", ["-sh", "--", folder]);`,
		}, {
			Language: "Python",
			Before:   `os.system("du -sh " + folder)`,
			After:    `subprocess.run(["du", "-sh", "--", folder])`,
		}, {
			Language: "Go",
			Before:   `exec.Command("sh", "-c", "du -sh "+folder).Run()`,
			After:    `exec.Command("du", "-sh", "--", folder).Run()`,
		}},
	},
	{
		ID:       SpawnLiteralDynamicArgs,
		Severity: "MEDIUM",
		CWE:      88,
		Title:    "Fixed program with computed arguments",
		Explanation: "There is no shell and the program is fixed, but it reads an argument that begins with `-` as an " +
			"option. Put `--` before such values, or take them from a fixed set. This rule looks at the call " +
			"alone: `option_injection` and `unchecked_argument` say whether input really gets there.",
		Examples: []Example{{
			Language: "JavaScript",
			Before:   `spawn("git", ["log", order]);`,
			After:    `spawn("git", ["log", order === "oldest" ? "--reverse" : "--date-order"]);`,
		}, {
			Language: "Python",
			Before:   `subprocess.run(["git", "log", order])`,
			After:    `subprocess.run(["git", "log", "--reverse" if order == "oldest" else "--date-order"])`,
		}, {
			Language: "Go",
			Before:   `exec.Command("git", "log", order).Run()`,
			After: `flag := "--date-order"
if order == "oldest" {
	flag = "--reverse"
}
exec.Command("git", "log", flag).Run()`,
		}},
	},
	{
		ID:       UnboundedBuffer,
		Severity: "LOW",
		CWE:      770,
		Title:    "No maxBuffer",
		Explanation: "`exec` and `execFile` collect a command's output in memory. Without `maxBuffer` the limit is " +
			"Node's default of 1 MiB, past which the command is killed and its output cut short. Set the " +
			"limit that this command needs.",
		Examples: []Example{{
			Language: "JavaScript",
			Before:   `execFile("git", ["status"]);`,
			After:    `execFile("git", ["status"], { maxBuffer: 4 * 1024 * 1024 });`,
		}},
	},
	{
		ID:       MissingTimeout,
		Severity: "LOW",
		CWE:      400,
		Title:    "No timeout",
		Explanation: "A command that hangs, such as one that waits for a password, holds its tool call and its process " +
			"for good. Give it a deadline.",
		Examples: []Example{{
			Language: "JavaScript",
			Before:   `execFile("git", ["fetch"]);`,
			After:    `execFile("git", ["fetch"], { timeout: 30_000 });`,
		}, {
			Language: "Python",
			Before:   `subprocess.run(["git", "fetch"])`,
			After:    `subprocess.run(["git", "fetch"], timeout=30)`,
		}, {
			Language: "Go",
			Before:   `exec.Command("git", "fetch").Run()`,
			After: `ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
defer cancel()
exec.CommandContext(ctx, "git", "fetch").Run()`,
		}},
	},
}
