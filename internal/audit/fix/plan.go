package fix

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/mcp-shellguard/shellguard/internal/argv"
	"github.com/mcp-shellguard/shellguard/internal/audit/charset"
	"github.com/mcp-shellguard/shellguard/internal/audit/command"
	"github.com/mcp-shellguard/shellguard/internal/audit/fix/outline"
)

// plan is one way to mend a call.
type plan struct {
	*site
	edits []edit
	// needs holds what the edits rely on, which several plans may share.
	needs   []need
	summary string
	// err is the first reason why the plan can't be made.
	err error
}

// need is a helper, an import or a declaration for a document.
type need struct {
	*document
	helper helper
	// name is imported: through group, or else as a module.
	name  string
	group *outline.Group
	// declaration is made as it is.
	declaration edit
}

func (p *plan) fail(err error) { p.err = cmp.Or(p.err, err) }

func (p *plan) replace(n *outline.Node, at outline.Span, text string) {
	d := p.documentOf(n)
	p.fail(d.Locked)
	p.edits = append(p.edits, d.replace(at, text))
}

// propose makes the plans for a site, the best first.
func (s *site) propose() error {
	if !slices.ContainsFunc(s.values, func(v *value) bool { return v.isInput() }) {
		return errUnread
	}
	options, err := s.judge(s.variants, s.line != nil)
	if err != nil {
		return err
	}
	plans := []*plan{s.dropShell(), s.editInPlace(options)}
	why := plans[1].err
	// A scan may not see that quoting leaves a value's first character alone. Then a check has to show it.
	for _, v := range s.values {
		v.dash = v.dash || v.shell && v.quoting != noShell
	}
	more, err := s.judge(s.variants, s.line != nil)
	if err == nil && len(more) > len(options) {
		plans = append(plans, s.editInPlace(more))
	}
	// After values that can't be seen here, only a scan knows whether options are still read.
	bare := slices.DeleteFunc(slices.Clone(s.values), func(v *value) bool {
		return !v.dash || !v.leads || v.option != "" || slices.Contains(more, v) || s.meantAsOptions(v)
	})
	if err == nil && len(bare) > 0 {
		plans = append(plans, s.editInPlace(slices.Concat(more, bare)))
	}
	if s.plans = slices.DeleteFunc(plans, func(p *plan) bool { return p == nil || p.err != nil }); len(s.plans) == 0 {
		return why
	}
	return nil
}

// holeOf describes a value as it will be once it is quoted.
func holeOf(v *value, inLine bool) *command.Hole {
	hole := &command.Hole{Input: v.isInput(), Chars: charset.All, NoDash: !v.dash}
	switch {
	case !inLine:
	case v.quoting == doubleQuoted:
		hole.Escaping.Backslashed = charset.Of(syntaxIn[doubleQuoted])
	case v.quoting == singleQuoted:
		hole.Escaping.SingleQuotes = true
	default:
		hole.Escaping.Word = true
	}
	return hole
}

// textOf spells pieces for the judge, and notes which value each hole is.
func (s *site) textOf(pieces variant, inLine bool, values map[*command.Hole]*value) (text command.Text) {
	for _, p := range pieces {
		if literal := s.constant(p.node); literal != "" || !p.isValue() {
			text = append(text, command.Part{Literal: literal})
			continue
		}
		v := s.valueOf(p.node)
		hole := holeOf(v, inLine)
		text, values[hole] = append(text, command.Part{Hole: hole}), v
	}
	return text
}

// judge returns the values that would still be read as options with their shell syntax gone. It fails
// where one would still be run.
func (s *site) judge(variants []variant, inLine bool) (options []*value, err error) {
	for _, v := range s.values {
		if inLine && v.shell && v.quoting == unknownQuoting {
			return nil, fmt.Errorf("%s stands where no quoting is known to be right, as in a here-document or backticks", quoteCode(v.node))
		}
	}
	var open []*value
	for _, whole := range variants {
		values := map[*command.Hole]*value{}
		invocation := command.Invocation{Shell: inLine}
		words := []variant{whole}
		if !inLine {
			words = whole.words()
		}
		for _, word := range words {
			invocation.Argv = append(invocation.Argv, command.Word{Text: s.textOf(word, inLine, values), Many: !inLine && len(word) == 1 && word[0].many})
		}
		for _, injection := range command.Judge(invocation) {
			v := values[injection.Hole]
			switch injection.Kind {
			case command.Program:
				return nil, s.whyProgram(v, whole)
			case command.Code:
				return nil, fmt.Errorf("%s is part of a program's code, where quoting it for the shell is not enough", quoteCode(v.node))
			case command.Shell, command.Remote:
				return nil, fmt.Errorf("%s is read by a second shell, so quoting it once is not enough", quoteCode(v.node))
			case command.Option:
				open = append(open, v)
				// After an unknown program's option it may be that option's value, which may well begin with a dash.
				if v.dash && v.leads && (v.option == "" || argv.HasTable(injection.Program)) && !slices.Contains(options, v) {
					options = append(options, v)
				}
			}
		}
	}
	for _, v := range s.values {
		v.taken = v.option != "" && v.dash && !slices.Contains(open, v)
	}
	for _, v := range options {
		if s.meantAsOptions(v) {
			return nil, fmt.Errorf("%s seems meant to hold options, and only you can say which", quoteCode(v.node))
		}
	}
	return options, nil
}

