package audit

import (
	"bytes"
	"cmp"
	"encoding/json"
	"flag"
	"go/format"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
)

var updateFixes = flag.Bool("update-fixes", false, "rewrite the .want files in testdata/fixes")

func writeTree(t *testing.T, dir string, files map[string]string) {
	t.Helper()
	for name, text := range files {
		path := filepath.Join(dir, name)
		if err := cmp.Or(os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, []byte(text), 0o777)); err != nil {
			t.Fatal(err)
		}
	}
}

// planFixes scans a folder, and works out its edits.
func planFixes(t *testing.T, dir string, paths ...string) (*Report, []Change) {
	t.Helper()
	report, err := Scan(t.Context(), paths, Options{Dir: dir})
	if err != nil || len(report.Errors) > 0 {
		t.Fatalf("got %+v, %v", report, err)
	}
	changes, err := PlanFixes(t.Context(), report, paths, Options{Dir: dir}, 0)
	if err != nil {
		t.Fatal(err)
	}
	return report, changes
}

// fixTree makes a folder's edits, and checks that a second run would make none.
func fixTree(t *testing.T, dir string, paths ...string) (*Report, []Change) {
	t.Helper()
	report, changes := planFixes(t, dir, paths...)
	for _, change := range changes {
		writeTree(t, dir, map[string]string{change.File: string(change.After)})
	}
	if _, again := planFixes(t, dir, paths...); len(again) > 0 {
		t.Errorf("a second run changes %s:\n%s", again[0].File, again[0].After)
	}
	return report, changes
}

// shownFor gives the code that a report shows for a file, or why it shows none.
func shownFor(report *Report, file string) (shown string) {
	for _, f := range report.Findings {
		if _, code, _ := strings.Cut(f.SuggestedFix, "\n"); f.File == file && len(f.Edits) > 0 {
			shown += code + "\n"
		} else if f.File == file && f.WhyNoEdit != "" {
			shown += "left alone: " + f.WhyNoEdit + code + "\n"
		}
	}
	return shown
}

type fixInput struct {
	A     string   `json:"a"`
	B     string   `json:"b"`
	N     int      `json:"n"`
	Files []string `json:"files"`
}

func inputsOf(texts ...string) (inputs []fixInput) {
	for _, text := range texts {
		inputs = append(inputs, fixInput{text, text, 2, []string{"first", text}})
	}
	return inputs
}

