//go:build unix

package command

import (
	"bytes"
	"encoding/json"
	"flag"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/mcp-shellguard/shellguard/internal/audit/charset"
	"pgregory.net/rapid"
)

// escape does to value what a program with this escaping does.
func escape(value string, e Escaping) string {
	var b strings.Builder
	for _, r := range value {
		switch char := charset.Of(string(r)); {
		case e.Backslashed.Overlaps(char):
			b.WriteByte('\\')
		case e.Backticked.Overlaps(char):
			b.WriteByte('`')
		case e.Doubled.Overlaps(char):
			b.WriteRune(r)
		}
		b.WriteRune(r)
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
		`V='<>'; show a $V`, `V=<>; eval "show a $V"`, `f() { show a "$1"; }; f <>`, `show a "$(printf %s <>)"`,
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
		{SingleQuotes: true, Backslashed: charset.Of("\\\"$`")}, {Doubled: charset.Of("'")}, {Backticked: charset.Of("\"$`")},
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
	for _, shell := range []string{"dash", "bash"} {
		needs(t, shell)
		dir := t.TempDir()
		rapid.Check(t, func(t *rapid.T) {
			for range 5 {
				l := rapid.SampledFrom(safe).Draw(t, "line")
				payload := strings.Join(rapid.SliceOfN(rapid.SampledFrom(payloads), 1, 4).Draw(t, "payload"), "")
				value := "v" + within(l.hole.Chars, payload) + "v"
				cmd := exec.Command(shell, "-c", prelude+l.before+escape(value, l.hole.Escaping)+l.after)
				cmd.Dir = dir
				out, err := cmd.CombinedOutput()
				made, _ := os.ReadDir(dir)
				for _, f := range made {
					_ = os.Remove(dir + "/" + f.Name())
				}
				// A stray quote may cost a syntax error, which runs nothing.
				unbalanced := strings.Contains(string(out), "Unterminated quoted") || strings.Contains(string(out), "looking for matching")
				if !unbalanced && (err != nil || string(out) != "words: 2\n") || len(made) > 0 {
					t.Fatalf("%s: %v, output %q, files %v", cmd, err, out, made)
				}
			}
		})
	}
}

// needs returns the path of a program that CI must have.
func needs(t *testing.T, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	if err != nil && os.Getenv("CI") != "" {
		t.Fatal(err)
	} else if err != nil {
		t.Skip(err)
	}
	return path
}

func within(alphabet charset.Set, text string) string {
	return strings.Map(func(r rune) rune {
		if alphabet.Overlaps(charset.Of(string(r))) {
			return r
		}
		return -1
	}, text)
}

// The same for PowerShell, which starts slowly, so that one process reads every line.
func TestSafeInputIsInertInPowerShell(t *testing.T) {
	if testing.Short() {
		t.Skip("PowerShell starts slowly")
	}
	pwsh := needs(t, "pwsh")
	places := []string{
		`show a <>`, `show a '<>'`, `show a "<>"`, `show a "'<>'"`, `show a '"<>"'`, `show a “<>”`, `$v = '<>'; show a $v`, "show a b # <>",
		`show a "$(echo '<>')"`, "show a @'\n<>\n'@", "show a @\"\n<>\n\"@", `if ($true) { show a <> }`, "# don't\nshow a '<>'",
	}
	payloads := []string{
		";hit;", "$(hit)", " (hit) ", "\nhit\n", "\rhit\r", "|hit ", "} hit {", "';hit;'", `";hit;"`, "’;hit;‘", "‚;hit;‛", "”;hit;“", "„;hit;„",
		"`';hit;#", "`\";hit;#", `\';hit;#`, `\";hit;#`, "`$(hit)", "\n'@;hit;@'\n", "\n\"@;hit;@\"\n",
	}
	all := charset.All
	alphabets := []charset.Set{
		all, all.Without(charset.Of("'")), all.Without(powerShellSingles), all.Without(charset.Of("\"$`")), all.Without(powerShellDoubles.Union(charset.Of("$"))),
		all.Without(charset.Of("\n")), all.Without(charset.Of("\n\r")), all.Without(charset.Of("\n\r$")), chars(" \r"), chars(" {}"), chars(" `#"),
	}
	escapings := []Escaping{
		{}, {SingleQuotes: true}, {Word: true}, {Backslashed: charset.Of("\\\"$`")}, {Doubled: charset.Of("'")}, {Doubled: powerShellSingles},
		{Doubled: powerShellDoubles}, {Backticked: charset.Of("`\"$")}, {Backticked: powerShellDoubles.Union(charset.Of("$"))},
		{Backticked: powerShellDoubles.Union(charset.Of("`$"))}, {Backticked: all.Without(charset.Alnum)},
	}
	// The first line shows that an injection is seen.
	lines := []string{"show a 'v’;hit;‘v'"}
	for _, place := range places {
		before, after, _ := strings.Cut(place, "<>")
		for _, alphabet := range alphabets {
			for _, escaping := range escapings {
				h := Hole{Input: true, Chars: alphabet, NoDash: true, Escaping: escaping}
				found := Judge(Invocation{Shell: true, ShellProgram: "pwsh", Argv: []Word{{Text: Text{{Literal: before}, {Hole: &h}, {Literal: after}}}}})
				if slices.ContainsFunc(found, func(in Injection) bool { return in.Kind != Option }) {
					continue
				}
				for _, payload := range payloads {
					lines = append(lines, before+escape("v"+within(alphabet, payload)+"v", escaping)+after)
				}
			}
		}
	}
	slices.Sort(lines[1:])
	if lines = slices.Compact(lines); len(lines) < 500 {
		t.Fatalf("only %d lines are called safe", len(lines))
	}
	input, _ := json.Marshal(lines)
	home := t.TempDir()
	cmd := exec.Command(pwsh, "-NoProfile", "-Command", `function show {}; function hit { [Console]::WriteLine($script:i) }
		[Console]::InputEncoding = [Text.Encoding]::UTF8; $i = 0
		foreach ($line in [Console]::In.ReadToEnd() | ConvertFrom-Json) { try { $null = Invoke-Expression $line } catch {}; $i++ }; "done"`)
	cmd.Dir, cmd.Stdin = home, bytes.NewReader(input)
	cmd.Env = append(os.Environ(), "HOME="+home, "POWERSHELL_TELEMETRY_OPTOUT=1", "POWERSHELL_UPDATECHECK=Off")
	out, err := cmd.Output()
	hits := strings.Fields(string(out))
	if err != nil || len(hits) < 2 || hits[0] != "0" || hits[len(hits)-1] != "done" {
		t.Fatalf("%v: %s", err, out)
	}
	for _, hit := range hits[1 : len(hits)-1] {
		i, _ := strconv.Atoi(hit)
		t.Errorf("called safe, but runs a command: %q", lines[i])
	}
	t.Logf("%d lines", len(lines))
}

// What is reported without a dash must really run a command.
func TestOperandsReallyRun(t *testing.T) {
	for line, value := range map[string]string{
		"make -f /dev/null -- <nodash>":               "A:=$(shell touch marker)",
		"sqlite3 :memory: <nodash>":                   ".shell touch marker",
		"sqlite3 :memory: SELECT·'<nodash>'":          "'||edit('','touch marker')||'",
		"perl -ne print -- <nodash>":                  "touch marker|",
		"sed -n /<nodash>/p /etc/passwd":              "root/e touch marker ",
		"gdb -batch -nx -ex <nodash>":                 "shell touch marker",
		"tar <nodash> touch·marker a.tar /etc/passwd": "cIf",
	} {
		program, _, _ := strings.Cut(line, " ")
		t.Run(program, func(t *testing.T) {
			if Judge(Invocation{Argv: vector(line)}) == nil {
				t.Errorf("%s is not reported", line)
			}
			var args []string
			for _, word := range strings.Fields(line)[1:] {
				args = append(args, strings.NewReplacer("·", " ", "<nodash>", value).Replace(word))
			}
			cmd := exec.Command(needs(t, program), args...)
			cmd.Dir = t.TempDir()
			// make expands its operands before it has a default shell.
			cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + cmd.Dir, "TMPDIR=" + cmd.Dir, "SHELL=/bin/sh"}
			out, _ := cmd.CombinedOutput()
			if _, err := os.Stat(cmd.Dir + "/marker"); err != nil && runtime.GOOS == "linux" {
				t.Errorf("%s ran nothing: %s", cmd, out)
			}
		})
	}
}
