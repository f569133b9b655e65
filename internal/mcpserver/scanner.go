package mcpserver

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/mcp-shellguard/shellguard/audit"
	"github.com/mcp-shellguard/shellguard/guard"
)

// codeScanFailed means that the scanning process ended without a report.
const codeScanFailed guard.Code = "SHELLGUARD_SCAN_FAILED"

const (
	scanTool         = "audit_source"
	progressLine     = "progress %d %d\n"
	progressInterval = 100 * time.Millisecond
)

// A scanner audits in a process of its own. A stack overflow in a parser can't be recovered from, and the kernel holds
// that process to the roots whatever a link or an import leads to.
type scanner struct {
	guard *guard.Guard
	args  []string
	slots slots
}

// A boundedJob also names the roots, which hold imports in where the kernel can't.
type boundedJob struct {
	scanJob
	Roots []string `json:"roots"`
}

func newScanner(config Config, roots []string) (*scanner, error) {
	command := config.ScanCommand
	var registry guard.Registry
	if err := registry.Register(guard.Entry{ToolName: scanTool, Executable: command[0], Profile: guard.Permissive}); err != nil {
		return nil, err
	}
	options := guard.Options{Roots: roots, NoReplay: true, DenyRead: config.Guard.DenyRead}
	g, err := guard.New(&registry, options)
	if err != nil {
		return nil, err
	}
	status, err := g.Status(scanTool)
	if err == nil && !status.Confined && len(options.DenyRead) == 0 {
		// A scan runs nothing that it reads, so it is offered where the kernel can't confine too, unless files are withheld.
		options.Unconfined = true
		g, err = guard.New(&registry, options)
	}
	return &scanner{g, command[1:], make(slots, maxScans)}, err
}

// scan gives a report that fits a reply, and its size.
func (s *scanner) scan(ctx context.Context, job scanJob, progress func(done, total int)) (*audit.Report, int, error) {
	argument, err := marshal(boundedJob{job, s.guard.Roots()})
	if err != nil {
		return nil, 0, err
	}
	var stdout bytes.Buffer
	stderr := &progressReader{progress: progress}
	result, err := s.guard.Spawn(ctx, guard.Call{ToolName: scanTool, Args: append(slices.Clip(s.args), string(argument))}, &stdout, stderr)
	if err != nil {
		return nil, 0, err
	}
	var report audit.Report
	if result.ExitCode != 0 || json.Unmarshal(stdout.Bytes(), &report) != nil {
		failure := newError(codeScanFailed, "the scan of %s ended with code %d: %s", job.Path, result.ExitCode, cmp.Or(stderr.complaint, "it gave no report"))
		failure.Meta["exitCode"], failure.Meta["signal"] = result.ExitCode, result.Signal
		return nil, 0, failure
	}
	return &report, stdout.Len(), nil
}

// progressReader takes the scanning process's stderr.
type progressReader struct {
	progress func(done, total int)
	partial  []byte
	// complaint is the first line that is no progress. A stack trace may follow it.
	complaint string
}

func (p *progressReader) Write(data []byte) (int, error) {
	p.partial = append(p.partial, data...)
	for {
		line, rest, whole := bytes.Cut(p.partial, []byte("\n"))
		if !whole {
			return len(data), nil
		}
		var done, total int
		if _, err := fmt.Sscanf(string(line), progressLine, &done, &total); err == nil {
			p.progress(done, total)
		} else {
			p.complaint = cmp.Or(p.complaint, string(line))
		}
		p.partial = rest
	}
}

// RunScanJob is the scanning process: it writes the report to stdout and its progress to stderr.
func RunScanJob(ctx context.Context, argument string, stdout, stderr io.Writer) error {
	var job boundedJob
	if json.Unmarshal([]byte(argument), &job) != nil {
		return errors.New("not a scan job")
	}
	var lastTime time.Time
	lastDone := 0
	result, err := audit.Scan(ctx, []string{string(job.Path)}, audit.Options{
		Ignore: job.IgnoreGlobs, SeverityFloor: job.SeverityFloor, FlowsOnly: job.FlowsOnly, Roots: job.Roots,
		Progress: func(done, total int) {
			// The protocol wants progress to rise.
			if done > lastDone && (done == total || time.Since(lastTime) >= progressInterval) {
				lastDone, lastTime = done, time.Now()
				fmt.Fprintf(stderr, progressLine, done, total)
			}
		},
	})
	if err != nil {
		return err
	}
	return json.NewEncoder(stdout).Encode(fitReport(*result, int(min(job.MaxBytes, maxReplyBytes))))
}
