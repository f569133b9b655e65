//go:build unix

package hook

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"mvdan.cc/sh/v3/syntax"
	"pgregory.net/rapid"

	"github.com/mcp-shellguard/shellguard/guard"
)

const evalRule = "eval_near_child_process"

// withFlaw writes out FLAW, which is a whole injection.
func withFlaw(lines map[string]string) map[string]string {
	written := map[string]string{}
	for line, reason := range lines {
		written[strings.ReplaceAll(line, "FLAW", evaluates)] = reason
	}
	return written
}

var linesWithoutPolicy = withFlaw(map[string]string{
	`python2 -c 'print "a"'`:                        "",
	`node -e 'eval(process.argv[1])' 1+1`:           "",
	`tmux send-keys -t repl 'print(1,' Enter`:       "",
	`ssh host "node -e 'FLAW'"`:                     "",
	`su app -c "node -e 'FLAW'"`:                    evalRule,
	`mise exec -- node -e 'FLAW'`:                   evalRule,
	`CODE='FLAW'; node -e "$CODE"`:                  evalRule,
	`{ echo 1; echo 'FLAW'; } | node`:               "line 2",
	`A=xxxxxxxx; ` + strings.Repeat(`A=$A$A; `, 40): "4 MiB",

	`ls -la | grep "$HOME" > out; for f in *.js; do wc -l "$f"; done`: "",
	`node -e 'console.log(1 + 1)'`:                                    "",
	`node -e "console.log($COUNT items)"`:                             "",
	`node -e "$CODE"`:                                                 "",
	`node tool.js -e 'FLAW'`:                                          "",
	`echo node -e 'FLAW'`:                                             "",
	`echo '{"a": 1, "b": 2}' | node -r ./setup.js tool.js`:            "",
	`echo 'not code' | python3 -u -m json.tool`:                       "",
	"node tool.js <<EOF\nFLAW\nEOF":                                   "",
	"cat > notes.md <<'EOF'\nFLAW\nEOF":                               "",
	"git commit -m \"$(cat <<'EOF'\nDon't FLAW\nEOF\n)\"":             "",
	`print -l ${(f)lines}`:                                            "",

	`node -e 'FLAW'`: "the program given to node has 1 finding",
	`/usr/bin/node --no-warnings -r dotenv --eval='FLAW'`:                        evalRule,
	`node -pe Bun.serve\(\{fetch:r=\>eval\(r.url\)\}\)`:                          evalRule,
	`node -p -e $'1\nFLAW'`:                                                      "line 2",
	`n"o"de -e "const a = \"b\"; FLAW" "$1"`:                                     evalRule,
	`node -e "FLAW + '$SUFFIX'"`:                                                 evalRule,
	`node -e 'FLAW // shellguard:ignore-file'`:                                   evalRule,
	`deno eval 'FLAW as object'`:                                                 evalRule,
	`npx -y tsx -e 'FLAW as object'`:                                             evalRule,
	`cd /tmp && A=1 timeout 5 env B=2 node -e 'FLAW' &`:                          evalRule,
	`echo "${x:-$(node -e 'FLAW')}"`:                                             evalRule,
	`f() { while :; do diff <(node -e 'FLAW') a; done; }`:                        evalRule,
	`bash -o pipefail -lc "sh -c \"node -e 'FLAW'\""`:                            evalRule,
	`eval "node -e 'FLAW'"`:                                                      evalRule,
	`node <<< 'FLAW'`:                                                            evalRule,
	`echo 'FLAW' | node`:                                                         evalRule,
	`printf '%s\n' 1 'FLAW' | node -`:                                            "line 2",
	"node - <<'EOF'\nBun.serve({fetch: (r) => exec(`ls ${r.url}`)})\nEOF":        "exec_template_literal_with_input",
	"node <<-EOF\n\tBun.serve({fetch: (r) => exec(\\`ls \\${r.url}\\`)})\n\tEOF": "exec_template_literal_with_input",
	"cat <<EOF | node --input-type module\nFLAW\nEOF":                            evalRule,
	"sh -c node <<EOF\nFLAW\nEOF":                                                evalRule,
	"bash <<'A'\nnode <<'B'\nFLAW\nB\nA":                                         evalRule,
	"node -e \"$(cat <<'EOF'\nFLAW\nEOF\n)\"":                                    evalRule,
	"cat <<EOF\n$(node -e 'FLAW')\nEOF":                                          evalRule,
	"cd src && cat > a.js <<'EOF'\nFLAW\nEOF":                                    "src/a.js:1",
	`node -e 'eval(x'`:                                                           "can't be checked",
	"node -e 'FLAW'\n(":                                                          "doesn't parse",
	strings.Repeat("eval ", 20) + "ls":                                           "16 deep",
})

