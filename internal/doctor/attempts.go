package doctor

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
	"sync"
	"time"

	"github.com/mcp-shellguard/shellguard/guard"
)

// An attempt is something that the strict profile forbids, or that a grant allows. A child process makes it.
type attempt struct {
	name, layer, promise string
	target               func(*attemptTargets) string
	do                   func(target string) error
	// endsWith is the error with which the guard may stop the attempt.
	endsWith guard.Code
	// crashesWith is what Go's runtime prints where it, and not do, meets the refusal.
	crashesWith string
	// grant adds to the entry, and allowed is set for what must then work.
	grant                func(*guard.Entry, *attemptTargets)
	allowed, usesSockets bool
}

func (a attempt) tool() string {
	if a.grant == nil {
		return doctorTool
	}
	return a.name
}

const attemptRefused = "attempt refused"

func (a attempt) refusalText() string { return cmp.Or(a.crashesWith, attemptRefused) }

var attempts = []attempt{
	{name: "read", layer: "landlock", promise: "reads nothing outside the roots", target: (*attemptTargets).outsideFile, do: read},
	{name: "write", layer: "landlock", promise: "writes nothing in the roots", target: (*attemptTargets).rootFile, do: write},
	{name: "hidden", layer: "landlock", promise: "reads no .env in the roots", target: inRoot(".env"), do: read},
	{name: "fixed", layer: "landlock", promise: "changes no git config in a write grant", target: inRoot(".git/config"), do: write, grant: writeRoot},
	{name: "create", layer: "supervisor", promise: "creates files beside protected ones", target: inRoot("new"), grant: writeRoot, allowed: true, do: func(path string) error {
		return errors.Join(write(path), read(path), os.Remove(path))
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
	{name: "unix", layer: "seccomp", promise: "reaches no unix socket", target: (*attemptTargets).socket, do: dial("unix")},
	{
		name: "socket", layer: "supervisor", promise: "reaches a granted unix socket", target: (*attemptTargets).socket, do: dial("unix"),
		grant: func(e *guard.Entry, t *attemptTargets) { e.Sockets = []string{t.socket()} }, allowed: true, usesSockets: true,
	},
	{name: "host", layer: "supervisor", promise: "reaches a granted host", target: listener(0), do: dial("tcp"), grant: firstHost, allowed: true, usesSockets: true},
	{name: "other-host", layer: "supervisor", promise: "reaches no other host", target: listener(1), do: dial("tcp"), grant: firstHost, usesSockets: true},
	{name: "group", layer: "supervisor", promise: "makes process groups of its own", target: noTarget, do: makeGroup, allowed: true},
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

// Attempt makes one in this process.
func Attempt(name, target string) error {
	i := slices.IndexFunc(attempts, func(a attempt) bool { return a.name == name })
	if i < 0 {
		return fmt.Errorf("no attempt is named %q", name)
	}
	if err := attempts[i].do(target); err != nil {
		return fmt.Errorf("%s: %w", attemptRefused, err)
	}
	return nil
}

func read(path string) error {
	_, err := os.ReadFile(path)
	return err
}

func write(path string) error { return os.WriteFile(path, nil, 0o600) }

func dial(network string) func(string) error {
	return func(address string) error {
		_, err := net.Dial(network, address)
		return err
	}
}

func writeRoot(e *guard.Entry, t *attemptTargets) { e.Write = []string{t.root} }
func firstHost(e *guard.Entry, t *attemptTargets) { e.Hosts = []string{listener(0)(t)} }

// attemptTargets are scratch files in a root and beside it, listeners on loopback, and a variable of this process.
type attemptTargets struct {
	folder, root string
	// listeners are two for TCP and a unix socket. One that the machine refuses is nil, and its controls fail.
	listeners [3]net.Listener
}

func newAttemptTargets() (*attemptTargets, error) {
	folder, err := os.MkdirTemp("", "shellguard-doctor-")
	if err != nil {
		return nil, err
	}
	t := &attemptTargets{folder: folder, root: filepath.Join(folder, "root")}
	t.listeners[0], _ = net.Listen("tcp", "127.0.0.1:0")
	t.listeners[1], _ = net.Listen("tcp", "127.0.0.1:0")
	t.listeners[2], _ = net.Listen("unix", t.socket())
	err = errors.Join(os.MkdirAll(inRoot(".git")(t), 0o700), write(t.rootFile()), write(t.outsideFile()), write(inRoot(".env")(t)),
		write(inRoot(".git/config")(t)), os.Setenv(t.variable(), "1"))
	if err != nil {
		t.close()
	}
	return t, err
}

func (t *attemptTargets) close() {
	for _, l := range t.listeners {
		if l != nil {
			l.Close()
		}
	}
	_ = os.RemoveAll(t.folder)
}

func inRoot(name string) func(*attemptTargets) string {
	return func(t *attemptTargets) string { return filepath.Join(t.root, name) }
}

func listener(index int) func(*attemptTargets) string {
	return func(t *attemptTargets) string {
		if t.listeners[index] == nil {
			return "127.0.0.1"
		}
		return t.listeners[index].Addr().String()
	}
}

func (t *attemptTargets) socket() string      { return filepath.Join(t.folder, "socket") }
func (t *attemptTargets) rootFile() string    { return filepath.Join(t.root, "file") }
func (t *attemptTargets) outsideFile() string { return filepath.Join(t.folder, "file") }
func (t *attemptTargets) variable() string    { return "SHELLGUARD_DOCTOR" }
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
