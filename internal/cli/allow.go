package cli

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/mcp-shellguard/shellguard/internal/clients"
	"github.com/mcp-shellguard/shellguard/internal/clients/protect"
	"github.com/mcp-shellguard/shellguard/internal/report"
	"github.com/mcp-shellguard/shellguard/internal/sandbox"
)

// An allowance is one run of allow.
type allowance struct {
	grants     grantFlags
	policyFlag string
	machine    clients.Machine
	policy     clients.Policy
	name       string
}

func allowCommand() *cobra.Command {
	var a allowance
	cmd := &cobra.Command{
		Use:   "allow NAME [flags]",
		Short: "Grant more to a protected server",
		Long: `Add grants to a server that "shellguard protect" has wrapped. With no flags,
offer what the server was denied, one by one.

The server gets them at its next start.`,
		Example: `  shellguard allow github
  shellguard allow github --host api.github.com
  shellguard allow notes --write ~/notes`,
		RunE: a.run,
	}
	a.grants.register(cmd)
	cmd.Flags().StringVar(&a.policyFlag, "policy", "", "the `FILE` that holds the server, by default the one that protect keeps")
	return cmd
}

func (a *allowance) run(cmd *cobra.Command, args []string) (err error) {
	if a.machine, err = clients.ThisMachine(); err != nil {
		return err
	}
	if a.policy, err = policyAt(a.policyFlag, a.machine.Dir); err != nil {
		return err
	}
	profiles, err := a.policy.Profiles()
	if err != nil {
		return err
	}
	if a.name, err = a.chooseProfile(profiles, args); err != nil {
		return err
	}
	grants, err := a.grants.list(a.machine.Dir)
	if err != nil {
		return err
	}
	if len(grants) == 0 {
		ctx, stop := untilInterrupted(cmd.Context())
		defer stop()
		if grants, err = a.offerDenials(ctx, protect.InForce(a.policy, profiles[a.name], noteOnStderr)); len(grants) == 0 {
			return err
		}
	}
	if err := a.policy.Add(a.name, clients.Profile{Grants: grants}); err != nil {
		return err
	}
	fmt.Println(report.Visible(fmt.Sprintf("%s now has %s. Restart it in its client.", a.name, spellGrants(a.machine, grants))))
	return nil
}

// chooseProfile takes a table's name, or the name in a config of the one server that uses it.
func (a *allowance) chooseProfile(profiles map[string]clients.Profile, args []string) (string, error) {
	known := "None is protected yet; run `shellguard protect`"
	if len(profiles) > 0 {
		known = "The protected ones are " + report.Visible(strings.Join(slices.Sorted(maps.Keys(profiles)), ", "))
	}
	if len(args) != 1 {
		return "", errors.New("name one server. " + known)
	}
	if _, found := profiles[args[0]]; found {
		return args[0], nil
	}
	servers, _ := a.machine.Servers()
	names := map[string]bool{}
	for _, s := range servers {
		if s.Name == args[0] && s.Wrapper != nil && len(profiles[s.Wrapper.Name].Configs) > 0 {
			names[s.Wrapper.Name] = true
		}
	}
	if len(names) != 1 {
		return "", fmt.Errorf("no protected server is named %q. %s", args[0], known)
	}
	return slices.Collect(maps.Keys(names))[0], nil
}

func (a *allowance) offerDenials(ctx context.Context, held []clients.Grant) (granted []clients.Grant, err error) {
	denials, err := protect.ReadDenials(a.policy.Log(a.name))
	if err != nil {
		return nil, err
	}
	offers := 0
	for _, denial := range denials {
		grants := protect.Lacking(denial, held)
		// A server that could write its own grants would have them all.
		if len(grants) == 0 || slices.ContainsFunc(grants, a.writesPolicy) {
			continue
		}
		if offers++; offers == 1 {
			fmt.Println("A denial may be an attack that was stopped. Allow only what the server needs for its work.")
		}
		denial.Grants = nil
		fmt.Println(denial)
		if !canAsk() {
			fmt.Println(report.Visible("  shellguard allow " + sandbox.ShellWord(a.name) + " " + spellGrants(a.machine, grants)))
			continue
		}
		if ask(ctx, "  Allow "+spellGrants(a.machine, grants)+"?") {
			held, granted = append(held, grants...), append(granted, grants...)
		}
		if ctx.Err() != nil {
			return nil, errInterrupted
		}
	}
	if offers == 0 {
		fmt.Println(report.Visible(a.name + " has been denied nothing that a grant would allow."))
	} else if !canAsk() {
		return nil, errors.New("nothing was changed, since there is no terminal to ask on; run one of those commands")
	}
	return granted, nil
}

func (a *allowance) writesPolicy(grant clients.Grant) bool {
	return grant.Flag == "write" && sandbox.Inside(filepath.Dir(clients.RealPath(string(a.policy))), clients.RealPath(grant.Value))
}

// list checks the flags that were given, and gives them with their paths made absolute from dir.
func (g grantFlags) list(dir string) (grants []clients.Grant, err error) {
	for flag, values := range map[string][]string{
		"root": g.roots, "read": g.read, "write": g.write, "exec": g.exec, "env": g.env, "drop-env": g.dropEnv,
		"host": g.hosts, "socket": g.sockets, "deny-read": g.denyRead, "deny-write": g.denyWrite,
	} {
		for _, value := range values {
			grants = append(grants, protect.Anchor(clients.Grant{Flag: flag, Value: value}, dir))
		}
	}
	for flag, set := range map[string]bool{"network": g.network, "no-root": g.noRoot} {
		if set {
			grants = append(grants, clients.Grant{Flag: flag})
		}
	}
	if len(grants) == 0 {
		return nil, nil
	}
	slices.SortStableFunc(grants, func(a, b clients.Grant) int { return strings.Compare(a.Flag, b.Flag) })
	return grants, g.addTo(&sandbox.Grants{})
}
