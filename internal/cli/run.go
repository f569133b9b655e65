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
	"syscall"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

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
	guardFlags
	policy, cwd, paramsJSON string
	env, params             []string
	timeout                 time.Duration
	json, dryRun            bool
}

// A runner is one use of run. Its writers give up on a stalled reader once the call's time is up, or at a signal.
type runner struct {
	*runFlags
	stdout, stderr io.Writer
	timeIsUp       context.CancelCauseFunc
}

func runCommand() *cobra.Command {
	var flags runFlags
	cmd := &cobra.Command{
		Use:   "run --policy FILE [flags] TOOL [--param NAME=VALUE... | -- ARGS...]",
		Short: "Run one of a policy's tools in the sandbox",
		Long: `Run one of a policy's tools in the sandbox, and stream its output. Where its entry
says stdin = true, it gets this program's standard input.

The exit code is the command's own, or 124 on a timeout, 126 on a denial and
125 on any other error of the guard.`,
		Example: `  shellguard run --policy builtin:git-read git_log --param ref=main --param count=5
  shellguard run --policy shellguard.toml list -- -l src`,
		RunE: func(cmd *cobra.Command, args []string) error {
			ctx, stop := runUntilSignal(cmd.Context())
			defer stop()
			patience, timeIsUp := context.WithCancelCause(ctx)
			defer timeIsUp(nil)
			r := runner{&flags, &impatientWriter{ctx: patience, to: cmd.OutOrStdout()}, &impatientWriter{ctx: patience, to: cmd.ErrOrStderr()}, timeIsUp}
			exit := r.report(ctx, r.run(ctx, cmd, args))
			if exit.err != nil {
				fmt.Fprintf(r.stderr, "%s: %v\n", cmd.Root().Name(), exit.err)
			}
			return &exitError{code: exit.code}
		},
	}
	cmd.SetFlagErrorFunc(guardUsageError)
	f := cmd.Flags()
	f.SortFlags = false
	f.StringVar(&flags.policy, "policy", "", "the policy `FILE`, or builtin:NAME (default $SHELLGUARD_POLICY)")
	f.StringArrayVar(&flags.params, "param", nil, "a template's parameter, as `NAME=VALUE`; repeat it for a list")
	f.StringVar(&flags.paramsJSON, "params", "", "all the parameters as a `JSON` object, or - to read that from standard input")
	f.StringVar(&flags.cwd, "cwd", "", "the command's working `DIR`")
	f.StringArrayVar(&flags.env, "env", nil, "set a variable that the entry allows, as `K=V` (repeatable)")
	f.DurationVar(&flags.timeout, "timeout", 0, "lower the profile's timeout, such as 2s")
	f.BoolVar(&flags.json, "json", false, "print the result or the error as JSON")
	f.BoolVar(&flags.dryRun, "dry-run", false, "print the decision and the grants, and run nothing")
	flags.register(cmd)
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
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT, syscall.SIGPIPE)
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

func (r *runner) run(ctx context.Context, cmd *cobra.Command, args []string) error {
	call, err := r.call(args, cmd.ArgsLenAtDash())
	if err != nil {
		return guardUsageError(cmd, err)
	}
	policy, err := guard.LoadPolicy(r.policy)
	if err != nil {
		return err
	}
	entry, _ := policy.Registry.Lookup(call.ToolName)
	options, err := r.options(policy.Roots)
	if err = cmp.Or(err, r.addInput(&call, entry, cmd.InOrStdin())); err != nil {
		return guardUsageError(cmd, err)
	}
	g, err := guard.New(policy.Registry, options)
	if err != nil {
		return err
	}
	plan, err := g.Check(call)
	if err != nil {
		return withToolNames(err, policy.Registry, call.ToolName)
	}
	if plan.TimeoutMs > 0 {
		time.AfterFunc(time.Duration(plan.TimeoutMs)*time.Millisecond, func() { r.timeIsUp(guard.CodeTimeout) })
	}
	switch {
	case r.dryRun && r.json:
		return printIndentedJSON(r.stdout, plan)
	case r.dryRun:
		return printPlan(r.stdout, plan)
	case entry.LongRunning && r.json:
		return errors.New("--json holds all of a command's output, and a long-running one's has no limit")
	case entry.LongRunning:
		return r.follow(ctx, g, call)
	case r.json:
		result, err := g.Exec(ctx, call)
		if err != nil {
			return err
		}
		return cmp.Or(printIndentedJSON(r.stdout, result), error(&exitError{code: result.ExitCode}))
	}
	result, err := g.Spawn(ctx, call, r.stdout, r.stderr)
	if err != nil {
		return err
	}
	return exitLike(result.Outcome)
}

// follow streams a long-running command until it ends.
func (r *runner) follow(ctx context.Context, g *guard.Guard, call guard.Call) error {
	copying, untilOutputFails := errgroup.WithContext(ctx)
	process, err := g.Start(untilOutputFails, call)
	if err != nil {
		return err
	}
	if process.Stdin != nil {
		process.Stdin.Close()
	}
	for from, to := range map[io.ReadCloser]io.Writer{process.Stdout: r.stdout, process.Stderr: r.stderr} {
		copying.Go(func() error {
			defer from.Close()
			_, err := io.Copy(to, from)
			return err
		})
	}
	outcome, err := process.Wait()
	if copyErr := copying.Wait(); err == nil || errors.Is(err, context.Canceled) {
		err = cmp.Or(copyErr, err)
	}
	if err != nil {
		return err
	}
	return exitLike(*outcome)
}

func exitLike(outcome guard.Outcome) error {
	if outcome.Hint != "" {
		return &exitError{outcome.ExitCode, errors.New(outcome.Hint)}
	}
	return &exitError{code: outcome.ExitCode}
}

// report turns run's error into output and an exit code.
func (r *runner) report(ctx context.Context, err error) *exitError {
	if _, decided := errors.AsType[*exitError](err); !decided && err != nil && ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	if decided, ok := errors.AsType[*exitError](err); ok || err == nil {
		return cmp.Or(decided, &exitError{})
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
	if r.json {
		typed := &guard.Error{Message: err.Error(), Code: guard.CodeStartFailed, Meta: guard.Meta{}}
		errors.As(err, &typed)
		exit.err = printIndentedJSON(r.stdout, typed)
	}
	return exit
}

func printIndentedJSON(to io.Writer, value any) error {
	encoder := json.NewEncoder(to)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return encoder.Encode(value)
}
