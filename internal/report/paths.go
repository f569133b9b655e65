package report

import (
	"cmp"
	"path/filepath"
	"slices"

	"github.com/mcp-shellguard/shellguard/audit"
)

// repositoryPaths turns names that are relative to dir into names that are relative to root, as GitHub wants them.
type repositoryPaths struct{ dir, root string }

// newRepositoryPaths takes the working directory's repository as the root, unless the findings all lie in another.
func newRepositoryPaths(dir string, findings []audit.Finding) (repositoryPaths, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return repositoryPaths{}, err
	}
	if target, err := filepath.EvalSymlinks(dir); err == nil {
		dir = target
	}
	own := repositoryPaths{dir, audit.WorkTree(dir)}
	if len(findings) > 0 && !own.holds(findings) {
		if other := (repositoryPaths{dir, audit.WorkTree(filepath.Dir(own.absolute(findings[0].File)))}); other.holds(findings) {
			return other, nil
		}
	}
	return repositoryPaths{dir, cmp.Or(own.root, dir)}, nil
}

func (p repositoryPaths) holds(findings []audit.Finding) bool {
	return p.root != "" && !slices.ContainsFunc(findings, func(f audit.Finding) bool {
		name, relative := p.fromRoot(f.File)
		return !relative || !filepath.IsLocal(name)
	})
}

func (p repositoryPaths) absolute(file string) string {
	if filepath.IsAbs(file) {
		return file
	}
	return filepath.Join(p.dir, file)
}

// fromRoot gives a file on another volume as it is.
func (p repositoryPaths) fromRoot(file string) (name string, relative bool) {
	name, err := filepath.Rel(p.root, p.absolute(file))
	if err != nil {
		name = file
	}
	return filepath.ToSlash(name), err == nil
}
