package lang

import (
	"iter"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mcp-shellguard/shellguard/internal/audit/model"
	"github.com/mcp-shellguard/shellguard/internal/audit/source"
)

// Upward yields dir and each folder above it.
func Upward(dir string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for at, previous := dir, ""; at != previous && yield(at); {
			at, previous = filepath.Dir(at), at
		}
	}
}

// Governs reports whether a manifest stands over a scanned file of the language.
func Governs(files Files, manifest string, language source.Language) bool {
	return slices.ContainsFunc(files.Sources(language), func(file string) bool { return source.Within(filepath.Dir(manifest), file) })
}

// KnownPackages gives the set of packages that a library has rows for. Those say more than their code would.
func KnownPackages(library *model.Library) map[string]bool {
	known := map[string]bool{}
	note := func(path string) { known[PackageOf(path)] = true }
	for path := range library.Functions {
		note(path)
	}
	for path := range library.Aliases {
		note(path)
	}
	return known
}

// PackageOf gives the first name of a path. A package's may hold dots before a slash.
func PackageOf(path string) string {
	slash := strings.LastIndexByte(path, '/') + 1
	return path[:slash+strings.IndexAny(path[slash:]+".", ".(")]
}
