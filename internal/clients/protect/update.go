package protect

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/mcp-shellguard/shellguard/internal/clients"
	"github.com/mcp-shellguard/shellguard/internal/clients/survey"
	"github.com/mcp-shellguard/shellguard/internal/packages"
)

// An Update is a newer version of a protected server's package, installed beside the one in use.
type Update struct {
	From, To string
	// Tools says how the tools change, and is empty where they don't.
	Tools string
	// Gained and Lost are the flows that only the new version has, and only the old.
	Gained, Lost []string
	// Before and After are the two versions' statuses.
	Before, After survey.Status

	change  *Change
	install *packages.Install
}

// ErrNewest means that there is nothing to update to.
var ErrNewest = errors.New("it has the newest version")

// PlanUpdate gives the change under which a server's version can be moved, or nil if it has no pinned package.
func (p *Protector) PlanUpdate(s *clients.Server) *Change {
	launch, err := s.Launch()
	if s.Wrapper == nil || s.Disabled || err != nil || launch.Kind != packages.Fetched || launch.Request.Name() == "" {
		return nil
	}
	c := &Change{Server: s, Launch: launch, Wrapper: *s.Wrapper}
	policy, _ := p.Machine.PolicyOf(s)
	profiles, err := p.Policy.Profiles()
	profile, found := profiles[s.Wrapper.Name]
	switch c.Profile = profile; {
	case err != nil:
		c.Reason = err
	case !s.Wrapper.Ours || !found || policy != p.Policy:
		c.Reason = errors.New("`protect` didn't wrap it; name the version that you want in its entry")
	case profile.Pin.Request != launch.Request.ID() && launch.InProject() != nil:
		c.Reason = errors.New("it is the project's own dependency")
	case launch.Request.Exact() != "":
		c.Reason = errors.New("its entry names the version; change it there")
	}
	return c
}

// Compare installs the newest version that the entry admits, and starts it and the pinned one, both confined.
// The caller passes the result to Move or Discard.
func (p *Protector) Compare(ctx context.Context, c *Change) (_ *Update, err error) {
	old, err := p.Resolve(ctx, c.Launch, c.Profile)
	if err != nil {
		return nil, err
	}
	p.Note("downloading the newest version")
	install, err := p.Cache.Download(ctx, c.Launch.Request.Newest())
	if err != nil {
		return nil, err
	}
	next := *c
	next.Profile.Pin = pinOf(c.Launch, install)
	u := &Update{From: old.Install.Version, To: install.Version, change: &next, install: install}
	defer func() {
		if err != nil {
			u.Discard()
		}
	}()
	if u.From == u.To {
		return nil, fmt.Errorf("%w, %s", ErrNewest, u.To)
	}
	if err := p.leavesNoData(old.Install); err != nil {
		return nil, err
	}
	start, err := p.Resolve(ctx, c.Launch, next.Profile)
	if err != nil {
		return nil, err
	}
	p.Note("starting both versions, confined")
	after, denials, err := p.listWrapped(ctx, &next)
	if err != nil {
		return nil, p.explain("version "+u.To+" doesn't start with its grants", err, &next, start, denials)
	}
	before, _, _ := p.listWrapped(ctx, c) // an old version that no longer starts has no tools
	u.Tools = compareTools(before, after)

	p.Note("scanning both versions")
	var oldFlows, newFlows []string
	u.Before, oldFlows = flowsOf(ctx, c.Launch, old.Install)
	u.After, newFlows = flowsOf(ctx, c.Launch, install)
	u.Gained, u.Lost = without(newFlows, oldFlows), without(oldFlows, newFlows)
	return u, ctx.Err()
}

func flowsOf(ctx context.Context, launch packages.Launch, install *packages.Install) (survey.Status, []string) {
	code, err := launch.Code(install, nil)
	if err != nil {
		return survey.NotAnalysed, nil
	}
	result, err := survey.Scan(ctx, code)
	if err != nil {
		return survey.NotAnalysed, nil
	}
	flows := map[string]bool{}
	for _, finding := range result.Findings {
		for _, flow := range finding.Flows {
			flows[survey.DescribeFlow(flow)] = true
		}
	}
	return result.Status, slices.Sorted(maps.Keys(flows))
}

func without(items, others []string) []string {
	return slices.DeleteFunc(slices.Clone(items), func(item string) bool { return slices.Contains(others, item) })
}

// Move pins the new version. The old one stays in the cache, since a running server may be using it.
func (p *Protector) Move(u *Update) error {
	if err := p.Policy.Add(u.change.Wrapper.Name, clients.Profile{Pin: u.change.Profile.Pin}); err != nil {
		u.Discard()
		return err
	}
	return p.Cache.Keep(u.change.Launch.Request, u.install)
}

// Discard removes the new version.
func (u *Update) Discard() { u.install.Remove() }
