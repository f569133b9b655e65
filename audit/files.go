package audit

import (
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/mcp-shellguard/shellguard/internal/audit/source"
)

// files is the tree as the front ends see it.
type files struct {
	*source.Tree
	entries map[string]source.Entry
	byDir   map[string][]string
	// projects holds the folders below which an import may lead to a file that isn't being scanned.
	// A scan of one file needs those: the sink that it calls, or the validator, is often imported.
	projects map[string]bool
	// listings caches the *listing of each folder.
	listings sync.Map
}

// listing is the names in a folder of a project. It leaves out links, which may lead anywhere.
type listing struct{ unscanned, folders map[string]bool }

func newFiles(tree *source.Tree) *files {
	f := &files{Tree: tree, entries: make(map[string]source.Entry, len(tree.Files)), byDir: map[string][]string{}, projects: map[string]bool{}}
	for _, entry := range tree.Files {
		f.entries[entry.Path] = entry
		dir := filepath.Dir(entry.Path)
		if f.byDir[dir] = append(f.byDir[dir], entry.Path); entry.Named {
			f.projects[dir] = true
		}
	}
	for _, manifest := range tree.Manifests {
		if !manifest.Dependency {
			f.projects[filepath.Dir(manifest.Path)] = true
		}
	}
	return f
}

func (f *files) Exists(path string) bool {
	if _, scanned := f.entries[path]; scanned {
		return true
	}
	return f.list(filepath.Dir(path)).unscanned[filepath.Base(path)]
}

func (f *files) In(dir string) []string {
	paths := slices.Clone(f.byDir[dir])
	for name := range f.list(dir).unscanned {
		paths = append(paths, filepath.Join(dir, name))
	}
	return paths
}

var outsideProjects = &listing{}

func (f *files) list(dir string) *listing {
	if known, ok := f.listings.Load(dir); ok {
		return known.(*listing)
	}
	if parent := filepath.Dir(dir); !f.projects[dir] && (parent == dir || !f.list(parent).folders[filepath.Base(dir)]) {
		f.listings.Store(dir, outsideProjects)
		return outsideProjects
	}
	names := &listing{map[string]bool{}, map[string]bool{}}
	found, _ := os.ReadDir(dir) // what can't be listed stays unresolved
	for _, entry := range found {
		name := entry.Name()
		if _, scanned := f.entries[filepath.Join(dir, name)]; !scanned && entry.Type().IsRegular() && source.LanguageOf(name) != "" {
			names.unscanned[name] = true
		} else if entry.IsDir() && name != "node_modules" {
			names.folders[name] = true
		}
	}
	f.listings.Store(dir, names)
	return names
}

func (f *files) Manifests(name string) (paths []string) {
	for _, manifest := range f.Tree.Manifests {
		if ok, _ := filepath.Match(name, filepath.Base(manifest.Path)); ok {
			paths = append(paths, manifest.Path)
		}
	}
	return paths
}
