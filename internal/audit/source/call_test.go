package source

import (
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestReadCall(t *testing.T) {
	// A | marks the call's end.
	for _, c := range []struct {
		language      Language
		text, command string
	}{
		{JavaScript, "exec(`a ${f(`)`, '}')}`, { cwd }, (e) => { g(/\\)'/); })|.then(h)", "exec `a ${f(`)`, \"}\")}`"},
		{JavaScript, "cp.spawn(\n  'git', // why (\n  [a, b,],\n)|;", `cp.spawn "git" [a,b]`},
		{JavaScript, "(0, cp.exec)(a, async function () {})|", "(0,cp.exec) a"},
		{JavaScript, "0, cp.exec)(a)|", "0,cp.exec) a"},
		{JavaScript, "await import('cp')).exec(a)|", `awaitimport("cp")).exec a`},
		{JavaScript, "require('cp').exec(a, options)|.on(b)", `require("cp").exec a options`},
		{JavaScript, "$`ls ${a}`|.text()", "$ `ls ${a}`"},
		{JavaScript, "new Transport({ command })|", "newTransport {command}"},
		{Python, "run(f'''a ')' {b}''',  # (\n shell=True, **more)|.stdout", `run f"""a ")" {b}"""`},
		{Go, "exec.CommandContext(ctx, `a\\`, b...)|.Run()", "exec.Command `a\\` b..."},
		{JavaScript, "|exec(a, { timeout", "exec a"},
	} {
		got := ReadCall(strings.Replace(c.text, "|", "", 1), c.language)
		if command := strings.ReplaceAll(got.Command, "\x00", " "); got.Length != strings.Index(c.text, "|") || command != c.command {
			t.Errorf("%s: got %s, of length %d", c.text, command, got.Length)
		}
	}
}

func TestReadCallTakesAnyText(t *testing.T) {
	piece := rapid.SampledFrom([]string{"a", "(", ")", "`", "${", "}", "'", `"""`, `\`, "/", "//", "/*", "#", ",", "\n", "é"})
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOf(piece).Draw(t, "text"), "")
		if got := ReadCall(text, rapid.SampledFrom([]Language{JavaScript, Python, Go}).Draw(t, "language")); got.Length > len(text) {
			t.Fatalf("got %+v", got)
		}
	})
}