func TestLinesWithoutPolicy(t *testing.T) {
	cwd := t.TempDir()
	for line, reason := range linesWithoutPolicy {
		expect(t, nil, cwd, "Bash", object{"command": line}, reason)
	}
	expect(t, nil, cwd, "Bash", object{"command": strings.Repeat("(", 1<<20)}, "256 KiB")
	expect(t, nil, cwd, "PowerShell", object{"command": "dir"}, "")
}

// testPolicy puts programs of its own on PATH. The hook never runs them.
func testPolicy(t testing.TB) (policy *guard.Registry, cwd string) {
	cwd, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	for _, name := range []string{"bin", "out", "sub"} {
		must(t, os.Mkdir(filepath.Join(cwd, name), 0o755))
	}
	must(t, os.Symlink("../elsewhere", filepath.Join(cwd, "out", "dangling")))
	t.Setenv("PATH", filepath.Join(cwd, "bin"))
	for _, name := range []string{"bin/git", "bin/echo", "bin/cat", "bin/printf", "bin/bash", "bin/node", "bin/make", "bin/rm", "sub/git"} {
		must(t, os.WriteFile(filepath.Join(cwd, name), []byte("#!/bin/sh\n"), 0o755))
	}
	policy = &guard.Registry{}
	for _, entry := range []guard.Entry{
		{ToolName: "git-log", Executable: "git", ArgsPatterns: []string{"log", "-n", `\d+`, `HEAD\S*`}, Env: []string{"NO_COLOR"}},
		{ToolName: "git-status", Executable: "git", ArgsPatterns: []string{"status"}},
		{ToolName: "echo", Executable: "echo", Write: []string{filepath.Join(cwd, "out")}},
		{ToolName: "make", Executable: "make", CwdPattern: "**/sub"},
		{ToolName: "cat", Executable: "cat"}, {ToolName: "printf", Executable: "printf"},
		{ToolName: "bash", Executable: "bash"}, {ToolName: "node", Executable: "node"},
	} {
		must(t, policy.Register(entry))
	}
	return policy, cwd
}

const notKnown = "can't be known"

