package protect

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mcp-shellguard/shellguard/internal/clients"
	"github.com/mcp-shellguard/shellguard/internal/packages"
	"github.com/mcp-shellguard/shellguard/internal/sandbox"
)

// A TrialError says that a server works bare but not the same wrapped.
type TrialError struct {
	Reason string
	// Denials are what the sandbox refused it.
	Denials []sandbox.Denial
}

func (e *TrialError) Error() string { return e.Reason }

// Try installs the server's package, pins that in the profile, and starts it bare and wrapped. It gives the number
// of its tools, if they are the same.
func (p *Protector) Try(ctx context.Context, c *Change) (int, error) {
	if profiles, err := p.Policy.Profiles(); err == nil { // another entry may have pinned it since the plan was made
		c.Profile.Pin = profiles[c.Wrapper.Name].Pin
	}
	start, err := Resolve(ctx, c.Launch, c.Profile, p.Cache, p.Note)
	if err != nil {
		return 0, err
	}
	if install := start.Install; install != nil && !install.Local {
		c.Profile.Pin = pinOf(c.Launch, install)
	}
	p.Note("starting it bare")
	// Not through the launcher, which would run install scripts unconfined and might take another version.
	env := p.environment(c.Server)
	maps.Copy(env, start.Env)
	bare, err := listTools(ctx, process{start.Argv, start.Dir, env, c.Server.Env})
	if err != nil {
		return 0, fmt.Errorf("it doesn't start as it is: %w", err)
	}
	p.Note("starting it wrapped")
	wrapped, denials, err := p.listWrapped(ctx, c)
	if err != nil {
		return 0, &TrialError{"it doesn't start wrapped: " + err.Error(), denials}
	}
	if difference := compareTools(bare, wrapped); difference != "" {
		return 0, &TrialError{"its tools differ when it is wrapped: " + difference, denials}
	}
	return len(bare), nil
}

func pinOf(launch packages.Launch, install *packages.Install) clients.Pin {
	return clients.Pin{Request: launch.Request.ID(), Version: install.Version, Installed: install.Root}
}

// listWrapped starts the entry as it will be written, under a copy of its profile.
func (p *Protector) listWrapped(ctx context.Context, c *Change) (tools, []sandbox.Denial, error) {
	scratch, err := os.MkdirTemp("", "shellguard-trial-")
	if err != nil {
		return nil, nil, err
	}
	defer os.RemoveAll(scratch)
	policy, profile, wrapper := clients.Policy(filepath.Join(scratch, "policy.toml")), c.Profile, c.Wrapper
	profile.Grants = InForce(p.Policy, profile, p.Note)
	if err := policy.Add(wrapper.Name, profile); err != nil {
		return nil, nil, err
	}
	wrapper.Policy = string(policy)
	argv := slices.Concat([]string{wrapper.Program}, wrapper.Args(), c.Server.Argv)
	listed, err := listTools(ctx, process{argv, c.Server.Dir, p.environment(c.Server), c.Server.Env})
	denials, _ := ReadDenials(policy.Log(wrapper.Name)) // they only explain a failure
	return listed, denials, err
}

var loginVariables = []string{"HOME", "LOGNAME", "PATH", "SHELL", "TERM", "USER", "LANG", "LC_ALL", "TMPDIR", "TZ"}

// environment gives the variables that the server's client would start it with.
func (p *Protector) environment(s *clients.Server) map[string]string {
	env := map[string]string{}
	for _, pair := range os.Environ() {
		if name, value, _ := strings.Cut(pair, "="); s.Config.Client.PassesEnvironment() || slices.Contains(loginVariables, name) {
			env[name] = value
		}
	}
	maps.Copy(env, s.Env)
	return env
}

// compareTools is empty for the same tools.
func compareTools(before, after tools) string {
	var gone, changed, added []string
	for _, name := range slices.Sorted(maps.Keys(before)) {
		if definition, kept := after[name]; !kept {
			gone = append(gone, name)
		} else if definition != before[name] {
			changed = append(changed, name)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(after)) {
		if _, known := before[name]; !known {
			added = append(added, name)
		}
	}
	var parts []string
	for i, names := range [][]string{added, gone, changed} {
		if len(names) > 0 {
			parts = append(parts, []string{"it gains ", "it loses ", "it changes "}[i]+strings.Join(names, ", "))
		}
	}
	return strings.Join(parts, "; ")
}

var errNoAnswer = errors.New("it gave no list of tools within a minute")
