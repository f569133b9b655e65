// Package cli holds the commands of the three programs.
package cli

import (
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/mcp-shellguard/shellguard/internal/report"
)

const exitUsage = 2

// exitError ends the program with a code of the command's choosing. A nil err prints nothing.
type exitError struct {
	code int
	err  error
}

func (e *exitError) Error() string { return fmt.Sprintf("exit %d: %v", e.code, e.err) }

// Shellguard runs the shellguard program and returns its exit code.
func Shellguard(args []string) int {
	root := &cobra.Command{
		Use:   "shellguard",
		Short: "Find and stop command injection in MCP servers",
	}
	root.AddCommand(scanCommand(root.Name(), report.Text))
	root.AddCommand(rulesCommand())
	root.AddCommand(runCommand())
	root.AddCommand(doctorCommand())
	root.AddCommand(serveCommand("serve"))
	root.AddCommand(wrapCommand())
	root.AddCommand(hookCommand())
	root.AddCommand(versionCommand())
	root.AddCommand(bridgeCommand())
	return execute(root, args)
}

// Audit runs the mcp-shellguard-audit program and returns its exit code.
func Audit(args []string) int {
	root := &cobra.Command{
		Use:               "mcp-shellguard-audit",
		Short:             "Find command injection in MCP servers",
		CompletionOptions: cobra.CompletionOptions{DisableDefaultCmd: true},
	}
	root.AddCommand(scanCommand(root.Name(), report.Markdown), versionCommand())
	return execute(root, args)
}

func execute(root *cobra.Command, args []string) int {
	root.SilenceErrors, root.SilenceUsage = true, true
	root.Version = programVersion()
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w\nRun '%s --help' for usage", err, cmd.CommandPath())
	})
	root.SetArgs(args)
	err := root.Execute()
	if err == nil {
		return 0
	}
	exit := &exitError{code: exitUsage, err: err}
	errors.As(err, &exit)
	if exit.err != nil {
		fmt.Fprintf(os.Stderr, "%s: %v\n", root.Name(), exit.err)
	}
	return exit.code
}
