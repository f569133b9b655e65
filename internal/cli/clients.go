package cli

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/mcp-shellguard/shellguard/internal/clients"
	"github.com/mcp-shellguard/shellguard/internal/clients/survey"
	"github.com/mcp-shellguard/shellguard/internal/packages"
	"github.com/mcp-shellguard/shellguard/internal/report"
)

func clientsCommand() *cobra.Command {
	var opts survey.Options
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "clients [CONFIG...]",
		Short: "List and scan the servers in your MCP clients' configs",
		Long: `List every server of every MCP client, for this user and folder, and scan the
code that each would run.

It starts no server, prints no argument, header or variable's value, and uses the
network only with --fetch.

Exit codes:
  0  input reaches no call
  1  input reaches a call
  2  a config or a local server could not be read or decided`,
		Example: `  shellguard clients
  shellguard clients --fetch
  shellguard clients --json .mcp.json`,
		RunE: func(cmd *cobra.Command, configs []string) error {
			opts.Configs = configs
			result, err := surveyMachine(cmd.Context(), &opts)
			if err != nil {
				return err
			}
			text := renderServers(result, opts, displayOptions(os.Stdout))
			if asJSON {
				encoded, _ := json.MarshalIndent(result, "", "  ") // it holds only strings and numbers
				text = report.InertJSON(string(encoded)) + "\n"
			}
			if _, err := os.Stdout.WriteString(text); err != nil {
				return err
			}
			return &exitError{code: surveyExitCode(result)}
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON, with each server's findings")
	cmd.Flags().BoolVar(&opts.Fetch, "fetch", false, "download the packages that aren't on this machine, without running them")
	return cmd
}

func surveyMachine(ctx context.Context, opts *survey.Options) (result *survey.Report, err error) {
	if opts.Machine, err = clients.ThisMachine(); err != nil {
		return nil, err
	}
	if opts.Cache, err = packages.UserCache(); err != nil {
		return nil, err
	}
	ctx, stop := untilInterrupted(ctx)
	defer stop()
	status := showStatus("Reading configs")
	defer status.stop()
	opts.Progress = status.set
	tuneCollectorForScan()
	if result, err = survey.Run(ctx, *opts); ctx.Err() != nil {
		return nil, errInterrupted
	}
	return result, err
}

var errInterrupted = &exitError{exitInterrupted, errors.New("interrupted")}

// untilInterrupted lets the first signal end work tidily. A second one ends the program.
func untilInterrupted(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	context.AfterFunc(ctx, stop)
	return ctx, stop
}

func surveyExitCode(result *survey.Report) (code int) {
	if len(result.Errors) > 0 {
		code = exitIncomplete
	}
	for _, server := range result.Servers {
		switch {
		case server.Status == survey.Reached:
			return exitFindings
		case server.Status == survey.Undecided || server.Status == survey.NotAnalysed && !server.Disabled:
			code = exitIncomplete
		}
	}
	return code
}

// withInstallerOutput adds to a failed download what the installer said.
func withInstallerOutput(err error) error {
	message := report.Visible(err.Error())
	if failure, ok := errors.AsType[*packages.DownloadError](err); ok {
		for line := range strings.Lines(failure.Output) {
			message += "\n  " + report.Visible(strings.TrimRight(line, "\r\n"))
		}
	}
	return errors.New(message)
}
