package command

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/mcp-shellguard/shellguard/internal/audit/charset"
)

func TestAMemoAgreesWithTheJudge(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	literals := []string{"sh", "-c", "git", "'", "--", "a.py", "python"}
	var memo Memo
	injections := 0
	for range 50_000 {
		holes := []*Hole{{Input: true, Chars: charset.All}, {Input: true, Chars: charset.All, NoDash: random.IntN(2) == 0}, {Chars: charset.All}}
		text := func(most int) (text Text) {
			for range random.IntN(most + 1) {
				if i := random.IntN(len(literals) + len(holes)); i < len(literals) {
					text = append(text, Part{Literal: literals[i]})
				} else {
					text = append(text, Part{Hole: holes[i-len(literals)]})
				}
			}
			return text
		}
		rarely := func() bool { return random.IntN(8) == 0 }
		inv := Invocation{Shell: rarely(), Remote: rarely(), Launch: rarely(), Guarded: rarely(), Stdin: text(1)}
		for range 1 + random.IntN(3) {
			inv.Argv = append(inv.Argv, Word{Text: text(1), Many: rarely()})
		}
		if rarely() {
			inv.Env, inv.File = []Variable{{text(1), text(1)}}, &File{Outline: "a.py", Content: text(2), Presumed: rarely()}
		}
		got, _ := memo.judge(inv)
		if want := Judge(inv); !slices.Equal(got, want) {
			t.Fatalf("%+v: got %v, want %v", inv, got, want)
		}
		injections += len(got)
	}
	if injections == 0 {
		t.Error("no invocation had an injection")
	}
}