// whyProgram says why a line that begins with a value is left alone.
func (s *site) whyProgram(v *value, line variant) error {
	if len(line) == 1 {
		return errUnread
	}
	return fmt.Errorf("%s may choose the program, and only you can say what it may choose", quoteCode(v.node))
}

// stopBefore returns the program's own way to keep a value from being an option, if that changes nothing else.
func (s *site) stopBefore(words []variant, v *value) argv.Stop {
	var vector []argv.Word
	at := -1
	for i, word := range words {
		var parts argv.Word
		for j, p := range word {
			if literal := s.constant(p.node); literal != "" || !p.isValue() {
				parts = append(parts, argv.Part{Literal: literal})
				continue
			}
			parts = append(parts, argv.Part{Hole: &argv.Hole{Dash: true}})
			if later := s.valueOf(p.node); later == v && j == 0 && at < 0 {
				at = i
			} else if at >= 0 && j == 0 && !later.dash && typeOf(later.node) != numberType {
				return argv.Stop{} // it may be an option that is meant
			}
		}
		vector = append(vector, parts)
	}
	if at < 0 {
		return argv.Stop{}
	}
	return argv.StopAt(vector, at)
}

func endsOptions(stop argv.Stop) bool { return strings.HasPrefix(stop.Before, "--") }

// stopOptions decides how each value is kept from being an option in one list of arguments.
func (s *site) stopOptions(words []variant, options []*value) map[*value]argv.Stop {
	stops := map[*value]argv.Stop{}
	ended := false
	for _, word := range words {
		for _, p := range word {
			if v := s.valueOf(p.node); !ended && slices.Contains(options, v) {
				if stops[v] = s.stopBefore(words, v); v.many && !endsOptions(stops[v]) {
					stops[v] = argv.Stop{}
				}
				ended = endsOptions(stops[v])
			}
		}
	}
	return stops
}

// editInPlace keeps the call as it is, and makes each value safe where it stands.
func (s *site) editInPlace(options []*value) *plan {
	p := &plan{site: s, summary: "Quote the input where it enters the line"}
	stops := map[*value]argv.Stop{}
	for _, v := range options {
		stops[v] = argv.Stop{}
	}
	if s.line == nil && !s.pruned {
		s.preferStops(stops, options)
	}
	if !slices.ContainsFunc(s.values, func(v *value) bool { return v.shell || v.splits && !v.dash }) {
		p.summary = "Keep the input from being read as an option"
	}
	for _, v := range s.values {
		stop, isOption := stops[v]
		if stop.Before != "" {
			p.fail(s.givenElsewhere(v))
			p.replace(v.element, outline.Span{Start: v.element.Start, End: v.element.Start}, dialectOf(v.node).literal(v.node.File, stop.Before)+", ")
		} else if isOption || v.shell || v.splits && !s.isQuoted(v.node) {
			p.wrap(v, isOption, stop)
		}
	}
	if len(p.edits) == 0 {
		p.fail(errors.New("the input may be an option's value, which can begin with a dash"))
	}
	return p
}

// preferStops uses a program's own stop in each list whose values stand in no other.
func (s *site) preferStops(stops map[*value]argv.Stop, options []*value) {
	uses := map[*outline.Node]int{}
	for _, list := range s.variants {
		for _, p := range list {
			uses[p.node]++
		}
	}
	for _, list := range s.variants {
		own := slices.DeleteFunc(slices.Clone(options), func(v *value) bool { return !slices.ContainsFunc(list, func(p piece) bool { return p.node == v.node }) })
		if slices.ContainsFunc(own, func(v *value) bool { return uses[v.node] > 1 || v.element == nil }) {
			continue
		}
		for _, v := range own {
			delete(stops, v)
		}
		for v, stop := range s.stopOptions(list.words(), own) {
			stops[v] = stop
		}
	}
}

// isQuoted reports whether a value is what a quoting function returned, which makes one word of it.
func (s *site) isQuoted(n *outline.Node) bool {
	return n.Kind == outline.Call && escaperName().MatchString(n.Of.Text)
}

