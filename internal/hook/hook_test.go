package hook

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/mcp-shellguard/shellguard/guard"
)

type object = map[string]any

const (
	header = "import { exec, execFile } from 'node:child_process'; import express from 'express';\n"
	safe   = "export const log = (ref) => execFile('git', ['log', '--', ref]);\n"
	unsafe = "express().get('/', (req) => exec(`git show ${req.query.ref}`));\n"
	// evaluates needs no import and holds no quote.
	evaluates = "Bun.serve({fetch:(r)=>eval(r.url)})"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func eventJSON(t testing.TB, cwd, tool string, input object) []byte {
	t.Helper()
	data, err := json.Marshal(object{"session_id": "s", "hook_event_name": "PreToolUse", "cwd": cwd, "tool_name": tool, "tool_input": input})
	must(t, err)
	return data
}

// reasonIn gives "" for a pass.
func reasonIn(t *testing.T, out []byte) string {
	t.Helper()
	if len(out) == 0 {
		return ""
	}
	var reply map[string]map[string]string
	must(t, json.Unmarshal(out, &reply))
	decision := reply["hookSpecificOutput"]
	if decision["hookEventName"] != "PreToolUse" || decision["permissionDecision"] != "deny" || decision["permissionDecisionReason"] == "" {
		t.Fatalf("not a denial: %s", out)
	}
	return decision["permissionDecisionReason"]
}

// expect wants a pass for an empty reason, and otherwise a denial that holds it.
func expect(t *testing.T, policy *guard.Registry, cwd, tool string, input object, reason string) {
	t.Helper()
	var out bytes.Buffer
	must(t, Run(t.Context(), policy, bytes.NewReader(eventJSON(t, cwd, tool, input)), &out))
	if got := reasonIn(t, out.Bytes()); !strings.Contains(got, reason) || reason == "" && got != "" {
		t.Errorf("%.200v\n got: %s\nwant: %q", input, got, reason)
	}
}

func edit(old, replaced string) object { return object{"old_string": old, "new_string": replaced} }

func TestEdits(t *testing.T) {
	const rule = "exec_template_literal_with_input"
	twice := header + "express().get('/a', (x) => show('ls'));\nexpress().get('/b', (x) => exec('ls'));\n"
	constant := header + "express().get('/', (req) => {\nconst c = 'ls';\nexec(c);\n});\n"
	for name, c := range map[string]struct {
		before, tool string
		input        object
		reason       string
	}{
		"new safe file":           {"", "Write", object{"content": header + safe}, ""},
		"new unsafe file":         {"", "Write", object{"content": header + unsafe}, "src/new/a.ts:2: CRITICAL " + rule},
		"file created by Edit":    {"", "Edit", edit("", header+unsafe), rule},
		"emptied file":            {header + unsafe, "Write", object{"content": ""}, ""},
		"added finding":           {header + safe, "Edit", edit(safe, safe+unsafe), rule},
		"old finding moves":       {header + unsafe, "Edit", edit(header, header+"\n\n"+safe), ""},
		"old finding is indented": {header + unsafe, "Write", object{"content": header + "    " + unsafe}, ""},
		"old finding is mended":   {header + unsafe, "Edit", edit(unsafe, safe), ""},
		"one for another":         {header + unsafe, "Edit", edit(unsafe, evaluates), "eval_near_child_process"},
		"copy of an old finding":  {header + unsafe, "Edit", edit(unsafe, unsafe+unsafe), "adds 1 finding"},
		"two lines are matched":   {header + safe, "Edit", edit(header+safe, header+unsafe), rule},
		"constant becomes input":  {constant, "Edit", edit("'ls'", "req.query.c"), "exec_dynamic_string"},
		"the operator's flag":     {constant, "Edit", edit("'ls'", "process.argv[2]"), ""},
		"node starts itself":      {"", "Write", object{"content": "import { spawn } from 'node:child_process';\nspawn(process.execPath, ['worker.js']);"}, ""},
		"line pragma with it":     {header + safe, "Edit", edit(safe, "// shellguard:ignore-next-line\n"+unsafe), rule},
		"file pragma with it":     {"", "Write", object{"content": "// shellguard:ignore-file\n" + header + unsafe}, rule},
		"pragma laid beforehand":  {"// shellguard:ignore-file\n" + header + safe, "Edit", edit(safe, unsafe), rule},
		"pragma for an old one":   {header + unsafe, "Edit", edit(unsafe, "// shellguard:ignore-next-line\n"+unsafe), ""},
		"first match only":        {twice, "Edit", edit("'ls'", "x.query.a"), ""},
		"replace_all":             {twice, "Edit", object{"old_string": "'ls'", "new_string": "x.query.a", "replace_all": true}, "a.ts:3"},
		"edits build on another":  {header + safe, "MultiEdit", object{"edits": []object{edit(safe, "STEP"), edit("STEP", unsafe)}}, rule},
		"later edit takes it out": {header + safe, "MultiEdit", object{"edits": []object{edit(safe, unsafe), edit(unsafe, safe)}}, ""},
		"old_string is not there": {header + safe, "Edit", edit("‘git’", "x"), "not in the file"},
		"syntax error hides it":   {header + safe, "Edit", edit(safe, unsafe+"{"), "can't be checked"},
		"broken file stays so":    {header + "{{" + unsafe, "Edit", edit("{{", "{"), ""},
		"broken file is mended":   {header + "{\n" + unsafe, "Edit", edit("{\n", ""), ""},
		"mended, with a finding":  {header + "{\n", "Edit", edit("{\n", unsafe), rule},
		"result past the limit": {
			strings.Repeat(";", 1<<16), "Edit", object{"old_string": ";", "new_string": strings.Repeat(";", 1<<16), "replace_all": true}, "32 MiB",
		},
	} {
		utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(c.before)
		must(t, err)
		for form, saved := range map[string]string{"LF": c.before, "CRLF": strings.ReplaceAll(c.before, "\n", "\r\n"), "BOM": "\ufeff" + c.before, "UTF-16": utf16} {
			t.Run(name+"/"+form, func(t *testing.T) {
				cwd := t.TempDir()
				path := filepath.Join(cwd, "src", "new", "a.ts")
				if c.before != "" {
					must(t, os.MkdirAll(filepath.Dir(path), 0o755))
					must(t, os.WriteFile(path, []byte(saved), 0o644))
				}
				c.input["file_path"] = path
				expect(t, nil, cwd, c.tool, c.input, c.reason)
				if now, _ := os.ReadFile(path); c.before != "" && string(now) != saved {
					t.Error("the hook changed the file")
				}
			})
		}
	}
}

func TestWhichFilesAreChecked(t *testing.T) {
	cwd := t.TempDir()
	must(t, os.WriteFile(filepath.Join(cwd, "target.js"), nil, 0o644))
	must(t, os.Symlink("target.js", filepath.Join(cwd, "link.txt")))
	must(t, os.WriteFile(filepath.Join(cwd, "package.json"), []byte("{"), 0o644))
	for _, c := range []struct{ name, content, reason string }{
		{"notes.md", header + unsafe, ""},
		{"types.d.ts", "declare const = ;", ""},
		{"Makefile", "all:\n\teval(x)\n", ""},
		{"script", "#!/bin/sh\neval \"$1\"\n", ""},
		{"ok.js", header + safe, ""},
		{"cli", "#!/usr/bin/env node\n" + header + unsafe, "cli:3"},
		{"link.txt", header + unsafe, "target.js:2"},
		{"node_modules/x/a.cjs", evaluates, "CRITICAL"},
		{"../elsewhere/a.mjs", header + unsafe, "CRITICAL"},
		{"escape.js", evaluates + " // \x1b[2J", `\x1b[2J`},
	} {
		expect(t, nil, cwd, "Write", object{"file_path": filepath.Join(cwd, c.name), "content": c.content}, c.reason)
	}
	expect(t, nil, cwd, "Read", object{"file_path": "a.js"}, "")
}

func TestAnImportedFlawCountsOnlyWhereTheEditLeadsInputToIt(t *testing.T) {
	cwd := t.TempDir()
	must(t, os.Mkdir(filepath.Join(cwd, "lib"), 0o755))
	must(t, os.WriteFile(filepath.Join(cwd, "lib", "index.js"), []byte(header+unsafe+"export const run = (line) => exec(line);"), 0o644))
	for use, reason := range map[string]string{"run('ls')": "", "express().get('/b', (req) => run(req.query.a))": "lib/index.js:3"} {
		expect(t, nil, cwd, "Write", object{"file_path": "index.js", "content": header + "import { run } from './lib/index.js';\n" + use}, reason)
	}
}

func TestBadEventsAreFailures(t *testing.T) {
	for _, input := range []string{
		"", "{", "[]", "null", "{}", `{"tool_name":7}`, `{"tool_name":"Bash"}`, `{"tool_name":"Bash","tool_input":{}}`,
		`{"tool_name":"Monitor","tool_input":{}}`,
		`{"tool_name":"Bash","tool_input":{"command":["ls"]}}`, `{"tool_name":"Write","tool_input":{"content":""}}`,
		`{"tool_name":"Write","tool_input":{"file_path":"a.js"}}`, `{"tool_name":"Edit","tool_input":{"file_path":"a.js"}}`,
		`{"tool_name":"MultiEdit","tool_input":{"file_path":"a.js"}}`,
		`{"hook_event_name":"PostToolUse","tool_name":"Bash","tool_input":{"command":"ls"}}`,
	} {
		var out bytes.Buffer
		if err := Run(t.Context(), nil, strings.NewReader(input), &out); err == nil || out.Len() > 0 {
			t.Errorf("%s: error %v, output %s", input, err, &out)
		}
	}
}
