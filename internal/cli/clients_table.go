package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/mcp-shellguard/shellguard/internal/clients/survey"
	"github.com/mcp-shellguard/shellguard/internal/report"
	"github.com/mcp-shellguard/shellguard/internal/sandbox"
)

var statusInks = map[survey.Status]string{survey.Reached: inkRed, survey.Undecided: inkYellow, survey.NotAnalysed: inkYellow, survey.Clear: inkGreen}

func renderServers(result *survey.Report, opts survey.Options, display report.Options) string {
	s := &sheet{Options: display}
	if len(result.Servers) > 0 {
		s.serverTable(result.Servers, opts)
		s.WriteString("\n")
	}
	for _, failure := range result.Errors {
		s.WriteString(s.paint(inkRed, "error") + s.paint(inkPlain, ": "+opts.Machine.Tilde(failure.File)+": "+failure.Message) + "\n")
	}
	if len(result.Errors) > 0 {
		s.WriteString("\n")
	}
	s.paragraph(0, inkBold, countServers(result.Servers))
	if slices.ContainsFunc(result.Servers, isUnpinned) {
		s.paragraph(0, inkFaint, "* Not pinned: its next start may download another version.")
	}
	steps := nextSteps(result.Servers, opts)
	if len(steps) > 0 {
		s.WriteString("\nNext:\n")
	}
	widest := 0
	for _, step := range steps {
		widest = max(widest, len(step[0]))
	}
	for _, step := range steps {
		s.WriteString("  " + s.paint(inkBold, step[0]) + strings.Repeat(" ", widest-len(step[0])+2) + s.paint(inkFaint, "# "+step[1]) + "\n")
	}
	return s.String()
}

func (s *sheet) serverTable(servers []*survey.Server, opts survey.Options) {
	rows := [][]cell{{{inkFaint, "STATUS"}, {inkFaint, "SERVER"}, {inkFaint, "CLIENT"}, {inkFaint, "PROTECTED"}, {inkFaint, "PACKAGE"}, {inkFaint, "VERSION"}}}
	for _, server := range servers {
		status, protected := cell{statusInks[server.Status], string(server.Status)}, cell{inkPlain, "no"}
		if server.Disabled {
			status = cell{inkFaint, "disabled"}
		}
		if server.Protected {
			protected = cell{inkGreen, "yes"}
		} else if server.Disabled || server.Status == survey.Remote {
			protected = cell{inkFaint, "-"}
		}
		version := server.Version
		if isUnpinned(server) {
			version += "*"
		}
		rows = append(rows, []cell{
			status, {inkBold, server.Name}, {inkPlain, string(server.Client)}, protected, {inkPlain, cmp.Or(server.Package, "-")}, {inkPlain, version},
		})
	}
	widths := s.columnWidths(rows)
	s.row(rows[0], widths)
	for i, server := range servers {
		s.row(rows[i+1], widths)
		var notes []string
		if server.Why != "" && !server.Disabled {
			notes = append(notes, server.Why)
		}
		if server.Project != "" && server.Project != opts.Machine.Dir {
			notes = append(notes, "for "+opts.Machine.Tilde(server.Project))
		}
		if len(notes) > 0 {
			s.paragraph(widths[0]+2, inkFaint, strings.Join(notes, "; "))
		}
	}
}

func isUnpinned(server *survey.Server) bool { return server.Package != "" && !server.Pinned }

func countServers(servers []*survey.Server) string {
	if len(servers) == 0 {
		return "No MCP servers found."
	}
	counts, protected := map[survey.Status]int{}, 0
	for _, server := range servers {
		if server.Disabled {
			counts["disabled"]++
		} else {
			counts[server.Status]++
		}
		if server.Protected {
			protected++
		}
	}
	var parts []string
	for _, status := range append(slices.Clone(survey.Statuses), "disabled") {
		if counts[status] > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", counts[status], strings.ReplaceAll(string(status), "-", " ")))
		}
	}
	return fmt.Sprintf("%s: %s. %d protected.", quantity(len(servers), "server"), strings.Join(parts, ", "), protected)
}

func quantity(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}

// nextSteps gives commands to type, each with what it does.
func nextSteps(servers []*survey.Server, opts survey.Options) (steps [][2]string) {
	var named, configFlags string
	for _, config := range opts.Configs {
		named, configFlags = named+" "+sandbox.ShellWord(config), configFlags+" --config "+sandbox.ShellWord(config)
	}
	var fetchable, protectable int
	for _, server := range servers {
		if server.Fetchable {
			fetchable++
		}
		if server.Protectable {
			protectable++
		}
	}
	if fetchable > 0 {
		steps = append(steps, [2]string{"shellguard clients --fetch" + named, "download and scan " + quantity(fetchable, "more server")})
	}
	if worst := slices.IndexFunc(servers, func(s *survey.Server) bool { return len(s.Findings) > 0 && s.Target != "" }); worst >= 0 {
		steps = append(steps, [2]string{"shellguard scan " + sandbox.ShellWord(servers[worst].Target), "see its findings"})
	} else if len(servers) > 0 && len(servers[0].Findings) > 0 {
		steps = append(steps, [2]string{"shellguard clients --json" + named, "see every finding"})
	}
	if _, err := sandbox.Probe(); protectable > 0 && err == nil {
		steps = append(steps, [2]string{"shellguard protect" + configFlags, "confine " + quantity(protectable, "server")})
	} else if protectable > 0 {
		steps = append(steps, [2]string{"shellguard doctor", "see why this machine can't confine servers"})
	}
	return steps
}
