package sandbox

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/mcp-shellguard/shellguard/internal/sandbox/relay"
	"github.com/mcp-shellguard/shellguard/internal/sandbox/supervisor"
)

// MaxDenials is how many distinct denials one run reports.
const MaxDenials = 1000

// denials turns one run's refusals into advice, and reports each once.
type denials struct {
	mutex  sync.Mutex
	report func(Denial)
	seen   map[[2]string]bool
}

func (d *denials) close() {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	d.report = nil
}

func (d *denials) addHost(r relay.Refusal) {
	refusal := supervisor.Refusal{Action: "connect", Target: r.String(), Grant: relay.Suggest(r.Host, r.Port)}
	if r.NotPublic {
		refusal.Cause = supervisor.NotPublic
	}
	d.add(refusal)
}

func (d *denials) add(r supervisor.Refusal) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	key := [2]string{r.Action, r.Target}
	if d.report == nil || d.seen[key] || len(d.seen) >= MaxDenials || isProbe(r) {
		return
	}
	if d.seen == nil {
		d.seen = map[[2]string]bool{}
	}
	d.seen[key] = true
	d.report(describe(r))
}

// isProbe tells what runtimes try by themselves and do without, which would bury the denials that matter.
func isProbe(r supervisor.Refusal) bool {
	if strings.HasPrefix(r.Target, "/tmp/hsperfdata_") || strings.HasPrefix(r.Target, "/var/cache/fontconfig/") {
		return true
	}
	switch r.Action {
	case "read":
		if slices.Contains(lookupFiles, r.Target) || InsideAny(connectionFiles, r.Target) || strings.HasPrefix(r.Target, "/run/systemd/") {
			return true // the host is named instead
		}
		return strings.HasPrefix(r.Target, "/sys/") || r.Target == "/dev/tty"
	case "write":
		return strings.Contains(r.Target, "/__pycache__") || r.Target == "/dev/tty" || InsideAny(slices.Concat(systemFolders(), serverFiles), r.Target) && !exists(r.Target)
	}
	return false
}

var grantFlags = map[string]string{
	"read": "read", "write": "write", "exec": "exec", "connect": "host", "socket": "socket", "listen": "network",
}

// installedTree matches folders that hold nothing secret, and whose files are needed by the dozen.
var installedTree = regexp.MustCompile(`^/usr/(local/)?(include|libexec)\b`)

func describe(r supervisor.Refusal) Denial {
	d := Denial{Action: r.Action, Target: r.Target, Grants: []Advice{}}
	switch r.Cause {
	case supervisor.Denied:
		d.Why = "it matches a deny rule"
		return d
	case supervisor.Abstract:
		d.Why = "no grant covers an abstract socket"
		return d
	case supervisor.NotPrivate:
		d.Why = "a unix socket can be made only under $TMPDIR"
		return d
	case supervisor.TooNew:
		d.Why = "a program that is new beside a protected file can be started only from the next start on"
		return d
	case supervisor.Protected:
		d.Why = "protected by default"
	case supervisor.NotPublic:
		d.Why = "a wildcard covers no private address"
	}
	value := r.Grant
	if filepath.IsAbs(value) {
		if HoldsHome(r.Target) {
			d.Why = "grant a folder inside it, if one is needed"
			return d
		}
		// A file that is new in the home folder is no reason to grant all of that.
		if r.Action == "write" && (HoldsHome(value) || !exists(value)) {
			value, d.Why = r.Target, strings.TrimPrefix(d.Why+"; create it first", "; ")
		}
		if tree := installedTree.FindString(value); r.Action == "read" && r.Cause == supervisor.Ungranted && tree != "" {
			value = tree
		}
		value = abbreviateHome(value)
	}
	d.Grants = append(d.Grants, Advice{grantFlags[r.Action], value})
	return d
}

func abbreviateHome(path string) string {
	if home, err := RealPath(ExpandHome("~")); err == nil && filepath.Dir(home) != home && Inside(home, path) {
		return "~" + filepath.ToSlash(path[len(home):])
	}
	return path
}
