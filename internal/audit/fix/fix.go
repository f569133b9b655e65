// Package fix works out edits that end an injection, and checks them by scanning again.
//
// It knows nothing of the flow engine. It reads how a call's line is built from the source as it is
// written, and asks the scanner twice. The first scan has a probe around each dynamic part, and tells
// which of them hold input. The second has the edits, and tells whether they did their job. Each scan
// serves all calls at once.
//
// A wrong edit is worse than none, so whatever is in doubt is left alone, with the reason.
package fix

import (
	"cmp"
	"errors"
	"maps"
	"slices"

	"github.com/mcp-shellguard/shellguard/internal/audit/command"
	"github.com/mcp-shellguard/shellguard/internal/audit/fix/outline"
)

// Position is a place in a file, counted as a report counts it.
type Position struct {
	Path         string
	Line, Column int
}

// Finding is what a scan says of a call.
type Finding struct {
	Position
	Rule string
	// Severe is set from HIGH up.
	Severe, Undecided bool
	Flows             []Flow
}

// Flow is the way of one parameter to a call.
type Flow struct {
	Kind  command.Kind
	Param string
	// Whole is set where the parameter is all of the command.
	Whole bool
	Steps []Position
}

// Project is the code to be mended. Paths are absolute.
type Project interface {
	Read(path string) (Source, error)
	// Files lists the scanned files of the packages that have findings.
	Files() []string
	// Siblings lists the files in the folder of a Go file.
	Siblings(path string) []string
	// Scan reports all findings, with the overlay in place of those files, and the files that had an error.
	Scan(overlay map[string][]byte) (findings []Finding, failed []string, err error)
}

// Edit replaces the text from From up to To.
type Edit struct {
	From, To Position
	Text     string
}

// Outcome is what became of one call: edits that mend it by themselves, or why there are none.
type Outcome struct {
	Edits []Edit
	// Advice is a sentence, and then the lines that the edits leave.
	Advice string
	Why    string
}

// Change is a file before and after the edits of all calls.
type Change struct {
	Path          string
	Before, After []byte
}

// maxRounds bounds the scans that check edits. Most need one; a call whose first plan fails needs another.
const maxRounds = 5

// Plan works out and checks edits for the calls of the findings. It writes nothing.
func Plan(project Project, findings []Finding) (map[Position]Outcome, []Change, error) {
	w := &workspace{Project: project, documents: map[string]*document{}, searches: map[search][]*outline.File{}, calls: map[*outline.Func][]*outline.Node{}}
	sites := w.sitesOf(findings)
	if len(open(sites)) > 0 {
		if err := w.probe(open(sites)); err != nil {
			return nil, nil, err
		}
	}
	for _, s := range open(sites) {
		s.try(s.propose)
	}
	refuseShared(sites)
	changes, err := w.settle(sites)
	if err != nil {
		return nil, nil, err
	}
	outcomes := map[Position]Outcome{}
	for _, s := range sites {
		outcomes[s.Position] = w.outcomeOf(s)
	}
	return outcomes, changes, nil
}

// open returns the sites that may still get an edit.
func open(sites []*site) []*site {
	return slices.DeleteFunc(slices.Clone(sites), func(s *site) bool { return s.why != nil })
}

// settle tries each site's first plan, all together, until a set of them passes as a whole.
func (w *workspace) settle(sites []*site) ([]Change, error) {
	for range maxRounds {
		dropClashes(sites)
		trying := open(sites)
		if len(trying) == 0 {
			return nil, nil
		}
		revisions, faults := w.revise(trying)
		if len(faults) == 0 {
			var err error
			if faults, err = w.check(trying, revisions); err != nil {
				return nil, err
			}
		}
		if len(faults) == 0 {
			var changes []Change
			for _, path := range slices.Sorted(maps.Keys(revisions)) {
				changes = append(changes, Change{path, revisions[path].Raw, revisions[path].bytes})
			}
			return changes, nil
		}
		for s, why := range faults {
			s.reject(why)
		}
	}
	for _, s := range open(sites) {
		s.why = errors.New("the edits could not be checked in a few scans")
	}
	return nil, nil
}

// reject moves on to the site's next plan.
func (s *site) reject(why error) {
	if s.plans = s.plans[1:]; len(s.plans) == 0 {
		s.why = why
	}
}

// dropClashes rejects each plan that would change the same text as an earlier one, in another way.
func dropClashes(sites []*site) {
	taken := map[*document][]edit{}
	clashes := func(e edit) bool { return slices.ContainsFunc(taken[e.document], e.clashes) }
	for _, s := range sites {
		for s.why == nil && slices.ContainsFunc(s.plans[0].edits, clashes) {
			s.reject(errors.New("another call needs a different edit of the same text"))
		}
		if s.why == nil {
			for _, e := range s.plans[0].edits {
				taken[e.document] = append(taken[e.document], e)
			}
		}
	}
}

func (w *workspace) outcomeOf(s *site) Outcome {
	if s.why != nil && slices.ContainsFunc(s.flows, func(f Flow) bool { return f.Whole }) {
		return Outcome{Why: errRunsAnything.Error()}
	} else if s.why != nil {
		return Outcome{Why: s.why.Error()}
	}
	outcome := Outcome{Advice: s.plans[0].advice()}
	finished := w.finish(s.plans[:1])
	for _, d := range slices.SortedFunc(maps.Keys(finished), func(a, b *document) int { return cmp.Compare(a.path, b.path) }) {
		for _, e := range finished[d] {
			outcome.Edits = append(outcome.Edits, Edit{d.position(e.Start), d.position(e.End), e.text})
		}
	}
	return outcome
}
