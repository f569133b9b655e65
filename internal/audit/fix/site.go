package fix

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/mcp-shellguard/shellguard/internal/audit/command"
	"github.com/mcp-shellguard/shellguard/internal/audit/fix/outline"
)

// site is a call to be mended.
type site struct {
	*workspace
	Position
	flows     []Flow
	undecided bool
	// steps holds every place that a flow passes, and files their outlines.
	steps []place
	files []*outline.File

	call *outline.Node
	form
	// variants are lines, or with no shell, lists of arguments.
	variants []variant
	// inScript is set where a list of arguments starts a shell, and the variants are its script.
	inScript, pruned bool
	// built holds the nodes that the variants were spelled out from.
	built  map[*outline.Node]bool
	values []*value
	// aliases holds the other places to which the lists among those go.
	aliases []*outline.Node

	given     map[*outline.Variable][]*outline.Node
	origins   map[*outline.Variable]*outline.Node
	unpacking map[*outline.Node]bool

	// plans holds what is still to be tried, the best first. why is set once nothing is.
	plans []*plan
	why   error
}

// form is how a call says what to run.
type form struct {
	// line is for a shell. Otherwise words is a List of the program and its arguments.
	line, words *outline.Node
	// otherShell is set where the shell is not a POSIX one, and posixOnly where it can't be cmd.exe either.
	otherShell, posixOnly bool
	// maybeNoShell is set where the words are joined for a shell only sometimes.
	maybeNoShell bool
}

// value is a dynamic part of a site's variants.
type value struct {
	piece
	spot
	taint
	// taken is set where the program is known to take it for the value of the option before it.
	taken  bool
	intent *intent
}

var (
	errRunsAnything = errors.New("the tool is meant to run what it is given, so no quoting helps: confine it")
	errUnread       = errors.New("how its command is built could not be followed")
)

func (w *workspace) sitesOf(findings []Finding) (sites []*site) {
	byPosition := map[Position]*site{}
	for _, f := range findings {
		if len(f.Flows) == 0 && !f.Undecided {
			continue
		}
		s := byPosition[f.Position]
		if s == nil {
			s = &site{
				workspace: w, Position: f.Position, undecided: f.Undecided, built: map[*outline.Node]bool{},
				given: map[*outline.Variable][]*outline.Node{}, origins: map[*outline.Variable]*outline.Node{}, unpacking: map[*outline.Node]bool{},
			}
			byPosition[f.Position], sites = s, append(sites, s)
		}
		s.flows = append(s.flows, f.Flows...)
	}
	for _, s := range sites {
		s.try(s.read)
	}
	return sites
}

// try runs a step of a site. A fault in it costs only this call its edit.
func (s *site) try(step func() error) {
	defer func() {
		if failure := recover(); failure != nil {
			s.why = fmt.Errorf("internal error: %v", failure)
		}
	}()
	s.why = step()
}

func (s *site) has(kind command.Kind) bool {
	return slices.ContainsFunc(s.flows, func(f Flow) bool { return f.Kind == kind })
}

// read finds the call, and how what it runs is put together.
func (s *site) read() error {
	switch {
	case s.load(s.Path).Locked != nil:
		return s.load(s.Path).Locked
	case s.has(command.Program) || s.has(command.Code) || s.has(command.Launch):
		return errors.New("input chooses what is run, and only you can say what it may choose")
	case s.has(command.Remote):
		return errors.New("how the shell at the other end quotes is not known")
	case !s.undecided && !s.has(command.Shell) && !s.has(command.Option):
		return errors.New("only you can say which variables the program needs")
	}
	d := s.open(s.Path)
	if d.unreadable != nil {
		return fmt.Errorf("the file could not be read for editing: %w", d.unreadable)
	}
	s.files = []*outline.File{d.outline}
	for _, flow := range s.flows {
		for _, step := range flow.Steps {
			s.steps = append(s.steps, s.placeOf(step, nil))
			if file := s.open(step.Path).outline; file != nil && !slices.Contains(s.files, file) {
				s.files = append(s.files, file)
			}
		}
	}
	if s.call = callAt(d.outline, s.placeOf(s.Position, nil).offset); s.call == nil || len(s.call.Parts) == 0 {
		return errUnread
	}
	if s.form = dialectOf(s.call).formOf(s); s.words != nil {
		if err := s.findScript(); err != nil {
			return err
		}
	}
	if s.line == nil && s.words == nil {
		return errUnread
	}
	if err := s.spellOut(); err != nil {
		return err
	}
	switch {
	case s.otherShell:
		return errors.New("the line is not always for a POSIX shell, and no quoting is known to be right for the other")
	case s.maybeNoShell:
		return errors.New("the call has a shell only sometimes, and without one the program would get the quotes")
	}
	return nil
}

