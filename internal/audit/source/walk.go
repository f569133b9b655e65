package source

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

var errNotSource = errors.New("not a JavaScript, TypeScript, Python or Go file")

// Options adjusts a walk.
type Options struct {
	// Dir stands in for the working directory.
	Dir string
	// Ignore holds globs of files and folders to skip. One without a slash matches at any depth.
	Ignore []string
	// NoIgnore also reads what is skipped by default.
	NoIgnore bool
	// Overlay maps absolute paths to contents that stand in for those files, which need not exist.
	Overlay map[string][]byte
}

// Walk lists the source files under paths, or under the working directory if there are none.
// It fails on bad options and when ctx ends. Trouble with a path goes into the tree's Errors.
func Walk(ctx context.Context, paths []string, opts Options) (*Tree, error) {
	w, err := newWalker(ctx, opts)
	if err != nil {
		return nil, err
	}
	if len(paths) == 0 {
		paths = []string{"."}
	}
	for _, named := range paths {
		w.walkNamed(named)
	}
	// Links come last, so that a file goes by its own name where it has one.
	for i := 0; i < len(w.links); i++ {
		w.follow(w.links[i])
	}
	w.addUnsavedFiles()
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	return w.finish(), nil
}

type walker struct {
	ctx          context.Context
	dir, realDir string
	ignore       globs
	noIgnore     bool
	tree         *Tree

	// These are keyed by paths without links.
	entries map[string]*Entry
	skipped map[string]bool
	entered map[string]bool
	overlay map[string][]byte

	// manifestsIn says of each folder that was searched for manifests whether it had any.
	manifestsIn map[string]bool

	roots []place
	links []place
}

// place is a file or folder, with what it inherits from the folders above it.
type place struct {
	path, real string
	// inRoot is the name from the scanned folder.
	inRoot     string
	git        gitRules
	dependency bool
	// everything is true where nothing is skipped by default.
	everything bool
}

func (p place) child(base string) place {
	p.path, p.real, p.inRoot = filepath.Join(p.path, base), filepath.Join(p.real, base), path.Join(p.inRoot, base)
	return p
}

func newWalker(ctx context.Context, opts Options) (*walker, error) {
	ignore, err := parseGlobs(opts.Ignore)
	if err != nil {
		return nil, err
	}
	dir, err := filepath.Abs(opts.Dir)
	if err != nil {
		return nil, fmt.Errorf("finding the working directory: %w", err)
	}
	w := &walker{
		ctx: ctx, dir: dir, realDir: resolve(dir), ignore: ignore, noIgnore: opts.NoIgnore,
		tree: &Tree{overlay: map[string][]byte{}}, manifestsIn: map[string]bool{},
		entries: map[string]*Entry{}, skipped: map[string]bool{}, entered: map[string]bool{}, overlay: map[string][]byte{},
	}
	for file, data := range opts.Overlay {
		file = w.absolute(file)
		w.tree.overlay[file], w.overlay[resolve(file)] = data, data
	}
	return w, nil
}

func (w *walker) walkNamed(named string) {
	if named == "" { // an unset shell variable, which must not pass for "."
		w.tree.Errors = append(w.tree.Errors, Error{Message: "an empty path names nothing"})
		return
	}
	file := w.absolute(named)
	at := place{path: file, real: resolve(file), everything: w.noIgnore}
	at.dependency = slices.Contains(strings.Split(w.name(file), "/"), "node_modules")
	if _, ok := w.overlay[at.real]; ok {
		w.addNamedFile(at, 0)
		return
	}
	switch info, err := os.Stat(file); {
	case err != nil:
		w.fail(file, err)
	case info.IsDir():
		at.git = inheritedRules(at.real)
		w.roots = append(w.roots, at)
		w.walkFolder(at)
		w.addManifestsFrom(file)
	case info.Mode().IsRegular():
		w.addNamedFile(at, info.Size())
	default:
		w.fail(file, errNotRegular)
	}
}

func (w *walker) addNamedFile(at place, size int64) {
	if isDeclaration(at.path) {
		w.skipped[at.real] = true
		return
	}
	language := LanguageOf(at.path)
	if language == "" {
		text, err := w.tree.Read(at.path)
		if language = scriptLanguage(text); language == "" {
			w.fail(at.path, cmp.Or(err, errNotSource))
			return
		}
	}
	w.add(at, language, size).Named = true
	w.addManifestsFrom(filepath.Dir(at.path))
}

func (w *walker) walkFolder(at place) {
	if w.entered[at.real] || w.ctx.Err() != nil {
		return
	}
	entries, err := os.ReadDir(at.path)
	if err != nil {
		w.fail(at.path, err)
	}
	if isDependencyFolder(filepath.Base(at.path)) || isVirtualEnvironment(entries) {
		if at.inRoot != "" && !at.everything {
			return
		}
		// Whoever asks for node_modules means the ones nested in it too.
		at.dependency, at.everything = true, true
	}
	w.entered[at.real] = true
	switch {
	case at.everything:
		at.git = gitRules{}
	case holds(entries, ".git"):
		at.git = newWorkTree()
	}
	at.git.load(at.path)
	for _, entry := range entries {
		if entry.Type()&fs.ModeSymlink != 0 {
			w.links = append(w.links, at.child(entry.Name()))
		} else {
			w.visit(at.child(entry.Name()), entry)
		}
	}
}

