//go:build linux && (amd64 || arm64)

package sandbox

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/mcp-shellguard/shellguard/internal/sandbox/supervisor"
)

// Without a cgroup, the kernel can limit only what a process reserves, and runtimes reserve far more than they use. So
// the guard measures, the more often the nearer a command is to its limit.
const (
	fastestGrowth     = 4 << 30 // bytes a second
	shortestPause     = 3 * time.Millisecond
	longestPause      = 250 * time.Millisecond
	measuresToConfirm = 3
)

type memoryWatch struct {
	groups            *supervisor.Groups
	limit             int64
	timer             atomic.Pointer[time.Timer]
	exceeded, stopped atomic.Bool

	members []int
	// newest is the machine's last process id when the members were listed.
	newest string
	over   int
}

func (w *memoryWatch) start(groups *supervisor.Groups) {
	w.groups = groups
	w.measureAfter(0)
}

func (w *memoryWatch) stop() {
	w.stopped.Store(true)
	w.timer.Load().Stop()
}

func (w *memoryWatch) measureAfter(used int64) {
	pause := time.Duration(float64(w.limit-used) / fastestGrowth * float64(time.Second))
	w.timer.Store(time.AfterFunc(min(max(pause, shortestPause), longestPause), w.measure))
}

func (w *memoryWatch) measure() {
	if w.stopped.Load() {
		return
	}
	if load := readWords("/proc", "loadavg"); len(load) < 5 || load[4] != w.newest {
		w.members, w.newest = w.groups.Members(), strings.Join(load[min(4, len(load)):], "")
	}
	used, largest := w.sum(residentBytes)
	if used > w.limit && largest <= w.limit {
		// Forked processes share pages. Counting each page once is much slower.
		used, _ = w.sum(func(pid string) int64 {
			if shares, ok := sumFields(pid+"/smaps_rollup", "Pss_Anon:", "Pss_Shmem:", "SwapPss:"); ok {
				return shares
			}
			return residentBytes(pid)
		})
	}
	if w.over++; used <= w.limit {
		w.over = 0
	}
	// Between vfork and execve, two processes show the same memory.
	if largest > w.limit || w.over >= measuresToConfirm {
		w.exceeded.Store(true)
		w.groups.Kill()
		return
	}
	w.measureAfter(used)
}

func (w *memoryWatch) sum(of func(procFolder string) int64) (total, largest int64) {
	for _, pid := range w.members {
		bytes := of("/proc/" + strconv.Itoa(pid))
		total, largest = total+bytes, max(largest, bytes)
	}
	return total, largest
}

// residentBytes leaves out mapped files, which the kernel can drop.
func residentBytes(procFolder string) int64 {
	fields := []string{"RssAnon:", "RssShmem:", "VmSwap:"}
	if bytes, ok := sumFields(procFolder+"/status", fields...); ok {
		return bytes
	}
	// The first thread has ended, and others may go on.
	threads, _ := filepath.Glob(procFolder + "/task/*/status")
	for _, thread := range threads {
		if bytes, ok := sumFields(thread, fields...); ok {
			return bytes
		}
	}
	return 0
}

func sumFields(file string, names ...string) (bytes int64, found bool) {
	text, _ := os.ReadFile(file)
	for line := range strings.Lines(string(text)) {
		if name, rest, _ := strings.Cut(line, ":"); slices.Contains(names, name+":") {
			kilobytes, _ := strconv.ParseInt(strings.TrimSpace(strings.TrimSuffix(rest, "kB\n")), 10, 64)
			bytes, found = bytes+kilobytes<<10, true
		}
	}
	return bytes, found
}
