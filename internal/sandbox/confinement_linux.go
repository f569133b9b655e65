//go:build linux && (amd64 || arm64)

package sandbox

import (
	"fmt"
	"os"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/mcp-shellguard/shellguard/internal/sandbox/access"
	"github.com/mcp-shellguard/shellguard/internal/sandbox/relay"
	"github.com/mcp-shellguard/shellguard/internal/sandbox/supervisor"
)

// A confinement shares one run's grants out among Landlock, the filter and the supervisor.
type confinement struct {
	supervisor.Config
	filter  filterOptions
	denials *denials
}

func newConfinement(spec *Spec, private string) (*confinement, error) {
	support, _ := Probe()
	g := spec.Grants
	hosts := len(g.Hosts) > 0 && !g.Network
	if (hosts || len(g.Sockets) > 0) && !support.takesDescriptors {
		return nil, fmt.Errorf("%w: %s", ErrUnavailable, support.Shortfall())
	}
	c := &confinement{denials: &denials{report: spec.Denied}}
	c.Config = supervisor.Config{
		Private: private, Network: g.Network, HasHosts: hosts, Sockets: g.Sockets, WatchFiles: spec.WatchFiles, Refused: c.denials.add,
		LandlockHoldsSockets: support.LandlockABI >= 9, Terminals: spec.terminals(),
	}
	// A socket's path must go on leading to that socket.
	except := access.Exceptions{DenyRead: g.DenyRead, DenyWrite: g.DenyWrite, Fixed: slices.Concat(g.Policies, g.Sockets)}
	if len(g.Write) > 0 {
		except.Home = ExpandHome("~")
	}
	c.Paths = access.NewMap(spec.pathGrants(private), except)
	if spec.showsHome() {
		if home, err := RealPath(ExpandHome("~")); err == nil {
			c.Home = supervisor.NewHome(spec.home(private), home)
		}
	}

	f := filterOptions{Support: support, network: g.Network, hosts: hosts, writes: len(g.Write) > 0, terminal: len(c.Terminals) > 0}
	if support.supervised {
		// A command that only reads, and not for long, can do without the files that appear while it runs.
		f.opens = spec.WatchFiles || hosts || c.Paths.Withholds(access.List) || f.writes && c.Paths.Withholds(access.ReadFiles)
		f.entries = spec.WatchFiles || c.Paths.Withholds(access.Write)
		f.programs, f.lookups = spec.WatchFiles, spec.WatchFiles && spec.ShowHome
		// With no host granted, the relay is there to name those that the command wants.
		f.relayed = support.takesDescriptors && !g.Network && (hosts || spec.WatchFiles)
	}
	if c.filter = f; !f.relayed {
		return c, nil
	}
	var err error
	c.Relay, err = relay.New(g.Hosts, c.denials.addHost)
	return c, err
}

func (s *Spec) pathGrants(private string) []access.Grant {
	g, grants := s.Grants, make([]access.Grant, 0, 48)
	add := func(paths []string, rights access.Rights, origin access.Origin) {
		for _, path := range paths {
			grants = append(grants, access.Grant{Path: path, Rights: rights, Origin: origin})
		}
	}
	add(systemFolders(), access.Read, access.System)
	add(systemFiles(), access.ReadFiles, access.System)
	add([]string{os.DevNull}, access.ReadFiles|access.Write, access.System)
	if s.WatchFiles {
		add(serverFiles, access.Read, access.System)
	}
	if g.Network {
		add(lookupFiles, access.Read, access.System)
	}
	if g.Network || len(g.Hosts) > 0 {
		add(connectionFiles, access.Read, access.System)
	}
	add([]string{private}, access.Read|access.Write, access.Private)
	add(g.Write, access.Read|access.Write, access.Named)

	// Each implied path accounts for one mention. Any further one is the operator's.
	installed, ownCode := slices.Clone(g.installed), slices.Clone(g.ownCode)
	addImplied := func(paths []string, rights access.Rights) {
		for _, path := range paths {
			origin := access.Named
			if i := slices.Index(installed, path); i >= 0 {
				origin, installed[i] = access.Installed, ""
			} else if i := slices.Index(ownCode, path); i >= 0 {
				origin, ownCode[i] = access.OwnCode, ""
			}
			add([]string{path}, rights, origin)
		}
	}
	addImplied(g.Exec, access.Read|access.Execute)
	addImplied(g.Read, access.Read)
	return grants
}

func (s *Spec) terminals() (devices []uint32) {
	for i, file := range s.Stdio {
		fd := i
		if !s.InheritStdio {
			if file == nil {
				continue
			}
			fd = int(file.Fd())
		}
		if device, err := unix.IoctlGetUint32(fd, unix.TIOCGDEV); err == nil {
			devices = append(devices, device)
		}
	}
	return devices
}