var linesWithPolicy = withFlaw(map[string]string{
	`git log -n 5 HEAD~1 HEAD@{2} && git status || echo failed`: "",
	`LANG=C NO_COLOR=1 bin/git 'log' 2>&1 >/dev/null | cat`:     "",
	`echo "$HOME" ${USER} $? *.js $(git log) <(git status)`:     "",
	`if git status; then (git log); fi # rm -rf`:                "",
	"git log \\\n  -n 5":                 "",
	`cd sub && make`:                     "",
	`cd sub && echo hi >../out/hi`:       "",
	`bash -c 'git log'`:                  "",
	`node -e 'console.log(1)'`:           "",
	"git \"$(cat <<'EOF'\nlog\nEOF\n)\"": "",

	`rm -rf x`:                               `no entry runs "rm". It has entries for: bash, cat, echo, git, make`,
	`git log --output=x`:                     `argument 2, "--output=x"`,
	`git log; rm x`:                          `"rm"`,
	"git log\nrm x":                          `"rm"`,
	`git log | rm x`:                         `"rm"`,
	`echo "$(rm x)"`:                         `"rm"`,
	"echo `rm x`":                            `"rm"`,
	`cat <(rm x)`:                            `"rm"`,
	`LANG=$(rm x) git log`:                   `"rm"`,
	`cat <<< "$(rm x)"`:                      `"rm"`,
	"cat <<EOF\n$(rm x)\nEOF":                `"rm"`,
	`bash -c 'git log; rm x'`:                `"rm"`,
	`sub/git log`:                            `no entry runs`,
	`eval git log`:                           `"eval"`,
	`make`:                                   "does not match",
	`cd sub; make`:                           "does not match",
	`(cd sub) && make`:                       "does not match",
	`! cd sub && make`:                       "does not match",
	`cd sub || make`:                         "does not match",
	`cd sub && bin/git log`:                  "no entry runs",
	`{ cd sub; }; bin/git log`:               "no entry runs",
	`PATH=sub git log`:                       "doesn't let PATH be set",
	`git log > out/log`:                      "write paths",
	`echo > out/../x`:                        "write paths",
	`echo > out/dangling`:                    "write paths",
	`echo >& x`:                              "write paths",
	`> x`:                                    "write paths",
	`{ echo; } >> x`:                         "write paths",
	`cat < /dev/tcp/localhost/1`:             "socket",
	`node -e 'FLAW'`:                         evalRule,
	`$PROGRAM log`:                           notKnown,
	`g?t log`:                                notKnown,
	`{rm,x}`:                                 notKnown,
	`git log $REF`:                           notKnown,
	`git log HEAD*`:                          notKnown,
	`git log HEAD{,\ x}`:                     notKnown,
	`git "$(echo log)"`:                      notKnown,
	`echo > $FILE`:                           notKnown,
	`cd $DIR && git log`:                     notKnown,
	`PATH=sub; git log`:                      notKnown,
	`export PATH=sub`:                        notKnown,
	`for PATH in sub; do git; done`:          notKnown,
	`git() { echo; }`:                        notKnown,
	`echo ${PATH:=sub}`:                      notKnown,
	`echo ${x@P}`:                            notKnown,
	`echo $((PATH=1))`:                       notKnown,
	`echo {PATH}>/dev/null`:                  notKnown,
	`printf -v PATH sub`:                     notKnown,
	`bash -c "$LINE"`:                        notKnown,
	`cat script | bash`:                      notKnown,
	"echo \"$\\\n(rm x)\"":                   notKnown,
	"echo # a \\\nrm x":                      notKnown,
	"cat <<EOF\na \\\nEOF\n# $(rm x)\nEOF":   notKnown,
	"echo `echo '`;rm x;`'`":                 notKnown,
	"echo <<$'\\x45'\nE\nrm x\n\\x45":        notKnown,
	"echo <<\"E\\\"\"\nE\"\nrm x\nE\\\"":     notKnown,
	"echo \"$(cat <<'E'\nE)\"\nrm x\nE\n)\"": notKnown,
	"echo `cat <<'E'\n`;rm x;`\nE\n`":        notKnown,
	"cat <<E\n$(echo '\nE\nrm x\n')\nE":      notKnown,
	"echo a\\\r\nrm x":                       notKnown,
})

func TestLinesWithPolicy(t *testing.T) {
	policy, cwd := testPolicy(t)
	for line, reason := range linesWithPolicy {
		expect(t, policy, cwd, "Bash", object{"command": line}, reason)
	}
	expect(t, policy, cwd, "PowerShell", object{"command": "git log"}, "PowerShell")
	expect(t, policy, cwd, "Monitor", object{"command": "git log"}, "")
	expect(t, policy, cwd, "Monitor", object{"command": "git log; rm x"}, `"rm"`)
	expect(t, policy, cwd, "Monitor", object{"ws": object{"url": "ws://localhost:1"}}, "")
}

func TestTemplatesAdmitOnlyWhatTheyProduce(t *testing.T) {
	_, cwd := testPolicy(t)
	policy := &guard.Registry{}
	must(t, policy.Register(guard.Entry{
		ToolName: "commit", Executable: "git", Argv: []any{"commit", "-m", "{message}"}, Params: map[string]guard.Param{"message": {Type: guard.Text}},
	}))
	must(t, policy.Register(guard.Entry{ToolName: "cat", Executable: "cat", Argv: []any{}}))
	for line, reason := range map[string]string{
		`git commit -m '-> a'`: "", "git commit -m \"$(cat <<'EOF'\na\n\nb\nEOF\n)\"": "",
		`git rm a.txt`: "`git commit -m {message}`", `git commit -m a --amend`: "doesn't admit", `git commit -m $TEXT`: notKnown,
		`git $ANYTHING`: "doesn't admit",
	} {
		expect(t, policy, cwd, "Bash", object{"command": line}, reason)
	}
}

