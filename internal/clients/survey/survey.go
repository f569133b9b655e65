// Package survey scans the code that each of a machine's servers would run. It starts none of them, and its results
// hold no argument, header or variable's value.
package survey

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/mcp-shellguard/shellguard/audit"
	"github.com/mcp-shellguard/shellguard/internal/clients"
	"github.com/mcp-shellguard/shellguard/internal/packages"
	"github.com/mcp-shellguard/shellguard/internal/sandbox"
)

// A Status is the worst that is known of a server.
type Status string

// The statuses, the worst first.
const (
	Reached     Status = "reached"
	Undecided   Status = "undecided"
	NotAnalysed Status = "not-analysed"
	Clear       Status = "clear"
	Remote      Status = "remote"
)

// Statuses lists them in that order.
var Statuses = []Status{Reached, Undecided, NotAnalysed, Clear, Remote}

// A Report is the JSON form of `shellguard clients`.
type Report struct {
	Servers []*Server       `json:"servers"`
	Errors  []clients.Error `json:"errors"`
}

// A Server is one entry of one config.
type Server struct {
	Name    string         `json:"name"`
	Client  clients.Client `json:"client"`
	Config  string         `json:"config"`
	Project string         `json:"project,omitempty"`
	Package string         `json:"package"`
	Version string         `json:"version"`
	// Pinned is set where the next start gets this version again.
	Pinned    bool            `json:"pinned"`
	Protected bool            `json:"protected"`
	Disabled  bool            `json:"disabled,omitempty"`
	Status    Status          `json:"status"`
	Why       string          `json:"why"`
	Findings  []audit.Finding `json:"findings"`

	// Fetchable is set where a download would let it be scanned, and Protectable where `protect` would try it.
	Fetchable   bool `json:"-"`
	Protectable bool `json:"-"`
	// Target is what to give `shellguard scan` for the findings in full, if that shows no argument.
	Target string `json:"-"`
}

// Options adjust a survey.
type Options struct {
	Machine clients.Machine
	Cache   packages.Cache
	// Configs are read in place of the machine's own.
	Configs []string
	// Fetch allows downloading the packages that aren't on the machine.
	Fetch bool
	// Progress is told what is being done, from any goroutine.
	Progress func(string)
}

type surveyor struct {
	Options
	// scans and downloads hold a function for each piece of work, which several entries may share.
	scans, downloads sync.Map
}

