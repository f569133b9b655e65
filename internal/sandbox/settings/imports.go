package settings

import (
	"bytes"
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

var (
	// It begins with plain text, which keeps the search of a large bundle quick.
	relativePath = regexp.MustCompile(`\./[\w./@-]+["']`)
	pythonImport = regexp.MustCompile(`(?m)^[ \t]*(?:from|import)[ \t].*`)
	pythonName   = regexp.MustCompile(`\w+`)
)

// localImports gives the files and packages near a script that it loads. A script outside any project has no other
// sign of what belongs to it.
func localImports(script string, text []byte) (paths []string) {
	folder := filepath.Dir(script)
	if filepath.Ext(script) == ".py" {
		for _, name := range pythonName.FindAll(bytes.Join(pythonImport.FindAll(text, -1), []byte(" ")), -1) {
			module := filepath.Join(folder, string(name))
			if isFile(module + ".py") {
				paths = append(paths, module+".py")
			} else if isFile(filepath.Join(module, "__init__.py")) {
				paths = append(paths, module)
			}
		}
		return paths
	}
	for _, at := range relativePath.FindAllIndex(text, -1) {
		start := at[0]
		if start > 0 && text[start-1] == '.' {
			start--
		}
		module := filepath.Join(folder, string(text[start:at[1]-1]))
		// TypeScript imports a file by the name that it will have once compiled.
		for _, path := range []string{
			module, module + ".js", module + ".ts", strings.TrimSuffix(module, ".js") + ".ts", module + "/index.js", module + "/index.ts",
		} {
			if IsCode(path) && isFile(path) {
				paths = append(paths, path)
				break
			}
		}
	}
	return paths
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}
