package source

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/git-pkgs/gitignore"
)

// Globs holds the user's own patterns of what to skip.
type Globs []string

// ParseGlobs checks patterns. One without a slash matches at any depth.
func ParseGlobs(patterns []string) (Globs, error) {
	var parsed Globs
	for _, pattern := range patterns {
		glob := strings.TrimSuffix(filepath.ToSlash(pattern), "/")
		if glob == "" || !doublestar.ValidatePattern(glob) {
			return nil, fmt.Errorf("%q is not a valid glob", pattern)
		}
		if !strings.Contains(glob, "/") {
			glob = "**/" + glob
		}
		parsed = append(parsed, path.Clean(glob))
	}
	return parsed, nil
}

// GlobIn returns a glob that matches as pattern would from dir, whatever is scanned.
func GlobIn(dir, pattern string) string {
	if !strings.Contains(strings.TrimSuffix(pattern, "/"), "/") {
		pattern = "**/" + pattern
	}
	// Backslashes would not do, since Windows parts folders with them.
	return path.Join(globEscaper.Replace(filepath.ToSlash(dir)), pattern)
}

var globEscaper = strings.NewReplacer("*", "[*]", "?", "[?]", "[", "[[]", "{", "[{]", "}", "[}]")

// Ignores reports whether one of the user's globs covers a file that the walk did not find.
func (t *Tree) Ignores(file string) bool { return t.coversBelowRoots(t.ignore, file) }

// Covers reports whether a glob matches a file or one of its folders, also one that was named to the scan.
func (t *Tree) Covers(globs Globs, file string) bool {
	return t.coversBelowRoots(globs, file) || slices.ContainsFunc(globs, func(glob string) bool {
		return Globs{glob, glob + "/**"}.match(file, relative(t.Dir, file), "")
	})
}

func (t *Tree) coversBelowRoots(globs Globs, file string) bool {
	for ; len(globs) > 0 && !slices.Contains(t.Roots, file) && !Within(file, t.Dir) && file != filepath.Dir(file); file = filepath.Dir(file) {
		inRoot := filepath.Base(file)
		if i := slices.IndexFunc(t.Roots, func(root string) bool { return Within(root, file) }); i >= 0 {
			inRoot = relative(t.Roots[i], file)
		}
		if globs.match(file, relative(t.Dir, file), inRoot) {
			return true
		}
	}
	return false
}

// match takes a file's absolute path, and its names from the working directory and from the scanned folder.
func (g Globs) match(absolute, name, inRoot string) bool {
	return slices.ContainsFunc(g, func(glob string) bool {
		switch {
		case filepath.IsAbs(glob):
			return doublestar.MatchUnvalidated(glob, filepath.ToSlash(absolute))
		case strings.HasPrefix(glob, "../"):
			return doublestar.MatchUnvalidated(glob, name)
		}
		// A name that leaves the working directory passes folders that are no part of the scan.
		return doublestar.MatchUnvalidated(glob, inRoot) ||
			!strings.HasPrefix(name, "../") && doublestar.MatchUnvalidated(glob, name)
	})
}

// gitRules holds the .gitignore patterns in force in one folder. The zero value, for a folder
// outside a work tree, ignores nothing. A user's global excludes are left out, so that a
// checkout scans alike on every machine.
type gitRules struct {
	matcher *gitignore.Matcher
	// folder is relative to the top of the work tree.
	folder string
}

func newWorkTree() gitRules { return gitRules{matcher: gitignore.New("")} }

func (r gitRules) ignores(base string, isDir bool) bool {
	return r.matcher != nil && r.matcher.MatchPath(path.Join(r.folder, base), isDir)
}

func (r gitRules) enter(base string) gitRules {
	return gitRules{r.matcher, path.Join(r.folder, base)}
}

// load adds the patterns of the .gitignore in dir. One that cannot be read only makes the scan wider.
func (r gitRules) load(dir string) {
	if r.matcher == nil {
		return
	}
	file := filepath.Join(dir, ".gitignore")
	if info, err := os.Lstat(file); err != nil || !info.Mode().IsRegular() {
		return // git follows no link here either
	}
	if data, err := ReadRegular(file); err == nil {
		r.matcher.AddPatterns(data, r.folder)
	}
}

// inheritedRules returns the rules that the folders above dir put on it. Where those
// leave nothing of dir it returns none, since a folder that was asked for is read.
func inheritedRules(dir string) gitRules {
	top := WorkTree(dir)
	if top == "" {
		return gitRules{}
	}
	rules := newWorkTree()
	if top == dir {
		return rules
	}
	for base := range strings.SplitSeq(relative(top, dir), "/") {
		rules.load(top)
		rules, top = rules.enter(base), filepath.Join(top, base)
	}
	const anyName = "\x00" // matched by wildcards alone
	if rules.ignores(anyName, false) {
		return gitRules{}
	}
	return rules
}

// WorkTree returns the top of the git work tree that holds the absolute path dir, or "".
func WorkTree(dir string) string {
	for {
		if _, err := os.Lstat(filepath.Join(dir, ".git")); err == nil {
			return dir
		}
		parent := filepath.Dir(dir)
		if parent == dir {
			return ""
		}
		dir = parent
	}
}

func isDependencyFolder(base string) bool {
	return base == "node_modules" || base == "vendor" || base == ".venv" || base == "site-packages"
}

// isVirtualEnvironment tells by a folder's entries, since people give these any name.
func isVirtualEnvironment(entries []fs.DirEntry) bool {
	return holds(entries, "pyvenv.cfg") || holds(entries, "conda-meta")
}

// holds searches entries that are sorted by name.
func holds(entries []fs.DirEntry, base string) bool {
	_, found := slices.BinarySearchFunc(entries, base, func(entry fs.DirEntry, base string) int {
		return strings.Compare(entry.Name(), base)
	})
	return found
}
