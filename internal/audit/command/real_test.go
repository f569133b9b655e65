//go:build unix

package command

import (
	"flag"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/mcp-shellguard/shellguard/internal/audit/charset"
	"pgregory.net/rapid"
)

// escape does to value what a program with this escaping does.
func escape(value string, e Escaping) string {
	var b strings.Builder
	for i := range len(value) {
		if e.Backslashed.Has(value[i]) {
			b.WriteByte('\\')
		}
		b.WriteByte(value[i])
	}
	value = b.String()
	if e.SingleQuotes {
		value = strings.ReplaceAll(value, "'", `'\''`)
	}
	if e.Word && charset.Of(value).Without(wordSafe) != (charset.Set{}) {
		value = "'" + strings.ReplaceAll(value, "'", `'"'"'`) + "'"
	}
	return value
}

// Whatever Judge finds nothing in must reach the command as one word, and run nothing.
func TestSafeInputIsOneInertWord(t *testing.T) {
	if flag.Lookup("rapid.seed").Value.String() == "0" {
		if err := flag.Set("rapid.seed", "1"); err != nil {
			t.Fatal(err)
		}
	}
	// Each line passes two words to show, which prints how many it got.
	const prelude = `show() { echo "words: $#"; }; SECRET="a b c"; `
	places := []string{
		`show a <>`, `show a x<>y`, `show a '<>'`, `show a "<>"`, `show a "'<>'"`, `show a '"<>"'`, `show a "x"'<>'"y"`,
		`echo "$(show a <>)"`, `echo "$(show a "<>")"`, `echo "$(show a '<>')"`, "echo `show a '<>'`", "echo `show a \"<>\"`",
		"echo `show a <>`", "show a b # <>", "show a b <<E\n<>\nE", "show a b <<'E'\n<>\nE", `show a "${unset:-<>}"`,
		`eval show a <>`, `eval 'show a "<>"'`, `eval "show a '<>'"`, `V=<>; show a "$V"`,
	}
	payloads := []string{
		"; :>marker;", "$(:>marker)", "`:>marker`", "\n:>marker\n", "\nE\n:>marker\n", " >marker", "|:>marker", "&", "'", `"`, `\`,
		" b", "\t", "$SECRET", "a", "-", "#",
	}
	alphabets := []charset.Set{
		charset.All, charset.All.Without(charset.Of("\n")), charset.All.Without(charset.Of("'")),
		charset.All.Without(charset.Of("\"$`\\")), charset.All.Without(charset.Of("`\n")), chars(" -"), chars("-"), chars("'-"),
	}
	escapings := []Escaping{
		{}, {SingleQuotes: true}, {Word: true}, {Backslashed: charset.Of("\\\"$`")}, {Backslashed: charset.Of("\"$`")},
		{Backslashed: charset.Of(`\"`)}, {Backslashed: charset.All.Without(charset.Alnum)},
		{SingleQuotes: true, Backslashed: charset.Of("\\\"$`")},
	}
	type safeLine struct {
		before, after string
		hole          Hole
	}
	var safe []safeLine
	for _, place := range places {
		before, after, _ := strings.Cut(place, "<>")
		for _, alphabet := range alphabets {
			for _, escaping := range escapings {
				h := Hole{Input: true, Chars: alphabet, NoDash: true, Escaping: escaping}
				if Judge(Invocation{Shell: true, Argv: []Word{{Text: Text{{Literal: before}, {Hole: &h}, {Literal: after}}}}}) == nil {
					safe = append(safe, safeLine{before, after, h})
				}
			}
		}
	}
	if all := len(places) * len(alphabets) * len(escapings); len(safe) < all/5 {
		t.Fatalf("only %d of %d lines are called safe", len(safe), all)
	}
	for _, shell := range []string{"sh", "bash"} {
		if _, err := exec.LookPath(shell); err != nil {
			t.Skipf("%s is not installed", shell)
		}
		dir := t.TempDir()
		rapid.Check(t, func(t *rapid.T) {
			for range 5 {
				l := rapid.SampledFrom(safe).Draw(t, "line")
				payload := strings.Join(rapid.SliceOfN(rapid.SampledFrom(payloads), 1, 4).Draw(t, "payload"), "")
				value := "v" + strings.Map(func(r rune) rune {
					if l.hole.Chars.Has(byte(r)) {
						return r
					}
					return -1
				}, payload) + "v"
				cmd := exec.Command(shell, "-c", prelude+l.before+escape(value, l.hole.Escaping)+l.after)
				cmd.Dir = dir
				out, err := cmd.CombinedOutput()
				made, _ := os.ReadDir(dir)
				for _, f := range made {
					_ = os.Remove(dir + "/" + f.Name())
				}
				if err != nil || string(out) != "words: 2\n" || len(made) > 0 {
					t.Fatalf("%s: %v, output %q, files %v", cmd, err, out, made)
				}
			}
		})
	}
}

// A value option missing from the table would be a false finding, so hold it against git's own list.
func TestGitValueOptions(t *testing.T) {
	dir := t.TempDir()
	if err := exec.Command("git", "init", "-q", dir).Run(); err != nil {
		t.Skipf("git does not run: %v", err)
	}
	needsValue := regexp.MustCompile(`(?m)^ +(?:(-\w), )?(?:--(?:\[no-\])?([\w-]+)|(-\w)) [<(]`)
	checked := 0
	for name := range strings.FieldsSeq("add branch checkout clone commit fetch grep ls-remote merge push rebase reset tag") {
		cmd := exec.Command("git", name, "-h")
		cmd.Dir = dir
		usage, _ := cmd.CombinedOutput() // -h exits 129
		for _, m := range needsValue.FindAllStringSubmatch(string(usage), -1) {
			for _, option := range []string{m[1], "--" + m[2], m[3]} {
				if option == "" || option == "--" {
					continue
				}
				checked++
				if slices.ContainsFunc(Judge(Invocation{Argv: vector("git " + name + " " + option + " <x>")}), func(in Injection) bool {
					return strings.Contains(in.Reason, "can begin with -")
				}) {
					t.Errorf("git %s %s takes a value", name, option)
				}
			}
		}
	}
	if checked < 50 {
		t.Errorf("found only %d options in git's usage texts", checked)
	}
}
