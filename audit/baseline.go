package audit

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strconv"
	"strings"

	"github.com/mcp-shellguard/shellguard/internal/audit/source"
)

// A fingerprint is DIGEST:N, for the Nth finding of a report with that digest.
// Stored baselines depend on this form, and on what goes into the digest and the call's id.
func addFingerprints(findings []Finding) {
	seen := map[string]int{}
	for i, f := range findings {
		key := digest(f.ID, f)
		seen[key]++
		findings[i].Fingerprint = key + ":" + strconv.Itoa(seen[key])
	}
}

// digest leaves out the position and all white space, which edits elsewhere and formatters change.
func digest(ruleID string, f Finding) string {
	return hash(ruleID, f.File, strings.Join(strings.Fields(f.Snippet), ""))
}

func callID(file string, text source.Call) string {
	if text.Command == "" {
		return ""
	}
	return hash(file, text.Command)
}

func hash(parts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return hex.EncodeToString(sum[:16])
}

// snippetCallID stands in where a baseline has no ids of calls. It agrees with them if the command fits the snippet.
func snippetCallID(f Finding) string {
	from := source.NewText(f.Snippet).Offset(1, f.Column-f.SnippetColumn)
	return callID(f.File, source.ReadCall(f.Snippet[from:], cmp.Or(source.LanguageOf(f.File), source.JavaScript)))
}

type flowKey struct{ kind, tool, param string }

// callRecord is what a report says of one call. A baseline is held against calls and not findings,
// since a flow may be reported under another rule than the one that it was stored with.
type callRecord struct {
	findings []Finding
	flows    map[flowKey]bool
	// pair is the same call in the other report.
	pair *callRecord
}

// recordCalls gives the calls in order, and each finding's call.
func recordCalls(findings []Finding) (calls, byFinding []*callRecord) {
	byPlace := map[[2]string]*callRecord{}
	for _, f := range findings {
		place := [2]string{f.Position(), f.Snippet}
		record := byPlace[place]
		if record == nil || record.has(f.ID) {
			record = &callRecord{flows: map[flowKey]bool{}}
			byPlace[place], calls = record, append(calls, record)
		}
		record.findings, byFinding = append(record.findings, f), append(byFinding, record)
		for _, flow := range f.Flows {
			record.flows[flowKey{flow.Kind, flow.Tool, flow.Param}] = true
		}
	}
	return calls, byFinding
}

func (r *callRecord) has(ruleID string) bool {
	return slices.ContainsFunc(r.findings, func(f Finding) bool { return f.ID == ruleID })
}

func (r *callRecord) holds(f Finding) bool {
	if len(f.Flows) == 0 {
		return r.has(f.ID) && (f.Verdict != Undecided || r.findings[0].Verdict != Clear)
	}
	return !slices.ContainsFunc(f.Flows, func(flow Flow) bool { return !r.holdsFlow(flowKey{flow.Kind, flow.Tool, flow.Param}) })
}

// holdsFlow takes the flow of a whole parameter to cover those of its properties, and one that already runs anything to
// cover every other kind.
func (r *callRecord) holdsFlow(flow flowKey) bool {
	kinds := []string{flow.kind, "shell", "code", "program", "launch"}
	if flow.kind == "remote" && r.findings[0].Verdict == "" {
		kinds = append(kinds, "option") // all that a report without verdicts saw of it
	}
	stored := slices.ContainsFunc(kinds, func(kind string) bool { return r.flows[flowKey{kind, flow.tool, flow.param}] })
	dot := strings.LastIndexByte(flow.param, '.')
	return stored || dot > 0 && r.holdsFlow(flowKey{flow.kind, flow.tool, flow.param[:dot]})
}

func covers(old, now *callRecord) bool {
	return !slices.ContainsFunc(now.findings, func(f Finding) bool { return !old.holds(f) })
}

func sameFlows(old, now *callRecord) bool {
	return len(old.flows) == len(now.flows) && !slices.ContainsFunc(now.findings, func(f Finding) bool { return len(f.Flows) > 0 && !old.holds(f) })
}

func unchanged(old, now *callRecord) bool { return sameFlows(old, now) && covers(old, now) }

func unmoved(old, now *callRecord) bool {
	return old.findings[0].Line == now.findings[0].Line && old.findings[0].Column == now.findings[0].Column && unchanged(old, now)
}

func sharesFinding(old, now *callRecord) bool { return slices.ContainsFunc(now.findings, old.holds) }

// pairCalls finds each call in the baseline, by the text of its line or else of its command.
func pairCalls(calls []*callRecord, baseline *Report) {
	stored, _ := recordCalls(slices.Concat(baseline.Findings, baseline.Undecided))
	byKey, storedRules := map[string][]*callRecord{}, map[string]bool{}
	for _, old := range stored {
		first := old.findings[0]
		line, _, ok := strings.Cut(first.Fingerprint, ":")
		if !ok {
			line = digest(first.ID, first)
		}
		byKey[line], storedRules[first.ID] = append(byKey[line], old), true
		if id := cmp.Or(first.CallID, snippetCallID(first)); id != "" {
			byKey[id] = append(byKey[id], old)
		}
	}
	keys := make([][]string, len(calls))
	for i, now := range calls {
		for _, ruleID := range ruleIDs() {
			if storedRules[ruleID] {
				keys[i] = append(keys[i], digest(ruleID, now.findings[0]))
			}
		}
	}
	// Among identical calls, the best matches pair off first, so that the one left over is the new one.
	for _, matches := range []func(old, now *callRecord) bool{unmoved, unchanged, covers, sameFlows, sharesFinding} {
		for _, byCommand := range []bool{false, true} {
			for i, now := range calls {
				if byCommand {
					now.pairWith(byKey, []string{now.findings[0].CallID}, matches)
				} else {
					now.pairWith(byKey, keys[i], matches)
				}
			}
		}
	}
}

func (r *callRecord) pairWith(byKey map[string][]*callRecord, keys []string, matches func(old, now *callRecord) bool) {
	for _, key := range keys {
		for _, old := range byKey[key] {
			if r.pair != nil {
				return
			}
			if old.pair == nil && matches(old, r) {
				old.pair, r.pair = r, old
			}
		}
	}
}

// withoutBaseline returns the findings that baseline does not hold. What settles a call settles its compiled copies.
func withoutBaseline(findings []Finding, baseline *Report) (fresh []Finding) {
	if baseline == nil {
		return findings
	}
	calls, byFinding := recordCalls(findings)
	pairCalls(calls, baseline)
	settled := map[[2]string]bool{}
	for i, f := range findings {
		if old := byFinding[i].pair; old != nil && old.holds(f) {
			settled[[2]string{f.Position(), f.ID}] = true
		} else {
			fresh = append(fresh, f)
		}
	}
	return slices.DeleteFunc(fresh, func(f Finding) bool { return settled[[2]string{f.CopyOf, f.ID}] })
}
