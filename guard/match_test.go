package guard_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"pgregory.net/rapid"

	"github.com/mcp-shellguard/shellguard/guard"
)

func admits(g *guard.Guard, args ...string) bool {
	_, err := g.Check(guard.Call{ToolName: "tool", Args: args})
	return err == nil
}

func TestPatterns(t *testing.T) {
	for _, c := range []struct {
		pattern     string
		allow, deny []string
	}{
		{`log`, []string{"log"}, []string{"", "logs", "blog", "log\n", "\nlog", "ｌｏｇ", "lo\u200bg", "LOG"}},
		{`^a|b$`, []string{"a", "b"}, []string{"ax", "xb"}},
		{`(?m)^log$`, []string{"log"}, []string{"log\nx"}},
		{`a|ab`, []string{"a", "ab"}, nil},
		{`\Q-a|b`, []string{"-a|b"}, []string{"-a", "b"}},
		{`.+`, []string{"a-b", "\xff", "\u2010x"}, []string{"-", "-x", "--output=x", "a\x00"}},
		{`(?s).*`, []string{"", "a\n-"}, []string{"-x"}},
		{`[\w./-]+`, []string{"a-b"}, []string{"-x", "--force"}},
		{`[^;]+|\S+|\W\w|\PL+|[[:punct:]]x`, []string{"a"}, []string{"-x", "-"}},
		{`-?\d+`, []string{"5", "-5"}, []string{"--5"}},
		{`--author=.+`, []string{"--author=-x"}, []string{"--author="}},
		{`(?i)-n`, []string{"-n", "-N"}, nil},
		{`\-n|\x2dm|[-]k`, []string{"-n", "-m", "-k"}, nil},
		{`-n|.+`, []string{"-n", "x"}, []string{"-x"}},
		{`.*-x`, []string{"-x", "a-x"}, []string{"--x", "-a-x"}},
		{`(-|\+)\d`, []string{"-1", "+1"}, nil},
		{`-|.`, []string{"-", "a"}, nil},
		{`[]|]-|[|]|\|`, []string{"]-", "|-", "|"}, []string{"(", ")", "(-"}},
		{`\x{d800}x|.x`, []string{"ax"}, []string{"-x"}},
		{`-{2}\bx`, []string{"--x"}, []string{"-x"}},
	} {
		g := decider(t, guard.Entry{ArgsPatterns: []string{c.pattern}})
		for _, arg := range slices.Concat(c.allow, c.deny) {
			if got := admits(g, arg); got != slices.Contains(c.allow, arg) {
				t.Errorf("%s admits %q: %v", c.pattern, arg, got)
			}
		}
	}
	if anything := decider(t, guard.Entry{}); !admits(anything, "--any", "") || admits(anything, "\x00") {
		t.Error("no patterns should admit all but NUL")
	}
}

// Each generated pattern has a twin in which only its literal dashes also match "@". An option is admitted exactly
// when the twin matches it with "@" for its first character.
func TestDashRuleAgainstAnOracle(t *testing.T) {
	type twins struct{ pattern, oracle string }
	atoms := rapid.SampledFrom([]twins{
		{`-`, `[-@]`}, {`\-`, `[-@]`}, {`a`, `a`}, {`b`, `b`}, {`.`, `[^@]`}, {`[a-]`, `[a-]`}, {`[^a]`, `[^a@]`}, {`\W`, `[^\w@]`}, {`[|-]`, `[|-]`},
	})
	var expression func(*rapid.T, int) twins
	expression = func(rt *rapid.T, depth int) twins {
		if depth == 0 {
			return atoms.Draw(rt, "atom")
		}
		form := rapid.SampledFrom([]string{"%s%s", "%s|%s", "(?:%s|%s)", "(%s)*%s", "(?:%s)?%s", "%s(?:%s){1,2}"}).Draw(rt, "form")
		a, b := expression(rt, rapid.IntRange(0, depth-1).Draw(rt, "depth")), expression(rt, depth-1)
		return twins{fmt.Sprintf(form, a.pattern, b.pattern), fmt.Sprintf(form, a.oracle, b.oracle)}
	}
	rapid.Check(t, func(rt *rapid.T) {
		e := expression(rt, rapid.IntRange(1, 3).Draw(rt, "depth"))
		g, oracle := decider(t, guard.Entry{ArgsPatterns: []string{e.pattern}}), regexp.MustCompile(`^(?:`+e.oracle+`)$`)
		for _, arg := range []string{"", "-", "a", "--", "-a", "-b", "a-", "ab", "--a", "-a-", "-ab", "a-b", "---", "--ab"} {
			marked := arg
			if rest, ok := strings.CutPrefix(arg, "-"); ok {
				marked = "@" + rest
			}
			if got := admits(g, arg); got != oracle.MatchString(marked) {
				rt.Fatalf("%s admits %q: %v", e.pattern, arg, got)
			}
		}
	})
}

