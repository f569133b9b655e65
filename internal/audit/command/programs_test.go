package command

import (
	"strings"
	"testing"
)

func started(s string) Invocation { return Invocation{Argv: vector(s)} }

func TestOtherHosts(t *testing.T) {
	check(t, started, map[string][]string{
		"remote": {
			"ssh host du -- <x>", "ssh -p 22 -- host <x>", "ssh host sh -c <x>", "sshpass -p a ssh host ls <x>", "adb -s a shell pm·clear·<x>",
			"adb exec-out cat <x>", "docker exec -it -u root c sh -c <x>", "docker container exec c <x>", "docker exec c python3 -c <x>",
			"docker compose -f a.yml exec -T web sh -c <x>", "docker-compose exec web bash -lc <x>", "podman exec c <x>...",
			"docker run --rm -v a:b img sh -c <x>", "docker run --entrypoint sh img -c <x>", "kubectl exec -n a pod -c b -- sh -c <x>",
			"kubectl -n a exec pod -- <x>", "kubectl exec -it pod sh -c <x>", "kubectl run p --image=i -- sh -c <x>", "lxc exec c -- sh -c <x>",
			"vagrant ssh -c <x>", "gcloud compute ssh vm --command <x>", "ssh host docker exec c sh -c <quoted>",
		},
		"remote option:-oProxyCommand": {"ssh -tt host <x>"},
		"": {
			"ssh host du <quoted>", "ssh host du <name>", "adb shell input tap <number> <number>", "adb -s <x> shell ls", "docker exec c cat <x>",
			`docker exec c sh -c cat·"$1" sh <x>`, "docker run img <x>", "docker run img --flag <x>", "kubectl exec pod -- ls <x>",
			"kubectl exec <nodash> -c <x> -- ls",
		},
		"option:--privileged": {"docker exec <x> ls"},
		"option:--kubeconfig": {"kubectl exec <x> -- ls", "kubectl exec pod <x> -- ls"},
	})
	check(t, shellLineOf, map[string][]string{
		"shell": {`ssh host ls <x>`}, "remote": {`ssh host ls <quoted>`, `adb shell "ls <dq>"`, "ssh host <<'E'\nls <oneline>\nE"},
	})
	check(t, func(s string) Invocation { return Invocation{Argv: []Word{{Text: text(s)}}, Shell: true, Remote: true} }, map[string][]string{
		"remote": {"du <x>", "<word>", "python3 -c <quoted>"}, "": {"du <quoted>", "git log <name>"},
	})
}

func TestTerminals(t *testing.T) {
	check(t, started, map[string][]string{
		"shell": {
			"tmux send-keys -t a make·<x> Enter", "tmux -L s send -l <x>", "tmux send-keys cat·<quoted> C-m", "tmux new-session -d -s a tail·<x>",
			"tmux new -d -s a ; split-window -h -c /tmp ls·<x>", "tmux new-window sh -c <x>", "tmux run-shell -b <x>", "tmux pipe-pane -o cat>·<x>",
			"screen -dmS a bash -c <x>", "screen -S a -p 0 -X stuff ls·<x>", "screen -r a -X stuff <x>",
		},
		"program": {"tmux send-keys <word> Enter", "screen -dmS a <x>"},
		"code":    {"tmux display-message -p <x>", "tmux new-session -d -s <x>", "tmux new-window -n <x> ls"},
		"": {
			"tmux send-keys -t <x> ls Enter", "tmux send-keys ls Space <word> Enter", "tmux new -d -s a tail·--·<quoted>", "tmux new-window cat -- <x>",
			"tmux capture-pane -p -t <x>", "tmux kill-session -t <x>", "tmux new -d -s <name>", "screen -S <x> -X quit",
		},
	})
}

