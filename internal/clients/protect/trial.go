package protect

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mcp-shellguard/shellguard/internal/clients"
	"github.com/mcp-shellguard/shellguard/internal/packages"
	"github.com/mcp-shellguard/shellguard/internal/sandbox"
	"github.com/mcp-shellguard/shellguard/internal/sandbox/settings"
)

// A TrialError says that a server works bare but not the same wrapped.
type TrialError struct {
	Reason string
	// Denials are what the sandbox refused it.
	Denials []sandbox.Denial
	// Withheld are the variables that it reads and that its client passes on, though its entry doesn't name them.
	Withheld []string
}

// A Trial is what a server showed that works the same wrapped.
type Trial struct {
	Tools int
	// Denials are what it started without, and may yet miss.
	Denials []sandbox.Denial
}

func (e *TrialError) Error() string { return e.Reason }

// Try installs the server's package, pins that in the profile, and starts it bare and wrapped. It fails unless the
// tools are the same.
func (p *Protector) Try(ctx context.Context, c *Change) (*Trial, error) {
	if profiles, err := p.Policy.Profiles(); err == nil { // another entry may have pinned it since the plan was made
		c.Profile.Pin = profiles[c.Wrapper.Name].Pin
	}
	if c.Launch.Kind == packages.Fetched && c.Launch.InProject() == nil {
		if err := p.leavesNoData(c.Launch.Request.LeftByLauncher()); err != nil {
			return nil, err
		}
	}
	start, err := p.Resolve(ctx, c.Launch, c.Profile)
	if err != nil {
		return nil, err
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
		return nil, fmt.Errorf("it doesn't start as it is: %w", err)
	}
	p.Note("starting it wrapped")
	wrapped, denials, err := p.listWrapped(ctx, c)
	// Libraries list each folder above their own in search of a manifest.
	denials = slices.DeleteFunc(denials, func(d sandbox.Denial) bool {
		return d.Action == "read" && start.Install != nil && sandbox.Inside(d.Target, start.Install.Root)
	})
	if err != nil {
		return nil, p.explain("it doesn't start wrapped", err, c, start, denials)
	}
	if difference := compareTools(bare, wrapped); difference != "" {
		return nil, &TrialError{Reason: "its tools differ when it is wrapped: " + difference, Denials: denials}
	}
	return &Trial{len(bare), denials}, nil
}

// leavesNoData refuses to move a server off a copy of its package in which it keeps its state.
func (p *Protector) leavesNoData(old *packages.Install) error {
	if file := old.DataBesideCode(); file != "" {
		return fmt.Errorf("it keeps data beside its code, and would start without it. Move %s to a folder of yours, "+
			"and name that in the server's own settings", p.Machine.Tilde(file))
	}
	return nil
}

// explain names the variables, if any, over which wrap has refused to start a server.
func (p *Protector) explain(what string, failure error, c *Change, start Start, denials []sandbox.Denial) *TrialError {
	trial := &TrialError{Reason: what + ": " + failure.Error(), Denials: denials}
	env := p.environment(c.Server)
	var settled []string
	for _, grant := range slices.Concat(c.Profile.Grants, start.Grants()) {
		if grant.Flag == "env" || grant.Flag == "drop-env" {
			settled = append(settled, grant.Value)
		}
	}
	withheld := slices.DeleteFunc(settings.Withheld(settled), func(name string) bool {
		_, passed := env[name]
		return !passed
	})
	if program, err := sandbox.FindProgram(packages.LookPath(start.Argv[0], start.Dir, env)); err == nil {
		for _, read := range sandbox.ServerCode(program, start.Argv[1:]).Reads(withheld) {
			trial.Withheld = append(trial.Withheld, read.Name)
			trial.Reason = "it reads " + strings.Join(trial.Withheld, ", ") + " from your environment, and its entry doesn't say so"
		}
	}
	return trial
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
