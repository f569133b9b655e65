package guard_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mcp-shellguard/shellguard/guard"
)

func TestUntrustedEntriesWidenNothing(t *testing.T) {
	needPrograms(t, "sh", "env")
	top := realTempDir(t)
	expand := strings.NewReplacer("ROOT", top+"/root", "HOME", top+"/home").Replace
	for path, content := range map[string]string{
		"HOME/deploy.sh":                    "#!/bin/sh\nTOKEN=secret",
		"HOME/bin/backup":                   "#!/bin/sh\nTOKEN=secret",
		"HOME/other/lib/python3/secret":     "",
		"HOME/other/node_modules/a/cli":     "#!/bin/sh",
		"HOME/runtime/lib/module":           "",
		"HOME/runtime/share/private/script": "#!/bin/sh",
		"HOME/.asdf/shims/chosen":           "#!/bin/sh",
		"HOME/.asdf/bin/asdf":               "#!/bin/sh\necho HOME/other/bin/tool",
		"HOME/.local/lib/secret":            "",
		"ROOT/plain":                        "#!/bin/sh",
		"ROOT/by-env":                       "#!/usr/bin/env runtime",
		"ROOT/by-path":                      "#!HOME/runtime/bin/runtime",
		"ROOT/foreign-interpreter":          "#!HOME/other/bin/tool",
		"ROOT/script-as-interpreter":        "#!/usr/bin/env backup",
		"ROOT/launcher":                     "#!/bin/sh\n'''exec' HOME/deploy.sh \"$0\"",
		"ROOT/venv/bin/tool":                "#!/bin/sh",
		"ROOT/venv/pyvenv.cfg":              "home = HOME/other/bin",
		"ROOT/bin/own":                      "#!/bin/sh",
	} {
		writeFile(t, expand(path), expand(content))
	}
	for _, path := range []string{"HOME/other/bin/tool", "HOME/runtime/bin/runtime", "HOME/.local/bin/local"} {
		copyProgram(t, actor, writeFile(t, expand(path), ""))
	}
	for link, target := range map[string]string{
		"ROOT/link": "HOME/deploy.sh", "ROOT/bin/planted": "HOME/other/bin/tool", "ROOT/bin/python": "HOME/runtime/bin/runtime",
		"HOME/bin/linked": "../../root/link",
	} {
		check(t, os.Symlink(expand(target), expand(link)))
	}
	t.Setenv("ASDF_DATA_DIR", expand("HOME/.asdf"))
	t.Setenv("HOME", expand("HOME"))
	t.Setenv("PATH", expand("ROOT/bin:HOME/.local/bin:HOME/bin:HOME/runtime/bin:HOME/.asdf/shims:/usr/bin:/bin"))

	var registry guard.Registry
	g := must(guard.New(&registry, guard.Options{Roots: []string{expand("ROOT")}}))
	for executable, foreign := range map[string]string{
		"sh": "", "/bin/sh": "", "runtime": "", "own": "", "python": "",
		"ROOT/plain": "", "ROOT/by-env": "", "ROOT/by-path": "",

		"HOME/deploy.sh":                    "HOME/deploy.sh",
		"HOME/other/bin/tool":               "HOME/other/bin/tool",
		"HOME/other/node_modules/a/cli":     "HOME/other/node_modules/a/cli",
		"HOME/runtime/share/private/script": "HOME/runtime/share/private/script",
		"ROOT/link":                         "HOME/deploy.sh",
		"ROOT/launcher":                     "HOME/deploy.sh",
		"ROOT/foreign-interpreter":          "HOME/other/bin/tool",
		"ROOT/script-as-interpreter":        "HOME/bin/backup",
		"ROOT/venv/bin/tool":                "HOME/other/lib/python3",
		"backup":                            "HOME/bin/backup",
		"local":                             "HOME/.local/lib",
		"planted":                           "HOME/other/bin/tool",
		"linked":                            "HOME/deploy.sh",
		"chosen":                            "HOME/other/bin/tool",
	} {
		t.Run(filepath.Base(executable), func(t *testing.T) {
			entry := guard.Entry{ToolName: executable, Executable: expand(executable)}
			checked, err := g.CheckUntrusted(entry), g.RegisterUntrusted(entry)
			if _, registered := registry.Lookup(executable); registered != (foreign == "") || registered != (checked == nil) {
				t.Fatalf("registered: %v, %v", registered, errors.Join(checked, err))
			}
			if foreign != "" {
				wantError(t, err, guard.CodeDenied, `would read "`+expand(foreign)+`"`)
				check(t, registry.Register(entry)) // the operator may
			}
		})
	}
	succeeds(t, g, guard.Call{ToolName: "runtime", Args: []string{"read", expand("HOME/runtime/lib/module")}})
	refused(t, g, guard.Call{ToolName: "runtime", Args: []string{"read", expand("HOME/deploy.sh")}}, "EACCES")

	for _, entry := range []guard.Entry{{Network: true}, {Read: []string{top}}, {Write: []string{top}}, {Exec: []string{"sh"}}, {Env: []string{"TOKEN"}}} {
		entry.ToolName, entry.Executable = "granted", "sh"
		wantError(t, g.RegisterUntrusted(entry), guard.CodeDenied, "can hold grants")
	}
}
