package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"os/signal"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/mcp-shellguard/shellguard/guard"
	"github.com/mcp-shellguard/shellguard/internal/sandbox"
	"github.com/mcp-shellguard/shellguard/internal/sandbox/settings"
)

// A wrapping is what wrap was asked to run.
type wrapping struct {
	command  []string
	grants   grantFlags
	dir, log string
	dryRun   bool
	// policy is the file that the grants came from, and allow the command that adds to it. Both may be empty.
	policy, allow string
}

func wrapCommand() *cobra.Command {
	var w wrapping
	cmd := &cobra.Command{
		Use:   "wrap [flags] -- COMMAND ARGS...",
		Short: "Run an unmodified stdio server in the sandbox",
		Long: `Run an unmodified stdio server in the sandbox, for as long as its client likes.

The server can read the roots and its own program, and write a private temporary
folder. It can start no other program, reach no host and see no variable but
LANG, LC_ALL and TZ, unless a flag grants that. Credentials such as .env stay
unreadable, and git's hooks and clients' configs unchangeable, unless a flag
names them. Each denial is written to stderr with the flag that would allow it.
It never runs unconfined.

The exit code is the server's own, or 125 if it could not be started.`,
		Example: "  shellguard wrap --root ~/project --exec git -- node ~/servers/git/dist/index.js\n" +
			"  shellguard wrap --no-root --host api.example.com --env API_KEY -- npx -y example-server",
		PreRunE: func(cmd *cobra.Command, _ []string) error {
			if w.grants.noRoot && w.grants.roots != nil {
				return guardUsageError(cmd, errors.New("give --root or --no-root, not both"))
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			if w.command = args; len(args) == 0 {
				return guardUsageError(cmd, errors.New("name the server's command after --"))
			}
			if policy := cmd.Flags().Lookup("policy"); policy != nil {
				w.policy = policy.Value.String()
			}
			if server := cmd.Flags().Lookup("server"); server != nil && server.Value.String() != "" {
				w.allow = "shellguard allow " + sandbox.ShellWord(server.Value.String())
			}
			spec, err := w.spec()
			if err != nil {
				return &exitError{exitGuardError, err}
			}
			if w.dryRun {
				printGrants(cmd.OutOrStdout(), spec)
			}
			if err := w.checkSettings(spec); err != nil {
				return &exitError{exitGuardError, err}
			}
			if w.dryRun {
				return nil
			}
			return w.run(cmd.Context(), spec)
		},
	}
	cmd.SetFlagErrorFunc(guardUsageError)
	w.grants.register(cmd)
	f := cmd.Flags()
	f.SetInterspersed(false)
	f.BoolVar(&w.dryRun, "dry-run", false, "print the grants and run nothing")
	f.StringVar(&w.log, "log", "", "append each denial to this `FILE`, as a line of JSON")
	// By default, relative paths among the server's arguments keep their meaning, even where the folder is not readable.
	f.StringVar(&w.dir, "dir", ".", "the server's working directory")
	_ = f.MarkHidden("dir")
	return cmd
}

func (w *wrapping) spec() (spec sandbox.Spec, err error) {
	if _, err := sandbox.Probe(); err != nil {
		return spec, fmt.Errorf("%w: %w. wrap never runs unconfined; `shellguard doctor` says what is missing", guard.CodeSandboxUnavailable, err)
	}
	spec = sandbox.Spec{
		Args: w.command[1:], Env: sandbox.InheritedEnv(w.grants.env), Dir: w.dir,
		InheritStdio: true, WatchFiles: true, ShowHome: true, AdoptOrphans: true,
	}
	for _, name := range w.grants.dropEnv {
		if slices.Contains(w.grants.env, name) {
			return spec, fmt.Errorf("%q is named by both --env and --drop-env", name)
		}
		delete(spec.Env, name)
	}
	if spec.Program, err = sandbox.FindProgram(sandbox.ExpandHome(w.command[0])); err != nil {
		return spec, err
	}
	spec.Grants.AllowProgram(spec.Program)
	spec.Grants.AllowScript(spec.Program, spec.Args)
	// The log is trusted as the policy is: allow offers what it holds.
	trusted := slices.DeleteFunc([]string{w.policy, w.log}, func(path string) bool { return path == "" })
	return spec, errors.Join(w.grants.addTo(&spec.Grants), grantEach("--policy", trusted, spec.Grants.ProtectPolicy))
}

func printGrants(to io.Writer, spec sandbox.Spec) {
	words := []string{sandbox.ShellWord(spec.Program.Path)}
	for _, arg := range spec.Args {
		words = append(words, sandbox.ShellWord(arg))
	}
	names := append([]string{"PATH", "HOME", "TMPDIR"}, slices.Sorted(maps.Keys(spec.Env))...)
	fmt.Fprintf(to, "would run %s\n%s\n  env:     %s\n", sandbox.Printable(strings.Join(words, " ")), spec.Grants.Explain(),
		sandbox.Printable(strings.Join(names, ", ")))
}

// checkSettings refuses to start a server without a variable that may be what makes it safe.
func (w *wrapping) checkSettings(spec sandbox.Spec) error {
	withheld := settings.Withheld(slices.Concat(w.grants.env, w.grants.dropEnv))
	if len(withheld) == 0 {
		return nil
	}
	reads := sandbox.ServerCode(spec.Program, spec.Args).Reads(withheld)
	if len(reads) == 0 {
		return nil
	}
	text := "the server reads variables that are set and would be withheld. Pass each on, or withhold it knowingly"
	if w.allow != "" {
		text += ", with `" + sandbox.Printable(w.allow) + "` and"
	}
	text += ":"
	for _, read := range reads {
		name := sandbox.ShellWord(read.Name)
		text += "\n" + sandbox.Printable(fmt.Sprintf("  --env %s or --drop-env %s (read in %s)", name, name, read.File))
	}
	return errors.New(text)
}

func (w *wrapping) run(ctx context.Context, spec sandbox.Spec) error {
	log, err := newDenialLog(os.Stderr, sandbox.ExpandHome(w.log), w.allow)
	if err != nil {
		return &exitError{exitGuardError, fmt.Errorf("--log: %w", err)}
	}
	if support, _ := sandbox.Probe(); support.Shortfall() != "" {
		fmt.Fprintf(os.Stderr, "shellguard: %s\n", support.Shortfall())
	}
	signals := make(chan os.Signal, len(sandbox.ForwardedSignals))
	signal.Notify(signals, sandbox.ForwardedSignals...)
	defer signal.Stop(signals)
	spec.Signals, spec.Denied = signals, log.add
	ctx, stop := untilClientIsGone(ctx, signals)
	defer stop()

	exit, err := sandbox.Run(ctx, spec)
	log.close()
	switch {
	case err != nil && !errors.Is(err, errClientGone):
		return &exitError{exitGuardError, err}
	case exit.Code == 0 || exit.Code > exitSignalBase:
		return &exitError{code: exit.Code}
	}
	// The server's stderr never passes through here, so any failure may be a refusal.
	return &exitError{exit.Code, fmt.Errorf("the server exited with code %d. In case it lacked a grant, it had:\n%s\n"+
		"Add more with %s--read, --write, --exec, --env, --host, --socket or --network",
		exit.Code, spec.Grants.Explain(), strings.TrimPrefix(sandbox.Printable(w.allow)+" ", " "))}
}
