package fix

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/mcp-shellguard/shellguard/internal/audit/command"
	"github.com/mcp-shellguard/shellguard/internal/audit/fix/outline"
)

// taint is what the scanner says of one value.
type taint struct {
	// shell is set where input in it can be shell syntax as it stands, splits where it can make more than one
	// word, and dash where it can begin with one.
	shell, splits, dash bool
	// unseen is set where the scanner can't tell what it holds.
	unseen bool
	params []string
	// passed holds every step of their flows, and received the first of each.
	passed, received []place
}

func (t taint) isInput() bool { return t.shell || t.splits || t.dash }

// probe is a function that hands a value to a shell and to git, and returns it.
type probe struct {
	node    *outline.Node
	quoting quoting
	many    bool
}

const probeName = "shellguardProbe"

var probeLabel = lazily(`^[^\r\n]* probe (\d+) (line|list)\b`)

// subject is what is asked about: the text inside the quotes that a call adds.
func (v *value) subject() probe {
	p := probe{v.node, v.quoting, v.many}
	switch {
	case v.quoting == unquoted && v.node.Kind == outline.Word:
		p.node, p.quoting = v.node.Of, noShell
	case v.quoting == unquoted && v.node.Kind == outline.Quoted:
		p.node = v.node.Of
	}
	return p
}

// probe scans the project with a probe around each value, and also notes what is found there already.
func (w *workspace) probe(sites []*site) error {
	var probes []probe
	numbers := map[probe]int{}
	edits, definitions := map[*document][]edit{}, map[*document]string{}
	for _, s := range sites {
		for _, v := range s.values {
			p := v.subject()
			if _, known := numbers[p]; known || p.node.Kind == outline.Scalar || isNumberVerb(v.slot) {
				continue
			}
			d, number := w.documentOf(p.node), len(probes)
			numbers[p], probes = number, append(probes, p)
			opener := d.insert(p.node.Start, fmt.Sprint(probeName, number, "("))
			opener.order = len(d.Text) - p.node.Len()
			closer := d.insert(p.node.End, ")")
			closer.order = -1 - number
			edits[d] = append(edits[d], opener, closer)
			// The value stands twice, since a final backslash matters only to what follows.
			quote := map[quoting]string{doubleQuoted: `"`, singleQuoted: "'"}[p.quoting]
			definitions[d] += dialectOf(p.node).probe(number, p.many, strconv.Quote("git log "+quote), strconv.Quote(quote+" "+quote), strconv.Quote(quote))
		}
	}
	probed := revisions{}
	for d, all := range edits {
		r, err := d.revised(append(all, dialects[d.Language].addProbes(d, definitions[d])...))
		if err == nil { // otherwise its values show no input, and its calls get no edit
			probed[d.path] = r
		}
	}
	findings, failed, err := w.Scan(probed.overlay())
	if err != nil {
		return err
	}
	w.known = map[findingKey]int{}
	w.failed = slices.DeleteFunc(failed, func(path string) bool { return probed[path] != nil })
	taints := make([]taint, len(probes))
	for _, f := range findings {
		var label []string
		if r := probed[f.Path]; r != nil {
			label = probeLabel().FindStringSubmatch(r.newText[r.newLines.Offset(f.Line, f.Column):])
		}
		if label == nil {
			w.known[w.keyOf(f, probed)]++
		} else if number, _ := strconv.Atoi(label[1]); number < len(probes) { // the pattern admits only digits
			w.note(&taints[number], f, label[2] == "line", probed)
		}
	}
	for _, s := range sites {
		for _, v := range s.values {
			if number, known := numbers[v.subject()]; known {
				v.taint = taints[number]
			}
			if v.subject().quoting == noShell {
				v.shell, v.splits = false, false
			}
			v.splits = v.splits && v.quoting == unquoted
		}
	}
	return nil
}

func (w *workspace) note(t *taint, f Finding, isLine bool, probed revisions) {
	if f.Undecided && isLine {
		t.shell, t.dash, t.unseen = true, true, true
	}
	for _, flow := range f.Flows {
		t.shell = t.shell || flow.Kind == command.Shell
		t.splits = t.splits || isLine
		t.dash = t.dash || !isLine
		t.params = append(t.params, flow.Param)
		for i, step := range flow.Steps {
			at := w.placeOf(step, probed)
			if !slices.Contains(t.passed, at) {
				t.passed = append(t.passed, at)
			}
			if i == 0 && !slices.Contains(t.received, at) {
				t.received = append(t.received, at)
			}
		}
	}
}
