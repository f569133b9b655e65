// Package solvetest runs the engine on one Python file, for the tests of its packages.
package solvetest

import (
	"cmp"
	"slices"
	"strings"
	"testing"

	"github.com/mcp-shellguard/shellguard/internal/audit/interp"
	"github.com/mcp-shellguard/shellguard/internal/audit/ir"
	"github.com/mcp-shellguard/shellguard/internal/audit/lang"
	"github.com/mcp-shellguard/shellguard/internal/audit/lang/python"
	"github.com/mcp-shellguard/shellguard/internal/audit/sink"
	"github.com/mcp-shellguard/shellguard/internal/audit/solve"
	"github.com/mcp-shellguard/shellguard/internal/audit/source"
)

const (
	path = "/server.py"
	head = "import os\nfrom mcp.server.fastmcp import FastMCP\nmcp = FastMCP()\n"
)

// Outcome is what was observed at the program's sinks.
type Outcome struct {
	solve.Result
	// Runs counts the runs of sinks.
	Runs int
	// Inputs lists each "tool/parameter" that arrived, and Doubts the reason for each doubt.
	Inputs, Doubts []string
}

// Run analyses a program that has os and an mcp server in scope. change, if set, alters the default budgets.
func Run(t *testing.T, program string, change func(*interp.Budgets)) (outcome Outcome) {
	t.Helper()
	front, budgets := python.New(oneFile(head+program)), solve.DefaultBudgets
	module, errors := front.Lower(path)
	if errors != nil {
		t.Fatal(errors)
	}
	if change != nil {
		change(&budgets)
	}
	modules, settled := []*ir.Module{module}, map[ir.Site]bool{}
	outcome.Result = solve.Analyse(&solve.Program{
		Library: lang.LibraryFor(front, modules, nil), Modules: modules, Budgets: budgets,
		Resolve:   func(_ *ir.Module, specifier string) (*ir.Module, string) { return nil, specifier },
		IsTest:    func(*ir.Module) bool { return false },
		Unsettles: func(run *sink.Call) bool { return len(run.Inputs) > 0 },
		Undecide:  func(_ ir.Site, reason string) { outcome.Doubts = with(outcome.Doubts, reason) },
		Cancelled: func() bool { return false },
		Observe: func(run *sink.Call) bool {
			outcome.note(run)
			settled[run.Site] = settled[run.Site] || len(run.Inputs) > 0
			return !settled[run.Site]
		},
	})
	return outcome
}

func (o *Outcome) note(run *sink.Call) {
	o.Runs++
	for _, input := range run.Inputs {
		if input.Doubt != nil {
			o.Doubts = with(o.Doubts, input.Doubt.Reason)
		} else {
			o.Inputs = with(o.Inputs, strings.Join(input.Tools, "|")+"/"+input.Param)
		}
	}
}

func with(sorted []string, item string) []string {
	return slices.Compact(slices.SortedFunc(slices.Values(append(sorted, item)), cmp.Compare))
}

// oneFile is a project of that text alone.
type oneFile string

func (f oneFile) Read(string) (string, error)    { return string(f), nil }
func (oneFile) Exists(file string) bool          { return file == path }
func (oneFile) In(string) []string               { return nil }
func (oneFile) Sources(source.Language) []string { return []string{path} }
func (oneFile) Manifests(string) []string        { return nil }
func (oneFile) FollowsDependencies() bool        { return false }
func (oneFile) Follow(string) string             { return "" }
