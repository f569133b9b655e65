package protect

import (
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mcp-shellguard/shellguard/internal/clients"
	"github.com/mcp-shellguard/shellguard/internal/packages"
	"github.com/mcp-shellguard/shellguard/internal/sandbox"
)

// A Start is a server's command with its launcher's work done.
type Start struct {
	Argv []string
	Dir  string
	// Env is what the line itself sets.
	Env map[string]string
	// Code is what it must read of its own, beyond what its program brings.
	Code    []string
	Install *packages.Install
}

// An Installer gets servers ready to start.
type Installer struct {
	Cache packages.Cache
	// Note is told what is being done.
	Note func(string)
	// SkipScripts leaves a package's install scripts for its first real start.
	SkipScripts bool
}

// Resolve installs what a launch needs, unless that is done, and gives the command that starts it.
func (i Installer) Resolve(ctx context.Context, launch packages.Launch, profile clients.Profile) (Start, error) {
	start := Start{Dir: launch.Dir, Env: launch.Env}
	err := launch.Startable()
	if err != nil {
		return start, err
	}
	install, request := profile.Kept(launch, i.Cache)
	if install == nil && launch.Kind == packages.Fetched {
		i.Note(strings.Join(strings.Fields("installing "+request.Name()+" into the cache, once"), " "))
		if install, err = i.Cache.Ensure(ctx, request); err != nil {
			return start, err
		}
	}
	if install != nil && !i.SkipScripts {
		if err := install.Build(ctx, request, i.Note); err != nil {
			return start, err
		}
	}
	if install != nil {
		start.Install, start.Code = install, ownCode(launch, install)
	}
	start.Argv, err = launch.Command(install)
	return start, err
}

func ownCode(launch packages.Launch, install *packages.Install) []string {
	paths := []string{launch.ProjectDir}
	if !install.Local {
		paths = append(paths, install.Root)
	}
	// As with `npx tsx server.ts` and `uv run mcp run server.py`.
	if code, err := launch.Code(install, nil); err == nil && code.Package == "" {
		paths = slices.Concat(paths, code.Paths, []string{code.Around})
		for _, name := range []string{"package.json", "tsconfig.json", "node_modules"} {
			// A link that leads out would let a checkout choose the grant.
			if path := filepath.Join(code.Dir, name); clients.RealPath(path) == path && exists(path) {
				paths = append(paths, path)
			}
		}
	}
	return slices.DeleteFunc(paths, func(path string) bool { return path == "" || sandbox.HoldsHome(clients.RealPath(path)) })
}

// Grants gives what the start needs beyond its profile.
func (s Start) Grants() (grants []clients.Grant) {
	for _, path := range s.Code {
		grants = append(grants, clients.Grant{Flag: "read", Value: path})
	}
	for _, name := range slices.Sorted(maps.Keys(s.Env)) {
		grants = append(grants, clients.Grant{Flag: "env", Value: name})
	}
	return grants
}

// Anchor makes a grant's path absolute, from dir. A program's bare name and a glob for any depth are no paths.
func Anchor(grant clients.Grant, dir string) clients.Grant {
	path := sandbox.ExpandHome(grant.Value)
	isPath := slices.Contains([]string{"root", "read", "write", "socket"}, grant.Flag) ||
		grant.Flag == "exec" && filepath.Base(path) != path ||
		strings.HasPrefix(grant.Flag, "deny-") && (filepath.IsAbs(path) || strings.HasPrefix(path, "./"))
	if isPath && path != "" {
		if grant.Value = path; !filepath.IsAbs(path) {
			grant.Value = filepath.Join(dir, path)
		}
	}
	return grant
}

// InForce gives a profile's grants as wrap takes them. A path that has gone grants nothing, and is passed to note
// so that it doesn't keep the server from starting.
func InForce(policy clients.Policy, profile clients.Profile, note func(string)) (grants []clients.Grant) {
	for _, grant := range profile.Grants {
		grant = Anchor(grant, filepath.Dir(string(policy)))
		if slices.Contains([]string{"read", "write", "socket"}, grant.Flag) && !exists(grant.Value) {
			note("the policy grants " + grant.Value + ", which doesn't exist")
			continue
		}
		grants = append(grants, grant)
	}
	return grants
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
