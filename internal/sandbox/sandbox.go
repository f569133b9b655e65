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
	// ErrOutOfMemory means that the memory limit ended the command.
	ErrOutOfMemory = errors.New("out of memory")
)

// Limits bound a confined command. Zero means no limit.
type Limits struct {
	OpenFiles int
	// MemoryBytes is for what the whole command uses. Without a cgroup it is measured, and may be passed for a moment.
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
	// WatchFiles has Denied hear of every refused file and program, at a cost to each open. Without it, only hosts and
	// sockets are named.
	WatchFiles bool
	// ShowHome has what the real home folder holds appear in the private one when the command looks for it, so that it
	// is either read or denied. It needs WatchFiles.
	ShowHome bool
	// AdoptOrphans makes this process the parent of the command's orphans, which Yama would otherwise keep the supervisor
	// from serving. It is for a process that has no other children, since it reaps them all.
	AdoptOrphans bool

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
	if err := spec.furnish(private); err != nil {
		return Exit{}, fmt.Errorf("filling the private folder: %w", err)
	}
	return run(ctx, &spec, private)
}

// Support is what the kernel offers.
type Support struct {
	LandlockABI int
	// supervised is set where this process can be asked about a command's calls, and read their arguments.
	supervised bool
	// takesDescriptors is set where it can also use the command's sockets, terminals and watchers.
	takesDescriptors bool
}

const (
	noSupervisor  = "seccomp's listener is taken or the command's memory can't be read, as in some containers, or /proc is missing"
	noDescriptors = "pidfd_getfd is refused, as by Docker without --cap-add SYS_PTRACE"
)

// Supervised reports whether the supervisor can answer a command's calls.
func (s Support) Supervised() bool { return s.supervised }

// RelaysSockets reports whether hosts and unix sockets can be granted.
func (s Support) RelaysSockets() bool { return s.takesDescriptors }

// Shortfall says what a machine that can confine still can't offer, and why. It is empty where that is nothing.
func (s Support) Shortfall() string {
	const sockets = "hosts, unix sockets, pseudo-terminals, file watching"
	switch {
	case !s.supervised:
		return noSupervisor + ". So there are no " + sockets + ", process groups, named denials or changes of modes and times, " +
			"and nothing can be created, renamed or removed at the top of a write grant or beside a protected path"
	case !s.takesDescriptors:
		return noDescriptors + ". So there are no " + sockets + " or user names"
	}
	return ""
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
