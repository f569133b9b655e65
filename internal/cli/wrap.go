package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"

	"github.com/spf13/cobra"

	"github.com/mcp-shellguard/shellguard/guard"
	"github.com/mcp-shellguard/shellguard/internal/sandbox"
)

// A wrapping is what wrap was asked to run.
type wrapping struct {
	command []string
	grants  grantFlags
	// policies are the files that the grants came from, which the server must not change.
	policies []string
	// name is the server's in the log of denials.
	name, log string
	dryRun    bool
}

func wrapCommand() *cobra.Command {
	var w wrapping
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
			w.command = args
			spec, err := w.spec()
			if err != nil {
				return &exitError{exitGuardError, err}
			}
			return runWrapped(cmd.Context(), spec)
		},
	}
	cmd.SetFlagErrorFunc(guardUsageError)
	cmd.Flags().SetInterspersed(false)
	w.grants.register(cmd)
	cmd.Flags().StringVar(&w.log, "log", "", "append each denial to this `FILE`, as a line of JSON")
	return cmd
}

func (w *wrapping) spec() (spec sandbox.Spec, err error) {
	if _, err := sandbox.Probe(); err != nil {
		return spec, fmt.Errorf("%w: %w. wrap never runs unconfined; `shellguard doctor` says what is missing", guard.CodeSandboxUnavailable, err)
	}
	// Relative paths among the server's arguments keep their meaning, even where the folder is not readable.
	spec = sandbox.Spec{Args: w.command[1:], Env: sandbox.InheritedEnv(w.grants.env), Dir: ".", InheritStdio: true}
	if spec.Program, err = sandbox.FindProgram(sandbox.ExpandHome(w.command[0])); err != nil {
		return spec, err
	}
	spec.Grants.AllowProgram(spec.Program)
	spec.Grants.AllowScript(spec.Program, spec.Args)
	return spec, errors.Join(w.grants.addTo(&spec.Grants), spec.Grants.ProtectPolicy(w.policies...))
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