func TestDenialsSayWhy(t *testing.T) {
	g := decider(t, guard.Entry{ArgsPatterns: []string{`[\w-]+`}, Env: []string{"NAME"}})
	for want, call := range map[string]guard.Call{
		`argument 2, "-x", starts with a dash`: {Args: []string{"ok", "-x"}},
		`argument 1, "\x1b[2J", matches none`:  {Args: []string{"\x1b[2J"}},
		`argument 1, "a\x00", holds a NUL`:     {Args: []string{"a\x00"}},
		`"... (1001 bytes), matches none`:      {Args: []string{strings.Repeat("x", 1000) + "!"}},
		`command "/bin/sh" is not the entry's`: {Command: "/bin/sh"},
		`variable "LD_PRELOAD" is not among`:   {Env: map[string]string{"LD_PRELOAD": "x"}},
		`variable "NAME=a" is not among`:       {Env: map[string]string{"NAME=a": "x"}},
		`variable "NAME" holds a NUL`:          {Env: map[string]string{"NAME": "\x00"}},
		`is outside the roots`:                 {Cwd: t.TempDir()},
		`cannot be negative`:                   {Timeout: -time.Second},
	} {
		call.ToolName = "tool"
		_, err := g.Check(call)
		wantError(t, err, guard.CodeDenied, want)
	}
	_, err := g.Check(guard.Call{ToolName: "other"})
	wantError(t, err, guard.CodeDenied, `"other" is not registered`)
}

func TestWorkingDirectory(t *testing.T) {
	base := realTempDir(t)
	root, granted, outside := filepath.Join(base, "root"), filepath.Join(base, "granted"), filepath.Join(base, "root-sibling")
	for _, folder := range []string{root + "/sub", granted, outside + "/sub"} {
		writeFile(t, folder+"/file", "")
	}
	check(t, errors.Join(os.Symlink(outside+"/sub", root+"/out"), os.Symlink(root+"/sub", root+"/in")))
	sub := filepath.Join(root, "sub")
	cwdOf := func(g *guard.Guard, asked string) string {
		plan, err := g.Check(guard.Call{ToolName: "tool", Cwd: asked})
		if err != nil {
			wantError(t, err, guard.CodeDenied, "working directory")
			return "denied"
		}
		return plan.Cwd
	}

	t.Chdir(outside)
	g := decider(t, guard.Entry{Read: []string{granted}}, root)
	patterned := decider(t, guard.Entry{CwdPattern: "**/sub"}, root)
	for i, c := range []struct {
		g           *guard.Guard
		asked, want string
	}{
		{g, "", root}, {g, "sub", sub}, {g, "in", sub}, {g, granted, granted},
		{g, outside, "denied"}, {g, "..", "denied"}, {g, "out", "denied"}, {g, "out/..", "denied"}, {g, "missing", "denied"}, {g, "sub/file", "denied"},
		{patterned, "in", sub}, {patterned, root, "denied"}, {patterned, "", "denied"},
		{decider(t, guard.Entry{}), "", ""}, {decider(t, guard.Entry{CwdPattern: "**"}), "", "denied"},
	} {
		if got := cwdOf(c.g, c.asked); got != c.want {
			t.Errorf("case %d, %q: got %q, want %q", i, c.asked, got, c.want)
		}
	}
	for _, path := range []string{"out/file", "out/../sub/file", "../root-sibling", granted, "missing", "a\x00"} {
		_, err := g.Resolve(path)
		wantError(t, err, guard.CodeDenied, "outside the roots")
	}
	t.Chdir(sub)
	if got, file := cwdOf(g, ""), must(g.Resolve("../in/file")); got != sub || file != filepath.Join(sub, "file") {
		t.Errorf("from inside a root: %q and %q", got, file)
	}
}

func TestDefaultRoots(t *testing.T) {
	above := realTempDir(t)
	project := filepath.Dir(writeFile(t, filepath.Join(above, "home", "project", "file"), ""))
	check(t, os.Symlink(filepath.Dir(project), above+"/link"))
	t.Setenv("HOME", above+"/link")
	t.Setenv("USERPROFILE", above+"/link")
	for cwd, want := range map[string][]string{project: {project}, filepath.Dir(project): nil, above: nil, "/": nil} {
		t.Chdir(cwd)
		if got := must(guard.New(nil, guard.Options{})).Roots(); !slices.Equal(got, want) {
			t.Errorf("in %s: got %q, want %q", cwd, got, want)
		}
	}
}

