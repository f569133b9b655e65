package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/mcp-shellguard/shellguard/guard"
	"github.com/mcp-shellguard/shellguard/internal/sandbox"
)

// grantFlags are a wrapped server's grants, as they were typed.
type grantFlags struct {
	roots, read, write, exec, env, dropEnv []string
	hosts, sockets, denyRead, denyWrite    []string
	network, noRoot                        bool
}

func (g *grantFlags) register(cmd *cobra.Command) {
	f := cmd.Flags()
	f.StringArrayVar(&g.roots, "root", nil, "a `DIR` to read in place of the working directory (repeatable)")
	f.BoolVar(&g.noRoot, "no-root", false, "don't read the working directory")
	f.StringArrayVar(&g.read, "read", nil, "a further `PATH` that the server may read (repeatable)")
	f.StringArrayVar(&g.write, "write", nil, "a `PATH` that the server may read and write (repeatable)")
	f.StringArrayVar(&g.exec, "exec", nil, "a `PROGRAM`, or a folder of them, that the server may start (repeatable)")
	f.StringArrayVar(&g.env, "env", nil, "the `NAME` of a variable to pass on (repeatable)")
	f.StringArrayVar(&g.dropEnv, "drop-env", nil, "the `NAME` of a variable to withhold though the server reads it (repeatable)")
	f.StringArrayVar(&g.hosts, "host", nil, "a `NAME[:PORT]` to reach over TCP, on ports 80 and 443 by default (repeatable)")
	f.StringArrayVar(&g.sockets, "socket", nil, "the `PATH` of a unix socket to connect to (repeatable)")
	f.StringArrayVar(&g.denyRead, "deny-read", nil, "a `GLOB` that stays unreadable inside the grants (repeatable)")
	f.StringArrayVar(&g.denyWrite, "deny-write", nil, "a `GLOB` that stays unchangeable inside the grants (repeatable)")
	f.BoolVar(&g.network, "network", false, "allow TCP and UDP, to and from any address")
}

// addTo checks the grants and resolves their paths. An error names the flag.
func (g grantFlags) addTo(grants *sandbox.Grants) error {
	if len(g.roots) == 0 && !g.noRoot {
		g.roots = guard.DefaultRoots()
	}
	grants.Network = g.network
	return errors.Join(
		grantEach("--root", g.roots, grants.AllowRead),
		grantEach("--read", g.read, grants.AllowRead),
		grantEach("--write", g.write, grants.AllowWrite),
		grantEach("--exec", g.exec, grants.AllowExec),
		grantEach("--env", g.env, sandbox.CheckEnvNames),
		grantEach("--drop-env", g.dropEnv, sandbox.CheckEnvNames),
		grantEach("--host", g.hosts, grants.AllowHosts),
		grantEach("--socket", g.sockets, grants.AllowSockets),
		grantEach("--deny-read", g.denyRead, grants.DenyReading),
		grantEach("--deny-write", g.denyWrite, grants.DenyWriting),
	)
}

func grantEach(flag string, items []string, grant func(...string) error) error {
	for _, item := range items {
		// A client starts this program without a shell, so nothing else would expand "~".
		if err := grant(sandbox.ExpandHome(item)); err != nil {
			return fmt.Errorf("%s: %w", flag, err)
		}
	}
	return nil
}
