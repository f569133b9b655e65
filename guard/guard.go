// Package guard runs commands on behalf of an untrusted caller, such as a model, inside a sandbox that the kernel
// enforces. To offer git log:
//
//	var registry guard.Registry
//	err := registry.Register(guard.Entry{
//		ToolName:   "git_log",
//		Executable: "git",
//		Argv:       []any{"log", "--oneline", "-n", "10", "--end-of-options", "{ref}"},
//		Params:     map[string]guard.Param{"ref": {Type: guard.Word, Default: "HEAD"}},
//	})
//	...
//	g, err := guard.New(&registry, guard.Options{})
//	...
//	result, err := g.Exec(ctx, guard.Call{ToolName: "git_log", Params: map[string]any{"ref": "main"}})
//
// A call is denied unless an [Entry] admits it, and no shell is involved. Unless its entry grants more, a command can
// read the roots and the system's libraries, write a private temporary folder, start no other program and open no
// socket. When it ends, so does every process that it started.
//
// Confinement needs Linux 5.19 or later with Landlock, on amd64 or arm64. It needs no root, no helper program and no
// hook in main. Elsewhere calls fail with [CodeSandboxUnavailable] unless [Options.Unconfined] is set.
//
// All types are safe for concurrent use.
package guard

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"

	"github.com/mcp-shellguard/shellguard/internal/sandbox"
)

// Options configure a [Guard]. The zero value is the safe default.
type Options struct {
	// Roots are the folders that every command may read. Nil means [DefaultRoots]; an empty slice means none.
	Roots []string
	// Replay is the window in which calls are recorded. Nil means a new one of the default size.
	Replay *ReplayWindow
	// NoReplay turns the replay window off.
	NoReplay bool
	// Unconfined runs commands without the sandbox, on any machine. The allowlist, the clean environment, the timeout
	// and the output caps remain.
	Unconfined bool
	// CgroupParent is a cgroup v2 folder below which each command gets its own. The default is $SHELLGUARD_CGROUP, or
	// else this process's cgroup if systemd delegated it; the process then moves into a child of that cgroup.
	CgroupParent string
	// DenyRead and DenyWrite hold for every entry, beside its own.
	DenyRead, DenyWrite []string
	// Policies are further files that no grant of a folder makes changeable. The one that the registry was loaded from
	// always is.
	Policies []string
}

// A Guard runs the calls that a [Registry] admits.
type Guard struct {
	registry   *Registry
	roots      []string
	replay     *ReplayWindow
	unconfined bool
	// shared holds what is denied to every command.
	shared sandbox.Grants
	cgroup func() (*sandbox.CgroupParent, error)
}

// New returns a guard that follows the registry, later changes included. It fails for a root that is no folder, or a bad glob.
func New(registry *Registry, options Options) (*Guard, error) {
	g := &Guard{registry: cmp.Or(registry, &Registry{}), roots: []string{}, unconfined: options.Unconfined}
	if options.Roots == nil {
		options.Roots = DefaultRoots()
	}
	for _, root := range options.Roots {
		resolved, err := realFolder(root)
		if err != nil {
			return nil, fmt.Errorf("root %w", err)
		}
		g.roots = append(g.roots, resolved)
	}
	if err := errors.Join(
		g.shared.DenyReading(anchorGlobs(options.DenyRead, ".")...),
		g.shared.DenyWriting(anchorGlobs(options.DenyWrite, ".")...),
		g.shared.ProtectPolicy(slices.Concat(g.registry.policyFiles, options.Policies)...),
	); err != nil {
		return nil, err
	}
	if !options.NoReplay {
		g.replay = cmp.Or(options.Replay, &ReplayWindow{})
	}
	g.cgroup = sync.OnceValues(func() (*sandbox.CgroupParent, error) {
		return sandbox.FindCgroupParent(cmp.Or(options.CgroupParent, os.Getenv("SHELLGUARD_CGROUP")))
	})
	return g, nil
}

// DefaultRoots gives the working directory, or nothing where that holds settings and credentials: the home folder or
// above, a hidden folder of it such as ~/.config, or one of the system's such as /etc.
func DefaultRoots() []string {
	cwd, ok := sandbox.DefaultRoot()
	if !ok {
		return []string{}
	}
	return []string{cwd}
}

// Roots gives the real paths of the roots.
func (g *Guard) Roots() []string { return slices.Clone(g.roots) }

// Resolve gives the real path of an existing file or folder, or a [CodeDenied] error if, with links and ".."
// followed, it lies outside the roots. A relative path starts at the working directory where that is inside a root,
// and else at the first root.
func (g *Guard) Resolve(path string) (string, error) {
	resolved, err := resolveAmong(g.roots, defaultCwd(g.roots, g.roots), path)
	if err != nil {
		return "", newError(CodeDenied, Meta{"path": path, "roots": g.Roots()}, "%v", err)
	}
	return resolved, nil
}
