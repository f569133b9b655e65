package argv

// git's subcommands each have their own options: -m takes a message in commit, and nothing in branch.

const (
	// Before a revision, "--" would make it a path.
	endOfOptions = "--end-of-options"

	gitRisks = `sshcommand fsmonitor pager editor askpass hookspath gitproxy alias. credential.helper .cmd .command .textconv
		.clean .smudge .process .driver .program diff.external uploadpack receivepack include.path protocol.`

	// The options of the diff and revision machinery that take the next word.
	gitRevisionValues = `-n -S -G -L -O -I -l --max-count --skip --since --after --until --before --author --committer --grep
		--grep-reflog --date --encoding --exclude --glob --output --diff-filter --diff-algorithm --src-prefix --dst-prefix
		--line-prefix --word-diff-regex --find-object --anchored --ignore-matching-lines --inter-hunk-context --stat-width
		--decorate-refs --decorate-refs-exclude --diff-merges --min-age --max-age --skip-to --rotate-to`
	gitTransferValues = `-o -j --depth --deepen --shallow-since --shallow-exclude --jobs --filter --server-option --refmap
		--negotiation-tip`
	gitMergeValues = "-s -X --strategy --strategy-option --cleanup"
	gitRefValues   = "--contains --no-contains --merged --no-merged --points-at --sort --format"
)

var gitTools = []program{
	{
		names: "git", stop: none, abuse: "-c", settings: "-c --config-env", riskySettings: gitRisks,
		values: "-C --git-dir --work-tree --namespace --attr-source",
		subcommands: []program{
			{
				names: "log show diff whatchanged shortlog rev-list reflog diff-tree diff-index diff-files range-diff",
				abuse: "--output", values: gitRevisionValues, stop: endOfOptions,
			},
			{names: "blame annotate", stop: none, abuse: "--output", values: "-L -S --contents --date --since --ignore-rev --ignore-revs-file"},
			{names: "format-patch", stop: none, abuse: "--output", values: "-o -v --output-directory --subject-prefix --to --cc --base --start-number"},
			{names: "difftool", stop: none, abuse: "--extcmd", commands: "-x --extcmd", values: "-t --tool"},
			{
				names: "clone", abuse: "--upload-pack", commands: "-u --upload-pack", loads: "--template",
				settings: "-c --config", riskySettings: gitRisks,
				values: gitTransferValues + " -b --branch --origin --reference --reference-if-able --separate-git-dir --revision --bundle-uri",
			},
			{names: "fetch pull", abuse: "--upload-pack", commands: "--upload-pack", values: gitTransferValues + " " + gitMergeValues},
			{names: "ls-remote", abuse: "--upload-pack", commands: "--upload-pack --exec", values: "-o --sort --server-option", lastOperand: 1},
			{names: "push", abuse: "--receive-pack", commands: "--receive-pack --exec", values: "-o --push-option --repo --recurse-submodules"},
			{names: "archive", abuse: "--output", commands: "--exec", values: "-o --output --format --prefix --remote --add-file"},
			{
				names: "grep", stop: none, pattern: "-e", abuse: "--open-files-in-pager",
				values: "-e -f -m -A -B -C --max-count --max-depth --context --after-context --before-context --threads",
			},
			{names: "rebase", abuse: "--exec", commands: "-x --exec", values: gitMergeValues + " -C --onto --empty --whitespace"},
			{names: "merge", abuse: "--strategy", values: gitMergeValues + " -m -F --message --file --into-name"},
			{names: "cherry-pick revert", abuse: "--strategy", values: "-m -X --mainline --strategy --strategy-option --cleanup"},
			{
				names: "commit", abuse: "--amend",
				values: `-m -F -C -c -t --message --file --author --date --reuse-message --reedit-message --fixup --squash
					--template --cleanup --trailer --pathspec-from-file`,
			},
			{
				names: "checkout switch restore", stop: none, abuse: "--force",
				values: "-b -B -c -C -s --orphan --create --force-create --source --conflict --pathspec-from-file",
			},
			{names: "reset", stop: none, abuse: "--hard", values: "--pathspec-from-file"},
			{names: "add rm mv clean", abuse: "--force", values: "--chmod --exclude --pathspec-from-file"},
			{names: "branch", abuse: "--force", values: gitRefValues + " -u --set-upstream-to"},
			{names: "tag", abuse: "--force", values: gitRefValues + " -m -F -u --message --file --local-user --cleanup --trailer"},
			{names: "stash", stop: none, abuse: "--output", values: "-m --message --pathspec-from-file"},
			{names: "init", abuse: "--template", loads: "--template", values: "-b --initial-branch --separate-git-dir --object-format"},
			{names: "config", abuse: "--file", values: "-f -t --file --type --default --blob --comment --value"},
			{names: "apply am", abuse: "--unsafe-paths", values: "-p -C --directory --exclude --include --whitespace"},
			{names: "worktree", stop: none, abuse: "--force", values: "-b -B --reason --expire"},
			{names: "remote", stop: none, values: "-t -m"},
			{names: "bisect", stop: none, subcommands: []program{{names: "run", operand: subprocess, values: none}}},
			{names: "submodule", stop: none, flags: "-q --quiet --init --recursive --remote -f --force", subcommands: []program{
				{names: "foreach", operand: shellLine, values: none},
			}},
			{
				stop:   none,
				names:  "status rev-parse ls-files ls-tree cat-file describe merge-base show-ref for-each-ref check-ignore name-rev",
				values: gitRefValues + " -x -X --exclude --exclude-from --match --count --default --prefix --git-path --candidates",
			},
			{names: "*", stop: none},
		},
	},
	{
		names: "gh", stop: none, flags: ghFlags,
		subcommands: []program{
			{names: "api", abuse: "--input", flags: "-i --include --paginate --silent --slurp --verbose"},
			{names: "release run", abuse: "--dir", flags: ghFlags},
		},
	},
}

const ghFlags = `--web --draft --fill --comments --merge --squash --rebase --auto --admin --delete-branch --yes --public --private
	--force --log --log-failed --approve --watch --clone --prerelease --generate-notes --patch --name-only`
