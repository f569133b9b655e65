package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/mcp-shellguard/shellguard/audit"
	"github.com/mcp-shellguard/shellguard/internal/clients"
	"github.com/mcp-shellguard/shellguard/internal/clients/survey"
	"github.com/mcp-shellguard/shellguard/internal/packages"
)

// openPackages gives the paths to scan. Where they name a package, it fetches that and sets the options for someone
// else's code.
func openPackages(ctx context.Context, paths []string, opts *audit.Options) (scanPaths []string, cleanup func(), err error) {
	if !slices.ContainsFunc(paths, packages.IsTarget) {
		return paths, func() {}, nil
	}
	if len(paths) > 1 {
		return nil, nil, errors.New("a package is scanned by itself: name nothing else")
	}
	scratch, err := os.MkdirTemp("", "shellguard-package-")
	if err != nil {
		return nil, nil, err
	}
	cleanup = func() { _ = os.RemoveAll(scratch) }
	status := showStatus("Fetching " + paths[0])
	defer status.stop()
	code, err := packages.Fetch(ctx, paths[0], scratch)
	if err != nil {
		cleanup()
		if ctx.Err() != nil {
			return nil, nil, errInterrupted
		}
		return nil, nil, withInstallerOutput(fmt.Errorf("%s: %w", paths[0], err))
	}
	survey.AsForeign(opts, code)
	opts.Roots = []string{clients.RealPath(scratch)}
	return code.Paths, cleanup, nil
}
