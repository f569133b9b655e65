package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/mcp-shellguard/shellguard/guard"
)

// The codes of timeout(1) and env(1), which stay clear of those that commands use.
const (
	exitTimedOut   = 124
	exitGuardError = 125
	exitDenied     = 126
	exitSignalBase = 128
)

type runFlags struct {
	policy, cwd              string
	roots, env               []string
	timeout                  time.Duration
	json, dryRun, unconfined bool
}

func runCommand() *cobra.Command {
	var flags runFlags
	cmd := &cobra.Command{
		Use:   "run --policy FILE [flags] TOOL -- ARGS...",
		Short: "Run one of a policy's tools in the sandbox",
		Long: `Run one of a policy's tools in the sandbox, and stream its output.

The exit code is the command's own, or 124 on a timeout, 126 on a denial and
125 on any other error of the guard.`,
		Example: "  shellguard run --policy shellguard.toml git-log -- log --oneline -n 10",
		RunE: func(cmd *cobra.Command, args []string) error {
			ctx, stop := runUntilSignal(cmd.Context())
			defer stop()
			return flags.report(ctx, cmd.OutOrStdout(), flags.run(ctx, cmd, args))
		},
	}
	cmd.SetFlagErrorFunc(guardUsageError)
	f := cmd.Flags()
	f.StringVar(&flags.policy, "policy", "", "the policy `FILE` (default $SHELLGUARD_POLICY)")
	f.StringArrayVar(&flags.roots, "root", nil, "a `DIR` that the command may read, in place of the policy's roots (repeatable)")
	f.StringVar(&flags.cwd, "cwd", "", "the command's working `DIR`")
	f.StringArrayVar(&flags.env, "env", nil, "set a variable that the entry allows, as `K=V` (repeatable)")
	f.DurationVar(&flags.timeout, "timeout", 0, "lower the profile's timeout, such as 2s")
	f.BoolVar(&flags.json, "json", false, "print the result or the error as JSON")
	f.BoolVar(&flags.dryRun, "dry-run", false, "print the decision and the grants, and run nothing")
	f.BoolVar(&flags.unconfined, "unconfined", false, "run without the sandbox; the allowlist, timeout and output caps remain")
	return cmd
}

func guardUsageError(cmd *cobra.Command, err error) error {
	return &exitError{exitGuardError, fmt.Errorf("%w\nRun '%s --help' for usage", err, cmd.CommandPath())}
}

// runUntilSignal turns the signals that would end this process into a cancellation, whose cause is the exit to make, so
// that the private folder is still removed.
func runUntilSignal(parent context.Context) (context.Context, func()) {
	ctx, cancel := context.WithCancelCause(parent)
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGPIPE)
	go func() {
		select {
		case received := <-signals:
			cancel(&exitError{code: exitSignalBase + int(received.(syscall.Signal))})
			// A second one ends this process even if a write to stdout is stuck.
			signal.Reset(os.Interrupt, syscall.SIGTERM)
		case <-ctx.Done():
		}
	}()
	return ctx, func() { signal.Stop(signals); cancel(nil) }
}

func (f *runFlags) run(ctx context.Context, cmd *cobra.Command, args []string) error {
	call, err := f.call(args, cmd.ArgsLenAtDash())
	if err != nil {
		return guardUsageError(cmd, err)
	}
	policy, err := guard.LoadPolicy(f.policy)
	if err != nil {
		return err
	}
	if f.roots == nil {
		f.roots = policy.Roots
	}
	g, err := guard.New(policy.Registry, guard.Options{Roots: f.roots, Unconfined: f.unconfined})
	if err != nil {
		return err
	}
	switch stdout := cmd.OutOrStdout(); {
	case f.dryRun:
		plan, err := g.Check(call)
		if err != nil {
			return withToolNames(err, policy.Registry, call.ToolName)
		}
		if f.json {
			return printIndentedJSON(stdout, plan)
		}
		return printPlan(stdout, plan)
	case f.json:
		result, err := g.Exec(ctx, call)
		if err != nil {
			return err
		}
		return cmp.Or(printIndentedJSON(stdout, result), error(&exitError{code: result.ExitCode}))
	default:
		result, err := g.Spawn(ctx, call, stdout, cmd.ErrOrStderr())
		if err != nil {
			return withToolNames(err, policy.Registry, call.ToolName)
		}
		if result.Hint != "" {
			return &exitError{result.ExitCode, errors.New(result.Hint)}
		}
		return &exitError{code: result.ExitCode}
	}
}

func (f *runFlags) call(args []string, beforeDash int) (guard.Call, error) {
	if f.policy = cmp.Or(f.policy, os.Getenv("SHELLGUARD_POLICY")); f.policy == "" {
		return guard.Call{}, errors.New("name a policy with --policy or SHELLGUARD_POLICY")
	}
	if len(args) == 0 || beforeDash == 0 {
		return guard.Call{}, errors.New("name a tool of the policy, before any --")
	}
	if beforeDash > 1 || beforeDash < 0 && len(args) > 1 {
		return guard.Call{}, errors.New("put -- between the tool's name and its arguments")
	}
	call := guard.Call{ToolName: args[0], Args: args[1:], Timeout: f.timeout, Env: map[string]string{}}
	if f.cwd != "" {
		// As typed in a shell, it is relative to the working directory even where that is outside the roots.
		var err error
		if call.Cwd, err = absoluteAsTyped(f.cwd); err != nil {
			return guard.Call{}, err
		}
	}
	for _, pair := range f.env {
		name, value, ok := strings.Cut(pair, "=")
		if !ok {
			return guard.Call{}, fmt.Errorf("--env takes K=V, not %q", pair)
		}
		call.Env[name] = value
	}
	return call, nil
}

// report turns run's error into output and an exit code.
func (f *runFlags) report(ctx context.Context, stdout io.Writer, err error) error {
	if _, decided := errors.AsType[*exitError](err); decided || err == nil {
		return err
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	exit := &exitError{exitGuardError, err}
	switch {
	case errors.Is(err, syscall.EPIPE):
		return &exitError{code: exitSignalBase + int(syscall.SIGPIPE)}
	case errors.Is(err, guard.CodeDenied):
		exit = &exitError{exitDenied, fmt.Errorf("denied: %w", err)}
	case errors.Is(err, guard.CodeTimeout):
		exit.code = exitTimedOut
	}
	if f.json {
		typed := &guard.Error{Message: err.Error(), Code: guard.CodeStartFailed, Meta: guard.Meta{}}
		errors.As(err, &typed)
		exit.err = printIndentedJSON(stdout, typed)
	}
	return exit
}

func printIndentedJSON(to io.Writer, value any) error {
	encoder := json.NewEncoder(to)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return encoder.Encode(value)
}
