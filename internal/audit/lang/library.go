package lang

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mcp-shellguard/shellguard/internal/audit/ir"
	"github.com/mcp-shellguard/shellguard/internal/audit/model"
)

// Versioner is a front end that reads which releases of a package a project takes.
type Versioner interface {
	// Requirements gives what the manifest in dir asks of each package, or nil where dir has none.
	Requirements(dir string) map[string]string
}

// LibraryFor gives the library as it holds for some modules: with the rows of the releases that their
// manifests ask for, and with a project's own.
func LibraryFor(front FrontEnd, modules []*ir.Module, project *model.Project) *model.Library {
	library := front.Library()
	if versioner, ok := front.(Versioner); ok {
		manifests := manifestsOf(versioner, modules)
		for _, release := range library.Releases {
			if !slices.ContainsFunc(manifests, func(asked map[string]string) bool { return !release.Covers(asked[release.Package]) }) {
				library = library.With(release.Rows)
			}
		}
	}
	if project == nil || len(project.Rows) == 0 || len(modules) == 0 {
		return library
	}
	rows, declared := map[string]model.Model{}, map[string]map[string]string{}
	for call, row := range project.Rows {
		// An import of a subpath, or of a major version, gives the package itself.
		name := PackageOf(call)
		_, external := front.Resolve(modules[0].Path, name)
		path := cmp.Or(external, name) + call[len(name):]
		rows[path] = row
		if dot := strings.LastIndexByte(call, '.'); dot >= len(name) && !strings.Contains(call, "()") {
			if declared[call[:dot]] == nil {
				declared[call[:dot]] = map[string]string{}
			}
			declared[call[:dot]][call[dot+1:]] = path
		}
	}
	library = library.With(model.Rows{Functions: rows})
	library.Declared = declared
	return library
}

// manifestsOf gives the nearest manifest of each folder that has modules. That is nil where there is none.
func manifestsOf(front Versioner, modules []*ir.Module) (manifests []map[string]string) {
	seen := map[string]bool{}
	for _, module := range modules {
		var found map[string]string
		known := false
		for dir := range Upward(filepath.Dir(module.Path)) {
			if known = seen[dir]; known {
				break
			}
			if seen[dir], found = true, front.Requirements(dir); found != nil {
				break
			}
		}
		if !known {
			manifests = append(manifests, found)
		}
	}
	return manifests
}
