package audit

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/mcp-shellguard/shellguard/internal/audit/source"
)

// ParseReport reads a report in the json format, or just its list of findings.
// It takes UTF-8, and UTF-16 with a byte-order mark, as PowerShell's > writes.
func ParseReport(data []byte) (*Report, error) {
	text, err := source.Decode(data)
	if err != nil {
		return nil, err
	}
	report := &Report{}
	var target any = report
	switch trimmed := strings.TrimSpace(text); {
	case trimmed == "":
		return nil, errors.New("not a JSON report: it is empty")
	case trimmed[0] == '[':
		target = &report.Findings
	}
	if err := json.Unmarshal([]byte(text), target); err != nil {
		if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
			line, _ := source.NewText(text).Position(int(syntax.Offset) - 1)
			err = fmt.Errorf("line %d: %w", line, err)
		}
		return nil, fmt.Errorf("not a JSON report: %w", err)
	}
	if report.Findings == nil {
		return nil, errors.New(`not a JSON report: it has no "findings" list`)
	}
	for i := range report.Findings {
		f := &report.Findings[i]
		if f.ID == "" || f.File == "" {
			return nil, fmt.Errorf(`finding %d needs an "id" and a "file"`, i+1)
		}
		if f.Severity, err = ParseSeverity(string(f.Severity)); err != nil {
			return nil, fmt.Errorf("finding %d: %w", i+1, err)
		}
	}
	report.complete()
	return report, nil
}
