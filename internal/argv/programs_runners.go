package argv

// Programs whose job is to run other code.

const nodeLoads = "-r --require --import --loader --experimental-loader --env-file"

var interpreters = []program{
	{names: "sh bash dash ash zsh ksh mksh fish csh tcsh", style: posixShell},
	{names: "cmd", style: cmdShell},
	{names: "powershell pwsh", style: powerShellStyle},
	{names: "eval", operand: shellLine},
	{names: "invoke-expression iex", operand: shellLine, shell: PowerShell, longNames: true, runsStdin: true},
	{names: "start-process saps start invoke-item", operand: scriptFile, longNames: true, guesses: true, files: "-FilePath"},
	{names: "timeit", lang: Python, operand: statements, inline: "-s --setup", values: "-n -r -u"},
	{names: "pdb", lang: Console, operand: scriptFile, expands: "-c --command", modules: "-m"},
	{names: "watch", operand: shellLine, values: "-n -q --interval --equexit"},
	{names: "at batch crontab", runsStdin: true, unless: "-l -r -f", values: "-f -q -t -u"},
	{names: "source .", operand: scriptFile, runsStdin: true},
	{
		names: "python pythonw pypy py", abuse: "-c", operand: scriptFile, lang: Python, unless: "-V -h --version --help",
		inline: "-c", inlineEnds: true, modules: "-m", values: "-W -X --check-hash-based-pycs",
	},
	{
		names: "node nodejs tsx ts-node", abuse: "--eval", operand: scriptFile, lang: JavaScript, longNames: true,
		inline: "-e --eval -p --print -pe", loads: nodeLoads, unless: "-v -h -c --version --help --check --test --run",
		values: "--run --tsconfig --project -P",
	},
	{names: "deno", lang: JavaScript, guesses: true, runsStdin: true, unless: "-V -h --version --help", subcommands: []program{
		{names: "eval", operand: inlineCode, lang: JavaScript, lastOperand: 1, values: "--ext -c --config"},
		{
			names: "run serve", abuse: "--allow-all", operand: scriptFile, lang: JavaScript,
			loads: "-c --config --import-map --preload", values: "--ext --location --seed --cert --port --host -L --log-level",
		},
		{names: "add bench cache check compile doc fmt info init install lint remove task test upgrade", guesses: true},
	}},
	{
		names: "bun", abuse: "--eval", operand: scriptFile, lang: JavaScript, unless: "-v -h --version --help",
		inline: "-e --eval -p --print", loads: "-r --preload", values: "--cwd --env-file -c --config",
		subcommands: []program{
			{names: "x", operand: subprocess, loads: "-p --package"},
			{names: "exec", operand: shellLine},
			{names: "run", abuse: "--preload", operand: scriptFile, lang: JavaScript, loads: "-r --preload", values: "--cwd --env-file --filter"},
			{names: "add install i", abuse: "--config", operand: packages, values: "--cwd --filter --registry --backend --omit"},
			{names: "remove update test build pm create init", abuse: "--config", guesses: true, flags: "-d -D -g --dev --global"},
		},
	},
	{names: "ruby", abuse: "-e", operand: scriptFile, lang: Ruby, inline: "-e", loads: "-r -I", values: "-C -E", attached: "-i -F -W -x"},
	{
		names: "perl", abuse: "-e", style: perlStyle, operand: scriptFile, lang: Perl,
		inline: "-e -E", loads: "-M -m -I", attached: "-i -F -M -m -C -d -D -x -V",
	},
	{
		names: "php", abuse: "-r", operand: scriptFile, lang: PHP, inline: "-r -B -R -E", files: "-f -F", loads: "-c -z",
		settings: "-d", riskySettings: "auto_prepend_file auto_append_file extension", values: "-S -t", unless: "-l -v",
	},
	{names: "lua luajit", abuse: "-e", operand: scriptFile, lang: Lua, inline: "-e", loads: "-l"},
	{names: "rscript", abuse: "-e", operand: scriptFile, lang: R, inline: "-e"},
	{names: "r", abuse: "-e", lang: R, runsStdin: true, inline: "-e", files: "-f --file", commands: "-d --debugger"},
	{names: "julia", abuse: "-e", operand: scriptFile, lang: Expressions, inline: "-e -E --eval --print", loads: "-L --load -J", values: "-t -p"},
	{names: "octave octave-cli", abuse: "--eval", operand: scriptFile, lang: Expressions, inline: "--eval", loads: "-p --path"},
	{names: "gnuplot", abuse: "-e", operand: scriptFile, lang: Console, inline: "-e", files: "-c"},
	{names: "tclsh wish expect", abuse: "-c", operand: scriptFile, lang: Console, inline: "-c", files: "-f"},
	{names: "matlab", abuse: "-r", lang: Expressions, longNames: true, noEnd: true, inline: "-r -batch", values: "-sd -logfile -c"},
	{names: "blender", abuse: "--python-expr", lang: Python, guesses: true, flags: "-b -a -y --background", inline: "--python-expr", files: "-P --python"},
	{names: "emacs emacsclient", abuse: "--eval", lang: Expressions, longNames: true, inline: "-e --eval -eval", loads: "-l --load --script -f"},
	{names: "vim nvim vi ex", abuse: "-c", style: vimStyle, lang: Console, inline: "-c --cmd", loads: "-S -s -u", values: "-i -t -T -w -W"},
	// With -l JavaScript, single quotes are not seen as strings, which errs towards a finding.
	{names: "osascript", abuse: "-e", operand: scriptFile, lang: AppleScript, inline: "-e", values: "-l -s"},
	{
		names: "java", abuse: "-javaagent", operand: scriptFile, longNames: true, noEnd: true, modules: "-jar -m --module",
		loads: "-cp -classpath --class-path -p --module-path", values: "--add-opens --add-exports --add-modules --source",
	},
	{
		names: "gawk awk mawk nawk", abuse: "-f", operand: inlineCode, lang: Awk, lastOperand: 1,
		inline: "-e --source", files: "-f --file -E --exec", loads: "-i --include -l --load", values: "-W",
	},
	{names: "sed gsed", abuse: "--expression", operand: inlineCode, lang: Sed, inline: "-e --expression", files: "-f --file", attached: "-i"},
	{
		names: "make gmake", abuse: "--eval", operand: assignments, lang: Make, attached: "-j -l -O",
		loads: "-f --file --makefile", commands: "-E --eval",
	},
	{
		// gdb takes every option with one dash or two.
		names: "gdb gdb-multiarch", abuse: "-ex", lang: Console, runsStdin: true, longNames: true, unless: "-batch --batch",
		expands: "-ex -iex -eval-command -init-eval-command --ex --iex --eval-command --init-eval-command",
		loads:   "-x -ix -command -init-command --command --init-command", modules: "--args -args",
		values: "-c -d -e -p -s -se -cd -core -directory -exec -pid -symbols -tty -interpreter -i",
	},
	{
		names: "lldb", abuse: "--one-line", lang: Console, runsStdin: true, unless: "-b --batch",
		expands: "-o -O -k --one-line --one-line-before-file --one-line-on-crash", loads: "-s -S -K --source", values: "-a -c -f -n -p --core --file --arch",
	},
	{
		// An option's value follows an =, but for -e and -r.
		names: "latexmk", abuse: "-pdflatex", lang: Perl, longNames: true, noEnd: true, inline: "-e", loads: "-r",
		commands: latexmkCommands, attached: latexmkCommands,
	},
	{names: "pdflatex xelatex lualatex latex", abuse: "-shell-escape", longNames: true, values: "-output-directory -jobname -interaction"},
}

