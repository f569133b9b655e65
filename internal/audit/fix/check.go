package fix

import (
	"errors"
	"fmt"
	"slices"

	"github.com/mcp-shellguard/shellguard/internal/audit/command"
)

type findingKey struct {
	place
	rule string
}

func (w *workspace) keyOf(f Finding, rs revisions) findingKey {
	return findingKey{w.placeOf(f.Position, rs), f.Rule}
}

// faults says why each of some sites' plans failed.
type faults map[*site]error

// blame faults the sites that edit a file, or all if none does.
func (f faults) blame(sites []*site, path string, why error) {
	editors := slices.DeleteFunc(slices.Clone(sites), func(s *site) bool {
		return !slices.ContainsFunc(s.plans[0].edits, func(e edit) bool { return e.path == path })
	})
	if len(editors) == 0 {
		editors = sites
	}
	for _, s := range editors {
		f[s] = why
	}
}

// revise makes the edits of each site's first plan.
func (w *workspace) revise(sites []*site) (revisions, faults) {
	var plans []*plan
	for _, s := range sites {
		plans = append(plans, s.plans[0])
	}
	revised, failed := revisions{}, faults{}
	for d, edits := range w.finish(plans) {
		var err error
		if revised[d.path], err = d.revised(edits); err != nil {
			failed.blame(sites, d.path, err)
		}
	}
	return revised, failed
}

// check scans the revised files. Each must parse, each call must be mended, and nothing severe may be new.
func (w *workspace) check(sites []*site, revised revisions) (faults, error) {
	findings, broken, err := w.Scan(revised.overlay())
	if err != nil {
		return nil, err
	}
	failed := faults{}
	for _, path := range broken {
		if !slices.Contains(w.failed, path) {
			failed.blame(sites, path, errors.New("the file would not scan cleanly after the edit"))
		}
	}
	var elsewhere []Finding
	options := map[*site]int{}
	for _, f := range findings {
		key := w.keyOf(f, revised)
		isNew := f.Severe && w.known[key] == 0
		i := slices.IndexFunc(sites, func(s *site) bool { return s.Path == key.path && s.call.Of.Has(key.offset) })
		if i < 0 {
			if isNew {
				elsewhere = append(elsewhere, f)
			}
			continue
		}
		s := sites[i]
		options[s] += count(f.Flows, command.Option)
		switch {
		// A call whose flows are gone may be past one of the scanner's limits. One that never had any shows no gain.
		case f.Undecided && s.undecided:
			failed[s] = errors.New("the call would still be undecided after the edit")
		case count(f.Flows, command.Shell) > 0:
			failed[s] = errors.New("input would still reach a shell after the edit")
		case f.Severe && len(f.Flows) > count(f.Flows, command.Env) || isNew:
			failed[s] = fmt.Errorf("quoting would not be enough: %s would remain", f.Rule)
		}
	}
	for _, s := range sites {
		if before := count(s.flows, command.Option); failed[s] == nil && !s.has(command.Shell) && before > 0 && options[s] >= before {
			failed[s] = errors.New("input could still become an option after the edit")
		}
	}
	// A plan that failed at its own call may be the cause of the rest.
	if len(failed) == 0 {
		for _, f := range elsewhere {
			failed.blame(sites, f.Path, fmt.Errorf("the edit would raise %s at another call", f.Rule))
		}
	}
	return failed, nil
}

func count(flows []Flow, kind command.Kind) (n int) {
	for _, flow := range flows {
		if flow.Kind == kind {
			n++
		}
	}
	return n
}
