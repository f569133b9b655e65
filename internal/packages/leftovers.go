package packages

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// LeftByLauncher gives the copy that the launcher itself has installed, the newest if there are several, or nil.
func (r Request) LeftByLauncher() *Install {
	if r.Name() == "" {
		return nil
	}
	var newest *Install
	var newestTime int64
	for _, root := range r.launcherFolders() {
		install := r.npmInstallAt(root)
		if r.Installer != NPM {
			if found := findDistribution(root, r.Name()); found != nil && r.admits(found.version) {
				install = &Install{Root: root, Name: found.name, Version: found.version}
			}
		} else if wanted, listed := readManifest(root).Dependencies[r.Name()]; install != nil && exists(filepath.Join(root, "package.json")) &&
			(!listed || strings.HasPrefix(wanted, "file:")) {
			continue // it is another server's dependency
		}
		if info, err := os.Stat(root); install != nil && err == nil && info.ModTime().UnixNano() >= newestTime {
			newest, newestTime = install, info.ModTime().UnixNano()
		}
	}
	return newest
}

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
