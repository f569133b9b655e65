//go:build unix

package guard_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/mcp-shellguard/shellguard/guard"
)

type params = map[string]any

func templateGuard(t *testing.T) (*guard.Guard, string) {
	t.Helper()
	root := realTempDir(t)
	policy := must(guard.LoadPolicy(writeFile(t, root+"/policy.toml", string(must(os.ReadFile("testdata/policy-v1-templates.toml"))))))
	return must(guard.New(policy.Registry, guard.Options{Roots: policy.Roots, Unconfined: true})), root
}

func TestTemplateRenders(t *testing.T) {
	g, _ := templateGuard(t)
	for _, c := range []struct {
		tool   string
		params params
		want   string
	}{
		{"git_log", nil, "log|--oneline|-n|10|--end-of-options|HEAD"},
		{"git_log", params{"count": 3.0, "stat": true, "author": "-a b\n", "ref": "a;b"}, "log|--oneline|-n|3|--stat|--author=-a b\n|--end-of-options|a;b"},
		{"git_log", params{"count": json.Number("2e2"), "stat": false, "author": "", "ref": nil}, "log|--oneline|-n|200|--author=|--end-of-options|HEAD"},
		{"grep", params{"texts": []string{"-a", "{b}"}}, "--color=never|-e|-a|-e|{b}"},
		{"grep", params{"texts": []any{""}, "color": "always", "paths": []string{"new/a", "-x", "@x", "h:x", "a=b", "d/a:b"}}, "--color=always|-e||--|new/a|./-x|./@x|./h:x|./a=b|d/a:b"},
		{"braces", params{"name": "x"}, "{x}|{name}|x"},
	} {
		plan, err := g.Check(guard.Call{ToolName: c.tool, Params: c.params})
		check(t, err)
		if got := strings.Join(plan.Args, "|"); got != c.want {
			t.Errorf("%v gave %q", c.params, got)
		}
		if same := must(g.Check(guard.Call{ToolName: c.tool, Args: plan.Args})); same.CanonicalHash != plan.CanonicalHash {
			t.Errorf("%v: the same arguments have another hash", c.params)
		}
	}
	hash := func(text string) string {
		return must(g.Check(guard.Call{ToolName: "feed", Params: params{"text": text}})).CanonicalHash
	}
	if hash("a") == hash("b") {
		t.Error("calls with different input count as replays")
	}
}

