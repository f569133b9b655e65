package guard

import (
	"fmt"

	"github.com/mcp-shellguard/shellguard/internal/sandbox"
)

// Status is what a tool's commands really run under on this machine.
type Status struct {
	Limits
	// Confined is false under [Options.Unconfined], and where the machine cannot confine, in which case calls fail.
	Confined    bool `json:"confined"`
	LandlockABI int  `json:"landlockAbi,omitempty"`
	// Layers are those in force, out of "allowlist", "clean-environment", "timeout", "output-caps", "landlock",
	// "seccomp", "no-new-privs", "no-capabilities", "rlimits", "supervisor" and "cgroup".
	Layers       []string      `json:"layers"`
	CgroupActive bool          `json:"cgroupActive"`
	CgroupLimits *CgroupLimits `json:"cgroupLimits,omitempty"`
	// Notes say why a layer is missing.
	Notes []string `json:"notes"`
}

// CgroupLimits hold for a command and all that it starts, together. One is zero where its controller is missing.
type CgroupLimits struct {
	MemoryMaxBytes int64   `json:"memoryMaxBytes"`
	CPUs           float64 `json:"cpus"`
	MaxTasks       int     `json:"maxTasks"`
	// CPUMaxQuota is CPUs in microseconds for each 100 ms.
	CPUMaxQuota int64 `json:"cpuMaxQuota"`
}

// Status reports on a registered tool, or with an empty name on the [Standard] profile.
func (g *Guard) Status(toolName string) (*Status, error) {
	profile, l := Standard, g.limitsFor(Standard)
	if toolName != "" {
		t, err := g.registry.find(toolName)
		if err != nil {
			return nil, err
		}
		profile, l = t.Profile, g.limitsOf(t)
	}
	status := &Status{
		Limits: l.public(profile), Notes: []string{},
		Layers: []string{"allowlist", "clean-environment"},
	}
	if l.timeout > 0 {
		status.Layers = append(status.Layers, "timeout", "output-caps")
	}
	if reason := g.whyUnconfined(); reason != "" {
		status.FDBudget, status.Notes = 0, []string{reason}
		return status, nil
	}
	support, _ := sandbox.Probe()
	status.Confined, status.LandlockABI = true, support.LandlockABI
	status.Layers = append(status.Layers, "landlock", "seccomp", "no-new-privs", "no-capabilities", "rlimits")
	if support.Supervised() {
		status.Layers = append(status.Layers, "supervisor")
	}
	g.describeCgroup(status, l, support)
	if shortfall := support.Shortfall(); shortfall != "" {
		status.Notes = append(status.Notes, shortfall)
	}
	return status, nil
}

func (g *Guard) describeCgroup(status *Status, l limits, support sandbox.Support) {
	if l.MemoryBytes == 0 {
		status.Notes = append(status.Notes, fmt.Sprintf("the %s profile limits neither memory, CPU nor tasks", status.Profile))
		return
	}
	memory := fmt.Sprintf("the guard measures memory and ends a command at %d MB", l.MemoryBytes>>20)
	if !support.Supervised() {
		memory = fmt.Sprintf("an rlimit holds each process to %d MB", l.MemoryBytes>>20)
	}
	parent, err := g.cgroup()
	if err != nil {
		status.Notes = append(status.Notes, fmt.Sprintf("no cgroup: %v; %s, and CPU and tasks have no limit", err, memory))
		return
	}
	limits := &CgroupLimits{}
	status.CgroupActive, status.CgroupLimits, status.Layers = true, limits, append(status.Layers, "cgroup")
	has := func(controller, otherwise string) bool {
		if !parent.Has(controller) {
			status.Notes = append(status.Notes, fmt.Sprintf("%s lacks the %s controller, so %s", parent.Path, controller, otherwise))
		}
		return parent.Has(controller)
	}
	if has("memory", memory) {
		limits.MemoryMaxBytes = l.MemoryBytes
	}
	if has("cpu", "CPU has no limit") {
		limits.CPUs, limits.CPUMaxQuota = l.CPUs, int64(l.CPUs*100_000)
	}
	if has("pids", "tasks have no limit") {
		limits.MaxTasks = l.Tasks
	}
}

// whyUnconfined is empty where commands are confined.
func (g *Guard) whyUnconfined() string {
	if g.unconfined {
		return "confinement is turned off"
	}
	if _, err := sandbox.Probe(); err != nil {
		return err.Error()
	}
	return ""
}

// A Tier rates how well a tool is guarded. Higher is safer.
type Tier string

// The tiers.
const (
	TierLow      Tier = "LOW"      // not registered
	TierMedium   Tier = "MEDIUM"   // any arguments, or a template that runs its input
	TierHigh     Tier = "HIGH"     // patterns or a template, but confinement or the replay window is off
	TierCritical Tier = "CRITICAL" // patterns or a template, confinement and the replay window
)

// Trust is a tool's tier, with why it is that and what would raise it.
type Trust struct {
	Tier             Tier     `json:"tier"`
	Reasons          []string `json:"reasons"`
	ImprovementHints []string `json:"improvementHints"`
}

// Trust rates a tool by what is really in force.
func (g *Guard) Trust(toolName string) Trust {
	t, err := g.registry.find(toolName)
	if err != nil {
		return Trust{TierLow, []string{"the tool is not registered, so its calls are denied"}, []string{"register it with argsPatterns"}}
	}
	trust := Trust{Tier: g.tierOf(t), ImprovementHints: []string{}}
	note := func(holds bool, ifHolds, ifNot, hint string) {
		if holds {
			trust.Reasons = append(trust.Reasons, ifHolds)
			return
		}
		trust.Reasons, trust.ImprovementHints = append(trust.Reasons, ifNot), append(trust.ImprovementHints, hint)
	}
	if t.template != nil {
		note(t.limitsArgs(), "its template is proved: no parameter can become an option, a shell line, code or a program",
			"its template may run what it is given", "remove runs_input, and mend what the proof then names")
	} else {
		note(t.limitsArgs(), "every argument must match a pattern", "any arguments are allowed",
			"add argsPatterns that spell out the options and values that the tool needs")
	}
	unconfined := g.whyUnconfined()
	note(unconfined == "", "commands are confined by Landlock and seccomp", unconfined,
		"run confined, on Linux 5.19 or later with Landlock; `shellguard doctor` checks a machine")
	note(g.replay != nil, "the replay window is on", "the replay window is off", "turn the replay window on")
	return trust
}

func (g *Guard) tierOf(t *tool) Tier {
	switch {
	case !t.limitsArgs():
		return TierMedium
	case g.replay == nil || g.whyUnconfined() != "":
		return TierHigh
	}
	return TierCritical
}
