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
	// Foreign skips nothing by default but the packages installed below the paths, and takes no path for a dependency.
	Foreign bool
	// MaxFileSize, if set, lowers the limit of that name.
	MaxFileSize int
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
	w.addEntryPoints()
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	return w.finish(), nil
}

type walker struct {
	ctx               context.Context
	dir, realDir      string
	ignore            Globs
	noIgnore, foreign bool
	tree              *Tree

	// These are keyed by paths without links.
	entries map[string]*Entry
	skipped map[string]bool
	entered map[string]bool
	// skippedFolders gives each one's name.
	skippedFolders map[string]string

	// manifestsIn says of each folder that was searched for manifests whether it had any.
	manifestsIn map[string]bool

	roots []place
	links []place
	// packages holds the package.json files in the scanned folders.
	packages []place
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
	ignore, err := ParseGlobs(opts.Ignore)
	if err != nil {
		return nil, err
	}
	dir, err := filepath.Abs(opts.Dir)
	if err != nil {
		return nil, fmt.Errorf("finding the working directory: %w", err)
	}
	w := &walker{
		ctx: ctx, dir: dir, realDir: RealPath(dir), ignore: ignore, noIgnore: opts.NoIgnore, foreign: opts.Foreign,
		manifestsIn: map[string]bool{}, skippedFolders: map[string]string{},
		entries: map[string]*Entry{}, skipped: map[string]bool{}, entered: map[string]bool{},
	}
	w.tree = &Tree{Dir: w.realDir, overlay: map[string][]byte{}, maxSize: opts.MaxFileSize, ignore: ignore}
	for file, data := range opts.Overlay {
		w.tree.overlay[RealPath(w.absolute(file))] = data
	}
	return w, nil
}

func (w *walker) walkNamed(named string) {
	if named == "" { // an unset shell variable, which must not pass for "."
		w.tree.Errors = append(w.tree.Errors, Error{Message: "an empty path names nothing"})
		return
	}
	file := w.absolute(named)
	program := w.packageOfProgram(file)
	file = cmp.Or(program, file)
	at := place{path: file, real: RealPath(file), everything: w.noIgnore}
	at.dependency = !w.foreign && program == "" && slices.Contains(strings.Split(w.name(file), "/"), "node_modules")
	if _, ok := w.tree.overlay[at.real]; ok {
		w.addNamedFile(at, 0)
		return
	}
	switch info, err := os.Stat(file); {
	case err != nil:
		w.fail(file, err)
	case info.IsDir():
		at.git = inheritedRules(at.real)
		w.roots, w.tree.Roots = append(w.roots, at), append(w.tree.Roots, at.real)
		w.walkFolder(at)
		w.addManifestsFrom(file)
	case info.Mode().IsRegular():
		w.addNamedFile(at, info.Size())
	default:
		w.fail(file, errNotRegular)
	}
}

func (w *walker) addNamedFile(at place, size int64) {
	if isDeclaration(at.path) || strings.HasPrefix(filepath.Base(at.path), "._") {
		w.skipped[at.real] = true
		return
	}
	language := cmp.Or(languageOfFile(at.path, w.tree.head(at.real)), LanguageOf(at.real))
	if language == "" {
		_, err := w.tree.Read(at.real)
		w.fail(at.path, cmp.Or(err, errNotSource))
		return
	}
	entry := w.add(at, language, size)
	entry.Named = true
	w.addManifestsFrom(filepath.Dir(at.path))
	if dir := filepath.Dir(entry.Path); dir != RealPath(filepath.Dir(at.path)) {
		w.addManifestsFrom(dir)
	}
}

