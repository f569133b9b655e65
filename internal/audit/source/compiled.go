package source

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

var buildFolders = []string{"dist", "build", "out", "bundle", ".next", ".output", ".smithery"}

// IsCompiled reports whether a build wrote the file at an absolute path: it names a source map, stands beside
// its TypeScript, or lies in a folder such as dist. Only the folders below top count.
func IsCompiled(top, path, text string) bool {
	if IsTypeScript(path) || LanguageOf(path) == Go {
		return false
	}
	if strings.Contains(text, "\n//# sourceMappingURL=") {
		return true
	}
	if extension := filepath.Ext(path); strings.HasSuffix(extension, "js") {
		if _, err := os.Stat(strings.TrimSuffix(path, "js") + "ts"); err == nil {
			return true
		}
	}
	folders := strings.Split(relative(top, filepath.Dir(path)), "/")
	if i := slices.Index(folders, "src"); i >= 0 {
		folders = folders[:i] // src/build holds the code that builds
	}
	return slices.ContainsFunc(folders, func(name string) bool { return slices.Contains(buildFolders, name) })
}

// IsTypeScript goes by a file's name.
func IsTypeScript(path string) bool {
	return slices.Contains([]string{".ts", ".tsx", ".mts", ".cts"}, strings.ToLower(filepath.Ext(path)))
}