const latexmkCommands = "-latex -pdflatex -lualatex -xelatex -dvilualatex"

// wrappers run the command that follows their own options.
var wrappers = []program{
	{names: "sudo doas", operand: subprocess},
	{names: "pkexec", operand: subprocess, values: "-u --user"},
	{names: "gosu su-exec chroot taskset chrt", operand: subprocess, skip: 1, values: "--userspec --groups"},
	{names: "env cross-env", operand: subprocess, commands: "-S --split-string", values: "-a -P --argv0"},
	{names: "timeout gtimeout", operand: subprocess, skip: 1},
	{names: "nice", operand: subprocess},
	{names: "ionice", operand: subprocess},
	{names: "stdbuf", operand: subprocess},
	{names: "setpriv", operand: subprocess},
	{names: "strace ltrace", operand: subprocess},
	{names: "nsenter", operand: subprocess, attached: "-m -u -i -n -p -C -U -T -r -w"},
	{names: "unshare", operand: subprocess},
	{names: "prlimit", operand: subprocess},
	{names: "nohup setsid builtin busybox unbuffer fakeroot firejail valgrind torsocks", operand: subprocess},
	{names: "proxychains", operand: subprocess, values: "-f"},
	{names: "sandbox-exec", operand: subprocess, values: "-f -n -p -D"},
	{names: "systemd-run", operand: subprocess, values: "-u -p -E -H -M --unit --property --setenv --uid --gid --slice --description --working-directory"},
	{names: "exec", operand: subprocess, values: "-a"},
	{names: "command", operand: subprocess, values: "-v -V"}, // with -v the name is only looked up
	{names: "caffeinate", operand: subprocess, values: "-t -w"},
	{names: "flock", operand: subprocess, skip: 1, scripts: "-c --command"},
	{names: "time", operand: subprocess, values: "-f -o --format --output"},
	{names: "xvfb-run", operand: subprocess, values: "-e -f -n -p -s -w --server-args --server-num"},
	{names: "xargs", style: xargsStyle, operand: subprocess, values: "-J", attached: "-e -i -l"},
	{names: "parallel", operand: shellLine, values: "-j -P -n -N -a -I -S --jobs --max-args --arg-file --sshlogin --timeout --joblog"},
	{names: "xcrun", operand: subprocess, longNames: true, values: "-sdk --sdk -toolchain --toolchain -f -find --find"},
	{names: "su", abuse: "--command", scripts: "-c --command --session-command", loads: "-s --shell", runsStdin: true},
	{names: "runuser", abuse: "--command", scripts: "-c --command --session-command", loads: "-s --shell", style: runuserStyle},
	{names: "sg", operand: shellLine, skip: 1, scripts: "-c"},
	{names: "wsl", operand: shellLine, runsStdin: true, modules: "-e --exec", values: "-d -u --distribution --user --cd --shell-type"},
	{names: "script", abuse: "--command", scripts: "-c --command"},
	{names: "nix-shell", abuse: "--run", scripts: "--run --command", guesses: true, flags: "--pure -p --packages"},
	{
		names: "conda mamba micromamba", values: "-n -p -c -f -r --name --prefix --channel --file --clone --revision --solver --root-prefix",
		subcommands: []program{{names: "run", operand: subprocess, values: "-n --name -p --prefix --cwd -r --root-prefix"}},
	},
	{names: "poetry pipenv pdm hatch pixi rye", guesses: true, subcommands: []program{
		{names: "run", operand: subprocess, values: "-C --directory -P --project -p -e --environment --manifest-path"},
	}},
	{names: "bundle", guesses: true, subcommands: []program{{names: "exec", operand: subprocess, values: "--gemfile"}}},

	// For these a leading dash changes nothing that matters.
	{
		names: `echo printf sleep true false : test [ cd pwd exit return set unset shift wait which where whereis type
			basename dirname realpath seq expr yes uname whoami id printenv tr write-host write-output`,
		style: harmless,
	},
}

