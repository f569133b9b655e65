package source

import (
	"strings"
	"testing"
)

func TestPragmas(t *testing.T) {
	ids := []string{"shell_injection", "missing_timeout"}
	// covers lists what is suppressed: of the two rules on the next line, and of the first on its own line and a later one.
	for _, c := range []struct{ comment, covers, warning string }{
		{"// shellguard:ignore-next-line", "shell timeout", ""},
		{"///shellguard:ignore-next-line-- shell_injection is fine", "shell timeout", ""},
		{"# shellguard:ignore-next-line shell_injection", "shell", ""},
		{"// shellguard:ignore-next-line shell_injection -- not missing_timeout", "shell", ""},
		{"// shellguard:ignore-next-line shell_injection,missing_timeout\r", "shell timeout", ""},
		{"/* shellguard:ignore-next-line missing_timeout*/", "timeout", ""},
		{"/** shellguard:ignore-next-line **/", "shell timeout", ""},
		{"/*\n * shellguard:ignore-next-line shell_injection\n * missing_timeout\n */", "shell", ""},
		{"// shellguard:ignore-file", "shell timeout same later", ""},
		{"// shellguard:ignore-file shell_injection", "shell same later", ""},
		{"# noqa: S602  # shellguard:ignore-line", "same", ""},

		{"// shellguard:ignore-next-line trusted", "shell timeout", ""},
		{"// shellguard:ignore-next-line: the operator writes it", "shell timeout", ""},
		{"// shellguard:ignore-next-line (user_input is checked above)", "shell timeout", ""},
		{"// shellguard:ignore-next-line — geprüft", "shell timeout", ""},
		{"// shellguard:ignore-next-line missing_timeout - it ends at once", "timeout", ""},

		{"// shellguard:ignore-next-line shel_injection is fine", "", "did you mean shell_injection?"},
		{"// shellguard:ignore-next-line Shell-Injection", "", "did you mean shell_injection?"},
		{"// shellguard:ignore-next-line exec_dynamic -- fine", "", "there is no rule exec_dynamic"},
		{"// shellguard:ignore-files", "", "shellguard:ignore-files is no pragma"},
		{"// shellguard:ingore-next-line", "", "is no pragma"},
		{"// shellguard: ignore-next-line", "", "is no pragma"},
		{"// ShellGuard:ignore-next-line", "", "is no pragma"},
		{"// shellguard-disable-next-line", "", "is no pragma"},
		{"// never write shellguard:ignore-file in this one", "", ""},
		{"// shellguard:ignore-file` is the pragma", "", ""},
	} {
		text := "x\n" + c.comment + "\ncall()\n"
		pragmas := ParsePragmas(text, []Span{{2, 2 + len(c.comment)}}, ids)
		if unused := pragmas.Warnings(true); c.covers != "" && (len(unused) != 1 || !strings.HasSuffix(unused[0], "suppresses nothing")) {
			t.Errorf("%q, unused, gives %q", c.comment, unused)
		}
		next := 3 + strings.Count(c.comment, "\n")
		var got []string
		for _, probe := range []struct {
			name, rule string
			line       int
		}{{"shell", ids[0], next}, {"timeout", ids[1], next}, {"same", ids[0], 2}, {"later", ids[0], next + 1}} {
			if pragmas.Suppresses(probe.line, probe.line, probe.rule) {
				got = append(got, probe.name)
			}
		}
		warnings := strings.Join(pragmas.Warnings(true), "\n")
		if strings.Join(got, " ") != c.covers || !strings.Contains(warnings, c.warning) || c.warning == "" && warnings != "" {
			t.Errorf("%q suppresses %q and warns %q, want %q and %q", c.comment, got, warnings, c.covers, c.warning)
		}
		if ParsePragmas(text, nil, ids).Suppresses(next, next, ids[0]) {
			t.Errorf("%q counts outside a comment", c.comment)
		}
	}
}
