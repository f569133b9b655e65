package report

import (
	"fmt"
	"strings"

	"github.com/mcp-shellguard/shellguard/audit"
)

// RuleList lists the rules for a terminal, one on each line.
func RuleList(opts Options) string {
	p := &page{Options: opts}
	rules := audit.Rules()
	widest := 0
	for _, rule := range rules {
		widest = max(widest, len(rule.ID))
	}
	for i, rule := range rules {
		switch {
		case i == 0:
			p.line(span{bold, "Flow rules"}, span{plain, " trace input to a call"})
		case rule.Flow != rules[i-1].Flow:
			p.line()
			p.line(span{bold, "Shape rules"}, span{plain, " look at the call alone"})
		}
		severity := fmt.Sprintf("  %-*s", len(audit.Critical), rule.Severity)
		id := fmt.Sprintf("  %-*s  ", widest, rule.ID)
		p.paragraph([]span{{severityStyles[rule.Severity], severity}, {plain, id}}, span{plain, rule.Title}, len(severity+id))
	}
	p.line()
	p.line(span{faint, "More on a rule: shellguard rules ID"})
	return p.out.String()
}

// RuleText explains a rule for a terminal, with code before and after the fix.
func RuleText(rule audit.Rule, opts Options) string {
	p := &page{Options: opts}
	p.line(label(audit.Finding{ID: rule.ID, Severity: rule.Severity}), span{bold, ": " + rule.Title})
	p.line(span{faint, fmt.Sprintf("%s, CWE-%d", ruleKind(rule), rule.CWE)})
	p.line()
	p.paragraph(nil, span{plain, rule.Explanation}, 0)
	for _, example := range rule.Examples {
		p.line()
		p.line(span{bold, example.Language + ", "}, span{red, "before"})
		p.code(example.Before, 4)
		if example.After != "" {
			p.line(span{bold, example.Language + ", "}, span{green, "after"})
			p.code(example.After, 4)
		}
	}
	return p.out.String()
}

// ruleMarkdown explains a rule, below a heading of the caller's.
func ruleMarkdown(rule audit.Rule) string {
	out := &strings.Builder{}
	fmt.Fprintf(out, "**%s.** %s, %s, [CWE-%[4]d](https://cwe.mitre.org/data/definitions/%[4]d.html).\n\n%s\n",
		prose(rule.Title), ruleKind(rule), rule.Severity, rule.CWE, prose(rule.Explanation))
	for _, example := range rule.Examples {
		language := strings.ToLower(example.Language)
		if example.After == "" {
			fmt.Fprintf(out, "\n%s:\n\n%s", example.Language, codeBlock(example.Before, language))
			continue
		}
		fmt.Fprintf(out, "\n%s, before and after:\n\n%s\n%s",
			example.Language, codeBlock(example.Before, language), codeBlock(example.After, language))
	}
	return out.String()
}

func ruleKind(rule audit.Rule) string {
	if rule.Flow {
		return "Flow rule"
	}
	return "Shape rule"
}