func TestWrongParametersSayHowToMend(t *testing.T) {
	g, root := templateGuard(t)
	check(t, os.Symlink(t.TempDir(), root+"/out"))
	check(t, os.Symlink(t.TempDir()+"/missing", root+"/broken"))
	check(t, os.Symlink(filepath.Dir(writeFile(t, root+"/a/b/file", "")), root+"/deep"))
	paths := func(path string) params { return params{"texts": []string{"a"}, "paths": []string{"fine", path}} }
	for _, c := range []struct {
		tool       string
		params     params
		name, want string
	}{
		{"git_log", params{"count": 201}, "count", "must be an integer from 1 to 200, not 201"},
		{"git_log", params{"count": 1.5}, "count", "not the number 1.5"},
		{"git_log", params{"count": 1e300}, "count", "not the number 1e+300"},
		{"git_log", params{"count": "5"}, "count", `not the string "5"`},
		{"git_log", params{"stat": "true"}, "stat", "must be true or false"},
		{"git_log", params{"author": json.Number("5")}, "author", "must be a string, not the number 5"},
		{"git_log", params{"author": "a\x00"}, "author", "NUL"},
		{"git_log", params{"author": []string{"a"}}, "author", "not a list"},
		{"git_log", params{"ref": "-p"}, "ref", "no leading dash"},
		{"git_log", params{"ref": "a\u00a0b"}, "ref", "must be a word"},
		{"git_log", params{"ref": "a\x1b"}, "ref", `not "a\x1b"`},
		{"git_log", params{"ref": ""}, "ref", "must be a word"},
		{"git_log", params{"Ref": "a"}, "Ref", "is unknown; the parameters are count, stat, author, ref"},
		{"grep", nil, "texts", "is missing; give a list"},
		{"grep", params{"texts": "a"}, "texts", "must be a list"},
		{"grep", params{"texts": []any{}}, "texts", "at least one"},
		{"grep", params{"texts": make([]string, 10_001)}, "texts", "at most 10000"},
		{"grep", params{"texts": []any{"a", nil}}, "texts", "number 2, that must be a string, not null"},
		{"grep", params{"texts": []any{"a"}, "color": "red"}, "color", `one of ["never" "always"]`},
		{"braces", params{"name": "x\ny"}, "name", "that matches `[a-z]+`"},
		{"grep", paths(""), "paths", "must be a path"},
		{"grep", paths(".."), "paths", "must lie inside " + root},
		{"grep", paths(root + "-sibling"), "paths", "must lie inside"},
		{"grep", paths("out/new"), "paths", "must lie inside"},
		{"grep", paths("out/../policy.toml"), "paths", "must lie inside"},
		{"grep", paths("missing/../out"), "paths", "must lie inside"},
		{"grep", paths("deep/../../policy.toml"), "paths", "must lie inside"},
		{"grep", paths("broken"), "paths", "must lie inside"},
		{"grep", paths("broken/"), "paths", "must lie inside"},
	} {
		_, err := g.Check(guard.Call{ToolName: c.tool, Params: c.params})
		if meta := wantError(t, err, guard.CodeDenied, c.want); meta["param"] != c.name {
			t.Errorf("%v is blamed on %v", err, meta["param"])
		}
	}
	for args, want := range map[string]string{
		"":         "argument 1 is missing; the form is: git log --oneline -n {count} [--stat] [--author={author}] --end-of-options {ref}",
		"rm a.txt": `argument 1, "rm", does not fit`,
		"log --oneline -n 010 --end-of-options a":  `argument 4, "010", does not fit {count}, which must be an integer`,
		"log --oneline -n 1 --end-of-options a b":  `argument 7, "b", does not fit`,
		"log --oneline -n 1 -p --end-of-options a": `argument 5, "-p", does not fit`,
	} {
		_, err := g.Check(guard.Call{ToolName: "git_log", Args: strings.Fields(args)})
		wantError(t, err, guard.CodeDenied, want)
	}
	_, err := g.Check(guard.Call{ToolName: "git_log", Args: []string{"log"}, Params: params{}})
	wantError(t, err, guard.CodeDenied, "not both")
	_, err = decider(t, guard.Entry{}).Check(guard.Call{ToolName: "tool", Params: params{"a": 1}})
	wantError(t, err, guard.CodeDenied, "no template")
}

