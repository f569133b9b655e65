package cli

import (
	"cmp"
	"fmt"
	"os"
	"runtime/debug"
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
	guardFlags
	policy, log, scanJob        string
	allowRegister, builtinTools bool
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
policy, it can run only the policy's entries, and each template is a tool of its own.

The shipped policies are builtin:git-read, builtin:git-commit, builtin:search and
builtin:jq.`,
		Args: cobra.NoArgs,
		RunE: flags.run,
	}
	f := cmd.Flags()
	f.SortFlags = false
	f.StringVar(&flags.policy, "policy", "", "offer the entries of the policy `FILE`, or of builtin:NAME (default $SHELLGUARD_POLICY)")
	flags.register(cmd)
	f.BoolVar(&flags.builtinTools, "builtin-tools", false, "offer guard_exec, audit_source and the rest beside a policy of templates alone")
	f.BoolVar(&flags.allowRegister, "allow-register", false, "let the client register entries even with --policy or --unconfined")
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
		// A command must no more rewrite its record than its policy.
		config.Log, config.Guard.Policies = file, []string{file.Name()}
	}
	for _, entry := range config.Registry.Entries() {
		if entry.LongRunning {
			fmt.Fprintf(os.Stderr, "%s: %q is not offered: it is long-running, and a tool's call waits for its end\n", cmd.Root().Name(), entry.ToolName)
		}
	}
	if os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(mcpserver.MemoryLimit)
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
		Registry: &guard.Registry{}, BuiltinTools: f.builtinTools, AllowRegister: f.allowRegister || policy == nil && !f.unconfined,
		ScanCommand: append(command, "--"+scanJobFlag), Version: programVersion(),
	}
	var policyRoots []string
	if policy != nil {
		config.Registry, policyRoots = policy.Registry, policy.Roots
	}
	config.Guard, err = f.options(policyRoots)
	return config, err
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
