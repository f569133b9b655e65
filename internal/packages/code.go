package packages

import (
	"cmp"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// Code is the source that a server runs.
type Code struct {
	// Package and Version are empty for a script of the user's own.
	Package, Version string
	// Paths are absolute files and folders. A report names them from Dir.
	Dir   string
	Paths []string
	// Around is the folder of a script's project that holds the script, and whatever it loads by a computed name.
	Around string
}

// Code gives the source of the install's own package.
func (i *Install) Code() (Code, error) {
	if !exists(filepath.Join(i.Root, "pyvenv.cfg")) {
		return npmCode(realPath(i.packageDir())), nil
	}
	if found := findDistribution(i.Root, i.Name); found != nil && len(found.modules()) > 0 {
		return found.code(), nil
	}
	return Code{}, errors.New("its package holds no Python source")
}

func npmCode(dir string) Code {
	m := readManifest(dir)
	code := Code{Package: m.Name, Version: m.Version, Dir: dir, Paths: []string{dir}}
	if modules := strings.TrimSuffix(dir, string(filepath.Separator)+filepath.FromSlash(m.Name)); filepath.Base(modules) == "node_modules" {
		code.Dir = modules
	}
	return code
}

var (
	// A runner is a program whose code is not the server's: that is in its arguments.
	pythonRunner = regexp.MustCompile(`^(py|pythonw?[\d.]*t?|pypy[\d.]*)$`)
	scriptRunner = regexp.MustCompile(`^(node|nodejs|bun|deno|tsx|ts-node(-esm)?|vite-node|jiti)$`)
	sourceFile   = regexp.MustCompile(`^(.*\.(?:py|[cm]?[jt]sx?))(?::\w+)?$`)

	runnerOptionsWithValue = strings.Fields(`-r --require --import --loader --experimental-loader --env-file -C --conditions -W -X
		--tsconfig --project -P --config --with --transport -t`)
	runnerSubcommands = []string{"run", "watch"}
)

func isSDKCommand(name string, args []string) bool {
	return hasSubcommand(name, args, "mcp run", "fastmcp run")
}

// Code finds what the launch would run, and runs nothing to do so. install is nil where there is none; env is the
// entry's. Its errors quote no argument.
func (l Launch) Code(install *Install, env map[string]string) (Code, error) {
	name := l.Request.Name() // whole, since @scope/mcp is not the program mcp
	if l.Program != "" {
		name = BaseName(l.Program)
	}
	if project, isTask := l.taskProject(name); isTask && l.Kind == Plain {
		if project == "" {
			return Code{}, errors.New("its project was not found")
		}
		return Code{Dir: project, Paths: []string{project}}, nil
	}
	if pythonRunner.MatchString(name) || scriptRunner.MatchString(name) || isSDKCommand(name, l.Args) {
		return l.runnersCode(name, install, env)
	}
	switch {
	case l.Kind == Project:
		return l.projectCode(name)
	case l.Kind == Fetched && l.Request.sourceFolder() != "":
		return scriptCode(l.Request.sourceFolder())
	case l.Kind == Fetched && install == nil:
		return Code{}, cmp.Or(l.Request.Installable(), ErrNotInstalled)
	case l.Kind == Fetched && install.Name != "" && len(l.Request.Specs) == 1:
		return install.Code()
	}
	program, err := l.program(install)
	if err != nil {
		return Code{}, err
	}
	return programCode(l.lookPath(program, env), env)
}

// ErrNotInstalled means that only a download can show a server's code.
var ErrNotInstalled = errors.New("its package isn't on this machine")

// LookPath finds a program as a client would that starts it in dir with an entry's variables, or gives "".
func LookPath(program, dir string, env map[string]string) string {
	return Launch{Dir: dir}.lookPath(program, env)
}

func (l Launch) lookPath(program string, env map[string]string) string {
	if filepath.Base(program) != program {
		if path := l.absolute(program); isFile(path) {
			return path
		}
		return ""
	}
	for _, folder := range filepath.SplitList(cmp.Or(env["PATH"], os.Getenv("PATH"))) {
		if path, err := exec.LookPath(l.absolute(filepath.Join(folder, program))); err == nil {
			return path
		}
	}
	return ""
}

func (l Launch) runnersCode(runner string, install *Install, env map[string]string) (Code, error) {
	var preloaded []string
	for i := 0; i < len(l.Args); i++ {
		if option, file, joined := strings.Cut(l.Args[i], "="); slices.Contains([]string{"-r", "--require", "--import"}, option) {
			if !joined && i+1 < len(l.Args) {
				file = l.Args[i+1]
			}
			if isFile(l.absolute(file)) {
				preloaded = append(preloaded, realPath(l.absolute(file)))
			}
		}
		switch arg := l.Args[i]; {
		case arg == "-m" && i+1 < len(l.Args) && pythonRunner.MatchString(runner):
			return l.moduleCode(l.Args[i+1], install, env)
		case slices.Contains([]string{"-c", "-e", "--eval", "-p", "--print"}, arg):
			return Code{}, errors.New("its code is in its arguments, and not in a file")
		case slices.Contains(runnerOptionsWithValue, arg):
			i++
		case !strings.HasPrefix(arg, "-") && !slices.Contains(runnerSubcommands, arg):
			code, err := scriptCode(l.absolute(sourceFile.ReplaceAllString(arg, "$1")))
			code.Paths = append(code.Paths, preloaded...)
			return code, err
		}
	}
	return Code{}, errors.New("it names no script")
}

func (l Launch) moduleCode(module string, install *Install, env map[string]string) (Code, error) {
	folders := []string{l.Dir}
	if l.Kind == Project {
		folders = append(folders, filepath.Join(l.ProjectDir, "src"), l.ProjectDir)
	}
	if install != nil {
		folders = append(folders, importPath(pythonProgram(install.Root, "python"), env)...)
	} else if l.Kind == Plain {
		folders = append(folders, importPath(l.lookPath(l.Program, env), env)...)
	}
	for i, folder := range folders {
		folders[i] = l.absolute(folder)
	}
	if code, found := moduleCode(module, folders); found {
		return code, nil
	}
	if l.Kind == Fetched && install == nil {
		return Code{}, ErrNotInstalled
	}
	return Code{}, errors.New("its Python module was not found")
}

func (l Launch) projectCode(program string) (Code, error) {
	if installed := pythonProgram(filepath.Join(l.ProjectDir, ".venv"), program); isFile(installed) {
		if code, err := programCode(installed, nil); err == nil {
			return code, nil
		}
	}
	return Code{Dir: l.ProjectDir, Paths: []string{l.ProjectDir}}, nil
}

var (
	interpreterLine = regexp.MustCompile(`^#!\s*(?:\S*/env\s+(?:-\S+\s+)*)?(\S+)`)
	// pip and uv write a shell script where Python's path doesn't fit a #! line.
	relaunchedPython = regexp.MustCompile(`(?m)^'''exec' ["']?(.*?)["']? "\$0"`)
	entryPoint       = regexp.MustCompile(`(?m)^\s*from ([\w.]+) import \w+\s*\nif __name__ == ["']__main__["']:\s+(?:if )?sys\.argv\[0\]`)
	// npm on Windows, and pnpm, write a script in place of a link.
	shimTarget = regexp.MustCompile(`"(?:%dp0%|%~dp0|\$basedir)[\\/]([^"]+\.[cm]?js)"`)
)

func programCode(program string, env map[string]string) (Code, error) {
	if program == "" {
		return Code{}, errors.New("its program was not found")
	}
	resolved := realPath(program)
	head := readHead(resolved, 4096)
	if target := shimTarget.FindStringSubmatch(head); target != nil {
		return scriptCode(filepath.Join(filepath.Dir(resolved), strings.ReplaceAll(target[1], `\`, "/")))
	}
	interpreter := ""
	for _, line := range []*regexp.Regexp{interpreterLine, relaunchedPython} {
		if match := line.FindStringSubmatch(head); match != nil {
			interpreter = match[1]
		}
	}
	if module := entryPoint.FindStringSubmatch(head); module != nil {
		if code, found := moduleCode(module[1], importPath(LookPath(interpreter, filepath.Dir(resolved), env), env)); found {
			return code, nil
		}
		return Code{}, errors.New("its Python module was not found")
	}
	switch name := BaseName(interpreter); {
	case pythonRunner.MatchString(name) || scriptRunner.MatchString(name) || name == "uv" || sourceFile.MatchString(resolved):
		return scriptCode(resolved)
	case interpreter != "":
		return Code{}, errors.New("it is a script in a language that shellguard doesn't read")
	}
	return Code{}, errors.New("it is a compiled program, with no source to read")
}

func scriptCode(script string) (Code, error) {
	if !exists(script) && isFile(script+".js") {
		script += ".js"
	}
	if !exists(script) {
		return Code{}, errors.New("its script was not found")
	}
	script = realPath(script)
	if !isFile(script) {
		return Code{Dir: script, Paths: []string{script}}, nil
	}
	if dir := nearestPackage(script); dir != "" && npmCode(dir).Dir != dir {
		return npmCode(dir), nil
	}
	code := Code{Dir: filepath.Dir(script), Paths: []string{script}}
	if project := nearest(code.Dir, "package.json", "pyproject.toml", "requirements.txt"); project != "" {
		code.Dir, code.Around = project, code.Dir
	}
	return code, nil
}
