package js

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/mcp-shellguard/shellguard/internal/audit/lang"
	"github.com/mcp-shellguard/shellguard/internal/audit/source"
)

var (
	relativeSpecifier = regexp.MustCompile(`^\.\.?(/|$)`)
	// packageName also knows the URLs under which Deno gets npm's packages.
	packageName = regexp.MustCompile(`^(?:node:|npm:/?|jsr:/?|https://(?:esm\.sh|deno\.land/x)/)?((?:@[^/]*/)?[^/@]*)(?:@[^/]*)?(.*)$`)

	knownPackages = sync.OnceValue(func() map[string]bool { return lang.KnownPackages(library()) })
	// frameworks are known by their methods' names, and so have no rows of their own.
	frameworks = regexp.MustCompile(`^(@modelcontextprotocol/(sdk|core|server|client|node|express|hono)|fastmcp|express|fastify|koa|hono|ws|socket\.io)$`)
)

func (f *frontEnd) Resolve(from, specifier string) (module, external string) {
	dir := filepath.Dir(from)
	if relativeSpecifier.MatchString(specifier) {
		return f.fileAt(filepath.Join(dir, specifier)), ""
	}
	if path := strings.TrimPrefix(specifier, "file://"); filepath.IsAbs(path) {
		return f.fileAt(filepath.Clean(path)), ""
	}
	name, subpath := splitPackage(specifier)
	if !strings.HasPrefix(specifier, "node:") && name != "child_process" {
		paths, renamed := f.candidates(dir, specifier, name, subpath)
		if renamed != "" {
			name, subpath = splitPackage(renamed)
		}
		for _, path := range append(paths, f.installed(dir, name, subpath)...) {
			if module = f.fileAt(path); module != "" {
				return module, ""
			}
		}
	}
	if name == "" || strings.ContainsAny(name[:1], "#~/") || strings.HasPrefix(name, "@/") {
		return "", ""
	}
	return "", externalPath(name)
}

// externalPath leaves out a package's subpath, which is taken to export the same names. A dot would begin a property.
func externalPath(name string) string { return strings.ReplaceAll(name, ".", "_") }

func isKnown(name string) bool {
	return knownPackages()[externalPath(name)] || frameworks.MatchString(name)
}

func splitPackage(specifier string) (name, subpath string) {
	if match := packageName.FindStringSubmatch(specifier); match != nil {
		return match[1], match[2]
	}
	return "", ""
}

// buildFolder matches where a package's entry point is built to, when the tree holds only its source.
var buildFolder = regexp.MustCompile(`^(\./)?(dist|build|lib|out)/((esm|cjs|src)/)?`)

// candidates lists the paths that a specifier which isn't relative may stand for in the project,
// and gives the package that a manifest makes it another name for.
func (f *frontEnd) candidates(dir, specifier, name, subpath string) (paths []string, renamed string) {
	p := f.project()
	add := func(base string, targets []string, locate locator) {
		for _, target := range targets {
			if relativeSpecifier.MatchString(target) {
				paths = append(paths, locate(base, target)...)
			} else if renamed == "" {
				renamed = target
			}
		}
	}
	isInstalled := false
	for at := range lang.Upward(dir) {
		// An installed package sees nothing of the project around it.
		if isInstalled = filepath.Base(at) == "node_modules"; isInstalled {
			break
		}
		for _, aliases := range p.configs[at] {
			for _, target := range mapSpecifier(aliases.paths, specifier) {
				paths = append(paths, filepath.Join(aliases.base, target))
			}
			if aliases.hasBaseURL {
				paths = append(paths, filepath.Join(aliases.base, specifier))
			}
		}
		for _, imports := range p.importMaps[at] {
			add(imports.base, mapSpecifier(imports.targets, specifier), onlyOutput)
		}
		if m := f.packageIn(at); m != nil {
			add(at, mapSpecifier(m.Imports, specifier), sourceOrOutput)
			if m.Name == name && source.InstalledPackage(at) == at && !isKnown(name) {
				paths = append(paths, m.entryPoints(subpath, onlyOutput)...)
			}
		}
	}
	if m := p.workspaces[name]; m != nil && !isInstalled {
		paths = append(paths, m.entryPoints(subpath, sourceOrOutput)...)
	}
	return paths, renamed
}

