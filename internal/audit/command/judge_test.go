package command

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/mcp-shellguard/shellguard/internal/argv"
	"github.com/mcp-shellguard/shellguard/internal/audit/charset"
)

func chars(extra string) charset.Set { return charset.Alnum.Union(charset.Of(extra)) }

// holes are the kinds of hole that a test writes as <name>.
var holes = map[string]Hole{
	"x":       {Input: true, Chars: charset.All},
	"nodash":  {Input: true, Chars: charset.All, NoDash: true},
	"number":  {Input: true, Chars: numeric},
	"word":    {Input: true, Chars: chars("_")},
	"name":    {Input: true, Chars: chars("_.-")},
	"path":    {Input: true, Chars: chars(`_./\~*`)},
	"phrase":  {Input: true, Chars: chars(" -"), NoDash: true},
	"url":     {Input: true, Chars: chars("-_.!~*'()%")},
	"oneline": {Input: true, Chars: charset.All.Without(charset.Of("\n"))},
	"sq":      {Input: true, Chars: charset.All, Escaping: Escaping{SingleQuotes: true}},
	"quoted":  {Input: true, Chars: charset.All, Escaping: Escaping{Word: true}},
	"dq":      {Input: true, Chars: charset.All, Escaping: Escaping{Backslashed: charset.Of("\\\"$`")}},
	"json":    {Input: true, Chars: charset.All, Escaping: Escaping{Backslashed: charset.Of(`\"`)}},
	"half":    {Input: true, Chars: charset.All, Escaping: Escaping{Backslashed: charset.Of("\"$`")}},
	"json+sq": {Input: true, Chars: charset.All, Escaping: Escaping{SingleQuotes: true, Backslashed: charset.Of(`\"`)}},
	"doubled": {Input: true, Chars: charset.All, Escaping: Escaping{Doubled: charset.Of("'")}},
	"ps":      {Input: true, Chars: charset.All, Escaping: Escaping{Doubled: powerShellSingles}},
	"ticked":  {Input: true, Chars: charset.All, Escaping: Escaping{Backticked: powerShellDoubles.Union(charset.Of("`$"))}},
	"denied":  {Input: true, Chars: charset.All.Without(charset.Of("&|;<>$`\n\r")), NoDash: true},
	"slashed": {Input: true, Chars: charset.All, Escaping: Escaping{Backslashed: charset.Of(`/\`)}},
	"own":     {Chars: charset.All},
}

var holePattern = regexp.MustCompile(`<[a-z+]+>`)

func text(s string) Text {
	out, at := Text{}, 0
	for _, m := range holePattern.FindAllStringIndex(s, -1) {
		if h, ok := holes[s[m[0]+1:m[1]-1]]; ok {
			out = append(out, Part{Literal: s[at:m[0]]}, Part{Hole: &h})
			at = m[1]
		}
	}
	return append(out, Part{Literal: s[at:]})
}

// vector splits at spaces; · is a space inside a word, and a final ... makes a word Many.
func vector(s string) (words []Word) {
	for w := range strings.FieldsSeq(s) {
		w, many := strings.CutSuffix(w, "...")
		words = append(words, Word{text(strings.ReplaceAll(w, "·", " ")), many})
	}
	return words
}

func shellLineOf(s string) Invocation { return Invocation{Argv: []Word{{Text: text(s)}}, Shell: true} }

func show(t Text) string {
	var b strings.Builder
	for _, p := range t {
		if p.Hole != nil {
			b.WriteString("<>")
		}
		b.WriteString(p.Literal)
	}
	return b.String()
}

// check runs a table whose keys are the wanted verdicts: kinds, each with its abuse after a colon.
func check(t *testing.T, build func(string) Invocation, table map[string][]string) {
	t.Helper()
	for want, cases := range table {
		for _, c := range cases {
			var got []string
			for _, in := range Judge(build(c)) {
				got = append(got, strings.TrimSuffix(string(in.Kind)+":"+in.Abuse, ":"))
				if in.Reason == "" || in.Hole == nil || !in.Hole.Input || argv.HasMark(in.Reason+in.Program+in.Abuse) {
					t.Errorf("%q: malformed injection %+v", c, in)
				}
			}
			if strings.Join(got, " ") != want {
				t.Errorf("%q: got %q, want %q", c, got, want)
			}
		}
	}
}

func TestShellLines(t *testing.T) {
	check(t, shellLineOf, map[string][]string{
		"shell": {
			`<x>`, `du <x>`, `du "<x>"`, `du '<x>'`, `du "<json>"`, `du "<half>"`, `du "'<sq>'"`, `du <sq>`, `du "<quoted>"`,
			`du '<quoted>'`, `du '<dq>'`, `du <dq>`, `du \<quoted>`, `du "\<dq>"`, `echo $<word>`, `echo "$<word>"`, `echo $'<sq>'`,
			`open 'https://h/?q=<url>'`, "echo `cat '<sq>'`", "echo `cat <quoted>`", `echo $(cat <x>)`, `echo $(( '<sq>' ))`,
			`(( <x> ))`, `true # <x>`, "cat <<E\n<oneline>\nE", "cat <<'E'\n<x>\nE", `cat > <x>`, `A=<x> true`, `echo ${a:-<x>}`,
			`echo "${a:-'<sq>'}"`, `for f in <x>; do :; done`, `[[ -f <x> ]]`, `case a in <x>) ;; esac`, `export A="<x>"`,
			`echo "unclosed <x>`, `if <x>`, `<own> -p <x>`, `ssh host "<x>"`, `echo ${a:<x>}`,
			`sh -c '<sq>'`, `bash -lc "cat <dq>"`, `eval cat <quoted>`, `su -c 'cat <sq>' root`, `echo <quoted> | sh`,
			"bash <<'E'\ncat <oneline>\nE", `sh -c 'eval "$1"' sh <quoted>`, `sudo -u a env A=b timeout 5 sh -c <quoted>`,
			`find . -exec sh -c 'cat <sq>' \;`, `powershell -Command "Get-Item '<dq>'"`,
		},
		"": {
			``, `du -- '<sq>'`, `du -- <quoted>`, `du -- "<dq>"`, `du <word>`, `du ./<name>`, `du <path>`, `du "<path>"`, `du <number>`,
			`lsof -i :<number>`, `open "https://h/?q=<url>"`, `<own> -a`, `<own> <own> "<own>"`, `du "<phrase>"`, `echo <phrase>`,
			`echo "$(cat -- <quoted>)"`, `echo $(( <word> + 1 ))`, `true # <oneline>`, "cat <<'E'\n<oneline>\nE",
			"cat <<'E<own>'\n<x>\nE<own>", `cat > <quoted>`, `A=<quoted> true`, `echo "$<number>"`, `echo "\$<word>"`,
			`echo '<sq>' | wc`, `echo "unclosed <dq>`, `if echo '<sq>'`,
			`sh -c 'cat -- "$1"' sh <quoted>`, `git commit -m "<dq>"`, `cd <quoted> && git status`, `echo a\\<quoted>`,
			`osascript -e 'display dialog "<json+sq>"'`, `echo "it's" <quoted>`, `echo ${a:-<quoted>}`,
			`command -v <name>`, `export A=<phrase>`, `"C:\tools\" <word>`, `echo "é <dq>"`,
		},
		"option":          {`du <quoted>`, `du '<sq>'`, `du ""<name>`, `du <phrase>`, `frob --title <phrase>`, `echo "$(du <name>)"`},
		"option:--output": {`git log <name>`, `true && git diff "<dq>" | head`, `sh -c 'git diff "$@"' sh <quoted>`, `if git log <name>`},
		"option:--amend":  {`git commit -m <phrase>`},
		"program":         {`<word> -a`, `<quoted>`, `sudo <name>`, `A=<phrase> true`, `sh -c <word>`, `. <path>`},
		"code":            {`python3 -c <quoted>`, `sed -i '' 's/<sq>/b/' f`, `osascript -e 'say "<sq>"'`, "python3 <<'E'\nprint(<oneline>)\nE", `echo <quoted> | node`},
		"env":             {`LD_PRELOAD=<quoted> ls`, `export PATH=<path>:$PATH; ls`, `env NODE_OPTIONS=<quoted> ls`, `export "PATH=<dq>"`},
	})
}