// visit takes an entry that is no link. The git rules of at are still those of its parent.
func (w *walker) visit(at place, entry fs.DirEntry) {
	base := filepath.Base(at.path)
	if entry.IsDir() {
		if !w.skipsFolder(at, base) {
			at.git = at.git.enter(base)
			w.walkFolder(at)
		}
		return
	}
	language := LanguageOf(base)
	if language == "" && !isManifest(base) {
		return
	}
	if !entry.Type().IsRegular() || language != "" && w.ignores(at, base, false) {
		w.skip(at)
		return
	}
	if info, err := entry.Info(); err != nil {
		w.fail(at.path, err)
	} else {
		w.add(at, language, info.Size())
	}
}

func (w *walker) skipsFolder(at place, base string) bool {
	byDefault := base == ".git" || base == "coverage" || isDependencyFolder(base)
	return byDefault && !at.everything || w.ignores(at, base, true)
}

func (w *walker) ignores(at place, base string, isDir bool) bool {
	return at.git.ignores(base, isDir) || len(w.ignore) > 0 && w.ignore.match(at.path, w.name(at.path), at.inRoot)
}

func (w *walker) follow(link place) {
	target, err := filepath.EvalSymlinks(link.path)
	if err != nil || !slices.ContainsFunc(w.roots, func(root place) bool { return within(root.real, target) }) {
		w.skip(link)
		return
	}
	info, err := os.Stat(target)
	if err != nil {
		w.fail(link.path, err)
		return
	}
	link.real = target
	w.visit(link, fs.FileInfoToDirEntry(info))
}

// addUnsavedFiles adds the overlay's files that lie in a scanned folder but not on disk.
func (w *walker) addUnsavedFiles() {
	for _, file := range slices.Sorted(maps.Keys(w.overlay)) {
		language := LanguageOf(file)
		if _, err := os.Lstat(file); err == nil || language == "" && !isManifest(filepath.Base(file)) {
			continue
		}
		for _, root := range w.roots {
			if within(root.real, file) {
				w.add(root.child(relative(root.real, file)), language, 0)
			}
		}
	}
}

// addManifestsFrom adds the manifests in dir and above it, up to the top of the work tree.
// Without a work tree it stops once it has found one and is no longer below the working directory.
func (w *walker) addManifestsFrom(dir string) {
	top := WorkTree(dir)
	for found := false; ; {
		found = w.addManifestsIn(dir) || found
		parent := filepath.Dir(dir)
		if dir == top || dir == parent || top == "" && found && (dir == w.dir || !within(w.dir, dir)) {
			return
		}
		dir = parent
	}
}

func (w *walker) addManifestsIn(dir string) bool {
	found, listed := w.manifestsIn[dir]
	if listed {
		return found
	}
	entries, _ := os.ReadDir(dir) // a folder above the scan need not be readable
	for _, entry := range entries {
		if entry.Type().IsRegular() && isManifest(entry.Name()) {
			w.visit(place{path: dir, real: resolve(dir)}.child(entry.Name()), entry)
			found = true
		}
	}
	w.manifestsIn[dir] = found
	return found
}

func (w *walker) add(at place, language Language, size int64) *Entry {
	if entry := w.entries[at.real]; entry != nil {
		return entry
	}
	if data, ok := w.overlay[at.real]; ok {
		w.tree.overlay[at.path], size = data, int64(len(data))
	}
	entry := &Entry{Path: at.path, Name: w.name(at.path), Language: language, Size: size, Dependency: at.dependency}
	w.entries[at.real] = entry
	return entry
}

func (w *walker) skip(at place) {
	if LanguageOf(at.path) != "" {
		w.skipped[at.real] = true
	}
}

func (w *walker) fail(file string, err error) {
	w.tree.Errors = append(w.tree.Errors, Error{Name: w.name(file), Message: withoutPath(err).Error()})
}

func (w *walker) finish() *Tree {
	tree := w.tree
	for file, entry := range w.entries {
		delete(w.skipped, file)
		if entry.Language == "" {
			tree.Manifests = append(tree.Manifests, *entry)
		} else {
			tree.Files = append(tree.Files, *entry)
		}
	}
	tree.Skipped = len(w.skipped)
	byName := func(a, b Entry) int { return strings.Compare(a.Name, b.Name) }
	slices.SortFunc(tree.Files, byName)
	slices.SortFunc(tree.Manifests, byName)
	slices.SortStableFunc(tree.Errors, func(a, b Error) int { return strings.Compare(a.Name, b.Name) })
	tree.Errors = slices.Compact(tree.Errors)
	return tree
}

func (w *walker) absolute(file string) string {
	switch {
	case filepath.IsAbs(file):
		return filepath.Clean(file)
	case filepath.IsLocal(file):
		return filepath.Join(w.dir, file)
	}
	// To the kernel, ".." leads out of the folder itself, not out of a link to it.
	return filepath.Join(w.realDir, file)
}

func (w *walker) name(file string) string {
	if within(w.dir, file) {
		return relative(w.dir, file)
	}
	return relative(w.realDir, file)
}

// relative returns file from dir with forward slashes, or whole if it is on another volume.
func relative(dir, file string) string {
	if name, err := filepath.Rel(dir, file); err == nil {
		file = name
	}
	return filepath.ToSlash(file)
}

func within(dir, file string) bool {
	const separator = string(filepath.Separator)
	return file == dir || strings.HasPrefix(file, strings.TrimSuffix(dir, separator)+separator)
}

// resolve removes the links from as much of an absolute path as exists.
func resolve(file string) string {
	if target, err := filepath.EvalSymlinks(file); err == nil {
		return target
	}
	if parent := filepath.Dir(file); parent != file {
		return filepath.Join(resolve(parent), filepath.Base(file))
	}
	return file
}
