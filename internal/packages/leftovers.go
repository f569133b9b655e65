package packages

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"
)

// LeftByLauncher gives the copy that the launcher itself has installed, the newest if there are several, or nil.
func (r Request) LeftByLauncher() *Install {
	if len(r.Specs) == 0 || r.environmentOnly {
		return nil
	}
	var newest *Install
	var newestTime int64
	for _, root := range r.launcherFolders() {
		install := r.leftIn(root)
		if info, err := os.Stat(root); install != nil && err == nil && info.ModTime().UnixNano() >= newestTime {
			newest, newestTime = install, info.ModTime().UnixNano()
		}
	}
	return newest
}

// leftIn gives the request's package in one of a launcher's folders, also one that came from a repository.
func (r Request) leftIn(root string) *Install {
	if r.Installer != NPM {
		for _, site := range sitesOf(root) {
			for _, d := range distributionsIn(site) {
				if d.name == normalise(r.Name()) && r.admits(d.version) || r.Name() == "" && d.origin() == r.Specs[0] {
					return &Install{Root: root, Name: d.name, Version: d.version}
				}
			}
		}
		return nil
	}
	asked := readManifest(root).Dependencies
	for name, spec := range asked {
		if r.Name() == "" && (spec == r.Specs[0] || spec == "github:"+r.Specs[0]) {
			return Request{Installer: NPM, Specs: []string{name}}.npmInstallAt(root)
		}
	}
	spec, listed := asked[r.Name()]
	if r.Name() == "" || exists(filepath.Join(root, "package.json")) && (!listed || strings.Contains(spec, ":")) {
		return nil // it is another server's dependency, or another package of that name
	}
	return r.npmInstallAt(root)
}

// DataBesideCode gives a file that the server has written into its own package since that was installed, or "". Another
// copy of the package would start without it. Logs don't count.
func (i *Install) DataBesideCode() (file string) {
	if i == nil || i.Local {
		return ""
	}
	var installed time.Time
	for _, last := range []string{builtName, "node_modules/.package-lock.json"} {
		if info, err := os.Stat(filepath.Join(i.Root, last)); err == nil && info.ModTime().After(installed) {
			installed = info.ModTime()
		}
	}
	code, _ := i.Code()
	for _, top := range code.Paths {
		_ = filepath.WalkDir(top, func(path string, entry fs.DirEntry, err error) error {
			if err != nil || installed.IsZero() || file != "" {
				return fs.SkipAll
			}
			if !notData.MatchString(entry.Name()) || path == top {
				if info, err := entry.Info(); err == nil && info.Mode().IsRegular() && info.Size() > 0 && info.ModTime().After(installed) {
					file = path
				}
			} else if entry.IsDir() {
				return fs.SkipDir
			}
			return nil
		})
	}
	return file
}

var notData = regexp.MustCompile(`(?i)^(node_modules|__pycache__|\.?(logs?|cache|te?mp))$|\.log(\.\d+)?$`)

func (r Request) launcherFolders() []string {
	home, _ := os.UserHomeDir()
	local := os.Getenv("LOCALAPPDATA")
	cache := cmp.Or(os.Getenv("XDG_CACHE_HOME"), local, filepath.Join(home, ".cache"))
	data := cmp.Or(os.Getenv("XDG_DATA_HOME"), os.Getenv("APPDATA"), filepath.Join(home, ".local", "share"))
	switch r.Installer {
	case UV:
		return slices.Concat(
			glob(cmp.Or(os.Getenv("UV_TOOL_DIR"), filepath.Join(data, "uv")), normalise(r.Name()), "tools/"+normalise(r.Name())),
			environmentsIn(cmp.Or(os.Getenv("UV_CACHE_DIR"), filepath.Join(cache, "uv")), "archive-v*/*", "cache/archive-v*/*"))
	case Pip:
		return slices.Concat(environmentsIn(cache, "pipx/*"), environmentsIn(home, ".local/pipx/.cache/*", "Library/Caches/pipx/*"))
	}
	folders := slices.Concat(
		glob(cmp.Or(os.Getenv("npm_config_cache"), os.Getenv("NPM_CONFIG_CACHE"), filepath.Join(home, ".npm")), "_npx/*"),
		glob(local, "npm-cache/_npx/*"), glob(data, "npm"),
		glob(cache, "pnpm/dlx/*/pkg"), glob(home, "Library/Caches/pnpm/dlx/*/pkg"),
		glob(os.TempDir(), fmt.Sprintf("bunx-%d-%s@*", os.Getuid(), r.Name())))
	if node, err := exec.LookPath("node"); err == nil {
		folders = append(folders, glob(cmp.Or(os.Getenv("npm_config_prefix"), filepath.Dir(filepath.Dir(realPath(node)))), "lib")...)
	}
	return folders
}

func environmentsIn(dir string, patterns ...string) (roots []string) {
	for _, pattern := range patterns {
		for _, config := range glob(dir, pattern+"/pyvenv.cfg") {
			roots = append(roots, filepath.Dir(config))
		}
	}
	return roots
}