func TestBackslashBeforeLaterInput(t *testing.T) {
	check(t, shellLineOf, map[string][]string{"shell": {`echo "<path>" "<dq>"`}, "": {`echo "<path>" "<path>"`}})
}

func TestJoinedArguments(t *testing.T) {
	check(t, func(s string) Invocation { return Invocation{Argv: vector(s), Shell: true} }, map[string][]string{
		"shell": {"cat -- <x>", "cat <x>..."}, "": {"frob -a <name>"}, "option": {"frob -a <name>..."},
	})
}

func TestArguments(t *testing.T) {
	check(t, func(s string) Invocation { return Invocation{Argv: vector(s)} }, map[string][]string{
		"": {
			"", "git diff -- <x>", "git diff --end-of-options <x>", "git commit -m <x>", "git commit -am <x>", "git log --author=<x>",
			"git log --author <x>", "git log -n <x>", "git show <nodash>", "git log <number>", "git -C <x> status", "git log -<number>",
			"git -c user.name=<x> commit", "git checkout -b <x>", "git show HEAD:<x>", "rg -e <x> .", "rg -ie <x>", "rg -- <x>",
			"frob --name <x>", "frob -n <x>", "frob -abc <x>", "frob -- <x>", "frob a<x>", "frob <own><x>", "frob -p<x>", "objdump -j <x> a.out", "<own> -c <x> logs",
			"echo <x>", "sleep <x>", "tar czf <x> dir", "tar -C <x> -xf <x>", "find . -name <x>", "find . -exec grep -e <x> {} ;",
			"ssh -o ConnectTimeout=<x> host", "ssh -p <x> host",
			"docker run --rm -e <x> img <x>",
			"kubectl get pods -n <x>", "curl -H <x> https://h/<x>", "curl -so <x> u",
			"python3 -c print(1) <x>", "python3 -c import·<word>", `python3 -c f("<json>")`, `node -e f("<json>")`, "node -e f(<number>)",
			"python3 job.py -c <x>", "node job.js -e <x>", "python -m job --name <x>", `sh -c cat·--·"$1" sh <x>`, "sh job.sh -c <x>",
			"rsync -e ssh·-i·<path> a b", "ffmpeg -y -i <x> out.mp4", "sed -n <number>p f", "sed s/<word>/b/ f", "awk -v a=<x> {print} f",
			"cmd /c dir <word>", `cmd /c echo "<url>"`, "powershell -Command Get-Item·-Path·'<name>'", "/opt/<word>/bin/tool",
			"npx pkg@<name>", "psql -c SELECT·<x>", "powershell -File a.ps1 -Name <x>", "python3 jobs/<word>.py",
		},
		"shell": {
			"sh -c cat·<x>", "/bin/bash -lc <x>", "bash -euo pipefail -c <x>", "zsh -c -- <x>", "sh -c <x>...", "cmd /c <x>",
			`C:\Windows\CMD.EXE /d /s /C dir <x>`, "cmd /c start '<sq>'", "powershell -NoProfile -ExecutionPolicy Bypass -Command <x>",
			"pwsh -c ls '<x>'", `powershell.exe ls·"<dq>"`, "sudo -n sh -c <x>", "xargs -I {} sh -c <x>", "npx -c <x>",
			"uv run --frozen bash -c <x>", "conda run -n a sh -c <x>", "su root -c <x>", "watch -n 1 <x>",
		},
		"program": {
			"<x>", "<x> <x>", "<x>...", "/usr/bin/<word>", "<x>/gradlew build", "env A=b <x>", "timeout 5 <x>", "nice -n 5 <x>", "xcrun <x>",
			"npx -y <x>", "uvx <word>", "pnpm dlx <x>", "python -m <word>", "find . -exec <x> ;", "python3 <nodash>", "npx pkg@<x>",
		},
		"code": {
			"python3.12 -c import·<x>", "/usr/bin/python3 -uc <x>", "node.exe --eval=<x>", "node -p <x>", "osascript -e say·\"<x>\"",
			`ruby -e puts·"<json>"`, "perl -ne <x>", "php8.2 -r <x>", "deno eval <x>", "awk /<x>/ f", "sed -i s/<x>/b/ f",
			`python -c f('<json>')`, `python -c f("<half>")`, "node -e f(`<json>`)", "uv run python -c <x>",
		},
		"option": {
			"frob <x>", "<own> <x>", "frob --verbose <x>", "frob --no-color <x>", "frob --a=b <x>", "frob --name <x>...", "frob --<word>", "frob -p<number> <x>", "git status <x>",
			"grep -rn <x> .", "rm -rf <x>", "node job.js <x>", "python -m job <x>", "docker logs -f <x>", "npx prettier <x>",
			"xcrun simctl boot <x>", "gh pr view <x>",
		},
		"option:--output": {
			"git diff <x>", "git log --oneline <x>", "git -C d --no-pager log -5 <x>", "git log -n 1 <x>...", "git log --<word>=1",
			"/usr/bin/git show <name>", "<own>/git show <x>", "curl -fsSL <x>", "sudo git diff <x>", "git log --grep -- <x>",
		},
		"option:-c":                  {"git <x>", "git <x>...", "git -c <x> log", "git -c core.sshCommand=<x> fetch", "python3 <x>", "bash <x>"},
		"option:--upload-pack":       {"git clone --depth 1 <x>", "git fetch --upload-pack=<x>", "git ls-remote --heads <x>"},
		"option:--pre":               {"rg <x> .", "rg -i --json <x>", "rg --pre <x> a"},
		"option:-oProxyCommand":      {"ssh <x>", "scp -r <x> b"},
		"option:-o":                  {"ssh -o <x> host", "ssh -oProxyCommand=nc·<x> host"},
		"option:-exec":               {"find <x> -type f", "find -- <x>"},
		"option:--to-command":        {"tar xf a --to-command <x>"},
		"option:--checkpoint-action": {"tar -czf a.tgz <x>"},
		"option:-e":                  {"rsync -ave <x> a b", "osascript -e beep <x>"},
		"option:--volume":            {"docker run --rm -it <x>", "docker container run <x>"},
		"option:--kubeconfig":        {"kubectl get <x>", "kubectl logs -f <x>", "kubectl get pods -A <x>"},
		"option:--log":               {"python3 -m pip install -U <x>", "pip3 install <x>"},
		"option:--eval":              {"make <x>", "node <x>", "node -e 1 <x>"},
		"option:-EncodedCommand":     {"powershell -enc <word>"},
	})
}

