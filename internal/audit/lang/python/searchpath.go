package python

import (
	"cmp"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/mcp-shellguard/shellguard/internal/audit/lang"
	"github.com/mcp-shellguard/shellguard/internal/audit/source"
)

// searchPath stands in for sys.path, which a program, PYTHONPATH or a build's settings may extend by any folder.
type searchPath struct {
	// added holds the folders that statements on sys.path may mean.
	added []string
	// byName holds the scanned modules and packages by the last part of their name.
	byName map[string][]string
}

var (
	extendsPath  = regexp.MustCompile(`(?:sys\.path|addsitedir)\s*(?:\.insert|\.append|\.extend|\+?=|\[[:\d]*\]\s*=|\()(?:.*[(,\[]\s*\n)*.*`)
	quotedFolder = regexp.MustCompile(`["']([\w./ -]+)["']`)
)

func (f *frontEnd) readSearchPath() searchPath {
	path := searchPath{byName: map[string][]string{}}
	for _, file := range f.files.Sources(source.Python) {
		name := filepath.Base(importedAs(file))
		path.byName[name] = append(path.byName[name], file)
		text, _ := f.files.Read(file) // lowering it reports the failure
		if !strings.Contains(text, "sys.path") && !strings.Contains(text, "addsitedir") {
			continue
		}
		for _, statement := range extendsPath.FindAllString(text, -1) {
			folder := "/"
			for _, quoted := range quotedFolder.FindAllStringSubmatch(statement, -1) {
				folder = filepath.Join(folder, quoted[1])
			}
			// It starts from some folder above the file.
			for at := range lang.Upward(filepath.Dir(file)) {
				if added := filepath.Join(at, folder); !slices.Contains(path.added, added) {
					path.added = append(path.added, added)
				}
			}
		}
	}
	return path
}

// importedAs gives a module's path without what its name leaves out.
func importedAs(file string) string {
	return strings.TrimSuffix(strings.TrimSuffix(file, ".py"), string(filepath.Separator)+"__init__")
}

// onSearchPath gives the project's module of that name in any other folder: one that is seen to be added,
// or else the nearest that has what the importer uses, which a namesake of a dependency would lack.
func (f *frontEnd) onSearchPath(from, name, relative string) string {
	path := f.searchPath()
	for _, root := range path.added {
		if module := f.fileAt(filepath.Join(root, relative), false); module != "" && module != from {
			return module
		}
	}
	namesakes := slices.DeleteFunc(slices.Clone(path.byName[filepath.Base(relative)]), func(file string) bool {
		root, fits := strings.CutSuffix(importedAs(file), string(filepath.Separator)+relative)
		return !fits || file == from || f.files.Exists(filepath.Join(root, "__init__.py"))
	})
	if len(namesakes) == 0 {
		return ""
	}
	slices.SortStableFunc(namesakes, func(a, b string) int { return cmp.Compare(sharedPrefix(b, from), sharedPrefix(a, from)) })
	importer, _ := f.files.Read(from)
	used := namesUsed(importer, name)
	for _, file := range namesakes {
		if len(used) > 0 && f.definesAll(file, used) {
			return file
		}
	}
	return ""
}

func sharedPrefix(a, b string) (length int) {
	for length < min(len(a), len(b)) && a[length] == b[length] {
		length++
	}
	return strings.Count(a[:length], string(filepath.Separator))
}

var importedWord = regexp.MustCompile(`(\w+)(?:\s+as\s+\w+)?|#.*`)

// namesUsed lists what text takes from a module, by `from` or as an attribute.
func namesUsed(text, module string) (names []string) {
	last := regexp.QuoteMeta(module[strings.LastIndexByte(module, '.')+1:])
	from := regexp.MustCompile(`\bfrom\s+` + regexp.QuoteMeta(module) + `\s+import\s*(\([^)]*|.*)`)
	for _, statement := range from.FindAllStringSubmatch(text, -1) {
		for _, word := range importedWord.FindAllStringSubmatch(statement[1], -1) {
			names = append(names, word[1])
		}
	}
	owners := last
	for _, alias := range regexp.MustCompile(`\b`+last+`\s+as\s+(\w+)`).FindAllStringSubmatch(text, -1) {
		owners += "|" + alias[1]
	}
	for _, attribute := range regexp.MustCompile(`\b(?:`+owners+`)\.(\w+)\(`).FindAllStringSubmatch(text, -1) {
		names = append(names, attribute[1])
	}
	return slices.DeleteFunc(names, func(name string) bool { return name == "" })
}

func (f *frontEnd) definesAll(file string, names []string) bool {
	text, _ := f.files.Read(file)
	return !slices.ContainsFunc(names, func(name string) bool {
		definition := regexp.MustCompile(`(?m)^(?:(?:async\s+)?def\s+|class\s+|from\s.*\simport\s*(?:\([^)]*|.*)\b)` + name + `\b|^` + name + `\s*[:=]`)
		return !definition.MatchString(text) && f.fileAt(filepath.Join(importedAs(file), name), false) == ""
	})
}
