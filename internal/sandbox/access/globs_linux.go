package access

import (
	"path/filepath"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// A glob is one of the operator's exceptions.
type glob struct {
	// base is the real path of the part before any wildcard, and "" for a glob that matches at any depth.
	base, pattern string
	loses         Rights
}

// literalGlobs sorts globs into those with wildcards and plain absolute paths, which need no search.
func literalGlobs(texts []string, loses Rights) (globs []glob, paths []string) {
	for _, text := range texts {
		// All that is below a folder is the folder.
		text = filepath.Clean(strings.TrimSuffix(text, "/**") + "/")
		if !filepath.IsAbs(text) {
			globs = append(globs, glob{pattern: "**/" + text, loses: loses})
			continue
		}
		base, pattern := doublestar.SplitPattern(text + "/*")
		if pattern == "*" {
			paths = append(paths, base)
			continue
		}
		base, _ = follow(base)
		globs = append(globs, glob{base, strings.TrimSuffix(pattern, "/*"), loses})
	}
	return globs, paths
}

func (g glob) matches(path string) bool {
	if g.base == "" {
		return doublestar.MatchUnvalidated(g.pattern, path[1:])
	}
	rest, inside := below(g.base, path)
	return inside && rest != "" && doublestar.MatchUnvalidated(g.pattern, rest)
}

// reaches reports whether something in a folder could match.
func (g glob) reaches(folder string) bool {
	return g.base == "" || within(g.base, folder) || within(folder, g.base)
}

func byGlobs(globs []glob, path string) (loses Rights) {
	for _, g := range globs {
		if g.matches(path) {
			loses |= g.loses
		}
	}
	return loses
}

// below gives the rest of a clean path that is a folder or lies in it.
func below(folder, path string) (rest string, inside bool) {
	if folder == "/" {
		return path[1:], true
	}
	rest, inside = strings.CutPrefix(path, folder)
	if !inside || rest == "" {
		return "", inside
	}
	return rest[1:], rest[0] == '/'
}

func within(folder, path string) bool {
	_, inside := below(folder, path)
	return inside
}

func join(folder, name string) string { return strings.TrimSuffix(folder, "/") + "/" + name }

// parent is "" above the root folder.
func parent(path string) string {
	switch i := strings.LastIndexByte(path, '/'); {
	case len(path) <= 1:
		return ""
	case i == 0:
		return "/"
	default:
		return path[:i]
	}
}
