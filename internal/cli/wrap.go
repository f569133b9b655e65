package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/mcp-shellguard/shellguard/guard"
	"github.com/mcp-shellguard/shellguard/internal/sandbox"
)

type wrapFlags struct {
	roots, read, write, exec, env []string
	network                       bool
}

func wrapCommand() *cobra.Command {
	var flags wrapFlags
	cmd := &cobra.Command{
		Use:   "wrap [flags] -- COMMAND ARGS...",
		Short: "Run an unmodified stdio server in the sandbox",
		Long: `Run an unmodified stdio server in the sandbox, for as long as its client likes.

The server can read the roots and its own program, and write a private temporary
folder. It can start no other program, open no socket and see no variable but
LANG, LC_ALL and TZ, unless a flag grants that. It never runs unconfined.

The exit code is the server's own, or 125 if it could not be started.`,
		Example: "  shellguard wrap --root ~/project --exec git -- node ~/servers/git/dist/index.js",
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 {
				return guardUsageError(cmd, errors.New("name the server's command after --"))
			}
			spec, err := flags.spec(args)
			if err != nil {
				return &exitError{exitGuardError, err}
			}
			return runWrapped(cmd.Context(), spec)
		},
	}
	cmd.SetFlagErrorFunc(guardUsageError)
	f := cmd.Flags()
	f.SetInterspersed(false)
	f.StringArrayVar(&flags.roots, "root", nil, "a `DIR` to read in place of the working directory (repeatable)")
	f.StringArrayVar(&flags.read, "read", nil, "a further `PATH` that the server may read (repeatable)")
	f.StringArrayVar(&flags.write, "write", nil, "a `PATH` that the server may read and write (repeatable)")
	f.StringArrayVar(&flags.exec, "exec", nil, "a `PROGRAM`, or a folder of them, that the server may start (repeatable)")
	f.StringArrayVar(&flags.env, "env", nil, "the `NAME` of a variable to pass on (repeatable)")
	f.BoolVar(&flags.network, "network", false, "allow TCP and UDP")
	return cmd
}

// packageRunners download a server and start it through other programs, which the sandbox exists to stop.
var packageRunners = []string{"npx", "pnpx", "bunx", "uvx", "pipx"}

func (f *wrapFlags) spec(command []string) (sandbox.Spec, error) {
	spec := sandbox.Spec{Args: command[1:], Env: sandbox.InheritedEnv(f.env), InheritStdio: true}
	if _, err := sandbox.Probe(); err != nil {
		return spec, fmt.Errorf("%w: %w. wrap never runs unconfined; `shellguard doctor` says what is missing", guard.CodeSandboxUnavailable, err)
	}
	if name := filepath.Base(command[0]); slices.Contains(packageRunners, name) && !f.network {
		return spec, fmt.Errorf("%s would have to download the server. Install it once, with `npm install --prefix DIR PACKAGE` "+
			"or `uv tool install PACKAGE`, and wrap the installed program", name)
	}
	var err error
	if spec.Program, err = sandbox.FindProgram(sandbox.ExpandHome(command[0])); err != nil {
		return spec, err
	}
	// Relative paths among the server's arguments keep their meaning, even where the folder is not readable.
	spec.Dir = "."
	if f.roots == nil {
		f.roots = guard.DefaultRoots()
	}
	grants := &spec.Grants
	grants.Network = f.network
	grants.AllowProgram(spec.Program)
	grants.AllowScript(spec.Program, spec.Args)
	return spec, errors.Join(
		grantEach("--root", f.roots, grants.AllowRead),
		grantEach("--read", f.read, grants.AllowRead),
		grantEach("--write", f.write, grants.AllowWrite),
		grantEach("--exec", f.exec, grants.AllowExec),
		grantEach("--env", f.env, sandbox.CheckEnvNames),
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

func runWrapped(ctx context.Context, spec sandbox.Spec) error {
	signals := make(chan os.Signal, len(sandbox.ForwardedSignals))
	signal.Notify(signals, sandbox.ForwardedSignals...)
	defer signal.Stop(signals)
	spec.Signals = signals

	exit, err := sandbox.Run(ctx, spec)
	switch {
	case err != nil:
		return &exitError{exitGuardError, err}
	case exit.Code == 0 || exit.Code > exitSignalBase:
		return &exitError{code: exit.Code}
	}
	// The server's stderr never passes through here, so any failure may be a refusal.
	return &exitError{exit.Code, fmt.Errorf("the server exited with code %d. In case it lacked a grant, it had:\n%s\n"+
		"Add more with --read, --write, --exec, --env or --network", exit.Code, spec.Grants.Explain())}
}
