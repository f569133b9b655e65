package cli

import (
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/mcp-shellguard/shellguard/internal/bridge"
)

// bridgeCommand holds what the npm package starts.
func bridgeCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:    "bridge",
		Short:  "Run the npm package's calls",
		Hidden: true,
		Args:   cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			// Dying of a signal, as of SIGPIPE when Node goes, would leave the commands' private folders behind.
			ctx, stop := signal.NotifyContext(cmd.Context(), syscall.SIGHUP, syscall.SIGINT, syscall.SIGTERM, syscall.SIGPIPE)
			defer stop()
			return bridge.Serve(ctx, os.Stdin, os.Stdout)
		},
	}
	cmd.AddCommand(&cobra.Command{
		Use:   "pin",
		Short: "Check and resolve one entry",
		Args:  cobra.NoArgs,
		RunE:  func(*cobra.Command, []string) error { return bridge.Pin(os.Stdin, os.Stdout) },
	}, programCommand("audit", Audit), programCommand("demo", Demo))
	return cmd
}

// programCommand stands in for another program, so that the package needs only one binary.
func programCommand(name string, program func(args []string) int) *cobra.Command {
	return &cobra.Command{
		Use:                name,
		DisableFlagParsing: true,
		RunE:               func(_ *cobra.Command, args []string) error { return &exitError{code: program(args)} },
	}
}
