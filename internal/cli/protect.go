package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/mcp-shellguard/shellguard/internal/clients"
	"github.com/mcp-shellguard/shellguard/internal/clients/protect"
	"github.com/mcp-shellguard/shellguard/internal/packages"
	"github.com/mcp-shellguard/shellguard/internal/report"
	"github.com/mcp-shellguard/shellguard/internal/sandbox"
)

// exitLeftAlone is protect's code where a server that it tried stays as it was.
const exitLeftAlone = 1

// A protection is one run of protect.
type protection struct {
	protect.Protector
	configs                   []string
	dryRun, yes, undo, update bool
	grants                    grantFlags
	code                      int
}

func protectCommand() *cobra.Command {
	var p protection
	cmd := &cobra.Command{
		Use:   "protect [NAME...]",
		Short: "Confine the servers in your MCP clients' configs",
		Long: `Put "shellguard wrap" before each local server in your MCP clients' configs, or
before those that you name.

It shows the changes and asks. It then starts each server bare and wrapped, and
leaves alone one whose tools differ. A server is granted what its entry shows: its
variables, reading the paths in its arguments, and the hosts of its URLs. Grant
more with "shellguard allow", or with the same flags here.

Exit codes:
  0  done, or nothing to do
  1  a server that it tried was left alone
  2  nothing was agreed to, a config can't be read, or there is no sandbox`,
		Example: `  shellguard protect
  shellguard protect git --exec git
  shellguard protect --update
  shellguard protect --undo`,
		RunE: p.run,
	}
	f := cmd.Flags()
	f.SortFlags = false
	f.StringArrayVar(&p.configs, "config", nil, "change this `FILE` in place of every client's (repeatable)")
	f.BoolVar(&p.dryRun, "dry-run", false, "show the changes, and start and write nothing")
	f.BoolVarP(&p.yes, "yes", "y", false, "don't ask")
	f.BoolVar(&p.undo, "undo", false, "take the wrapping out")
	f.BoolVar(&p.update, "update", false, "move pinned packages to their newest versions")
	cmd.MarkFlagsMutuallyExclusive("undo", "update")
	p.grants.register(cmd)
	return cmd
}

func (p *protection) run(cmd *cobra.Command, names []string) error {
	if _, err := sandbox.Probe(); err != nil && !p.undo {
		return fmt.Errorf("%w, so nothing was changed. `shellguard doctor` says what is missing", err)
	}
	var machineErr, policyErr, cacheErr error
	p.Machine, machineErr = clients.ThisMachine()
	p.Policy, policyErr = clients.UserPolicy()
	p.Cache, cacheErr = packages.UserCache()
	p.Note = noteOnStderr
	extra, err := p.grants.list(p.Machine.Dir)
	if err := errors.Join(machineErr, policyErr, cacheErr, err); err != nil {
		return err
	}
	if len(extra) > 0 && (len(names) == 0 || p.undo || p.update) {
		return errors.New("grants are for a server that is being protected: name it, or use `shellguard allow NAME`")
	}
	all, failures := p.Machine.Servers(p.configs...)
	for _, failure := range failures {
		noteOnStderr(p.Machine.Tilde(failure.File) + ": " + failure.Message)
		p.code = exitIncomplete
	}
	chosen, err := chooseServers(all, names)
	if err != nil {
		return err
	}
	ctx, stop := untilInterrupted(cmd.Context())
	defer stop()
	switch {
	case p.undo:
		err = p.undoAll(ctx, chosen)
	case p.update:
		err = p.updateAll(ctx, chosen)
	default:
		err = p.protectAll(ctx, all, chosen, extra)
	}
	if ctx.Err() != nil {
		return errInterrupted
	}
	if err != nil {
		return err
	}
	return &exitError{code: p.code}
}

func chooseServers(all []*clients.Server, names []string) ([]*clients.Server, error) {
	answersTo := func(s *clients.Server, name string) bool {
		return s.Name == name || s.Wrapper != nil && s.Wrapper.Name == name
	}
	for _, name := range names {
		if !slices.ContainsFunc(all, func(s *clients.Server) bool { return answersTo(s, name) }) {
			return nil, fmt.Errorf("no config has a server named %q; `shellguard clients` lists them", name)
		}
	}
	return slices.DeleteFunc(slices.Clone(all), func(s *clients.Server) bool {
		return len(names) > 0 && !slices.ContainsFunc(names, func(name string) bool { return answersTo(s, name) })
	}), nil
}

