package guard_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mcp-shellguard/shellguard/guard"
)

func needPrograms(t *testing.T, names ...string) {
	t.Helper()
	needSandbox(t)
	for _, name := range names {
		if _, err := exec.LookPath(name); err != nil {
			t.Skip(err)
		}
	}
}

// runsQuietly requires the text on stdout and nothing on stderr, under the strict profile.
func runsQuietly(t *testing.T, entry guard.Entry, root, want string, args ...string) {
	t.Helper()
	guard.StretchTimeout(t, guard.Strict)
	entry.ToolName, entry.Profile = "tool", guard.Strict
	result, err := newGuard(t, entry, guard.Options{Roots: []string{root}}).Exec(t.Context(), guard.Call{ToolName: "tool", Args: args})
	if err != nil || result.ExitCode != 0 || result.Stderr != "" || !strings.Contains(result.Stdout, want) {
		t.Errorf("want %q, got %+v, %v", want, result, err)
	}
}

const (
	nodeProgram = `require("fs").promises.readFile("notes.txt", "utf8").then(text => {
		require("crypto").randomUUID(); process.memoryUsage(); require("os").cpus(); new Date().toLocaleString();
		require("fs").writeFileSync(require("os").tmpdir() + "/file", text);
		console.log(text);
	})`
	pythonProgram = `
import asyncio, hashlib, json, mimetypes, subprocess, sys, tempfile, uuid
mimetypes.guess_type("a.txt"), uuid.uuid4(), tempfile.TemporaryFile().close()
subprocess.run([sys.executable, "-c", "pass"], start_new_session=True, check=True)
print(asyncio.run(asyncio.to_thread(open("notes.txt").read)))`
)

func TestOrdinaryCommands(t *testing.T) {
	needPrograms(t, "git")
	repository, cleanUp := repositoryWithOneCommit()
	defer cleanUp()
	for _, c := range []struct {
		command []string
		want    string
	}{
		{[]string{"git", "log"}, "Add the notes"},
		{[]string{"git", "status"}, "modified:   notes.txt"},
		{[]string{"git", "diff"}, "+second"},
		{[]string{"ls", "-l"}, "notes.txt"},
		{[]string{"grep", "-r", "sec"}, "notes.txt:second"},
		{[]string{"rg", "sec"}, "notes.txt:second"},
		{[]string{"node", "-e", nodeProgram}, "second"},
		{[]string{"python3", "-c", pythonProgram}, "second"},
		{[]string{"/usr/bin/python3", "-c", pythonProgram}, "second"},
	} {
		t.Run(filepath.Base(c.command[0])+" "+c.command[1], func(t *testing.T) {
			needPrograms(t, c.command[0])
			runsQuietly(t, guard.Entry{Executable: c.command[0]}, repository, c.want, c.command[1:]...)
		})
	}
}

func TestOrdinaryScripts(t *testing.T) {
	for interpreter, script := range map[string]string{
		"sh":      "#!/bin/sh -e\necho hello $1 >/dev/stdout 2>/dev/null",
		"bash":    "#!/usr/bin/env bash\ncat <<<\"$(echo hello $1)\"",
		"node":    "#!/usr/bin/env -S node --no-warnings\nconsole.log('hello', process.argv[2])",
		"python3": "#!/usr/bin/env python3\nimport sys; print('hello', sys.argv[1])",
	} {
		t.Run(interpreter, func(t *testing.T) {
			needPrograms(t, interpreter)
			entry := guard.Entry{Executable: writeFile(t, t.TempDir()+"/script", script), Exec: []string{"cat"}}
			runsQuietly(t, entry, t.TempDir(), "hello world", "world")
		})
	}
}

// The allowlist here admits anything, so only the sandbox stands between git's own options and their effect.
func TestLooseAllowlist(t *testing.T) {
	needPrograms(t, "git", "touch")
	repository, cleanUp := repositoryWithOneCommit()
	defer cleanUp()
	marker := filepath.Join(repository, "marker")
	for _, args := range [][]string{
		{"log", "--output=marker"}, {"-c", "alias.x=!touch marker", "x"}, {"-c", "diff.external=touch marker #", "diff"},
	} {
		for _, unconfined := range []bool{false, true} {
			g := newGuard(t, guard.Entry{ToolName: "git", Executable: "git"}, guard.Options{Roots: []string{repository}, Unconfined: unconfined})
			result := must(g.Exec(t.Context(), guard.Call{ToolName: "git", Args: args}))
			if made := os.Remove(marker) == nil; made != unconfined || (result.Hint == "") != unconfined {
				t.Errorf("%q, unconfined %v: marker made: %v, %+v", args, unconfined, made, result)
			}
		}
	}
}

// A folder named like a version manager's must not get its neighbour run outside the sandbox.
func TestOnlyTheOperatorsVersionManagerIsAsked(t *testing.T) {
	needPrograms(t, "sh")
	root := realTempDir(t) + "/.pyenv"
	shim := writeFile(t, root+"/shims/tool", "#!/bin/sh\necho shim")
	chosen := writeFile(t, root+"/versions/1/bin/tool", "#!/bin/sh\necho chosen")
	writeFile(t, root+"/bin/pyenv", "#!/bin/sh\necho "+chosen)
	runsQuietly(t, guard.Entry{Executable: shim}, t.TempDir(), "shim")
	t.Setenv("PYENV_ROOT", root)
	runsQuietly(t, guard.Entry{Executable: shim}, t.TempDir(), "chosen")
}
