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
	guardLeaf   = "guard"
	// cpuPeriod is the kernel's default accounting period, in microseconds.
	cpuPeriod = 100_000
)

// CgroupParent is a cgroup below which each command gets its own.
type CgroupParent struct {
	Path        string
	controllers []string
}

// Has reports whether "cpu", "memory" or "pids" is limited there. systemd doesn't always delegate all three.
func (p *CgroupParent) Has(controller string) bool { return slices.Contains(p.controllers, controller) }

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
	// Another guard of the same program may have been here first.
	if filepath.Base(own) == guardLeaf && markedDelegated(filepath.Dir(own)) {
		return prepareCgroupParent(filepath.Dir(own))
	}
	if !markedDelegated(own) {
		return nil, fmt.Errorf("%s is not delegated to this process", own)
	}
	if _, err := usableControllers(own); err != nil {
		return nil, err
	}
	// A cgroup that hands controllers down may hold no process itself, so this one steps into a child. It takes along
	// those that started it, such as the npm package's launcher.
	members, line := readWords(own, "cgroup.procs"), ancestry()
	if slices.ContainsFunc(members, func(pid string) bool { return !slices.Contains(line, pid) }) {
		return nil, fmt.Errorf("%s holds other processes too", own)
	}
	leaf := filepath.Join(own, guardLeaf)
	if err := os.MkdirAll(leaf, 0o755); err != nil {
		return nil, err
	}
	for _, pid := range members {
		if err := writeControl(leaf, "cgroup.procs", pid); err != nil {
			return nil, err
		}
	}
	return prepareCgroupParent(own)
})

// ancestry gives the ids of this process, its parent and so on.
func ancestry() (line []string) {
	for pid := strconv.Itoa(os.Getpid()); pid != "0" && !slices.Contains(line, pid); {
		line = append(line, pid)
		status := readWords("/proc/"+pid, "status")
		if i := slices.Index(status, "PPid:"); i >= 0 {
			pid = status[i+1]
		}
	}
	return line
}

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

func usableControllers(path string) ([]string, error) {
	usable := slices.DeleteFunc(readWords(path, "cgroup.controllers"), func(controller string) bool {
		return controller != "cpu" && controller != "memory" && controller != "pids"
	})
	if len(usable) == 0 {
		return nil, fmt.Errorf("%s has none of the cpu, memory and pids controllers", path)
	}
	return usable, nil
}

func prepareCgroupParent(path string) (*CgroupParent, error) {
	if !filepath.IsAbs(path) || !isCgroup2(path) {
		return nil, fmt.Errorf("%q is not the absolute path of a cgroup v2 folder", path)
	}
	controllers, err := usableControllers(path)
	if err != nil {
		return nil, err
	}
	if err := writeControl(path, "cgroup.subtree_control", "+"+strings.Join(controllers, " +")); err != nil {
		return nil, err
	}
	parent := &CgroupParent{path, controllers}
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
	if err = c.setLimits(limits, p); err == nil {
		c.fd, err = unix.Open(path, unix.O_PATH|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
	}
	if err != nil {
		_ = unix.Rmdir(path)
		return nil, fmt.Errorf("making a cgroup: %w", err)
	}
	return c, nil
}

func (c *cgroup) setLimits(limits Limits, parent *CgroupParent) (err error) {
	if parent.Has("memory") {
		// A kernel without swap accounting lacks this file.
		if err := writeControl(c.path, "memory.swap.max", "0"); err != nil && !errors.Is(err, os.ErrNotExist) {
			return err
		}
		err = errors.Join(
			writeControl(c.path, "memory.max", strconv.FormatInt(limits.MemoryBytes, 10)),
			writeControl(c.path, "memory.oom.group", "1"),
		)
	}
	if limits.CPUs > 0 && parent.Has("cpu") {
		err = errors.Join(err, writeControl(c.path, "cpu.max", fmt.Sprintf("%.0f %d", limits.CPUs*cpuPeriod, cpuPeriod)))
	}
	if limits.Tasks > 0 && parent.Has("pids") {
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
