package sandbox

import (
	"os"
	"path/filepath"
	"slices"
)

// systemProgramFolders hold what the distribution installed, and nothing of a user's.
var systemProgramFolders = []string{"/bin", "/sbin", "/usr/bin", "/usr/sbin", "/usr/libexec"}

// ForeignFile gives a path that the program would get to read although the operator never offered it, or "". That
// matters where the guarded party names the program. It may also have written all that is in the roots, so a link, a
// "#!" line, an ELF header or a pyvenv.cfg there proves nothing.
//
// Offered are the roots, the system's folders and what is installed on this process's PATH.
func (p Program) ForeignFile(roots []string) string {
	if p.installed(roots) {
		return p.personalFile(roots)
	}
	offered := slices.Concat(roots, systemFolders(), systemProgramFolders, systemPythonFiles())
	for _, path := range slices.Concat(p.started, p.exec) {
		offered = append(offered, installedRuntime(filepath.Base(path), roots)...)
	}
	for _, path := range slices.Concat(p.exec, p.read) {
		if !InsideAny(offered, path) {
			return path
		}
	}
	return ""
}

// personalFile gives what being on PATH doesn't offer: a script that no package manager put there, since people keep
// secrets in their own, and ~/.local/lib, which is no one program's.
func (p Program) personalFile(roots []string) string {
	offered := slices.Concat(roots, systemFolders(), systemProgramFolders)
	for _, path := range p.exec {
		packaged := enclosingNodeModules(path) != "" || underVersionManager(path) ||
			prefixOf(path) != "" && len(within(prefixOf(path), "pyvenv.cfg", "conda-meta")) > 0
		if len(shebang(path)) > 0 && !packaged && !InsideAny(offered, path) {
			return path
		}
	}
	for _, path := range p.read {
		if shared := filepath.Dir(path); filepath.Base(shared) == ".local" && HoldsHome(filepath.Dir(shared)) && !InsideAny(offered, path) {
			return path
		}
	}
	return ""
}

// installed reports whether the program was found on PATH, with nothing in the roots having a say in what it needs.
func (p Program) installed(roots []string) bool {
	// A version manager takes its choice from a file in the working directory, which can name any folder.
	if !onPath(p.Found) || !onPath(p.Path) && !underVersionManager(p.Path) {
		return false
	}
	return !slices.ContainsFunc(append([]string{p.Found}, p.started...), func(path string) bool { return leadsThrough(roots, path, 0) })
}

// installedRuntime gives the files of the binaries of that name on PATH. A script is left out: as another's
// interpreter it would be laid open, with whatever secret it holds.
func installedRuntime(name string, roots []string) (files []string) {
	for _, folder := range pathFolders() {
		if p, err := FindProgram(filepath.Join(folder, name)); err == nil && p.installed(roots) && len(shebang(p.Path)) == 0 && p.personalFile(roots) == "" {
			files = slices.Concat(files, p.exec, p.read)
		}
	}
	return files
}

func pathFolders() (folders []string) {
	for _, folder := range filepath.SplitList(os.Getenv("PATH")) {
		if filepath.IsAbs(folder) {
			folders = append(folders, filepath.Clean(folder))
		}
	}
	return folders
}

func onPath(program string) bool { return slices.Contains(pathFolders(), filepath.Dir(program)) }

// leadsThrough reports whether following an absolute path passes through one of the folders, by any of its links.
func leadsThrough(folders []string, path string, links int) bool {
	const maxLinks = 40
	for ; path != filepath.Dir(path); path = filepath.Dir(path) {
		parent, err := RealPath(filepath.Dir(path))
		step := filepath.Join(parent, filepath.Base(path))
		if err != nil || links > maxLinks || InsideAny(folders, step) {
			return true
		}
		if target, err := os.Readlink(step); err == nil {
			if !filepath.IsAbs(target) {
				target = filepath.Join(parent, target)
			}
			if leadsThrough(folders, target, links+1) {
				return true
			}
		}
	}
	return false
}
