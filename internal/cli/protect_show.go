package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/mcp-shellguard/shellguard/internal/clients"
	"github.com/mcp-shellguard/shellguard/internal/clients/protect"
	"github.com/mcp-shellguard/shellguard/internal/sandbox"
)

const (
	// maxDenialsShown bounds those of one trial.
	maxDenialsShown = 8
	outcomeIndent   = 12
)

func shellWords(words []string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = sandbox.ShellWord(word)
	}
	return strings.Join(quoted, " ")
}

func spellGrants(machine clients.Machine, grants []clients.Grant) string {
	return protect.Flags(grants, func(value string) string { return sandbox.ShellWord(machine.Tilde(value)) })
}

func (p *protection) showPlan(changes []*protect.Change) {
	s := newSheet()
	for i, c := range changes {
		if config := c.Server.Config; i == 0 || changes[i-1].Server.Config != config {
			whose := string(config.Client)
			if config.Project != "" {
				whose += "; a project's file, which someone else may have written"
			}
			s.WriteString(s.paint(inkBold, p.Machine.Tilde(config.Path)) + s.paint(inkFaint, " ("+whose+")") + "\n")
		}
		if c.Reason != nil {
			s.paragraph(2, inkFaint, c.Server.Name+": left alone: "+c.Reason.Error())
		} else {
			s.line(2, inkBold, c.Server.Name)
			p.showChange(s, c)
		}
	}
	if len(changes) > 0 {
		fmt.Println(s.String())
	}
}

func (p *protection) showChange(s *sheet, c *protect.Change) {
	field := func(name, text string) {
		s.WriteString("    " + s.paint(inkFaint, fmt.Sprintf("%-9s", name)) + s.paint(inkPlain, text) + "\n")
	}
	assignments, argv := c.Shown()
	if p.undo {
		field("becomes", shellWords(argv))
		return
	}
	field("starts", shellWords(slices.Concat(assignments, argv)))
	if c.Launch.Dir != p.Machine.Dir {
		field("in", p.Machine.Tilde(c.Launch.Dir))
	}
	if install := c.Launch.InProject(); install != nil {
		field("from", p.Machine.Tilde(install.Root))
	} else if options := c.Launch.Request.ProjectOptions; len(options) > 0 {
		field("from", shellWords(protect.Masked(options))+", as this project's .npmrc says")
	}
	if p.update {
		return
	}
	if c.Server.Wrapper == nil {
		field("behind", shellWords(append([]string{c.Wrapper.Program}, c.Wrapper.Args()...)))
	}
	if len(c.Profile.Grants) > 0 {
		field("grants", spellGrants(p.Machine, c.Profile.Grants))
	}
}

// showOutcome says that a change was made or, with an error, why not.
func (p *protection) showOutcome(c *protect.Change, verb, detail string, err error) {
	s, ink := newSheet(), inkGreen
	if err != nil {
		ink, verb, detail, p.code = inkYellow, "left alone", err.Error(), max(p.code, exitLeftAlone)
	}
	below := ""
	if err != nil && s.Width > 0 { // a reason is long
		detail, below = "", detail
	}
	s.WriteString(s.paint(ink, fmt.Sprintf("%-10s", verb)) + "  " + s.paint(inkBold, c.Server.Name) +
		s.paint(inkPlain, strings.TrimSuffix(" ("+string(c.Server.Config.Client)+"): "+detail, ": ")) + "\n")
	if below != "" {
		s.paragraph(outcomeIndent, inkPlain, below)
	}
	if trial, ok := errors.AsType[*protect.TrialError](err); ok {
		p.showRetry(s, c, trial)
	}
	fmt.Print(s.String())
}

// showProtected also names what the server started without, since that may be its own settings.
func (p *protection) showProtected(c *protect.Change, trial *protect.Trial) {
	p.showOutcome(c, "protected", strings.TrimSuffix(quantity(trial.Tools, "tool")+", pinned at "+c.Profile.Pin.Version, ", pinned at "), nil)
	s := newSheet()
	if wanted := showDenials(s, trial.Denials); len(wanted) > 0 {
		s.line(outcomeIndent, inkPlain, "If it should have those: shellguard allow "+sandbox.ShellWord(c.Wrapper.Name)+" "+spellGrants(p.Machine, wanted))
	}
	fmt.Print(s.String())
}

func (p *protection) showRetry(s *sheet, c *protect.Change, trial *protect.TrialError) {
	wanted := showDenials(s, trial.Denials)
	for _, name := range trial.Withheld {
		wanted = append(wanted, clients.Grant{Flag: "env", Value: name})
	}
	if len(wanted) == 0 {
		return
	}
	retry := []string{"shellguard", "protect", c.Server.Name}
	for _, config := range p.configs {
		retry = append(retry, "--config", config)
	}
	if p.update {
		retry = []string{"shellguard", "allow", c.Wrapper.Name}
	}
	given, _ := p.grants.list(p.Machine.Dir) // run has checked them
	s.line(outcomeIndent, inkPlain, "If it should have those: "+shellWords(retry)+" "+spellGrants(p.Machine, append(given, wanted...)))
	if len(trial.Withheld) > 0 {
		s.line(outcomeIndent, inkPlain, "To withhold a variable, write --drop-env for its --env.")
	}
}

// showDenials gives the grants that would allow those that it shows: the last, which are the likeliest to have stopped
// a server.
func showDenials(s *sheet, denials []sandbox.Denial) (wanted []clients.Grant) {
	for _, denial := range denials[max(len(denials)-maxDenialsShown, 0):] {
		wanted = append(wanted, protect.Lacking(denial, wanted)...)
		denial.Grants = nil
		s.line(outcomeIndent, inkFaint, denial.String())
	}
	return wanted
}
