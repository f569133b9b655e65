package packages

import (
	"cmp"
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// A distribution is an installed Python package.
type distribution struct {
	name, version string
	// info is its .dist-info folder.
	info string
}

func sitesOf(prefix string) []string {
	return glob(prefix, "lib/python3*/site-packages", "Lib/site-packages", "lib/python3*/dist-packages", "local/lib/python3*/dist-packages")
}

func distributionsIn(site string) (found []distribution) {
	for _, info := range glob(site, "*.dist-info") {
		name, version, _ := strings.Cut(strings.TrimSuffix(filepath.Base(info), ".dist-info"), "-")
		found = append(found, distribution{normalise(name), version, info})
	}
	return found
}

// origin spells the repository that it came from as a requirement does, and is empty for a registry's package.
func (d distribution) origin() string {
	var direct struct {
		URL string
		VCS struct {
			VCS      string
			Revision string `json:"requested_revision"`
		} `json:"vcs_info"`
	}
	if json.Unmarshal([]byte(readText(filepath.Join(d.info, "direct_url.json"))), &direct) != nil {
		return ""
	}
	return strings.TrimSuffix(direct.VCS.VCS+"+"+direct.URL+"@"+direct.VCS.Revision, "@")
}

func findDistribution(environment, name string) *distribution {
	for _, site := range sitesOf(environment) {
		for _, d := range distributionsIn(site) {
			if d.name == normalise(name) {
				return &d
			}
		}
	}
	return nil
}

var (
	topLevelModule = regexp.MustCompile(`(?m)^"?(\w+\.py|\w+)(?:/[^,\n]*\.py)?"?,`)
	recordedScript = regexp.MustCompile(`(?m)^\.\./[./]*(?:bin|Scripts)/([^/,]+?)(?:\.exe)?,`)
)

// modules gives the paths of its top-level packages and modules.
func (d distribution) modules() (paths []string) {
	for _, name := range d.recorded(topLevelModule) {
		paths = append(paths, filepath.Join(filepath.Dir(d.info), name))
	}
	return paths
}

func (d distribution) programs() []string { return d.recorded(recordedScript) }

func (d distribution) recorded(pattern *regexp.Regexp) (names []string) {
	for _, match := range pattern.FindAllStringSubmatch(readText(filepath.Join(d.info, "RECORD")), -1) {
		names = append(names, match[1])
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// importPath lists where an interpreter would look for a module. It can't be asked, since its start runs the .pth
// files of whatever is installed.
func importPath(python string, env map[string]string) []string {
	prefix := filepath.Dir(filepath.Dir(python))
	sites := sitesOf(prefix)
	if !exists(filepath.Join(prefix, "pyvenv.cfg")) {
		home, _ := os.UserHomeDir()
		resolved := realPath(python)
		sites = slices.Concat(sitesOf(filepath.Join(home, ".local")), glob(home, "Library/Python/*/lib/python/site-packages"),
			sitesOf(filepath.Dir(filepath.Dir(resolved))), sitesOf(filepath.Dir(resolved)))
		if filepath.Base(filepath.Dir(python)) == "shims" {
			sites = append(sites, glob(prefix, "versions/*/lib/python3*/site-packages", "installs/python/*/lib/python3*/site-packages")...)
		}
	}
	for _, site := range sites {
		sites = append(sites, editableFolders(site)...)
	}
	return slices.Concat(filepath.SplitList(cmp.Or(env["PYTHONPATH"], os.Getenv("PYTHONPATH"))), sites)
}

func editableFolders(site string) (folders []string) {
	for _, file := range glob(site, "*.pth") {
		for line := range strings.Lines(readText(file)) {
			if line = strings.TrimSpace(line); filepath.IsAbs(line) {
				folders = append(folders, line)
			}
		}
	}
	return folders
}

// moduleCode finds the top-level package of a dotted module, with the distribution that it belongs to.
func moduleCode(module string, folders []string) (Code, bool) {
	top, _, _ := strings.Cut(module, ".")
	for _, folder := range folders {
		path := filepath.Join(folder, top)
		if info, err := os.Stat(path); err != nil || !info.IsDir() {
			if path += ".py"; !isFile(path) {
				continue
			}
		}
		for _, d := range distributionsIn(folder) {
			if slices.Contains(d.modules(), path) {
				return d.code(), true
			}
		}
		return Code{Dir: folder, Paths: []string{path}}, true
	}
	return Code{}, false
}

func (d distribution) code() Code {
	return Code{Package: d.name, Version: d.version, Dir: filepath.Dir(d.info), Paths: d.modules()}
}
