// Package protect puts `shellguard wrap` before a machine's servers: it plans the changes, tries each server bare and
// wrapped, and writes those that work the same.
package protect

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/mcp-shellguard/shellguard/internal/clients"
	"github.com/mcp-shellguard/shellguard/internal/clients/document"
	"github.com/mcp-shellguard/shellguard/internal/packages"
	"github.com/mcp-shellguard/shellguard/internal/sandbox"
)

// A Protector changes one user's configs.
type Protector struct {
	Installer
	Machine clients.Machine
	Policy  clients.Policy
}

// A Change is what is to be done about one server.
type Change struct {
	Server  *clients.Server
	Launch  packages.Launch
	Wrapper clients.Wrapper
	// Profile is its table in the policy, as that will be.
	Profile clients.Profile
	// Reason is why the server is left alone.
	Reason error
}

var (
	// ErrProtected is the Reason for a server that needs no change.
	ErrProtected = errors.New("it is protected already")
	// ErrUnchangeable is the Reason for one that could be protected but for its file.
	ErrUnchangeable = errors.New("its config can't be changed")
)

// Plan works out a change for each of the chosen servers, out of all, with the extra grants. It starts and writes nothing.
func (p *Protector) Plan(ctx context.Context, all, chosen []*clients.Server, extra []clients.Grant) ([]*Change, error) {
	profiles, err := p.Policy.Profiles()
	if err != nil {
		return nil, err
	}
	names := &namer{profiles: profiles, users: map[string][]*clients.Server{}}
	for _, s := range all {
		if s.Wrapper != nil {
			names.users[s.Wrapper.Name] = append(names.users[s.Wrapper.Name], s)
		}
	}
	var changes []*Change
	for _, s := range chosen {
		c := &Change{Server: s}
		if c.Reason = p.plan(ctx, c, profiles); c.Reason == nil {
			if s.Wrapper == nil {
				c.Wrapper.Name = names.choose(s)
			}
			c.Profile = profiles[c.Wrapper.Name]
			c.Profile.Grants, c.Profile.Configs = slices.Clone(c.Profile.Grants), []string{s.Config.Path}
			for _, grant := range slices.Concat(grantsShown(s, c.Launch), extra) {
				if !slices.Contains(c.Profile.Grants, grant) {
					c.Profile.Grants = append(c.Profile.Grants, grant)
				}
			}
		}
		changes = append(changes, c)
	}
	return changes, nil
}

func (p *Protector) plan(ctx context.Context, c *Change, profiles map[string]clients.Profile) (err error) {
	s := c.Server
	if s.Wrapper != nil {
		// A config from a repository can arrive wrapped, with no grants on this machine yet.
		policy, _ := p.Machine.PolicyOf(s)
		if _, found := profiles[s.Wrapper.Name]; found || s.Wrapper.Name == "" || policy != p.Policy {
			return ErrProtected
		}
	}
	if err := s.Unprotectable(); err != nil {
		return err
	}
	if c.Launch, err = s.Launch(); err != nil {
		return err
	}
	if packages.BaseName(c.Launch.Program) == "shellguard" || c.Launch.Request.Name() == "mcp-shellguard" {
		return errors.New("it is shellguard, which confines what it runs")
	}
	if s.Wrapper != nil {
		c.Wrapper = *s.Wrapper
		return nil
	}
	if err := document.Writable(s.Config.Path); err != nil {
		return fmt.Errorf("%w: %w", ErrUnchangeable, err)
	}
	c.Wrapper, err = p.wrapperFor(ctx, s)
	return err
}