// core returns the text that a value stands for, without the quoting that was tried on it, and whether
// that quoting made a word even of nothing.
func (p *plan) core(v *value) (core *outline.Node, inQuotes bool) {
	core = v.node
	asLiteral := v.slot != nil && v.slot.Text == outline.AsLiteral
	if v.isInput() {
		p.fail(p.givenElsewhere(v))
	}
	switch {
	case v.quoting == noShell:
		return core, true
	case v.quoting == unquoted && core.Kind == outline.Word:
		return core.Of, true
	case v.quoting == unquoted && (asLiteral || core.Kind == outline.Quoted):
		if inQuotes = true; !asLiteral {
			core = core.Of
		}
		if !isTextOrNumber(core) {
			p.fail(fmt.Errorf("%s is quoted as a literal, and may be no string", quoteCode(core)))
		}
	case !v.plainVerb() && !isNumberVerb(v.slot):
		p.fail(fmt.Errorf("%s is formatted in a way that an edit would change", quoteCode(core)))
	case v.quoting != unquoted:
		core, inQuotes = withoutEscapes(core), true
	}
	p.fail(p.meantForShell(v))
	p.fail(p.prepared(v, core))
	return core, inQuotes
}

// wrap passes a value through the helpers that it needs.
func (p *plan) wrap(v *value, isOption bool, stop argv.Stop) {
	core, inQuotes := p.core(v)
	var helpers []helper
	if isOption {
		helpers = append(helpers, guardFor(stop))
	}
	at, keepMissing := v.node, v.loose && !v.many && typeOf(core) != textType && !isTested(core) && !hasFallback(core)
	switch {
	case v.quoting == noShell:
	case v.quoting == unquoted && v.node.Kind == outline.Word:
		at = core
	case v.quoting == doubleQuoted:
		helpers = append(helpers, escapeInDoubleQuotes)
	case v.quoting == singleQuoted:
		helpers = append(helpers, escapeInSingleQuotes)
	case inQuotes:
		helpers = append(helpers, doubleQuote)
	case !v.many && !keepMissing && v.leads && p.mayVanish(v, core, isOption):
		helpers = append(helpers, quoteUnlessEmpty)
	default:
		helpers = append(helpers, quoteForShell)
	}
	if v.slot != nil && v.slot.Text == outline.AsLiteral {
		p.replace(v.slot, v.slot.Verb, v.slot.Plain)
	}
	switch {
	case v.misread && !p.posixOnly:
		p.fail(fmt.Errorf("cmd.exe would read the quotes around %s another way", quoteCode(v.node)))
	case v.node.Kind == outline.Other && len(v.node.Parts) == 0, v.shared && core == v.node && v.quoting != noShell:
		p.fail(fmt.Errorf("%s is also used outside the command", quoteCode(v.node)))
	}
	p.replace(at, at.WithCast(), dialectOf(core).wrap(p, wrapping{core, v.slot, helpers, v.many, keepMissing}))
}

func guardFor(stop argv.Stop) helper {
	if stop.Prefix != "" {
		return asPath
	}
	return refuseOption
}

// maxShownLines bounds the code in a report. The edits hold all of it.
const maxShownLines = 6

// advice gives the plan's sentence, and the lines that it changes as they will be.
func (p *plan) advice() string {
	var lines []string
	edits := slices.Clone(p.edits)
	for len(edits) > 0 {
		d := edits[0].document
		own := sorted(slices.DeleteFunc(slices.Clone(edits), func(e edit) bool { return e.document != d }))
		edits = slices.DeleteFunc(edits, func(e edit) bool { return e.document == d })
		for len(own) > 0 {
			start, end, count := d.lineStart(own[0].Start), d.lineEnd(own[0].End), 1
			for ; count < len(own) && own[count].Start <= end; count++ {
				end = d.lineEnd(own[count].End)
			}
			text, _ := apply(d.Text[:end], own[:count]) // they were applied before
			for line := range strings.Lines(text[start:]) {
				lines = append(lines, strings.TrimPrefix(strings.TrimRight(line, "\r\n"), d.indentAt(start)))
			}
			own = own[count:]
		}
	}
	sentence := p.summary + ". `shellguard scan --fix` does it"
	if slices.ContainsFunc(p.needs, func(n need) bool { return n.helper != "" }) {
		sentence += ", and adds the functions that this needs"
	}
	if len(lines) > maxShownLines || slices.ContainsFunc(lines, func(line string) bool { return len(line) > 240 }) {
		return sentence + "."
	}
	return sentence + ":\n" + strings.Join(lines, "\n")
}
