//go:build linux

package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

func gitIn(t *testing.T, dir string, args ...string) string {
	t.Helper()
	cmd := command(dir, append([]string{"git"}, args...)...)
	cmd.Env = []string{"HOME=" + t.TempDir()}
	out, err := cmd.Output()
	must(t, err)
	return string(out)
}

func smallRepository(t *testing.T) string {
	dir := folder(t, map[string]string{"src/a.go": "package a\n\nfunc A() {} // a->b\n", "-rf": "dash\n", "data.json": `{"total": 3, "tags": ["x"]}`})
	for _, line := range []string{"init -q -b main", "config user.name Test", "config user.email test@example.invalid", "add .", "commit -qm Start"} {
		gitIn(t, dir, strings.Fields(line)...)
	}
	return dir
}

// prints wants a command to succeed with these texts in its output, and nothing on stderr.
func (c *client) prints(tool string, params object, texts ...string) {
	c.t.Helper()
	result := c.call(tool, params)
	want(c.t, result, object{"exitCode": 0, "stderr": ""})
	wantText(c.t, result["stdout"].(string), texts...)
}

func (c *client) toolNames() (names []string) {
	for _, tool := range c.tools {
		names = append(names, tool.Name)
	}
	return names
}

var shippedPolicies = map[string]func(*testing.T, *client, string){
	"git-read": func(t *testing.T, c *client, dir string) {
		must(t, os.WriteFile(filepath.Join(dir, "-rf"), []byte("changed\n"), 0o644))
		c.prints("git_status", object{}, "## main", " M -rf")
		c.prints("git_log", object{"count": 1, "stat": true, "author": "Te", "since": "2001-01-01", "paths": []string{"-rf"}}, "Test: Start", "1 file changed")
		want(t, c.call("git_log", object{"message": "--output=x", "ref": nil}), object{"exitCode": 0, "stdout": ""})
		c.prints("git_diff", object{}, "+changed")
		c.prints("git_diff", object{"ref": "HEAD", "context": 0, "paths": []string{"-rf"}}, "+changed")
		c.prints("git_show", object{"object": "HEAD:src/a.go"}, "package a")
		c.prints("git_show", object{"stat": true}, "3 files changed")
		c.prints("git_blame", object{"path": "src/a.go", "lines": "3,3", "ref": "main"}, "Test", "func A")
		c.prints("git_branches", object{"remote": true}, "* main")
		c.fails("git_log", object{"ref": "--output=x"}, "DENIED", `parameter "ref" must be a word`)
		c.fails("git_log", object{"count": 1000}, "DENIED", "from 1 to 500, not 1000")
		c.fails("git_log", object{"branch": "main"}, "DENIED", "the parameters are count, stat, author")
		c.fails("git_blame", object{"path": "../elsewhere"}, "DENIED", "must lie inside "+dir)
	},
	"git-commit": func(t *testing.T, c *client, dir string) {
		const message = "--amend a -> b\n\n$(touch x) `id`; \"quoted\""
		for _, name := range []string{"--force", "later"} {
			must(t, os.WriteFile(filepath.Join(dir, name), []byte("new\n"), 0o644))
		}
		c.prints("git_add", object{"paths": []string{"--force", "later"}})
		c.prints("git_unstage", object{"paths": []string{"later"}})
		c.prints("git_status", object{}, "A  --force", "?? later")
		c.prints("git_staged", object{}, "+new")
		c.prints("git_commit", object{"message": message}, "1 file changed")
		if log := gitIn(t, dir, "log", "--format=%B"); log != message+"\n\nStart\n\n" {
			t.Errorf("the log is %q", log)
		}
		c.fails("git_commit", object{}, "DENIED", `"message" is missing`)
	},
	"search": func(t *testing.T, c *client, dir string) {
		must(t, os.WriteFile(filepath.Join(dir, ".env"), []byte("KEY=a->b\n"), 0o644))
		want(t, c.call("read_file", object{"path": ".env"}), object{"stdout": "", "exitCode": 2})
		c.prints("search_text", object{"text": "->"}, "src/a.go:3:func A")
		c.prints("search_text", object{"text": "^PACK|dash", "syntax": "extended-regexp", "ignore_case": true, "context": 1, "paths": []string{"src", "-rf"}}, "package a", "dash")
		want(t, c.call("search_text", object{"text": "a", "glob": []string{"*.go", "*.md"}, "names_only": true}), object{"stdout": "./src/a.go\n"})
		want(t, c.call("find_files", object{"name": "*.go", "depth": 2}), object{"stdout": "./src/a.go\n"})
		want(t, c.call("read_file", object{"path": "src/a.go", "first": 3}), object{"stdout": "func A() {} // a->b\n"})
		must(t, os.Symlink(folder(t, map[string]string{"key": secret}), filepath.Join(dir, "link")))
		c.fails("read_file", object{"path": "link/key"}, "DENIED", "once links are followed")
	},
	"jq": func(t *testing.T, c *client, _ string) {
		want(t, c.call("jq_file", object{"filter": "-.total", "files": []string{"data.json"}}), object{"stdout": "-3\n"})
		want(t, c.call("jq_file", object{"filter": "map(.tags)", "files": []string{"data.json", "data.json"}, "slurp": true, "compact": true}), object{"stdout": "[[\"x\"],[\"x\"]]\n"})
		want(t, c.call("jq_text", object{"filter": ".[1]", "json": `["a", "é"]`, "raw": true}), object{"stdout": "é\n"})
		// More input than a pipe holds, of which jq reads none.
		want(t, c.call("jq_text", object{"filter": "(", "json": strings.Repeat("1 ", 1<<20)}), object{"exitCode": 3})
		c.prints("jq_text", object{"json": "1"}, "1")
	},
}

