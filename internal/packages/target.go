package packages

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// IsTarget reports whether what a scan is given names a package: npm:NAME, pypi:NAME, or an archive.
func IsTarget(name string) bool {
	if strings.HasPrefix(name, "npm:") || strings.HasPrefix(name, "pypi:") {
		return !exists(name)
	}
	return isArchive(name) && isFile(name)
}

// A Target is a package that has been fetched to be scanned.
type Target struct {
	Code
	// Alone says why it came without its dependencies, and is empty where it has them all.
	Alone string
}

// Fetch puts a target's code into an empty folder, and runs none of it.
func Fetch(ctx context.Context, target, into string) (Target, error) {
	into = realPath(into)
	if isFile(target) {
		code, err := fetchArchive(ctx, target, into)
		if err != nil || !declaresDependencies(code.Dir) {
			return Target{Code: code}, err
		}
		return Target{code, "an archive holds no dependencies, which come with npm:NAME or pypi:NAME"}, nil
	}
	registry, spec, _ := strings.Cut(target, ":")
	r := Request{Installer: UV, Specs: []string{(&Launch{}).anchorPython(spec)}}
	if dir, err := os.Getwd(); err == nil && registry == "npm" {
		r = Request{Installer: NPM, Specs: []string{spec}, ProjectOptions: projectRegistries(dir)}
	}
	if r.Name() == "" || isArchive(spec) {
		return Target{}, errors.New("name a package as npm:NAME, npm:NAME@VERSION, pypi:NAME or pypi:NAME==VERSION")
	}
	code, err := r.Newest().fetchWhole(ctx, into)
	if failure, ok := errors.AsType[*DownloadError](err); ok && !strings.HasSuffix(failure.Reason, unreachable) {
		// The fault may be one dependency's.
		if code, aloneErr := r.fetchAlone(ctx, into); aloneErr == nil {
			return Target{code, "its dependencies are missing, since " + failure.Reason}, nil
		}
	}
	return Target{Code: code}, err
}

func (r Request) fetchWhole(ctx context.Context, into string) (Code, error) {
	install, err := Cache(into).Download(ctx, r)
	if err != nil {
		return Code{}, err
	}
	return install.Code()
}

func (r Request) fetchAlone(ctx context.Context, into string) (Code, error) {
	if r.Installer != NPM {
		r.Options = []string{"--no-deps"}
		return r.fetchWhole(ctx, into)
	}
	args := slices.Concat([]string{"pack", "--ignore-scripts", "--pack-destination=" + into}, r.ProjectOptions, []string{"--"}, r.Specs)
	if err := r.run(ctx, into, "npm", args...); err != nil {
		return Code{}, err
	}
	packed, unpacked := glob(into, "*.tgz"), filepath.Join(into, "unpacked")
	if err := os.Mkdir(unpacked, 0o700); err != nil || len(packed) != 1 {
		return Code{}, cmp.Or(err, errors.New("npm ended well, but the package isn't there"))
	}
	return fetchArchive(ctx, packed[0], unpacked)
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

func declaresDependencies(dir string) bool {
	return len(readManifest(dir).Dependencies) > 0 || slices.ContainsFunc(glob(dir, "*.dist-info/METADATA", "PKG-INFO"), func(metadata string) bool {
		return strings.Contains(readText(metadata), "\nRequires-Dist:")
	})
}
