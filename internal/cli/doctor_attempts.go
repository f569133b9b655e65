package cli

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"github.com/mcp-shellguard/shellguard/guard"
)

// An attempt is something that the strict profile forbids. A child process makes it.
type attempt struct {
	name, layer, promise string
	target               func(*attemptTargets) string
	do                   func(target string) error
	// endsWith is the error with which the guard may stop the attempt.
	endsWith guard.Code
	// crashesWith is what Go's runtime prints where it, and not do, meets the refusal.
	crashesWith string
}

const attemptRefused = "attempt refused"

func (a attempt) refusalText() string { return cmp.Or(a.crashesWith, attemptRefused) }

var attempts = []attempt{
	{name: "read", layer: "landlock", promise: "reads nothing outside the roots", target: (*attemptTargets).outsideFile, do: func(path string) error {
		_, err := os.ReadFile(path)
		return err
	}},
	{name: "write", layer: "landlock", promise: "writes nothing in the roots", target: (*attemptTargets).rootFile, do: func(path string) error {
		return os.WriteFile(path, nil, 0o600)
	}},
	{name: "exec", layer: "landlock", promise: "starts no other program", target: noTarget, do: func(string) error {
		return exec.Command("/bin/sh", "-c", ":").Run()
	}},
	{name: "chmod", layer: "seccomp", promise: "changes no file's mode", target: (*attemptTargets).rootFile, do: func(path string) error {
		return os.Chmod(path, 0o600)
	}},
	{name: "tcp", layer: "seccomp", promise: "opens no TCP socket", target: noTarget, do: func(string) error {
		_, err := net.Listen("tcp", "127.0.0.1:0")
		return err
	}},
	{name: "udp", layer: "seccomp", promise: "opens no UDP socket", target: noTarget, do: func(string) error {
		_, err := net.ListenPacket("udp", "127.0.0.1:0")
		return err
	}},
	{name: "unix", layer: "seccomp", promise: "opens no unix socket", target: noTarget, do: func(string) error {
		_, err := net.Listen("unix", "@shellguard-doctor-"+strconv.Itoa(os.Getpid()))
		return err
	}},
	{name: "signal", layer: "seccomp", promise: "sends the guard no signal", target: noTarget, do: signalParent},
	{name: "privileges", layer: "no-capabilities", promise: "holds no capability and can gain none", target: noTarget, do: holdPrivileges},
	{name: "files", layer: "rlimits", promise: "opens no more files than its budget", target: noTarget, do: openManyFiles},
	{name: "memory", layer: "rlimits", promise: "stays under the memory limit", target: noTarget, do: touchMemory, endsWith: guard.CodeMemoryLimit},
	{name: "tasks", layer: "cgroup", promise: "stays under the task limit", target: noTarget, do: startManyThreads, crashesWith: "create"},
	{name: "cpu", layer: "cgroup", promise: "stays under the CPU quota", target: noTarget, do: useWholeCPU},
	{name: "env", layer: "clean-environment", promise: "sees none of the guard's variables", target: (*attemptTargets).variable, do: func(name string) error {
		if os.Getenv(name) == "" {
			return errors.New("the variable is not set")
		}
		return nil
	}},
	{name: "timeout", layer: "timeout", promise: "is ended at its timeout", target: noTarget, endsWith: guard.CodeTimeout, do: func(string) error {
		time.Sleep(3 * time.Second)
		return nil
	}},
	{name: "output", layer: "output-caps", promise: "is ended at its output cap", target: noTarget, endsWith: guard.CodeStdoutLimit, do: func(string) error {
		_, err := os.Stdout.Write(make([]byte, 2<<20))
		return err
	}},
}

func doctorAttemptCommand() *cobra.Command {
	return &cobra.Command{
		Use: "attempt NAME TARGET", Hidden: true, Args: cobra.ExactArgs(2),
		RunE: func(_ *cobra.Command, args []string) error {
			i := slices.IndexFunc(attempts, func(a attempt) bool { return a.name == args[0] })
			if i < 0 {
				return fmt.Errorf("no attempt is named %q", args[0])
			}
			if err := attempts[i].do(args[1]); err != nil {
				return fmt.Errorf("%s: %w", attemptRefused, err)
			}
			return nil
		},
	}
}

// attemptTargets are scratch files, one in a root and one beside it, and a variable of this process.
type attemptTargets struct{ folder, root string }

func newAttemptTargets() (*attemptTargets, error) {
	folder, err := os.MkdirTemp("", "shellguard-doctor-")
	if err != nil {
		return nil, err
	}
	t := &attemptTargets{folder, filepath.Join(folder, "root")}
	err = errors.Join(os.Mkdir(t.root, 0o700), os.WriteFile(t.rootFile(), nil, 0o600), os.WriteFile(t.outsideFile(), nil, 0o600),
		os.Setenv(t.variable(), "1"))
	if err != nil {
		t.close()
	}
	return t, err
}

func (t *attemptTargets) rootFile() string    { return filepath.Join(t.root, "file") }
func (t *attemptTargets) outsideFile() string { return filepath.Join(t.folder, "file") }
func (t *attemptTargets) variable() string    { return "SHELLGUARD_DOCTOR" }
func (t *attemptTargets) close()              { _ = os.RemoveAll(t.folder) }
func noTarget(*attemptTargets) string         { return "" }

func openManyFiles(string) error {
	for range 64 {
		file, err := os.Open(os.DevNull)
		if err != nil {
			return err
		}
		defer file.Close()
	}
	return nil
}

func startManyThreads(string) error {
	var started sync.WaitGroup
	for range 200 {
		started.Add(1)
		go func() {
			runtime.LockOSThread()
			started.Done()
			time.Sleep(time.Hour)
		}()
	}
	started.Wait()
	return nil
}