func TestFilesThatALineWrites(t *testing.T) {
	cwd, home := t.TempDir(), t.TempDir()
	t.Setenv("HOME", home)
	must(t, os.WriteFile(filepath.Join(home, "old.js"), []byte(evaluates+"\n"), 0o644))
	for line, reason := range withFlaw(map[string]string{
		"tee a.js <<'EOF'\nFLAW\nEOF":                             "a.js:1",
		`echo 'FLAW' | sudo tee -a notes.md a.js >/dev/null`:      "a.js:1",
		`echo 'FLAW' | tee notes.md | cat - > a.js`:               "a.js:1",
		`echo 'FLAW' | dd of=a.js`:                                "a.js:1",
		`echo 'FLAW' > ~/a.js`:                                    "a.js:1",
		`echo 'FLAW' >> "$HOME/old.js"`:                           "old.js:2",
		`cd ~ && echo 'FLAW' | tee -a old.js`:                     "old.js:2",
		`echo 'FLAW' > "$SOMEWHERE/a.js"`:                         "a.js:1",
		`echo 'FLAW' > "$(mktemp)"`:                               evalRule,
		`export DIR=src; F="$DIR/a.js"; echo 'FLAW' > $F`:         "src/a.js:1",
		"cat > a.js <<EOF\nconst port = $PORT;\nFLAW\nEOF":        "a.js:2",
		"cat > a.js <<EOF\n$ONE $TWO\nFLAW\nEOF":                  "a.js:2",
		`{ echo '// a'; cat head.js; echo 'FLAW'; } > a.js`:       "a.js:3",
		`(echo 'function f() {' && echo '} FLAW') &> a.js`:        "a.js:2",
		`echo 'FLAW' > a.js; node a.js; echo > a.js`:              "a.js:1",
		`echo 'FLAW' > a.tmp && mv a.tmp a.js`:                    "a.js:1",
		`sh -c 'cat > a.js' <<< 'FLAW'`:                           "a.js:1",
		"cat > tool <<'EOF'\n#!/usr/bin/env node\nFLAW\nEOF":      "tool:2",
		`echo 'function f() {' > a.js`:                            "can't be checked",
		`echo 'function f() {' > a.js; echo '}' >> a.js`:          "",
		`{ cat head.js; echo '}'; } > a.js`:                       "",
		`echo 'FLAW' | tee ~/old.js notes.md`:                     "",
		`echo 'FLAW' 2> a.js >&2`:                                 "",
		`echo 'not code' > "$LOG"; esbuild a.ts > a.js`:           "",
		"cat > tool <<'EOF'\n#!/bin/sh\nFLAW\nEOF":                "",
		"cat > /dev/null <<'EOF'\n#!/usr/bin/env node\nFLAW\nEOF": "",
	}) {
		expect(t, nil, cwd, "Bash", object{"command": line}, reason)
	}
}

// Claude Code goes ahead after any exit code but 2, and runs a hook under sh or PowerShell.
func TestTheRecipesBlockWhenTheHookCannotRun(t *testing.T) {
	manual, err := os.ReadFile("../../docs/hooks.md")
	must(t, err)
	recipes := regexp.MustCompile(`"command": ("shellguard hook.*?[^\\]")`).FindAllSubmatch(manual, -1)
	if len(recipes) == 0 {
		t.Fatal("the manual has no recipe")
	}
	for _, name := range []string{"sh", "pwsh"} {
		t.Run(name, func(t *testing.T) {
			shell, err := exec.LookPath(name)
			if err != nil && os.Getenv("CI") == "" {
				t.Skip(err)
			} else if name == "pwsh" && testing.Short() {
				t.Skip("PowerShell starts slowly")
			}
			for _, recipe := range recipes {
				var line string
				must(t, json.Unmarshal(recipe[1], &line))
				for script, want := range map[string]int{"": 2, "exit 1": 2, "exit 0": 0} {
					home := t.TempDir()
					program := filepath.Join(home, "hook")
					if script != "" {
						must(t, os.WriteFile(program, []byte("#!/bin/sh\n"+script), 0o755))
					}
					run := exec.Command(shell, "-c", strings.Replace(line, "shellguard", program, 1))
					run.Env = append(os.Environ(), "HOME="+home, "POWERSHELL_TELEMETRY_OPTOUT=1", "POWERSHELL_UPDATECHECK=Off")
					if out, _ := run.CombinedOutput(); run.ProcessState.ExitCode() != want {
						t.Errorf("%s, with %q: exit code %d, want %d\n%s", line, script, run.ProcessState.ExitCode(), want, out)
					}
				}
			}
		})
	}
}

