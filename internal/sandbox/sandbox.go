// Package sandbox starts a process under limits and confinement, and ends everything that it started.
//
// On linux/amd64 and linux/arm64 the confinement is Landlock, a seccomp allowlist, rlimits, no_new_privs, an empty
// capability set and, where one is delegated, a cgroup. Elsewhere only Spec.Unconfined runs.
package sandbox

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"syscall"
)

var (
	// ErrUnavailable means that this machine cannot confine. Nothing was started.
	ErrUnavailable = errors.New("the sandbox is unavailable")
	// ErrOutOfMemory means that the cgroup's memory limit ended the command.
	ErrOutOfMemory = errors.New("out of memory")
)

// Limits bound a confined command. Zero means no limit.
type Limits struct {
	OpenFiles int
	// MemoryBytes is for the whole command in a cgroup, and otherwise for each process's data segment.
	MemoryBytes int64
	// CPUs and Tasks need a cgroup.
	CPUs  float64
	Tasks int
}

// Spec describes one run.
type Spec struct {
	Program Program
	Args    []string
	// Env is added to the PATH, HOME and TMPDIR that every command gets, and may replace them.
	Env map[string]string
	// Dir is the working directory; the private folder when empty.
	Dir    string
	Grants Grants
	Limits Limits
	Cgroup *CgroupParent

	// Stdout and Stderr are never written at the same time. An error from either ends the command and is Run's.
	Stdout, Stderr io.Writer
	// InheritStdio hands the command this process's three streams instead. It needs confinement.
	InheritStdio bool
	// Stdio's files are handed to the command in place of /dev/null and the pipes to Stdout and Stderr. Any may be nil.
	// They stay the caller's to close, which it may do once Started is called.
	Stdio [3]*os.File
	// Signals are passed on to the command's first process.
	Signals <-chan os.Signal
	// Started is called once the command runs.
	Started func(pid int)
	// Denied is called for each distinct refusal, never twice at once and not after Run returns. It must not block.
	Denied func(Denial)
	// WatchFiles has Denied hear of every refused file and program, at a cost to each open. Without it, those are
	// named only where the supervisor sees them anyway.
	WatchFiles bool

	// Unconfined disregards Grants' paths, Limits and Cgroup.
	Unconfined bool
}

// Exit is how a command ended. PID is zero if it never started.
type Exit struct {
	PID int
	// Code is 128 plus the signal's number where Signal is not zero.
	Code   int
	Signal syscall.Signal
}

// Run starts the command and returns once it and all that it started are gone. When ctx ends it, the error is the
// context's cause.
func Run(ctx context.Context, spec Spec) (Exit, error) {
	if ctx.Err() != nil {
		return Exit{}, context.Cause(ctx)
	}
	run := runUnconfined
	if !spec.Unconfined {
		if _, err := Probe(); err != nil {
			return Exit{}, err
		}
		if g := spec.Grants; len(g.Hosts)+len(g.Sockets)+len(g.DenyRead)+len(g.DenyWrite) > 0 {
			return Exit{}, fmt.Errorf("%w: hosts, sockets and denied paths are not enforced", ErrUnavailable)
		}
		run = runConfined
	}
	private, err := makePrivateFolder()
	if err != nil {
		return Exit{}, fmt.Errorf("making the private folder: %w", err)
	}
	defer removePrivateFolder(private)
	if spec.Dir == "" {
		spec.Dir = private
	}
	return run(ctx, &spec, private)
}

// Support is what the kernel offers.
type Support struct {
	LandlockABI int
	// judgesSignals is set where Landlock doesn't scope signals and this process can be asked about each instead.
	judgesSignals bool
}

// scopesSignals reports whether Landlock keeps signals inside the sandbox. Where it doesn't, seccomp does.
func (s Support) scopesSignals() bool { return s.LandlockABI >= 6 }

func (s *Spec) argv() []string { return append([]string{s.Program.Path}, s.Args...) }

func exitOf(pid int, status syscall.WaitStatus) Exit {
	if status.Signaled() {
		return Exit{PID: pid, Code: 128 + int(status.Signal()), Signal: status.Signal()}
	}
	return Exit{PID: pid, Code: status.ExitStatus()}
}
