package audit

import (
	"flag"
	"maps"
	"math/rand/v2"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/mcp-shellguard/shellguard/internal/audit/source"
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
	f.Fuzz(func(t *testing.T, text string) { scanWithoutFault(t, dir, "a"+extension, text) })
}

func scanWithoutFault(t *testing.T, dir, name, text string) {
	t.Helper()
	report, err := Scan(t.Context(), nil, Options{Dir: dir, Overlay: map[string][]byte{filepath.Join(dir, name): []byte(text)}})
	if err != nil {
		t.Fatal(err)
	}
	for _, failure := range report.Errors {
		if strings.HasPrefix(failure.Message, "internal error") {
			t.Errorf("%s", failure.Message)
		}
	}
}

var mutations = flag.Int("mutations", 2_000, "how many programs TestScrambledCases tries")

// TestScrambledCases swaps names, strings and arguments about. Unlike changed bytes that still parses,
// and gives each built-in the kinds of value that it least expects.
func TestScrambledCases(t *testing.T) {
	var names, texts []string
	projects := caseProjects(t)
	for _, key := range slices.Sorted(maps.Keys(projects)) {
		for _, name := range slices.Sorted(maps.Keys(projects[key])) {
			if source.LanguageOf(name) != "" {
				names, texts = append(names, filepath.Base(name)), append(texts, wantComment.ReplaceAllString(projects[key][name], ""))
			}
		}
	}
	kinds := []*regexp.Regexp{
		regexp.MustCompile(`\.\w+`), regexp.MustCompile(`\([^()\n]*\)`), regexp.MustCompile(`"[^"\n]*"|\b[a-z]\b|\b\d+\b|\[[^][\n]*\]`),
	}
	dir, random := t.TempDir(), rand.New(rand.NewPCG(1, 1))
	for range *mutations {
		i := random.IntN(len(texts))
		kind := kinds[random.IntN(len(kinds))]
		pieces, odds := kind.FindAllString(texts[i], -1), 2+random.IntN(12)
		scanWithoutFault(t, dir, names[i], kind.ReplaceAllStringFunc(texts[i], func(piece string) string {
			if random.IntN(odds) == 0 {
				return pieces[random.IntN(len(pieces))]
			}
			return piece
		}))
	}
}

func FuzzJavaScript(f *testing.F) { fuzzLanguage(f, ".js") }
func FuzzTypeScript(f *testing.F) { fuzzLanguage(f, ".ts") }
func FuzzPython(f *testing.F)     { fuzzLanguage(f, ".py") }
func FuzzGo(f *testing.F)         { fuzzLanguage(f, ".go") }
