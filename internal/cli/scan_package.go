package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/mcp-shellguard/shellguard/audit"
	"github.com/mcp-shellguard/shellguard/internal/clients"
	"github.com/mcp-shellguard/shellguard/internal/clients/survey"
	"github.com/mcp-shellguard/shellguard/internal/packages"
	"github.com/mcp-shellguard/shellguard/internal/report"
	"github.com/mcp-shellguard/shellguard/internal/sandbox"
)

// A scanTarget is what a scan reads: the paths that were named, or a package in a temporary folder.
type scanTarget struct {
	packages.Target
	name, scratch string
}

// openTarget fetches the package that the paths name, if they do, and sets the options for someone else's code.
func openTarget(ctx context.Context, paths []string, opts *audit.Options) (t scanTarget, err error) {
	if t.Paths = paths; !slices.ContainsFunc(paths, packages.IsTarget) {
		return t, refuseConfig(paths)
	}
	if len(paths) > 1 {
		return t, errors.New("a package is scanned by itself: name nothing else")
	}
	if t.scratch, err = os.MkdirTemp("", "shellguard-package-"); err != nil {
		return t, err
	}
	t.name = paths[0]
	status := showStatus("Fetching " + t.name)
	defer status.stop()
	if t.Target, err = packages.Fetch(ctx, t.name, t.scratch); err != nil {
		t.remove()
		if ctx.Err() != nil {
			return t, errInterrupted
		}
		return t, withInstallerOutput(fmt.Errorf("%s: %w", t.name, err))
	}
	survey.AsForeign(opts, t.Code)
	opts.Roots = []string{clients.RealPath(t.scratch)}
	return t, nil
}

// refuseConfig sends whoever scans a client's config to the command that reads it.
func refuseConfig(paths []string) error {
	if len(paths) != 1 || !slices.Contains([]string{".json", ".toml"}, filepath.Ext(paths[0])) {
		return nil
	}
	machine, _ := clients.ThisMachine() // a named config is read without a home folder too
	if servers, _ := machine.Servers(paths[0]); len(servers) == 0 {
		return nil
	}
	return fmt.Errorf("this is a client's config; to scan its servers, run: shellguard clients %s", report.Visible(sandbox.ShellWord(paths[0])))
}

func (t scanTarget) remove() { _ = os.RemoveAll(t.scratch) }

// qualify keeps a package from passing for clean where its tools may live in a dependency that is not there.
func (t scanTarget) qualify(result *audit.Report) {
	if t.Alone != "" && result.Summary.Handlers == 0 {
		result.Errors = append(result.Errors, audit.Error{File: t.name, Message: "no tool was found in its own code, and " + t.Alone})
	}
}
