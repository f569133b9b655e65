package main

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/mcp-shellguard/shellguard/audit"
)

// acceptedKinds says which kinds of flow count as finding a label.
var acceptedKinds = map[string][]string{"shell": {"shell"}, "option": {"option", "program"}, "code": {"code"}}

type score struct{ calls, found, servers, caught, unlabelled, shellFree, falseAlarms, undecided, errors int }

func accuracy(shellguard string) error {
	list, err := servers()
	if err != nil {
		return err
	}
	scores := map[string]*score{}
	for _, s := range list {
		if scores[s.Language] == nil {
			scores[s.Language] = &score{}
		}
		if err := scores[s.Language].add(shellguard, s); err != nil {
			return err
		}
	}
	fmt.Println("\n| Language | Labelled calls found | Servers caught | Unlabelled | False alarms in shell-free releases | Undecided in them | Errors |\n|---|---|---|---|---|---|---|")
	for _, language := range slices.Sorted(maps.Keys(scores)) {
		s := scores[language]
		fmt.Printf("| %s | %d of %d | %d of %d | %d | %d in %d | %d | %d |\n",
			language, s.found, s.calls, s.caught, s.servers, s.unlabelled, s.falseAlarms, s.shellFree, s.undecided, s.errors)
	}
	return nil
}

func (total *score) add(shellguard string, s server) error {
	if s.Vulnerable != "" {
		places, err := total.flows(shellguard, s, s.Vulnerable, acceptedKinds[s.Kind])
		if err != nil {
			return err
		}
		missed := without(s.Sinks, places)
		total.calls, total.found, total.servers = total.calls+len(s.Sinks), total.found+len(s.Sinks)-len(missed), total.servers+1
		if len(missed) < len(s.Sinks) {
			total.caught++
		}
		list(s, "missed", missed)
		if s.Complete {
			total.unlabelled += list(s, "unlabelled", without(places, s.Sinks))
		}
	}
	if s.ShellFree != "" {
		places, err := total.flows(shellguard, s, s.ShellFree, acceptedKinds["shell"])
		if err != nil {
			return err
		}
		total.shellFree++
		total.falseAlarms += list(s, "false alarm", places)
	}
	return nil
}

func without(places, others []string) []string {
	return slices.DeleteFunc(slices.Clone(places), func(place string) bool { return slices.Contains(others, place) })
}

func list(s server, what string, places []string) int {
	for _, place := range places {
		fmt.Printf("%s: %s: %s\n", s.ID, what, place)
	}
	return len(places)
}

// flows gives each "file:line" of a version that a flow of one of the kinds ends at.
func (total *score) flows(shellguard string, s server, version string, kinds []string) ([]string, error) {
	dir, err := s.tree(version)
	if err != nil {
		return nil, err
	}
	// Findings make it exit 1, so only the report tells whether it ran.
	text, failure := output(dir, shellguard, "scan", "--format", "json", "--severity-floor", "LOW")
	var report audit.Report
	if json.Unmarshal(text, &report) != nil {
		return nil, failure
	}
	if total.errors += len(report.Errors); version == s.ShellFree {
		total.undecided += report.Summary.Calls.Undecided
	}
	places := map[string]bool{}
	for _, finding := range report.Findings {
		if slices.ContainsFunc(finding.Flows, func(f audit.Flow) bool { return slices.Contains(kinds, f.Kind) }) {
			places[fmt.Sprintf("%s:%d", finding.File, finding.Line)] = true
		}
	}
	return slices.Sorted(maps.Keys(places)), nil
}
