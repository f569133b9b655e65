package packages

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
)

// IsTarget reports whether what a scan is given names a package: npm:NAME, pypi:NAME, or an archive.
func IsTarget(name string) bool {
	if strings.HasPrefix(name, "npm:") || strings.HasPrefix(name, "pypi:") {
		return !exists(name)
	}
	return isArchive(name) && isFile(name)
}

// Fetch puts a target's code into an empty folder, and runs none of it. An archive comes without its dependencies.
func Fetch(ctx context.Context, target, into string) (Code, error) {
	into = realPath(into)
	if isFile(target) {
		return fetchArchive(ctx, target, into)
	}
	registry, spec, _ := strings.Cut(target, ":")
	r := Request{Installer: UV, Specs: []string{(&Launch{}).anchorPython(spec)}}
	if dir, err := os.Getwd(); err == nil && registry == "npm" {
		r = Request{Installer: NPM, Specs: []string{spec}, ProjectOptions: projectRegistries(dir)}
	}
	if r.Name() == "" || isArchive(spec) {
		return Code{}, errors.New("name a package as npm:NAME, npm:NAME@VERSION, pypi:NAME or pypi:NAME==VERSION")
	}
	install, err := Cache(into).Download(ctx, r.Newest())
	if err != nil {
		return Code{}, err
	}
	return install.Code()
}

func fetchArchive(ctx context.Context, archive, into string) (Code, error) {
	if err := unpack(ctx, archive, into); err != nil {
		return Code{}, err
	}
	// A tarball has everything in one folder, which is no part of the files' names.
	if top := glob(into, "*"); len(top) == 1 && !isFile(top[0]) && !strings.HasSuffix(archive, ".whl") {
		into = top[0]
	}
	return Code{Dir: into, Paths: []string{filepath.Clean(into)}}, nil
}
