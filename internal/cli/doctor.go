package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/mcp-shellguard/shellguard/guard"
)

type doctorReport struct {
	Platform     string `json:"platform"`
	Confined     bool   `json:"confined"`
	LandlockABI  int    `json:"landlockAbi"`
	CgroupActive bool   `json:"cgroupActive"`
	// OK is whether every check holds, those that need a cgroup aside.
	OK     bool          `json:"ok"`
	Checks []doctorCheck `json:"checks"`
	Advice []string      `json:"advice"`
}

type doctorCheck struct {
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
	adviceNoCgroup = "For CPU and task limits, and one memory limit for a whole command, start shellguard in a delegated cgroup:\n" +
		"  systemd-run --user --scope --quiet -p Delegate=yes shellguard ...\n" +
		"or set SHELLGUARD_CGROUP to an empty cgroup v2 folder that it may manage."
)

func doctorCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Try each layer of the sandbox and say which hold on this machine",
		Long: `Try each layer of the sandbox and say which hold on this machine.

Each check starts this program twice, to do something forbidden to a scratch file
or socket: it must succeed without the sandbox and fail within it.

The exit code is 1 if a check fails, other than for want of a cgroup.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			ctx, stop := runUntilSignal(cmd.Context())
			defer stop()
			report, err := examineMachine(ctx)
			switch {
			case ctx.Err() != nil:
				return context.Cause(ctx)
			case err != nil:
				return err
			case asJSON:
				err = printIndentedJSON(cmd.OutOrStdout(), report)
			default:
				report.print(cmd.OutOrStdout())
			}
			if err == nil && !report.OK {
				return &exitError{code: 1}
			}
			return err
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the findings as JSON")
	cmd.AddCommand(doctorAttemptCommand())
	return cmd
}

// A doctor runs this program's own attempts under two guards.
type doctor struct {
	confined, control *guard.Guard
	targets           *attemptTargets
}

const doctorTool = "doctor"

func examineMachine(ctx context.Context) (*doctorReport, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	var registry guard.Registry
	if err := registry.Register(guard.Entry{ToolName: doctorTool, Executable: self, Profile: guard.Strict}); err != nil {
		return nil, err
	}
	d := &doctor{}
	if d.targets, err = newAttemptTargets(); err != nil {
		return nil, err
	}
	defer d.targets.close()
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

	report := &doctorReport{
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
	for _, a := range attempts {
		check := doctorCheck{Name: a.name, Layer: a.layer, Promise: a.promise, Detail: "not in force"}
		if a.name == "memory" && status.CgroupActive {
			check.Layer = "cgroup"
		}
		inForce := slices.Contains(status.Layers, check.Layer)
		if inForce {
			check.Detail = d.try(ctx, a)
			check.Holds = check.Detail == ""
		}
		report.OK = report.OK && (check.Holds || !inForce && check.Layer == "cgroup")
		report.Checks = append(report.Checks, check)
	}
	return report, nil
}

// try says what went wrong, or nothing if the promise holds.
func (d *doctor) try(ctx context.Context, a attempt) string {
	call := guard.Call{ToolName: doctorTool, Args: []string{"doctor", "attempt", a.name, a.target(d.targets)}}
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

func (r *doctorReport) print(to io.Writer) {
	if r.Confined {
		fmt.Fprintf(to, "%s, Landlock ABI %d\n\n", r.Platform, r.LandlockABI)
	} else {
		fmt.Fprintf(to, "%s, no sandbox\n\n", r.Platform)
	}
	for _, check := range r.Checks {
		verdict, detail := "ok", ""
		if !check.Holds {
			verdict, detail = "NO", ": "+check.Detail
		}
		fmt.Fprintf(to, "  %s  %-17s  %s%s\n", verdict, check.Layer, check.Promise, detail)
	}
	for _, advice := range r.Advice {
		fmt.Fprintf(to, "\n%s\n", advice)
	}
}
