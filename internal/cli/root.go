// Package cli holds the commands of every program.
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
	root.AddCommand(withServers(wrapCommand()))
	root.AddCommand(clientsCommand(), protectCommand(), allowCommand())
	root.AddCommand(hookCommand())
	root.AddCommand(versionCommand())
	root.AddCommand(bridgeCommand())
	refuseUnknownShells(root)
	return execute(root, args)
}

// refuseUnknownShells keeps `completion SHELL > FILE` from saving the help text as a script.
func refuseUnknownShells(root *cobra.Command) {
	root.InitDefaultCompletionCmd()
	if completion, _, err := root.Find([]string{"completion"}); err == nil {
		completion.Args = cobra.ArbitraryArgs
		completion.RunE = func(*cobra.Command, []string) error {
			return errors.New("completion needs a shell: bash, zsh, fish or powershell")
		}
	}
}

// Audit runs the mcp-shellguard-audit program and returns its exit code.
func Audit(args []string) int {
	root := &cobra.Command{
		Use:               "mcp-shellguard-audit",
		Short:             "Find command injection in MCP servers",
		CompletionOptions: cobra.CompletionOptions{DisableDefaultCmd: true},
	}
	scan := scanCommand(root.Name(), report.Markdown)
	root.AddCommand(scan, versionCommand())
	return execute(root, spreadIgnore(scan, args))
}

func execute(root *cobra.Command, args []string) int {
	root.SilenceErrors, root.SilenceUsage = true, true
	root.Version = programVersion()
	addBareVersion(root)
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		// A file's name can pass for a flag, as in `scan *`.
		return fmt.Errorf("%s\nRun '%s --help' for usage", report.Visible(err.Error()), cmd.CommandPath())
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

// addBareVersion adds -V, which prints the version with no name before it.
func addBareVersion(root *cobra.Command) {
	root.InitDefaultVersionFlag()
	root.Flags().BoolFuncP("bare-version", "V", "print the version alone", func(string) error {
		root.SetVersionTemplate("{{.Version}}\n")
		return root.Flags().Set("version", "true")
	})
	root.Flags().Lookup("bare-version").Hidden = true
}
