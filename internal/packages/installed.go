package packages

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"runtime"
	"slices"

	"github.com/mcp-shellguard/shellguard/internal/sandbox"
)

type manifest struct {
	Name, Version string
	Bin           any
	Dependencies  map[string]string
	Scripts       map[string]string
}

func readManifest(dir string) (m manifest) {
	_ = json.Unmarshal([]byte(readText(filepath.Join(dir, "package.json"))), &m) // what is broken stays empty
	return m
}

// programs maps the names of a package's programs to their files.
func (m manifest) programs() map[string]string {
	table, isTable := m.Bin.(map[string]any)
	if !isTable {
		table = map[string]any{path.Base(m.Name): m.Bin}
	}
	programs := map[string]string{}
	for name, file := range table {
		if file, ok := file.(string); ok {
			programs[name] = file
		}
	}
	return programs
}

// program gives the file that npx runs for a package: its only program, or the one named after it.
func (m manifest) program() string {
	if files := slices.Compact(slices.Sorted(maps.Values(m.programs()))); len(files) == 1 {
		return files[0]
	}
	return m.programs()[path.Base(m.Name)]
}

func (i *Install) packageDir() string {
	return cmp.Or(i.dir, filepath.Join(i.Root, "node_modules", filepath.FromSlash(i.Name)))
}

func pythonProgram(environment, name string) string {
	if runtime.GOOS == "windows" {
		return filepath.Join(environment, "Scripts", name+".exe")
	}
	return filepath.Join(environment, "bin", name)
}

// InProject gives what the launcher would take from the project that it is started in, with no download, or nil.
func (l Launch) InProject() *Install {
	r := l.Request
	if l.Kind == Project {
		return &Install{Root: filepath.Join(l.ProjectDir, ".venv"), Local: true}
	}
	if l.Kind != Fetched || r.Installer != NPM {
		return nil
	}
	if m := readManifest(r.Specs[0]); filepath.IsAbs(r.Specs[0]) && m.Name != "" {
		return &Install{Root: r.Specs[0], Name: m.Name, Version: m.Version, Local: true, dir: r.Specs[0]}
	}
	// With a tag or a range, npx asks the registry.
	if r.Name() == "" || r.Specs[0] != r.Name() && r.Exact() == "" {
		return nil
	}
	// Without this, a stranger's package of that name would run in the place of the project's own program.
	own := nearest(l.prefix, "package.json")
	if m := readManifest(own); own != "" && l.Program == "" && m.programs()[r.Specs[0]] != "" {
		return &Install{Root: own, Name: m.Name, Version: m.Version, Local: true, dir: own, file: m.programs()[r.Specs[0]]}
	}
	for root := l.prefix; ; root = filepath.Dir(root) {
		install := r.npmInstallAt(root)
		if linked := filepath.Join(root, "node_modules", ".bin", r.Name()); install == nil && l.Program == "" && r.Exact() == "" && exists(linked) {
			install = &Install{Root: root, dir: nearestPackage(realPath(linked))}
			m := readManifest(install.dir)
			install.Name, install.Version = m.Name, m.Version
		}
		if install != nil {
			install.Local = true
			return install
		}
		if root == filepath.Dir(root) {
			return nil
		}
	}
}

// nearestPackage gives the folder of the package that holds a file. A manifest with no name only sets a module type.
func nearestPackage(file string) string {
	dir := nearest(filepath.Dir(file), "package.json")
	if dir != "" && readManifest(dir).Name == "" {
		return nearestPackage(dir)
	}
	return dir
}

func (r Request) npmInstallAt(root string) *Install {
	install := &Install{Root: root, Name: r.Name()}
	if install.Version = readManifest(install.packageDir()).Version; install.Version == "" || !r.admits(install.Version) {
		return nil
	}
	return install
}

func (r Request) admits(version string) bool { return r.Exact() == "" || r.Exact() == version }

// Command gives the command line that starts the server from an install, with no launcher. A Plain launch needs none.
func (l Launch) Command(install *Install) ([]string, error) {
	program, err := l.program(install)
	// The program's place decides what it may read, and an install script can make a link.
	if err == nil && l.Request.Installer == NPM && !install.Local && program != l.Program && !sandbox.Inside(realPath(install.Root), realPath(program)) {
		err = fmt.Errorf("the program of %s is a link that leads out of the package", install.Name)
	}
	return slices.Concat([]string{program}, l.Args), err
}

func (l Launch) program(install *Install) (string, error) {
	switch {
	case l.Kind == Plain || l.Kind == Container:
		return l.Program, nil
	case l.Kind == Project && !exists(install.Root):
		return "", fmt.Errorf("its project has no environment yet: run `uv sync` in %s", l.ProjectDir)
	case l.Request.Installer != NPM:
		if program := pythonProgram(install.Root, l.Program); isFile(program) {
			return program, nil
		}
		if found := findDistribution(install.Root, install.Name); found != nil && len(found.programs()) == 1 && l.Request.Installer == Pip {
			return pythonProgram(install.Root, found.programs()[0]), nil
		}
		if l.Request.environmentOnly {
			return l.Program, nil
		}
		return "", fmt.Errorf("%s has no program of the name that the line gives", install.Name)
	}
	if linked := filepath.Join(install.Root, "node_modules", ".bin", cmp.Or(l.Program, l.Request.Name())); isFile(linked) &&
		(l.Program != "" || install.dir != "" && install.file == "") {
		return linked, nil
	}
	if l.Program != "" {
		return l.Program, nil
	}
	file := filepath.FromSlash(cmp.Or(install.file, readManifest(install.packageDir()).program()))
	if !filepath.IsLocal(file) {
		return "", fmt.Errorf("%s has no single program to start; name one, as in `npx --package PACKAGE PROGRAM`", install.Name)
	}
	return filepath.Join(install.packageDir(), file), nil
}
