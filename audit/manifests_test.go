package audit

import (
	"strings"
	"testing"
)

func TestBrokenAliasesMakeAScanIncomplete(t *testing.T) {
	const paths = `{"compilerOptions": {"paths": {"@/*": ["./*"]}}`
	for name, c := range map[string]struct {
		file, text string
		fails      bool
	}{
		"comments and a trailing comma": {"tsconfig.json", "// note\n" + paths + ",}\n// end", false},
		"cut short":                     {"tsconfig.json", paths, true},
		"subpath imports":               {"package.json", `{"imports": {"#a": "./a.js"}`, true},
		"no aliases":                    {"package.json", `{"name": {{name}}}`, false},
		"over no scanned file":          {"template/tsconfig.json", paths, false},
	} {
		report, err := Scan(t.Context(), nil, Options{Dir: project{c.file: c.text, "src/a.ts": "export {}"}.write(t)})
		if err != nil {
			t.Fatal(err)
		}
		failed := len(report.Errors) > 0
		if failed != c.fails || failed && !strings.HasPrefix(report.Errors[0].Error(), c.file+": not valid JSON") {
			t.Errorf("%s: errors are %v", name, report.Errors)
		}
	}
}