// terminals run a shell on this host that outlives the call.
var terminals = []program{
	{names: "tmux", abuse: "-c", style: tmuxStyle, scripts: "-c", loads: "-f", subcommands: []program{
		{names: "send-keys send", operand: keys},
		{names: "new-session new", operand: lineOrWords, lang: TmuxFormat, expands: "-s -n -c -F"},
		{names: "new-window neww", operand: lineOrWords, lang: TmuxFormat, expands: "-n -c -F"},
		{names: "split-window splitw", operand: lineOrWords, lang: TmuxFormat, expands: "-c -F", values: "-p"},
		{names: "respawn-pane respawnp", operand: lineOrWords},
		{names: "respawn-window respawnw", operand: lineOrWords},
		{names: "display-popup popup", operand: lineOrWords},
		{names: "set-buffer setb", operand: keys}, // which is there to be pasted
		{names: "set-option set", operand: settingName, riskySettings: "default-command default-shell lock-command copy-command"},
		{names: "run-shell run", operand: shellLine},
		{names: "pipe-pane pipep", operand: shellLine},
		{names: "if-shell if", operand: statements, lang: Console},
		{names: "source-file source", operand: scriptFile},
		{names: "display-message display", operand: inlineCode, lang: TmuxFormat, expands: "-F"},
		{names: "rename-session rename", operand: inlineCode, lang: TmuxFormat},
		{names: "rename-window renamew", operand: inlineCode, lang: TmuxFormat},
	}},
	{names: "screen", abuse: "-c", style: screenStyle, operand: subprocess, loads: "-c -s", values: "-S -e -h -p -t -T"},
}

