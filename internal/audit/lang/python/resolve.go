package python

import (
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/mcp-shellguard/shellguard/internal/audit/lang"
	"github.com/mcp-shellguard/shellguard/internal/audit/source"
)

// standard lists the modelled modules that a project's own file of the same name doesn't replace.
var standard = strings.Fields("os sys re subprocess asyncio shlex pty json typing functools pathlib enum builtins base64 urllib logging")

var (
	thirdParty    = strings.Fields("mcp fastmcp git pydantic fastapi flask starlette agents")
	knownPackages = sync.OnceValue(func() map[string]bool { return lang.KnownPackages(library()) })
)

// ManifestErrors has none to give, since only the place of a pyproject.toml counts.
func (*frontEnd) ManifestErrors() []lang.Error { return nil }

func (f *frontEnd) projectFolders() (roots []string) {
	for _, manifest := range f.files.Manifests("pyproject.toml") {
		roots = append(roots, filepath.Join(filepath.Dir(manifest), "src"), filepath.Dir(manifest))
	}
	return roots
}

// Resolve takes a dotted name, which dots may begin.
func (f *frontEnd) Resolve(from, specifier string) (module, external string) {
	name := strings.TrimLeft(specifier, ".")
	relative, dir := filepath.FromSlash(strings.ReplaceAll(name, ".", "/")), filepath.Dir(from)
	if level := len(specifier) - len(name); level > 0 {
		return f.fileAt(filepath.Join(dir, strings.Repeat("../", level-1), relative), name == ""), ""
	}
	top, _, _ := strings.Cut(name, ".")
	if slices.Contains(standard, top) || shadowsSDK(name) {
		return "", name
	}
	isKnown := slices.Contains(thirdParty, top) || knownPackages()[top]
	var roots []string
	for at := range lang.Upward(dir) {
		if isKnown && source.HoldsInstalledPackages(filepath.Base(at)) {
			break
		}
		// A script sees its own folder, but a package's module named like a library isn't that library.
		if !slices.Contains(thirdParty, top) || !f.files.Exists(filepath.Join(at, "__init__.py")) {
			roots = append(roots, at, filepath.Join(at, "src"))
		}
	}
	if !isKnown && f.files.FollowsDependencies() {
		roots = append(roots, f.installed(dir, top)...)
	}
	for _, root := range append(roots, f.providersOf(top)...) {
		if module := f.fileAt(filepath.Join(root, relative), false); module != "" && module != from {
			return module, ""
		}
	}
	if !isKnown {
		if module := f.onSearchPath(from, name, relative); module != "" {
			return module, ""
		}
	}
	return "", name
}

func (f *frontEnd) providersOf(top string) []string {
	roots, known := f.providers.Load(top)
	if !known {
		roots = slices.DeleteFunc(slices.Clone(f.projects()), func(root string) bool { return f.fileAt(filepath.Join(root, top), false) == "" })
		f.providers.Store(top, roots)
	}
	return roots.([]string)
}

// installed gives the folder of installed packages that a file in dir gets top from, if that is worth following.
func (f *frontEnd) installed(dir, top string) []string {
	for at := range lang.Upward(dir) {
		sites := []string{at}
		if !source.HoldsInstalledPackages(filepath.Base(at)) {
			sites = environmentsIn(at)
		}
		for _, site := range sites {
			if followed := f.files.Follow(filepath.Join(site, top)); followed != "" {
				return []string{filepath.Dir(followed)}
			}
		}
	}
	return nil
}

func environmentsIn(dir string) (sites []string) {
	for _, name := range []string{".venv", "venv"} {
		found, _ := filepath.Glob(filepath.Join(dir, name, "lib", "python*", "site-packages"))
		sites = append(append(sites, found...), filepath.Join(dir, name, "Lib", "site-packages"))
	}
	return sites
}

// shadowsSDK reports whether name is a part of the SDK that projects with a folder named mcp also tend to have.
func shadowsSDK(name string) bool {
	return name == "mcp" || name == "mcp.server" || name == "mcp.types"
}

func (f *frontEnd) fileAt(path string, packageOnly bool) string {
	if file := filepath.Join(path, "__init__.py"); f.files.Exists(file) {
		return file
	}
	if !packageOnly && f.files.Exists(path+".py") {
		return path + ".py"
	}
	return ""
}
