package audit

import (
	"slices"
	"sync"

	"github.com/mcp-shellguard/shellguard/internal/audit/rules"
)

// attachedRules gives the rules of the flows that are attached to a CRITICAL shape finding, by kind.
var attachedRules = map[string]string{"shell": rules.ShellInjection, "code": rules.CodeInjection}

var ruleIDs = sync.OnceValue(func() (ids []string) {
	for _, rule := range rules.All() {
		ids = append(ids, rule.ID)
	}
	return ids
})

func (c *combiner) addUnsuppressed(at *call) {
	for _, f := range at.findings {
		hadFlows := len(f.Flows) > 0
		f.Flows = slices.DeleteFunc(slices.Clone(f.Flows), func(flow Flow) bool {
			return attachedRules[flow.Kind] != "" && c.suppresses(at, attachedRules[flow.Kind])
		})
		if c.suppresses(at, f.ID) || hadFlows && len(f.Flows) == 0 {
			c.total.suppressed++
		} else {
			c.total.findings = append(c.total.findings, f)
		}
	}
}

// suppresses also asks at a copy's original, since compilers drop comments.
func (c *combiner) suppresses(at *call, ruleID string) bool {
	first := at.findings[0]
	return at.pragmas.Suppresses(first.Line, max(first.EndLine, first.Line), ruleID) ||
		c.config.offEverywhere[ruleID] || c.files.Covers(c.config.offIn[ruleID], at.path) ||
		at.original != nil && c.suppresses(at.original, ruleID)
}

func (c *combiner) warnOfPragmas() {
	for key := range c.files.withPragmas.Range {
		entry, isScanned := c.files.entries[key.(string)]
		if !isScanned || entry.Dependency || c.broken[entry.Path] {
			continue
		}
		// A file on its own lacks the flows from the others.
		for _, message := range c.document(entry.Path).pragmas.Warnings(!entry.Named) {
			c.total.warnings = append(c.total.warnings, Error{File: entry.Name, Message: message})
		}
	}
}
