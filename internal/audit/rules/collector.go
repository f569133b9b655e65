package rules

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"unique"

	"github.com/mcp-shellguard/shellguard/internal/audit/command"
	"github.com/mcp-shellguard/shellguard/internal/audit/ir"
	"github.com/mcp-shellguard/shellguard/internal/audit/model"
	"github.com/mcp-shellguard/shellguard/internal/audit/sink"
	"github.com/mcp-shellguard/shellguard/internal/audit/source"
	"github.com/mcp-shellguard/shellguard/internal/audit/trace"
)

// Finding is a rule that fired on a call.
type Finding struct {
	Rule         string
	Message, Fix string
	Flows        []Flow
}

// Flow is the shortest way from one parameter of one tool to a call.
type Flow struct {
	Kind        command.Kind
	Tool, Param string
	Steps       []Step
	// Whole is set where the input is all of the line, the code or the program.
	Whole bool

	rule, noun string
	injection  command.Injection
	input      trace.Input
	distance   int
}

// Step is one place on that way.
type Step struct {
	Place ir.Place
	Note  string
}

// Call is all that was seen of one call, over every run of it. It holds on to no IR.
type Call struct {
	sink *model.Sink
	// shapes holds the shape rules that fired. Where the call was reached at all, only those runs count.
	shapes  map[string]bool
	reached bool
	flows   map[flowKey]*Flow
	doubt   *doubt
	// literal is set where the call spells out its whole command.
	literal bool
	// presumes is set where input was taken for the value of an option.
	presumes bool
	language source.Language
}

// doubt is why a call that has no flow isn't clear.
type doubt struct {
	// rule is the one that input would break.
	rule, reason string
	site         ir.Site
	place        ir.Place
}

type flowKey struct {
	kind        command.Kind
	tool, param string
}

// Collector judges the runs of sinks in one analysis.
type Collector struct {
	language source.Language
	calls    map[ir.Site]*Call
	memo     command.Memo
}

// NewCollector returns a collector that writes fixes in the given language.
func NewCollector(language source.Language) *Collector {
	return &Collector{language: language, calls: map[ir.Site]*Call{}}
}

// Observe judges one run of a sink, and reports whether the call is still clear.
func (c *Collector) Observe(run *sink.Call) bool {
	call := c.calls[run.Site]
	if call == nil {
		call = &Call{sink: run.Sink, shapes: map[string]bool{}, flows: map[flowKey]*Flow{}, literal: true, language: c.language}
		c.calls[run.Site] = call
	}
	call.addShapes(shapesOf(run), !run.Unreached)
	call.literal = call.literal && run.Literal
	injections, presumed := c.injectionsOf(run)
	for _, hole := range presumed {
		input, counts := run.Inputs[hole]
		call.presumes = call.presumes || counts && input.Doubt == nil
	}
	for _, injection := range injections {
		input, counts := run.Inputs[injection.Hole]
		if !counts {
			continue
		}
		if input.Doubt != nil {
			call.noteDoubt(injection, input)
			continue
		}
		distance, rule := input.Distance(), ruleOf(injection)
		whole := isWhole(run, injection)
		// There may be as many flows as tools times calls, so each keeps little.
		injection.Hole, injection.Reason = nil, unique.Make(injection.Reason).Value()
		for _, tool := range input.Tools {
			key := flowKey{injection.Kind, tool, input.Param}
			if old := call.flows[key]; old == nil || old.worseThan(rule, distance) {
				call.flows[key] = &Flow{Kind: key.kind, Tool: tool, Param: key.param, rule: rule, noun: input.Noun, injection: injection, distance: distance, input: input, Whole: whole}
			}
		}
	}
	return len(call.flows) == 0 && call.doubt == nil
}

// unsettles reports whether what may be input keeps a call from being clear: it could be a command, or is known to exist.
func unsettles(injection command.Injection, input trace.Input) bool {
	return input.Doubt == nil || input.Doubt.Limit || injection.Kind != command.Option && injection.Kind != command.Env
}

// Unsettles reports whether a run would keep its call from being clear.
func (c *Collector) Unsettles(run *sink.Call) bool {
	injections, _ := c.injectionsOf(run)
	return slices.ContainsFunc(injections, func(injection command.Injection) bool { return unsettles(injection, run.Inputs[injection.Hole]) })
}