func TestLaunch(t *testing.T) {
	check(t, func(s string) Invocation { return Invocation{Argv: vector(s), Launch: true} }, map[string][]string{
		"launch": {
			"<x>", "npx <x>...", "uvx <nodash>", "npx -y <x>", "node <word>", "node servers/<x>.js", "sh -c <x>", "python -m <x>",
			"docker run -i --rm <nodash>", "<own> <x>...", "<own> <x>", "server <x>...", "cmd /c npx <x>",
		},
		"launch launch":   {"<x> <x>..."},
		"launch:--eval":   {"node <x>..."},
		"launch:--volume": {"docker run <name>:latest <own>"},
		"launch:--from":   {"uvx --from <x> tool"},
		"": {
			"<own> <own>...", "node server.js <x>", "npx -y @scope/git <x>", "server --root <x>", "<own> <own> <x>",
			"docker run -e TOKEN=<x> img",
		},
	})
}

func TestEnvironment(t *testing.T) {
	build := func(s string) Invocation {
		name, value, _ := strings.Cut(s, "=")
		return Invocation{Argv: vector("node job.js"), Env: []Variable{{text(name), text(value)}}}
	}
	check(t, build, map[string][]string{
		"env": {"<x>=1", "<word>=<x>", "LD_<word>=a", "NODE_OPTIONS=<x>", "Path=<x>:<own>", "DYLD_INSERT_LIBRARIES=<x>", "<word>_OPTIONS=a"},
		"":    {"JOB_TITLE=<x>", "APP_<x>=<x>", "<word>_TOKEN=a", "<own>=<x>", "PATH=<own>", "NODE_OPTIONS=--stack-size=<number>", "ENV=<x>"},
	})
	check(t, func(s string) Invocation {
		inv := build(s)
		inv.Launch = true
		return inv
	}, map[string][]string{"launch": {"<x>=1"}, "": {"TOKEN=<x>"}})
}

