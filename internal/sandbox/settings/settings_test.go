package settings

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// reads writes files, each given as its name and its text, and searches from the first.
func reads(t *testing.T, isDependency bool, files ...string) bool {
	folder := t.TempDir()
	for file := range slices.Chunk(files, 2) {
		path := filepath.Join(folder, file[0])
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(file[1]), 0o644)); err != nil {
			t.Fatal(err)
		}
	}
	code := Code{Own: []string{filepath.Join(folder, files[0])}}
	if isDependency {
		code = Code{Dependencies: code.Own}
	}
	return len(code.Reads([]string{"APP_MODE"})) == 1
}

func TestWaysToReadAVariable(t *testing.T) {
	for text, want := range map[string]bool{
		`process.env.APP_MODE === "a"`:                                true,
		`process.env?.['APP_MODE']`:                                   true,
		`const {A, APP_MODE: mode} = process.env`:                     true,
		`z.object({APP_MODE: z.string()}).parse(process.env)`:         true,
		`flag("APP_MODE")`:                                            true,
		"process.env[`APP_${name}`]":                                  true,
		`os.environ.get("APP_MODE")`:                                  true,
		`os.getenv('APP_MODE', '')`:                                   true,
		"class S(BaseSettings):\n    app_mode: str":                   true,
		"#!/bin/sh\necho ${APP_MODE:-a}":                              true,
		"\x7fELF...otherAPP_MODEtext":                                 true,
		`process.env.APP_MODE = "a"`:                                  false,
		`process.env.APP_MODE_2`:                                      false,
		`// process.env.APP_MODE`:                                     false,
		`throw new Error("set APP_MODE first"); const APP_MODE = 1; `: false,
	} {
		for name, saved := range map[string]string{"LF": text + "\n", "CRLF": strings.ReplaceAll(text+"\n", "\n", "\r\n"), "no final newline": text} {
			if reads(t, false, "server", saved) != want {
				t.Errorf("%q with %s: want %v", text, name, want)
			}
		}
	}
	if !reads(t, true, "a.js", "process.env.APP_MODE;") || reads(t, true, "a.js", `flag("APP_MODE");`) {
		t.Error("in a dependency, only a read by name counts")
	}
}

func TestSearchFollowsLocalImports(t *testing.T) {
	const js, py = "process.env.APP_MODE;", "os.environ['APP_MODE']\n"
	for _, files := range [][]string{
		{"a.js", `require("./b")`, "b.js", `import "./a.js"; import './c'`, "c/index.js", js},
		{"src/a.ts", `import x from "../lib/b.js"`, "lib/b.ts", js},
		{"a.py", "import os, b", "b.py", "from c.d import e", "c/__init__.py", "", "c/d.py", py},
	} {
		if !reads(t, false, files...) {
			t.Errorf("missed in %q", files)
		}
		if files[1] = ""; reads(t, false, files...) {
			t.Errorf("found in a file that nothing imports: %q", files)
		}
	}
}

func TestOrdinaryVariablesDoNotCount(t *testing.T) {
	for _, name := range []string{"APP_MODE", "APP_KEY", "USER", "XDG_RUNTIME_DIR"} {
		t.Setenv(name, "1")
	}
	got := Withheld([]string{"APP_KEY"})
	if !slices.Contains(got, "APP_MODE") || slices.Contains(got, "APP_KEY") || slices.Contains(got, "USER") || slices.Contains(got, "XDG_RUNTIME_DIR") {
		t.Errorf("got %q", got)
	}
}