func (w *walker) walkFolder(at place) {
	if w.entered[at.real] || w.ctx.Err() != nil {
		return
	}
	entries, err := os.ReadDir(at.path)
	if err != nil {
		w.fail(at.path, err)
	}
	if w.holdsDependencies(filepath.Base(at.path)) || isVirtualEnvironment(entries) && !w.foreign {
		if at.inRoot != "" && !at.everything {
			w.skipFolder(at)
			return
		}
		// Whoever asks for node_modules means the ones nested in it too.
		at.dependency, at.everything = !w.foreign, true
	}
	w.entered[at.real] = true
	switch {
	case at.everything || w.foreign:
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
		if w.skipsFolder(at, base) {
			w.skipFolder(at)
		} else {
			at.git = at.git.enter(base)
			w.walkFolder(at)
		}
		return
	}
	language := LanguageOf(base)
	if filepath.Ext(base) == "" && entry.Type().IsRegular() {
		language = languageOfFile(base, w.tree.head(at.real))
	}
	if language == "" && !isManifest(base) {
		return
	}
	if base == "package.json" && w.entered[filepath.Dir(at.real)] {
		w.packages = append(w.packages, at)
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

func (w *walker) holdsDependencies(base string) bool {
	return isDependencyFolder(base) && (!w.foreign || base != "vendor")
}

func (w *walker) skipsFolder(at place, base string) bool {
	byDefault := base == ".git" || base == "coverage" && !w.foreign || w.holdsDependencies(base)
	return byDefault && !at.everything || w.ignores(at, base, true)
}

func (w *walker) skipFolder(at place) {
	if base := filepath.Base(at.path); base != ".git" && base != "__pycache__" && w.skippedFolders[at.real] == "" {
		w.skippedFolders[at.real] = w.name(at.path)
	}
}

func (w *walker) ignores(at place, base string, isDir bool) bool {
	return at.git.ignores(base, isDir) || len(w.ignore) > 0 && (w.ignore.match(at.path, w.name(at.path), at.inRoot) ||
		at.real != at.path && w.ignore.match(at.real, w.name(at.path), at.inRoot))
}

func (w *walker) follow(link place) {
	target, err := filepath.EvalSymlinks(link.path)
	if err != nil || !slices.ContainsFunc(w.roots, func(root place) bool { return Within(root.real, target) }) {
		if info, err := os.Stat(link.path); err == nil && info.IsDir() {
			w.skipFolder(link)
		}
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
	for _, file := range slices.Sorted(maps.Keys(w.tree.overlay)) {
		language := LanguageOf(file)
		if _, err := os.Lstat(file); err == nil || language == "" && !isManifest(filepath.Base(file)) {
			continue
		}
		for _, root := range w.roots {
			if Within(root.real, file) {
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
		if dir == top || dir == parent || top == "" && found && (dir == w.dir || !Within(w.dir, dir)) {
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
			w.add(place{path: dir, real: RealPath(dir)}.child(entry.Name()), "", 0)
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
	entry := &Entry{Path: at.real, Name: w.name(at.path), Language: language, Size: size, Dependency: at.dependency}
	if filepath.Ext(at.real) != filepath.Ext(at.path) && LanguageOf(at.real) == "" || language == "" {
		// The link's name says how to read it.
		entry.Path = filepath.Join(RealPath(filepath.Dir(at.path)), filepath.Base(at.path))
	}
	if data, ok := w.tree.overlay[at.real]; ok {
		w.tree.overlay[entry.Path], entry.Size = data, int64(len(data))
	}
	w.entries[at.real] = entry
	return entry
}

func (w *walker) skip(at place) {
	if LanguageOf(at.path) != "" {
		w.skipped[at.real] = true
	}
}

func (w *walker) fail(file string, err error) {
	w.tree.Errors = append(w.tree.Errors, Error{Name: w.name(file), Message: WithoutPath(err).Error()})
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
	for folder, name := range w.skippedFolders {
		if !w.entered[folder] {
			tree.SkippedFolders = append(tree.SkippedFolders, name)
		}
	}
	slices.Sort(tree.SkippedFolders)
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
	if Within(w.dir, file) {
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

// Within reports whether file is dir or lies below it.
func Within(dir, file string) bool {
	const separator = string(filepath.Separator)
	return file == dir || strings.HasPrefix(file, strings.TrimSuffix(dir, separator)+separator)
}

// RealPath removes the links from as much of an absolute path as exists.
func RealPath(file string) string {
	if target, err := filepath.EvalSymlinks(file); err == nil {
		return target
	}
	if parent := filepath.Dir(file); parent != file {
		return filepath.Join(RealPath(parent), filepath.Base(file))
	}
	return file
}
