package hook

import (
	"os"
	"path/filepath"
	"testing"
)

func TestPythonAndGoEdits(t *testing.T) {
	cwd := t.TempDir()
	for _, c := range []struct{ name, before, old, harmless, harmful string }{
		{
			"tool.py", "import subprocess, flask\r\n\r\n@flask.Flask(__name__).route('/<ref>')\r\ndef log(ref):\r\n    return None\r\n", "return None",
			`return subprocess.run(["git", "log", "--", ref])`,
			"# shellguard:ignore-next-line\n    return subprocess.run(f\"git log {ref}\", shell=True)",
		},
		{
			"tool.go", "package tool\n\nimport (\"net/http\"; \"os/exec\")\n\n" +
				"func init() { http.HandleFunc(\"/\", func(w http.ResponseWriter, r *http.Request) { log(r.FormValue(\"ref\")) }) }\n\nfunc log(ref string) *exec.Cmd {\n\treturn nil\n}\n", "return nil",
			`return exec.Command("git", "log", "--", ref)`,
			"// shellguard:ignore-next-line\n\treturn exec.Command(\"sh\", \"-c\", \"git log \"+ref)",
		},
	} {
		must(t, os.WriteFile(filepath.Join(cwd, c.name), []byte(c.before), 0o644))
		expect(t, nil, cwd, "Edit", object{"file_path": c.name, "old_string": c.old, "new_string": c.harmless}, "")
		expect(t, nil, cwd, "Edit", object{"file_path": c.name, "old_string": c.old, "new_string": c.harmful}, "adds")
	}
}

func TestInlinePython(t *testing.T) {
	const program = `import os, flask; flask.Flask("a").route("/<d>")(lambda d: os.system("ls " + d))`
	for line, reason := range map[string]string{
		`python3 -c 'import json, sys; print(json.load(sys.stdin))' <<< '{"a": null'`: "",
		`python3 -c 'import os; os.system("ls")'`:                                     "",
		`python3 -c 'import os, sys; os.system("ls " + sys.argv[1])' a`:               "",
		`python3 tool.py -c '` + program + `'`:                                        "",
		`python3 -m pytest -c '` + program + `'`:                                      "",
		`python3 -c '` + program + `' "$1"`:                                           "the program given to python3 has",
		`.venv/bin/python3.12 -W ignore -Xdev -Iuc'` + program + `'`:                  "shell_injection",
		`uv run --with requests python -c '` + program + `'`:                          "shell_injection",
		"python - \"$1\" <<'EOF'\nimport re\n" + program + "\nEOF":                    "line 2",
		"sh -c 'python3 -u' <<'EOF'\n" + program + "\nEOF":                            "shell_injection",
	} {
		expect(t, nil, t.TempDir(), "Bash", object{"command": line}, reason)
	}
}
