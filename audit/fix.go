package audit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/mcp-shellguard/shellguard/internal/audit/command"
	"github.com/mcp-shellguard/shellguard/internal/audit/fix"
	"github.com/mcp-shellguard/shellguard/internal/audit/source"
)

// Change is a file before and after the edits of all of a report's calls.
type Change struct {
	// Path is absolute, and File is spelled as a Finding's.
	Path, File    string
	Before, After []byte
}

// PlanFixes works out edits for the calls of a report, which Scan gave for the same paths and options.
// It writes no file. It sets each call's Edits or WhyNoEdit, and returns the files with all edits made.
//
// The edits are checked by scanning their packages at least twice more. If those hold more than maxBytes
// of source, none are worked out; zero sets no limit.
func PlanFixes(ctx context.Context, report *Report, paths []string, opts Options, maxBytes int64) (changes []Change, err error) {
	defer func() {
		if failure := recover(); failure != nil {
			changes, err = nil, fmt.Errorf("internal error, so there are no edits: %v", failure)
		}
	}()
	if opts.Foreign || !slices.ContainsFunc(report.Findings, wantsFix) {
		return nil, nil
	}
	p, err := openProject(ctx, paths, opts)
	if err != nil {
		return nil, err
	}
	var findings []fix.Finding
	flows := 0
	for _, f := range report.Findings {
		if flows += len(f.Flows); maxBytes > 0 && int64(flows)*bytesPerFlow > maxBytes {
			return nil, ErrTooLargeToFix
		}
		if wantsFix(f) {
			findings = append(findings, p.finding(f))
		}
	}
	var outcomes map[fix.Position]fix.Outcome
	var changed []fix.Change
	if size := p.narrow(findings); maxBytes > 0 && size > maxBytes {
		return nil, ErrTooLargeToFix
	}
	if outcomes, changed, err = fix.Plan(p, findings); err != nil {
		return nil, err
	}
	for i, f := range report.Findings {
		if at := p.position(f.File, f.Line, f.Column); wantsFix(f) {
			p.record(&report.Findings[i], outcomes[at])
			delete(outcomes, at)
		}
	}
	for _, c := range changed {
		changes = append(changes, Change{c.Path, p.byPath[c.Path].Name, c.Before, c.After})
	}
	return changes, nil
}

// bytesPerFlow is the source that costs about as much to scan again as one flow does to trace.
const bytesPerFlow = 512

// ErrTooLargeToFix is PlanFixes' answer where there is more source to scan again than it was allowed.
var ErrTooLargeToFix = errors.New("too much source to check edits in")

func wantsFix(f Finding) bool {
	return len(f.Flows) > 0 || f.Verdict == Undecided && f.Severity.AtLeast(High)
}

// fixProject is the scanned code, as the fixer sees it.
type fixProject struct {
	ctx            context.Context
	paths          []string
	opts           Options
	tree           *source.Tree
	byName, byPath map[string]source.Entry
	sources        map[string]fix.Source
	// inScope holds the files that further scans read.
	inScope []string
}

func openProject(ctx context.Context, paths []string, opts Options) (*fixProject, error) {
	tree, err := source.Walk(ctx, paths, source.Options{Dir: opts.Dir, Ignore: opts.Ignore, NoIgnore: opts.NoIgnore, Overlay: opts.Overlay})
	if err != nil {
		return nil, err
	}
	opts.SeverityFloor, opts.FlowsOnly, opts.Actionable, opts.Baseline, opts.Progress = Low, false, false, nil, nil
	p := &fixProject{ctx, paths, opts, tree, map[string]source.Entry{}, map[string]source.Entry{}, map[string]fix.Source{}, nil}
	for _, entry := range tree.Files {
		p.byName[entry.Name], p.byPath[entry.Path] = entry, entry
	}
	return p, nil
}

// narrow holds further scans to the packages in which there may be something to edit, and returns their size.
func (p *fixProject) narrow(findings []fix.Finding) (size int64) {
	involved := map[string]bool{}
	for _, f := range findings {
		if file, _ := p.Read(f.Path); file.Locked != nil {
			continue
		}
		involved[f.Path] = true
		for _, flow := range f.Flows {
			for _, step := range flow.Steps {
				involved[step.Path] = true
			}
		}
	}
	var folders []string
	for path := range involved {
		folder := ""
		for _, manifest := range p.tree.Manifests {
			dir := filepath.Dir(manifest.Path)
			if filepath.Base(manifest.Path) == manifestNames[p.byPath[path].Language] && source.Within(dir, path) && len(dir) > len(folder) {
				folder = dir
			}
		}
		folders = append(folders, folder)
	}
	slices.Sort(folders)
	folders = slices.Compact(folders)
	inside := func(folders []string, path string) bool {
		return slices.ContainsFunc(folders, func(folder string) bool { return source.Within(folder, path) })
	}
	narrows := !slices.ContainsFunc(folders, func(folder string) bool { return folder == "" || !inside(p.tree.Roots, folder) })
	if narrows {
		p.paths = folders
	}
	for _, file := range p.tree.Files {
		if !narrows || inside(folders, file.Path) {
			size, p.inScope = size+file.Size, append(p.inScope, file.Path)
		}
	}
	return size
}

