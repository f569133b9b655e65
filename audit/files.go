package audit

import (
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/mcp-shellguard/shellguard/internal/audit/source"
)

// files is the tree as the front ends see it.
type files struct {
	*source.Tree
	entries map[string]source.Entry
	byDir   map[string][]string
	// projects holds the folders, each with a separator at its end, in which an import may lead
	// to a file that isn't being scanned.
	projects []string
	// listings caches the source files of such folders.
	listings sync.Map
}

func newFiles(tree *source.Tree) *files {
	f := &files{Tree: tree, entries: make(map[string]source.Entry, len(tree.Files)), byDir: map[string][]string{}}
	for _, entry := range tree.Files {
		f.entries[entry.Path] = entry
		dir := filepath.Dir(entry.Path)
		f.byDir[dir] = append(f.byDir[dir], entry.Path)
		if entry.Named {
			f.projects = append(f.projects, dir+string(filepath.Separator))
		}
	}
	for _, manifest := range tree.Manifests {
		if !manifest.Dependency {
			f.projects = append(f.projects, filepath.Dir(manifest.Path)+string(filepath.Separator))
		}
	}
	return f
}

func (f *files) Exists(path string) bool {
	if _, scanned := f.entries[path]; scanned {
		return true
	}
	return f.unscanned(filepath.Dir(path))[path]
}

func (f *files) In(dir string) []string {
	paths := append([]string(nil), f.byDir[dir]...)
	for path := range f.unscanned(dir) {
		paths = append(paths, path)
	}
	return paths
}

// unscanned gives the source files in a folder of the project that the scan leaves out. A scan of
// one file needs them: the sink that it calls, or the validator, is often imported.
func (f *files) unscanned(dir string) map[string]bool {
	if listing, ok := f.listings.Load(dir); ok {
		return listing.(map[string]bool)
	}
	listing := map[string]bool{}
	if f.mayList(dir) {
		found, _ := os.ReadDir(dir)
		for _, entry := range found {
			path := filepath.Join(dir, entry.Name())
			if _, scanned := f.entries[path]; !scanned && entry.Type().IsRegular() && source.LanguageOf(path) != "" {
				listing[path] = true
			}
		}
	}
	f.listings.Store(dir, listing)
	return listing
}

// mayList reports whether dir lies in a project, and no link leads there from it.
func (f *files) mayList(dir string) bool {
	for _, project := range f.projects {
		if below, ok := strings.CutPrefix(dir+string(filepath.Separator), project); ok && !strings.Contains(below, "node_modules") {
			realProject, _ := filepath.EvalSymlinks(project)
			realDir, err := filepath.EvalSymlinks(dir)
			return err == nil && realDir == filepath.Join(realProject, below)
		}
	}
	return false
}

func (f *files) Manifests(name string) (paths []string) {
	for _, manifest := range f.Tree.Manifests {
		if ok, _ := filepath.Match(name, filepath.Base(manifest.Path)); ok {
			paths = append(paths, manifest.Path)
		}
	}
	return paths
}