func (call *Call) noteDoubt(injection command.Injection, input trace.Input) {
	if rule := ruleOf(injection); unsettles(injection, input) && (call.doubt == nil || rank(rule) < rank(call.doubt.rule)) {
		call.doubt = &doubt{rule: rule, reason: input.Doubt.Reason, site: input.Start()}
	}
}

// Undecide makes a call undecided if it is clear so far, unless its command is written out in it.
func (c *Collector) Undecide(call ir.Site, reason string) { c.calls[call].undecide(call, reason) }

// UndecideAll does so for every call, for a reason that arose elsewhere.
func (c *Collector) UndecideAll(at ir.Site, reason string) {
	for _, call := range c.calls {
		call.undecide(at, reason)
	}
}

func (call *Call) undecide(at ir.Site, reason string) {
	if call.doubt != nil || call.literal {
		return
	}
	call.doubt = &doubt{rule: ProgramInjection, reason: reason, site: at}
	if call.sink.RunsCode() {
		call.doubt.rule = CodeInjection
	} else if call.sink.Shell || call.shapes[ShellTrueOption] {
		call.doubt.rule = ShellInjection
	}
}

func suffix(separator, text string) string {
	if text == "" {
		return ""
	}
	return separator + text
}

// Rule gives the flow's own rule, also where it is attached to a shape finding.
func (f *Flow) Rule() string { return f.rule }

func isWhole(run *sink.Call, injection command.Injection) bool {
	if injection.Kind == command.Option || injection.Kind == command.Env {
		return false
	}
	return slices.ContainsFunc(run.Invocations, func(invocation command.Invocation) bool {
		words := invocation.Argv
		if invocation.Shell {
			words = words[:min(len(words), 1)]
		}
		return slices.ContainsFunc(words, func(word command.Word) bool {
			return len(word.Text) == 1 && word.Text[0].Hole == injection.Hole
		})
	})
}

// worseThan reports whether another flow should stand for this one's tool and parameter.
func (f *Flow) worseThan(rule string, distance int) bool {
	if f.rule != rule {
		return f.rule == UncheckedArgument
	}
	return distance < f.distance
}

// locate spells out the trace, and lets go of the analysis that it points into.
func (f *Flow) locate() {
	steps := f.input.Steps()
	steps[len(steps)-1].Note += suffix(", ", f.injection.Reason)
	f.Steps = make([]Step, len(steps))
	for i, step := range steps {
		f.Steps[i] = Step{step.Site.Place(), unique.Make(step.Note).Value()}
	}
	f.input = trace.Input{}
}

func (call *Call) addShapes(rules []string, reached bool) {
	if reached && !call.reached {
		clear(call.shapes)
	}
	if reached || !call.reached {
		for _, rule := range rules {
			call.shapes[rule] = true
		}
	}
	call.reached = call.reached || reached
}

func (c *Collector) injectionsOf(run *sink.Call) (injections []command.Injection, presumed []*command.Hole) {
	if len(run.Inputs) == 0 {
		return nil, nil
	}
	injections, presumed = c.memo.JudgeAll(run.Invocations)
	if run.Sink.RunsCode() {
		// The interpreter only stood in for the language.
		for i := range injections {
			injections[i].Program, injections[i].Reason = "", "where it is run as code"
		}
	}
	return injections, presumed
}

var rulesByKind = map[command.Kind]string{
	command.Shell: ShellInjection, command.Program: ProgramInjection, command.Code: CodeInjection,
	command.Launch: StdioLaunchInjection, command.Option: OptionInjection, command.Env: EnvInjection,
	command.Remote: RemoteShellInjection,
}

func ruleOf(injection command.Injection) string {
	if injection.Kind == command.Option && injection.Abuse == "" {
		return UncheckedArgument
	}
	return rulesByKind[injection.Kind]
}

// Verdict says whether input reaches a call.
type Verdict string

// The verdicts.
const (
	Reached   Verdict = "reached"
	Undecided Verdict = "undecided"
	Clear     Verdict = "clear"
)

// Verdict gives the call's verdict. If that is Undecided, why is a clause that names what stopped the analysis at where.
func (call *Call) Verdict() (verdict Verdict, why string, where ir.Place) {
	if len(call.flows) > 0 {
		return Reached, "", where
	}
	if call.doubt != nil {
		return Undecided, call.doubt.reason, call.doubt.place
	}
	return Clear, "", where
}