func (p *fixProject) pathOf(name string) string {
	return cmp.Or(p.byName[name].Path, filepath.Join(p.tree.Dir, name))
}

func (p *fixProject) position(name string, line, column int) fix.Position {
	return fix.Position{Path: p.pathOf(name), Line: line, Column: column}
}

func (p *fixProject) finding(f Finding) fix.Finding {
	found := fix.Finding{Position: p.position(f.File, f.Line, f.Column), Rule: f.ID, Severe: f.Severity.AtLeast(High), Undecided: f.Verdict == Undecided}
	for _, flow := range f.Flows {
		traced := fix.Flow{Kind: command.Kind(flow.Kind), Param: flow.Param, Whole: flow.RunsAnything}
		for _, step := range flow.Steps {
			traced.Steps = append(traced.Steps, p.position(step.File, step.Line, step.Column))
		}
		found.Flows = append(found.Flows, traced)
	}
	return found
}

func (p *fixProject) record(f *Finding, outcome fix.Outcome) {
	f.SuggestedFix, f.WhyNoEdit = cmp.Or(outcome.Advice, f.SuggestedFix), outcome.Why
	for _, e := range outcome.Edits {
		f.Edits = append(f.Edits, Edit{p.byPath[e.From.Path].Name, e.From.Line, e.From.Column, e.To.Line, e.To.Column, e.Text})
	}
}

var generatedMark = regexp.MustCompile(`(?m)^\s*(//|#|/?\*).*(@generated\b|[Gg]enerated\b.*DO NOT EDIT)`)

// Read gives a file as it was when it was first asked for.
func (p *fixProject) Read(path string) (file fix.Source, err error) {
	if known, ok := p.sources[path]; ok {
		return known, nil
	}
	entry, scanned := p.byPath[path]
	file.Language = cmp.Or(entry.Language, source.LanguageOf(path))
	if file.Text, err = p.tree.Read(path); err != nil {
		return fix.Source{Locked: err}, err
	}
	if file.Raw = p.opts.Overlay[path]; file.Raw == nil {
		if file.Raw, err = os.ReadFile(path); err != nil {
			return fix.Source{Locked: err}, err
		}
	}
	top := p.tree.Dir
	for _, root := range p.tree.Roots {
		if source.Within(root, path) && !source.Within(top, path) {
			top = root
		}
	}
	switch {
	case source.IsCompiled(top, path, file.Text) || generatedMark.MatchString(file.Text[:min(len(file.Text), 1000)]):
		file.Locked = errors.New("the file is compiled or generated: mend its source")
	case entry.Dependency:
		file.Locked = errors.New("the file belongs to an installed package")
	case !scanned:
		file.Locked = fmt.Errorf("the edit belongs in %s, which was not among the files to scan", filepath.Base(path))
	}
	p.sources[path] = file
	return file, nil
}

// Files lists the files that further scans read.
func (p *fixProject) Files() []string { return p.inScope }

// Siblings lists the other Go files of a folder, scanned or not.
func (*fixProject) Siblings(path string) (paths []string) {
	entries, _ := os.ReadDir(filepath.Dir(path)) // an unsaved file has no folder yet
	for _, entry := range entries {
		if sibling := filepath.Join(filepath.Dir(path), entry.Name()); sibling != path && source.LanguageOf(sibling) == source.Go {
			paths = append(paths, sibling)
		}
	}
	return paths
}

// Scan scans again, with no filter.
func (p *fixProject) Scan(overlay map[string][]byte) (findings []fix.Finding, failed []string, err error) {
	opts := p.opts
	opts.Overlay = map[string][]byte{}
	maps.Copy(opts.Overlay, p.opts.Overlay)
	maps.Copy(opts.Overlay, overlay)
	report, err := Scan(p.ctx, p.paths, opts)
	if err != nil {
		return nil, nil, err
	}
	for _, f := range report.Findings {
		findings = append(findings, p.finding(f))
	}
	for _, failure := range report.Errors {
		failed = append(failed, p.pathOf(failure.File))
	}
	return findings, failed, nil
}