func TestHolesAreKnownByPointer(t *testing.T) {
	a, b := holes["x"], holes["x"]
	got := Judge(Invocation{Shell: true, Argv: []Word{{Text: Text{{Literal: "git log "}, {Hole: &a}, {Hole: &b}, {Hole: &a}}}}})
	if len(got) != 2 || got[0].Hole != &a || got[1].Hole != &b {
		t.Errorf("got %+v, want each hole once", got)
	}
}

func TestLimitsDoNotHideInput(t *testing.T) {
	for _, s := range []string{
		strings.Repeat("env ", 100) + "<word>",
		strings.Repeat("eval ", 100) + "<word>",
		strings.Repeat("(", 1<<20) + "<x>",
		strings.Repeat("$(", 20_000) + "<x>",
	} {
		if len(Judge(shellLineOf(s))) != 1 {
			t.Errorf("%.20s...: not reported", s)
		}
	}
}

func TestShellScript(t *testing.T) {
	for in, want := range map[string]string{
		"sh -c cat·<own>": "cat <>", "sudo bash -lc <x> a": "<>", "cmd /c dir <own>": "dir <>", "pwsh -nop -c ls": "ls",
		"sh job.sh -c a": "", "<own> -c a": "a", "ssh h sh -c a": "", "python -c a": "", "rsync -e <own> a b": "", "sh -c": "",
	} {
		if got, ok := ShellScript(vector(in)); show(got) != want || ok != (want != "") {
			t.Errorf("%q: got %q, %v; want %q", in, show(got), ok, want)
		}
	}
}

