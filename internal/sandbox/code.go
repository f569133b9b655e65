package sandbox

import (
	"cmp"
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/mcp-shellguard/shellguard/internal/sandbox/settings"
)

// ServerCode finds the code that a command line starts. Inline code and the system's own programs have none.
func ServerCode(p Program, args []string) (code settings.Code) {
	script, module := p.Path, ""
	if interpreterName.MatchString(filepath.Base(p.Path)) {
		script = scriptArgument(args)
		if i := slices.Index(args, "-m"); script == "" && i >= 0 && i+1 < len(args) {
			module = args[i+1]
		}
	} else if scriptRunner.MatchString(filepath.Base(p.Path)) {
		script = cmp.Or(namedScript(args), script)
	}
	resolved, err := RealPath(script)
	if err == nil && !HoldsHome(resolved) && !InsideAny(systemProgramFolders, resolved) {
		code.Own = []string{resolved}
		if folder := nodePackageOf(resolved); folder != "" {
			code.Own, code.Dependencies = append(code.Own, folder), nodeDependencies(folder)
		} else if script != p.Path || len(shebang(resolved)) > 0 {
			code.Own = append(code.Own, projectCode(resolved)...)
			code.Dependencies = nodeDependencies(nearestManifest(resolved))
			if match := launcherImport.FindStringSubmatch(strings.Join(firstLines(resolved), "\n")); match != nil && prefixOf(resolved) != "" {
				module = match[1]
			}
		}
	}
	if module, _, _ = strings.Cut(module, "."); module != "" {
		code.Own = append(code.Own, p.pythonModule(module)...)
	}
	return code
}

// scriptRunner matches further programs that start a script which their arguments name.
var scriptRunner = regexp.MustCompile(`^(tsx|ts-node|bun|deno|ruby|fastmcp|mcp|env|(ba|da|z)?sh)$`)

// namedScript also looks inside a shell's line.
func namedScript(args []string) string {
	for _, word := range slices.Concat(args, strings.Fields(strings.Join(args, " "))) {
		if word = strings.Trim(word, `"';`); settings.IsCode(word) && exists(word) {
			return word
		}
	}
	return ""
}

// launcherImport is the line by which an installer's launcher starts a Python program.
var launcherImport = regexp.MustCompile(`(?m)^from ([\w.]+) import \w+`)

func (p Program) pythonModule(name string) (paths []string) {
	if cwd, err := WorkingDirectory(); err == nil {
		paths = within(cwd, name, name+".py", "src/"+name)
	}
	for _, lib := range slices.Concat(p.read, []string{"/usr/lib", "/usr/local/lib"}) {
		paths = append(paths, within(lib, "python3*/*-packages/"+name, "python3*/*-packages/"+name+".py")...)
		// An editable install lists its project's folder.
		for _, list := range within(lib, "python3*/*-packages/*.pth") {
			for _, line := range firstLines(list) {
				if folder, err := RealPath(line); filepath.IsAbs(line) && err == nil {
					paths = append(paths, within(folder, name, name+".py")...)
				}
			}
		}
	}
	return paths
}

func projectCode(script string) []string {
	return slices.DeleteFunc(packageFiles(script), func(path string) bool {
		return path == script || slices.Contains([]string{"node_modules", "package.json", "pyproject.toml", "requirements.txt"}, filepath.Base(path))
	})
}

// nodePackageOf gives the installed package that holds a file, or "".
func nodePackageOf(file string) string {
	for folder := filepath.Dir(file); folder != filepath.Dir(folder); folder = filepath.Dir(folder) {
		above := filepath.Dir(folder)
		if strings.HasPrefix(filepath.Base(above), "@") {
			above = filepath.Dir(above)
		}
		if filepath.Base(above) == "node_modules" {
			return folder
		}
	}
	return ""
}

func nearestManifest(file string) string {
	for folder := filepath.Dir(file); !HoldsHome(folder); folder = filepath.Dir(folder) {
		if exists(filepath.Join(folder, "package.json")) {
			return folder
		}
	}
	return ""
}

// nodeDependencies gives those that a package names itself. Many a server is a few lines around one of them.
func nodeDependencies(folder string) (found []string) {
	var manifest struct{ Dependencies map[string]string }
	text, err := os.ReadFile(filepath.Join(folder, "package.json"))
	if folder == "" || err != nil || json.Unmarshal(text, &manifest) != nil {
		return nil
	}
	for name := range manifest.Dependencies {
		for above := folder; filepath.IsLocal(name) && above != filepath.Dir(above); above = filepath.Dir(above) {
			if installed, err := RealPath(filepath.Join(above, "node_modules", name)); err == nil {
				found = append(found, installed)
				break
			}
		}
	}
	slices.Sort(found)
	return found
}