func TestOperandsAndValuesThatRun(t *testing.T) {
	check(t, started, map[string][]string{
		"code": {
			"make -- <x>", "make build NAME=<x>", "sqlite3 a.db <nodash>", "sqlite3 -json a.db SELECT·'<x>'", "sqlite3 -cmd <x> a.db",
			"mysql -e SELECT·<x>", "perl -ne print -- <x>", "perl -pi -e s/a/b/ a <x>", "gdb -batch -ex <x> a.out", "gdb --eval-command=print·<x>",
			"latexmk -e <x>", "sed -n /<x>/p f", "sed -n <word>p f", "sed s|a|<slashed>| f", "sed 1i·<x> f", "sed s/a/<word>/e f", "vim -c <x>",
			"vim <nodash>", "python3 -m timeit <nodash>", "python3 -m pdb -c <x> a.py",
		},
		"program":           {"npm install -- <x>", "pip install <nodash>", "uv pip install -- <x>", "yarn add <nodash>", "gdb --args <x>", "npm create <word>"},
		"option:--output":   {"git log --output=<x>", "git diff --output <x>"},
		"option:-O":         {"git grep -O<x> a"},
		"option:git config": {"git config -- <x> a", "git config --global core.pager <nodash>"},
		"option:-pdflatex":  {"latexmk <x> a.tex", "latexmk -pdflatex=<x> a.tex", "latexmk -pdf <x>"},
		"option:--eval":     {"make -j <x>"},
		"shell": {
			`osascript -e do·shell·script·"ls·<json>"`, `osascript -e do·shell·script·"ls·"·&·"<json>"`, `python3 -c os.system("ls·<json>")`,
		},
		"": {
			"vim -- <x>", "gcc -o <x> a.c", "make <word>", "make NAME=<word>", "make -C <x> all", "sqlite3 <nodash> .tables", "sqlite3 a.db SELECT·'<doubled>'",
			"sqlite3 a.db SELECT·<number>", "perl -e print -- <x>", "perl -ne print -- <path>", "gdb -ex break·<name> a.out",
			"npm install <word>", "npm install --ignore-scripts <nodash>", "git config user.name <nodash>", "git config --get <nodash>",
			"git config <nodash>", "sed s/<slashed>/b/ f", "sed s/a/<phrase>/g f", "sed 1i·<oneline> f", "latexmk -c <nodash>",
			`osascript -e do·shell·script·"ls·"·&·quoted·form·of·"<json>"`, `python3 -c print("<json>")`,
		},
	})
}

func TestOnlyListedOptionsTakeAValue(t *testing.T) {
	for line, isValue := range map[string]bool{
		"git shortlog -sn": false, "git describe --contains": false, "git branch --contains": true, "git commit -S": false,
		"curl --path-as-is": false, "curl -n": false, "curl --some-later-flag": false, "curl --retry": true, "curl -sSH": true,
		"docker inspect -s": false, "docker kill -s": true, "docker container ls --filter": true, "podman ps --filter": true,
		"kubectl logs --ignore-errors": false, "kubectl logs -f": false, "kubectl apply -f": true, "kubectl get pods -n": true,
		"kubectl delete --dry-run": false, "kubectl some-plugin --name": true, "helm install -n": true, "helm list -A": false,
		"gh pr view --web": false, "gh pr view --repo": true, "gh pr ls --label": true, "npm view --json": false, "npm publish --tag": true,
		"uv sync --frozen": false, "go test -run": true, "go test -v": false, "find . -empty": false, "find . -name": true,
		"tar cfz": true, "tar xCf a": true, "tar cfz a": false, "jq --arg a": true, "jq -r": false, "ffmpeg -crf": true, "ffmpeg -an": false,
	} {
		if got := Judge(started(line + " <x>")); (got == nil) != isValue {
			t.Errorf("%s: got %+v", line, got)
		}
	}
}

func TestWrappers(t *testing.T) {
	check(t, started, map[string][]string{
		"shell": {
			"wsl -d a -- ls <x>", "sg a -c <x>", "runuser -u app -- sh -c <x>", "pkexec sh -c <x>", "nsenter -t 1 -m sh -c <x>", "sudo -u app bash -c <x>",
			"bwrap --ro-bind / / --unshare-all sh -c <x>", "frob run -- /bin/bash -lc <x>", "node cli.js exec cmd /c <x>",
		},
		"code":    {"frob exec python3 -c <x>"},
		"program": {"runuser -u app <x>", "sudo -u app <x>", "unshare -n <x>"},
		"":        {"frob --lang python -c <x>", "frob sh --name <x>", "grep sh -c -- <x>", "frob " + strings.Repeat("sh -x ", 2000) + "<nodash>"},
	})
}