// Calls gives every call that starts a process or runs code, by its place. Some have no finding.
func (c *Collector) Calls() map[ir.Place]*Call {
	sites := slices.SortedFunc(maps.Keys(c.calls), func(a, b ir.Site) int {
		return cmp.Or(cmp.Compare(a.Module.Path, b.Module.Path), cmp.Compare(a.Pos, b.Pos))
	})
	calls := map[ir.Place]*Call{}
	for _, site := range sites {
		call := c.calls[site]
		for _, found := range call.flows {
			found.locate()
		}
		if d := call.doubt; d != nil {
			if d.site.Module == nil {
				d.site = site
			}
			d.place, d.site = d.site.Place(), ir.Site{}
		}
		place := site.Place()
		calls[place] = calls[place].Merge(call)
	}
	return calls
}

// Merge adds what another analysis saw of the same call. The receiver may be nil.
func (call *Call) Merge(other *Call) *Call {
	if call == nil {
		return other
	}
	call.addShapes(slices.Collect(maps.Keys(other.shapes)), other.reached)
	call.doubt, call.presumes = cmp.Or(call.doubt, other.doubt), call.presumes || other.presumes
	for key, found := range other.flows {
		if old := call.flows[key]; old == nil || old.worseThan(found.rule, found.distance) {
			call.flows[key] = found
		}
	}
	return call
}

// Findings gives one finding for each rule that fired on the call, and hands its flows over to them.
func (call *Call) Findings() []Finding {
	flows := slices.SortedFunc(maps.Values(call.flows), func(a, b *Flow) int {
		return cmp.Or(cmp.Compare(a.Tool, b.Tool), cmp.Compare(a.Param, b.Param), cmp.Compare(a.Kind, b.Kind))
	})
	flows = slices.DeleteFunc(flows, call.outranked)
	flows = slices.DeleteFunc(flows, call.coveredByWhole)
	byRule := map[string][]Flow{}
	defer func() { call.flows = nil }()
	critical := ""
	for _, id := range slices.Sorted(maps.Keys(call.shapes)) {
		byRule[id] = nil
		if rule, _ := ByID(id); rule.Severity == "CRITICAL" {
			critical = id
		}
	}
	for _, found := range flows {
		id := found.rule
		if found.Kind == command.Shell || found.Kind == command.Code {
			id = cmp.Or(critical, id)
		}
		byRule[id] = append(byRule[id], *found)
	}
	// An undecided call must have a finding that is as severe as what may reach it.
	if d := call.doubt; d != nil && len(flows) == 0 && !slices.ContainsFunc(slices.Collect(maps.Keys(byRule)), isSevere) {
		byRule[d.rule] = nil
	}
	if call.presumes {
		byRule[PresumedOptionValue] = nil
	}
	var findings []Finding
	for _, id := range slices.Sorted(maps.Keys(byRule)) {
		finding := Finding{Rule: id, Flows: byRule[id], Message: fmt.Sprintf(shapeMessages[id], call.sink.Name)}
		if len(finding.Flows) > 0 {
			worst := slices.MinFunc(finding.Flows, func(a, b Flow) int { return rank(a.rule) - rank(b.rule) })
			finding.Message, finding.Fix = flowMessage(worst, finding.Flows), Advice(worst.rule, call.language, worst.injection)
		} else {
			finding.Fix = Advice(id, call.language, command.Injection{})
		}
		findings = append(findings, finding)
	}
	return findings
}

func isSevere(id string) bool {
	rule, _ := ByID(id)
	return rule.Severity == "CRITICAL" || rule.Severity == "HIGH"
}

func rank(id string) int { return slices.IndexFunc(All(), func(r Rule) bool { return r.ID == id }) }

// outranked reports whether f is an option flow of a parameter that reaches a shell anyway.
func (call *Call) outranked(f *Flow) bool {
	return f.Kind == command.Option && call.flows[flowKey{command.Shell, f.Tool, f.Param}] != nil
}

// coveredByWhole reports whether f is of a property of a parameter that has the same flow as a whole.
func (call *Call) coveredByWhole(f *Flow) bool {
	for i, c := range f.Param {
		if whole := call.flows[flowKey{f.Kind, f.Tool, f.Param[:i]}]; c == '.' && whole != nil && whole.rule == f.rule {
			return true
		}
	}
	return false
}
