package argv

// git's subcommands each have their own options: -m takes a message in commit, and nothing in branch.

const (
	// Before a revision, "--" would make it a path.
	endOfOptions = "--end-of-options"

	gitRisks = `sshcommand fsmonitor pager editor askpass hookspath gitproxy alias. credential.helper .helper .cmd .command .textconv
		.clean .smudge .process .driver .program diff.external uploadpack receivepack include.path includeif. protocol.`

	// The options of the diff and revision machinery that take the next word, which no subcommand's help lists.
	gitRevisionValues = `-S -G -L -O -I -l --max-count --skip --since --after --until --before --author --grep
		--grep-reflog --date --encoding --exclude --glob --diff-filter --diff-algorithm --src-prefix --dst-prefix
		--line-prefix --word-diff-regex --find-object --anchored --ignore-matching-lines --inter-hunk-context --stat-width
		--decorate-refs --decorate-refs-exclude --diff-merges --min-age --max-age --skip-to --rotate-to`
)

var gitTools = []program{
	{
		names: "git", abuse: "-c", stop: none, settings: "-c --config-env", riskySettings: gitRisks,
		values: "-C --git-dir --work-tree --namespace --attr-source", loads: "--exec-path", attached: "--exec-path",
		subcommands: []program{
			{
				names: "log show diff whatchanged rev-list diff-tree diff-index diff-files", abuse: "--output",
				stop: endOfOptions, writes: "--output", values: gitRevisionValues + " -n --committer", attached: "-U -M -C -B",
			},
			{names: "reflog range-diff", abuse: "--output", stop: none, writes: "--output", values: gitRevisionValues + " -n --committer", attached: "-U -M -C -B"},
			{names: "shortlog", abuse: "--output", stop: none, writes: "--output", values: gitRevisionValues, attached: "-w"},
			{names: "blame annotate", abuse: "--output", stop: none, values: "--date --since", attached: "-C -M"},
			{names: "format-patch", abuse: "--output", stop: none},
			{names: "difftool", abuse: "--extcmd", stop: none, commands: "-x --extcmd"},
			{
				names: "clone", abuse: "--upload-pack", commands: "-u --upload-pack", loads: "--template",
				settings: "-c --config", riskySettings: gitRisks, values: "--revision --ref-format",
			},
			{names: "fetch pull", abuse: "--upload-pack", commands: "--upload-pack"},
			{names: "ls-remote", abuse: "--upload-pack", commands: "--upload-pack --exec", lastOperand: 1},
			{names: "push", abuse: "--receive-pack", commands: "--receive-pack --exec"},
			{names: "archive", abuse: "--output", commands: "--exec", writes: "-o --output"},
			{
				names: "grep", abuse: "--open-files-in-pager", stop: none, pattern: "-e",
				commands: "-O --open-files-in-pager", attached: "-O --open-files-in-pager", values: "-e",
			},
			{names: "rebase", abuse: "--exec", commands: "-x --exec", attached: "-S -r"},
			{names: "merge cherry-pick revert", abuse: "--strategy", attached: "-S"},
			{names: "commit", abuse: "--amend", attached: "-S -u"},
			{names: "checkout restore", abuse: "--force", stop: none},
			{names: "reset", abuse: "--hard", stop: none},
			{names: "add rm mv clean branch switch", abuse: "--force"},
			{names: "tag", abuse: "--force", attached: "-n", values: "--trailer"},
			{names: "stash", abuse: "--output", stop: none, writes: "--output", values: "-m --message --pathspec-from-file"},
			{names: "init", abuse: "--template", loads: "--template"},
			{
				names: "config", abuse: "--file", operand: settingName, riskySettings: gitRisks, values: "--comment --value",
				unless: "--get --get-all --get-regexp --get-urlmatch --unset --unset-all --rename-section",
				subcommands: []program{
					{names: "set", abuse: "--file", operand: settingName, riskySettings: gitRisks, values: "-f --file --type --comment --value"},
					{names: "get unset list", abuse: "--file", values: "-f --file --type --default --value --url"},
				},
			},
			{names: "apply am", abuse: "--unsafe-paths"},
			{names: "worktree", abuse: "--force", stop: none, values: "-b -B --reason --expire"},
			{names: "remote", stop: none, values: "-t -m"},
			{names: "notes", stop: none, values: "-m -F -c -C -s --message --file --reuse-message --reedit-message --strategy"},
			{names: "status", attached: "-u -M"},
			{names: "rev-parse", stop: none, values: "--default --prefix --git-path --resolve-git-dir"},
			{
				names: "filter-branch", abuse: "--tree-filter", stop: none, values: "-d --subdirectory-filter --original --state-branch",
				commands: "--setup --env-filter --tree-filter --index-filter --parent-filter --msg-filter --commit-filter --tag-name-filter",
			},
			{names: "send-email", abuse: "--to-cmd", guesses: true, commands: "--to-cmd --cc-cmd --header-cmd --sendmail-cmd --smtp-server"},
			{names: "bisect", stop: none, subcommands: []program{{names: "run", operand: subprocess}}},
			{
				names: "submodule", stop: none, values: "-b -j -n --branch --name --reference --depth --jobs --filter --summary-limit",
				subcommands: []program{{names: "foreach", operand: lineOrWords}},
			},
		},
	},
	{names: "hg", abuse: "--config", guesses: true, commands: "-e --ssh --remotecmd", settings: "--config", riskySettings: "hooks. alias. ssh editor pager"},
	{names: "svn", abuse: "--config-option", guesses: true, commands: "--diff-cmd --diff3-cmd --editor-cmd", loads: "--config-option --config-dir"},
	{names: "gh", subcommands: []program{
		{names: "api", abuse: "--input"},
		{names: "release run", abuse: "--dir", inherits: true},
	}},
}
