package argv

// Programs whose job is to run other code. A version at the end of a name, as in python3.12, is ignored.

var interpreters = []program{
	{names: "sh bash dash ash zsh ksh mksh fish csh tcsh", style: posixShell},
	{names: "cmd", style: cmdShell},
	{names: "powershell pwsh", style: powerShellStyle},
	{names: "eval watch", operand: shellLine, values: "-n --interval"},
	{names: "source .", operand: scriptFile, values: none},
	{
		names: "python pythonw pypy py", abuse: "-c", operand: scriptFile, lang: Python,
		inline: "-c", inlineEnds: true, modules: "-m", values: "-W -X --check-hash-based-pycs",
	},
	{
		names: "node nodejs tsx ts-node", abuse: "--eval", operand: scriptFile, lang: JavaScript, longNames: true,
		inline: "-e --eval -p --print -pe", loads: "-r --require --import --loader --experimental-loader --env-file",
		values: `-C --conditions --input-type --title --inspect-port --watch-path --test-name-pattern --test-reporter
			--test-reporter-destination --disable-warning --run --tsconfig --project -P`,
	},
	{names: "deno", subcommands: []program{
		{names: "eval", operand: inlineCode, lang: JavaScript, lastOperand: 1, values: "--ext -c --config"},
		{
			names: "run serve", abuse: "--allow-all", operand: scriptFile, lang: JavaScript,
			loads: "-c --config --import-map --preload", values: "--ext --location --seed --cert --port --host -L --log-level",
		},
	}},
	{
		names: "bun", abuse: "--eval", operand: scriptFile, lang: JavaScript,
		inline: "-e --eval -p --print", loads: "-r --preload", values: "--cwd --env-file -c --config",
		subcommands: []program{
			{names: "x", operand: subprocess, loads: "-p --package", values: none},
			{names: "run", abuse: "--preload", operand: scriptFile, loads: "-r --preload", values: "--cwd --env-file --filter"},
			{names: "add install i remove update test build pm create init", abuse: "--config", flags: "-d -D -g --dev --global"},
		},
	},
	{names: "ruby", abuse: "-e", operand: scriptFile, lang: Ruby, inline: "-e", loads: "-r -I", values: "-C -E"},
	{names: "perl", abuse: "-e", operand: scriptFile, lang: Perl, inline: "-e -E", loads: "-M -m -I", values: none},
	{
		names: "php", abuse: "-r", operand: scriptFile, lang: PHP, inline: "-r -B -R -E", files: "-f -F", loads: "-c -z",
		settings: "-d", riskySettings: "auto_prepend_file auto_append_file extension", values: "-S -t",
	},
	{names: "lua luajit", abuse: "-e", operand: scriptFile, lang: Lua, inline: "-e", loads: "-l", values: none},
	{names: "rscript", abuse: "-e", operand: scriptFile, lang: R, inline: "-e", values: none},
	// With -l JavaScript, single quotes are not seen as strings, which errs towards a finding.
	{names: "osascript", abuse: "-e", operand: scriptFile, lang: AppleScript, inline: "-e", values: "-l -s"},
	{
		names: "java", abuse: "-javaagent", operand: scriptFile, longNames: true, modules: "-jar -m --module",
		loads: "-cp -classpath --class-path -p --module-path", values: "--add-opens --add-exports --add-modules --source",
	},
	{
		names: "awk gawk mawk nawk", abuse: "-f", operand: inlineCode, lang: Awk, lastOperand: 1,
		inline: "-e --source", files: "-f --file -E --exec", loads: "-i --include -l --load", values: "-F -v --field-separator --assign",
	},
	{
		names: "sed gsed", abuse: "--expression", operand: inlineCode, lang: Sed,
		inline: "-e --expression", files: "-f --file", values: "-l --line-length",
	},
}

// none is the list of values of a program whose other options are all flags.
const none = " "

