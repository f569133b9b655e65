package cli

import (
	"context"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/mcp-shellguard/shellguard/internal/doctor"
)

func doctorCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Try each layer of the sandbox and say which hold on this machine",
		Long: `Try each layer of the sandbox and say which hold on this machine.

Each check starts this program twice, to do something to a scratch file or socket.
It must succeed without the sandbox. Within it, what is forbidden must fail and
what is granted must work.

The exit code is 1 if a check fails, other than for want of a cgroup or of the
supervisor, without which the sandbox is stricter.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			ctx, stop := runUntilSignal(cmd.Context())
			defer stop()
			report, err := doctor.Examine(ctx)
			switch {
			case ctx.Err() != nil:
				return context.Cause(ctx)
			case err != nil:
				return err
			case asJSON:
				err = printIndentedJSON(cmd.OutOrStdout(), report)
			default:
				printDoctorReport(cmd.OutOrStdout(), report)
			}
			if err == nil && !report.OK {
				return &exitError{code: 1}
			}
			return err
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the findings as JSON")
	cmd.AddCommand(&cobra.Command{
		Use: "attempt NAME TARGET", Hidden: true, Args: cobra.ExactArgs(2),
		RunE: func(_ *cobra.Command, args []string) error { return doctor.Attempt(args[0], args[1]) },
	})
	return cmd
}

func printDoctorReport(to io.Writer, r *doctor.Report) {
	if r.Confined {
		fmt.Fprintf(to, "%s, Landlock ABI %d\n\n", r.Platform, r.LandlockABI)
	} else {
		fmt.Fprintf(to, "%s, no sandbox\n\n", r.Platform)
	}
	for _, check := range r.Checks {
		verdict, detail := "ok", ""
		if !check.Holds {
			verdict, detail = "NO", ": "+check.Detail
		}
		fmt.Fprintf(to, "  %s  %-17s  %s%s\n", verdict, check.Layer, check.Promise, detail)
	}
	for _, advice := range r.Advice {
		fmt.Fprintf(to, "\n%s\n", advice)
	}
}