func TestShellVariables(t *testing.T) {
	check(t, shellLineOf, map[string][]string{
		"shell": {
			`X='<sq>'; eval "$X"`, `X=<quoted>; Y=$X; sh -c "ls $Y"`, `export X=<quoted>; bash -c 'eval "$X"'`, `X=<quoted>; echo $((X + 1))`,
			`X=<quoted>; [[ $X -gt 1 ]]`, `for f in a <quoted>; do eval "$f"; done`, `f() { eval "$1"; f "$@"; }; f <quoted>`,
			`echo <quoted> | while read a; do eval "$a"; done`, `eval "$(echo <quoted>)"`, `set -- <quoted>; eval "$1"`, `trap 'rm <sq>' EXIT`,
			`X=<quoted>; eval "${X:-true}"`, `echo <quoted> | xargs -I{} sh -c 'cat {}'`, `echo <quoted> | tee log | sh`,
			`echo <denied> "<dq>"`,
		},
		"program":         {`X=<quoted>; $X`, `X=<quoted>; "$X" -a`},
		"option:--output": {`X=<quoted>; git log "$X"`, `echo <quoted> | xargs git log`, `git log <denied>`},
		"": {
			`X=<quoted>; echo "$X"`, `X=<quoted>; git log -- $X`, `X=<quoted>; git commit -m "$X"`, `X=<word>; echo $((X))`,
			`X=<quoted>; [[ $X == a ]]`, `X=<quoted>; eval 'echo "$X"'`, `f() { echo "$1"; }; f <quoted>`, `X=<quoted>; Y=$X true`, `echo <denied>`,
		},
	})
	check(t, func(s string) Invocation {
		shell, line, _ := strings.Cut(s, ": ")
		inv := shellLineOf(line)
		inv.ShellProgram, inv.Env = shell, []Variable{{text("X"), text("<x>")}}
		return inv
	}, map[string][]string{
		"shell": {`sh: eval "$X"`, `cmd: echo %X%`, `pwsh: iex $env:X`, `pwsh: $a = $env:X; Invoke-Expression "ls $a"`},
		"":      {`sh: cat -- "$X"`, `cmd: echo %Y%`, `pwsh: Write-Output $env:X`},
	})
}

func TestDialects(t *testing.T) {
	check(t, func(s string) Invocation {
		shell, line, _ := strings.Cut(s, ": ")
		inv := shellLineOf(line)
		inv.ShellProgram = shell
		return inv
	}, map[string][]string{
		"shell": {
			`powershell.exe: echo '<sq>'`, `pwsh: echo "<dq>"`, `pwsh: echo <quoted>`, `pwsh: echo '<doubled>'`, `pwsh: echo "<ps>"`,
			`pwsh: echo '<ticked>'`, `pwsh: echo "$(echo <ticked>)"`, "pwsh: # don't\necho <ps>", "pwsh: echo @'\n<ps>\n'@",
			`C:\Windows\System32\cmd.exe: echo '<sq>'`, `cmd: echo "<dq>"`, `cmd: echo <quoted>`, `bash: echo "<ticked>"`,
		},
		"program": {`pwsh: <word>`, `pwsh: Start-Process '<path>'`, `pwsh: $a = <word>`, `pwsh: & '<ps>'`, `pwsh: ls; <word> -a`},
		"": {
			`/bin/bash: echo '<sq>'`, `sh: echo '<doubled>'`, `pwsh: echo '<ps>'`, `pwsh: echo "<ticked>"`, `pwsh: $a = '<ps>'; echo $a`,
			`pwsh: echo "$(echo '<ps>') <ticked>"`, `pwsh: '<ps>' | Set-Clipboard`, "pwsh: # don't\necho '<ps>'", `cmd: echo "<phrase>"`,
		},
	})
}

func TestStandardInput(t *testing.T) {
	check(t, func(s string) Invocation {
		inv := started(s)
		inv.Stdin = text("<x>")
		if new(Memo).ReadsScript(inv) != (Judge(inv) != nil) {
			t.Errorf("%s: ReadsScript differs from Judge", s)
		}
		return inv
	}, map[string][]string{
		"shell":  {"sh", "/bin/bash --norc -i", "sudo -u a bash -s a", "env A=b zsh /dev/stdin", "cmd /q", "pwsh -NoProfile -Command -", "at now", "sh -c sh"},
		"code":   {"python3", "python3.12 -u -", "uv run python -", "node --input-type=module", "deno run -", "sqlite3 a.db", "psql db", "gdb a.out"},
		"remote": {"ssh host", "ssh host bash -s", "adb shell", "docker exec -i c sh", "kubectl exec -i pod -- python3"},
		"": {
			"cat", "sh job.sh", "sh -c cat", "python3 job.py", "python3 -m json.tool", "node --version", "sqlite3 a.db .tables", "ssh host cat",
			"git commit -F -", "frob", "<own>", "psql -c COPY", "gdb -batch a.out",
		},
	})
}

func TestADefaultSaysWhatTheOperatorsProgramIs(t *testing.T) {
	for program, want := range map[string]int{"latexmk": 0, "/bin/sh": 2} {
		if got, _ := new(Memo).JudgeAll([]Invocation{started("<own> -c <nodash>"), started(program + " -c <nodash>")}); len(got) != want {
			t.Errorf("%s: got %+v", program, got)
		}
	}
	if got, _ := new(Memo).JudgeAll([]Invocation{started("<own> -c <nodash>"), started("cmd /c dir")}); len(got) != 1 {
		t.Errorf("got %+v", got)
	}
}
