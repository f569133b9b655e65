package cli

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/mcp-shellguard/shellguard/guard"
	"github.com/mcp-shellguard/shellguard/internal/sandbox"
)

func printPlan(to io.Writer, plan *guard.Plan) error {
	grants := sandbox.Grants{
		Read: plan.Read, Write: plan.Write, Exec: plan.Exec, Network: plan.Network,
		Hosts: plan.Hosts, Sockets: plan.Sockets, DenyRead: plan.DenyRead, DenyWrite: plan.DenyWrite,
	}.Explain()
	limits := fmt.Sprintf("%s: %v, %d KB of stdout, %d KB of stderr", plan.Profile,
		time.Duration(plan.TimeoutMs)*time.Millisecond, plan.MaxStdoutBytes>>10, plan.MaxStderrBytes>>10)
	if plan.MaxStdoutBytes == 0 {
		limits = fmt.Sprintf("%s: long-running", plan.Profile)
	}
	if plan.Confined {
		limits += fmt.Sprintf(", %d open files", plan.FDBudget)
	} else {
		grants = "  grants:  everything: the command is not confined"
	}
	env := slices.Concat([]string{"HOME", "PATH", "TMPDIR"}, plan.Env)
	slices.Sort(env)
	_, err := fmt.Fprintf(to, "allowed: %s %q\n  cwd:     %s\n%s\n  env:     %s\n  limits:  %s\n  tier:    %s\n",
		sandbox.Printable(plan.Executable), plan.Args, sandbox.Printable(cmp.Or(plan.Cwd, "its private $HOME")), grants,
		sandbox.Printable(strings.Join(slices.Compact(env), ", ")), limits, plan.TrustTier)
	return err
}

// withToolNames adds what the policy offers to the error for a tool that it lacks.
func withToolNames(err error, registry *guard.Registry, toolName string) error {
	if _, found := registry.Lookup(toolName); found {
		return err
	}
	var names []string
	for _, entry := range registry.Entries() {
		names = append(names, entry.ToolName)
	}
	return fmt.Errorf("%w; the policy has %s", err, cmp.Or(strings.Join(names, ", "), "no tools"))
}

// absoluteAsTyped is filepath.Abs without the cleaning, which would misread "link/..".
func absoluteAsTyped(path string) (string, error) {
	if filepath.IsAbs(path) {
		return path, nil
	}
	cwd, err := os.Getwd()
	return cwd + string(filepath.Separator) + path, err
}