var screenCommands = []program{
	{names: "stuff", operand: keys},
	{names: "exec screen", operand: subprocess, values: "-t -T -h"},
	{names: "eval", operand: statements, lang: Console},
}

const (
	npmLoads = "--script-shell --node-options --userconfig --registry"
	pipLoads = "-i --index-url --extra-index-url --python"
	uvLoads  = "--from --with --with-editable --with-requirements --index --index-url --default-index --extra-index-url"
	// go's flag package takes every option with one dash or two.
	goCommands = "-toolexec -exec -vettool --toolexec --exec --vettool"
	// pnpm and yarn have most of npm's options, and these.
	npmValues = "--prefix --cache --loglevel --cwd --dir --filter --reporter --network-timeout"
)

var (
	npmExec     = program{names: "exec x dlx", operand: subprocess, scripts: "-c --call", loads: "-p --package", values: "-w --workspace"}
	npmInstall  = program{names: "install i add", abuse: "--script-shell", operand: packages, unless: "--ignore-scripts --dry-run"}
	npmCommands = []program{npmExec, npmInstall, {names: "init create", abuse: "--script-shell", operand: subprocess}}
	pipInstall  = program{names: "install download wheel", abuse: "--log", operand: packages, loads: "-e --editable -r --requirement"}
	uvRun       = program{names: "run", operand: subprocess, loads: uvLoads + " -w"}
)

var packageTools = []program{
	{names: "npx pnpx bunx", operand: subprocess, scripts: "-c --call", loads: npmLoads + " -p --package", values: npmValues + " -w --workspace"},
	{names: "npm", abuse: "--script-shell", inherits: true, loads: npmLoads, values: npmValues + " -C -m", subcommands: npmCommands},
	{names: "pnpm", abuse: "--config.script-shell", inherits: true, loads: npmLoads, values: pnpmValues, subcommands: npmCommands},
	{names: "yarn", abuse: "--use-yarnrc", inherits: true, loads: npmLoads + " --use-yarnrc", values: pnpmValues, subcommands: npmCommands},
	{names: "pip", abuse: "--log", inherits: true, loads: pipLoads, subcommands: []program{pipInstall}},
	{names: "pipx", abuse: "--pip-args", values: "--python --suffix", loads: "--pip-args -i --index-url", subcommands: []program{
		{names: "run", operand: subprocess, loads: "--spec --pip-args -i --index-url", values: "--python"},
		{names: "install", abuse: "--pip-args", operand: packages, loads: "--pip-args -i --index-url", values: "--python --suffix"},
	}},
	named("uvx", uvRun),
	{names: "uv", abuse: "--python", inherits: true, loads: uvLoads, subcommands: []program{
		uvRun,
		{names: "add", abuse: "--python", operand: packages},
		{names: "pip", abuse: "--python", inherits: true, subcommands: []program{{names: "install", abuse: "--python", operand: packages}}},
		{names: "tool", abuse: "--with", inherits: true, subcommands: []program{uvRun, {names: "install", abuse: "--with", operand: packages}}},
	}},
	{
		names: "go", abuse: "-toolexec", longNames: true, inherits: true, commands: goCommands, loads: "-ldflags -overlay", values: "-o -f -reuse",
		subcommands: []program{
			{names: "run", abuse: "-exec", longNames: true, operand: scriptFile},
			{names: "doc version env fmt mod", longNames: true},
		},
	},
	{names: "cargo", abuse: "--config", inherits: true, settings: "--config", riskySettings: "runner rustc linker", subcommands: []program{
		{names: "install", abuse: "--config", loads: "--git --path --index"},
	}},
	{names: "gcc g++ cc c++ clang clang++", abuse: "-wrapper", longNames: true, noEnd: true, commands: "-wrapper", loads: "-B -fplugin -specs", values: compilerValues},
	{names: "cmake", abuse: "-P", guesses: true, loads: "-P -C --toolchain"},
}

const compilerValues = "-o -x -D -I -L -U -l -MF -MT -arch -framework -include -isysroot -isystem -target -Xlinker -Xclang"

const pnpmValues = npmValues + " -C -F --tag --access --otp --depth --audit-level --store-dir --modules-folder"
