//go:build linux && (amd64 || arm64)

package sandbox

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

const (
	cgroupMount = "/sys/fs/cgroup"
	// cpuPeriod is the kernel's default accounting period, in microseconds.
	cpuPeriod = 100_000
)

// CgroupParent is a cgroup below which each command gets its own.
type CgroupParent struct{ Path string }

// FindCgroupParent readies the named cgroup, or with no name this process's own if that was delegated to it, and
// starts a trial process below it. The error says why there is none to use.
func FindCgroupParent(named string) (*CgroupParent, error) {
	if named == "" {
		return delegatedCgroup()
	}
	return prepareCgroupParent(named)
}

var delegatedCgroup = sync.OnceValues(func() (*CgroupParent, error) {
	if !isCgroup2(cgroupMount) {
		return nil, fmt.Errorf("%s is not a cgroup v2 mount", cgroupMount)
	}
	membership, err := os.ReadFile("/proc/self/cgroup")
	if err != nil {
		return nil, err
	}
	_, rest, _ := strings.Cut("\n"+string(membership), "\n0::")
	relative, _, _ := strings.Cut(rest, "\n")
	own := filepath.Join(cgroupMount, relative)
	if !markedDelegated(own) {
		return nil, fmt.Errorf("%s is not delegated to this process", own)
	}
	if err := checkControllers(own); err != nil {
		return nil, err
	}
	// A cgroup that hands controllers down may hold no process itself, so this one steps into a child.
	self := strconv.Itoa(os.Getpid())
	if !slices.Equal(readWords(own, "cgroup.procs"), []string{self}) {
		return nil, fmt.Errorf("%s holds other processes too", own)
	}
	leaf := filepath.Join(own, "guard")
	if err := os.MkdirAll(leaf, 0o755); err != nil {
		return nil, err
	}
	if err := writeControl(leaf, "cgroup.procs", self); err != nil {
		return nil, err
	}
	return prepareCgroupParent(own)
})

// markedDelegated looks for systemd's mark. Being able to write a cgroup, as root always is, doesn't make it ours.
func markedDelegated(path string) bool {
	return slices.ContainsFunc([]string{"user.delegate", "trusted.delegate"}, func(name string) bool {
		var value [1]byte
		_, err := unix.Getxattr(path, name, value[:])
		return err == nil && value[0] == '1'
	})
}

func isCgroup2(path string) bool {
	var info unix.Statfs_t
	return unix.Statfs(path, &info) == nil && info.Type == unix.CGROUP2_SUPER_MAGIC
}

func checkControllers(path string) error {
	available := readWords(path, "cgroup.controllers")
	for _, controller := range []string{"cpu", "memory", "pids"} {
		if !slices.Contains(available, controller) {
			return fmt.Errorf("%s lacks the %s controller", path, controller)
		}
	}
	return nil
}

func prepareCgroupParent(path string) (*CgroupParent, error) {
	if !filepath.IsAbs(path) || !isCgroup2(path) {
		return nil, fmt.Errorf("%q is not the absolute path of a cgroup v2 folder", path)
	}
	if err := checkControllers(path); err != nil {
		return nil, err
	}
	if err := writeControl(path, "cgroup.subtree_control", "+cpu +memory +pids"); err != nil {
		return nil, err
	}
	parent := &CgroupParent{path}
	trial, err := parent.create(Limits{MemoryBytes: 256 << 20, CPUs: 1, Tasks: 1})
	if err != nil {
		return nil, err
	}
	defer trial.remove()
	if err := newTable().try(trial.fd); err != nil {
		return nil, fmt.Errorf("below %s: %w", path, err)
	}
	return parent, nil
}

// A cgroup holds one command.
type cgroup struct {
	path string
	fd   int
}

func (p *CgroupParent) create(limits Limits) (*cgroup, error) {
	path, err := os.MkdirTemp(p.Path, "shellguard-")
	if err != nil {
		return nil, fmt.Errorf("making a cgroup: %w", err)
	}
	c := &cgroup{path: path, fd: -1}
	if err = c.setLimits(limits); err == nil {
		c.fd, err = unix.Open(path, unix.O_PATH|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
	}
	if err != nil {
		_ = unix.Rmdir(path)
		return nil, fmt.Errorf("making a cgroup: %w", err)
	}
	return c, nil
}

func (c *cgroup) setLimits(limits Limits) error {
	// A kernel without swap accounting lacks this file.
	if err := writeControl(c.path, "memory.swap.max", "0"); err != nil && !errors.Is(err, os.ErrNotExist) {
		return err
	}
	err := errors.Join(
		writeControl(c.path, "memory.max", strconv.FormatInt(limits.MemoryBytes, 10)),
		writeControl(c.path, "memory.oom.group", "1"),
	)
	if limits.CPUs > 0 {
		err = errors.Join(err, writeControl(c.path, "cpu.max", fmt.Sprintf("%.0f %d", limits.CPUs*cpuPeriod, cpuPeriod)))
	}
	if limits.Tasks > 0 {
		err = errors.Join(err, writeControl(c.path, "pids.max", strconv.Itoa(limits.Tasks)))
	}
	return err
}

func (c *cgroup) kill() { _ = writeControl(c.path, "cgroup.kill", "1") }

func (c *cgroup) ranOutOfMemory() bool {
	events := readWords(c.path, "memory.events")
	i := slices.Index(events, "oom_kill")
	return i >= 0 && i+1 < len(events) && events[i+1] != "0"
}

// remove waits for killed processes to leave, which takes longer the more memory they give back.
func (c *cgroup) remove() {
	unix.Close(c.fd)
	for pause := time.Millisecond; errors.Is(unix.Rmdir(c.path), unix.EBUSY) && pause < 5*time.Second; pause *= 2 {
		time.Sleep(pause)
	}
}

func writeControl(folder, name, value string) error {
	file, err := os.OpenFile(filepath.Join(folder, name), os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	defer file.Close()
	_, err = file.WriteString(value)
	return err
}

func readWords(folder, name string) []string {
	content, _ := os.ReadFile(filepath.Join(folder, name))
	return strings.Fields(string(content))
}