// Run surveys the servers, the worst first. It fails only when ctx ends.
func Run(ctx context.Context, opts Options) (*Report, error) {
	entries, failures := opts.Machine.Servers(opts.Configs...)
	report := &Report{Servers: make([]*Server, len(entries)), Errors: append([]clients.Error{}, failures...)}
	s := &surveyor{Options: opts}
	progress := &tally{total: len(entries), show: opts.Progress}
	var group errgroup.Group
	group.SetLimit(min(runtime.GOMAXPROCS(0)+1, 8))
	for i, entry := range entries {
		group.Go(func() error {
			defer progress.finish(entry)
			report.Servers[i] = s.survey(ctx, entry, func(doing string) { progress.set(entry, doing+" "+entry.Name) })
			return ctx.Err()
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	slices.SortStableFunc(report.Servers, func(a, b *Server) int {
		return cmp.Or(cmp.Compare(a.rank(), b.rank()), strings.Compare(a.Name, b.Name))
	})
	return report, nil
}

func (s *Server) rank() int {
	if s.Disabled {
		return 4 * len(Statuses)
	}
	rank := 4 * slices.Index(Statuses, s.Status)
	if s.Protected {
		rank += 2
	}
	if len(s.Findings) == 0 || s.Findings[0].Severity != audit.Critical {
		rank++
	}
	return rank
}

func (s *surveyor) survey(ctx context.Context, entry *clients.Server, doing func(string)) *Server {
	row := &Server{
		Name: entry.Name, Client: entry.Config.Client, Config: entry.Config.Path, Project: entry.Scope, Disabled: entry.Disabled,
		Status: NotAnalysed, Findings: []audit.Finding{},
	}
	switch {
	case entry.Disabled:
		row.Why = "it is turned off"
	case entry.DownloadsAndRuns():
		row.Status, row.Why = Reached, "its entry is a shell line that downloads code and runs it"
		row.Findings = append(row.Findings, downloadFinding(entry, row.Why))
	case entry.Remote:
		row.Status, row.Why = Remote, "its code runs on another machine"
		if entry.ShellLine != "" {
			row.Why += "; its headersHelper runs a shell line here, unconfined"
		}
	default:
		if err := s.surveyLocal(ctx, entry, row, doing); err != nil {
			row.Why = err.Error()
		}
	}
	return row
}

func (s *surveyor) surveyLocal(ctx context.Context, entry *clients.Server, row *Server, doing func(string)) error {
	profile, hasProfile := s.profileOf(entry)
	if entry.Wrapper != nil && (hasProfile || entry.Wrapper.Name == "") {
		_, err := sandbox.Probe()
		row.Protected = err == nil
	}
	row.Protectable = !row.Protected && entry.Unprotectable() == nil
	launch, err := entry.Launch()
	switch {
	case err != nil:
		return err
	case launch.Kind == packages.Container || entry.InContainer:
		return errors.New("it runs in a container, whose code isn't read")
	}
	row.Package, row.Version, row.Pinned = launch.Request.Name(), launch.Request.Exact(), launch.Request.Exact() != ""

	env := entry.EnvWith(launch)
	install, request := s.installed(entry, launch, profile)
	code, err := launch.Code(install, env)
	if errors.Is(err, packages.ErrNotInstalled) {
		if !s.Fetch {
			row.Fetchable = true
			return fmt.Errorf("%w; --fetch downloads it", err)
		}
		doing("fetching")
		if install, err = s.download(ctx, entry, request); err == nil {
			code, err = launch.Code(install, env)
		}
	}
	if err != nil {
		return err
	}
	row.Package, row.Version = code.Package, code.Version
	row.Pinned = code.Package != "" && (row.Pinned || launch.Kind != packages.Fetched || row.Protected || install != nil && install.Local)
	if code.Package != "" && launch.Kind == packages.Fetched && strings.HasPrefix(launch.Request.Specs[0], launch.Request.Name()) && launch.Request.Name() != "" {
		row.Target = "pypi:" + code.Package + "==" + code.Version
		if launch.Request.Installer == packages.NPM {
			row.Target = "npm:" + code.Package + "@" + code.Version
		}
	}
	doing("scanning")
	result, err := once(&s.scans, strings.Join(code.Paths, "\x00"), func() (*Result, error) { return Scan(ctx, code) })
	if err == nil {
		row.Status, row.Why, row.Findings = result.Status, result.Why, result.Findings
	}
	return err
}

func (s *surveyor) profileOf(entry *clients.Server) (clients.Profile, bool) {
	if entry.Wrapper == nil {
		return clients.Profile{}, false
	}
	policy, _ := s.Machine.PolicyOf(entry)
	profiles, _ := policy.Profiles() // wrap wouldn't start either
	profile, found := profiles[entry.Wrapper.Name]
	return profile, found
}

// installed gives the copy that the next start would most likely run.
func (s *surveyor) installed(entry *clients.Server, launch packages.Launch, profile clients.Profile) (*packages.Install, packages.Request) {
	kept, request := profile.Kept(launch, s.Cache)
	switch {
	case launch.Kind != packages.Fetched || kept != nil && kept.Local:
		return kept, request
	case entry.Wrapper != nil:
		// wrap can't tell an entry's variables from its client's, and so keeps a package under neither.
		return cmp.Or(kept, s.Cache.Find(request.WithRegistryFrom(nil))), request
	}
	return cmp.Or(request.LeftByLauncher(), kept), request
}

func (s *surveyor) download(ctx context.Context, entry *clients.Server, request packages.Request) (*packages.Install, error) {
	if entry.Config.Project != "" {
		if entry.FillsIn(request) {
			return nil, errors.New("a project's entry puts a variable's value into its download, so it isn't fetched unseen")
		}
		request = request.FromPATH()
	}
	return once(&s.downloads, fmt.Sprint(request), func() (*packages.Install, error) { return s.Cache.Ensure(ctx, request) })
}

func once[T any](done *sync.Map, key string, work func() (T, error)) (T, error) {
	shared, _ := done.LoadOrStore(key, sync.OnceValues(work))
	return shared.(func() (T, error))()
}