var (
	harmlessInputs = append(inputsOf("main", "src/a_1.txt", "v1.0..v2", "me@example.com", "0"),
		fixInput{"main", "none", 0, []string{"one"}})
	// emptyInput is harmless in the cases of optionalOperand.
	emptyInput      = []fixInput{{"", "me", 1, []string{"one"}}}
	optionalOperand = []string{"promise", "later-option", "pipe", "run", "may-be-empty", "shell-option", "stringify", "repr", "repr-in-pipe", "stringify-in-pipe", "weak-escape"}
	hostileTexts    = []string{
		"x; pwn", "$(pwn)", "`pwn`", `"; pwn; "`, "'; pwn; '", `\"; pwn; #`, "x\npwn", `x\`, "x | pwn && pwn", "${HOME} * ~ é",
	}
)

// recorder stands in for every program. It prints its arguments.
const recorder = `#!/bin/sh
for word in "${0##*/}" "$@"; do printf '[%s]\n' "$word"; done
case $0 in */fails) exit 3;; */pwn) : > "$PWNED";; esac
`

// drive runs the cases on some inputs, and returns what each printed and whether any ran pwn.
func drive(t *testing.T, runtime fixRuntime, dir string, inputs []fixInput) (outputs map[string]string, pwned bool) {
	t.Helper()
	data, _ := json.Marshal(inputs)
	programs, files := t.TempDir(), map[string]string{}
	for name := range strings.FieldsSeq("git du wc cat grep find npm fails touch-up pwn") {
		files[name] = recorder
	}
	files["sort"] = "#!/bin/sh\nexec /bin/cat\n"
	writeTree(t, programs, files)
	writeTree(t, dir, map[string]string{"inputs.json": string(data)})
	cmd, mark := runtime.run(t, dir), filepath.Join(programs, "pwned")
	cmd.Path = realProgram(t, cmd.Path)
	cmd.Args[0] = cmd.Path
	cmd.Dir, cmd.Env = dir, append(os.Environ(), "PATH="+programs+":"+os.Getenv("PATH"), "PWNED="+mark, "GOFLAGS=-buildvcs=false")
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%v: %s", err, &stderr)
	}
	outputs = map[string]string{}
	for _, section := range strings.Split("\n"+string(out), "\n== ")[1:] {
		name, text, _ := strings.Cut(section, "\n")
		outputs[name] = text
	}
	_, err = os.Stat(mark)
	return outputs, err == nil
}

// realProgram looks through a version manager's shim, which would use the recorders itself.
func realProgram(t *testing.T, path string) string {
	if !strings.Contains(path, "python") {
		return path
	}
	out, err := exec.Command(path, "-c", "import sys; print(sys.executable)").Output()
	if err != nil {
		t.Fatal(err)
	}
	return strings.TrimSpace(string(out))
}

var (
	stops = regexp.MustCompile(`\[(--|--end-of-options|-e)\]\n`)
	// openOption matches the hostile option where no stop, and no option that takes a value, comes before it.
	openOption = regexp.MustCompile(`\[(git|du|wc|cat|grep|find|npm)\]\n(\[[^-].*\]\n|\[(--oneline|--no-color|-l|-s|-sh|-c|-n|--author=.*)\]\n)*\[--output=x\]`)
)

func TestFixCases(t *testing.T) {
	for language, runtime := range fixRuntimes {
		t.Run(language, func(t *testing.T) {
			archivePath := "testdata/fixes/" + runtime.archive + ".txtar"
			archive, err := txtar.ParseFile(archivePath)
			if err != nil {
				t.Fatal(err)
			}
			var names, paths []string
			wants, files := map[string]string{}, map[string]string{}
			for _, file := range archive.Files {
				if name, isWant := strings.CutSuffix(file.Name, ".want"); isWant {
					wants[name] = string(file.Data)
					continue
				}
				prelude, body, found := strings.Cut(string(file.Data), "---\n")
				if !found {
					prelude, body = "", prelude
				}
				names, paths = append(names, file.Name), append(paths, runtime.path(file.Name))
				files[runtime.path(file.Name)] = runtime.source(prelude, body)
			}
			before, after := t.TempDir(), t.TempDir()
			for _, dir := range []string{before, after} {
				writeTree(t, dir, files)
				writeTree(t, dir, runtime.support(nil))
			}
			report, changes := fixTree(t, after, paths...)
			archive.Files = slices.DeleteFunc(archive.Files, func(f txtar.File) bool { return strings.HasSuffix(f.Name, ".want") })
			var mended []string
			for i, name := range names {
				got := shownFor(report, runtime.path(name))
				archive.Files = slices.Insert(archive.Files, 2*i+1, txtar.File{Name: name + ".want", Data: []byte(got)})
				if want := wants[name]; !*updateFixes && (language != "TypeScript" && got != want || strings.HasPrefix(got, "left") != strings.HasPrefix(want, "left")) {
					t.Errorf("%s:\n got %swant %s", name, got, want)
				}
				if !strings.HasPrefix(got, "left") {
					mended = append(mended, name)
				}
			}
			if *updateFixes && language != "TypeScript" {
				writeTree(t, ".", map[string]string{archivePath: string(txtar.Format(archive))})
			}
			if len(changes) != len(mended) {
				t.Errorf("%d files change, for %d mended cases", len(changes), len(mended))
			}
			for _, change := range changes {
				if formatted, _ := format.Source(change.After); language == "Go" && !bytes.Equal(formatted, change.After) {
					t.Errorf("not as gofmt has it:\n%s", change.After)
				}
			}
			if testing.Short() {
				return
			}
			writeTree(t, before, runtime.support(mended))
			writeTree(t, after, runtime.support(mended))
			if runtime.vet != nil {
				cmd := runtime.vet(t, after)
				cmd.Dir = after
				if out, err := cmd.CombinedOutput(); err != nil {
					t.Fatalf("%v: %s", err, out)
				}
			}
			if runtime.run != nil {
				compareRuns(t, runtime, before, after, mended)
			}
		})
	}
}

func compareRuns(t *testing.T, runtime fixRuntime, before, after string, names []string) {
	for _, inputs := range [][]fixInput{harmlessInputs, emptyInput} {
		old, _ := drive(t, runtime, before, inputs)
		now, _ := drive(t, runtime, after, inputs)
		for _, name := range names {
			if len(inputs) == 1 && !slices.Contains(optionalOperand, name) {
				continue
			}
			if !strings.Contains(old[name], "]\n") || stops.ReplaceAllString(old[name], "") != stops.ReplaceAllString(now[name], "") {
				t.Errorf("%s: harmless input gave\n%s\nand now gives\n%s", name, old[name], now[name])
			}
		}
	}
	if _, pwned := drive(t, runtime, before, inputsOf(hostileTexts[0])); !pwned {
		t.Error("hostile input runs nothing even before the fix")
	}
	now, pwned := drive(t, runtime, after, inputsOf(append(hostileTexts, "--output=x")...))
	if pwned {
		t.Error("hostile input runs a command after the fix")
	}
	for _, name := range names {
		for _, text := range hostileTexts {
			if !strings.Contains(now[name], text) {
				t.Errorf("%s: %q does not arrive whole:\n%s", name, text, now[name])
				break
			}
		}
		if openOption.MatchString(now[name]) {
			t.Errorf("%s: input is read as an option:\n%s", name, openOption.FindString(now[name]))
		}
	}
}
