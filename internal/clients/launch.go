package clients

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/mcp-shellguard/shellguard/internal/packages"
)

// Launch reads the server's command line. Its errors quote no value.
func (s *Server) Launch() (packages.Launch, error) {
	if len(s.Argv) == 0 {
		return packages.Launch{}, errors.New("it is a shell line, and which of its commands is the server can't be told")
	}
	launch, err := packages.Parse(s.Argv, s.Dir)
	launch.Request = launch.Request.WithRegistryFrom(s.EnvWith(launch))
	return launch, err
}

// EnvWith adds to Env what the command line sets.
func (s *Server) EnvWith(launch packages.Launch) map[string]string {
	env := maps.Clone(s.Env)
	maps.Copy(env, launch.Env)
	return env
}

// Kept gives the install that wrap starts for a launch under this profile, or nil where it would download one first.
// The request is then what it would download.
func (p Profile) Kept(launch packages.Launch, cache packages.Cache) (*packages.Install, packages.Request) {
	r := launch.Request
	// A pin comes first, or any project that is opened could put its own code in the place of the user's server.
	if p.Pin.Request != r.ID() {
		if install := launch.InProject(); install != nil || launch.Kind != packages.Fetched {
			return install, r
		}
		return cache.Find(r), r
	}
	r = r.At(p.Pin.Version)
	if install := packages.Open(p.Pin.Installed); install != nil && install.Version == p.Pin.Version {
		return install, r
	}
	return cache.Find(r), r
}

// FillsIn reports whether a request may hold the value of one of the user's variables, which a download would send
// wherever the entry says.
func (s *Server) FillsIn(r packages.Request) bool {
	written := strings.Join(slices.Concat(s.Written, slices.Collect(maps.Values(s.WrittenEnv))), " ")
	if !strings.Contains(written, "$") {
		return false
	}
	for _, value := range slices.Concat(r.Specs, r.Options, slices.Collect(maps.Values(r.Registry))) {
		if strings.HasPrefix(value, "--") {
			_, value, _ = strings.Cut(value, "=")
		}
		if !strings.Contains(strings.ReplaceAll(written, "@", "=="), strings.ReplaceAll(value, "@", "==")) {
			return true
		}
	}
	return false
}

// Unprotectable says why wrap can't be put before the server, if its entry alone shows that.
func (s *Server) Unprotectable() error {
	switch {
	case s.Remote:
		return errors.New("it runs on another machine")
	case s.Disabled:
		return errors.New("it is turned off")
	case s.Config.Managed:
		return errors.New("its config is the administrator's")
	case s.InContainer:
		return errors.New("it runs in a development container")
	case s.DownloadsAndRuns():
		return errors.New("its entry downloads code and runs it; install the server, and name that in `command`")
	case s.ShellLine != "":
		return errors.New("a shell starts it; put the program in `command`, its folder in `cwd` and its variables in `env`")
	case s.EnvFileErr != nil:
		return fmt.Errorf("its envFile can't be read: %w", s.EnvFileErr)
	}
	launch, err := s.Launch()
	switch {
	case err != nil:
		return err
	case launch.Kind == packages.Container:
		return errors.New("it runs in a container, which the sandbox doesn't reach")
	}
	return launch.Startable()
}
