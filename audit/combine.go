package audit

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/mcp-shellguard/shellguard/internal/audit/ir"
	"github.com/mcp-shellguard/shellguard/internal/audit/lang"
	"github.com/mcp-shellguard/shellguard/internal/audit/rules"
	"github.com/mcp-shellguard/shellguard/internal/audit/source"
)

const confineAdvice = "The tool runs whatever it is given, which no quoting makes safe. If it is meant to, confine it: " +
	"start the server under `shellguard wrap`, or run the command through the guard."

// document is a file that the report points into.
type document struct {
	path, name, text string
	language         source.Language
	positions        *source.Text
	pragmas          *source.Pragmas
}

// call is a call with its findings, before any is suppressed.
type call struct {
	*document
	findings []Finding
	// words is the constant text of its command.
	words string
	// original is the call in the source, if this one is in compiled output.
	original *call
}

// combiner joins the packages' results, in an order that doesn't depend on which finished first.
type combiner struct {
	*analyser
	total     analysis
	documents map[string]*document
	// broken holds the files that could not be read or parsed.
	broken map[string]bool
}

func (a *analyser) combine(results []packResult) analysis {
	c := &combiner{analyser: a, documents: map[string]*document{}, broken: map[string]bool{}}
	c.total.scanned = len(a.files.Files)
	merged, adoptedFiles := map[ir.Place]*rules.Call{}, map[string]bool{}
	for _, result := range results {
		c.total.scanned -= result.skipped
		c.total.skipped += result.skipped
		c.total.handlers += result.handlers
		maps.Copy(adoptedFiles, result.adopted)
		c.addErrors(result.errors)
		for _, reached := range result.limits {
			at := c.step(reached.place, "")
			c.total.errors = append(c.total.errors, Error{File: at.File, Message: fmt.Sprintf("line %d: %s, which is the limit", at.Line, reached.message)})
		}
		for place, found := range result.calls {
			place.Path = a.files.canonical(place.Path)
			merged[place] = merged[place].Merge(found)
		}
	}
	c.total.scanned += len(adoptedFiles)
	for path := range c.broken {
		if a.files.standingOf(path) == scanned || adoptedFiles[path] {
			c.total.scanned--
		}
	}
	c.addImportErrors()

	var calls []*call
	for _, place := range slices.SortedFunc(maps.Keys(merged), comparePlaces) {
		if located := c.locate(place, merged[place]); located != nil {
			calls = append(calls, located)
		}
	}
	c.markCopies(calls)
	for _, located := range calls {
		c.addUnsuppressed(located)
	}
	c.warnOfPragmas()
	return c.total
}

func comparePlaces(a, b ir.Place) int {
	return cmp.Or(strings.Compare(a.Path, b.Path), cmp.Compare(a.Offset, b.Offset))
}

func (c *combiner) addErrors(failures []lang.Error) {
	for _, failure := range failures {
		if path := c.files.canonical(failure.File); c.files.standingOf(path) != ignored {
			c.broken[path] = true
			c.total.errors = append(c.total.errors, Error{File: c.nameOf(path), Message: failure.Message})
		}
	}
}

// addImportErrors reports what kept imports from being followed. Every flow through those is lost.
func (c *combiner) addImportErrors() {
	for _, front := range c.frontEnds {
		for _, failure := range front.ManifestErrors() {
			c.total.errors = append(c.total.errors, Error{File: c.nameOf(failure.File), Message: failure.Message})
		}
	}
	for path := range c.files.escapes.Range {
		c.addErrors([]lang.Error{{File: path.(string), Message: "it is imported, but a link leads it out of the project: add the link's target to the scanned paths"}})
	}
}