func TestRegistry(t *testing.T) {
	folder := realTempDir(t)
	program := writeFile(t, filepath.Join(folder, "program.exe"), "")
	t.Setenv("PATH", folder)
	var registry guard.Registry
	patterns := []string{"log"}
	check(t, registry.Register(guard.Entry{ToolName: "b", Executable: "program.exe", ArgsPatterns: patterns}))
	check(t, registry.Register(guard.Entry{ToolName: "a", Executable: program, ArgsPatterns: []string{"show"}, CwdPattern: "**/never"}))
	patterns[0] = "changed"
	wantError(t, registry.Register(guard.Entry{ToolName: "b", Executable: program}), guard.CodeInvalidRegistration, "already registered")
	if b, _ := registry.Lookup("b"); b.Executable != program || b.ArgsPatterns[0] != "log" || b.Profile != guard.Standard || registry.Entries()[0].ToolName != "a" {
		t.Errorf("entries %+v", registry.Entries())
	}

	for _, name := range []string{"program.exe", program, "./program.exe"} {
		if entry, err := registry.Match(name, []string{"log"}, folder); entry.ToolName != "b" {
			t.Errorf("%s matched %+v, %v", name, entry, err)
		}
	}
	_, err := registry.Match("program.exe", []string{"show"}, folder)
	wantError(t, err, guard.CodeDenied, `does not match "**/never"; b: argument 1`)
	_, err = registry.Match(writeFile(t, filepath.Join(folder, "other", "program.exe"), ""), []string{"log"}, folder)
	wantError(t, err, guard.CodeDenied, "no entry runs")

	// The name was looked up once.
	t.Setenv("PATH", filepath.Join(folder, "other"))
	g := must(guard.New(&registry, guard.Options{Unconfined: true}))
	if plan := must(g.Check(guard.Call{ToolName: "b", Command: "program.exe"})); plan.Executable != program {
		t.Errorf("would run %s", plan.Executable)
	}
	check(t, registry.Replace(guard.Entry{ToolName: "b", Executable: program}))
	if g.Trust("b").Tier != guard.TierMedium || !registry.Remove("b") || registry.Remove("b") || g.Trust("b").Tier != guard.TierLow {
		t.Error("the guard did not follow the registry")
	}
}

func TestInvalidEntries(t *testing.T) {
	self := must(os.Executable())
	for want, entry := range map[string]guard.Entry{
		"executable is missing":        {},
		"neither an absolute path nor": {Executable: "./tool"},
		"is not on PATH":               {Executable: "no-such-program"},
		"is not a program":             {Executable: t.TempDir()},
		"Windows line endings":         {Executable: writeFile(t, t.TempDir()+"/script.exe", "#!/bin/sh\r\n")},
		"not valid RE2":                {Executable: self, ArgsPatterns: []string{`a)|(b`}},
		"unsupported Perl syntax":      {Executable: self, ArgsPatterns: []string{`(?!-).*`}},
		"not a valid glob":             {Executable: self, CwdPattern: "/a/["},
		"can match no absolute path":   {Executable: self, CwdPattern: "src/**"},
		"is not strict, standard or":   {Executable: self, Profile: "lax"},
		"write: a path is empty":       {Executable: self, Write: []string{""}},
		`read: "/no/such/folder"`:      {Executable: self, Read: []string{"/no/such/folder"}},
		`give the name "A" alone`:      {Executable: self, Env: []string{"A=secret"}},
	} {
		entry.ToolName = "tool"
		wantError(t, new(guard.Registry).Register(entry), guard.CodeInvalidRegistration, want)
	}
	wantError(t, new(guard.Registry).Register(guard.Entry{Executable: self}), guard.CodeInvalidRegistration, "a tool's name")
}

func TestHashVectors(t *testing.T) {
	gitLog := guard.Call{Command: "/usr/bin/git", Args: []string{"log", "--oneline", "-n", "10"}}
	disguised := guard.Call{Command: "/usr/bin/git", Args: []string{"ｌｏ\u200bg", "--one\u202eline\ufeff", "-n\u2028", "⑩"}}
	const gitLogHash = "c22d0217b3d73c91c9d6967b67f5b9efccdb408b2c27bcc6b9cb7f18f3bdc4bf"
	for _, c := range []struct {
		call guard.Call
		want string
	}{
		{gitLog, gitLogHash}, {disguised, gitLogHash},
		{
			guard.Call{Command: "/bin/echo", Args: []string{"a<b>&é"}, Cwd: "/tmp", Env: map[string]string{"TZ": "UTC", "LANG": "C"}},
			"1aee68f76bd057dd9215e8eb9d4cf6bac6dbcec932a83bd46e9188ff21e7d235",
		},
		// From Node's JSON.stringify.
		{guard.Call{Command: "x", Args: []string{"\b\f\n\r\t\x01\x1f\x7f\"\\/😀"}}, "421fdffb6c7d13a08086910b27324257d0c6ecb18868c132aba742098505f56e"},
	} {
		if got := c.call.Hash(); got != c.want {
			t.Errorf("%q: got %s", c.call.Args, got)
		}
	}
}

func TestReplayWindow(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		window := guard.NewReplayWindow(2, 0)
		call := func(arg string) guard.Call { return guard.Call{Command: "tool", Args: []string{arg}} }
		expect := func(want string) {
			t.Helper()
			got := ""
			for _, arg := range []string{"c", "b", "a"} {
				if window.Check(call(arg)).IsReplay {
					got = arg + got
				}
			}
			if size := window.Check(call("")).WindowSize; got != want || size != len(want) {
				t.Errorf("the window holds %q in %d places, want %q", got, size, want)
			}
		}
		for _, arg := range []string{"a", "b", "a"} {
			window.Record(call(arg))
			time.Sleep(20 * time.Minute)
		}
		window.Check(call("b"))
		window.Record(call("c"))
		expect("ac")
		time.Sleep(40 * time.Minute)
		expect("c")
		time.Sleep(20 * time.Minute)
		expect("")
	})
}
