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
}

func (s *server) auditSource(ctx context.Context, request *mcp.CallToolRequest, job scanJob) (audit.Report, error) {
	path, err := s.guard.Resolve(string(job.Path))
	if err := s.log.record(decision{Tool: request.Params.Name, Path: string(job.Path)}, err); err != nil {
		return audit.Report{}, err
	}
	job.Path = nonEmpty(path)
	token := request.Params.GetProgressToken()
	result, err := s.scanner.scan(ctx, job, func(done, total int) {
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
	return fitReport(*result), nil
}

// fitReport drops the least severe findings of a report that no reply can hold, and says so among its errors.
func fitReport(full audit.Report) audit.Report {
	fitted := full
	budget := replyBudget / 8
	fitted.Errors = whatFits(full.Errors, &budget)
	budget += replyBudget - replyBudget/8
	fitted.Findings = whatFits(full.Findings, &budget)
	if findings, errs := len(full.Findings)-len(fitted.Findings), len(full.Errors)-len(fitted.Errors); findings+errs > 0 {
		fitted.Errors = append(fitted.Errors, audit.Error{File: ".", Message: fmt.Sprintf(
			"the %d least severe findings and %d errors are left out, since a reply holds %d MiB: narrow the path, or use severityFloor or flowsOnly",
			findings, errs, maxReplyBytes>>20)})
	}
	return fitted
}

func whatFits[T any](items []T, budget *int) []T {
	for i, item := range items {
		// Both copies, and the commas after them. A report's types always encode.
		structured, _ := json.Marshal(item)
		text, _ := json.Marshal(string(structured))
		cost := len(structured) + len(text)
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

func (s *server) auditReport(_ context.Context, _ *mcp.CallToolRequest, in reportInput) (reportOutput, error) {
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
	text, omitted := (&ends{kept: []byte(text)}).fit(replyBudget)
	if omitted > 0 && (in.Format == report.JSON || in.Format == report.SARIF) {
		return reportOutput{}, newError(guard.CodeDenied,
			"the report doesn't fit a reply of %d MiB, and %s can't be cut: pass fewer findings, or run `shellguard scan --output FILE`", maxReplyBytes>>20, in.Format)
	}
	return reportOutput{text, mimeType, omitted}, nil
}