// locate counts a call, and gives it its positions. It gives nil for one that has nothing to report.
func (c *combiner) locate(place ir.Place, found *rules.Call) *call {
	outcome, why, where := found.Verdict()
	verdict, findings := Verdict(outcome), found.Findings()
	switch standing := c.files.standingOf(place.Path); {
	case standing == ignored && !c.beginsInNamedFile(findings):
		if verdict == Reached {
			at := c.step(place, "")
			c.total.warnings = append(c.total.warnings, Error{File: at.File, Message: fmt.Sprintf("line %d: input reaches this call, but the file is ignored", at.Line)})
		}
		return nil
	case standing == helping && verdict != Reached, standing == beyond && verdict == Clear:
		return nil
	case standing < adopted && verdict == Reached:
		findings = slices.DeleteFunc(findings, func(f rules.Finding) bool { return len(f.Flows) == 0 })
	}
	if c.total.calls.add(verdict); len(findings) == 0 {
		return nil
	}
	if where.Path != "" {
		at := c.step(where, "")
		why = fmt.Sprintf("%s (%s:%d)", why, at.File, at.Line)
	}

	d := c.document(place.Path)
	text := source.ReadCall(d.text[min(place.Offset, len(d.text)):], d.language)
	shared := Finding{Verdict: verdict, Why: why, File: d.name, CallID: callID(d.name, text)}
	shared.Line, shared.Column = d.positions.Position(place.Offset)
	shared.Snippet, shared.SnippetColumn = d.positions.Snippet(place.Offset)
	if text.Length > 0 {
		shared.EndLine, shared.EndColumn = d.positions.Position(place.Offset + text.Length)
	}
	located := &call{document: d, words: text.Words}
	for _, f := range findings {
		located.findings = append(located.findings, c.finding(shared, f))
	}
	return located
}

// beginsInNamedFile reports whether a file that was named to the scan leads input to a call.
// That file is not clean, wherever the call stands.
func (c *combiner) beginsInNamedFile(findings []rules.Finding) bool {
	for _, found := range findings {
		for _, traced := range found.Flows {
			if len(traced.Steps) > 0 && c.files.entries[traced.Steps[0].Place.Path].Named {
				return true
			}
		}
	}
	return false
}

func (c *combiner) finding(finding Finding, found rules.Finding) Finding {
	rule, _ := rules.ByID(found.Rule)
	finding.ID, finding.Severity = rule.ID, Severity(rule.Severity)
	finding.Message, finding.SuggestedFix = found.Message, found.Fix
	for _, traced := range found.Flows {
		flow := Flow{Kind: string(traced.Kind), Tool: traced.Tool, Param: traced.Param, RunsAnything: traced.Whole, Steps: make([]Step, 0, len(traced.Steps))}
		for _, step := range traced.Steps {
			flow.Steps = append(flow.Steps, c.step(step.Place, step.Note))
		}
		finding.Flows = append(finding.Flows, flow)
	}
	if len(finding.Flows) > 0 && !slices.ContainsFunc(finding.Flows, func(flow Flow) bool { return !flow.RunsAnything }) {
		finding.SuggestedFix = confineAdvice
	}
	orderFlows(&finding)
	return finding
}

func (c *combiner) nameOf(path string) string {
	if entry, scanned := c.files.entries[path]; scanned {
		return entry.Name
	}
	return nameIn(c.files.Dir, path)
}

func (c *combiner) document(path string) *document {
	path = c.files.canonical(path)
	if c.documents[path] == nil {
		text, _ := c.files.Read(path) // it was read a moment ago
		// Only JavaScript can import a file of any name.
		language := cmp.Or(c.files.entries[path].Language, source.LanguageOf(path), source.JavaScript)
		d := &document{path: path, name: c.nameOf(path), text: text, language: language, positions: source.NewText(text)}
		if !c.files.opts.NoPragmas && source.MayHavePragma(text) && source.PragmaLike.MatchString(text) {
			d.pragmas = source.ParsePragmas(text, c.frontEnds[language].Comments(path, text), ruleIDs())
		}
		c.documents[path] = d
	}
	return c.documents[path]
}

func (c *combiner) step(place ir.Place, note string) Step {
	d := c.document(place.Path)
	line, column := d.positions.Position(place.Offset)
	return Step{File: d.name, Line: line, Column: column, Note: note}
}