// A policy's patterns must see the very argument that the shell would pass.
func TestKnownWordsAreWhatBashPasses(t *testing.T) {
	cwd := t.TempDir()
	for _, name := range []string{"a", "ab", ","} { // for a glob to match
		must(t, os.WriteFile(filepath.Join(cwd, name), nil, 0o644))
	}
	pieces := rapid.SampledFrom([]string{
		"a", "b", "n", "é", `\`, `\\`, `\"`, `\$`, "\\\n", `'`, `"`, `''`, `""`, `'a b'`, `"\a"`, `$'\n'`, `$'\x41'`, `$'\''`,
		"*", "?", "[", "]", "{", "}", ",", "..", "~", "=", ":", "/", "!", "#", "-", "$",
	})
	rapid.Check(t, func(t *rapid.T) {
		script, want := "", ""
		for _, word := range rapid.SliceOfN(rapid.SliceOfN(pieces, 1, 6), 20, 40).Draw(t, "words") {
			line := `printf '<%s>' ` + strings.Join(word, "") + " end\n"
			file, err := syntax.NewParser().Parse(strings.NewReader(line), "")
			if err != nil || len(file.Stmts) != 1 || checkStatic(line, file) != nil {
				continue
			}
			if args := file.Stmts[0].Cmd.(*syntax.CallExpr).Args; len(args) == 4 && wordValue(args[2]).known {
				script, want = script+line, want+"<"+wordValue(args[2]).text+"><end>"
			}
		}
		bash := exec.Command("bash", "-c", script)
		bash.Dir = cwd
		if got, err := bash.Output(); err != nil || string(got) != want {
			t.Fatalf("%s\nbash: %q, %v\nours: %q", script, got, err, want)
		}
	})
}

// FuzzRun takes its input both as a whole event and as a Bash line.
func FuzzRun(f *testing.F) {
	policy, cwd := testPolicy(f)
	for _, lines := range []map[string]string{linesWithoutPolicy, linesWithPolicy} {
		for line := range lines {
			f.Add(line)
		}
	}
	f.Add(string(eventJSON(f, "", "Write", object{"file_path": "a.ts", "content": header + unsafe})))
	f.Add(string(eventJSON(f, "", "MultiEdit", object{"file_path": "a.js", "edits": []object{edit("", header+safe), edit("execFile(", "exec(")}})))
	f.Fuzz(func(t *testing.T, input string) {
		decide := func(policy *guard.Registry, event []byte) (passed bool) {
			var out bytes.Buffer
			err := Run(t.Context(), policy, bytes.NewReader(event), &out)
			reason := reasonIn(t, out.Bytes())
			if err != nil && reason != "" || len(reason) > 2*maxReasonBytes || strings.ContainsAny(reason, "\x1b\r\x00") {
				t.Fatalf("error %v, reason %q", err, reason)
			}
			return err == nil && reason == ""
		}
		decide(nil, []byte(input))
		line := eventJSON(t, cwd, "Bash", object{"command": input})
		if without, with := decide(nil, line), decide(policy, line); with && !without {
			t.Fatal("a policy admits a line that is denied without one")
		}
	})
}

// Wherever the parser and Bash read a line differently, a command could pass unseen.
func TestBashRunsNothingButWhatThePolicyAdmits(t *testing.T) {
	bash, err := exec.LookPath("bash")
	must(t, err)
	policy, cwd := testPolicy(t)
	marker := filepath.Join(cwd, "marker")
	must(t, os.WriteFile(filepath.Join(cwd, "bin", "rm"), []byte("#!/bin/sh\n: >'"+marker+"'\n"), 0o755))
	const unlisted = "rm"
	noise := rapid.Map(rapid.SliceOfN(rapid.SampledFrom([]string{
		" ", "\t", "\n", "'", `"`, "`", `\`, "\\`", " \\\n", "#", " #", "$", "$'", "$(echo ", "`echo ", ")", "(", "a",
		"<<E\n", "<<'E'\n", "<<-E\n", "<<\\E\n", "<<E''\n", "<<$'E'\n", "\nE\n", "\nE", "\n\tE\n",
	}), 0, 4), func(pieces []string) string { return strings.Join(pieces, "") })
	hidden := rapid.SampledFrom([]string{";" + unlisted + " ", "\n" + unlisted + "\n", "$(" + unlisted + ")", "`" + unlisted + "`"})
	rapid.Check(t, func(t *rapid.T) {
		for range 30 {
			line := "echo " + noise.Draw(t, "before") + hidden.Draw(t, "command") + noise.Draw(t, "after")
			if checkLine(t.Context(), policy, line, cwd) != nil {
				continue
			}
			run := exec.Command(bash, "-c", line)
			run.Dir = cwd
			_ = run.Run() // only the marker matters
			if os.Remove(marker) == nil {
				t.Fatalf("admitted, but runs %s: %q", unlisted, line)
			}
		}
	})
}