func TestShippedPolicies(t *testing.T) {
	needSandbox(t)
	files, err := filepath.Glob(filepath.Join(here, "../policies/*.toml"))
	must(t, err)
	for _, file := range files {
		name := strings.TrimSuffix(filepath.Base(file), ".toml")
		for _, library := range []string{"go", "client", "sdk"} {
			t.Run(name+"/"+library, func(t *testing.T) {
				dir := smallRepository(t)
				var c *client
				if library == "go" {
					c = goClient(t, oldest, "/", shellguard, "serve", "--policy", file, "--root", dir)
				} else {
					c = nodeClient(t, library, newest, dir, shellguard, "serve", "--policy", "builtin:"+name)
				}
				for _, tool := range c.tools {
					writes := slices.Contains([]string{"git_add", "git_unstage", "git_commit"}, tool.Name)
					if a := tool.Annotations; a.ReadOnlyHint == writes || *a.OpenWorldHint || tool.Name == "guard_exec" {
						t.Errorf("%s is offered with %+v", tool.Name, a)
					}
				}
				shippedPolicies[name](t, c, dir)
			})
		}
		t.Run(name+"/inspector", func(t *testing.T) {
			var listed mcp.ListToolsResult
			inspect(t, &listed, t.TempDir(), []string{"--policy", file}, "--method", "tools/list", "--strict")
			if len(listed.Tools) < 2 {
				t.Errorf("it lists %v", listed.Tools)
			}
		})
	}
}

const templatePolicy = `version = 1

[tools.count]
executable = "seq"
argv = ["{last}"]
params.last = { type = "integer", min = 1 }

[tools.count_more]
executable = "seq"
argv = ["{last}"]
params.last = { type = "integer", min = 1 }
max_bytes = 500_000

[tools.upper]
description = "Shout"
executable = "tr"
argv = ["a-z", "A-Z"]
stdin = true
network = true

[tools.tag]
executable = "echo"
argv = ["{tags}", "{loud}", "{any_case}"]
write = ["."]
params.tags = { type = "word", pattern = 'v\d+(\.\d+)*', list = true }
params.loud = { type = "boolean", flag = "!", default = false }
params.any_case = { type = "word", pattern = '(?i)a', optional = true, description = "A letter" }

[tools.wait]
executable = "sleep"
argv = ["600"]
long_running = true
`

