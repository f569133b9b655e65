package cli

import (
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/mcp-shellguard/shellguard/audit"
	"github.com/mcp-shellguard/shellguard/internal/report"
)

// proseWidth keeps a rule's explanation readable in a wide terminal.
const proseWidth = 100

func rulesCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "rules [ID]",
		Short:   "List the rules, or explain one with code before and after",
		Example: "  shellguard rules\n  shellguard rules option_injection",
		Args:    cobra.MaximumNArgs(1),
		ValidArgsFunction: func(_ *cobra.Command, args []string, _ string) ([]cobra.Completion, cobra.ShellCompDirective) {
			var ids []cobra.Completion
			if len(args) == 0 {
				for _, rule := range audit.Rules() {
					ids = append(ids, cobra.CompletionWithDesc(rule.ID, rule.Title))
				}
			}
			return ids, cobra.ShellCompDirectiveNoFileComp
		},
		RunE: func(_ *cobra.Command, args []string) error {
			opts := displayOptions(os.Stdout)
			if len(args) == 0 {
				_, err := os.Stdout.WriteString(report.RuleList(opts))
				return err
			}
			rule, ok := audit.RuleByID(strings.ReplaceAll(strings.ToLower(args[0]), "-", "_"))
			if !ok {
				return fmt.Errorf("unknown rule %q: 'shellguard rules' lists them", args[0])
			}
			if opts.Width == 0 || opts.Width > proseWidth {
				opts.Width = proseWidth
			}
			_, err := os.Stdout.WriteString(report.RuleText(rule, opts))
			return err
		},
	}
}
