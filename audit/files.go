package audit

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/mcp-shellguard/shellguard/internal/audit/source"
)

// files is the tree as the front ends see it: what the walk found, and what imports may lead to beyond that.
type files struct {
	*source.Tree
	opts    Options
	entries map[string]source.Entry
	byDir   map[string][]string

	// projects is the set of folders below which an import is followed, also to a file that the walk passed over.
	projects sync.Map
	// listings caches the *listing of each folder.
	listings sync.Map
	// escapes is the set of imported paths that a link leads out of every project.
	escapes sync.Map
	// withPragmas is the set of files that were read and may hold a pragma.
	withPragmas sync.Map
	// installed holds a func() role for each installed package that an import has named.
	installed sync.Map
}

// listing gives the real path of each name in a folder, or "" for a link that leads out of every project.
type listing struct{ files, folders map[string]string }

var (
	outsideProjects = &listing{}
	behindEscape    = &listing{}
)

func newFiles(tree *source.Tree, opts Options) *files {
	f := &files{Tree: tree, opts: opts, entries: make(map[string]source.Entry, len(tree.Files)), byDir: map[string][]string{}}
	asked := slices.Clone(tree.Roots)
	for _, entry := range tree.Files {
		f.entries[entry.Path] = entry
		dir := filepath.Dir(entry.Path)
		if f.byDir[dir] = append(f.byDir[dir], entry.Path); entry.Named {
			asked = append(asked, dir)
		}
	}
	for _, dir := range slices.Compact(asked) {
		f.addProject(dir)
		if !opts.Foreign {
			f.addProject(projectTop(dir, tree.Dir))
		}
	}
	tree.Manifests = slices.DeleteFunc(tree.Manifests, func(manifest source.Entry) bool { return !opts.mayRead(manifest.Path) })
	for _, manifest := range tree.Manifests {
		if !manifest.Dependency {
			f.addProject(filepath.Dir(manifest.Path))
		}
	}
	return f
}

// projectTop gives the repository that holds dir. Without one, a working directory above dir stands for it.
func projectTop(dir, workingDir string) string {
	if top := source.WorkTree(dir); top != "" {
		return top
	}
	if home, _ := os.UserHomeDir(); source.Within(workingDir, dir) && !source.Within(workingDir, home) {
		return workingDir
	}
	return dir
}

func (f *files) addProject(dir string) {
	if f.opts.mayRead(dir) && !source.HoldsInstalledPackages(filepath.Base(dir)) {
		f.projects.Store(dir, true)
	}
}

func (f *files) isProject(dir string) bool {
	_, ok := f.projects.Load(dir)
	return ok
}

func (f *files) inProject(path string) bool {
	parent := filepath.Dir(path)
	return f.isProject(path) || parent != path && f.inProject(parent)
}

func (f *files) Read(path string) (string, error) {
	text, err := f.Tree.Read(path)
	if source.MayHavePragma(text) {
		f.withPragmas.Store(path, true)
	}
	return text, err
}

func (f *files) Exists(path string) bool {
	if _, scanned := f.entries[path]; scanned {
		return true
	}
	names := f.list(filepath.Dir(path))
	target, listed := names.files[filepath.Base(path)]
	if listed && target == "" || names == behindEscape {
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() && source.LanguageOf(path) != "" {
			f.escapes.Store(path, true)
		}
	}
	return target != ""
}

// canonical gives the one path by which a file or a folder is known, whichever links lead to it.
func (f *files) canonical(path string) string {
	if _, scanned := f.entries[path]; scanned || path == "" || f.byDir[path] != nil {
		return path
	}
	names, base := f.list(filepath.Dir(path)), filepath.Base(path)
	if target := names.files[base]; source.LanguageOf(target) != "" {
		return target
	}
	if target := names.folders[base]; target != "" {
		return target
	}
	return filepath.Join(source.RealPath(filepath.Dir(path)), base)
}

func (f *files) In(dir string) []string {
	paths := slices.Clone(f.byDir[dir])
	for name, target := range f.list(dir).files {
		if path := filepath.Join(dir, name); target != "" && f.entries[path].Path == "" && source.LanguageOf(name) != "" {
			paths = append(paths, path)
		}
	}
	return paths
}

func (f *files) list(dir string) *listing {
	// An installed package becomes a project once it is followed.
	if known, ok := f.listings.Load(dir); ok && (known != outsideProjects || !f.isProject(dir)) {
		return known.(*listing)
	}
	names := outsideProjects
	if f.isProject(dir) {
		names = f.readFolder(dir)
	} else if parent := filepath.Dir(dir); parent != dir {
		above := f.list(parent)
		switch target, listed := above.folders[filepath.Base(dir)]; {
		case listed && target == "" || above == behindEscape:
			names = behindEscape
		case listed:
			names = f.readFolder(target)
		}
	}
	f.listings.Store(dir, names)
	return names
}

func (f *files) readFolder(dir string) *listing {
	names := &listing{map[string]string{}, map[string]string{}}
	found, _ := os.ReadDir(dir) // what can't be listed stays unresolved
	for _, entry := range found {
		name, kind := entry.Name(), entry.Type()
		target := filepath.Join(dir, name)
		if kind&fs.ModeSymlink != 0 {
			info, err := os.Stat(target)
			if err != nil {
				continue
			}
			if kind, target = info.Mode(), source.RealPath(target); !f.inProject(target) {
				target = ""
			}
		}
		if kind.IsRegular() {
			names.files[name] = target
		} else if kind.IsDir() && !source.HoldsInstalledPackages(name) {
			names.folders[name] = target
		}
	}
	return names
}

func (f *files) Sources(language source.Language) (paths []string) {
	for _, entry := range f.Files {
		if entry.Language == language && !entry.Dependency {
			paths = append(paths, entry.Path)
		}
	}
	return paths
}

func (f *files) Manifests(name string) (paths []string) {
	for _, manifest := range f.Tree.Manifests {
		if ok, _ := filepath.Match(name, filepath.Base(manifest.Path)); ok && !manifest.Dependency {
			paths = append(paths, manifest.Path)
		}
	}
	return paths
}

// standing says how much of a file the report covers.
type standing int

const (
	// ignored is a file that the user's globs leave out. It is read only to follow input through it.
	ignored standing = iota
	// helping is an installed package's file, whose calls count if input reaches them.
	helping
	// beyond is a file of the project outside the scanned paths. Its calls count unless they are clear.
	beyond
	// adopted is a file that the walk passed over, but that is part of what was asked for, since that imports it.
	adopted
	scanned
)

// standingOf takes a canonical path.
func (f *files) standingOf(path string) standing {
	if _, ok := f.entries[path]; ok {
		return scanned
	}
	switch role := f.roleAround(path); {
	case role == runsCommands:
		return helping
	case role == servesTools:
		return adopted
	case f.Ignores(path):
		return ignored
	case f.opts.Foreign || slices.ContainsFunc(f.Roots, func(root string) bool { return source.Within(root, path) }):
		return adopted
	}
	return beyond
}