// wrapperFor names shellguard by its path, since some clients have a short PATH, but not in a config that others get.
func (p *Protector) wrapperFor(ctx context.Context, s *clients.Server) (w clients.Wrapper, err error) {
	movesPolicy := s.Env["HOME"] != "" || s.Env["XDG_CONFIG_HOME"] != ""
	unusual := filepath.Dir(filepath.Dir(string(p.Policy))) != filepath.Join(p.Machine.Home, ".config")
	onPath := packages.LookPath("shellguard", "/", s.Env)
	if inRepository(ctx, s.Config.Path) {
		switch {
		case onPath == "":
			return w, fmt.Errorf("%w: it is in a repository, and so can't name shellguard's path; put shellguard on PATH", ErrUnchangeable)
		case movesPolicy || unusual && !s.Config.Client.PassesEnvironment():
			return w, fmt.Errorf("%w: it is in a repository, and so can't name the policy's path, which wrap needs here", ErrUnchangeable)
		}
		return clients.Wrapper{Program: "shellguard"}, nil
	}
	if w.Program, err = os.Executable(); err != nil {
		return w, err
	}
	if temporaryProgram.MatchString(w.Program) {
		return w, fmt.Errorf("%w: it would name a temporary copy of shellguard; install shellguard first", ErrUnchangeable)
	}
	if clients.RealPath(onPath) == clients.RealPath(w.Program) {
		w.Program = onPath // a link there outlives an upgrade
	}
	if movesPolicy || unusual {
		w.Policy = string(p.Policy)
	}
	return w, nil
}

var temporaryProgram = regexp.MustCompile(`/(go-build\d*/.*(exe|-d)|_npx/.*)/[^/]*$`)

// inRepository reports whether a file is, or may well be, checked in. A home folder that is a repository holds mostly
// files that aren't.
func inRepository(ctx context.Context, path string) bool {
	path = clients.RealPath(path)
	top := clients.WorkTree(filepath.Dir(path))
	if top == "" || !sandbox.HoldsHome(top) {
		return top != ""
	}
	return exec.CommandContext(ctx, "git", "-C", top, "-c", "core.fsmonitor=", "--literal-pathspecs", "ls-files", "--error-unmatch", "--", path).Run() == nil
}

// A namer gives each server its table in the policy. Entries share one only if they are the same server.
type namer struct {
	profiles map[string]clients.Profile
	users    map[string][]*clients.Server
}

// unsafeInName matches what a client might split an argument at, or expand.
var unsafeInName = regexp.MustCompile(`^-+|[^\pL\pN_.@/:-]+|^$`)

func (n *namer) choose(s *clients.Server) string {
	base := unsafeInName.ReplaceAllString(s.Name, "_")
	base = strings.ToValidUTF8(base[:min(len(base), 64)], "")
	qualified := base + "-" + string(s.Config.Client)
	if s.Scope != "" {
		qualified = base + "-" + unsafeInName.ReplaceAllString(filepath.Base(s.Scope), "_")
	}
	name := base
	for i := 1; !n.fits(name, s); i++ {
		if name = qualified; i > 1 {
			name = fmt.Sprintf("%s-%d", qualified, i)
		}
	}
	n.users[name] = append(n.users[name], s)
	return name
}

func (n *namer) fits(name string, s *clients.Server) bool {
	if users := n.users[name]; len(users) > 0 {
		return users[0].SameAs(s)
	}
	// The table of an entry that its client has written anew, or one that the user wrote ahead.
	profile, taken := n.profiles[name]
	return !taken || slices.Contains(profile.Configs, s.Config.Path) || len(profile.Configs) == 0 && s.Config.Project == ""
}

// Apply writes a change that has been tried. The policy comes first, so that no entry ever lacks its table.
func (p *Protector) Apply(c *Change) error {
	if err := p.Policy.Add(c.Wrapper.Name, c.Profile); err != nil || c.Server.Wrapper != nil {
		return err
	}
	err := document.Update(c.Server.Config.Path, func(d *document.Document) (*document.Document, error) { return c.Server.Wrap(d, c.Wrapper) })
	if err != nil {
		return fmt.Errorf("%w: %w", ErrUnchangeable, err)
	}
	return nil
}

// Undo takes the wrapping off a server, and its table out of the policy once nothing uses that.
func (p *Protector) Undo(s *clients.Server) error {
	if err := document.Update(s.Config.Path, s.Unwrap); err != nil {
		return fmt.Errorf("%w: %w", ErrUnchangeable, err)
	}
	policy, err := p.Machine.PolicyOf(s)
	others, _ := p.Machine.Servers(s.Config.Path)
	if err != nil || slices.ContainsFunc(others, func(o *clients.Server) bool { return o.Wrapper != nil && o.Wrapper.Name == s.Wrapper.Name }) {
		return err
	}
	if err := policy.Release(s.Wrapper.Name, s.Config.Path); err != nil {
		p.Note("its grants stay in the policy: " + err.Error())
	}
	return nil
}
