//go:build linux

// Command actor is the child process of the guard's tests. "actor ACTION ARGS..." does one thing, and on failure prints
// the error with its errno's name and exits 1. It is a program of its own because a test binary built with -race maps
// more memory than a profile allows.
package main

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

func main() {
	maps.Copy(actions, kernelActions)
	maps.Copy(actions, metadataActions)
	maps.Copy(actions, supervisedActions)
	for rest := os.Args[1:]; ; {
		step := rest
		end := slices.Index(rest, "then")
		if end >= 0 {
			step, rest = rest[:end], rest[end+1:]
		}
		if len(step) == 0 || actions[step[0]] == nil {
			fmt.Fprintln(os.Stderr, "usage: actor ACTION ARGS... [then ACTION ARGS...]...")
			os.Exit(2)
		}
		if err := actions[step[0]](step[1:]); err != nil {
			errno, _ := errors.AsType[syscall.Errno](err)
			fmt.Fprintf(os.Stderr, "%v [%s]\n", err, unix.ErrnoName(errno))
			os.Exit(1)
		}
		if end < 0 {
			return
		}
	}
}

var actions = map[string]func(args []string) error{
	"nothing": func([]string) error { return nil },
	"exit":    func(a []string) error { os.Exit(number(a[0])); return nil },
	"echo":    func(a []string) error { return show(strings.Join(a, "\x00"), nil) },
	"env":     func([]string) error { return show(strings.Join(os.Environ(), "\n"), nil) },
	"cwd":     func([]string) error { return show(os.Getwd()) },
	"stdin":   func([]string) error { return show(io.ReadAll(os.Stdin)) },
	"read":    func(a []string) error { return show(os.ReadFile(os.ExpandEnv(a[0]))) },
	"list":    func(a []string) error { _, err := os.ReadDir(os.ExpandEnv(a[0])); return err },
	"write":   func(a []string) error { return os.WriteFile(os.ExpandEnv(a[0]), []byte("written"), 0o644) },
	"remove":  func(a []string) error { return os.Remove(os.ExpandEnv(a[0])) },
	"mkdir":   func(a []string) error { return os.Mkdir(a[0], 0o755) },
	"rename":  func(a []string) error { return os.Rename(a[0], os.ExpandEnv(a[1])) },
	"link":    func(a []string) error { return os.Link(a[0], os.ExpandEnv(a[1])) },
	"stat":    func(a []string) error { _, err := os.Stat(os.ExpandEnv(a[0])); return err },
	"run":     func(a []string) error { return exec.Command(a[0], a[1:]...).Run() },
	"launch":  func(a []string) error { return show(exec.Command(a[0], a[1:]...).CombinedOutput()) },
	"sleep": func([]string) error {
		_, err := fmt.Println("pid", os.Getpid())
		time.Sleep(10 * time.Minute)
		return err
	},
	"flood":  flood,
	"litter": litter,
	"daemon": daemon,
	"copy-and-run": func([]string) error {
		self, err := os.ReadFile(os.Args[0])
		path := os.ExpandEnv("$HOME/copy")
		return errors.Join(err, os.WriteFile(path, self, 0o755), exec.Command(path, "nothing").Run())
	},
	"signal-state": func([]string) error {
		var blocked unix.Sigset_t
		err := unix.PthreadSigmask(unix.SIG_BLOCK, nil, &blocked)
		return show(fmt.Sprint(signal.Ignored(unix.SIGHUP), blocked.Val[0]), err)
	},
}

func number(text string) int {
	n, err := strconv.Atoi(text)
	if err != nil {
		panic(err)
	}
	return n
}

func show[T string | []byte](value T, err error) error {
	if err == nil {
		_, err = os.Stdout.WriteString(string(value))
	}
	return err
}

// flood writes a number of "x" to stdout or stderr.
func flood(args []string) error {
	to := map[string]*os.File{"stdout": os.Stdout, "stderr": os.Stderr}[args[0]]
	block := strings.Repeat("x", 64<<10)
	for left := number(args[1]); left > 0; left -= len(block) {
		if _, err := to.WriteString(block[:min(left, len(block))]); err != nil {
			return err
		}
	}
	return nil
}

// litter fills $HOME with what is hard to remove, and prints its path.
func litter([]string) error {
	home := os.Getenv("HOME")
	return show(home, errors.Join(
		os.WriteFile(home+"/file", nil, 0), os.Mkdir(home+"/closed", 0), os.Mkdir(home+"/blind", 0o300),
		os.Mkdir(home+"/blind/inner", 0o300), os.WriteFile(home+"/blind/inner/file", nil, 0o600),
		os.Rename(home+"/file", home+"/blind/moved"), os.Symlink("/", home+"/link"),
	))
}

// daemon leaves a child that has called setsid and holds stdout, prints its id, and then exits or stays.
func daemon(args []string) error {
	child := exec.Command(os.Args[0], "sleep")
	child.Stderr = os.Stdout
	child.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := child.Start(); err != nil {
		return err
	}
	fmt.Println("pid", child.Process.Pid)
	if args[0] == "stay" {
		return child.Wait()
	}
	return nil
}
