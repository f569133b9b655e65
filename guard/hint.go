package guard

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/mcp-shellguard/shellguard/internal/sandbox"
)

// Landlock tells nobody what it refused, so most refusals are known only by how programs report one.
var refusalWords = regexp.MustCompile(`(?i)permission denied|not permitted|\b(EACCES|EPERM|EAI_AGAIN)\b|` +
	`name resolution|could not resolve|couldn't connect|not a git repository|error while loading shared|` +
	`cannot find (module|package)|no module named`)

const maxNamedDenials = 10

func (a *admission) noteDenial(denial sandbox.Denial) {
	if len(a.denials) < maxNamedDenials {
		a.denials = append(a.denials, denial)
	}
}

// hint is for a confined command that has failed, and empty if nothing suggests that the sandbox was the cause.
func (a *admission) hint() string {
	if len(a.denials) == 0 && !refusalWords.Match(a.stderr.tail) {
		return ""
	}
	var text strings.Builder
	text.WriteString("The command may have failed for want of a grant. It had:\n" + a.spec.Grants.Explain() + "\n")
	for _, denial := range a.denials {
		text.WriteString(sandbox.Printable(inPolicyTerms(denial)) + "\n")
	}
	return text.String() + "The operator can add more with --root, or with read, write, exec, network, hosts, sockets or env in the tool's entry."
}

func inPolicyTerms(denial sandbox.Denial) string {
	var settings []string
	for _, advice := range denial.Grants {
		switch advice.Flag {
		case "network":
			settings = append(settings, "network = true")
		case "host", "socket":
			settings = append(settings, fmt.Sprintf("%ss = [%q]", advice.Flag, advice.Value))
		default:
			settings = append(settings, fmt.Sprintf("%s = [%q]", advice.Flag, advice.Value))
		}
	}
	if denial.Grants = nil; settings == nil {
		return denial.String()
	}
	return denial.String() + "; allow with " + strings.Join(settings, ", ")
}
