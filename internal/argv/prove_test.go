package argv

import (
	"regexp"
	"strings"
	"testing"
)

var holeKinds = map[string]Hole{
	"text": {Dash: true, Empty: true}, "word": {}, "maybe": {Empty: true}, "count": {Number: true},
	"plain": {Plain: true}, "signed": {Number: true, Dash: true}, "texts": {Dash: true, Empty: true, Many: true},
}

var holeName = regexp.MustCompile(`\{[a-z]+\}`)

// template splits at spaces; · is a space inside a word.
func template(line string) (words []Word) {
	for text := range strings.FieldsSeq(line) {
		text = strings.ReplaceAll(text, "·", " ")
		word, at := Word{}, 0
		for _, m := range holeName.FindAllStringIndex(text, -1) {
			if hole, ok := holeKinds[text[m[0]+1:m[1]-1]]; ok {
				word, at = append(word, Part{Literal: text[at:m[0]]}, Part{Hole: &hole}), m[1]
			}
		}
		words = append(words, append(word, Part{Literal: text[at:]}))
	}
	return words
}

func TestProve(t *testing.T) {
	for want, lines := range map[Kind][]string{
		"": {
			"git log --oneline -n {count} --author={text} --end-of-options {word}", "git log -{count}", "git commit -m {text}",
			"git commit -am{text}", "git add -- {texts}", "grep -e {text} -- {texts}", "tar -czf {text} -- {texts}", "frob {word}",
			"frob --name={text}", "frob --name {word}", "frob -- {text}", "frob a{text}", "sed -n {count}p {word}", "echo {text}",
			"python3 job.py {word}", "env A={text} ls", "head -n {signed}", `sh -c grep·-e·"$1"·a·|·sort·-u sh {text}`, `bash -c cat·--·"$@" sh {texts}`,
			"find . -name {text}", "jq --arg a {text} .a", "make {plain}", "docker exec c cat {word}",
			"python3 -c print(1) {text}",
		},
		Option: {
			"git log {text}", "git log {signed}", "git log -{word}", "git log --{word}=1", "git log -p{word}", "git commit -m {texts}",
			"git log {maybe}-p", "git log {maybe}{signed}", "frob --name {text}", "frob -n{word}", "find -- {text}", "sudo git diff {text}",
			"python3 job.py {text}", "cmd {word}", `sh -c git·log·"$1" sh {text}`,
			"tar {word} a", "curl --path-as-is {text}",
		},
		ShellLine: {
			"sh -c {word}", "bash -lc cat·'{text}'", "timeout 5 sh -c {text}", "pwsh -Command ls {word}", "cmd /c dir {word}",
			"git -c core.pager={word} log", "rg --pre={word} a", `sh -c eval·"$1" sh {text}`, "ssh host ls {word}",
			`sh -c sh·-c·"$0"·"$0"·"$@"·;·sh·-c·"$0"·"$0"·"$@"·"$@" sh·-c·"$0"·"$0"·"$@"·;·sh·-c·"$0"·"$0"·"$@"·"$@" {word}`,
			`sh -c echo·"$1"·|·sh sh {word}`, `sh -c cat·$1 sh {word}`, `env A={word} sh -c eval·$A`, `bash -c let·"$1" sh {word}`,
			"docker exec c sh -c {word}",
			"tmux send-keys {word} Enter", "bwrap --bind / / sh -c {word}",
		},
		SourceCode: {
			"python3 -c {word}", "node --eval={text}", "sed s/{word}/b/ f", "awk {word}", "git -c {word} log", "env PATH={word} ls",
			"make {word}", "sqlite3 a.db {word}", "git config {word} a",
		},
		Executable: {"{word}", "env {word}", "python3 {text}", "git {word}", "npx {word}", "find . -exec {word} ;", "docker run {word}", "npm i {word}"},
	} {
		for _, line := range lines {
			var got Kind
			for _, risk := range Prove(template(line), nil) {
				if got += risk.Kind; risk.Reason == "" || risk.Mend == "" || HasMark(risk.Reason+risk.Mend) {
					t.Errorf("%s: malformed risk %+v", line, risk)
				}
			}
			if got != want {
				t.Errorf("%s: got %q, want %q", line, got, want)
			}
		}
	}
}

func TestProveStandardInput(t *testing.T) {
	for line, want := range map[string]Kind{
		"sh": ShellLine, "sudo bash -s": ShellLine, "pwsh -Command -": ShellLine, "python3 -": SourceCode, "node": SourceCode,
		"sh -c python3": SourceCode, "sh -c cat·|·sh": ShellLine, "ssh host": ShellLine, "xargs sh -c": ShellLine,
		"python3 job.py": "", "sh -c cat": "", "jq .": "", "git commit -F -": "",
	} {
		var got Kind
		for _, risk := range Prove(template(line), &Hole{Dash: true, Empty: true}) {
			got += risk.Kind
		}
		if got != want {
			t.Errorf("%s: got %q, want %q", line, got, want)
		}
	}
}

func TestStopAt(t *testing.T) {
	for want, lines := range map[Stop][]string{
		{Before: "--"}:               {"du -sh {text}", "git clone {text} dir", "git add {text}", "grep -rn {text} .", "sudo rm {text}"},
		{Before: "--end-of-options"}: {"git log --oneline {text}", "git diff {text} -- src"},
		{Before: "-e"}:               {"grep {text} . -r", "git grep {text}", "rg {text} --json"},
		{Prefix: "./"}:               {"find {text} -type f"},
		{}: {
			"frob {text}", "git log {text} --oneline", "du {text} -h", "git {text}", "git checkout {text}", "grep -e a {text} -r",
			"git commit -m {text}", "node {text}", "find . -type f {text}", "ffmpeg -i a {text}",
			"git config user.name {text}", "mv a {text}", "go test {text}", "git range-diff {text}",
		},
	} {
		for _, line := range lines {
			before, _, _ := strings.Cut(line, "{")
			at := strings.Count(before, " ")
			if got := StopAt(template(line), at); got != want {
				t.Errorf("%s: got %+v, want %+v", line, got, want)
			}
		}
	}
}

func FuzzProve(f *testing.F) {
	for _, seed := range []string{
		`sudo -u {word} env A={text} sh -c eval·"$1" sh {texts}`, "xargs -I{} -{word} find {} -exec tar xf{text} ;", "tmux new -s {word} ; send {text}",
		"kubectl exec -- {text}", "screen -X", "docker run --entrypoint {word}", "pwsh -c", "git config {word}", "frob sh -c {text}",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, line string) {
		words := template(line)
		for _, risk := range Prove(words, &Hole{Dash: true}) {
			if risk.Hole == nil || risk.Kind == "" || risk.Reason == "" || risk.Mend == "" {
				t.Errorf("malformed risk %+v", risk)
			}
		}
		for i := range words {
			StopAt(words, i)
		}
	})
}
