package gitconfig

import (
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func TestReadsAsGitDoes(t *testing.T) {
	if _, err := exec.LookPath("git"); err != nil {
		t.Skip(err)
	}
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(from ...string) string { return from[random.IntN(len(from))] }
	path := filepath.Join(t.TempDir(), "config")
	for range 60 {
		text, end := pick("", "\ufeff"), pick("\n", "\r\n")
		for range 4 {
			text += pick("[user]", "[Core] ", `[remote "A.\"b"]`, "[a.B]") + pick("", end, " ; note"+end) + pick("", "\t") + pick("name", "hooksPath") + pick("=", " = ", "\t=\t")
			for range random.IntN(4) {
				text += pick("Zoë", "a b", `" # "`, `\"`, `\\`, `\t`, "b\\"+end+"c", "=", "[")
			}
			text += pick("", "  ", " # note") + end
		}
		if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
		want, err := exec.Command("git", "config", "--file", path, "--list", "--null").Output()
		var got strings.Builder
		for _, s := range new(Reader).Read(path) {
			got.WriteString(s.Key + "\n" + s.Value + "\x00")
		}
		if err != nil || got.String() != string(want) {
			t.Errorf("%q\ngot  %q\nwant %q (%v)", text, &got, want, err)
		}
	}
}
