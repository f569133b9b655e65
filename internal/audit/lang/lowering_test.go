package lang_test

import (
	"flag"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/mcp-shellguard/shellguard/internal/audit/ir"
	"github.com/mcp-shellguard/shellguard/internal/audit/lang"
	"github.com/mcp-shellguard/shellguard/internal/audit/lang/golang"
	"github.com/mcp-shellguard/shellguard/internal/audit/lang/js"
	"github.com/mcp-shellguard/shellguard/internal/audit/lang/python"
	"github.com/mcp-shellguard/shellguard/internal/audit/source"
)

var dumped = flag.String("dump", "", "print the IR of the cases whose path holds this")

// archiveFiles is the files of an archive, by absolute path.
type archiveFiles map[string]string

func (a archiveFiles) where(pass func(path string) bool) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(a)), func(path string) bool { return !pass(path) })
}

func (a archiveFiles) Exists(path string) bool { return a[path] != "" }

func (a archiveFiles) In(dir string) []string {
	return a.where(func(path string) bool { return filepath.Dir(path) == dir })
}

func (a archiveFiles) Read(path string) (string, error) {
	if text, ok := a[path]; ok {
		return text, nil
	}
	return "", fs.ErrNotExist
}

func (a archiveFiles) Sources(language source.Language) []string {
	return a.where(func(path string) bool { return source.LanguageOf(path) == language })
}

func (a archiveFiles) Manifests(pattern string) []string {
	return a.where(func(path string) bool {
		matches, _ := filepath.Match(pattern, filepath.Base(path))
		return matches
	})
}

func (archiveFiles) FollowsDependencies() bool { return false }

func (archiveFiles) Follow(string) string { return "" }

// TestLoweredCasesAreSound checks the IR of each of the auditor's cases.
func TestLoweredCasesAreSound(t *testing.T) {
	archives, _ := filepath.Glob("../../../audit/testdata/cases/*.txtar")
	lowered := map[source.Language]int{}
	for _, name := range archives {
		archive, err := txtar.ParseFile(name)
		if err != nil {
			t.Fatal(err)
		}
		files := archiveFiles{}
		for _, file := range archive.Files {
			files[filepath.Join("/", strings.TrimSuffix(filepath.Base(name), ".txtar"), file.Name)] = string(file.Data)
		}
		for language, front := range map[source.Language]lang.FrontEnd{source.JavaScript: js.New(files), source.Python: python.New(files), source.Go: golang.New(files)} {
			for _, path := range files.Sources(language) {
				// A case of a file that can't be read has no module.
				module, _ := front.Lower(front.ModuleOf(path))
				if module == nil {
					continue
				}
				lowered[language]++
				if err := ir.Check(module); err != nil {
					t.Error(err)
				}
				if dump := ir.Dump(module.Body); *dumped != "" && strings.Contains(path, *dumped) {
					t.Log(path + "\n" + dump)
				}
			}
		}
	}
	if len(lowered) < 3 {
		t.Errorf("the modules lowered in each language are %v", lowered)
	}
}
