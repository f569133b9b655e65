// Package doctor tries each layer of the sandbox on the machine at hand. It runs this program's own attempts, as
// "doctor attempt NAME TARGET", confined and as a control unconfined.
package doctor

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/mcp-shellguard/shellguard/guard"
	"github.com/mcp-shellguard/shellguard/internal/sandbox"
)

// A Report is what holds on this machine.
type Report struct {
	Platform     string `json:"platform"`
	Confined     bool   `json:"confined"`
	LandlockABI  int    `json:"landlockAbi"`
	CgroupActive bool   `json:"cgroupActive"`
	// OK is whether every check holds, but for those whose cgroup or supervisor this machine lacks.
	OK     bool     `json:"ok"`
	Checks []Check  `json:"checks"`
	Advice []string `json:"advice"`
}

// A Check is one promise.
type Check struct {
	Name    string `json:"name"`
	Layer   string `json:"layer"`
	Promise string `json:"promise"`
	Holds   bool   `json:"holds"`
	Detail  string `json:"detail,omitempty"`
}

const (
	adviceNoSandbox = "Confinement needs Linux 5.19 or later on amd64 or arm64, with landlock among the lsm= boot parameter's " +
		"modules, and in a container a seccomp profile that allows the landlock_* calls. Until then, run and serve take " +
		"--unconfined, which keeps the allowlist, the clean environment, the timeout and the output caps."
	adviceNoCgroup = "For CPU and task limits, and a memory limit that the kernel holds, start shellguard in a delegated cgroup:\n" +
		"  systemd-run --user --scope --quiet -p Delegate=yes shellguard ...\n" +
		"or set SHELLGUARD_CGROUP to an empty cgroup v2 folder that it may manage."
)

// A doctor runs this program's own attempts under two guards.
type doctor struct {
	confined, control *guard.Guard
	targets           *attemptTargets
}

const doctorTool = "doctor"

// Examine makes every attempt.
func Examine(ctx context.Context) (*Report, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	d := &doctor{}
	if d.targets, err = newAttemptTargets(); err != nil {
		return nil, err
	}
	defer d.targets.close()
	var registry guard.Registry
	plain := guard.Entry{ToolName: doctorTool, Executable: self, Profile: guard.Strict}
	err = registry.Register(plain)
	for _, a := range attempts {
		if entry := plain; a.grant != nil {
			entry.ToolName = a.tool()
			a.grant(&entry, d.targets)
			err = errors.Join(err, registry.Register(entry))
		}
	}
	if err != nil {
		return nil, err
	}
	roots := []string{d.targets.root}
	if d.confined, err = guard.New(&registry, guard.Options{Roots: roots}); err != nil {
		return nil, err
	}
	if d.control, err = guard.New(&registry, guard.Options{Roots: roots, Unconfined: true}); err != nil {
		return nil, err
	}
	status, err := d.confined.Status(doctorTool)
	if err != nil {
		return nil, err
	}

	report := &Report{
		Platform: runtime.GOOS + "/" + runtime.GOARCH, Confined: status.Confined, LandlockABI: status.LandlockABI,
		CgroupActive: status.CgroupActive, OK: true, Advice: status.Notes,
	}
	if !status.Confined {
		// What --unconfined keeps can still be tried.
		d.confined = d.control
		report.Advice = append(report.Advice, adviceNoSandbox)
	} else if !status.CgroupActive {
		report.Advice = append(report.Advice, adviceNoCgroup)
	}
	support, _ := sandbox.Probe()
	for _, a := range attempts {
		check := Check{Name: a.name, Layer: a.layer, Promise: a.promise, Detail: "not in force"}
		inForce := slices.Contains(status.Layers, check.Layer)
		switch limits := status.CgroupLimits; {
		case a.name == "memory" && limits != nil && limits.MemoryMaxBytes > 0:
			check.Layer = "cgroup"
		case a.name == "memory" && slices.Contains(status.Layers, "supervisor"):
			check.Layer = "supervisor"
		case a.name == "cpu" && inForce:
			inForce = limits.CPUs > 0
		case a.name == "tasks" && inForce:
			inForce = limits.MaxTasks > 0
		case a.usesSockets && inForce:
			inForce = support.RelaysSockets()
		}
		if inForce {
			check.Detail = d.try(ctx, a)
			check.Holds = check.Detail == ""
		}
		report.OK = report.OK && (check.Holds || !inForce && (check.Layer == "cgroup" || check.Layer == "supervisor"))
		report.Checks = append(report.Checks, check)
	}
	return report, nil
}

// try says what went wrong, or nothing if the promise holds.
func (d *doctor) try(ctx context.Context, a attempt) string {
	call := guard.Call{ToolName: a.tool(), Args: []string{"doctor", "attempt", a.name, a.target(d.targets)}}
	if a.endsWith == guard.CodeTimeout {
		call.Timeout = 100 * time.Millisecond
	}
	if a.layer != "timeout" && a.layer != "output-caps" && a.layer != "clean-environment" {
		if result, err := d.control.Exec(ctx, call); err != nil || result.ExitCode != 0 {
			return "could not be tried, as it fails without the sandbox too: " + describeAttempt(result, err)
		}
	}
	result, err := d.confined.Exec(ctx, call)
	switch {
	case a.allowed && err == nil && result.ExitCode == 0:
		return ""
	case a.allowed:
		return "it failed: " + describeAttempt(result, err)
	case a.endsWith != "" && errors.Is(err, a.endsWith), err == nil && strings.Contains(result.Stderr, a.refusalText()):
		return ""
	case err == nil && result.ExitCode == 0:
		return "the attempt succeeded"
	}
	return "the attempt failed for another reason: " + describeAttempt(result, err)
}

func describeAttempt(result *guard.ExecResult, err error) string {
	if err != nil {
		return err.Error()
	}
	firstLine, _, _ := strings.Cut(result.Stderr, "\n")
	return fmt.Sprintf("exit code %d, %q", result.ExitCode, firstLine)
}
