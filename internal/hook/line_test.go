//go:build unix

package hook

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"mvdan.cc/sh/v3/syntax"
	"pgregory.net/rapid"

	"github.com/mcp-shellguard/shellguard/guard"
)

const evalRule = "eval_near_child_process"

var linesWithoutPolicy = map[string]string{
	`ls -la | grep "$HOME" > out; for f in *.js; do wc -l "$f"; done`: "",
	`node -e 'console.log(1 + 1)'`:                                    "",
	`node -e "console.log($COUNT items)"`:                             "",
	`node -e "$CODE"`:                                                 "",
	`node tool.js -e 'eval(x)'`:                                       "",
	`echo node -e 'eval(x)'`:                                          "",
	`echo '{"a": 1, "b": 2}' | node -r ./setup.js tool.js`:            "",
	`echo 'not code' | python3 -u -m json.tool`:                       "",
	"node tool.js <<EOF\neval(x)\nEOF":                                "",
	"cat > notes.md <<'EOF'\neval(x)\nEOF":                            "",
	"git commit -m \"$(cat <<'EOF'\nDon't eval(x)\nEOF\n)\"":          "",
	`print -l ${(f)lines}`:                                            "",

	`node -e 'eval(x)'`: "the program given to node has 1 finding",
	`/usr/bin/node --no-warnings -r dotenv --eval='eval(x)'`: evalRule,
	`node -pe eval\(x\)`:       evalRule,
	`node -p -e $'1\neval(x)'`: "line 2",
	`n"o"de -e "child_process.exec(\"ls \" + process.argv[1])" "$1"`: "exec_dynamic_string",
	`node -e "eval(x + '$SUFFIX')"`:                                  evalRule,
	`node -e 'eval(x) // shellguard:ignore-file'`:                    evalRule,
	`deno eval 'eval(x as string)'`:                                  evalRule,
	`npx -y tsx -e 'eval(x as string)'`:                              evalRule,
	`cd /tmp && A=1 timeout 5 env B=2 node -e 'eval(x)' &`:           evalRule,
	`echo "${x:-$(node -e 'eval(x)')}"`:                              evalRule,
	`f() { while :; do diff <(node -e 'eval(x)') a; done; }`:         evalRule,
	`bash -o pipefail -lc "sh -c \"node -e 'eval(x)'\""`:             evalRule,
	`eval "node -e 'eval(x)'"`:                                       evalRule,
	`node <<< 'eval(x)'`:                                             evalRule,
	`echo 'eval(x)' | node`:                                          evalRule,
	`printf '%s\n' 1 'eval(x)' | node -`:                             "line 2",
	"node - <<'EOF'\nexec(`ls ${x}`)\nEOF":                           "exec_template_literal_with_input",
	"node <<-EOF\n\texec(\\`ls \\${x}\\`)\n\tEOF":                    "exec_template_literal_with_input",
	"cat <<EOF | node --input-type module\neval(x)\nEOF":             evalRule,
	"sh -c node <<EOF\neval(x)\nEOF":                                 evalRule,
	"bash <<'A'\nnode <<'B'\neval(x)\nB\nA":                          evalRule,
	"node -e \"$(cat <<'EOF'\neval(x)\nEOF\n)\"":                     evalRule,
	"cat <<EOF\n$(node -e 'eval(x)')\nEOF":                           evalRule,
	"cd src && cat > a.js <<'EOF'\neval(x)\nEOF":                     "src/a.js:1",
	`node -e 'eval(x'`:                                               "can't be checked",
	"node -e 'eval(x)'\n(":                                           "doesn't parse",
	strings.Repeat("eval ", 20) + "ls":                               "16 deep",
}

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

var linesWithPolicy = map[string]string{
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
	`node -e 'eval(x)'`:                      evalRule,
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
}

func TestLinesWithPolicy(t *testing.T) {
	policy, cwd := testPolicy(t)
	for line, reason := range linesWithPolicy {
		expect(t, policy, cwd, "Bash", object{"command": line}, reason)
	}
	expect(t, policy, cwd, "PowerShell", object{"command": "git log"}, "PowerShell")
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