func TestBadTemplatesAreRefusedWithTheirLine(t *testing.T) {
	path := t.TempDir() + "/p.toml"
	load := func(executable, rest string) error {
		_, err := guard.LoadPolicy(writeFile(t, path, fmt.Sprintf("version = 1\n[tools.t]\nexecutable = %q\n%s", executable, rest)))
		return err
	}
	const word, text = "\nparams.x = {type = 'word'}", "\nparams.x = {type = 'text'}"
	for rest, want := range map[string]string{
		"argv = 'log'":                            "4: argv takes a list",
		"argv = ['a',\n1]":                        "5: tool \"t\": argv: an item is a string or a list of strings, not the number 1",
		"argv = [[['a']]]":                        "not a list",
		"argv = ['{x}']":                          "write {{x}} for literal braces",
		"argv = ['{}']":                           "write a literal one as {{",
		"argv = []" + word:                        "5: tool \"t\": parameter \"x\": it is never used",
		word:                                      "params need argv",
		"argv = []\nargs_patterns = ['a']":        "5: tool \"t\": an entry has argv or args_patterns",
		"argv = []\nstdin = 1":                    "5: tool \"t\": stdin takes true",
		"argv = []\nstdin = 'true'":               "names no parameter",
		"write_in_roots = ['../a']":               "not a path inside a root",
		"hosts = ['https://example.com']":         "4: tool \"t\": hosts:",
		"argv = ['{x}']\nparams.x = 'word'":       "5: params takes tables",
		"argv = ['{x}']\nparams.x = {}":           `type "" is not integer`,
		"argv = ['{x}']\ndeny = [{y = 1}]" + word: `deny example 1: "y" is not among the params`,
		"argv = ['{x}']\ndeny = [\n{x = '-a'},\n{x = 'a'}]" + word:                                            "7: tool \"t\": deny example 2 is allowed",
		"argv = ['{x}']\nallow = [{}]" + word:                                                                 "allow example 1 is denied: parameter \"x\" is missing",
		"argv = ['{x}']\n[tools.t.params.x]\ntype = 'word'\nMin = 1":                                          `7: unknown key "Min"; the keys here are type,`,
		"argv = ['{x}']\n[tools.t.params.x]\ntype = 'word'\nmin = 1":                                          "7: tool \"t\": parameter \"x\": type word takes no `min`",
		"argv = ['{x}']\n[tools.t.params.x]\ntype = 'integer'\nmin = '1'":                                     "7: min takes a whole number",
		"argv = ['{x}']\n[tools.t.params.x]\ntype = 'word'\ndefault = '-a'":                                   "7: tool \"t\": parameter \"x\": its default must be a word",
		"argv = ['{x}']\nparams.x = {type = 'boolean'}":                                                       "needs `flag`",
		"argv = ['a{x}']\nparams.x = {type = 'boolean', flag = '-a'}":                                         "must be a whole argument",
		"argv = ['{x}']\nparams.x = {type = 'word', pattern = 'a)|(b'}":                                       "not valid RE2",
		"argv = ['{x}{y}']\nparams.x = {type = 'word', list = true}\nparams.y = {type = 'word', list = true}": "both lists",
	} {
		if err := load("ls", rest); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q:\n got %v\nwant %s", rest, err, want)
		}
	}

	var flags, flagParams string
	for i := range 40 {
		flags += fmt.Sprintf("'{f%d}', ", i)
		flagParams += fmt.Sprintf("\nparams.f%d = {type = 'boolean', flag = '--flag-%[1]d'}", i)
	}
	const maybeEnd = "\nparams.end = {type = 'boolean', flag = '--'}"
	link := t.TempDir() + "/tool"
	check(t, os.Symlink("/bin/sh", link))
	for _, c := range []struct{ executable, rest, want string }{
		{"git", "argv = ['log',\n'{x}']" + text, `5: tool "t": {x} could become an option: git reads options there, such as --output; put "--end-of-options" before it`},
		{"git", "argv = ['log', '--{x}']" + word, "could become an option"},
		{"git", "argv = ['log', '{x}']\nparams.x = {type = 'integer'}", "give it min = 0"},
		{"git", "argv = ['log', '{x}']\nparams.x = {type = 'text', pattern = '[\\w-]+'}", "could become an option"},
		{"git", "argv = ['log', '{x}-p']\nparams.x = {type = 'text', pattern = '\\w*'}", "could become an option"},
		{"git", "argv = ['{x}']" + word, "could become a program"},
		{"git", "argv = ['commit', '-m', '{x}']\nparams.x = {type = 'text', list = true}", "could become an option"},
		{"grep", "argv = ['{e}', '{x}']\nparams.e = {type = 'enum', values = ['-e', '-i']}" + text, "could become an option"},
		{"grep", "argv = ['-e', '{a}', '{x}']\nparams.a = {type = 'word'}" + text, "could become an option"},
		{"grep", "argv = ['{end}', " + flags + "'{x}']" + text + maybeEnd + flagParams, "could become an option"},
		{"grep", "argv = ['-e{a}', '--', '{x}']\nparams.a = {type = 'text'}" + text, "{x} could become an option"},
		{"sh", "argv = ['-c', 'echo {x}']" + word, "could become a shell line"},
		{link, "argv = ['-c', 'echo {x}']" + word, "could become a shell line"},
		{"sh", "argv = []\nstdin = true", `5: tool "t": its input could become a shell line`},
		{"sh", "argv = []\nstdin = '{x}'" + text, "could become a shell line"},
		{"sed", "argv = ['-e', 's/a/{x}/']" + word, "could become code"},
		{"env", "argv = ['{x}']" + word, "could become a program"},
		{"env", "argv = ['make', '{x}']\nparams.x = {type = 'word', pattern = '[\\w=]+'}", "could become"},
		{"env", "argv = ['make', '{x}']\nparams.x = {type = 'word', pattern = 'a.'}", "could become"},
		{"env", "argv = ['make', '{x}']\nparams.x = {type = 'word', pattern = 'all|[\\w./-]+'}", ""},
		{"git", "argv = ['commit', ['-m', '{x}']]\nparams.x = {type = 'text', list = true}", ""},
		{"git", "argv = ['log', '{x}']\nparams.x = {type = 'text', pattern = '\\w[\\w -]*'}", ""},
		{"git", "argv = ['add', ['--', '{x}']]\nparams.x = {type = 'text', list = true, optional = true}", ""},
		{"grep", "argv = [" + flags + "'--', '{x}']" + text + flagParams, ""},
	} {
		err := load(c.executable, c.rest)
		if (err == nil) != (c.want == "") || !strings.Contains(fmt.Sprint(err), c.want) {
			t.Errorf("%s %.200q:\n got %v\nwant %s", c.executable, c.rest, err, c.want)
		}
		check(t, load(c.executable, "runs_input = true\n"+c.rest))
	}
}

