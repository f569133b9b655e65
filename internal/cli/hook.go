package cli

import (
	"context"
	"fmt"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/mcp-shellguard/shellguard/guard"
	"github.com/mcp-shellguard/shellguard/internal/hook"
)

// hookDeadline comes before Claude Code's own timeout, after which the call would go ahead unchecked.
const hookDeadline = 30 * time.Second

func hookCommand() *cobra.Command {
	var policyFile string
	cmd := &cobra.Command{
		Use:   "hook",
		Short: "Check Claude Code's edits and commands, as a PreToolUse hook",
		Long: `Check Claude Code's edits and commands, as a PreToolUse hook.

It reads the event on stdin. It denies an edit that adds a finding which "shellguard
scan" would report, and a Bash or Monitor line that writes or runs such code. With a
policy, every command in the line must also match an entry.

A denial is JSON on stdout, and a pass prints nothing; both exit 0. The hook's own
failure exits 2, which blocks the call.`,
		Example: `  echo '{"tool_name":"Write","tool_input":{"file_path":"a.js","content":"export const run = (code) => eval(code)"}}' | shellguard hook`,
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			policy, err := namedPolicy(cmd, policyFile)
			if err != nil {
				return err
			}
			var registry *guard.Registry
			if policy != nil {
				registry = policy.Registry
			}
			return runHook(cmd.Context(), registry)
		},
	}
	cmd.Flags().StringVar(&policyFile, "policy", "", "hold shell commands to the policy `FILE` (default $SHELLGUARD_POLICY)")
	return cmd
}

func runHook(ctx context.Context, policy *guard.Registry) error {
	done := make(chan error, 1)
	go func() { done <- hook.Run(ctx, policy, os.Stdin, os.Stdout) }()
	select {
	case err := <-done:
		return err
	case <-time.After(hookDeadline):
		return fmt.Errorf("the hook reached no decision within its limit of %v", hookDeadline)
	}
}
