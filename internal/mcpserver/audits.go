package mcpserver

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcp-shellguard/shellguard/audit"
	"github.com/mcp-shellguard/shellguard/guard"
	"github.com/mcp-shellguard/shellguard/internal/report"
)

// A scanJob is audit_source's input and, once its path is resolved, the scanning process's.
type scanJob struct {
	Path          nonEmpty       `json:"path" jsonschema:"A file or folder inside a root. A relative path starts at the server's working directory, or else at the first root"`
	IgnoreGlobs   globList       `json:"ignoreGlobs,omitempty" jsonschema:"Files and folders to skip, such as **/*.test.ts. node_modules and what .gitignore ignores are skipped anyway"`
	SeverityFloor audit.Severity `json:"severityFloor,omitempty" jsonschema:"Leave out findings below this. The default is LOW"`
	FlowsOnly     bool           `json:"flowsOnly,omitempty" jsonschema:"Report only the calls that untrusted input is traced to"`
	MaxBytes      positive       `json:"maxBytes,omitempty" jsonschema:"Keep the report to about this size, by leaving out the least severe findings"`
}

func (s *server) auditSource(ctx context.Context, request *mcp.CallToolRequest, job scanJob) (audit.Report, error) {
	path, err := s.guard.Resolve(string(job.Path))
	if err := s.log.record(decision{Tool: request.Params.Name, Path: string(job.Path)}, err); err != nil {
		return audit.Report{}, err
	}
	job.Path = nonEmpty(path)
	token := request.Params.GetProgressToken()
	if err := s.scanner.slots.take(ctx); err != nil {
		return audit.Report{}, err
	}
	defer s.scanner.slots.release()
	result, size, err := s.scanner.scan(ctx, job, func(done, total int) {
		if token != nil {
			// A client that can't be told will not get the result either.
			_ = request.Session.NotifyProgress(ctx, &mcp.ProgressNotificationParams{
				ProgressToken: token, Progress: float64(done), Total: float64(total), Message: fmt.Sprintf("%d of %d files", done, total),
			})
		}
	})
	if err != nil {
		return audit.Report{}, err
	}
	return *result, s.reserveReply(ctx, 2*size)
}

// fitReport drops the least severe findings of a report that is too large, and says so among its errors.
func fitReport(full audit.Report, maxBytes int) audit.Report {
	budget := budgetFor(maxBytes)
	if replyCostOf(full) <= budget {
		return full
	}
	const noteCost = 600
	fitted := audit.Report{Summary: full.Summary}
	budget -= replyCostOf(fitted) + noteCost
	forErrors := budget / 8
	budget -= forErrors
	fitted.Errors = whatFits(full.Errors, &forErrors)
	budget += forErrors
	fitted.Findings = whatFits(full.Findings, &budget)
	fitted.Undecided = whatFits(full.Undecided, &budget)
	fitted.Warnings = whatFits(full.Warnings, &budget)
	fitted.Errors = append(fitted.Errors, audit.Error{File: ".", Message: fmt.Sprintf(
		"the %d least severe findings and %d errors are left out, to keep the reply to %d bytes: narrow the path, or use severityFloor or flowsOnly",
		len(full.Findings)+len(full.Undecided)-len(fitted.Findings)-len(fitted.Undecided), len(full.Errors)-len(fitted.Errors), budgetFor(maxBytes)/2)})
	return fitted
}

// replyCostOf counts both copies of a part of a report, and the commas after them.
func replyCostOf(part any) int {
	structured, _ := json.Marshal(part) // a report's types always encode
	text, _ := json.Marshal(string(structured))
	return len(structured) + len(text)
}

func whatFits[T any](items []T, budget *int) []T {
	for i, item := range items {
		cost := replyCostOf(item)
		if cost > *budget {
			return items[:i:i]
		}
		*budget -= cost
	}
	return items
}

type reportInput struct {
	Findings reportJSON    `json:"findings" jsonschema:"The whole result of audit_source, or just its list of findings"`
	Format   report.Format `json:"format" jsonschema:"markdown for people, sarif for code scanning"`
}

type reportOutput struct {
	Report       string `json:"report"`
	MimeType     string `json:"mimeType"`
	OmittedBytes int    `json:"omittedBytes,omitempty" jsonschema:"How many bytes were cut from the middle of the report to fit the reply"`
}

func (s *server) auditReport(ctx context.Context, _ *mcp.CallToolRequest, in reportInput) (reportOutput, error) {
	if err := s.reserveReply(ctx, maxReplyBytes); err != nil {
		return reportOutput{}, err
	}
	data := []byte(in.Findings.RawMessage)
	// Some clients pass an argument that may have several types as a string.
	if quoted := ""; json.Unmarshal(data, &quoted) == nil {
		data = []byte(quoted)
	}
	parsed, err := audit.ParseReport(data)
	if err != nil {
		return reportOutput{}, newError(guard.CodeDenied, "invalid arguments: findings: %v", err)
	}
	// With no root, no scan has named a file, and any folder serves.
	dir, _ := s.guard.Resolve(".")
	text, mimeType, err := report.Render(parsed, string(in.Format), report.Options{Dir: dir, Version: s.Version})
	if err != nil {
		return reportOutput{}, newError(guard.CodeDenied, "%v", err)
	}
	text, omitted := endsOf(text).fit(replyBudget)
	if omitted > 0 && (in.Format == report.JSON || in.Format == report.SARIF) {
		return reportOutput{}, newError(guard.CodeDenied,
			"the report doesn't fit a reply of %d MiB, and %s can't be cut: pass fewer findings, or run `shellguard scan --output FILE`", maxReplyBytes>>20, in.Format)
	}
	return reportOutput{text, mimeType, omitted}, nil
}
