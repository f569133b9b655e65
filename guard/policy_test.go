//go:build unix

package guard_test

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"

	"github.com/mcp-shellguard/shellguard/guard"
)

const policyFixture = "testdata/policy-v1.toml"

func TestPolicyVersion1(t *testing.T) {
	folder := filepath.Join(realTempDir(t), "testdata")
	want := []guard.Entry{
		{ToolName: "any echo", Executable: must(exec.LookPath("echo")), ArgsPatterns: []string{}, Profile: guard.Standard},
		{
			ToolName: "list", Executable: "/bin/ls", ArgsPatterns: []string{`^-l$`, `^[\w./]+$`}, CwdPattern: "**/testdata", Profile: guard.Strict,
			Read: []string{filepath.Dir(folder)}, Write: []string{folder}, Exec: []string{"sh"}, Network: true, Env: []string{"COLUMNS"},
		},
	}
	text := string(must(os.ReadFile(policyFixture)))
	crlf := strings.ReplaceAll(text, "\n", "\r\n")
	for name, content := range map[string]string{
		"as it is": text, "BOM": "\ufeff" + text, "CRLF": crlf,
		"UTF-16LE": must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(crlf)),
		"UTF-16BE": must(unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String(text)),
	} {
		policy, err := guard.LoadPolicy(writeFile(t, folder+"/policy.toml", content))
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		if diff := cmp.Diff(want, policy.Registry.Entries()) + cmp.Diff([]string{folder}, policy.Roots); diff != "" {
			t.Errorf("%s:\n%s", name, diff)
		}
	}
}

func TestPolicyRoots(t *testing.T) {
	home := realTempDir(t)
	t.Setenv("HOME", home)
	for text, want := range map[string][]string{"": nil, "roots = []": {}, `roots = ["~"]`: {home}} {
		policy := must(guard.LoadPolicy(writeFile(t, t.TempDir()+"/p.toml", "version = 1\n"+text)))
		if diff := cmp.Diff(want, policy.Roots); diff != "" {
			t.Errorf("%q: %s", text, diff)
		}
	}
}

const policyHead = "version = 1\n[tools.t]\nexecutable = 'ls'\n"

var badPolicies = map[string]string{
	"":                                     "p.toml:1: this release reads policies that say `version = 1`",
	"\nversion = 2":                        "p.toml:2: this release reads",
	"version = '1'":                        "p.toml:1: version takes a number",
	"version = 1\nroot = ['.']":            `p.toml:2: unknown key "root"; the keys here are version, roots, tools`,
	"version = 1\n[tool.t]":                `p.toml:2: unknown key "tool"`,
	"version = 1\nroots = ['.',\n'gone']":  `p.toml:3: root`,
	"version = 1\nroots = '.'":             `p.toml:2: roots takes a list of strings`,
	"version = 1\n\n[tools.t]":             `p.toml:3: tool "t": executable is missing`,
	"version = 1\n[[tools.t]]":             `p.toml:2: `,
	"version = 1\n[tools]\nt = {x = 1}":    `p.toml:3: unknown key "x"`,
	"version =\u00a01":                     "p.toml:1: unexpected character U+00A0",
	"version = 1\rroots = []":              "end lines with LF or CRLF",
	policyHead + "profile = “strict”":      "p.toml:4: unexpected character U+201C",
	"v\x00e\x00":                           "p.toml:1: a NUL byte",
	"version = 1\n# caf\xe9":               "p.toml:2: ",
	policyHead + "argsPatterns = []":       `p.toml:4: unknown key "argsPatterns"; the keys here are executable, args_patterns`,
	policyHead + "Network = true":          `p.toml:4: unknown key "Network"`,
	policyHead + "roots = ['.']":           `p.toml:4: unknown key "roots"`,
	policyHead + `"\u001b[2J" = 1`:         `p.toml:4: unknown key "\x1b[2J"`,
	policyHead + "network = 'no'":          "p.toml:4: network takes true or false",
	policyHead + "executable = 'cat'":      "p.toml:4: ",
	policyHead + "[tools.t]":               "p.toml:4: ",
	policyHead + "profile = 'lax'":         `p.toml:4: tool "t": profile "lax"`,
	policyHead + "allow = ['-l']":          `p.toml:4: tool "t": allow takes a list of argument lists`,
	policyHead + "write = ['']":            "p.toml:4: tool \"t\": write: a path is empty",
	policyHead + `args_patterns = ["\d+"]`: "write a pattern in single quotes",
	policyHead + "deny = [['-l']]":         `p.toml:4: tool "t": deny example 1, ["-l"], is allowed`,

	policyHead + "args_patterns = [\n'a',\n'(',\n]":                        `p.toml:6: tool "t": pattern "(" is not valid RE2`,
	policyHead + "args_patterns = ['.+']\nallow = [\n['a'],\n['a', '-l']]": `p.toml:7: tool "t": allow example 2 is denied: argument 2, "-l", starts with a dash`,
}

func TestPolicyErrors(t *testing.T) {
	path := t.TempDir() + "/p.toml"
	for text, want := range badPolicies {
		_, err := guard.LoadPolicy(writeFile(t, path, text))
		if !errors.Is(err, guard.CodeInvalidRegistration) || !strings.Contains(err.Error(), want) {
			t.Errorf("%q:\n got %v\nwant %s", text, err, want)
		}
	}
	_, err := guard.LoadPolicy("/dev/zero")
	wantError(t, err, guard.CodeInvalidRegistration, "over the limit of 1 MB")
	_, err = guard.LoadPolicy(path + ".missing")
	wantError(t, err, guard.CodeInvalidRegistration, "no such file")
	_, err = guard.LoadPolicy(writeFile(t, path, "a = "+strings.Repeat("[", 1<<20-4)))
	wantError(t, err, guard.CodeInvalidRegistration, "p.toml:1: ")
}

// A policy either loads, and then admits no NUL, or fails with a line of the file and a message that is safe to print.
func FuzzLoadPolicy(f *testing.F) {
	f.Add(must(os.ReadFile(policyFixture)))
	for text := range badPolicies {
		f.Add([]byte(text))
	}
	path := f.TempDir() + "/p.toml"
	f.Fuzz(func(t *testing.T, text []byte) {
		policy, err := guard.LoadPolicy(writeFile(t, path, string(text)))
		if err != nil {
			line, _ := wantError(t, err, guard.CodeInvalidRegistration, "p.toml:")["line"].(int)
			if line < 1 || line > 1+strings.Count(string(text), "\n") || !utf8.ValidString(err.Error()) || strings.ContainsAny(err.Error(), "\x1b\r\n") {
				t.Fatalf("line %d: %q", line, err)
			}
			return
		}
		g := must(guard.New(policy.Registry, guard.Options{Roots: policy.Roots, Unconfined: true}))
		for _, entry := range policy.Registry.Entries() {
			_, err := g.Check(guard.Call{ToolName: entry.ToolName, Args: []string{"-\x00"}})
			wantError(t, err, guard.CodeDenied, "NUL")
		}
	})
}