// locator gives the paths that a target in the manifest of dir may stand for.
type locator func(dir, target string) []string

func sourceOrOutput(dir, target string) []string {
	return []string{filepath.Join(dir, buildFolder.ReplaceAllString(target, "src/")), filepath.Join(dir, target)}
}

func onlyOutput(dir, target string) []string { return []string{filepath.Join(dir, target)} }

// entryPoints lists the paths that a package's name, with a subpath or none, may stand for.
func (m *manifest) entryPoints(subpath string, locate locator) (paths []string) {
	targets := mapSpecifier(m.Exports, "."+subpath)
	if subpath == "" && targets == nil {
		targets = targetsOf([]any{m.Exports, m.Module, m.Main})
	}
	for _, target := range append(targets, "src"+subpath, "."+subpath) {
		paths = append(paths, locate(m.dir, target)...)
	}
	return paths
}

// installed lists the entry points of the package that Node would find from dir, if that is worth following.
func (f *frontEnd) installed(dir, name, subpath string) []string {
	if !f.files.FollowsDependencies() || name == "" || isKnown(name) {
		return nil
	}
	for at := range lang.Upward(dir) {
		if followed := f.files.Follow(filepath.Join(at, "node_modules", name)); followed != "" && f.packageIn(followed) != nil {
			return f.packageIn(followed).entryPoints(subpath, onlyOutput)
		}
	}
	return nil
}

var (
	extensions = []string{".ts", ".tsx", ".js", ".jsx", ".mts", ".mjs", ".cts", ".cjs"}
	// sourcesOf lists what a specifier's extension may be compiled from.
	sourcesOf = map[string][]string{".js": {".ts", ".tsx", ".jsx"}, ".jsx": {".tsx"}, ".mjs": {".mts", ".ts"}, ".cjs": {".cts", ".ts"}}
	// notScripts are the only extensions that require doesn't take for JavaScript.
	notScripts = []string{".json", ".node", ".wasm"}
	// urlSuffix is what an ES module's specifier may end in, as a URL.
	urlSuffix = regexp.MustCompile(`(\.[cm]?[jt]sx?)[?#][^/]*$`)
)

// fileAt gives the source file that a path in an import stands for, or "".
func (f *frontEnd) fileAt(path string) string {
	if strings.ContainsAny(path, "?#") {
		path = urlSuffix.ReplaceAllString(path, "$1")
	}
	if file := f.withExtension(path); file != "" {
		return file
	}
	if m := f.packageIn(path); m != nil {
		for _, target := range targetsOf(m.Main) {
			main := filepath.Join(path, target)
			for _, stem := range []string{main, filepath.Join(main, "index")} {
				if file := f.withExtension(stem); file != "" {
					return file
				}
			}
		}
	}
	return f.withExtension(filepath.Join(path, "index"))
}

func (f *frontEnd) withExtension(path string) string {
	extension := filepath.Ext(path)
	if f.files.Exists(path) && (slices.Contains(extensions, extension) || f.isScript(path)) {
		return path
	}
	for _, try := range []struct {
		stem       string
		extensions []string
	}{{strings.TrimSuffix(path, extension), sourcesOf[extension]}, {path, extensions}} {
		for _, extension := range try.extensions {
			if f.files.Exists(try.stem + extension) {
				return try.stem + extension
			}
		}
	}
	return ""
}

// isScript tells code under another extension from a style sheet or an image, which a bundler would load.
func (f *frontEnd) isScript(path string) bool {
	if slices.Contains(notScripts, filepath.Ext(path)) {
		return false
	}
	known, _ := f.scripts.LoadOrStore(path, sync.OnceValue(func() bool {
		text, err := f.files.Read(path)
		if err == nil {
			_, err = parse(path, text)
		}
		// Any other failure is reported once the file is lowered.
		return err == nil || !isSyntaxError(err)
	}))
	return known.(func() bool)()
}