// callAt returns the call whose name is at an offset.
func callAt(file *outline.File, offset int) (found *outline.Node) {
	for _, n := range file.Nodes {
		if n.Kind == outline.Call && n.Of.Has(offset) && !listed("promisify require", n.Of.Text) && (found == nil || n.Len() < found.Len()) {
			found = n
		}
	}
	return found
}

var scriptFlag = lazily(`^-[a-z]*c$`)

func programName(text string) string {
	return strings.TrimSuffix(strings.ToLower(path.Base(strings.ReplaceAll(text, `\`, "/"))), ".exe")
}

func isPOSIXShell(text string) bool { return listed("sh bash dash zsh ksh ash", programName(text)) }

func (s *site) expander() *expander {
	return &expander{site: s, opened: map[*outline.Node]bool{}, active: map[*outline.Node]bool{}, seen: s.built}
}

// findScript turns a list that starts a shell into the line that it gives that shell.
func (s *site) findScript() error {
	var scripts []*outline.Node
	others := false
	for _, v := range s.expander().list(s.words, piece{}) {
		words := v.words()
		if len(words) < 3 || len(words[0]) != 1 || len(words[1]) != 1 || len(words[2]) == 0 || words[2][0].element == nil || words[2][0].many {
			others = true
			continue
		}
		program, flag := s.constant(words[0][0].node), s.constant(words[1][0].node)
		foreign := listed("cmd powershell pwsh", programName(program))
		if !foreign && (!isPOSIXShell(program) || !scriptFlag().MatchString(flag)) {
			others = true
			continue
		}
		if last := words[len(words)-1]; foreign && len(last) > 0 && last[0].element != nil {
			s.otherShell, words[2] = true, last
		}
		if script := words[2][0].element; !slices.Contains(scripts, script) {
			scripts = append(scripts, script)
		}
	}
	switch {
	case len(scripts) == 0 && s.has(command.Shell):
		return errUnread
	case len(scripts) == 0 || others && !s.has(command.Shell):
		return nil
	case len(scripts) == 1:
		s.line = scripts[0]
	default:
		s.line = &outline.Node{Kind: outline.Choice, File: s.call.File, Parts: scripts}
	}
	s.inScript, s.posixOnly = true, true
	return nil
}

// maxOpenings bounds how many variables and functions deep a line is followed.
const maxOpenings = 24

// spellOut expands the line. A value is opened where it brings syntax of its own, as "--flag ${x}" does
// outside quotes. Any other is treated as one value, however it was made.
func (s *site) spellOut() error {
	x := s.expander()
	if s.line != nil && s.line.Len() == 0 { // it was made up here
		x.opened[s.line] = true
	}
	for range maxOpenings {
		if x.work, x.pruned = 0, false; s.line != nil {
			s.variants = x.text(s.line, piece{})
		} else {
			s.variants = x.list(s.words, piece{})
		}
		if s.pruned = x.pruned; x.work > maxExpansion || len(s.variants) == 0 {
			return errUnread
		}
		if err := s.findValues(); err != nil {
			return err
		}
		count := len(x.opened)
		for _, v := range s.values {
			if !v.many && v.plainVerb() && s.bringsSyntax(v.node, v.quoting) {
				x.opened[v.node] = true
			}
		}
		if len(x.opened) == count {
			return nil
		}
	}
	return errUnread
}

func (s *site) findValues() error {
	s.values = nil
	for _, variant := range s.variants {
		var spots []spot
		if s.line == nil {
			spots = spotsInList(variant)
		} else if parsed, ok := spotsInLine(variant); ok {
			spots = parsed
		} else {
			return errors.New("its line does not parse as a POSIX shell's")
		}
		for i, p := range variant {
			if !p.isValue() {
				continue
			}
			at := spots[i]
			v := s.valueOf(p.node)
			if v == nil {
				s.values = append(s.values, &value{piece: p, spot: at})
				continue
			}
			if v.quoting != at.quoting {
				v.quoting = unknownQuoting
			}
			if v.option != at.option {
				v.option = ""
			}
			v.leads, v.whole, v.misread = v.leads || at.leads, v.whole || at.whole, v.misread || at.misread
			v.soleArgumentOf = cmp.Or(v.soleArgumentOf, at.soleArgumentOf)
			v.loose, v.shared = v.loose || p.loose, v.shared || p.shared
		}
	}
	return nil
}

func (s *site) valueOf(n *outline.Node) *value {
	if i := slices.IndexFunc(s.values, func(v *value) bool { return v.node == n }); i >= 0 {
		return s.values[i]
	}
	return nil
}

// plainVerb reports whether the value goes into its string as it is.
func (p piece) plainVerb() bool {
	return p.slot == nil || p.slot.Text == "" || p.slot.Text == outline.AsText || p.slot.Text == "v"
}

// bringsSyntax reports whether what is seen of a value holds text that means something where it stands,
// or quoting of its own.
func (s *site) bringsSyntax(root *outline.Node, q quoting) bool {
	seen := map[*outline.Node]bool{}
	var visit func(n *outline.Node, first bool) bool
	visit = func(n *outline.Node, first bool) bool {
		if seen[n] {
			return false
		}
		seen[n] = true
		each := func(nodes []*outline.Node) bool {
			return slices.ContainsFunc(nodes, func(next *outline.Node) bool { return visit(next, first) })
		}
		switch n.Kind {
		case outline.Literal:
			return strings.ContainsAny(n.Text, syntaxIn[q]) || first && strings.HasPrefix(n.Text, "-")
		case outline.Concat:
			return slices.ContainsFunc(n.Parts, func(part *outline.Node) bool { return visit(part, first && part == n.Parts[0]) })
		case outline.List, outline.Each:
			return each(n.Parts)
		case outline.Join:
			return q != noShell && (strings.ContainsAny(n.Text, syntaxIn[q]) || visit(n.Of, first))
		case outline.Slot:
			return q != noShell && n.Text == outline.AsLiteral || visit(n.Of, first)
		case outline.Spread, outline.Filter:
			return visit(n.Of, first)
		case outline.Quoted:
			return n != root && q == unquoted
		case outline.Word, outline.Replace:
			return n != root && q != noShell && escapes(n)
		}
		return each(s.sources(n))
	}
	return q != unknownQuoting && visit(root, true)
}

// escapes reports whether a node adds quotes or backslashes to text.
func escapes(n *outline.Node) bool {
	return n.Kind == outline.Word || n.Kind == outline.Replace && len(n.Text) > 1 && strings.ContainsAny(n.Text, `\'"`)
}

// refuseShared leaves alone the calls that share a value or a list with code that reads it another way.
func refuseShared(sites []*site) {
	readings, inLines := map[*outline.Node]quoting{}, map[*outline.Node]bool{}
	for _, s := range sites {
		if s.line != nil {
			maps.Copy(inLines, s.built)
		}
		for _, v := range s.values {
			if q, known := readings[v.node]; s.otherShell || s.maybeNoShell || known && q != v.quoting {
				readings[v.node] = unknownQuoting
			} else {
				readings[v.node] = v.quoting
			}
		}
	}
	for _, s := range open(sites) {
		if i := slices.IndexFunc(s.aliases, func(n *outline.Node) bool { return !inLines[n] }); i >= 0 && s.line != nil {
			s.why = fmt.Errorf("the list %s is also used at %s, where quotes may be wrong", quoteCode(s.aliases[i]), s.where(s.aliases[i]))
		}
		for _, v := range s.values {
			if v.shell && readings[v.node] != v.quoting {
				s.why = fmt.Errorf("%s also goes to another call, which reads it another way", quoteCode(v.node))
			}
		}
	}
}
