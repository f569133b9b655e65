package packages

import (
	"path/filepath"
	"slices"
	"strings"
)

// taskRunners start a program of the project around them, which has this manifest. Their own code is not the server's.
var taskRunners = map[string]string{
	"npm": "package.json", "pnpm": "package.json", "yarn": "package.json", "go": "go.mod",
	"poetry": "pyproject.toml", "pdm": "pyproject.toml", "hatch": "pyproject.toml", "pipenv": "Pipfile",
}

var projectOptions = strings.Fields("--prefix --dir --cwd --directory --project -C -P")

// taskProject gives the project of a line such as `npm --prefix DIR start`, or "" where there is none. All of it is
// scanned, since a task may start any part.
func (l Launch) taskProject(runner string) (project string, isTask bool) {
	manifest, isTask := taskRunners[runner]
	if !isTask {
		return "", false
	}
	dir := l.Dir
	for i, arg := range l.Args {
		option, value, joined := strings.Cut(arg, "=")
		if !joined && i+1 < len(l.Args) {
			value = l.Args[i+1]
		}
		// What `go run` is given may be a module to download, which is no folder here.
		if slices.Contains(projectOptions, option) || runner == "go" && arg == "run" && !strings.HasPrefix(value, "-") {
			if !filepath.IsAbs(value) {
				value = filepath.Join(dir, value)
			}
			dir = value
		}
		if arg == "--" {
			break
		}
	}
	if !exists(dir) {
		return "", true
	}
	return nearest(realPath(dir), manifest), true
}
