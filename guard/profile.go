package guard

import (
	"time"

	"github.com/mcp-shellguard/shellguard/internal/sandbox"
)

// A Profile is a set of resource limits. Confinement is the same in all.
type Profile string

// The profiles.
const (
	// Strict allows 5 s, 1 MB of stdout, 256 KB of stderr, 32 open files, 256 MB, half a CPU and 128 tasks.
	Strict Profile = "strict"
	// Standard, the default, allows 30 s, 10 MB of stdout, 1 MB of stderr, 256 open files, 1 GB, 2 CPUs and 512 tasks.
	Standard Profile = "standard"
	// Permissive allows 5 min, 100 MB of stdout, 10 MB of stderr and 1024 open files.
	Permissive Profile = "permissive"
)

type limits struct {
	timeout        time.Duration
	stdout, stderr int64
	sandbox.Limits
}

var profiles = map[Profile]limits{
	Strict:     {5 * time.Second, 1 << 20, 256 << 10, sandbox.Limits{OpenFiles: 32, MemoryBytes: 256 << 20, CPUs: 0.5, Tasks: 128}},
	Standard:   {30 * time.Second, 10 << 20, 1 << 20, sandbox.Limits{OpenFiles: 256, MemoryBytes: 1 << 30, CPUs: 2, Tasks: 512}},
	Permissive: {5 * time.Minute, 100 << 20, 10 << 20, sandbox.Limits{OpenFiles: 1024}},
}

// Limits are the numbers that a command runs under.
type Limits struct {
	Profile        Profile `json:"profile"`
	TimeoutMs      int64   `json:"timeoutMs"`
	MaxStdoutBytes int64   `json:"maxStdoutBytes"`
	MaxStderrBytes int64   `json:"maxStderrBytes"`
	// FDBudget is the limit on each process's open files: zero, for none, when unconfined.
	FDBudget int `json:"fdBudget"`
}

func (l limits) public(profile Profile) Limits {
	return Limits{profile, l.timeout.Milliseconds(), l.stdout, l.stderr, l.OpenFiles}
}

// Limits gives the profile's numbers, and those of its cgroup if it has any. [Guard.Status] says which are in force.
func (p Profile) Limits() (Limits, *CgroupLimits) {
	l := profiles[p]
	if l.MemoryBytes == 0 {
		return l.public(p), nil
	}
	return l.public(p), &CgroupLimits{MemoryMaxBytes: l.MemoryBytes, CPUs: l.CPUs, MaxTasks: l.Tasks, CPUMaxQuota: int64(l.CPUs * 100_000)}
}

// limitsFor gives a profile's limits, less those that this guard doesn't enforce.
func (g *Guard) limitsFor(profile Profile) limits {
	l := profiles[profile]
	if g.unconfined {
		l.Limits = sandbox.Limits{}
	}
	return l
}
