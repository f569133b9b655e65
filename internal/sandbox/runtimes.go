package sandbox

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// runtimeFiles lists what a program installed outside the system's folders reads of its own. path is as it is started
// and resolved has its links followed.
func runtimeFiles(path, resolved string) []string {
	var files []string
	if prefix := prefixOf(resolved); prefix != "" {
		files = within(prefix, "lib", "lib64")
		if exists(filepath.Join(prefix, "conda-meta")) {
			files = append(files, within(prefix, "share", "ssl", "etc/gitconfig")...)
		}
	}
	if venv := prefixOf(path); venv != "" && len(within(venv, "pyvenv.cfg")) > 0 {
		files = append(files, within(venv, "pyvenv.cfg", "lib", "lib64")...)
		files = append(files, basePythonFiles(filepath.Join(venv, "pyvenv.cfg"))...)
	}
	if strings.HasPrefix(filepath.Base(resolved), "python") {
		files = append(files, systemPythonFiles()...)
	}
	if filepath.Base(resolved) == "java" {
		// Debian links the runtime's settings, its security file among them, to there.
		files = append(files, within("/etc", "java*")...)
	}
	if modules := enclosingNodeModules(resolved); modules != "" {
		files = append(files, modules)
	}
	return files
}

// systemPythonFiles are where Debian links sitecustomize.py to.
func systemPythonFiles() []string { return within("/etc", "python3*") }

// prefixOf gives the real PREFIX of PREFIX/bin/program, unless that is the system's or a home folder.
func prefixOf(program string) string {
	bin := filepath.Dir(program)
	if filepath.Base(bin) != "bin" {
		return ""
	}
	prefix, err := RealPath(filepath.Dir(bin))
	if err != nil || prefix == "/usr" || prefix == "/usr/local" || HoldsHome(prefix) {
		return ""
	}
	return prefix
}

// basePythonFiles finds the standard library of a virtual environment whose interpreter is a copy, not a link.
func basePythonFiles(config string) []string {
	for _, line := range firstLines(config) {
		key, value, _ := strings.Cut(line, "=")
		if strings.TrimSpace(key) != "home" {
			continue
		}
		if base := prefixOf(filepath.Join(strings.TrimSpace(value), "python")); base != "" {
			return within(base, "lib/python3*", "lib/libpython3*")
		}
	}
	return nil
}

// enclosingNodeModules gives the outermost node_modules above a file, which holds all its dependencies.
func enclosingNodeModules(path string) string {
	const marker = string(filepath.Separator) + "node_modules"
	if before, _, ok := strings.Cut(path, marker+string(filepath.Separator)); ok {
		return before + marker
	}
	return ""
}

// within gives the real paths of the files and folders that match below a real folder. A link that leads out is left
// out: in a checkout, whoever wrote it would be choosing the grant.
func within(folder string, patterns ...string) []string {
	var paths []string
	for _, pattern := range patterns {
		matches, _ := fs.Glob(os.DirFS(folder), pattern)
		for _, match := range matches {
			resolved, err := RealPath(filepath.Join(folder, match))
			if err != nil || resolved == folder || !Inside(folder, resolved) {
				continue
			}
			if info, err := os.Stat(resolved); err == nil && (info.IsDir() || info.Mode().IsRegular()) {
				paths = append(paths, resolved)
			}
		}
	}
	return unique(paths)
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

var (
	interpreterName   = regexp.MustCompile(`^(node|nodejs|python[\d.]*t?|pypy[\d.]*)$`)
	inlineCodeOptions = []string{"-c", "-m", "-e", "-p", "--eval", "--print", "-"}
	optionsWithValue  = []string{"-r", "--require", "--import", "--loader", "--env-file", "-C", "--conditions", "-W", "-X"}
)

// AllowScript grants reading the server that a command line starts: the script given to Node or Python, or else the
// program itself, with the code of its package. Only an operator's command line may be passed, never a caller's.
func (g *Grants) AllowScript(p Program, args []string) {
	script := p.Path
	if interpreterName.MatchString(filepath.Base(p.Path)) {
		script = scriptArgument(args)
	} else if len(shebang(script)) == 0 {
		return
	}
	if resolved, err := RealPath(script); err == nil && !HoldsHome(resolved) {
		g.imply(&g.Read, &g.ownCode, packageFiles(resolved))
	}
}

func scriptArgument(args []string) string {
	for i := 0; i < len(args); i++ {
		switch arg := args[i]; {
		case slices.Contains(inlineCodeOptions, arg):
			return ""
		case slices.Contains(optionsWithValue, arg):
			i++
		case !strings.HasPrefix(arg, "-"):
			return arg
		}
	}
	return ""
}

// packageFiles lists a script's code: the folder of its project that holds it, the manifest, and the node_modules that
// Node would search. A script outside any project stands alone, since its neighbours could be anything.
func packageFiles(script string) []string {
	if modules := enclosingNodeModules(script); modules != "" {
		return []string{modules}
	}
	files := []string{script}
	inProject := false
	for child, folder := script, filepath.Dir(script); !HoldsHome(folder); child, folder = folder, filepath.Dir(folder) {
		if manifests := within(folder, "package.json", "pyproject.toml", "requirements.txt"); len(manifests) > 0 && !inProject {
			inProject = true
			if child == script {
				child = folder
			}
			files = append(append(manifests, child), files...)
		}
		files = append(files, within(folder, "node_modules")...)
	}
	return files
}
