package cli

import (
	"cmp"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/mcp-shellguard/shellguard/guard"
	"github.com/mcp-shellguard/shellguard/internal/mcpserver"
	"github.com/mcp-shellguard/shellguard/internal/sandbox"
)

// scanJobFlag makes the program the process in which a server scans.
const scanJobFlag = "scan-job"

type serveFlags struct {
	policy, log, scanJob      string
	roots                     []string
	allowRegister, unconfined bool
}

// Demo runs the mcp-stdio-shellguard-demo program and returns its exit code.
func Demo(args []string) int {
	root := serveCommand("mcp-stdio-shellguard-demo")
	root.CompletionOptions.DisableDefaultCmd = true
	return execute(root, args)
}

func serveCommand(name string) *cobra.Command {
	var flags serveFlags
	cmd := &cobra.Command{
		Use:   name,
		Short: "Offer the guard and the auditor as MCP tools, over stdio",
		Long: `Offer the guard and the auditor as MCP tools, over stdio. An MCP client starts this.

With no flags, the client can register programs and run them in the sandbox, where
they read the working directory, and write, start and connect to nothing. With a
policy, it can run only the policy's entries.`,
		Args: cobra.NoArgs,
		RunE: flags.run,
	}
	f := cmd.Flags()
	f.SortFlags = false
	f.StringVar(&flags.policy, "policy", "", "offer the entries of the policy `FILE` (default $SHELLGUARD_POLICY)")
	f.StringArrayVar(&flags.roots, "root", nil, "a `DIR` that commands and audits may read, in place of the policy's roots or the working directory (repeatable)")
	f.BoolVar(&flags.allowRegister, "allow-register", false, "let the client register entries even with --policy or --unconfined")
	f.BoolVar(&flags.unconfined, "unconfined", false, "run commands without the sandbox; the allowlist, timeout and output caps remain")
	f.StringVar(&flags.log, "log", "", "append one JSON line for each decision to `FILE`")
	f.StringVar(&flags.scanJob, scanJobFlag, "", "")
	f.Lookup(scanJobFlag).Hidden = true
	return cmd
}

func (f *serveFlags) run(cmd *cobra.Command, _ []string) error {
	if f.scanJob != "" {
		return mcpserver.RunScanJob(cmd.Context(), f.scanJob, os.Stdout, os.Stderr)
	}
	config, err := f.config(cmd)
	if err != nil {
		return err
	}
	if f.log != "" {
		file, err := os.OpenFile(sandbox.ExpandHome(f.log), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
		if err != nil {
			return fileFlagError("--log", f.log, err)
		}
		defer file.Close()
		config.Log = file
	}
	if term.IsTerminal(int(os.Stdin.Fd())) {
		fmt.Fprintf(os.Stderr, "%s: waiting for an MCP client on stdin; Ctrl-D ends it\n", cmd.Root().Name())
	}
	ctx, stop := runUntilSignal(cmd.Context())
	defer stop()
	return mcpserver.Serve(ctx, config, os.Stdin, os.Stdout)
}

func (f *serveFlags) config(cmd *cobra.Command) (mcpserver.Config, error) {
	self, err := os.Executable()
	if err != nil {
		return mcpserver.Config{}, err
	}
	policy, err := namedPolicy(cmd, f.policy)
	if err != nil {
		return mcpserver.Config{}, err
	}
	command := strings.Fields(cmd.CommandPath())
	command[0] = self
	config := mcpserver.Config{
		Registry: &guard.Registry{}, Guard: guard.Options{Unconfined: f.unconfined},
		AllowRegister: f.allowRegister || policy == nil && !f.unconfined,
		ScanCommand:   append(command, "--"+scanJobFlag), Version: programVersion(),
	}
	if policy != nil {
		config.Registry = policy.Registry
		if f.roots == nil {
			config.Guard.Roots = policy.Roots
		}
	}
	for _, root := range f.roots {
		config.Guard.Roots = append(config.Guard.Roots, sandbox.ExpandHome(root))
	}
	return config, nil
}

// namedPolicy loads the policy that --policy or the environment names, and gives nil if neither does.
func namedPolicy(cmd *cobra.Command, flag string) (*guard.Policy, error) {
	if flag == "" && cmd.Flags().Changed("policy") { // an unset variable, which must not turn the policy off
		return nil, fmt.Errorf("--policy is empty\nRun '%s --help' for usage", cmd.CommandPath())
	}
	path := cmp.Or(flag, os.Getenv("SHELLGUARD_POLICY"))
	if path == "" {
		return nil, nil
	}
	// A client starts this program without a shell, so nothing else would expand "~".
	return guard.LoadPolicy(sandbox.ExpandHome(path))
}