func (p *protection) protectAll(ctx context.Context, all, chosen []*clients.Server, extra []clients.Grant) error {
	changes, err := p.Plan(ctx, all, chosen, extra)
	if err != nil {
		return err
	}
	if i := slices.IndexFunc(changes, func(c *protect.Change) bool { return errors.Is(c.Reason, protect.ErrProtected) }); i >= 0 && len(extra) > 0 {
		return fmt.Errorf("%s is protected already; add grants with `shellguard allow`", report.Visible(changes[i].Server.Name))
	}
	p.showPlan(changes)
	if slices.ContainsFunc(changes, func(c *protect.Change) bool { return errors.Is(c.Reason, protect.ErrUnchangeable) }) {
		p.code = max(p.code, exitLeftAlone)
	}
	changes = slices.DeleteFunc(changes, func(c *protect.Change) bool { return c.Reason != nil })
	if len(changes) == 0 {
		fmt.Println("Nothing to change.")
		return nil
	}
	fmt.Printf("Grants go in %s.\nEach server may also read the folder that its client starts it in, unless that is your home.\n"+
		"Until you allow it, none may write, start a program or reach a host that isn't shown.\n",
		report.Visible(p.Machine.Tilde(string(p.Policy))))
	if agreed, err := p.agree(ctx, "Start "+quantity(len(changes), "server")+", bare and wrapped, and protect those that work the same?"); !agreed {
		return err
	}
	done := 0
	for _, c := range changes {
		var trial *protect.Trial
		err := p.during(c.Server, func() (err error) {
			if trial, err = p.Try(ctx, c); err == nil && ctx.Err() == nil {
				err = p.Apply(c)
			}
			return err
		})
		if ctx.Err() != nil {
			return nil
		}
		if err != nil {
			p.showOutcome(c, "", "", err)
			continue
		}
		p.showProtected(c, trial)
		done++
	}
	fmt.Printf("\nProtected %d of %s.", done, quantity(len(changes), "server"))
	if done > 0 {
		fmt.Print(" Restart your clients.\nIf a server is then denied something that it needs: shellguard allow NAME")
	}
	fmt.Println()
	return nil
}

// during shows the Protector's notes on one server while it works.
func (p *protection) during(s *clients.Server, work func() error) error {
	status := showStatus(s.Name)
	defer status.stop()
	defer func(note func(string)) { p.Note = note }(p.Note)
	p.Note = func(text string) { status.set(s.Name + ": " + text) }
	return work()
}

func (p *protection) undoAll(ctx context.Context, servers []*clients.Server) error {
	var changes []*protect.Change
	for _, s := range servers {
		if s.Wrapper != nil {
			c := &protect.Change{Server: s}
			if changes = append(changes, c); !s.Wrapper.Ours {
				c.Reason = errors.New("it was wrapped by hand")
			}
		}
	}
	p.showPlan(changes)
	if changes = slices.DeleteFunc(changes, func(c *protect.Change) bool { return c.Reason != nil }); len(changes) == 0 {
		fmt.Println("Nothing to undo.")
		return nil
	}
	if agreed, err := p.agree(ctx, "Let "+quantity(len(changes), "server")+" run unconfined again, and forget their grants?"); !agreed {
		return err
	}
	for _, c := range changes {
		p.showOutcome(c, "unwrapped", "", p.Undo(c.Server))
	}
	return nil
}

// agree gives an error for a refusal, but not for a dry run.
func (p *protection) agree(ctx context.Context, question string) (bool, error) {
	switch {
	case p.dryRun:
		fmt.Println("A dry run: nothing was started or changed.")
		return false, nil
	case p.yes:
		fmt.Println()
		return true, nil
	case !canAsk():
		return false, errors.New("nothing was changed, since there is no terminal to ask on; pass --yes to go ahead")
	case ask(ctx, question):
		return true, nil
	}
	return false, errors.New("nothing was changed")
}
