package cli

import (
	"cmp"
	"fmt"
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"
)

// version is set by a release build, with -ldflags "-X github.com/mcp-shellguard/shellguard/internal/cli.version=1.2.3".
var version string

// programVersion falls back on what the go command recorded: the module's version, or one made from the commit.
func programVersion() string {
	recorded := ""
	if info, ok := debug.ReadBuildInfo(); ok {
		recorded = strings.Trim(info.Main.Version, "()")
	}
	return strings.TrimPrefix(cmp.Or(version, recorded, "devel"), "v")
}

func versionCommand() *cobra.Command {
	return &cobra.Command{
		Use:               "version",
		Short:             "Print the version",
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, _ []string) error {
			_, err := fmt.Fprintln(cmd.OutOrStdout(), cmd.Root().Name(), programVersion())
			return err
		},
	}
}