func TestMergingFormsChangesNoProof(t *testing.T) {
	literals := []string{"--", "-e", "-c", "-f", "-i", "-m", "log", "commit", "a", "sh", "-exec", ";", "--end-of-options"}
	rapid.Check(t, func(rt *rapid.T) {
		entry := guard.Entry{ToolName: "tool", Params: map[string]guard.Param{}}
		entry.Executable = rapid.SampledFrom([]string{"git", "grep", "sed", "env", "sh", "find", "tar", "timeout", "ls"}).Draw(rt, "program")
		for i := range rapid.IntRange(1, 6).Draw(rt, "length") {
			name, words := fmt.Sprint("p", i), rapid.SliceOfN(rapid.SampledFrom(literals), 2, 2).Draw(rt, "words")
			entry.Params[name] = rapid.SampledFrom([]guard.Param{
				{Type: guard.Boolean, Flag: words[0]}, {Type: guard.Enum, Values: words}, {Type: guard.Enum, Values: words[:1]},
				{Type: guard.Word, Optional: true}, {Type: guard.Text},
			}).Draw(rt, name)
			entry.Argv = append(entry.Argv, "{"+name+"}")
		}
		var registry guard.Registry
		inFull := registry.Replace(entry)
		guard.MergingEveryForm(func() {
			if merged := registry.Replace(entry); (merged == nil) != (inFull == nil) {
				rt.Fatalf("%s %+v: in full %v, merged %v", entry.Usage(), entry.Params, inFull, merged)
			}
		})
	})
}

func TestEntriesSurviveJSON(t *testing.T) {
	policy := must(guard.LoadPolicy("testdata/policy-v1-templates.toml"))
	var decoded []guard.Entry
	check(t, json.Unmarshal(must(json.Marshal(policy.Registry.Entries())), &decoded))
	t.Chdir(t.TempDir())
	var registry guard.Registry
	for _, entry := range decoded {
		check(t, registry.Register(entry))
	}
	if diff := cmp.Diff(string(must(json.Marshal(policy.Registry.Entries()))), string(must(json.Marshal(registry.Entries())))); diff != "" {
		t.Error(diff)
	}
}

func TestWriteInRootsFollowsNoLink(t *testing.T) {
	plain, linked, missing := realTempDir(t), realTempDir(t), realTempDir(t)
	check(t, os.Mkdir(plain+"/out", 0o755))
	check(t, os.Symlink(missing, linked+"/out"))
	plan := must(decider(t, guard.Entry{WriteInRoots: []string{"out"}}, plain, linked, missing).Check(guard.Call{ToolName: "tool"}))
	if !slices.Equal(plan.Write, []string{plain + "/out"}) {
		t.Errorf("it may write %v", plan.Write)
	}
}

func TestAmbiguousArgumentsAreDeniedQuickly(t *testing.T) {
	text := guard.Param{Type: guard.Text}
	g := decider(t, guard.Entry{Argv: []any{"{a}{b}{c}", "{a}!"}, Params: map[string]guard.Param{"a": text, "b": text, "c": text}, RunsInput: true})
	_, err := g.Check(guard.Call{ToolName: "tool", Args: []string{strings.Repeat("x", 100_000), "y"}})
	wantError(t, err, guard.CodeDenied, "too many ways")
}

