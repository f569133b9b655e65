package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/mcp-shellguard/shellguard/guard"
	"github.com/mcp-shellguard/shellguard/internal/sandbox"
)

// guardFlags are what run and serve can decide for all entries. Whatever widens one is that entry's to say.
type guardFlags struct {
	roots, denyRead, denyWrite []string
	noRoot, unconfined         bool
}

func (g *guardFlags) register(cmd *cobra.Command) {
	f := cmd.Flags()
	f.StringArrayVar(&g.roots, "root", nil, "a `DIR` that commands may read, in place of the policy's roots or the working directory (repeatable)")
	f.BoolVar(&g.noRoot, "no-root", false, "have no root at all")
	f.StringArrayVar(&g.denyRead, "deny-read", nil, "a `GLOB` that stays unreadable inside the roots and grants (repeatable)")
	f.StringArrayVar(&g.denyWrite, "deny-write", nil, "a `GLOB` that stays unchangeable inside the write grants (repeatable)")
	f.BoolVar(&g.unconfined, "unconfined", false, "run commands without the sandbox; the allowlist, timeout and output caps remain")
}

func (g *guardFlags) options(policyRoots []string) (guard.Options, error) {
	options := guard.Options{Roots: policyRoots, DenyRead: g.denyRead, DenyWrite: g.denyWrite, Unconfined: g.unconfined}
	switch {
	case g.noRoot && g.roots != nil:
		return options, errors.New("give --root or --no-root, not both")
	case g.unconfined && len(g.denyRead)+len(g.denyWrite) > 0:
		return options, errors.New("only the sandbox can enforce --deny-read and --deny-write, so they can't go with --unconfined")
	case g.noRoot || g.roots != nil:
		options.Roots = []string{}
	}
	for _, root := range g.roots {
		// A client starts this program without a shell, so nothing else would expand "~".
		options.Roots = append(options.Roots, sandbox.ExpandHome(root))
	}
	return options, nil
}
