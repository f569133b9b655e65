package audit

import (
	"cmp"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/mcp-shellguard/shellguard/internal/audit/ir"
	"github.com/mcp-shellguard/shellguard/internal/audit/rules"
	"github.com/mcp-shellguard/shellguard/internal/audit/source"
)

// document is a file that the report points into.
type document struct {
	name    string
	text    *source.Text
	pragmas source.Pragmas
}

// locator turns places into a report's positions.
type locator struct {
	*analyser
	opts      Options
	documents map[string]*document
}

// combine joins the packages' results, in an order that doesn't depend on which finished first.
func (a *analyser) combine(results []packResult, opts Options) analysis {
	total := analysis{scanned: len(a.files.Files)}
	l := &locator{a, opts, map[string]*document{}}
	calls := map[ir.Place]*rules.Call{}
	for _, result := range results {
		total.scanned -= result.skipped + result.failed
		total.skipped += result.skipped
		total.handlers += result.handlers
		for _, failure := range result.errors {
			total.errors = append(total.errors, Error{File: l.nameOf(failure.File), Message: failure.Message})
		}
		for _, reached := range result.limits {
			at := l.step(reached.place, "")
			total.errors = append(total.errors, Error{File: at.File, Message: fmt.Sprintf("line %d: %s, which is the limit", at.Line, reached.message)})
		}
		for place, call := range result.calls {
			if _, scanned := a.files.entries[place.Path]; scanned || result.hasNamedFile {
				calls[place] = calls[place].Merge(call)
			}
		}
	}
	for place, call := range calls {
		_, scanned := a.files.entries[place.Path]
		for _, found := range call.Findings() {
			if !scanned && !a.beginsInNamedFile(found) {
				continue
			}
			if finding := l.finding(place, found); l.document(place.Path).pragmas.Suppresses(finding.Line, finding.ID) {
				total.suppressed++
			} else {
				total.findings = append(total.findings, finding)
			}
		}
	}
	return total
}

// beginsInNamedFile reports whether a file that was named to the scan leads input to found.
// That file is not clean, wherever the call stands.
func (a *analyser) beginsInNamedFile(found rules.Finding) bool {
	for _, traced := range found.Flows {
		if len(traced.Steps) > 0 && a.files.entries[traced.Steps[0].Place.Path].Named {
			return true
		}
	}
	return false
}

func (l *locator) nameOf(path string) string {
	if entry, scanned := l.files.entries[path]; scanned {
		return entry.Name
	}
	dir, _ := filepath.Abs(l.opts.Dir)
	if name, err := filepath.Rel(dir, path); err == nil {
		path = name
	}
	return filepath.ToSlash(path)
}

func (l *locator) document(path string) *document {
	if l.documents[path] == nil {
		text, _ := l.files.Read(path) // it was read a moment ago
		d := &document{name: l.nameOf(path), text: source.NewText(text)}
		front := l.frontEnds[cmp.Or(l.files.entries[path].Language, source.LanguageOf(path))]
		if front != nil && !l.opts.NoPragmas && strings.Contains(text, source.PragmaPrefix) {
			d.pragmas = source.ParsePragmas(text, front.Comments(path, text))
		}
		l.documents[path] = d
	}
	return l.documents[path]
}

func (l *locator) step(place ir.Place, note string) Step {
	d := l.document(place.Path)
	line, column := d.text.Position(place.Offset)
	return Step{File: d.name, Line: line, Column: column, Note: note}
}

func (l *locator) finding(place ir.Place, found rules.Finding) Finding {
	rule, _ := rules.ByID(found.Rule)
	at := l.step(place, "")
	finding := Finding{
		ID: rule.ID, Severity: Severity(rule.Severity), File: at.File, Line: at.Line, Column: at.Column,
		Message: found.Message, SuggestedFix: found.Fix,
	}
	finding.Snippet, finding.SnippetColumn = l.document(place.Path).text.Snippet(place.Offset)
	for _, traced := range found.Flows {
		flow := Flow{Kind: string(traced.Kind), Tool: traced.Tool, Param: traced.Param}
		for _, step := range traced.Steps {
			flow.Steps = append(flow.Steps, l.step(step.Place, step.Note))
		}
		finding.Flows = append(finding.Flows, flow)
	}
	return finding
}