func TestTemplatesAreTools(t *testing.T) {
	dir := folder(t, map[string]string{"policy.toml": templatePolicy})
	c := serve(t, dir, "--policy", "policy.toml", "--log", "log")
	if diff := cmp.Diff([]string{"count", "count_more", "tag", "upper"}, c.toolNames()); diff != "" {
		t.Fatal(diff)
	}
	var listed any
	text, err := json.Marshal(c.tools)
	must(t, err)
	must(t, json.Unmarshal(text, &listed))
	want(t, listed, object{
		"0.description": "Run `seq {last}`.", "0.annotations.readOnlyHint": true, "0.annotations.openWorldHint": false,
		"0.inputSchema.properties.last.minimum": 1, "0.inputSchema.required": "[last]", "0.inputSchema.additionalProperties": false,
		"2.annotations.destructiveHint": true, "2.annotations.openWorldHint": false, "2.inputSchema.required": "[tags]",
		"2.inputSchema.properties.tags.items.pattern": `^(?:v\d+(\.\d+)*)$`, "2.inputSchema.properties.loud.default": false,
		"2.inputSchema.properties.any_case.pattern": nil,
		"3.description": "Shout", "3.annotations.openWorldHint": true, "3.inputSchema.properties.stdin.type": "string",
	})
	c.prints("upper", object{"stdin": secret}, strings.ToUpper(secret))
	c.prints("tag", object{"tags": []string{"v1", "v1.2"}, "loud": true}, "v1 v1.2 !")
	c.fails("tag", object{"tags": "v1"}, "DENIED", "must be a list")
	if log := readFile(t, filepath.Join(dir, "log")); strings.Contains(log, secret) || !strings.Contains(log, `"args":["v1","v1.2","!"]`) {
		t.Errorf("the log is %s", log)
	}
	for _, tool := range serve(t, dir, "--policy", "policy.toml", "--unconfined").tools {
		if tool.Annotations.ReadOnlyHint || !*tool.Annotations.OpenWorldHint {
			t.Errorf("unconfined, %s is offered with %+v", tool.Name, tool.Annotations)
		}
	}

	all := serve(t, dir, "--policy", "policy.toml", "--builtin-tools")
	all.prints("guard_exec", object{"toolName": "count", "command": "seq", "args": []string{"2"}}, "1\n2\n")
	all.prints("guard_exec", object{"toolName": "upper", "command": "tr", "args": []string{"a-z", "A-Z"}, "stdin": "a"}, "A")
	all.fails("guard_exec", object{"toolName": "count", "command": "seq", "args": []string{"--help"}}, "DENIED", "the form is: seq {last}")
	all.fails("guard_exec", object{"toolName": "wait", "command": "sleep", "args": []string{"600"}}, "DENIED", "long-running")
	want(t, all.call("sandbox_status", object{"toolName": "tag"}), object{"entry.argv.0": "{tags}", "entry.params.loud.default": false})
}

func TestRepliesKeepToTheirSize(t *testing.T) {
	dir := folder(t, map[string]string{"policy.toml": templatePolicy, "many.js": strings.Repeat("eval(code);\n", 200)})
	c := serve(t, dir, "--policy", "policy.toml", "--builtin-tools")
	for tool, limit := range map[string]int{"count": 64_000, "count_more": 501_000, "guard_exec": 3000} {
		arguments := object{"last": 200_000}
		if tool == "guard_exec" {
			arguments = object{"toolName": "count", "command": "seq", "args": []string{"200000"}, "maxBytes": 2500}
		}
		text, _ := c.text(tool, arguments)
		if len(text) > limit || len(text) < limit*3/4 {
			t.Errorf("%s gave %d bytes", tool, len(text))
		}
		wantText(t, text, `"1\n2\n3\n`, "bytes omitted", `199999\n200000\n"`)
	}
	if text, _ := c.text("guard_exec", object{"toolName": "count", "command": "seq", "args": []string{"200000"}}); len(text) > 64_000 {
		t.Errorf("a template's reply through guard_exec has %d bytes", len(text))
	}
	arguments := object{"path": "many.js", "maxBytes": 10_000}
	text, _ := c.text("audit_source", arguments)
	report := c.call("audit_source", arguments)
	kept := len(report["findings"].([]any))
	if len(text) > 10_000 || kept == 0 {
		t.Errorf("%d findings in %d bytes", kept, len(text))
	}
	wantText(t, text, fmt.Sprintf("the %d least severe findings", 200-kept), `"verdict":`, `"calls":`)
}
