package survey

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/mcp-shellguard/shellguard/audit"
	"github.com/mcp-shellguard/shellguard/internal/clients"
	"github.com/mcp-shellguard/shellguard/internal/packages"
)

// A Result is what a scan says of a server's code.
type Result struct {
	Status Status
	Why    string
	// Findings are those with a flow, and one for each undecided call.
	Findings []audit.Finding
}

// AsForeign sets the options under which someone else's code is scanned.
func AsForeign(opts *audit.Options, code packages.Code) {
	opts.Dir, opts.Foreign, opts.Dependencies = code.Dir, true, true
}

// scanTimeout keeps one server from holding up the report on all.
const scanTimeout = 2 * time.Minute

// Scan reads a server's code.
func Scan(ctx context.Context, code packages.Code) (*Result, error) {
	ctx, cancel := context.WithTimeout(ctx, scanTimeout)
	defer cancel()
	opts := audit.Options{FlowsOnly: true}
	AsForeign(&opts, code)
	report, err := audit.Scan(ctx, code.Paths, opts)
	// What a script loads by a computed name is not found by following its imports.
	if err == nil && code.Around != "" && len(report.Findings) == 0 && loadsByName(code.Around) {
		report, err = audit.Scan(ctx, slices.Concat(code.Paths, []string{code.Around}), opts)
	}
	if errors.Is(err, context.DeadlineExceeded) {
		return &Result{Undecided, "its scan was stopped after two minutes; `shellguard scan` has no such limit", []audit.Finding{}}, nil
	}
	if err != nil {
		return nil, err
	}
	result := &Result{Status: Undecided, Findings: append(report.Findings, report.Undecided...)}
	switch {
	case len(report.Findings) > 0:
		result.Status, result.Why = Reached, describeFlows(report.Findings)
	case len(report.Undecided) > 0:
		first := report.Undecided[0]
		result.Why = fmt.Sprintf("input may reach %s:%d%s: %s", first.File, first.Line, andMore(len(report.Undecided)-1), first.Why)
	case len(report.Errors) > 0:
		if result.Why = report.Errors[0].Error(); report.Summary.FilesScanned == 0 {
			result.Status = NotAnalysed
		}
	case report.Summary.Handlers == 0:
		result.Why = "no tool was found in its code, so its input could not be traced"
	default:
		result.Status = Clear
	}
	return result, nil
}

var computedImport = regexp.MustCompile(`\b(import|require)\s*\(\s*([^\s"')]|["'][^"']*["']\s*\+)|\b(import_module|__import__|spec_from_file_location|iter_modules)\(`)

func loadsByName(dir string) (found bool) {
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
		case entry.IsDir() && path != dir && (strings.HasPrefix(entry.Name(), ".") || entry.Name() == "node_modules" || entry.Name() == "site-packages"):
			return fs.SkipDir
		case entry.Type().IsRegular() && audit.IsSource(path):
			text, _ := os.ReadFile(path) // the scan reports what can't be read
			for _, match := range computedImport.FindAll(text, -1) {
				// In Python, "import (" begins a list of names.
				if found = filepath.Ext(path) != ".py" || match[len(match)-1] == '('; found {
					return fs.SkipAll
				}
			}
		}
		return nil
	})
	return found
}

var flowEnds = map[string]string{
	"shell": "a shell", "code": "code that is run", "program": "the choice of a program", "launch": "the start of a server",
	"option": "a program's options", "env": "a program's environment", "remote": "a remote shell",
}

// DescribeFlow says in a few words where a parameter leads.
func DescribeFlow(flow audit.Flow) string {
	input := "`" + cmp.Or(flow.Param, "input") + "`"
	if flow.Tool != "" {
		input += " of " + flow.Tool
	}
	return input + " reaches " + cmp.Or(flowEnds[flow.Kind], flow.Kind)
}

func describeFlows(findings []audit.Finding) string {
	calls := map[string]bool{}
	for _, f := range findings {
		calls[fmt.Sprint(f.File, f.Line, f.Column)] = true
	}
	first := findings[0]
	return fmt.Sprintf("%s at %s:%d%s", DescribeFlow(first.Flows[0]), first.File, first.Line, andMore(len(calls)-1))
}

func andMore(calls int) string {
	switch calls {
	case 0:
		return ""
	case 1:
		return " (and 1 more call)"
	}
	return fmt.Sprintf(" (and %d more calls)", calls)
}

// downloadFinding has no snippet, since the line may hold a secret.
func downloadFinding(entry *clients.Server, message string) audit.Finding {
	return audit.Finding{
		ID: "download_and_run", Severity: audit.Critical, Verdict: audit.Reached, File: entry.Config.Path, Line: entry.Line,
		Message: message, Flows: []audit.Flow{},
		SuggestedFix: "Install one version of the server, and name its program in `command`.",
		Fingerprint:  fmt.Sprintf("%.8x", sha256.Sum256([]byte(entry.Config.Path+"\x00"+entry.Scope+"\x00"+entry.Name))),
	}
}
