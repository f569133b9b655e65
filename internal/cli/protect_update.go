package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/mcp-shellguard/shellguard/internal/clients"
	"github.com/mcp-shellguard/shellguard/internal/clients/protect"
)

func (p *protection) updateAll(ctx context.Context, servers []*clients.Server) error {
	var changes []*protect.Change
	for _, s := range servers {
		c := p.PlanUpdate(s)
		if c != nil && !slices.ContainsFunc(changes, func(other *protect.Change) bool {
			return other.Wrapper.Name == c.Wrapper.Name && other.Server.SameAs(s)
		}) {
			changes = append(changes, c)
		}
	}
	p.showPlan(changes)
	if changes = slices.DeleteFunc(changes, func(c *protect.Change) bool { return c.Reason != nil }); len(changes) == 0 {
		fmt.Println("Nothing to update.")
		return nil
	}
	// The user agreed to their own entries when they protected them. A project's may have changed since.
	if p.dryRun || slices.ContainsFunc(changes, func(c *protect.Change) bool { return c.Server.Config.Project != "" }) {
		if agreed, err := p.agree(ctx, "Download their newest versions, and start them confined?"); !agreed {
			return err
		}
	}
	var declined error
	for _, c := range changes {
		var u *protect.Update
		err := p.during(c.Server, func() (err error) {
			u, err = p.Compare(ctx, c)
			return err
		})
		switch {
		case ctx.Err() != nil:
			return nil
		case errors.Is(err, protect.ErrNewest):
			p.showOutcome(c, "kept", err.Error(), nil)
		case err != nil:
			p.showOutcome(c, "", "", err)
		default:
			showUpdate(c.Server.Name, u)
			if agreed, err := p.agree(ctx, "Move it to "+u.To+"?"); agreed {
				p.showOutcome(c, "updated", "pinned at "+u.To, p.Move(u))
			} else {
				u.Discard()
				declined = err
			}
		}
	}
	return declined
}

func showUpdate(name string, u *protect.Update) {
	s := newSheet()
	s.line(0, inkBold, fmt.Sprintf("%s: %s -> %s", name, u.From, u.To))
	s.paragraph(2, inkPlain, "tools: "+cmp.Or(u.Tools, "the same"))
	s.line(2, inkPlain, fmt.Sprintf("status: %s -> %s", u.Before, u.After))
	for _, flow := range u.Gained {
		s.line(2, inkRed, "new flow: "+flow)
	}
	for _, flow := range u.Lost {
		s.line(2, inkGreen, "flow gone: "+flow)
	}
	fmt.Print(s.String())
}