func TestWords(t *testing.T) {
	for in, want := range map[string][]string{
		`git log <x>`:                 {"git", "log", "<>"},
		`a "b <x>" 'c'\ d --e=<x> ""`: {"a", "b <>", "c d", "--e=<>", ""},
		`a "\$\q" '\' \* HEAD@{1} {}`: {"a", `$\q`, `\`, "*", "HEAD@{1}", "{}"},
		`a | b`:                       nil, `a > b`: nil, `a $(b)`: nil, `a "$B"`: nil, `a *.go`: nil, `a ~/b`: nil,
		`a; b`: nil, `a &`: nil, `A=b c`: nil, `a {b,c}`: nil, `a "b`: nil, ``: nil, `! a`: nil,
	} {
		words, ok := Words(text(in))
		var got []string
		for _, w := range words {
			got = append(got, show(w))
		}
		if !slices.Equal(got, want) || ok != (want != nil) {
			t.Errorf("%q: got %q, %v; want %q", in, got, ok, want)
		}
	}
	in := text("a <x>")
	if words, _ := Words(in); words[1][0].Hole != in[1].Hole {
		t.Error("the hole was copied")
	}
}

func TestCanBreakCode(t *testing.T) {
	for set, want := range map[charset.Set]bool{
		charset.All: true, chars("()"): true, charset.Of("'"): true, charset.Of("()[]!+"): true,
		numeric: false, chars("_ ."): false, chars("+/="): false, charset.Digits.Union(charset.Of("+-*/(). ")): false,
	} {
		if got := CanBreakCode(&Hole{Input: true, Chars: set}); got != want {
			t.Errorf("%x: got %v", set, got)
		}
	}
}

func TestQuotingOf(t *testing.T) {
	for replacement, want := range map[string]bool{`'\''`: true, `'"'"'`: true, `\'`: false, `''`: false, `'''`: false} {
		if QuotingOf(replacement) != want {
			t.Errorf("%s: want %v", replacement, want)
		}
	}
}

func FuzzJudge(f *testing.F) {
	for _, seed := range []string{
		`git log "<x>" | sh -c 'eval "$@"' a <quoted>`, "cat <<E\n$(a `b <sq>`)\nE", "find . -exec tar xf <name> ;",
		"powershell -c '<x>' ; cmd /c ^<x>", "export A=<phrase> ${b:-$((<word>))}", "docker run -<word> --é=<x>...",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, s string) {
		for _, inv := range []Invocation{
			shellLineOf(s),
			{Argv: vector(s)},
			{Argv: vector(s), Launch: true, Env: []Variable{{text(s), text(s)}}},
		} {
			got := Judge(inv)
			if !slices.Equal(got, Judge(inv)) {
				t.Error("two runs differ")
			}
			for _, in := range got {
				if !in.Hole.Input {
					t.Errorf("reported %+v, which is no input", in)
				}
			}
		}
		Words(text(s))
		ShellScript(vector(s))
	})
}

func BenchmarkJudge(b *testing.B) {
	inv := shellLineOf(`cd <own> && git log --oneline -n <number> "<dq>" -- <quoted> | head -20`)
	for b.Loop() {
		Judge(inv)
	}
}
