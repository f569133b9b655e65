package cli

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/mcp-shellguard/shellguard/internal/clients"
	"github.com/mcp-shellguard/shellguard/internal/clients/protect"
	"github.com/mcp-shellguard/shellguard/internal/packages"
	"github.com/mcp-shellguard/shellguard/internal/report"
	"github.com/mcp-shellguard/shellguard/internal/sandbox"
)

// serverFlags are wrap's flags for a server whose grants are in a policy.
type serverFlags struct{ name, policy string }

// withServers has wrap take grants from a policy, and start the installed program in place of a launcher.
func withServers(wrap *cobra.Command) *cobra.Command {
	var f serverFlags
	wrap.Flags().StringVar(&f.name, "server", "", "add the grants of [servers.`NAME`] in the policy")
	wrap.Flags().StringVar(&f.policy, "policy", "", "the `FILE` for --server, by default the one that protect keeps")
	run := wrap.RunE
	wrap.RunE = func(cmd *cobra.Command, command []string) (err error) {
		if _, unavailable := sandbox.Probe(); len(command) > 0 && unavailable == nil {
			if command, err = f.prepare(cmd, command); err != nil {
				return &exitError{exitGuardError, withInstallerOutput(err)}
			}
		}
		return run(cmd, command)
	}
	return wrap
}

func noteOnStderr(text string) { fmt.Fprintln(os.Stderr, "shellguard: "+report.Visible(text)) }

// prepare sets the flags that the policy and the launcher stand for, and gives the command to start.
func (f *serverFlags) prepare(cmd *cobra.Command, command []string) ([]string, error) {
	dir, err := os.Getwd()
	if err != nil {
		return nil, err
	}
	profile, flags, err := f.load(cmd, dir)
	if err != nil {
		return nil, err
	}
	if f.name != "" {
		// protect moves a command here as it was written, which may be a whole line.
		home, _ := os.UserHomeDir()
		if words, plain := (clients.Machine{Home: home, Getenv: os.Getenv}).SplitCommand(command[0], dir); plain {
			command = slices.Concat(words, command[1:])
		}
	}
	command[0] = sandbox.ExpandHome(command[0])
	launch, err := packages.Parse(command, dir)
	if err != nil {
		return nil, err
	}
	if launch.Kind == packages.Fetched || launch.Kind == packages.Project || f.name != "" {
		start, err := resolveLauncher(cmd, launch, profile)
		if err != nil {
			return nil, err
		}
		if command, flags = start.Argv, append(flags, start.Grants()...); start.Dir != dir {
			flags = append(flags, clients.Grant{Flag: "dir", Value: start.Dir})
		}
	}
	for _, flag := range flags {
		if flag.Flag == "network" || flag.Flag == "no-root" {
			flag.Value = "true"
		}
		if err := cmd.Flags().Set(flag.Flag, flag.Value); err != nil {
			return nil, err
		}
	}
	return command, f.keepOwnFiles(cmd)
}

// keepOwnFiles takes out of a write grant above them the other servers' code, and the logs from which `allow` offers
// grants. A grant inside the cache stands, for a server that keeps its state beside its code.
func (f *serverFlags) keepOwnFiles(cmd *cobra.Command) error {
	writable, err := cmd.Flags().GetStringArray("write")
	cache, _ := packages.UserCache()
	own := []string{string(cache)}
	if f.name != "" {
		own = append(own, filepath.Dir(clients.Policy(f.policy).Log(f.name)))
	}
	for _, granted := range writable {
		granted, _ = sandbox.RealPath(sandbox.ExpandHome(granted)) // wrap reports a missing one
		for _, folder := range own {
			if folder, missing := sandbox.RealPath(folder); missing == nil && sandbox.Inside(granted, folder) {
				err = errors.Join(err, cmd.Flags().Set("deny-write", globCharacters.Replace(folder)))
			}
		}
	}
	return err
}

var globCharacters = strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`, "{", `\{`)

func resolveLauncher(cmd *cobra.Command, launch packages.Launch, profile clients.Profile) (protect.Start, error) {
	cache, err := packages.UserCache()
	if err != nil && launch.Kind == packages.Fetched {
		return protect.Start{}, err
	}
	ctx, stop := untilInterrupted(cmd.Context())
	defer stop()
	dryRun, _ := cmd.Flags().GetBool("dry-run") // wrap has the flag
	start, err := protect.Installer{Cache: cache, Note: noteOnStderr, SkipScripts: dryRun}.Resolve(ctx, launch, profile)
	for name, value := range start.Env {
		err = errors.Join(err, os.Setenv(name, value))
	}
	return start, err
}

func (f *serverFlags) load(cmd *cobra.Command, dir string) (profile clients.Profile, flags []clients.Grant, err error) {
	if f.name == "" {
		if f.policy != "" {
			err = errors.New("--policy needs --server NAME")
		}
		return profile, nil, err
	}
	policy, err := policyAt(f.policy, dir)
	if err != nil {
		return profile, nil, err
	}
	f.policy = string(policy)
	profiles, err := policy.Profiles()
	if err != nil {
		return profile, nil, err
	}
	profile, found := profiles[f.name]
	if !found {
		return profile, nil, fmt.Errorf("%s has no grants for the server %q. To set them up on this machine, run `shellguard protect` in %s", policy, f.name, dir)
	}
	flags = protect.InForce(policy, profile, noteOnStderr)
	if log := policy.Log(f.name); !cmd.Flags().Changed("log") {
		if err := protect.PrepareLog(log); err != nil {
			noteOnStderr("denials are not logged: " + err.Error())
		} else {
			flags = append(flags, clients.Grant{Flag: "log", Value: log})
		}
	}
	return profile, flags, nil
}

// policyAt gives the policy that a --policy flag names, which is the user's own where that is empty.
func policyAt(flag, dir string) (clients.Policy, error) {
	if flag == "" {
		return clients.UserPolicy()
	}
	return clients.Policy(protect.Anchor(clients.Grant{Flag: "read", Value: flag}, dir).Value), nil
}
