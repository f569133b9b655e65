package audit

import (
	"path/filepath"
	"strings"
	"testing"
)

// fuzzLanguage lowers and runs whatever parses. An error for the file is fine; a fault of the scanner is not.
func fuzzLanguage(f *testing.F, extension string) {
	for _, p := range caseProjects(f) {
		for name, text := range p {
			if filepath.Ext(name) == extension {
				f.Add(wantComment.ReplaceAllString(text, ""))
			}
		}
	}
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, text string) {
		report, err := Scan(t.Context(), nil, Options{Dir: dir, Overlay: map[string][]byte{filepath.Join(dir, "a"+extension): []byte(text)}})
		if err != nil {
			t.Fatal(err)
		}
		for _, failure := range report.Errors {
			if strings.HasPrefix(failure.Message, "internal error") {
				t.Fatal(failure.Message)
			}
		}
	})
}

func FuzzJavaScript(f *testing.F) { fuzzLanguage(f, ".js") }
func FuzzTypeScript(f *testing.F) { fuzzLanguage(f, ".ts") }
func FuzzPython(f *testing.F)     { fuzzLanguage(f, ".py") }
func FuzzGo(f *testing.F)         { fuzzLanguage(f, ".go") }