// wrappers run the command that follows their own options.
var wrappers = []program{
	{
		names: "sudo doas", operand: subprocess,
		values: "-u -g -h -p -C -D -R -T -U -r -t --user --group --host --prompt --chdir --chroot",
	},
	{names: "env", operand: subprocess, commands: "-S --split-string", values: "-u -C -a -P --unset --chdir --argv0"},
	{names: "timeout gtimeout", operand: subprocess, skip: 1, values: "-k -s --kill-after --signal"},
	{names: "nice", operand: subprocess, values: "-n --adjustment"},
	{names: "ionice", operand: subprocess, values: "-c -n -p --class --classdata"},
	{names: "nohup setsid builtin busybox unbuffer", operand: subprocess, values: none},
	{names: "exec", operand: subprocess, values: "-a"},
	{names: "command", operand: subprocess, values: "-v -V"}, // with -v the name is only looked up
	{names: "caffeinate", operand: subprocess, values: "-t -w"},
	{names: "chroot taskset chrt", operand: subprocess, skip: 1, values: "--userspec --groups"},
	{names: "flock", operand: subprocess, skip: 1, scripts: "-c --command", values: "-w -E --timeout"},
	{names: "stdbuf", operand: subprocess, values: "-i -o -e --input --output --error"},
	{names: "time", operand: subprocess, values: "-f -o --format --output"},
	{names: "strace ltrace", operand: subprocess, values: "-e -o -p -s -u -E -P -a -b -I -O -S -X"},
	{names: "xvfb-run", operand: subprocess, values: "-e -f -n -p -s -w --server-args --server-num"},
	{
		names: "xargs", operand: subprocess,
		values: "-a -d -E -I -J -L -n -P -s --arg-file --delimiter --max-args --max-procs --max-chars",
	},
	{names: "xcrun", operand: subprocess, longNames: true, values: "-sdk --sdk -toolchain --toolchain -f -find --find"},
	{names: "su runuser", abuse: "--command", scripts: "-c --command", loads: "-s --shell", values: "-g -G -u -w --group --user"},
	{names: "script", abuse: "--command", scripts: "-c --command", values: "-E -I -O -B -T -m -o"},
	{names: "conda mamba micromamba", flags: "-y --yes -q --quiet --json", subcommands: []program{
		{names: "run", operand: subprocess, values: "-n --name -p --prefix --cwd -r --root-prefix"},
	}},
	{names: "poetry pipenv pdm hatch pixi rye", subcommands: []program{
		{names: "run", operand: subprocess, values: "-C --directory -P --project -p -e --environment --manifest-path"},
	}},
	{names: "bundle", subcommands: []program{{names: "exec", operand: subprocess, values: "--gemfile"}}},

	// For these a leading dash changes nothing that matters.
	{
		names: `echo printf sleep true false : test [ cd pwd exit return set unset shift wait which where whereis type
			basename dirname realpath seq expr yes uname whoami id printenv tr write-host write-output`,
		style: harmless,
	},
}

const (
	npmFlags = `-g --global -D --save-dev -S --save -E --save-exact -O --save-optional -P --save-prod -y --yes -f --force
		-s --silent -q --quiet --json --long --parseable --all --dry-run --production --prod --dev --legacy-peer-deps
		--ignore-scripts --if-present --offline --prefer-offline --frozen-lockfile --package-lock-only --workspaces
		--verbose -r --recursive --latest --exact`
	npmLoads = "--script-shell --node-options --userconfig --registry"

	pipFlags = `-U --upgrade -q --quiet -v --verbose --user --pre --force-reinstall -I --ignore-installed --dry-run -y --yes
		--break-system-packages --disable-pip-version-check --require-hashes --isolated --outdated --files --system`
	uvLoads  = "--from --with -w --with-editable --with-requirements --index --index-url --default-index --extra-index-url"
	uvValues = `-p --python --directory --project --package --extra --group --only-group --no-group --env-file --cache-dir
		--config-file --color -c --constraints --overrides --python-preference --prerelease --resolution --index-strategy
		--exclude-newer --link-mode --refresh-package --reinstall-package -P --upgrade-package -f --find-links`
)

var (
	npmExec = program{
		names: "exec x dlx", operand: subprocess, scripts: "-c --call", loads: npmLoads + " -p --package",
		values: "-w --workspace --prefix --cache --loglevel",
	}
	uvRun = program{names: "run", operand: subprocess, loads: uvLoads, values: uvValues}
)

// named returns p under other names.
func named(names string, p program) program {
	p.names = names
	return p
}

var packageTools = []program{
	named("npx pnpx bunx", npmExec),
	{names: "npm", abuse: "--script-shell", flags: npmFlags, loads: npmLoads, subcommands: []program{npmExec}},
	{names: "pnpm", abuse: "--config.script-shell", flags: npmFlags + " -w", loads: npmLoads, subcommands: []program{npmExec}},
	{names: "yarn", abuse: "--use-yarnrc", flags: npmFlags, loads: npmLoads + " --use-yarnrc", subcommands: []program{npmExec}},
	{names: "pip", abuse: "--log", flags: pipFlags, loads: "-i --index-url --extra-index-url --python"},
	{names: "pipx", abuse: "--pip-args", flags: pipFlags, subcommands: []program{
		{names: "run", operand: subprocess, loads: "--spec --pip-args -i --index-url", values: "--python"},
	}},
	named("uvx", uvRun),
	{
		names: "uv", abuse: "--python", loads: uvLoads,
		flags: pipFlags + " --dev --frozen --locked --offline --all-extras --native-tls -n",
		subcommands: []program{
			uvRun,
			{names: "tool", abuse: "--with", flags: pipFlags, loads: uvLoads, subcommands: []program{uvRun}},
		},
	},
	{
		names: "go", abuse: "-toolexec", longNames: true, commands: "-toolexec -exec -vettool", flags: goFlags,
		subcommands: []program{
			{names: "run", abuse: "-exec", longNames: true, commands: "-toolexec -exec", flags: goFlags, operand: scriptFile},
			{names: "doc version env fmt mod", longNames: true, flags: goFlags + " -all -src -short -w"},
		},
	},
	{
		names: "cargo", abuse: "--config", settings: "--config", riskySettings: "runner rustc linker",
		flags: `-q --quiet -v --verbose -r --release --all --workspace --all-features --all-targets --lib --bins --tests
			--locked --frozen --offline --force --dev --check --dry-run`,
	},
	{
		names: "make gmake", abuse: "--eval", loads: "-f --file --makefile -E --eval",
		values: "-C --directory -I --include-dir -o -W -j -l",
	},
}

const goFlags = "-a -n -v -x -u -m -e -json -race -cover -short -trimpath -work -deps -failfast -benchmem"
