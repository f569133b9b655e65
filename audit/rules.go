package audit

import "github.com/mcp-shellguard/shellguard/internal/audit/rules"

// Rule describes one kind of finding.
type Rule struct {
	ID       string
	Severity Severity
	// Flow is true for a rule that needs a path from input to the call, and false for one that looks at the call alone.
	Flow bool
	// CWE is the weakness's number in the Common Weakness Enumeration.
	CWE   int
	Title string
	// Explanation is one paragraph, with code in backticks.
	Explanation string
	// Examples has one entry for each language that the rule applies to.
	Examples []Example
}

// Example is code on which a rule fires, and what `scan --fix` makes of it.
type Example struct {
	// Language is JavaScript, Python or Go.
	Language string
	// After is empty where no checked edit is known.
	Before, After string
}

// Rules returns the flow rules and then the shape rules, each from the most severe down.
func Rules() []Rule {
	var all []Rule
	for _, rule := range rules.All() {
		all = append(all, publicRule(rule))
	}
	return all
}

// RuleByID looks up the rule that a finding's ID names.
func RuleByID(id string) (Rule, bool) {
	rule, ok := rules.ByID(id)
	return publicRule(rule), ok
}

func publicRule(rule rules.Rule) Rule {
	public := Rule{
		ID: rule.ID, Severity: Severity(rule.Severity), Flow: rule.Flow,
		CWE: rule.CWE, Title: rule.Title, Explanation: rule.Explanation,
	}
	for _, example := range rule.Examples {
		public.Examples = append(public.Examples, Example(example))
	}
	return public
}
