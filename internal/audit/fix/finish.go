package fix

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mcp-shellguard/shellguard/internal/audit/fix/outline"
	"github.com/mcp-shellguard/shellguard/internal/audit/source"
)

// finish gives the sorted edits of some plans by document, with what they need added and what they leave
// unused removed.
func (w *workspace) finish(plans []*plan) map[*document][]edit {
	edits, needs := map[*document][]edit{}, map[*document][]need{}
	// The files of a Go package share one copy of a helper.
	type packageHelper struct {
		folder string
		helper helper
	}
	homes := map[packageHelper]*document{}
	for _, p := range plans {
		for _, e := range p.edits {
			edits[e.document] = append(edits[e.document], e)
		}
		for _, n := range p.needs {
			if key := (packageHelper{filepath.Dir(n.path), n.helper}); n.Language == source.Go && n.helper != "" {
				if homes[key] == nil {
					homes[key] = n.document
				}
				n.document = homes[key]
			}
			needs[n.document] = append(needs[n.document], n)
		}
	}
	for d := range edits {
		edits[d] = d.finish(edits[d], needs[d])
	}
	return edits
}

func (d *document) finish(edits []edit, needs []need) []edit {
	dialect := dialects[d.Language]
	var definitions []string
	for _, h := range allHelpers {
		if slices.ContainsFunc(needs, func(n need) bool { return n.helper == h }) {
			code := dialect.helpers(d.outline)[h]
			definitions = append(definitions, code.text)
			for module := range strings.FieldsSeq(code.modules) {
				needs = append(needs, need{name: module})
			}
		}
	}
	if len(definitions) > 0 {
		edits = append(edits, dialect.define(d, definitions))
	}
	added := map[*outline.Group][]string{}
	var modules []string
	for _, n := range needs {
		switch {
		case n.declaration.document != nil:
			edits = append(edits, n.declaration)
		case n.group != nil && !slices.Contains(added[n.group], n.name):
			added[n.group] = append(added[n.group], n.name)
		case n.group == nil && n.name != "" && d.outline.Imported(n.name) != n.name && !slices.Contains(modules, n.name):
			modules = append(modules, n.name)
		}
	}
	slices.Sort(modules)
	// Removing a declaration can leave an import unused in turn.
	removed := map[*outline.Group][]outline.Span{}
	for {
		all := slices.Concat(edits, dialect.importModules(d, modules, removed))
		for _, group := range slices.Concat(slices.Collect(maps.Keys(added)), slices.Collect(maps.Keys(removed))) {
			all = append(all, d.editGroup(group, removed[group], added[group])...)
		}
		all = sorted(all)
		unused := d.newlyUnused(all, removed)
		if unused == nil {
			return all
		}
		removed[unused.Group] = append(removed[unused.Group], unused.Item)
	}
}

// newlyUnused returns an import, or a promisified function, that nothing uses after the edits.
func (d *document) newlyUnused(edits []edit, removed map[*outline.Group][]outline.Span) *outline.Variable {
	// Reading the file again is slow, so first see whether the edits drop enough mentions of any such name.
	dropped := map[string]int{}
	for _, e := range edits {
		for _, name := range identifier().FindAllString(d.Text[e.Start:e.End], -1) {
			dropped[name]++
		}
	}
	maps.DeleteFunc(dropped, func(name string, count int) bool {
		return count < d.outline.Uses[name] || !slices.ContainsFunc(d.outline.Declarations(name), func(v *outline.Variable) bool { return isRemovable(v, removed) })
	})
	text, err := apply(d.Text, edits)
	if err != nil || len(dropped) == 0 {
		return nil
	}
	after, err := outline.Read(d.path, text, d.Language)
	if err != nil {
		return nil
	}
	for _, name := range slices.Sorted(maps.Keys(dropped)) {
		for _, v := range d.outline.Declarations(name) {
			if d.outline.Uses[name] > 0 && after.Uses[name] <= 0 && isRemovable(v, removed) {
				return v
			}
		}
	}
	return nil
}

var identifier = lazily(`[\w$]+`)

func isRemovable(v *outline.Variable, removed map[*outline.Group][]outline.Span) bool {
	if v.Group == nil || slices.Contains(removed[v.Group], v.Item) || v.Group.Fixed && len(removed[v.Group]) == len(v.Group.Items)-1 {
		return false
	}
	return v.Origin != "" || len(v.Writes) == 1 && promisified(v.Writes[0].Value) != nil
}

// editGroup removes items from a statement's list and adds others.
func (d *document) editGroup(group *outline.Group, remove []outline.Span, add []string) (edits []edit) {
	slices.Sort(add)
	if len(add) == 0 && len(remove) == len(group.Items) {
		return []edit{d.removeLines(group.Span)}
	}
	if d.Language == source.Go {
		for _, item := range remove {
			edits = append(edits, d.removeLines(item))
		}
		return edits
	}
	if len(add) > 0 && len(remove) > 0 {
		edits, remove = []edit{d.replace(remove[0], strings.Join(add, ", "))}, remove[1:]
	} else if len(add) > 0 {
		edits = []edit{d.insert(group.Items[len(group.Items)-1].End, ", "+strings.Join(add, ", "))}
	}
	return append(edits, d.removeItems(group.Items, remove)...)
}

// removeItems takes items out of a list with commas, of which at least one stays.
func (d *document) removeItems(items, remove []outline.Span) (edits []edit) {
	kept := false
	for i, item := range items {
		switch {
		case !slices.Contains(remove, item):
			kept = true
		case kept:
			edits = append(edits, d.replace(outline.Span{Start: items[i-1].End, End: item.End}, ""))
		default:
			edits = append(edits, d.replace(outline.Span{Start: item.Start, End: items[i+1].Start}, ""))
		}
	}
	return edits
}

// removeLines removes a span, with its lines if it has them to itself.
func (d *document) removeLines(at outline.Span) edit {
	start, end := d.lineStart(at.Start), d.lineEnd(at.End)
	if strings.TrimSpace(d.Text[start:at.Start]+d.Text[at.End:end]) == "" {
		at = outline.Span{Start: start, End: min(end+len(d.lineBreak()), len(d.Text))}
	} else if strings.HasPrefix(d.Text[at.End:], ";") {
		at.End = len(d.Text) - len(strings.TrimLeft(d.Text[at.End+1:], " "))
	}
	return d.replace(at, "")
}

// appendCode puts code at the end of a file, after an empty line.
func (d *document) appendCode(code string) edit {
	if !strings.HasSuffix(d.Text, "\n") && !strings.HasSuffix(d.Text, "\r") {
		code = "\n" + code
	}
	return d.insert(len(d.Text), d.restyle("\n"+code))
}