// With parameters of a few values each, all that a template can produce is known, and nothing else may match it.
func TestMatchingAgreesWithRendering(t *testing.T) {
	const longest = 4
	kinds := []struct {
		guard.Param
		values []any
	}{
		{guard.Param{Type: guard.Integer, Min: new(int64(0)), Max: new(int64(1))}, []any{0, 1}},
		{guard.Param{Type: guard.Boolean, Flag: "-a"}, []any{true, false}},
		{guard.Param{Type: guard.Enum, Values: []string{"a", "--"}}, []any{"a", "--"}},
		{guard.Param{Type: guard.Word, Pattern: `a|aa|-a`}, []any{"a", "aa"}},
		{guard.Param{Type: guard.Text, Pattern: `|-a`}, []any{"", "-a"}},
	}
	rapid.Check(t, func(rt *rapid.T) {
		entry := guard.Entry{Argv: []any{}, Params: map[string]guard.Param{}, RunsInput: true}
		calls := []params{{}}
		word := rapid.SampledFrom([]string{"a", "--", "{x}", "{y}", "{z}", "a{x}", "{x}{y}", "{y}-{z}", "{z}{z}"})
		for _, group := range rapid.SliceOfN(rapid.SliceOfN(word, 1, 2), 1, 3).Draw(rt, "argv") {
			entry.Argv = append(entry.Argv, group)
		}
		for _, name := range []string{"x", "y", "z"} {
			if !strings.Contains(fmt.Sprint(entry.Argv), name) {
				continue
			}
			kind := rapid.SampledFrom(kinds).Draw(rt, name)
			param, values := kind.Param, slices.Clone(kind.values)
			if param.List = name == "x" && rapid.Bool().Draw(rt, "list"); param.List {
				values = []any{[]any{}}
				for i := 0; len(values[i].([]any)) < longest; i++ {
					values = append(values, append(slices.Clone(values[i].([]any)), kind.values[0]), append(slices.Clone(values[i].([]any)), kind.values[1]))
				}
			}
			switch rapid.IntRange(0, 2).Draw(rt, "presence") {
			case 1:
				param.Optional = true
			case 2:
				param.Default = values[1]
			}
			entry.Params[name] = param
			var wider []params
			for _, call := range calls {
				for _, value := range append(values, nil) {
					wider = append(wider, params{"x": call["x"], "y": call["y"], name: value})
				}
			}
			calls = wider
		}
		var registry guard.Registry
		entry.ToolName, entry.Executable = "tool", "true"
		if registry.Register(entry) != nil {
			rt.Skip("a flag is part of an argument")
		}
		g := must(guard.New(&registry, guard.Options{Roots: []string{}, Unconfined: true, NoReplay: true}))
		producible, candidates := map[string]bool{}, [][]string{{}}
		for _, call := range calls {
			maps.DeleteFunc(call, func(_ string, value any) bool { return value == nil })
			if plan, err := g.Check(guard.Call{ToolName: "tool", Params: call}); err == nil {
				producible[fmt.Sprintf("%q", plan.Args)], candidates = true, append(candidates, plan.Args)
			}
		}
		for range 30 {
			args := slices.Clone(rapid.SampledFrom(candidates).Draw(rt, "base"))
			from := rapid.IntRange(0, len(args)).Draw(rt, "from")
			to := rapid.IntRange(from, min(from+2, len(args))).Draw(rt, "to")
			other := slices.Concat(rapid.SampledFrom(candidates).Draw(rt, "other"), []string{"a", "-a", "", "00", "2"})
			if args = slices.Replace(args, from, to, rapid.SliceOfN(rapid.SampledFrom(other), 0, 2).Draw(rt, "insert")...); len(args) <= longest {
				candidates = append(candidates, args)
			}
		}
		for _, args := range candidates {
			if _, err := g.Check(guard.Call{ToolName: "tool", Args: args}); (err == nil) != producible[fmt.Sprintf("%q", args)] {
				rt.Fatalf("%s: matching %q gives %v", entry.Usage(), args, err)
			}
		}
	})
}
