package cli

import (
	"encoding/json"
	"io"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/mcp-shellguard/shellguard/audit"
	"github.com/mcp-shellguard/shellguard/guard"
	"github.com/mcp-shellguard/shellguard/internal/bridge"
	"github.com/mcp-shellguard/shellguard/internal/report"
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
		Use:   "ask",
		Short: "Answer one question about an entry",
		Args:  cobra.NoArgs,
		RunE:  func(*cobra.Command, []string) error { return bridge.Answer(os.Stdin, os.Stdout) },
	}, &cobra.Command{
		Use:   "render FORMAT",
		Short: "Turn the JSON report on stdin into another format",
		Args:  cobra.ExactArgs(1),
		RunE:  func(_ *cobra.Command, args []string) error { return renderForNode(args[0]) },
	}, &cobra.Command{
		Use:   "catalog",
		Short: "Print the profiles and the rules, which are constants of the npm package",
		Args:  cobra.NoArgs,
		RunE:  func(*cobra.Command, []string) error { return printCatalog() },
	}, programCommand("audit", Audit), programCommand("demo", Demo), programCommand("server", Server))
	return cmd
}

func renderForNode(format string) error {
	data, err := io.ReadAll(os.Stdin)
	if err != nil {
		return err
	}
	parsed, err := audit.ParseReport(data)
	if err != nil {
		return err
	}
	text, mimeType, err := report.Render(parsed, format, report.Options{Version: programVersion()})
	if err != nil {
		return err
	}
	return json.NewEncoder(os.Stdout).Encode(map[string]string{"report": text, "mimeType": mimeType})
}

func printCatalog() error {
	type profile struct {
		guard.Limits
		Cgroup *guard.CgroupLimits `json:"cgroup,omitempty"`
	}
	var profiles []profile
	for _, name := range []guard.Profile{guard.Strict, guard.Standard, guard.Permissive} {
		limits, cgroup := name.Limits()
		profiles = append(profiles, profile{limits, cgroup})
	}
	var rules []map[string]any
	for _, rule := range audit.Rules() {
		rules = append(rules, map[string]any{"id": rule.ID, "severity": rule.Severity, "label": rule.Title, "explanation": rule.Explanation})
	}
	return json.NewEncoder(os.Stdout).Encode(map[string]any{"profiles": profiles, "rules": rules})
}

// Server runs the mcp-stdio-shellguard program and returns its exit code.
func Server(args []string) int {
	root := serveCommand("mcp-stdio-shellguard")
	root.CompletionOptions.DisableDefaultCmd = true
	return execute(root, args)
}

// programCommand stands in for another program, so that the package needs only one binary.
func programCommand(name string, program func(args []string) int) *cobra.Command {
	return &cobra.Command{
		Use:                name,
		DisableFlagParsing: true,
		RunE:               func(_ *cobra.Command, args []string) error { return &exitError{code: program(args)} },
	}
}
